//! The address to which a workflow posts what it has to say in its chat. Its token is good for that
//! one chat, and only while the workflow exists.

use crate::agent::Runtime;
use crate::deploy::DELIVERY_PATH;
use crate::message::{Recipient, Text};
use crate::store::{Pushed, Store, StoreError};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use std::time::Duration;

const MAX_BYTES: usize = 64 * 1024;
const MAX_PER_WINDOW: i64 = 30;
const WINDOW: Duration = Duration::from_secs(60);

/// The workflow's owner reads these in the run's error.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("this delivery address does not exist, or its workflow was deleted")]
    Unknown,
    #[error(r#"send JSON such as {{"text": "Hello"}}, with a text that is not empty"#)]
    NoText,
    #[error("a workflow may send {MAX_PER_WINDOW} messages a minute; gather its items into one")]
    TooMany,
    #[error("too many messages are still waiting to be posted in this chat")]
    Backlog,
    #[error("the message could not be stored; try again")]
    Store(#[from] StoreError),
}

pub fn routes(store: Store, runtime: Runtime) -> Router {
    Router::new()
        .route(&format!("{DELIVERY_PATH}/{{token}}"), post(deliver))
        .layer(DefaultBodyLimit::max(MAX_BYTES))
        .with_state((store, runtime))
}

async fn deliver(
    State((store, runtime)): State<(Store, Runtime)>,
    Path(token): Path<String>,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let target = store.delivery_target(&token).await?.ok_or(Refusal::Unknown)?;
    let text = text_in(&body).ok_or(Refusal::NoText)?;
    if store.count(&format!("deliveries:{}", target.workflow_id), 1, WINDOW).await? > MAX_PER_WINDOW
    {
        return Err(Refusal::TooMany);
    }
    match runtime.notify(Recipient::Chat(target.chat), Text::plain(&text).into()).await? {
        Pushed::Full => Err(Refusal::Backlog),
        Pushed::Added | Pushed::Duplicate => {
            Ok((StatusCode::ACCEPTED, Json(json!({ "ok": true }))))
        }
    }
}

fn text_in(body: &[u8]) -> Option<String> {
    match serde_json::from_slice::<Value>(body).ok()?.get("text")? {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.trim().is_empty()),
        // An expression that stands alone keeps its type.
        other => Some(format!("{other:#}")),
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = Json(json!({ "message": self.to_string() }));
        match self {
            Self::Unknown => (StatusCode::NOT_FOUND, body).into_response(),
            Self::NoText => (StatusCode::BAD_REQUEST, body).into_response(),
            Self::TooMany | Self::Backlog => {
                let wait = [(header::RETRY_AFTER, WINDOW.as_secs())];
                (StatusCode::TOO_MANY_REQUESTS, wait, body).into_response()
            }
            Self::Store(error) => {
                tracing::error!(%error, "a workflow's message could not be stored");
                (StatusCode::SERVICE_UNAVAILABLE, body).into_response()
            }
        }
    }
}
