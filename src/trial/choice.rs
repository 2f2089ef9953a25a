//! Chooses values that make conditions hold or fail.

use super::flow::{Op, Place, Test};
use super::number;
use indexmap::IndexMap;
use serde_json::{Value, json};
use std::cmp::Ordering;

/// No sample text or list is made longer.
const LONGEST: usize = 300;
const EARLY: &str = "2001-02-03T09:30:00Z";
const LATE: &str = "2099-02-03T09:30:00Z";

/// What must be true, or false, of the data at each place.
#[derive(Debug, Clone, Default)]
pub struct Demands(IndexMap<Place, Vec<(Op, bool)>>);

impl Demands {
    /// Adds what gives `test` this result. If that cannot be had, nothing changes.
    pub fn require(&mut self, test: &Test, result: bool) -> bool {
        let before = self.clone();
        let is_met = match test {
            Test::Unknown => true,
            Test::Fixed(fixed) => *fixed == result,
            Test::Not(inner) => self.require(inner, !result),
            Test::Roughly(ways) => self.require(&ways[usize::from(!result)], true),
            Test::All(tests) if result => tests.iter().all(|it| self.require(it, true)),
            Test::All(tests) => {
                let (clear, vague): (Vec<_>, _) = tests.iter().partition(|it| it.is_clear());
                clear.into_iter().chain(vague).any(|it| self.require(it, false))
            }
            Test::Is(places, op) => places.iter().all(|place| {
                self.0.entry(place.clone()).or_default().push((op.clone(), result));
                self.choose(place, Value::Null).is_some()
            }),
        };
        if !is_met {
            *self = before;
        }
        is_met
    }

    /// The value nearest to `usual` that meets the demands. Null means that it is left out.
    pub fn choose(&self, place: &Place, usual: Value) -> Option<Value> {
        let Some(demands) = self.0.get(place) else { return Some(usual) };
        let mut candidates = vec![usual.clone()];
        demands.iter().for_each(|(op, _)| candidates.extend(near(op, &usual)));
        candidates.push(composed(demands).into());
        let others = json!(["other", 1, true, ["other"], "", 0, false, [], {}, null]);
        candidates.extend(others.as_array().into_iter().flatten().cloned());
        let kind = std::mem::discriminant(&usual);
        candidates.sort_by_key(|value| std::mem::discriminant(value) != kind);
        // A query turns 0 and false into text, which counts as true.
        if demands.contains(&(Op::Truthy, false)) && !usual.is_string() {
            candidates.insert(0, Value::Null);
        }
        candidates.into_iter().find(|it| demands.iter().all(|(op, want)| holds(op, it) == *want))
    }

    /// Whether a condition has a say in the data at or above this place.
    pub fn steers(&self, place: &Place) -> bool {
        self.0.keys().any(|it| it.origin == place.origin && place.path.starts_with(&it.path))
    }
}

/// Values on both sides of a test.
fn near(op: &Op, usual: &Value) -> Vec<Value> {
    let text = usual.as_str().unwrap_or("sample");
    match op {
        Op::Equals(Value::Number(n))
        | Op::Above(Value::Number(n))
        | Op::Below(Value::Number(n)) => {
            let n = n.as_f64().unwrap_or_default();
            [n.floor() + 1.0, n.ceil() - 1.0, n, n + 0.5, n - 0.5, n * 1.01].map(number).into()
        }
        Op::Above(_) | Op::Below(_) => vec![EARLY.into(), LATE.into()],
        Op::Equals(value) => vec![value.clone()],
        Op::Contains(Value::String(part)) => {
            let words = [format!("{text} {part}"), format!("one{part}two")];
            let is_word = part.chars().all(char::is_alphanumeric);
            vec![words[usize::from(!is_word)].clone().into(), json!([part])]
        }
        Op::Contains(element) => vec![json!([element])],
        Op::Matches(pattern) => {
            let words = pattern.split('|').next().unwrap_or_default();
            let word: String = words.chars().filter(|it| !"/^$()\\".contains(*it)).collect();
            [&word, "ada@example.com", "12345", "https://example.com", "ABC"]
                .map(Value::from)
                .into()
        }
        Op::LongerThan(length) if *length < LONGEST => {
            let element = usual.get(0).cloned().unwrap_or("sample".into());
            let sized = |n: usize| [json!("x".repeat(n)), vec![element.clone(); n].into()];
            [sized(length + 1), sized(*length)].concat()
        }
        _ => Vec::new(),
    }
}

/// A text with every beginning, part and ending that is asked for.
fn composed(demands: &[(Op, bool)]) -> String {
    let mut parts: Vec<_> = (demands.iter().filter(|(_, wanted)| *wanted))
        .filter_map(|(op, _)| match op {
            Op::StartsWith(text) => Some((0, text.as_str())),
            Op::Contains(part) => Some((2, part.as_str()?)),
            Op::EndsWith(text) => Some((3, text.as_str())),
            _ => None,
        })
        .chain([(1, "sample")])
        .collect();
    parts.sort();
    parts.into_iter().map(|(_, text)| text).collect()
}

fn holds(op: &Op, value: &Value) -> bool {
    let length = match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(fields) => Some(fields.len()),
        _ => None,
    };
    let order = |other: &Value| match (value, other) {
        (Value::String(text), Value::String(other)) => Some(text.cmp(other)),
        _ => value.as_f64()?.partial_cmp(&other.as_f64()?),
    };
    let text = value.as_str();
    match op {
        Op::Exists => !value.is_null(),
        Op::Truthy => !(value.is_null() || value == false || value == "" || value == 0.0),
        Op::Filled => !value.is_null() && length != Some(0),
        Op::Equals(other) => value == other || order(other) == Some(Ordering::Equal),
        Op::Above(other) => order(other) == Some(Ordering::Greater),
        Op::Below(other) => order(other) == Some(Ordering::Less),
        Op::Contains(part) => match value {
            Value::Array(items) => items.contains(part),
            _ => text.zip(part.as_str()).is_some_and(|(text, part)| text.contains(part)),
        },
        Op::StartsWith(start) => text.is_some_and(|text| text.starts_with(start)),
        Op::EndsWith(end) => text.is_some_and(|text| text.ends_with(end)),
        Op::Matches(pattern) => {
            let bare = pattern.strip_prefix('/').and_then(|it| Some(it.rsplit_once('/')?.0));
            let regex = regex::Regex::new(bare.unwrap_or(pattern)).ok();
            regex.zip(text).is_some_and(|(regex, text)| regex.is_match(text))
        }
        Op::LongerThan(least) => length.is_some_and(|length| length > *least),
    }
}
