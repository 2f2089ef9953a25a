//! Names what a trial did not exercise.

use super::flow::Place;
use super::outcome::Outcome;
use super::steps::{Role, Steps};
use super::trace::Trace;
use super::wants::Want;
use crate::trial::flow::Key;

const MOST_NAMED: usize = 8;

pub fn not_reached(steps: &Steps<'_>, outcomes: &[Outcome<'_>]) -> Vec<String> {
    let is_step = |&at: &usize| {
        let step = &steps.all[at];
        step.kind != "stickyNote" && !step.node.is_disabled() && !is_attached(steps, at)
    };
    let missed = (0..steps.all.len()).filter(is_step);
    let missed = missed.filter(|&at| !outcomes.iter().any(|it| it.reached(at)));
    missed.map(|at| steps.name(at).to_owned()).collect()
}

pub fn not_exercised(
    steps: &Steps<'_>,
    trace: &Trace<'_>,
    outcomes: &[Outcome<'_>],
) -> Vec<String> {
    let named = |pick: &dyn Fn(usize) -> bool| {
        listed((0..steps.all.len()).filter(|&at| pick(at)).map(|at| steps.name(at).to_owned()))
    };
    let role = |at: usize| steps.all[at].role;
    let is_stood_in =
        |at: usize| steps.all[at].is_stood_in() && steps.all[at].kind != "respondToWebhook";
    let groups = [
        ("Not started by its real trigger", named(&|at| role(at) == Role::Trigger)),
        ("Stood in, so nothing was sent and no account was used", named(&is_stood_in)),
        (
            "Not called, as models, memories and tools never are",
            named(&|at| is_attached(steps, at)),
        ),
    ];
    let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
    let mut lines: Vec<_> = groups.map(|(what, names)| format!("{what}: {names}.")).collect();
    for &at in steps.order.iter().filter(|&&at| role(at) == Role::Answers) {
        let is_invented = outcomes.iter().any(|it| it.reached(at) && !it.feed.given.contains(&at));
        let root = Place::root(at, false);
        let mut assumed = Vec::new();
        let known = steps.all[at].output.map(|output| &output.fields);
        for (name, want) in trace.wants.of(root.origin).into_iter().flat_map(Want::needed) {
            if is_invented && known.is_none_or(|shape| shape.field(name).is_none()) {
                ends(want, root.join(Key::Field(name.clone())), &mut assumed);
            }
        }
        if !assumed.is_empty() {
            let fields = listed(assumed.into_iter());
            lines.push(format!("The reply of {} was made up, with: {fields}.", steps.name(at)));
        }
    }
    lines
}

fn is_attached(steps: &Steps<'_>, at: usize) -> bool {
    steps.graph.outgoing(at).len() > steps.graph.outputs(at).count()
}

fn ends(want: &Want, place: Place, found: &mut Vec<String>) {
    if let Some(each) = &want.each {
        return ends(each, place.join(Key::Each), found);
    }
    found.extend(want.fields.is_empty().then(|| place.dotted()));
    for (name, inner) in &want.fields {
        ends(inner, place.join(Key::Field(name.clone())), found);
    }
}

fn listed(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<_> = names.collect();
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("and {more} more"));
    }
    names.join(", ")
}
