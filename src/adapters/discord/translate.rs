//! Discord's messages and interactions as our messages.

use super::components;
use crate::message::{Attachment, Chat, Command, Content, Message, Platform, Sender, UserId};
use serde::{Deserialize, Serialize};
use serenity::all::{
    self as discord, ChannelId, ChannelType, GuildId, Interaction, MessageFlags, MessageId,
    MessageType, RoleId, User,
};

/// What an answer is attached to. It travels as a message's `handle`.
#[derive(Serialize, Deserialize)]
pub enum Origin {
    Message(MessageId),
    /// A slash command, whose "thinking" placeholder becomes the answer.
    Command {
        token: String,
    },
    /// A button or its form.
    Press {
        token: String,
    },
    /// An interaction that can no longer be answered as one.
    Lapsed,
}

impl Origin {
    pub fn of(message: &Message) -> Self {
        serde_json::from_str(&message.handle).unwrap_or(Self::Lapsed)
    }

    pub fn handle(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// `None` for what is not meant for the bot.
pub fn message(message: &discord::Message, me: discord::UserId) -> Option<Message> {
    let from_person = !message.author.bot && !message.author.system && message.webhook_id.is_none();
    let written = matches!(message.kind, MessageType::Regular | MessageType::InlineReply);
    let for_us = message.guild_id.is_none() || message.mentions_user_id(me);
    if !(from_person && written && for_us) {
        return None;
    }
    let roles = message.member.as_ref().map(|member| &member.roles[..]);
    Some(Message {
        id: message.id.to_string(),
        sender: Some(sender(&message.author, roles, None)),
        chat: chat(message.channel_id, message.guild_id),
        within: message.guild_id.map(i64::from).into_iter().collect(),
        content: content(message, me),
        ephemeral: false,
        handle: Origin::Message(message.id).handle(),
    })
}

fn content(message: &discord::Message, me: discord::UserId) -> Content {
    let text = message.content.replace(&format!("<@{me}>"), "").replace(&format!("<@!{me}>"), "");
    let is_media =
        |file: &&discord::Attachment| file.width.is_some() || file.duration_secs.is_some();
    let has_media = !message.attachments.is_empty() || !message.sticker_items.is_empty();
    match message.attachments.iter().find(|file| !is_media(file)) {
        Some(file) => Content::File(Attachment {
            name: file.filename.clone(),
            bytes: file.size.into(),
            source: file.url.clone(),
        }),
        None if has_media && text.trim().is_empty() => Content::Unsupported,
        None => Content::from_line(&text),
    }
}

pub fn interaction(interaction: &Interaction) -> Option<Message> {
    let token = interaction.token().to_owned();
    let is_ephemeral = |message: &discord::Message| {
        message.flags.is_some_and(|flags| flags.contains(MessageFlags::EPHEMERAL))
    };
    let press = |id: &str, text| Content::Button { id: components::button_id(id), text };
    // The three kinds have these fields in common, but no type.
    macro_rules! translate {
        ($it:ident, $content:expr, $private:expr, $origin:expr) => {{
            let roles = $it.member.as_ref().map(|member| &member.roles[..]);
            let parent = $it.channel.as_ref().and_then(|it| thread_parent(it.kind, it.parent_id));
            Message {
                id: $it.id.to_string(),
                sender: Some(sender(&$it.user, roles, Some(&$it.locale))),
                chat: chat($it.channel_id, $it.guild_id),
                within: parent.into_iter().chain($it.guild_id.map(i64::from)).collect(),
                content: $content,
                // In a direct message it would only make the answer vanish.
                ephemeral: $private && $it.guild_id.is_some(),
                handle: $origin.handle(),
            }
        }};
    }
    Some(match interaction {
        Interaction::Command(it) => {
            let argument = it.data.options.first().and_then(|option| option.value.as_str());
            let argument = argument.unwrap_or_default().trim().to_owned();
            let private = Command::named(&it.data.name).is_some_and(|command| command.private);
            translate!(
                it,
                Content::Command { name: it.data.name.clone(), argument },
                private,
                Origin::Command { token }
            )
        }
        Interaction::Component(it) => {
            translate!(
                it,
                press(&it.data.custom_id, None),
                is_ephemeral(&it.message),
                Origin::Press { token }
            )
        }
        Interaction::Modal(it) => {
            let content = press(&it.data.custom_id, components::typed_text(&it.data));
            translate!(
                it,
                content,
                it.message.as_deref().is_some_and(is_ephemeral),
                Origin::Press { token }
            )
        }
        _ => return None,
    })
}

/// The channel that a thread is in. Other channels have a parent too: their category.
pub fn thread_parent(kind: ChannelType, parent: Option<ChannelId>) -> Option<i64> {
    let is_thread = matches!(
        kind,
        ChannelType::PublicThread | ChannelType::PrivateThread | ChannelType::NewsThread
    );
    parent.filter(|_| is_thread).map(i64::from)
}

fn sender(user: &User, roles: Option<&[RoleId]>, locale: Option<&str>) -> Sender {
    Sender {
        id: UserId { platform: Platform::Discord, id: user.id.get() },
        name: user.display_name().to_owned(),
        roles: roles.unwrap_or_default().iter().map(|role| role.get()).collect(),
        locale: locale.map(str::to_owned),
    }
}

fn chat(channel: ChannelId, guild: Option<GuildId>) -> Chat {
    Chat { platform: Platform::Discord, id: channel.into(), topic: None, shared: guild.is_some() }
}
