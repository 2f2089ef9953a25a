//! Finds out whether an installation works, and says what to do where it does not.

mod model;
mod n8n;
pub mod platforms;
mod round_trip;

pub use model::check as check_model;
pub use n8n::check_key as check_n8n;
pub use round_trip::check as check_round_trip;

use crate::catalog::Catalog;
use crate::config::Settings;
use crate::credentials::{CredentialProvider, HttpProvider};
use crate::message::UserId;
use crate::redact;
use crate::store::Store;
use serde::Serialize;
use std::fmt::Display;
use std::time::Duration;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub subject: &'static str,
    pub verdict: Verdict,
    /// Free of secrets. For a warning or a failure, it says what to do.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}

/// Checks everything that the settings name. It asks each model one short question, and runs a
/// workflow on n8n that it deletes again.
pub async fn examine(settings: &Settings) -> Vec<Finding> {
    settings.secrets().for_each(|secret| redact::register(secret.expose()));
    let (storage, n8n, provider, model, platforms) = tokio::join!(
        check_storage(settings),
        n8n::check_all(settings),
        check_credential_provider(settings),
        model::check(settings),
        platforms::check_all(settings),
    );
    [vec![storage], n8n, provider.into_iter().collect(), model, platforms].concat()
}

pub fn all_passed(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| finding.verdict != Verdict::Failed)
}

async fn check_storage(settings: &Settings) -> Finding {
    let opened = async {
        Catalog::load(&settings.data_dir)?;
        anyhow::Ok(Store::open(settings).await?.health().await?)
    };
    let database = match settings.database_url {
        Some(_) => "the database in DATABASE_URL".to_owned(),
        None => format!("SQLite in {}", settings.data_dir.display()),
    };
    match opened.await {
        Ok(()) if settings.redis_url.is_some() => {
            Finding::ok("Storage", format!("{database}, and Redis"))
        }
        Ok(()) => Finding::ok("Storage", database),
        Err(error) => Finding::failed(
            "Storage",
            format!("{error:#} (FLOWRIGHT_DATA_DIR, DATABASE_URL and REDIS_URL say where it is)"),
        ),
    }
}

async fn check_credential_provider(settings: &Settings) -> Option<Finding> {
    const SUBJECT: &str = "Credential provider";
    let provider = HttpProvider::configured(&settings.credential_provider)?;
    let patience = Duration::from_secs(settings.credential_provider.timeout_s.get().into());
    let answer =
        tokio::time::timeout(patience, provider.resolve(UserId::OPERATOR, "slackApi")).await;
    Some(match answer.unwrap_or_else(|_| Err("it does not answer".to_owned())) {
        Ok(_) => Finding::ok(SUBJECT, "it answers"),
        Err(cause) => Finding::failed(SUBJECT, format!("{cause}; check [credential_provider]")),
    })
}

impl Finding {
    pub fn ok(subject: &'static str, message: impl Display) -> Self {
        let message = redact::scrub(&message.to_string()).into_owned();
        Self { subject, verdict: Verdict::Ok, message }
    }

    pub fn warning(subject: &'static str, message: impl Display) -> Self {
        Self { verdict: Verdict::Warning, ..Self::ok(subject, message) }
    }

    pub fn failed(subject: &'static str, message: impl Display) -> Self {
        Self { verdict: Verdict::Failed, ..Self::ok(subject, message) }
    }
}
