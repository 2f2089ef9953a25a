//! The model client, against an OpenAI-compatible server.

use crate::support::{Recorder, Sandbox, ScriptedModel, Server, completion};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use flowright::llm::{Budget, LlmError, Model, Prompt, Role, Schema};
use serde_json::{Value, json};
use std::assert_matches;
use std::time::Duration;

pub fn model(sandbox: &Sandbox) -> Model {
    Model::new(&sandbox.settings()).unwrap()
}

pub fn prompt() -> Prompt {
    let properties =
        json!({ "z": { "type": "integer", "minimum": 1 }, "maximum": { "type": "string" } });
    let json = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let schema = Some(Schema { name: "answer".into(), json, strict: true });
    Prompt { schema, max_tokens: 50, ..Prompt::new(Role::Large, "The fixed prefix.", "Question?") }
}

pub async fn ask(model: &Model) -> Result<Value, LlmError> {
    model.ask_json(&prompt(), &mut model.budget()).await
}

pub fn error(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], Json(body)).into_response()
}

#[tokio::test]
async fn a_format_error_goes_back_a_bounded_number_of_times() {
    let server = ScriptedModel::start().await;
    let model = model(&Sandbox::new().with_model(&server));
    server.say(r#"{"z": 1,}"#).say("<think>{no}</think>\n```json\n{\"z\": 2}\n```");
    let mut budget = model.budget();
    assert_eq!(model.ask_json::<Value>(&prompt(), &mut budget).await, Ok(json!({ "z": 2 })));
    let usage = budget.usage;
    assert_eq!(
        (usage.calls, usage.input_tokens, usage.prefix_tokens, usage.output_tokens),
        (2, 200, 8, 20)
    );
    let second = &server.requests()[1];
    assert!(second["messages"][3]["content"].as_str().unwrap().contains("trailing comma"));
    let sent = second["response_format"]["json_schema"]["schema"].to_string();
    assert_eq!(sent, prompt().schema.unwrap().json.to_string());
    assert_eq!((&second["max_tokens"], second.get("temperature")), (&json!(50), None));

    server.say("no").say("no").say("no").say("never asked for");
    assert_matches!(ask(&model).await, Err(LlmError::Unusable(_)));
    assert_eq!(server.unused(), 1);
}

#[tokio::test]
async fn each_failure_is_named() {
    let openai = |status, kind: &str, message: &str| {
        error(status, json!({ "error": { "type": kind, "message": message } }))
    };
    let refusal =
        json!({ "choices": [{ "message": { "content": null, "refusal": "Not that." } }] });
    let llama = json!({ "error": { "code": 400, "message": "request exceeds the available context size" } });
    let key = format!("sk-{}", "a1".repeat(12));
    for (reply, expected) in [
        (completion(r#"{"z": 1}"#, "length"), "cut off"),
        (Json(refusal).into_response(), "declined to answer: Not that."),
        (
            openai(401, "invalid_request_error", &format!("Incorrect key {key}")),
            "API key: Incorrect key [secret]",
        ),
        (openai(429, "insufficient_quota", "Pay up"), "quota is spent"),
        (openai(404, "invalid_request_error", "No such thing"), "does not know this model"),
        (error(400, llama), "does not fit"),
        (
            error(401, json!({ "error": { "code": 401, "message": "Invalid API Key" } })),
            "refused the API key",
        ),
        (Html("<h1>Welcome</h1>").into_response(), "could not be understood"),
        (Json(json!({ "hello": 1 })).into_response(), "could not be understood"),
    ] {
        let server = ScriptedModel::start().await;
        server.reply(reply);
        let said = ask(&model(&Sandbox::new().with_model(&server))).await.unwrap_err().to_string();
        assert!(said.contains(expected), "{said}");
        assert_eq!(server.requests().len(), 1, "{said}");
    }
    let down = Sandbox::new().with("OPENAI_BASE_URL", Server::stopped_url());
    assert_matches!(ask(&model(&down)).await, Err(LlmError::Unreachable(_)));
}

#[tokio::test]
async fn one_deadline_covers_the_whole_request() {
    let server = ScriptedModel::start().await;
    server.reply_later(std::future::pending()).say("too late");
    let model = model(&Sandbox::new().with_model(&server));
    let mut budget = Budget::new(Duration::from_secs(1));
    for _ in 0..2 {
        assert_eq!(model.ask(&prompt(), &mut budget).await, Err(LlmError::Timeout(1)));
    }
    assert!(server.unused() >= 1);
}

#[tokio::test]
async fn it_adapts_to_what_the_server_takes() {
    let server = ScriptedModel::start().await;
    let refused = |message: &str| error(400, json!({ "error": { "message": message } }));
    server.reply(error(429, json!({ "error": { "message": "Slow down" } })));
    server.reply(refused("Use 'max_completion_tokens' instead."));
    server.reply(refused("This response_format type is unavailable"));
    server.reply(completion("<think>Let me see", "length")).say("{}").say("{}");
    let model = model(&Sandbox::new().with_model(&server));
    assert_eq!([ask(&model).await, ask(&model).await], [Ok(json!({})), Ok(json!({}))]);

    let requests = server.requests();
    let limit = |index: usize| requests[index]["max_completion_tokens"].as_u64().unwrap();
    assert!(limit(4) > limit(3), "thinking got no more room");
    assert_eq!(requests[5]["response_format"], json!({ "type": "json_object" }));
    assert!(
        requests[5]["messages"][1]["content"].as_str().unwrap().contains("additionalProperties")
    );
}

#[tokio::test]
async fn a_small_model_is_known_by_its_size() {
    let server = Recorder::answering(|request| async move {
        let models = json!({ "data": [{ "id": "any", "meta": { "n_params": 1_700_000_000 } }] });
        if request.path == "/v1/models" {
            Json(models).into_response()
        } else {
            completion("{}", "stop")
        }
    })
    .await;
    let sandbox = Sandbox::new().with("OPENAI_BASE_URL", format!("{}/v1/", server.url));
    let small = model(&sandbox);
    assert!(small.is_small().await);
    ask(&small).await.unwrap();
    let requests = server.requests();
    assert_eq!((requests.len(), &requests[1].json()["temperature"]), (2, &json!(0)));
    assert!(!model(&sandbox.with("FLOWRIGHT_PLANNING", "direct")).is_small().await);
}
