//! A private chat with the bot, on either platform.

use super::locked;
use crate::conversation::{Interface, Part};
use anyhow::{Context, bail};
use async_trait::async_trait;
use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header::CONTENT_TYPE;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub trait Platform: Send + Sync {
    fn name(&self) -> &'static str;
    fn chats(&self) -> &Chats;
    fn say(&self, user: u64, line: &str);
    fn press(&self, user: u64, button: &str);
    /// Announces the file that [`Chats::file`] gives.
    fn upload(&self, user: u64, bytes: usize);
}

#[derive(Default)]
pub struct Chats {
    screens: Mutex<HashMap<u64, UnboundedSender<Part>>>,
    file: Mutex<String>,
    last_id: AtomicU64,
}

pub struct Chat {
    platform: Arc<dyn Platform>,
    user: u64,
    screen: UnboundedReceiver<Part>,
}

impl Chats {
    pub fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// The last that was uploaded.
    pub fn file(&self) -> String {
        locked(&self.file).clone()
    }

    /// A sign of progress is no part of an answer, and nobody reads a bystander's chat.
    pub fn show(&self, user: u64, part: Part) {
        let is_progress = part.buttons.iter().any(|(_, id)| id.starts_with("stop:"));
        if let Some(screen) = locked(&self.screens).get(&user).filter(|_| !is_progress) {
            drop(screen.send(part));
        }
    }
}

impl Chat {
    pub fn open(platform: Arc<dyn Platform>, user: u64) -> Self {
        let (shown, screen) = unbounded_channel();
        locked(&platform.chats().screens).insert(user, shown);
        Self { platform, user, screen }
    }

    fn expect_silence(&mut self) -> anyhow::Result<()> {
        match self.screen.try_recv() {
            Ok(part) => bail!("a message came that nobody asked for: {part:?}"),
            Err(_) => Ok(()),
        }
    }
}

#[async_trait]
impl Interface for Chat {
    async fn say(&mut self, line: &str) -> anyhow::Result<()> {
        self.expect_silence().map(|()| self.platform.say(self.user, line))
    }

    async fn press(&mut self, button: &str) -> anyhow::Result<()> {
        self.expect_silence().map(|()| self.platform.press(self.user, button))
    }

    async fn upload(&mut self, file: &str) -> anyhow::Result<()> {
        *locked(&self.platform.chats().file) = file.to_owned();
        self.expect_silence().map(|()| self.platform.upload(self.user, file.len()))
    }

    async fn receive(&mut self) -> anyhow::Result<Part> {
        self.screen.recv().await.context("the platform is gone")
    }
}

/// The fields of a call, which is JSON or a form, and what its files show.
pub async fn read_call(request: Request) -> anyhow::Result<(Value, Part)> {
    let (mut fields, mut files) = (Value::Null, Part::default());
    let kind = request.headers().get(CONTENT_TYPE);
    if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
        let body = Bytes::from_request(request, &()).await?;
        return Ok((serde_json::from_slice(&body).unwrap_or_default(), files));
    }
    let mut form = Multipart::from_request(request, &()).await?;
    while let Some(field) = form.next_field().await? {
        let (name, is_file) = (field.name().map(str::to_owned), field.file_name().is_some());
        let content = field.bytes().await?;
        let parsed = || serde_json::from_slice(&content).unwrap_or_default();
        match name.as_deref() {
            _ if content.starts_with(b"\x89PNG") => files.has_picture = true,
            _ if is_file => files.text += str::from_utf8(&content)?,
            Some("payload_json") | None => fields = parsed(),
            Some(name) => fields[name] = parsed(),
        }
    }
    Ok((fields, files))
}
