//! The HTTP API.

use super::super::request::{Call, ensure, items, text};
use super::super::{Person, Place, Post, Screen};
use super::gateway::Gateway;
use super::{APPLICATION, Discord, PRIVATE, THREAD, bot, channel, message, rules};
use axum::extract::{Request, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use tokio::sync::watch;

#[derive(Default)]
pub struct Server {
    pub screen: Screen,
    pub gateway: Gateway,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub calls: Vec<Call>,
    pub faults: Vec<String>,
    pub failures: Vec<(&'static [&'static str], u16, u32)>,
    pub files: HashMap<String, Vec<u8>>,
    pub closed: Vec<u64>,
    pub forbids_files: bool,
    /// Each with the name of its option.
    pub commands: HashMap<String, String>,
    /// By token.
    pub interactions: HashMap<String, Interaction>,
    last_id: u64,
    ephemeral_posts: Vec<u64>,
    post_of_nonce: HashMap<String, u64>,
}

#[derive(Clone)]
pub struct Interaction {
    pub person: Person,
    pub response: watch::Sender<Value>,
}

enum Refusal {
    /// The bot's mistake.
    Rule(String),
    /// A status and Discord's error code.
    Error(u16, u32),
}

impl From<String> for Refusal {
    fn from(rule: String) -> Self {
        Self::Rule(rule)
    }
}

pub fn routes(server: Arc<Server>) -> Router {
    let connected = Arc::clone(&server);
    let connect = async move |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async move |socket| {
            connected.gateway.serve(socket).await.unwrap_or_default()
        })
    };
    let handle = async move |request: Request| {
        // The gateway is reached by the same way as the API.
        let gateway_url = format!("ws://{}", request.headers()["host"].to_str().unwrap());
        server.handle(Call::read(request).await, &gateway_url)
    };
    Router::new().route("/", get(connect)).fallback(handle)
}

impl Server {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn new_id(&self) -> u64 {
        let mut state = self.state();
        state.last_id += 1;
        2 * PRIVATE + state.last_id
    }

    pub async fn response_to(&self, token: &str) -> Value {
        let mut response = self.state().interactions[token].response.subscribe();
        let given =
            tokio::time::timeout(Duration::from_secs(120), response.wait_for(Value::is_object))
                .await;
        given.expect("the bot did not respond to an interaction").unwrap().clone()
    }

    fn handle(&self, call: Call, gateway_url: &str) -> Response {
        if let Some(id) = call.path.strip_prefix("/attachments/") {
            return self.state().files[id].clone().into_response();
        }
        let outcome = self.admit(&call).and_then(|()| self.perform(&call, gateway_url));
        let (status, code) = match outcome {
            Ok(Value::Null) => return StatusCode::NO_CONTENT.into_response(),
            Ok(body) => return Json(body).into_response(),
            Err(Refusal::Error(status, code)) => (status, code),
            Err(Refusal::Rule(rule)) => {
                self.state()
                    .faults
                    .push(format!("{} {}: {rule}: {}", call.method, call.path, call.body));
                (400, 50035)
            }
        };
        let status = StatusCode::from_u16(status).unwrap();
        (status, Json(json!({ "code": code, "message": status.to_string() }))).into_response()
    }

    fn admit(&self, call: &Call) -> Result<(), Refusal> {
        if call.authorization != Some(format!("Bot {}", Discord::TOKEN)) {
            return Err(Refusal::Error(401, 0));
        }
        let mut state = self.state();
        state.calls.push(Call { files: Vec::new(), ..call.clone() });
        if state.forbids_files && !call.files.is_empty() {
            return Err(Refusal::Error(403, 50013));
        }
        let line = format!("{} {}", call.method, call.path);
        match state
            .failures
            .iter()
            .position(|(words, ..)| words.iter().all(|word| line.contains(word)))
        {
            Some(at) => {
                let (_, status, code) = state.failures.remove(at);
                Err(Refusal::Error(status, code))
            }
            None => Ok(()),
        }
    }

