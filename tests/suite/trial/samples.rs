//! Right workflows: the samples reach every step, and nothing is found.

use super::{codes, hook, planned, sandbox, tried, tried_in};
use crate::support::{Recorder, Sandbox, eventually, http};
use flowright::diagnostic::Severity;
use flowright::plan::Pattern;
use flowright::trial::{Options, Recording, Report, Verdict};
use futures::StreamExt;
use serde_json::{Value, json};

async fn clean(workflow: &Value) -> Report {
    let report = tried(workflow).await;
    let seen = (report.verdict, codes(&report), report.not_reached.len());
    assert_eq!(seen, (Verdict::Passed, vec![], 0), "{report}\n{workflow}");
    report
}

#[tokio::test]
async fn every_built_in_pattern_runs_to_its_end() {
    let runs = async |pattern: &Pattern| {
        let report = tried(&planned(json!(pattern.plan.steps))).await;
        let seen = (report.verdict, report.not_reached.len());
        assert_eq!(seen, (Verdict::Passed, 0), "{}\n{report}", pattern.request);
    };
    futures::stream::iter(Pattern::builtin()).for_each_concurrent(4, runs).await;
}

#[tokio::test]
async fn braces_in_sql_are_evaluated_without_an_equals_sign() {
    let mut workflow = planned(json!([
        hook(),
        {"op": "postgres.executeQuery", "args": {"query": "DELETE FROM bins"}},
    ]));
    workflow["nodes"][1]["parameters"]["query"] =
        "DELETE FROM bins WHERE id = {{ $json.body.bin * 0 + 41 }}".into();
    let report = clean(&workflow).await;
    assert!(json!(report.cases[0].effects).to_string().contains("id = 41"), "{report}");
}

#[tokio::test]
async fn a_webhook_with_a_token_gets_its_claims() {
    let mut workflow = planned(json!([
        hook(),
        {"op": "respond", "args": {"text": "Hello {{$json.jwtPayload.sub.length > 0}}"}},
    ]));
    workflow["nodes"][0]["parameters"]["authentication"] = "jwtAuth".into();
    let report = clean(&workflow).await;
    assert_eq!(report.cases[0].response.as_ref().unwrap().body, "Hello true");
}

#[tokio::test]
async fn the_error_output_of_a_switch_is_no_dead_branch() {
    let workflow = planned(json!([
        hook(),
        {"op": "switch", "args": {"cases": {"low": "n < 3", "high": "n >= 3"}}},
        {"op": "respond", "args": {"text": "low"}},
        {"op": "respond", "args": {"text": "high"}, "after": "Switch.high"},
        {"op": "respond", "args": {"status": 500}, "after": "Switch.error"},
    ]));
    let report = tried(&workflow).await;
    assert_eq!((report.verdict, codes(&report)), (Verdict::Passed, vec![]), "{report}");
}

#[tokio::test]
async fn each_branch_shows_what_is_sent_and_answered() {
    let report = clean(&planned(json!([
        hook(),
        {"op": "if", "args": {"when": "!tag.startsWith('#') || headers['x-team'] != 'blue'"}},
        {"op": "respond", "args": {"status": 400, "text": "no tag"}},
        {"op": "switch", "args": {"cases": {"low": "n < 3", "gold": "n * price >= 900 && tag.endsWith('gold')"}}, "after": "If.false"},
        {"op": "respond", "args": {"text": "low {{n}}"}},
        {"name": "Tell", "op": "telegram.message.sendMessage", "args": {"chatId": "77", "text": "Gold for {{name}}"}, "after": "Switch.gold"},
        {"op": "respond", "args": {"status": 201, "json": {"tag": "{{tag}}"}}},
        {"name": "Call", "op": "http", "args": {"url": "http://127.0.0.1:9/{{name}}"}, "after": "Switch.else"},
        {"op": "respond", "args": {"status": 202, "json": "{{Call.stock}}"}},
        {"op": "respond", "args": {"status": 502, "text": "down"}, "after": "Call.error"},
    ])))
    .await;
    let mut statuses: Vec<_> =
        report.cases.iter().map(|case| case.response.as_ref().unwrap().status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 201, 202, 400, 502], "{report}");
    let text = report.to_string();
    for expected in [
        "Tell → Telegram: Send a text message",
        "Chat ID: 77",
        "Text: Gold for Sample name",
        "Call → GET http://127.0.0.1:9/Sample%20name",
        r##"The caller gets 201 {"tag":"#samplegold"}"##,
        "The reply of Call was made up, with: stock.",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
}

#[tokio::test]
async fn lists_are_followed_through_loops_joins_and_code() {
    let source = "const rows = []; for (const {json} of $input.all()) { const {age, kind} = json; \
                  rows.push({json: {label: kind.toUpperCase(), months: age * 12}}) } return rows";
    let report = clean(&planned(json!([
        {"op": "schedule", "args": {"every": "2 hours"}},
        {"name": "Pets", "op": "http", "args": {"url": "http://127.0.0.1:9/pets"}},
        {"name": "Ages", "op": "http", "args": {"url": "http://127.0.0.1:9/ages"}, "after": "Schedule"},
        {"op": "merge", "args": {"by": ["id", "pet"]}, "after": ["Pets", "Ages"]},
        {"op": "code", "args": {"js": source}},
        {"op": "filter", "args": {"when": "label.includes('CAT')"}},
        {"op": "loop", "args": {"size": 1}},
        {"op": "wait", "args": {"hours": 5}},
        {"name": "Save", "op": "http", "args": {"url": "http://127.0.0.1:9/save", "json": {"m": "{{months}}"}}},
        {"op": "collect", "after": "Loop.done"},
        {"name": "Done", "op": "http", "args": {"url": "http://127.0.0.1:9/done", "json": {"n": "{{items.length}}"}}},
    ])))
    .await;
    let done = report.cases[0].effects.last().unwrap();
    assert_eq!((&*done.node, &done.parameters["jsonBody"]), ("Done", &json!({"n": 2})), "{report}");
}

