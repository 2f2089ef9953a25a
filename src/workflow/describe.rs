//! What a workflow will do, as facts read from its nodes. No model has a say in them.

mod details;
mod readable;
mod sample;
mod tidy;

pub use details::{Condition, Detail, Label};
pub use sample::Sample;

use super::{Graph, MAIN, Node, Workflow, schedule};
use crate::catalog::{Catalog, Resolved};
use crate::plan::DELIVERY_PLACEHOLDER;
use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use readable::Reader;

const NEXT_RUNS: usize = 3;

#[derive(Debug)]
pub struct Description {
    /// Triggers first, then the rest in the order in which they run.
    pub steps: Vec<Step>,
    /// The names of the kinds of credential that it needs.
    pub credentials: Vec<String>,
}

#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub job: Job,
    pub is_trigger: bool,
    pub is_disabled: bool,
    pub place: Place,
    pub details: Vec<Detail>,
}

#[derive(Debug)]
pub enum Job {
    /// The runs are known only if the time zone is.
    Schedule {
        words: String,
        zone: Option<Tz>,
        runs: Vec<DateTime<Tz>>,
    },
    Webhook {
        method: String,
        path: String,
        sample: Sample,
    },
    Request {
        method: String,
        url: String,
    },
    PostInChat,
    /// `action` is the catalog's label, such as "Send a message".
    Catalogued {
        short_type: String,
        service: String,
        action: Option<String>,
    },
    Unknown {
        type_name: String,
    },
}

/// Steps are known by their index in [`Description::steps`].
#[derive(Debug, PartialEq)]
pub enum Place {
    /// It starts the workflow, or simply follows the step above.
    Next,
    After(Vec<(usize, Option<Branch>)>),
    /// A model, memory or tool of another step.
    Serves(usize),
    Unconnected,
}

#[derive(Debug, PartialEq)]
pub enum Branch {
    Yes,
    No,
    Failure,
    EachItem,
    Done,
    Named(String),
}

pub fn describe(workflow: &Workflow, catalog: &Catalog, now: DateTime<Utc>) -> Description {
    let graph = Graph::new(workflow);
    let resolved: Vec<_> = workflow.nodes.iter().map(|node| resolve(node, catalog)).collect();
    let is_trigger = |at: usize| match &resolved[at] {
        Some(resolved) => resolved.definition().trigger,
        None => workflow.nodes[at].type_name.ends_with("Trigger"),
    };
    let order = order(workflow, &graph, is_trigger);
    let triggers = order.iter().filter(|&&at| is_trigger(at));
    let reader =
        Reader { triggers: triggers.map(|&at| workflow.nodes[at].name.as_str()).collect() };
    let mut numbers = vec![None; workflow.nodes.len()];
    order.iter().enumerate().for_each(|(number, &at)| numbers[at] = Some(number));

    let place = |number: usize, at: usize| {
        let mut origins: Vec<_> = graph
            .inputs(at)
            .filter_map(|wire| {
                let from = (&workflow.nodes[wire.from], resolved[wire.from].as_ref());
                Some((numbers[wire.from]?, branch(from.0, from.1, wire.output)))
            })
            .collect();
        origins.sort_by_key(|(number, _)| *number);
        let served = graph.outgoing(at).iter().find(|wire| wire.kind != MAIN);
        match (origins.as_slice(), served.and_then(|wire| numbers[wire.to])) {
            ([], Some(served)) => Place::Serves(served),
            ([], None) if is_trigger(at) => Place::Next,
            ([], None) => Place::Unconnected,
            ([(origin, None)], _) if origin + 1 == number => Place::Next,
            _ => Place::After(origins),
        }
    };
    let steps = order.iter().enumerate().map(|(number, &at)| {
        let (node, resolved) = (&workflow.nodes[at], resolved[at].as_ref());
        let (job, told) = job(workflow, node, resolved, &reader, now);
        Step {
            name: node.name.clone(),
            details: details::of(node, resolved, &job, told, &reader),
            job,
            is_trigger: is_trigger(at),
            is_disabled: node.is_disabled(),
            place: place(number, at),
        }
    });
    let running = workflow.nodes.iter().zip(&resolved).filter(|(node, _)| !node.is_disabled());
    let credentials = credentials(running.filter_map(|(_, resolved)| resolved.as_ref()), catalog);
    Description { steps: steps.collect(), credentials }
}

