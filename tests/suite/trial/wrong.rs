//! Workflows that pass the checker and are wrong all the same.

use super::{codes, hook, planned, tried};
use crate::support::nodes::{add, chain, code, condition, connect, node, set, with};
use flowright::catalog::Catalog;
use flowright::diagnostic::Severity::{self, Error, Warning};
use flowright::workflow::check::check;
use serde_json::{Value, json};

async fn exposes(workflow: Value, severity: Severity, code: &str, step: &str) {
    let mistakes = check(&serde_json::from_value(workflow.clone()).unwrap(), Catalog::builtin());
    assert!(!mistakes.iter().any(|it| it.is_error()), "the checker sees it: {mistakes:?}");
    let report = tried(&workflow).await;
    assert_eq!(codes(&report).first(), Some(&(severity, code)), "{report}");
    assert_eq!(report.diagnostics[0].node.as_deref(), Some(step), "{report}");
}

fn post(body: &str) -> Value {
    let url = "http://127.0.0.1:9/out";
    let parameters = json!({"method": "POST", "url": url, "sendBody": true, "specifyBody": "json", "jsonBody": body});
    node("Post", "httpRequest", parameters)
}

fn object(name: &str, value: &str) -> Value {
    let assignments = json!([{"name": "user", "value": value, "type": "any"}]);
    node(name, "set", json!({"assignments": {"assignments": assignments}}))
}

#[tokio::test]
async fn a_nested_field_that_is_never_there() {
    let user = object("User", "={{ {name: $json.body.name} }}");
    let workflow = chain([user, post("={{ {to: $json.user.email} }}")]);
    exposes(workflow, Error, "empty-value", "Post").await;
}

#[tokio::test]
async fn a_header_read_in_capitals() {
    let equals = json!({"type": "string", "operation": "equals"});
    let test = condition("Known", "={{ $json.headers['X-Team'] }}", equals, "blue".into());
    exposes(chain([test, post("{}")]), Error, "dead-branch", "Known").await;
}

#[tokio::test]
async fn text_compared_as_a_number() {
    let above = json!({"type": "number", "operation": "gt"});
    let test = condition("Big", "={{ $json.query.size }}", above, 9.into());
    exposes(chain([test, post("{}")]), Error, "run-failed", "Big").await;
}

#[tokio::test]
async fn conditions_that_rule_each_other_out() {
    let workflow = planned(json!([
        hook(),
        {"op": "if", "args": {"when": "total > 100"}},
        {"name": "Small", "op": "if", "args": {"when": "total < 50"}},
        {"op": "noOp"},
    ]));
    exposes(workflow, Warning, "dead-branch", "Small").await;
}

#[tokio::test]
async fn lower_case_compared_with_a_capital() {
    let test =
        json!({"name": "Urgent", "op": "if", "args": {"when": "level.toLowerCase() == 'High'"}});
    exposes(planned(json!([hook(), test, {"op": "noOp"}])), Warning, "dead-branch", "Urgent").await;
}

#[tokio::test]
async fn a_list_that_is_never_there() {
    let split = node("Each", "splitOut", json!({"fieldToSplitOut": "user.orders"}));
    let workflow = chain([object("User", "={{ {list: $json.body.orders} }}"), split, post("{}")]);
    exposes(workflow, Error, "no-items", "Each").await;
}

#[tokio::test]
async fn code_that_always_fails() {
    let source = "const days = {mon: 1}; return days.map(day => ({day}))";
    let workflow = chain([code("Days", "runOnceForAllItems", source)]);
    exposes(workflow, Error, "run-failed", "Days").await;
}

#[tokio::test]
async fn a_sum_that_is_not_a_number() {
    let source = "let total; for (const line of $input.first().json.body.lines) total += line.price; return [{json: {total}}]";
    exposes(chain([code("Sum", "runOnceForAllItems", source)]), Warning, "empty-value", "Sum")
        .await;
}

#[tokio::test]
async fn text_spliced_into_json_without_quotes() {
    let workflow = chain([post(r#"={"name": {{ $json.body.name }} }"#)]);
    exposes(workflow, Warning, "invalid-json", "Post").await;
}

#[tokio::test]
async fn an_object_written_into_a_message() {
    let body = "={{ {text: 'From ' + $json.body.user + ', ' + $json.body.user.city} }}";
    exposes(chain([post(body)]), Warning, "object-as-text", "Post").await;
}

#[tokio::test]
async fn the_request_read_from_a_reply() {
    let first = with(post("{}"), "name", "First");
    let workflow = chain([first, post("={{ {to: $json.body.email} }}")]);
    exposes(workflow, Warning, "assumed-field", "Post").await;
}

#[tokio::test]
async fn a_branch_that_never_answers() {
    let workflow = planned(json!([
        hook(),
        {"op": "if", "args": {"when": "email"}},
        {"op": "respond", "args": {"text": "ok"}},
        {"op": "noOp", "after": "If.false"},
    ]));
    exposes(workflow, Warning, "no-response", "Webhook").await;
}

#[tokio::test]
async fn one_message_sent_for_every_item() {
    let workflow = planned(json!([
        hook(),
        {"op": "split", "args": {"list": "orders"}},
        {"name": "Tell", "op": "telegram.message.sendMessage", "args": {"chatId": "1", "text": "Done"}},
    ]));
    exposes(workflow, Warning, "repeated-message", "Tell").await;
}

#[tokio::test]
async fn a_loop_with_no_way_out() {
    let workflow = add(chain([set("One", "1"), set("Two", "2")]), node("Aside", "noOp", json!({})));
    let report = tried(&connect(workflow, ("Two", 0), "main", ("One", 0))).await;
    assert_eq!(codes(&report), [(Error, "endless-loop")], "{report}");
    assert_eq!(report.not_reached, ["Aside"]);
}

#[tokio::test]
async fn failing_code_whatever_its_name_and_words() {
    let script = "const preliminary = null; return preliminary.map(it => it)";
    let workflow = chain([code("Sum  up ", "runOnceForAllItems", script)]);
    exposes(workflow, Error, "run-failed", "Sum  up ").await;
}
