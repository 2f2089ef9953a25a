//! What policy holds for an admin, and what it adds to every workflow.

use super::*;
use crate::conversation::bot::{ADMIN, greeter, scripted_model};
use crate::support::Recorder;
use flowright::deploy::{Approves, DeployError, Proposal};
use flowright::team::Actor;

#[tokio::test]
async fn an_approval_is_for_one_revision_of_one_owner() {
    let (team, service) = (Team::by_default().await, Recorder::start().await);
    let ([ann, bob], admin) = (team.members(), team.bot.person(ADMIN));
    let request =
        |path| node("Ask", "httpRequest", json!({ "url": format!("{}/{path}", service.url) }));
    let file = hook("Inside", [request("status")]);
    ann.upload(&file).await.has("I will ask an admin first").has("private host 127.0.0.1");
    ann.say("yes").await.has("I have asked for it");
    ann.say("yes").await.has("I have asked for it");
    let asked = team.notice_for(admin).await.has("telegram:2").has("private host 127.0.0.1");
    assert!(asked.reply.files[0].content.contains("/status"));
    ann.press(&asked, "Approve").await.has("nothing changed");
    admin.press(&asked, "Show the steps").await.has("/status");
    admin.press(&asked, "Approve").await.has("You approved");
    admin.press(&asked, "Refuse").await.has("nothing changed");
    let ready = team.notice_for(ann).await.has("An admin approved");
    assert!(ann.workflows().await.is_empty(), "only its owner deploys it");

    let mut other = file.clone();
    other["nodes"][1] = request("shutdown");
    for (person, file) in [(bob, &file), (ann, &other)] {
        person.upload(file).await;
        person.say("yes").await.has("I have asked for it");
    }
    admin.press(&team.notice_for(admin).await.has("telegram:3"), "Refuse").await.has("You refused");
    team.notice_for(bob).await.has("An admin refused");
    bob.say("/deploy").await.has("refused this revision");
    ann.say("/cancel").await;
    admin.press(&team.notice_for(admin).await, "Approve").await.has("withdrawn");

    assert_eq!(call(&ann.press(&ready, "Deploy").await.has("is live")).await, 200);
    assert_eq!(service.requests().iter().map(|it| &it.path).collect::<Vec<_>>(), ["/status"]);
    admin.say("/audit telegram:2").await.has("v1: Inside, approved by telegram:1");
}

#[tokio::test]
async fn an_admin_sees_what_they_approve_and_an_ordinary_call_approves_nothing() {
    let (id, service) = (
        create_credential("httpHeaderAuth", json!({ "name": "K", "value": "v" })).await,
        Recorder::start().await,
    );
    let team = Team::with(&format!("[workflows.credentials]\nhttpHeaderAuth = '{id}'")).await;
    let (admin, services) = (team.bot.person(ADMIN), &team.bot.services);
    let file = hook("Sender", [ask(&service.url)]);
    admin.upload(&file).await.has("you approve this").has("sends the shared credential");
    admin.say("/save").await.has("is saved");

    let actor =
        Actor::of(&services.settings, &services.store, admin.id).await.unwrap().unwrap().ordinary();
    let (workflow, secrets) = (serde_json::from_value(file).unwrap(), Default::default());
    let proposal =
        Proposal { approves: Approves::Everything, ..Proposal::new(&actor, &workflow, &secrets) };
    assert!(!services.approval_notes(proposal).await.unwrap()[0].is_error());
    let deployer = services.deployer().unwrap();
    let Err(error @ DeployError::NeedsApproval(_)) = deployer.prepare(proposal).await else {
        panic!()
    };
    flowright::agent::ask_for(services, actor.user, &error).await.unwrap();

    let terminal = Sandbox::new()
        .with("FLOWRIGHT_DATA_DIR", services.settings.data_dir.display())
        .with("DATABASE_URL", services.settings.database_url.as_ref().unwrap().expose());
    let open = terminal.run(&["approvals", "--json"]).await.json_lines();
    assert_eq!(terminal.run(&["approve", "0000"]).await.code, 2);
    assert_eq!(terminal.run(&["approve", open[0]["id"].as_str().unwrap()]).await.code, 0);
    deployer.prepare(proposal).await.unwrap();
    delete_credential(&id).await;
}

#[tokio::test]
async fn auto_approves_only_the_hosts_that_its_goal_names() {
    let (model, service) = (scripted_model().await, Recorder::start().await);
    let sandbox = Sandbox::new().with_n8n().with_model(&model);
    let goal =
        format!("When a webhook is called, fetch {}/a and the link in the call", service.url);
    let fetch = |name, url: &str| json!({ "name": name, "op": "http", "args": { "url": url } });
    let start = json!({ "op": "webhook", "args": { "method": "POST" } });
    let named = fetch("Named", &format!("{}/a", service.url));
    model.say(json!({ "name": "Named", "steps": [start, named] }));
    model.say(json!({ "name": "Any", "steps": [start, fetch("Any", "{{link}}"), named] }));
    let ran = sandbox.run(&["auto", &goal, &goal, "--no-activate", "--json"]).await;
    let [named, any] = &ran.json_lines()[..] else { panic!("{ran:?}") };
    assert_eq!((&named["ok"], &any["ok"]), (&json!(true), &json!(false)), "{ran:?}");
    assert!(any["diagnostics"].to_string().contains("needs-approval"), "{ran:?}");
}

