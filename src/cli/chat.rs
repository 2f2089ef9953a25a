//! `flowright chat`.

use crate::adapters::terminal;
use crate::agent::{Agent, Runtime};
use crate::app;
use crate::config::Settings;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        app::run(async {
            let services = app::start(settings).await?;
            tokio::spawn(app::upkeep(services.clone()));
            terminal::run(&Runtime::new(Agent::new(services))).await?;
            Ok(ExitCode::SUCCESS)
        })
    }
}
