use super::bot::{ADMIN, Bot, USER, has_button, upload_draft, workflow_file};
use crate::stand_ins::{Place, StandIn};
use crate::support::unique;
use flowright::message::{MAX_FILE_BYTES, UserId};
use serde_json::json;

on_both_platforms!(
    only_the_owners_first_press_on_the_latest_preview_deploys,
    a_redelivered_message_is_handled_once,
    stickers_huge_files_and_floods_get_short_answers,
    a_hostile_name_and_long_code_are_shown_as_text,
);

async fn only_the_owners_first_press_on_the_latest_preview_deploys(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let store = bot.sandbox.services().await.store;
    let owned_by = async |id: u64| {
        let owner: UserId = format!("{}:{id}", platform.name()).parse().unwrap();
        store
            .workflows_of(owner)
            .await
            .unwrap()
            .into_iter()
            .map(|record| record.name)
            .collect::<Vec<_>>()
    };
    let (owner, other, name) = (USER.at(Place::Group), ADMIN.at(Place::Group), unique("Second"));
    let stale = upload_draft(platform, owner, &workflow_file("First", &[])).await;
    let latest = upload_draft(platform, owner, &workflow_file(&name, &[])).await;

    for (person, preview) in [(owner, &stale), (other, &latest)] {
        platform.press(person, preview, "Deploy");
        platform.command(person, "help", "");
        platform.sees(person, "/executions").await;
        assert!(owned_by(USER.id).await.is_empty() && owned_by(ADMIN.id).await.is_empty());
    }
    platform.press(owner, &latest, "Deploy");
    platform.press(owner, &latest, "Deploy");
    platform.command(owner, "help", "");
    platform.sees(owner, "/executions").await;
    assert_eq!(owned_by(USER.id).await, [name]);
}

async fn a_redelivered_message_is_handled_once(platform: &dyn StandIn) {
    let _bot = Bot::start(platform).await;
    platform.say(USER, "/timezone Asia/Tokyo");
    platform.sees(USER, "Asia/Tokyo").await;
    platform.say(USER, "/timezone Europe/Oslo");
    platform.sees(USER, "Europe/Oslo").await;
    platform.redeliver();
    platform.say(USER, "/help");
    assert!(platform.sees(USER, "").await.holds("/executions"));
}

async fn stickers_huge_files_and_floods_get_short_answers(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let too_much = MAX_FILE_BYTES as usize + 1;
    platform.upload(ADMIN, "huge.json", b"{}", too_much);
    platform.sees(ADMIN, "MB").await;
    platform.upload(ADMIN, "understated.json", &vec![b' '; too_much], 10);
    platform.sees(ADMIN, "could not read").await;

    (0..5).for_each(|_| platform.send_sticker(ADMIN));
    platform.say(ADMIN, "/help");
    platform.sees(ADMIN, "/executions").await;
    let answers = platform.screen().history(ADMIN).iter().filter(|post| !post.silent).count();
    assert_eq!(answers, 4, "two files, one answer to five stickers, and the help");

    (0..200).for_each(|_| platform.say(USER, "/timezone"));
    platform.sees(USER, "too fast").await;
    platform.say(ADMIN, "/help");
    platform.sees(ADMIN, "/executions").await;
    assert!(platform.screen().history(USER).len() < 100);
    assert!(bot.model.requests().is_empty());
}

/// The stand-ins refuse any post that would ping, or whose markup is broken.
async fn a_hostile_name_and_long_code_are_shown_as_text(platform: &dyn StandIn) {
    let _bot = Bot::start(platform).await;
    let code = format!(
        "// ``` </pre> @everyone\n{}return $input.all();",
        "if (1 < 2 && 3 > 2) {}\n".repeat(40)
    );
    let names: Vec<_> = (0..8).map(|at| format!("**Step** {at} `")).collect();
    let steps: Vec<_> =
        names.iter().map(|name| (name.as_str(), "code", 2.0, json!({ "jsCode": code }))).collect();
    let file = workflow_file("@everyone <b>", &steps);
    platform.upload(USER, "workflow.json", &file, file.len());
    let first = platform.sees(USER, "@everyone <b>").await;
    assert!(first.holds("// ``` </pre> @everyone"), "{first:#?}");
    let last = match first.buttons.is_empty() {
        true => platform.screen().next(USER, has_button("Deploy")).await,
        false => first,
    };
    assert!(String::from_utf8_lossy(last.file(".txt")).contains(&names[7]));
}
