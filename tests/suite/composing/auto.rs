//! `flowright auto`, with a scripted model.

use crate::support::{Sandbox, ScriptedModel, completion, http, unique};
use serde_json::{Value, json};

fn hook_then(step: Value) -> Value {
    json!({"name": "Test", "steps": [{"op": "webhook", "args": {"method": "POST", "path": "in"}}, step]})
}

async fn dry_run(model: &ScriptedModel, goals: &[&str]) -> Vec<Value> {
    let arguments = [&["auto", "--dry-run", "--json"], goals].concat();
    Sandbox::new().with_model(model).run(&arguments).await.json_lines()
}

fn last_turn(request: &Value) -> &str {
    request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
}

#[tokio::test]
async fn a_goal_becomes_a_webhook_that_answers() {
    let (model, path) = (ScriptedModel::start().await, unique("auto"));
    model.say(json!({"name": "Echo", "steps": [
        {"op": "webhook", "args": {"method": "GET", "path": path}},
        {"op": "respond", "args": {"text": "{{word}}!"}},
    ]}));
    let sandbox = Sandbox::new().with_n8n().with_model(&model);
    let ran = sandbox.run(&["auto", "--json", &format!("GET /{path} shouts the word")]).await;
    let result = &ran.json_lines()[0];
    assert_eq!(
        (ran.code, &result["active"], &result["usage"]["calls"]),
        (0, &json!(true), &json!(1))
    );
    let url = format!("{}?word=hey", result["addresses"][0]["url"].as_str().unwrap());
    assert_eq!(http().get(url).send().await.unwrap().text().await.unwrap(), "hey!");
}

#[tokio::test]
async fn a_mistake_goes_back_with_the_card_of_its_operation() {
    let model = ScriptedModel::start().await;
    model.say(hook_then(
        json!({"op": "slack.message.post", "args": {"channel": "#ops", "wording": "hi"}}),
    ));
    model.say(hook_then(
        json!({"op": "slack.message.post", "args": {"channel": "#ops", "text": "hi"}}),
    ));
    let results = dry_run(&model, &["POST /in says hi in Slack's #ops"]).await;
    assert_eq!(results[0]["ok"], true);
    let requests = model.requests();
    let complaint = last_turn(&requests[1]);
    assert!(
        complaint.contains("no argument `wording`") && complaint.contains("slack.message.post("),
        "{complaint}"
    );
}

#[tokio::test]
async fn an_invented_address_becomes_a_question() {
    let model = ScriptedModel::start().await;
    let plan = hook_then(
        json!({"op": "gmail.message.send", "args": {"sendTo": "boss@firm.example", "subject": "a", "message": "b"}}),
    );
    model.say(&plan).say(&plan);
    let results = dry_run(&model, &["POST /in mails my boss with Gmail"]).await;
    assert_eq!(results[0]["ok"], false);
    assert_eq!(
        results[0]["questions"],
        json!([r#"Which email address should the step "Gmail" use?"#])
    );
}

#[tokio::test]
async fn a_value_that_was_given_must_be_used() {
    let model = ScriptedModel::start().await;
    model.say(hook_then(json!({"op": "http", "args": {"url": "http://127.0.0.1:9/other"}})));
    model.say(hook_then(json!({"op": "http", "args": {"url": "http://127.0.0.1:9/p/{{id}}"}})));
    let results = dry_run(&model, &["POST /in with id 4 fetches http://127.0.0.1:9/p/4."]).await;
    assert!(
        last_turn(&model.requests()[1]).contains("`http://127.0.0.1:9/p/4`, but no step uses it")
    );
    assert_eq!(results[0]["ok"], true);
    assert!(!results[0]["diagnostics"].to_string().contains("unused-value"));
}

#[tokio::test]
async fn a_secret_reaches_the_workflow_but_not_the_model() {
    let (model, key) = (ScriptedModel::start().await, "ghp_0123456789abcdefghijABCDEFGHIJ012345");
    model.say(hook_then(json!({"op": "if", "args": {"when": "key == '__SECRET_1__'"}})));
    let results = dry_run(&model, &[&format!("POST /in checks that key is {key}")]).await;
    assert!(results[0]["workflow"].to_string().contains(key));
    assert!(!json!(model.requests()).to_string().contains(key));
}

#[tokio::test]
async fn each_failure_names_its_cause_and_the_batch_goes_on() {
    let model = ScriptedModel::start().await;
    model.say(json!({"cannot": "it has no arms"}));
    model.reply(completion(r#"{"steps": ["#, "length"));
    model.say(json!({"keywords": []})).say(json!({"ask": "Automate what?"}));
    let results = dry_run(&model, &["  ", "/in bakes a cake", "/in is long", "zzz"]).await;
    assert!(results.iter().all(|result| result["ok"] == false && result["workflow"].is_null()));
    assert_eq!(results[0]["usage"]["calls"], 0);
    assert_eq!(results[1]["diagnostics"][0]["message"], "n8n cannot do that: it has no arms");
    assert!(results[2]["diagnostics"][0]["message"].as_str().unwrap().contains("cut off"));
    assert_eq!(results[3]["questions"], json!(["Automate what?"]));
}

#[tokio::test]
async fn what_a_trial_finds_goes_back_to_the_model() {
    let model = ScriptedModel::start().await;
    let answering = |code: &str| {
        let mut plan = hook_then(json!({"op": "code", "args": {"js": code}}));
        plan["steps"]
            .as_array_mut()
            .unwrap()
            .push(json!({"op": "respond", "args": {"text": "hi"}}));
        plan
    };
    model.say(answering("const rows = []; return [{json: {first: rows[0].name}}];"));
    model.say(answering("return [{json: {first: 1}}];"));
    let sandbox = Sandbox::new().with_n8n().with_model(&model);
    let ran = sandbox.run(&["auto", "--dry-run", "--json", "POST /in says hi"]).await;
    let result = &ran.json_lines()[0];
    assert_eq!((&result["ok"], &result["usage"]["calls"]), (&json!(true), &json!(2)), "{result}");
    assert!(last_turn(&model.requests()[1]).contains("reading 'name'"));
    assert_eq!(result["trial"]["cases"][0]["response"]["body"], "hi");
}
