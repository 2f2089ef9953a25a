//! A team on one real n8n: credentials, grants, approvals, ownership and backups.

mod approvals;
mod backup;
mod connecting;
mod grants;
mod ownership;
mod provider;
mod secrets;

use crate::conversation::bot::{Bot, MEMBERS, Person, Seen};
use crate::support::nodes::{chain, node, with};
use crate::support::{Sandbox, Server, http, required, unique};
use flowright::adapters::connect;
use flowright::message::Recipient;
use reqwest::Method;
use serde_json::{Value, json};

/// A bot with an admin and two members, and its connect form.
struct Team {
    bot: Bot,
    form: Server,
    _database: Sandbox,
}

impl Team {
    /// With `more` settings, loopback as an allowed host, and its records in PostgreSQL.
    async fn with(more: &str) -> Self {
        let settings = format!("[policy]\nallowed_hosts = ['127.0.0.1']\n{more}");
        Self::start(&settings, Sandbox::new().with_postgres().await).await
    }

    /// With the default policy, and its records in SQLite.
    async fn by_default() -> Self {
        Self::start("", Sandbox::new()).await
    }

    async fn start(settings: &str, database: Sandbox) -> Self {
        let access = "[access]\nadmins = ['telegram:1']\nusers = ['telegram:2', 'telegram:3']\n\
                      messages_per_minute = 0";
        let url = database.settings().database_url.map(|url| url.expose().to_owned());
        let bot = Bot::with(|it| {
            let sandbox = it.with_settings_file(&format!("{access}\n{settings}"));
            url.into_iter().fold(sandbox, |it, url| it.with("DATABASE_URL", url))
        });
        let bot = bot.await;
        let form = Server::start(connect::routes(bot.services.clone())).await;
        Self { bot, form, _database: database }
    }

    fn members(&self) -> [Person<'_>; 2] {
        MEMBERS.map(|id| self.bot.person(id))
    }

    async fn notice_for(&self, person: Person<'_>) -> Seen {
        self.bot.sent_to(Recipient::User(person.id)).await
    }

    /// The first link to the form in a reply, at the address where the form is served here.
    fn link_in(&self, seen: &Seen) -> String {
        let found = seen.text.split_once("/connect/");
        let (_, rest) = found.unwrap_or_else(|| panic!("no link in:\n{}", seen.text));
        format!("{}/connect/{}", self.form.url, rest.split_whitespace().next().unwrap())
    }

    /// Deletes from n8n the credentials that the members made.
    async fn finish(self) {
        for member in self.members() {
            for it in self.bot.services.store.credentials_of(member.id).await.unwrap() {
                delete_credential(&it.id).await;
            }
        }
    }
}

async fn submit(link: &str, entries: &[(&str, &str)]) -> (u16, String) {
    let response = http().post(link).form(entries).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// A webhook on a path of its own and then these steps. It answers once they have run.
fn hook(name: &str, steps: impl IntoIterator<Item = Value>) -> Value {
    let mut workflow = with(chain(steps), "name", name);
    workflow["nodes"][0]["parameters"] =
        json!({ "path": unique("team"), "responseMode": "lastNode" });
    workflow
}

/// A request that signs in with a header.
fn ask(url: &str) -> Value {
    let parameters = json!({ "url": url, "authentication": "genericCredentialType", "genericAuthType": "httpHeaderAuth" });
    node("Ask", "httpRequest", parameters)
}

/// It is never called, since it would reach the real service.
fn slack() -> Value {
    let channel = json!({ "__rl": true, "mode": "id", "value": "C0123456789" });
    node("Post", "slack", json!({ "select": "channel", "channelId": channel, "text": "Hi" }))
}

async fn call(live: &Seen) -> u16 {
    http().get(live.address()).send().await.unwrap().status().as_u16()
}

/// A call to n8n's API that goes round our own client.
async fn api(method: Method, path: &str, body: Option<Value>) -> Value {
    let url = format!("{}/api/v1/{path}", required("FLOWRIGHT_TEST_N8N_URL"));
    let mut request =
        http().request(method, url).header("X-N8N-API-KEY", required("FLOWRIGHT_TEST_N8N_KEY"));
    if let Some(body) = body {
        request = request.json(&body);
    }
    request.send().await.unwrap().json().await.unwrap()
}

async fn create_credential(type_name: &str, data: Value) -> String {
    let body = json!({ "name": unique("team"), "type": type_name, "data": data });
    let made = api(Method::POST, "credentials", Some(body)).await;
    made["id"].as_str().unwrap_or_else(|| panic!("{made}")).to_owned()
}

async fn delete_credential(id: &str) {
    api(Method::DELETE, &format!("credentials/{id}"), None).await;
}
