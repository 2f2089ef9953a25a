//! Keeps one sender from filling the inbox.

use super::{Runtime, attend};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::Phrase;
use crate::message::{Message, UserId};
use crate::metrics;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use std::num::NonZeroU32;

const TOO_FAST: &str = "That is too fast, so I skipped some messages. Wait a minute.";

pub struct Floodgate {
    messages: Option<DefaultKeyedRateLimiter<UserId>>,
    warnings: DefaultKeyedRateLimiter<UserId>,
}

impl Floodgate {
    /// Zero means no limit.
    pub fn new(messages_per_minute: u32) -> Self {
        let limiter = |count| RateLimiter::keyed(Quota::per_minute(count));
        Self {
            messages: NonZeroU32::new(messages_per_minute).map(limiter),
            warnings: limiter(NonZeroU32::MIN),
        }
    }

    pub fn admits(&self, user: UserId) -> bool {
        self.messages.as_ref().is_none_or(|limiter| limiter.check_key(&user).is_ok())
    }

    fn is_due_a_warning(&self, user: UserId) -> bool {
        self.warnings.check_key(&user).is_ok()
    }

    pub fn forget_the_quiet(&self) {
        self.messages.iter().for_each(RateLimiter::retain_recent);
        self.warnings.retain_recent();
    }
}

impl Runtime {
    pub(super) fn warn_of_flood(&self, user: UserId, message: Message) {
        metrics::message_skipped();
        let is_due = self.0.floodgate.is_due_a_warning(user);
        let Some(channel) = self.channel(user.platform).filter(|_| is_due) else { return };
        let runtime = self.clone();
        self.0.tasks.spawn(async move {
            let agent = &runtime.0.agent;
            let warning = Phrase::new(TOO_FAST);
            let response = agent.say_without_model(&message, Outcome::saying(warning)).await;
            if let Err(error) = attend::deliver(agent, &message, &*channel, None, response).await {
                tracing::warn!(%error, "could not warn of a flood");
            }
        });
    }
}
