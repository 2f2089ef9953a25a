//! Messages that answer nothing, kept until a platform takes them.

use super::{Runtime, SWEEP_EVERY};
use crate::agent::Agent;
use crate::agent::language::Language;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::providers::Profile;
use crate::message::{Channel, ChannelError, Platform, Recipient, Reply, UserId};
use crate::store::{Entry, Pushed, Queue, Store, StoreError};
use chrono::{DateTime, TimeDelta, Utc};
use futures::stream::{FuturesUnordered, StreamExt};
use serde::{Deserialize, Serialize};
use std::collections::{HashSet, VecDeque};
use std::time::Duration;
use tokio::sync::watch;

/// Renewed while a send takes, so that only a crash lets it run out.
const LEASE: Duration = Duration::from_secs(9);
const LONGEST_PAUSE_S: u64 = 600;
/// About a day of trying.
const MOST_ATTEMPTS: u32 = 150;
/// How long a message waits for someone who takes none from us. Its buttons work no longer.
const REFUSED_KEPT: TimeDelta = TimeDelta::days(7);
const LANES_AT_ONCE: usize = 16;
/// After so many messages a lane makes way for others.
const BATCH: usize = 10;
const ASK_FOR_ACCESS_EVERY: Duration = Duration::from_hours(24);

pub struct Outbox {
    store: Store,
    posted: watch::Sender<()>,
}

/// With the time at which its recipient first refused it.
#[derive(Serialize, Deserialize)]
struct Letter(Recipient, Reply, #[serde(default)] Option<DateTime<Utc>>);

impl Outbox {
    pub fn new(store: Store) -> Self {
        Self { store, posted: watch::Sender::new(()) }
    }

    pub async fn post(&self, to: Recipient, reply: &Reply) -> Result<Pushed, StoreError> {
        let lane = match to {
            Recipient::User(user) => user.to_string(),
            Recipient::Chat(chat) => format!("{}:chat:{}", chat.platform, chat.id),
        };
        let pushed = self.store.outbox().push(&lane, None, &(to, reply)).await?;
        if pushed == Pushed::Full {
            tracing::warn!(lane, "a message is dropped, since too many wait for this chat");
        }
        self.posted.send_replace(());
        Ok(pushed)
    }
}

impl Agent {
    async fn send_batch(&self, lane: &str, channel: &dyn Channel) -> Result<(), StoreError> {
        let queue = self.services.store.outbox();
        for _ in 0..BATCH {
            let Some(entry) = queue.claim(lane, LEASE).await? else { break };
            let Entry { seq, attempts, item: Letter(to, reply, refused_at) } = entry;
            if refused_at.is_some_and(|at| Utc::now() - at > REFUSED_KEPT) {
                queue.done(seq).await?;
                continue;
            }
            let sent = tokio::select! {
                sent = channel.send(&to, &reply) => sent,
                never = keep_claimed(queue, seq) => match never {},
            };
            let is_outage = matches!(sent, Err(ChannelError::Unavailable(_)));
            match (sent, to) {
                (Ok(()), _) => {}
                (Err(error), _)
                    if refused_at.is_some() || is_outage && attempts < MOST_ATTEMPTS =>
                {
                    tracing::info!(lane, %error, "a message will be sent later");
                    let pause = 2_u64.saturating_pow(attempts - 1).min(LONGEST_PAUSE_S);
                    return queue.postpone(seq, Duration::from_secs(pause)).await;
                }
                (Err(error @ ChannelError::Refused(_)), Recipient::User(user)) => {
                    tracing::warn!(lane, %error, "a message waits until its recipient takes it");
                    // In a lane of its own, where it holds up nothing that can be delivered.
                    let letter = Letter(to, reply, Some(Utc::now()));
                    if queue.push(&format!("{user}:refused"), None, &letter).await? == Pushed::Full
                    {
                        tracing::warn!(lane, "it is dropped, since too many wait already");
                    }
                    if let Err(error) = self.ask_for_access(user).await {
                        tracing::warn!(lane, %error, "could not ask for a private chat");
                    }
                }
                (Err(error), _) => tracing::warn!(lane, %error, "a message could not be delivered"),
            }
            queue.done(seq).await?;
        }
        Ok(())
    }

    /// Someone who writes only in groups would never learn that their alerts do not arrive.
    async fn ask_for_access(&self, user: UserId) -> Result<(), StoreError> {
        let store = &self.services.store;
        let Profile { last_seen, language, .. } = Profile::load(store, user).await?;
        let Some((chat, name)) = last_seen else { return Ok(()) };
        if !store.first_sight(&format!("unreachable:{user}"), ASK_FOR_ACCESS_EVERY).await? {
            return Ok(());
        }
        let note = match user.platform {
            Platform::Discord => phrase!(
                "{name}, I have private news for you, and I cannot message you. Allow direct \
                 messages in this server's privacy settings, and I will send it."
            ),
            _ => phrase!(
                "{name}, I have private news for you, and I cannot message you. Open a private \
                 chat with me and press Start, and I will send it."
            ),
        };
        let note = Outcome::saying(note.with("name", bold(&name)));
        let language = language.unwrap_or_else(Language::english);
        let note = self.responder.word(note, None, &language, None).await;
        self.outbox.post(Recipient::Chat(chat), &note).await.map(drop)
    }
}

impl Runtime {
    pub(super) async fn drain_outbox(self, platform: Platform) {
        let outbox = &self.0.agent.outbox;
        let mut posted = outbox.posted.subscribe();
        // A lane that has had its batch goes to the back of the line, however old its messages are.
        let (mut known, mut line) = (HashSet::new(), VecDeque::new());
        let mut sending = FuturesUnordered::new();
        while let Some(channel) = self.channel(platform) {
            let due = outbox.store.outbox().lanes(&format!("{platform}:")).await;
            let due = due.inspect_err(|error| tracing::warn!(%error, "could not read the outbox"));
            line.extend(
                due.unwrap_or_default().into_iter().filter(|lane| known.insert(lane.clone())),
            );
            while sending.len() < LANES_AT_ONCE
                && let Some(lane) = line.pop_front()
            {
                let (runtime, channel) = (self.clone(), channel.clone());
                sending.push(self.0.tasks.spawn(async move {
                    if let Err(error) = runtime.0.agent.send_batch(&lane, &*channel).await {
                        tracing::warn!(%error, "could not work through the outbox");
                        tokio::time::sleep(SWEEP_EVERY).await;
                    }
                    lane
                }));
            }
            tokio::select! {
                Some(finished) = sending.next() => match finished {
                    Ok(lane) => drop(known.remove(&lane)),
                    Err(_) => known = line.iter().cloned().collect(),
                },
                _ = posted.changed() => {}
                () = tokio::time::sleep(SWEEP_EVERY) => {}
                () = self.0.closing.cancelled() => break,
            }
        }
    }
}

async fn keep_claimed(queue: Queue<'_>, seq: i64) -> ! {
    loop {
        tokio::time::sleep(LEASE / 3).await;
        if let Err(error) = queue.postpone(seq, LEASE).await {
            tracing::debug!(%error, "could not renew the claim on a message");
        }
    }
}
