//! What is remembered from one turn to the next.

use super::intent::{Intent, Target, Verb};
use super::outcome::{Asking, Line, Outcome};
use super::phrase::Wording;
use super::respond::Response;
use crate::message::{UserId, shortened};
use crate::store::{Lock, Store, StoreError};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// Only the very next message can answer it.
    pub asked: Option<Asked>,
    /// The id of the deployed workflow that "it" would mean.
    pub subject: Option<String>,
    /// The user's last messages, scrubbed.
    pub recent: Vec<String>,
    /// The last request for a workflow, with its secrets.
    pub request: Option<String>,
    /// The change or the sample that waits while the user says which workflow it is for.
    #[serde(default)]
    pub wish: String,
    /// When the user last cut the model's work short.
    pub stopped_at: Option<DateTime<Utc>>,
    /// For a message that is taken again because a crash came before its reply.
    last: Option<(String, Response)>,
    /// The last request for consent came late or not at all, so typed words may not be about it.
    #[serde(default)]
    pub may_be_unseen: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Asked {
    pub kind: Asking,
    /// In English, for the model.
    pub question: String,
    pub at: DateTime<Utc>,
    offer: Option<String>,
    choices: Vec<(String, Intent)>,
}

pub fn key(user: UserId) -> String {
    format!("conversation:{user}")
}

/// Call it when the last reply did not go straight to the user.
pub async fn note_late_reply(store: &Store, lock: &Lock, user: UserId) -> Result<(), StoreError> {
    let stored = store.get::<Conversation>(&key(user)).await?;
    let Some(conversation) = stored.filter(Conversation::asks_consent) else { return Ok(()) };
    let conversation = Conversation { may_be_unseen: true, ..conversation };
    lock.put(&key(user), &conversation, crate::draft::LIFETIME).await
}

impl Conversation {
    pub fn take_response_to(&mut self, message_id: &str) -> Option<Response> {
        self.last.take_if(|(id, _)| id == message_id).map(|(_, response)| response)
    }

    fn asks_consent(&self) -> bool {
        self.asked.as_ref().is_some_and(|asked| asked.kind == Asking::Consent)
    }

    pub fn end_turn(&mut self, message_id: &str, asked: Option<Asked>, response: &Response) {
        self.asked = asked.map(|asked| Asked { at: Utc::now(), ..asked });
        self.may_be_unseen &= !self.asks_consent();
        self.last = response.for_keeping().map(|kept| (message_id.to_owned(), kept));
    }
}

impl Asked {
    /// An outcome that asks something ends with its question.
    pub fn by(outcome: &Outcome, offer: Option<&str>) -> Option<Self> {
        let english = Wording::default();
        let question = outcome.lines.iter().rev().find_map(|line| match line {
            Line::Text(fact) => Some(english.plain(fact)),
            Line::Code { .. } => None,
        });
        let choices = outcome.choices.iter();
        Some(Self {
            kind: outcome.asks?,
            question: shortened(&question?, 200),
            at: Utc::now(),
            offer: offer.map(str::to_owned),
            choices: choices.map(|it| (english.plain(&it.label), it.intent.clone())).collect(),
        })
    }

    pub fn first(&self) -> Option<Intent> {
        self.choices.first().map(|(_, intent)| intent.clone())
    }

    /// The choice that a bare number or its exact label names.
    pub fn picked(&self, text: &str) -> Option<Intent> {
        let by_number = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let mut named = self.choices.iter().filter(|(label, _)| label.eq_ignore_ascii_case(text));
        let by_name = named.next().filter(|_| named.next().is_none());
        let choice = by_number.and_then(|index| self.choices.get(index)).or(by_name);
        choice.filter(|_| self.kind == Asking::Pick).map(|(_, intent)| intent.clone())
    }

    /// The workflows to pick from.
    pub fn candidates(&self) -> impl Iterator<Item = (Verb, &str)> {
        self.choices.iter().filter_map(|(_, intent)| match intent {
            Intent::Manage { verb, target: Target::Picked(id) } => Some((*verb, id.as_str())),
            _ => None,
        })
    }

    pub fn offers(&self, verb: Verb, id: Option<&str>) -> bool {
        self.candidates().any(|offered| Some(offered) == id.map(|id| (verb, id)))
    }

    /// Its buttons, if one answer retires them.
    pub fn final_offer(&self) -> Option<String> {
        self.offer.clone().filter(|_| self.first().is_some_and(|intent| intent.is_final()))
    }
}
