//! The bot's accounts on Discord and Telegram.
#![cfg_attr(not(any(feature = "discord", feature = "telegram")), allow(unused_variables))]

use super::Finding;
#[cfg(feature = "discord")]
use crate::adapters::discord;
use crate::adapters::health::Account;
#[cfg(feature = "telegram")]
use crate::adapters::telegram;
use crate::config::{Secret, Settings};
use crate::message::{Platform, UserId};

const NOT_BUILT_IN: &str = "this build lacks the platform's feature; install the default build";

pub(super) async fn check_all(settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    for platform in [Platform::Discord, Platform::Telegram] {
        if token(platform, settings).is_none() {
            continue;
        }
        findings.extend(check(platform, settings).await);
        if !settings.access.admins.iter().any(|admin| admin.platform == platform) {
            let nobody = "it has no admin: write to the bot, and put the id that it tells you in \
                          FLOWRIGHT_ADMINS";
            findings.push(Finding::warning(title(platform), nobody));
        }
    }
    if findings.is_empty() {
        let none = "there is no bot yet: set DISCORD_TOKEN or TELEGRAM_BOT_TOKEN";
        findings.push(Finding::warning("Platforms", none));
    }
    findings
}

/// Only reads, so a daemon that is running is not disturbed.
pub async fn check(platform: Platform, settings: &Settings) -> Vec<Finding> {
    let subject = title(platform);
    let account: Result<Account, String> = match (platform, token(platform, settings)) {
        #[cfg(feature = "discord")]
        (Platform::Discord, Some(token)) => discord::account(token, settings).await,
        #[cfg(feature = "telegram")]
        (Platform::Telegram, Some(token)) => telegram::account(token, settings).await,
        _ => Err(NOT_BUILT_IN.to_owned()),
    };
    match account {
        Err(cause) => vec![Finding::failed(subject, cause)],
        Ok(Account { introduction, faults, doubts }) => [Finding::ok(subject, introduction)]
            .into_iter()
            .chain(faults.iter().map(|fault| Finding::failed(subject, fault)))
            .chain(doubts.iter().map(|doubt| Finding::warning(subject, doubt)))
            .collect(),
    }
}

/// Waits, for as long as it takes, until someone sends the bot a message that holds `code`.
pub async fn sender_of(
    code: &str,
    platform: Platform,
    settings: &Settings,
) -> Result<UserId, String> {
    match (platform, token(platform, settings)) {
        #[cfg(feature = "discord")]
        (Platform::Discord, Some(token)) => discord::sender_of(code, token, settings).await,
        #[cfg(feature = "telegram")]
        (Platform::Telegram, Some(token)) => telegram::sender_of(code, token, settings).await,
        _ => Err(NOT_BUILT_IN.to_owned()),
    }
}

pub fn title(platform: Platform) -> &'static str {
    if platform == Platform::Discord { "Discord" } else { "Telegram" }
}

fn token(platform: Platform, settings: &Settings) -> Option<&Secret> {
    match platform {
        Platform::Discord => settings.discord.token.as_ref(),
        Platform::Telegram => settings.telegram.token.as_ref(),
        _ => None,
    }
}
