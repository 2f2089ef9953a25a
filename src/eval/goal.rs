//! Goals, and what a workflow must do to meet them. `docs/learning.md` describes the format.

use crate::workflow::schedule::parse_cron;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Goal {
    #[serde(default)]
    pub id: String,
    pub goal: String,
    /// Such as `POST orders`. Other forms, from other tools' files, are not judged.
    #[serde(default)]
    pub webhook: Value,
    pub cron: Option<String>,
    pub every_minutes: Option<i64>,
    /// Without any, nobody can say whether the workflow works.
    #[serde(default)]
    pub checks: Vec<Check>,
}

/// One run.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    pub input: Option<Value>,
    /// By a part of the URL.
    pub replies: Map<String, Value>,
    /// Parts of the URLs whose requests fail.
    pub failing: Vec<String>,
    pub status: Option<u16>,
    pub response: Option<Value>,
    /// Each must happen once. Any other effect is wrong, except a GET.
    pub sends: Vec<Sending>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sending {
    /// A request's method and URL, or a part of a service's name.
    pub to: String,
    pub json: Option<Value>,
    pub with: Vec<String>,
    pub without: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct GoalError {
    line: usize,
    reason: String,
}

impl Goal {
    pub fn builtin() -> Vec<Self> {
        Self::read(include_str!("goals.jsonl")).expect("the goals are valid")
    }

    /// A goal a line: a JSON object, or only its text.
    pub fn read(text: &str) -> Result<Vec<Self>, GoalError> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let read = |(line, text): (usize, &str)| {
            let wrong = |reason: String| GoalError { line, reason };
            let mut goal = match text.starts_with(['{', '[']) {
                true => serde_json::from_str(text).map_err(|error| wrong(error.to_string()))?,
                false => Self { goal: text.to_owned(), ..Self::default() },
            };
            if let Some(Err(error)) = goal.cron.as_deref().map(parse_cron) {
                return Err(wrong(format!("its cron is wrong: {error}")));
            }
            if goal.id.is_empty() {
                goal.id = format!("line-{line}");
            }
            Ok(goal)
        };
        lines.filter(|(_, text)| !text.is_empty()).map(read).collect()
    }
}
