//! From a request to a workflow that runs, and all that can go wrong on the way.

use super::bot::{Bot, greeter, new_greeting};
use crate::support::{Recorder, Server, completion, http};
use serde_json::json;

#[tokio::test]
async fn request_question_answer_preview_change_confirm() {
    let bot = Bot::start().await;
    let user = bot.member();

    bot.model.say(json!({ "ask": ["Which greeting?"] }));
    let question = user.say("When someone calls my webhook, greet them by their name").await;
    assert!(question.has("Which greeting?").reply.expects_answer);

    bot.routes("answer", 0, "").say(greeter("Greeter"));
    let preview = user.say("A plain hello").await.has("Hello, ‹name›!").has("?name=example");
    assert!(preview.reply.diagram.is_some());
    assert!(bot.model.requests().last().unwrap().to_string().contains("A plain hello"));

    bot.routes("change", 0, "").say(new_greeting("Howdy, {{name}}!"));
    let changed = user.say("yes, but say Howdy").await.has("Howdy, ‹name›!");
    let trigger = |seen: &super::bot::Seen| seen.reply.diagram.clone().unwrap().nodes.remove(0);
    assert_eq!(trigger(&preview), trigger(&changed));
    assert!(user.workflows().await.is_empty());

    let done = user.say("yes").await.has("Greeter is live").has("/workflow/").has("curl");
    let answer = http().get(done.address()).query(&[("name", "Ana")]).send().await.unwrap();
    assert_eq!(answer.text().await.unwrap(), "Howdy, Ana!");
    user.say("/deploy").await.has("There is no draft");
    assert_eq!(bot.model.unused(), 0);
}

#[tokio::test]
async fn a_schedule_fires() {
    let (bot, service) = (Bot::start().await, Recorder::start().await);
    let user = bot.member();
    user.say("/timezone Europe/Berlin").await;
    bot.model.say(json!({ "name": "Ticker", "steps": [
        { "op": "schedule", "args": { "every": "5 seconds" } },
        { "op": "http", "args": { "url": service.url } },
    ]}));
    let preview = user.say(&format!("/new Call {} every 5 seconds", service.url)).await;
    user.press(&preview.has("Next runs").has(&service.url), "Deploy")
        .await
        .has("first run is due")
        .lacks("live");
    service.wait_for(1).await;
}

#[tokio::test]
async fn the_time_zone_is_asked_for_once() {
    let bot = Bot::start().await;
    let user = bot.member();
    let plan = json!({ "name": "Reminder", "steps": [
        { "op": "schedule", "args": { "at": "09:00", "days": ["mon"] } },
        { "op": "chat.send", "args": { "text": "Send the report" } },
    ]});
    bot.model.say(&plan);
    user.say("Remind me here every Monday at 9 to send the report").await.has("time zone");
    user.say("/deploy").await.has("not ready");

    bot.routes("answer", 0, "").say(json!({ "zone": "Europe/Berlinn" }));
    user.say("near Potsdam").await.has("could not tell");
    let preview = user.say("berlin").await.has("every Monday at 09:00 (Europe/Berlin)");
    let preview = preview.has("posts in this chat").has("Text: Send the report");
    assert_eq!(preview.text.matches("Mon 20").count(), 3);

    bot.model.say(&plan);
    user.say("/new The same once more").await.has("Europe/Berlin").has("Shall I deploy");
}

#[tokio::test]
async fn a_question_is_not_asked_twice() {
    let bot = Bot::start().await;
    let user = bot.member();
    for _ in 0..8 {
        bot.model.say(json!({ "ask": ["Which greeting?"] }));
    }
    user.say("/new Greet people").await.has("Which greeting?");
    user.say("/change whichever").await.has("not enough yet").lacks("Which greeting?");
}

#[tokio::test]
async fn a_failed_request_or_change_leaves_the_draft() {
    let bot = Bot::start().await;
    let user = bot.member();
    let preview = user.draft("First").await;

    bot.model.say(json!({ "cannot": "It has no oven." }));
    user.say("/new Bake a cake")
        .await
        .has("n8n cannot do that: It has no oven.")
        .has("Draft: First");
    bot.model.reply(completion("{\"edits\":[", "length"));
    user.say("/change Much longer").await.has("cut off").has("Draft: First");
    for _ in 0..=bot.services.settings.retries.format {
        bot.model.say("la la la");
    }
    user.say("/new Something else").await.has("could not be understood").has("Draft: First");
    user.say("").await.has("Draft: First");

    user.press(&preview, "Deploy").await.has("First is live");
}

