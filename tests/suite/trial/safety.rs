//! A trial touches nothing outside, and leaves nothing behind.

use super::{hook, planned, sandbox, tried, tried_in, watched_n8n};
use crate::support::nodes::{chain, code, node, set};
use crate::support::{Recorder, Sandbox, corpus};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use flowright::message::UserId;
use flowright::redact::Secrets;
use flowright::trial::{self, Options, Verdict};
use flowright::workflow::{Workflow, read};
use serde_json::{Value, json};
use std::time::Duration;

#[tokio::test]
async fn nothing_that_could_call_out_runs() {
    let service = Recorder::start().await;
    let url = &service.url;
    let calling = format!("await this.helpers.httpRequest({{url: '{url}/code'}}); return items");
    let mut unknown = node("Unknown", "noOp", json!({"url": url}));
    unknown["type"] = "n8n-nodes-other.set".into();
    let report = tried(&chain([
        node("Read", "httpRequest", json!({"url": format!("{url}/read")})),
        node("Feed", "rssFeedRead", json!({"url": format!("{url}/feed")})),
        code("Call", "runOnceForAllItems", &calling),
        set("Peek", "={{ $env.HOME }}"),
        node("Sql", "merge", json!({"mode": "combineBySql", "query": "SELECT 1"})),
        unknown,
        node("End", "noOp", json!({})),
    ]))
    .await;
    assert_eq!((report.verdict, report.not_reached.len()), (Verdict::Passed, 0), "{report}");
    assert!(report.not_exercised[1].ends_with("Read, Feed, Call, Peek, Sql, Unknown."), "{report}");
    assert!(report.cases[0].effects.iter().any(|it| it.node == "Call"), "{report}");
    assert_eq!(service.requests().len(), 0);
}

#[tokio::test]
async fn a_live_read_needs_both_the_request_and_policy_and_never_writes() {
    let service = Recorder::start().await;
    let workflow = planned(json!([
        hook(),
        {"op": "http", "args": {"url": format!("{}/read", service.url)}},
        {"op": "http", "args": {"url": format!("{}/write", service.url), "json": {"was": "{{Request.ok}}"}}},
    ]));
    let live = Options { live_reads: true, ..Options::default() };
    let allowing = sandbox("[policy]\nallowed_hosts = ['127.0.0.1']");
    tried_in(&allowing, &workflow, Options::default()).await;
    tried_in(&sandbox(""), &workflow, live.clone()).await;
    assert_eq!(service.requests().len(), 0);
    let report = tried_in(&allowing, &workflow, live).await;
    let paths: Vec<_> = service.requests().into_iter().map(|it| it.path).collect();
    assert_eq!(paths, ["/read"], "{report}");
    assert_eq!(report.cases[0].effects[1].parameters["jsonBody"], json!({"was": true}));
}

#[tokio::test]
async fn no_secret_or_credential_reaches_the_copy_and_the_copy_is_deleted() {
    const KEY: &str = "sk-proj-4f9Kq2Lm8Zx7Vb3Nw6Rt1Yc5Hd0JsAeP";
    let n8n = watched_n8n(None).await;
    let mut workflow = planned(json!([
        hook(),
        {"op": "if", "args": {"when": format!("pass == '{KEY}'")}},
        {"op": "http", "args": {"url": "http://127.0.0.1:9/", "headers": {"Authorization": format!("Bearer {KEY}")}}},
    ]));
    workflow["nodes"][1]["credentials"] = json!({"httpHeaderAuth": {"id": "1", "name": "Shared"}});
    workflow["settings"]["errorWorkflow"] = "other".into();
    let options = Options { input: Some(json!({ "pass": KEY })), ..Options::default() };
    let report = tried_in(&sandbox("").with("N8N_BASE_URL", &n8n.url), &workflow, options).await;
    assert_eq!(report.cases[0].effects.len(), 1, "{report}");

    let requests = n8n.requests();
    let sent: String =
        requests.iter().map(|it| &*it.body).chain([&*json!(report).to_string()]).collect();
    for banned in [KEY, "__SECRET_", "httpHeaderAuth", "errorWorkflow", "base.httpRequest"] {
        assert!(!sent.contains(banned), "{banned}");
    }
    let published = requests.iter().find_map(|it| it.path.strip_suffix("/publish")).unwrap();
    let left = Sandbox::real_n8n().workflow(published.rsplit('/').next().unwrap()).await;
    assert!(matches!(left, Err(flowright::n8n::N8nError::NotFound(_))));
}

/// The copies go to a server that refuses them, so nothing of the corpus runs.
#[tokio::test]
async fn copies_of_published_workflows_hold_only_pure_nodes() {
    const PURE: &str = "aggregate code compareDatasets crypto dateTime filter if itemLists limit \
        markdown merge noOp removeDuplicates renameKeys set sort splitInBatches splitOut \
        stopAndError summarize switch";
    let refusal =
        || (StatusCode::BAD_REQUEST, axum::Json(json!({"message": "no"}))).into_response();
    let n8n = Recorder::answering(move |_| async move { refusal() }).await;
    let sandbox = Sandbox::new().with("N8N_BASE_URL", &n8n.url).with("N8N_API_KEY", "key");
    let (services, corpus) = (sandbox.services().await, corpus());
    for row in &corpus {
        let Ok(workflow) = read::workflow(&row["workflow"].to_string()) else { continue };
        let (secrets, options) = (Secrets::default(), Options::default());
        let report = trial::run(&services, UserId::OPERATOR, &workflow, &secrets, &options).await;
        assert!(!report.to_string().contains("bug"), "{}", row["id"]);
    }
    let copies: Vec<_> = n8n.requests().into_iter().filter(|it| !it.body.is_empty()).collect();
    assert!(copies.len() * 10 >= corpus.len() * 8, "{} copies", copies.len());
    for copy in copies {
        let copy: Workflow = serde_json::from_str(&copy.body).unwrap();
        for node in &copy.nodes[1..] {
            let is_pure =
                PURE.split(' ').any(|it| node.type_name == format!("n8n-nodes-base.{it}"));
            assert!(is_pure && !node.rest.contains_key("credentials"), "{node:?}");
        }
        assert!(copy.edges().all(|edge| edge.kind == "main" && copy.node(edge.to).is_some()));
    }
}

#[tokio::test]
async fn the_sweep_takes_only_copies_whose_time_is_up() {
    let n8n = Sandbox::real_n8n();
    let plain: Workflow = serde_json::from_value::<Workflow>(chain(Vec::<Value>::new())).unwrap();
    let marked = |life| {
        let mut copy = plain.clone();
        trial::mark_for_sweep(&mut copy, Duration::from_secs(life));
        copy
    };
    let namesake = Workflow { name: marked(0).name, ..plain.clone() };
    let mut ids = Vec::new();
    for workflow in [marked(0), marked(600), namesake] {
        ids.push(n8n.create(&workflow).await.unwrap().id);
    }
    tokio::time::sleep(Duration::from_millis(1100)).await;
    trial::sweep(&n8n).await.unwrap();
    let mut left = Vec::new();
    for id in &ids {
        left.push(n8n.workflow(id).await.is_ok());
        n8n.delete(id).await.unwrap();
    }
    assert_eq!(left, [false, true, true]);
}
