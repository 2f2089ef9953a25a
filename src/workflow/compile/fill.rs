//! Makes a node for an operation, and fills in its arguments.

use super::bind::Binder;
use super::blocks::{Block, HTTP, Lowering};
use super::expression::braced;
use super::habits;
use super::scope::Scope;
use super::slots::Job;
use crate::catalog::{Catalog, Operation, Parameters};
use crate::diagnostic::Diagnostic;
use crate::plan::Args;
use crate::workflow::{Node, Workflow, strings};
use serde_json::json;
use uuid::Uuid;

/// A node with no arguments yet, named after what it does.
pub fn blank(op: &str, as_tool: bool, catalog: &Catalog) -> Result<Node, Diagnostic> {
    let block = Block::named(op);
    let operation = match block {
        Some(block) => catalog.node(block.type_name).and_then(|it| it.default_operation()),
        None => catalog.operation(op),
    };
    let mut operation = operation.ok_or_else(|| unknown_operation(op, catalog))?;
    let tool_id =
        operation.id.replacen(operation.node_id(), &format!("{}Tool", operation.node_id()), 1);
    if as_tool && let Some(tool) = catalog.operation(&tool_id) {
        operation = tool;
    }
    let node_type =
        catalog.node(&operation.type_name).ok_or_else(|| unknown_operation(op, catalog))?;
    let label = block.map_or(node_type.display_name(), |block| block.label);
    let mut node = Node::new(label, &operation.type_name, operation.version);
    node.rest.insert("id".into(), Uuid::new_v4().to_string().into());
    if node_type.latest().1.webhooks {
        node.rest.insert("webhookId".into(), Uuid::new_v4().to_string().into());
    }
    match block {
        Some(block) if block.op == "chat.send" => {
            node.parameters.insert("url".into(), crate::plan::DELIVERY_PLACEHOLDER.into());
        }
        Some(_) => {}
        None => node.parameters = operation.selectors.clone(),
    }
    Ok(node)
}

/// The operation that a node is set to.
pub fn operation_of<'c>(node: &Node, catalog: &'c Catalog) -> Option<&'c Operation> {
    let definition = catalog.node(&node.type_name)?.running(node.version())?;
    let resolved = definition.resolve(&node.parameters, node.version());
    let chosen = |name: &str| resolved.get(name).or(node.parameters.get(name));
    let mut operations = catalog.operations(&node.type_name).iter();
    operations.find(|it| it.selectors.iter().all(|(name, value)| chosen(name) == Some(value)))
}

/// Gives the named step its arguments. It must already be connected, so that it can see its fields.
pub fn fill(
    workflow: &mut Workflow,
    catalog: &Catalog,
    step: &str,
    mut args: Args,
    is_new: bool,
) -> Vec<Diagnostic> {
    let scope = Scope::of(workflow, catalog, step);
    let Workflow { nodes, settings, .. } = workflow;
    let Some(node) = nodes.iter_mut().find(|node| node.name == step) else { return Vec::new() };
    let version = node.version();
    let Some(definition) = catalog.node(&node.type_name).and_then(|it| it.running(version)) else {
        let message =
            format!("the catalog does not have `{}`, so it cannot be changed", node.type_name);
        return vec![Diagnostic::error("unknown-operation", message)];
    };
    let block = Block::of(node);
    if block.is_none_or(|block| block.op != "set") {
        args.shift_remove("credentials");
    }
    take_node_settings(node, &mut args);
    // A block's node has modes rather than jobs, and its arguments choose among them.
    let mut selectors = match block {
        Some(_) => Parameters::new(),
        None => selectors_of(node, catalog),
    };
    args.retain(|name, value| selectors.get(name) != Some(value));
    selectors
        .retain(|name, _| !args.contains_key(name) || matches!(&**name, "resource" | "operation"));
    if let Some(block) = block {
        let parameters = &mut node.parameters;
        let mut lowering =
            Lowering { args: &mut args, parameters, settings, scope: &scope, is_new };
        if let Err(problem) = block.lower(&mut lowering) {
            return vec![problem];
        }
    }

    let job = Job { definition, version, selectors: &selectors };
    let slots = job.slots(&definition.properties);
    if is_new {
        habits::add_defaults(node, &job, &slots, &mut args);
    }
    let sql_values = match habits::parameterize_sql(&slots, &mut args, &scope) {
        Ok(values) => values,
        Err(problem) => return vec![problem],
    };
    let html = habits::html_parameters(node, &mut args);
    let binder = Binder { job, scope: &scope, html };
    let problems = binder.bind(&definition.properties, &mut node.parameters, args);
    if let Some(values) = sql_values
        && let Some(options) = node.parameters.entry("options").or_insert(json!({})).as_object_mut()
    {
        options.insert("queryReplacement".into(), braced(&values).into());
    }
    if is_new && scope.gets_many() && (scope.runs_once() || is_constant_read(node)) {
        node.rest.entry("executeOnce").or_insert(true.into());
    }
    problems
}

/// What chooses a node's job, as it is set, at whatever version.
fn selectors_of(node: &Node, catalog: &Catalog) -> Parameters {
    let of_operation = operation_of(node, catalog).map(|it| it.selectors.clone());
    of_operation.unwrap_or_else(|| {
        let mut chosen = node.parameters.clone();
        chosen.retain(|name, _| matches!(&**name, "resource" | "operation"));
        chosen
    })
}

/// Fetching the same address for every item would only repeat the answer.
fn is_constant_read(node: &Node) -> bool {
    node.type_name == HTTP
        && node.parameters.get("method").is_none_or(|method| method == "GET")
        && !node.parameters.values().flat_map(strings).any(|text| text.starts_with('='))
}

/// The arguments that any step takes.
fn take_node_settings(node: &mut Node, args: &mut Args) {
    if let Some(retries) = args.shift_remove("$retries") {
        let tries = retries.as_u64().unwrap_or(0).min(4) + 1;
        node.rest.insert("retryOnFail".into(), (tries > 1).into());
        node.rest.insert("maxTries".into(), tries.max(2).into());
    }
    for (argument, key) in [("$once", "executeOnce"), ("$off", "disabled")] {
        if let Some(value) = args.shift_remove(argument) {
            node.rest.insert(key.into(), (value == true).into());
        }
    }
}

fn unknown_operation(op: &str, catalog: &Catalog) -> Diagnostic {
    let node_id = op.split('.').next().unwrap_or_default();
    let near: Vec<&str> = match catalog.operation(node_id) {
        Some(default) => {
            let ids = catalog.operations(&default.type_name).iter().map(|it| it.id.as_str());
            crate::diagnostic::nearest(op, ids, 6)
        }
        None => {
            catalog.search(&op.replace('.', " "), 4).iter().map(|it| &*it.operation.id).collect()
        }
    };
    let message = format!("there is no operation `{op}`; the nearest are: {}", near.join(", "));
    Diagnostic::error("unknown-operation", message).offering(near)
}
