//! A service outside Flowright that knows users' credentials.

use crate::config::{CredentialProviderSettings, Secret};
use crate::http;
use crate::message::UserId;
use serde::Deserialize;
use serde_json::json;

const LONGEST_ANSWER: usize = 16 * 1024;

/// Asked when a user has no credential of a type, and no shared one serves them.
#[async_trait::async_trait]
pub trait CredentialProvider: Send + Sync {
    /// `None` if it has nothing to say about this type. An error blocks only the deploy in hand.
    async fn resolve(&self, user: UserId, type_name: &str) -> Result<Option<Provided>, String>;
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Provided {
    /// The id of a credential in n8n. It is remembered for this user and type.
    Resolved { credential_id: String },
    /// The user must sign in there first.
    NeedsAuth { auth_url: String },
}

/// The provider of the `[credential_provider]` settings.
pub struct HttpProvider {
    client: reqwest::Result<reqwest::Client>,
    url: String,
    token: Option<Secret>,
}

impl HttpProvider {
    pub fn configured(settings: &CredentialProviderSettings) -> Option<Self> {
        let url = settings.url.as_ref()?.to_string();
        Some(Self { client: http::client(), url, token: settings.token.clone() })
    }
}

#[async_trait::async_trait]
impl CredentialProvider for HttpProvider {
    async fn resolve(&self, user: UserId, type_name: &str) -> Result<Option<Provided>, String> {
        let token = self.token.as_ref().ok_or("`credential_provider.token` is not set")?;
        let request = self.client.as_ref().map_err(http::cause)?.post(&self.url);
        let question = json!({ "userId": user.to_string(), "credType": type_name });
        let sending = request.bearer_auth(token.expose()).json(&question).send();
        let mut response = sending.await.map_err(|error| http::root_cause(&error))?;
        if !response.status().is_success() {
            return Err(format!("it answered {}", response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| http::root_cause(&error))? {
            body.extend(chunk);
            if body.len() > LONGEST_ANSWER {
                return Err("its answer is too long".into());
            }
        }
        serde_json::from_slice(if body.is_empty() { b"null" } else { &body })
            .map_err(|_| "its answer is not `resolved`, `needs_auth` or null".into())
    }
}
