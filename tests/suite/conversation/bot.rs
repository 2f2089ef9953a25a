//! The agent's runtime behind a platform that only records.

use crate::support::{PATIENCE, Sandbox, ScriptedModel, unique};
use flowright::agent::{Agent, Runtime};
use flowright::message::{
    Attachment, Channel, ChannelError, Chat, Content, Message, Platform, Recipient, Reply, Sender,
    UserId,
};
use flowright::services::Services;
use flowright::store::{State, WorkflowRecord};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub const ADMIN: u64 = 1;
pub const MEMBERS: [u64; 2] = [2, 3];
pub const STRANGER: u64 = 9;
pub const GROUP: i64 = -100;

pub struct Bot {
    pub model: ScriptedModel,
    pub services: Services,
    pub runtime: Runtime,
    pub platform: Arc<Recording>,
    pub sandbox: Sandbox,
}

#[derive(Default)]
pub struct Recording {
    /// By the id of the message that they answer.
    pub replies: Mutex<Vec<(String, Reply)>>,
    pub progress: Mutex<Vec<(String, Reply)>>,
    pub sent: Mutex<Vec<(Recipient, Reply)>>,
    pub refuses_direct_messages: AtomicBool,
    pub is_down: AtomicBool,
}

#[derive(Clone, Copy)]
pub struct Person<'a> {
    bot: &'a Bot,
    pub id: UserId,
    chat: Chat,
}

/// A reply, as its reader has it.
#[derive(Debug, Clone)]
pub struct Seen {
    pub text: String,
    pub reply: Reply,
}

impl Bot {
    pub async fn start() -> Self {
        Self::with(|sandbox| sandbox).await
    }

    pub async fn with(adjust: impl FnOnce(Sandbox) -> Sandbox) -> Self {
        let model = scripted_model().await;
        let settings = "[access]\nadmins = ['telegram:1']\nusers = ['telegram:2', 'telegram:3']\n\
                        messages_per_minute = 0\n\
                        [policy]\nallowed_hosts = ['127.0.0.1']\nmin_interval_s = 1";
        let sandbox =
            adjust(Sandbox::new().with_n8n().with_model(&model).with_settings_file(settings));
        let services = sandbox.services().await;
        let platform = Arc::<Recording>::default();
        let runtime = Runtime::new(Agent::new(services.clone()));
        runtime.attach(Platform::Telegram, platform.clone());
        Self { model, services, runtime, platform, sandbox }
    }

    pub fn person(&self, id: u64) -> Person<'_> {
        let chat = Chat { platform: Platform::Telegram, id: id as i64, topic: None, shared: false };
        Person { bot: self, id: UserId { platform: Platform::Telegram, id }, chat }
    }

    pub fn member(&self) -> Person<'_> {
        self.person(MEMBERS[0])
    }

    /// Scripts the next routing verdict.
    pub fn routes(&self, action: &str, workflow: usize, about: &str) -> &ScriptedModel {
        self.model.say(verdict(action, workflow, about))
    }

    pub async fn reply_to(&self, message: &Message) -> Seen {
        soon(|| find(&self.platform.replies, &message.id)).await
    }

    pub async fn sent_to(&self, to: Recipient) -> Seen {
        soon(|| {
            let mut sent = self.platform.sent.lock().unwrap();
            let at = sent.iter().position(|(recipient, _)| *recipient == to)?;
            Some(sent.remove(at).1.into())
        })
        .await
    }

    pub fn prompts(&self) -> String {
        json!(self.model.requests()).to_string()
    }
}

impl Person<'_> {
    pub fn in_group(self) -> Self {
        Self { chat: Chat { id: GROUP, shared: true, ..self.chat }, ..self }
    }

    pub fn message(&self, content: Content) -> Message {
        Message {
            id: unique("message"),
            sender: Some(Sender {
                id: self.id,
                name: "Someone".into(),
                roles: Vec::new(),
                locale: None,
            }),
            chat: self.chat,
            within: Vec::new(),
            content,
            ephemeral: false,
            handle: String::new(),
        }
    }

    /// Does not wait for the reply.
    pub async fn post(&self, content: Content) -> Message {
        let message = self.message(content);
        self.bot.runtime.accept(message.clone()).await.unwrap();
        message
    }

    pub async fn send(&self, content: Content) -> Seen {
        self.bot.reply_to(&self.post(content).await).await
    }

    pub async fn say(&self, line: &str) -> Seen {
        self.send(Content::from_line(line)).await
    }

    pub async fn press(&self, on: &Seen, label: &str) -> Seen {
        self.send(Content::Button { id: on.button(label), text: None }).await
    }

    pub async fn upload(&self, contents: impl ToString) -> Seen {
        let source = contents.to_string();
        self.send(Content::File(Attachment {
            name: "flow.json".into(),
            bytes: source.len() as u64,
            source,
        }))
        .await
    }

    /// Gets a preview of a webhook that greets its caller.
    pub async fn draft(&self, name: &str) -> Seen {
        self.bot.model.say(greeter(name));
        self.say(&format!("/new {name}: greet whoever calls")).await.has("Shall I deploy")
    }

    /// Deploys such a webhook, and leaves it off.
    pub async fn save(&self, name: &str) -> WorkflowRecord {
        self.draft(name).await;
        self.say("/save").await.has("is saved");
        self.workflows().await.remove(0)
    }

    pub async fn workflows(&self) -> Vec<WorkflowRecord> {
        self.bot.services.store.workflows_of(self.id).await.unwrap()
    }

    /// As n8n has it. `None` if it is gone from there.
    pub async fn state_of(&self, record: &WorkflowRecord) -> Option<State> {
        let stored = Sandbox::real_n8n().workflow(&record.id).await.ok()?;
        Some(match (stored.is_archived, stored.active) {
            (true, _) => State::Archived,
            (_, true) => State::On,
            _ => State::Off,
        })
    }
}

