use super::bot::{
    ADMIN, Bot, STRANGER, USER, call_webhook, greeter_plan, has_button, upload_draft, webhook_in,
    workflow_file, workflow_in,
};
use crate::stand_ins::{Place, StandIn};
use crate::support::{Sandbox, completion, eventually, http, unique};
use serde_json::{Value, json};

on_both_platforms!(
    a_workflow_from_request_to_erasure,
    a_question_is_answered_in_a_thread,
    progress_is_shown_and_can_be_cancelled,
    private_answers_stay_out_of_a_group,
    an_admin_admits_a_stranger,
    a_failed_run_shows_its_error,
);

async fn a_workflow_from_request_to_erasure(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let name = unique("Greeter");
    platform.command(USER, "help", "");
    platform.sees(USER, "/executions").await;
    platform.command(USER, "timezone", "Europe/Berlin");
    platform.sees(USER, "Europe/Berlin").await;

    bot.model.say(greeter_plan(&name, "Hello"));
    platform.say(USER, "When a webhook is called, answer it with Hello");
    let preview = platform.screen().next(USER, has_button("Deploy")).await;
    assert!(preview.holds(&name) && preview.holds("Hello"), "{preview:#?}");
    assert!(preview.file(".png").starts_with(b"\x89PNG"));

    bot.model
        .say(json!({ "edits": [{ "do": "set", "step": "Respond", "args": { "text": "Ahoy" } }] }));
    platform.press_and_answer(USER, &preview, "Change", "answer Ahoy instead").await;
    let changed = platform.screen().next(USER, has_button("Deploy")).await;
    platform.press(USER, &changed, "Deploy");
    let deployed = platform.sees(USER, "/webhook/").await;
    let webhook = webhook_in(&deployed);
    assert_eq!(call_webhook(&webhook, json!({})).await, "Ahoy");
    let id = workflow_in(&deployed);

    for command in ["list", "show", "executions"] {
        platform.command(USER, command, if command == "list" { "" } else { &name });
        platform.sees(USER, &name).await;
    }
    platform.command(USER, "json", &name);
    let export = platform.screen().next(USER, |post| !post.files.is_empty()).await;
    assert_eq!(serde_json::from_slice::<Value>(export.file(".json")).unwrap()["name"], name);

    bot.model.say(
        json!({ "language": "English", "action": "deactivate", "workflow": 1, "about": "greeter" }),
    );
    platform.say(USER, "turn off the one that greets");
    platform.sees(USER, &name).await;
    let is_down =
        async || (http().post(&webhook).send().await.unwrap().status() == 404).then_some(());
    eventually("the webhook to go", is_down).await;
    platform.command(USER, "activate", &name);
    platform.sees(USER, &name).await;
    assert_eq!(call_webhook(&webhook, json!({})).await, "Ahoy");

    let n8n = Sandbox::real_n8n();
    let confirm = async |command: &str, label: &str| {
        platform.command(USER, command, &name);
        let question = platform.screen().next(USER, has_button(label)).await;
        platform.press(USER, &question, label);
        platform.sees(USER, &name).await;
    };
    confirm("delete", "Delete").await;
    assert!(n8n.workflow(&id).await.unwrap().is_archived);
    platform.command(USER, "restore", &name);
    platform.sees(USER, &name).await;
    assert!(!n8n.workflow(&id).await.unwrap().is_archived);
    confirm("delete", "Delete").await;
    confirm("erase", "Erase").await;
    assert!(n8n.workflow(&id).await.is_err());
    assert_eq!(bot.scripted_requests().len(), 3, "commands and buttons need no model");
}

async fn a_question_is_answered_in_a_thread(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let user = USER.at(Place::Thread);
    bot.model
        .say(json!({ "ask": ["What should it answer?"] }))
        .say(greeter_plan("Greeter", "Ahoy"));
    platform.command(user, "new", "a webhook that answers");
    let question = platform.sees(user, "What should it answer?").await;
    platform.answer(user, &question, "Ahoy, please").await;
    let preview = platform.screen().next(user, has_button("Deploy")).await;
    assert!(bot.scripted_requests()[1].contains("Ahoy, please"));

    bot.model
        .say(json!({ "edits": [{ "do": "set", "step": "Respond", "args": { "text": "Hi" } }] }));
    platform.press_and_answer(user, &preview, "Change", "answer Hi instead").await;
    let changed = platform.screen().next(user, has_button("Deploy")).await;
    platform.press(user, &changed, "Cancel");
    platform.sees(user, "dropped").await;
    assert!(platform.screen().history(USER.at(Place::Group)).is_empty());
}

