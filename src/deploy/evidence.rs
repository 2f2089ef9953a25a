//! Finds out whether publishing worked, without running the workflow.
//!
//! n8n publishes in the background, and calls a workflow active even if its triggers never start.

use super::limits::is_called_by_others;
use super::{Address, Deployed, Deployer, Status};
use crate::diagnostic::Diagnostic;
use crate::store::WorkflowRecord;
use crate::workflow::{Workflow, describe, schedule};
use chrono::{DateTime, Utc};
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// A busy n8n takes ten seconds to register a webhook.
const PATIENCE: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

impl Deployer<'_> {
    pub(super) async fn report(
        &self,
        record: &WorkflowRecord,
        workflow: &Workflow,
        published: bool,
    ) -> Deployed {
        let addresses = self.addresses(workflow);
        let mut notes = Vec::new();
        let status = if !published {
            Status::Off
        } else if !addresses.is_empty() && self.await_served(&addresses, true).await {
            Status::Live
        } else {
            if !addresses.is_empty() {
                notes.push(doubt("n8n does not answer at its address yet"));
            } else if !self.await_triggers(&record.id, workflow).await {
                notes.push(doubt("n8n has not started its trigger yet"));
            }
            Status::Published { first_run: first_run(workflow) }
        };
        let WorkflowRecord { id, name, .. } = record.clone();
        Deployed { editor_url: self.n8n.editor_url(&id), id, name, status, addresses, notes }
    }

    /// Whether all the addresses come to be served, or all come not to be.
    pub(super) async fn await_served(&self, addresses: &[Address], wanted: bool) -> bool {
        for address in addresses {
            if !comes_true(|| async {
                self.is_served(address).await.is_ok_and(|served| served == wanted)
            })
            .await
            {
                return false;
            }
        }
        true
    }

    /// A count of zero is a bad sign. A higher one proves nothing: dead triggers are counted too.
    async fn await_triggers(&self, id: &str, workflow: &Workflow) -> bool {
        workflow.nodes.iter().any(is_called_by_others)
            || comes_true(|| async {
                self.n8n.workflow(id).await.is_ok_and(|stored| stored.trigger_count > 0)
            })
            .await
    }
}

async fn comes_true<F: Future<Output = bool>>(probe: impl Fn() -> F) -> bool {
    let polling = async {
        let mut pause = FIRST_PAUSE;
        while !probe().await {
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 3 / 2);
        }
    };
    timeout(PATIENCE, polling).await.is_ok()
}

/// Unknown if it depends on a zone that the workflow does not name, since n8n does not tell its default.
fn first_run(workflow: &Workflow) -> Option<DateTime<Utc>> {
    let zone = match workflow.timezone() {
        Some(zone) => zone.parse().ok()?,
        None if describe::depends_on_timezone(workflow, Utc::now()) => return None,
        None => chrono_tz::UTC,
    };
    let enabled = workflow.nodes.iter().filter(|node| !node.is_disabled());
    enabled
        .flat_map(|node| schedule::next_runs(node, zone, Utc::now(), 1))
        .map(|run| run.to_utc())
        .min()
}

fn doubt(sign: &str) -> Diagnostic {
    Diagnostic::warning("not-confirmed", format!("{sign}; if that stays so, its editor shows why"))
}
