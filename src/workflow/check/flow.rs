//! The workflow as a whole: what never runs, what waits for nothing, and what never ends.

use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use crate::catalog::Port;
use crate::workflow::strings;
use std::cell::LazyCell;
use std::collections::HashSet;

/// The nodes that yield an item whenever they get one.
const PASSING: &str = "
    agent aggregate chainLlm convertToFile crypto dateTime html httpRequest informationExtractor
    limit markdown noOp openAi renameKeys respondToWebhook set sort wait xml";

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    let has_trigger = subject.steps.iter().any(|step| step.is_trigger);
    if !has_trigger && !subject.steps.is_empty() {
        let message = "the workflow has no trigger, so nothing starts it";
        out.refusal(None, &Path::top("nodes"), "missing-trigger", message).only_if(false);
    }
    unreachable(subject, out);
    for step in subject.steps.iter().filter(|step| step.is_live()) {
        match step.kind() {
            "merge" | "compareDatasets" => merge(subject, step, out),
            "splitInBatches" => batches(subject, step, out),
            "if" | "switch" if subject.graph.outputs(step.at).count() == 0 => {
                let message = "none of its outputs is connected, so it decides nothing";
                out.warning(step, &Path::node(step.at), "dead-end", message);
            }
            _ => {}
        }
        error_output(subject, step, out);
    }
    endless_loops(subject, out);
}

/// People park spare nodes on the canvas, so it is an error only where a connection must be missing.
fn unreachable(subject: &Subject<'_>, out: &mut Findings) {
    let graph = &subject.graph;
    let is_idle = |it: &&Step<'_>| graph.outgoing(it.at).len() + graph.incoming(it.at).len() == 0;
    let triggers = || subject.steps.iter().filter(|step| step.is_trigger && step.is_live());
    let nothing_runs = triggers().all(|trigger| is_idle(&trigger));
    let idle_trigger = triggers().filter(is_idle).find(|it| it.kind() != "manualTrigger");
    let has_loose_end = subject.steps.iter().any(|step| {
        let only_prepares = matches!(step.kind(), "if" | "switch" | "filter" | "wait" | "splitOut");
        only_prepares && step.is_live() && graph.outputs(step.at).count() == 0
    });
    let idle = subject.steps.iter().filter(|it| !it.runs && !it.is_note());
    let (sub_nodes, mut heads): (Vec<_>, Vec<_>) = idle.partition(|step| step.is_sub_node());
    let vacant = LazyCell::new(|| vacant_ports(subject));
    for step in sub_nodes.into_iter().filter(|step| graph.outgoing(step.at).is_empty()) {
        // An agent does its job without a memory, and people do leave one beside it.
        let mut ports = step.outputs.iter().flat_map(|ports| ports.iter());
        out.error(step, &Path::node(step.at), "unreachable-node", "it is attached to no node")
            .only_if(ports.any(|port| port.kind != "ai_memory" && vacant.contains(&*port.kind)));
    }
    heads.retain(|step| graph.inputs(step.at).all(|wire| graph.leads_to(step.at, wire.from)));
    for step in &heads {
        let followers = graph.outputs(step.at).count() > 0;
        let message = match followers {
            true => "nothing leads to it, so it never runs, nor what only follows it",
            false => "nothing leads to it, so it never runs",
        };
        let is_cut = nothing_runs
            || idle_trigger.is_some()
            || has_loose_end
            || followers && reads_items(step)
            // Those who park nodes mostly park several, and out of the way.
            || heads.len() == 1 && subject.steps.iter().any(|it| lines_up(subject, it, step));
        out.error(step, &Path::node(step.at), "unreachable-node", message).only_if(is_cut);
    }
    if let Some(trigger) = idle_trigger.filter(|_| !nothing_runs) {
        out.warning(trigger, &Path::node(trigger.at), "dead-end", "this trigger leads to no node");
    }
}

/// The kinds of sub-node for which a running node has room.
fn vacant_ports<'s>(subject: &'s Subject<'_>) -> HashSet<&'s str> {
    let ports = subject.steps.iter().filter(|step| step.is_live()).flat_map(|step| {
        let is_vacant = |port: &&Port| {
            port.kind == "ai_tool"
                || subject.graph.incoming(step.at).iter().all(|it| it.kind != port.kind)
        };
        step.inputs.as_deref().unwrap_or_default().iter().filter(is_vacant)
    });
    ports.map(|port| &*port.kind).collect()
}

/// Whether `next` lies on the canvas just where a free output of `step` points.
fn lines_up(subject: &Subject<'_>, step: &Step<'_>, next: &Step<'_>) -> bool {
    let offset = |axis: usize| {
        let at = |it: &Step<'_>| it.node.position[axis].as_f64().unwrap_or_default();
        at(next) - at(step)
    };
    let count =
        step.outputs.as_ref().map_or(0, |ports| ports.iter().filter(|it| it.is_main()).count());
    let count = count + usize::from(step.node.has_error_output());
    let is_free = |output| subject.graph.outputs(step.at).all(|wire| wire.output != output);
    let spread = if count > 1 { 300.0 } else { 40.0 };
    step.is_live()
        && (1.0..=450.0).contains(&offset(0))
        && offset(1).abs() <= spread
        && (0..count).any(is_free)
}