impl Seen {
    #[track_caller]
    pub fn has(self, part: &str) -> Self {
        assert!(self.text.contains(part), "no `{part}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        assert!(!self.text.contains(part), "`{part}` in:\n{}", self.text);
        self
    }

    pub fn button(&self, label: &str) -> String {
        let found = self.reply.buttons.iter().find(|button| button.label.ends_with(label));
        found.unwrap_or_else(|| panic!("no {label} button on {:?}", self.reply)).id.clone()
    }

    pub fn address(&self) -> String {
        let line = self.text.lines().find_map(|line| line.strip_prefix("Its address: "));
        line.unwrap_or_else(|| panic!("no address in:\n{}", self.text)).to_owned()
    }
}

impl From<Reply> for Seen {
    fn from(reply: Reply) -> Self {
        Self { text: reply.text.to_string(), reply }
    }
}

#[async_trait::async_trait]
impl Channel for Recording {
    async fn typing(&self, _: &Message) -> Result<(), ChannelError> {
        Ok(())
    }

    async fn progress(
        &self,
        to: &Message,
        _: Option<&str>,
        reply: &Reply,
    ) -> Result<String, ChannelError> {
        self.progress.lock().unwrap().push((to.id.clone(), reply.clone()));
        Ok("progress".into())
    }

    async fn reply(
        &self,
        to: &Message,
        _: Option<&str>,
        reply: &Reply,
    ) -> Result<(), ChannelError> {
        self.check_up()?;
        self.replies.lock().unwrap().push((to.id.clone(), reply.clone()));
        Ok(())
    }

    async fn send(&self, to: &Recipient, reply: &Reply) -> Result<(), ChannelError> {
        self.check_up()?;
        if matches!(to, Recipient::User(_)) && self.refuses_direct_messages.load(Ordering::SeqCst) {
            return Err(ChannelError::Refused("closed".into()));
        }
        self.sent.lock().unwrap().push((*to, reply.clone()));
        Ok(())
    }

    async fn download(&self, attachment: &Attachment) -> Result<Vec<u8>, ChannelError> {
        Ok(attachment.source.clone().into_bytes())
    }
}

impl Recording {
    /// An outage lasts for one call.
    fn check_up(&self) -> Result<(), ChannelError> {
        match self.is_down.swap(false, Ordering::SeqCst) {
            true => Err(ChannelError::Unavailable("down".into())),
            false => Ok(()),
        }
    }
}

/// Search keywords never matter here, and a "translation" puts guillemets around each frame.
pub async fn scripted_model() -> ScriptedModel {
    ScriptedModel::with_standing_answers(|request| {
        let schema = &request["response_format"]["json_schema"];
        if schema["schema"]["properties"].get("keywords").is_some() {
            return Some(json!({ "keywords": [] }).to_string());
        }
        let question = request["messages"][1]["content"].as_str()?;
        let (_, frames) = question.strip_prefix("Language: Spanish")?.split_once('\n')?;
        let mut frames: serde_json::Map<String, Value> = serde_json::from_str(frames).ok()?;
        frames
            .values_mut()
            .for_each(|frame| *frame = format!("«{}»", frame.as_str().unwrap()).into());
        Some(json!(frames).to_string())
    })
    .await
}

pub fn verdict(action: &str, workflow: usize, about: &str) -> Value {
    json!({ "language": "English", "action": action, "workflow": workflow, "about": about })
}

pub fn greeter(name: &str) -> Value {
    json!({ "name": name, "steps": [
        { "op": "webhook", "args": { "method": "GET" } },
        { "name": "Greet", "op": "respond", "args": { "text": "Hello, {{name}}!" } },
    ]})
}

pub fn new_greeting(text: &str) -> Value {
    json!({ "edits": [{ "do": "set", "step": "Greet", "args": { "text": text } }] })
}

pub fn find(replies: &Mutex<Vec<(String, Reply)>>, message: &str) -> Option<Seen> {
    replies
        .lock()
        .unwrap()
        .iter()
        .find(|(id, _)| id == message)
        .map(|(_, reply)| reply.clone().into())
}

/// Polls memory, which costs less than what `eventually` is paced for.
pub async fn soon<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "the bot said nothing");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}
