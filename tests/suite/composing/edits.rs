//! Edit operations.

use super::{compiled, parameters};
use flowright::catalog::Catalog;
use flowright::workflow::{Workflow, check, edit};
use serde_json::{Value, json};

fn edited(workflow: &Workflow, edits: Value) -> Workflow {
    let mut result =
        edit::apply(workflow, serde_json::from_value(edits).unwrap(), Catalog::builtin());
    result.diagnostics.extend(check::check(&result.workflow, Catalog::builtin()));
    result.diagnostics.retain(|diagnostic| diagnostic.is_error());
    assert_eq!(result.diagnostics, []);
    result.workflow
}

fn wires(workflow: &Workflow) -> Vec<String> {
    let mut wires: Vec<_> =
        workflow.edges().map(|it| format!("{}.{} {}", it.from, it.output, it.to)).collect();
    wires.sort();
    wires
}

fn router() -> Workflow {
    compiled(json!([
        {"op": "webhook", "args": {"method": "POST", "path": "size"}},
        {"op": "switch", "args": {"cases": {"big": "n > 9"}}},
        {"name": "Big", "op": "respond", "args": {"text": "{{n}} is big"}},
        {"name": "Other", "op": "respond", "args": {"text": "other"}, "after": "Switch.else"},
    ]))
}

#[test]
fn a_new_time_keeps_the_days() {
    let before = compiled(json!([{"op": "schedule", "args": {"at": "09:00", "days": ["mon"]}}]));
    let mut expected = before.clone();
    expected.nodes[0].parameters["rule"]["interval"][0]["triggerAtHour"] = 10.into();
    let after =
        edited(&before, json!([{"do": "set", "step": "Schedule", "args": {"at": "10:00"}}]));
    assert_eq!(after, expected);
}

#[test]
fn branches_stay_with_their_cases() {
    let after = edited(
        &router(),
        json!([
            {"do": "set", "step": "Switch", "args": {"cases": {"huge": "n > 99", "big": "n > 9"}}},
            {"do": "add", "name": "Huge", "op": "respond", "args": {"text": "huge"}, "after": "Switch.huge"},
        ]),
    );
    assert_eq!(
        wires(&after),
        ["Switch.0 Huge", "Switch.1 Big", "Switch.2 Other", "Webhook.0 Switch"]
    );
}

#[test]
fn later_steps_keep_their_fields_when_one_is_put_before_them_or_renamed() {
    let after = edited(
        &router(),
        json!([
            {"do": "add", "op": "http", "args": {"url": "http://127.0.0.1:9/"}, "before": "Switch"},
            {"do": "rename", "step": "Webhook", "to": "It's \"in\""},
        ]),
    );
    assert_eq!(
        parameters(&after, "Big")["responseBody"],
        r#"={{ $("It's \"in\"").item.json.body.n }} is big"#
    );
    assert_eq!(wires(&after)[..2], ["It's \"in\".0 Request", "Request.0 Switch"]);
}

#[test]
fn removing_the_last_response_lets_the_webhook_answer_by_itself() {
    let before = compiled(json!([
        {"op": "webhook", "args": {"method": "GET"}},
        {"op": "respond"},
        {"op": "wait", "args": {"seconds": 1}},
    ]));
    let after = edited(&before, json!([{"do": "remove", "step": "Respond"}]));
    assert_eq!(wires(&after), ["Webhook.0 Wait"]);
    assert_eq!(parameters(&before, "Webhook")["responseMode"], "responseNode");
    assert_eq!(parameters(&after, "Webhook").get("responseMode"), None);
}
