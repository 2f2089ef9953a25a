//! An index of a workflow's connections. Nodes are known by their place in `workflow.nodes`.

use super::{MAIN, Workflow};
use std::collections::HashMap;
use std::sync::OnceLock;

pub struct Graph<'a> {
    by_name: HashMap<&'a str, usize>,
    incoming: Vec<Vec<Wire<'a>>>,
    outgoing: Vec<Vec<Wire<'a>>>,
    /// For each node, a bit for every node that leads to it. Made on first use.
    ancestors: OnceLock<Vec<Vec<u64>>>,
}

/// A connection between two nodes that exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wire<'a> {
    pub from: usize,
    pub kind: &'a str,
    pub output: usize,
    pub to: usize,
    pub input: usize,
}

impl<'a> Graph<'a> {
    /// Connections that name a missing node are left out.
    pub fn new(workflow: &'a Workflow) -> Self {
        let names = workflow.nodes.iter().enumerate().rev();
        let by_name: HashMap<_, _> = names.map(|(at, node)| (node.name.as_str(), at)).collect();
        let mut incoming = vec![Vec::new(); workflow.nodes.len()];
        let mut outgoing = incoming.clone();
        for edge in workflow.edges() {
            if let (Some(&from), Some(&to)) = (by_name.get(edge.from), by_name.get(edge.to)) {
                let wire =
                    Wire { from, kind: edge.kind, output: edge.output, to, input: edge.input };
                outgoing[from].push(wire);
                incoming[to].push(wire);
            }
        }
        Self { by_name, incoming, outgoing, ancestors: OnceLock::new() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn incoming(&self, node: usize) -> &[Wire<'a>] {
        &self.incoming[node]
    }

    pub fn outgoing(&self, node: usize) -> &[Wire<'a>] {
        &self.outgoing[node]
    }

    /// The connections that bring items to a node.
    pub fn inputs(&self, node: usize) -> impl Iterator<Item = &Wire<'a>> {
        self.incoming[node].iter().filter(|wire| wire.kind == MAIN)
    }

    /// The connections that take items from a node.
    pub fn outputs(&self, node: usize) -> impl Iterator<Item = &Wire<'a>> {
        self.outgoing[node].iter().filter(|wire| wire.kind == MAIN)
    }

    /// Whether connections of any kind lead from one node to another. Only a loop leads a node to
    /// itself.
    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        let ancestors = self.ancestors.get_or_init(|| self.find_ancestors());
        ancestors[to][from / 64] >> (from % 64) & 1 == 1
    }

    /// For each node, whether it can run once `starts` have: items reach it, or it is a sub-node of
    /// one that can.
    pub fn reachable(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.incoming.len()];
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                let attached = self.incoming[node].iter().filter(|wire| wire.kind != MAIN);
                pending.extend(attached.map(|wire| wire.from));
                pending.extend(self.outputs(node).map(|wire| wire.to));
            }
        }
        reached
    }

    /// Every node, each before those that it leads to, as far as loops allow.
    pub fn in_order(&self) -> Vec<usize> {
        let count = self.incoming.len();
        let mut seen = vec![false; count];
        let mut finished = Vec::with_capacity(count);
        let roots = (0..count).filter(|&node| self.incoming[node].is_empty());
        for root in roots.chain(0..count) {
            if std::mem::replace(&mut seen[root], true) {
                continue;
            }
            let mut path = vec![(root, self.outgoing[root].iter())];
            while let Some((node, wires)) = path.last_mut() {
                if let Some(wire) = wires.rfind(|wire| !seen[wire.to]) {
                    seen[wire.to] = true;
                    path.push((wire.to, self.outgoing[wire.to].iter()));
                } else {
                    finished.push(*node);
                    path.pop();
                }
            }
        }
        finished.reverse();
        finished
    }

    fn find_ancestors(&self) -> Vec<Vec<u64>> {
        let count = self.incoming.len();
        let mut ancestors = vec![vec![0_u64; count.div_ceil(64)]; count];
        let order = self.in_order();
        // One pass settles all but loops, which take another for each level of nesting.
        loop {
            let mut changed = false;
            for &node in &order {
                let mut bits = ancestors[node].clone();
                for wire in &self.incoming[node] {
                    bits[wire.from / 64] |= 1 << (wire.from % 64);
                    bits.iter_mut().zip(&ancestors[wire.from]).for_each(|(own, new)| *own |= new);
                }
                changed |= bits != ancestors[node];
                ancestors[node] = bits;
            }
            if !changed {
                return ancestors;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Edge, Node};
    use super::*;

    #[test]
    fn follows_loops_and_sub_nodes() {
        let nodes = ["body", "loop", "start", "model", "alone"].map(|it| Node::new(it, "x", 1.0));
        let mut workflow = Workflow { nodes: nodes.into(), ..Workflow::default() };
        for (from, kind, to) in [
            ("start", MAIN, "loop"),
            ("loop", MAIN, "body"),
            ("body", MAIN, "loop"),
            ("body", MAIN, "missing"),
            ("model", "ai_languageModel", "body"),
        ] {
            workflow.connect(Edge { from, kind, output: 0, to, input: 0 });
        }
        let graph = Graph::new(&workflow);
        assert!(graph.leads_to(2, 0) && graph.leads_to(0, 0) && graph.leads_to(3, 1));
        assert!(!graph.leads_to(0, 2) && !graph.leads_to(2, 2) && !graph.leads_to(4, 0));
        assert_eq!(graph.reachable([2]), [true, true, true, true, false]);
    }
}
