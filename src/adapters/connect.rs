//! The form with which a user connects a service, so that the secret never passes through a chat.

mod page;

use crate::agent;
use crate::credentials::{CONNECT_PATH, CredentialError, Entries, service_name};
use crate::services::Services;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Form, Router};

/// Room for a few certificates.
const MAX_BYTES: usize = 128 * 1024;
const CONTENT_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";

pub fn routes(services: Services) -> Router {
    let show =
        async |State(services), Path(token): Path<String>| answer(&services, &token, None).await;
    let submit =
        async |State(services), Path(token): Path<String>, Form(entries): Form<Entries>| {
            answer(&services, &token, Some(entries)).await
        };
    Router::new()
        .route(&format!("{CONNECT_PATH}/{{token}}"), get(show).post(submit))
        .layer(DefaultBodyLimit::max(MAX_BYTES))
        .with_state(services)
}

async fn answer(services: &Services, token: &str, entries: Option<Entries>) -> Response {
    let (status, html) = page_for(services, token, entries).await.unwrap_or_else(|error| {
        tracing::warn!(%error, "the connect form failed");
        let words =
            "This does not work just now. Nothing was connected; try the same link again shortly.";
        (StatusCode::SERVICE_UNAVAILABLE, page::notice("Try again", words))
    });
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    ];
    (status, headers, Html(html)).into_response()
}

async fn page_for(
    services: &Services,
    token: &str,
    entries: Option<Entries>,
) -> Result<(StatusCode, String), CredentialError> {
    // The same for a used, an expired and a guessed link.
    let dead =
        || (StatusCode::NOT_FOUND, page::notice("Nothing here", "Ask the bot for a new link."));
    let credentials = services.deployer()?.credentials();
    let Some(invitation) = credentials.invitation(token).await? else { return Ok(dead()) };
    let service = service_name(services.catalog(), &invitation.type_name);
    let mistake = match &entries {
        None => None,
        Some(entries) => match credentials.accept(token, entries).await {
            Ok(false) => return Ok(dead()),
            Ok(true) => {
                agent::release_waiting(services, invitation.owner).await;
                let words = "You can close this page and go back to the chat.";
                return Ok((
                    StatusCode::OK,
                    page::notice(&format!("{service} is connected"), words),
                ));
            }
            Err(CredentialError::Refused(why)) => Some(why),
            Err(CredentialError::N8n(why @ crate::n8n::N8nError::Rejected(_))) => {
                Some(why.to_string())
            }
            Err(error) => return Err(error),
        },
    };
    let form = credentials.form(&invitation.type_name).await?;
    let status = if mistake.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    Ok((
        status,
        page::form(service, &invitation, &form, &entries.unwrap_or_default(), mistake.as_deref()),
    ))
}
