//! Workflows that look odd but work, and so must get no error.

use super::{add, agent, chain, code, condition, connect, errors, node, set, with};
use flowright::catalog::Catalog;
use flowright::workflow::{Workflow, check};
use serde_json::{Value, json};

pub fn cases() -> Vec<Value> {
    let pass = |name| node(name, "noOp", json!({}));
    let looped =
        add(chain([node("Loop", "splitInBatches", json!({})), pass("Done")]), pass("Body"));
    let looped = connect(looped, ("Loop", 1), "main", ("Body", 0));
    let failing = chain([with(set("Try", "a"), "onError", "continueErrorOutput")]);
    let failing = add(failing, set("Catch", "={{ $json.error }}"));
    let tool = node("Tool", "httpRequestTool", json!({"url": "={{ $fromAI('url') }}"}));
    let with_tool =
        add(agent(json!({"promptType": "define", "text": "={{ $json.body.q }}"})), tool);
    let query = json!({"operation": "executeQuery", "query": "select {{ $json.body.n }}"});
    let is_true = json!({"type": "boolean", "operation": "true", "singleValue": true});
    vec![
        chain([set("Placeholder", "Dear {{name}}, you owe $5.50 {for now}")]),
        chain([set(
            "Page",
            "<script>$(() => { $('#a').hide() }); f(`${json.a}`)</script> {{ Math.round(price) }}",
        )]),
        chain([node(
            "Own format",
            "dateTime",
            json!({"operation": "formatDate", "date": "={{ $now }}", "format": "=yyyy_MM"}),
        )]),
        chain([set("Fallback", "={{ $json.name ?? $json.body.name }}")]),
        chain([set("Own method", "={{ ({twice: n => n * 2}).twice(2) }}")]),
        chain([set("Misspelt by its source", "={{ $json.body.box['lenght'] }}")]),
        chain([node("Query", "postgres", query)]),
        chain([condition("Unary", "={{ $json.body.ok }}", is_true, json!(""))]),
        chain([code("Sloppy", "runOnceForAllItems", "total = 0; typeof fetch; return {total}")]),
        chain([code("Adds", "runOnceForEachItem", "$json.n = 1; return {twice: $json.n * 2}")]),
        chain([with(node("Disabled", "httpRequest", json!({})), "disabled", true)]),
        add(chain([pass("Used")]), set("Parked", "={{ $json.a }}")),
        connect(looped, ("Body", 0), "main", ("Loop", 0)),
        connect(failing, ("Try", 1), "main", ("Catch", 0)),
        connect(with_tool, ("Tool", 0), "ai_tool", ("Agent", 0)),
        json!({"nodes": [set("Copied", "={{ $json.a }}")]}),
    ]
}

#[test]
fn none_gets_an_error() {
    for workflow in cases() {
        assert_eq!(errors(&workflow), [], "{workflow}");
    }
}

#[test]
fn only_readiness_asks_for_a_name_and_a_trigger() {
    let manual = json!({"nodes": [node("Click", "manualTrigger", json!({}))]});
    assert_eq!(errors(&manual), []);
    let codes = |workflow: Value, publish| {
        let workflow: Workflow = serde_json::from_value(workflow).unwrap();
        let found = check::readiness(&workflow, Catalog::builtin(), publish);
        found.into_iter().map(|it| it.code).collect::<Vec<_>>()
    };
    assert_eq!(codes(manual.clone(), false), ["missing-name"]);
    assert_eq!(
        codes(with(manual, "name", "é".repeat(129)), true),
        ["long-name", "missing-trigger"]
    );
    assert!(codes(chain([]), true).is_empty());
}
