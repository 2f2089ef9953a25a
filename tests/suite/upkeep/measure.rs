//! Measures model-written edit requests, typed in a chat, by what the workflows then do on n8n.
//!
//! `tests/run edits_with_a_real_model -- --ignored --nocapture`, with `OPENAI_BASE_URL` and
//! `OPENAI_MODEL` set. `FLOWRIGHT_EDITS_AT_ONCE` limits how many the model gets at a time.

use super::{Live, SETTINGS, deploy};
use crate::conversation::bot::{Bot, Seen, find};
use crate::support::{Recorder, Request, required};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use flowright::message::Content;
use flowright::workflow::schedule;
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::sleep;

const CASES: &str = include_str!("edits.jsonl");

/// Cases wait for the model side by side. n8n falls far behind if they all publish at once.
static N8N: Mutex<()> = Mutex::const_new(());

#[derive(Deserialize)]
struct Case {
    name: String,
    steps: Value,
    request: String,
    /// The published schedule's next runs after Monday 1 March 2027, in UTC.
    #[serde(default)]
    runs: Vec<String>,
    /// The steps that it must have.
    #[serde(default)]
    has: Vec<String>,
    calls: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    /// Without one, the workflow is run out of turn.
    body: Option<Value>,
    status: Option<u16>,
    reply: Option<Value>,
    /// All that the service must get, in any order, as `{to, body, headers}`.
    sent: Vec<Value>,
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a model"]
async fn edits_with_a_real_model() {
    let at_once = std::env::var("FLOWRIGHT_EDITS_AT_ONCE").map_or(15, |it| it.parse().unwrap());
    let results = stream::iter(CASES.lines()).map(measure).buffer_unordered(at_once);
    let results: Vec<bool> = results.collect().await;
    let right = results.iter().filter(|it| **it).count();
    println!("{}: {right} of {} behave as asked", required("OPENAI_MODEL"), results.len());
}

async fn measure(line: &str) -> bool {
    let flaky_calls = AtomicUsize::new(0);
    let service = Recorder::answering(move |it| std::future::ready(serve(&it, &flaky_calls))).await;
    let case: Case = serde_json::from_str(&line.replace("SERVICE", &service.url)).unwrap();
    let bot = Bot::with(|mut sandbox| {
        for name in ["OPENAI_BASE_URL", "OPENAI_MODEL"] {
            sandbox.set(name, required(name));
        }
        for name in ["OPENAI_API_KEY", "FLOWRIGHT_MODEL_TIMEOUT_S"] {
            std::env::var(name).into_iter().for_each(|value| sandbox.set(name, value));
        }
        sandbox.with_settings_file(SETTINGS)
    })
    .await;
    let turn = N8N.lock().await;
    let live = deploy(&bot, &case.name, case.steps.clone()).await;
    assert!(behaviour(&bot, &live, &service, &case).await.is_err(), "{} needs no edit", case.name);

    drop(turn);

    let preview = answer(&bot, Content::from_line(&case.request)).await;
    let apply = preview.reply.buttons.iter().find(|button| button.label.starts_with('✓'));
    let result = match apply {
        Some(button) => {
            let _turn = N8N.lock().await;
            let done = answer(&bot, Content::Button { id: button.id.clone(), text: None }).await;
            // The old version goes on answering for a moment.
            sleep(Duration::from_secs(5)).await;
            let checked = behaviour(&bot, &live, &service, &case).await;
            checked.map_err(|why| format!("{why}\n{}\n{}", preview.text, done.text))
        }
        None => Err(format!("no edit was offered\n{}", preview.text)),
    };
    match &result {
        Ok(()) => println!("ok    {}", case.name),
        Err(why) => println!("WRONG {}: {}", case.name, why.replace('\n', "\n        ")),
    }
    result.is_ok()
}

/// The bot's own limit on the model bounds this wait.
async fn answer(bot: &Bot, content: Content) -> Seen {
    let message = bot.member().post(content).await;
    loop {
        match find(&bot.platform.replies, &message.id) {
            Some(seen) => return seen,
            None => sleep(Duration::from_millis(200)).await,
        }
    }
}

async fn behaviour(bot: &Bot, live: &Live, service: &Recorder, case: &Case) -> Result<(), String> {
    let (deployer, id) = (bot.services.deployer().unwrap(), &live.record.id);
    let published = deployer.n8n.workflow(id).await.unwrap().published().unwrap();
    let zone = published.timezone().unwrap().parse().unwrap();
    let after = "2027-03-01T00:00:00Z".parse().unwrap();
    let runs = published.nodes.iter().flat_map(|it| schedule::next_runs(it, zone, after, 6));
    let runs: Vec<_> = runs.map(|run| run.to_utc().format("%a %H:%M").to_string()).collect();
    if !runs.starts_with(&case.runs) {
        return Err(format!("it runs {runs:?}"));
    }
    if let Some(step) = case.has.iter().find(|step| published.node(step).is_none()) {
        return Err(format!("it has no step {step}"));
    }
    for call in &case.calls {
        let earlier = service.requests().len();
        match &call.body {
            None => {
                drop(deployer.run_now(live.record.owner, id).await.map_err(|it| it.to_string())?)
            }
            Some(body) => {
                let (status, text) = live.run(bot, body.clone()).await;
                let reply: Value = serde_json::from_str(&text).unwrap_or(text.into());
                let is_right = call.reply.as_ref().is_none_or(|wanted| *wanted == reply);
                if status != call.status.unwrap_or(200) || !is_right {
                    return Err(format!("{body} is answered with {status} {reply}"));
                }
            }
        }
        let mut sent = service.requests().split_off(earlier);
        let all = format!("{:?}", sent.iter().map(|it| (&it.path, &it.body)).collect::<Vec<_>>());
        let is_complete = call.sent.iter().all(|wanted| {
            sent.iter().position(|it| is_as(it, wanted)).map(|at| sent.remove(at)).is_some()
        });
        if !is_complete || !sent.is_empty() {
            return Err(format!("the service got {all}"));
        }
    }
    Ok(())
}

fn is_as(request: &Request, wanted: &Value) -> bool {
    let mut headers = wanted["headers"].as_object().into_iter().flatten();
    wanted["to"] == format!("{} {}", request.method, request.path)
        && serde_json::from_str::<Value>(&request.body).unwrap_or_default() == wanted["body"]
        && headers.all(|(name, value)| request.header(name) == value.as_str())
}

fn serve(request: &Request, flaky_calls: &AtomicUsize) -> Response {
    let body = match request.path.split('?').next().unwrap() {
        "/down" => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        // Once before the edit, and once after it.
        "/flaky" if flaky_calls.fetch_add(1, Ordering::SeqCst) < 2 => {
            return StatusCode::BAD_GATEWAY.into_response();
        }
        "/rate" | "/v2/rate" => json!({ "rate": 2 }),
        "/invoices" => json!([
            { "id": 1, "amount": 50, "paid": false },
            { "id": 2, "amount": 900, "paid": true },
            { "id": 3, "amount": 300, "paid": false },
        ]),
        _ => json!({ "ok": true }),
    };
    Json(body).into_response()
}
