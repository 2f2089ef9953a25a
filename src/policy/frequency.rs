//! How often a workflow starts by itself.

use super::{Kind, Review};
use crate::workflow::schedule::{self, CRON_TRIGGER, SCHEDULE_TRIGGER};
use crate::workflow::{Node, strings};
use chrono::DateTime;
use chrono_tz::Tz;
use serde_json::{Value, json};

/// Enough to see a rule's closest runs.
const RUNS: usize = 12;
const MAX_RULES: usize = 100;

pub(super) fn review(it: &mut Review<'_>) {
    let (name, group, as_type) = match it.node.type_name.as_str() {
        SCHEDULE_TRIGGER => ("rule", "interval", SCHEDULE_TRIGGER),
        CRON_TRIGGER => ("triggerTimes", "item", CRON_TRIGGER),
        "n8n-nodes-base.interval" => return judge(it, "interval", interval(it.node)),
        // Polling triggers share the Cron node's rules.
        _ => ("pollTimes", "item", CRON_TRIGGER),
    };
    let Some(rules) = it.node.parameters.get(name) else { return };
    if strings(rules).any(|text| text.starts_with('=')) {
        return judge(it, name, None);
    }
    let entries = rules[group].as_array().map_or(&[][..], Vec::as_slice);
    if entries.len() > MAX_RULES {
        let reason = format!("has more than {MAX_RULES} rules for when to run");
        return it.raise(Kind::FrequentSchedule, &format!("parameters.{name}"), reason);
    }
    // Alone too, since a frequent rule would crowd out a burst that comes later in the year.
    let gaps = entries.chunks(1).chain([entries]).filter_map(|entries| {
        let mut node = Node::new("", as_type, 1.0);
        let key = if as_type == CRON_TRIGGER { "triggerTimes" } else { name };
        node.parameters.insert(key.into(), json!({ group: entries }));
        let runs = schedule::next_runs(&node, Tz::UTC, DateTime::UNIX_EPOCH, RUNS);
        runs.windows(2).map(|pair| (pair[1] - pair[0]).num_seconds()).min()
    });
    if let Some(gap) = gaps.min() {
        judge(it, name, Some(gap as f64));
    }
}

/// The seconds between the runs of the old Interval node.
fn interval(node: &Node) -> Option<f64> {
    let unit = match node.parameters.get("unit").map_or(Some("seconds"), Value::as_str)? {
        "minutes" => 60.0,
        "hours" => 3600.0,
        _ => 1.0,
    };
    Some(unit * node.parameters.get("interval").map_or(Some(1.0), Value::as_f64)?)
}

fn judge(it: &mut Review<'_>, parameter: &str, seconds: Option<f64>) {
    let least = it.context.settings.min_interval_s;
    let reason = match seconds {
        _ if least <= 1 => return,
        Some(seconds) if seconds >= least.into() => return,
        Some(_) => format!("runs more often than every {least} seconds"),
        None => "runs on a schedule that is computed".to_owned(),
    };
    it.raise(Kind::FrequentSchedule, &format!("parameters.{parameter}"), reason);
}
