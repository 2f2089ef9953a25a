//! Has n8n call the daemon's address, as a reminder would. That also proves that the key may create,
//! tag, publish and delete a workflow.

use super::Finding;
use super::n8n::failure;
use crate::adapters::health::{self, LIVENESS_PATH};
use crate::config::{BaseUrl, Settings};
use crate::n8n::{N8n, N8nError};
use crate::redact::excerpt;
use crate::workflow::{Edge, MAIN, Node, Workflow};
use crate::{http, trial};
use serde_json::{Value, json};
use std::net::SocketAddr;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

const SUBJECT: &str = "Reminders";
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(45);

pub async fn check(settings: &Settings) -> Vec<Finding> {
    let n8n = match N8n::new(&settings.n8n) {
        Ok(n8n) => n8n,
        Err(error) => return vec![failure(&error)],
    };
    let (listen, _server) = match answer_at(settings.listen).await {
        Ok(answering) => answering,
        Err(finding) => return vec![finding],
    };
    let own_url = Settings { listen, ..settings.clone() }.own_url();
    let path = uuid::Uuid::new_v4().to_string();
    let hook = format!("webhook/{path}");
    let report = match run_once(&n8n, &probe(&path, &own_url), &hook).await {
        Ok(Some(report)) => report,
        Ok(None) => {
            let silent = "a test workflow was published, but its webhook gave no answer; \
                          check that N8N_BASE_URL also serves /webhook, and see n8n's log";
            return vec![Finding::failed("n8n", silent)];
        }
        Err(error) => return vec![failure(&error)],
    };
    let mut findings = vec![judge_reach(&report["answer"], &own_url, settings)];
    findings.extend(judge_webhook_address(&report["address"], &n8n.public_url(&hook), &hook));
    findings
}

/// Stands in for the daemon, unless that is running.
async fn answer_at(
    address: SocketAddr,
) -> Result<(SocketAddr, Option<AbortOnDropHandle<std::io::Result<()>>>), Finding> {
    let error = match TcpListener::bind(address).await {
        Ok(listener) => {
            let address = listener.local_addr().unwrap_or(address);
            let server = tokio::spawn(axum::serve(listener, health::liveness()).into_future());
            return Ok((address, Some(AbortOnDropHandle::new(server))));
        }
        Err(error) => error,
    };
    let asked = async {
        let request = http::client()?.get(BaseUrl::from(address).join(LIVENESS_PATH));
        request.timeout(CALL_TIMEOUT).send().await?.json::<Value>().await
    };
    match asked.await {
        Ok(answer) if health::is_ours(&answer) => Ok((address, None)),
        _ => Err(Finding::failed(
            "Daemon",
            format!("it cannot listen on {address} ({error}); choose another in FLOWRIGHT_LISTEN"),
        )),
    }
}

fn probe(path: &str, own_url: &BaseUrl) -> Workflow {
    let node = |name: &str, kind: &str, version: f64, parameters: Value| Node {
        parameters: parameters.as_object().cloned().unwrap_or_default(),
        ..Node::new(name, format!("n8n-nodes-base.{kind}"), version)
    };
    let hook = node("Hook", "webhook", 2.0, json!({"path": path, "responseMode": "responseNode"}));
    let options = json!({"timeout": CALL_TIMEOUT.as_millis()});
    let url = own_url.join(LIVENESS_PATH);
    let mut call = node("Call", "httpRequest", 4.2, json!({"url": url, "options": options}));
    call.rest.insert("onError".to_owned(), "continueRegularOutput".into());
    let body = "={{ { answer: $json, address: $('Hook').first().json.webhookUrl } }}";
    let report = json!({"respondWith": "json", "responseBody": body});
    let nodes = vec![hook, call, node("Report", "respondToWebhook", 1.1, report)];
    let mut workflow = Workflow { nodes, ..Workflow::default() };
    trial::mark_for_sweep(&mut workflow, PATIENCE * 4);
    for (from, to) in [("Hook", "Call"), ("Call", "Report")] {
        workflow.connect(Edge { from, kind: MAIN, output: 0, to, input: 0 });
    }
    workflow
}

async fn run_once(n8n: &N8n, probe: &Workflow, hook: &str) -> Result<Option<Value>, N8nError> {
    let id = n8n.create(probe).await?.id;
    let running = async {
        n8n.set_tags(&id, &["flowright"]).await?;
        n8n.publish(&id).await?;
        Ok(tokio::time::timeout(PATIENCE, call(&n8n.direct_url(hook))).await.ok().flatten())
    };
    let report = running.await;
    n8n.delete(&id).await.and(report)
}

/// Publishing goes on for a while after its call returns.
async fn call(url: &str) -> Option<Value> {
    let client = http::client().ok()?;
    loop {
        let response = client.get(url).send().await.ok()?;
        if response.status() != reqwest::StatusCode::NOT_FOUND {
            return response.error_for_status().ok()?.json().await.ok();
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

fn judge_reach(answer: &Value, own_url: &BaseUrl, settings: &Settings) -> Finding {
    if health::is_ours(answer) {
        return Finding::ok(SUBJECT, format!("n8n reaches Flowright at {own_url}"));
    }
    let error = &answer["error"];
    let cause = error["message"].as_str().or(error.as_str());
    let message = format!(
        "n8n does not reach Flowright at {own_url} ({}); set FLOWRIGHT_PUBLIC_URL to an address \
         that n8n can call, and FLOWRIGHT_LISTEN to where that leads",
        cause.map_or_else(|| "another program answers there".to_owned(), excerpt),
    );
    let has_chats = settings.discord.token.is_some() || settings.telegram.token.is_some();
    match has_chats || settings.public_url.is_some() {
        true => Finding::failed(SUBJECT, message),
        false => Finding::warning(SUBJECT, message),
    }
}

/// An n8n that was given no public address names a local one, which tells nothing.
fn judge_webhook_address(theirs: &Value, ours: &str, hook: &str) -> Option<Finding> {
    let theirs = theirs.as_str().filter(|theirs| *theirs != ours)?;
    let url = url::Url::parse(theirs).ok()?;
    let is_public = !matches!(url.host_str()?, "localhost" | "127.0.0.1" | "0.0.0.0");
    let message = format!(
        "users are given addresses under {}, but n8n has its own under {}; \
         set FLOWRIGHT_N8N_WEBHOOK_URL to the one that callers can reach",
        ours.strip_suffix(hook)?,
        theirs.strip_suffix(hook)?,
    );
    is_public.then(|| Finding::warning("Webhooks", message))
}
