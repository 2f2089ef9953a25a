//! Discord's gateway and HTTP API. A person's private channel has their own id.

use super::chat::{Chats, Platform, read_call};
use super::{items, text};
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Request, WebSocketUpgrade};
use axum::http::header::HOST;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use std::sync::{Arc, OnceLock};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

const BOT: u64 = 900_000_000_000_000_002;
const DISPATCH: u8 = 0;
const IDENTIFY: u8 = 2;
const HELLO: u8 = 10;
const HEARTBEAT_SEEN: u8 = 11;

#[derive(Default)]
pub struct Discord {
    chats: Chats,
    host: OnceLock<String>,
    gateway: OnceLock<UnboundedSender<(&'static str, Value)>>,
}

pub fn routes(discord: Arc<Discord>) -> Router {
    let connected = Arc::clone(&discord);
    let connect = async move |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async move |socket| connected.hold(socket).await.unwrap_or_default())
    };
    let answer = async move |request: Request| discord.answer(request).await;
    Router::new().route("/", get(connect)).fallback(answer)
}

impl Platform for Discord {
    fn name(&self) -> &'static str {
        "discord"
    }

    fn chats(&self) -> &Chats {
        &self.chats
    }

    fn say(&self, user: u64, line: &str) {
        let Some(command) = line.strip_prefix('/') else {
            return self.dispatch("MESSAGE_CREATE", self.message(user, line));
        };
        let (name, argument) = command.split_once(' ').unwrap_or((command, ""));
        let option = json!({ "type": 3, "name": "argument", "value": argument });
        let data = json!({ "id": "1", "name": name, "type": 1, "options": [option] });
        self.dispatch("INTERACTION_CREATE", self.interaction(user, 2, data));
    }

    fn press(&self, user: u64, button: &str) {
        let data = json!({ "component_type": 2, "custom_id": button });
        let mut interaction = self.interaction(user, 3, data);
        interaction["message"] = self.message(user, "");
        self.dispatch("INTERACTION_CREATE", interaction);
    }

    fn upload(&self, user: u64, bytes: usize) {
        let url = format!("http://{}/download", self.host.get().map_or("", String::as_str));
        let mut message = self.message(user, "");
        message["attachments"] = json!([{ "id": "1", "filename": "a.json", "size": bytes, "url": url, "proxy_url": url }]);
        self.dispatch("MESSAGE_CREATE", message);
    }
}

impl Discord {
    fn dispatch(&self, event: &'static str, data: Value) {
        drop(self.gateway.get().expect("the bot has connected").send((event, data)));
    }

    fn message(&self, user: u64, content: &str) -> Value {
        json!({
            "id": self.chats.new_id().to_string(), "channel_id": user.to_string(), "type": 0,
            "author": account(user), "content": content, "timestamp": "2026-01-01T00:00:00Z",
            "tts": false, "pinned": false, "mention_everyone": false, "mentions": [],
            "mention_roles": [], "attachments": [], "embeds": [],
        })
    }

    /// Its token is the user's id, by which the answer finds its chat.
    fn interaction(&self, user: u64, kind: u8, data: Value) -> Value {
        json!({
            "id": self.chats.new_id().to_string(), "application_id": "1", "type": kind,
            "data": data, "user": account(user), "channel_id": user.to_string(), "version": 1,
            "token": user.to_string(), "locale": "en-US", "entitlements": [],
            "attachment_size_limit": 10 << 20,
        })
    }

    async fn hold(&self, mut socket: WebSocket) -> Option<()> {
        let (gateway, mut events) = unbounded_channel();
        self.gateway.set(gateway).ok()?;
        let mut frame = json!({ "op": HELLO, "d": { "heartbeat_interval": 41_250 } });
        let mut sequence = 0;
        let mut event = |name, data| {
            sequence += 1;
            let mut frame = json!({ "op": DISPATCH, "s": sequence, "t": name });
            frame["d"] = data;
            frame
        };
        loop {
            socket.send(Message::text(frame.to_string())).await.ok()?;
            frame = tokio::select! {
                Some((name, data)) = events.recv() => event(name, data),
                heard = socket.recv() => {
                    let heard: Value = serde_json::from_slice(&heard?.ok()?.into_data()).ok()?;
                    match heard["op"] == IDENTIFY {
                        true => event("READY", ready()),
                        false => json!({ "op": HEARTBEAT_SEEN }),
                    }
                }
            };
        }
    }

    async fn answer(&self, request: Request) -> Result<Response, String> {
        let named = request.headers()[HOST].to_str().unwrap_or_default();
        let host = self.host.get_or_init(|| named.to_owned());
        let (uri, is_deletion) = (request.uri().clone(), request.method() == Method::DELETE);
        let (call, mut part) = read_call(request).await.map_err(|error| error.to_string())?;
        let path: Vec<_> = uri.path().trim_start_matches("/api/v10").split('/').skip(1).collect();
        let answer = match path[..] {
            ["download"] => return Ok(self.chats.file().into_response()),
            ["gateway", ..] => json!({
                "url": format!("ws://{host}"), "shards": 1, "session_start_limit":
                    { "total": 9, "remaining": 9, "reset_after": 0, "max_concurrency": 1 },
            }),
            ["users", "@me"] => account(BOT),
            ["users", "@me", "channels"] => {
                json!({ "id": call["recipient_id"], "type": 1, "recipients": [account(BOT)] })
            }
            ["oauth2", ..] => json!({
                "id": "1", "name": "Flowright", "description": "", "verify_key": "",
                "bot_public": false, "bot_require_code_grant": false,
            }),
            ["applications", ..] | ["users", "@me", "guilds"] => json!([]),
            ["channels", user, "messages", ..] | ["webhooks", _, user, ..] if !is_deletion => {
                let user = user.parse().unwrap_or_default();
                let rows = items(&call["components"]).iter();
                let button =
                    |it: &Value| (text(&it["label"]).into(), text(&it["custom_id"]).into());
                part.buttons = rows.flat_map(|row| items(&row["components"])).map(button).collect();
                // Markdown's escapes would hide the words that are looked for.
                part.text += &text(&call["content"]).replace('\\', "");
                self.chats.show(user, part);
                self.message(user, "")
            }
            _ => return Ok(StatusCode::NO_CONTENT.into_response()),
        };
        Ok(Json(answer).into_response())
    }
}

fn account(id: u64) -> Value {
    json!({ "id": id.to_string(), "username": "ana", "discriminator": "0", "bot": id == BOT })
}

fn ready() -> Value {
    json!({
        "v": 10, "user": account(BOT), "guilds": [], "session_id": "1", "resume_gateway_url": "",
        "application": { "id": "1", "flags": 0 },
    })
}
