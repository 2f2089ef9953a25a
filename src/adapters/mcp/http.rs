//! The protocol over HTTP. It keeps no sessions: each request is its token's user's.

use super::{MAX_REQUEST_BYTES, Server};
use crate::adapters::guard;
use crate::services::Services;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use std::sync::Arc;
use tokio_util::task::TaskTracker;

pub const PATH: &str = "/mcp";

/// `calls` tracks the calls in hand, so that they can be waited for at shutdown.
pub fn routes(services: Services, calls: TaskTracker) -> Router {
    let settings = services.settings.clone();
    guard::guarded(Router::new().route(PATH, any(answer)).with_state((services, calls)), &settings)
}

async fn answer(
    State((services, calls)): State<(Services, TaskTracker)>,
    request: Request,
) -> Response {
    let presented = guard::bearer(request.headers()).unwrap_or_default();
    let caller = services.settings.mcp.callers().find(|(_, token)| token.is(presented));
    let Some((user, _)) = caller else {
        let advice = "send the header `Authorization: Bearer TOKEN`, with a token from [mcp]";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice)
            .into_response();
    };
    let server = Server { services, user, calls };
    // The guard has checked the host, and knows its configured names.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    service.handle(request).await.into_response()
}
