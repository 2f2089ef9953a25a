//! `flowright eval`.

use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _: Option<&Path>) -> anyhow::Result<ExitCode> {
        anyhow::bail!("this command is not built yet")
    }
}
