//! "Run it now", and trials in the chat.

use super::{Service, bot, deploy, greeter, in_n8n};
use crate::conversation::bot::Bot;
use crate::support::{Server, unique};
use flowright::message::Content;
use serde_json::json;

#[tokio::test]
async fn a_schedule_runs_now_once_and_leaves_nothing_behind() {
    let (bot, service) = (bot().await, Service::start(json!({})).await);
    let body = json!({ "year": "{{$json.Year}}", "zone": "{{$json.Timezone}}" });
    let steps = json!([
        { "op": "schedule", "args": { "cron": "0 4 29 2 *" } },
        { "name": "Report", "op": "http", "args": { "method": "POST", "url": service.url(), "json": body } },
    ]);
    let name = unique("Report").replace('-', "");
    let (live, user) = (deploy(&bot, &name, steps).await, bot.member());
    let before = in_n8n(&live.record.id).await;

    bot.routes("run", 1, "");
    user.say("run it now").await.has("succeeded");
    let sent = service.recorder.requests();
    assert_eq!(sent.len(), 1);
    assert!(sent[0].json()["zone"].as_str().unwrap().starts_with("Europe/Berlin (UTC+0"));

    service.answers(500, json!({}));
    let asking = user.post(Content::from_line(&format!("/run {name}"))).await;
    bot.reply_to(&asking).await.has("failed").has("Report: ");
    // As after a crash, which leaves no reply to repeat.
    user.say("/reset").await;
    bot.runtime.converse(asking, &*bot.platform, Default::default()).await.unwrap();
    let (_, again) = bot.platform.replies.lock().unwrap().pop().unwrap();
    assert!(again.text.to_string().contains("I have not started it again"));
    bot.person(3).say(&format!("/run {name}")).await.has("no such workflow");
    assert_eq!(service.calls(), 2);
    assert_eq!(bot.services.n8n().unwrap().workflows_named(&name).await.unwrap().len(), 1);
    assert_eq!(in_n8n(&live.record.id).await, before);
    assert_eq!(bot.services.store.intents().await.unwrap(), []);
}

#[tokio::test]
async fn a_webhook_cannot_be_run_without_its_call_but_can_be_tried() {
    let bot = bot().await;
    deploy(&bot, "Greeter", greeter()).await;
    let refusal = bot.member().say("/run Greeter").await.has("cannot start it myself");
    bot.member().press(&refusal, "without effects").await.has("passed a trial");
    bot.member().say("/try name=Ana").await.has("Hello, Ana!");
}

#[tokio::test]
async fn a_draft_is_tried_on_the_users_own_sample() {
    let (bot, service) = (bot().await, Service::start(json!({})).await);
    bot.model.say(json!({ "name": "Orders", "steps": [
        { "op": "webhook", "args": { "method": "POST" } },
        { "name": "Big", "op": "if", "args": { "when": "total > 100" } },
        { "name": "Flag", "op": "http", "args": { "method": "POST", "url": service.url(), "json": { "who": "{{name}}" } } },
    ]}));
    let user = bot.member();
    let request = format!("/new post big orders to {}", service.url());
    user.say(&request).await.has("passed a trial on made-up input").has("Flag would do this");

    user.say("/try name=Ana Lu, total=120").await.has("on your sample").has("Ana Lu");
    user.say("/try {“name”: “Bo”, “total”: 5}").await.has("Nothing would be sent");
    user.say("/try {\"name\": ").await.has("cannot read that sample").has("line 1");
    bot.routes("try", 0, r#"{"name":"Cy","total":500}"#);
    user.say("test it with Cy and 500").await.has("Cy").has("Shall I deploy");
    assert_eq!(service.calls(), 0);
}

#[tokio::test]
async fn try_live_reads_only_when_asked_and_sends_nothing() {
    let bot = bot().await;
    let (source, target) =
        (Service::start(json!({ "price": 4711 })).await, Service::start(json!({})).await);
    bot.model.say(json!({ "name": "Prices", "steps": [
        { "op": "webhook", "args": { "method": "POST" } },
        { "op": "http", "args": { "url": source.url() } },
        { "op": "http", "args": { "method": "POST", "url": target.url(), "json": { "cost": "{{price}}" } } },
    ]}));
    let user = bot.member();
    let request = format!("/new post the price from {} to {}", source.url(), target.url());
    user.say(&request).await.has("passed a trial");
    assert_eq!(source.calls(), 0);

    user.say("/try LIVE id=1").await.has(r#"{"cost":4711}"#);
    user.say("/try id=2").await.has("on your sample").lacks(r#""cost":4711"#);
    user.say("/try live").await.has(r#"{"cost":4711}"#);
    assert_eq!((source.calls(), target.calls()), (2, 0));
}

#[tokio::test]
async fn without_n8n_the_preview_says_that_it_is_untested() {
    let bot = Bot::with(|sandbox| sandbox.with("N8N_BASE_URL", Server::stopped_url())).await;
    bot.member().draft("Greeter").await.has("Untested").lacks("passed");
}
