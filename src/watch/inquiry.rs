//! Finds out why a run failed.

use super::cause::{Cause, failed_step};
use super::{WatchError, evidence};
use crate::n8n::{N8nError, Run, RunStatus, error_in};
use crate::redact::{Secrets, excerpt};
use crate::services::Services;
use crate::store::WorkflowRecord;
use crate::trial::Recording;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;

/// How far back "why did it fail?" looks.
const RUNS_SEARCHED: usize = 250;
/// Runs that were stopped by hand show as such only in their data, which can take megabytes.
const MOST_CANCELED: usize = 3;

/// Fit for its owner to read. `message` may be a remote service's words, so it is only data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Breakdown {
    pub run: String,
    pub at: DateTime<Utc>,
    pub cause: Cause,
    pub step: Option<String>,
    pub message: String,
}

/// A failed run, with all that n8n kept of it.
pub struct FailedRun {
    pub breakdown: Breakdown,
    pub has_succeeded_since: bool,
    data: Value,
    secrets: Secrets,
}

/// One failed run of a workflow, or else its latest. `None` if n8n has no such run.
pub async fn failed_run(
    services: &Services,
    record: &WorkflowRecord,
    id: Option<&str>,
) -> Result<Option<FailedRun>, WatchError> {
    let mut runs = services.n8n()?.runs(&record.id, RUNS_SEARCHED).await?;
    runs.retain(Run::is_real);
    let found = match id {
        Some(id) => open(services, record, id).await?,
        None => {
            let is_failed =
                |run: &&Run| matches!(run.status, RunStatus::Error | RunStatus::Canceled);
            let failed: Vec<_> = runs.iter().rev().filter(is_failed).collect();
            latest_of(services, record, &failed, 1).await?.pop()
        }
    };
    let successes = runs.iter().filter(|run| run.status == RunStatus::Success);
    let succeeded_at = successes.map(Run::ended_at).max();
    Ok(found
        .map(|it| FailedRun { has_succeeded_since: succeeded_at > Some(it.breakdown.at), ..it }))
}

/// Up to `most` of these runs that really failed, the last first.
pub async fn latest_of(
    services: &Services,
    record: &WorkflowRecord,
    runs: &[&Run],
    most: usize,
) -> Result<Vec<FailedRun>, WatchError> {
    let (mut found, mut canceled) = (Vec::new(), 0);
    for run in runs.iter().rev() {
        canceled += usize::from(run.status == RunStatus::Canceled);
        if found.len() == most || (run.status == RunStatus::Canceled && canceled > MOST_CANCELED) {
            continue;
        }
        found.extend(match open(services, record, &run.id).await {
            // A run that is too large or too deep to read must not hide its failure, or hold up
            // everyone else's.
            Err(WatchError::N8n(error)) if !matches!(error, N8nError::Unreachable(_)) => {
                read(run, serde_json::json!(run), Secrets::default())
            }
            opened => opened?,
        });
    }
    Ok(found)
}

async fn open(
    services: &Services,
    record: &WorkflowRecord,
    id: &str,
) -> Result<Option<FailedRun>, WatchError> {
    let data = match services.n8n()?.run_data(id).await {
        Err(N8nError::NotFound(_)) => return Ok(None),
        fetched => fetched?,
    };
    let run = <Run as serde::Deserialize>::deserialize(&data).ok();
    let Some(run) = run.filter(|run| run.workflow_id == record.id) else { return Ok(None) };
    let version = services.store.latest_version(record).await?;
    Ok(read(&run, data, version.map(|it| it.secrets).unwrap_or_default()))
}

fn read(run: &Run, data: Value, secrets: Secrets) -> Option<FailedRun> {
    let error = error_in(&data["data"]["resultData"]);
    let breakdown = Breakdown {
        run: run.id.clone(),
        at: run.ended_at(),
        cause: Cause::of(&data)?,
        step: failed_step(&data).map(excerpt),
        message: error.map(|error| secrets.scrub(&error.message)).unwrap_or_default(),
    };
    Some(FailedRun { breakdown, has_succeeded_since: false, data, secrets })
}

impl Breakdown {
    /// The same for failures that are repeats of each other. Messages vary with the data.
    pub(super) fn signature(&self) -> String {
        format!("{:?} at {}", self.cause, self.step.as_deref().unwrap_or_default())
    }
}

impl FailedRun {
    /// What a model may read of it.
    pub fn evidence(&self) -> String {
        evidence::of(&self.breakdown, &self.data["data"]["resultData"]["runData"], &self.secrets)
    }

    /// Its input and the services' replies, for a trial to play back.
    pub fn recording(&self) -> Recording {
        Recording::of(&self.data)
    }

    pub fn was_retried(&self) -> bool {
        !self.data["retrySuccessId"].is_null()
    }
}
