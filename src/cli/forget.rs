//! `flowright forget`.

use crate::config::Settings;
use crate::escape::printable;
use crate::message::UserId;
use crate::{agent, app};
use anyhow::Context;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright forget telegram:123
  flowright forget telegram:123 --yes")]
pub struct Args {
    user: UserId,
    /// Do it. Without this, only list what would go
    #[arg(long)]
    yes: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let (settings, user) = (Settings::load(config)?, self.user);
        app::run(async {
            let services = app::start(settings).await?;
            for record in services.store.workflows_of(user).await? {
                println!("Workflow {} ({}), with its runs", printable(&record.name), record.id);
            }
            for credential in services.store.credentials_of(user).await? {
                println!("Credential {} ({})", credential.type_name, credential.id);
            }
            println!("The draft, conversation, preferences, admission and patterns of {user}");
            if !self.yes {
                println!("Nothing was erased. Add --yes to erase all this for good.");
                println!("`flowright handover` first keeps a workflow for someone else.");
                return Ok(ExitCode::FAILURE);
            }
            let forgotten = agent::forget(&services, user).await;
            forgotten.context("not all of it is erased; run this again")?;
            println!("All this is erased.");
            Ok(ExitCode::SUCCESS)
        })
    }
}
