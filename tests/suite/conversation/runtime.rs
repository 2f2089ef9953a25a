//! Order, redelivery, cancelling, floods, outages and restarts.

use super::bot::{Bot, MEMBERS, find, new_greeting, soon};
use crate::support::{Recorder, eventually};
use flowright::agent::{Agent, Runtime};
use flowright::message::{Content, Platform, Recipient};
use flowright::services::Services;
use sqlx::{Connection, Executor};
use std::sync::atomic::Ordering;
use tokio_util::sync::CancellationToken;

#[tokio::test]
async fn a_redelivered_message_is_handled_once() {
    let bot = Bot::with(|sandbox| sandbox.with_redis()).await;
    let message = bot.member().post(Content::from_line("/help")).await;
    bot.runtime.accept(message.clone()).await.unwrap();
    bot.reply_to(&message).await;
    bot.runtime.accept(message).await.unwrap();
    bot.member().draft("On Redis").await;
    assert_eq!(bot.platform.replies.lock().unwrap().len(), 2);
    let draft = bot.services.store.get::<serde_json::Value>("workflow_draft:telegram:2").await;
    assert_eq!(draft.unwrap().unwrap()["workflow"]["name"], "On Redis");
}

#[tokio::test]
async fn work_can_be_cancelled_by_its_owner_alone_and_holds_nobody_else_up() {
    let bot = Bot::start().await;
    let (user, other) = (bot.member(), bot.person(MEMBERS[1]));
    user.draft("Earlier").await;
    for by_button in [true, false] {
        bot.model.reply_later(std::future::pending());
        let request = user.post(Content::from_line("/new Something slow")).await;
        let progress =
            soon(|| find(&bot.platform.progress, &request.id).filter(|_| bot.model.unused() == 0))
                .await;
        other.press(&progress, "Cancel").await.has("nothing changed");
        other.say("cancel").await.has("nothing to cancel");
        assert!(find(&bot.platform.replies, &request.id).is_none());

        match by_button {
            true => user.press(&progress, "Cancel").await,
            false => user.say("cancel").await,
        };
        bot.reply_to(&request).await.has("Stopped");
        user.say("/show").await.has("Draft: Earlier");
    }
    user.say("cancel").await.has("I dropped the draft");
}

#[tokio::test]
async fn ordinary_turns_share_one_call_to_n8n() {
    let (bot, n8n) = (Bot::start().await, Recorder::start().await);
    bot.member().save("Counted").await;
    let mut settings = (*bot.services.settings).clone();
    settings.n8n.base_url = n8n.url.parse().ok();
    let (store, catalog) = (bot.services.store.clone(), bot.services.catalog().clone());
    let runtime = Runtime::new(Agent::new(Services::new(settings, store, catalog)));
    for line in ["/help", "/list", "/list counted", "/timezone", "/delete Counted", "no"] {
        let message = bot.member().message(Content::from_line(line));
        runtime.converse(message, &*bot.platform, CancellationToken::new()).await.unwrap();
    }
    assert_eq!(n8n.requests().len(), 1);
}

#[tokio::test]
async fn a_flood_gets_one_warning() {
    let settings = "[access]\nusers = ['telegram:2', 'telegram:3']\nmessages_per_minute = 2";
    let bot = Bot::with(|sandbox| sandbox.with_settings_file(settings)).await;
    let mut messages = Vec::new();
    for _ in 0..20 {
        messages.push(bot.member().post(Content::from_line("/help")).await);
    }
    bot.reply_to(&messages[1]).await.has("Commands");
    bot.reply_to(&messages[2]).await.has("too fast");
    bot.person(MEMBERS[1]).say("/help").await.has("Commands");
    assert_eq!(bot.platform.replies.lock().unwrap().len(), 4);
}

#[tokio::test]
async fn a_reply_outlasts_an_outage_of_the_platform() {
    let bot = Bot::start().await;
    bot.platform.is_down.store(true, Ordering::SeqCst);
    let message = bot.member().post(Content::from_line("/help")).await;
    bot.sent_to(Recipient::Chat(message.chat)).await.has("Commands");
}

