//! Discord, through serenity. It needs no privileged intent: without one, Discord still gives us the
//! text of direct messages and of those that mention the bot.

mod account;
mod components;
mod markdown;
mod post;
mod receive;
mod send;
mod translate;

pub use account::{account, sender_of};

use super::health::Reporter;
use super::leadership::Leadership;
use crate::agent::Runtime;
use crate::catalog::Catalog;
use crate::config::{BaseUrl, Secret};
use crate::message::{ChannelError, Platform};
use receive::Receiver;
use serenity::all::{
    ApplicationId, Client, ClientBuilder, EventHandler, GatewayError, GatewayIntents, Http,
    HttpBuilder, HttpError, Permissions, ShardManager, StatusCode, UserId,
};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

/// serenity's own client waits for ever.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const FIRST_SHARD_WITHIN: Duration = Duration::from_secs(10);
const COUNT_SHARDS_EVERY: Duration = Duration::from_secs(1);
/// How many messages wait in memory while the store is away.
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

/// One connection to the gateway, which closes when this is dropped.
struct Connection(Client);

/// What signing in tells.
#[derive(Clone, Copy)]
struct Identity {
    application: ApplicationId,
    user: UserId,
    /// How many connections Discord wants the bot to hold.
    shards: u32,
}

impl Discord {
    /// Receives until it is dropped, or until trying again is of no use.
    pub async fn run(
        self,
        leadership: Leadership,
        mut reporter: Reporter,
    ) -> Result<(), DiscordError> {
        let me = persist(&mut reporter, || self.sign_in()).await?;
        let channel = send::DiscordChannel::new(Arc::new(self.http(me)), self.catalog.clone())?;
        self.runtime.attach(Platform::Discord, Arc::new(channel));
        loop {
            reporter.standby();
            let receiving = self.receive(me, &leadership, reporter.clone());
            if let Some(ended) = leadership.term(receiving).await {
                return ended;
            }
        }
    }

    async fn sign_in(&self) -> Result<Identity, DiscordError> {
        let http = http(&self.token, self.api_url.as_ref());
        let application = http.get_current_application_info().await?.id;
        http.set_application_id(application);
        let me = http.get_current_user().await?;
        let link = invitation(application);
        tracing::info!("signed in to Discord as {}; add it to a server with {link}", me.name);
        if let Err(error) = http.create_global_commands(&components::commands()).await {
            tracing::warn!("Discord's slash commands could not be set: {}", cause(&error));
        }
        Ok(Identity { application, user: me.id, shards: http.get_bot_gateway().await?.shards })
    }

    async fn receive(
        &self,
        me: Identity,
        leadership: &Leadership,
        reporter: Reporter,
    ) -> Result<(), DiscordError> {
        reporter.starting();
        let (queue, arrivals) = mpsc::channel(QUEUE);
        let receiver =
            || Receiver::new(me.user, queue.clone(), leadership.clone(), reporter.clone());
        let connect = || Connection::new(self.http(me), receiver());
        let connection = persist(&mut reporter.clone(), connect).await?;
        // What has arrived is stored even if the connection is closed meanwhile.
        let closed = CancellationToken::new();
        let _closes = closed.clone().drop_guard();
        tokio::spawn(receive::accept(arrivals, self.runtime.clone(), closed));
        let shards = Arc::clone(&connection.0.shard_manager);
        tokio::select! {
            ended = connection.hold(me.shards) => ended,
            never = report_lost_shards(&shards, &reporter) => match never {},
        }
    }

    fn http(&self, me: Identity) -> Http {
        let http = http(&self.token, self.api_url.as_ref());
        http.set_application_id(me.application);
        http
    }
}

impl Connection {
    async fn new(http: Http, receiver: impl EventHandler + 'static) -> Result<Self, DiscordError> {
        let intents = GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
        let client = ClientBuilder::new_with_http(http, intents).event_handler(receiver).await?;
        if client.http.proxy.is_some() {
            // When its own request for the gateway fails, serenity quietly takes Discord's.
            *client.ws_url.lock().await = client.http.get_gateway().await?.url;
        }
        Ok(Self(client))
    }

    /// serenity reconnects by itself, and returns only for what no reconnection can mend.
    async fn hold(mut self, shards: u32) -> Result<(), DiscordError> {
        Ok(self.0.start_shards(shards).await?)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // serenity's shards are tasks of their own, which would outlive the client.
        let shards = Arc::clone(&self.0.shard_manager);
        tokio::spawn(async move { shards.shutdown_all().await });
    }
}

/// serenity drops a shard that cannot resume without any event, until it can start another.
async fn report_lost_shards(shards: &ShardManager, reporter: &Reporter) -> ! {
    let (mut running, started) = (0, Instant::now());
    loop {
        tokio::time::sleep(COUNT_SHARDS_EVERY).await;
        let before = std::mem::replace(&mut running, shards.runners.lock().await.len());
        if running < before || running == 0 && started.elapsed() > FIRST_SHARD_WITHIN {
            reporter.interrupted(receive::BROKEN);
        }
    }
}

fn http(token: &Secret, api_url: Option<&BaseUrl>) -> Http {
    let builder = HttpBuilder::new(token.expose());
    match api_url {
        // serenity's rate limiter ignores the proxy, and would send the token to Discord.
        Some(url) => builder.proxy(url.as_str()).ratelimiter_disabled(true).build(),
        None => builder.build(),
    }
}

fn invitation(application: ApplicationId) -> String {
    format!(
        "https://discord.com/oauth2/authorize?client_id={application}&scope=bot+applications.commands&permissions={}",
        PERMISSIONS.bits()
    )
}

/// Tries until it works, or the token proves wrong.
async fn persist<T, F>(reporter: &mut Reporter, attempt: impl Fn() -> F) -> Result<T, DiscordError>
where
    F: Future<Output = Result<T, DiscordError>>,
{
    loop {
        let cause = match tokio::time::timeout(CALL_TIMEOUT, attempt()).await {
            Ok(Err(DiscordError::Other(cause))) => cause,
            Ok(settled) => return settled,
            Err(_) => "Discord did not answer".to_owned(),
        };
        reporter.back_off(cause).await;
    }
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
        assert!(Connection::new(http, Deaf).await.is_err());
    }
}
