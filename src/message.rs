//! What passes between the front ends and the agent.

mod address;
mod command;
mod reply;

pub use address::{Chat, Platform, Recipient, UserId};
pub use command::{COMMANDS, Command};
pub use reply::{Block, Button, ButtonStyle, File, Reply, Span, Text, shortened};

use serde::{Deserialize, Serialize};

/// The largest file that is downloaded.
pub const MAX_FILE_BYTES: u64 = 5 * 1024 * 1024;

/// Something that a person sent to the bot. Adapters drop what other bots send.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// Unique on its platform, and the same when the platform delivers the message again.
    pub id: String,
    /// `None` when the platform hides who it is, as for an anonymous admin or a channel.
    pub sender: Option<Sender>,
    pub chat: Chat,
    /// What the chat is part of, such as a Discord thread's channel and its server.
    pub within: Vec<i64>,
    pub content: Content,
    /// Whether the sender alone will see the reply even in a shared chat.
    pub ephemeral: bool,
    /// Whatever the adapter needs to answer, such as a message id or an interaction token.
    pub handle: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    pub id: UserId,
    /// For display only.
    pub name: String,
    /// Discord roles.
    pub roles: Vec<u64>,
    /// The language of the sender's app, such as `de` or `pt-BR`.
    pub locale: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// Without the mention of the bot.
    Text(String),
    /// `name` is in lower case, without the slash or the bot's name.
    Command {
        name: String,
        argument: String,
    },
    /// `text` is what the user typed into the form of a button that [asks](Button::asks).
    Button {
        id: String,
        text: Option<String>,
    },
    File(Attachment),
    /// A sticker, a voice note, a picture…
    Unsupported,
}

/// A file that is still on the platform: nothing is downloaded for a stranger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub name: String,
    pub bytes: u64,
    /// What [`Channel::download`] needs, such as a file id.
    pub source: String,
}

/// How the runtime reaches a platform.
#[async_trait::async_trait]
pub trait Channel: Send + Sync {
    /// Shows that an answer is coming. Called every few seconds during a slow turn.
    async fn typing(&self, message: &Message) -> Result<(), ChannelError>;

    /// Posts a progress message, or edits the one `shown` before, and returns its id.
    async fn progress(
        &self,
        message: &Message,
        shown: Option<&str>,
        progress: &Reply,
    ) -> Result<String, ChannelError>;

    /// Answers a message, once. The progress message, if one is `shown`, is replaced or removed.
    async fn reply(
        &self,
        message: &Message,
        shown: Option<&str>,
        reply: &Reply,
    ) -> Result<(), ChannelError>;

    async fn send(&self, to: &Recipient, reply: &Reply) -> Result<(), ChannelError>;

    /// Reads at most [`MAX_FILE_BYTES`].
    async fn download(&self, attachment: &Attachment) -> Result<Vec<u8>, ChannelError>;
}

/// The texts reach the log, so they must hold no token.
#[derive(Debug, thiserror::Error)]
pub enum ChannelError {
    /// Trying again will not help: closed DMs, a blocked bot, a missing permission.
    #[error("{0}")]
    Refused(String),
    #[error("the platform could not be reached: {0}")]
    Unavailable(String),
}

impl Content {
    /// Reads a typed line, in which `/name argument` is a command.
    pub fn from_line(line: &str) -> Self {
        let line = line.trim();
        let (first, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match first.strip_prefix('/') {
            // A path such as `/hooks/orders` may be the answer to a question.
            Some(name) if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic()) => {
                Self::Command { name: name.to_lowercase(), argument: argument.trim().to_owned() }
            }
            _ => Self::Text(line.to_owned()),
        }
    }
}
