//! Steers a user's new workflows away from an operation that keeps failing for them.

use super::{Memory, or_nothing, service_operation};
use crate::message::UserId;
use crate::redact::excerpt;
use crate::store::memory::Breaker;
use crate::store::{StoreError, WorkflowRecord};
use std::fmt;

const MOST_ALTERNATIVES: usize = 2;
const LONGEST_REASON: usize = 120;

/// How real runs of a workflow ended.
#[derive(Debug, Clone, Copy)]
pub enum Ran<'a> {
    Succeeded {
        times: u32,
    },
    /// Through the workflow's own fault: not an outage, a rate limit or a credential.
    Failed {
        step: Option<&'a str>,
        why: &'a str,
    },
}

/// An operation whose circuit breaker is open.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failing {
    pub operation: String,
    pub why: String,
    pub alternatives: Vec<String>,
}

impl Memory<'_> {
    /// Counts for the workflow's pattern, and for or against its nodes.
    pub async fn record_run(&self, record: &WorkflowRecord, ran: Ran<'_>) {
        if self.settings.learn {
            or_nothing(self.count_run(record, ran).await);
        }
    }

    pub(super) async fn failing(
        &self,
        user: UserId,
        operations: &[&str],
    ) -> Result<Vec<Failing>, StoreError> {
        let open = self.open_breakers(Some(user)).await?;
        let on_offer = open.iter().filter(|it| operations.contains(&it.operation.as_str()));
        let failing = on_offer.map(|breaker| Failing {
            operation: breaker.operation.clone(),
            why: breaker.reason.chars().take(LONGEST_REASON).collect(),
            alternatives: self.alternatives(&breaker.operation, &open),
        });
        Ok(failing.collect())
    }

    /// After the recovery time a node gets another chance, and one more failure opens it again.
    pub(super) async fn open_breakers(
        &self,
        user: Option<UserId>,
    ) -> Result<Vec<Breaker>, StoreError> {
        let recovery = 1000 * i64::from(self.settings.breaker_recovery_s);
        let since = chrono::Utc::now().timestamp_millis() - recovery;
        let mut breakers = self.store.breakers(user).await?;
        let threshold = i64::from(self.settings.breaker_threshold.get());
        breakers.retain(|it| it.failures >= threshold && it.failed_at > since);
        Ok(breakers)
    }

    async fn count_run(&self, record: &WorkflowRecord, ran: Ran<'_>) -> Result<(), StoreError> {
        let (store, owner) = (self.store, record.owner);
        match ran {
            Ran::Succeeded { times: 0 } => return Ok(()),
            Ran::Succeeded { times } => {
                store.count_pattern_runs(&record.id, times.into(), 0).await?
            }
            Ran::Failed { .. } => store.count_pattern_runs(&record.id, 0, 1).await?,
        }
        if matches!(ran, Ran::Succeeded { .. }) && store.breakers(Some(owner)).await?.is_empty() {
            return Ok(());
        }
        let Some(version) = store.latest_version(record).await? else { return Ok(()) };
        for node in &version.workflow.nodes {
            let Some(operation) = service_operation(node, self.catalog) else { continue };
            match ran {
                Ran::Succeeded { .. } => store.close_breaker(owner, operation).await?,
                Ran::Failed { step, why } if step == Some(node.name.as_str()) => {
                    let why = excerpt(&version.secrets.scrub(why));
                    store.count_node_failure(owner, operation, &why).await?;
                }
                Ran::Failed { .. } => {}
            }
        }
        Ok(())
    }

    /// Other nodes that do the same job, and the service's own API.
    fn alternatives(&self, id: &str, open: &[Breaker]) -> Vec<String> {
        let Some(failing) = self.catalog.operation(id) else { return Vec::new() };
        let is_trigger = |name: &str| self.catalog.node(name).is_some_and(|it| it.is_trigger());
        if is_trigger(&failing.type_name) {
            return vec!["webhook".to_owned(), "schedule".to_owned()];
        }
        let hits = self.catalog.search(&failing.label, 10).into_iter().map(|hit| hit.operation);
        let others = hits.filter(|it| {
            it.type_name != failing.type_name
                && !is_trigger(&it.type_name)
                && open.iter().all(|breaker| breaker.operation != it.id)
        });
        let others = others.take(MOST_ALTERNATIVES).map(|it| it.id.clone());
        ["http".to_owned()].into_iter().chain(others).collect()
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { operation, why, alternatives } = self;
        write!(f, "{operation} keeps failing ({why:?}); try {} instead", alternatives.join(" or "))
    }
}
