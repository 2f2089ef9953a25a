//! Learned patterns, known issues, the circuit breaker and `eval`.

mod eval;
mod lessons;
mod patterns;
mod wiring;

use flowright::catalog::Catalog;
use flowright::message::UserId;
use flowright::plan::Plan;
use flowright::redact::Secrets;
use flowright::services::Services;
use flowright::store::{Intent, State, Version, WorkflowRecord};
use flowright::workflow::compile::compile;
use serde_json::{Value, json};

fn user(id: u64) -> UserId {
    format!("telegram:{id}").parse().unwrap()
}

fn plan(steps: Value) -> Plan {
    serde_json::from_value(json!({ "name": "Test", "steps": steps })).unwrap()
}

fn slack_plan() -> Plan {
    plan(json!([
        {"op": "webhook", "args": {"method": "POST"}},
        {"name": "Tell", "op": "slack.message.post", "args": {"channelId": "#kiln", "text": "{{degrees}}"}},
    ]))
}

/// A workflow as the store holds it after a deploy.
async fn recorded(services: &Services, owner: UserId, plan: &Plan) -> WorkflowRecord {
    let (id, now) = (crate::support::unique("workflow"), chrono::Utc::now());
    let name = plan.name.clone();
    let intent =
        Intent { marker: id.clone(), owner, key: id.clone(), name: name.clone(), started_at: now };
    let record = WorkflowRecord {
        id,
        owner,
        name,
        summary: String::new(),
        state: State::On,
        updated_at: now,
    };
    let workflow = compile(plan.clone(), Catalog::builtin()).workflow;
    let version = Version { workflow, secrets: Secrets::default(), n8n_version: None };
    services.store.record_intent(&intent).await.unwrap();
    services.store.fulfil_intent(&intent, &record, &version, None).await.unwrap();
    record
}
