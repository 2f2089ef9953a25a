//! Who a message is from, and where.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Discord,
    Telegram,
    Terminal,
}

/// Who owns things. Display names change and can be copied, so they play no part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UserId {
    pub platform: Platform,
    pub id: u64,
}

/// A place where messages are posted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Chat {
    pub platform: Platform,
    /// A Telegram chat, or a Discord channel or thread.
    pub id: i64,
    /// A Telegram topic.
    pub topic: Option<i32>,
    /// Whether others can read along.
    pub shared: bool,
}

/// Where a message that answers nothing goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recipient {
    /// A direct message.
    User(UserId),
    Chat(Chat),
}

impl UserId {
    /// Whoever runs the command line.
    pub const OPERATOR: Self = Self { platform: Platform::Terminal, id: 0 };
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Discord => "discord",
            Self::Telegram => "telegram",
            Self::Terminal => "terminal",
        })
    }
}

impl fmt::Display for UserId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.platform, self.id)
    }
}

impl std::str::FromStr for UserId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a user id such as telegram:123 or discord:456");
        let (platform, id) = text.trim().split_once(':').ok_or_else(wrong)?;
        let platform = match platform.to_lowercase().as_str() {
            "discord" => Platform::Discord,
            "telegram" => Platform::Telegram,
            "terminal" => Platform::Terminal,
            _ => return Err(wrong()),
        };
        let id = id.trim().parse().map_err(|_| wrong())?;
        Ok(Self { platform, id })
    }
}
