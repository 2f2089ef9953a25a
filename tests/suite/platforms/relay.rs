//! Stands before the real n8n and a model, and holds a chosen call while a test does its worst.

use crate::support::{Recorder, Request, completion, required};
use axum::response::Response;
use serde_json::Value;
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::sync::Notify;

pub struct Relay {
    pub url: String,
    shared: Arc<Shared>,
    _server: Recorder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The call never arrives.
    Before,
    /// It is on its way.
    During,
    /// It has been carried out, and its answer is held back.
    After,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    sprung: Notify,
    released: Notify,
}

#[derive(Default)]
pub struct State {
    /// What the model answers.
    pub answer: Value,
    /// Since the trap was last set, without what the daemon asks in the background.
    pub calls: Vec<&'static str>,
    /// The ids of all the workflows that n8n made through us.
    pub created: Vec<String>,
    trap: Option<(&'static str, Phase)>,
}

impl Relay {
    pub async fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let handler = Arc::clone(&shared);
        let server = Recorder::answering(move |request| Arc::clone(&handler).pass(request)).await;
        Self { url: server.url.clone(), shared, _server: server }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state()
    }

    pub fn set_trap(&self, trap: Option<(&'static str, Phase)>) {
        let mut state = self.state();
        state.trap = trap;
        state.calls.clear();
    }

    pub async fn sprung(&self) {
        self.shared.sprung.notified().await;
    }

    pub fn release(&self) {
        self.shared.released.notify_waiters();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    async fn pass(self: Arc<Self>, request: Request) -> Response {
        let (call, trap) = {
            let mut state = self.state();
            let call = name_of(&request, &state.calls);
            state.calls.extend(call);
            (call, state.trap.take_if(|trap| Some(trap.0) == call))
        };
        let Some((_, phase)) = trap else { return self.carry_out(request, call).await.unwrap() };
        let released = self.released.notified();
        let answer = match phase {
            Phase::Before => None,
            Phase::During => {
                drop(self.carry_out(request, call));
                None
            }
            Phase::After => self.carry_out(request, call).await.ok(),
        };
        self.sprung.notify_one();
        let Some(answer) = answer else { return std::future::pending().await };
        released.await;
        answer
    }

    /// In a task of its own, since n8n goes on with a call whose caller has died.
    fn carry_out(
        self: &Arc<Self>,
        request: Request,
        call: Option<&'static str>,
    ) -> tokio::task::JoinHandle<Response> {
        let shared = Arc::clone(self);
        tokio::spawn(async move {
            if call == Some("model") {
                let standing = super::bot::standing_answer(&request.json());
                let answer = standing.unwrap_or_else(|| shared.state().answer.to_string());
                return completion(&answer, "stop");
            }
            let url = required("FLOWRIGHT_TEST_N8N_URL");
            let (head, body) = request.forward_to(&url).await.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            if call == Some("create") && head.status.is_success() {
                let made: Value = serde_json::from_slice(&body).unwrap();
                shared.state().created.push(made["id"].as_str().unwrap().to_owned());
            }
            Response::from_parts(head, body.into())
        })
    }
}

fn name_of(request: &Request, earlier: &[&str]) -> Option<&'static str> {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let parts: Vec<_> = path.trim_start_matches("/api/v1").split('/').skip(1).collect();
    let has_written = earlier.iter().any(|it| ["publish", "unpublish", "update"].contains(it));
    Some(match (request.method.as_str(), &parts[..]) {
        ("POST", ["v1", ..]) => "model",
        ("POST", ["workflows"]) => "create",
        ("POST", ["workflows", _, "publish"]) => "publish",
        ("POST", ["workflows", _, "unpublish"]) => "unpublish",
        ("POST", ["workflows", _, "archive"]) => "archive",
        ("POST", ["webhook", ..]) => "run the trial",
        ("PUT", ["workflows", _, "tags"]) => "tag",
        ("PUT", ["workflows", _]) if query.is_empty() => "update",
        ("PUT", ["workflows", _]) => "save the editor's draft",
        ("DELETE", _) => "delete",
        ("OPTIONS", _) if has_written => "confirm",
        ("OPTIONS", _) | ("GET", ["workflows", _]) => "look",
        ("GET", ["executions"]) if query.contains("includeData") => "read the trial",
        _ => return None,
    })
}
