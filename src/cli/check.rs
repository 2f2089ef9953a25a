//! `flowright check`.

mod report;

use super::files::{self, is_stdin, print};
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::workflow::check;
use crate::workflow::read::{self, Section};
use rayon::prelude::*;
use report::{Report, Totals};
use serde_json::Value;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const FILES_AT_ONCE: usize = 64;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright check orders.json invoices.json
  flowright check --fix orders.json
  flowright check --json - < workflows.jsonl")]
pub struct Args {
    /// Workflow JSON, or JSON Lines of {id, workflow}; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print a line of JSON for each workflow
    #[arg(long)]
    json: bool,
    /// Make the repairs that have only one meaning, in place; standard input goes to standard output
    #[arg(long)]
    fix: bool,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let catalog = &Catalog::load(&crate::config::data_dir(config)?)?;
        let has_stdin = self.files.iter().any(|file| is_stdin(file));
        let prints_workflow = self.fix && has_stdin;
        let mut out: Box<dyn Write> = match prints_workflow {
            true => Box::new(anstream::stderr()),
            false => Box::new(anstream::stdout()),
        };
        let mut totals = Totals::default();
        let mut still_read = true;
        // Two names may lead to one file, which only one thread may repair, or read as a stream.
        let takes_turns = self.fix || has_stdin;
        for files in self.files.chunks(if takes_turns { 1 } else { FILES_AT_ONCE }) {
            let reports = files.par_iter().flat_map_iter(|file| self.check_file(file, catalog));
            let reports: Vec<_> = reports.collect();
            reports.iter().for_each(|report| totals.add(report));
            let render = if self.json { Report::json_line } else { Report::text };
            let text: String = reports.iter().map(render).collect();
            still_read = still_read && print(&mut out, &text)?;
        }
        if !self.json && still_read {
            print(&mut out, &totals.text())?;
        }
        Ok(if totals.errors > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn check_file(&self, file: &Path, catalog: &Catalog) -> Vec<Report> {
        let name = file.display().to_string();
        let text = match files::read(file) {
            Ok(text) => text,
            Err(error) => {
                let problem = Diagnostic::error("unreadable-file", format!("{error:#}"));
                return vec![Report::new(name, None, vec![problem])];
            }
        };
        let sections = read::sections(&text);
        let checked = sections.par_iter().map(|section| {
            let place = match sections.len() {
                1 => name.clone(),
                _ => format!("{name}:{}", section.line),
            };
            self.check_section(section, &place, catalog)
        });
        let (reports, rewrites): (Vec<_>, Vec<_>) = checked.unzip();
        let mut reports: Vec<_> = reports.into_iter().flatten().collect();
        if self.fix
            && let Err(error) = save(file, &text, &sections, &rewrites)
        {
            let message = format!("the repairs were not saved, and the file is unchanged: {error}");
            reports[0].diagnostics.push(Diagnostic::error("unwritable-file", message));
        }
        reports
    }

    /// Also gives the section's new text, if anything in it was repaired.
    fn check_section(
        &self,
        section: &Section<'_>,
        place: &str,
        catalog: &Catalog,
    ) -> (Vec<Report>, Option<String>) {
        let documents = section.documents();
        let is_list = documents.len() > 1;
        let mut repaired = Vec::new();
        let mut reports = Vec::new();
        for (at, mut document) in documents.into_iter().enumerate() {
            let mut diagnostics = match self.fix {
                true => check::fix_document(&mut document, catalog),
                false => Vec::new(),
            };
            let is_repaired = !diagnostics.is_empty();
            diagnostics.extend(check::check_document(&document, catalog));
            let place = if is_list { format!("{place}[{at}]") } else { place.to_owned() };
            let id = document.id.take().filter(|id| *id != Value::Null);
            reports.push(Report::new(place, id, diagnostics));
            repaired.extend(is_repaired.then_some(document));
        }
        (reports, (!repaired.is_empty()).then(|| section.rewritten(&repaired)))
    }
}

fn save(
    file: &Path,
    old: &str,
    sections: &[Section<'_>],
    rewrites: &[Option<String>],
) -> io::Result<()> {
    let mut new = String::with_capacity(old.len());
    let mut copied = 0;
    for (section, rewrite) in sections.iter().zip(rewrites) {
        if let Some(rewrite) = rewrite {
            if let Some(number) = rounded(&old[section.span.clone()], rewrite) {
                return Err(io::Error::other(format!("they would round the number {number}")));
            }
            new.extend([&old[copied..section.span.start], rewrite]);
            copied = section.span.end;
        }
    }
    new.push_str(&old[copied..]);
    if is_stdin(file) {
        return io::stdout().write_all(new.as_bytes());
    }
    if new == old {
        return Ok(());
    }
    // Through a link, it is the file that is replaced.
    files::replace(&std::fs::canonicalize(file)?, &new)
}

/// A number with more digits than a float holds, which the new text no longer has.
fn rounded<'t>(old: &'t str, new: &str) -> Option<&'t str> {
    let kept: HashSet<_> = long_numbers(new).collect();
    long_numbers(old).find(|number| !kept.contains(number))
}

fn long_numbers(text: &str) -> impl Iterator<Item = &str> {
    const FLOAT_DIGITS: usize = 17;
    let numbers = text.split(|it: char| !it.is_ascii_digit() && it != '.');
    numbers.filter(|number| {
        number.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count()
            > FLOAT_DIGITS
    })
}
