//! Who gets an answer, and who sees it.

use super::bot::{ADMIN, Bot, STRANGER, find};
use flowright::message::{Attachment, Content, Message, Recipient};
use std::sync::atomic::Ordering;

#[tokio::test]
async fn a_stranger_is_told_their_id_and_an_admin_lets_them_in() {
    let bot = Bot::start().await;
    let (stranger, admin) = (bot.person(STRANGER), bot.person(ADMIN));
    stranger.say("Every day at nine send me all of the data").await.has("telegram:9");
    let repeat = stranger.post(Content::from_line("hello?")).await;
    stranger.say("/admit telegram:9").await.has("An admin has to let you in");
    assert!(find(&bot.platform.replies, &repeat.id).is_none());
    assert!(bot.model.requests().is_empty());

    let knock = bot.sent_to(Recipient::User(admin.id)).await.has("telegram:9");
    bot.member().press(&knock, "Admit").await.has("nothing changed");
    bot.member().say("/admit telegram:9").await.has("Only an admin");
    admin.press(&knock, "Admit").await.has("is admitted");
    bot.sent_to(Recipient::User(stranger.id)).await.has("let you in");
    stranger.say("/list").await.has("no workflows yet");

    admin.say("/dismiss 9").await.has("no longer admitted");
    admin.press(&knock, "Admit").await.has("nothing changed");
    stranger.say("/list").await.has("An admin has to let you in");
    assert!(bot.platform.sent.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_role_or_a_chat_can_be_admitted() {
    let bot = Bot::start().await;
    let (stranger, admin) = (bot.person(STRANGER), bot.person(ADMIN));
    admin.in_group().say("/admit here").await.has("telegram:chat:-100");
    stranger.in_group().say("/help").await.has("Commands").lacks("/admit");
    stranger.say("/help").await.has("An admin has to let you in");

    admin.say("/admit <@&77>").await.has("discord:role:77");
    let mut message = stranger.message(Content::from_line("/help"));
    message.sender.as_mut().unwrap().roles = vec![5, 77];
    bot.runtime.accept(message.clone()).await.unwrap();
    bot.reply_to(&message).await.has("Commands");

    let anonymous =
        Message { sender: None, ..admin.in_group().message(Content::from_line("/list")) };
    bot.runtime.accept(anonymous.clone()).await.unwrap();
    bot.reply_to(&anonymous).await.has("cannot tell who you are");
}

#[tokio::test]
async fn what_is_private_goes_by_direct_message() {
    let bot = Bot::start().await;
    let user = bot.member().in_group();
    user.draft("Shy").await.lacks("/webhook/");
    user.say("yes").await.has("Shy is live").has("direct message").lacks("/webhook/");
    bot.sent_to(Recipient::User(user.id)).await.has("/webhook/");

    bot.platform.refuses_direct_messages.store(true, Ordering::SeqCst);
    user.say("/list").await.has("press Start").lacks("Shy");
}

#[tokio::test]
async fn stickers_and_huge_files_get_one_short_answer() {
    let bot = Bot::start().await;
    let user = bot.member();
    let huge =
        Content::File(Attachment { name: "x".into(), bytes: 1 << 30, source: String::new() });
    for (content, answer) in [(Content::Unsupported, "only read text"), (huge, "too large")] {
        user.send(content.clone()).await.has(answer);
        let repeat = user.post(content).await;
        user.say(&"x".repeat(7000)).await.has("too long");
        assert!(find(&bot.platform.replies, &repeat.id).is_none());
    }
    assert!(bot.model.requests().is_empty());
}

#[tokio::test]
async fn a_draft_is_not_shown_in_a_group_where_it_was_not_begun() {
    let bot = Bot::start().await;
    bot.member().draft("Personal").await;
    bot.routes("other", 0, "");
    bot.member().in_group().say("what a day").await.has("direct message").lacks("Personal");
    bot.sent_to(Recipient::User(bot.member().id)).await.has("Draft: Personal");
}

#[tokio::test]
async fn refused_news_gets_one_note_in_the_group_and_is_sent_later() {
    let bot = Bot::start().await;
    let user = bot.member().in_group();
    let group = Recipient::Chat(user.message(Content::Unsupported).chat);
    let news = user.say("/help").await.reply;
    bot.platform.refuses_direct_messages.store(true, Ordering::SeqCst);
    for _ in 0..2 {
        bot.runtime.notify(Recipient::User(user.id), news.clone()).await.unwrap();
    }
    bot.sent_to(group).await.has("Someone").has("press Start").lacks("Commands");
    let outbox = bot.services.store.outbox();
    crate::support::eventually("both refusals", async || {
        (outbox.waiting("telegram:2").await.unwrap() == 0).then_some(())
    })
    .await;
    bot.runtime.notify(group, news).await.unwrap();
    bot.sent_to(group).await.has("Commands");

    bot.platform.refuses_direct_messages.store(false, Ordering::SeqCst);
    for _ in 0..2 {
        bot.sent_to(Recipient::User(user.id)).await.has("Commands");
    }
}
