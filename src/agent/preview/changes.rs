//! Words the difference between two states of a workflow.

use super::steps::{Audience, detail, job, next_runs, place};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Fact, Phrase, bold, code, phrase};
use crate::catalog::Catalog;
use crate::message::shortened;
use crate::workflow::Workflow;
use crate::workflow::describe::{Description, Detail, Job, Place, Step, describe};
use crate::workflow::diff::{Altered, ChangedStep, diff};
use chrono::Utc;
use serde_json::Value;

const VALUE_CHARS: usize = 300;

/// What an edit changes, in plain English. Empty if it changes nothing.
pub fn changes_in_words(before: &Workflow, after: &Workflow, catalog: &Catalog) -> String {
    let mut outcome = Outcome::default();
    let audience = Audience { sees_addresses: true, in_its_chat: false };
    tell(&mut outcome, before, after, catalog, audience);
    outcome.in_english()
}

pub fn tell(
    outcome: &mut Outcome,
    before: &Workflow,
    after: &Workflow,
    catalog: &Catalog,
    audience: Audience,
) {
    let (diff, now) = (diff(before, after), Utc::now());
    let (old, new) = (describe(&diff.before, catalog, now), describe(after, catalog, now));
    if diff.is_renamed {
        outcome.point(phrase!("The workflow is renamed to {name}.", name = bold(&after.name)));
    }
    for setting in &diff.settings {
        outcome.point(alteration(setting));
    }
    for (from, to) in &diff.renamed {
        outcome.point(phrase!("{from} is renamed to {to}.", from = bold(from), to = bold(to)));
    }
    for name in &diff.removed {
        outcome.point(phrase!("{step} is removed.", step = bold(name)));
    }
    let is_rezoned = diff.settings.iter().any(|setting| setting.key == "timezone");
    for (at, step) in new.steps.iter().enumerate() {
        let changed = diff.changed.iter().find(|changed| changed.name == step.name);
        let earlier = old.steps.iter().position(|earlier| earlier.name == step.name);
        if diff.added.contains(&step.name) {
            let what = phrase!("New step {step}: {job}", step = bold(&step.name));
            outcome.point(what.with("job", job(step, audience)));
            origin(&new, at).into_iter().for_each(|origin| outcome.indented(origin));
            next_runs(outcome, step);
            step.details.iter().for_each(|found| detail(outcome, found));
        } else if let Some((changed, earlier)) = changed.zip(earlier) {
            outcome.point(phrase!("{step} changes:", step = bold(&step.name)));
            tell_step(outcome, changed, &old.steps[earlier], step, audience);
            if changed.is_moved {
                let (was, is) = (origin(&old, earlier), origin(&new, at));
                outcome.indented(replaced(was.unwrap_or("—".into()), is.unwrap_or("—".into())));
            }
        } else if is_rezoned {
            next_runs(outcome, step);
        }
    }
}

fn tell_step(
    outcome: &mut Outcome,
    changed: &ChangedStep,
    old: &Step,
    new: &Step,
    audience: Audience,
) {
    let told = outcome.lines.len();
    let (was, is) = (job(old, audience), job(new, audience));
    if was != is {
        outcome.indented(replaced(was, is));
        next_runs(outcome, new);
    }
    if let (Job::Webhook { path: was, .. }, Job::Webhook { path: is, .. }) = (&old.job, &new.job)
        && was != is
    {
        let moves = phrase!("Its address will end in {path}, and the old one will stop working.");
        outcome.indented(moves.with("path", code(is)));
    }
    let only_in = |own: &'_ Step, other: &Step, heading: Phrase, outcome: &mut Outcome| {
        let details: Vec<&Detail> =
            own.details.iter().filter(|detail| !other.details.contains(detail)).collect();
        if !details.is_empty() {
            outcome.indented(Fact::Heading(heading));
            details.into_iter().for_each(|found| detail(outcome, found));
        }
    };
    only_in(old, new, phrase!("Before"), outcome);
    only_in(new, old, phrase!("After"), outcome);
    // The description leaves some parameters out, and a change to them must still show.
    let is_untold = outcome.lines.len() == told;
    let untold = changed.parameters.iter().filter(|_| is_untold);
    untold.chain(&changed.options).for_each(|altered| outcome.indented(alteration(altered)));
    if changed.is_replaced && outcome.lines.len() == told {
        outcome.indented(phrase!("It uses another version of its node."));
    }
}

/// Where a step stands, by the names of the steps before it.
fn origin(description: &Description, at: usize) -> Option<Fact> {
    let step = &description.steps[at];
    let name = |index: usize| bold(&description.steps[index].name);
    match step.place {
        Place::Next if !step.is_trigger => {
            place(&Place::After(vec![(at.checked_sub(1)?, None)]), name)
        }
        _ => place(&step.place, name),
    }
}

fn alteration(Altered { key, from, to }: &Altered) -> Phrase {
    let label: Fact = match key.as_str() {
        "timezone" => phrase!("Time zone").into(),
        "executionTimeout" => phrase!("Time limit in seconds").into(),
        "retryOnFail" => phrase!("Tries again if it fails").into(),
        "maxTries" => phrase!("Number of tries").into(),
        "onError" => phrase!("If it fails").into(),
        "disabled" => phrase!("Switched off").into(),
        "executeOnce" => phrase!("Runs only once").into(),
        other => other.into(),
    };
    phrase!("{label}: {change}", label = label, change = replaced(shown(from), shown(to)))
}

fn shown(value: &Value) -> Fact {
    match value {
        Value::Null => phrase!("not set").into(),
        Value::Bool(true) => phrase!("yes").into(),
        Value::Bool(false) => phrase!("no").into(),
        Value::String(text) if text == "continueErrorOutput" => phrase!("take another path").into(),
        Value::String(text) => code(shortened(text, VALUE_CHARS)),
        other => code(shortened(&other.to_string(), VALUE_CHARS)),
    }
}

fn replaced(was: Fact, is: Fact) -> Phrase {
    phrase!("{was} → {is}", was = was, is = is)
}
