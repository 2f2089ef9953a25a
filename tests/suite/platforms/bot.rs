//! `flowright serve`, running.

use crate::stand_ins::{Person, Post, StandIn};
use crate::support::{PATIENCE, Sandbox, ScriptedModel, completion, eventually, http, unique};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

pub const ADMIN: Person = Person::new(101);
pub const USER: Person = Person::new(103);
pub const STRANGER: Person = Person::new(105);

pub struct Bot {
    /// Of its HTTP server.
    pub url: String,
    pub model: ScriptedModel,
    process: Child,
    log: Arc<Mutex<String>>,
    pub sandbox: Sandbox,
}

impl Bot {
    /// Returns once the platform is up, with [`ADMIN`] and [`USER`] admitted.
    pub async fn start(platform: &dyn StandIn) -> Self {
        let bot = Self::launch(&[platform], &[]).await;
        bot.wait_until(platform, "up").await;
        bot
    }

    /// `variables` override the usual ones.
    pub async fn launch(platforms: &[&dyn StandIn], variables: &[(&str, &str)]) -> Self {
        let model = ScriptedModel::with_standing_answers(standing_answer).await;
        let ids = |person: Person| {
            platforms
                .iter()
                .map(|it| format!("{}:{}", it.name(), person.id))
                .collect::<Vec<_>>()
                .join(",")
        };
        let mut sandbox = Sandbox::new()
            .with_n8n()
            .with_model(&model)
            .with("FLOWRIGHT_LISTEN", "127.0.0.1:0")
            .with("FLOWRIGHT_ADMINS", ids(ADMIN))
            .with("FLOWRIGHT_USERS", ids(USER));
        platforms
            .iter()
            .flat_map(|it| it.variables())
            .for_each(|(name, value)| sandbox.set(name, value));
        variables.iter().for_each(|(name, value)| sandbox.set(name, value));
        let (process, log) = spawn(&sandbox);
        let mut bot = Self { url: String::new(), model, process, log, sandbox };
        bot.url = bot.address().await;
        bot
    }

    pub async fn kill(&mut self) {
        self.process.kill().await.unwrap();
    }

    /// Kills it outright, and starts it again on the same data.
    pub async fn crash_and_restart(&mut self) {
        self.kill().await;
        self.restart().await;
    }

    pub async fn restart(&mut self) {
        (self.process, self.log) = spawn(&self.sandbox);
        self.url = self.address().await;
    }

    pub fn terminate(&self) {
        self.signal("TERM");
    }

    pub fn signal(&self, name: &str) {
        let id = self.process.id().unwrap().to_string();
        assert!(
            std::process::Command::new("sh")
                .args(["-c", "kill -$0 $1", name, &id])
                .status()
                .unwrap()
                .success()
        );
    }

    pub async fn exit_code(&mut self) -> i32 {
        tokio::time::timeout(PATIENCE, self.process.wait()).await.unwrap().unwrap().code().unwrap()
    }

    pub async fn wait_until(&self, platform: &dyn StandIn, state: &str) {
        eventually(&format!("{} to be {state}", platform.name()), async || {
            let answer = http().get(format!("{}/health", self.url)).send().await.unwrap();
            (answer.json::<Value>().await.unwrap()[platform.name()] == state).then_some(())
        })
        .await;
    }

    /// Asks for a greeter, and returns once the model has the request. It answers when told to.
    pub async fn hold_a_request(&self, platform: &dyn StandIn) -> impl FnOnce() + use<> {
        let (go_on, held) = tokio::sync::oneshot::channel::<()>();
        self.model.reply_later(async {
            held.await.unwrap();
            completion(&greeter_plan("Greeter", "Hello").to_string(), "stop")
        });
        platform.command(USER, "new", "a webhook that answers Hello");
        eventually("a call to the model", async || (self.model.unused() == 0).then_some(())).await;
        || go_on.send(()).unwrap()
    }

    /// Waits for a line of the log.
    pub async fn logs(&self, words: &str) -> String {
        eventually(words, async || {
            self.log().lines().find(|line| line.contains(words)).map(str::to_owned)
        })
        .await
    }

