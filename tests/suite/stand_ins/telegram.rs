//! People on Telegram.

mod api;
mod rules;

use super::{Person, Place, Post, Screen, StandIn, listen, specs};
use api::Server;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio_util::task::AbortOnDropHandle;

const BOT_ID: u64 = 4_000_000_001;
const BOT_NAME: &str = "FlowrightTestBot";
const TOPIC: u64 = 77;

pub struct Telegram {
    url: String,
    server: Arc<Server>,
    _task: AbortOnDropHandle<()>,
}

impl Telegram {
    pub const TOKEN: &str = "4000000001:stand-in_stand-in_stand-in_stand-in";
    pub const GROUP: i64 = -1_002_000_000_003;

    pub async fn start() -> Self {
        let server = Arc::new(Server::default());
        let (url, _task) = listen(api::routes(Arc::clone(&server))).await;
        Self { url, server, _task }
    }

    /// Offers a message with these fields laid over the usual ones.
    pub fn post(&self, person: Person, fields: Value) {
        let mut message = message(person, self.server.new_id(), user(person.id));
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.server.offer("message", message);
    }

    /// The fields of a text message, with the entities that Telegram would find in it.
    pub fn typed(text: &str) -> Value {
        let mut offset = 0;
        let entities = text.split(' ').filter_map(|word| {
            let (start, length) = (offset, super::request::units(word));
            offset += length + 1;
            let kind = match word.chars().next()? {
                '/' => "bot_command",
                '@' => "mention",
                _ => return None,
            };
            Some(json!({ "type": kind, "offset": start, "length": length }))
        });
        json!({ "text": text, "entities": entities.collect::<Vec<_>>() })
    }

    /// Fails the next call of a method, such as `sendmessage`, with this error.
    pub fn fail_next(&self, method: &'static str, error: Value) {
        self.server.state().failures.push((method, error));
    }

    /// The bodies of the calls so far to a method, named in lower case.
    pub fn calls(&self, method: &str) -> Vec<Value> {
        let state = self.server.state();
        state
            .calls
            .iter()
            .filter(|(name, _)| name == method)
            .map(|(_, body)| body.clone())
            .collect()
    }

    /// The updates that the bot has not confirmed.
    pub fn unconfirmed(&self) -> Vec<Value> {
        self.server.unconfirmed.borrow().clone()
    }

    /// In privacy mode a group's other messages would not reach the bot.
    fn address(&self, person: Person, mut fields: Value, replying_to: u64) {
        if person.place != Place::Private {
            fields["reply_to_message"] = bots_message(person, replying_to);
        }
        self.post(person, fields);
    }
}

#[async_trait::async_trait]
impl StandIn for Telegram {
    fn name(&self) -> &'static str {
        "telegram"
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("TELEGRAM_BOT_TOKEN", Self::TOKEN.to_owned()), ("TELEGRAM_API_URL", self.url.clone())]
    }

    fn screen(&self) -> &Screen {
        &self.server.screen
    }

    fn say(&self, person: Person, text: &str) {
        self.address(person, Self::typed(text), 1);
    }

    fn command(&self, person: Person, name: &str, argument: &str) {
        let bot = if person.place == Place::Private {
            String::new()
        } else {
            format!("@{}", BOT_NAME.to_lowercase())
        };
        self.post(person, Self::typed(format!("/{name}{bot} {argument}").trim_end()));
    }

    fn press(&self, person: Person, post: &Post, label: &str) {
        let press = json!({
            "id": self.server.new_id().to_string(),
            "from": user(person.id),
            "message": bots_message(person, post.id),
            "chat_instance": "1",
            "data": post.button(label).id,
        });
        self.server.offer("callback_query", press);
    }

    async fn answer(&self, person: Person, post: &Post, text: &str) {
        assert!(
            post.forces_reply || person.place == Place::Private,
            "no reply box opens for {post:#?}"
        );
        self.address(person, Self::typed(text), post.id);
    }

    async fn press_and_answer(&self, person: Person, post: &Post, label: &str, text: &str) {
        self.press(person, post, label);
        let question = self.screen().next(person, |post| !post.silent).await;
        self.answer(person, &question, text).await;
    }

    fn upload(&self, person: Person, name: &str, content: &[u8], size: usize) {
        let id = format!("file{}", self.server.new_id());
        self.server.state().files.insert(id.clone(), content.to_owned());
        let document =
            json!({ "file_id": id, "file_unique_id": id, "file_name": name, "file_size": size });
        self.address(person, json!({ "document": document }), 1);
    }

    fn send_sticker(&self, person: Person) {
        let sticker = json!({
            "file_id": "s", "file_unique_id": "s", "type": "regular", "width": 512, "height": 512,
            "is_animated": false, "is_video": false,
        });
        self.address(person, json!({ "sticker": sticker }), 1);
    }

    fn redeliver(&self) {
        let last = self.server.state().updates.last().cloned().unwrap();
        self.server.unconfirmed.send_modify(|updates| updates.push(last));
    }

    fn close_direct_messages(&self, person: Person) {
        self.server.state().closed.push(person.id);
    }

    fn assert_well_behaved(&self) {
        let state = self.server.state();
        let mut faults = state.faults.clone();
        faults.extend(
            state.calls.iter().flat_map(|(method, body)| specs::telegram_mistakes(method, body)),
        );
        faults.extend(state.updates.iter().flat_map(specs::telegram_update_mistakes));
        assert!(faults.is_empty(), "{faults:#?}");
    }
}

fn user(id: u64) -> Value {
    json!({ "id": id, "is_bot": false, "first_name": format!("User {id}"), "language_code": "en" })
}

fn bot() -> Value {
    json!({ "id": BOT_ID, "is_bot": true, "first_name": "Flowright", "username": BOT_NAME })
}

fn bots_message(person: Person, id: u64) -> Value {
    let mut message = message(person, id, bot());
    message["text"] = "…".into();
    message
}

fn message(person: Person, id: u64, from: Value) -> Value {
    let chat = match person.place {
        Place::Private => json!({ "id": person.id, "type": "private", "first_name": "User" }),
        _ => {
            json!({ "id": Telegram::GROUP, "type": "supergroup", "title": "Team", "is_forum": true })
        }
    };
    let mut message =
        json!({ "message_id": id, "date": 1_700_000_000, "chat": chat, "from": from });
    if person.place == Place::Thread {
        message["message_thread_id"] = TOPIC.into();
        message["is_topic_message"] = true.into();
    }
    message
}
