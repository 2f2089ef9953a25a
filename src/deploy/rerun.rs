//! Runs that the owner asks for, with all their effects.
//!
//! n8n's API cannot start a workflow. So a copy with a webhook in place of its schedule is called
//! once, and is recorded as a deploy that never finishes, which has it deleted even after a crash.

use super::{DeployError, Deployer, LOCK_PATIENCE, limits, lock_name};
use crate::message::{UserId, shortened};
use crate::n8n::{N8nError, Run, RunStatus};
use crate::store::{Intent, WorkflowRecord};
use crate::workflow::schedule::{CRON_TRIGGER, SCHEDULE_TRIGGER};
use crate::workflow::{Edge, MAIN, Node, Workflow, strings};
use chrono::Utc;
use serde_json::json;
use std::time::Duration;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

const STARTS_WITHOUT_INPUT: [&str; 4] =
    [SCHEDULE_TRIGGER, CRON_TRIGGER, "n8n-nodes-base.interval", "n8n-nodes-base.manualTrigger"];
/// What a schedule yields, in Luxon's formats.
const CLOCK_FIELDS: [(&str, &str); 11] = [
    ("timestamp", "yyyy-MM-dd'T'HH:mm:ss.SSSZZ"),
    ("Readable date", "MMMM d yyyy, h:mm:ss a"),
    ("Readable time", "h:mm:ss a"),
    ("Day of week", "cccc"),
    ("Year", "yyyy"),
    ("Month", "MMMM"),
    ("Day of month", "dd"),
    ("Hour", "HH"),
    ("Minute", "mm"),
    ("Second", "ss"),
    ("Timezone", "z '(UTC'ZZ')'"),
];
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// For n8n to cancel a run at its time limit, and to save it.
const GRACE: Duration = Duration::from_secs(30);

/// Why a workflow cannot be run out of turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotRunnable {
    /// Its trigger brings data, which we do not have.
    NeedsAnEvent,
    /// The copy would be gone before the run went on.
    Waits,
    /// The copy would not know what earlier runs have done.
    Remembers,
}

