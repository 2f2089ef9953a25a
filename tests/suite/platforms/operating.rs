//! Metrics and logs.

use super::bot::{Bot, USER, greeter_plan, has_button};
use crate::stand_ins::{StandIn, Telegram};
use crate::support::{eventually, http};
use serde_json::{Value, json};

pub async fn get(bot: &Bot, path: &str) -> (u16, String) {
    let response = http().get(format!("{}{path}", bot.url)).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn turns_are_counted_and_logged_as_json_under_their_id() {
    let telegram = Telegram::start().await;
    let bot = Bot::launch(&[&telegram], &[("FLOWRIGHT_LOG_FORMAT", "json")]).await;
    bot.model.say(greeter_plan("Greeter", "Hello"));
    telegram.command(USER, "new", "a webhook that answers Hello");
    let preview = telegram.screen().next(USER, has_button("Deploy")).await;
    telegram.press(USER, &preview, "Deploy");
    telegram.sees(USER, "is live").await;

    let calls = bot.model.requests().len();
    let wanted = [
        "flowright_turns_total{platform=\"telegram\"} 2".to_owned(),
        "flowright_turn_seconds_count 2".to_owned(),
        "flowright_deploys_total{result=\"ok\"} 1".to_owned(),
        format!("flowright_model_tokens_total{{kind=\"input\"}} {}", 100 * calls),
        "flowright_queued_messages{queue=\"inbox\"} 0".to_owned(),
        "flowright_leader 1".to_owned(),
    ];
    eventually("the metrics", async || {
        let (_, metrics) = get(&bot, "/metrics").await;
        wanted.iter().all(|line| metrics.lines().any(|it| it == line)).then_some(())
    })
    .await;

    let deployed: Value = serde_json::from_str(&bot.logs("\"deployed\"").await).unwrap();
    assert_eq!(deployed["span"], json!({ "name": "turn", "id": "1001", "user": "telegram:103" }));
    assert!(bot.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}
