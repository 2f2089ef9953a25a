//! Editing, undoing and watching deployed workflows, on a real n8n.

mod corpus;
mod editing;
mod measure;
mod running;
#[cfg(all(feature = "discord", feature = "telegram"))]
mod story;
mod watching;

use crate::conversation::bot::Bot;
use crate::support::{Recorder, eventually, http, required};
use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use flowright::catalog::Catalog;
use flowright::deploy::{Approves, Base, DeployError, Deployed, Order, Proposal};
use flowright::message::Content;
use flowright::redact::Secrets;
use flowright::store::{Intent, State, Version, WorkflowRecord};
use flowright::team::{Actor, Standing};
use flowright::workflow::compile::{Compiled, compile};
use flowright::workflow::{Workflow, edit};
use reqwest::Method;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

const SETTINGS: &str = "timezone = 'Europe/Berlin'\n\
    [access]\nadmins = ['telegram:1']\nusers = ['telegram:2', 'telegram:3']\nmessages_per_minute = 0\n\
    [policy]\nallowed_hosts = ['127.0.0.1']\nmin_interval_s = 1\n\
    [watch]\ninterval_s = 1\nlate_s = 1";

/// A workflow that a member has deployed.
struct Live {
    record: WorkflowRecord,
    /// Empty if it has no webhook.
    url: String,
}

/// A loopback service whose reply a test can change.
struct Service {
    recorder: Recorder,
    reply: Arc<Mutex<(u16, Value)>>,
}

async fn bot() -> Bot {
    Bot::with(|sandbox| sandbox.with_settings_file(SETTINGS)).await
}

/// The member, with an admin's say over policy.
async fn actor(bot: &Bot) -> Actor {
    let (services, user) = (&bot.services, bot.member().id);
    Actor::new(&services.settings, &services.store, user, Standing::Admin, &[]).await.unwrap()
}

fn edited(workflow: &Workflow, edits: Value) -> Compiled {
    edit::apply(workflow, serde_json::from_value(edits).unwrap(), Catalog::builtin())
}

async fn revise(bot: &Bot, base: &Base, edited: &Workflow) -> Result<Deployed, DeployError> {
    let (deployer, actor, order) =
        (bot.services.deployer()?, actor(bot).await, Order::once("edit"));
    deployer.revise(&actor, Approves::Everything, base, edited, &base.secrets, &order).await
}

fn compiled(name: &str, steps: Value) -> Workflow {
    let plan = serde_json::from_value(json!({ "name": name, "steps": steps })).unwrap();
    let compiled = compile(plan, Catalog::builtin());
    assert!(!compiled.diagnostics.iter().any(|it| it.is_error()), "{:?}", compiled.diagnostics);
    compiled.workflow
}

async fn deploy(bot: &Bot, name: &str, steps: Value) -> Live {
    let (deployer, actor) = (bot.services.deployer().unwrap(), actor(bot).await);
    let (workflow, secrets) = (compiled(name, steps), Secrets::default());
    let proposal = Proposal { publish: true, ..Proposal::new(&actor, &workflow, &secrets) };
    let ready = deployer.prepare(proposal).await.unwrap();
    let chat = Some(bot.member().message(Content::Unsupported).chat);
    let deployed = deployer.deploy(ready, &Order { chat, ..Order::once(name) }).await.unwrap();
    let record = bot.services.store.workflow_of(actor.user, &deployed.id).await.unwrap().unwrap();
    Live { record, url: deployed.addresses.first().map(|it| it.url.clone()).unwrap_or_default() }
}

/// Makes the member the owner of a workflow, without a word to n8n.
async fn record_as_owned(bot: &Bot, id: &str, workflow: Workflow, state: State) -> WorkflowRecord {
    let (store, owner, now) = (&bot.services.store, bot.member().id, chrono::Utc::now());
    let name = workflow.name.clone();
    let intent =
        Intent { marker: id.into(), owner, key: id.into(), name: name.clone(), started_at: now };
    let record = WorkflowRecord {
        id: id.into(),
        owner,
        name,
        summary: String::new(),
        state,
        updated_at: now,
    };
    let version = Version { workflow, secrets: Secrets::default(), n8n_version: None };
    store.record_intent(&intent).await.unwrap();
    store.fulfil_intent(&intent, &record, &version, None).await.unwrap();
    record
}

