//! A workflow's runs.

use super::{N8n, N8nError};
use crate::redact::excerpt;
use chrono::{DateTime, Utc};
use futures::future::join_all;
use reqwest::Method;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    #[serde(deserialize_with = "text_or_number")]
    pub workflow_id: String,
    #[serde(default)]
    pub status: RunStatus,
    /// What started it, such as `trigger`, `webhook`, `retry` or `manual`.
    #[serde(default)]
    pub mode: String,
    pub started_at: Option<DateTime<Utc>>,
    pub stopped_at: Option<DateTime<Utc>>,
    #[serde(default)]
    pub error: Option<RunError>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Success,
    #[serde(alias = "crashed")]
    Error,
    Canceled,
    #[serde(alias = "new")]
    Running,
    Waiting,
    #[default]
    #[serde(other)]
    Unknown,
}

/// Scrubbed and cut short. The words may still be a remote service's, so they are only data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunError {
    pub node: Option<String>,
    pub message: String,
}

impl Run {
    /// A run that crashed may have no end.
    pub fn ended_at(&self) -> DateTime<Utc> {
        self.stopped_at.or(self.started_at).unwrap_or_default()
    }

    /// Whether it is more than someone's test in the editor.
    pub fn is_real(&self) -> bool {
        !matches!(self.mode.as_str(), "manual" | "evaluation")
    }
}

impl N8n {
    /// The latest runs that are not under way, newest first, in one call and without their errors.
    pub async fn runs(&self, workflow_id: &str, most: usize) -> Result<Vec<Run>, N8nError> {
        self.list("executions", &[("workflowId", workflow_id)], most).await
    }

    /// The latest runs of everyone's workflows, newest first and without their errors.
    pub async fn latest_runs(&self, most: usize) -> Result<Vec<Run>, N8nError> {
        self.list("executions", &[], most).await
    }

    /// Everyone's latest runs with one of n8n's statuses: a page, and another while all are wanted.
    pub async fn runs_with_status(
        &self,
        status: &str,
        most: usize,
        is_wanted: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Run>, N8nError> {
        self.list_while("executions", &[("status", status)], most, is_wanted).await
    }

    /// The other lists leave out the runs that are under way.
    pub async fn running(&self, workflow_id: &str, most: usize) -> Result<Vec<Run>, N8nError> {
        let filter = [("workflowId", workflow_id), ("status", "running")];
        match self.list("executions", &filter, most).await {
            // Older versions of n8n cannot tell.
            Err(N8nError::Rejected(_)) => Ok(Vec::new()),
            listed => listed,
        }
    }

    pub async fn run(&self, run_id: &str) -> Result<Run, N8nError> {
        self.send(self.request(Method::GET, &["executions", run_id])).await
    }

    /// Goes on from the step that failed, in the version that failed or else in the editor's, and
    /// gives the new run when it has ended.
    pub async fn retry(&self, run_id: &str, in_latest: bool) -> Result<Run, N8nError> {
        let request = self.request(Method::POST, &["executions", run_id, "retry"]);
        self.send(request.json(&json!({ "loadWorkflow": in_latest }))).await
    }

    /// Fills in why each failed run failed. Only they are fetched whole, which can take megabytes.
    pub async fn explain(&self, runs: &mut [Run]) {
        let failed = runs.iter_mut().filter(|run| run.status == RunStatus::Error);
        join_all(failed.map(|run| async {
            match self.run_data(&run.id).await {
                Ok(data) => run.error = error_in(&data["data"]["resultData"]),
                Err(error) => tracing::debug!(run = run.id, %error, "a run's error is unknown"),
            }
        }))
        .await;
    }

    /// All that n8n kept of a run, with nothing redacted.
    pub async fn run_data(&self, run_id: &str) -> Result<Value, N8nError> {
        let request = self.request(Method::GET, &["executions", run_id]);
        self.send(request.query(&[("includeData", true)])).await
    }
}

pub(crate) fn error_in(result: &Value) -> Option<RunError> {
    let error = &result["error"];
    let message = error["message"].as_str()?;
    let description =
        error["description"].as_str().filter(|more| !more.is_empty() && *more != message);
    let message = description.map_or(message.to_owned(), |more| format!("{message}: {more}"));
    Some(RunError { node: failed_node_in(result).map(excerpt), message: excerpt(&message) })
}

pub(super) fn failed_node_in(result: &Value) -> Option<&str> {
    result["error"]["node"]["name"].as_str().or(result["lastNodeExecuted"].as_str())
}

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        number => number.to_string(),
    })
}
