//! What differs between two states of one workflow.

use super::edit::rename_node;
use super::{Node, Workflow};
use indexmap::IndexSet;
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashMap};

/// Steps go by their later names. Positions and credentials are not compared.
#[derive(Debug)]
pub struct Diff {
    /// The earlier state with the later names, so that a rename alters no other step.
    pub before: Workflow,
    pub is_renamed: bool,
    pub settings: Vec<Altered>,
    /// Each as (from, to).
    pub renamed: Vec<(String, String)>,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub changed: Vec<ChangedStep>,
}

#[derive(Debug)]
pub struct ChangedStep {
    pub name: String,
    pub parameters: Vec<Altered>,
    /// What n8n calls a node's settings, such as `retryOnFail`.
    pub options: Vec<Altered>,
    /// Whether it is of another type or version.
    pub is_replaced: bool,
    /// Whether other steps lead to it.
    pub is_moved: bool,
}

/// Null stands for a value that is not set.
#[derive(Debug)]
pub struct Altered {
    pub key: String,
    pub from: Value,
    pub to: Value,
}

const UNSEEN: [&str; 3] = ["id", "webhookId", "credentials"];

pub fn diff(before: &Workflow, after: &Workflow) -> Diff {
    let mut before = before.clone();
    let renamed = follow_renames(&mut before, after);
    let earlier: HashMap<_, _> = before.nodes.iter().map(|node| (&node.name, node)).collect();
    let later: IndexSet<_> = after.nodes.iter().map(|node| &node.name).collect();
    let (old_sources, new_sources) = (sources(&before), sources(after));
    let changed = after.nodes.iter().filter_map(|new| {
        let old = earlier.get(&new.name)?;
        let mut options = altered(&old.rest, &new.rest);
        options.retain(|option| !UNSEEN.contains(&option.key.as_str()));
        let step = ChangedStep {
            name: new.name.clone(),
            parameters: altered(&old.parameters, &new.parameters),
            options,
            is_replaced: old.type_name != new.type_name || old.version() != new.version(),
            is_moved: old_sources.get(&*new.name) != new_sources.get(&*new.name),
        };
        let is_same = step.parameters.is_empty() && step.options.is_empty();
        (!is_same || step.is_replaced || step.is_moved).then_some(step)
    });
    let changed = changed.collect();
    let removed = before.nodes.iter().map(|node| &node.name).filter(|name| !later.contains(name));
    let removed = removed.cloned().collect();
    let added = later.iter().filter(|name| !earlier.contains_key(**name));
    let added = added.map(|name| (*name).clone()).collect();
    let (is_renamed, settings) =
        (before.name != after.name, altered(&before.settings, &after.settings));
    Diff { before, is_renamed, settings, renamed, removed, added, changed }
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        !self.is_renamed
            && self.settings.is_empty()
            && self.renamed.is_empty()
            && self.removed.is_empty()
            && self.added.is_empty()
            && self.changed.is_empty()
    }
}

fn follow_renames(before: &mut Workflow, after: &Workflow) -> Vec<(String, String)> {
    let names: HashMap<_, _> =
        after.nodes.iter().filter_map(|node| Some((node.id()?, &node.name))).collect();
    let new_name = |node: &Node| {
        let name = *names.get(node.id()?)?;
        (*name != node.name).then(|| (node.name.clone(), name.clone()))
    };
    let renamed: Vec<_> = before.nodes.iter().filter_map(new_name).collect();
    // In two rounds, since one step may have taken the name of another.
    let interim = |at: usize| format!("<renamed step {at}>");
    for (at, (from, _)) in renamed.iter().enumerate() {
        rename_node(before, from, &interim(at));
    }
    for (at, (_, to)) in renamed.iter().enumerate() {
        if before.node(to).is_some() {
            rename_node(before, to, &format!("{to} (the earlier one)"));
        }
        rename_node(before, &interim(at), to);
    }
    renamed
}

/// For each step, what leads to it, as (step, kind, output, input).
fn sources(workflow: &Workflow) -> HashMap<&str, BTreeSet<(&str, &str, usize, usize)>> {
    let mut sources: HashMap<_, BTreeSet<_>> = HashMap::new();
    for edge in workflow.edges() {
        sources.entry(edge.to).or_default().insert((edge.from, edge.kind, edge.output, edge.input));
    }
    sources
}

fn altered(before: &Map<String, Value>, after: &Map<String, Value>) -> Vec<Altered> {
    let keys: IndexSet<_> = after.keys().chain(before.keys()).collect();
    let value = |of: &Map<String, Value>, key: &str| of.get(key).cloned().unwrap_or_default();
    let differing = keys.into_iter().filter(|key| before.get(*key) != after.get(*key));
    let altered = |key: &String| Altered {
        key: key.clone(),
        from: value(before, key),
        to: value(after, key),
    };
    differing.map(altered).collect()
}
