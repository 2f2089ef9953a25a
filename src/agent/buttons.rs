//! What a button means stays in the store, under the user to whom it was offered.
//!
//! Its id is only a random reference, so a forged id or someone else's press finds nothing.

use super::intent::{Dropping, Intent};
use super::outcome::Outcome;
use super::turn::Turn;
use crate::message::UserId;
use crate::store::{Store, StoreError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

pub const FOR_A_REPLY: Duration = crate::draft::LIFETIME;
pub const FOR_A_NOTICE: Duration = Duration::from_hours(7 * 24);

const STOP: &str = "stop";

/// Stores an outcome's choices, and returns the name of the offer.
pub async fn offer(
    store: &Store,
    user: UserId,
    outcome: &Outcome,
    lifetime: Duration,
) -> Result<Option<String>, StoreError> {
    if outcome.choices.is_empty() {
        return Ok(None);
    }
    let offer = uuid::Uuid::new_v4().simple().to_string();
    let intents: Vec<_> = outcome.choices.iter().map(|choice| &choice.intent).collect();
    store.put(&key(user, &offer), &intents, lifetime).await?;
    Ok(Some(offer))
}

pub async fn pressed(turn: &Turn<'_>, id: &str) -> Result<Option<Intent>, StoreError> {
    let Some((offer, index)) = id.split_once(':') else { return Ok(None) };
    if offer == STOP {
        return Ok(Some(Intent::Cancel(Dropping::Work)));
    }
    let intents: Option<Vec<Intent>> = turn.services.store.get(&key(turn.user, offer)).await?;
    Ok(intents.zip(index.parse().ok()).and_then(|(all, index)| all.into_iter().nth(index)))
}

pub fn id(offer: &str, index: usize) -> String {
    format!("{offer}:{index}")
}

pub fn offer_of(id: &str) -> Option<&str> {
    id.split_once(':').map(|(offer, _)| offer)
}

/// The button that stops the work on one message.
pub fn stop_id(message_id: &str) -> String {
    let mut hasher = DefaultHasher::new();
    message_id.hash(&mut hasher);
    format!("{STOP}:{:x}", hasher.finish())
}

pub fn key(user: UserId, offer: &str) -> String {
    format!("buttons:{user}:{offer}")
}
