//! Every MCP tool.

use super::timed;
use crate::mcp::Mcp;
use crate::sample;
use crate::timings::Timings;
use serde_json::json;

pub async fn round(mcp: &mut Mcp, steps: usize, timings: &mut Timings) -> anyhow::Result<()> {
    let name = sample::new_name();
    let query = json!({ "query": sample::request(&name, steps) });
    let composed = timed(timings, "compose_workflow", mcp.compose(&name, steps)).await?;
    let (draft, file) = (&composed["draft"], &composed["workflow"]);
    let deploying =
        mcp.call("deploy_workflow", json!({ "workflow": draft, "activate": true }), "live");
    let id = timed(timings, "deploy_workflow", deploying).await?["id"].take();
    let it = json!({ "id": id });
    let calls = [
        ("generate_workflow_context", query.clone(), name.as_str()),
        ("search_n8n_nodes", query.clone(), "webhook"),
        ("list_workflow_patterns", query, "steps"),
        ("get_node_details", json!({ "n8nType": "slack", "full": steps > sample::SMALL }), "Slack"),
        ("check_workflow", json!({ "workflow": file }), r#""ok":true"#),
        ("try_workflow", json!({ "workflow": draft }), "assed"),
        ("edit_workflow", json!({ "workflow": id, "edits": sample::edits("Ahoy") }), "Ahoy"),
        ("undo_edit", it.clone(), "Ahoy"),
        ("list_workflows", json!({}), &name),
        ("get_workflow", it.clone(), &name),
        ("list_executions", it.clone(), "Invalid JSON"),
        ("deactivate_workflow", it.clone(), r#""off""#),
        ("activate_workflow", it.clone(), "live"),
        ("archive_workflow", it.clone(), "archived"),
        ("restore_workflow", it, r#""off""#),
    ];
    for (tool, arguments, expected) in calls {
        timed(timings, tool, mcp.call(tool, arguments, expected)).await?;
    }
    Ok(())
}
