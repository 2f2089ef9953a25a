//! Lets a chat user into the web page: a link that works once, and the session that it opens.

use crate::config::{BaseUrl, Settings, Token};
use crate::message::{Chat, Content, Message, Platform, Sender, UserId};
use crate::redact::digest;
use crate::store::{Store, StoreError};
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const LINK_LASTS: Duration = Duration::from_mins(10);
/// A role that was taken away counts until the session ends, so that must be soon.
const SESSION_LASTS: Duration = Duration::from_hours(12);

/// Someone who talks to us outside any chat, with all that their admission may rest on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Visitor {
    pub sender: Sender,
    /// The chat in which they asked for the link, and what it is part of.
    within: Vec<i64>,
}

impl Visitor {
    /// Known by their id alone.
    pub fn new(id: UserId) -> Self {
        let sender = Sender { id, name: String::new(), roles: Vec::new(), locale: None };
        Self { sender, within: Vec::new() }
    }

    pub fn who_sent(message: &Message) -> Option<Self> {
        let within = [&[message.chat.id], &message.within[..]].concat();
        Some(Self { sender: message.sender.clone()?, within })
    }

    /// A terminal or a page is private, and is no place that a workflow could post to.
    pub fn message(&self, content: Content) -> Message {
        Message {
            id: uuid::Uuid::new_v4().to_string(),
            sender: Some(self.sender.clone()),
            chat: Chat { platform: Platform::Terminal, id: 0, topic: None, shared: false },
            within: self.within.clone(),
            content,
            ephemeral: false,
            handle: String::new(),
        }
    }
}

pub fn page_url(settings: &Settings) -> BaseUrl {
    settings.web.url.clone().unwrap_or_else(|| settings.own_url())
}

/// The code is in the fragment, which neither a link preview nor a proxy's log gets to see.
pub fn link(page: &BaseUrl, code: &Token) -> String {
    let code = url::form_urlencoded::byte_serialize(code.secret().expose().as_bytes());
    page.join(&format!("#code={}", code.collect::<String>()))
}

/// A code for [`link`].
pub async fn invite(store: &Store, visitor: &Visitor) -> Result<Token, StoreError> {
    issue(store, "web_code", visitor, LINK_LASTS).await
}

/// Spends a code, and gives the token of a new session.
pub async fn redeem(store: &Store, code: &str) -> Result<Option<Token>, StoreError> {
    let Some(visitor) = store.get(&key("web_code", code)).await? else { return Ok(None) };
    if !store.first_sight(&key("web_code_spent", code), LINK_LASTS).await? {
        return Ok(None);
    }
    issue(store, "web_session", &visitor, SESSION_LASTS).await.map(Some)
}

pub async fn visitor(store: &Store, token: &str) -> Result<Option<Visitor>, StoreError> {
    store.get(&key("web_session", token)).await
}

pub async fn sign_out(store: &Store, token: &str) -> Result<(), StoreError> {
    store.delete(&key("web_session", token)).await
}

async fn issue(
    store: &Store,
    kind: &str,
    visitor: &Visitor,
    lasts: Duration,
) -> Result<Token, StoreError> {
    let token = Token::random();
    store.put(&key(kind, token.secret().expose()), visitor, lasts).await?;
    Ok(token)
}

/// Keys are stored in the clear, so they hold only a digest.
fn key(kind: &str, token: &str) -> String {
    format!("{kind}:{}", digest(token))
}
