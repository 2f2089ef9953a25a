//! Edits and undo, from the chat.

use super::{Live, api, bot, compiled, deploy, edited, greeter, in_n8n, revise};
use crate::conversation::bot::{Bot, Seen, new_greeting};
use crate::support::{Recorder, unique};
use flowright::message::Recipient;
use flowright::workflow::{Edge, MAIN, Node};
use reqwest::Method;
use serde_json::{Value, json};

async fn ask(bot: &Bot, edits: Value) -> Seen {
    bot.routes("edit", 1, "").say(edits);
    bot.member().say("have it do that differently").await
}

async fn greeting(bot: &Bot) -> Live {
    deploy(bot, "Greeter", greeter()).await
}

#[tokio::test]
async fn an_edit_is_previewed_tried_applied_and_undone() {
    let bot = bot().await;
    let (live, user) = (greeting(&bot).await, bot.member());
    let original = in_n8n(&live.record.id).await;

    let preview = ask(&bot, new_greeting("Bye, {{name}}!")).await;
    let preview = preview.has("Hello, ‹name›!").has("Bye, ‹name›!").has("passed a trial");
    assert_eq!(in_n8n(&live.record.id).await, original);
    bot.person(3).press(&preview, "Apply").await.has("out of date");
    user.say("yes").await.has("I changed Greeter");
    user.press(&preview, "Apply").await.has("out of date");
    live.comes_to_answer("Bye, Ana!").await;
    let mut expected = original.clone();
    expected["nodes"][1]["parameters"]["responseBody"] = "=Bye, {{ $json.body.name }}!".into();
    assert_eq!(in_n8n(&live.record.id).await, expected);

    bot.model.say(json!({ "edits": [{ "do": "rename", "to": "Farewell" }] }));
    user.say("/change call it Farewell").await.has("renamed to Farewell");
    user.say("yes").await.has("I changed Farewell");
    user.say("/versions").await.has("3.").has("call it Farewell");

    for (number, state) in [(2, expected), (1, original)] {
        let preview = user.say("/undo").await.has(&format!("back to version {number}"));
        user.press(&preview, "Apply").await.has("Greeter is back");
        assert_eq!(in_n8n(&live.record.id).await, state);
    }
    live.comes_to_answer("Hello, Ana!").await;
    user.say("/undo").await.has("no earlier version");
    bot.person(3).say(&format!("/undo {}", live.record.id)).await.has("no such workflow");
}

#[tokio::test]
async fn a_change_in_n8n_since_the_preview_stops_the_edit() {
    let bot = bot().await;
    let (live, user) = (greeting(&bot).await, bot.member());
    let preview = ask(&bot, new_greeting("Bye")).await;
    live.edit_in_n8n(true, |it| it["settings"]["executionTimeout"] = 77.into()).await;
    let theirs = in_n8n(&live.record.id).await;

    let stopped = user.press(&preview, "Apply").await.has("changed Greeter in n8n since");
    assert_eq!(in_n8n(&live.record.id).await, theirs);

    bot.model.say(new_greeting("Bye"));
    let preview = user.press(&stopped, "Start again from there").await;
    user.press(&preview, "Apply").await.has("I changed");
    assert_eq!(in_n8n(&live.record.id).await["settings"]["executionTimeout"], 77);
}

#[tokio::test]
async fn unfinished_changes_stay_in_the_editor_and_are_not_published() {
    let bot = bot().await;
    let (live, user) = (greeting(&bot).await, bot.member());
    live.edit_in_n8n(false, |it| it["nodes"][1]["parameters"]["responseBody"] = "Half".into())
        .await;
    let unfinished = in_n8n(&live.record.id).await;

    let preview = ask(&bot, new_greeting("Bye")).await.has("not published").lacks("Half");
    user.press(&preview, "Apply").await.has("I changed");
    live.comes_to_answer("Bye").await;
    assert_eq!(in_n8n(&live.record.id).await, unfinished);

    user.say("/deactivate Greeter").await.has("is off");
    user.say("/activate Greeter").await.has("changed in n8n's editor").has("Shall I turn");
    ask(&bot, new_greeting("So long")).await.has("turning it on will publish them");
}

