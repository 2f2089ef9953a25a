//! What the tests share. Every address here is on loopback.
#![allow(dead_code, unused_imports)]

mod door;
mod model;
pub mod nodes;
mod sandbox;
mod server;

pub use door::{Door, run_client};
pub use model::{ScriptedModel, completion};
pub use sandbox::{Ran, Sandbox};
pub use server::{Recorder, Request, Server};

use std::time::{Duration, Instant};

/// Generous, since a busy machine must not fail a test.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// The address or key of a real server.
pub fn required(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| {
        panic!("{variable} is not set: run the tests with tests/run, which starts the servers")
    })
}

/// A name that no other test uses, since they share the servers.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{}", &uuid::Uuid::new_v4().simple().to_string()[..10])
}

pub fn http() -> reqwest::Client {
    flowright::http::client().unwrap()
}

/// Polls until `probe` gives something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// Published workflows as `{id, complete, workflow}`. They are not in the repository: without them,
/// this says so and is empty. They must never be run.
#[allow(clippy::print_stderr)]
pub fn corpus() -> Vec<serde_json::Value> {
    let shared = std::env::var_os("FLOWRIGHT_SHARED_DIR").unwrap_or_else(|| "../shared".into());
    let path = std::path::Path::new(&shared).join("corpus/workflows.jsonl");
    let text = std::fs::read_to_string(&path);
    let text = text.inspect_err(|_| eprintln!("skipped: there is no corpus at {}", path.display()));
    text.unwrap_or_default().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
