//! Why a call failed, told so that the client's model can repair the call or tell its user.

use super::Server;
use crate::deploy::DeployError;
use crate::diagnostic::Diagnostic;
use crate::n8n::N8nError;
use crate::redact::{self, Secrets};
use crate::store::StoreError;
use serde_json::{Value, json};

/// One mistake can repeat in every node of a large workflow.
const MOST_DIAGNOSTICS: usize = 40;

pub enum Failure {
    /// Worded already.
    Said(String),
    Deploy(DeployError),
}

impl Failure {
    pub fn mistakes(found: &[Diagnostic], secrets: &Secrets) -> Self {
        Self::Said(json!({ "ok": false, "diagnostics": compact(found, secrets) }).to_string())
    }
}

impl Server {
    /// A missing credential gets its link here, and a needed approval is asked of the admins.
    pub(super) async fn explain(&self, failure: Failure) -> String {
        let error = match failure {
            Failure::Said(text) => return text,
            Failure::Deploy(error) => error,
        };
        if matches!(error, DeployError::NotFound) {
            return format!("{error}; list_workflows gives the ids");
        }
        match crate::agent::ask_for(&self.services, self.user, &error).await {
            Ok(found) if !found.is_empty() => {
                json!({ "ok": false, "diagnostics": rows(found) }).to_string()
            }
            Ok(_) => redact::scrub(&error.to_string()).into_owned(),
            Err(failure) => format!("{error}; {failure}"),
        }
    }
}

/// Without secrets.
pub fn compact(found: &[Diagnostic], secrets: &Secrets) -> Value {
    let scrubbed =
        |it: &Diagnostic| Diagnostic { message: secrets.scrub(&it.message), ..it.clone() };
    rows(found.iter().map(scrubbed).collect())
}

/// Errors first, and without empty fields.
fn rows(mut found: Vec<Diagnostic>) -> Value {
    found.sort_by_key(|diagnostic| diagnostic.severity);
    if found.len() > MOST_DIAGNOSTICS {
        let more = found.split_off(MOST_DIAGNOSTICS).len();
        found.push(Diagnostic::note("more", format!("and {more} more")));
    }
    let mut rows = json!(found);
    for fields in rows.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        fields.retain(|name, value| name != "audience" && !value.is_null());
    }
    rows
}

impl From<String> for Failure {
    fn from(text: String) -> Self {
        Self::Said(redact::scrub(&text).into_owned())
    }
}

impl From<&str> for Failure {
    fn from(text: &str) -> Self {
        Self::Said(text.to_owned())
    }
}

impl From<DeployError> for Failure {
    fn from(error: DeployError) -> Self {
        Self::Deploy(error)
    }
}

impl From<N8nError> for Failure {
    fn from(error: N8nError) -> Self {
        Self::Deploy(error.into())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Deploy(error.into())
    }
}
