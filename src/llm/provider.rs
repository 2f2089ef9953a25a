//! What a provider must do, and the HTTP handling that ours share.

use super::{LlmError, Prompt, Schema, Turn};
use crate::http;
use crate::redact::excerpt;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use std::time::Duration;

/// One service that runs models. Retries, deadlines and fallbacks are the caller's work.
#[async_trait::async_trait]
pub trait Provider: Send + Sync {
    async fn complete(&self, call: Call<'_>) -> Result<Answer, Failure>;

    /// How many parameters the model has, if the service tells.
    async fn parameters(&self, _model: &str) -> Result<Option<f64>, Failure> {
        Ok(None)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub model: &'a str,
    pub prompt: &'a Prompt,
    pub format: Format<'a>,
    pub max_tokens: u32,
    /// Small models stray unless they always take the likeliest token. Hosted ones may refuse to.
    pub greedy: bool,
}

/// How the shape of the answer is to be enforced.
#[derive(Debug, Clone, Copy)]
pub enum Format<'a> {
    Schema(&'a Schema),
    AnyJson,
    Text,
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub text: String,
    pub stop: Stop,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Finished,
    Length,
    ContextFull,
    Refusal,
}

#[derive(Debug, Clone)]
pub enum Failure {
    /// Worth another try, after the time that the service named if it named one.
    Passing(LlmError, Option<Duration>),
    /// The service cannot enforce this format, but may manage a looser one.
    Format(LlmError),
    Final(LlmError),
}

impl Call<'_> {
    /// The turns as every chat API takes them.
    pub(super) fn turns(&self) -> impl Iterator<Item = Value> {
        self.prompt.turns.iter().map(|turn| {
            let role = if matches!(turn, Turn::User(_)) { "user" } else { "assistant" };
            json!({ "role": role, "content": turn.text() })
        })
    }

    pub(super) fn system_and_turns(&self) -> Vec<Value> {
        let system = json!({ "role": "system", "content": self.prompt.system });
        std::iter::once(system).chain(self.turns()).collect()
    }
}

impl Failure {
    /// Sorts an error reply. Providers share no codes, so their documented words count too.
    pub(super) fn from_reply(status: u16, body: &str, retry_after: Option<Duration>) -> Self {
        let lower = body.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let detail = excerpt(&error_message(body).unwrap_or_else(|| format!("HTTP {status}")));
        let spent = [
            "insufficient_quota",
            "credit balance",
            "daily free allocation",
            "usage limits",
            "\"code\":3036",
        ];
        let too_long = [
            "context_length_exceeded",
            "context length",
            "context size",
            "context window",
            "prompt is too long",
        ];
        let format = ["response_format", "output_config", "schema", "json mode", "grammar"];
        match status {
            _ if status == 402 || says(&spent) => Self::Final(LlmError::QuotaSpent(detail)),
            403 if says(&format) => Self::Format(LlmError::Rejected(detail)),
            401 | 403 => Self::Final(LlmError::Unauthorized(detail)),
            429 => Self::Passing(LlmError::RateLimited(detail), retry_after),
            _ if status == 413 || says(&too_long) => Self::Final(LlmError::ContextTooSmall(detail)),
            _ if says(&format) => Self::Format(LlmError::Rejected(detail)),
            _ if status == 404 || says(&["no such model"]) => {
                Self::Final(LlmError::UnknownModel(detail))
            }
            501 => Self::Final(LlmError::Rejected(detail)),
            408 | 500.. => Self::Passing(LlmError::Unavailable(detail), retry_after),
            _ => Self::Final(LlmError::Rejected(detail)),
        }
    }

    pub(super) fn from_transport(error: &reqwest::Error) -> Self {
        let unreachable = LlmError::Unreachable(http::cause(error));
        if error.is_connect() { Self::Final(unreachable) } else { Self::Passing(unreachable, None) }
    }

    pub(super) fn not_an_answer(body: &str) -> Self {
        Self::Final(LlmError::Unusable(format!("the server sent `{}`", excerpt(body))))
    }
}

fn error_message(body: &str) -> Option<String> {
    let Ok(reply) = serde_json::from_str::<Value>(body) else {
        return (!body.trim().is_empty() && !body.trim_start().starts_with('<'))
            .then(|| body.into());
    };
    let places = [
        "/error/message",
        "/errors/0/message",
        "/0/error/message",
        "/error",
        "/message",
        "/detail",
    ];
    places.iter().find_map(|place| reply.pointer(place)?.as_str()).map(str::to_owned)
}

/// Sends a request whose reply is JSON.
pub(super) async fn send(request: RequestBuilder) -> Result<Value, Failure> {
    let response = request.send().await.map_err(|error| Failure::from_transport(&error))?;
    let status = response.status();
    let retry_after = response.headers().get("retry-after").and_then(|value| {
        Duration::try_from_secs_f64(value.to_str().ok()?.trim().parse().ok()?).ok()
    });
    let body = response.text().await.map_err(|error| Failure::from_transport(&error))?;
    if !status.is_success() {
        return Err(Failure::from_reply(status.as_u16(), &body, retry_after));
    }
    serde_json::from_str(&body).map_err(|_| Failure::not_an_answer(&body))
}
