//! Sharing, handing over, adopting and removing.

use super::*;
use crate::conversation::bot::ADMIN;
use flowright::store::State;

#[tokio::test]
async fn a_shared_workflow_is_only_looked_at_and_a_handed_one_changes_owner() {
    let team = Team::with("").await;
    let ([ann, bob], admin) = (team.members(), team.bot.person(ADMIN));
    let file = hook("Daily report", []);
    ann.upload(&file).await;
    ann.say("yes").await.has("is live");
    let record = ann.workflows().await.remove(0);
    bob.say(&format!("/shared {}", record.id)).await.has("Nothing is shared");
    bob.say(&format!("/share telegram:3 {}", record.id)).await.has("no such workflow");
    bob.say(&format!("/handover telegram:3 {}", record.id)).await.has("no such workflow");
    ann.say("/share telegram:9 Daily report").await.has("not admitted");
    ann.say("/share").await.has("Write it like this");

    ann.say("/share daily report with telegram:3").await.has("can now look");
    team.notice_for(bob).await.has("shared Daily report");
    let list = bob.say("/shared").await;
    let path = file["nodes"][0]["parameters"]["path"].as_str().unwrap();
    bob.press(&list, "Daily report").await.has("web address").lacks(path);
    for command in ["deactivate", "delete", "json", "executions"] {
        bob.say(&format!("/{command} {}", record.id)).await.has("no such workflow");
    }
    ann.say("/unshare 3 Daily report").await.has("no longer");
    bob.press(&list, "Daily report").await.has("Nothing is shared");

    ann.say("/handover 3 Daily report").await.has("Shall I hand");
    ann.say("yes").await.has("now belongs to telegram:3");
    ann.say(&format!("/deactivate {}", record.id)).await.has("no such workflow");
    bob.say("/deactivate Daily report").await;
    assert_eq!(bob.state_of(&record).await, Some(State::Off));

    let log = team.bot.services.store.audit_log(&record.id, 10).await.unwrap();
    let log: Vec<_> = log.iter().rev().map(|it| (&*it.actor, &*it.action, it.version)).collect();
    let by_ann =
        ["deploy", "share", "unshare", "hand-over"].map(|action| ("telegram:2", action, Some(1)));
    assert_eq!(log, [&by_ann[..], &[("telegram:3", "turn-off", Some(1))]].concat());
    ann.say("/audit").await.has("Only an admin");
    admin.say(&format!("/audit {}", record.id)).await.has("from telegram:2 to telegram:3");
}

#[tokio::test]
async fn an_admin_adopts_a_workflow_and_removes_its_owner() {
    let team = Team::with("").await;
    let (ann, admin, n8n) = (team.bot.member(), team.bot.person(ADMIN), Sandbox::real_n8n());
    let made = n8n.create(&serde_json::from_value(hook("Handmade", [])).unwrap()).await.unwrap();
    let adopt = format!("/adopt {}?tab=1 telegram:2", n8n.editor_url(&made.id));
    ann.say(&adopt).await.has("Only an admin");
    admin.say("/adopt nothing").await.has("no workflow with that id");
    admin.say(&adopt).await.has("now belongs to telegram:2");
    admin.say(&adopt).await.has("hand it over instead");
    assert_eq!(n8n.workflow(&made.id).await.unwrap().version_id, made.version_id);
    ann.say("/activate Handmade").await.has("is live");

    let link = team.link_in(&ann.say("/connect Slack").await);
    submit(&team.link_in(&ann.say("/connect Stripe").await), &[("secretKey", "none")]).await;
    let stripe = team.bot.services.store.credentials_of(ann.id).await.unwrap().remove(0);
    admin.in_group().say("/admit here").await;
    admin.press(&admin.say("/remove telegram:1").await, "Remove").await.has("out of the settings");
    admin.press(&admin.say("/remove telegram:2").await, "Remove").await.has("Handmade");
    assert_eq!(admin.state_of(&admin.workflows().await[0]).await, Some(State::Off));
    assert!(n8n.credentials().await.unwrap().unwrap().iter().all(|it| it.id != stripe.id));
    assert_eq!(submit(&link, &[("accessToken", "none")]).await.0, 404);
    ann.in_group().say("/list").await.has("An admin has to let you in");
    admin.say("/admit telegram:2").await.has("is admitted");
    ann.say("/list").await.has("no workflows");
}