impl Deployer<'_> {
    /// Runs it once, now, and waits for the end. The run is not among the workflow's own in n8n.
    pub async fn run_now(
        &self,
        owner: UserId,
        id: &str,
    ) -> Result<Result<Run, NotRunnable>, DeployError> {
        let record = self.owned(owner, id).await?;
        let present = self.present(&record).await?;
        self.check_grants(owner, &present.live).await?;
        let marker = Uuid::new_v4().to_string();
        let copy = match self.copy_to_run(&present.live, &marker) {
            Ok(copy) => copy,
            Err(why) => return Ok(Err(why)),
        };
        self.store.audit(owner, "run", id, "").await?;
        let (key, name) = (marker.clone(), copy.name.clone());
        let intent = Intent { marker, owner, key, name, started_at: Utc::now() };
        let lock = self.store.lock(&lock_name(owner, &intent.key), LOCK_PATIENCE).await?;
        self.store.record_intent(&intent).await?;
        let run = self.run_copy(&record, &copy, &intent.marker).await;
        self.abandon(&intent).await;
        lock.release().await;
        run.map(Ok)
    }

    /// Takes up a failed run at the step that failed. `None` if it is still going.
    pub async fn retry(
        &self,
        owner: UserId,
        id: &str,
        run: &str,
    ) -> Result<Option<Run>, DeployError> {
        let record = self.owned(owner, id).await?;
        if self.n8n.run(run).await?.workflow_id != record.id {
            return Err(DeployError::NotFound);
        }
        let present = self.present(&record).await?;
        self.check_grants(owner, &present.live).await?;
        self.store.audit(owner, "retry", id, run).await?;
        // n8n offers the version that failed or the editor's, and not the published one.
        match self.n8n.retry(run, !present.has_unfinished()).await {
            Err(N8nError::NoAnswer(_)) => Ok(None),
            retried => Ok(Some(self.explained(&record, retried?).await?)),
        }
    }

    fn copy_to_run(&self, live: &Workflow, marker: &str) -> Result<Workflow, NotRunnable> {
        let enabled = || live.nodes.iter().filter(|node| !node.is_disabled());
        let start = STARTS_WITHOUT_INPUT
            .iter()
            .find_map(|kind| enabled().find(|node| node.type_name == *kind))
            .ok_or(NotRunnable::NeedsAnEvent)?;
        if limits::waits(live) {
            return Err(NotRunnable::Waits);
        }
        if enabled().any(remembers) {
            return Err(NotRunnable::Remembers);
        }
        let mut copy = live.clone();
        copy.name = format!("Flowright: one run of {}", shortened(&live.name, 80));
        for node in &mut copy.nodes {
            let known = self.catalog.node(&node.type_name);
            if node.name == start.name {
                *node = clock(&start.name);
            } else if known.map_or(node.type_name.ends_with("Trigger"), |it| it.is_trigger()) {
                node.rest.insert("disabled".into(), true.into());
            }
        }
        let mut door = Node::new(format!("Start {marker}"), "n8n-nodes-base.webhook", 2.0);
        door.parameters.extend([("httpMethod", "POST"), ("path", marker)].map(text_entry));
        door.rest.extend([("id", marker), ("webhookId", marker)].map(text_entry));
        copy.connect(Edge { from: &door.name, kind: MAIN, output: 0, to: &start.name, input: 0 });
        copy.nodes.push(door);
        let saved = [("saveDataSuccessExecution", "all"), ("saveDataErrorExecution", "all")];
        copy.settings.extend(saved.map(text_entry));
        let limit = self.settings.workflows.execution_timeout_s.get();
        copy.settings.insert("executionTimeout".into(), limit.into());
        Ok(copy)
    }

    async fn run_copy(
        &self,
        record: &WorkflowRecord,
        copy: &Workflow,
        path: &str,
    ) -> Result<Run, DeployError> {
        let id = self.n8n.create(copy).await?.id;
        self.n8n.publish(&id).await?;
        let addresses = self.addresses(copy);
        let is_started = self.await_served(&addresses, true).await
            && self.n8n.call(&format!("webhook/{path}"), &json!({})).await?;
        if !is_started {
            return Err(N8nError::NoAnswer("the run did not start".into()).into());
        }
        let waiting = async {
            let mut pause = Duration::from_millis(100);
            loop {
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 3 / 2);
                // Giving up at a hiccup would delete the copy under a run that is half done.
                let run = self.n8n.runs(&id, 1).await.unwrap_or_default().pop();
                if let Some(run) = run.filter(|run| run.status != RunStatus::Running) {
                    return run;
                }
            }
        };
        let limit = Duration::from_secs(self.settings.workflows.execution_timeout_s.get().into());
        let run = timeout(limit + GRACE, waiting).await;
        let run = run.map_err(|_| N8nError::NoAnswer("the run did not end".into()))?;
        self.explained(record, run).await
    }

    async fn explained(&self, record: &WorkflowRecord, run: Run) -> Result<Run, DeployError> {
        let mut runs = [run];
        self.explain(record, &mut runs).await?;
        let [run] = runs;
        Ok(run)
    }
}

fn clock(name: &str) -> Node {
    let fields = CLOCK_FIELDS.map(|(name, format)| {
        let value = format!("={{{{ $now.toFormat({}) }}}}", json!(format));
        json!({ "id": name, "name": name, "type": "string", "value": value })
    });
    let mut node = Node::new(name, "n8n-nodes-base.set", 3.4);
    node.parameters.insert("assignments".into(), json!({ "assignments": fields }));
    node
}

fn remembers(node: &Node) -> bool {
    let signs = ["WorkflowStaticData", "SeenInPreviousExecutions"];
    node.parameters.values().flat_map(strings).any(|text| signs.iter().any(|it| text.contains(it)))
}

fn text_entry((key, value): (&str, &str)) -> (String, serde_json::Value) {
    (key.to_owned(), value.into())
}
