//! Places nodes from left to right, with sub-nodes under the node that they serve.

use super::{MAIN, Workflow};
use std::collections::{HashMap, HashSet};

const COLUMN: i64 = 288;
const ROW: i64 = 192;
/// Nodes closer than this both ways would touch in n8n's editor.
const CLEARANCE: f64 = 160.0;

/// Positions the nodes named in `new`, around the others, which stay where they are.
pub fn place(workflow: &mut Workflow, new: &HashSet<String>) {
    let index: HashMap<&str, usize> =
        workflow.nodes.iter().enumerate().map(|(at, node)| (node.name.as_str(), at)).collect();
    let mut anchors = vec![Vec::new(); workflow.nodes.len()];
    for edge in workflow.edges() {
        let (Some(&from), Some(&to)) = (index.get(edge.from), index.get(edge.to)) else { continue };
        match edge.kind {
            MAIN => anchors[to].push((from, (COLUMN, ROW * edge.output as i64))),
            _ => anchors[from].push((to, (0, ROW))),
        }
    }
    let mut spots: Vec<Option<(f64, f64)>> = workflow
        .nodes
        .iter()
        .map(|node| {
            let [x, y] = node.position.each_ref().map(|n| n.as_f64().unwrap_or_default());
            (!new.contains(&node.name)).then_some((x, y))
        })
        .collect();

    while let Some(next) = next_to_place(&anchors, &spots) {
        let wishes = anchors[next].iter().filter_map(|&(anchor, (right, down))| {
            spots[anchor].map(|(x, y)| (x + right as f64, y + down as f64, right == 0))
        });
        let (mut x, mut y, sub_node) = wishes
            .reduce(|a, b| (a.0.max(b.0), a.1.min(b.1), a.2 && b.2))
            .unwrap_or((0.0, 0.0, false));
        let taken = |x: f64, y: f64| {
            let near = |a: f64, b: f64| (a - b).abs() < CLEARANCE;
            spots.iter().flatten().any(|spot| near(spot.0, x) && near(spot.1, y))
        };
        while taken(x, y) {
            if sub_node { x += CLEARANCE } else { y += ROW as f64 }
        }
        spots[next] = Some((x, y));
        workflow.nodes[next].position = [(x as i64).into(), (y as i64).into()];
    }
}

/// A node whose anchors all have their place or, in a loop, the first with any.
fn next_to_place(
    anchors: &[Vec<(usize, (i64, i64))>],
    spots: &[Option<(f64, f64)>],
) -> Option<usize> {
    let waiting = || (0..spots.len()).filter(|&node| spots[node].is_none());
    let placed = |anchor: &(usize, _)| spots[anchor.0].is_some();
    waiting()
        .find(|&node| anchors[node].iter().all(placed))
        .or_else(|| waiting().find(|&node| anchors[node].iter().any(placed)))
        .or_else(|| waiting().next())
}
