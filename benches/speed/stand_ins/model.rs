//! An OpenAI-compatible model that knows the benchmarks' few messages.

use super::{items, text};
use crate::sample;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

/// How a message opens, and what it asks for.
const ACTIONS: [(&str, &str); 8] = [
    ("When a webhook", "create"),
    ("make it answer", "change"),
    ("what do I have", "list"),
    ("what can you do", "help"),
    ("show me", "show"),
    ("how did", "executions"),
    ("turn off", "deactivate"),
    ("turn on", "activate"),
];

pub fn routes() -> Router {
    Router::new().route("/chat/completions", post(complete))
}

async fn complete(Json(call): Json<Value>) -> Json<Value> {
    let question = items(&call["messages"]).last().map_or("", |last| text(&last["content"]));
    let request = question.rsplit("Request: ").next().unwrap_or_default();
    let answer = match text(&call["response_format"]["json_schema"]["name"]) {
        "route" => verdict(question),
        "steps" => sample::plan(request),
        "edits" if request.contains('"') => {
            json!({ "edits": sample::edits(sample::last_quoted(request)) })
        }
        "edits" => json!({ "edits": sample::edits("Mended") }),
        _ => json!({ "ok": true }),
    };
    let choice = json!({ "message": { "content": answer.to_string() }, "finish_reason": "stop" });
    Json(json!({ "choices": [choice], "usage": { "prompt_tokens": 900, "completion_tokens": 50 } }))
}

fn verdict(situation: &str) -> Value {
    let message = situation.rsplit("Message: ").next().unwrap_or_default();
    let message: String = serde_json::from_str(message).unwrap_or_default();
    let known = ACTIONS.iter().find(|(opening, _)| message.starts_with(opening));
    let action = known.map_or("other", |(_, action)| action);
    let about =
        if matches!(action, "create" | "change") { "" } else { sample::last_quoted(&message) };
    let mut listed = situation.lines().take_while(|line| line.starts_with("Workflow "));
    let number = listed.position(|line| !about.is_empty() && line.contains(about));
    let number = number.map_or(0, |at| at + 1);
    json!({ "language": "English", "action": action, "workflow": number, "about": about })
}
