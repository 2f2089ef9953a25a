//! Replies in the user's language, with facts that no model has touched.

use super::bot::{Bot, MEMBERS, greeter};
use serde_json::{Value, json};

fn translations(bot: &Bot) -> Vec<Value> {
    let mut requests = bot.model.requests();
    requests.retain(|request| request["response_format"]["json_schema"]["name"] == "wording");
    requests
}

#[tokio::test]
async fn frames_are_translated_once_and_facts_never() {
    let bot = Bot::start().await;
    let (first, second) = (bot.member(), bot.person(MEMBERS[1]));
    for (user, name) in [(first, "@everyone <b>"), (second, "Saludo")] {
        bot.model
            .say(json!({ "language": "Spanish", "action": "create", "workflow": 0, "about": "" }));
        bot.model.say(greeter(name));
        let preview = user.say("saluda a quien llame").await;
        preview.has(&format!("«Draft: {name}»")).has("Hello, ‹name›!").button("«Deploy»");
    }
    let [only] = &translations(&bot)[..] else { panic!("not exactly one translation") };
    assert!(!only.to_string().contains("everyone") && !only.to_string().contains("Hello"));

    first.say("esto falla porque no queda guion").await.has("«I cannot use my language model");
    assert_eq!(translations(&bot).len(), 1);
    first.say("/language en").await.has("I will answer in English").lacks("«");
}

#[tokio::test]
async fn english_serves_when_a_translation_is_wrong_or_missing() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.say("/help").await;
    assert!(bot.model.requests().is_empty());

    bot.model.say(json!({ "1": "Ich antworte auf {Sprache}.", "2": "Deutsch" }));
    user.say("/language de").await.has("I will answer in Deutsch.");
    user.say("/list").await.has("You have no workflows yet");
}