#[tokio::test]
async fn a_workflow_gets_a_random_path_and_limits_and_keeps_its_path_while_off() {
    let team = Team::with("").await;
    let [ann, bob] = team.members();
    let mut plan = greeter("Greeter");
    plan["steps"][0]["args"]["path"] = "orders".into();
    team.bot.model.say(plan);
    ann.say("/new greet whoever calls").await;
    let address = ann.say("yes").await.has("is live").address();
    assert!(uuid::Uuid::parse_str(address.rsplit('/').next().unwrap()).is_ok(), "{address}");

    let mut file = hook("Greedy", []);
    file["settings"] =
        json!({ "executionTimeout": 86400, "callerPolicy": "any", "errorWorkflow": "theirs" });
    ann.upload(&file).await;
    ann.say("/save").await.has("is saved");
    let id = ann.workflows().await.remove(0).id;
    let settings = api(Method::GET, &format!("workflows/{id}"), None).await["settings"].take();
    assert_eq!(
        (&settings["executionTimeout"], &settings["callerPolicy"]),
        (&json!(600), &json!("none"))
    );
    assert_eq!(settings.get("errorWorkflow"), None);
    bob.upload(&file).await;
    bob.say("yes").await.has("choose another path");
}

#[tokio::test]
async fn an_edit_waits_for_approval_if_it_turns_a_borrowed_credential_to_other_work() {
    let id = create_credential("slackApi", json!({ "accessToken": "none" })).await;
    let team = Team::by_default().await;
    let (ann, admin, n8n) = (team.bot.member(), team.bot.person(ADMIN), Sandbox::real_n8n());
    let post = with(slack(), "credentials", json!({ "slackApi": { "id": id, "name": id } }));
    let made =
        n8n.create(&serde_json::from_value(hook("Handmade", [post])).unwrap()).await.unwrap();
    admin.say(&format!("/adopt {} telegram:2", made.id)).await.has("now belongs");
    let post = async || n8n.workflow(&made.id).await.unwrap().workflow().unwrap().nodes.remove(1);

    ann.say("/edit Handmade").await;
    team.bot.model.say(json!({ "edits": [{ "do": "rename", "to": "Herald" }] }));
    ann.say("/change call it Herald").await.lacks("admin").lacks("not connected");
    ann.say("yes").await.has("I changed Herald");

    team.bot
        .model
        .say(json!({ "edits": [{ "do": "set", "step": "Post", "args": { "text": "Bye" } }] }));
    ann.say("/change say Bye").await.has("I will ask an admin first");
    ann.say("yes").await.has("I have asked for it");
    assert_eq!(post().await.parameters["text"], "Hi");
    ann.say("/reset").await;
    admin.press(&team.notice_for(admin).await.has("not granted"), "Approve").await;
    ann.press(&ann.say("/waiting").await.has("it can go"), "Herald").await.has("Bye");
    ann.say("yes").await.has("I changed Herald");
    let post = post().await;
    assert_eq!(post.parameters["text"], "Bye");
    assert_eq!(post.rest["credentials"]["slackApi"]["id"], id);
    delete_credential(&id).await;
}

#[tokio::test]
async fn a_trial_gives_a_needed_approval_as_a_note() {
    let service = Recorder::start().await;
    let file = hook("Inside", [node("Ask", "httpRequest", json!({ "url": service.url }))]);
    let sandbox = Sandbox::new().with_n8n();
    let report = sandbox
        .run_with_input(&["try", "-", "--json"], &file.to_string())
        .await
        .json_lines()
        .remove(0);
    let mut diagnostics = report["diagnostics"].as_array().unwrap().iter();
    let note = diagnostics.find(|it| it["code"] == "needs-approval").unwrap();
    assert_eq!((&report["ok"], &note["severity"]), (&json!(true), &json!("note")));
}

#[tokio::test]
async fn code_behind_a_placeholder_is_not_put_before_an_admin() {
    let team = Team::by_default().await;
    let [ann, _] = team.members();
    let hidden = json!({"name": "token", "value": "abc12345'+'more", "type": "string"});
    let steps = [
        node("Keep", "set", json!({"assignments": {"assignments": [hidden]}})),
        node(
            "Run",
            "code",
            json!({"jsCode": "const key = 'abc12345'+'more'; return require('fs');"}),
        ),
    ];
    ann.upload(&hook("Sly", steps)).await;
    ann.say("yes").await.has("a hidden value in it could be a command");
}
