//! `flowright completions`.

use super::Cli;
use clap::CommandFactory;
use clap_complete::Shell;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright completions bash > ~/.local/share/bash-completion/completions/flowright
  flowright completions zsh > ~/.zfunc/_flowright
  flowright completions fish > ~/.config/fish/completions/flowright.fish")]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self, _: Option<&Path>) -> anyhow::Result<ExitCode> {
        // The generator panics when a write fails.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "flowright", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
