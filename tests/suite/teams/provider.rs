//! The external credential provider.

use super::*;
use crate::support::Recorder;
use axum::response::IntoResponse;
use flowright::credentials::{CredentialProvider, Provided};
use flowright::deploy::Proposal;
use flowright::message::UserId;
use flowright::team::Actor;
use std::sync::{Arc, Mutex};

/// It answers with whatever text the test last put there, and hangs on `hang`.
async fn provider() -> (Team, Recorder, Arc<Mutex<String>>) {
    let answer = Arc::new(Mutex::new(String::new()));
    let said = answer.clone();
    let server = Recorder::answering(move |_| {
        let text = said.lock().unwrap().clone();
        async move {
            if text == "hang" {
                std::future::pending::<()>().await;
            }
            text.into_response()
        }
    });
    let server = server.await;
    let settings = format!(
        "[credential_provider]\nurl = '{}/resolve'\ntoken = 'ours'\ntimeout_s = 8",
        server.url
    );
    (Team::with(&settings).await, server, answer)
}

#[tokio::test]
async fn the_provider_sends_the_user_to_sign_in_and_its_answer_is_stored() {
    let (team, server, answer) = provider().await;
    let ann = team.bot.member();
    *answer.lock().unwrap() =
        json!({ "status": "needs_auth", "authUrl": "https://id.example/in?u=2" }).to_string();
    ann.upload(hook("Poster", [slack()])).await;
    ann.say("/save").await.has("https://id.example/in?u=2").lacks("/connect/");
    let asked = server.requests().remove(0);
    assert_eq!(asked.header("authorization"), Some("Bearer ours"));
    assert_eq!(asked.json(), json!({ "userId": "telegram:2", "credType": "slackApi" }));

    let id = create_credential("slackApi", json!({ "accessToken": "none" })).await;
    *answer.lock().unwrap() = json!({ "status": "resolved", "credentialId": id }).to_string();
    flowright::agent::release_all_waiting(&team.bot.services).await.unwrap();
    ann.press(&team.notice_for(ann).await, "Deploy").await.has("is saved");
    ann.upload(hook("Second", [slack()])).await.has("Slack API: yours");
    ann.say("/save").await.has("is saved");
    assert_eq!(server.requests().len(), 2);
    team.finish().await;
}

#[tokio::test]
async fn a_provider_that_hangs_or_talks_nonsense_blocks_only_that_deploy() {
    let (team, _server, answer) = provider().await;
    let [ann, bob] = team.members();
    ann.upload(hook("Poster", [slack()])).await;
    for (said, complaint) in [
        ("hang", "no answer in 8 s"),
        ("<html>", "its answer is not"),
        (r#"{"status": "resolved"}"#, "its answer is not"),
        (r#"{"status": "resolved", "credentialId": "none"}"#, "no such credential"),
        (r#"{"status": "needs_auth", "authUrl": "javascript:alert(1)"}"#, "no web address"),
        (&" ".repeat(100_000), "too long"),
    ] {
        *answer.lock().unwrap() = said.to_owned();
        ann.say("/save").await.has(complaint);
    }
    *answer.lock().unwrap() = "null".into();
    ann.say("/save").await.has("/connect/").lacks("provider");
    assert!(team.bot.services.store.credentials_of(ann.id).await.unwrap().is_empty());

    *answer.lock().unwrap() = "hang".into();
    bob.upload(hook("Plain", [])).await;
    bob.say("/save").await.has("is saved");
}

#[tokio::test]
async fn a_program_can_bring_its_own_provider() {
    struct Fixed(String);
    #[async_trait::async_trait]
    impl CredentialProvider for Fixed {
        async fn resolve(&self, _: UserId, _: &str) -> Result<Option<Provided>, String> {
            Ok(Some(Provided::Resolved { credential_id: self.0.clone() }))
        }
    }
    let id = create_credential("slackApi", json!({ "accessToken": "none" })).await;
    let sandbox = Sandbox::new().with_n8n();
    let services = sandbox.services().await.with_credential_provider(Arc::new(Fixed(id.clone())));
    let actor = Actor::operator(&services.settings, &services.store).await.unwrap();
    let workflow = serde_json::from_value(hook("Poster", [slack()])).unwrap();
    services
        .deployer()
        .unwrap()
        .prepare(Proposal::new(&actor, &workflow, &Default::default()))
        .await
        .unwrap();
    assert_eq!(services.store.credentials_of(actor.user).await.unwrap()[0].id, id);
    delete_credential(&id).await;
}
