//! Workflows and their tags.

use super::{N8n, N8nError};
use crate::workflow::{Workflow, read};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// What the API takes. It refuses every other key, although the editor's exports hold more.
const NODE_KEYS: &[&str] = &[
    "id",
    "name",
    "webhookId",
    "disabled",
    "notesInFlow",
    "notes",
    "type",
    "typeVersion",
    "executeOnce",
    "alwaysOutputData",
    "retryOnFail",
    "maxTries",
    "waitBetweenTries",
    "continueOnFail",
    "onError",
    "position",
    "parameters",
    "credentials",
];
const SETTINGS: &[&str] = &[
    "saveExecutionProgress",
    "saveManualExecutions",
    "saveDataErrorExecution",
    "saveDataSuccessExecution",
    "executionTimeout",
    "errorWorkflow",
    "timezone",
    "executionOrder",
];
/// n8n 1.x refuses these too.
const NEWER_SETTINGS: &[&str] =
    &["callerPolicy", "callerIds", "timeSavedPerExecution", "redactionPolicy"];

/// A workflow as n8n holds it, secrets and all.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    pub id: String,
    pub name: String,
    /// Set at once on publishing, whether or not any trigger starts.
    pub active: bool,
    #[serde(default)]
    pub is_archived: bool,
    pub version_id: Option<String>,
    #[serde(default)]
    pub trigger_count: u32,
    nodes: Vec<Value>,
    connections: Value,
    #[serde(default)]
    settings: Value,
    /// What is published. Versions of n8n that have no drafts do not send it.
    active_version: Option<Box<Published>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Published {
    version_id: String,
    nodes: Vec<Value>,
    connections: Value,
}

#[derive(Deserialize)]
struct Tag {
    id: String,
    name: String,
}

impl Stored {
    /// What the editor shows, which may be ahead of what is published.
    pub fn workflow(&self) -> Result<Workflow, read::ReadError> {
        self.with_steps(&self.nodes, &self.connections)
    }

    /// What runs, or would if the workflow were turned on.
    pub fn published(&self) -> Result<Workflow, read::ReadError> {
        match &self.active_version {
            Some(version) => self.with_steps(&version.nodes, &version.connections),
            None => self.workflow(),
        }
    }

    pub fn published_version(&self) -> Option<&str> {
        self.active_version.as_ref().map(|it| &*it.version_id).or(self.version_id.as_deref())
    }

    fn with_steps(
        &self,
        nodes: &[Value],
        connections: &Value,
    ) -> Result<Workflow, read::ReadError> {
        let (name, settings) = (&self.name, self.settings.as_object().cloned().unwrap_or_default());
        let json = json!({ "name": name, "nodes": nodes, "connections": connections, "settings": settings });
        read::workflow(&json.to_string())
    }

    pub fn has_node_id(&self, id: &str) -> bool {
        self.nodes.iter().any(|node| node["id"] == id)
    }
}

impl N8n {
    pub async fn workflow(&self, id: &str) -> Result<Stored, N8nError> {
        self.send(self.request(Method::GET, &["workflows", id])).await
    }

    /// Everyone's workflows whose names contain `part`.
    pub async fn workflows_named(&self, part: &str) -> Result<Vec<Stored>, N8nError> {
        let filter = [("name", part), ("excludePinnedData", "true")];
        self.list("workflows", &filter[usize::from(part.is_empty())..], usize::MAX).await
    }

    pub async fn create(&self, workflow: &Workflow) -> Result<Stored, N8nError> {
        self.save(|| self.request(Method::POST, &["workflows"]), workflow).await
    }

    /// A published workflow is published again with the change.
    pub async fn update(&self, id: &str, workflow: &Workflow) -> Result<Stored, N8nError> {
        let request = || self.request(Method::PUT, &["workflows", id]);
        let stored = self.save(request, workflow).await?;
        // n8n merges settings, so one that is to go must be given its default.
        let defaults = [("timezone", json!("DEFAULT")), ("executionTimeout", json!(-1))];
        let is_left =
            |key: &str| !stored.settings[key].is_null() && !workflow.settings.contains_key(key);
        let left: Vec<_> = defaults.into_iter().filter(|(key, _)| is_left(key)).collect();
        if left.is_empty() {
            return Ok(stored);
        }
        let mut body = body(workflow, &[]);
        body["settings"] = left.into_iter().collect();
        self.send(request().json(&body)).await
    }

    /// Changes what the editor shows, and not what is published.
    pub async fn save_draft(&self, id: &str, workflow: &Workflow) -> Result<Stored, N8nError> {
        let query = [("publishIfActive", false)];
        self.save(|| self.request(Method::PUT, &["workflows", id]).query(&query), workflow).await
    }

