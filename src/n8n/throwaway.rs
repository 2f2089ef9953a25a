//! The calls that start a throw-away workflow and read its runs.

use super::executions::{error_in, failed_node_in};
use super::{N8n, N8nError, RunError, RunStatus, refusal};
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A run that has ended, with nothing but its error redacted.
pub struct Ended {
    pub status: RunStatus,
    pub error: Option<RunError>,
    /// The exact name of the node that the error is about.
    pub failed_node: Option<String>,
    /// By node: a list of its runs.
    pub nodes: Value,
}

impl N8n {
    /// Posts to a path such as `webhook/orders`, and says whether a workflow is served there.
    pub async fn call(&self, path: &str, body: &impl Serialize) -> Result<bool, N8nError> {
        let request = self.http.post(self.direct_url(path)).json(body).timeout(self.timeout);
        let _permit = self.permit().await?;
        let response = request.send().await?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(false),
            status if status.is_success() => Ok(true),
            status => Err(refusal(status, &response.bytes().await?)),
        }
    }

    /// A workflow's latest ended runs with their data, or `None` if that is more than `most_bytes`.
    pub async fn ended_runs(
        &self,
        workflow_id: &str,
        most_bytes: usize,
    ) -> Result<Option<Vec<Ended>>, N8nError> {
        let request = self.request(Method::GET, &["executions"]);
        let request = request.query(&[("workflowId", workflow_id), ("includeData", "true")]);
        let _permit = self.permit().await?;
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > most_bytes {
                return Ok(None);
            }
        }
        if !response.status().is_success() {
            return Err(refusal(response.status(), &body));
        }
        let page: super::Page<Value> = serde_json::from_slice(&body)
            .map_err(|_| N8nError::NotN8n("its answer has another form".into()))?;
        let runs = page.data.into_iter().filter_map(|mut run| {
            let status = RunStatus::deserialize(&run["status"]).unwrap_or_default();
            let error = error_in(&run["data"]["resultData"]);
            let failed_node = failed_node_in(&run["data"]["resultData"]).map(str::to_owned);
            let nodes = run.pointer_mut("/data/resultData/runData").map(Value::take);
            let ended = Ended { status, error, failed_node, nodes: nodes.unwrap_or_default() };
            (status != RunStatus::Running).then_some(ended)
        });
        Ok(Some(runs.collect()))
    }
}
