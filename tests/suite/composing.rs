//! Plans, the compiler and autonomous mode.

mod auto;
mod edits;
mod operations;
mod properties;
mod running;
mod small_model;

use flowright::catalog::Catalog;
use flowright::plan::Pattern;
use flowright::workflow::check;
use flowright::workflow::compile::compile;

use flowright::workflow::Workflow;
use serde_json::{Value, json};

/// The workflow of some steps, which must compile and pass the checker.
fn compiled(steps: Value) -> Workflow {
    let plan = serde_json::from_value(json!({ "name": "Test", "steps": steps })).unwrap();
    let mut compiled = compile(plan, Catalog::builtin());
    compiled.diagnostics.extend(check::check(&compiled.workflow, Catalog::builtin()));
    compiled.diagnostics.retain(|diagnostic| diagnostic.is_error());
    assert_eq!(compiled.diagnostics, []);
    compiled.workflow
}

fn parameters(workflow: &Workflow, step: &str) -> Value {
    json!(workflow.node(step).unwrap().parameters)
}

#[test]
fn flat_arguments_reach_nested_parameters_and_set_their_switches() {
    let sheet = "https://docs.google.com/spreadsheets/d/1AbCdEf_2/edit#gid=77";
    let workflow = compiled(json!([
        {"op": "webhook", "args": {"method": "POST"}},
        {"op": "slack.message.post", "args": {"channel": "#ops", "text": "hi", "thread_ts": "17.5"}},
        {"op": "redis.set", "args": {"key": "k", "value": "{{pin}}", "ttl": "30"}},
        {"op": "googleSheets.sheet.append", "args": {"documentId": sheet, "sheetName": sheet, "columns": {"Pin": "{{pin}}"}}},
    ]));
    assert_eq!(
        parameters(&workflow, "Slack"),
        json!({
            "resource": "message", "operation": "post", "select": "channel", "text": "hi",
            "channelId": {"__rl": true, "mode": "name", "value": "#ops"},
            "otherOptions": {"includeLinkToWorkflow": false, "thread_ts": {"replyValues": {"thread_ts": 17.5}}},
        })
    );
    let pin = r#"={{ $("Webhook").first().json.body.pin }}"#;
    assert_eq!(
        parameters(&workflow, "Redis"),
        json!({"operation": "set", "key": "k", "value": pin, "expire": true, "ttl": 30})
    );
    let row = parameters(&workflow, "Google Sheets");
    assert_eq!(row["documentId"], json!({"__rl": true, "mode": "id", "value": "1AbCdEf_2"}));
    assert_eq!(row["sheetName"], json!({"__rl": true, "mode": "id", "value": "77"}));
    assert_eq!(row["columns"]["value"], json!({"Pin": pin}));
    assert_eq!(row["columns"]["schema"][0]["id"], "Pin");
    assert_eq!(row["options"]["cellFormat"], "RAW");
}

#[test]
fn values_in_sql_become_its_parameters() {
    let query = "select * from t where a = {{a}} and b like '%{{b}}%' and c = 'it''s'";
    let workflow = compiled(json!([
        {"op": "webhook", "args": {"method": "POST"}},
        {"op": "postgres.executeQuery", "args": {"query": query}},
    ]));
    let node = parameters(&workflow, "Postgres");
    assert_eq!(node["query"], "select * from t where a = $1 and b like $2 and c = 'it''s'");
    let values = r#"={{ [$json.body.a, ["%", $json.body.b, "%"].join("")] }}"#;
    assert_eq!(node["options"]["queryReplacement"], values);
}

#[test]
fn sub_nodes_hang_on_their_agent_and_an_operation_becomes_a_tool() {
    let workflow = compiled(json!([
        {"op": "chatTrigger"},
        {"op": "lmChatOpenAi"},
        {"op": "agent", "args": {"prompt": "{{chatInput}}"}},
        {"op": "memoryBufferWindow", "args": {"sessionKey": "{{sessionId}}"}},
        {"op": "gmail.message.getAll", "after": "Agent.tool"},
    ]));
    let into_agent = workflow.edges().filter(|edge| edge.to == "Agent").map(|edge| edge.kind);
    assert_eq!(
        into_agent.collect::<Vec<_>>(),
        ["main", "ai_languageModel", "ai_memory", "ai_tool"]
    );
    assert_eq!(workflow.nodes[3].parameters["sessionIdType"], "customKey");
    assert_eq!(workflow.nodes[4].type_name, "n8n-nodes-base.gmailTool");
}

#[test]
fn mistakes_in_a_plan_name_what_would_be_right() {
    let hook = json!({"op": "webhook", "args": {"method": "POST"}});
    for (step, code, alternative) in [
        (json!({"op": "slack.message.pots"}), "unknown-operation", "slack.message.post"),
        (json!({"op": "limit", "args": {"maxItem": 1}}), "unknown-argument", "maxItems"),
        (json!({"op": "limit", "args": {"keep": "last"}}), "invalid-argument", "lastItems"),
        (json!({"op": "respond", "after": "Webhok"}), "unknown-step", "Webhook"),
        (json!({"op": "respond", "after": "Webhook.false"}), "unknown-output", "error"),
    ] {
        let plan = serde_json::from_value(json!({"steps": [hook, step]})).unwrap();
        let found = compile(plan, Catalog::builtin()).diagnostics.remove(0);
        assert_eq!(
            (&*found.code, found.alternatives.iter().take(2).any(|it| it == alternative)),
            (code, true)
        );
    }
}

#[test]
fn schedules_say_what_was_asked() {
    for (args, rule) in [
        (
            json!({"every": "120 minutes"}),
            json!({"field": "hours", "hoursInterval": 2, "triggerAtMinute": 0}),
        ),
        (
            json!({"at": "7:05", "days": ["Sunday", "tue"]}),
            json!({"field": "weeks", "weeksInterval": 1, "triggerAtDay": [0, 2], "triggerAtHour": 7, "triggerAtMinute": 5}),
        ),
        (
            json!({"at": "18:00", "day": 28}),
            json!({"field": "months", "monthsInterval": 1, "triggerAtDayOfMonth": 28, "triggerAtHour": 18, "triggerAtMinute": 0}),
        ),
    ] {
        let workflow = compiled(json!([{"op": "schedule", "args": args}]));
        assert_eq!(parameters(&workflow, "Schedule"), json!({"rule": {"interval": [rule]}}));
    }
}

#[test]
fn every_built_in_pattern_compiles_to_a_sound_workflow() {
    let catalog = Catalog::builtin();
    let mut problems = Vec::new();
    for pattern in Pattern::builtin() {
        let mut compiled = compile(pattern.plan.clone(), catalog);
        compiled.diagnostics.extend(check::check(&compiled.workflow, catalog));
        compiled.diagnostics.extend(check::readiness(&compiled.workflow, catalog, true));
        problems
            .extend(compiled.diagnostics.iter().map(|it| format!("{}: {it}", pattern.plan.name)));
    }
    assert_eq!(problems, [""; 0]);
}

#[test]
fn a_constructor_is_not_taken_for_a_field() {
    let workflow = compiled(json!([
        {"op": "webhook", "args": {"method": "POST"}},
        {"op": "respond", "args": {"text": "{{new Date(due).getDay()}}"}},
    ]));
    let body = &parameters(&workflow, "Respond")["responseBody"];
    assert_eq!(body, "={{ new Date($json.body.due).getDay() }}");
}
