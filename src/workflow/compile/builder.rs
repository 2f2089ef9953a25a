//! Adds steps to a workflow and wires them up.

use super::blocks::{Block, LOOP, RESPOND, WEBHOOK};
use super::fill::{blank, fill, operation_of};
use super::yields::yield_of;
use super::{Compiled, outputs};
use crate::catalog::Catalog;
use crate::diagnostic::{Diagnostic, nearest};
use crate::plan::{Args, Step};
use crate::workflow::{Edge, Graph, MAIN, Node, Workflow, layout};
use std::collections::HashSet;

const MOST_MERGE_INPUTS: usize = 10;

pub struct Builder<'c> {
    pub workflow: Workflow,
    pub catalog: &'c Catalog,
    pub diagnostics: Vec<Diagnostic>,
    /// The nodes that were added, and have no position yet.
    pub added: HashSet<String>,
    /// Whether a webhook or a response was added or removed.
    pub responses_changed: bool,
}

impl<'c> Builder<'c> {
    pub fn new(workflow: Workflow, catalog: &'c Catalog) -> Self {
        let (diagnostics, added) = Default::default();
        Self { workflow, catalog, diagnostics, added, responses_changed: false }
    }

    pub fn add_all(&mut self, steps: Vec<Step>) {
        let reserved: HashSet<_> = steps.iter().map(|step| step.name.clone()).collect();
        let mut previous = None;
        let mut sub_nodes = Vec::new();
        for step in steps {
            let name = match self.create(&step, &reserved) {
                Ok(name) => name,
                // What follows would only report the absence of this step.
                Err(problem) => return self.diagnostics.push(problem),
            };
            if self.is_sub_node(&name) {
                sub_nodes.push((name, step));
                continue;
            }
            self.wire_and_fill(&name, step, previous.as_deref());
            previous = Some(name);
        }
        // The step that a sub-node serves may come after it.
        for (name, step) in sub_nodes {
            self.wire_and_fill(&name, step, None);
        }
    }

    /// Adds a step's node, unconnected, and gives its name.
    pub fn create(
        &mut self,
        step: &Step,
        reserved: &HashSet<String>,
    ) -> Result<String, Diagnostic> {
        let as_tool = step.after.iter().any(|after| after.ends_with(".tool"));
        let mut node = blank(&step.op, as_tool, self.catalog)?;
        if self.workflow.node(&step.name).is_some() {
            let message = format!("two steps are called `{}`", step.name);
            return Err(Diagnostic::error("duplicate-name", message));
        }
        node.name = if step.name.is_empty() {
            let numbered = (2..).map(|number| format!("{} {number}", node.name));
            let mut names = [node.name.clone()].into_iter().chain(numbered);
            let is_free =
                |name: &String| !reserved.contains(name) && self.workflow.node(name).is_none();
            names.find(is_free).unwrap_or_default()
        } else {
            step.name.clone()
        };
        let name = node.name.clone();
        self.note_kind(&node);
        self.added.insert(name.clone());
        self.workflow.nodes.push(node);
        Ok(name)
    }

    pub fn wire_and_fill(&mut self, name: &str, step: Step, previous: Option<&str>) {
        match self.wire(name, &step.after, previous) {
            Ok(()) => self.fill(name, step.args, true),
            Err(problem) => self.diagnostics.push(problem.on(name).at("after")),
        }
    }

    pub fn fill(&mut self, name: &str, args: Args, is_new: bool) {
        let problems = fill(&mut self.workflow, self.catalog, name, args, is_new);
        self.diagnostics.extend(problems.into_iter().map(|problem| problem.on(name)));
    }

    /// Connects a step to those that it follows, by default `previous`.
    pub fn wire(
        &mut self,
        name: &str,
        after: &[String],
        previous: Option<&str>,
    ) -> Result<(), Diagnostic> {
        let node = self.node(name)?;
        if let Some(kind) = outputs::supplied(node, self.catalog) {
            return self.attach(name, &kind, after.first().map(String::as_str));
        }
        let inputs = outputs::inputs(node, self.catalog);
        let inputs = inputs.map_or(1, |ports| ports.iter().filter(|it| it.kind == MAIN).count());
        let is_trigger = self.catalog.node(&node.type_name).is_some_and(|it| it.is_trigger());
        let is_merge = node.short_type() == "merge";
        if is_trigger && after.is_empty() {
            return Ok(());
        }
        if inputs == 0 {
            return Err(Diagnostic::error("trigger-after-step", "a trigger cannot follow a step"));
        }
        if is_merge
            && after.len() > 2
            && let Some(node) = self.workflow.node_mut(name)
        {
            node.parameters.insert("numberInputs".into(), after.len().into());
        }
        let default = previous.filter(|_| after.is_empty());
        for (index, source) in after.iter().map(String::as_str).chain(default).enumerate() {
            let (from, output) = self.output(source, name)?;
            let input = if inputs > 1 { index } else { 0 };
            self.workflow.connect(Edge { from: &from, kind: MAIN, output, to: name, input });
        }
        Ok(())
    }

