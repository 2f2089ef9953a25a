//! Our replies as Discord's messages.

use super::markdown::Markdown;
use super::post::Post;
use super::translate::Origin;
use super::{CALL_TIMEOUT, DiscordError, call, components};
use crate::adapters::incoming::read_file;
use crate::adapters::outgoing::{Outgoing, first_message};
use crate::catalog::Catalog;
use crate::http;
use crate::message::{Attachment, Channel, ChannelError, Message, Recipient, Reply};
use futures::TryStreamExt;
use serenity::all::{
    ChannelId, CreateAttachment, Http, MessageFlags, MessageId, MessageReference, UserId,
};
use serenity::builder::Builder;
use std::sync::Arc;

pub struct DiscordChannel {
    http: Arc<Http>,
    downloads: reqwest::Client,
    catalog: Catalog,
}

#[derive(Clone, Copy)]
enum Destination<'a> {
    Channel {
        id: ChannelId,
        quoting: Option<MessageId>,
    },
    /// A slash command's "thinking" message.
    Placeholder {
        token: &'a str,
    },
    FollowUp {
        token: &'a str,
        ephemeral: bool,
    },
}

#[async_trait::async_trait]
impl Channel for DiscordChannel {
    async fn typing(&self, message: &Message) -> Result<(), ChannelError> {
        if message.ephemeral || matches!(Origin::of(message), Origin::Command { .. }) {
            return Ok(());
        }
        call(self.http.broadcast_typing(channel_id(message.chat.id))).await
    }

    async fn progress(
        &self,
        message: &Message,
        shown: Option<&str>,
        progress: &Reply,
    ) -> Result<String, ChannelError> {
        let origin = Origin::of(message);
        let mut post = Post::new(first_message::<Markdown>(&progress.text), &progress.buttons);
        let to = self.destination(message, &origin, 0).await?;
        match shown.and_then(|id| id.parse().ok()) {
            Some(shown) => self.edit(to, shown, post).await,
            None => {
                post.flags |= MessageFlags::SUPPRESS_NOTIFICATIONS;
                self.create(to, post).await
            }
        }
        .map(|id| id.to_string())
    }

    async fn reply(
        &self,
        message: &Message,
        shown: Option<&str>,
        reply: &Reply,
    ) -> Result<(), ChannelError> {
        let origin = Origin::of(message);
        for (at, mut post) in self.posts(reply).await.into_iter().enumerate() {
            post.nonce = Some(format!("{}-{at}", message.id));
            let to = self.destination(message, &origin, at).await?;
            let spare = (!matches!(to, Destination::Channel { .. })).then(|| post.clone());
            match (self.create_with_or_without_diagram(to, post).await, spare) {
                // An interaction's token lasts 15 minutes, which a turn can outlive.
                (Err(ChannelError::Refused(_)), Some(post)) => {
                    let to = self.destination(message, &Origin::Lapsed, at).await?;
                    self.create_with_or_without_diagram(to, post).await?;
                }
                (outcome, _) => outcome?,
            }
        }
        // A new message notifies the user after a long wait, which an edit would not.
        if let Some(shown) = shown.and_then(|id| id.parse().ok())
            && let Err(error) =
                self.delete(self.destination(message, &origin, 0).await?, shown).await
        {
            tracing::debug!(%error, "a progress message stays");
        }
        Ok(())
    }

    async fn send(&self, to: &Recipient, reply: &Reply) -> Result<(), ChannelError> {
        let id = match to {
            Recipient::User(user) => self.direct_channel(user.id).await?,
            Recipient::Chat(chat) => channel_id(chat.id),
        };
        for post in self.posts(reply).await {
            self.create_with_or_without_diagram(Destination::Channel { id, quoting: None }, post)
                .await?;
        }
        Ok(())
    }

    async fn download(&self, attachment: &Attachment) -> Result<Vec<u8>, ChannelError> {
        let failed = |error: reqwest::Error| ChannelError::Unavailable(http::cause(&error));
        let response = self.downloads.get(&attachment.source).timeout(CALL_TIMEOUT).send().await;
        let response = response.and_then(reqwest::Response::error_for_status).map_err(failed)?;
        read_file(response.bytes_stream().map_err(failed)).await
    }
}

impl DiscordChannel {
    pub fn new(http: Arc<Http>, catalog: Catalog) -> Result<Self, DiscordError> {
        let downloads = http::client().map_err(|error| DiscordError::Other(http::cause(&error)))?;
        Ok(Self { http, downloads, catalog })
    }

