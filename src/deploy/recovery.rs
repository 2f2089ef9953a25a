//! What follows when a deploy or an edit fails, is cut off, or is ordered again.

use super::lifecycle::unreadable;
use super::{DeployError, Deployed, Deployer, lock_name, workflow_lock_name};
use crate::message::UserId;
use crate::store::upkeep::Origin;
use crate::store::{Intent, WorkflowRecord};
use chrono::{TimeDelta, Utc};

/// How long after we lost track of a call n8n might still carry it out.
pub(super) const STRAGGLERS: TimeDelta = TimeDelta::minutes(15);

impl Deployer<'_> {
    /// Undoes every deploy and edit that was cut off. Those still under way are left alone, and one
    /// that cannot be undone holds up no other.
    pub async fn recover(&self) -> Result<(), DeployError> {
        let mut outcome = Ok(());
        for Intent { owner, key, .. } in self.store.intents().await? {
            if let Some(lock) = self.store.try_lock(&lock_name(owner, &key)).await? {
                outcome = outcome.and(self.undo_attempts(owner, &key).await);
                lock.release().await;
            }
        }
        for record in self.store.workflows_being_edited().await? {
            if let Some(lock) = self.store.try_lock(&workflow_lock_name(&record.id)).await? {
                let ending = async {
                    match self.store.way_back(&record).await? {
                        Some(way) => self.undo_cut_edit(&record, &way).await,
                        None => Ok(self.store.end_edit(&record).await?),
                    }
                };
                outcome = outcome.and(ending.await);
                lock.release().await;
            }
        }
        outcome
    }

    /// The workflow that the deploy with this key made, if it got that far.
    pub async fn deployed_as(
        &self,
        owner: UserId,
        key: &str,
    ) -> Result<Option<Deployed>, DeployError> {
        match self.store.workflow_deployed_as(owner, key).await? {
            Some(record) => self.report_again(&record).await.map(Some),
            None => Ok(None),
        }
    }

    /// A cut may have come between the new version and what is noted after it.
    pub(super) async fn report_again(
        &self,
        record: &WorkflowRecord,
    ) -> Result<Deployed, DeployError> {
        let stored = self.stored(record).await?;
        let live = stored.published().map_err(unreadable)?;
        let noted = self.store.audit_log(&record.id, 1).await?.pop().and_then(|it| it.version);
        let notes = self.store.version_notes(record).await?;
        if let Some(latest) = notes.first().filter(|it| noted != Some(it.number.into())) {
            let action = match latest.origin {
                Origin::First => "deploy",
                Origin::Edit | Origin::Editor => "edit",
                Origin::Undo => "undo",
            };
            self.claim_paths(&record.id, &live).await?;
            self.store.audit(record.owner, action, &record.id, &record.name).await?;
        }
        Ok(self.report(record, &live, stored.active).await)
    }

    /// Undoes this attempt alone: if its lock was lost, another may be at work under the same key.
    pub(super) async fn abandon(&self, intent: &Intent) {
        if let Err(error) = self.undo_where(|it| it.marker == intent.marker).await {
            tracing::warn!(%error, "a failed deploy will be undone later");
        }
    }

    /// The caller holds the deploy's lock.
    pub(super) async fn undo_attempts(&self, owner: UserId, key: &str) -> Result<(), DeployError> {
        self.undo_where(|it| it.owner == owner && it.key == key).await
    }

    /// Intents are read afresh, since a finished deploy has none, and its workflow must stay.
    async fn undo_where(&self, is_meant: impl Fn(&Intent) -> bool) -> Result<(), DeployError> {
        let mut intents = self.store.intents().await?;
        intents.retain(is_meant);
        for intent in &intents {
            // n8n's search gives punctuation a meaning.
            let word =
                intent.name.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len());
            let named = self.n8n.workflows_named(word.unwrap_or_default()).await?;
            let copy = named.iter().find(|stored| stored.has_node_id(&intent.marker));
            if let Some(copy) = copy {
                self.n8n.delete(&copy.id).await?;
            }
            if copy.is_some() || Utc::now() - intent.started_at > STRAGGLERS {
                self.store.drop_intent(intent).await?;
            }
        }
        Ok(())
    }
}
