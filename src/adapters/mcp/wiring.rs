//! Steps in n8n's own form, joined by numbered connections. Their parameters are taken as they are.

use super::Failure;
use super::reference::node_type;
use crate::catalog::Catalog;
use crate::plan::MAX_STEPS;
use crate::workflow::compile::outputs;
use crate::workflow::{Edge, MAIN, Node, Parameters, Workflow, layout};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Map;
use std::collections::HashSet;

/// More than any node has.
const MOST_PORTS: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NativeStep {
    #[serde(alias = "type")]
    n8n_type: String,
    #[serde(alias = "name")]
    label: Option<String>,
    #[serde(default)]
    parameters: Parameters,
    type_version: Option<f64>,
    /// What connections call it. By default, its place in the list.
    index: Option<usize>,
    /// The catalog knows a node's role, and credentials are bound at the deploy.
    #[serde(rename = "role")]
    _role: Option<IgnoredAny>,
    #[serde(rename = "credentials")]
    _credentials: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Connection {
    from: usize,
    to: usize,
    #[serde(default)]
    from_output: usize,
    #[serde(default)]
    to_input: usize,
    /// By default, what the source supplies.
    #[serde(rename = "type")]
    kind: Option<String>,
}

pub fn assemble(
    name: String,
    steps: Vec<NativeStep>,
    mut connections: Vec<Connection>,
    catalog: &Catalog,
) -> Result<Workflow, Failure> {
    if steps.len() > MAX_STEPS {
        return Err(format!("a plan has at most {MAX_STEPS} steps").into());
    }
    let indices: Vec<_> = steps.iter().enumerate().map(|(at, it)| it.index.unwrap_or(at)).collect();
    if indices.iter().collect::<HashSet<_>>().len() < indices.len() {
        return Err("two steps have the same `index`".into());
    }
    let settings = Map::from_iter([("executionOrder".into(), "v1".into())]);
    let mut workflow = Workflow { name, settings, ..Workflow::default() };
    for step in steps {
        workflow.nodes.push(node(step, &workflow, catalog)?);
    }
    if connections.is_empty() {
        let link = |from, to| Connection { from, to, from_output: 0, to_input: 0, kind: None };
        connections = indices.windows(2).map(|pair| link(pair[0], pair[1])).collect();
    }
    let nodes = workflow.nodes.clone();
    for (at, Connection { from, to, from_output, to_input, kind }) in
        connections.into_iter().enumerate()
    {
        let step = |index| {
            let found = indices.iter().position(|known| *known == index).map(|at| &nodes[at]);
            found.ok_or(format!("connections[{at}]: there is no step {index}, only {indices:?}"))
        };
        let (from, to) = (step(from)?, step(to)?);
        if from_output.max(to_input) >= MOST_PORTS {
            return Err(format!("connections[{at}]: no node has that many ports").into());
        }
        let kind = kind.or_else(|| outputs::supplied(from, catalog));
        let (kind, output, input) = (kind.as_deref().unwrap_or(MAIN), from_output, to_input);
        workflow.connect(Edge { from: &from.name, kind, output, to: &to.name, input });
    }
    layout::place(&mut workflow, &nodes.into_iter().map(|node| node.name).collect());
    Ok(workflow)
}

fn node(step: NativeStep, workflow: &Workflow, catalog: &Catalog) -> Result<Node, Failure> {
    let node_type = node_type(&step.n8n_type, catalog)?;
    let (latest, definition) = node_type.latest();
    let name = step.label.unwrap_or_else(|| {
        let usual = node_type.display_name();
        let numbered = (2..).map(|number| format!("{usual} {number}"));
        let mut names = [usual.to_owned()].into_iter().chain(numbered);
        names.find(|name| workflow.node(name).is_none()).unwrap_or_default()
    });
    let mut node = Node::new(name, node_type.name(), step.type_version.unwrap_or(latest));
    node.parameters = step.parameters;
    for key in ["id"].into_iter().chain(definition.webhooks.then_some("webhookId")) {
        node.rest.insert(key.into(), uuid::Uuid::new_v4().to_string().into());
    }
    Ok(node)
}