/// Whether it was written to follow some other node.
fn reads_items(step: &Step<'_>) -> bool {
    let needs_items = matches!(step.kind(), "splitOut" | "aggregate" | "splitInBatches" | "limit");
    let mut texts = step.node.parameters.values().flat_map(strings);
    needs_items || texts.any(|text| text.contains("$json") || text.contains("$input"))
}

fn merge(subject: &Subject<'_>, step: &Step<'_>, out: &mut Findings) {
    let mode = step.text("mode").unwrap_or("compare");
    let ports = step.inputs.as_deref().unwrap_or_default();
    let is_fed = |input: usize| {
        let mut wires = subject.graph.inputs(step.at);
        wires.any(|wire| wire.input == input && subject.steps[wire.from].runs)
    };
    // A copied selection may have been cut off from its inputs.
    if subject.graph.inputs(step.at).count() == 0 {
        return;
    }
    let is_harmless = matches!(mode, "append" | "passThrough" | "combineBySql")
        || step.is_on("options.includeUnpaired");
    if let Some(input) = (0..ports.len()).find(|&input| !is_fed(input)) {
        let message = format!("no items ever reach its input {input}, which {mode:?} needs");
        out.error(step, &Path::node(step.at), "missing-input", message).only_if(!is_harmless);
    }
}

fn batches(subject: &Subject<'_>, step: &Step<'_>, out: &mut Findings) {
    let graph = &subject.graph;
    let path = Path::node(step.at);
    let body = usize::from(step.node.version() >= 3.0);
    let targets = |output| graph.outputs(step.at).filter(move |wire| wire.output == output);
    let returns =
        |output| targets(output).any(|it| it.to == step.at || graph.leads_to(it.to, step.at));
    if returns(body) {
        return;
    }
    if targets(body).count() == 0 || step.node.version() >= 2.0 && returns(1 - body) {
        let message = format!(
            "the loop's body must start at output {body} (loop) and lead back here; output {} is \
             for when it is done",
            1 - body
        );
        out.error(step, &path, "broken-loop", message);
    } else {
        let message = "the loop's body does not lead back here, so only the first batch is handled";
        out.error(step, &path, "broken-loop", message);
    }
}

fn error_output(subject: &Subject<'_>, step: &Step<'_>, out: &mut Findings) {
    let Some(outputs) = step.outputs.as_ref().filter(|_| step.node.has_error_output()) else {
        return;
    };
    if subject.graph.outputs(step.at).all(|wire| wire.output != outputs.len()) {
        let message = "its error output is not connected, so items that fail vanish";
        out.warning(step, &Path::node(step.at).key("onError"), "dead-end", message);
    }
}

/// A loop can end only at a node that may yield nothing, or take another way.
fn endless_loops(subject: &Subject<'_>, out: &mut Findings) {
    let graph = &subject.graph;
    let always_passes = |step: &Step<'_>| {
        let operation = step.text("operation").unwrap_or_default();
        let writes = ["send", "post", "create", "append", "insert", "upload"];
        let passes = PASSING.split_whitespace().any(|kind| kind == step.kind())
            || writes.iter().any(|verb| operation.starts_with(verb));
        passes && !step.node.has_error_output()
    };
    // Take away the nodes that may stop, then those that nothing leads to. Loops remain.
    let mut remains: Vec<_> = subject.steps.iter().map(|it| it.runs && always_passes(it)).collect();
    for at in graph.in_order() {
        remains[at] = remains[at] && graph.inputs(at).any(|wire| remains[wire.from]);
    }
    for step in subject.steps.iter().filter(|step| step.is_live()) {
        let feeds_itself = graph.outputs(step.at).any(|wire| wire.to == step.at)
            && step.outputs.as_ref().is_some_and(|outputs| outputs.len() == 1)
            && graph.outputs(step.at).all(|wire| wire.to != step.at || wire.output == 0);
        if feeds_itself || remains[step.at] && returns_within(subject, step.at, &remains) {
            let message = "it is in a loop that has no way out";
            out.error(step, &Path::node(step.at), "endless-loop", message);
            return;
        }
    }
}

fn returns_within(subject: &Subject<'_>, start: usize, allowed: &[bool]) -> bool {
    let mut unseen = allowed.to_vec();
    let mut pending = vec![start];
    while let Some(at) = pending.pop() {
        for wire in subject.graph.outputs(at) {
            if wire.to == start {
                return true;
            }
            if std::mem::take(&mut unseen[wire.to]) {
                pending.push(wire.to);
            }
        }
    }
    false
}
