//! `flowright patterns`.

use super::files;
use crate::app;
use crate::config::Settings;
use crate::escape::printable;
use crate::memory::{Listed, Memory};
use crate::message::UserId;
use anyhow::Context;
use serde_json::json;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright patterns slack alert
  flowright patterns --all
  flowright patterns --share 3f9c0a71d2e4b856 --as \"Post a form's answers to Slack\"")]
pub struct Args {
    /// Words to search for; without them, all are listed
    query: Vec<String>,
    /// Include the patterns of every user
    #[arg(long)]
    all: bool,
    /// Give everyone a copy of a learned pattern, without its personal values
    #[arg(long, value_name = "ID", conflicts_with_all = ["query", "forget"])]
    share: Option<String>,
    /// What the shared pattern is for, in place of its owner's words
    #[arg(long = "as", value_name = "TEXT", requires = "share")]
    description: Option<String>,
    /// Delete a learned or shared pattern
    #[arg(long, value_name = "ID", conflicts_with = "query")]
    forget: Option<String>,
    /// Print a JSON array, with the plans
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        let unknown =
            |id| format!("no learned pattern has the id {id}; `patterns --all` lists them");
        let found = app::run(async {
            let services = app::start(settings).await?;
            let memory = Memory::of(&services);
            if let Some(id) = &self.forget {
                anyhow::ensure!(memory.forget(id).await?, unknown(id));
                return Ok(Vec::new());
            }
            if let Some(id) = &self.share {
                let shared = memory.share(id, self.description.as_deref()).await?;
                return Ok(vec![shared.with_context(|| unknown(id))?]);
            }
            let user = (!self.all).then_some(UserId::OPERATOR);
            Ok(memory.patterns(user, &self.query.join(" ")).await?)
        })?;
        let text = match &found[..] {
            _ if self.json => json!(found).to_string(),
            [] if self.forget.is_some() => "It is deleted.".to_owned(),
            [] => "No pattern is like that.".to_owned(),
            [shared] if self.share.is_some() => {
                format!("Everyone now has this:\n{}\n  {}", entry(shared), json!(shared.plan.steps))
            }
            _ => found.iter().map(entry).collect::<Vec<_>>().join("\n"),
        };
        files::print(&mut std::io::stdout(), &(text + "\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn entry(pattern: &Listed) -> String {
    let Listed { id, status, owner, request, plan, successes, failures } = pattern;
    let status = json!(status).as_str().unwrap_or_default().to_owned();
    let record =
        owner.as_ref().map(|it| format!(", of {it}, {successes} good runs, {failures} failed"));
    let steps: Vec<_> = plan.steps.iter().map(|step| step.op.as_str()).collect();
    let head = format!("{id}  {} ({status}{})", plan.name, record.unwrap_or_default());
    [head, format!("  {request}"), format!("  {}", steps.join(" → "))]
        .map(|it| printable(&it))
        .join("\n")
}
