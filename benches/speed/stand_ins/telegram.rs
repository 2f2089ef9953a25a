//! Telegram's Bot API, by long polling.

use super::chat::{Chats, Platform, read_call};
use super::{items, text};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;

pub const TOKEN: &str = "4000000001:a-token-for-the-stand-in-of-Telegram";
const UPDATES_A_CALL: usize = 100;

#[derive(Default)]
pub struct Telegram {
    chats: Chats,
    unconfirmed: watch::Sender<VecDeque<Value>>,
}

pub fn routes(telegram: Arc<Telegram>) -> Router {
    Router::new().fallback(async move |request: Request| telegram.answer(request).await)
}

impl Platform for Telegram {
    fn name(&self) -> &'static str {
        "telegram"
    }

    fn chats(&self) -> &Chats {
        &self.chats
    }

    fn say(&self, user: u64, line: &str) {
        let mut message = self.message(user, "text", line.into());
        if line.starts_with('/') {
            let length = line.find(' ').unwrap_or(line.len());
            message["entities"] = json!([{ "type": "bot_command", "offset": 0, "length": length }]);
        }
        self.offer("message", message);
    }

    fn press(&self, user: u64, button: &str) {
        let on = self.message(user, "text", "…".into());
        let id = self.chats.new_id().to_string();
        let press = json!({ "id": id, "from": on["from"], "message": on, "chat_instance": "1", "data": button });
        self.offer("callback_query", press);
    }

    fn upload(&self, user: u64, bytes: usize) {
        let file = json!({ "file_id": "f", "file_unique_id": "f", "file_size": bytes });
        self.offer("message", self.message(user, "document", file));
    }
}

impl Telegram {
    fn offer(&self, kind: &str, content: Value) {
        let mut update = json!({ "update_id": self.chats.new_id() });
        update[kind] = content;
        self.unconfirmed.send_modify(|updates| updates.push_back(update));
    }

    fn message(&self, user: u64, kind: &str, content: Value) -> Value {
        json!({
            "message_id": self.chats.new_id(), "date": 1, "chat": { "id": user, "type": "private" },
            "from": { "id": user, "is_bot": false, "first_name": "Ana" }, kind: content,
        })
    }

    async fn answer(&self, request: Request) -> Result<Response, String> {
        let method = request.uri().path().rsplit('/').next().unwrap_or_default().to_lowercase();
        let (call, mut part) = read_call(request).await.map_err(|error| error.to_string())?;
        let result = match method.as_str() {
            "download" => return Ok(self.chats.file().into_response()),
            "getfile" => json!({ "file_id": "f", "file_unique_id": "f", "file_path": "download" }),
            "getupdates" => self.poll(&call).await,
            "getme" => json!({
                "id": 1, "is_bot": true, "first_name": "Flowright", "username": "FlowrightBot",
                "can_join_groups": true, "can_read_all_group_messages": false,
                "supports_inline_queries": false, "has_main_web_app": false,
            }),
            "sendmessage" | "sendphoto" | "senddocument" | "editmessagetext" => {
                let user = call["chat_id"].as_u64().unwrap_or_default();
                let keys = items(&call["reply_markup"]["inline_keyboard"]).iter().flat_map(items);
                let button =
                    |key: &Value| (text(&key["text"]).into(), text(&key["callback_data"]).into());
                part.buttons = keys.map(button).collect();
                part.text += text(&call["text"]);
                self.chats.show(user, part);
                self.message(user, "text", "…".into())
            }
            _ => true.into(),
        };
        Ok(Json(Value::from_iter([("ok", true.into()), ("result", result)])).into_response())
    }

    async fn poll(&self, call: &Value) -> Value {
        let is_new = |update: &Value| update["update_id"].as_u64() >= call["offset"].as_u64();
        self.unconfirmed.send_modify(|updates| updates.retain(is_new));
        let mut updates = self.unconfirmed.subscribe();
        let patience = Duration::from_secs(call["timeout"].as_u64().unwrap_or_default());
        drop(tokio::time::timeout(patience, updates.wait_for(|it| !it.is_empty())).await);
        updates.borrow().iter().take(UPDATES_A_CALL).cloned().collect()
    }
}
