//! Tells users when the store is away, which is the one failure that a turn cannot report.

use super::{Runtime, lane_owner};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::Phrase;
use crate::message::{Message, Recipient, UserId};
use crate::metrics;
use crate::store::StoreError;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub const OUTAGE_NOTE: &str = "I cannot reach my own records just now. I will answer when I can.";

/// Between notes about different messages. One message gets one, however long the outage lasts.
const PAUSE: Duration = Duration::from_secs(60);

/// For those who have had no answer since: about which message they were told, and when.
#[derive(Default)]
pub struct Told(Mutex<HashMap<UserId, (String, Instant)>>);

impl Told {
    pub fn forget(&self, user: UserId) {
        self.all().remove(&user);
    }

    fn is_due(&self, user: UserId, message: &Message) -> bool {
        let mut all = self.all();
        let is_due =
            all.get(&user).is_none_or(|(id, at)| *id != message.id && at.elapsed() > PAUSE);
        if is_due {
            all.insert(user, (message.id.clone(), Instant::now()));
        }
        is_due
    }

    fn all(&self) -> MutexGuard<'_, HashMap<UserId, (String, Instant)>> {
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
        if !self.0.told.is_due(user, message) {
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
