//! A user, a role or a chat, as admins name them.

use super::Standing;
use crate::config::Settings;
use crate::message::{Chat, Platform, UserId};
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    User(UserId),
    Role(u64),
    Chat(Platform, i64),
}

impl Subject {
    /// Reads `telegram:1`, `role:2`, `telegram:chat:-3` or a Discord mention, and in a chat also
    /// `here` or a bare id on its platform.
    pub fn parse(text: &str, chat: Option<Chat>) -> Option<Self> {
        let chat = chat.filter(|chat| chat.platform != Platform::Terminal);
        let text = text.trim().to_lowercase();
        let text = text.replace("<@&", "role:").replace("<#", "chat:").replace("<@", "");
        let (platform, rest) = match text.trim_end_matches('>') {
            "here" => return chat.map(|chat| Self::Chat(chat.platform, chat.id)),
            text => match text.split_once(':') {
                Some(("discord", rest)) => (Some(Platform::Discord), rest),
                Some(("telegram", rest)) => (Some(Platform::Telegram), rest),
                Some(("terminal", _)) => return text.parse().ok().map(Self::User),
                _ => (chat.map(|chat| chat.platform), text),
            },
        };
        match rest.split_once(':') {
            Some(("role", id)) => Some(Self::Role(id.parse().ok()?)),
            Some(("chat", id)) => Some(Self::Chat(platform?, id.parse().ok()?)),
            None if rest.starts_with('-') => Some(Self::Chat(platform?, rest.parse().ok()?)),
            None => Some(Self::User(UserId { platform: platform?, id: rest.parse().ok()? })),
            Some(_) => None,
        }
    }

    pub fn user(self) -> Option<UserId> {
        match self {
            Self::User(user) => Some(user),
            Self::Role(_) | Self::Chat(..) => None,
        }
    }

    pub fn is_configured(&self, settings: &Settings) -> bool {
        let access = &settings.access;
        match *self {
            // Such an id comes from this machine's own settings, never from a platform.
            Self::User(user) if user.platform == Platform::Terminal => true,
            Self::User(user) => access.users.contains(&user) || access.admins.contains(&user),
            Self::Role(role) => access.roles.contains(&role),
            Self::Chat(platform, id) => {
                access.chats.iter().any(|chat| (chat.platform, chat.id) == (platform, id))
            }
        }
    }

    pub(super) fn standing(&self) -> Standing {
        if matches!(self, Self::Chat(..)) { Standing::Guest } else { Standing::Member }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(user) => user.fmt(f),
            Self::Role(role) => write!(f, "discord:role:{role}"),
            Self::Chat(platform, id) => write!(f, "{platform}:chat:{id}"),
        }
    }
}
