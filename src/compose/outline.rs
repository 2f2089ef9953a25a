//! A workflow as a model is shown it, to be edited.

use super::card::stems;
use crate::catalog::Catalog;
use crate::workflow::compile::{Block, HTML_ESCAPE, operation_of, outputs};
use crate::workflow::{Graph, MAIN, Node, Workflow, strings};
use serde_json::{Map, Value};
use std::collections::HashSet;

/// Beyond this, the steps least like the request are shown without their arguments.
const ARGUMENTS_CHARS: usize = 12_000;
/// Beyond this, those steps are left out, so that a workflow of any size fits a prompt.
const MAX_STEPS: usize = 200;

pub fn outline(workflow: &Workflow, catalog: &Catalog, request: &str) -> String {
    let graph = Graph::new(workflow);
    let mut room = ARGUMENTS_CHARS;
    let mut lines = Vec::new();
    let steps = by_relevance(workflow, request);
    for node in steps.iter().take(MAX_STEPS) {
        let at = graph.find(&node.name).unwrap_or_default();
        let mut arguments = arguments(node);
        match room.checked_sub(arguments.len()) {
            Some(left) => room = left,
            None => arguments = "…".into(),
        }
        let sources = graph.inputs(at).map(|wire| {
            let from = &workflow.nodes[wire.from];
            match &outputs::names(from, catalog)[..] {
                names @ [_, _, ..] if wire.output < names.len() && names[wire.output] != "0" => {
                    format!("{}.{}", from.name, names[wire.output])
                }
                _ => from.name.clone(),
            }
        });
        let hosts = graph.outgoing(at).iter().filter(|wire| wire.kind != MAIN);
        let after: Vec<_> =
            sources.chain(hosts.map(|it| workflow.nodes[it.to].name.clone())).collect();
        let after =
            if after.is_empty() { String::new() } else { format!(" after {}", Value::from(after)) };
        let off = if node.is_disabled() { " (off)" } else { "" };
        lines.push((at, format!("{:?}: {}{arguments}{after}{off}", node.name, op(node, catalog))));
    }
    lines.sort_unstable();
    let mut text = format!("Workflow {:?}", workflow.name);
    text.extend(workflow.timezone().map(|zone| format!(", timezone {zone}")));
    text.extend(lines.into_iter().map(|(_, line)| format!("\n{line}")));
    text.extend(
        steps.len().checked_sub(MAX_STEPS + 1).map(|n| format!("\nand {} more steps", n + 1)),
    );
    text
}

pub fn op<'a>(node: &'a Node, catalog: &'a Catalog) -> &'a str {
    let of_catalog = || operation_of(node, catalog).map(|operation| operation.id.as_str());
    Block::of(node).map(|block| block.op).or_else(of_catalog).unwrap_or(node.short_type())
}

pub fn arguments(node: &Node) -> String {
    let mut parameters = node.parameters.clone();
    parameters.retain(|name, _| name != "resource" && name != "operation");
    plain(parameters.into()).map_or(String::new(), |arguments| arguments.to_string())
}

/// The steps, those that share most words with the request first.
pub fn by_relevance<'w>(workflow: &'w Workflow, request: &str) -> Vec<&'w Node> {
    let wanted: HashSet<String> = stems(request).collect();
    let shared = |text: &str| stems(text).filter(|stem| wanted.contains(stem)).count();
    let mut steps: Vec<_> =
        workflow.nodes.iter().filter(|it| it.short_type() != "stickyNote").collect();
    steps.sort_by_cached_key(|node| {
        let in_values = node.parameters.values().flat_map(strings).map(shared).max();
        let named = request.contains(&node.name);
        std::cmp::Reverse((named, shared(&node.name) + shared(node.short_type()), in_values))
    });
    steps
}

/// A value without what only n8n's editor needs, or nothing if that is all there was.
fn plain(value: Value) -> Option<Value> {
    const FURNITURE: [&str; 5] =
        ["schema", "looseTypeValidation", "renameOutput", "typeValidation", "version"];
    match value {
        Value::Object(mut fields) if fields.contains_key("__rl") => plain(fields.remove("value")?),
        Value::Object(mut fields) => {
            if fields.contains_key("operator") || fields.contains_key("value") {
                fields.shift_remove("id");
            }
            fields.retain(|key, value| {
                !FURNITURE.contains(&key.as_str()) || value.is_string() && key == "schema"
            });
            let fields: Map<_, _> =
                fields.into_iter().filter_map(|(key, it)| Some((key, plain(it)?))).collect();
            (!fields.is_empty()).then(|| fields.into())
        }
        Value::Array(items) => Some(items.into_iter().filter_map(plain).collect()),
        Value::String(text) if text.is_empty() => None,
        Value::String(text) => {
            let text = text.trim_prefix('=');
            let is_escaped = text.contains(HTML_ESCAPE.1);
            let unescaped = || text.replace(HTML_ESCAPE.1, "").replace(HTML_ESCAPE.0, "");
            Some(if is_escaped { unescaped().into() } else { text.into() })
        }
        other => Some(other),
    }
}
