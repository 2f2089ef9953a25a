//! `flowright try`.

use super::files;
use crate::app;
use crate::config::Settings;
use crate::deploy::Proposal;
use crate::message::UserId;
use crate::redact::Secrets;
use crate::team::Actor;
use crate::trial::{self, Options, Verdict};
use crate::workflow::{check, read};
use anyhow::Context;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright try orders.json
  flowright try orders.json --input '{\"id\": 7, \"total\": 120}'
  flowright try orders.json --input @order.json --json")]
pub struct Args {
    /// Workflow JSON, or `-` for standard input
    file: PathBuf,
    /// The trigger's payload (a webhook's body, or its query if it takes GET), or `@FILE`
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// Really make the GET requests that need no credential and that policy allows
    #[arg(long)]
    live_reads: bool,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        let input = self.input.as_deref().map(parse_input).transpose()?;
        let options = Options { input, live_reads: self.live_reads, ..Options::default() };
        let mut workflow = read::workflow(&files::read(&self.file)?)
            .with_context(|| format!("{} is not a workflow", self.file.display()))?;
        let mut secrets = Secrets::default();
        secrets.hide_workflow(&mut workflow);
        let report = app::run(async {
            let services = app::start(settings).await?;
            let mut report =
                trial::run(&services, UserId::OPERATOR, &workflow, &secrets, &options).await;
            let operator = Actor::operator(&services.settings, &services.store).await?;
            let proposal = Proposal::new(&operator, &workflow, &secrets);
            report.diagnostics.extend(services.approval_notes(proposal).await?);
            // Stand-ins take any parameters, so the checker speaks for the real nodes.
            let mut mistakes =
                check::check(&secrets.restore(&workflow).unwrap_or(workflow), services.catalog());
            mistakes.retain(|it| it.is_error());
            mistakes.iter_mut().for_each(|it| it.message = secrets.scrub(&it.message));
            if !mistakes.is_empty() {
                report.verdict = Verdict::Failed;
            }
            report.diagnostics.splice(..0, mistakes);
            Ok(report)
        })?;
        let ok = report.verdict == Verdict::Passed;
        if self.json {
            let mut line = json!(report);
            line["ok"] = ok.into();
            println!("{line}");
        } else {
            println!("{report}");
        }
        Ok(ExitCode::from(u8::from(!ok)))
    }
}

fn parse_input(argument: &str) -> anyhow::Result<Value> {
    let text = match argument.strip_prefix('@') {
        Some(file) => files::read_unmarked(Path::new(file))?,
        None => argument.to_owned(),
    };
    serde_json::from_str(&text).context("--input is not JSON")
}
