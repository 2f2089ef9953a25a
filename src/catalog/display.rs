//! The conditions under which n8n shows a parameter. One that is not shown is dropped before a run.

use super::{Definition, is_default};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::cmp::Ordering;

/// A key is a sibling's name, a `/path` from the top of the node, `@version`, `@tool` or
/// `@feature`. Its tests are plain values or `{"_cnd": {operator: operand}}`, and one must pass.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Display {
    /// Shown only if all of these hold.
    #[serde(skip_serializing_if = "is_default")]
    pub show: IndexMap<String, Vec<Value>>,
    /// Hidden if any of these holds.
    #[serde(skip_serializing_if = "is_default")]
    pub hide: IndexMap<String, Vec<Value>>,
}

/// The node that a condition is asked about.
#[derive(Debug, Clone, Copy)]
pub(super) struct Subject<'a> {
    pub definition: &'a Definition,
    pub version: f64,
}

impl Display {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.show.keys().chain(self.hide.keys()).map(String::as_str)
    }

    /// Whether the conditions on the node's version and kind hold, whatever the parameters are.
    pub fn is_possible(&self, definition: &Definition, version: f64) -> bool {
        let subject = Subject { definition, version };
        let verdict = |(key, tests): (&String, &Vec<Value>)| {
            subject.fact(key).map(|fact| passes(tests, as_list(&fact)))
        };
        self.show.iter().all(|condition| verdict(condition) != Some(false))
            && self.hide.iter().all(|condition| verdict(condition) != Some(true))
    }

    pub(super) fn holds<'v>(
        &self,
        subject: Subject<'_>,
        parameter: impl Fn(&str) -> Option<&'v Value>,
    ) -> bool {
        let value = |key: &str| match subject.fact(key) {
            Some(fact) => Cow::Owned(fact),
            None => Cow::Borrowed(parameter(key).map_or(&Value::Null, locator_value)),
        };
        for (key, tests) in &self.show {
            let value = value(key);
            let actual = as_list(&value);
            // An expression could come out as anything, so n8n stops asking and shows it.
            if actual.iter().filter_map(Value::as_str).any(|text| text.starts_with('=')) {
                return true;
            }
            if !passes(tests, actual) {
                return false;
            }
        }
        !self.hide.iter().any(|(key, tests)| {
            let value = value(key);
            let actual = as_list(&value);
            !actual.is_empty() && passes(tests, actual)
        })
    }
}

impl Subject<'_> {
    fn fact(self, key: &str) -> Option<Value> {
        Some(match key.strip_prefix('@')? {
            "version" => self.version.into(),
            "tool" => self.definition.type_name.ends_with("Tool").into(),
            "feature" => (self.definition.features.iter())
                .filter(|(_, tests)| passes(tests, &[self.version.into()]))
                .map(|(name, _)| name.as_str())
                .collect(),
            _ => Value::Null,
        })
    }
}

/// Equality as JavaScript has it, where `1` and `1.0` are one number.
pub(super) fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        _ => left == right,
    }
}

fn locator_value(value: &Value) -> &Value {
    match value.get("__rl") {
        Some(Value::Bool(true)) => &value["value"],
        _ => value,
    }
}

fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn passes(tests: &[Value], actual: &[Value]) -> bool {
    tests.iter().any(|test| {
        match test.get("_cnd").and_then(Value::as_object).and_then(|test| test.iter().next()) {
            Some((operator, _)) if actual.is_empty() => operator == "not",
            Some((operator, operand)) => {
                actual.iter().all(|value| compares(value, operator, operand))
            }
            None => actual.iter().any(|value| same(value, test)),
        }
    })
}

fn compares(value: &Value, operator: &str, operand: &Value) -> bool {
    let order = |bound: &Value| {
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
        number.partial_cmp(&bound.as_f64()?)
    };
    let texts = value.as_str().zip(operand.as_str());
    match operator {
        "eq" => same(value, operand),
        "not" => !same(value, operand),
        "gt" => order(operand).is_some_and(Ordering::is_gt),
        "gte" => order(operand).is_some_and(Ordering::is_ge),
        "lt" => order(operand).is_some_and(Ordering::is_lt),
        "lte" => order(operand).is_some_and(Ordering::is_le),
        "between" => {
            compares(value, "gte", &operand["from"]) && compares(value, "lte", &operand["to"])
        }
        "includes" => texts.is_some_and(|(text, part)| text.contains(part)),
        "startsWith" => texts.is_some_and(|(text, part)| text.starts_with(part)),
        "endsWith" => texts.is_some_and(|(text, part)| text.ends_with(part)),
        "regex" => texts.is_some_and(|(text, pattern)| {
            regress::Regex::new(pattern).is_ok_and(|regex| regex.find(text).is_some())
        }),
        "exists" => !value.is_null() && value != "",
        _ => false,
    }
}
