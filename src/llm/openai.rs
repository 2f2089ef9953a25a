//! OpenAI, and every server that speaks its chat completions.

use super::endpoint::THINKING_TOKENS;
use super::provider::send;
use super::{Answer, Call, Failure, Format, LlmError, Provider, Stop};
use crate::config::{BaseUrl, HostedSettings, Secret};
use async_openai::Client;
use async_openai::config::{Config, OpenAIConfig};
use async_openai::error::OpenAIError;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering};

const HOSTED: &str = "https://api.openai.com/v1";

pub(super) struct OpenAi {
    client: Client<OpenAIConfig>,
    http: reqwest::Client,
    hosted: bool,
    /// Reasoning models refuse `max_tokens`, while many compatible servers know nothing else.
    newer_limit: AtomicBool,
    /// Other servers refuse a field that they do not know.
    takes_grammars: AtomicBool,
}

impl OpenAi {
    pub(super) fn new(settings: &HostedSettings, http: reqwest::Client) -> Self {
        let base = settings.base_url.as_ref().map(|url| url.without("/chat/completions"));
        let hosted = is_hosted(settings);
        let mut config = OpenAIConfig::new()
            .with_api_base(base.as_ref().map_or(HOSTED, BaseUrl::as_str))
            .with_api_key(settings.api_key.as_ref().map_or("none", Secret::expose));
        if !hosted {
            // The library reads these from the environment, and they are OpenAI's alone.
            config = config.with_org_id("").with_project_id("");
        }
        Self {
            client: Client::build(http.clone(), config),
            http,
            hosted,
            newer_limit: hosted.into(),
            takes_grammars: false.into(),
        }
    }

    async fn post(&self, call: Call<'_>) -> Result<Answer, Failure> {
        let mut body = request(call);
        if self.newer_limit.load(Ordering::Relaxed) {
            body["max_completion_tokens"] = (call.max_tokens + THINKING_TOKENS).into();
        } else {
            body["max_tokens"] = call.max_tokens.into();
        }
        if let Some(grammar) = &call.prompt.grammar
            && self.takes_grammars.load(Ordering::Relaxed)
        {
            body["grammar"] = grammar.as_str().into();
        }
        answer(&self.client.chat().create_byot(body).await.map_err(failure)?)
    }
}

pub(super) fn is_hosted(settings: &HostedSettings) -> bool {
    settings.base_url.as_ref().is_none_or(|url| url.as_str() == HOSTED)
}

#[async_trait::async_trait]
impl Provider for OpenAi {
    async fn complete(&self, call: Call<'_>) -> Result<Answer, Failure> {
        match self.post(call).await {
            Err(Failure::Final(LlmError::Rejected(why)))
                if why.contains("max_completion_tokens") =>
            {
                self.newer_limit.store(true, Ordering::Relaxed);
                self.post(call).await
            }
            result => result,
        }
    }

    /// llama.cpp tells the size in its list of models, and serves its only model under any name.
    async fn parameters(&self, model: &str) -> Result<Option<f64>, Failure> {
        if self.hosted {
            return Ok(None);
        }
        let config = self.client.config();
        let list = send(self.http.get(config.url("/models")).headers(config.headers())).await?;
        let models = list["data"].as_array().map_or(&[][..], Vec::as_slice);
        let served = models.iter().find(|entry| entry["id"] == model || models.len() == 1);
        let is_llama_cpp = served.is_some_and(|entry| entry["owned_by"] == "llamacpp");
        self.takes_grammars.store(is_llama_cpp, Ordering::Relaxed);
        Ok(served.and_then(|entry| entry["meta"]["n_params"].as_f64()))
    }
}

/// The body of a chat completion, but for its token limit.
pub(super) fn request(call: Call<'_>) -> Value {
    let mut body = json!({ "model": call.model, "messages": call.system_and_turns() });
    match call.format {
        Format::Schema(schema) => {
            let schema =
                json!({ "name": schema.name, "schema": schema.json, "strict": schema.strict });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
        }
        Format::AnyJson => body["response_format"] = json!({ "type": "json_object" }),
        Format::Text => {}
    }
    if call.greedy {
        body["temperature"] = 0.into();
    }
    body
}

/// Reads a chat completion leniently: compatible servers leave out most of its fields.
pub(super) fn answer(reply: &Value) -> Result<Answer, Failure> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    if !message.is_object() {
        let body = reply.to_string();
        return Err(failure_in(&body).unwrap_or_else(|| Failure::not_an_answer(&body)));
    }
    let refusal = message["refusal"].as_str().filter(|reason| !reason.is_empty());
    let stop = match choice["finish_reason"].as_str() {
        _ if refusal.is_some() => Stop::Refusal,
        Some("content_filter") => Stop::Refusal,
        Some("length") => Stop::Length,
        Some("model_length") => Stop::ContextFull,
        _ => Stop::Finished,
    };
    let text = refusal.map(str::to_owned).unwrap_or_else(|| match &message["content"] {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        Value::Null => String::new(),
        parsed => parsed.to_string(),
    });
    let count = |name: &str| reply["usage"][name].as_u64().unwrap_or(0);
    Ok(Answer {
        text,
        stop,
        input_tokens: count("prompt_tokens"),
        output_tokens: count("completion_tokens"),
    })
}

fn failure(error: OpenAIError) -> Failure {
    let tried = match error {
        OpenAIError::Reqwest(error) => return Failure::from_transport(&error),
        OpenAIError::JSONDeserialize(_, body) => {
            return failure_in(&body).unwrap_or_else(|| Failure::not_an_answer(&body));
        }
        OpenAIError::ApiError(reply) if reply.status_code.is_server_error() => {
            Failure::from_reply(reply.status_code.as_u16(), &reply.api_error.message, None)
        }
        OpenAIError::ApiError(reply) => {
            let body = json!({ "error": reply.api_error }).to_string();
            Failure::from_reply(reply.status_code.as_u16(), &body, None)
        }
        other => Failure::Final(LlmError::Rejected(crate::redact::excerpt(&other.to_string()))),
    };
    match tried {
        // The library has already waited and tried again.
        Failure::Passing(error, _) => Failure::Final(error),
        other => other,
    }
}

/// The library drops the status of an error that is not shaped like OpenAI's. Most repeat it.
fn failure_in(body: &str) -> Option<Failure> {
    let reply: Value = serde_json::from_str(body).ok()?;
    let code =
        ["/error/code", "/0/error/code", "/code"].iter().find_map(|at| reply.pointer(at)?.as_u64());
    let status =
        code.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
    let is_error = ["error", "errors", "detail"].iter().any(|key| reply.get(key).is_some());
    Some(Failure::from_reply(status.or(is_error.then_some(400))?, body, None))
}
