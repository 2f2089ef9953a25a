//! Deploying to a real n8n, and what follows.

use super::samples::*;
use crate::support::{Recorder, Sandbox, eventually, http, unique};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use flowright::deploy::{DeployError, Order, Status};
use flowright::message::{Chat, Platform};
use flowright::n8n::RunStatus;
use reqwest::Method;
use serde_json::{Value, json};
use std::assert_matches;

#[tokio::test]
async fn a_webhook_goes_through_its_whole_life() {
    let sandbox = Sandbox::new().with_n8n();
    let services = sandbox.services().await;
    let (deployer, workflow) = (services.deployer().unwrap(), greeter(&unique("life")));
    let deployed = deploy(&services, BOB, &workflow, &Order::once("greet people")).await.unwrap();
    let id = deployed.id.as_str();
    assert_eq!(deployed.status, Status::Live);
    assert!(deployer.executions(BOB, id, 10).await.unwrap().is_empty(), "the evidence ran it");
    assert_eq!(call(&deployed).await.json::<Value>().await.unwrap(), json!({ "text": "Hi Ann" }));

    let stored: Value =
        api(Method::GET, &format!("workflows/{id}")).send().await.unwrap().json().await.unwrap();
    assert_eq!(stored["settings"]["callerPolicy"], "none");
    assert_eq!(stored["settings"]["executionTimeout"], 600);
    assert_eq!(stored["tags"].as_array().unwrap().len(), 2);

    let by_a_stranger = [
        deployer.publish(ANN, id).await.err(),
        deployer.unpublish(ANN, id).await.err(),
        deployer.archive(ANN, id).await.err(),
        deployer.restore(ANN, id).await.err(),
        deployer.erase(ANN, id).await.err(),
        deployer.executions(ANN, id, 1).await.err(),
        deployer.workflow(ANN, id).await.err(),
    ];
    assert!(by_a_stranger.iter().all(|error| matches!(error, Some(DeployError::NotFound))));

    deployer.unpublish(BOB, id).await.unwrap();
    assert_eq!(call(&deployed).await.status(), 404);
    assert_eq!(deployer.publish(BOB, id).await.unwrap(), deployed);
    assert_matches!(deployer.erase(BOB, id).await, Err(DeployError::NotArchived));
    deployer.archive(BOB, id).await.unwrap();
    assert_eq!(call(&deployed).await.status(), 404);
    assert_matches!(deployer.publish(BOB, id).await, Err(DeployError::Archived));
    deployer.restore(BOB, id).await.unwrap();
    assert_eq!(deployer.publish(BOB, id).await.unwrap().status, Status::Live);
    deployer.archive(BOB, id).await.unwrap();
    deployer.erase(BOB, id).await.unwrap();
    assert_eq!(copies_in_n8n(&workflow).await, 0);
    assert!(services.store.workflows_of(BOB).await.unwrap().is_empty());
}

#[tokio::test]
async fn every_kind_of_address_answers_where_we_say() {
    let sandbox = Sandbox::new().with_n8n();
    let services = sandbox.services().await;
    let form =
        json!({ "formTitle": "Join", "formFields": { "values": [{ "fieldLabel": "Name" }] } });
    let mut workflow =
        chain([node("Form", "formTrigger", 2.3, form), node("End", "noOp", 1.0, json!({}))]);
    for (name, path) in [
        ("Dynamic", "users/:id".into()),
        ("Bare", String::new()),
        ("Odd", format!("/{} ö/", unique("a"))),
    ] {
        workflow.nodes.push(node(name, "webhook", 2.1, json!({ "path": path })));
    }
    let deployed = publish(&services, &workflow).await.unwrap();
    assert_eq!((deployed.status, deployed.addresses.len()), (Status::Live, 4));
    for address in deployed.addresses {
        let response = http().get(address.url.replace(":id", "7")).send().await.unwrap();
        assert_eq!(response.status(), 200, "{address:?}");
    }
}

#[tokio::test]
async fn one_order_makes_one_workflow_and_one_path_has_one_holder() {
    let sandbox = Sandbox::new().with_n8n().with_redis().with_postgres().await;
    let (one, other) = (sandbox.services().await, sandbox.services().await);
    let (workflow, order) = (greeter(&unique("once")), Order::once("pressed twice"));
    let (first, second) =
        tokio::join!(deploy(&one, ANN, &workflow, &order), deploy(&other, ANN, &workflow, &order));
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!(copies_in_n8n(&workflow).await, 1);

    let rival = greeter(&unique("contested"));
    let results = <[_; 2]>::from(tokio::join!(publish(&one, &rival), publish(&other, &rival)));
    let refused = results.iter().filter(|result| matches!(result, Err(DeployError::PathInUse(_))));
    assert_eq!(refused.count(), 1);
    assert_eq!(copies_in_n8n(&rival).await, 1);
}

