//! An OpenAI-compatible server that says what a test tells it to.

use super::{Recorder, Request};
use axum::Json;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

type Script = Arc<Mutex<VecDeque<BoxFuture<'static, Response>>>>;

pub struct ScriptedModel {
    /// For `OPENAI_BASE_URL`.
    pub url: String,
    script: Script,
    recorder: Recorder,
}

impl ScriptedModel {
    /// Answers from the script, in order, and with an error once that is used up.
    pub async fn start() -> Self {
        Self::with_standing_answers(|_| None).await
    }

    /// `standing` sees each request's body first. What it answers leaves the script alone.
    pub async fn with_standing_answers(
        standing: impl Fn(&Value) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let script = Script::default();
        let remaining = Arc::clone(&script);
        let answer = move |request: Request| {
            if request.method != Method::POST {
                return async { StatusCode::NOT_FOUND.into_response() }.boxed();
            }
            if let Some(text) = standing(&request.json()) {
                return async move { completion(&text, "stop") }.boxed();
            }
            let error = Json(json!({ "error": { "message": "the script is used up" } }));
            let used_up = || async { (StatusCode::BAD_REQUEST, error).into_response() }.boxed();
            remaining.lock().unwrap().pop_front().unwrap_or_else(used_up)
        };
        let recorder = Recorder::answering(answer).await;
        Self { url: format!("{}/v1", recorder.url), script, recorder }
    }

    /// Adds an answer to the script: a text, or a JSON value.
    pub fn say(&self, answer: impl ToString) -> &Self {
        self.reply(completion(&answer.to_string(), "stop"))
    }

    pub fn reply(&self, response: impl IntoResponse) -> &Self {
        self.reply_later(std::future::ready(response.into_response()))
    }

    /// With `std::future::pending()`, the model hangs.
    pub fn reply_later(&self, response: impl Future<Output = Response> + Send + 'static) -> &Self {
        self.script.lock().unwrap().push_back(response.boxed());
        self
    }

    /// The bodies of the completions asked for so far.
    pub fn requests(&self) -> Vec<Value> {
        let requests = self.recorder.requests();
        requests
            .iter()
            .filter(|request| request.method == Method::POST)
            .map(Request::json)
            .collect()
    }

    pub fn unused(&self) -> usize {
        self.script.lock().unwrap().len()
    }
}

pub fn completion(text: &str, finish_reason: &str) -> Response {
    let choice = json!({ "message": { "content": text }, "finish_reason": finish_reason });
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
    Json(json!({ "choices": [choice], "usage": usage })).into_response()
}
