//! What a model is shown of a failed run.
//!
//! Anyone who can call a workflow, or answer it, can write into its data. So the model gets the
//! data's shape, with only such values as are too short to hold an instruction or an address.

use super::{Breakdown, Cause};
use crate::message::shortened;
use crate::redact::{Secrets, scrub_json};
use regex::Regex;
use serde_json::{Map, Value};
use std::sync::LazyLock;

const MOST_STEPS: usize = 6;
const STEP_CHARS: usize = 900;
const ERROR_CHARS: usize = 300;
const MOST_FIELDS: usize = 30;
const DEEPEST: usize = 6;
const LONGEST_WORD: usize = 32;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\S*(://|@)\S*").expect("the pattern is valid"));

pub fn of(breakdown: &Breakdown, run_data: &Value, secrets: &Secrets) -> String {
    let error = shortened(&ADDRESS.replace_all(&breakdown.message, "<address>"), ERROR_CHARS);
    let mut lines = vec![match breakdown.step.as_deref() {
        _ if breakdown.cause == Cause::TooSlow => "The run reached its time limit.".to_owned(),
        Some(step) => format!("Step {} failed: {}", Value::from(step), Value::from(error)),
        None => format!("The run failed: {}", Value::from(error)),
    }];
    let steps = run_data.as_object().into_iter().flatten();
    let outputs: Vec<_> =
        steps.filter_map(|(name, runs)| Some((name, first_item(runs)?))).collect();
    // The trigger, and the steps nearest to the failure.
    let skipped = outputs.len().saturating_sub(MOST_STEPS);
    for (name, item) in outputs.iter().take(1).chain(outputs.iter().skip(1 + skipped)) {
        let mut item = (*item).clone();
        item.shift_remove("headers");
        scrub_json(&mut item);
        let shape =
            shortened(&secrets.scrub(&shape(&item.into(), DEEPEST).to_string()), STEP_CHARS);
        lines.push(format!("Step {} gave: {shape}", Value::from(name.as_str())));
    }
    lines.join("\n")
}

fn first_item(runs: &Value) -> Option<&Map<String, Value>> {
    let outputs = runs.as_array()?.last()?["data"]["main"].as_array()?;
    outputs.iter().find_map(|items| items[0]["json"].as_object())
}

fn shape(value: &Value, depth: usize) -> Value {
    match value {
        Value::String(text) if is_harmless(text, 1) => value.clone(),
        Value::String(_) => "<text>".into(),
        Value::Array(_) | Value::Object(_) if depth == 0 => "<more>".into(),
        Value::Array(items) => items.iter().take(1).map(|item| shape(item, depth - 1)).collect(),
        Value::Object(fields) => {
            let named = fields.iter().filter(|(name, _)| is_harmless(name, 4)).take(MOST_FIELDS);
            named.map(|(name, value)| (name.clone(), shape(value, depth - 1))).collect()
        }
        _ => value.clone(),
    }
}

fn is_harmless(text: &str, words: usize) -> bool {
    text.chars().count() <= LONGEST_WORD
        && text.split_whitespace().count() <= words
        && !ADDRESS.is_match(text)
}
