//! Where the rules put what they find.

use super::fix::Change;
use super::path::Path;
use super::spelling;
use super::subject::Step;
use crate::diagnostic::{Audience, Diagnostic, Severity, nearest};
use serde_json::Value;
use std::collections::HashSet;

/// The most choices that a message lists.
const MAX_CHOICES: usize = 12;
/// Comparing names is slow, so a workflow with more findings than this gets no more suggestions.
const MAX_SUGGESTIONS: usize = 200;

#[derive(Default)]
pub(super) struct Findings(pub Vec<Finding>);

pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    pub pointer: String,
    /// The repair, if the mistake has only one meaning.
    pub change: Option<Change>,
    node: Option<usize>,
    pub may_suggest: bool,
}

impl Findings {
    /// On a disabled node it is only a warning, since the node does not run.
    pub fn error(
        &mut self,
        step: &Step<'_>,
        path: &Path<'_>,
        code: &'static str,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.refusal(Some(step), path, code, message).only_if(!step.node.is_disabled())
    }

    pub fn warning(
        &mut self,
        step: &Step<'_>,
        path: &Path<'_>,
        code: &'static str,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.refusal(Some(step), path, code, message).only_if(false)
    }

    /// An error that stands even if its node, when it has one, is disabled.
    pub fn refusal(
        &mut self,
        step: Option<&Step<'_>>,
        path: &Path<'_>,
        code: &'static str,
        message: impl Into<String>,
    ) -> &mut Finding {
        let diagnostic = Diagnostic {
            node: step.map(|step| step.node.name.clone()),
            path: Some(path.shown()).filter(|shown| !shown.is_empty()),
            ..Diagnostic::error(code, message)
        };
        let finding = Finding {
            diagnostic,
            pointer: path.pointer(),
            change: None,
            node: step.map(|step| step.at),
            may_suggest: self.may_suggest(),
        };
        self.0.push_mut(finding)
    }

    pub fn may_suggest(&self) -> bool {
        self.0.len() < MAX_SUGGESTIONS
    }

    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        self.0.sort_by_key(|finding| (finding.diagnostic.severity, finding.node));
        let mut seen = HashSet::new();
        self.0.retain(|it| seen.insert((it.pointer.clone(), it.diagnostic.message.clone())));
        self.0.into_iter().map(|finding| finding.diagnostic).collect()
    }
}

impl Finding {
    /// Makes an error a warning unless it is `certain`.
    pub fn only_if(&mut self, certain: bool) -> &mut Self {
        if !certain {
            self.diagnostic.severity = Severity::Warning;
            self.diagnostic.audience = Audience::Preview;
        }
        self
    }

    pub fn append(&mut self, text: &str) -> &mut Self {
        self.diagnostic.message.push_str(text);
        self
    }

    /// Ends the message with the choice that `written` is a slip for, or else with the nearest ones.
    pub fn choices<'c>(
        &mut self,
        written: &str,
        choices: impl IntoIterator<Item = &'c str>,
    ) -> &mut Self {
        if !self.may_suggest {
            return self;
        }
        let all = nearest(written, choices, usize::MAX);
        let shown = &all[..all.len().min(MAX_CHOICES)];
        self.diagnostic.alternatives = shown.iter().map(ToString::to_string).collect();
        let ending = match spelling::meant(written, all.iter().copied()) {
            Some(meant) => format!("; did you mean {meant:?}?"),
            None if all.is_empty() => String::new(),
            None if all.len() > shown.len() => {
                format!("; the nearest of {} choices are {}", all.len(), quoted(shown))
            }
            None => format!("; the choices are {}", quoted(shown)),
        };
        self.append(&ending)
    }

    /// Offers the choices for a value, and repairs one that is only written in another style.
    pub fn value_choices<'c>(
        &mut self,
        written: &str,
        choices: impl IntoIterator<Item = &'c str>,
    ) -> &mut Self {
        let choices: Vec<_> = choices.into_iter().collect();
        if self.may_suggest {
            self.change = spelling::restyled(written, &choices).map(|it| Change::Set(it.into()));
        }
        self.choices(written, choices)
    }

    /// The same for a key.
    pub fn key_choices<'c>(
        &mut self,
        written: &str,
        choices: impl IntoIterator<Item = &'c str>,
    ) -> &mut Self {
        self.value_choices(written, choices);
        if let Some(Change::Set(Value::String(key))) = self.change.take() {
            self.change = Some(Change::Rename(key));
        }
        self
    }

    /// Gives the value that must have been meant, if there is one.
    pub fn repair<T: Into<Value>>(&mut self, value: Option<T>) -> &mut Self {
        self.change = value.map(|value| Change::Set(value.into()));
        self
    }
}

pub(super) fn quoted(names: &[&str]) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}

/// The start of a text, on one line.
pub(super) fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    let mut shown: String = text.trim().chars().take(MAX_CHARS).collect();
    if shown.len() < text.trim().len() {
        shown.push('…');
    }
    shown.split_whitespace().collect::<Vec<_>>().join(" ")
}
