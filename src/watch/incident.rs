//! Groups a workflow's failures, and decides which are worth a message.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

const REMIND_AFTER: TimeDelta = TimeDelta::hours(24);
/// A failure this soon after a recovery belongs to the same trouble.
const CALM: TimeDelta = TimeDelta::hours(1);
/// For so long after a change, a busy n8n may still run the version before it.
const SWITCH_OVER: TimeDelta = TimeDelta::seconds(10);
/// So many ways of failing are told between two reminders.
const MOST_CAUSES: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub failures: usize,
    pub is_unsteady: bool,
    failed_at: Option<DateTime<Utc>>,
    recovered_at: Option<DateTime<Utc>>,
    told_at: DateTime<Utc>,
    told_of: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    Tell,
    Quiet,
}

impl Incident {
    pub fn is_open(&self) -> bool {
        self.failed_at.is_some() && self.recovered_at.is_none()
    }

    /// Whether a failure at that moment is yet to be counted.
    pub fn is_new(&self, at: DateTime<Utc>) -> bool {
        self.failed_at.is_none_or(|last| at > last)
    }

    /// Whoever changed the workflow wants to hear if it still fails.
    pub fn note_change(&mut self, at: DateTime<Utc>, failed_at: DateTime<Utc>) {
        if at > self.told_at && failed_at > at + SWITCH_OVER {
            self.told_of.clear();
        }
    }

    /// `count` runs failed, the last of them `at`, in the way that `signature` names.
    pub fn fail(
        &mut self,
        signature: String,
        count: usize,
        at: DateTime<Utc>,
        now: DateTime<Utc>,
    ) -> News {
        if let Some(recovered_at) = self.recovered_at {
            *self = Self { is_unsteady: at - recovered_at < CALM, ..Self::default() };
        }
        self.failures += count;
        self.failed_at = Some(at);
        if now - self.told_at >= REMIND_AFTER {
            self.told_of.clear();
        }
        if self.told_of.contains(&signature) || self.told_of.len() >= MOST_CAUSES {
            return News::Quiet;
        }
        self.told_of.push(signature);
        self.told_at = now;
        News::Tell
    }

    pub fn succeed(&mut self, at: DateTime<Utc>) -> News {
        let needed = if self.is_unsteady { CALM } else { TimeDelta::zero() };
        if !self.is_open() || self.failed_at.is_some_and(|failed| at - failed <= needed) {
            return News::Quiet;
        }
        self.recovered_at = Some(at);
        News::Tell
    }
}
