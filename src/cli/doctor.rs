//! `flowright doctor`.

use crate::app;
use crate::config::{self, Settings};
use crate::setup::{self, Finding, Verdict};
use anstyle::AnsiColor;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

const SETTINGS: &str = "Settings";

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if a check fails.

Examples:
  flowright doctor
  flowright doctor --config /etc/flowright/flowright.toml --json")]
pub struct Args {
    /// Print an array of {subject, verdict, message}
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let findings = match Settings::load(config) {
            Ok(settings) => {
                let examined = app::run(async { Ok(setup::examine(&settings).await) })?;
                [vec![check_file(config, &settings)], examined].concat()
            }
            Err(error) => vec![Finding::failed(SETTINGS, error)],
        };
        if self.json {
            println!("{}", serde_json::to_string(&findings)?);
        } else {
            print(&findings);
        }
        Ok(if setup::all_passed(&findings) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

pub(super) fn print(findings: &[Finding]) {
    for Finding { subject, verdict, message } in findings {
        let (word, colour) = match verdict {
            Verdict::Ok => ("ok", AnsiColor::Green),
            Verdict::Warning => ("warning", AnsiColor::Yellow),
            Verdict::Failed => ("FAILED", AnsiColor::Red),
        };
        let style = colour.on_default();
        anstream::println!("{style}{word:<8}{style:#}{subject}: {message}");
    }
}

fn check_file(config: Option<&Path>, settings: &Settings) -> Finding {
    let file = config::file(config).and_then(|path| {
        Some((std::fs::read_to_string(&path).ok()?, path.metadata().ok()?.permissions(), path))
    });
    let Some((text, permissions, path)) = file else {
        return Finding::ok(SETTINGS, "from variables alone; `flowright init` writes a file");
    };
    let is_open_to_all = permissions.mode() & 0o004 != 0;
    if is_open_to_all && settings.secrets().any(|secret| text.contains(secret.expose())) {
        let remedy = format!("anyone here can read its keys; run `chmod 600 {}`", path.display());
        return Finding::warning(SETTINGS, remedy);
    }
    Finding::ok(SETTINGS, path.display())
}