/// Whether the workflow runs at other moments in one time zone than in another.
pub fn depends_on_timezone(workflow: &Workflow, now: DateTime<Utc>) -> bool {
    workflow.nodes.iter().any(|node| {
        let runs = |zone| schedule::next_runs(node, zone, now, NEXT_RUNS);
        runs(Tz::UTC) != runs(Tz::Asia__Tokyo)
    })
}

fn resolve<'a>(node: &'a Node, catalog: &'a Catalog) -> Option<Resolved<'a>> {
    let definition = catalog.node(&node.type_name)?.running(node.version())?;
    Some(definition.resolve(&node.parameters, node.version()))
}

/// Triggers, then the flow of items, with each sub-node under the step that it serves.
fn order(workflow: &Workflow, graph: &Graph<'_>, is_trigger: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut flow = graph.in_order();
    flow.retain(|&at| workflow.nodes[at].short_type() != "stickyNote");
    let serves = |at: usize| graph.outgoing(at).iter().any(|wire| wire.kind != MAIN);
    flow.sort_by_key(|&at| match () {
        _ if is_trigger(at) => 0,
        _ if graph.inputs(at).next().is_some() => 1,
        _ => 2 + u8::from(serves(at)),
    });
    let mut seen = vec![false; workflow.nodes.len()];
    let mut order = Vec::new();
    flow.reverse();
    while let Some(at) = flow.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            order.push(at);
            let attached = graph.incoming(at).iter().rev().filter(|wire| wire.kind != MAIN);
            flow.extend(attached.map(|wire| wire.from));
        }
    }
    order
}

/// The job, and the parameters that it already tells.
fn job(
    workflow: &Workflow,
    node: &Node,
    resolved: Option<&Resolved<'_>>,
    reader: &Reader<'_>,
    now: DateTime<Utc>,
) -> (Job, &'static [&'static str]) {
    if let Some(words) = schedule::in_words(node) {
        let zone = workflow.timezone().and_then(|zone| zone.parse().ok());
        let runs = zone.or_else(|| (!depends_on_timezone(workflow, now)).then_some(Tz::UTC));
        let runs = runs.map(|zone| schedule::next_runs(node, zone, now, NEXT_RUNS));
        let job = Job::Schedule { words, zone, runs: runs.unwrap_or_default() };
        return (job, &["rule", "triggerTimes"]);
    }
    let Some(resolved) = resolved else {
        return (Job::Unknown { type_name: node.type_name.clone() }, &[]);
    };
    let text = |names: &[&str]| {
        let value = names.iter().find_map(|name| resolved.get(name));
        value.map(|value| reader.value(value)).unwrap_or_default()
    };
    match node.type_name.strip_prefix("n8n-nodes-base.") {
        Some("webhook") => {
            let (method, path) = (text(&["httpMethod"]), text(&["path"]));
            let job = Job::Webhook { method, path, sample: Sample::of(workflow, &node.name) };
            (job, &["httpMethod", "multipleMethods", "path", "responseMode"])
        }
        Some("httpRequest") if resolved.text("url") == Some(DELIVERY_PLACEHOLDER) => {
            (Job::PostInChat, &["method", "url"])
        }
        Some("httpRequest") => {
            let job =
                Job::Request { method: text(&["method", "requestMethod"]), url: text(&["url"]) };
            (job, &["method", "requestMethod", "url"])
        }
        _ => {
            let chosen = resolved.chosen("operation");
            let job = Job::Catalogued {
                short_type: node.short_type().to_owned(),
                service: resolved.definition().display_name.clone(),
                action: chosen.map(|choice| choice.action.as_ref().unwrap_or(&choice.name).clone()),
            };
            match chosen {
                Some(_) => (job, &["resource", "operation"]),
                // The path lets anyone in, so it is told in private, after the deploy.
                None if node.short_type() == "formTrigger" => (job, &["path"]),
                None => (job, &[]),
            }
        }
    }
}

