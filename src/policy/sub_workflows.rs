//! Calls to other workflows, by id or written inline.

use super::{Concern, Context, Kind, Review, family, review_at};
use crate::workflow::{Node, Workflow, strings};
use serde_json::Value;

const MAX_DEPTH: usize = 4;
const INLINE: &str = "parameters.workflowJson";

pub(super) fn error_workflow(workflow: &Workflow, context: &Context<'_>) -> Option<Concern> {
    let id = workflow.settings.get("errorWorkflow")?;
    let is_unset = id.is_null() || id == "" || id == "DEFAULT";
    (!is_unset && !is_own(id, context)).then(|| Concern {
        kind: Kind::OtherWorkflow,
        node: None,
        path: "settings.errorWorkflow".into(),
        reason: "hands its errors to a workflow that is not its owner's".into(),
        host: None,
    })
}

pub(super) fn review(it: &mut Review<'_>) {
    if !matches!(family(it.node), "executeWorkflow" | "toolWorkflow" | "retrieverWorkflow") {
        return;
    }
    let given = |name: &str| it.node.parameters.get(name).unwrap_or(&Value::Null);
    if it.is_left_at("source", "database") {
        let id = given("workflowId");
        if !is_own(id.get("value").unwrap_or(id), it.context) {
            let reason = "calls a workflow that is not its owner's";
            it.raise(Kind::OtherWorkflow, "parameters.workflowId", reason);
        }
    } else if given("source") != "parameter" {
        it.raise(Kind::OtherWorkflow, "parameters.source", "loads a workflow from a file or a URL");
    } else if let Some(inner) = written_out(given("workflowJson")).filter(|_| it.depth < MAX_DEPTH)
    {
        inline(it, &inner);
    } else {
        it.raise(Kind::OtherWorkflow, INLINE, "runs an inline workflow that cannot be reviewed");
    }
}

fn is_own(id: &Value, context: &Context<'_>) -> bool {
    context.own_workflows.iter().any(|own| id == own)
}

/// The workflow, unless expressions have a say in what it is.
fn written_out(value: &Value) -> Option<Workflow> {
    if strings(value).any(|text| text.starts_with('=')) {
        return None;
    }
    let parsed = value.as_str().map_or_else(|| Ok(value.clone()), serde_json::from_str);
    serde_json::from_value(parsed.ok()?).ok()
}

fn inline(it: &mut Review<'_>, inner: &Workflow) {
    // A deploy binds the credentials of the outer nodes only, and n8n honours these as written.
    let names_one = |node: &Node| {
        node.rest
            .get("credentials")
            .is_some_and(|all| all.as_object().is_none_or(|it| !it.is_empty()))
    };
    if inner.nodes.iter().any(names_one) {
        let reason = "runs an inline workflow that chooses its own credentials";
        it.raise(Kind::SharedCredential, INLINE, reason);
    }
    for concern in review_at(it.depth + 1, inner, it.catalog, it.context) {
        let reason = format!("runs an inline workflow that {}", concern.reason);
        it.raise_about(concern.host.as_deref(), concern.kind, INLINE, reason);
    }
}
