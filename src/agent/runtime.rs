//! Carries messages from the platforms to the agent, and replies back.
//!
//! A message is stored before it is acknowledged and struck off once it is answered, so a restart
//! finishes it. One user's turns run in order, and different users' side by side.

mod attend;
mod flood;
mod outage;
mod outbox;
mod workers;

pub use attend::STOP_LABEL;
pub use outage::OUTAGE_NOTE;
pub use outbox::Outbox;
pub use workers::lock_turns;

use super::{Agent, Received};
use crate::message::{Channel, Message, Platform, Recipient, Reply, UserId};
use crate::store::{Pushed, StoreError};
use chrono::Utc;
use flood::Floodgate;
use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use workers::Workers;

/// How often to look for entries that a crash, an outage or another process left behind.
const SWEEP_EVERY: Duration = Duration::from_secs(3);
const DRAIN_WITHIN: Duration = Duration::from_secs(25);

#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    agent: Agent,
    channels: RwLock<HashMap<Platform, Arc<dyn Channel>>>,
    floodgate: Floodgate,
    told: outage::Told,
    workers: Workers,
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Runtime {
    pub fn new(agent: Agent) -> Self {
        Self(Arc::new(Shared {
            floodgate: Floodgate::new(agent.services.settings.access.messages_per_minute),
            agent,
            channels: RwLock::default(),
            told: outage::Told::default(),
            workers: Workers::default(),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
        }))
    }

    /// Starts answering on a platform, beginning with what an earlier run left unfinished.
    pub fn attach(&self, platform: Platform, channel: Arc<dyn Channel>) {
        let channels = &self.0.channels;
        let replaced =
            channels.write().unwrap_or_else(PoisonError::into_inner).insert(platform, channel);
        if replaced.is_none() {
            self.0.tasks.spawn(self.clone().sweep_inbox(platform));
            self.0.tasks.spawn(self.clone().drain_outbox(platform));
        }
    }

    /// Returns once the message is stored. Call it in the order of arrival.
    pub async fn accept(&self, message: Message) -> Result<(), StoreError> {
        let received = Received { message, at: Utc::now() };
        let user = lane_owner(&received.message);
        let id = format!("{}:{}", user.platform, received.message.id);
        let inbox = self.0.agent.services.store.inbox();
        let pushed = match self.0.floodgate.admits(user) {
            true => inbox.push(&user.to_string(), Some(&id), &received).await,
            false => Ok(Pushed::Full),
        };
        match pushed.inspect_err(|error| self.tell_of_outage(&received.message, error))? {
            Pushed::Added => {
                self.0.workers.interrupt_for(user, &received);
                self.wake(user, workers::Origin::Arrival);
            }
            Pushed::Full => self.warn_of_flood(user, received.message),
            Pushed::Duplicate => {}
        }
        Ok(())
    }

    /// Answers one message at once and without the inbox, for a front end that waits for the reply.
    /// Cancelling `stop` cuts the model's work short.
    pub async fn converse(
        &self,
        message: Message,
        channel: &dyn Channel,
        stop: CancellationToken,
    ) -> Result<(), StoreError> {
        let received = Received { message, at: Utc::now() };
        let lock = lock_turns(&self.0.agent.services.store, lane_owner(&received.message)).await?;
        let attended = attend::attend(&self.0.agent, &received, &lock, channel, stop).await;
        lock.release().await;
        attended
    }

    /// Queues a message that answers nothing.
    pub async fn notify(&self, to: Recipient, reply: Reply) -> Result<Pushed, StoreError> {
        self.0.agent.outbox.post(to, &reply).await
    }

    /// Lets the turns in hand finish, for a while. The rest stay in the inbox.
    pub async fn shutdown(&self) {
        self.0.closing.cancel();
        self.0.tasks.close();
        if tokio::time::timeout(DRAIN_WITHIN, self.0.tasks.wait()).await.is_err() {
            tracing::warn!("some turns are unfinished, and will be taken again after a restart");
        }
    }

    fn channel(&self, platform: Platform) -> Option<Arc<dyn Channel>> {
        self.0.channels.read().unwrap_or_else(PoisonError::into_inner).get(&platform).cloned()
    }

    async fn sweep_inbox(self, platform: Platform) {
        let sweeping = async {
            loop {
                match self.0.agent.services.store.inbox().lanes(&format!("{platform}:")).await {
                    Ok(lanes) => (lanes.iter().filter_map(|lane| lane.parse().ok()))
                        .for_each(|user| self.wake(user, workers::Origin::Sweep)),
                    Err(error) => tracing::warn!(%error, "could not read the inbox"),
                }
                self.0.floodgate.forget_the_quiet();
                tokio::time::sleep(SWEEP_EVERY).await;
            }
        };
        self.0.closing.run_until_cancelled(sweeping).await;
    }
}

/// Anonymous senders share one lane, which owns nothing.
fn lane_owner(message: &Message) -> UserId {
    let anonymous = UserId { platform: message.chat.platform, id: 0 };
    message.sender.as_ref().map_or(anonymous, |sender| sender.id)
}