    /// Success means only that n8n will try to start the triggers.
    pub async fn publish(&self, id: &str) -> Result<(), N8nError> {
        self.act_or(id, "publish", "activate").await
    }

    pub async fn unpublish(&self, id: &str) -> Result<(), N8nError> {
        self.act_or(id, "unpublish", "deactivate").await
    }

    /// Where the API cannot archive, the workflow is only unpublished.
    pub async fn archive(&self, id: &str) -> Result<(), N8nError> {
        self.act_or(id, "archive", "deactivate").await
    }

    pub async fn unarchive(&self, id: &str) -> Result<(), N8nError> {
        self.act(id, "unarchive").await
    }

    /// Deletes for good, with the executions. A workflow that is already gone is no error.
    pub async fn delete(&self, id: &str) -> Result<(), N8nError> {
        let started = Instant::now();
        let mut unpublished = false;
        loop {
            match self.send::<IgnoredAny>(self.request(Method::DELETE, &["workflows", id])).await {
                Ok(_) | Err(N8nError::NotFound(_)) => return Ok(()),
                Err(N8nError::Conflict(_)) if !unpublished => {
                    self.unpublish(id).await?;
                    unpublished = true;
                }
                // Unpublishing goes on for a moment after its call returns.
                Err(N8nError::Conflict(_)) if started.elapsed() < self.timeout => {
                    sleep(Duration::from_millis(150)).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Replaces the workflow's tags, making those that are new. A tag has at most 24 characters.
    pub async fn set_tags(&self, id: &str, names: &[&str]) -> Result<(), N8nError> {
        let known: Vec<Tag> = self.list("tags", &[], usize::MAX).await?;
        let mut tags = Vec::new();
        for name in names {
            let id = match known.iter().find(|tag| tag.name == *name) {
                Some(tag) => tag.id.clone(),
                None => self.create_tag(name).await?.id,
            };
            tags.push(json!({ "id": id }));
        }
        let request = self.request(Method::PUT, &["workflows", id, "tags"]).json(&tags);
        self.send::<IgnoredAny>(request).await.map(drop)
    }

    async fn create_tag(&self, name: &str) -> Result<Tag, N8nError> {
        match self.send(self.request(Method::POST, &["tags"]).json(&json!({ "name": name }))).await
        {
            // Another deploy made it meanwhile.
            Err(conflict @ N8nError::Conflict(_)) => {
                let tags: Vec<Tag> = self.list("tags", &[], usize::MAX).await?;
                tags.into_iter().find(|tag| tag.name == name).ok_or(conflict)
            }
            created => created,
        }
    }

    async fn save(
        &self,
        request: impl Fn() -> RequestBuilder,
        workflow: &Workflow,
    ) -> Result<Stored, N8nError> {
        // n8n takes any text for a zone, and a wrong one can stall every workflow on it.
        if let Some(zone) =
            workflow.timezone().filter(|zone| zone.parse::<chrono_tz::Tz>().is_err())
        {
            return Err(N8nError::Rejected(format!("`{zone}` is not a time zone")));
        }
        let saving = |settings: &[&str]| request().json(&body(workflow, settings));
        match self.send(saving(&[SETTINGS, NEWER_SETTINGS].concat())).await {
            Err(N8nError::Rejected(why)) if why.contains("settings must NOT have additional") => {
                self.send(saving(SETTINGS)).await
            }
            saved => saved,
        }
    }

    async fn act(&self, id: &str, action: &str) -> Result<(), N8nError> {
        self.send::<IgnoredAny>(self.request(Method::POST, &["workflows", id, action]))
            .await
            .map(drop)
    }

    async fn act_or(&self, id: &str, action: &str, on_version_1: &str) -> Result<(), N8nError> {
        match self.act(id, action).await {
            Err(N8nError::NotFound(_)) => self.act(id, on_version_1).await,
            done => done,
        }
    }
}

fn body(workflow: &Workflow, known_settings: &[&str]) -> Value {
    let mut nodes = json!(workflow.nodes);
    for node in nodes.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        node.retain(|key, value| NODE_KEYS.contains(&key.as_str()) && !value.is_null());
    }
    let mut settings = workflow.settings.clone();
    settings.retain(|key, value| {
        known_settings.contains(&key.as_str())
            && !value.is_null()
            && value != "DEFAULT"
            && value != ""
    });
    json!({ "name": workflow.name, "nodes": nodes, "connections": workflow.connections, "settings": settings })
}
