//! Loads what is known about the user, on every message.

mod statuses;

pub use statuses::{LastRun, Statuses};

use super::conversation::{self, Conversation};
use super::language::Language;
use super::outcome::Asking;
use super::{Agent, Received};
use crate::draft::{Draft, Open};
use crate::message::{Chat, UserId, shortened};
use crate::redact;
use crate::store::{Store, StoreError, WorkflowRecord};
use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// How many workflows the routing model is shown. The others are found by their words.
const LISTED_WORKFLOWS: usize = 20;
const REMEMBERED_MESSAGES: usize = 2;

#[derive(Debug, Default)]
pub struct Context {
    pub received_at: DateTime<Utc>,
    pub profile: Profile,
    pub conversation: Conversation,
    pub draft: Option<Draft>,
    /// Those just offered or spoken of, then the most recently changed.
    pub workflows: Vec<WorkflowRecord>,
    pub last_runs: HashMap<String, LastRun>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub timezone: Option<Tz>,
    pub language: Option<Language>,
    /// Otherwise the language follows the user's messages.
    pub language_is_chosen: bool,
    /// The shared chat in which they last wrote, and their name there.
    pub last_seen: Option<(Chat, String)>,
}

pub fn draft_key(user: UserId) -> String {
    format!("workflow_draft:{user}")
}

impl Context {
    pub(super) async fn load(
        agent: &Agent,
        received: &Received,
        user: UserId,
    ) -> Result<Self, StoreError> {
        let store = &agent.services.store;
        let (draft_key, conversation_key) = (draft_key(user), conversation::key(user));
        let (draft, conversation, profile, recent) = tokio::try_join!(
            store.get(&draft_key),
            store.get::<Conversation>(&conversation_key),
            Profile::load(store, user),
            store.recent_workflows_of(user, LISTED_WORKFLOWS),
        )?;
        let conversation = conversation.unwrap_or_default();
        let workflows = in_focus_first(store, user, &conversation, recent).await?;
        agent.statuses.refresh_in_background(&agent.services, &workflows);
        let last_runs = agent.statuses.of(&workflows);
        Ok(Self { received_at: received.at, profile, conversation, draft, workflows, last_runs })
    }

    /// Whether the message came after something was shown. One sent earlier cannot be about it.
    pub fn has_seen(&self, shown_at: DateTime<Utc>) -> bool {
        self.received_at >= shown_at && !self.conversation.may_be_unseen
    }

    pub fn asks(&self) -> Option<Asking> {
        self.conversation.asked.as_ref().map(|asked| asked.kind)
    }

    pub fn has_questions(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| matches!(draft.open, Some(Open::Questions { .. })))
    }

    pub fn may_have_more(&self) -> bool {
        self.workflows.len() >= LISTED_WORKFLOWS
    }

    /// The user's words, fit for a prompt or a reply.
    pub fn scrub(&self, text: &str) -> String {
        match &self.draft {
            Some(draft) => draft.secrets.scrub(text),
            None => redact::scrub(text).into_owned(),
        }
    }

    pub fn remember(&mut self, text: &str) {
        let line = shortened(&self.scrub(text), 120);
        let recent = &mut self.conversation.recent;
        recent.push(line);
        recent.drain(..recent.len().saturating_sub(REMEMBERED_MESSAGES));
    }
}

impl Profile {
    pub async fn load(store: &Store, user: UserId) -> Result<Self, StoreError> {
        Ok(store.profile(user).await?.unwrap_or_default())
    }
}

/// Candidates come in the order in which they were offered, so "the second" is number 2.
async fn in_focus_first(
    store: &Store,
    user: UserId,
    conversation: &Conversation,
    mut recent: Vec<WorkflowRecord>,
) -> Result<Vec<WorkflowRecord>, StoreError> {
    let offered = conversation.asked.iter().flat_map(|asked| asked.candidates()).map(|it| it.1);
    let mut workflows: Vec<WorkflowRecord> = Vec::new();
    for id in offered.chain(conversation.subject.as_deref()) {
        match recent.iter().position(|record| record.id == id) {
            Some(index) => workflows.push(recent.remove(index)),
            None if workflows.iter().any(|record| record.id == id) => {}
            None => workflows.extend(store.workflow_of(user, id).await?),
        }
    }
    workflows.append(&mut recent);
    workflows.truncate(LISTED_WORKFLOWS);
    Ok(workflows)
}
