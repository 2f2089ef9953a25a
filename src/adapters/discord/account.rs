//! What setting up needs to know of a Discord bot.

use super::{CALL_TIMEOUT, Connection, DiscordError, PERMISSIONS, http, invitation, translate};
use crate::adapters::health::Account;
use crate::config::{Secret, Settings};
use crate::message::UserId;
use serenity::all::{self as discord, Context, EventHandler};
use tokio::sync::mpsc;

pub async fn account(token: &Secret, settings: &Settings) -> Result<Account, String> {
    let http = http(token, settings.discord.api_url.as_ref());
    let asking = async {
        Ok((http.get_current_application_info().await?, http.get_guilds(None, None).await?))
    };
    let silent = DiscordError::Other("Discord did not answer".to_owned());
    let answer = tokio::time::timeout(CALL_TIMEOUT, asking).await.unwrap_or(Err(silent));
    let (application, servers) = answer.map_err(advice)?;

    let link = invitation(application.id);
    let mut account = Account::new(format!("add {:?} to a server with {link}", application.name));
    if application.interactions_endpoint_url.is_some_and(|url| !url.is_empty()) {
        let diverted = "commands and buttons go to its Interactions Endpoint URL and not to \
                        Flowright; clear that in the developer portal";
        account.faults.push(diverted.to_owned());
    }
    if application.bot_require_code_grant {
        let guarded = "that link fails until Requires OAuth2 Code Grant is switched off in the \
                       developer portal";
        account.faults.push(guarded.to_owned());
    }
    if servers.is_empty() {
        account.doubts.push("it is in no server, so nobody can write to it; open that link".into());
    }
    for server in servers.iter().filter(|server| !server.permissions.administrator()) {
        let missing = (PERMISSIONS - server.permissions).get_permission_names().join(", ");
        if !missing.is_empty() {
            account.faults.push(format!(
                "in the server {:?} it lacks: {missing}; grant that to its role, or open that link again",
                server.name
            ));
        }
    }
    Ok(account)
}

pub async fn sender_of(code: &str, token: &Secret, settings: &Settings) -> Result<UserId, String> {
    let http = http(token, settings.discord.api_url.as_ref());
    let (found, mut senders) = mpsc::channel(1);
    let listening = async {
        let me = http.get_current_user().await?.id;
        let shards = http.get_bot_gateway().await?.shards;
        let listener = Listener { me, code: code.to_owned(), found };
        Connection::new(http, listener).await?.hold(shards).await
    };
    tokio::select! {
        Some(sender) = senders.recv() => Ok(sender),
        ended = listening => Err(ended.map_or_else(advice, |()| "the connection ended".into())),
    }
}

struct Listener {
    me: discord::UserId,
    code: String,
    found: mpsc::Sender<UserId>,
}

#[async_trait::async_trait]
impl EventHandler for Listener {
    async fn message(&self, _: Context, posted: discord::Message) {
        let sender = translate::message(&posted, self.me).and_then(|message| message.sender);
        if let Some(sender) = sender.filter(|_| posted.content.contains(&self.code)) {
            // Only the first is wanted.
            let _ = self.found.try_send(sender.id);
        }
    }
}

fn advice(error: DiscordError) -> String {
    match error {
        DiscordError::BadToken => error.to_string(),
        _ => format!("{error}; check the network, and DISCORD_API_URL if it is set"),
    }
}