    /// The step and output index that `Step` or `Step.output` means.
    pub fn output(&mut self, source: &str, reader: &str) -> Result<(String, usize), Diagnostic> {
        let whole = self.find(source, reader).map(|step| (step, None));
        let split = source
            .match_indices('.')
            .find_map(|(at, _)| Some((self.find(&source[..at], reader)?, Some(&source[at + 1..]))));
        let (at, output) = whole.or(split).ok_or_else(|| self.unknown_step(source, reader))?;
        let node = &mut self.workflow.nodes[at];
        let index = match output {
            Some(output) => outputs::open(node, output, self.catalog)?,
            None => outputs::usual(node, self.catalog),
        };
        Ok((node.name.clone(), index))
    }

    /// A step by its name or, when the plan gave it none, the latest one of that operation.
    fn find(&self, wanted: &str, reader: &str) -> Option<usize> {
        let nodes = &self.workflow.nodes;
        let does = |node: &Node| match Block::of(node) {
            Some(block) => block.op == wanted,
            None => operation_of(node, self.catalog).is_some_and(|it| it.id == wanted),
        };
        let other = |node: &Node| node.name != reader;
        (nodes.iter().position(|node| other(node) && node.name == wanted))
            .or_else(|| {
                nodes
                    .iter()
                    .rposition(|node| other(node) && self.added.contains(&node.name) && does(node))
            })
            .or_else(|| {
                nodes.iter().position(|node| other(node) && node.name.eq_ignore_ascii_case(wanted))
            })
    }

    /// Hangs a sub-node on the step that `host` names, or else on the nearest that takes its kind.
    fn attach(&mut self, name: &str, kind: &str, host: Option<&str>) -> Result<(), Diagnostic> {
        let nodes = &self.workflow.nodes;
        let takes = |at: &usize| {
            let has_parser_switch =
                kind == "ai_outputParser" && self.has_parser_switch(&nodes[*at]);
            let inputs = outputs::inputs(&nodes[*at], self.catalog).unwrap_or_default();
            has_parser_switch || inputs.iter().any(|port| port.kind == kind)
        };
        let own = nodes.iter().position(|node| node.name == name).unwrap_or_default();
        let named = host.and_then(|host| {
            self.find(host, name).or_else(|| self.find(host.rsplit_once('.')?.0, name))
        });
        let mut candidates = named.into_iter().chain((0..own).rev()).chain(own + 1..nodes.len());
        let at = candidates.find(takes).ok_or_else(|| {
            let what = kind.trim_start_matches("ai_");
            Diagnostic::error("sub-node-alone", format!("no step takes a {what}; add an `agent`"))
        })?;
        let host = &mut self.workflow.nodes[at];
        if kind == "ai_outputParser" {
            host.parameters.insert("hasOutputParser".into(), true.into());
        }
        let to = host.name.clone();
        self.workflow.connect(Edge { from: name, kind, output: 0, to: &to, input: 0 });
        Ok(())
    }

    fn has_parser_switch(&self, node: &Node) -> bool {
        let definition =
            self.catalog.node(&node.type_name).and_then(|it| it.running(node.version()));
        definition.is_some_and(|it| it.properties_named("hasOutputParser").next().is_some())
    }

    /// Whether the items that leave a step lack the fields that it was given.
    pub fn hides_input(&self, name: &str) -> bool {
        self.node(name).is_ok_and(|node| yield_of(node, self.catalog).is_some())
    }

    /// A step, and all that get the same items through steps that pass them on.
    pub fn with_same_input(&self, name: &str) -> Vec<String> {
        let mut steps = vec![name.to_owned()];
        let mut next = 0;
        while let Some(step) = steps.get(next).cloned() {
            for edge in self.workflow.edges() {
                let other = match edge.kind {
                    MAIN if edge.from == step && !self.hides_input(&step) => edge.to,
                    kind if kind != MAIN && edge.to == step => edge.from,
                    _ => continue,
                };
                if !steps.iter().any(|known| known == other) {
                    steps.push(other.to_owned());
                }
            }
            next += 1;
        }
        steps
    }

