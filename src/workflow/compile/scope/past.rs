//! Walks back from a step to find what each earlier one leaves for it.

use super::Origin;
use crate::catalog::Catalog;
use crate::workflow::compile::expression::quoted;
use crate::workflow::compile::outputs;
use crate::workflow::compile::yields::{Yield, yield_of};
use crate::workflow::script::{self, Source};
use crate::workflow::{Graph, Node, Workflow, strings};
use std::collections::HashSet;

/// How an item of an earlier step is found from the current one.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It is the input.
    Direct,
    /// n8n can trace the input back to it.
    Paired,
    /// Items were regrouped on the way, so only the first can be named.
    First,
}

/// The steps before one step.
pub struct Past<'a> {
    workflow: &'a Workflow,
    catalog: &'a Catalog,
    graph: &'a Graph<'a>,
    /// For each node, its forward inputs as (node, output). A loop's way back is left out.
    parents: Vec<Vec<(usize, usize)>>,
    /// For each node, the nearest one that every run passes on its way there.
    gate: Vec<Option<usize>>,
    /// The paths that earlier steps read from each node.
    reads: Vec<Vec<Vec<String>>>,
}

impl<'a> Past<'a> {
    pub fn new(
        workflow: &'a Workflow,
        catalog: &'a Catalog,
        graph: &'a Graph<'a>,
        of: usize,
    ) -> Self {
        let count = workflow.nodes.len();
        let mut past = Self {
            workflow,
            catalog,
            graph,
            parents: vec![Vec::new(); count],
            gate: vec![None; count],
            reads: vec![Vec::new(); count],
        };
        let mut rank = vec![usize::MAX; count];
        for (position, node) in graph.in_order().into_iter().enumerate() {
            let inputs = graph.inputs(node).filter(|wire| rank[wire.from] < position);
            past.parents[node] = inputs.map(|wire| (wire.from, wire.output)).collect();
            rank[node] = position;
            let meet = |a: Option<usize>, b: Option<usize>| {
                let (mut a, mut b) = (a?, b?);
                while a != b {
                    if rank[a] > rank[b] { a = past.gate[a]? } else { b = past.gate[b]? }
                }
                Some(a)
            };
            past.gate[node] = past.parents[node].iter().map(|it| Some(it.0)).reduce(meet).flatten();
            if node != of && graph.leads_to(node, of) {
                past.note_reads(node);
            }
        }
        past
    }

    pub fn on_path(&self, start: usize) -> Vec<Origin> {
        let mut origins = Vec::new();
        let mut reach = Reach::Direct;
        let mut at = start;
        loop {
            let mut failed = false;
            if let [(parent, output)] = self.parents[at][..] {
                failed = self.is_error_output(parent, output);
            } else if self.parents[at].iter().any(|it| self.maker(it.0) != self.gate_maker(at)) {
                // Branches that made items of their own meet here, so the input may hold anything.
                let item = self.item(at, reach, false);
                let yields = Some(Yield::anything());
                let step = String::new();
                origins.push(Origin { step, item, yields, read: HashSet::new(), on_path: true });
                reach = if reach == Reach::Direct { Reach::Paired } else { reach };
            }
            let Some(gate) = self.gate[at] else { return origins };
            let mut origin = self.origin(gate, reach);
            if failed {
                origin.yields = Some(Yield::exactly(["error"]));
                origin.read.clear();
            }
            match &origin.yields {
                Some(yields) if yields.regroups => reach = Reach::First,
                Some(_) if reach == Reach::Direct => reach = Reach::Paired,
                _ => {}
            }
            origins.push(origin);
            at = gate;
        }
    }

    pub fn origin(&self, node: usize, reach: Reach) -> Origin {
        let yields = yield_of(self.node(node), self.catalog);
        let payload = yields.as_ref().map_or(&[][..], |it| &it.payload);
        let read = self.reads[node].iter().filter_map(|path| path.strip_prefix(payload)?.first());
        Origin {
            step: self.node(node).name.clone(),
            item: self.item(node, reach, yields.as_ref().is_some_and(|it| it.single)),
            read: read.cloned().collect(),
            yields,
            on_path: true,
        }
    }

    fn item(&self, node: usize, reach: Reach, single: bool) -> String {
        let name = quoted(&self.node(node).name);
        match reach {
            Reach::Direct => "$json".to_owned(),
            Reach::Paired if !single => format!("$({name}).item.json"),
            _ => format!("$({name}).first().json"),
        }
    }

    fn note_reads(&mut self, reader: usize) {
        let input = self.parents[reader].first().and_then(|parent| self.maker(parent.0));
        let values = self.workflow.nodes[reader].parameters.values().flat_map(strings);
        for script in values.filter_map(|text| script::parameter(text).ok()) {
            for read in script.reads().filter(|read| !read.root.guarded) {
                let source = match read.source {
                    Source::Input => input,
                    Source::Node(name) => self.graph.find(name),
                };
                if let Some(source) = source {
                    self.reads[source]
                        .push(read.fields.iter().map(|it| (*it).to_owned()).collect());
                }
            }
        }
    }

    /// The step that made the items which leave `node`.
    fn maker(&self, mut node: usize) -> Option<usize> {
        while yield_of(self.node(node), self.catalog).is_none() {
            node = self.parents[node].first()?.0;
        }
        Some(node)
    }

    fn gate_maker(&self, node: usize) -> Option<usize> {
        self.maker(self.gate[node]?)
    }

    fn is_error_output(&self, node: usize, output: usize) -> bool {
        let node = self.node(node);
        node.has_error_output() && output + 1 == outputs::names(node, self.catalog).len()
    }

    fn node(&self, at: usize) -> &'a Node {
        &self.workflow.nodes[at]
    }
}
