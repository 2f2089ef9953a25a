//! Discord, through serenity. It needs no privileged intent: without one, Discord still gives us the
//! text of direct messages and of those that mention the bot.

mod components;
mod markdown;
mod post;
mod receive;
mod send;
mod translate;

use super::health::Reporter;
use crate::agent::Runtime;
use crate::catalog::Catalog;
use crate::config::{BaseUrl, Secret};
use crate::message::{ChannelError, Platform};
use receive::Receiver;
use serenity::all::{
    Client, ClientBuilder, EventHandler, GatewayError, GatewayIntents, Http, HttpBuilder,
    HttpError, Permissions, StatusCode, UserId,
};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;

/// serenity's own client waits for ever.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// Events beyond these wait in their own tasks.
const QUEUE: usize = 1024;

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::ATTACH_FILES)
    .union(Permissions::READ_MESSAGE_HISTORY);

pub struct Discord {
    pub token: Secret,
    /// Replaces `https://discord.com`.
    pub api_url: Option<BaseUrl>,
    pub runtime: Runtime,
    pub catalog: Catalog,
}

#[derive(Debug, thiserror::Error)]
pub enum DiscordError {
    #[error(
        "Discord does not know this bot token: reset it in the developer portal and set DISCORD_TOKEN"
    )]
    BadToken,
    #[error("{0}")]
    Other(String),
}

impl Discord {
    /// Receives until it is dropped, or until trying again is of no use.
    pub async fn run(self, mut reporter: Reporter) -> Result<(), DiscordError> {
        let (queue, arrivals) = mpsc::channel(QUEUE);
        let (mut client, shards) = loop {
            let signed_in = async {
                let (me, shards) = self.sign_in().await?;
                let receiver = Receiver::new(me, queue.clone(), reporter.clone());
                Ok((client(self.http(), receiver).await?, shards))
            };
            match tokio::time::timeout(CALL_TIMEOUT, signed_in).await {
                Ok(Ok(signed_in)) => break signed_in,
                Ok(Err(DiscordError::BadToken)) => return Err(DiscordError::BadToken),
                Ok(Err(error)) => reporter.back_off(error).await,
                Err(_) => reporter.back_off("Discord did not answer").await,
            }
        };
        let channel = send::DiscordChannel::new(Arc::clone(&client.http), self.catalog)?;
        self.runtime.attach(Platform::Discord, Arc::new(channel)).await;
        // serenity reconnects by itself, and returns only for what no reconnection can mend.
        tokio::select! {
            ended = client.start_shards(shards) => Ok(ended?),
            () = receive::accept(arrivals, &self.runtime) => Ok(()),
        }
    }

    /// Returns the bot's id, and how many connections Discord wants it to hold.
    async fn sign_in(&self) -> Result<(UserId, u32), DiscordError> {
        let http = self.http();
        let application = http.get_current_application_info().await?.id;
        http.set_application_id(application);
        let me = http.get_current_user().await?;
        tracing::info!(
            "signed in to Discord as {}; add it to a server with \
             https://discord.com/oauth2/authorize?client_id={application}&scope=bot+applications.commands&permissions={}",
            me.name,
            PERMISSIONS.bits()
        );
        if let Err(error) = http.create_global_commands(&components::commands()).await {
            tracing::warn!("Discord's slash commands could not be set: {}", cause(&error));
        }
        Ok((me.id, http.get_bot_gateway().await?.shards))
    }

    fn http(&self) -> Http {
        let builder = HttpBuilder::new(self.token.expose());
        match &self.api_url {
            // serenity's rate limiter ignores the proxy, and would send the token to Discord.
            Some(url) => builder.proxy(url.as_str()).ratelimiter_disabled(true).build(),
            None => builder.build(),
        }
    }
}

/// Not yet connected.
async fn client(http: Http, receiver: impl EventHandler + 'static) -> Result<Client, DiscordError> {
    let intents = GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
    let client = ClientBuilder::new_with_http(http, intents).event_handler(receiver).await?;
    if client.http.proxy.is_some() {
        // When its own request for the gateway fails, serenity quietly takes Discord's.
        *client.ws_url.lock().await = client.http.get_gateway().await?.url;
    }
    Ok(client)
}

impl From<serenity::Error> for DiscordError {
    fn from(error: serenity::Error) -> Self {
        match &error {
            serenity::Error::Gateway(GatewayError::InvalidAuthentication)
            | serenity::Error::Http(HttpError::InvalidHeader(_)) => Self::BadToken,
            _ if status(&error) == Some(StatusCode::UNAUTHORIZED) => Self::BadToken,
            _ => Self::Other(cause(&error)),
        }
    }
}

/// Bounds a call to Discord, and sorts its failure.
async fn call<T>(request: impl Future<Output = serenity::Result<T>>) -> Result<T, ChannelError> {
    let Ok(outcome) = tokio::time::timeout(CALL_TIMEOUT, request).await else {
        return Err(ChannelError::Unavailable("Discord did not answer".to_owned()));
    };
    outcome.map_err(|error| match status(&error) {
        Some(status) if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS => {
            ChannelError::Refused(cause(&error))
        }
        _ => ChannelError::Unavailable(cause(&error)),
    })
}

fn status(error: &serenity::Error) -> Option<StatusCode> {
    match error {
        serenity::Error::Http(error) => error.status_code(),
        _ => None,
    }
}

/// Leaves out the address of the call, which can hold an interaction's token.
fn cause(error: &serenity::Error) -> String {
    const MISSING_ACCESS: isize = 50001;
    const MISSING_PERMISSIONS: isize = 50013;
    const CANNOT_READ_HISTORY: isize = 160002;
    match error {
        serenity::Error::Http(HttpError::UnsuccessfulRequest(response)) => {
            match response.error.code {
                MISSING_ACCESS | MISSING_PERMISSIONS | CANNOT_READ_HISTORY => {
                    format!(
                        "{error}; in that channel the bot needs: {}",
                        PERMISSIONS.get_permission_names().join(", ")
                    )
                }
                -1 => format!("Discord answered {}", response.status_code),
                _ => error.to_string(),
            }
        }
        _ => crate::http::root_cause(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Deaf;

    impl EventHandler for Deaf {}

    #[tokio::test]
    async fn a_configured_server_that_names_no_gateway_gives_no_client() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new()).into_future());
        let http = HttpBuilder::new("token").proxy(url).ratelimiter_disabled(true).build();
        assert!(client(http, Deaf).await.is_err());
    }
}
