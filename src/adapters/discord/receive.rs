//! Takes events from Discord's gateway.

use super::translate::{self, Origin};
use super::{QUEUE, call, components};
use crate::adapters::health::Reporter;
use crate::adapters::incoming::accept_all;
use crate::adapters::leadership::Leadership;
use crate::agent::Runtime;
use crate::message::Message;
use futures::TryFutureExt;
use serenity::all::{
    self as discord, ChannelId, ConnectionStage, Context, CreateInteractionResponse,
    CreateInteractionResponseMessage, EventHandler, Http, HttpError, Interaction,
    ShardStageUpdateEvent, UserId,
};
use std::collections::HashMap;
use std::time::Duration;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

pub const BROKEN: &str = "the gateway connection broke; reconnecting";

const MAX_REMEMBERED_CHANNELS: usize = 10_000;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub struct Receiver {
    me: UserId,
    queue: mpsc::Sender<Message>,
    leadership: Leadership,
    reporter: Reporter,
    /// For each channel, the one that it is a thread of.
    parents: Mutex<HashMap<ChannelId, Option<i64>>>,
}

impl Receiver {
    pub fn new(
        me: UserId,
        queue: mpsc::Sender<Message>,
        leadership: Leadership,
        reporter: Reporter,
    ) -> Self {
        Self { me, queue, leadership, reporter, parents: Mutex::default() }
    }

    async fn parent(&self, http: &Http, channel: ChannelId) -> Option<i64> {
        if let Some(&parent) = self.parents.lock().await.get(&channel) {
            return parent;
        }
        let found = call(http.get_channel(channel)).await;
        let found = found.inspect_err(
            |error| tracing::warn!(%channel, %error, "a channel could not be looked up"),
        );
        let parent =
            found.ok()?.guild().and_then(|it| translate::thread_parent(it.kind, it.parent_id));
        let mut parents = self.parents.lock().await;
        if parents.len() >= MAX_REMEMBERED_CHANNELS {
            parents.clear();
        }
        parents.insert(channel, parent);
        parent
    }

    fn enqueue(&self, message: Message) {
        if let Err(error) = self.queue.try_send(message) {
            tracing::warn!(%error, "a Discord message is not answered");
        }
    }

    /// A shard that was still starting when its connection was dropped has been missed.
    fn is_dismissed(&self, context: &Context) -> bool {
        let is_dismissed = self.queue.is_closed();
        if is_dismissed {
            context.shard.shutdown_clean();
        }
        is_dismissed
    }
}

#[async_trait::async_trait]
impl EventHandler for Receiver {
    async fn shard_stage_update(&self, context: Context, event: ShardStageUpdateEvent) {
        if self.is_dismissed(&context) {
            return;
        }
        if event.new == ConnectionStage::Connected {
            self.reporter.clone().up();
        } else if event.old == ConnectionStage::Connected {
            self.reporter.interrupted(BROKEN);
        }
    }

    async fn message(&self, context: Context, posted: discord::Message) {
        let Some(mut message) = translate::message(&posted, self.me) else { return };
        if message.chat.shared {
            message.within.extend(self.parent(&context.http, posted.channel_id).await);
        }
        self.enqueue(message);
    }

    async fn interaction_create(&self, context: Context, interaction: Interaction) {
        let message = translate::interaction(&interaction).filter(|_| !self.is_dismissed(&context));
        let Some(mut message) = message else { return };
        let form = interaction
            .as_message_component()
            .and_then(|it| components::form(&it.data.custom_id, &it.message));
        let response = match (form, &interaction) {
            (Some(form), _) => CreateInteractionResponse::Modal(form),
            (None, Interaction::Command(_)) => CreateInteractionResponse::Defer(
                CreateInteractionResponseMessage::new().ephemeral(message.ephemeral),
            ),
            (None, _) => CreateInteractionResponse::Acknowledge,
        };
        // This comes before the inbox: it is due within three seconds, and before any answer.
        let (id, token) = (interaction.id(), interaction.token());
        let responding = context.http.create_interaction_response(id, token, &response, Vec::new());
        let responding = responding.inspect_err(|error| {
            if was_acknowledged(error) {
                self.leadership.note_rival();
            }
        });
        match call(responding).await {
            Ok(()) if matches!(response, CreateInteractionResponse::Modal(_)) => return,
            Ok(()) => {}
            Err(error) => {
                tracing::warn!(%error, "a Discord interaction was not acknowledged");
                message.handle = Origin::Lapsed.handle();
            }
        }
        self.enqueue(message);
    }
}

/// Discord gives an event to every connection, and takes the first response.
fn was_acknowledged(error: &serenity::Error) -> bool {
    const ALREADY_ACKNOWLEDGED: isize = 40060;
    matches!(error, serenity::Error::Http(HttpError::UnsuccessfulRequest(response))
        if response.error.code == ALREADY_ACKNOWLEDGED)
}

/// Moves what arrives into the inbox, until the connection is `closed` and nothing is left. Discord
/// never sends an event again, so a store that is away is waited for.
pub async fn accept(
    mut arrivals: mpsc::Receiver<Message>,
    runtime: Runtime,
    closed: CancellationToken,
) {
    loop {
        let next = closed.run_until_cancelled(arrivals.recv()).await.unwrap_or_else(|| {
            arrivals.close();
            arrivals.try_recv().ok()
        });
        let Some(first) = next else { return };
        // serenity gives each event a task of its own, so those that came together can overtake
        // each other. Their ids, which grow with time, put them back in order.
        tokio::time::sleep(Duration::from_millis(1)).await;
        let (mut batch, mut pause) = (vec![first], Duration::from_secs(1));
        loop {
            let room = QUEUE - batch.len();
            batch.extend(std::iter::from_fn(|| arrivals.try_recv().ok()).take(room));
            batch.sort_by_key(|message| message.id.parse::<u64>().ok());
            let Err(error) = accept_all(&runtime, batch.clone()).await else { break };
            tracing::error!(%error, count = batch.len(), "Discord messages wait to be stored");
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
