//! Anthropic's Messages API. Its OpenAI-compatible layer has neither schemas nor caching.

use super::endpoint::THINKING_TOKENS;
use super::provider::send;
use super::{Answer, Call, Failure, Format, LlmError, Provider, Stop};
use crate::config::{BaseUrl, Secret};
use serde_json::{Value, json};

const HOSTED: &str = "https://api.anthropic.com/v1/messages";

/// Bounds that the API refuses in a schema. The caller's parser still checks the answer.
const UNSUPPORTED: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "maxItems",
    "uniqueItems",
];

pub(super) struct Anthropic {
    http: reqwest::Client,
    url: String,
    key: Secret,
}

impl Anthropic {
    pub(super) fn new(base: Option<&BaseUrl>, key: Secret, http: reqwest::Client) -> Self {
        let url = base.map_or(HOSTED.into(), |base| base.without("/v1").join("v1/messages"));
        Self { http, url, key }
    }
}

#[async_trait::async_trait]
impl Provider for Anthropic {
    async fn complete(&self, call: Call<'_>) -> Result<Answer, Failure> {
        let mut body = json!({
            "model": call.model,
            "max_tokens": call.max_tokens + THINKING_TOKENS,
            "messages": call.turns().collect::<Vec<_>>(),
        });
        if !call.prompt.system.is_empty() {
            let cached = json!({ "type": "ephemeral" });
            body["system"] =
                json!([{ "type": "text", "text": call.prompt.system, "cache_control": cached }]);
        }
        if let Format::Schema(schema) = call.format {
            if !schema.strict {
                return Err(unenforced("only closed objects can be enforced"));
            }
            let mut schema = schema.json.clone();
            simplify(&mut schema);
            body["output_config"] =
                json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        let request = self.http.post(&self.url).header("x-api-key", self.key.expose());
        answer(&send(request.header("anthropic-version", "2023-06-01").json(&body)).await?)
    }
}

fn answer(reply: &Value) -> Result<Answer, Failure> {
    let blocks =
        reply["content"].as_array().ok_or_else(|| Failure::not_an_answer(&reply.to_string()))?;
    let stop = match reply["stop_reason"].as_str() {
        Some("max_tokens") => Stop::Length,
        Some("model_context_window_exceeded") => Stop::ContextFull,
        Some("refusal") => Stop::Refusal,
        Some("schema_enforcement_failed") => return Err(unenforced("the schema was not enforced")),
        _ => Stop::Finished,
    };
    let count = |name: &str| reply["usage"][name].as_u64().unwrap_or(0);
    let read = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Ok(Answer {
        text: blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        stop,
        input_tokens: read.into_iter().map(count).sum(),
        output_tokens: count("output_tokens"),
    })
}

fn unenforced(why: &str) -> Failure {
    Failure::Format(LlmError::Rejected(why.into()))
}

fn simplify(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    schema.retain(|keyword, _| !UNSUPPORTED.contains(&keyword.as_str()));
    if schema.get("minItems").and_then(Value::as_u64) > Some(1) {
        schema.insert("minItems".into(), 1.into());
    }
    if let Some(choices) = schema.shift_remove("oneOf") {
        schema.insert("anyOf".into(), choices);
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => named.values_mut().for_each(simplify),
            ("anyOf" | "allOf", Value::Array(listed)) => listed.iter_mut().for_each(simplify),
            ("items", items) => simplify(items),
            _ => {}
        }
    }
}
