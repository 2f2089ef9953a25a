//! What can be learned from n8n by reading.

use super::{Finding, round_trip};
use crate::catalog::Catalog;
use crate::config::Settings;
use crate::n8n::{Credential, N8n, N8nError};
use crate::{credentials, http};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::time::Duration;

const SUBJECT: &str = "n8n";
const PAGE_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) async fn check_all(settings: &Settings) -> Vec<Finding> {
    let n8n = match connect(settings).await {
        Ok(n8n) => n8n,
        Err(error) => return vec![failure(&error)],
    };
    let mut findings = vec![success(&n8n)];
    if let Ok(catalog) = Catalog::load(&settings.data_dir) {
        findings.push(compare_versions(version(&n8n).await.as_deref(), catalog.n8n_version()));
        findings.extend(check_credentials(settings, &n8n, &catalog).await);
    }
    findings.extend(round_trip::check(settings).await);
    findings
}

/// Whether n8n answers and takes the key.
pub async fn check_key(settings: &Settings) -> Vec<Finding> {
    vec![connect(settings).await.map_or_else(|error| failure(&error), |n8n| success(&n8n))]
}

async fn connect(settings: &Settings) -> Result<N8n, N8nError> {
    let n8n = N8n::new(&settings.n8n)?;
    n8n.health().await?;
    n8n.latest_runs(1).await?;
    Ok(n8n)
}

fn success(n8n: &N8n) -> Finding {
    Finding::ok(SUBJECT, format!("{} takes the API key", n8n.direct_url("")))
}

pub(super) fn failure(error: &N8nError) -> Finding {
    let remedy = match error {
        N8nError::Forbidden(_) => {
            "; make a key with every scope for workflows, executions, tags and credentials"
        }
        N8nError::NotFound(_) => "; check N8N_BASE_URL, and that n8n's public API is switched on",
        N8nError::Failed(..) => "; n8n's log says why",
        _ => "",
    };
    Finding::failed(SUBJECT, format!("{error}{remedy}"))
}

/// The API does not tell. The editor's page does, in the settings of its error reporting.
async fn version(n8n: &N8n) -> Option<String> {
    let request = http::client().ok()?.get(n8n.direct_url("")).timeout(PAGE_TIMEOUT);
    let page = request.send().await.ok()?.text().await.ok()?;
    let (_, tag) = page.split_once("n8n:config:sentry")?;
    let encoded = tag.split_once("content=\"")?.1.split('"').next()?;
    let reporting: Value = serde_json::from_slice(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    reporting["release"].as_str()?.strip_prefix("n8n@").map(str::to_owned)
}

fn compare_versions(running: Option<&str>, catalog: Option<&str>) -> Finding {
    const SUBJECT: &str = "Catalog";
    let Some((running, catalog)) = running.zip(catalog) else {
        return Finding::warning(
            SUBJECT,
            "its version cannot be compared with n8n's; `flowright catalog sync` makes them agree",
        );
    };
    // A patch release adds no node versions.
    let release = |version: &str| -> Vec<u32> {
        version.split('.').take(2).filter_map(|part| part.parse().ok()).collect()
    };
    let mismatch = |consequence: &str| {
        format!(
            "it describes n8n {catalog}, but yours is {running}, {consequence}; \
             run `flowright catalog sync --npm {running}`"
        )
    };
    match release(running).cmp(&release(catalog)) {
        std::cmp::Ordering::Equal => Finding::ok(SUBJECT, format!("it fits n8n {running}")),
        std::cmp::Ordering::Greater => {
            Finding::warning(SUBJECT, mismatch("whose newest nodes go unused"))
        }
        std::cmp::Ordering::Less => {
            Finding::failed(SUBJECT, mismatch("which refuses nodes of newer versions"))
        }
    }
}

async fn check_credentials(settings: &Settings, n8n: &N8n, catalog: &Catalog) -> Vec<Finding> {
    const SUBJECT: &str = "Credentials";
    let table = &settings.workflows.credentials;
    let existing = match n8n.credentials().await {
        Ok(Some(existing)) => existing,
        Ok(None) => {
            let blind = "n8n does not list them, so a wrong id shows only when a workflow runs; \
                         upgrade n8n, or give the key the scope credential:list";
            return vec![Finding::warning(SUBJECT, blind)];
        }
        Err(error) => return vec![failure(&error)],
    };
    let mistyped = credentials::mistyped(table, catalog);
    let check = |(key, id): (&String, &String)| {
        let wrong = |why: String| {
            Finding::failed(SUBJECT, format!("`{key}` under [workflows.credentials] {why}"))
        };
        if let Some((_, nearest)) = mistyped.iter().find(|(wrong, _)| wrong == key) {
            return wrong(format!("is no credential type; did you mean `{nearest}`?"));
        }
        match existing.iter().find(|credential| credential.id == *id) {
            None => wrong(
                "has an id that n8n does not know; copy the last part of the credential's address"
                    .to_owned(),
            ),
            Some(Credential { name, type_name, .. }) => {
                match credentials::type_named(key, catalog) == Some(type_name) {
                    true => Finding::ok(SUBJECT, format!("`{key}` is {name:?}")),
                    false => wrong(format!("is {name:?}, which belongs under `{type_name}`")),
                }
            }
        }
    };
    table.iter().map(check).collect()
}
