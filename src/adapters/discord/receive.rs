//! Takes events from Discord's gateway.

use super::translate::{self, Origin};
use super::{call, components};
use crate::adapters::health::Reporter;
use crate::adapters::incoming::accept_all;
use crate::agent::Runtime;
use crate::message::Message;
use serenity::all::{
    self as discord, ChannelId, ConnectionStage, Context, CreateInteractionResponse,
    CreateInteractionResponseMessage, EventHandler, Http, Interaction, ShardStageUpdateEvent,
    UserId,
};
use std::collections::HashMap;
use std::time::Duration;
use tokio::sync::{Mutex, mpsc};

const MAX_REMEMBERED_CHANNELS: usize = 10_000;
/// Discord never sends an event again, so a store that is briefly away is waited for.
const STORE_PAUSES: [u64; 5] = [1, 2, 4, 8, 16];

pub struct Receiver {
    me: UserId,
    queue: mpsc::Sender<Message>,
    reporter: Reporter,
    /// For each channel, the one that it is a thread of.
    parents: Mutex<HashMap<ChannelId, Option<i64>>>,
}

impl Receiver {
    pub fn new(me: UserId, queue: mpsc::Sender<Message>, reporter: Reporter) -> Self {
        Self { me, queue, reporter, parents: Mutex::default() }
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

    async fn enqueue(&self, message: Message) {
        if self.queue.send(message).await.is_err() {
            tracing::info!("a Discord message arrived during shutdown and is not answered");
        }
    }
}

#[async_trait::async_trait]
impl EventHandler for Receiver {
    async fn shard_stage_update(&self, _: Context, event: ShardStageUpdateEvent) {
        if event.new == ConnectionStage::Connected {
            self.reporter.clone().up();
        } else if event.old == ConnectionStage::Connected {
            self.reporter.interrupted("the gateway connection broke; reconnecting");
        }
    }

    async fn message(&self, context: Context, posted: discord::Message) {
        let Some(mut message) = translate::message(&posted, self.me) else { return };
        if message.chat.shared {
            message.within.extend(self.parent(&context.http, posted.channel_id).await);
        }
        self.enqueue(message).await;
    }

    async fn interaction_create(&self, context: Context, interaction: Interaction) {
        let Some(mut message) = translate::interaction(&interaction) else { return };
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
        match call(context.http.create_interaction_response(id, token, &response, Vec::new())).await
        {
            Ok(()) if matches!(response, CreateInteractionResponse::Modal(_)) => return,
            Ok(()) => {}
            Err(error) => {
                tracing::warn!(%error, "a Discord interaction was not acknowledged");
                message.handle = Origin::Lapsed.handle();
            }
        }
        self.enqueue(message).await;
    }
}

/// Moves what arrives into the inbox.
pub async fn accept(mut arrivals: mpsc::Receiver<Message>, runtime: &Runtime) {
    while let Some(first) = arrivals.recv().await {
        // serenity gives each event a task of its own, so those that came together can overtake
        // each other. Their ids, which grow with time, put them back in order.
        tokio::time::sleep(Duration::from_millis(1)).await;
        let mut batch = vec![first];
        batch.extend(std::iter::from_fn(|| arrivals.try_recv().ok()));
        batch.sort_by_key(|message| message.id.parse::<u64>().ok());
        let mut pauses = STORE_PAUSES.into_iter();
        while let Err(error) = accept_all(runtime, batch.clone()).await {
            let Some(pause) = pauses.next() else {
                tracing::error!(%error, count = batch.len(), "Discord messages could not be stored and are lost");
                break;
            };
            tokio::time::sleep(Duration::from_secs(pause)).await;
        }
    }
}
