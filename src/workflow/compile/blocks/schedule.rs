//! The schedule block.

use super::{Lowered, Lowering, invalid, list_of, text_of};
use crate::diagnostic::Diagnostic;
use chrono::{NaiveTime, Timelike, Weekday};
use serde_json::{Map, Value, json};

pub fn schedule(it: &mut Lowering<'_>) -> Lowered {
    match it.take(&["timezone"]) {
        Some(Value::Null) => drop(it.settings.shift_remove("timezone")),
        // The checker holds it to the IANA list.
        Some(zone) => drop(it.settings.insert("timezone".into(), zone)),
        None => {}
    }
    if let Some(cron) = it.take_text(&["cron"]).filter(|cron| !cron.is_empty()) {
        it.put("rule", json!({ "interval": [{ "field": "cronExpression", "expression": cron }] }));
        return Ok(());
    }
    let (every, at) = (it.take(&["every"]), it.take(&["at"]));
    let (days, day) = (it.take(&["days"]), it.take(&["day"]));
    if [&every, &at, &days, &day].iter().all(|given| given.is_none()) {
        let is_empty = it.is_new && !it.args.contains_key("rule");
        return if is_empty { Err(invalid("at", "give `every`, `at` or `cron`")) } else { Ok(()) };
    }

    let earlier = it.parameters.get("rule").and_then(|rule| rule["interval"].as_array());
    let earlier: Vec<_> = earlier.into_iter().flatten().filter_map(Value::as_object).collect();
    if every.is_none() && earlier.iter().any(|rule| rule.contains_key("expression")) {
        return Err(invalid("cron", "this schedule is a cron expression, so give a new `cron`"));
    }
    let mut rule = earlier.first().copied().cloned().unwrap_or_default();
    let times: Vec<(u32, u32)> = match at {
        Some(at) => list_of(at).iter().map(time).collect::<Result<_, _>>()?,
        None => earlier.iter().filter_map(|rule| time_of(rule)).collect(),
    };
    let unit_of = |rule: &Map<String, Value>| rule.get("field").map_or("days".into(), text_of);
    let asked = every.as_ref().filter(|every| !every.is_null()).map(interval).transpose()?;
    let (mut unit, mut count) = match asked {
        Some((unit, count)) => (unit.to_owned(), count),
        None if is_short(&unit_of(&rule)) => ("days".to_owned(), 1),
        None => {
            let count = rule.get(&format!("{}Interval", unit_of(&rule)));
            (unit_of(&rule), count.and_then(Value::as_u64).unwrap_or(1))
        }
    };
    for (given, longer, key) in
        [(days, "weeks", "triggerAtDay"), (day, "months", "triggerAtDayOfMonth")]
    {
        let Some(given) = given else { continue };
        if given.is_null() || given.as_array().is_some_and(Vec::is_empty) {
            unit = if unit == longer { "days".into() } else { unit };
            continue;
        }
        if is_short(&unit) {
            return Err(invalid("cron", "use `cron` to repeat within a day on certain days only"));
        }
        count = if unit == longer { count } else { 1 };
        unit = longer.into();
        let value = if longer == "weeks" { weekdays(given)? } else { day_of_month(&given)? };
        rule.insert(key.into(), value);
    }

    let mut shape = Map::from_iter([("field".into(), unit.as_str().into())]);
    shape.insert(format!("{unit}Interval"), count.into());
    match unit.as_str() {
        "weeks" => {
            shape.insert("triggerAtDay".into(), rule.remove("triggerAtDay").unwrap_or(json!([1])))
        }
        "months" => {
            let day = rule.remove("triggerAtDayOfMonth").unwrap_or(1.into());
            shape.insert("triggerAtDayOfMonth".into(), day)
        }
        _ => None,
    };
    // n8n picks a time of its own for any part that is left out.
    let times = if times.is_empty() || is_short(&unit) {
        vec![times.first().copied().unwrap_or((0, 0))]
    } else {
        times
    };
    let at_time = |(hour, minute): (u32, u32)| {
        let mut rule = shape.clone();
        if !is_short(&unit) {
            rule.insert("triggerAtHour".into(), hour.into());
        }
        if !matches!(unit.as_str(), "seconds" | "minutes") {
            rule.insert("triggerAtMinute".into(), minute.into());
        }
        rule
    };
    let rules: Vec<_> = times.into_iter().map(at_time).collect();
    it.put("rule", json!({ "interval": rules }));
    Ok(())
}

fn is_short(unit: &str) -> bool {
    matches!(unit, "seconds" | "minutes" | "hours")
}

/// `"120 minutes"` as n8n's unit and count: `("hours", 2)`.
fn interval(every: &Value) -> Result<(&'static str, u64), Diagnostic> {
    /// Each unit, and how many of it n8n refuses because they make the next.
    const UNITS: [(&str, u64); 6] = [
        ("seconds", 60),
        ("minutes", 60),
        ("hours", 24),
        ("days", 32),
        ("weeks", 53),
        ("months", 13),
    ];
    let text = text_of(every).to_lowercase();
    let wrong = |why: &str| invalid("every", format!("`{text}` {why}"));
    let unit = text.trim().trim_start_matches(|letter: char| letter.is_ascii_digit());
    let digits = &text.trim()[..text.trim().len() - unit.len()];
    let mut count = if digits.is_empty() { 1 } else { digits.parse().unwrap_or(0) };
    let unit = unit.trim();
    let found = UNITS.iter().position(|(name, _)| !unit.is_empty() && name.starts_with(unit));
    let mut at = found.filter(|_| count > 0).ok_or_else(|| wrong("is not like `20 minutes`"))?;
    while is_short(UNITS[at].0) && count % UNITS[at].1 == 0 {
        count /= UNITS[at].1;
        at += 1;
    }
    match count < UNITS[at].1 {
        true => Ok((UNITS[at].0, count)),
        false => Err(wrong("is not an interval that n8n has; list the times in `at` instead")),
    }
}

fn time(at: &Value) -> Result<(u32, u32), Diagnostic> {
    let text = text_of(at);
    NaiveTime::parse_from_str(text.trim(), "%H:%M")
        .map(|time| (time.hour(), time.minute()))
        .map_err(|_| invalid("at", format!("`{text}` is not a 24-hour time such as 17:45")))
}

fn time_of(rule: &Map<String, Value>) -> Option<(u32, u32)> {
    let part = |key: &str| rule.get(key).and_then(Value::as_u64).map(|part| part as u32);
    Some((part("triggerAtHour")?, part("triggerAtMinute").unwrap_or(0)))
}

fn weekdays(days: Value) -> Result<Value, Diagnostic> {
    let number = |day: &Value| {
        let wrong =
            || invalid("days", format!("{day} is not one of mon, tue, wed, thu, fri, sat, sun"));
        text_of(day).parse().map(|day: Weekday| day.num_days_from_sunday()).map_err(|_| wrong())
    };
    let mut days: Vec<u32> = list_of(days).iter().map(number).collect::<Result<_, _>>()?;
    days.sort_unstable();
    days.dedup();
    Ok(days.into())
}

fn day_of_month(day: &Value) -> Result<Value, Diagnostic> {
    let number = text_of(day).parse().ok().filter(|day| (1..=31).contains(day));
    number
        .map(|day: u8| day.into())
        .ok_or_else(|| invalid("day", format!("{day} is not a day of the month")))
}
