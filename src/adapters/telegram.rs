//! Telegram, through teloxide's client. Its dispatcher is not used: that confirms an update on
//! receipt, before the update is in our inbox.

mod account;
mod html;
mod receive;
mod send;
mod translate;

pub use account::{account, sender_of};

use super::health::Reporter;
use super::leadership::Leadership;
use crate::agent::Runtime;
use crate::catalog::Catalog;
use crate::config::{MissingSetting, Secret, Settings, TelegramMode};
use crate::message::{COMMANDS, Platform};
use axum::Router;
use receive::{Receiver, Webhook};
use std::sync::{Arc, OnceLock};
use teloxide::prelude::*;
use teloxide::types::BotCommand;
use teloxide::{ApiError, RequestError};

pub struct Telegram {
    receiver: Arc<Receiver>,
    webhook: Option<Arc<Webhook>>,
    catalog: Catalog,
}

#[derive(Debug, thiserror::Error)]
pub enum TelegramError {
    #[error(
        "Telegram does not know this bot token: get a new one from @BotFather and set TELEGRAM_BOT_TOKEN"
    )]
    BadToken,
    #[error("Telegram's webhook needs an address: {0}")]
    NoAddress(#[from] MissingSetting),
    #[error("an address in the settings is wrong: {0}")]
    BadAddress(#[from] url::ParseError),
}

impl Telegram {
    pub fn new(
        token: &Secret,
        settings: &Settings,
        runtime: Runtime,
        catalog: Catalog,
    ) -> Result<Self, TelegramError> {
        let bot = bot(token, settings)?;
        let webhook = match settings.telegram.mode {
            TelegramMode::Polling => None,
            TelegramMode::Webhook => Some(Arc::new(Webhook::new(token, settings)?)),
        };
        Ok(Self {
            receiver: Arc::new(Receiver { bot, runtime, me: OnceLock::new() }),
            webhook,
            catalog,
        })
    }

    pub fn routes(&self) -> Router {
        self.webhook.as_ref().map(|webhook| webhook.routes(&self.receiver)).unwrap_or_default()
    }

    /// Receives until it is dropped, or until trying again is of no use.
    pub async fn run(
        self,
        leadership: Leadership,
        mut reporter: Reporter,
    ) -> Result<(), TelegramError> {
        while let Err(error) = self.sign_in().await {
            back_off(&mut reporter, &error).await?;
        }
        let Receiver { bot, runtime, .. } = &*self.receiver;
        let channel = send::TelegramChannel { bot: bot.clone(), catalog: self.catalog };
        runtime.attach(Platform::Telegram, Arc::new(channel));
        if self.webhook.is_some() {
            reporter.up();
            return std::future::pending().await;
        }
        loop {
            reporter.standby();
            let polling = self.receiver.poll(&leadership, reporter.clone());
            if let Some(ended) = leadership.term(polling).await {
                return ended;
            }
        }
    }

    async fn sign_in(&self) -> Result<(), RequestError> {
        let bot = &self.receiver.bot;
        let me = bot.get_me().await?;
        tracing::info!("signed in to Telegram as {}", me.tme_url());
        self.receiver.me.get_or_init(|| me);
        let menu = COMMANDS.iter().filter(|command| !command.admins_only);
        let menu = menu.map(|command| BotCommand::new(command.name, command.description));
        if let Err(error) = bot.set_my_commands(menu).await {
            tracing::warn!("Telegram's command menu could not be set: {}", cause(&error));
        }
        match &self.webhook {
            Some(webhook) => webhook.register(bot).await,
            // Telegram refuses to be polled while it has a webhook.
            None => bot.delete_webhook().await.map(drop),
        }
    }
}

fn bot(token: &Secret, settings: &Settings) -> Result<Bot, TelegramError> {
    let bot = Bot::new(token.expose());
    Ok(match &settings.telegram.api_url {
        Some(url) => bot.set_api_url(url.as_str().parse()?),
        None => bot,
    })
}

async fn back_off(reporter: &mut Reporter, error: &RequestError) -> Result<(), TelegramError> {
    match error {
        RequestError::Api(ApiError::InvalidToken) => return Err(TelegramError::BadToken),
        RequestError::RetryAfter(wait) => tokio::time::sleep(wait.duration()).await,
        _ => reporter.back_off(cause(error)).await,
    }
    Ok(())
}

fn is_conflict(error: &RequestError) -> bool {
    matches!(error, RequestError::Api(error) if error.to_string().contains("Conflict"))
}

fn cause(error: &RequestError) -> String {
    match error {
        _ if is_conflict(error) => {
            "another program receives this bot's messages; stop it, or give each its own bot"
                .to_owned()
        }
        RequestError::Api(ApiError::Unknown(description)) => description.clone(),
        RequestError::Api(error) => error.to_string(),
        RequestError::Network(error) => crate::http::root_cause(error),
        // The answer itself is left out: it can hold people's messages.
        RequestError::InvalidJson { source, .. } => {
            format!("the answer is not the Bot API's: {source}")
        }
        other => other.to_string(),
    }
}
