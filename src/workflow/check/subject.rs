//! The workflow under check, with what the catalog says about each node.

use super::code::Code;
use super::fields::Yields;
use crate::catalog::{Catalog, NodeType, Port, Resolved};
use crate::workflow::{Graph, MAIN, Node, Workflow};
use serde_json::Value;
use std::borrow::Cow;
use std::cell::OnceCell;

pub(super) struct Subject<'a> {
    pub workflow: &'a Workflow,
    pub catalog: &'a Catalog,
    pub graph: Graph<'a>,
    pub steps: Vec<Step<'a>>,
    pub yields: OnceCell<Yields<'a>>,
}

pub(super) struct Step<'a> {
    /// Its place in the workflow's nodes, and in the graph.
    pub at: usize,
    pub node: &'a Node,
    pub node_type: Option<&'a NodeType>,
    /// `None` when the type or the version is unknown.
    pub values: Option<Resolved<'a>>,
    pub inputs: Option<Cow<'a, [Port]>>,
    /// Without the error output.
    pub outputs: Option<Cow<'a, [Port]>>,
    pub is_trigger: bool,
    /// Whether a trigger leads to it. In a fragment, which has no trigger, every node counts.
    pub runs: bool,
    code: Option<Code<'a>>,
}

impl<'a> Subject<'a> {
    pub fn new(workflow: &'a Workflow, catalog: &'a Catalog) -> Self {
        let graph = Graph::new(workflow);
        let nodes = workflow.nodes.iter().enumerate();
        let mut steps: Vec<_> = nodes.map(|(at, node)| Step::new(at, node, catalog)).collect();
        if steps.iter().any(|step| step.is_trigger) {
            // A node that we do not know may be a trigger too.
            let may_start = |step: &&Step<'_>| {
                step.is_trigger || step.node_type.is_none() && graph.inputs(step.at).count() == 0
            };
            let mut starts: Vec<_> = steps.iter().filter(may_start).map(|step| step.at).collect();
            if workflow.settings.get("executionOrder").is_none_or(|order| order != "v1") {
                starts.extend(pulled_in(&graph, &graph.reachable(starts.clone())));
            }
            let reached = graph.reachable(starts);
            steps.iter_mut().for_each(|step| step.runs = reached[step.at]);
        }
        Self { workflow, catalog, graph, steps, yields: OnceCell::new() }
    }

    pub fn step(&self, name: &str) -> Option<&Step<'a>> {
        Some(&self.steps[self.graph.find(name)?])
    }

    /// The nodes of one of n8n's own types, named without its package.
    pub fn steps_of(&self, short_type: &'static str) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().filter(move |step| step.kind() == short_type)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.steps.iter().filter(|step| !step.is_note()).map(|step| step.node.name.as_str())
    }

    pub fn leads_to(&self, from: &Step<'_>, to: &Step<'_>) -> bool {
        self.graph.leads_to(from.at, to.at)
    }

    /// The nodes whose input this one sees: itself, or for a sub-node those that it serves.
    pub fn hosts(&self, step: &Step<'_>) -> Vec<&Step<'a>> {
        let (mut seen, mut hosts) = (vec![step.at], Vec::new());
        let mut next = 0;
        while let Some(&at) = seen.get(next) {
            let mut served = self.graph.outgoing(at).iter().filter(|it| it.kind != MAIN).peekable();
            if served.peek().is_none() {
                hosts.push(&self.steps[at]);
            }
            for wire in served {
                if !seen.contains(&wire.to) {
                    seen.push(wire.to);
                }
            }
            next += 1;
        }
        hosts
    }
}

impl<'a> Step<'a> {
    fn new(at: usize, node: &'a Node, catalog: &'a Catalog) -> Self {
        let node_type = catalog.node(&node.type_name);
        let definition = node_type.and_then(|known| known.running(node.version()));
        let values = definition.map(|it| it.resolve(&node.parameters, node.version()));
        let mut step = Self {
            at,
            node,
            node_type,
            inputs: values.as_ref().and_then(Resolved::inputs),
            outputs: values.as_ref().and_then(Resolved::outputs),
            values,
            is_trigger: is_trigger(node, catalog),
            runs: true,
            code: None,
        };
        step.code = Code::of(&step);
        step
    }

    /// The type without its package, for a node of n8n's own that the catalog knows; else empty.
    pub fn kind(&self) -> &'a str {
        let name = &self.node.type_name;
        let is_own = name.starts_with(crate::catalog::BASE_PACKAGE) || name.starts_with("@n8n/");
        if is_own && self.values.is_some() { self.node.short_type() } else { "" }
    }

    /// A shown value or its default, by a path such as `options.timeout`.
    pub fn get(&self, path: &str) -> Option<&'a Value> {
        self.values.as_ref()?.get(path)
    }

    pub fn text(&self, path: &str) -> Option<&'a str> {
        self.get(path)?.as_str()
    }

    pub fn entries(&self, path: &str) -> &'a [Value] {
        self.get(path).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn is_on(&self, path: &str) -> bool {
        self.get(path) == Some(&Value::Bool(true))
    }

    pub fn code(&self) -> Option<&Code<'a>> {
        self.code.as_ref()
    }

    pub fn is_note(&self) -> bool {
        self.kind() == "stickyNote"
    }

    /// Whether it only attaches to another node, as a model or a tool does.
    pub fn is_sub_node(&self) -> bool {
        self.outputs.as_ref().is_some_and(|all| !all.is_empty() && !all.iter().any(Port::is_main))
    }

    /// Whether what is wrong with its connections can matter.
    pub fn is_live(&self) -> bool {
        self.runs && !self.node.is_disabled()
    }

    /// How a message names its type: "Slack 2.2".
    pub fn label(&self) -> String {
        let name = self.node_type.map_or(self.node.short_type(), NodeType::display_name);
        format!("{name} {}", self.node.type_version)
    }
}

/// In n8n's older execution order, a node with several inputs runs whatever leads to them.
fn pulled_in(graph: &Graph<'_>, reached: &[bool]) -> Vec<usize> {
    let merges = (0..reached.len()).filter(|&at| graph.inputs(at).any(|wire| wire.input > 0));
    let merges: Vec<_> = merges.filter(|&at| reached[at]).collect();
    let feeds_one = |&at: &usize| merges.iter().any(|&merge| graph.leads_to(at, merge));
    (0..reached.len()).filter(|&at| !reached[at]).filter(feeds_one).collect()
}

pub(super) fn is_trigger(node: &Node, catalog: &Catalog) -> bool {
    match catalog.node(&node.type_name) {
        Some(known) => known.running(node.version()).unwrap_or(known.latest().1).trigger,
        None => node.type_name.ends_with("Trigger"),
    }
}
