//! Starts the runtime and the log, and wires the settings, the store and the clients together.

use crate::catalog::Catalog;
use crate::config::Settings;
use crate::services::Services;
use crate::store::{Store, StoreError};
use crate::{credentials, redact};
use anyhow::Context;
use std::io::{self, Write};
use std::time::Duration;
use tracing_subscriber::EnvFilter;

const UPKEEP_EVERY: Duration = Duration::from_secs(60);
const PRUNE_EVERY: Duration = Duration::from_hours(1);

/// Runs a command's work, with warnings on standard error.
pub fn run<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    run_logging("warn", work)
}

/// As [`run`], with our own log at `level`. `FLOWRIGHT_LOG` overrides it.
pub fn run_logging<T>(
    level: &str,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    // These two libraries log what we also report, in better words.
    let usual = || format!("warn,flowright={level},async_openai=off,sqlx=off");
    let filter = EnvFilter::new(std::env::var("FLOWRIGHT_LOG").unwrap_or_else(|_| usual()));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false);
    let log = log.with_target(false).with_writer(|| ScrubbedStderr);
    // An embedding program may have its own subscriber already.
    let _ = match std::env::var("FLOWRIGHT_LOG_FORMAT").unwrap_or_default().as_str() {
        "" | "text" => log.try_init(),
        "json" => log.json().flatten_event(true).with_span_list(false).try_init(),
        other => anyhow::bail!("FLOWRIGHT_LOG_FORMAT must be `text` or `json`, not `{other}`"),
    };
    crate::http::install_tls();
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    let result = runtime.block_on(work);
    // A read from the terminal that is still waiting must not hold up the exit.
    runtime.shutdown_background();
    result
}

/// Opens the store. n8n and the model are not called until something needs them.
pub async fn start(settings: Settings) -> anyhow::Result<Services> {
    settings.secrets().for_each(|secret| redact::register(secret.expose()));
    let catalog = Catalog::load(&settings.data_dir)?;
    for (key, nearest) in credentials::mistyped(&settings.workflows.credentials, &catalog) {
        tracing::warn!(
            "[workflows.credentials] has `{key}`, which is no credential type; did you mean `{nearest}`?"
        );
    }
    let store = Store::open(&settings).await?;
    Ok(Services::new(settings, store, catalog))
}

/// Sweeps the store, undoes deploys, edits and trials that were cut off, and tells owners of drafts that
/// can go, while the process stays up.
pub async fn upkeep(services: Services) {
    loop {
        if let Err(error) = services.store.sweep().await {
            tracing::warn!(%error, "could not sweep the store");
        }
        if let Err(error) = prune(&services).await {
            tracing::warn!(%error, "could not delete old records");
        }
        if let Ok(deployer) = services.deployer()
            && let Err(error) = deployer.recover().await
        {
            tracing::warn!(%error, "could not undo a deploy or edit that was cut off");
        }
        if let Ok(n8n) = services.n8n()
            && let Err(error) = crate::trial::sweep(n8n).await
        {
            tracing::warn!(%error, "could not sweep the copies that trials left");
        }
        if let Err(error) = crate::agent::release_all_waiting(&services).await {
            tracing::warn!(%error, "could not look at the waiting drafts");
        }
        // The allocator gives memory back only while it is busy, so a rush would leave it held.
        mimalloc::collect(true);
        tokio::time::sleep(UPKEEP_EVERY).await;
    }
}

async fn prune(services: &Services) -> Result<(), StoreError> {
    match services.store.first_sight("pruned", PRUNE_EVERY).await? {
        true => services.store.prune(services.settings.retention).await,
        false => Ok(()),
    }
}

/// The formatter writes each event whole, so no secret is split between two writes.
struct ScrubbedStderr;

impl Write for ScrubbedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        // The formatter would report a full disk on standard error too, and that panics.
        let _ = io::stderr().write_all(redact::scrub(&String::from_utf8_lossy(event)).as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
