//! `flowright serve`: every configured platform over one agent runtime, and an HTTP server.

mod daemon;

pub(super) use daemon::Daemon;

use crate::adapters::leadership::{Election, Leadership};
use crate::adapters::{connect, delivery};
use crate::agent::{Agent, Runtime, keep_watch};
use crate::app;
use crate::config::Settings;
use crate::services::Services;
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
        app::run_logging("info", serve(settings))
    }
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
    let runtime = Runtime::new(Agent::new(services.clone()));
    let election = Election::start(&services);

    daemon.monitor(&services.store);
    daemon.route(delivery::routes(services.store.clone(), runtime.clone()));
    daemon.route(connect::routes(services.clone()));
    add_discord(&mut daemon, &services, &runtime, election.leadership())?;
    add_telegram(&mut daemon, &services, &runtime, election.leadership())?;
    add_doors(&mut daemon, &services, &runtime)?;
    let watched = services.clone();
    daemon.background(election.leadership().duty(move || keep_watch(watched.clone())));
    daemon.background(app::upkeep(services));
    let drain = async { tokio::join!(election.withdraw(), runtime.shutdown()).1 };
    daemon.run(drain).await?;
    Ok(ExitCode::SUCCESS)
}

#[cfg_attr(not(feature = "web"), allow(unused_variables))]
fn add_doors(daemon: &mut Daemon, services: &Services, runtime: &Runtime) -> anyhow::Result<()> {
    if services.settings.web.enabled {
        anyhow::ensure!(cfg!(feature = "web"), "this build lacks the feature `web`");
        #[cfg(feature = "web")]
        super::web::mount(daemon, services, runtime);
    }
    if services.settings.mcp.callers().next().is_some() {
        anyhow::ensure!(cfg!(feature = "mcp"), "this build lacks the feature `mcp`");
        #[cfg(feature = "mcp")]
        daemon.route(crate::adapters::mcp::routes(services.clone(), daemon.work()));
    }
    Ok(())
}

#[cfg(feature = "discord")]
fn add_discord(
    daemon: &mut Daemon,
    services: &Services,
    runtime: &Runtime,
    leadership: Leadership,
) -> anyhow::Result<()> {
    let settings = services.settings.discord.clone();
    let Some(token) = settings.token else { return Ok(()) };
    let discord = crate::adapters::discord::Discord {
        token,
        api_url: settings.api_url,
        runtime: runtime.clone(),
        catalog: services.catalog().clone(),
    };
    daemon.front_end("discord", |reporter| discord.run(leadership, reporter));
    Ok(())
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

#[cfg(not(feature = "discord"))]
fn add_discord(
    _: &mut Daemon,
    services: &Services,
    _: &Runtime,
    _: Leadership,
) -> anyhow::Result<()> {
    anyhow::ensure!(
        services.settings.discord.token.is_none(),
        "this build lacks the feature `discord`"
    );
    Ok(())
}

#[cfg(not(feature = "telegram"))]
fn add_telegram(
    _: &mut Daemon,
    services: &Services,
    _: &Runtime,
    _: Leadership,
) -> anyhow::Result<()> {
    anyhow::ensure!(
        services.settings.telegram.token.is_none(),
        "this build lacks the feature `telegram`"
    );
    Ok(())
}
