//! `flowright deploy`.

use super::files;
use crate::app;
use crate::config::Settings;
use crate::deploy::{Approves, DeployError, Deployed, Order, Proposal, Status};
use crate::diagnostic::Diagnostic;
use crate::escape::printable;
use crate::redact::Secrets;
use crate::team::Actor;
use crate::workflow::Workflow;
use crate::workflow::read::{self, ReadError};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright deploy orders.json
  flowright deploy --activate --json - < orders.json")]
pub struct Args {
    /// Workflow JSON, or `-` for standard input
    file: PathBuf,
    /// Publish it too, so that its triggers start
    #[arg(long)]
    activate: bool,
    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
}

/// What was deployed, if anything, and what there is to say about it.
type Outcome = (Option<Deployed>, Vec<Diagnostic>);

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        let (deployed, diagnostics) = match read::workflow(&files::read(&self.file)?) {
            Ok(workflow) => app::run(deploy(settings, workflow, self.activate))?,
            Err(ReadError::Malformed(problems)) => (None, problems),
            Err(error) => (None, vec![Diagnostic::error("not-one-workflow", error.to_string())]),
        };
        if self.json {
            print_json(deployed.as_ref(), &diagnostics);
        } else {
            print_text(deployed.as_ref(), &diagnostics);
        }
        Ok(ExitCode::from(u8::from(deployed.is_none())))
    }
}

async fn deploy(
    settings: Settings,
    mut workflow: Workflow,
    publish: bool,
) -> anyhow::Result<Outcome> {
    let services = app::start(settings).await?;
    let deployer = services.deployer()?;
    deployer.recover().await?;
    let mut secrets = Secrets::default();
    secrets.hide_workflow(&mut workflow);
    let deploying = async {
        let actor = Actor::operator(&services.settings, &services.store).await?;
        let proposal = Proposal::new(&actor, &workflow, &secrets);
        let approves = Approves::Everything;
        let ready = deployer.prepare(Proposal { approves, publish, ..proposal }).await?;
        let warnings = ready.warnings().to_vec();
        let deployed = deployer.deploy(ready, &Order::once(&workflow.name)).await?;
        let diagnostics = [warnings, deployed.notes.clone()].concat();
        Ok::<_, DeployError>((Some(deployed), diagnostics))
    };
    deploying.await.or_else(|error| Ok((None, error.diagnostics().ok_or(error)?)))
}

fn print_json(deployed: Option<&Deployed>, diagnostics: &[Diagnostic]) {
    let status = deployed.map(|deployed| deployed.status);
    let (word, first_run) = match status {
        None => ("blocked", None),
        Some(Status::Off) => ("off", None),
        Some(Status::Live) => ("live", None),
        Some(Status::Published { first_run }) => ("published", first_run),
    };
    let report = json!({
        "ok": deployed.is_some(),
        "workflow_id": deployed.map(|deployed| &deployed.id),
        "active": status.is_some_and(|status| status != Status::Off),
        "status": word,
        "first_run": first_run,
        "editor_url": deployed.map(|deployed| &deployed.editor_url),
        "addresses": deployed.map_or(&[][..], |deployed| &deployed.addresses),
        "diagnostics": diagnostics,
    });
    println!("{report}");
}

pub(super) fn print_text(deployed: Option<&Deployed>, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        eprintln!("{}", printable(&diagnostic.with_code()));
    }
    let Some(deployed) = deployed else { return eprintln!("Nothing was deployed.") };
    let state = match deployed.status {
        Status::Off => "saved, and turned off (--activate would publish it)".to_owned(),
        Status::Live => "live".to_owned(),
        Status::Published { first_run: None } => "published".to_owned(),
        Status::Published { first_run: Some(due) } => format!("published, first run due at {due}"),
    };
    println!("{} is {state}.\nEditor: {}", printable(&deployed.name), deployed.editor_url);
    for address in &deployed.addresses {
        println!("{}: {} {}", printable(&address.node), address.method, address.url);
    }
}
