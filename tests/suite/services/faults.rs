//! Deploys that fail or are cut off. The real n8n stands behind a proxy that misbehaves.

use super::samples::*;
use crate::support::{Recorder, Request, Sandbox, Server, eventually, required, unique};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use flowright::deploy::{Approves, DeployError, Deployed, Order, Status};
use flowright::n8n::N8nError;
use flowright::services::Services;
use flowright::store::upkeep::{NewVersion, Origin};
use flowright::team::{Actor, Standing};
use flowright::workflow::Workflow;
use serde_json::json;
use std::assert_matches;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::sync::{Notify, oneshot};

async fn forward(request: Request) -> Response {
    request.forward_to(&required("FLOWRIGHT_TEST_N8N_URL")).await
}

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({ "message": message }))).into_response()
}

fn behind(proxy: &Recorder) -> Sandbox {
    Sandbox::new().with_n8n().with("N8N_BASE_URL", &proxy.url)
}

/// The calls of a deploy that change something in n8n.
const WRITES: [&str; 3] = ["/workflows", "/tags", "/publish"];

fn is_write(request: &Request, ending: &str) -> bool {
    request.method != "GET" && request.path.contains("/workflows") && request.path.ends_with(ending)
}

#[tokio::test]
async fn a_failure_after_n8n_acted_leaves_nothing_behind() {
    for ending in ["/workflows", "/publish"] {
        let proxy = Recorder::answering(move |request| async move {
            let fails = is_write(&request, ending);
            let reply = forward(request).await;
            if fails { refusal(502, "gateway gone") } else { reply }
        })
        .await;
        let sandbox = behind(&proxy);
        let (services, workflow) = (sandbox.services().await, greeter(&unique("fault")));
        let error = publish(&services, &workflow).await.unwrap_err();
        assert!(error.to_string().contains("gateway gone"), "{error}");
        assert_eq!(copies_in_n8n(&workflow).await, 0);
        assert!(services.store.intents().await.unwrap().is_empty());
        assert!(services.store.workflows_of(ANN).await.unwrap().is_empty());
    }
}

/// Lets n8n carry out the first such write, says so, and never answers it.
async fn hanging_after(ending: &'static str) -> (Recorder, Arc<Notify>) {
    let (reached, seen) = (Arc::new(Notify::new()), Arc::new(AtomicUsize::new(0)));
    let signal = Arc::clone(&reached);
    let proxy = Recorder::answering(move |request| {
        let hangs = is_write(&request, ending) && seen.fetch_add(1, SeqCst) == 0;
        let signal = Arc::clone(&signal);
        async move {
            let reply = forward(request).await;
            if hangs {
                signal.notify_one();
                std::future::pending::<()>().await;
            }
            reply
        }
    });
    (proxy.await, reached)
}

