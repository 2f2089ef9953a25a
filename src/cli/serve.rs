//! `flowright serve`: every configured platform over one agent runtime, and an HTTP server.

mod daemon;

pub(super) use daemon::Daemon;

use crate::adapters::leadership::Election;
use crate::adapters::{connect, delivery};
use crate::agent::{Agent, Runtime, keep_watch};
use crate::app;
use crate::config::Settings;
use crate::store::Lock;
#[cfg(any(feature = "discord", feature = "telegram"))]
use crate::{adapters::leadership::Leadership, services::Services};
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright serve
  TELEGRAM_BOT_TOKEN=… FLOWRIGHT_ADMINS=telegram:123 flowright serve")]
pub struct Args {}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        anyhow::ensure!(
            settings.discord.token.is_some()
                || settings.telegram.token.is_some()
                || settings.web.enabled,
            "no platform is configured: set DISCORD_TOKEN or TELEGRAM_BOT_TOKEN, or try `flowright chat`"
        );
        refuse_missing_features(&settings)?;
        app::run_logging("info", serve(settings))
    }
}

fn refuse_missing_features(settings: &Settings) -> anyhow::Result<()> {
    for (feature, is_wanted, is_built) in [
        ("discord", settings.discord.token.is_some(), cfg!(feature = "discord")),
        ("telegram", settings.telegram.token.is_some(), cfg!(feature = "telegram")),
        ("web", settings.web.enabled, cfg!(feature = "web")),
        ("mcp", settings.mcp.callers().next().is_some(), cfg!(feature = "mcp")),
    ] {
        anyhow::ensure!(is_built || !is_wanted, "this build lacks the feature `{feature}`");
    }
    Ok(())
}

async fn serve(mut settings: Settings) -> anyhow::Result<ExitCode> {
    let mut daemon = Daemon::listen(settings.listen, "FLOWRIGHT_LISTEN").await?;
    settings.listen = daemon.address()?;
    let services = app::start(settings).await?;
    // A missing setting should stop the start, not the first user.
    services.n8n()?;
    services.model()?;
    if services.settings.access.admins.is_empty() {
        tracing::warn!(
            "there is no admin: write to the bot, and put the id that it tells you in FLOWRIGHT_ADMINS"
        );
    }
    if let Err(error) = Lock::inherit(&services.settings.data_dir) {
        tracing::warn!(
            "{error}; after a crash, the turns in hand will wait for their locks to expire"
        );
    }
    let runtime = Runtime::new(Agent::new(services.clone()));
    let election = Election::start(&services);

    daemon.monitor(&services.store);
    daemon.route(delivery::routes(services.store.clone(), runtime.clone()));
    daemon.route(connect::routes(services.clone()));
    #[cfg(feature = "discord")]
    add_discord(&mut daemon, &services, &runtime, election.leadership());
    #[cfg(feature = "telegram")]
    add_telegram(&mut daemon, &services, &runtime, election.leadership())?;
    #[cfg(feature = "web")]
    if services.settings.web.enabled {
        super::web::mount(&mut daemon, &services, &runtime);
    }
    #[cfg(feature = "mcp")]
    if services.settings.mcp.callers().next().is_some() {
        daemon.route(crate::adapters::mcp::routes(services.clone(), daemon.work()));
    }
    let watched = services.clone();
    daemon.background(election.leadership().duty(move || keep_watch(watched.clone())));
    daemon.background(app::upkeep(services));
    let drain = async { tokio::join!(election.withdraw(), runtime.shutdown()).1 };
    daemon.run(drain).await?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(feature = "discord")]
fn add_discord(
    daemon: &mut Daemon,
    services: &Services,
    runtime: &Runtime,
    leadership: Leadership,
) {
    let settings = services.settings.discord.clone();
    let Some(token) = settings.token else { return };
    let discord = crate::adapters::discord::Discord {
        token,
        api_url: settings.api_url,
        runtime: runtime.clone(),
        catalog: services.catalog().clone(),
    };
    daemon.front_end("discord", |reporter| discord.run(leadership, reporter));
}

#[cfg(feature = "telegram")]
fn add_telegram(
    daemon: &mut Daemon,
    services: &Services,
    runtime: &Runtime,
    leadership: Leadership,
) -> anyhow::Result<()> {
    use crate::adapters::telegram::Telegram;
    let Some(token) = &services.settings.telegram.token else { return Ok(()) };
    let telegram =
        Telegram::new(token, &services.settings, runtime.clone(), services.catalog().clone())?;
    daemon.route(telegram.routes());
    daemon.front_end("telegram", |reporter| telegram.run(leadership, reporter));
    Ok(())
}
