//! n8n's API. It keeps workflows, and makes their runs up.

use super::{items, locked, text};
use axum::body::Bytes;
use axum::extract::Query;
use axum::http::header::ACCESS_CONTROL_ALLOW_METHODS;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Of each deployed workflow. The second latest has failed.
const RUNS: usize = 10;

#[derive(Clone, Default)]
pub struct N8n(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    workflows: HashMap<String, Value>,
    /// The runs of each throw-away copy.
    copies: HashMap<String, Vec<Value>>,
    /// The published workflow at each webhook path.
    served: HashMap<String, String>,
    tags: Vec<Value>,
    credentials: Vec<Value>,
    last_id: u64,
}

type Filter = HashMap<String, String>;

impl N8n {
    /// As if it were made in the editor. Returns its id.
    pub fn add(&self, workflow: Value) -> String {
        text(&locked(&self.0).create(workflow)["id"]).to_owned()
    }

    pub fn add_credential(&self, type_name: &str) -> String {
        let credential = json!({ "name": "The team's", "type": type_name });
        text(&locked(&self.0).create_credential(credential)["id"]).to_owned()
    }

    pub(super) fn routes(&self) -> Router {
        let state = Arc::clone(&self.0);
        Router::new().fallback(
            async move |method: Method, uri: Uri, Query(filter): Query<Filter>, body: Bytes| {
                let path = uri.path().trim_start_matches("/api/v1");
                let path: Vec<_> = path.split('/').skip(1).collect();
                let body = serde_json::from_slice(&body).unwrap_or_default();
                let answer = locked(&state).answer(method.as_str(), &path, &filter, body);
                answer.unwrap_or_else(|| {
                    (StatusCode::NOT_FOUND, Json(json!({ "message": "Not Found" }))).into_response()
                })
            },
        )
    }
}

impl State {
    fn answer(
        &mut self,
        method: &str,
        path: &[&str],
        filter: &Filter,
        body: Value,
    ) -> Option<Response> {
        let json = |value: &Value| Json(value).into_response();
        Some(match (method, path) {
            ("OPTIONS", ["webhook", path]) => {
                self.served.get(*path)?;
                [(ACCESS_CONTROL_ALLOW_METHODS, "OPTIONS, POST")].into_response()
            }
            ("POST", ["webhook", path]) => {
                let id = self.served.get(*path)?;
                self.copies.get_mut(id)?.push(trial_run(&self.workflows[id], &body));
                json(&json!({}))
            }
            // Only throw-away copies are ever searched for.
            ("GET", ["workflows"]) => {
                let copies: Vec<_> = self.copies.keys().map(|id| &self.workflows[id]).collect();
                page(&copies, filter)
            }
            ("POST", ["workflows"]) => json(self.create(body)),
            ("GET", ["workflows", id]) => json(self.workflows.get(*id)?),
            ("PUT", ["workflows", id]) => {
                let version = self.new_id();
                let workflow = self.workflows.get_mut(*id)?;
                workflow.as_object_mut()?.extend(body.as_object()?.clone());
                workflow["versionId"] = version.into();
                json(workflow)
            }
            ("DELETE", ["workflows", id]) => {
                self.switch(id, "unpublish")?;
                self.copies.remove(*id);
                json(&self.workflows.remove(*id)?)
            }
            ("POST", ["workflows", id, action]) => json(self.switch(id, action)?),
            ("PUT", ["workflows", _, "tags"]) => json(&body),
            ("GET", ["tags"]) => page(&self.tags, filter),
            ("POST", ["tags"]) => {
                let tag = json!({ "id": self.new_id(), "name": body["name"] });
                self.tags.push(tag);
                json(self.tags.last()?)
            }
            ("GET", ["executions"]) => match filter.get("workflowId") {
                _ if filter.contains_key("status") => page::<Value>(&[], filter),
                Some(id) if let Some(runs) = self.copies.get(id) => page(runs, filter),
                Some(id) => page(&Vec::from_iter((0..RUNS).map(|n| made_up_run(id, n))), filter),
                None => page::<Value>(&[], filter),
            },
            ("GET", ["executions", run]) => {
                let (id, number) = run.split_once('-')?;
                let mut run = made_up_run(id, number.parse().ok()?);
                let error = json!({ "message": "Invalid JSON", "node": { "name": "Thank" } });
                run["data"] = json!({ "resultData": { "error": error, "runData": {} } });
                json(&run)
            }
            ("POST", ["executions", run, "retry"]) => json(&made_up_run(run.split_once('-')?.0, 0)),
            ("GET", ["credentials"]) => page(&self.credentials, filter),
            ("GET", ["credentials", "schema", _]) => json(&json!({
                "properties": { "accessToken": { "type": "string" } }, "required": ["accessToken"],
            })),
            ("POST", ["credentials"]) => json(self.create_credential(body)),
            ("DELETE", ["credentials", id]) => {
                self.credentials.retain(|credential| credential["id"] != *id);
                json(&json!({}))
            }
            _ => return None,
        })
    }

