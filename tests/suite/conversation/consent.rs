//! Nothing is deployed or deleted that was not meant, whatever the model says.

use super::bot::{Bot, MEMBERS, greeter, new_greeting};
use crate::support::{Sandbox, completion};
use flowright::message::Content;
use flowright::store::State;
use serde_json::json;

fn small_model(sandbox: Sandbox) -> Sandbox {
    let settings = "[access]\nusers = ['telegram:2']\n[model]\nplanning = 'direct'";
    sandbox.with("OPENAI_MODEL", "tiny-1b").with_settings_file(settings)
}

#[tokio::test]
async fn a_model_that_hears_yes_in_everything_deploys_nothing() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("Unwanted").await;
    for text in ["yes, but make it 10:00", "is that safe?", "don't deploy it"] {
        bot.routes("confirm", 0, "");
        user.say(text).await.has("I have deployed nothing yet").has("Draft: Unwanted");
    }
    bot.routes("confirm", 0, "").say(json!({ "agrees": false }));
    user.say("activate my Stripe one").await.has("I have deployed nothing yet");
    user.say("no").await.has("I have not deployed it");
    user.say("/deploy at ten").await.has("I have deployed nothing yet");
    assert!(user.workflows().await.is_empty());

    bot.routes("confirm", 0, "").say(json!({ "agrees": true }));
    user.say("just what I wanted, put it up").await.has("is live");
}

#[tokio::test]
async fn a_small_model_is_never_taken_at_its_word() {
    let bot = Bot::with(small_model).await;
    let user = bot.member();
    let saved = user.save("Stripe alerts").await;
    user.draft("Pending").await;

    bot.routes("confirm", 0, "");
    user.say("just what I wanted, put it up").await.has("I have deployed nothing yet");
    bot.routes("cancel", 0, "");
    user.say("and a smiley as well").await.has("cancel the draft");
    bot.routes("activate", 1, "Stripe");
    user.say("what does the Stripe one do").await.has("Shall I turn Stripe alerts on?");
    user.say("no").await.has("Nothing was changed");

    assert_eq!(user.state_of(&saved).await, Some(State::Off));
    assert_eq!(user.workflows().await.len(), 1);
    user.say("/show").await.has("Draft: Pending");
}

#[tokio::test]
async fn a_small_model_is_not_asked_what_is_plain_and_cannot_lose_the_draft() {
    let bot = Bot::with(small_model).await;
    let user = bot.member();
    bot.model.say(json!({ "ask": ["Which greeting?"] })).say(greeter("Plain"));
    user.say("I need an address that greets the people who call it").await.has("Which greeting?");
    user.say("hello").await.has("Draft: Plain");
    bot.routes("create", 0, "").say(new_greeting("Bye"));
    user.say("say Bye instead").await.has("Draft: Plain").has("Bye");
}

#[tokio::test]
async fn a_yes_answers_only_what_was_just_asked() {
    let bot = Bot::start().await;
    let user = bot.member();
    let old = user.save("Old").await;
    user.draft("New").await;

    user.say("/delete Old").await.has("Shall I delete Old?");
    user.say("/list").await;
    user.say("yes").await.has("I have deployed nothing yet");
    assert_eq!(user.state_of(&old).await, Some(State::Off));

    user.say("/delete Old").await;
    user.say("yes").await.has("I deleted Old");
    assert_eq!(user.workflows().await.len(), 1);
}

#[tokio::test]
async fn activating_another_workflow_leaves_the_draft_alone() {
    let bot = Bot::start().await;
    let user = bot.member();
    let stripe = user.save("Stripe alerts").await;
    user.draft("Pending").await;

    bot.routes("activate", 1, "Stripe");
    user.say("activate my Stripe one").await.has("Stripe alerts is live");
    assert_eq!(user.state_of(&stripe).await, Some(State::On));
    user.say("activate it").await.has("I have deployed nothing yet");
    assert_eq!(user.workflows().await.len(), 1);
    user.say("activate it").await.has("Pending is live");
}

#[tokio::test]
async fn a_yes_sent_before_the_preview_does_not_count() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("Hasty").await;
    let (release, held) = tokio::sync::oneshot::channel::<()>();
    bot.model.reply_later(async {
        held.await.unwrap();
        completion(&new_greeting("Bye").to_string(), "stop")
    });
    user.post(Content::from_line("/change say Bye")).await;
    let yes = user.post(Content::from_line("yes")).await;
    let deploy = user.post(Content::from_line("/deploy")).await;
    release.send(()).unwrap();

    bot.reply_to(&yes).await.has("I have deployed nothing yet");
    bot.reply_to(&deploy).await.has("look at the draft first");
    assert!(user.workflows().await.is_empty());
}

#[tokio::test]
async fn a_stale_repeated_foreign_or_forged_press_changes_nothing() {
    let bot = Bot::start().await;
    let (user, other) = (bot.member(), bot.person(MEMBERS[1]));
    let old = user.draft("Pressed").await;
    other.draft("Theirs").await;
    bot.model.say(new_greeting("Bye"));
    let typed = Content::Button { id: old.button("Change"), text: Some("say Bye".into()) };
    let new = user.send(typed).await.has("Bye");

    for (person, on, label) in
        [(user, &old, "Deploy"), (user, &old, "Cancel"), (other, &new, "Deploy")]
    {
        person.press(on, label).await.has("nothing changed");
    }
    for id in ["", ":", "stop:0", "x:99999999999999999999", "💥:0"] {
        user.send(Content::Button { id: id.into(), text: None }).await.has("nothing changed");
    }
    assert!(user.workflows().await.is_empty() && other.workflows().await.is_empty());

    user.press(&new, "Deploy").await.has("is live");
    user.press(&new, "Deploy").await.has("nothing changed");
    let question = user.say("/delete Pressed").await;
    user.press(&question, "No").await;
    user.press(&question, "Delete").await.has("nothing changed");
    let [only] = &user.workflows().await[..] else { panic!("not exactly one workflow") };
    assert_eq!(user.state_of(only).await, Some(State::On));
}
