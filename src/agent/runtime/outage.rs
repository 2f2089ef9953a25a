//! Tells users when the store is away, which is the one failure that a turn cannot report.

use super::{Runtime, lane_owner};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::Phrase;
use crate::message::{Message, Recipient, UserId};
use crate::metrics;
use crate::store::StoreError;
use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const OUTAGE_NOTE: &str = "I cannot reach my own records just now. I will answer when I can.";

/// Those who were told, and have had no answer since. One note lasts however long the outage does.
#[derive(Default)]
pub struct Told(Mutex<HashSet<UserId>>);

impl Told {
    pub fn forget(&self, user: UserId) {
        self.all().remove(&user);
    }

    fn all(&self) -> MutexGuard<'_, HashSet<UserId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runtime {
    /// Not as a reply, since the message will get its own.
    pub(super) fn tell_of_outage(&self, message: &Message, error: &StoreError) {
        if matches!(error, StoreError::Busy | StoreError::LockLost) {
            return;
        }
        metrics::turn_failed("store");
        let user = lane_owner(message);
        let Some(channel) = self.channel(user.platform) else { return };
        if !self.0.told.all().insert(user) {
            return;
        }
        let (runtime, message) = (self.clone(), message.clone());
        self.0.tasks.spawn(async move {
            let note = Outcome::saying(Phrase::new(OUTAGE_NOTE));
            let note = runtime.0.agent.say_without_model(&message, note).await.reply;
            if let Err(error) = channel.send(&Recipient::Chat(message.chat), &note).await {
                tracing::warn!(%error, "could not tell of an outage");
            }
        });
    }
}
