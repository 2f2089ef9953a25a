//! Hands what a visitor says to the agent, and puts its replies in their transcript.

use super::Web;
use super::problem::Problem;
use super::transcript::{Transcripts, Update, Work};
use crate::message::{
    Attachment, Channel, ChannelError, Content, Message, Recipient, Reply, Text, UserId, shortened,
};
use crate::redact;
use crate::sign_in::Visitor;
use axum::Json;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

/// Less than proxies wait. Each new request checks the visitor's token and admission again.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
const LONGEST_FILE_NAME: usize = 200;

#[derive(Deserialize)]
pub struct Seen {
    since: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Said {
    text: Option<String>,
    /// The id of the button that was pressed.
    button: Option<String>,
    /// What the transcript shows in place of the text.
    shown: Option<String>,
}

#[derive(Deserialize)]
pub struct Named {
    name: String,
}

/// The agent's way to the page.
pub struct Screen {
    pub transcripts: Transcripts,
    /// What was uploaded with the message in hand.
    pub file: Bytes,
}

/// Waits until there is something that the page has not seen.
pub async fn follow(
    State(web): State<Web>,
    visitor: Visitor,
    Query(Seen { since }): Query<Seen>,
) -> Json<Update> {
    let mut transcript = web.transcripts.watch(visitor.sender.id);
    let news = async { drop(transcript.wait_for(|now| Some(now.version) != since).await) };
    web.closing.run_until_cancelled(tokio::time::timeout(LONGEST_WAIT, news)).await;
    Json(transcript.borrow().since(since.unwrap_or_default()))
}

pub async fn say(
    State(web): State<Web>,
    visitor: Visitor,
    Json(Said { text, button, shown }): Json<Said>,
) -> Result<StatusCode, Problem> {
    let shown = shown.or(text.clone()).unwrap_or_default();
    let content = match button {
        Some(id) => Content::Button { id, text },
        None => Content::from_line(&text.unwrap_or_default()),
    };
    web.begin_turn(&visitor, &shown, content, Bytes::new())
}

pub async fn import(
    State(web): State<Web>,
    visitor: Visitor,
    Query(Named { name }): Query<Named>,
    file: Bytes,
) -> Result<StatusCode, Problem> {
    let name = shortened(&name, LONGEST_FILE_NAME);
    let attachment =
        Attachment { name: name.clone(), bytes: file.len() as u64, source: String::new() };
    web.begin_turn(&visitor, &name, Content::File(attachment), file)
}

pub async fn stop(State(web): State<Web>, visitor: Visitor) -> StatusCode {
    if let Some(work) = &web.transcripts.watch(visitor.sender.id).borrow().work {
        work.stop.cancel();
    }
    StatusCode::NO_CONTENT
}

impl Web {
    /// The turn has a task of its own, so that a closed tab never cuts a deploy short.
    fn begin_turn(
        &self,
        visitor: &Visitor,
        shown: &str,
        content: Content,
        file: Bytes,
    ) -> Result<StatusCode, Problem> {
        let (user, stop) = (visitor.sender.id, self.closing.child_token());
        let entry = json!({ "from": "user", "text": Text::plain(&redact::scrub(shown)) });
        let mut begun = Err(Problem::Busy);
        self.transcripts.change(user, |transcript| {
            if transcript.work.is_none() {
                transcript.work = Some(Work { progress: String::new(), stop: stop.clone() });
                transcript.add(entry);
                begun = Ok(());
            }
        });
        begun?;
        let channel = Screen { transcripts: self.transcripts.clone(), file };
        let (runtime, message) = (self.runtime.clone(), visitor.message(content));
        self.turns.spawn(async move {
            let turn = Box::pin(runtime.converse(message, &channel, stop));
            let ended = AssertUnwindSafe(turn).catch_unwind().await;
            if !matches!(ended, Ok(Ok(()))) {
                tracing::error!(%user, cause = ?ended.ok(), "a turn on the web page failed");
                let apology =
                    Text::plain("Something went wrong on my side. Please send that again.");
                channel.transcripts.add_reply(user, &apology.into());
            }
            channel.transcripts.change(user, |transcript| transcript.work = None);
        });
        Ok(StatusCode::ACCEPTED)
    }
}

#[async_trait::async_trait]
impl Channel for Screen {
    async fn typing(&self, _: &Message) -> Result<(), ChannelError> {
        Ok(())
    }

    async fn progress(
        &self,
        to: &Message,
        _: Option<&str>,
        progress: &Reply,
    ) -> Result<String, ChannelError> {
        self.transcripts.change(sender_of(to)?, |transcript| {
            if let Some(work) = &mut transcript.work {
                work.progress = progress.text.to_string();
            }
        });
        Ok(String::new())
    }

    async fn reply(
        &self,
        to: &Message,
        _: Option<&str>,
        reply: &Reply,
    ) -> Result<(), ChannelError> {
        self.transcripts.add_reply(sender_of(to)?, reply);
        Ok(())
    }

    async fn send(&self, to: &Recipient, reply: &Reply) -> Result<(), ChannelError> {
        let Recipient::User(user) = to else {
            return Err(ChannelError::Refused("the web page has no chats".into()));
        };
        self.transcripts.add_reply(*user, reply);
        Ok(())
    }

    async fn download(&self, _: &Attachment) -> Result<Vec<u8>, ChannelError> {
        Ok(self.file.to_vec())
    }
}

fn sender_of(message: &Message) -> Result<UserId, ChannelError> {
    let sender = message.sender.as_ref().map(|sender| sender.id);
    sender.ok_or_else(|| ChannelError::Refused("nobody is anonymous on the web page".into()))
}
