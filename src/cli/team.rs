//! The commands with which an admin looks after a team.

use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Back the records up
    Export,
}

impl Command {
    pub fn run(self, _: Option<&Path>) -> anyhow::Result<ExitCode> {
        anyhow::bail!("this command is not built yet")
    }
}
