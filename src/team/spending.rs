//! Holds each user to their daily share of the model.

use super::Actor;
use crate::config::Settings;
use crate::llm::{Budget, Usage};
use crate::message::UserId;
use crate::store::{Store, StoreError};
use std::time::Duration;

const DAY: Duration = Duration::from_hours(24);

/// Gives the budget no more tokens than the actor has left.
pub async fn limit(
    settings: &Settings,
    store: &Store,
    actor: &Actor,
    budget: &mut Budget,
) -> Result<(), StoreError> {
    let quota = settings.quotas.model_tokens_per_day;
    if quota > 0 && !actor.is_admin() {
        let spent = store.count(&key(actor.user), 0, DAY).await?;
        budget.most_tokens = Some(quota.saturating_sub(spent.unsigned_abs()));
    }
    Ok(())
}

pub async fn record(store: &Store, user: UserId, usage: Usage) -> Result<(), StoreError> {
    // A provider may report any number, and the counter must not overflow.
    let tokens = u32::try_from(usage.tokens()).unwrap_or(u32::MAX);
    if tokens > 0 {
        store.count(&key(user), tokens.into(), DAY).await?;
    }
    Ok(())
}

fn key(user: UserId) -> String {
    format!("model_tokens:{user}")
}
