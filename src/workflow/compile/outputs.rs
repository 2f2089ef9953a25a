//! The names by which a plan knows a step's outputs.

use super::blocks::{LOOP, SWITCH};
use crate::catalog::{Catalog, Port, Resolved};
use crate::diagnostic::Diagnostic;
use crate::workflow::{MAIN, Node};
use serde_json::json;

/// In order. An output with no name of its own goes by its index.
pub fn names(node: &Node, catalog: &Catalog) -> Vec<String> {
    let ports = ports(node, catalog, |resolved| resolved.outputs().map(Vec::from));
    let mut names: Vec<_> = match ports {
        Some(ports) => ports.into_iter().filter(|it| it.kind == MAIN).map(|it| it.name).collect(),
        None => vec![String::new()],
    };
    for (index, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
        *name = index.to_string();
    }
    if node.type_name == LOOP && names.len() == 2 {
        names[1] = "each".into();
    }
    if let Some(last) = names.last_mut().filter(|_| has_fallback(node)) {
        *last = "else".into();
    }
    names.extend(node.has_error_output().then(|| "error".into()));
    names
}

/// The output that a plan means when it names none.
pub fn usual(node: &Node, catalog: &Catalog) -> usize {
    names(node, catalog).iter().position(|name| name == "each").unwrap_or(0)
}

/// The index of the named output. `error` and a switch's `else` exist once they are asked for.
pub fn open(node: &mut Node, name: &str, catalog: &Catalog) -> Result<usize, Diagnostic> {
    let find = |node: &Node| {
        let names = names(node, catalog);
        let by_index = name.parse().ok().filter(|&index: &usize| index < names.len());
        names.iter().position(|known| known.eq_ignore_ascii_case(name)).or(by_index)
    };
    if let Some(index) = find(node) {
        return Ok(index);
    }
    if name == "error" {
        node.rest.insert("onError".into(), "continueErrorOutput".into());
    } else if name == "else" && node.type_name == SWITCH && !node.has_error_output() {
        let options = node.parameters.entry("options").or_insert(json!({}));
        if let Some(options) = options.as_object_mut() {
            options.insert("fallbackOutput".into(), "extra".into());
        }
    }
    find(node).ok_or_else(|| {
        let mut known = names(node, catalog);
        known.extend((node.type_name == SWITCH && !has_fallback(node)).then(|| "else".into()));
        known.extend((!node.has_error_output()).then(|| "error".into()));
        let message = format!("`{}` has no output `{name}`, only: {}", node.name, known.join(", "));
        Diagnostic::error("unknown-output", message).offering(known)
    })
}

/// What a sub-node supplies, such as `ai_tool`. `None` for a step that handles items.
pub fn supplied(node: &Node, catalog: &Catalog) -> Option<String> {
    let ports = ports(node, catalog, |resolved| resolved.outputs().map(Vec::from))?;
    ports.first().filter(|_| ports.iter().all(|it| it.kind != MAIN)).map(|it| it.kind.clone())
}

pub fn inputs(node: &Node, catalog: &Catalog) -> Option<Vec<Port>> {
    ports(node, catalog, |resolved| resolved.inputs().map(Vec::from))
}

fn ports(
    node: &Node,
    catalog: &Catalog,
    side: impl Fn(&Resolved<'_>) -> Option<Vec<Port>>,
) -> Option<Vec<Port>> {
    let definition = catalog.node(&node.type_name)?.running(node.version())?;
    side(&definition.resolve(&node.parameters, node.version()))
}

fn has_fallback(node: &Node) -> bool {
    let options = node.parameters.get("options");
    node.type_name == SWITCH && options.is_some_and(|it| it["fallbackOutput"] == "extra")
}
