//! People on Discord.

mod api;
mod gateway;
mod rules;

use super::request::text;
use super::{Person, Place, Post, Screen, StandIn, listen, specs};
use api::{Interaction, Server};
use serde_json::{Value, json};
use std::sync::Arc;
use tokio_util::task::AbortOnDropHandle;

const APPLICATION: u64 = 900_000_000_000_000_001;
const BOT: u64 = 900_000_000_000_000_002;
const THREAD: u64 = 900_000_000_000_000_005;
/// A person's private channel has their id plus this.
const PRIVATE: u64 = 1_000_000_000_000_000_000;

pub struct Discord {
    url: String,
    server: Arc<Server>,
    _task: AbortOnDropHandle<()>,
}

impl Discord {
    pub const TOKEN: &str = "stand-in.for.a-discord-token";
    pub const SERVER: u64 = 900_000_000_000_000_003;
    pub const CHANNEL: u64 = 900_000_000_000_000_004;
    /// Everyone with an even id has it.
    pub const ROLE: u64 = 900_000_000_000_000_006;

    pub async fn start() -> Self {
        let server = Arc::new(Server::default());
        let (url, _task) = listen(api::routes(Arc::clone(&server))).await;
        Self { url, server, _task }
    }

    /// Sends a message with these fields laid over the usual ones.
    pub fn post(&self, person: Person, fields: Value) {
        let mut message = message(person, self.server.new_id(), user(person.id));
        if person.place != Place::Private {
            message["guild_id"] = Self::SERVER.to_string().into();
            message["member"] = member(person);
        }
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.server.gateway.dispatch("MESSAGE_CREATE", message);
    }

    /// Fails the next call whose method and path, as in `post /api/v10/…`, hold all of `words`.
    pub fn fail_next(&self, words: &'static [&'static str], status: u16, code: u32) {
        self.server.state().failures.push((words, status, code));
    }

    pub fn forbid_files(&self) {
        self.server.state().forbids_files = true;
    }

    pub fn lose_what_finds_no_bot(&self) {
        self.server.gateway.lose_what_finds_no_bot();
    }

    pub fn drop_connection(&self) {
        self.server.gateway.drop_connection();
    }

    fn address(&self, person: Person, mut fields: Value) {
        if person.place != Place::Private {
            fields["content"] = format!("<@{BOT}> {}", text(&fields["content"])).into();
            fields["mentions"] = json!([bot()]);
        }
        self.post(person, fields);
    }

    /// Returns the interaction's token.
    fn interact(&self, person: Person, kind: u8, data: Value, on: Option<&Post>) -> String {
        let id = self.server.new_id();
        let token = format!("token-{id}");
        let mut interaction = json!({
            "id": id.to_string(), "application_id": APPLICATION.to_string(), "type": kind, "data": data,
            "channel_id": channel_id(person), "channel": channel(person), "token": token, "version": 1,
            "locale": "en-US", "entitlements": [], "attachment_size_limit": 10 << 20,
        });
        if person.place == Place::Private {
            interaction["user"] = user(person.id);
        } else {
            interaction["guild_id"] = Self::SERVER.to_string().into();
            interaction["member"] = member(person);
            interaction["member"]["user"] = user(person.id);
        }
        if let Some(post) = on {
            let button = |it: &super::screen::Button| json!({ "type": 2, "style": 2, "label": it.label, "custom_id": it.id });
            let mut message = message(person, post.id, bot());
            message["components"] = json!([{ "type": 1, "components": post.buttons.iter().map(button).collect::<Vec<_>>() }]);
            message["flags"] = if post.ephemeral { 64 } else { 0 }.into();
            interaction["message"] = message;
        }
        self.server
            .state()
            .interactions
            .insert(token.clone(), Interaction { person, response: Default::default() });
        self.server.gateway.dispatch("INTERACTION_CREATE", interaction);
        token
    }

    fn click(&self, person: Person, post: &Post, label: &str) -> String {
        self.interact(
            person,
            3,
            json!({ "component_type": 2, "custom_id": post.button(label).id }),
            Some(post),
        )
    }
}