#[tokio::test]
async fn both_sides_of_a_choice_are_shown_and_a_made_up_reply_hides_no_input() {
    let workflow = planned(json!([
        {"op": "webhook", "args": {"method": "GET"}},
        {"op": "if", "args": {"when": "id"}},
        {"op": "http", "args": {"url": "http://127.0.0.1:9/{{id > 9 ? 'new' : 'old'}}"}},
        {"op": "respond", "args": {"text": "{{city}}"}},
        {"op": "respond", "args": {"status": 400}, "after": "If.false"},
    ]));
    let report = clean(&workflow).await;
    let text = report.to_string();
    assert!(text.contains("9/new") && text.contains("9/old"), "{text}");
    assert_eq!(report.cases[0].input, json!({"query": {"id": "10"}}), "{text}");
    let options = Options { input: Some(json!({"id": 1, "city": "Oslo"})), ..Options::default() };
    let own = tried_in(&sandbox(""), &workflow, options).await;
    assert_eq!(own.cases[0].response.as_ref().unwrap().body, "Oslo", "{own}");
}

#[tokio::test]
async fn a_made_up_header_or_time_causes_no_error() {
    let guarded = planned(json!([
        hook(),
        {"op": "if", "args": {"when": "headers['x-team'] == 'blue'"}},
        {"op": "noOp"},
        {"op": "code", "args": {"js": "throw new Error('who is ' + $input.first().json.body.id)"}, "after": "If.false"},
    ]));
    let options = Options { input: Some(json!({"id": 1})), ..Options::default() };
    let report = tried_in(&sandbox(""), &guarded, options).await;
    assert_eq!(report.verdict, Verdict::Passed, "{report}");

    let mut hourly = planned(json!([
        {"op": "schedule", "args": {"every": "1 hours"}},
        {"op": "set", "args": {"hour": "{{Hour}}"}},
    ]));
    hourly["nodes"][1]["parameters"]["assignments"]["assignments"][0]["type"] = "number".into();
    clean(&hourly).await;
}

#[tokio::test]
async fn a_loop_that_polls_is_no_fault() {
    let mut workflow = planned(json!([
        hook(),
        {"name": "Ask", "op": "http", "args": {"url": "http://127.0.0.1:9/job"}},
        {"op": "if", "args": {"when": "Ask.state == 'done'"}},
        {"op": "noOp"},
        {"name": "Pause", "op": "wait", "args": {"seconds": 30}, "after": "If.false"},
    ]));
    workflow["connections"]["Pause"] =
        json!({"main": [[{"node": "Ask", "type": "main", "index": 0}]]});
    clean(&workflow).await;
}

#[tokio::test]
async fn a_failure_is_an_error_only_on_data_that_was_given() {
    let source = "if ($input.first().json.body.code.length != 5) throw new Error('bad code'); return [{ok: true}]";
    let workflow = planned(json!([hook(), {"op": "code", "args": {"js": source}}]));
    let report = tried(&workflow).await;
    assert_eq!(codes(&report), [(Severity::Warning, "run-failed")]);
    assert_eq!(report.verdict, Verdict::Inconclusive);
    for (code, verdict) in [("12345", Verdict::Passed), ("1", Verdict::Failed)] {
        let options = Options { input: Some(json!({ "code": code })), ..Options::default() };
        assert_eq!(tried_in(&sandbox(""), &workflow, options).await.verdict, verdict);
    }
}

#[tokio::test]
async fn a_real_run_is_replayed_without_calling_the_service_again() {
    let service = Recorder::answering(async |_| {
        axum::response::IntoResponse::into_response(axum::Json(json!([{"cost": 4}, {"cost": 9}])))
    })
    .await;
    let summing = |field: &str| {
        let source =
            format!("return [{{sum: $input.all().map(it => it.json.{field}.toFixed(1)).join()}}]");
        planned(json!([
            hook(),
            {"op": "http", "args": {"url": format!("{}/prices", service.url)}},
            {"op": "code", "args": {"js": source}},
            {"op": "respond", "args": {"text": "{{$('Webhook').first().json.body.who}}: {{sum}}"}},
        ]))
    };
    let sandbox = sandbox("");
    let file = summing("price").to_string();
    let ran = sandbox.run_with_input(&["deploy", "-", "--activate", "--json"], &file).await;
    let deployed = &ran.json_lines()[0];
    let url = deployed["addresses"][0]["url"].as_str().unwrap();
    http().post(url).json(&json!({"who": "Ada"})).send().await.unwrap();
    let (n8n, id) = (Sandbox::real_n8n(), deployed["workflow_id"].as_str().unwrap());
    let run = eventually("the run", async || n8n.runs(id, 1).await.unwrap().pop()).await;
    let recorded = Some(Recording::of(&n8n.run_data(&run.id).await.unwrap()));
    let options = Options { recorded, ..Options::default() };

    let broken = tried_in(&sandbox, &summing("price"), options.clone()).await;
    assert_eq!(codes(&broken), [(Severity::Error, "run-failed")], "{broken}");
    let mended = tried_in(&sandbox, &summing("cost"), options).await;
    assert_eq!(mended.cases[0].response.as_ref().unwrap().body, "Ada: 4.0,9.0", "{mended}");
    assert_eq!(service.requests().len(), 1);
}
