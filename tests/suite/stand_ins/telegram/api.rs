//! The Bot API.

use super::super::request::{Call, ensure, text};
use super::super::screen::File;
use super::super::{Person, Place, Post, Screen};
use super::{TOPIC, Telegram, bot, bots_message, rules};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use tokio::sync::watch;

#[derive(Default)]
pub struct Server {
    pub screen: Screen,
    pub unconfirmed: watch::Sender<Vec<Value>>,
    /// Counts polls: a new one ends the one before.
    polls: watch::Sender<u64>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub calls: Vec<(String, Value)>,
    pub updates: Vec<Value>,
    pub faults: Vec<String>,
    pub failures: Vec<(&'static str, Value)>,
    pub files: HashMap<String, Vec<u8>>,
    pub closed: Vec<u64>,
    last_id: u64,
    /// Files that wait for the text that they belong to.
    sent_files: HashMap<Person, Vec<File>>,
    chat_of_post: HashMap<u64, Person>,
}

pub fn routes(server: Arc<Server>) -> Router {
    Router::new()
        .fallback(async move |request: Request| server.handle(Call::read(request).await).await)
}

fn error(code: u16, description: &str) -> Value {
    json!({ "error_code": code, "description": description })
}

impl Server {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn new_id(&self) -> u64 {
        let mut state = self.state();
        state.last_id += 1;
        state.last_id
    }

    pub fn offer(&self, kind: &str, content: Value) {
        let mut state = self.state();
        let update = json!({ "update_id": 1000 + state.updates.len(), kind: content });
        state.updates.push(update.clone());
        self.unconfirmed.send_modify(|updates| updates.push(update));
    }

    async fn handle(&self, call: Call) -> Response {
        if let Some(id) = call.path.strip_prefix(&format!("/file/bot{}/", Telegram::TOKEN)) {
            return self.state().files[id].clone().into_response();
        }
        let outcome = match call.path.strip_prefix(&format!("/bot{}/", Telegram::TOKEN)) {
            Some(method) => self.answer(&method.to_lowercase(), &call).await,
            None => Err(error(401, "Unauthorized")),
        };
        match outcome {
            Ok(result) => Json(json!({ "ok": true, "result": result })).into_response(),
            Err(mut error) => {
                error["ok"] = false.into();
                let status =
                    StatusCode::from_u16(error["error_code"].as_u64().unwrap() as u16).unwrap();
                (status, Json(error)).into_response()
            }
        }
    }

    async fn answer(&self, method: &str, call: &Call) -> Result<Value, Value> {
        {
            let mut state = self.state();
            state.calls.push((method.to_owned(), call.body.clone()));
            if let Some(at) = state.failures.iter().position(|(failing, _)| *failing == method) {
                return Err(state.failures.remove(at).1);
            }
            if call.body["chat_id"].as_u64().is_some_and(|id| state.closed.contains(&id)) {
                return Err(error(403, "Forbidden: bot can't initiate conversation with a user"));
            }
        }
        if method == "getupdates" {
            return self.poll(&call.body).await;
        }
        self.perform(method, call).map_err(|rule| {
            self.state().faults.push(format!("{method}: {rule}: {}", call.body));
            error(400, &format!("Bad Request: {rule}"))
        })
    }

    async fn poll(&self, body: &Value) -> Result<Value, Value> {
        let offset = body["offset"].as_u64().unwrap_or(0);
        let handed_out = |update: &Value| update["update_id"].as_u64().unwrap() < offset;
        self.unconfirmed.send_modify(|updates| updates.retain(|update| !handed_out(update)));
        self.polls.send_modify(|polls| *polls += 1);
        let (mut polls, mut updates) = (self.polls.subscribe(), self.unconfirmed.subscribe());
        let some = async {
            updates
                .wait_for(|updates| !updates.is_empty())
                .await
                .unwrap()
                .iter()
                .take(100)
                .cloned()
                .collect()
        };
        tokio::select! {
            updates = some => Ok(updates),
            _ = polls.changed() => Err(error(409, "Conflict: terminated by other getUpdates request; \
                make sure that only one bot instance is running")),
            () = tokio::time::sleep(Duration::from_secs(body["timeout"].as_u64().unwrap_or(0))) => Ok(json!([])),
        }
    }

    fn perform(&self, method: &str, call: &Call) -> Result<Value, String> {
        let body = &call.body;
        match method {
            "getme" => {
                let mut me = bot();
                for flag in [
                    "can_join_groups",
                    "can_read_all_group_messages",
                    "supports_inline_queries",
                    "has_main_web_app",
                ] {
                    me[flag] = (flag == "can_join_groups").into();
                }
                return Ok(me);
            }
            "getwebhookinfo" => {
                let waiting = self.unconfirmed.borrow().len();
                return Ok(
                    json!({ "url": "", "has_custom_certificate": false, "pending_update_count": waiting }),
                );
            }
            "getfile" => {
                return Ok(
                    json!({ "file_id": body["file_id"], "file_unique_id": "u", "file_path": body["file_id"] }),
                );
            }
            "sendmessage" => return self.send_text(body),
            "sendphoto" | "senddocument" => return self.send_file(method, call),
            "editmessagetext" => {
                let (id, chat) = self.post_named_in(body)?;
                self.screen
                    .show(chat, Post { id, is_edit: true, silent: true, ..rules::post(body)? });
                return Ok(bots_message(chat, id));
            }
            "deletemessage" => {
                self.post_named_in(body).map(|(id, chat)| self.screen.delete(chat, id))?
            }
            "sendchataction" => self.screen.show_typing(chat(body)?),
            "setmycommands" => rules::commands(&body["commands"])?,
            "setwebhook" => rules::webhook_secret(text(&body["secret_token"]))?,
            "deletewebhook" | "answercallbackquery" => {}
            _ => return Err("the stand-in lacks this method".to_owned()),
        }
        Ok(true.into())
    }

    fn send_text(&self, body: &Value) -> Result<Value, String> {
        let (id, chat) = (self.new_id(), chat(body)?);
        let mut post = Post { id, ..rules::post(body)? };
        let mut state = self.state();
        post.files = state.sent_files.remove(&chat).unwrap_or_default();
        state.chat_of_post.insert(id, chat);
        self.screen.show(chat, post);
        Ok(bots_message(chat, id))
    }

    fn send_file(&self, method: &str, call: &Call) -> Result<Value, String> {
        let (file, chat) = (call.files.first().ok_or("there is no file")?, chat(&call.body)?);
        ensure(!file.content.is_empty(), "the file is empty")?;
        if method == "sendphoto" {
            rules::photo(&file.content)?;
        }
        self.state().sent_files.entry(chat).or_default().push(file.clone());
        Ok(bots_message(chat, self.new_id()))
    }

    fn post_named_in(&self, body: &Value) -> Result<(u64, Person), String> {
        let id = body["message_id"].as_u64().unwrap_or_default();
        Ok((id, *self.state().chat_of_post.get(&id).ok_or("the bot has no such message")?))
    }
}

fn chat(body: &Value) -> Result<Person, String> {
    match (body["chat_id"].as_i64(), body["message_thread_id"].as_u64()) {
        (Some(Telegram::GROUP), None) => Ok(Person::new(0).at(Place::Group)),
        (Some(Telegram::GROUP), Some(TOPIC)) => Ok(Person::new(0).at(Place::Thread)),
        (Some(id @ 1..), None) => Ok(Person::new(id.unsigned_abs())),
        _ => Err("there is no such chat or topic".to_owned()),
    }
}
