//! Static credentials, against a real n8n.

use super::samples::*;
use crate::support::{Recorder, Sandbox, unique};
use flowright::credentials::Reason;
use flowright::deploy::DeployError;
use flowright::team::Actor;
use flowright::workflow::Workflow;
use reqwest::Method;
use serde_json::{Value, json};

/// Gives its id and its name.
async fn create_credential(kind: &str, data: Value) -> (String, String) {
    let name = unique("credential");
    let request =
        api(Method::POST, "credentials").json(&json!({ "name": name, "type": kind, "data": data }));
    let made: Value = request.send().await.unwrap().json().await.unwrap();
    (made["id"].as_str().unwrap_or_else(|| panic!("{made}")).to_owned(), name)
}

async fn delete_credential(id: &str) {
    api(Method::DELETE, &format!("credentials/{id}")).send().await.unwrap();
}

fn with_table(table: &str) -> Sandbox {
    Sandbox::new().with_n8n().with_settings_file(&format!("[workflows.credentials]\n{table}"))
}

async fn reason(sandbox: Sandbox, workflow: &Workflow) -> Reason {
    match publish(&sandbox.services().await, workflow).await {
        Err(DeployError::MissingCredentials(missing)) => missing[0].reason.clone(),
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn only_a_configured_credential_of_the_right_type_is_used() {
    let header = |value| json!({ "name": "X-Key", "value": value });
    let (ours, _) = create_credential("httpHeaderAuth", header("ours")).await;
    let (theirs, their_name) = create_credential("httpHeaderAuth", header("theirs")).await;
    let (basic, _) =
        create_credential("httpBasicAuth", json!({ "user": "u", "password": "p" })).await;
    let service = Recorder::start().await;
    let parameters = json!({ "url": service.url, "authentication": "genericCredentialType", "genericAuthType": "httpHeaderAuth" });
    let mut ask = node("Ask", "httpRequest", 4.2, parameters);
    ask.rest.insert(
        "credentials".into(),
        json!({ "httpHeaderAuth": { "id": theirs, "name": their_name } }),
    );
    let workflow = chain([webhook(&unique("credential")), ask]);

    assert_eq!(reason(with_table(""), &workflow).await, Reason::NotConfigured);
    assert_eq!(reason(with_table("httpHeaderAuth = 'gone'"), &workflow).await, Reason::Deleted);
    let wrong = with_table(&format!("httpHeaderAuth = '{basic}'"));
    assert_eq!(reason(wrong, &workflow).await, Reason::WrongType("httpBasicAuth".into()));
    assert_eq!(copies_in_n8n(&workflow).await, 0);

    let sandbox = with_table(&format!("httpHeaderAuthApi = '{ours}'"));
    call(&publish(&sandbox.services().await, &workflow).await.unwrap()).await;
    assert_eq!(service.requests()[0].header("x-key"), Some("ours"));
    for id in [ours, theirs, basic] {
        delete_credential(&id).await;
    }
}

#[tokio::test]
async fn a_node_signs_in_the_way_that_we_can() {
    let (id, name) = create_credential("slackApi", json!({ "accessToken": "none" })).await;
    let sandbox = with_table(&format!("slack = '{id}'"));
    let services = sandbox.services().await;
    let credentials = services.deployer().unwrap().credentials();
    let mut actor = Actor::operator(&services.settings, &services.store).await.unwrap();
    let mut workflow = chain([node("Post", "slack", 2.3, json!({ "authentication": "oAuth2" }))]);
    assert_eq!(credentials.bind(&mut actor, &mut workflow).await.unwrap(), []);
    assert_eq!(workflow.nodes[0].parameters["authentication"], "accessToken");
    assert_eq!(
        workflow.nodes[0].rest["credentials"],
        json!({ "slackApi": { "id": id, "name": name } })
    );
    delete_credential(&id).await;
}

#[tokio::test]
async fn the_command_lists_what_is_missing_and_what_is_mistyped() {
    let sandbox = with_table("gmailOauth2 = 'x'");
    let mail = json!({ "sendTo": "ann@example.com", "subject": "Hi", "message": "Hi" });
    let workflow = chain([webhook(&unique("mail")), node("Mail", "gmail", 2.1, mail)]);
    let ran = sandbox.run_with_input(&["deploy", "-"], &json!(workflow).to_string()).await;
    assert_eq!(ran.code, 1);
    assert!(ran.stderr.contains("did you mean `gmailOAuth2`?"), "{ran:?}");
    assert!(ran.stderr.contains("error[missing-credential]: Mail"), "{ran:?}");
}
