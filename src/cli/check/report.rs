//! What `check` prints.

use crate::diagnostic::{Diagnostic, Severity};
use crate::escape::printable;
use crate::workflow::check::FIXED;
use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// The findings about one workflow.
pub(super) struct Report {
    /// The file, with a line or an index if it holds several workflows.
    place: String,
    id: Option<Value>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) struct Totals {
    workflows: usize,
    pub(super) errors: usize,
    warnings: usize,
    repairs: usize,
}

impl Report {
    pub(super) fn new(place: String, id: Option<Value>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { place, id, diagnostics }
    }

    pub(super) fn json_line(&self) -> String {
        let diagnostics = self.diagnostics.iter().map(|it| {
            json!({
                "severity": it.severity,
                "code": it.code,
                "node": it.node,
                "path": it.path,
                "message": it.message,
            })
        });
        let id = self.id.clone().unwrap_or_else(|| self.place.as_str().into());
        json!({ "id": id, "diagnostics": diagnostics.collect::<Value>() }).to_string() + "\n"
    }

    pub(super) fn text(&self) -> String {
        if self.diagnostics.is_empty() {
            return String::new();
        }
        let id = self.id.as_ref().map(|id| format!(" (id {id})")).unwrap_or_default();
        let heading = printable(&format!("{}{id}", self.place));
        let entries: String = self.diagnostics.iter().map(entry).collect();
        format!("{BOLD}{heading}{BOLD:#}\n{entries}\n")
    }
}

fn entry(diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, code, node, path, message, .. } = diagnostic;
    let (label, colour) = match severity {
        _ if code == FIXED => (FIXED.to_owned(), AnsiColor::Green),
        Severity::Error => (format!("error[{code}]"), AnsiColor::Red),
        Severity::Warning => (format!("warning[{code}]"), AnsiColor::Yellow),
        Severity::Note => (format!("note[{code}]"), AnsiColor::Cyan),
    };
    let colour = colour.on_default().bold();
    let node = node.as_deref().map(|it| format!(" {BOLD}{}{BOLD:#}", printable(it)));
    let path = path.as_deref().map(|it| format!(" {DIM}{}{DIM:#}", printable(it)));
    let place: String = node.into_iter().chain(path).collect();
    format!("  {colour}{label}{colour:#}{place}\n    {}\n", printable(message))
}

impl Totals {
    pub(super) fn add(&mut self, report: &Report) {
        self.workflows += 1;
        for diagnostic in &report.diagnostics {
            self.errors += usize::from(diagnostic.is_error());
            self.warnings += usize::from(diagnostic.severity == Severity::Warning);
            self.repairs += usize::from(diagnostic.code == FIXED);
        }
    }

    pub(super) fn text(&self) -> String {
        let count = |count: usize, noun: &str| match count {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
        let repairs =
            (self.repairs > 0).then(|| format!(", after {}", count(self.repairs, "repair")));
        format!(
            "Checked {}: {}, {}{}.\n",
            count(self.workflows, "workflow"),
            count(self.errors, "error"),
            count(self.warnings, "warning"),
            repairs.unwrap_or_default(),
        )
    }
}