    /// What the model was asked that has no standing answer.
    pub fn scripted_requests(&self) -> Vec<String> {
        let requests = self.model.requests();
        requests.iter().filter(|it| standing_answer(it).is_none()).map(Value::to_string).collect()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    async fn address(&self) -> String {
        let line = self.logs("listening on ").await;
        line.split([' ', '"']).find(|word| word.starts_with("http://")).unwrap().to_owned()
    }
}

/// Search keywords never matter here, and what follows a question is its answer.
pub fn standing_answer(request: &Value) -> Option<String> {
    let fields = &request["response_format"]["json_schema"]["schema"]["properties"];
    if fields.get("keywords").is_some() {
        return Some(json!({ "keywords": [] }).to_string());
    }
    let verdict = json!({ "language": "English", "action": "answer", "workflow": 0, "about": "" });
    fields["action"]["enum"].as_array()?.contains(&json!("answer")).then(|| verdict.to_string())
}

fn spawn(sandbox: &Sandbox) -> (Child, Arc<Mutex<String>>) {
    let mut process = sandbox.command(&["serve"]).spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
    let log = Arc::new(Mutex::new(String::new()));
    let kept = Arc::clone(&log);
    tokio::spawn(async move {
        while let Ok(Some(line)) = lines.next_line().await {
            println!("{line}");
            *kept.lock().unwrap() += &format!("{line}\n");
        }
    });
    (process, log)
}

/// What the model plans for a webhook that answers `greeting`.
pub fn greeter_plan(name: &str, greeting: &str) -> Value {
    json!({ "name": name, "steps": [
        { "op": "webhook", "args": { "method": "POST" } },
        { "op": "respond", "args": { "text": greeting } },
    ] })
}

/// A workflow file with a webhook and these further nodes in a row.
pub fn workflow_file(name: &str, steps: &[(&str, &str, f64, Value)]) -> Vec<u8> {
    let hook = ("Hook", "webhook", 2.0, json!({ "httpMethod": "POST", "path": unique("hook") }));
    let all: Vec<_> = [&hook].into_iter().chain(steps).collect();
    let node = |(name, kind, version, parameters): &&(&str, &str, f64, Value)| {
        let kind = format!("n8n-nodes-base.{kind}");
        json!({ "name": name, "type": kind, "typeVersion": version, "position": [0, 0], "parameters": parameters })
    };
    let mut workflow = json!({ "name": name, "nodes": all.iter().map(node).collect::<Vec<_>>(), "connections": {} });
    for pair in all.windows(2) {
        workflow["connections"][pair[0].0] =
            json!({ "main": [[{ "node": pair[1].0, "type": "main", "index": 0 }]] });
    }
    workflow.to_string().into_bytes()
}

pub async fn upload_draft(platform: &dyn StandIn, person: Person, file: &[u8]) -> Post {
    platform.upload(person, "workflow.json", file, file.len());
    platform.screen().next(person, has_button("Deploy")).await
}

pub fn has_button(label: &str) -> impl Fn(&Post) -> bool {
    move |post| post.buttons.iter().any(|button| button.label.ends_with(label))
}

/// The id in a post's link to n8n's editor.
pub fn workflow_in(post: &Post) -> String {
    let (_, rest) = post.text.split_once("/workflow/").unwrap();
    rest.chars().take_while(char::is_ascii_alphanumeric).collect()
}

pub fn webhook_in(post: &Post) -> String {
    let address = post
        .text
        .split_whitespace()
        .find(|word| word.starts_with("http") && word.contains("/webhook/"));
    address.unwrap_or_else(|| panic!("no webhook in {post:#?}")).to_owned()
}

/// Calls a webhook until n8n has it up.
pub async fn call_webhook(url: &str, body: Value) -> String {
    eventually("the webhook", async || {
        let answer = http().post(url).json(&body).send().await.unwrap();
        if answer.status() == 404 { None } else { answer.text().await.ok() }
    })
    .await
}
