//! A workflow's whole life in a Telegram chat, with the daemon killed on the way, and n8n and the
//! records checked after every message.

use crate::platforms::bot::{ADMIN, Bot, USER, greeter_plan, webhook_in};
use crate::platforms::relay::{Phase, Relay};
use crate::platforms::replicas::replica;
use crate::stand_ins::{Post, StandIn, Telegram};
use crate::support::{Sandbox, eventually, http, unique};
use flowright::n8n::{N8n, N8nError};
use flowright::store::{State, Store};
use serde_json::json;
use std::collections::HashMap;
use std::time::{Duration, Instant};
use tokio::time::sleep;

/// A trial's time limit, and the pause between two sweeps, with room to spare.
const SWEPT_WITHIN: Duration = Duration::from_secs(150);

#[derive(Debug, Clone, Copy)]
pub enum Cut {
    At(&'static str, Phase),
    /// Since the message was sent, or the daemon restarted.
    In(Duration),
}

/// How a step went when it was last left alone.
#[derive(Clone)]
pub struct Usual {
    pub took: Duration,
    pub calls: Vec<&'static str>,
}

/// One that came before the step's reply.
pub struct Kill {
    pub step: &'static str,
    /// The last call that the daemon had begun.
    pub call: Option<&'static str>,
    /// From the step's last kill to its reply.
    pub answered_in: Duration,
}

type Plan = Box<dyn FnMut(&'static str, Option<&Usual>) -> Vec<Cut>>;

pub struct Story {
    pub plan: Plan,
    pub kills: Vec<Kill>,
    pub messages: usize,
    pub repeated_replies: usize,
    pub telegram: Telegram,
    pub relay: Relay,
    pub bot: Bot,
    pub n8n: N8n,
    usual: HashMap<&'static str, Usual>,
    _settings: Sandbox,
}

/// What must be true of the workflow.
pub struct Expected {
    pub name: String,
    pub id: String,
    pub webhook: String,
    state: Option<State>,
    greeting: &'static str,
    in_editor: &'static str,
    /// Each as the audit log names it.
    versions: Vec<&'static str>,
}

impl Story {
    /// Without a shared store, it runs on SQLite.
    pub async fn begin(store: Option<&Sandbox>, settings: &str) -> Self {
        let (telegram, relay) = (Telegram::start().await, Relay::start().await);
        let holder = Sandbox::new();
        // A deploy that is taken again must not count against the quota twice.
        let settings = format!("{settings}\naccess.messages_per_minute = 0\nquotas.workflows = 1");
        let file = holder.write("flowright.toml", settings).display().to_string();
        let model = format!("{}/v1", relay.url);
        let variables = [
            ("N8N_BASE_URL", &*relay.url),
            ("OPENAI_BASE_URL", &model),
            ("FLOWRIGHT_CONFIG", &file),
        ];
        let bot = match store {
            Some(store) => replica(store, &[&telegram], &variables).await,
            None => Bot::launch(&[&telegram], &variables).await,
        };
        Self {
            plan: Box::new(|_, _| Vec::new()),
            kills: Vec::new(),
            messages: 0,
            repeated_replies: 0,
            telegram,
            relay,
            bot,
            n8n: Sandbox::real_n8n(),
            usual: HashMap::new(),
            _settings: holder,
        }
    }

    pub async fn live_through(&mut self) {
        let mut it = self.deploy().await;
        self.say("turn off", &format!("/deactivate {}", it.name), "is off").await;
        it.state = Some(State::Off);
        self.check(&it).await;
        self.say("turn on", &format!("/activate {}", it.name), "is live").await;
        it.state = Some(State::On);
        self.check(&it).await;

        self.type_in_editor(&it.id, "Unfinished").await;
        it.in_editor = "Unfinished";
        let preview = self.ask_for_edit().await;
        self.check(&it).await;
        self.press("edit", &preview, "Apply", "I changed").await;
        it.greeting = "Ahoy";
        it.versions.push("edit");
        self.check(&it).await;
        let preview = self.say("ask to undo", "/undo", "Apply").await;
        self.press("undo", &preview, "Apply", "is back").await;
        it.greeting = "Hello";
        it.versions.push("undo");
        self.check(&it).await;

        let question = self.say("ask", &format!("/delete {}", it.name), "Shall I delete").await;
        self.press("delete", &question, "Delete", "deleted").await;
        it.state = Some(State::Archived);
        self.check(&it).await;
        let question = self.say("ask", &format!("/erase {}", it.name), "Shall I erase").await;
        self.press("erase", &question, "Erase", "erased").await;
        it.state = None;
        self.check(&it).await;
    }

    pub async fn deploy(&mut self) -> Expected {
        let name = unique("Greeter").replace('-', "");
        self.relay.state().answer = greeter_plan(&name, "Hello");
        let preview = self.say("request", "/new a webhook that answers Hello", "Deploy").await;
        let live = self.press("deploy", &preview, "Deploy", "is live").await;
        let it = Expected {
            name,
            id: crate::platforms::bot::workflow_in(&live),
            webhook: webhook_in(&live),
            state: Some(State::On),
            greeting: "Hello",
            in_editor: "Hello",
            versions: vec!["deploy"],
        };
        self.check(&it).await;
        it
    }

    pub async fn ask_for_edit(&mut self) -> Post {
        let edit = json!({ "do": "set", "step": "Respond", "args": { "text": "Ahoy" } });
        self.relay.state().answer = json!({ "edits": [edit] });
        self.say("ask to edit", "/change answer Ahoy instead", "Apply").await
    }

    /// As someone in n8n's editor would, without publishing.
    pub async fn type_in_editor(&self, id: &str, greeting: &str) {
        let mut draft = self.n8n.workflow(id).await.unwrap().workflow().unwrap();
        draft.nodes[1].parameters.insert("responseBody".into(), greeting.into());
        self.n8n.save_draft(id, &draft).await.unwrap();
    }

    /// Every copy that the daemon ever made must go, those of its trials too. Gives their number.
    pub async fn end(&self) -> usize {
        let (created, started) = (self.relay.state().created.clone(), Instant::now());
        for id in &created {
            while !matches!(self.n8n.workflow(id).await, Err(N8nError::NotFound(_))) {
                assert!(started.elapsed() < SWEPT_WITHIN, "{id} is left in n8n");
                sleep(Duration::from_secs(1)).await;
            }
        }
        created.len()
    }

    async fn say(&mut self, step: &'static str, text: &str, wanted: &str) -> Post {
        self.step(step, |telegram| telegram.say(USER, text), wanted).await
    }

    async fn press(&mut self, step: &'static str, on: &Post, label: &str, wanted: &str) -> Post {
        self.step(step, |telegram| telegram.press(USER, on, label), wanted).await
    }

    async fn step(
        &mut self,
        step: &'static str,
        act: impl FnOnce(&Telegram),
        wanted: &str,
    ) -> Post {
        let Self { telegram, relay, bot, .. } = self;
        let [before, helped] = [USER, ADMIN].map(|person| telegram.screen().history(person));
        let is_reply = |post: &Post| !post.silent && before.iter().all(|old| old.id != post.id);
        let reply = telegram.screen().next(USER, is_reply);
        let mut reply = std::pin::pin!(reply);
        let (mut cuts, mut calls) =
            ((self.plan)(step, self.usual.get(step)).into_iter(), Vec::new());
        let mut cut = cuts.next();
        relay.set_trap(cut.and_then(Cut::trap));
        act(telegram);
        let mut since = Instant::now();
        loop {
            tokio::select! {
                biased;
                _ = &mut reply => break,
                () = due(cut, relay) => calls.push(relay.state().calls.last().copied()),
            }
            // Someone else's message is on its way just then.
            telegram.say(ADMIN, "/help");
            bot.kill().await;
            since = Instant::now();
            cut = cuts.next();
            relay.set_trap(cut.and_then(Cut::trap));
            bot.restart().await;
        }
        let took = since.elapsed();
        if calls.is_empty() {
            self.usual.insert(step, Usual { took, calls: relay.state().calls.clone() });
        }
        relay.set_trap(None);

        let store = Store::open(&bot.sandbox.settings()).await.unwrap();
        eventually("every update to be confirmed and answered", async || {
            (telegram.unconfirmed().is_empty() && store.inbox().total().await.unwrap() == 0)
                .then_some(())
        })
        .await;
        let helps = telegram.screen().history(ADMIN).split_off(helped.len());
        let helps = helps.iter().filter(|post| post.holds("/executions")).count();
        let mut replies = telegram.screen().history(USER);
        replies.retain(is_reply);
        assert!(
            replies.iter().all(|it| it.holds(wanted)),
            "{step}, cut at {calls:?}: {replies:#?}"
        );
        assert!(helps >= calls.len(), "a message that came at a kill has no answer");
        let repeated = replies.len() - 1 + helps - calls.len();
        assert!(repeated <= 2 * calls.len(), "{step} was answered again without a kill");
        self.repeated_replies += repeated;
        self.messages += 1 + calls.len();
        self.kills.extend(calls.into_iter().map(|call| Kill { step, call, answered_in: took }));
        replies.pop().unwrap()
    }

    async fn check(&self, it: &Expected) {
        let store = Store::open(&self.bot.sandbox.settings()).await.unwrap();
        let records = store.workflows_of("telegram:103".parse().unwrap()).await.unwrap();
        let owned: Vec<_> = records.iter().map(|record| (&record.id, record.state)).collect();
        assert_eq!(owned, Vec::from_iter(it.state.map(|state| (&it.id, state))));
        // A copy that n8n made after its caller had died goes with the next sweep.
        let stored = eventually("n8n to hold what is owned, and no more", async || {
            let mut named = self.n8n.workflows_named(&it.name).await.unwrap();
            named.iter().map(|it| &it.id).eq(owned.iter().map(|it| it.0)).then(|| named.pop())
        });
        let (Some(stored), Some(record)) = (stored.await, records.first()) else { return };
        assert_eq!(stored.active, record.state == State::On);
        assert_eq!(stored.is_archived, record.state == State::Archived);
        assert_eq!(stored.workflow().unwrap().nodes[1].parameters["responseBody"], it.in_editor);

        assert_eq!(store.version_notes(record).await.unwrap().len(), it.versions.len());
        let audit = store.audit_log(&it.id, 100).await.unwrap();
        let mut actions: Vec<_> = audit.iter().rev().map(|entry| &*entry.action).collect();
        actions.retain(|action| ["deploy", "edit", "undo"].contains(action));
        assert_eq!(actions, it.versions);
        let client = http();
        eventually("the webhook to answer as agreed", async || {
            let answer = client.post(&it.webhook).send().await.unwrap();
            let greeting = answer.status().is_success().then_some(answer.text().await.unwrap());
            (greeting.as_deref() == stored.active.then_some(it.greeting)).then_some(())
        })
        .await;
    }
}

impl Cut {
    fn trap(self) -> Option<(&'static str, Phase)> {
        match self {
            Self::At(call, phase) => Some((call, phase)),
            Self::In(_) => None,
        }
    }
}

async fn due(cut: Option<Cut>, relay: &Relay) {
    match cut {
        Some(Cut::At(..)) => relay.sprung().await,
        Some(Cut::In(wait)) => sleep(wait).await,
        None => std::future::pending().await,
    }
}
