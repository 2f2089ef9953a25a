//! "Remind me here": workflows that post in their own chat.

use super::bot::{Bot, USER, call_webhook, has_button, webhook_in, workflow_in};
use crate::stand_ins::{Person, Place, Post, StandIn, Telegram};
use crate::support::{Sandbox, http, unique};
use serde_json::{Value, json};

on_both_platforms!(
    a_reminder_fires_in_its_thread_until_it_is_deleted,
    long_and_hostile_texts_arrive_as_text
);

/// Deploys a plan, and returns the bot's word on it and the workflow's delivery address.
async fn deploy(
    bot: &Bot,
    platform: &dyn StandIn,
    person: Person,
    request: &str,
    plan: Value,
) -> (Post, String) {
    bot.model.say(plan);
    platform.command(person, "new", request);
    let preview = platform.screen().next(person, has_button("Deploy")).await;
    platform.press(person, &preview, "Deploy");
    let deployed = platform.sees(person, "/workflow/").await;
    let id = workflow_in(&deployed);
    let stored = serde_json::to_string(
        &Sandbox::real_n8n().workflow(&id).await.unwrap().workflow().unwrap(),
    )
    .unwrap();
    assert!(
        platform.variables().iter().all(|(_, value)| !stored.contains(value)),
        "n8n was given the bot's token"
    );
    let address = stored.split('"').find(|text| text.starts_with(&bot.url)).unwrap().to_owned();
    (deployed, address)
}

async fn deliver(address: &str, body: impl ToString) -> u16 {
    http().post(address).body(body.to_string()).send().await.unwrap().status().as_u16()
}

async fn a_reminder_fires_in_its_thread_until_it_is_deleted(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let (name, user) = (unique("Stretch"), USER.at(Place::Thread));
    platform.command(USER, "timezone", "Europe/Berlin");
    platform.sees(USER, "Europe/Berlin").await;
    let plan = json!({ "name": name, "steps": [
        { "op": "schedule", "args": { "every": "1 minute" } },
        { "op": "chat.send", "args": { "text": "Time to stretch" } },
    ] });
    let (_, address) =
        deploy(&bot, platform, user, "Remind me here every 1 minute: Time to stretch", plan).await;

    let is_reminder = |post: &Post| post.text == "Time to stretch";
    platform.screen().next(user, is_reminder).await;
    for elsewhere in [USER, USER.at(Place::Group)] {
        assert!(!platform.screen().history(elsewhere).iter().any(is_reminder));
    }

    platform.command(USER, "delete", &name);
    let question = platform.screen().next(USER, has_button("Delete")).await;
    assert_eq!(deliver(&address, json!({ "text": "still alive" })).await, 202);
    platform.press(USER, &question, "Delete");
    platform.sees(USER, &name).await;
    assert_eq!(deliver(&address, json!({ "text": "too late" })).await, 404);
}

fn relay_plan() -> Value {
    json!({ "name": unique("Relay"), "steps": [
        { "op": "webhook", "args": { "method": "POST" } },
        { "op": "chat.send", "args": { "text": "{{message}}" } },
    ] })
}

const RELAY_REQUEST: &str = "post the message of each webhook call here";

async fn long_and_hostile_texts_arrive_as_text(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let (deployed, address) = deploy(&bot, platform, USER, RELAY_REQUEST, relay_plan()).await;
    let hostile = "@everyone <b>\"&amp; **[x](y)** ``` ||😀|| <@1>\n# big\n> quote \\";
    call_webhook(&webhook_in(&deployed), json!({ "message": hostile })).await;
    assert_eq!(platform.sees(USER, "@everyone").await.text, hostile);

    let long = format!("{} The end", "<😀_&> word ".repeat(500));
    assert_eq!(deliver(&address, json!({ "text": long })).await, 202);
    let mut parts = vec![platform.sees(USER, "word").await.text];
    while !parts.concat().ends_with("The end") {
        parts.push(platform.sees(USER, "").await.text);
    }
    assert!(parts.len() > 1);
    assert_eq!(parts.concat(), long);

    let endless = "line\n".repeat(8000);
    assert_eq!(deliver(&address, json!({ "text": endless })).await, 202);
    assert_eq!(platform.sees(USER, "line").await.file(".txt"), endless.trim_end().as_bytes());
}

#[tokio::test]
async fn the_delivery_address_refuses_what_it_should() {
    let platform = Telegram::start().await;
    let bot = Bot::start(&platform).await;
    let (_, address) = deploy(&bot, &platform, USER, RELAY_REQUEST, relay_plan()).await;
    assert_eq!(deliver(&format!("{address}0"), json!({ "text": "guessed" })).await, 404);
    for empty in ["", "{", "[]", r#"{"text":" "}"#, r#"{"text":null}"#] {
        assert_eq!(deliver(&address, empty).await, 400, "{empty}");
    }
    assert_eq!(deliver(&address, json!({ "text": "x".repeat(70_000) })).await, 413);

    // Twice the limit and one more passes it wherever the minute ends.
    let statuses = futures::future::join_all(
        (0..61).map(|n| deliver(&address, json!({ "text": n, "chat_id": 1 }))),
    )
    .await;
    assert!(
        statuses.contains(&429) && statuses.iter().filter(|&&status| status == 202).count() >= 30,
        "{statuses:?}"
    );
    platform.screen().next(USER, |post| post.text.parse::<u8>().is_ok()).await;
    assert!(platform.screen().history(Person::new(1)).is_empty());
}