#[tokio::test]
async fn a_deploy_that_is_cut_off_and_repeated_is_not_doubled() {
    for ending in WRITES {
        let (proxy, reached) = hanging_after(ending).await;
        let sandbox = behind(&proxy);
        let services = sandbox.services().await;
        let (workflow, order) = (greeter(&unique("cut")), Order::once("cut off"));
        tokio::select! {
            result = deploy(&services, ANN, &workflow, &order) => panic!("{result:?}"),
            () = reached.notified() => {}
        }
        assert_eq!(copies_in_n8n(&workflow).await, 1);
        let deployed = deploy(&services, ANN, &workflow, &order).await.unwrap();
        assert_eq!(call(&deployed).await.status(), 200, "after {ending}");
        assert_eq!(copies_in_n8n(&workflow).await, 1);
        assert!(services.store.intents().await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn the_deploy_of_a_killed_process_is_undone_and_a_running_one_is_not() {
    let (proxy, reached) = hanging_after("/publish").await;
    let (sandbox, workflow) = (behind(&proxy), greeter(&unique("killed")));
    sandbox.write("workflow.json", json!(workflow).to_string());
    let services = sandbox.services().await;
    let deployer = services.deployer().unwrap();
    let mut process = sandbox.command(&["deploy", "workflow.json", "--activate"]).spawn().unwrap();
    reached.notified().await;
    deployer.recover().await.unwrap();
    assert_eq!(copies_in_n8n(&workflow).await, 1);

    process.kill().await.unwrap();
    eventually("recovery", async || {
        deployer.recover().await.unwrap();
        services.store.intents().await.unwrap().is_empty().then_some(())
    })
    .await;
    assert_eq!(copies_in_n8n(&workflow).await, 0);
}

#[tokio::test]
async fn a_deploy_that_lost_its_lock_leaves_its_successor_alone() {
    let (held, mut holding) = mpsc::unbounded_channel();
    let proxy = Recorder::answering(move |request| {
        let held = is_write(&request, "/publish").then(|| held.clone());
        async move {
            let reply = forward(request).await;
            if let Some(held) = held {
                let (release, released) = oneshot::channel::<()>();
                held.send(release).unwrap();
                drop(released.await);
            }
            reply
        }
    })
    .await;
    let sandbox = behind(&proxy);
    let services = sandbox.services().await;
    let (workflow, order) = (greeter(&unique("stale")), Order::once("stale"));
    let attempt = || Box::pin(deploy(&services, ANN, &workflow, &order));
    let (mut stale, mut fresh) = (attempt(), attempt());
    let release_stale = tokio::select! { _ = &mut stale => panic!(), it = holding.recv() => it };
    // As if its leases had run out.
    let path = workflow.nodes[0].parameters["path"].as_str().unwrap();
    for lock in [format!("lock:deploy:{ANN}:{}", order.key), format!("lock:path:{path}")] {
        services.store.delete(&lock).await.unwrap();
    }
    let release_fresh = tokio::select! { _ = &mut fresh => panic!(), it = holding.recv() => it };
    drop(release_stale);
    assert_matches!(stale.await, Err(DeployError::Store(_)));
    drop(release_fresh);
    assert_eq!(call(&fresh.await.unwrap()).await.status(), 200);
    assert_eq!(copies_in_n8n(&workflow).await, 1);
}

/// Keeps each renaming from n8n, and once it is released answers as a gateway that has lost patience.
async fn keeping_updates() -> (Recorder, UnboundedReceiver<(Request, oneshot::Sender<()>)>) {
    let (kept, updates) = mpsc::unbounded_channel();
    let proxy = Recorder::answering(move |request| {
        let kept = kept.clone();
        async move {
            if request.method != "PUT" || !request.body.contains("Renamed") {
                return forward(request).await;
            }
            let (release, released) = oneshot::channel();
            kept.send((request, release)).unwrap();
            drop(released.await);
            refusal(504, "no answer in time")
        }
    });
    (proxy.await, updates)
}

async fn rename(services: &Services, id: &str) -> Result<Deployed, DeployError> {
    let actor = Actor::new(&services.settings, &services.store, ANN, Standing::Admin, &[]).await?;
    let (deployer, order) = (services.deployer()?, Order::once("rename"));
    let base = deployer.base(ANN, id).await?;
    let edited = Workflow { name: "Renamed".into(), ..base.workflow.clone() };
    deployer.revise(&actor, Approves::Everything, &base, &edited, &base.secrets, &order).await
}

#[tokio::test]
async fn an_edit_that_n8n_carries_out_after_we_gave_up_is_put_back() {
    let (proxy, mut updates) = keeping_updates().await;
    let sandbox = behind(&proxy);
    let services = sandbox.services().await;
    let deployed = publish(&services, &greeter(&unique("late"))).await.unwrap();
    let (renamed, update) =
        tokio::join!(rename(&services, &deployed.id), async { updates.recv().await.unwrap().0 });
    assert!(renamed.is_err());
    let deployer = services.deployer().unwrap();
    deployer.recover().await.unwrap();

    assert!(forward(update).await.status().is_success());
    deployer.recover().await.unwrap();
    assert_eq!(deployer.n8n.workflow(&deployed.id).await.unwrap().name, deployed.name);
    assert_eq!(services.store.workflows_being_edited().await.unwrap(), []);
}

#[tokio::test]
async fn an_edit_whose_version_is_stored_stands_whatever_error_follows() {
    let (proxy, mut updates) = keeping_updates().await;
    let sandbox = behind(&proxy);
    let services = sandbox.services().await;
    let id = publish(&services, &greeter(&unique("stored"))).await.unwrap().id;
    // As if the edit had gone through, and the database's answer to its commit had been lost.
    let unknown_to_it = async {
        let (update, _release) = updates.recv().await.unwrap();
        forward(update).await;
        let record = services.store.workflow_of(ANN, &id).await.unwrap().unwrap();
        let version = &services.store.latest_version(&record).await.unwrap().unwrap();
        let new = NewVersion {
            version,
            origin: Origin::Edit,
            request: "",
            undo_to: None,
            delivery: None,
        };
        services.store.add_version(&record, new).await.unwrap();
    };
    tokio::join!(rename(&services, &id), unknown_to_it).0.unwrap();
    assert_eq!(services.n8n().unwrap().workflow(&id).await.unwrap().name, "Renamed");
}

#[tokio::test]
async fn an_api_without_the_newer_calls_is_activated() {
    let proxy = Recorder::answering(|request| async move {
        if request.path.ends_with("publish") || request.path.ends_with("archive") {
            return refusal(404, "not found");
        }
        if request.body.contains("callerPolicy") {
            return refusal(400, "request/body/settings must NOT have additional properties");
        }
        forward(request).await
    })
    .await;
    let sandbox = behind(&proxy);
    let services = sandbox.services().await;
    let deployed = publish(&services, &greeter(&unique("old"))).await.unwrap();
    assert_eq!(deployed.status, Status::Live);
    let deployer = services.deployer().unwrap();
    deployer.archive(ANN, &deployed.id).await.unwrap();
    assert_eq!(call(&deployed).await.status(), 404);
    deployer.restore(ANN, &deployed.id).await.unwrap();
}

#[tokio::test]
async fn an_n8n_that_is_down_wrong_or_slow_is_named() {
    let page = Recorder::answering(|_| async { Html("<h1>Sign in</h1>").into_response() }).await;
    let silent = Recorder::answering(|_| std::future::pending()).await;
    for (variable, value, expected) in [
        ("N8N_API_KEY", "wrong".to_owned(), "refused the API key"),
        ("N8N_BASE_URL", Server::stopped_url(), "cannot be reached"),
        ("N8N_BASE_URL", page.url.clone(), "not n8n's API"),
    ] {
        let sandbox = Sandbox::new().with_n8n().with(variable, value);
        let error =
            publish(&sandbox.services().await, &greeter(&unique("down"))).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    let sandbox = behind(&silent).with_settings_file("n8n.timeout_s = 1");
    let result = publish(&sandbox.services().await, &greeter("slow")).await;
    assert_matches!(result, Err(DeployError::N8n(N8nError::NoAnswer(_))));
}

#[tokio::test]
async fn a_wrong_time_zone_never_leaves_the_client() {
    let n8n = Recorder::start().await;
    let sandbox = behind(&n8n);
    let services = sandbox.services().await;
    let mut workflow = greeter("zone");
    workflow.settings.insert("timezone".into(), "Europe/Berlinn".into());
    assert_matches!(publish(&services, &workflow).await, Err(DeployError::Blocked(_)));
    assert!(services.n8n().unwrap().create(&workflow).await.is_err());
    assert!(n8n.requests().is_empty());
}

#[tokio::test]
async fn calls_are_limited_and_pages_keep_their_filter() {
    let (running, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let peak = Arc::clone(&most);
    let n8n = Recorder::answering(move |request| {
        let running = Arc::clone(&running);
        most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        async move {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            running.fetch_sub(1, SeqCst);
            let next = (!request.path.contains("cursor=")).then_some("two");
            Json(json!({ "data": [{ "id": 1, "workflowId": "w" }], "nextCursor": next }))
                .into_response()
        }
    })
    .await;
    let sandbox = behind(&n8n);
    let services = sandbox.services().await;
    let lists =
        futures::future::join_all((0..20).map(|_| services.n8n().unwrap().runs("w", 10))).await;
    assert!(lists.iter().all(|runs| runs.as_ref().unwrap().len() == 2));
    assert!(n8n.requests().iter().all(|request| request.path.contains("workflowId=w")));
    let client = services.n8n().unwrap();
    let trial = async |_| {
        assert!(client.call("webhook/trial", &()).await.unwrap());
        client.ended_runs("w", 1000).await.unwrap();
    };
    futures::future::join_all((0..20).map(trial)).await;
    assert!(peak.load(SeqCst) <= 4);
}
