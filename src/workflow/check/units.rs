//! The units of time that scripts hand to dates.

use super::findings::Findings;
use super::members::{KEEPS_A_DATE, Language, is_own};
use super::path::Path;
use super::subject::Step;
use crate::workflow::script::globals::{MAX_UNKNOWN_NAMES, has};
use crate::workflow::script::{Literal, Member, Owner, Script};

const UNITS: &str = "year quarter month week day hour minute second millisecond";
/// What `set` takes, in lower case.
const PARTS: &str = "
    year quarter month day hour minute second millisecond ordinal weekday weeknumber weeksnumber
    weekyear localweekday localweeknumber localweekyear";
/// n8n's own `plus(2, 'hrs')` takes these too.
const SHORT_UNITS: &str = "hr hrs min mins ms sec secs";

pub(super) fn check(
    step: &Step<'_>,
    script: &Script,
    (source, language): (&str, Language),
    path: &Path<'_>,
    out: &mut Findings,
) {
    let mistakes = script.members.iter().filter_map(|it| Some((it, mistake(it, language)?)));
    for (member, message) in mistakes.take(MAX_UNKNOWN_NAMES) {
        // Other date libraries have methods of the same names, with other units.
        if !source.contains("require") && !is_own(source, &member.name) {
            out.error(step, path, "wrong-argument", message);
        }
    }
}

fn mistake(member: &Member, language: Language) -> Option<String> {
    let method = member.name.as_str();
    let is_of_date = || match &member.owner {
        Owner::Named(name) => name == "$now" || name == "$today",
        Owner::ResultOf(maker) => maker != "set" && has(KEEPS_A_DATE, maker),
        Owner::Other => false,
    };
    let is_of_duration =
        || matches!(&member.owner, Owner::ResultOf(it) if it == "diff" || it == "diffNow");
    let unit = match (method, member.arguments.as_deref()?) {
        ("plus" | "minus", [Literal::Keys(keys)]) => keys.iter().find(|it| !is_in(UNITS, it))?,
        ("plus" | "minus", [_, Literal::Text(unit)]) if language == Language::Code => {
            let is_unit = is_in(UNITS, unit) || has(SHORT_UNITS, unit);
            return is_unit.then(|| {
                format!(
                    "in code, {method}(n, {unit:?}) counts milliseconds; use the form {method}({{days: n}})"
                )
            });
        }
        ("plus" | "minus", [_, Literal::Text(unit)]) if !has(SHORT_UNITS, unit) => unit,
        ("set", [Literal::Keys(keys)]) if is_of_date() => {
            let key = keys.iter().find(|it| !is_in(PARTS, it))?;
            return Some(format!("in set(), {key:?} is no part of a date, such as day or hour"));
        }
        ("as", [Literal::Text(unit)]) if is_of_duration() => unit,
        ("startOf" | "endOf" | "diffNow" | "diffToNow", [Literal::Text(unit), ..])
        | ("diff" | "diffTo" | "hasSame", [_, Literal::Text(unit), ..]) => unit,
        _ => return None,
    };
    (!is_in(UNITS, unit))
        .then(|| format!("in {method}(), {unit:?} is not a unit such as days, weeks or months"))
}

/// Luxon takes the singular and the plural, in any case.
fn is_in(singulars: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    has(singulars, word.trim_suffix('s'))
}
