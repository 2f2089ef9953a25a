//! Someone who goes round and round the mix of turns.

use crate::conversation::{Conversation, Input, Turn};
use crate::sample;
use crate::stand_ins::{Chat, Platform};
use std::sync::Arc;

pub const NEW: &str = "Describe a new workflow";
pub const CHANGE: &str = "Change the draft";

#[derive(Clone, Copy)]
enum Wish {
    New,
    Change,
    Deploy,
    List,
    Runs,
    Show,
    TurnOff,
    TurnOn,
    Help,
    ListCommand,
    SearchCommand,
    RunsCommand,
    VersionsCommand,
    HelpCommand,
}

/// A draft is open at each of these, but for the first.
const MIX: [Wish; 20] = {
    use Wish::*;
    [
        New,
        List,
        Runs,
        ListCommand,
        Help,
        TurnOff,
        TurnOn,
        RunsCommand,
        List,
        Runs,
        Change,
        Show,
        SearchCommand,
        VersionsCommand,
        HelpCommand,
        List,
        Runs,
        ListCommand,
        Help,
        Deploy,
    ]
};
pub const ROUND: usize = MIX.len();

pub struct Person {
    conversation: Conversation,
    /// Their deployed workflows, the oldest first.
    names: Vec<String>,
    draft: String,
    /// How far they have come in the mix.
    pub place: usize,
}

impl Person {
    pub fn new(platform: Arc<dyn Platform>, id: u64, names: Vec<String>) -> Self {
        let conversation = Conversation::new(Chat::open(platform, id));
        Self { conversation, names, draft: String::new(), place: 0 }
    }

    pub async fn open_draft(&mut self) -> anyhow::Result<()> {
        self.fulfil(Wish::New).await.map(drop)
    }

    pub async fn deploy_draft(&mut self) -> anyhow::Result<()> {
        self.fulfil(Wish::Deploy).await.map(drop)
    }

    /// Gives the kind of turn that it was.
    pub async fn take_turn(&mut self) -> anyhow::Result<&'static str> {
        let kind = self.fulfil(MIX[self.place % ROUND]).await?;
        self.place += 1;
        Ok(kind)
    }

    async fn fulfil(&mut self, wish: Wish) -> anyhow::Result<&'static str> {
        match wish {
            Wish::New => self.draft = sample::new_name(),
            Wish::Deploy => self.names.push(self.draft.clone()),
            _ => {}
        }
        let turn = self.turn(wish);
        self.conversation.take(&turn).await?;
        Ok(turn.kind)
    }

    /// Each round is about another workflow, so that it is seldom among the recent ones.
    fn turn(&self, wish: Wish) -> Turn {
        let round = self.place / ROUND % self.names.len().max(1);
        let name = self.names.get(round).map_or("", String::as_str);
        let (draft, newest) = (self.draft.as_str(), self.names.last().map_or("", String::as_str));
        let about = |verb| format!("{verb} the one called \"{name}\"");
        match wish {
            Wish::New => {
                Turn::saying(NEW, sample::request(draft, sample::SMALL), &[draft]).previewed()
            }
            Wish::Change => {
                let answer = format!("Cheers from {draft} at {}", self.place);
                Turn::saying(CHANGE, sample::change(&answer), &[&answer]).previewed()
            }
            Wish::Deploy => Turn::new("Press Deploy", Input::Press("Deploy"), &[draft, "is live"]),
            Wish::List => Turn::saying("Ask for the list", "what do I have running?", &[newest]),
            Wish::Runs => {
                Turn::saying("Ask for the runs", about("how did"), &[name, "Invalid JSON"])
            }
            Wish::Show => {
                Turn::saying("Ask to see one", about("show me"), &[name, "[Export]"]).drawn()
            }
            Wish::TurnOff => Turn::saying("Turn one off", about("turn off"), &[name, "is off"]),
            Wish::TurnOn => Turn::saying("Turn one on", about("turn on"), &[name, "is live"]),
            Wish::Help => {
                Turn::saying("Ask for help", "what can you do for me?", &["Show what I can"])
            }
            Wish::ListCommand => Turn::saying("`/list`", "/list", &[newest]),
            Wish::SearchCommand => {
                let topic = sample::topic(name);
                Turn::saying("`/list WORD`", format!("/list {topic}"), &["Your workflows", topic])
            }
            Wish::RunsCommand => Turn::saying(
                "`/executions`",
                format!("/executions {name}"),
                &[name, "Invalid JSON"],
            ),
            Wish::VersionsCommand => {
                Turn::saying("`/versions`", format!("/versions {name}"), &[name, "the first"])
            }
            Wish::HelpCommand => Turn::saying("`/help`", "/help", &["Show what I can"]),
        }
    }
}