#[async_trait::async_trait]
impl StandIn for Discord {
    fn name(&self) -> &'static str {
        "discord"
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("DISCORD_TOKEN", Self::TOKEN.to_owned()), ("DISCORD_API_URL", self.url.clone())]
    }

    fn screen(&self) -> &Screen {
        &self.server.screen
    }

    fn say(&self, person: Person, text: &str) {
        self.address(person, json!({ "content": text }));
    }

    fn command(&self, person: Person, name: &str, argument: &str) {
        let option = self.server.state().commands.get(name).cloned();
        let option = option.unwrap_or_else(|| panic!("the bot has registered no /{name}"));
        let options = if argument.is_empty() {
            json!([])
        } else {
            json!([{ "type": 3, "name": option, "value": argument }])
        };
        self.interact(
            person,
            2,
            json!({ "id": "1", "name": name, "type": 1, "options": options }),
            None,
        );
    }

    fn press(&self, person: Person, post: &Post, label: &str) {
        self.click(person, post, label);
    }

    async fn answer(&self, person: Person, post: &Post, text: &str) {
        match person.place {
            Place::Private => self.say(person, text),
            _ => self.press_and_answer(person, post, "Answer", text).await,
        }
    }

    async fn press_and_answer(&self, person: Person, post: &Post, label: &str, text: &str) {
        let response = self.server.response_to(&self.click(person, post, label)).await;
        assert_eq!(response["type"], 9, "`{label}` opens no form");
        let field = &response["data"]["components"][0]["components"][0];
        let row = json!({ "type": 1, "components": [{ "type": 4, "custom_id": field["custom_id"], "value": text }] });
        self.interact(
            person,
            5,
            json!({ "custom_id": response["data"]["custom_id"], "components": [row] }),
            Some(post),
        );
    }

    fn upload(&self, person: Person, name: &str, content: &[u8], size: usize) {
        let id = self.server.new_id().to_string();
        let url = format!("{}/attachments/{id}", self.url);
        self.server.state().files.insert(id.clone(), content.to_owned());
        let attachment =
            json!({ "id": id, "filename": name, "size": size, "url": url, "proxy_url": url });
        self.address(person, json!({ "content": "", "attachments": [attachment] }));
    }

    fn send_sticker(&self, person: Person) {
        self.address(person, json!({ "content": "", "sticker_items": [{ "id": "1", "name": "wave", "format_type": 1 }] }));
    }

    fn redeliver(&self) {
        self.server.gateway.repeat_last();
    }

    fn close_direct_messages(&self, person: Person) {
        self.server.state().closed.push(person.id);
    }

    fn assert_well_behaved(&self) {
        let state = self.server.state();
        let mut faults = state.faults.clone();
        faults.extend(state.calls.iter().flat_map(specs::discord_mistakes));
        assert!(faults.is_empty(), "{faults:#?}");
    }
}

fn user(id: u64) -> Value {
    json!({ "id": id.to_string(), "username": format!("user{id}"), "discriminator": "0" })
}

fn bot() -> Value {
    json!({ "id": BOT.to_string(), "username": "Flowright", "discriminator": "1234", "bot": true })
}

fn member(person: Person) -> Value {
    let roles = Vec::from_iter(person.id.is_multiple_of(2).then(|| Discord::ROLE.to_string()));
    json!({ "roles": roles, "deaf": false, "mute": false, "flags": 0 })
}

fn channel_id(person: Person) -> String {
    match person.place {
        Place::Private => PRIVATE + person.id,
        Place::Group => Discord::CHANNEL,
        Place::Thread => THREAD,
    }
    .to_string()
}

fn channel(person: Person) -> Value {
    let (id, server) = (channel_id(person), Discord::SERVER.to_string());
    match person.place {
        Place::Private => json!({ "id": id, "type": 1, "recipients": [user(person.id)] }),
        Place::Group => {
            json!({ "id": id, "type": 0, "name": "team", "guild_id": server, "parent_id": "7" })
        }
        Place::Thread => {
            json!({ "id": id, "type": 11, "name": "plans", "guild_id": server, "parent_id": Discord::CHANNEL.to_string() })
        }
    }
}

fn message(person: Person, id: u64, author: Value) -> Value {
    json!({
        "id": id.to_string(), "channel_id": channel_id(person), "author": author, "content": "", "type": 0,
        "timestamp": "2027-01-01T00:00:00Z", "tts": false, "pinned": false, "mention_everyone": false,
        "mentions": [], "mention_roles": [], "attachments": [], "embeds": [],
    })
}
