//! The conversation for a program that embeds Flowright.

use crate::agent::{Agent, Runtime};
use crate::message::{
    Attachment, Button, Channel, ChannelError, Content, Message, Recipient, Reply, UserId,
};
use crate::services::Services;
use crate::sign_in::Visitor;
use crate::store::StoreError;
use std::sync::OnceLock;
use tokio_util::sync::CancellationToken;

/// The conversational agent. Each user has their own draft and workflows, and must be admitted as
/// in a chat; [`UserId::OPERATOR`] always is.
#[derive(Clone)]
pub struct Dialogue(Runtime);

/// Keeps the one reply of a turn.
#[derive(Default)]
struct Listener(OnceLock<Reply>);

impl Dialogue {
    pub fn new(services: Services) -> Self {
        Self(Runtime::new(Agent::new(services)))
    }

    /// A request, an answer or a `/command`. A turn that fails says why in its reply.
    pub async fn say(&self, user: UserId, line: &str) -> Result<Reply, StoreError> {
        self.take_turn(user, Content::from_line(line)).await
    }

    /// Presses a button of an earlier reply to this user.
    pub async fn press(&self, user: UserId, button: &Button) -> Result<Reply, StoreError> {
        self.take_turn(user, Content::Button { id: button.id.clone(), text: None }).await
    }

    async fn take_turn(&self, user: UserId, content: Content) -> Result<Reply, StoreError> {
        let (message, listener) = (Visitor::new(user).message(content), Listener::default());
        Box::pin(self.0.converse(message, &listener, CancellationToken::new())).await?;
        Ok(listener.0.into_inner().unwrap_or_default())
    }
}

#[async_trait::async_trait]
impl Channel for Listener {
    async fn typing(&self, _: &Message) -> Result<(), ChannelError> {
        Ok(())
    }

    async fn progress(
        &self,
        _: &Message,
        _: Option<&str>,
        _: &Reply,
    ) -> Result<String, ChannelError> {
        Ok(String::new())
    }

    async fn reply(&self, _: &Message, _: Option<&str>, reply: &Reply) -> Result<(), ChannelError> {
        self.0.set(reply.clone()).map_err(|_| ChannelError::Refused("a turn has one reply".into()))
    }

    async fn send(&self, _: &Recipient, _: &Reply) -> Result<(), ChannelError> {
        Err(ChannelError::Refused("a dialogue carries only replies".into()))
    }

    async fn download(&self, _: &Attachment) -> Result<Vec<u8>, ChannelError> {
        Err(ChannelError::Refused("a dialogue carries no files".into()))
    }
}
