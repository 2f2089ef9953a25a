//! What expressions and code ask of other nodes, and of their input.

use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use crate::workflow::script::{Link, NodeReference, Script};

const OF_A_NODE: &[&str] = &[
    "item",
    "first",
    "last",
    "all",
    "itemMatching",
    "pairedItem",
    "isExecuted",
    "params",
    "context",
];
const OF_THE_INPUT: &[&str] = &["item", "first", "last", "all", "params", "context"];
const OF_AN_OLD_NODE: &[&str] = &["json", "data", "binary", "parameter", "context", "runIndex"];
const OF_AN_ITEM: &[&str] = &["json", "binary", "pairedItem", "index", "error"];

pub(super) fn check(
    subject: &Subject<'_>,
    step: &Step<'_>,
    script: &Script,
    path: &Path<'_>,
    out: &mut Findings,
) {
    for identifier in &script.identifiers {
        let reference = identifier.node_reference();
        let misuse = match (identifier.name.as_str(), &reference) {
            ("$", Some(node)) => misuse("$(…)", OF_A_NODE, node.chain),
            ("$node", Some(node)) => misuse("$node[…]", OF_AN_OLD_NODE, node.chain),
            ("$input", _) => misuse("$input", OF_THE_INPUT, &identifier.chain),
            _ => None,
        };
        if let Some(message) = misuse {
            out.error(step, path, "wrong-accessor", message);
        }
        let Some(reference) = reference else { continue };
        match subject.step(reference.name) {
            Some(other) => order(subject, step, other, &reference, path, out),
            None => {
                let message =
                    format!("it reads from {:?}, but no node has that name", reference.name);
                out.error(step, path, "unknown-node", message)
                    .choices(reference.name, subject.names());
            }
        }
    }
}

fn order(
    subject: &Subject<'_>,
    step: &Step<'_>,
    other: &Step<'_>,
    reference: &NodeReference<'_>,
    path: &Path<'_>,
    out: &mut Findings,
) {
    let accessor = reference.chain.first().and_then(Link::member).unwrap_or_default();
    let needs_no_run =
        matches!(accessor, "isExecuted" | "params" | "parameter" | "context" | "runIndex");
    if needs_no_run || !step.runs {
        return;
    }
    let hosts = subject.hosts(step);
    let is_earlier = |host: &&Step<'_>| {
        subject.leads_to(other, host) || host.at == other.at && host.at != step.at
    };
    if hosts.iter().any(is_earlier) {
        return;
    }
    let name = reference.name;
    let shares_a_start = || {
        let starts = subject.steps.iter().filter(|it| it.is_trigger || it.values.is_none());
        let mut starts = starts.peekable();
        starts.peek().is_none()
            || starts.any(|it| subject.leads_to(it, other) && subject.leads_to(it, step))
    };
    let (why, is_certain) = match () {
        () if other.at == step.at => ("is this very node", true),
        () if !other.runs => ("never runs", true),
        () if subject.leads_to(step, other) => ("runs only later", true),
        () if matches!(accessor, "item" | "itemMatching" | "pairedItem") => {
            ("does not lead here", true)
        }
        () if !step.is_sub_node() && !shares_a_start() => ("runs only under another trigger", true),
        () => ("is on another branch, and may not have run yet", false),
    };
    // A condition may keep a read from happening, but no condition makes a later node's data exist.
    let may_be_meant = reference.root.guarded && !subject.leads_to(step, other);
    out.error(step, path, "node-not-earlier", format!("it reads from {name:?}, which {why}"))
        .only_if(is_certain && !may_be_meant);
}

/// What is wrong with the way that `chain` goes from a node to its data.
fn misuse(root: &str, accessors: &[&str], chain: &[Link]) -> Option<String> {
    let accessor = chain.first()?.member()?;
    let is_called = |at: usize| matches!(chain.get(at), Some(Link::Call { .. }));
    if !accessors.contains(&accessor) {
        let usual = if accessors.contains(&"item") { ".item.json" } else { ".json" };
        return Some(format!("{root} has no .{accessor}; its data is under {usual}"));
    }
    let item_at = match accessor {
        "item" if is_called(1) => return Some(format!("{root}.item is a value; drop the ()")),
        "first" | "last" | "all" if !is_called(1) => {
            return Some(format!("{root}.{accessor} is a function; add ()"));
        }
        "all" if chain.get(2)?.member() == Some("json") => {
            return Some(format!("{root}.all() is a list of items, and has no .json"));
        }
        "item" => 1,
        "first" | "last" | "itemMatching" => 2,
        _ => return None,
    };
    let key = chain.get(item_at)?.member()?;
    if matches!(key, "map" | "forEach" | "filter" | "reduce" | "length") {
        return Some(format!("{root}.{accessor} is one item; the list of them is {root}.all()"));
    }
    (!OF_AN_ITEM.contains(&key) && !is_called(item_at + 1))
        .then(|| format!("an item has no .{key}; its fields are under .json, as in .json.{key}"))
}
