//! Whether each part of the daemon works, for the log and for whatever watches it over HTTP.

use crate::metrics;
use crate::store::Store;
use axum::http::{StatusCode, header};
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub const LIVENESS_PATH: &str = "/healthz";

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A probe should hear "no" before it gives up.
const STORE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<BTreeMap<&'static str, State>>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Starting,
    Up,
    /// Signed in and answering, while another replica receives.
    Standby,
    Retrying,
    Failed,
}

/// One part's line to the operator.
#[derive(Clone)]
pub struct Reporter {
    part: &'static str,
    health: Health,
    pause: Duration,
}

/// A bot as its platform describes it. Each fault and doubt says what to do about it.
pub struct Account {
    /// With the link by which people reach the bot.
    pub introduction: String,
    pub faults: Vec<String>,
    pub doubts: Vec<String>,
}

/// Answers for as long as the process runs. No outage elsewhere is mended by restarting it.
pub fn liveness() -> Router {
    let answer = async || Json(json!({ "flowright": "alive" }));
    Router::new().route(LIVENESS_PATH, get(answer))
}

/// Whether an answer came from [`liveness`].
pub fn is_ours(answer: &Value) -> bool {
    answer["flowright"] == "alive"
}

impl Account {
    pub fn new(introduction: String) -> Self {
        Self { introduction, faults: Vec::new(), doubts: Vec::new() }
    }
}

impl State {
    fn works(self) -> bool {
        matches!(self, Self::Up | Self::Standby)
    }
}

impl Health {
    pub fn reporter(&self, part: &'static str) -> Reporter {
        self.states().insert(part, State::Starting);
        Reporter { part, health: self.clone(), pause: FIRST_PAUSE }
    }

    /// Anyone may ask, so causes are in the log only.
    pub fn routes(&self) -> Router {
        let health = self.clone();
        let answer = async move || {
            let states = health.states().clone();
            let all_up = states.values().all(|state| state.works());
            (status(all_up), Json(states))
        };
        liveness().route("/health", get(answer))
    }

    /// Readiness and metrics. A platform's outage leaves a replica ready: it can still queue what
    /// workflows deliver, and no other replica would do better.
    pub fn routes_over(&self, store: &Store) -> Router {
        let (health, checked, counted) = (self.clone(), store.clone(), store.clone());
        let readiness = async move || {
            let answered = tokio::time::timeout(STORE_PATIENCE, checked.health()).await;
            let store = if matches!(answered, Ok(Ok(()))) { State::Up } else { State::Retrying };
            let mut states = health.states().clone();
            states.insert("store", store);
            let has_started = states.values().all(|&state| state != State::Starting);
            (status(has_started && store.works()), Json(states))
        };
        let scrape = async move || {
            let counting = async {
                metrics::queued("inbox", counted.inbox().total().await?);
                metrics::queued("outbox", counted.outbox().total().await?);
                counted.health().await
            };
            let answered = tokio::time::timeout(STORE_PATIENCE, counting).await;
            metrics::up("store", matches!(answered, Ok(Ok(()))));
            ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::text())
        };
        Router::new().route("/readyz", get(readiness)).route("/metrics", get(scrape))
    }

    fn states(&self) -> MutexGuard<'_, BTreeMap<&'static str, State>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reporter {
    pub fn up(&mut self) {
        self.pause = FIRST_PAUSE;
        if self.set(State::Up) {
            tracing::info!("{} is up", self.part);
        }
    }

    pub fn standby(&self) {
        self.set(State::Standby);
    }

    pub fn starting(&self) {
        self.set(State::Starting);
    }

    /// Reports trouble that the part is getting over by itself.
    pub fn interrupted(&self, cause: impl Display) {
        if self.set(State::Retrying) {
            tracing::warn!("{}: {cause}", self.part);
        }
    }

    /// Reports a failed attempt and waits, longer each time, until the next is due.
    pub async fn back_off(&mut self, cause: impl Display) {
        self.set(State::Retrying);
        tracing::error!("{}: {cause}; trying again in {} s", self.part, self.pause.as_secs());
        tokio::time::sleep(self.pause).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
    }

    pub fn failed(&self, cause: impl Display) {
        self.set(State::Failed);
        tracing::error!("{} has stopped: {cause}", self.part);
    }

    /// Returns whether this is news.
    fn set(&self, state: State) -> bool {
        metrics::up(self.part, state.works());
        self.health.states().insert(self.part, state) != Some(state)
    }
}

fn status(is_well: bool) -> StatusCode {
    if is_well { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
}
