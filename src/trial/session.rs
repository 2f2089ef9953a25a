//! The life of a copy on n8n: create, publish, run, read, delete.
//!
//! A copy's name says when it expires, so any process can sweep one that a crash left behind.

use super::copy::Copy;
use super::feed::Feed;
use crate::n8n::{Ended, N8n, N8nError};
use chrono::{DateTime, SecondsFormat, Utc};
use futures::future::try_join_all;
use serde_json::json;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};

const NAME: &str = "Flowright trial, to be deleted after ";
/// The id of a copy's first node. A user's workflow of the same name does not have it.
const MARK: &str = "flowright-trial";
/// What the runs may return, beyond what they were given.
const MOST_BYTES: usize = 4_000_000;
const FIRST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub enum Halt {
    N8n(N8nError),
    NotStarted,
    TooSlow,
    TooLarge,
}

pub async fn execute(
    n8n: &N8n,
    copy: &Copy,
    feeds: &[Feed],
    limit: Duration,
) -> Result<Vec<Ended>, Halt> {
    let deadline = Instant::now() + limit;
    let mut workflow = copy.workflow.clone();
    mark_for_sweep(&mut workflow, limit);
    let settings = [
        ("executionTimeout", json!((limit.as_secs() / 2).max(1))),
        ("saveDataSuccessExecution", json!("all")),
        ("saveDataErrorExecution", json!("all")),
        ("callerPolicy", json!("none")),
    ];
    workflow.settings.extend(settings.map(|(key, value)| (key.to_owned(), value)));
    let id = n8n.create(&workflow).await.map_err(Halt::N8n)?.id;
    let running = async {
        let started = timeout_at(deadline, start(n8n, &id, copy, feeds)).await;
        started.map_err(|_| Halt::NotStarted)?.map_err(Halt::N8n)?;
        // Runs that have begun go on, and n8n needs a moment before it lets us delete.
        let (_, runs) =
            tokio::join!(n8n.unpublish(&id), timeout_at(deadline, read(n8n, &id, feeds)));
        runs.map_err(|_| Halt::TooSlow)?
    };
    let runs = running.await;
    if let Err(error) = n8n.delete(&id).await {
        tracing::warn!(workflow = id, %error, "a trial's copy is left for the sweep");
    }
    runs
}

/// Names and marks a throw-away workflow, so that [`sweep`] deletes it once `life` has passed.
pub fn mark_for_sweep(workflow: &mut crate::workflow::Workflow, life: Duration) {
    let expiry =
        (Utc::now() + life + Duration::from_secs(1)).to_rfc3339_opts(SecondsFormat::Secs, true);
    workflow.name = format!("{NAME}{expiry}");
    if let Some(first) = workflow.nodes.first_mut() {
        first.rest.insert("id".into(), MARK.into());
    }
}

/// Deletes the copies whose time is up, whoever made them. One that stays does not shield the rest.
pub async fn sweep(n8n: &N8n) -> Result<(), N8nError> {
    let mut swept = Ok(());
    for stored in n8n.workflows_named("Flowright trial").await? {
        let expiry = stored.name.strip_prefix(NAME).and_then(|it| it.parse::<DateTime<Utc>>().ok());
        if stored.has_node_id(MARK) && expiry.is_some_and(|expiry| expiry < Utc::now()) {
            swept = swept.and(n8n.delete(&stored.id).await);
        }
    }
    swept
}

async fn start(n8n: &N8n, id: &str, copy: &Copy, feeds: &[Feed]) -> Result<(), N8nError> {
    n8n.publish(id).await?;
    let path = format!("webhook/{}", copy.path);
    let call = async |feed: &Feed| {
        let mut pauses = pauses();
        while !n8n.call(&path, feed).await? {
            sleep(pauses.next().unwrap_or(LONGEST_PAUSE)).await;
        }
        Ok::<_, N8nError>(())
    };
    // The first call waits for the webhook on behalf of all.
    let Some((first, others)) = feeds.split_first() else { return Ok(()) };
    call(first).await?;
    let others: Vec<_> = others.iter().map(&call).collect();
    try_join_all(others).await.map(drop)
}

async fn read(n8n: &N8n, id: &str, feeds: &[Feed]) -> Result<Vec<Ended>, Halt> {
    // Each step that hands an item on stores it again.
    let most = MOST_BYTES + 20 * json!(feeds).to_string().len();
    let mut pauses = pauses();
    loop {
        sleep(pauses.next().unwrap_or(LONGEST_PAUSE)).await;
        let runs = n8n.ended_runs(id, most).await.map_err(Halt::N8n)?.ok_or(Halt::TooLarge)?;
        if runs.len() >= feeds.len() {
            return Ok(runs);
        }
    }
}

fn pauses() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(FIRST_PAUSE), |pause| Some(LONGEST_PAUSE.min(pause.mul_f32(1.4))))
}
