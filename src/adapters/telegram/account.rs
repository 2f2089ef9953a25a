//! What setting up needs to know of a Telegram bot.

use super::receive::Webhook;
use super::{TelegramError, bot, cause};
use crate::adapters::health::Account;
use crate::config::{Secret, Settings, TelegramMode};
use crate::message::{Platform, UserId};
use std::time::Duration;
use teloxide::requests::Requester;
use teloxide::types::{Update, UpdateKind};
use teloxide::{ApiError, RequestError};

pub async fn account(token: &Secret, settings: &Settings) -> Result<Account, String> {
    let bot = bot(token, settings).map_err(|error| error.to_string())?;
    let me = bot.get_me().await.map_err(advice)?;
    let registered = bot.get_webhook_info().await.map_err(advice)?;
    let mut account = Account::new(format!("the bot is at {}", me.tme_url()));
    if !me.can_join_groups {
        account.doubts.push("it cannot join groups; send /setjoingroups to @BotFather".to_owned());
    }
    if settings.telegram.mode == TelegramMode::Polling {
        account.doubts.extend(registered.url.map(|url| {
            format!(
                "its messages go to a webhook at {}, which `flowright serve` removes; \
                 if another program needs that, make a new bot",
                url.authority()
            )
        }));
        return Ok(account);
    }
    match Webhook::new(token, settings) {
        Err(error) => account.faults.push(error.to_string()),
        Ok(webhook) if webhook.url.scheme() != "https" && settings.telegram.api_url.is_none() => {
            account.faults.push("a webhook needs an https:// FLOWRIGHT_PUBLIC_URL".to_owned());
        }
        // Telegram keeps its last error long after the cause is gone.
        Ok(_) if registered.pending_update_count == 0 => {}
        Ok(webhook) => account.faults.extend(registered.last_error_message.map(|error| {
            format!("it cannot deliver to {} ({error}); check the proxy in front", webhook.url)
        })),
    }
    Ok(account)
}

/// Confirms no update, so the daemon still gets them all.
pub async fn sender_of(code: &str, token: &Secret, settings: &Settings) -> Result<UserId, String> {
    let bot = bot(token, settings).map_err(|error| error.to_string())?;
    let sender = |update: &Update| match &update.kind {
        UpdateKind::Message(message) if message.text()?.contains(code) => {
            message.from.as_ref().filter(|author| !author.is_bot).map(|author| author.id.0)
        }
        _ => None,
    };
    loop {
        if let Some(id) = bot.get_updates().await.map_err(advice)?.iter().find_map(sender) {
            return Ok(UserId { platform: Platform::Telegram, id });
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn advice(error: RequestError) -> String {
    match error {
        RequestError::Api(ApiError::InvalidToken) => TelegramError::BadToken.to_string(),
        RequestError::Api(_) => cause(&error),
        _ => format!("{}; check the network, and TELEGRAM_API_URL if it is set", cause(&error)),
    }
}
