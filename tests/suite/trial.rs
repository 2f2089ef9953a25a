//! Trial runs, on a real n8n.

mod command;
mod limits;
mod safety;
mod samples;
mod wrong;

use crate::support::{Recorder, Request, Sandbox, http, required};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use flowright::catalog::Catalog;
use flowright::diagnostic::Severity;
use flowright::message::UserId;
use flowright::redact::Secrets;
use flowright::trial::{self, Options, Report};
use flowright::workflow::compile::compile;
use serde_json::{Value, json};

/// With time to spare, since a busy machine must not fail a test.
fn sandbox(settings: &str) -> Sandbox {
    Sandbox::new().with_n8n().with_settings_file(&format!("[trial]\ntimeout_s = 120\n{settings}"))
}

fn planned(steps: Value) -> Value {
    let plan = serde_json::from_value(json!({ "name": "Test", "steps": steps })).unwrap();
    let compiled = compile(plan, Catalog::builtin());
    assert!(!compiled.diagnostics.iter().any(|it| it.is_error()), "{:?}", compiled.diagnostics);
    json!(compiled.workflow)
}

fn hook() -> Value {
    json!({"op": "webhook", "args": {"method": "POST"}})
}

async fn tried(workflow: &Value) -> Report {
    tried_in(&sandbox(""), workflow, Options::default()).await
}

async fn tried_in(sandbox: &Sandbox, workflow: &Value, options: Options) -> Report {
    let workflow = serde_json::from_value(workflow.clone()).unwrap();
    let services = sandbox.services().await;
    trial::run(&services, UserId::OPERATOR, &workflow, &Secrets::default(), &options).await
}

fn codes(report: &Report) -> Vec<(Severity, &str)> {
    report.diagnostics.iter().map(|it| (it.severity, &*it.code)).collect()
}

/// The real n8n, behind a proxy that keeps each request, and may answer webhook calls itself.
async fn watched_n8n(for_webhooks: Option<StatusCode>) -> Recorder {
    Recorder::answering(move |request: Request| async move {
        if let Some(status) = for_webhooks.filter(|_| request.path.starts_with("/webhook/")) {
            return status.into_response();
        }
        let url = required("FLOWRIGHT_TEST_N8N_URL") + &request.path;
        let call = http().request(request.method, url).headers(request.headers).body(request.body);
        let response = call.send().await.unwrap();
        (response.status(), response.bytes().await.unwrap()).into_response()
    })
    .await
}
