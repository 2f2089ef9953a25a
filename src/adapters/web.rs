//! The web page: the same conversation as in a chat, and a view of the user's workflows.
//!
//! A visitor's token travels in a header and never in a cookie, since browsers send a cookie to
//! every port of a host, and so to any webhook of an n8n beside us.

mod assets;
mod browse;
mod conversation;
mod problem;
mod session;
mod transcript;

use super::guard;
use super::health::Reporter;
use crate::agent::Runtime;
use crate::message::{MAX_FILE_BYTES, Platform};
use crate::services::Services;
use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::middleware::map_response;
use axum::routing::{get, post};
use conversation::Screen;
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use transcript::Transcripts;

/// Room for the longest message that the agent takes, in any script.
const MAX_JSON_BYTES: usize = 128 * 1024;
const TIDY_EVERY: Duration = Duration::from_secs(600);

/// Cheap to clone.
#[derive(Clone)]
pub struct Web {
    services: Services,
    runtime: Runtime,
    transcripts: Transcripts,
    turns: TaskTracker,
    closing: CancellationToken,
}

impl Web {
    /// `turns` tracks the turns in hand, so that they can be waited for at shutdown.
    pub fn new(services: Services, runtime: Runtime, turns: TaskTracker) -> Self {
        let transcripts = Transcripts::new(services.clone());
        Self { services, runtime, transcripts, turns, closing: CancellationToken::new() }
    }

    pub fn routes(&self) -> Router {
        let file_limit = DefaultBodyLimit::max(MAX_FILE_BYTES as usize);
        let routes = Router::new()
            .route("/api/session", get(session::show).post(session::open).delete(session::close))
            .route("/api/conversation", get(conversation::follow).post(conversation::say))
            .route("/api/conversation/file", post(conversation::import).layer(file_limit))
            .route("/api/conversation/stop", post(conversation::stop))
            .route("/api/workflows", get(browse::workflows))
            .route("/api/workflows/{id}", get(browse::workflow))
            .route("/api/workflows/{id}/runs", get(browse::runs))
            .route("/api/nodes", get(browse::nodes))
            .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
            .with_state(self.clone())
            .merge(assets::routes())
            .route_layer(map_response(assets::harden));
        guard::guarded(routes, &self.services.settings)
    }

    /// Shows notices to those who have no chat to get them in. Dropping it lets waiting pages
    /// go, and stops the model's work.
    pub async fn run(self, mut reporter: Reporter) -> Result<(), !> {
        let _closes = self.closing.drop_guard_ref();
        let screen = Screen { transcripts: self.transcripts.clone(), file: Bytes::new() };
        self.runtime.attach(Platform::Terminal, Arc::new(screen));
        reporter.up();
        loop {
            tokio::time::sleep(TIDY_EVERY).await;
            self.transcripts.forget_the_quiet();
        }
    }
}
