//! When a schedule runs, by n8n's rules.

mod cron;

pub use cron::{CronError, parse_cron};

use super::{Node, whole_number};
use chrono::{DateTime, Datelike, Utc};
use chrono_tz::Tz;
use serde_json::Value;

pub const SCHEDULE_TRIGGER: &str = "n8n-nodes-base.scheduleTrigger";
/// The node that the Schedule Trigger replaced.
pub const CRON_TRIGGER: &str = "n8n-nodes-base.cron";

const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// The first `count` runs after a moment, if the node were published then. n8n adds some seconds of
/// its own choice. Empty for other nodes, and for rules that are invalid or computed.
pub fn next_runs(node: &Node, zone: Tz, after: DateTime<Utc>, count: usize) -> Vec<DateTime<Tz>> {
    let after = after.with_timezone(&zone);
    let rules = rules(node).into_iter().flatten();
    let mut runs: Vec<_> = rules.flat_map(|rule| rule.runs(after, count)).collect();
    runs.sort();
    runs.dedup();
    runs.truncate(count);
    runs
}

/// The schedule in English, such as "every Monday and Friday at 09:30". `None` if the node is no
/// schedule, or if one of its rules is invalid or computed.
pub fn in_words(node: &Node) -> Option<String> {
    let words: Option<Vec<_>> = rules(node).into_iter().map(|rule| rule?.in_words()).collect();
    words.filter(|words| !words.is_empty()).map(|words| words.join(", and "))
}

#[derive(Debug)]
enum Rule {
    Cron(String),
    Every { count: i64, unit: Unit, hour: i64, minute: i64 },
}

#[derive(Debug)]
enum Unit {
    Second,
    Minute,
    Hour,
    Day,
    /// On these days; 0 is Sunday.
    Week(Vec<i64>),
    /// On this day.
    Month(i64),
}

fn rules(node: &Node) -> Vec<Option<Rule>> {
    let entries = |name: &str, group: &str| node.parameters.get(name)?.get(group)?.as_array();
    match node.type_name.as_str() {
        SCHEDULE_TRIGGER if !node.parameters.contains_key("rule") => vec![rule(&Value::Null)],
        SCHEDULE_TRIGGER => entries("rule", "interval").into_iter().flatten().map(rule).collect(),
        CRON_TRIGGER => {
            entries("triggerTimes", "item").into_iter().flatten().map(cron_node_rule).collect()
        }
        _ => Vec::new(),
    }
}

fn rule(entry: &Value) -> Option<Rule> {
    let field = entry["field"].as_str().unwrap_or("days");
    let (unit, usual_count) = match field {
        "cronExpression" => return Some(Rule::Cron(entry["expression"].as_str()?.to_owned())),
        "seconds" => (Unit::Second, 30),
        "minutes" => (Unit::Minute, 5),
        "hours" => (Unit::Hour, 1),
        "days" => (Unit::Day, 1),
        "weeks" if entry["triggerAtDay"].is_null() => (Unit::Week(vec![0]), 1),
        "weeks" => {
            let days = entry["triggerAtDay"].as_array()?.iter().map(|day| number(day, 0));
            (Unit::Week(days.collect::<Option<_>>()?), 1)
        }
        "months" => (Unit::Month(number(&entry["triggerAtDayOfMonth"], 1)?), 1),
        _ => return None,
    };
    Some(Rule::Every {
        count: number(&entry[format!("{field}Interval")], usual_count).filter(|&it| it > 0)?,
        unit,
        hour: number(&entry["triggerAtHour"], 0)?,
        minute: number(&entry["triggerAtMinute"], 0)?,
    })
}

fn cron_node_rule(entry: &Value) -> Option<Rule> {
    let (count, unit) = match entry["mode"].as_str().unwrap_or("everyDay") {
        "everyMinute" => (1, Unit::Minute),
        "everyHour" => (1, Unit::Hour),
        "everyDay" => (1, Unit::Day),
        "everyWeek" => (1, Unit::Week(vec![number(&entry["weekday"], 1)?])),
        "everyMonth" => (1, Unit::Month(number(&entry["dayOfMonth"], 1)?)),
        "everyX" => {
            let unit = if entry["unit"] == "minutes" { Unit::Minute } else { Unit::Hour };
            (number(&entry["value"], 2).filter(|&it| it > 0)?, unit)
        }
        _ => return Some(Rule::Cron(entry["cronExpression"].as_str()?.to_owned())),
    };
    let (hour, minute) = (number(&entry["hour"], 14)?, number(&entry["minute"], 0)?);
    Some(Rule::Every { count, unit, hour, minute })
}

fn number(value: &Value, default: i64) -> Option<i64> {
    match value {
        Value::Null => Some(default),
        Value::String(text) => text.parse().ok(),
        other => i32::try_from(whole_number(other.as_number()?)?).ok().map(i64::from),
    }
}

impl Rule {
    fn runs(&self, after: DateTime<Tz>, wanted: usize) -> Vec<DateTime<Tz>> {
        /// Ends the search for runs that are absurdly far apart.
        const MOST_SKIPPED: usize = 1000;

        let (pattern, gap) = self.pattern();
        let Ok(cron) = parse_cron(&pattern) else { return Vec::new() };
        let mut last = None;
        let is_due = |time: &DateTime<Tz>| {
            let Rule::Every { unit, .. } = self else { return true };
            let period = unit.period(time);
            let due = last.is_none_or(|last| {
                period - last >= gap || period == last && matches!(unit, Unit::Week(_))
            });
            last = if due { Some(period) } else { last };
            due
        };
        let candidates = cron.iter_after(after).take(wanted.saturating_mul(MOST_SKIPPED));
        candidates.filter(is_due).take(wanted).collect()
    }