fn greeter() -> Value {
    json!([
        { "op": "webhook", "args": { "method": "POST" } },
        { "name": "Greet", "op": "respond", "args": { "text": "Hello, {{name}}!" } },
    ])
}

/// Asks a service for a price, and fails unless that is a number.
fn quoter(service: &Service) -> Value {
    json!([
        { "op": "webhook", "args": { "method": "POST" } },
        { "name": "Fetch", "op": "http", "args": { "url": format!("{}/price", service.url()) } },
        { "name": "Total", "op": "code", "args": { "js": total_from("price") } },
        { "name": "Answer", "op": "respond", "args": { "text": "{{Total.total}}" } },
    ])
}

fn total_from(field: &str) -> String {
    format!("return [{{ json: {{ total: $input.first().json.{field}.toFixed(2) }} }}];")
}

/// n8n's API, as someone in its editor would use it.
async fn api(method: Method, path: &str, body: Option<Value>) -> Value {
    let url = format!("{}/api/v1/{path}", required("FLOWRIGHT_TEST_N8N_URL"));
    let request =
        http().request(method, url).header("X-N8N-API-KEY", required("FLOWRIGHT_TEST_N8N_KEY"));
    let response = match body {
        Some(body) => request.json(&body).send().await.unwrap(),
        None => request.send().await.unwrap(),
    };
    let (status, answer) = (response.status(), response.json::<Value>().await.unwrap());
    assert!(status.is_success(), "{answer}");
    answer
}

/// What the editor shows of a workflow.
async fn in_n8n(id: &str) -> Value {
    let mut stored = api(Method::GET, &format!("workflows/{id}"), None).await;
    // n8n drops this default whenever it saves.
    let settings = stored["settings"].as_object_mut().unwrap();
    settings.retain(|key, value| key != "executionTimeout" || *value != -1);
    let keys = ["name", "nodes", "connections", "settings"];
    keys.into_iter().map(|key| (key, stored[key].clone())).collect()
}

impl Live {
    async fn call(&self, body: Value) -> (u16, String) {
        let response = http().post(&self.url).json(&body).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    /// The old version goes on answering for a moment after a change.
    async fn comes_to_answer(&self, text: &str) {
        let answers = async || (self.call(json!({ "name": "Ana" })).await.1 == text).then_some(());
        eventually(text, answers).await;
    }

    /// Calls it, and waits until n8n has saved the run.
    async fn run(&self, bot: &Bot, body: Value) -> (u16, String) {
        let n8n = bot.services.n8n().unwrap();
        let ended = async || {
            let runs = n8n.runs(&self.record.id, 250).await.unwrap();
            runs.iter().filter(|run| run.stopped_at.is_some()).count()
        };
        let before = ended().await;
        let answer = self.call(body).await;
        eventually("the run", async || (ended().await > before).then_some(())).await;
        answer
    }

    async fn edit_in_n8n(&self, publish: bool, change: impl FnOnce(&mut Value)) {
        let mut workflow = in_n8n(&self.record.id).await;
        change(&mut workflow);
        let path = format!("workflows/{}?publishIfActive={publish}", self.record.id);
        api(Method::PUT, &path, Some(workflow)).await;
    }
}

impl Service {
    async fn start(body: Value) -> Self {
        let reply = Arc::new(Mutex::new((200, body)));
        let current = Arc::clone(&reply);
        let recorder = Recorder::answering(move |_| {
            let (status, body) = current.lock().unwrap().clone();
            async move { (StatusCode::from_u16(status).unwrap(), Json(body)).into_response() }
        });
        Self { recorder: recorder.await, reply }
    }

    fn url(&self) -> &str {
        &self.recorder.url
    }

    fn answers(&self, status: u16, body: Value) {
        *self.reply.lock().unwrap() = (status, body);
    }

    fn calls(&self) -> usize {
        self.recorder.requests().len()
    }
}
