//! Each workflow's last run, from one call to n8n that serves all users for a while.

use crate::n8n::RunStatus;
use crate::services::Services;
use crate::store::WorkflowRecord;
use chrono::{DateTime, Utc};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const FRESH_FOR: Duration = Duration::from_secs(20);
/// A list without its last runs is better than a late one.
const PATIENCE: Duration = Duration::from_secs(3);
const RUNS_READ: usize = 250;
const MOST_KEPT: usize = 20_000;

#[derive(Debug, Clone, Copy)]
pub struct LastRun {
    pub status: RunStatus,
    pub at: DateTime<Utc>,
}

#[derive(Clone, Default)]
pub struct Statuses(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Held while n8n is being asked.
    asked_at: tokio::sync::Mutex<Option<Instant>>,
    runs: Mutex<HashMap<String, LastRun>>,
}

impl Statuses {
    /// A workflow that has not run lately is left out.
    pub fn of(&self, workflows: &[WorkflowRecord]) -> HashMap<String, LastRun> {
        let runs = self.runs();
        workflows.iter().filter_map(|it| Some((it.id.clone(), *runs.get(&it.id)?))).collect()
    }

    /// No turn waits for this.
    pub fn refresh_in_background(&self, services: &Services, workflows: &[WorkflowRecord]) {
        if !workflows.is_empty() && self.0.asked_at.try_lock().is_ok_and(|at| is_stale(*at)) {
            let (statuses, services) = (self.clone(), services.clone());
            tokio::spawn(async move { statuses.refresh(&services).await });
        }
    }

    pub async fn refresh(&self, services: &Services) {
        let mut asked_at = self.0.asked_at.lock().await;
        let (true, Ok(n8n)) = (is_stale(*asked_at), services.n8n()) else { return };
        *asked_at = Some(Instant::now());
        let Ok(Ok(latest)) = tokio::time::timeout(PATIENCE, n8n.latest_runs(RUNS_READ)).await
        else {
            return tracing::debug!("n8n gave no statuses");
        };
        let mut runs = self.runs();
        if runs.len() > MOST_KEPT {
            runs.clear();
        }
        for run in latest.into_iter().rev() {
            if let Some(at) = run.started_at {
                runs.insert(run.workflow_id, LastRun { status: run.status, at });
            }
        }
    }

    fn runs(&self) -> MutexGuard<'_, HashMap<String, LastRun>> {
        self.0.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_stale(asked_at: Option<Instant>) -> bool {
    asked_at.is_none_or(|at| at.elapsed() >= FRESH_FOR)
}
