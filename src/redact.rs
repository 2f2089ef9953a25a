//! Keeps secrets out of logs, prompts and replies.
//!
//! [`Secrets`] swaps each one that it recognises for a placeholder and can swap it back. [`scrub`]
//! removes them for good.

mod recognise;

pub use recognise::{could_be_a_key, holds_own_secret, register};

use crate::workflow::Workflow;
use recognise::Source;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

const SCRUBBED: &str = "[secret]";
pub(crate) const PLACEHOLDER_START: &str = "__SECRET_";
/// More are hidden but not kept, and so block the deploy.
const MOST_KEPT: usize = 200;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("__SECRET_([0-9]+)__").expect("the pattern is valid"));

/// The values behind one draft's placeholders. They serialise in the clear, for the store to seal.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secrets {
    values: BTreeMap<String, String>,
    /// The highest number made or met, so that a stray placeholder never gains a value.
    highest: u64,
}

/// A placeholder whose value we do not hold, as in a file that was exported and brought back.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{placeholder} stands for a secret that is not known here: put the real value in its place"
)]
pub struct UnknownPlaceholder {
    pub node: String,
    pub placeholder: String,
}

impl Secrets {
    /// What someone wrote, with a placeholder such as `__SECRET_1__` for each secret.
    pub fn hide(&mut self, text: &str) -> String {
        self.reserve_numbers_in(text);
        self.hide_text(text, Source::Prose)
    }

    /// Does the same to a workflow. Pinned and static data, which are never deployed, are scrubbed.
    pub fn hide_workflow(&mut self, workflow: &mut Workflow) {
        for node in &mut workflow.nodes {
            visit(&mut node.parameters, &mut |_, text| self.reserve_numbers_in(text));
        }
        for node in &mut workflow.nodes {
            visit(&mut node.parameters, &mut |field, text| {
                *text = match recognise::in_field(field, text) {
                    Some((scheme, secret)) => scheme.to_owned() + &self.placeholder(secret),
                    None => self.hide_text(text, Source::Data),
                };
            });
            if let Some(Value::String(notes)) = node.rest.get_mut("notes") {
                *notes = self.hide(notes);
            }
        }
        // A value may stand unlabelled in one node, and be given away only by a later one.
        for node in &mut workflow.nodes {
            visit(&mut node.parameters, &mut |_, text| *text = self.hide_known(text));
        }
        workflow.name = self.hide(&workflow.name);
        scrub_json(&mut workflow.rest);
    }

    /// The workflow with its real values. Only n8n and the command line's `--json` may get it.
    pub fn restore(&self, workflow: &Workflow) -> Result<Workflow, UnknownPlaceholder> {
        let mut workflow = workflow.clone();
        // A name is shown everywhere, and nothing needs a secret in it.
        workflow.name = PLACEHOLDER.replace_all(&workflow.name, SCRUBBED).into_owned();
        for node in &mut workflow.nodes {
            let mut unknown = None;
            let mut restore = |_: &str, text: &mut String| {
                if text.contains(PLACEHOLDER_START) {
                    *text = self.restore_text(text, &mut unknown);
                }
            };
            visit(&mut node.parameters, &mut restore);
            if let Some(Value::String(notes)) = node.rest.get_mut("notes") {
                restore("notes", notes);
            }
            if let Some(placeholder) = unknown {
                return Err(UnknownPlaceholder { node: node.name.clone(), placeholder });
            }
        }
        Ok(workflow)
    }

    /// As [`scrub`], and also for these secrets where nothing around them gives them away.
    pub fn scrub(&self, text: &str) -> String {
        PLACEHOLDER.replace_all(&scrub(&self.hide_known(text)), SCRUBBED).into_owned()
    }

    /// The placeholder for a value that is known to be secret.
    pub fn placeholder(&mut self, value: &str) -> String {
        if let Some((placeholder, _)) = self.values.iter().find(|(_, known)| *known == value) {
            return placeholder.clone();
        }
        self.highest += 1;
        let placeholder = format!("{PLACEHOLDER_START}{}__", self.highest);
        if self.values.len() < MOST_KEPT {
            self.values.insert(placeholder.clone(), value.to_owned());
        }
        placeholder
    }

    /// Each placeholder with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(placeholder, value)| (placeholder.as_str(), value.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    fn hide_text(&mut self, text: &str, source: Source) -> String {
        let hidden = recognise::replace(text, source, |secret| self.placeholder(secret));
        self.hide_known(&hidden)
    }

    fn hide_known(&self, text: &str) -> String {
        let distinctive = self.values.iter().filter(|(_, value)| recognise::looks_random(value));
        distinctive.fold(text.to_owned(), |text, (placeholder, value)| {
            if text.contains(value) { text.replace(value, placeholder) } else { text }
        })
    }

    fn reserve_numbers_in(&mut self, text: &str) {
        if text.contains(PLACEHOLDER_START) {
            let numbers = PLACEHOLDER.captures_iter(text).filter_map(|found| found[1].parse().ok());
            self.highest = numbers.map(|number: u32| number.into()).fold(self.highest, u64::max);
        }
    }

    fn restore_text(&self, text: &str, unknown: &mut Option<String>) -> String {
        let restored = PLACEHOLDER.replace_all(text, |found: &Captures<'_>| {
            let Some(value) = self.values.get(&found[0]) else {
                *unknown = Some(found[0].to_owned());
                return String::new();
            };
            let before = &text[..found.get_match().start()];
            let in_script = text.starts_with('=') && before.rfind("{{") > before.rfind("}}");
            if in_script { for_string_literal(value) } else { value.clone() }
        });
        restored.into_owned()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}

/// The text with each secret that we recognise, our own included, replaced by `[secret]`.
pub fn scrub(text: &str) -> Cow<'_, str> {
    recognise::replace(text, Source::Prose, |_| SCRUBBED.to_owned())
}

/// Scrubs every text in a JSON object, and the fields whose names say that they are secret.
pub fn scrub_json(object: &mut Map<String, Value>) {
    visit(object, &mut |field, text| {
        let secret = recognise::in_field(field, text).is_some();
        *text = if secret { SCRUBBED.to_owned() } else { scrub(text).into_owned() };
    });
}

/// Another system's words, made fit for an error message: scrubbed, on one line and short.
pub fn excerpt(text: &str) -> String {
    const READ: usize = 8_000;
    const SHOWN: usize = 400;
    let scrubbed = scrub(&text[..text.floor_char_boundary(READ)]);
    let mut line = scrubbed.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > SHOWN {
        line.truncate(line.floor_char_boundary(SHOWN));
        line.push('…');
    }
    line
}

/// The SHA-256 of a text, by which it is known again without being kept.
pub fn digest(text: &str) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, text.as_bytes()))
}

/// A key's line breaks or a password's quotes would end the literal that its placeholder stood in.
fn for_string_literal(value: &str) -> String {
    let escape = |c| match c {
        '`' => "\\`".to_owned(),
        '\r' | '\n' | '\'' | '"' => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    value.chars().map(escape).collect()
}

/// Calls `action` with each text and the name of its field. In `{name, value}` that is the name.
fn visit(object: &mut Map<String, Value>, action: &mut impl FnMut(&str, &mut String)) {
    let label = object.get("name").and_then(Value::as_str).map(str::to_owned);
    for (key, value) in object {
        let field = label.as_deref().filter(|_| key == "value").unwrap_or(key);
        visit_value(field, value, action);
    }
}

fn visit_value(field: &str, value: &mut Value, action: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => action(field, text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_value(field, item, action)),
        Value::Object(object) => visit(object, action),
        _ => {}
    }
}

#[cfg(test)]
mod tests;
