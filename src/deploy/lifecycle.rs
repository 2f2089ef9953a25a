//! What an owner does with a deployed workflow. Every call starts from the owner's own records.
//!
//! The record changes last, so a call that was cut off can simply be made again.

use super::revise::Present;
use super::{DeployError, Deployed, Deployer, LOCK_PATIENCE, prepare, workflow_lock_name};
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::n8n::{N8nError, Run, Stored};
use crate::redact::{Secrets, excerpt};
use crate::store::{Lock, State, WorkflowRecord};
use crate::workflow::{Workflow, read};
use chrono::{DateTime, Utc};
use std::cmp::Reverse;

impl Deployer<'_> {
    /// Turns a workflow on. It is checked again, since it may have been edited in n8n.
    pub async fn publish(&self, owner: UserId, id: &str) -> Result<Deployed, DeployError> {
        self.changing(owner, id, |record| async move {
            let Present { stored, live: workflow, version, is_ours, .. } =
                self.present(&record).await?;
            if stored.active {
                if record.state != State::On {
                    self.store.audit(owner, "turn-on", id, &record.name).await?;
                }
                self.store.set_state(&record, State::On).await?;
                return Ok(self.report(&record, &workflow, true).await);
            }
            self.verify(&workflow, &version.secrets, true)?;
            self.check_grants(owner, &workflow).await?;
            let publishing = async {
                self.publish_in_n8n(id).await?;
                self.store.audit(owner, "turn-on", id, &record.name).await?;
                self.store.set_state(&record, State::On).await?;
                Ok(self.report(&record, &workflow, true).await)
            };
            let mut deployed = self.holding_paths(&self.addresses(&workflow), publishing).await?;
            if !is_ours {
                let message = "it was changed in n8n's editor, and those changes are published too";
                deployed.notes.push(Diagnostic::note("changed-in-n8n", message));
            }
            Ok(deployed)
        })
        .await
    }

    pub async fn unpublish(&self, owner: UserId, id: &str) -> Result<(), DeployError> {
        self.changing(owner, id, |record| async move {
            if record.state != State::Archived {
                self.turn_off(&record).await?;
                self.store.set_state(&record, State::Off).await?;
                self.store.audit(owner, "turn-off", id, &record.name).await?;
            }
            Ok(())
        })
        .await
    }

    /// Turns a workflow off, puts it away and kills its delivery token. It can be restored.
    pub async fn archive(&self, owner: UserId, id: &str) -> Result<(), DeployError> {
        self.changing(owner, id, |record| async move {
            match self.turn_off(&record).await {
                Ok(stored) if !stored.is_archived => self.n8n.archive(id).await?,
                Ok(_) | Err(DeployError::Gone) => {}
                Err(error) => return Err(error),
            }
            self.store.audit(owner, "delete", id, &record.name).await?;
            Ok(self.store.set_state(&record, State::Archived).await?)
        })
        .await
    }

    /// Brings an archived workflow back, turned off.
    pub async fn restore(&self, owner: UserId, id: &str) -> Result<(), DeployError> {
        self.changing(owner, id, |record| async move {
            let stored = self.stored(&record).await?;
            if stored.is_archived {
                self.n8n.unarchive(id).await?;
            }
            let state = if stored.active { State::On } else { State::Off };
            self.store.audit(owner, "restore", id, &record.name).await?;
            Ok(self.store.set_state(&record, state).await?)
        })
        .await
    }

    /// Deletes an archived workflow for good, with its runs and versions.
    pub async fn erase(&self, owner: UserId, id: &str) -> Result<(), DeployError> {
        self.changing(owner, id, |record| async move {
            if record.state != State::Archived {
                return Err(DeployError::NotArchived);
            }
            self.n8n.delete(id).await?;
            self.store.audit(owner, "erase", id, &record.name).await?;
            Ok(self.store.forget_workflow(&record).await?)
        })
        .await
    }

    /// The latest runs, newest first, each failed one with its error.
    pub async fn executions(
        &self,
        owner: UserId,
        id: &str,
        most: usize,
    ) -> Result<Vec<Run>, DeployError> {
        let record = self.owned(owner, id).await?;
        // In this order, a run that ends between the two calls is in both lists rather than none.
        let mut runs = self.n8n.running(&record.id, most).await?;
        let ended = self.n8n.runs(&record.id, most).await?;
        runs.retain(|run| ended.iter().all(|it| it.id != run.id));
        runs.extend(ended);
        runs.sort_by_key(|run| {
            Reverse(run.started_at.or(run.stopped_at).unwrap_or(DateTime::<Utc>::MAX_UTC))
        });
        runs.truncate(most);
        self.explain(&record, &mut runs).await?;
        Ok(runs)
    }

    pub(super) async fn explain(
        &self,
        record: &WorkflowRecord,
        runs: &mut [Run],
    ) -> Result<(), DeployError> {
        self.n8n.explain(runs).await;
        let secrets = self.secrets(record).await?;
        for error in runs.iter_mut().filter_map(|run| run.error.as_mut()) {
            error.message = secrets.scrub(&error.message);
        }
        Ok(())
    }

    /// The workflow as n8n runs it, fit to show: with placeholders, and without credentials.
    pub async fn workflow(&self, owner: UserId, id: &str) -> Result<Workflow, DeployError> {
        let record = self.owned(owner, id).await?;
        let mut workflow = self.stored(&record).await?.published().map_err(unreadable)?;
        prepare::unbind(&mut workflow);
        self.secrets(&record).await?.hide_workflow(&mut workflow);
        Ok(workflow)
    }

    pub(super) async fn fetch(
        &self,
        record: &WorkflowRecord,
    ) -> Result<(Stored, Workflow), DeployError> {
        let stored = self.stored(record).await?;
        let workflow = stored.workflow().map_err(unreadable)?;
        Ok((stored, workflow))
    }

    pub(super) async fn stored(&self, record: &WorkflowRecord) -> Result<Stored, DeployError> {
        self.n8n.workflow(&record.id).await.map_err(|error| match error {
            N8nError::NotFound(_) => DeployError::Gone,
            other => other.into(),
        })
    }

    /// Waits until its webhooks are gone, because they go on running for a moment.
    pub(super) async fn turn_off(&self, record: &WorkflowRecord) -> Result<Stored, DeployError> {
        let stored = self.stored(record).await?;
        if stored.active {
            self.n8n.unpublish(&record.id).await?;
            let addresses = stored.workflow().map(|workflow| self.addresses(&workflow));
            self.await_served(&addresses.unwrap_or_default(), false).await;
        }
        Ok(stored)
    }

    pub(super) async fn secrets(&self, record: &WorkflowRecord) -> Result<Secrets, DeployError> {
        Ok(self
            .store
            .latest_version(record)
            .await?
            .map(|version| version.secrets)
            .unwrap_or_default())
    }

    pub(super) async fn owned(
        &self,
        owner: UserId,
        id: &str,
    ) -> Result<WorkflowRecord, DeployError> {
        self.store.workflow_of(owner, id).await?.ok_or(DeployError::NotFound)
    }

    pub(super) async fn changing<T, F>(
        &self,
        owner: UserId,
        id: &str,
        change: impl FnOnce(WorkflowRecord) -> F,
    ) -> Result<T, DeployError>
    where
        F: Future<Output = Result<T, DeployError>>,
    {
        let (record, lock) = self.lock_workflow(owner, id).await?;
        let result = change(record).await;
        lock.release().await;
        result
    }

    /// One change at a time to each workflow: n8n itself lets them overlap.
    pub(super) async fn lock_workflow(
        &self,
        owner: UserId,
        id: &str,
    ) -> Result<(WorkflowRecord, Lock), DeployError> {
        self.owned(owner, id).await?;
        let lock = self.store.lock(&workflow_lock_name(id), LOCK_PATIENCE).await?;
        let record = self.owned(owner, id).await?;
        if let Some(way) = self.store.way_back(&record).await? {
            self.undo_cut_edit(&record, &way).await?;
        }
        Ok((record, lock))
    }
}

pub(super) fn unreadable(error: read::ReadError) -> DeployError {
    let message = excerpt(&error.to_string());
    DeployError::Blocked(vec![Diagnostic::error("unreadable-workflow", message)])
}
