//! A client for n8n's public API. One key reaches every workflow, so callers check ownership.

mod credentials;
mod executions;
mod throwaway;
mod workflows;

pub use credentials::CredentialSchema;
pub(crate) use executions::error_in;
pub use executions::{Run, RunError, RunStatus};
pub use throwaway::Ended;
pub use workflows::Stored;

use crate::config::{BaseUrl, MissingSetting, N8nSettings, Secret};
use crate::http;
use crate::redact::excerpt;
use reqwest::header::{ACCESS_CONTROL_ALLOW_METHODS, ORIGIN};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};

const PAGE_SIZE: usize = 250;
const MOST_PAGES: usize = 400;

/// Cheap to clone. Clones share one limit on the calls under way.
#[derive(Clone)]
pub struct N8n {
    http: reqwest::Client,
    root: BaseUrl,
    editor: BaseUrl,
    webhooks: BaseUrl,
    key: Secret,
    timeout: Duration,
    calls: Arc<Semaphore>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum N8nError {
    #[error(transparent)]
    NotConfigured(#[from] MissingSetting),
    #[error("n8n cannot be reached ({0}); check that it is running and that N8N_BASE_URL is right")]
    Unreachable(String),
    /// The call may have taken effect all the same.
    #[error("n8n did not finish its answer ({0}); try again shortly")]
    NoAnswer(String),
    #[error("n8n refused the API key; make a new one in its settings and set N8N_API_KEY")]
    Unauthorized,
    #[error("n8n does not allow this with our API key: {0}")]
    Forbidden(String),
    #[error("n8n does not have it: {0}")]
    NotFound(String),
    #[error("n8n reports a conflict: {0}")]
    Conflict(String),
    #[error("n8n refused: {0}")]
    Rejected(String),
    #[error("n8n failed with status {0}: {1}")]
    Failed(u16, String),
    #[error(
        "what answers at N8N_BASE_URL is not n8n's API ({0}); check the address, or wait if n8n is just starting"
    )]
    NotN8n(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Credential {
    pub id: String,
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    data: Vec<T>,
    next_cursor: Option<String>,
}

impl N8n {
    /// Makes no call.
    pub fn new(settings: &N8nSettings) -> Result<Self, N8nError> {
        let address = settings.base_url.as_ref();
        let address = address.ok_or(MissingSetting::new("n8n's address", "n8n.base_url"))?;
        let key = settings.api_key.clone();
        let key = key.ok_or(MissingSetting::new("n8n's API key", "n8n.api_key"))?;
        let root = address.without("/api/v1").without("/home/workflows");
        let editor = settings.editor_url.as_ref().unwrap_or(&root).without("/home/workflows");
        Ok(Self {
            http: http::client().map_err(|error| N8nError::Unreachable(http::cause(&error)))?,
            webhooks: settings.webhook_url.as_ref().unwrap_or(&editor).without("/webhook"),
            root,
            editor,
            key,
            timeout: Duration::from_secs(settings.timeout_s.get().into()),
            calls: Arc::new(Semaphore::new(settings.concurrency.get().min(Semaphore::MAX_PERMITS))),
        })
    }

    /// Whether the API answers and takes our key. `/healthz` stays green when it does neither.
    pub async fn health(&self) -> Result<(), N8nError> {
        self.list::<Value>("workflows", &[], 1).await.map(drop)
    }

    /// Every credential, without its secret. `None` if this n8n or this key cannot list them.
    pub async fn credentials(&self) -> Result<Option<Vec<Credential>>, N8nError> {
        match self.list("credentials", &[], usize::MAX).await {
            Err(N8nError::NotFound(_) | N8nError::Forbidden(_)) => Ok(None),
            listed => listed.map(Some),
        }
    }

    pub fn editor_url(&self, workflow_id: &str) -> String {
        self.editor.join(&format!("workflow/{workflow_id}"))
    }

    /// Where outside callers reach a path such as `webhook/orders` or `form/signup`.
    pub fn public_url(&self, path: &str) -> String {
        self.webhooks.join_escaped(path.split('/'))
    }

    /// Where we reach the same path.
    pub fn direct_url(&self, path: &str) -> String {
        self.root.join_escaped(path.split('/'))
    }

    /// The HTTP methods that a published workflow answers at a path such as `webhook/orders`.
    /// n8n tells them in reply to a CORS preflight, which runs nothing.
    pub async fn methods_at(&self, path: &str) -> Result<Vec<String>, N8nError> {
        let _permit = self.permit().await?;
        let request = self.http.request(Method::OPTIONS, self.direct_url(path));
        let response =
            request.header(ORIGIN, self.root.as_str()).timeout(self.timeout).send().await?;
        let allowed = response.headers().get(ACCESS_CONTROL_ALLOW_METHODS);
        let allowed = allowed.and_then(|value| value.to_str().ok()).unwrap_or_default();
        // n8n's own list starts so. A proxy that answers preflights itself knows nothing.
        let methods = allowed.strip_prefix("OPTIONS,").unwrap_or_default().split(',');
        Ok(methods.map(str::trim).filter(|method| !method.is_empty()).map(str::to_owned).collect())
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let url = self.root.join_escaped(["api", "v1"].iter().chain(path).copied());
        let request = self.http.request(method, url);
        request.header("X-N8N-API-KEY", self.key.expose()).timeout(self.timeout)
    }

    /// Every call needs one. They are given in the order of asking.
    async fn permit(&self) -> Result<SemaphorePermit<'_>, N8nError> {
        let waited = tokio::time::timeout(self.timeout * 4, self.calls.acquire()).await;
        let permit = waited.ok().and_then(Result::ok);
        permit.ok_or_else(|| N8nError::Unreachable("too many calls are waiting".into()))
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, N8nError> {
        let _permit = self.permit().await?;
        let response = request.send().await?;
        let status = response.status();
        let body = response.bytes().await?;
        if !status.is_success() {
            return Err(refusal(status, &body));
        }
        serde_json::from_slice(if body.is_empty() { b"null" } else { &body })
            .map_err(|_| N8nError::NotN8n("its answer has another form".into()))
    }

    /// Up to `most` rows.
    async fn list<T: DeserializeOwned>(
        &self,
        collection: &str,
        filter: &[(&str, &str)],
        most: usize,
    ) -> Result<Vec<T>, N8nError> {
        self.list_while(collection, filter, most, |_| true).await
    }

    /// Ends with the first page that has an unwanted row. The filter goes with every page, since
    /// the cursor does not carry it.
    async fn list_while<T: DeserializeOwned>(
        &self,
        collection: &str,
        filter: &[(&str, &str)],
        most: usize,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, N8nError> {
        let mut rows = Vec::new();
        let mut cursor = None;
        for _ in 0..MOST_PAGES {
            let request = self.request(Method::GET, &[collection]).query(filter);
            let request =
                request.query(&[("limit", most.min(PAGE_SIZE))]).query(&[("cursor", &cursor)]);
            let page: Page<T> = self.send(request).await?;
            cursor = page.next_cursor.filter(|_| page.data.iter().all(&is_wanted));
            rows.extend(page.data);
            if cursor.is_none() || rows.len() >= most {
                rows.truncate(most);
                return Ok(rows);
            }
        }
        Err(N8nError::NotN8n(format!("its list of {collection} has no end")))
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> N8nError {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    match (status.as_u16(), reply["message"].as_str().map(excerpt)) {
        (code @ (429 | 500..), message) => {
            N8nError::Failed(code, message.unwrap_or_else(|| "it gave no reason".into()))
        }
        (413, _) => N8nError::Rejected("the request is too large".into()),
        (401, Some(_)) => N8nError::Unauthorized,
        (403, Some(message)) => N8nError::Forbidden(message),
        (404 | 405, Some(message)) => N8nError::NotFound(message),
        (409, Some(message)) => N8nError::Conflict(message),
        (400.., Some(message)) => N8nError::Rejected(message),
        _ => N8nError::NotN8n(format!("it says {status}")),
    }
}

impl From<reqwest::Error> for N8nError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_builder() {
            Self::Unauthorized
        } else if error.is_connect() {
            Self::Unreachable(http::cause(&error))
        } else {
            Self::NoAnswer(http::cause(&error))
        }
    }
}
