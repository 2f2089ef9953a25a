//! Runs one turn, shows that it is under way, and delivers its reply.

use crate::agent::language::Language;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::Phrase;
use crate::agent::respond::Response;
use crate::agent::{Agent, Received, Surroundings, buttons, conversation};
use crate::message::{Button, ButtonStyle, Channel, ChannelError, Message, Recipient, Reply};
use crate::metrics;
use crate::store::{Lock, StoreError};
use chrono::Utc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

pub const STOP_LABEL: &str = "Cancel";

/// A quicker turn costs the platform one call.
const FIRST_SIGN_AFTER: Duration = Duration::from_millis(300);
const PROGRESS_EVERY: Duration = Duration::from_secs(1);
const TYPING_EVERY: Duration = Duration::from_secs(4);

type Progress = Option<(Phrase, Language)>;

/// Every line that is logged on the way carries the message's id, also when it is taken again.
#[tracing::instrument(name = "turn", skip_all, fields(
    id = %received.message.id,
    user = %super::lane_owner(&received.message),
))]
pub async fn attend(
    agent: &Agent,
    received: &Received,
    lock: &Lock,
    channel: &dyn Channel,
    stop: CancellationToken,
) -> Result<(), StoreError> {
    let (started, waited) =
        (Instant::now(), (Utc::now() - received.at).to_std().unwrap_or_default());
    let (progress, updates) = watch::channel(None);
    let around = Surroundings { lock, channel, stop, progress: &progress };
    let done = CancellationToken::new();
    let answering = async {
        let _ends_the_signs = done.drop_guard_ref();
        agent.answer(received, &around).await
    };
    let signs = keep_company(agent, &received.message, channel, updates, &done);
    let (response, shown) = tokio::join!(answering, signs);
    if let Some(response) = response?
        && !deliver(agent, &received.message, channel, shown.as_deref(), response).await?
    {
        let user = super::lane_owner(&received.message);
        conversation::note_late_reply(&agent.services.store, lock, user).await?;
    }
    let took = started.elapsed();
    metrics::turn(received.message.chat.platform, waited, took);
    tracing::info!(
        waited_ms = waited.as_millis() as u64,
        took_ms = took.as_millis() as u64,
        "done"
    );
    Ok(())
}

/// A reply that the platform cannot take now goes to the outbox. Returns whether the user has it.
pub async fn deliver(
    agent: &Agent,
    message: &Message,
    channel: &dyn Channel,
    shown: Option<&str>,
    response: Response,
) -> Result<bool, StoreError> {
    let Response { mut reply, in_public } = response;
    let sender = message.sender.as_ref().map(|sender| Recipient::User(sender.id));
    let mut has_details = true;
    if let (Some(in_public), Some(sender)) = (in_public, sender) {
        let sent = channel.send(&sender, &reply).await;
        has_details = sent.is_ok();
        reply = match sent {
            Ok(()) => in_public.if_sent,
            Err(ChannelError::Refused(_)) => in_public.if_refused,
            Err(ChannelError::Unavailable(_)) => {
                agent.outbox.post(sender, &reply).await?;
                in_public.if_sent
            }
        }
        .into();
    }
    match channel.reply(message, shown, &reply).await {
        Ok(()) => return Ok(has_details),
        Err(ChannelError::Unavailable(cause)) => {
            tracing::warn!(cause, "a reply will be sent later");
            let is_for_sender = message.chat.shared && message.ephemeral;
            let to = sender.filter(|_| is_for_sender).unwrap_or(Recipient::Chat(message.chat));
            agent.outbox.post(to, &reply).await?;
        }
        Err(error) => tracing::warn!(chat = message.chat.id, %error, "could not reply"),
    }
    Ok(false)
}

/// Returns the id of the progress message. A call under way is never dropped, lest it be orphaned.
async fn keep_company(
    agent: &Agent,
    message: &Message,
    channel: &dyn Channel,
    mut updates: watch::Receiver<Progress>,
    done: &CancellationToken,
) -> Option<String> {
    let (mut pause, mut typed_at, mut shown, mut told) = (FIRST_SIGN_AFTER, None, None, None);
    while done.run_until_cancelled(sleep(pause)).await.is_some() {
        pause = PROGRESS_EVERY;
        if typed_at.is_none_or(|at: Instant| at.elapsed() >= TYPING_EVERY) {
            typed_at = Some(Instant::now());
            done.run_until_cancelled(channel.typing(message)).await;
        }
        let latest = updates.borrow_and_update().clone();
        if let Some((phrase, language)) =
            latest.clone().filter(|_| latest != told && !done.is_cancelled())
        {
            let reply = progress_reply(agent, message, phrase, &language).await;
            shown = channel.progress(message, shown.as_deref(), &reply).await.ok().or(shown);
            told = latest;
        }
    }
    shown
}

async fn progress_reply(
    agent: &Agent,
    message: &Message,
    phrase: Phrase,
    language: &Language,
) -> Reply {
    let word =
        async |phrase| agent.responder.word(Outcome::saying(phrase), None, language, None).await;
    let stop = Button {
        id: buttons::stop_id(&message.id),
        label: word(Phrase::new(STOP_LABEL)).await.text.to_string(),
        style: ButtonStyle::Danger,
        asks: false,
    };
    Reply { buttons: vec![stop], ..word(phrase).await }
}
