//! Cron patterns in n8n's dialect, which is narrower than the `croner` crate's.

use chrono::{NaiveDate, NaiveTime};
use croner::Cron;
use croner::parser::{CronParser, Year};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CronError {
    #[error(
        "it has {0} fields, but needs 5 (minute hour day month weekday), or 6 with seconds first"
    )]
    FieldCount(usize),
    #[error(
        "{text:?} is not a valid {field}; use *, or {low} to {high}, in lists, ranges and steps"
    )]
    Field { field: &'static str, text: String, low: usize, high: usize },
    #[error("it names a date that never comes")]
    Never,
}

struct Field {
    name: &'static str,
    low: usize,
    high: usize,
    /// The names of the values from `low` upwards.
    words: &'static str,
}

const FIELDS: [Field; 6] = [
    Field { name: "second", low: 0, high: 59, words: "" },
    Field { name: "minute", low: 0, high: 59, words: "" },
    Field { name: "hour", low: 0, high: 23, words: "" },
    Field { name: "day", low: 1, high: 31, words: "" },
    Field {
        name: "month",
        low: 1,
        high: 12,
        words: "jan feb mar apr may jun jul aug sep oct nov dec",
    },
    Field { name: "weekday", low: 0, high: 7, words: "sun mon tue wed thu fri sat" },
];

pub fn parse_cron(pattern: &str) -> Result<Cron, CronError> {
    let pattern = pattern.trim().to_lowercase();
    let pattern = expand_preset(&pattern);
    let texts: Vec<_> = pattern.split_whitespace().collect();
    if !(5..=6).contains(&texts.len()) {
        return Err(CronError::FieldCount(texts.len()));
    }
    let fields = FIELDS[6 - texts.len()..].iter().zip(texts);
    let fields =
        fields.map(|(field, text)| field.normalize(text)).collect::<Result<Vec<_>, _>>()?;
    let parser = CronParser::builder().year(Year::Disallowed).build();
    let cron = parser.parse(&fields.join(" ")).map_err(|_| CronError::Never)?;
    let dates = parser.parse(&format!("0 0 {}", fields[fields.len() - 3..].join(" ")));
    if dates.is_ok_and(|dates| has_a_day(&dates)) { Ok(cron) } else { Err(CronError::Never) }
}

/// A leap year has every date and weekday. Asking for the next run would search for millennia.
fn has_a_day(dates: &Cron) -> bool {
    let days = (1..=366).filter_map(|day| NaiveDate::from_yo_opt(2000, day));
    let mut midnights = days.map(|day| day.and_time(NaiveTime::MIN).and_utc());
    midnights.any(|midnight| dates.is_time_matching(&midnight).unwrap_or(false))
}

fn expand_preset(pattern: &str) -> &str {
    match pattern {
        "@yearly" => "0 0 1 1 *",
        "@monthly" => "0 0 1 * *",
        "@weekly" => "0 0 * * 0",
        "@weekdays" => "0 0 * * 1-5",
        "@weekends" => "0 0 * * 0,6",
        "@daily" => "0 0 * * *",
        "@hourly" => "0 * * * *",
        "@minutely" => "* * * * *",
        "@secondly" => "* * * * * *",
        other => other,
    }
}

impl Field {
    fn normalize(&self, text: &str) -> Result<String, CronError> {
        let entries: Option<Vec<_>> = text.split(',').map(|entry| self.entry(entry)).collect();
        entries.map(|entries| entries.join(",")).ok_or_else(|| CronError::Field {
            field: self.name,
            text: text.to_owned(),
            low: self.low,
            high: self.high,
        })
    }

    fn entry(&self, text: &str) -> Option<String> {
        let (range, step) = match text.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|&it: &usize| it > 0)?)),
            None => (text, None),
        };
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (self.low, self.high),
            Some((first, last)) => (self.value(first)?, self.value(last)?),
            None if step.is_some() => (self.value(range)?, self.high),
            None => (self.value(range)?, self.value(range)?),
        };
        let step = step.unwrap_or(1);
        if step > last.checked_sub(first)? {
            return Some(first.to_string());
        }
        let is_whole = (first, last) == (self.low, self.high);
        let range = if is_whole { "*".to_owned() } else { format!("{first}-{last}") };
        Some(if step == 1 { range } else { format!("{range}/{step}") })
    }

    fn value(&self, text: &str) -> Option<usize> {
        let named = self.words.split_whitespace().position(|word| word == text);
        let value = named.map(|at| at + self.low).or_else(|| text.parse().ok())?;
        (self.low..=self.high).contains(&value).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_n8n_accepts() {
        for valid in
            ["5/15 * * * *", "0 0 9 * JAN mon-fri", "*/90 * * * 7", "@weekdays", "0 0 29 2 *"]
        {
            assert!(parse_cron(valid).is_ok(), "{valid}");
        }
        for invalid in
            ["", "* * * *", "0 24 * * *", "0 0 L * *", "0 0 ? * 1", "*/0 * * * *", "5-1 * * * *"]
        {
            assert!(parse_cron(invalid).is_err(), "{invalid}");
        }
        assert_eq!(parse_cron("0 0 30 2 *").err(), Some(CronError::Never));
    }
}
