//! The runs that have ended since the last look.
//!
//! n8n lists runs in the order in which they began, and cannot filter by when they ended. So the
//! latest are read each time, and told apart by their end.

use super::WatchError;
use crate::n8n::{N8n, Run};
use crate::store::{Store, StoreError};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

/// n8n cancels a run that reaches its time limit.
const ENDINGS: [&str; 4] = ["success", "error", "crashed", "canceled"];
const MOST_RUNS: usize = 5000;
/// A run may be saved after one that ended later.
const OVERLAP: TimeDelta = TimeDelta::seconds(30);
const KEY: &str = "watch:marks";
const KEPT: Duration = Duration::from_hours(30 * 24);

#[derive(Default, Serialize, Deserialize)]
pub struct Marks(BTreeMap<String, Mark>);

/// Its times are n8n's own, so our clock does not matter.
#[derive(Default, Serialize, Deserialize)]
struct Mark {
    /// Whatever ended before this has been seen.
    settled: DateTime<Utc>,
    /// The ids of those seen that ended later.
    seen: HashMap<String, DateTime<Utc>>,
}

/// The marks are to be saved once the runs are dealt with.
pub async fn ended_runs(n8n: &N8n, store: &Store) -> Result<(Vec<Run>, Marks), WatchError> {
    let mut marks: Marks = store.get(KEY).await?.unwrap_or_default();
    let mut ended = Vec::new();
    for ending in ENDINGS {
        let is_first = !marks.0.contains_key(ending);
        let mark = marks.0.entry(ending.to_owned()).or_default();
        let listing = n8n.runs_with_status(ending, MOST_RUNS, |run| !is_first && mark.is_new(run));
        let mut runs = match listing.await {
            // Older versions of n8n do not know every status.
            Err(crate::n8n::N8nError::Rejected(_)) if ending != "error" => continue,
            listed => listed?,
        };
        runs.retain(|run| mark.is_new(run));
        mark.note(&runs);
        ended.append(&mut runs);
    }
    Ok((ended, marks))
}

impl Marks {
    pub async fn save(&self, store: &Store) -> Result<(), StoreError> {
        store.put(KEY, self, KEPT).await
    }
}

impl Mark {
    fn is_new(&self, run: &Run) -> bool {
        run.ended_at() >= self.settled && !self.seen.contains_key(&run.id)
    }

    fn note(&mut self, runs: &[Run]) {
        self.seen.extend(runs.iter().map(|run| (run.id.clone(), run.ended_at())));
        if let Some(latest) = self.seen.values().max() {
            self.settled = self.settled.max(*latest - OVERLAP);
        }
        self.seen.retain(|_, at| *at >= self.settled);
    }
}
