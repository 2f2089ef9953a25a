//! Gets updates, by polling or through a webhook. Either way Telegram hears that we have an update
//! only once it is in the inbox, and sends it again otherwise.

use super::{TelegramError, back_off, cause, is_conflict, translate};
use crate::adapters::health::Reporter;
use crate::adapters::incoming::accept_all;
use crate::adapters::leadership::Leadership;
use crate::agent::Runtime;
use crate::config::{MissingSetting, Secret, Settings};
use crate::store::StoreError;
use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use ring::digest::{SHA256, digest};
use std::sync::{Arc, OnceLock};
use teloxide::RequestError;
use teloxide::prelude::*;
use teloxide::types::{AllowedUpdate, Me, UpdateKind};
use url::Url;

const WANTED: [AllowedUpdate; 2] = [AllowedUpdate::Message, AllowedUpdate::CallbackQuery];
/// Must stay below the 17 s after which teloxide gives up on a call.
const POLL_SECONDS: u32 = 10;
const WEBHOOK_PATH: &str = "/telegram";
const SECRET_HEADER: &str = "x-telegram-bot-api-secret-token";

pub struct Receiver {
    pub bot: Bot,
    pub runtime: Runtime,
    /// Known once the bot has signed in.
    pub me: OnceLock<Me>,
}

pub struct Webhook {
    pub url: Url,
    secret: Secret,
}

impl Receiver {
    pub async fn poll(
        &self,
        leadership: &Leadership,
        mut reporter: Reporter,
    ) -> Result<(), TelegramError> {
        reporter.up();
        let mut offset = 0;
        loop {
            let request = self.bot.get_updates().offset(offset).timeout(POLL_SECONDS);
            match request.allowed_updates(WANTED).await {
                Ok(updates) => match self.accept(&updates).await {
                    Ok(()) => {
                        // After an idle week ids restart, possibly lower, so no offset is kept
                        // beyond the call that it confirms.
                        offset = updates.last().map_or(0, |update| update.id.as_offset());
                        reporter.up();
                    }
                    Err(error) => reporter.back_off(error).await,
                },
                Err(error) => {
                    if is_conflict(&error) {
                        leadership.note_rival();
                    }
                    back_off(&mut reporter, &error).await?;
                }
            }
        }
    }

    async fn accept(&self, updates: &[Update]) -> Result<(), StoreError> {
        let messages =
            updates.iter().filter_map(|update| translate::update(update, self.me.get()?));
        accept_all(&self.runtime, messages.collect()).await?;
        for update in updates {
            if let UpdateKind::CallbackQuery(press) = &update.kind {
                // Stops the button's spinner.
                let answer = self.bot.answer_callback_query(press.id.clone());
                tokio::spawn(async move {
                    if let Err(error) = answer.await {
                        tracing::debug!("a button press was not acknowledged: {}", cause(&error));
                    }
                });
            }
        }
        Ok(())
    }
}

impl Webhook {
    /// Without a secret of the operator's, it derives one from the token, so that restarts and
    /// replicas agree on it.
    pub fn new(token: &Secret, settings: &Settings) -> Result<Self, TelegramError> {
        let public_url = settings.public_url.as_ref();
        let public_url =
            public_url.ok_or(MissingSetting::new("the public address", "public_url"))?;
        let secret = settings.telegram.webhook_secret.clone().unwrap_or_else(|| {
            let seed = format!("flowright webhook {}", token.expose());
            hex::encode(digest(&SHA256, seed.as_bytes())).into()
        });
        Ok(Self { url: public_url.join(WEBHOOK_PATH).parse()?, secret })
    }

    pub async fn register(&self, bot: &Bot) -> Result<(), RequestError> {
        let request = bot.set_webhook(self.url.clone()).allowed_updates(WANTED);
        request.secret_token(self.secret.expose()).await.map(drop)
    }

    pub fn routes(self: &Arc<Self>, receiver: &Arc<Receiver>) -> Router {
        let (webhook, receiver) = (Arc::clone(self), Arc::clone(receiver));
        let receive = async move |headers: HeaderMap, body: Bytes| {
            if !webhook.is_from_telegram(&headers) {
                return StatusCode::UNAUTHORIZED;
            }
            let Ok(update) = serde_json::from_slice(&body) else { return StatusCode::BAD_REQUEST };
            if receiver.me.get().is_none() {
                return StatusCode::SERVICE_UNAVAILABLE;
            }
            match receiver.accept(&[update]).await {
                Ok(()) => StatusCode::OK,
                Err(error) => {
                    tracing::error!(%error, "a Telegram update could not be stored");
                    StatusCode::SERVICE_UNAVAILABLE
                }
            }
        };
        Router::new().route(WEBHOOK_PATH, post(receive))
    }

    /// Compares digests, so that the time taken says nothing about the secret.
    fn is_from_telegram(&self, headers: &HeaderMap) -> bool {
        let expected = digest(&SHA256, self.secret.expose().as_bytes());
        let given = headers.get(SECRET_HEADER).map(|secret| digest(&SHA256, secret.as_bytes()));
        given.is_some_and(|given| given.as_ref() == expected.as_ref())
    }
}
