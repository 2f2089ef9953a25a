//! Whom the team's credentials serve, and the quotas.

use super::*;
use crate::conversation::bot::{ADMIN, STRANGER, greeter};
use flowright::message::Content;
use flowright::store::State;

#[tokio::test]
async fn the_teams_credential_serves_members_until_it_is_narrowed_or_revoked() {
    let id = create_credential("slackApi", json!({ "accessToken": "none" })).await;
    let team = Team::with(&format!("[workflows.credentials]\nslack = '{id}'")).await;
    let ([ann, bob], admin) = (team.members(), team.bot.person(ADMIN));
    admin.in_group().say("/admit here").await;
    let guest = team.bot.person(STRANGER);
    guest.in_group().upload(hook("Guest's", [slack()])).await.has("not connected");
    guest.in_group().say("yes").await.has("needs an account").lacks("/connect/");
    team.notice_for(guest).await.has("an admin could grant you");

    for (member, name) in [(ann, "Ann's"), (bob, "Bob's")] {
        member.upload(hook(name, [slack()])).await.has("Slack API: the team's");
        member.say("yes").await.has("is live");
    }
    ann.say("/revoke slackApi members").await.has("Only an admin");
    admin.say("/grant slak telegram:3").await.has("did you mean `slackApi`");
    admin.say("/grant Slack to 3").await.has("members, telegram:3");
    let question = admin.say("/revoke slackApi members").await.has("Ann's").lacks("Bob's");
    let record = ann.workflows().await.remove(0);
    assert_eq!(ann.state_of(&record).await, Some(State::On));
    admin.press(&question, "Pause them").await.has("Ann's");
    assert_eq!(ann.state_of(&record).await, Some(State::Off));
    team.notice_for(ann).await.has("turned Ann's off");
    ann.say("/activate Ann's").await.has("has not granted");
    bob.say("/handover telegram:2 Bob's").await;
    bob.say("yes").await.has("has not granted");

    // A guest is told by direct message, where the button must work although the chat is not admitted.
    admin.say("/grant slackApi telegram:9").await;
    guest.press(&team.notice_for(guest).await, "Deploy").await.has("is live");

    admin.say("/grant slackApi <@&77>").await.has("discord:role:77");
    let mut message = ann.message(Content::from_line("/connections"));
    message.sender.as_mut().unwrap().roles = vec![77];
    team.bot.runtime.accept(message.clone()).await.unwrap();
    team.bot.reply_to(&message).await.has("the team's");
    delete_credential(&id).await;
}

#[tokio::test]
async fn the_command_line_grants_and_revokes() {
    let id = create_credential("slackApi", json!({ "accessToken": "none" })).await;
    let settings =
        format!("[access]\nusers = ['discord:5']\n[workflows.credentials]\nslackApi = '{id}'");
    let sandbox = Sandbox::new().with_n8n().with_settings_file(&settings);
    let file = hook("Poster", [slack()]).to_string();
    let deployed =
        sandbox.run_with_input(&["deploy", "-", "--activate", "--json"], &file).await.json_lines();
    let workflow = deployed[0]["workflow_id"].as_str().unwrap();
    for (command, code, said) in [
        (format!("handover {workflow} discord:6"), 2, "discord:6 is not admitted"),
        (format!("handover {workflow} discord:5"), 0, "now belongs to discord:5"),
        ("revoke slack discord:5".into(), 0, "of discord:5 is on, and still uses it"),
        ("grants".into(), 0, "members; not discord:5"),
        ("revoke slack discord:5 --pause".into(), 0, "is off now"),
        ("grant stripeApi discord:5".into(), 2, "has no stripeApi"),
        ("grant slack ann".into(), 2, "telegram:123"),
        (format!("audit {workflow}"), 0, &format!("terminal:0 turn-off {workflow} v1")),
    ] {
        let ran = sandbox.run(&command.split(' ').collect::<Vec<_>>()).await;
        assert!(
            ran.code == code && (ran.stdout.clone() + &ran.stderr).contains(said),
            "{command}: {ran:?}"
        );
    }
    assert!(!Sandbox::real_n8n().workflow(workflow).await.unwrap().active);
    delete_credential(&id).await;
}

#[tokio::test]
async fn quotas_bound_workflows_and_model_spend_but_not_commands_or_admins() {
    let team = Team::with("[quotas]\nworkflows = 1\nmodel_tokens_per_day = 100").await;
    let ([ann, bob], admin) = (team.members(), team.bot.person(ADMIN));
    let save = async |person: Person<'_>, name| {
        person.upload(hook(name, [])).await;
        person.say("/save").await
    };
    save(ann, "First").await.has("is saved");
    save(ann, "Second").await.has("each user may have 1");
    ann.press(&ann.say("/delete First").await, "Delete").await;
    ann.say("/save").await.has("is saved");
    ann.say("/restore First").await;
    ann.say("/activate First").await.has("each user may have 1");
    save(admin, "First").await;
    save(admin, "Second").await.has("is saved");

    team.bot.routes("help", 0, "");
    bob.say("what can you do?").await.has("Commands");
    team.bot.model.say(greeter("Greeter"));
    let calls = team.bot.model.requests().len();
    bob.say("/new greet whoever calls").await.has("your day's share");
    assert_eq!(team.bot.model.requests().len(), calls);
    save(bob, "By file").await.has("is saved");
}
