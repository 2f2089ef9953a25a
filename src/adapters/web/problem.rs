//! Why a request was refused, in words that the page shows as they are.

use crate::deploy::DeployError;
use crate::n8n::N8nError;
use crate::store::StoreError;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("You are not signed in.")]
    SignedOut,
    #[error("That link has been used or has expired, or the token is wrong.")]
    BadCode,
    #[error("You are no longer admitted. Ask an admin.")]
    NotAdmitted,
    #[error("I am still working on your last message. Wait for it, or stop it.")]
    Busy,
    #[error("{}", crate::redact::scrub(&.0.to_string()))]
    Workflow(#[from] DeployError),
    #[error("My records cannot be reached just now. Try again in a moment.")]
    Store(#[from] StoreError),
}

impl From<N8nError> for Problem {
    fn from(error: N8nError) -> Self {
        Self::Workflow(error.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = match &self {
            Self::SignedOut | Self::BadCode | Self::NotAdmitted => StatusCode::UNAUTHORIZED,
            Self::Busy => StatusCode::CONFLICT,
            Self::Workflow(DeployError::NotFound | DeployError::Gone) => StatusCode::NOT_FOUND,
            Self::Workflow(_) => StatusCode::BAD_GATEWAY,
            Self::Store(error) => {
                tracing::warn!(%error, "the web page could not be served");
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        (status, self.to_string()).into_response()
    }
}
