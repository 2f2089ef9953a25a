//! What one `auto` learns reaches the prompt of the next.

use crate::support::{Recorder, Sandbox, ScriptedModel, required};
use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

#[tokio::test]
async fn a_deploy_teaches_and_a_dry_run_does_not() {
    let model = ScriptedModel::start().await;
    let settings = "[trial]\nenabled = false\n[model]\nplanning = 'direct'";
    let sandbox = Sandbox::new().with_n8n().with_model(&model).with_settings_file(settings);
    let plan = |op: &str| {
        let steps = json!([{"op": "webhook", "args": {"path": "doorbell"}}, {"op": op, "args": {"text": "Ding dong"}}]);
        json!({ "name": "Doorbell", "steps": steps })
    };
    let mut told = Vec::new();
    for finish in ["--dry-run", "--no-activate", "--dry-run"] {
        let first = model.requests().len();
        model.say(plan("chime")).say(plan("respond"));
        let ran = sandbox.run(&["auto", "Answer /doorbell with a jingle", finish]).await;
        assert_eq!(ran.code, 0, "{ran:?}");
        let prompt = model.requests()[first].to_string();
        told.push((prompt.contains("Ding dong"), prompt.contains("chime")));
    }
    assert_eq!(told, [(false, false), (false, false), (true, true)]);
}

#[tokio::test]
async fn what_n8n_refuses_goes_back_to_the_model_and_into_the_next_prompt() {
    let n8n = Recorder::answering(async |request| {
        match request.method == "POST" && request.path.ends_with("/workflows") {
            true => (StatusCode::BAD_REQUEST, Json(json!({"message": "no bells"}))).into_response(),
            false => request.forward_to(&required("FLOWRIGHT_TEST_N8N_URL")).await,
        }
    })
    .await;
    let steps = json!([{"op": "webhook"}, {"op": "respond", "args": {"text": "Ding"}}]);
    let plan = json!({ "name": "Doorbell", "steps": steps }).to_string();
    let model = ScriptedModel::with_standing_answers(move |_| Some(plan.clone())).await;
    let sandbox = Sandbox::new().with_n8n().with("N8N_BASE_URL", &n8n.url).with_model(&model);
    let sandbox = sandbox.with_settings_file("[trial]\nenabled = false");
    let goal = "Answer /doorbell with a jingle";
    assert_eq!(sandbox.run(&["auto", goal]).await.code, 1);
    let told = |at: usize| model.requests()[at].to_string().contains("no bells");
    let next = model.requests().len();
    sandbox.run(&["auto", "--dry-run", goal]).await;
    assert_eq!([0, 1, next].map(told), [false, true, true]);
}