    /// A cron pattern, and how many units must pass between runs where the pattern cannot say so.
    fn pattern(&self) -> (String, i64) {
        let (count, unit, hour, minute) = match self {
            Rule::Cron(pattern) => return (pattern.clone(), 0),
            Rule::Every { count, unit, hour, minute } => (*count, unit, hour, minute),
        };
        let step = |cycle: i64| if cycle % count == 0 && count < cycle { count } else { 1 };
        let (pattern, step) = match unit {
            Unit::Second => (format!("*/{count} * * * * *"), count),
            Unit::Minute => (format!("*/{} * * * *", step(60)), step(60)),
            Unit::Hour => (format!("{minute} */{} * * *", step(24)), step(24)),
            Unit::Day => (format!("{minute} {hour} * * *"), 1),
            Unit::Week(days) if days.is_empty() => (format!("{minute} {hour} * * *"), 1),
            Unit::Week(days) => {
                let days: Vec<_> = days.iter().map(i64::to_string).collect();
                (format!("{minute} {hour} * * {}", days.join(",")), 1)
            }
            Unit::Month(day) if count == 12 => (format!("{minute} {hour} {day} 1 *"), 12),
            Unit::Month(day) => (format!("{minute} {hour} {day} */{} *", step(12)), step(12)),
        };
        (pattern, if step == count { 0 } else { count })
    }

    fn in_words(&self) -> Option<String> {
        let cron = parse_cron(&self.pattern().0).ok()?;
        let Rule::Every { count, unit, hour, minute } = self else {
            let sentence = cron.describe();
            let (first, rest) = sentence.trim_end_matches('.').split_at_checked(1)?;
            return Some(first.to_lowercase() + rest);
        };
        let every = |unit: &str| match count {
            1 => format!("every {unit}"),
            _ => format!("every {count} {unit}s"),
        };
        let time = format!("at {hour:02}:{minute:02}");
        Some(match unit {
            Unit::Second => every("second"),
            Unit::Minute => every("minute"),
            Unit::Hour => format!("{} at minute {minute}", every("hour")),
            Unit::Day => format!("{} {time}", every("day")),
            Unit::Week(days) if *count == 1 => format!("every {} {time}", day_names(days)),
            Unit::Week(days) => format!("{}, each {} {time}", every("week"), day_names(days)),
            Unit::Month(day) => format!("{} on day {day} {time}", every("month")),
        })
    }
}

impl Unit {
    /// Numbers the units consecutively. Weeks start on Sunday.
    fn period(&self, time: &DateTime<Tz>) -> i64 {
        match self {
            Unit::Second => time.timestamp(),
            Unit::Minute => time.timestamp() / 60,
            Unit::Hour => time.naive_local().and_utc().timestamp() / 3600,
            Unit::Day => time.num_days_from_ce().into(),
            Unit::Week(_) => (time.num_days_from_ce() / 7).into(),
            Unit::Month(_) => i64::from(time.year()) * 12 + i64::from(time.month()),
        }
    }
}

fn day_names(days: &[i64]) -> String {
    let names: Vec<_> = days.iter().map(|day| WEEKDAYS[day.rem_euclid(7) as usize]).collect();
    match names.as_slice() {
        [] => "day".to_owned(),
        [only] => (*only).to_owned(),
        ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"] => "weekday".to_owned(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn schedule(entries: Value) -> Node {
        let mut node = Node::new("When", SCHEDULE_TRIGGER, 1.4);
        node.parameters.insert("rule".into(), json!({ "interval": entries }));
        node
    }

    /// The next three runs after Friday 26 March 2027, 11:10 in Berlin, two days before the clocks change.
    fn runs(entries: Value) -> String {
        let after = "2027-03-26T10:10:00Z".parse().unwrap();
        let runs = next_runs(&schedule(entries), Tz::Europe__Berlin, after, 3);
        runs.iter().map(|run| run.format("%d.%m %H:%M").to_string()).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn runs_keep_to_local_time() {
        assert_eq!(runs(json!([{"triggerAtHour": 9}])), "27.03 09:00, 28.03 09:00, 29.03 09:00");
        let mixed =
            json!([{"field": "months"}, {"field": "cronExpression", "expression": "30 8 * * mon"}]);
        assert_eq!(runs(mixed), "29.03 08:30, 01.04 00:00, 05.04 08:30");
    }

    #[test]
    fn even_intervals_follow_the_clock_and_others_the_last_run() {
        let minutes = |count| runs(json!([{"field": "minutes", "minutesInterval": count}]));
        assert_eq!(minutes(20), "26.03 11:20, 26.03 11:40, 26.03 12:00");
        assert_eq!(minutes(45), "26.03 11:11, 26.03 11:56, 26.03 12:41");
        let fortnightly = json!([{"field": "weeks", "weeksInterval": 2, "triggerAtDay": [1, 3]}]);
        assert_eq!(runs(fortnightly), "29.03 00:00, 31.03 00:00, 12.04 00:00");
    }

    #[test]
    fn invalid_rules_never_run() {
        for entry in
            [json!({"field": "daily"}), json!({"triggerAtHour": 25}), json!({"daysInterval": 0})]
        {
            assert_eq!(runs(json!([entry])), "");
            assert_eq!(in_words(&schedule(json!([entry]))), None);
        }
    }

    #[test]
    fn words() {
        let node = schedule(json!([
            {"field": "weeks", "triggerAtDay": [1, 5], "triggerAtHour": 9, "triggerAtMinute": 30},
            {"field": "minutes"},
        ]));
        assert_eq!(
            in_words(&node).unwrap(),
            "every Monday and Friday at 09:30, and every 5 minutes"
        );
    }
}
