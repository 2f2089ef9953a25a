//! Ollama's own API. Its OpenAI-compatible one cannot set the context size.

use super::endpoint::size_in_name;
use super::provider::send;
use super::{Answer, Call, Failure, Format, Provider, Stop};
use crate::config::OllamaSettings;
use serde_json::json;

const LOCAL: &str = "http://127.0.0.1:11434";

pub(super) struct Ollama {
    http: reqwest::Client,
    base: String,
    context_tokens: u32,
}

impl Ollama {
    pub(super) fn new(settings: &OllamaSettings, http: reqwest::Client) -> Self {
        let host = settings.host.as_ref().map(|host| host.without("/v1").without("/api"));
        let base = host.map_or(LOCAL.into(), |host| host.to_string());
        Self { http, base, context_tokens: settings.context_tokens.get() }
    }
}

#[async_trait::async_trait]
impl Provider for Ollama {
    async fn complete(&self, call: Call<'_>) -> Result<Answer, Failure> {
        let mut body = json!({
            "model": call.model,
            "messages": call.system_and_turns(),
            "stream": false,
            // Otherwise a prompt that is too long is cut without a word.
            "truncate": false,
            "shift": false,
            "options": { "num_ctx": self.context_tokens, "num_predict": call.max_tokens },
        });
        match call.format {
            Format::Schema(schema) => body["format"] = schema.json.clone(),
            Format::AnyJson => body["format"] = "json".into(),
            Format::Text => {}
        }
        if call.greedy {
            body["options"]["temperature"] = 0.into();
        }
        let reply = send(self.http.post(format!("{}/api/chat", self.base)).json(&body)).await?;
        let text = reply["message"]["content"].as_str();
        let text = text.ok_or_else(|| Failure::not_an_answer(&reply.to_string()))?.to_owned();
        let input_tokens = reply["prompt_eval_count"].as_u64().unwrap_or(0);
        let output_tokens = reply["eval_count"].as_u64().unwrap_or(0);
        let cut_off = reply["done_reason"] == "length" || reply["done"] == false;
        let stop = match cut_off {
            true if input_tokens + output_tokens >= self.context_tokens.into() => Stop::ContextFull,
            true => Stop::Length,
            false => Stop::Finished,
        };
        Ok(Answer { text, stop, input_tokens, output_tokens })
    }

    async fn parameters(&self, model: &str) -> Result<Option<f64>, Failure> {
        let request = self.http.post(format!("{}/api/show", self.base));
        let shown = send(request.json(&json!({ "model": model }))).await?;
        Ok(shown["details"]["parameter_size"].as_str().and_then(size_in_name))
    }
}