#[tokio::test]
async fn what_n8n_refuses_to_publish_is_put_back() {
    let bot = bot().await;
    let live = greeting(&bot).await;
    live.edit_in_n8n(false, |it| {
        it["nodes"][1]["parameters"]["responseBody"] = "Half".into();
        it["settings"]["timezone"] = "DEFAULT".into();
    })
    .await;
    let before = in_n8n(&live.record.id).await;
    let deployer = bot.services.deployer().unwrap();
    let user = bot.member().id;

    // Only n8n can know that it lacks a community node.
    let base = deployer.base(user, &live.record.id).await.unwrap();
    let mut edited = base.workflow.clone();
    edited.name = "Renamed".into();
    edited.settings.insert("timezone".into(), "Asia/Tokyo".into());
    edited.nodes.push(Node::new("Extra", "n8n-nodes-absent.thing", 1.0));
    edited.connect(Edge { from: "Greet", kind: MAIN, output: 0, to: "Extra", input: 0 });
    let error = revise(&bot, &base, &edited).await.unwrap_err().to_string();

    assert!(error.starts_with("n8n refused"), "{error}");
    assert_eq!(in_n8n(&live.record.id).await, before);
    live.comes_to_answer("Hello, Ana!").await;
    assert_eq!(deployer.base(user, &live.record.id).await.unwrap().stamp, base.stamp);
}