    /// The last post carries the buttons and files.
    async fn posts(&self, reply: &Reply) -> Vec<Post> {
        let outgoing = Outgoing::new::<Markdown>(reply, &self.catalog).await;
        let mut posts: Vec<_> =
            outgoing.messages.into_iter().map(|content| Post::new(content, &[])).collect();
        if let Some(last) = posts.last_mut() {
            last.rows = components::rows(&reply.buttons);
            last.files = outgoing
                .files
                .into_iter()
                .map(|file| CreateAttachment::bytes(file.content, file.name))
                .collect();
            last.diagram = outgoing
                .diagram
                .map(|diagram| CreateAttachment::bytes(diagram.png, "workflow.png"));
        }
        posts
    }

    /// Where post number `at` of an answer goes.
    async fn destination<'a>(
        &self,
        message: &Message,
        origin: &'a Origin,
        at: usize,
    ) -> Result<Destination<'a>, ChannelError> {
        let id = channel_id(message.chat.id);
        Ok(match (origin, &message.sender) {
            (Origin::Message(quoted), _) => Destination::Channel {
                id,
                quoting: (message.chat.shared && at == 0).then_some(*quoted),
            },
            (Origin::Command { token }, _) if at == 0 => Destination::Placeholder { token },
            (Origin::Command { token } | Origin::Press { token }, _) => {
                Destination::FollowUp { token, ephemeral: message.ephemeral }
            }
            (Origin::Lapsed, Some(sender)) if message.ephemeral => {
                Destination::Channel { id: self.direct_channel(sender.id.id).await?, quoting: None }
            }
            (Origin::Lapsed, _) => Destination::Channel { id, quoting: None },
        })
    }

    async fn direct_channel(&self, user: u64) -> Result<ChannelId, ChannelError> {
        let user = std::num::NonZeroU64::new(user)
            .ok_or_else(|| ChannelError::Refused("no user has the id 0".to_owned()))?;
        Ok(call(UserId::from(user).create_dm_channel(&self.http)).await?.id)
    }

    /// A channel may allow the bot text but no files.
    async fn create_with_or_without_diagram(
        &self,
        to: Destination<'_>,
        mut post: Post,
    ) -> Result<(), ChannelError> {
        let Some(diagram) = post.diagram.take() else {
            return self.create(to, post).await.map(drop);
        };
        let illustrated = Post { diagram: Some(diagram), ..post.clone() };
        match self.create(to, illustrated).await {
            Err(ChannelError::Refused(cause)) if matches!(to, Destination::Channel { .. }) => {
                self.create(to, post).await?;
                tracing::warn!("no diagram was sent: {cause}");
                Ok(())
            }
            outcome => outcome.map(drop),
        }
    }

    async fn create(&self, to: Destination<'_>, post: Post) -> Result<MessageId, ChannelError> {
        let created = match to {
            Destination::Channel { id, quoting } => {
                let quoting = quoting.map(|quoted| MessageReference::from((id, quoted)));
                call(id.send_message(&self.http, post.into_message(quoting))).await
            }
            Destination::Placeholder { token } => {
                call(post.into_response().execute(&self.http, token)).await
            }
            Destination::FollowUp { token, ephemeral } => {
                let mut flags = post.flags;
                flags.set(MessageFlags::EPHEMERAL, ephemeral);
                call(post.into_follow_up().flags(flags).execute(&self.http, (None, token))).await
            }
        };
        Ok(created?.id)
    }

    async fn edit(
        &self,
        to: Destination<'_>,
        shown: MessageId,
        post: Post,
    ) -> Result<MessageId, ChannelError> {
        let edited = match to {
            Destination::Channel { id, .. } => {
                call(id.edit_message(&self.http, shown, post.into_edit())).await
            }
            Destination::Placeholder { .. } => return self.create(to, post).await,
            Destination::FollowUp { token, .. } => {
                call(post.into_follow_up().execute(&self.http, (Some(shown), token))).await
            }
        };
        Ok(edited?.id)
    }

    async fn delete(&self, to: Destination<'_>, shown: MessageId) -> Result<(), ChannelError> {
        match to {
            Destination::Channel { id, .. } => {
                call(self.http.delete_message(id, shown, None)).await
            }
            Destination::FollowUp { token, .. } => {
                call(self.http.delete_followup_message(token, shown)).await
            }
            Destination::Placeholder { .. } => Ok(()),
        }
    }
}

fn channel_id(id: i64) -> ChannelId {
    ChannelId::new(id.unsigned_abs())
}
