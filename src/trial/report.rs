//! What a trial found. All of it is redacted and cut short, and all of it is only data.

use crate::diagnostic::{Diagnostic, Severity};
use crate::escape::printable;
use crate::n8n::RunError;
use crate::workflow::compile::text_of;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The runs, the most telling first.
    pub cases: Vec<Case>,
    /// The steps that no run got to.
    pub not_reached: Vec<String>,
    /// What the trial cannot vouch for, as sentences.
    pub not_exercised: Vec<String>,
    /// An error is a mistake whatever the real data is, or a failure on data that was given.
    pub diagnostics: Vec<Diagnostic>,
    pub millis: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It ran and no error was found. There may be warnings.
    Passed,
    Failed,
    /// Every run failed, perhaps only because its data was made up.
    Inconclusive,
    /// It looped, took too long or made too much data.
    Stopped,
    /// No trial could run.
    Untested,
}

/// One run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// What the trigger gave. Null for a schedule.
    pub input: Value,
    pub effects: Vec<Effect>,
    /// What the caller of a webhook would get.
    pub response: Option<Response>,
    pub failure: Option<RunError>,
    /// The steps that ran, in order.
    pub reached: Vec<String>,
}

/// Something that a step would have done.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub node: String,
    /// Such as `POST https://example.com/leads` or `Slack: Send a message`.
    pub action: String,
    /// Labels and values for people: the recipient, the text.
    pub details: Vec<(String, String)>,
    /// The step's parameters, with their expressions evaluated.
    pub parameters: Value,
    /// How often exactly this would be done.
    pub times: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub body: Value,
}

impl Report {
    pub(super) fn without_runs(verdict: Verdict, why: Diagnostic) -> Self {
        Self {
            verdict,
            cases: Vec::new(),
            not_reached: Vec::new(),
            not_exercised: Vec::new(),
            diagnostics: vec![why],
            millis: 0,
        }
    }

    pub(super) fn untested(why: impl fmt::Display) -> Self {
        let note = Diagnostic::note("untested", format!("it is untested: {why}"));
        Self::without_runs(Verdict::Untested, note)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (at, case) in self.cases.iter().enumerate() {
            lines.push(match &case.input {
                Value::Null => format!("Run {}", at + 1),
                input => format!("Run {}, given {input}", at + 1),
            });
            lines.extend(case.lines().into_iter().map(|line| format!("  {line}")));
        }
        if !self.not_reached.is_empty() {
            lines.push(format!("Not reached: {}", self.not_reached.join(", ")));
        }
        if !self.not_exercised.is_empty() {
            lines.push("Not exercised:".to_owned());
            lines.extend(self.not_exercised.iter().map(|line| format!("  {line}")));
        }
        lines.extend(self.diagnostics.iter().map(Diagnostic::with_code));
        lines.iter().try_for_each(|line| writeln!(f, "{}", printable(line)))?;
        let has_doubts = self.diagnostics.iter().any(|it| it.severity == Severity::Warning);
        f.write_str(match self.verdict {
            Verdict::Passed if has_doubts => "The trial passed, with warnings.",
            Verdict::Passed => "The trial passed.",
            Verdict::Failed => "The trial failed.",
            Verdict::Inconclusive => "No run got to its end; try it with real input.",
            Verdict::Stopped => "The trial was stopped.",
            Verdict::Untested => "No trial ran.",
        })
    }
}

impl Case {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for effect in &self.effects {
            let times =
                if effect.times > 1 { format!(" ({} times)", effect.times) } else { "".into() };
            lines.push(format!("{} → {}{times}", effect.node, effect.action));
            lines.extend(effect.details.iter().map(|(label, value)| format!("  {label}: {value}")));
        }
        if let Some(RunError { node, message }) = &self.failure {
            lines.push(format!("{} fails: {message}", node.as_deref().unwrap_or("The run")));
        }
        if let Some(Response { status, body }) = &self.response {
            lines.push(format!("The caller gets {status} {}", text_of(body)).trim_end().to_owned());
        }
        if lines.is_empty() {
            lines.push("Nothing is sent.".to_owned());
        }
        lines
    }
}