    fn create(&mut self, mut workflow: Value) -> &Value {
        let id = self.new_id();
        if text(&workflow["name"]).starts_with("Flowright") {
            self.copies.insert(id.clone(), Vec::new());
        }
        workflow["id"] = id.as_str().into();
        workflow["versionId"] = id.as_str().into();
        workflow["active"] = false.into();
        workflow["triggerCount"] = 1.into();
        self.workflows.entry(id).or_insert(workflow)
    }

    fn create_credential(&mut self, mut credential: Value) -> &Value {
        credential["id"] = self.new_id().into();
        self.credentials.push_mut(credential)
    }

    fn switch(&mut self, id: &str, action: &str) -> Option<&Value> {
        let workflow = self.workflows.get_mut(id)?;
        workflow["active"] = (action == "publish").into();
        workflow["isArchived"] = (action == "archive").into();
        let nodes = items(&workflow["nodes"]).iter();
        for hook in nodes.filter(|node| node["type"] == "n8n-nodes-base.webhook") {
            let path = hook["parameters"]["path"].as_str().unwrap_or(text(&hook["webhookId"]));
            match action {
                "publish" => self.served.insert(path.to_owned(), id.to_owned()),
                _ => self.served.remove(path),
            };
        }
        Some(workflow)
    }

    fn new_id(&mut self) -> String {
        self.last_id += 1;
        format!("id{:014}", self.last_id)
    }
}

fn page<T: serde::Serialize>(rows: &[T], filter: &Filter) -> Response {
    #[derive(serde::Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Page<'a, T> {
        data: &'a [T],
        next_cursor: Option<String>,
    }
    let number = |name: &str| filter.get(name).and_then(|it| it.parse::<usize>().ok());
    let start = number("cursor").unwrap_or(0);
    let end = rows.len().min(start + number("limit").unwrap_or(100));
    let next_cursor = (end < rows.len()).then(|| end.to_string());
    Json(Page { data: &rows[start..end], next_cursor }).into_response()
}

/// Every node runs once, and hands on the call, or a word for each field that it sets.
fn trial_run(copy: &Value, call: &Value) -> Value {
    let ran = |(index, node): (usize, &Value)| {
        let fields = items(&node["parameters"]["assignments"]["assignments"]).iter();
        let mut item: Value = fields.map(|field| (text(&field["name"]), "sample")).collect();
        if index == 0 {
            item["body"] = call.clone();
        }
        let run = json!({ "executionIndex": index, "data": { "main": [[{ "json": item }]] } });
        (text(&node["name"]).to_owned(), Value::Array(vec![run]))
    };
    let nodes: Map<_, _> = items(&copy["nodes"]).iter().enumerate().map(ran).collect();
    let mut run = made_up_run(text(&copy["id"]), 0);
    run["data"]["resultData"]["runData"] = nodes.into();
    run
}

/// Dated after every change, so that a failure still stands.
fn made_up_run(workflow: &str, number: usize) -> Value {
    let at = format!("2099-01-01T{:02}:00:00Z", RUNS - number);
    json!({
        "id": format!("{workflow}-{number}"), "workflowId": workflow, "mode": "webhook",
        "status": if number == 1 { "error" } else { "success" }, "startedAt": at, "stoppedAt": at,
    })
}
