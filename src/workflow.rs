//! An n8n workflow. Keys that we do not understand are kept as they came.

pub mod check;
pub mod compile;
pub mod describe;
pub mod diagram;
pub mod diff;
pub mod edit;
mod graph;
pub mod layout;
pub mod read;
pub mod schedule;
pub mod script;
mod texts;

pub use crate::catalog::MAIN;
pub use graph::{Graph, Wire};
pub use texts::{strings, strings_mut};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

pub type Parameters = Map<String, Value>;

/// Source node, then connection kind, then output index, then the targets of that output.
pub type Connections = IndexMap<String, IndexMap<String, Vec<Option<Vec<Target>>>>>;

/// The longest name that n8n takes.
pub const MAX_NAME_CHARS: usize = 128;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    #[serde(default)]
    pub name: String,
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub connections: Connections,
    #[serde(default)]
    pub settings: Map<String, Value>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub type_version: Number,
    pub position: [Number; 2],
    #[serde(default)]
    pub parameters: Parameters,
    /// `id`, `webhookId`, `credentials`, `onError`, `disabled` and whatever else n8n stores.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub node: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub index: usize,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

/// One connection, flattened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge<'a> {
    pub from: &'a str,
    pub kind: &'a str,
    pub output: usize,
    pub to: &'a str,
    pub input: usize,
}

impl Workflow {
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    pub fn node_mut(&mut self, name: &str) -> Option<&mut Node> {
        self.nodes.iter_mut().find(|node| node.name == name)
    }

    pub fn timezone(&self) -> Option<&str> {
        let zone = self.settings.get("timezone")?.as_str()?;
        (!matches!(zone, "" | "DEFAULT")).then_some(zone)
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge<'_>> {
        self.connections.iter().flat_map(|(from, kinds)| {
            kinds.iter().flat_map(move |(kind, outputs)| {
                outputs.iter().enumerate().flat_map(move |(output, targets)| {
                    targets.iter().flatten().map(move |target| Edge {
                        from,
                        kind,
                        output,
                        to: &target.node,
                        input: target.index,
                    })
                })
            })
        })
    }

    /// Adds an edge, unless it is there already.
    pub fn connect(&mut self, edge: Edge<'_>) {
        let kinds = self.connections.entry(edge.from.to_owned()).or_default();
        let outputs = kinds.entry(edge.kind.to_owned()).or_default();
        if outputs.len() <= edge.output {
            outputs.resize(edge.output + 1, Some(Vec::new()));
        }
        let targets = outputs[edge.output].get_or_insert_default();
        if !targets.iter().any(|target| target.node == edge.to && target.index == edge.input) {
            let (node, kind) = (edge.to.to_owned(), edge.kind.to_owned());
            targets.push(Target { node, kind, index: edge.input, rest: Map::new() });
        }
    }

    /// Removes the edges that `unwanted` picks. Output indices stay as they were.
    pub fn disconnect(&mut self, unwanted: impl Fn(Edge<'_>) -> bool) {
        for (from, kinds) in &mut self.connections {
            for (kind, outputs) in kinds {
                for (output, targets) in outputs.iter_mut().enumerate() {
                    let Some(targets) = targets else { continue };
                    targets.retain(|target| {
                        !unwanted(Edge {
                            from,
                            kind,
                            output,
                            to: &target.node,
                            input: target.index,
                        })
                    });
                }
            }
        }
    }
}

impl Node {
    pub fn new(name: impl Into<String>, type_name: impl Into<String>, version: f64) -> Self {
        let whole = version.fract() == 0.0;
        Self {
            name: name.into(),
            type_name: type_name.into(),
            type_version: Number::from_f64(version)
                .filter(|_| !whole)
                .unwrap_or_else(|| Number::from(version as u64)),
            position: [0.into(), 0.into()],
            parameters: Parameters::new(),
            rest: Map::new(),
        }
    }

    pub fn id(&self) -> Option<&str> {
        self.rest.get("id")?.as_str()
    }

    pub fn version(&self) -> f64 {
        self.type_version.as_f64().unwrap_or(1.0)
    }

    /// The type without its package: `slack` for `n8n-nodes-base.slack`.
    pub fn short_type(&self) -> &str {
        self.type_name.rsplit('.').next().unwrap_or_default()
    }

    pub fn is_disabled(&self) -> bool {
        self.rest.get("disabled") == Some(&Value::Bool(true))
    }

    /// Whether failed items leave by an extra, last output.
    pub fn has_error_output(&self) -> bool {
        self.rest.get("onError").and_then(Value::as_str) == Some("continueErrorOutput")
    }
}

/// A count or an index. To n8n, as to JavaScript, `1.0` is one.
fn whole_number(number: &Number) -> Option<u64> {
    number.as_f64().filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as u64)
}

/// The type of a JSON value, as messages name it.
fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
