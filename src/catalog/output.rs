//! The fields of the items that a node yields.

use super::display::same;
use super::{NodeType, Parameters, is_default};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Always an object.
    pub fields: Shape,
    /// No other field can appear at the top level. Deeper levels are never known in full.
    #[serde(default, skip_serializing_if = "is_default")]
    pub complete: bool,
}

/// Written as `"string"`, `["string"]` or `{"name": "string"}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub enum Shape {
    Any,
    String,
    Number,
    Boolean,
    List(Box<Shape>),
    /// Empty when its keys are the user's own, as those of a webhook's body.
    Object(IndexMap<String, Shape>),
}

/// What a node yields while some of its parameters have these values.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Rule {
    /// The lowest version that it holds for.
    #[serde(default)]
    pub since: f64,
    /// By parameter path; null stands for one that is not set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Parameters,
    #[serde(flatten)]
    pub output: Output,
}

/// Our own rules, by full type name. n8n has schemas for hardly any trigger.
static WRITTEN: LazyLock<HashMap<String, Vec<Rule>>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../catalog/outputs.json")).unwrap_or_default()
});

/// The first of our own rules that fits, or else the sampled one that is nearest in version.
pub(super) fn find<'a>(
    node: &NodeType,
    sampled: &'a [Rule],
    version: f64,
    parameters: &Parameters,
) -> Option<&'a Output> {
    let written = WRITTEN.get(node.plain_name()).map(Vec::as_slice).unwrap_or_default();
    if written.is_empty() && sampled.is_empty() {
        return None;
    }
    let resolved = node.running(version)?.resolve(parameters, version);
    let fits = |rule: &&Rule| {
        rule.when
            .iter()
            .all(|(path, value)| same(resolved.get(path).unwrap_or(&Value::Null), value))
    };
    let reached = |rule: &&Rule| rule.since <= version;
    let same_major = |rule: &&Rule| rule.since.trunc() == version.trunc();
    (written.iter().filter(reached).find(fits))
        .or_else(|| sampled.iter().rev().filter(reached).find(fits))
        .or_else(|| sampled.iter().filter(same_major).find(fits))
        .map(|rule| &rule.output)
}

impl Shape {
    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object(fields) => fields.get(name),
            _ => None,
        }
    }

    /// The known fields of an object.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = match self {
            Self::Object(fields) => Some(fields),
            _ => None,
        };
        fields.into_iter().flatten().map(|(name, shape)| (name.as_str(), shape))
    }

    /// Every known field as a path such as `message.chat.id`, shallowest first. Lists are not entered.
    pub fn paths(&self) -> Vec<(String, &Self)> {
        let mut paths: Vec<_> = self.fields().map(|(name, it)| (name.to_owned(), it)).collect();
        let mut next = 0;
        while let Some((parent, shape)) = paths.get(next).cloned() {
            paths.extend(shape.fields().map(|(name, it)| (format!("{parent}.{name}"), it)));
            next += 1;
        }
        paths
    }
}

impl From<Value> for Shape {
    fn from(value: Value) -> Self {
        match value {
            Value::Object(fields) => {
                Self::Object(fields.into_iter().map(|(name, it)| (name, it.into())).collect())
            }
            Value::Array(mut items) => Self::List(Box::new(items.pop().unwrap_or_default().into())),
            _ => match value.as_str() {
                Some("string") => Self::String,
                Some("number" | "integer") => Self::Number,
                Some("boolean") => Self::Boolean,
                _ => Self::Any,
            },
        }
    }
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Any => "any".into(),
            Shape::String => "string".into(),
            Shape::Number => "number".into(),
            Shape::Boolean => "boolean".into(),
            Shape::List(item) => Self::Array(vec![(*item).into()]),
            Shape::Object(fields) => fields.into_iter().collect(),
        }
    }
}
