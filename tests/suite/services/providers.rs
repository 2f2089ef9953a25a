//! Each provider's contract, on loopback.

use super::models::{ask, error, model, prompt};
use crate::support::{Recorder, Request, Sandbox, ScriptedModel, completion};
use axum::Json;
use axum::response::{IntoResponse, Response};
use flowright::llm::{LlmError, Model, Prompt, Role};
use serde_json::{Value, json};
use std::assert_matches;
use std::sync::Mutex;

/// Gives the replies in order. Ollama's question about a model's size is answered aside.
async fn replying<const N: usize>(replies: [Response; N]) -> Recorder {
    let replies = Mutex::new(replies.into_iter());
    Recorder::answering(move |request: Request| {
        let size = || Json(json!({ "details": { "parameter_size": "1.7B" } })).into_response();
        let next = || replies.lock().unwrap().next().unwrap();
        std::future::ready(if request.path == "/api/show" { size() } else { next() })
    })
    .await
}

fn anthropic(server: &Recorder) -> Sandbox {
    Sandbox::new()
        .with("ANTHROPIC_API_KEY", "anthropic-key")
        .with("ANTHROPIC_BASE_URL", &server.url)
}

fn claude_says(text: &str, stop_reason: &str) -> Response {
    let content =
        json!([{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": text }]);
    let usage = json!({ "input_tokens": 5, "cache_read_input_tokens": 2000, "output_tokens": 3 });
    Json(json!({ "content": content, "stop_reason": stop_reason, "usage": usage })).into_response()
}

fn claude_fails(status: u16, message: &str) -> Response {
    error(status, json!({ "type": "error", "error": { "type": "some_error", "message": message } }))
}

#[tokio::test]
async fn anthropic_gets_a_cached_prefix_and_a_schema_that_it_takes() {
    let server = replying([
        claude_fails(529, "Overloaded"),
        claude_fails(429, "Slow"),
        claude_says("{}", "end_turn"),
    ])
    .await;
    let model = model(&anthropic(&server));
    let mut budget = model.budget();
    assert_eq!(model.ask(&prompt(), &mut budget).await.unwrap(), "{}");
    assert_eq!((budget.usage.calls, budget.usage.input_tokens), (1, 2005));

    let request = &server.requests()[2];
    assert_eq!(request.path, "/v1/messages");
    assert_eq!(request.header("x-api-key"), Some("anthropic-key"));
    assert_eq!(request.header("anthropic-version"), Some("2023-06-01"));
    let properties = json!({ "z": { "type": "integer" }, "maximum": { "type": "string" } });
    let schema =
        json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let expected = json!({
        "model": "claude-sonnet-4-6",
        "max_tokens": 4146,
        "system": [{ "type": "text", "text": "The fixed prefix.", "cache_control": { "type": "ephemeral" } }],
        "messages": [{ "role": "user", "content": "Question?" }],
        "output_config": { "format": { "type": "json_schema", "schema": schema } },
    });
    assert_eq!(request.json(), expected);
}

#[tokio::test]
async fn anthropic_failures_are_named() {
    for (reply, expected) in [
        (claude_says("{", "max_tokens"), "cut off"),
        (claude_says("", "refusal"), "declined"),
        (claude_says("{", "model_context_window_exceeded"), "does not fit"),
        (claude_fails(400, "prompt is too long: 300000 tokens"), "does not fit"),
        (claude_fails(400, "Your credit balance is too low"), "quota is spent"),
        (claude_fails(401, "invalid x-api-key"), "refused the API key"),
        (
            ([("retry-after", "9999")], claude_fails(429, "Slow")).into_response(),
            "limiting our requests",
        ),
    ] {
        let server = replying([reply]).await;
        let said = ask(&model(&anthropic(&server))).await.unwrap_err().to_string();
        assert!(said.contains(expected), "{said}");
    }
}

#[tokio::test]
async fn anthropic_is_told_in_words_what_it_cannot_enforce() {
    let server =
        replying([claude_says("", "schema_enforcement_failed"), claude_says("{}", "end_turn")])
            .await;
    assert_eq!(ask(&model(&anthropic(&server))).await, Ok(json!({})));
    let second = server.requests()[1].json();
    assert_eq!(second.get("output_config"), None);
    assert!(second["messages"][0]["content"].as_str().unwrap().contains("minimum"));
}

#[tokio::test]
async fn ollama_gets_its_context_size_and_never_truncates() {
    let says = |reason: &str, read: u32| {
        let reply = json!({ "message": { "content": "{}" }, "done": true, "done_reason": reason, "prompt_eval_count": read, "eval_count": 2 });
        Json(reply).into_response()
    };
    let server = replying([
        error(503, json!({ "error": "server busy" })),
        says("stop", 9),
        says("length", 9),
        says("length", 8190),
        error(400, json!({ "error": "the input length exceeds the context length" })),
        error(404, json!({ "error": "model 'tiny:latest' not found" })),
    ])
    .await;
    let model =
        model(&Sandbox::new().with("OLLAMA_HOST", &server.url).with("OLLAMA_MODEL", "tiny:latest"));
    assert_eq!(ask(&model).await, Ok(json!({})));
    assert!(model.is_small().await);
    let request = &server.requests()[2];
    let mut body = request.json();
    assert_eq!(
        (request.path.as_str(), body["format"].take()),
        ("/api/chat", prompt().schema.unwrap().json)
    );
    assert_eq!(body["options"], json!({ "num_ctx": 8192, "num_predict": 50, "temperature": 0 }));
    assert_eq!([&body["stream"], &body["truncate"], &body["shift"]], [&Value::Bool(false); 3]);

    assert_eq!(ask(&model).await, Err(LlmError::CutOff));
    assert_matches!(ask(&model).await, Err(LlmError::ContextTooSmall(_)));
    assert_matches!(ask(&model).await, Err(LlmError::ContextTooSmall(_)));
    assert_matches!(ask(&model).await, Err(LlmError::UnknownModel(_)));
}

#[tokio::test]
async fn cloudflare_tells_capacity_from_a_spent_allowance() {
    let fails = |status, code: u32, message: &str| {
        error(status, json!({ "errors": [{ "code": code, "message": message }] }))
    };
    let parsed = json!({ "choices": [{ "message": { "content": { "z": 1 } } }] });
    let server = replying([
        fails(429, 3040, "Capacity temporarily exceeded"),
        fails(403, 5024, "JSON Mode couldn't be met"),
        Json(parsed).into_response(),
        fails(429, 3036, "Limited"),
    ])
    .await;
    let settings = format!("[cloudflare]\nbase_url = '{}'\ngateway = 'gate'", server.url);
    let sandbox = Sandbox::new().with_settings_file(&settings).with("CF_API_KEY", "cf-key");
    assert!(Model::new(&sandbox.settings()).err().unwrap().to_string().contains("CF_ACCOUNT_ID"));
    let model = model(&sandbox.with("CF_ACCOUNT_ID", "acct"));
    assert_eq!(ask(&model).await, Ok(json!({ "z": 1 })));
    assert_matches!(ask(&model).await, Err(LlmError::QuotaSpent(_)));

    let request = &server.requests()[0];
    assert_eq!(request.path, "/accounts/acct/ai/v1/chat/completions");
    assert_eq!(request.header("authorization"), Some("Bearer cf-key"));
    assert_eq!(request.header("cf-aig-gateway-id"), Some("gate"));
    assert_eq!(request.json()["max_tokens"], 50);
}

#[tokio::test]
async fn each_role_has_its_model_and_each_provider_only_its_key() {
    let claude = replying([
        claude_fails(400, "Your credit balance is too low"),
        claude_says("No.", "refusal"),
    ])
    .await;
    let other = Recorder::answering(|_| async { completion("{}", "stop") }).await;
    let roles = "[model]\nlarge = 'anthropic:big'\nsmall = 'openai:tiny:1b'\nlarge_fallback = 'openai:spare'";
    let sandbox = anthropic(&claude)
        .with_settings_file(roles)
        .with("OPENAI_BASE_URL", &other.url)
        .with("OPENAI_API_KEY", "openai-key");
    let model = model(&sandbox);
    assert_eq!(ask(&model).await, Ok(json!({})));
    assert_matches!(ask(&model).await, Err(LlmError::Refused(_)));
    model.ask(&Prompt { role: Role::Small, ..prompt() }, &mut model.budget()).await.unwrap();

    let asked = |server: &Recorder| -> Vec<Value> {
        let posts = server.requests().into_iter().filter(|request| request.method == "POST");
        posts.map(|request| request.json()["model"].take()).collect()
    };
    assert_eq!(asked(&claude), ["big", "big"]);
    assert_eq!(asked(&other), ["spare", "tiny:1b"]);
    assert!(!format!("{:?}", claude.requests()).contains("openai-key"));
    assert!(!format!("{:?}", other.requests()).contains("anthropic-key"));
}

#[tokio::test]
async fn the_provider_is_found_or_named() {
    let (server, claude) = (ScriptedModel::start().await, replying([]).await);
    let both = anthropic(&claude).with_model(&server);
    assert_eq!(model(&both).name(Role::Small), "scripted");
    let named = both.with("FLOWRIGHT_PROVIDER", "anthropic");
    assert_eq!(model(&named).name(Role::Small), "claude-haiku-4-5");
    let keyless = Sandbox::new().with("FLOWRIGHT_PROVIDER", "anthropic").with_model(&server);
    assert!(
        Model::new(&keyless.settings()).err().unwrap().to_string().contains("ANTHROPIC_API_KEY")
    );
}