    pub fn is_sub_node(&self, name: &str) -> bool {
        self.node(name).is_ok_and(|node| outputs::supplied(node, self.catalog).is_some())
    }

    pub fn node(&self, name: &str) -> Result<&Node, Diagnostic> {
        self.workflow.node(name).ok_or_else(|| self.unknown_step(name, ""))
    }

    pub fn note_kind(&mut self, node: &Node) {
        self.responses_changed |= matches!(node.type_name.as_str(), WEBHOOK | RESPOND);
    }

    fn unknown_step(&self, wanted: &str, reader: &str) -> Diagnostic {
        let names = self.workflow.nodes.iter().map(|node| node.name.as_str());
        let known = nearest(wanted, names.filter(|name| *name != reader), 8);
        let message =
            format!("no earlier step is called `{wanted}`; there are: {}", known.join(", "));
        Diagnostic::error("unknown-step", message).offering(known)
    }

    pub fn finish(mut self) -> Compiled {
        layout::place(&mut self.workflow, &self.added);
        self.close_loops();
        if self.responses_changed {
            self.set_response_modes();
        }
        Compiled { workflow: self.workflow, diagnostics: self.diagnostics }
    }

    /// Leads the ends of each new loop's body back to it, innermost loop first.
    fn close_loops(&mut self) {
        for at in (0..self.workflow.nodes.len()).rev() {
            let node = &self.workflow.nodes[at];
            if node.type_name != LOOP || !self.added.contains(&node.name) {
                continue;
            }
            let graph = Graph::new(&self.workflow);
            let body =
                graph.reachable(graph.outputs(at).filter(|it| it.output == 1).map(|it| it.to));
            let mut ends = Vec::new();
            for (end, step) in self.workflow.nodes.iter().enumerate().filter(|(end, _)| body[*end])
            {
                let outputs = 0..outputs::names(step, self.catalog).len();
                let open =
                    outputs.filter(|&output| graph.outputs(end).all(|it| it.output != output));
                ends.extend(open.map(|output| (step.name.clone(), output)));
            }
            let to = node.name.clone();
            for (from, output) in self.joined(ends) {
                self.workflow.connect(Edge { from: &from, kind: MAIN, output, to: &to, input: 0 });
            }
        }
    }

    /// A loop that is fed twice in one round moves on at the first, and finishes without the second.
    fn joined(&mut self, ends: Vec<(String, usize)>) -> Vec<(String, usize)> {
        let merge = Step { op: "merge".into(), ..Step::default() };
        let can_merge = (2..=MOST_MERGE_INPUTS).contains(&ends.len());
        let Some(Ok(name)) = can_merge.then(|| self.create(&merge, &HashSet::new())) else {
            return ends;
        };
        if let Some(node) = self.workflow.node_mut(&name) {
            node.parameters.insert("numberInputs".into(), ends.len().into());
        }
        for (input, (from, output)) in ends.iter().enumerate() {
            self.workflow.connect(Edge { from, kind: MAIN, output: *output, to: &name, input });
        }
        layout::place(&mut self.workflow, &[name.clone()].into());
        vec![(name, 0)]
    }

    /// A webhook waits for a response exactly when one follows it.
    fn set_response_modes(&mut self) {
        let graph = Graph::new(&self.workflow);
        let of_type = |type_name: &str| {
            let nodes = self.workflow.nodes.iter().enumerate();
            nodes
                .filter(|(_, node)| node.type_name == type_name)
                .map(|(at, _)| at)
                .collect::<Vec<_>>()
        };
        let responses = of_type(RESPOND);
        let is_answered = |hook| (hook, responses.iter().any(|&it| graph.leads_to(hook, it)));
        let webhooks: Vec<_> = of_type(WEBHOOK).into_iter().map(is_answered).collect();
        for (hook, answered) in webhooks {
            let parameters = &mut self.workflow.nodes[hook].parameters;
            if answered {
                parameters.insert("responseMode".into(), "responseNode".into());
            } else if parameters.get("responseMode").is_some_and(|mode| mode == "responseNode") {
                parameters.shift_remove("responseMode");
            }
        }
    }
}
