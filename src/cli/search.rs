//! `flowright search`.

use super::files;
use crate::catalog::{Catalog, Hit};
use anstyle::Style;
use serde_json::{Value, json};
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright search add a row to a spreadsheet
  flowright search 'when a payment comes in' --limit 3 --json")]
pub struct Args {
    /// A service, or a job in your own words
    #[arg(required = true)]
    query: Vec<String>,
    /// How many nodes to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Print an array of {type, operation, score}
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let query = self.query.join(" ");
        anyhow::ensure!(!query.trim().is_empty(), "the query is empty: name a service or a job");
        let catalog = Catalog::load(&crate::config::data_dir(config)?)?;
        let hits = catalog.search(&query, self.limit);
        let text = if self.json {
            format!("{}\n", hits.iter().map(row).collect::<Value>())
        } else if hits.is_empty() {
            "No node fits those words. Any service with an API can be called by `httpRequest`.\n"
                .into()
        } else {
            table(&catalog, &hits)
        };
        files::print(&mut anstream::stdout(), &text)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn row(hit: &Hit<'_>) -> Value {
    let score = (f64::from(hit.score) * 100.0).round() / 100.0;
    json!({"type": hit.operation.type_name, "operation": hit.operation.id, "score": score})
}

fn table(catalog: &Catalog, hits: &[Hit<'_>]) -> String {
    let bold = Style::new().bold();
    let width = hits.iter().map(|hit| hit.operation.id.len()).max().unwrap_or_default();
    let line = |hit: &Hit<'_>| {
        let (id, label) = (&hit.operation.id, &hit.operation.label);
        let node = catalog.node(&hit.operation.type_name)?;
        let name = node.display_name();
        let job = if id.contains('.') { format!(": {label}") } else { String::new() };
        let note = if node.is_excluded_by_default() { " (off in n8n by default)" } else { "" };
        Some(format!("{bold}{id:width$}{bold:#}  {name}{job}{note}\n"))
    };
    hits.iter().filter_map(line).collect()
}