fn branch(from: &Node, resolved: Option<&Resolved<'_>>, output: usize) -> Option<Branch> {
    let ports = resolved.and_then(Resolved::outputs).unwrap_or_default();
    let names: Vec<_> = ports.iter().filter(|port| port.is_main()).map(|port| &port.name).collect();
    if from.has_error_output() && output == names.len().max(1) {
        return Some(Branch::Failure);
    }
    if names.len() <= 1 && output == 0 && from.short_type() != "switch" {
        return None;
    }
    Some(match (from.short_type(), output) {
        ("if", 0) => Branch::Yes,
        ("if", 1) => Branch::No,
        ("splitInBatches", 0) => Branch::Done,
        ("splitInBatches", 1) => Branch::EachItem,
        _ => Branch::Named(branch_name(names.get(output).map(|name| name.as_str()), output)),
    })
}

/// n8n numbers unnamed outputs from 0, and people count from 1.
fn branch_name(name: Option<&str>, output: usize) -> String {
    let name = name.filter(|name| !name.is_empty() && *name != output.to_string());
    name.map_or_else(|| (output + 1).to_string(), str::to_owned)
}

fn credentials<'a>(
    nodes: impl Iterator<Item = &'a Resolved<'a>>,
    catalog: &Catalog,
) -> Vec<String> {
    let needed = nodes.flat_map(Resolved::credentials).filter(|needed| needed.required);
    let mut names: Vec<_> = needed
        .map(|needed| catalog.credential(needed.name).map_or(needed.name, |it| &it.display_name))
        .map(str::to_owned)
        .collect();
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflow::compile::compile;
    use serde_json::json;

    fn described(steps: serde_json::Value) -> Description {
        let plan = serde_json::from_value(json!({ "name": "Test", "steps": steps })).unwrap();
        let compiled = compile(plan, Catalog::builtin());
        assert!(!compiled.diagnostics.iter().any(|it| it.is_error()), "{:?}", compiled.diagnostics);
        describe(&compiled.workflow, Catalog::builtin(), "2027-01-01T12:00:00Z".parse().unwrap())
    }

    #[test]
    fn each_step_says_on_which_branch_it_runs() {
        let description = described(json!([
            { "op": "webhook", "args": { "method": "POST" } },
            { "name": "Big", "op": "if", "args": { "when": "total > 100" } },
            { "name": "Call", "op": "http", "args": { "url": "https://example.com/{{id}}" } },
            { "op": "noOp", "after": "Call.error" },
            { "op": "noOp", "after": "Big.false" },
        ]));
        let after = |step, branch| Place::After(vec![(step, Some(branch))]);
        let places: Vec<_> = description.steps.iter().map(|step| &step.place).collect();
        let expected = [after(1, Branch::Yes), after(2, Branch::Failure), after(1, Branch::No)];
        assert_eq!(places[2..], expected.each_ref());
        let job = &description.steps[2].job;
        assert!(
            matches!(job, Job::Request { url, .. } if url == "https://example.com/‹id›"),
            "{job:?}"
        );
    }

    #[test]
    fn runs_are_given_only_where_the_zone_is_known_or_does_not_matter() {
        let runs =
            |args| match described(json!([{ "op": "schedule", "args": args }, { "op": "noOp" }]))
                .steps
                .remove(0)
                .job
            {
                Job::Schedule { runs, .. } => {
                    runs.iter().map(DateTime::to_rfc3339).collect::<Vec<_>>()
                }
                other => panic!("{other:?}"),
            };
        assert!(runs(json!({ "at": "09:00" })).is_empty());
        assert_eq!(runs(json!({ "every": "20 minutes" })).len(), 3);
        let in_tokyo = runs(json!({ "at": "09:00", "timezone": "Asia/Tokyo" }));
        assert_eq!(in_tokyo[0], "2027-01-02T09:00:00+09:00");
    }
}
