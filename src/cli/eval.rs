//! `flowright eval`.

use super::files;
use crate::app;
use crate::config::Settings;
use crate::escape::printable;
use crate::eval::{self, Goal, Rail, Scored, Setup};
use anyhow::Context;
use clap::ValueEnum;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright eval
  flowright eval --model ollama:llama3.2:1b --model ollama:qwen3:8b --feedback
  flowright eval goals.jsonl --without repair,trial --json")]
pub struct Args {
    /// Your own goals, one a line, as text or JSON; without it, the built-in ones
    file: Option<PathBuf>,
    /// A model's name, or PROVIDER:NAME; repeat it to compare models
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// Only the goals with these ids
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Switch these guard rails off
    #[arg(long, value_name = "RAIL", value_delimiter = ',')]
    without: Vec<Rail>,
    /// Add a round without each guard rail in turn
    #[arg(long)]
    each_rail: bool,
    /// Add a round in which the first one's mistakes are known issues
    #[arg(long)]
    feedback: bool,
    /// Print a JSON array of the rounds, with every goal's result
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let (settings, goals) = (Settings::load(config)?, self.goals()?);
        if settings.n8n.base_url.is_none() {
            eprintln!("N8N_BASE_URL is not set, so the last two stages are not judged.");
        }
        let rounds = app::run(async {
            let mut rounds = Vec::new();
            for setup in self.setups() {
                rounds.extend(eval::run(&settings, &goals, &setup, &tell).await?);
            }
            Ok(rounds)
        })?;
        println!("{}", if self.json { json!(rounds).to_string() } else { eval::table(&rounds) });
        let was_answered = rounds.iter().flat_map(|it| &it.goals).any(|it| it.json);
        Ok(ExitCode::from(u8::from(!was_answered)))
    }

    fn goals(&self) -> anyhow::Result<Vec<Goal>> {
        let mut goals = match &self.file {
            Some(file) => Goal::read(&files::read(file)?)
                .with_context(|| format!("{} is not a list of goals", file.display()))?,
            None => Goal::builtin(),
        };
        let ids: Vec<_> = goals.iter().map(|goal| goal.id.as_str()).collect();
        if let Some(unknown) = self.only.iter().find(|id| !ids.contains(&id.as_str())) {
            anyhow::bail!("no goal has the id {unknown}; there are: {}", ids.join(", "));
        }
        goals.retain(|goal| self.only.is_empty() || self.only.contains(&goal.id));
        anyhow::ensure!(!goals.is_empty(), "the file has no goals");
        Ok(goals)
    }

    fn setups(&self) -> Vec<Setup> {
        let mut models: Vec<_> = self.model.iter().cloned().map(Some).collect();
        models.extend(models.is_empty().then_some(None));
        let mut setups = Vec::new();
        for model in models {
            let base = Setup { model, without: self.without.clone(), feedback: false };
            setups.push(Setup { feedback: self.feedback, ..base.clone() });
            let rails = Rail::value_variants().iter().filter(|it| !self.without.contains(it));
            for rail in rails.filter(|_| self.each_rail) {
                setups.push(Setup {
                    without: [&self.without[..], &[*rail]].concat(),
                    ..base.clone()
                });
            }
        }
        setups
    }
}

fn tell(scored: &Scored) {
    let passed = if scored.works == Some(true) { "works" } else { "passes what can be judged" };
    eprintln!(
        "{}",
        printable(&format!("{}: {}", scored.id, scored.why.as_deref().unwrap_or(passed)))
    );
}
