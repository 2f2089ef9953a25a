//! Notices a schedule that did not fire. n8n calls such a workflow active, and logs nothing.

use super::incident::{Incident, News};
use super::{Alert, WatchError, Watcher};
use crate::n8n::{N8nError, Run};
use crate::store::upkeep::Expected;
use crate::store::{State, WorkflowRecord};
use crate::workflow::describe::depends_on_timezone;
use crate::workflow::{Node, Workflow, schedule};
use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;

/// n8n starts a trigger some seconds after it is published.
const START_UP: TimeDelta = TimeDelta::seconds(30);
const RUNS_READ: usize = 50;
/// Enough to get past the days of one week.
const RUNS_FORESEEN: usize = 8;

impl Watcher<'_> {
    pub(super) async fn check_schedules(&self, now: DateTime<Utc>) -> Result<(), WatchError> {
        let (store, late) = (&self.services.store, self.services.settings.watch.late_s);
        if late == 0 {
            return Ok(());
        }
        // Trouble with one workflow must not keep the rest from being checked.
        let mut result = Ok(());
        for record in store.unplanned().await? {
            result = result.and(self.plan(&record, now).await);
        }
        let deadline = now - TimeDelta::seconds(late.into());
        for (record, expected) in store.expected_before(deadline).await? {
            result = result.and(match self.has_fired(&record, expected).await {
                Ok(true) => self.plan(&record, now).await,
                Ok(false) => self.investigate(&record, expected, now).await,
                Err(error) => Err(error),
            });
        }
        result
    }

    /// From our own copy, which costs no call.
    async fn plan(&self, record: &WorkflowRecord, now: DateTime<Utc>) -> Result<(), WatchError> {
        let store = &self.services.store;
        let version = store.latest_version(record).await?;
        let expected = version.and_then(|version| expectation(&version.workflow, now));
        Ok(store.expect_run(record, expected).await?)
    }

    async fn has_fired(
        &self,
        record: &WorkflowRecord,
        expected: Expected,
    ) -> Result<bool, WatchError> {
        let is_recent = |run: &Run| run.started_at.is_none_or(|at| at >= expected.from);
        let fired = |runs: &[Run]| runs.iter().any(|run| run.mode == "trigger" && is_recent(run));
        let is_listed = async || {
            let runs = self.n8n.runs(&record.id, RUNS_READ).await?;
            let may_be_further_back = runs.len() == RUNS_READ && runs.iter().all(is_recent);
            Ok::<_, WatchError>(fired(&runs) || may_be_further_back)
        };
        // A run that is still going may also keep the next from starting, or end as we look.
        Ok(is_listed().await?
            || !self.n8n.running(&record.id, 1).await?.is_empty()
            || is_listed().await?)
    }

    async fn investigate(
        &self,
        record: &WorkflowRecord,
        expected: Expected,
        now: DateTime<Utc>,
    ) -> Result<(), WatchError> {
        let store = &self.services.store;
        let stored = match self.n8n.workflow(&record.id).await {
            Err(N8nError::NotFound(_)) => None,
            fetched => Some(fetched?),
        };
        let Some(stored) = stored.filter(|stored| stored.active) else {
            self.tell(record, Alert::SwitchedOff).await?;
            return Ok(store.set_state(record, State::Off).await?);
        };
        // Its schedule may have been changed in n8n.
        let live = stored.published().ok();
        let expect = |from| live.as_ref().and_then(|live| expectation(live, from));
        let really = expect(expected.from);
        if really.is_none_or(|really| really.by > expected.by) {
            return Ok(store.expect_run(record, really).await?);
        }
        let mut incident: Incident = store.incident(&record.id).await?.unwrap_or_default();
        incident.note_change(record.updated_at, expected.by);
        if incident.fail("Missed".into(), 0, expected.by, now) == News::Tell {
            self.tell(record, Alert::Missed { due: expected.by }).await?;
        }
        store.save_incident(&record.id, &incident).await?;
        Ok(store.expect_run(record, expect(now)).await?)
    }
}

/// `None` if no schedule starts the workflow, or if n8n would keep no trace of its runs.
fn expectation(workflow: &Workflow, from: DateTime<Utc>) -> Option<Expected> {
    let is_unsaved = |key: &str| workflow.settings.get(key).is_some_and(|it| it == "none");
    if is_unsaved("saveDataSuccessExecution") || is_unsaved("saveDataErrorExecution") {
        return None;
    }
    let first = |zone, after| {
        let enabled = workflow.nodes.iter().filter(|node| !node.is_disabled());
        enabled.filter_map(|node| certain_run(node, zone, after)).min()
    };
    let after = from + START_UP;
    let by = match workflow.timezone().and_then(|zone| zone.parse().ok()) {
        Some(zone) => first(zone, after)?,
        None if !depends_on_timezone(workflow, from) => first(Tz::UTC, after)?,
        // n8n does not tell its own zone, which is between 12 hours behind UTC and 14 ahead.
        None => first(Tz::UTC, after + TimeDelta::hours(14))? + TimeDelta::hours(12),
    };
    Some(Expected { from, by })
}

/// When a run must have started. "Every two weeks" counts from a run that we may not have seen, so
/// only the end of its first pause is certain.
fn certain_run(node: &Node, zone: Tz, after: DateTime<Utc>) -> Option<DateTime<Utc>> {
    let runs = schedule::next_runs(node, zone, after, RUNS_FORESEEN);
    let after_a_pause = runs.windows(2).find_map(|pair| {
        let soonest = schedule::next_runs(node, zone, pair[0].to_utc(), 1);
        (soonest.first() != Some(&pair[1])).then_some(&pair[1])
    });
    after_a_pause.or(runs.first()).map(DateTime::to_utc)
}