#[tokio::test]
async fn what_is_down_or_unset_is_named_and_the_draft_survives() {
    let bot = Bot::with(|sandbox| sandbox.with("N8N_API_KEY", "wrong-key-for-this-test")).await;
    bot.member().draft("Kept").await;
    bot.member().say("yes").await.has("N8N_API_KEY").has("Your draft is as it was");
    bot.member().say("/show").await.has("Draft: Kept");

    let stopped = Server::stopped_url();
    let bot = Bot::with(|sandbox| sandbox.with("OPENAI_BASE_URL", stopped)).await;
    bot.member().say("hello there").await.has("cannot be reached");
    bot.member().say("/help").await.has("/deploy");
}

#[tokio::test]
async fn a_missing_credential_blocks_the_deploy_and_keeps_the_draft() {
    let bot = Bot::start().await;
    let user = bot.member();
    bot.model.say(json!({ "name": "Relay", "steps": [
        { "op": "webhook", "args": { "method": "POST" } },
        { "op": "if", "args": { "when": "total > 100" } },
        { "op": "slack.message.post", "args": { "select": "channel", "channelId": "#sales", "text": "{{who}} paid" } },
    ]}));
    let preview = user.say("/new Tell #sales in Slack about orders above 100").await;
    preview
        .has("‹total› > 100")
        .has("#sales")
        .has("‹who› paid")
        .has("Slack API")
        .has("\"total\":1");
    user.say("yes").await.has("needs an account connected").has("Slack");
    assert!(user.workflows().await.is_empty());
    user.say("/show").await.has("Draft: Relay");
}

#[tokio::test]
async fn a_file_becomes_the_draft_and_its_secrets_stay_out_of_sight() {
    let bot = Bot::start().await;
    let user = bot.member();
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let file = json!({ "pinData": { "Start": [{ "json": { "token": secret } }] }, "nodes": [
        { "name": "Start", "type": "n8n-nodes-base.manualTrigger", "typeVersion": 1, "position": [0, 0] },
        { "name": "Work", "type": "n8n-nodes-base.code", "typeVersion": 2, "position": [0, 0],
          "parameters": { "jsCode": format!("return [{{ token: '{secret}' }}];") } },
    ], "connections": { "Start": { "main": [[{ "node": "Work", "type": "main", "index": 0 }]] } } });

    user.upload("not json").await.has("cannot read that as an n8n workflow");
    user.upload(format!("\u{feff}{file}"))
        .await
        .has("Draft: flow")
        .has("return [{ token: '__SECRET_1__' }]");
    assert!(!user.say("/json").await.reply.files[0].content.contains(&secret));
    bot.routes("other", 0, "");
    user.say(&format!("is {secret} in there")).await;
    assert!(!bot.prompts().contains(&secret));

    user.say("yes").await.has("is saved in n8n, and is off");
    let stored = crate::support::Sandbox::real_n8n().workflow(&user.workflows().await[0].id).await;
    assert!(json!(stored.unwrap().workflow().unwrap()).to_string().contains(&secret));
}

#[tokio::test]
async fn a_draft_outlasts_questions_that_lead_nowhere() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("First").await;
    user.say("/timezone").await;
    user.say("never mind").await.lacks("dropped");

    let ask = async || {
        bot.model.say(json!({ "ask": ["Which cake?"] }));
        user.say("/new Bake a cake").await.has("Which cake?")
    };
    ask().await;
    ask().await;
    user.say("/cancel").await.has("I dropped").has("Draft: First");
    ask().await;
    bot.model.say(json!({ "cannot": "It has no oven." }));
    user.say("/change lemon").await.has("no oven").has("Draft: First");
    ask().await;
    bot.model.say(greeter("Second"));
    user.say("/change lemon").await.has("Draft: Second");
    user.say("/cancel").await.lacks("First");
}
