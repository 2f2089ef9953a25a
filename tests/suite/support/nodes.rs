//! Small workflows, built as JSON.

use flowright::catalog::Catalog;
use serde_json::{Value, json};

/// A node of one of n8n's own types, at its latest version.
pub fn node(name: &str, short_type: &str, parameters: Value) -> Value {
    let packages = [flowright::catalog::BASE_PACKAGE, flowright::catalog::AI_PACKAGE];
    let found =
        packages.iter().find_map(|it| Catalog::builtin().node(&format!("{it}.{short_type}")));
    let node_type = found.unwrap();
    let bare = flowright::workflow::Node::new(name, node_type.name(), node_type.latest().0);
    with(json!(bare), "parameters", parameters)
}

pub fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// A webhook named Start, and then these nodes in a row.
pub fn chain(nodes: impl IntoIterator<Item = Value>) -> Value {
    let start = node("Start", "webhook", json!({"httpMethod": "POST", "path": "start"}));
    let nodes: Vec<_> = [start].into_iter().chain(nodes).collect();
    let mut workflow = json!({"name": "Sample", "nodes": nodes, "connections": {}, "settings": {"executionOrder": "v1"}});
    for pair in nodes.windows(2) {
        let [from, to] = [0, 1].map(|at| pair[at]["name"].as_str().unwrap());
        workflow = connect(workflow, (from, 0), "main", (to, 0));
    }
    workflow
}

/// Adds a node that is connected to nothing.
pub fn add(mut workflow: Value, node: Value) -> Value {
    workflow["nodes"].as_array_mut().unwrap().push(node);
    workflow
}

pub fn connect(
    mut workflow: Value,
    (from, output): (&str, usize),
    kind: &str,
    (to, input): (&str, usize),
) -> Value {
    let mut outputs = workflow["connections"][from][kind].as_array().cloned().unwrap_or_default();
    outputs.resize(outputs.len().max(output + 1), json!([]));
    outputs[output].as_array_mut().unwrap().push(json!({"node": to, "type": kind, "index": input}));
    workflow["connections"][from][kind] = outputs.into();
    workflow
}

/// A Set node with the one text field `value`.
pub fn set(name: &str, value: &str) -> Value {
    let assignments = json!([{"name": "value", "value": value, "type": "string"}]);
    node(name, "set", json!({"assignments": {"assignments": assignments}}))
}

pub fn code(name: &str, mode: &str, source: &str) -> Value {
    node(name, "code", json!({"mode": mode, "jsCode": source}))
}

pub fn condition(name: &str, left: &str, operator: Value, right: Value) -> Value {
    let conditions = json!([{"leftValue": left, "operator": operator, "rightValue": right}]);
    node(name, "if", json!({"conditions": {"combinator": "and", "conditions": conditions}}))
}

/// A webhook, then an agent named Agent with a model attached.
pub fn agent(parameters: Value) -> Value {
    let workflow = chain([node("Agent", "agent", parameters)]);
    let workflow = add(workflow, node("Model", "lmChatOpenAi", json!({})));
    connect(workflow, ("Model", 0), "ai_languageModel", ("Agent", 0))
}
