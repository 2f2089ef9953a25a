//! Cron patterns and empty schedules. The catalog's bounds cover the other rules.

use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use crate::workflow::schedule::parse_cron;

/// The parameter, its list of rules, the key and value that choose cron, and the pattern's key.
const LISTS: [[&str; 5]; 3] = [
    ["rule", "interval", "field", "cronExpression", "expression"],
    ["triggerTimes", "item", "mode", "custom", "cronExpression"],
    ["pollTimes", "item", "mode", "custom", "cronExpression"],
];

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in subject.steps.iter().filter(|step| step.is_trigger) {
        LISTS.into_iter().for_each(|list| rules(step, list, out));
    }
}

fn rules(step: &Step<'_>, [name, list, switch, cron, key]: [&str; 5], out: &mut Findings) {
    let Some(value) = step.get(name) else { return };
    let parameters = Path::parameters(step.at);
    let parameter = parameters.key(name);
    let path = parameter.key(list);
    let rules = value[list].as_array().map_or(&[][..], Vec::as_slice);
    if rules.is_empty() && value.is_object() {
        out.error(step, &path, "invalid-schedule", "it has no rule that says when to run");
    }
    for (at, rule) in rules.iter().enumerate().filter(|(_, rule)| rule[switch] == cron) {
        let pattern = match rule[key].as_str() {
            Some(pattern) if pattern.contains("{{") => continue,
            Some(pattern) => pattern.trim_start_matches('='),
            None if name == "rule" => "",
            None => continue,
        };
        if let Err(error) = parse_cron(pattern) {
            let message = format!("the cron pattern {pattern:?} never runs: {error}");
            out.error(step, &path.index(at).key(key), "invalid-schedule", message);
        }
    }
}