#[tokio::test]
async fn secrets_credentials_and_the_chat_outlast_a_rename_a_removal_and_its_undo() {
    const KEY: &str = "k7Qw2Zr9Lm4Xc8Vb3Nt6";
    let (bot, service) = (bot().await, Recorder::start().await);
    let steps = json!([
        { "op": "webhook", "args": { "method": "POST" } },
        { "name": "Call", "op": "http", "args": { "url": service.url, "headers": { "X-Api-Key": KEY } } },
        { "name": "Tell", "op": "chat.send", "args": { "text": "{{Webhook.name}} called" } },
    ]);
    let (live, user) = (deploy(&bot, "Relay", steps).await, bot.member());
    let data = json!({ "name": "X-Team", "value": "ours" });
    let credential = json!({ "name": unique("team"), "type": "httpHeaderAuth", "data": data });
    let credential = api(Method::POST, "credentials", Some(credential)).await;
    live.edit_in_n8n(true, |it| {
        let call = &mut it["nodes"][1];
        call["parameters"]["authentication"] = "genericCredentialType".into();
        call["parameters"]["genericAuthType"] = "httpHeaderAuth".into();
        call["credentials"] =
            json!({ "httpHeaderAuth": { "id": credential["id"], "name": credential["name"] } });
    })
    .await;
    let original = in_n8n(&live.record.id).await;
    let (id, deployer) = (&live.record.id, bot.services.deployer().unwrap());

    let rename = json!({ "do": "rename", "step": "Webhook", "to": "Door" });
    let preview = ask(&bot, json!({ "edits": [rename] })).await;
    preview.has("Webhook is renamed to Door").lacks("Tell changes").lacks(KEY);
    assert!(!bot.prompts().contains(KEY));

    let base = deployer.base(user.id, id).await.unwrap();
    revise(&bot, &base, &edited(&base.workflow, json!([rename])).workflow).await.unwrap();
    let expected = original.to_string().replace(r#""Webhook""#, r#""Door""#);
    let expected = expected.replace(r#"\"Webhook\""#, r#"\"Door\""#);
    assert_eq!(in_n8n(id).await, serde_json::from_str::<Value>(&expected).unwrap());

    let base = deployer.base(user.id, id).await.unwrap();
    revise(
        &bot,
        &base,
        &edited(&base.workflow, json!([{ "do": "remove", "step": "Call" }])).workflow,
    )
    .await
    .unwrap();
    for _ in 0..2 {
        let (base, earlier) = deployer.earlier(user.id, id, None).await.unwrap().unwrap();
        revise(&bot, &base, &earlier).await.unwrap();
    }
    assert_eq!(in_n8n(id).await, original);
    api(Method::DELETE, &format!("credentials/{}", credential["id"].as_str().unwrap()), None).await;
}

#[tokio::test]
async fn an_edit_that_names_no_step_or_several_gets_a_question() {
    let bot = bot().await;
    let (live, user) = (greeting(&bot).await, bot.member());
    let before = in_n8n(&live.record.id).await;
    ask(&bot, json!({ "ask": ["Which of the two texts?"] })).await.has("Which of the two texts?");
    user.say("/cancel").await;

    let astray = json!({ "edits": [{ "do": "remove", "step": "Slack" }] });
    bot.routes("edit", 1, "").say(&astray).say(&astray).say(&astray);
    user.say("drop the Slack part").await.has("Which step do you mean").has("Greet");
    user.say("/deploy").await.has("not ready");
    assert_eq!(in_n8n(&live.record.id).await, before);
}

#[tokio::test]
async fn a_request_outlasts_the_question_which_workflow_is_meant() {
    let bot = bot().await;
    for name in ["Greeter north", "Greeter south"] {
        deploy(&bot, name, greeter()).await;
    }
    bot.routes("edit", 0, "greeter").say(new_greeting("Howdy"));
    let which = bot.member().say("make the greeter say Howdy").await.has("Which one?");
    bot.member().press(&which, "Greeter south").await.has("Greeter south").has("Howdy");
    assert!(bot.prompts().contains("Request: make the greeter say Howdy"));
}

#[tokio::test]
async fn a_step_that_waits_lifts_the_time_limit_and_undo_brings_it_back() {
    let bot = bot().await;
    let (live, user) = (greeting(&bot).await, bot.member());
    let original = in_n8n(&live.record.id).await;
    let wait = json!({ "do": "add", "op": "wait", "args": { "hours": 2 }, "after": "Greet" });
    ask(&bot, json!({ "edits": [wait] })).await.has("New step Wait").has("after step Greet");
    user.say("yes").await.has("I changed");
    assert!(in_n8n(&live.record.id).await["settings"]["executionTimeout"].as_u64().is_none());
    user.say("/undo").await;
    user.say("yes").await.has("is back");
    assert_eq!(in_n8n(&live.record.id).await, original);
}

#[tokio::test]
async fn only_the_warnings_own_button_publishes_changes_from_the_editor() {
    let bot = bot().await;
    let user = bot.member();
    user.draft("Saved").await;
    let saved = user.say("/save").await;
    let live = Live { record: user.workflows().await.remove(0), url: String::new() };
    live.edit_in_n8n(false, |it| it["nodes"][1]["parameters"]["responseBody"] = "Half".into())
        .await;
    let warning = user.press(&saved, "Turn on").await.has("changed in n8n's editor");
    user.press(&warning.has("Shall I turn"), "Turn on").await.has("Saved is live");
}

#[tokio::test]
async fn an_edits_failures_and_questions_stay_out_of_a_group() {
    let bot = bot().await;
    greeting(&bot).await;
    let user = bot.member().in_group();
    for answer in [json!({ "cannot": "Ana owes 12." }), json!({ "ask": ["Ana owes what?"] })] {
        bot.routes("edit", 1, "").say(answer);
        user.say("have it do that differently").await.has("direct message").lacks("Ana");
        bot.sent_to(Recipient::User(user.id)).await.has("Ana owes");
    }
}

#[test]
fn a_trigger_that_is_replaced_by_its_like_keeps_its_address() {
    let before = compiled("Greeter", greeter());
    let replace = json!([{ "do": "replace", "step": "Webhook", "op": "webhook", "args": { "method": "PUT" } }]);
    let after = edited(&before, replace).workflow;
    assert_eq!(after.nodes[0].parameters["httpMethod"], "PUT");
    assert_eq!(after.nodes[0].rest["webhookId"], before.nodes[0].rest["webhookId"]);
}

#[test]
fn a_query_without_an_equals_sign_goes_on_reading_the_same_step() {
    use crate::support::nodes::{chain, node};
    let query = json!({ "operation": "executeQuery", "query": "select {{ $json.body.id }}" });
    let workflow = serde_json::from_value(chain([node("Ask", "postgres", query)])).unwrap();
    let edits = json!([
        { "do": "add", "op": "http", "args": { "url": "https://shop.example/" }, "before": "Ask" },
        { "do": "rename", "step": "Start", "to": "Call" },
    ]);
    let after = edited(&workflow, edits).workflow;
    let expected = r#"select {{ $("Call").item.json.body.id }}"#;
    assert_eq!(after.node("Ask").unwrap().parameters["query"], expected);
}
