//! One task for each user with messages in the inbox.

use super::{Runtime, attend};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::{Received, buttons, route};
use crate::message::{Channel, Content, UserId};
use crate::store::{Entry, Lock, Store, StoreError};
use chrono::{DateTime, Utc};
use futures::FutureExt;
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
const LOOK_AHEAD_EVERY: Duration = Duration::from_secs(1);
/// A message that keeps bringing the process down must not block its sender for ever.
const MOST_ATTEMPTS: u32 = 8;

#[derive(Default)]
pub struct Workers(Mutex<HashMap<UserId, Worker>>);

#[derive(Default)]
struct Worker {
    /// A message came after the worker last looked.
    has_more: bool,
    /// The id of the message in hand, and what stops the model's work on it.
    current: Option<(String, CancellationToken)>,
    /// Messages that came before this are stopped as soon as they start.
    stop_before: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Arrival,
    Sweep,
}

impl Workers {
    /// A cancel cannot wait for its turn.
    pub(super) fn interrupt_for(&self, user: UserId, received: &Received) {
        let mut workers = self.all();
        let Some(worker) = workers.get_mut(&user) else { return };
        let content = &received.message.content;
        let stops_all = route::interrupts(content);
        if stops_all {
            worker.stop_before = Some(received.at);
        }
        if let Some((current, stop)) = &worker.current
            && *current != received.message.id
            && (stops_all
                || matches!(content, Content::Button { id, .. } if *id == buttons::stop_id(current)))
        {
            stop.cancel();
        }
    }

    fn begin(&self, user: UserId, received: &Received) -> CancellationToken {
        let stop = CancellationToken::new();
        if let Some(worker) = self.all().get_mut(&user) {
            worker.current = Some((received.message.id.clone(), stop.clone()));
            if worker.stop_before.is_some_and(|limit| received.at < limit) {
                stop.cancel();
            }
        }
        stop
    }

    /// Whether the worker may end. It is then struck off in the same step, so no arrival is missed.
    fn retire(&self, user: UserId) -> bool {
        let mut workers = self.all();
        let has_more = workers.get_mut(&user).is_some_and(|it| std::mem::take(&mut it.has_more));
        if !has_more {
            workers.remove(&user);
        }
        !has_more
    }

    fn all(&self) -> MutexGuard<'_, HashMap<UserId, Worker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runtime {
    pub(super) fn wake(&self, user: UserId, origin: Origin) {
        let mut workers = self.0.workers.all();
        if let Some(worker) = workers.get_mut(&user) {
            worker.has_more |= origin == Origin::Arrival;
            return;
        }
        workers.insert(user, Worker::default());
        let runtime = self.clone();
        self.0.tasks.spawn(async move {
            loop {
                if let Err(error) = runtime.empty_lane(user, origin).await {
                    tracing::warn!(%user, %error, "a message stays in the inbox for now");
                }
                if runtime.0.workers.retire(user) {
                    break;
                }
            }
        });
    }

    async fn empty_lane(&self, user: UserId, origin: Origin) -> Result<(), StoreError> {
        let Some(channel) = self.channel(user.platform) else { return Ok(()) };
        let store = &self.0.agent.services.store;
        let (inbox, lane) = (store.inbox(), user.to_string());
        // Whoever has the lock empties the lane, and the next sweep finds what they leave.
        let Some(lock) = store.try_lock(&lock_name(user)).await? else { return Ok(()) };
        while !self.0.closing.is_cancelled() {
            // Counting attempts costs a write, which only a message that was left over needs.
            let entry = match origin {
                Origin::Arrival => inbox.peek(&lane).await?,
                Origin::Sweep => inbox.claim(&lane, Duration::ZERO).await?,
            };
            let Some(entry) = entry else { break };
            let taken = self.take(&entry, user, &lock, &*channel).await;
            taken.inspect_err(|error| self.tell_of_outage(&entry.item.message, error))?;
            inbox.done(entry.seq).await?;
            self.0.told.forget(user);
        }
        lock.release().await;
        Ok(())
    }

    async fn take(
        &self,
        entry: &Entry<Received>,
        user: UserId,
        lock: &Lock,
        channel: &dyn Channel,
    ) -> Result<(), StoreError> {
        let (agent, received) = (&self.0.agent, &entry.item);
        if entry.attempts <= MOST_ATTEMPTS {
            let stop = self.0.workers.begin(user, received);
            let attending = Box::pin(attend::attend(agent, received, lock, channel, stop));
            let attended = tokio::select! {
                attended = AssertUnwindSafe(attending).catch_unwind() => attended,
                never = self.heed_cancels_from_replicas(user) => match never {},
            };
            if let Ok(attended) = attended {
                return attended;
            }
        }
        tracing::error!(turn = received.message.id, %user, "giving up on a message");
        let apology = phrase!("Something went wrong on my side. Please send that again.");
        let response = agent.say_without_model(&received.message, Outcome::saying(apology)).await;
        attend::deliver(agent, &received.message, channel, None, response).await.map(drop)
    }

    /// A cancel that reaches another replica shows only in the inbox.
    async fn heed_cancels_from_replicas(&self, user: UserId) -> ! {
        let services = &self.0.agent.services;
        while services.settings.database_url.is_some() {
            tokio::time::sleep(LOOK_AHEAD_EVERY).await;
            let waiting = services.store.inbox().items::<Received>(&user.to_string()).await;
            waiting.iter().flatten().for_each(|later| self.0.workers.interrupt_for(user, later));
        }
        std::future::pending().await
    }
}

/// Waits for the user's turn in hand, and holds up the next.
pub async fn lock_turns(store: &Store, user: UserId) -> Result<Lock, StoreError> {
    store.lock(&lock_name(user), LOCK_PATIENCE).await
}

fn lock_name(user: UserId) -> String {
    format!("user:{user}")
}
