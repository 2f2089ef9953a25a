//! What each user's page shows of the conversation, so that a reload or a second tab loses nothing.
//!
//! It is kept in memory. The draft itself is in the store, and outlives a restart.

use crate::catalog::Catalog;
use crate::message::{Reply, UserId};
use crate::services::Services;
use crate::workflow::{Workflow, diagram};
use chrono::Utc;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

const MOST_ENTRIES: usize = 60;
/// The latest entry is kept whatever its size.
const MOST_BYTES: usize = 1024 * 1024;
const KEPT_MILLIS: i64 = 12 * 3600 * 1000;

#[derive(Clone)]
pub struct Transcripts {
    services: Services,
    by_user: Arc<Mutex<HashMap<UserId, watch::Sender<Transcript>>>>,
}

#[derive(Default)]
pub struct Transcript {
    /// The time of the last change in milliseconds, so that it goes on rising after a restart.
    pub version: i64,
    entries: VecDeque<(i64, Arc<RawValue>)>,
    pub work: Option<Work>,
}

/// The turn in hand.
pub struct Work {
    pub progress: String,
    pub stop: CancellationToken,
}

#[derive(Serialize)]
pub struct Update {
    version: i64,
    entries: Vec<Arc<RawValue>>,
    progress: Option<String>,
}

impl Transcripts {
    pub fn new(services: Services) -> Self {
        Self { services, by_user: Arc::default() }
    }

    pub fn watch(&self, user: UserId) -> watch::Receiver<Transcript> {
        self.all().entry(user).or_default().subscribe()
    }

    pub fn change(&self, user: UserId, change: impl FnOnce(&mut Transcript)) {
        self.all().entry(user).or_default().send_modify(|transcript| {
            transcript.version = Utc::now().timestamp_millis().max(transcript.version + 1);
            change(transcript);
        });
    }

    pub fn add_reply(&self, user: UserId, reply: &Reply) {
        let Reply { text, buttons, expects_answer, files, diagram, .. } = reply;
        let entry = json!({
            "from": "bot", "text": text, "buttons": buttons, "expectsAnswer": expects_answer,
            "files": files,
            "diagram": diagram.as_ref().and_then(|it| picture(it, self.services.catalog())),
        });
        self.change(user, |transcript| transcript.add(entry));
    }

    pub fn forget_the_quiet(&self) {
        let limit = Utc::now().timestamp_millis() - KEPT_MILLIS;
        self.all().retain(|_, it| it.receiver_count() > 0 || it.borrow().version > limit);
    }

    fn all(&self) -> MutexGuard<'_, HashMap<UserId, watch::Sender<Transcript>>> {
        self.by_user.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transcript {
    pub fn add(&mut self, entry: Value) {
        let entry = to_raw_value(&entry).expect("a JSON value can be written");
        self.entries.push_back((self.version, entry.into()));
        let mut bytes = 0;
        let fitting = self.entries.iter().rev().take(MOST_ENTRIES).take_while(|(_, entry)| {
            bytes += entry.get().len();
            bytes <= MOST_BYTES
        });
        let dropped = self.entries.len() - fitting.count().max(1);
        self.entries.drain(..dropped);
    }

    pub fn since(&self, seen: i64) -> Update {
        let unseen = self.entries.iter().filter(|(version, _)| *version > seen);
        Update {
            version: self.version,
            entries: unseen.map(|(_, entry)| entry.clone()).collect(),
            progress: self.work.as_ref().map(|work| work.progress.clone()),
        }
    }
}

/// A workflow that is too large to draw goes without.
pub fn picture(workflow: &Workflow, catalog: &Catalog) -> Option<Value> {
    Some(json!({ "name": workflow.name, "svg": diagram::svg(workflow, catalog).ok()? }))
}
