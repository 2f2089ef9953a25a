use super::bot::{Bot, STRANGER, USER, upload_draft, workflow_file};
use crate::stand_ins::{Discord, Person, Place, StandIn};
use serde_json::json;

const POSTING: &[&str] = &["post", "/channels/", "/messages"];

#[tokio::test]
async fn only_people_who_address_the_bot_are_answered() {
    let discord = Discord::start().await;
    let _bot = Bot::start(&discord).await;
    let user = USER.at(Place::Group);
    discord.post(user, json!({ "content": "/help" }));
    let another_bot = json!({ "id": USER.id.to_string(), "username": "other", "bot": true });
    discord.post(USER, json!({ "content": "/help", "author": another_bot }));
    discord.post(USER, json!({ "content": "/help", "webhook_id": "9" }));
    discord.post(USER, json!({ "content": "/help", "type": 6 }));
    discord.say(user, "/timezone Asia/Tokyo");
    assert!(discord.sees(user, "").await.holds("Asia/Tokyo"));
    assert!(discord.screen().history(USER).is_empty());
    discord.assert_well_behaved();
}

#[tokio::test]
async fn roles_and_a_threads_channel_admit() {
    let discord = Discord::start().await;
    let with_role = Person::new(200).at(Place::Group);
    let bot = Bot::launch(&[&discord], &[("FLOWRIGHT_ROLES", &Discord::ROLE.to_string())]).await;
    discord.say(with_role, "/help");
    discord.sees(with_role, "/executions").await;
    discord.say(STRANGER.at(Place::Thread), "/help");
    discord.sees(STRANGER.at(Place::Thread), "discord:105").await;
    drop(bot);

    let discord = Discord::start().await;
    let _bot =
        Bot::launch(&[&discord], &[("FLOWRIGHT_CHATS", &format!("discord:{}", Discord::CHANNEL))])
            .await;
    let guest = STRANGER.at(Place::Thread);
    discord.say(guest, "/help");
    discord.sees(guest, "/executions").await;
    discord.command(guest, "help", "");
    discord.sees(guest, "/executions").await;
}

#[tokio::test]
async fn a_private_command_is_seen_by_its_sender_alone_even_when_its_token_has_lapsed() {
    let discord = Discord::start().await;
    let _bot = Bot::start(&discord).await;
    upload_draft(&discord, USER, &workflow_file("Payroll", &[])).await;
    let user = USER.at(Place::Group);
    discord.command(user, "show", "");
    let shown = discord.sees(user, "Payroll").await;
    discord.press(user, &shown, "Deploy");
    discord.sees(user, "/webhook/").await;

    discord.fail_next(&["patch", "@original"], 401, 50027);
    discord.command(user, "list", "");
    discord.sees(USER, "Payroll").await;
    assert!(discord.screen().history(user).iter().all(|post| post.ephemeral));
    discord.assert_well_behaved();
}

#[tokio::test]
async fn missing_permissions_are_reported() {
    let discord = Discord::start().await;
    let bot = Bot::start(&discord).await;
    let user = USER.at(Place::Group);
    discord.fail_next(POSTING, 403, 50013);
    discord.say(user, "/help");
    let line = bot.logs("the bot needs").await;
    assert!(
        line.contains("Send Messages") && line.contains(&Discord::CHANNEL.to_string()),
        "{line}"
    );

    discord.forbid_files();
    assert!(upload_draft(&discord, user, &workflow_file("Plain", &[])).await.files.is_empty());
    bot.logs("no diagram was sent").await;
}

#[tokio::test]
async fn it_outlasts_a_broken_connection_and_a_failed_post() {
    let discord = Discord::start().await;
    let bot = Bot::start(&discord).await;
    discord.drop_connection();
    discord.fail_next(POSTING, 502, 0);
    discord.say(USER, "/help");
    discord.sees(USER, "/executions").await;
    bot.wait_until(&discord, "up").await;
}
