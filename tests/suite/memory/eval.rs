//! `flowright eval`, with a scripted model and a real n8n.

use crate::support::{Sandbox, ScriptedModel};
use futures::StreamExt;
use serde_json::{Value, json};

fn sandbox(model: &ScriptedModel) -> Sandbox {
    let settings = "[trial]\ntimeout_s = 120\n[model]\nplanning = 'direct'";
    Sandbox::new().with_model(model).with_settings_file(settings)
}

fn answer(steps: Value) -> Value {
    json!({ "name": "Test", "steps": steps })
}

fn tides(metres: &str) -> Value {
    let body = json!({"place": "{{harbour.toUpperCase()}}", "metres": metres});
    answer(json!([
        {"op": "schedule", "args": {"at": "05:10"}},
        {"op": "http", "args": {"url": "https://sea.example.com/today"}},
        {"op": "http", "args": {"method": "PUT", "url": "https://board.example.com/tide", "json": body}},
    ]))
}

fn stages(goal: &Value) -> Value {
    ["json", "plan", "check", "accepted", "works"].map(|stage| goal[stage].clone()).into()
}

#[tokio::test]
async fn each_model_is_scored_at_the_stage_that_it_reaches() {
    let model = ScriptedModel::start().await;
    model.say(tides("{{height_cm / 100}}")).say(tides("{{height_cm * 100}}"));
    model.say(answer(json!([{"op": "sail"}]))).say("no JSON");
    let mut arguments = vec!["eval", "--only", "tides", "--without", "repair,retry", "--json"];
    arguments.extend(["right", "wrong", "lost", "mute"].into_iter().flat_map(|it| ["--model", it]));
    let ran = sandbox(&model).with_n8n().run(&arguments).await;
    let rounds = ran.json_lines().remove(0);
    let reached: Vec<_> = (0..4).map(|at| stages(&rounds[at]["goals"][0])).collect();
    let up_to = |passed| json!((0..5).map(|stage| stage < passed).collect::<Vec<_>>());
    assert_eq!(reached, [5, 4, 1, 0].map(up_to), "{ran:?}");
    assert_eq!(
        (&rounds[1]["model"], &rounds[1]["summary"]["falsely_ok"]),
        (&json!("wrong"), &json!(1))
    );
    assert_eq!(rounds[0]["summary"]["median_output_tokens"], 10.0);
}

#[tokio::test]
async fn feedback_tells_the_second_round_the_mistakes_of_the_first() {
    let model = ScriptedModel::start().await;
    let hook = json!({"op": "webhook", "args": {"path": "bell"}});
    model.say(answer(json!([hook, {"op": "chime"}]))).say(answer(json!([hook, {"op": "noOp"}])));
    let sandbox = sandbox(&model);
    sandbox.write("goals.txt", "\u{feff}Do nothing when /bell is called\r\n\r\n");
    let ran = sandbox.run(&["eval", "goals.txt", "--without", "repair", "--feedback"]).await;
    let told: Vec<_> = model.requests().iter().map(|it| it.to_string().contains("chime")).collect();
    assert_eq!(told, [false, true], "{ran:?}");
    let rows: Vec<_> = ran.stdout.lines().skip(2).map(|row| row.replace(' ', "")).collect();
    assert!(rows[0].starts_with("|scripted|withoutrepair|1|1|0|0|-|-|"), "{ran:?}");
    assert!(rows[1].starts_with("|scripted|withoutrepair,withfeedback|1|1|1|1|-|-|"), "{ran:?}");
    assert_eq!(sandbox.run(&["stats", "--json"]).await.json_lines()[0]["known_issues"], 0);
}

#[tokio::test]
async fn every_built_in_goal_can_be_met() {
    let solutions: Value = serde_json::from_str(include_str!("solutions.json")).unwrap();
    let solutions = &solutions;
    let met = async |goal: flowright::eval::Goal| {
        let model = ScriptedModel::start().await;
        model.say(answer(solutions[&goal.id].clone()));
        let arguments = ["eval", "--only", &goal.id, "--without", "repair", "--json"];
        let ran = sandbox(&model).with_n8n().run(&arguments).await;
        let scored = &ran.json_lines()[0][0]["goals"][0];
        (scored["works"] != true || scored["ok"] != true).then(|| scored.to_string())
    };
    let goals = futures::stream::iter(flowright::eval::Goal::builtin());
    let missed: Vec<_> = goals.map(met).buffered(3).filter_map(async |it| it).collect().await;
    assert!(missed.is_empty(), "{missed:#?}");
}

#[tokio::test]
async fn bad_goals_are_named() {
    let sandbox = sandbox(&ScriptedModel::start().await);
    sandbox.write("typo.jsonl", "A goal\n{\"goal\": \"x\", \"checks\": [{\"send\": []}]}");
    sandbox.write("empty.jsonl", "");
    for (arguments, said) in [
        (&["eval", "typo.jsonl"][..], "line 2: unknown field `send`"),
        (&["eval", "empty.jsonl"], "no goals"),
        (&["eval", "--only", "tide"], "no goal has the id tide"),
    ] {
        let ran = sandbox.run(arguments).await;
        assert!(ran.code != 0 && ran.stderr.contains(said), "{ran:?}");
    }
}
