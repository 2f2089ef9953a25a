//! `flowright stats`.

use crate::app;
use crate::config::Settings;
use crate::memory::Memory;
use serde_json::json;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  flowright stats\n  flowright stats --json")]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        let counts = app::run(async {
            let services = app::start(settings).await?;
            Ok(json!(Memory::of(&services).counts().await?))
        })?;
        if self.json {
            println!("{counts}");
        } else {
            for (name, count) in counts.as_object().into_iter().flatten() {
                let name = name.replace("built_in", "built-in").replace('_', " ");
                println!("{:>7}  {name}", count.to_string());
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