    fn perform(&self, call: &Call, gateway_url: &str) -> Result<Value, Refusal> {
        let path: Vec<_> = call.path.trim_start_matches("/api/v10/").split('/').collect();
        Ok(match (call.method.as_str(), &path[..]) {
            ("get", ["gateway", ..]) => {
                let limit = json!({ "total": 1000, "remaining": 999, "reset_after": 0, "max_concurrency": 1 });
                json!({ "url": gateway_url, "shards": 1, "session_start_limit": limit })
            }
            ("get", ["users", "@me"]) => bot(),
            ("get", ["users", "@me", "guilds"]) => {
                // View, send, read history and send in threads; then attach files.
                let permissions: u64 = 1 << 10 | 1 << 11 | 1 << 16 | 1 << 38;
                let permissions = permissions | u64::from(!self.state().forbids_files) << 15;
                json!([{
                    "id": Discord::SERVER.to_string(), "name": "Team", "owner": false,
                    "permissions": permissions.to_string(), "features": [],
                }])
            }
            ("get", ["oauth2", "applications", "@me"]) => json!({
                "id": APPLICATION.to_string(), "name": "Flowright", "description": "", "verify_key": "",
                "bot_public": false, "bot_require_code_grant": false,
            }),
            ("put", ["applications", _, "commands"]) => {
                rules::commands(&call.body)?;
                let entry = |it: &Value| {
                    (text(&it["name"]).to_owned(), text(&it["options"][0]["name"]).to_owned())
                };
                self.state().commands = items(&call.body).iter().map(entry).collect();
                json!([])
            }
            ("post", ["users", "@me", "channels"]) => {
                channel(Person::new(number(text(&call.body["recipient_id"]))?))
            }
            ("post", ["interactions", _, token, "callback"]) => self.respond(token, &call.body)?,
            (_, ["channels", id, rest @ ..]) => self.in_channel(person_in(id)?, rest, call)?,
            (_, ["webhooks", _, token, rest @ ..]) => self.in_interaction(token, rest, call)?,
            _ => return Err(unknown_route()),
        })
    }

    fn respond(&self, token: &str, response: &Value) -> Result<Value, Refusal> {
        rules::response(response)?;
        let interaction =
            self.state().interactions.get(token).cloned().ok_or(Refusal::Error(404, 10062))?;
        if interaction.response.borrow().is_object() {
            return Err(Refusal::Error(400, 40060));
        }
        interaction.response.send_replace(response.clone());
        Ok(Value::Null)
    }

    fn in_channel(&self, chat: Person, path: &[&str], call: &Call) -> Result<Value, Refusal> {
        match (call.method.as_str(), path) {
            ("get", []) => return Ok(channel(chat)),
            ("post", ["typing"]) => self.screen.show_typing(chat),
            ("post", ["messages"]) if self.state().closed.contains(&chat.id) => {
                return Err(Refusal::Error(403, 50007));
            }
            ("post", ["messages"]) => {
                let id = self.new_id();
                if call.body["enforce_nonce"] == true {
                    let first = *self
                        .state()
                        .post_of_nonce
                        .entry(call.body["nonce"].to_string())
                        .or_insert(id);
                    if first != id {
                        return Ok(message(chat, first, bot()));
                    }
                }
                return Ok(self.show(chat, Post { id, ..rules::post(call)? }));
            }
            _ => return self.change(chat, path, call),
        }
        Ok(Value::Null)
    }

    fn in_interaction(&self, token: &str, path: &[&str], call: &Call) -> Result<Value, Refusal> {
        let Interaction { person, response } =
            self.state().interactions.get(token).cloned().ok_or(Refusal::Error(404, 10015))?;
        let response = response.borrow().clone();
        ensure(response.is_object(), "the interaction was not acknowledged first")?;
        match (call.method.as_str(), path) {
            ("post", []) => Ok(self.show(person, Post { id: self.new_id(), ..rules::post(call)? })),
            ("patch", ["messages", "@original"]) => {
                ensure(response["type"] == 5, "this would overwrite the message that was pressed")?;
                // The placeholder's visibility was settled when it was made.
                let ephemeral = rules::has_flag(&response["data"], rules::EPHEMERAL);
                let id = number(token.trim_start_matches("token-"))?;
                Ok(self.show(person, Post { id, ephemeral, is_edit: true, ..rules::post(call)? }))
            }
            _ => self.change(person, path, call),
        }
    }

    fn change(&self, chat: Person, path: &[&str], call: &Call) -> Result<Value, Refusal> {
        let ["messages", id] = path else { return Err(unknown_route()) };
        let id = number(id)?;
        if call.method == "delete" {
            self.screen.delete(chat, id);
            return Ok(Value::Null);
        }
        let ephemeral = self.state().ephemeral_posts.contains(&id);
        Ok(self
            .show(chat, Post { id, ephemeral, is_edit: true, silent: true, ..rules::post(call)? }))
    }

    fn show(&self, chat: Person, post: Post) -> Value {
        let message = message(chat, post.id, bot());
        self.state().ephemeral_posts.extend(post.ephemeral.then_some(post.id));
        self.screen.show(chat, post);
        message
    }
}

fn person_in(channel: &str) -> Result<Person, String> {
    match number(channel)? {
        Discord::CHANNEL => Ok(Person::new(0).at(Place::Group)),
        THREAD => Ok(Person::new(0).at(Place::Thread)),
        id => id
            .checked_sub(PRIVATE)
            .map(Person::new)
            .ok_or_else(|| "there is no such channel".to_owned()),
    }
}

fn number(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| format!("`{text}` is no id"))
}

fn unknown_route() -> Refusal {
    Refusal::Rule("the stand-in lacks this route".to_owned())
}
