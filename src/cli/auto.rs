//! `flowright auto`.

use super::deploy::print_text;
use crate::app;
use crate::autonomous::{Achievement, Finish, achieve};
use crate::compose::Phase;
use crate::config::Settings;
use crate::deploy::Status;
use crate::escape::printable;
use serde_json::json;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright auto 'Make a web address that answers with the current time'
  flowright auto --dry-run --json 'Every day at 9, post the open GitHub issues to Slack'")]
pub struct Args {
    /// What each workflow should do, in plain language and in quotes
    #[arg(required = true, value_name = "GOAL")]
    goals: Vec<String>,
    /// Compose, check and try, and leave nothing in n8n
    #[arg(long)]
    dry_run: bool,
    /// Save the workflows in n8n, but do not publish them
    #[arg(long)]
    no_activate: bool,
    /// Print a line of JSON for each goal
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        let finish = match (self.dry_run, self.no_activate) {
            (true, _) => Finish::DryRun,
            (_, true) => Finish::Saved,
            _ => Finish::Published,
        };
        app::run(async {
            let services = app::start(settings).await?;
            services.model()?;
            // Before the model is paid for an answer that could not be used.
            if finish != Finish::DryRun {
                services.deployer()?.recover().await?;
            }
            let mut all_ok = true;
            for (number, goal) in (1..).zip(&self.goals) {
                let progress =
                    |phase| eprintln!("[{number}/{}] {}", self.goals.len(), doing(phase));
                let result = achieve(&services, goal, finish, &progress).await;
                all_ok &= result.ok;
                if self.json { print_json(&result) } else { print(&result) }
            }
            Ok(ExitCode::from(u8::from(!all_ok)))
        })
    }
}

fn doing(phase: Phase) -> &'static str {
    match phase {
        Phase::Recalling => "finding the operations",
        Phase::Planning => "planning",
        Phase::Checking => "checking",
        Phase::Trying => "trying it on n8n",
        Phase::Repairing => "repairing",
    }
}

fn print_json(result: &Achievement) {
    let deployed = result.deployed.as_ref();
    let report = json!({
        "ok": result.ok,
        "workflow": result.workflow.as_ref().and_then(|it| result.secrets.restore(it).ok()),
        "workflow_id": deployed.map(|deployed| &deployed.id),
        "active": deployed.is_some_and(|deployed| deployed.status != Status::Off),
        "editor_url": deployed.map(|deployed| &deployed.editor_url),
        "addresses": deployed.map_or(&[][..], |deployed| &deployed.addresses),
        "questions": result.questions,
        "assumptions": result.assumptions,
        "trial": result.trial,
        "diagnostics": result.diagnostics,
        "usage": result.usage,
    });
    println!("{report}");
}

fn print(result: &Achievement) {
    if let Some(workflow) = result.workflow.as_ref().filter(|_| result.ok) {
        let steps: Vec<_> = workflow.nodes.iter().map(|node| node.name.as_str()).collect();
        println!("{}", printable(&format!("{}: {}", workflow.name, steps.join(", "))));
    }
    for assumption in &result.assumptions {
        println!("Assumed: {}", printable(assumption));
    }
    for question in &result.questions {
        println!("The goal must say: {}", printable(question));
    }
    print_text(result.deployed.as_ref(), &result.diagnostics);
}
