//! Notices when a deployed workflow fails, recovers or does not start.
//!
//! Each look asks n8n for everyone's ended runs, in one call for each way that a run can end. Only a
//! failure or a schedule that is due costs a further call. All state is in the store.

mod cause;
mod evidence;
mod feed;
mod incident;
mod inquiry;
mod schedules;

pub use cause::Cause;
pub use inquiry::{Breakdown, FailedRun, failed_run};

use crate::memory::{Memory, Ran};
use crate::message::UserId;
use crate::n8n::{N8n, N8nError, Run, RunStatus};
use crate::services::Services;
use crate::store::{State, Store, StoreError, WorkflowRecord};
use chrono::{DateTime, Utc};
use incident::{Incident, News};
use std::collections::BTreeMap;

/// Of one workflow's failures in one look. It takes so many to retire a pattern.
const MOST_EXPLAINED: usize = 5;

pub struct Watcher<'a> {
    services: &'a Services,
    n8n: &'a N8n,
    teller: &'a dyn Teller,
}

/// Takes an alert to the workflow's owner.
#[async_trait::async_trait]
pub trait Teller: Sync {
    async fn tell(&self, workflow: &WorkflowRecord, alert: Alert) -> Result<(), StoreError>;
}

#[derive(Debug, Clone, PartialEq)]
pub enum Alert {
    Failed {
        breakdown: Breakdown,
        /// Since the trouble began.
        failures: usize,
        /// It failed again soon after it recovered, so the next recovery is told only once it lasts.
        is_unsteady: bool,
    },
    Recovered {
        failures: usize,
    },
    /// No run started, though one was due by then.
    Missed {
        due: DateTime<Utc>,
    },
    /// It was switched off or deleted in n8n, which showed when its run did not come.
    SwitchedOff,
}

#[derive(Debug, thiserror::Error)]
pub enum WatchError {
    #[error(transparent)]
    N8n(#[from] N8nError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl<'a> Watcher<'a> {
    pub fn new(services: &'a Services, teller: &'a dyn Teller) -> Result<Self, N8nError> {
        Ok(Self { services, n8n: services.n8n()?, teller })
    }

    /// Tells what has happened since the last look. If it fails, the next one takes up the rest.
    pub async fn look(&self, now: DateTime<Utc>) -> Result<(), WatchError> {
        let store = &self.services.store;
        let (ended, marks) = feed::ended_runs(self.n8n, store).await?;
        let mut by_workflow: BTreeMap<String, Vec<Run>> = BTreeMap::new();
        for run in ended.into_iter().filter(Run::is_real) {
            by_workflow.entry(run.workflow_id.clone()).or_default().push(run);
        }
        for (id, mut runs) in by_workflow {
            if let Some(record) = store.watched(&id).await? {
                // What ended before the last change says nothing of the workflow as it is.
                runs.retain(|run| run.ended_at() >= record.updated_at);
                runs.sort_by_key(Run::ended_at);
                if record.state == State::On || self.was_switched_on(&record, &runs).await? {
                    self.review(&WorkflowRecord { state: State::On, ..record }, &runs, now).await?;
                }
            }
        }
        marks.save(store).await?;
        self.check_schedules(now).await
    }

    /// One that we left off and that fails may have been switched on in n8n's editor.
    async fn was_switched_on(
        &self,
        record: &WorkflowRecord,
        runs: &[Run],
    ) -> Result<bool, WatchError> {
        if runs.iter().all(|run| run.status == RunStatus::Success) {
            return Ok(false);
        }
        let is_active = match self.n8n.workflow(&record.id).await {
            Err(N8nError::NotFound(_)) => false,
            fetched => fetched?.active,
        };
        Ok(is_active && self.services.store.note_found_on(record).await?)
    }

    async fn review(
        &self,
        record: &WorkflowRecord,
        runs: &[Run],
        now: DateTime<Utc>,
    ) -> Result<(), WatchError> {
        let store = &self.services.store;
        let before: Incident = store.incident(&record.id).await?.unwrap_or_default();
        let mut incident = before.clone();
        let (succeeded, mut failed): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run.status == RunStatus::Success);
        failed.retain(|run| before.is_new(run.ended_at()));
        let explained = inquiry::latest_of(self.services, record, &failed, MOST_EXPLAINED).await?;
        let breakdowns: Vec<_> = explained.into_iter().map(|run| run.breakdown).collect();
        if let Some(breakdown) = breakdowns.first().cloned() {
            incident.note_change(record.updated_at, breakdown.at);
            let news = incident.fail(breakdown.signature(), failed.len(), breakdown.at, now);
            if news == News::Tell {
                let (failures, is_unsteady) = (incident.failures, incident.is_unsteady);
                self.tell(record, Alert::Failed { breakdown, failures, is_unsteady }).await?;
            }
        }
        if succeeded.last().is_some_and(|run| incident.succeed(run.ended_at()) == News::Tell) {
            self.tell(record, Alert::Recovered { failures: incident.failures }).await?;
        }
        if incident != before {
            store.save_incident(&record.id, &incident).await?;
        }
        self.learn_from(record, runs, &breakdowns).await;
        Ok(())
    }

    /// In their order, since a node's failures count only while they are consecutive.
    async fn learn_from(&self, record: &WorkflowRecord, runs: &[Run], breakdowns: &[Breakdown]) {
        let memory = Memory::of(self.services);
        let is_success = |run: &Run| run.status == RunStatus::Success;
        for alike in runs.chunk_by(|a, b| is_success(a) && is_success(b)) {
            let ran = match breakdowns.iter().find(|it| it.run == alike[0].id) {
                None if is_success(&alike[0]) => Ran::Succeeded { times: alike.len() as u32 },
                Some(it) if it.cause.is_the_workflows_fault() && it.cause != Cause::Stopped => {
                    Ran::Failed { step: it.step.as_deref(), why: &it.message }
                }
                _ => continue,
            };
            memory.record_run(record, ran).await;
        }
    }

    async fn tell(&self, record: &WorkflowRecord, alert: Alert) -> Result<(), StoreError> {
        if self.services.store.is_muted(&record.id).await? {
            return Ok(());
        }
        self.teller.tell(record, alert).await
    }
}

/// The ids of the owner's workflows that have not recovered from a failure.
pub async fn in_trouble(store: &Store, owner: UserId) -> Result<Vec<String>, StoreError> {
    let incidents = store.incidents_of::<Incident>(owner).await?;
    Ok(incidents.into_iter().filter(|(_, it)| it.is_open()).map(|(id, _)| id).collect())
}