#[tokio::test]
async fn long_queues_for_many_chats_do_not_hold_up_a_short_one() {
    let bot = Bot::start().await;
    let news = bot.member().say("/timezone").await.reply;
    bot.runtime.shutdown().await;
    let (late, to) = (99, |id| Recipient::User(bot.person(id).id));
    for id in (10..26).flat_map(|id| [id; 40]).chain([late]) {
        bot.runtime.notify(to(id), news.clone()).await.unwrap();
    }
    let restarted = Runtime::new(Agent::new(bot.services.clone()));
    restarted.attach(Platform::Telegram, bot.platform.clone());
    let place = || bot.platform.sent.lock().unwrap().iter().position(|sent| sent.0 == to(late));
    assert!(eventually("the short queue", async || place()).await < 16 * 30);
}

#[tokio::test]
async fn what_was_accepted_is_finished_in_order_after_a_restart() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("Survivor").await;
    bot.runtime.shutdown().await;
    let yes = user.post(Content::from_line("yes")).await;
    let list = user.post(Content::from_line("/list")).await;
    assert!(user.workflows().await.is_empty());

    let restarted = Runtime::new(Agent::new(bot.services.clone()));
    restarted.attach(Platform::Telegram, bot.platform.clone());
    bot.reply_to(&yes).await.has("Survivor is live");
    bot.reply_to(&list).await.has("Survivor: switched on");
    let inbox = bot.services.store.inbox();
    eventually("an empty inbox", async || {
        (inbox.waiting("telegram:2").await.unwrap() == 0).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_turn_that_is_taken_again_repeats_its_reply_and_not_its_effect() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("Once").await;
    let yes = user.message(Content::from_line("yes"));
    for _ in 0..2 {
        bot.runtime.converse(yes.clone(), &*bot.platform, CancellationToken::new()).await.unwrap();
    }
    let replies = bot.platform.replies.lock().unwrap().clone();
    assert!(replies[1].1.text.to_string().contains("Once is live"));
    assert_eq!(replies[1], replies[2]);
    assert_eq!(user.workflows().await.len(), 1);
}

#[tokio::test]
async fn a_typed_yes_is_no_consent_to_a_preview_that_came_late() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("Unseen").await;
    bot.platform.is_down.store(true, Ordering::SeqCst);
    let show = user.post(Content::from_line("/show")).await;
    bot.sent_to(Recipient::Chat(show.chat)).await;
    user.say("yes").await.has("deployed nothing yet").has("Unseen");

    // The second time is as after a crash that came before the reply.
    let show = user.message(Content::from_line("/show"));
    for _ in 0..2 {
        bot.runtime.converse(show.clone(), &*bot.platform, CancellationToken::new()).await.unwrap();
    }
    user.say("/deploy").await.has("look at the draft first");
    user.say("yes").await.has("Unseen is live");
}

#[tokio::test]
async fn a_turn_that_cannot_be_stored_whole_leaves_the_draft_as_it_was() {
    let bot = Bot::start().await;
    let user = bot.member();
    user.draft("Greeter").await;
    let draft = async || {
        let stored = bot.services.store.get::<serde_json::Value>("workflow_draft:telegram:2");
        stored.await.unwrap().unwrap()
    };
    let before = draft().await;
    let file = format!("sqlite://{}/data/flowright.db", bot.sandbox.path().display());
    let mut database = sqlx::SqliteConnection::connect(&file).await.unwrap();
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON short_lived
                  WHEN NEW.name LIKE 'conversation:%' BEGIN SELECT RAISE(ABORT, 'disk full'); END";
    database.execute(refuse).await.unwrap();

    bot.model.say(new_greeting("Howdy, {{name}}!"));
    let change = user.message(Content::from_line("/change say Howdy"));
    let taken = bot.runtime.converse(change, &*bot.platform, CancellationToken::new()).await;
    assert!(taken.is_err() && bot.model.unused() == 0);
    assert_eq!(draft().await, before);
}
