//! What one `auto` learns reaches the prompt of the next.

use crate::support::{Sandbox, ScriptedModel};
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
