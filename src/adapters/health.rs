//! Whether each part of the daemon works, for the log and for `GET /health`.

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<BTreeMap<&'static str, State>>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Starting,
    Up,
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
            let all_up = states.values().all(|&state| state == State::Up);
            (if all_up { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(states))
        };
        Router::new().route("/health", get(answer))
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
        self.health.states().insert(self.part, state) != Some(state)
    }
}