#[tokio::test]
async fn a_schedule_posts_with_a_token_that_dies_with_it() {
    let daemon = Recorder::start().await;
    let sandbox = Sandbox::new()
        .with_n8n()
        .with("FLOWRIGHT_PUBLIC_URL", &daemon.url)
        .with("FLOWRIGHT_TIMEZONE", "Europe/Oslo");
    let services = sandbox.services().await;
    let rule = json!({ "rule": { "interval": [{ "field": "seconds", "secondsInterval": 2 }] } });
    let post = json!({ "method": "POST", "url": "flowright://this-chat" });
    let workflow =
        chain([node("Tick", "scheduleTrigger", 1.2, rule), node("Post", "httpRequest", 4.2, post)]);
    assert_matches!(publish(&services, &workflow).await, Err(DeployError::Blocked(_)));

    let chat = Chat { platform: Platform::Telegram, id: -5, topic: None, shared: true };
    let order = Order { chat: Some(chat), ..Order::once("remind me") };
    let deployed = deploy(&services, ANN, &workflow, &order).await.unwrap();
    assert_matches!(deployed.status, Status::Published { first_run: Some(_) });
    assert_eq!(deployed.notes, []);

    let path = daemon.wait_for(1).await.remove(0).path;
    let token = path.strip_prefix("/deliver/").unwrap();
    assert_eq!(services.store.delivery_target(token).await.unwrap().unwrap().chat, chat);
    assert_eq!(flowright::redact::scrub(&path), "/deliver/[secret]");
    let deployer = services.deployer().unwrap();
    let shown = deployer.workflow(ANN, &deployed.id).await.unwrap();
    assert_eq!(shown.nodes[1].parameters, workflow.nodes[1].parameters);
    deployer.archive(ANN, &deployed.id).await.unwrap();
    assert_eq!(services.store.delivery_target(token).await.unwrap(), None);
}

#[tokio::test]
async fn a_secret_reaches_the_service_and_comes_back_nowhere() {
    let secret = "planted-9f8e7d6c";
    let complaint = move |_| async move {
        (StatusCode::IM_A_TEAPOT, format!("bad token: {secret}")).into_response()
    };
    let service = Recorder::answering(complaint).await;
    let sandbox = Sandbox::new().with_n8n();
    let services = sandbox.services().await;
    let headers = json!({ "parameters": [{ "name": "X-Api-Key", "value": secret }] });
    let request = json!({ "url": service.url, "sendHeaders": true, "headerParameters": headers });
    let workflow = chain([webhook(&unique("secret")), node("Ask", "httpRequest", 4.2, request)]);
    let deployed = publish(&services, &workflow).await.unwrap();
    call(&deployed).await;
    assert_eq!(service.requests()[0].header("x-api-key"), Some(secret));

    let deployer = services.deployer().unwrap();
    let failed = eventually("a failed run", async || {
        let runs = deployer.executions(ANN, &deployed.id, 10).await.unwrap();
        runs.into_iter().find(|run| run.status == RunStatus::Error)
    });
    let error = failed.await.error.unwrap();
    assert_eq!(error.node.as_deref(), Some("Ask"));
    assert!(error.message.contains("bad token: [secret]"), "{error:?}");

    let exported = deployer.workflow(ANN, &deployed.id).await.unwrap();
    assert!(!json!(exported).to_string().contains(secret));
    let Err(DeployError::Blocked(why)) = publish(&services, &exported).await else { panic!() };
    assert_eq!(why[0].code, "unknown-secret");
}

#[tokio::test]
async fn a_workflow_that_waits_is_not_given_a_timeout() {
    let sandbox = Sandbox::new().with_n8n();
    let services = sandbox.services().await;
    let wait = node("Pause", "wait", 1.1, json!({ "amount": 2, "unit": "days" }));
    let deployed = publish(&services, &chain([webhook(&unique("wait")), wait])).await.unwrap();
    let stored = services.deployer().unwrap().workflow(ANN, &deployed.id).await.unwrap();
    assert_eq!(stored.settings.get("executionTimeout"), None);
}

#[tokio::test]
async fn the_command_deploys_an_editor_export() {
    let sandbox =
        Sandbox::new().with_n8n().with("FLOWRIGHT_N8N_EDITOR_URL", "https://n8n.example/");
    let path = unique("command");
    let mut export = json!(greeter(&path));
    export["id"] = "from-elsewhere".into();
    export["active"] = true.into();
    export["pinData"] = json!({});
    export["settings"] = json!({ "executionOrder": "v1", "timezone": "DEFAULT", "novelty": 1 });
    export["nodes"][1]["color"] = "#ff0000".into();
    sandbox.write("export.json", format!("\u{feff}{export:#}"));

    let saved = sandbox.run(&["deploy", "export.json"]).await;
    assert!(saved.code == 0 && saved.stdout.contains("turned off"), "{saved:?}");
    let live = sandbox.run(&["deploy", "export.json", "--activate", "--json"]).await;
    let report = &live.json_lines()[0];
    assert_eq!((live.code, &report["status"]), (0, &json!("live")));
    assert_eq!(report["addresses"][0]["url"], format!("https://n8n.example/webhook/{path}"));

    let again = sandbox.run(&["deploy", "export.json", "--activate", "--json"]).await;
    assert_eq!(
        (again.code, &again.json_lines()[0]["diagnostics"][0]["code"]),
        (1, &json!("path-in-use"))
    );
    let broken = sandbox.run_with_input(&["deploy", "-"], "{\"nodes\": [").await;
    assert!(broken.code == 1 && broken.stderr.contains("line 1"), "{broken:?}");
}