async fn progress_is_shown_and_can_be_cancelled(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    bot.model.reply_later(std::future::pending());
    platform.say(USER, "When a webhook is called, answer it with Hello");
    let progress = platform.sees(USER, "Cancel").await;
    assert!(progress.silent);
    platform.screen().wait_for_typing(USER).await;
    // Progress can show first, and an answer that is left in the script would go to the next turn.
    eventually("a call to the model", async || (bot.model.unused() == 0).then_some(())).await;
    platform.press(USER, &progress, "Cancel");
    platform.screen().wait_until_deleted(USER, &progress).await;

    // A plan with a mistake takes a second phase, which edits the same message.
    let (go_on, held) = tokio::sync::oneshot::channel::<()>();
    let wrong = json!({ "name": "Wrong", "steps": [{ "op": "webhook", "args": { "method": "POST" } }, { "op": "if", "args": { "when": "1 +" } }] });
    bot.model.reply_later(async move {
        held.await.unwrap();
        completion(&wrong.to_string(), "stop")
    });
    bot.model.reply_later(std::future::pending());
    platform.say(USER, "When a webhook is called, answer it with Hello again");
    let first =
        platform.screen().next(USER, |post| post.id != progress.id && post.holds("Cancel")).await;
    go_on.send(()).unwrap();
    assert_eq!(platform.screen().next(USER, |post| post.is_edit).await.id, first.id);
}

async fn private_answers_stay_out_of_a_group(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    let (name, in_group) = (unique("Payroll"), USER.at(Place::Group));
    let preview = upload_draft(platform, USER, &workflow_file(&name, &[])).await;
    platform.press(USER, &preview, "Deploy");
    platform.sees(USER, "/webhook/").await;

    let list = json!({ "language": "English", "action": "list", "workflow": 0, "about": "" });
    bot.model.say(&list).say(&list);
    platform.say(in_group, "what do I have running?");
    platform.sees(USER, &name).await;
    platform.sees(in_group, "direct message").await;

    platform.close_direct_messages(USER);
    platform.say(in_group, "and what do I have now?");
    platform
        .sees(in_group, if platform.name() == "discord" { "privacy settings" } else { "Start" })
        .await;
    assert!(!platform.screen().history(in_group).iter().any(|post| post.holds(&name)));
}

async fn an_admin_admits_a_stranger(platform: &dyn StandIn) {
    let bot = Bot::start(platform).await;
    platform.say(STRANGER, "When a webhook is called, answer it with Hello");
    platform.sees(STRANGER, &format!("{}:{}", platform.name(), STRANGER.id)).await;
    let knock = platform.sees(ADMIN, "Admit").await;
    platform.press(ADMIN, &knock, "Admit");
    platform.sees(ADMIN, &STRANGER.id.to_string()).await;
    platform.command(STRANGER, "help", "");
    platform.sees(STRANGER, "/executions").await;
    assert!(bot.model.requests().is_empty());
}

async fn a_failed_run_shows_its_error(platform: &dyn StandIn) {
    let _bot = Bot::start(platform).await;
    let name = unique("Doomed");
    let stop = ("Stop", "stopAndError", 1.0, json!({ "errorMessage": "<out> of *stock*" }));
    let preview = upload_draft(platform, USER, &workflow_file(&name, &[stop])).await;
    platform.press(USER, &preview, "Deploy");
    call_webhook(&webhook_in(&platform.sees(USER, "/webhook/").await), json!({})).await;
    eventually("the failed run", async || {
        platform.command(USER, "executions", &name);
        let listed = platform.sees(USER, &name).await.holds("<out> of *stock*");
        // Asking faster would count as a flood.
        tokio::time::sleep(std::time::Duration::from_secs(if listed { 0 } else { 3 })).await;
        listed.then_some(())
    })
    .await;
}
