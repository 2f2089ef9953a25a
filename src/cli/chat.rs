//! `flowright chat`.

use crate::adapters::{connect, terminal};
use crate::agent::{Agent, Runtime};
use crate::app;
use crate::config::Settings;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::ExitCode;
use tokio::net::TcpListener;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright chat
  echo 'Make a web address that answers with the time' | flowright chat")]
pub struct Args {}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let mut settings = Settings::load(config)?;
        app::run(async {
            // Without a `public_url`, links to the connect form lead here.
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
            settings.listen = listener.local_addr()?;
            let services = app::start(settings).await?;
            tokio::spawn(axum::serve(listener, connect::routes(services.clone())).into_future());
            tokio::spawn(app::upkeep(services.clone()));
            terminal::run(&Runtime::new(Agent::new(services))).await?;
            Ok(ExitCode::SUCCESS)
        })
    }
}
