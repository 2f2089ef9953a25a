//! What scripts ask of n8n's own objects and of dates, whose members are all known.

use super::findings::Findings;
use super::path::Path;
use super::subject::Step;
use super::{sequences, units};
use crate::workflow::script::globals::{MAX_UNKNOWN_NAMES, Names, has};
use crate::workflow::script::{Identifier, Link, Script};
use chrono_tz::TZ_VARIANTS;

const OBJECTS: &[(&str, &str)] = &[
    ("$workflow", "id name active"),
    ("$execution", "id mode resumeUrl resumeFormUrl customData"),
    ("$prevNode", "name outputIndex runIndex"),
    ("JSON", "parse stringify rawJSON isRawJSON"),
    ("Date", "now parse UTC prototype"),
];

/// n8n lets no expression read these, though a service may well call a field so.
const REFUSED: &str = "arguments binding callee caller constructor prototype __proto__";

const MAKES_A_DATE: &str = "
    now local utc fromFormat fromHTTP fromISO fromJSDate fromMillis fromObject fromRFC2822 fromSQL
    fromSeconds fromString";
pub(super) const KEEPS_A_DATE: &str =
    "endOf minus plus reconfigure set setLocale setZone startOf toLocal toUTC";
/// Luxon's other members, and those that n8n adds in expressions.
const OF_A_DATE: &str = "
    c day daysInMonth daysInYear diff diffNow equals get getPossibleOffsets hasSame hour
    invalidExplanation invalidReason isInDST isInLeapYear isOffsetFixed isValid isWeekend
    localWeekNumber localWeekYear localWeekday locale millisecond minute month monthLong monthShort
    numberingSystem offset offsetNameLong offsetNameShort ordinal outputCalendar quarter
    resolvedLocaleOptions second toBSON toFormat toHTTP toISO toISODate toISOTime toISOWeekDate
    toJSDate toJSON toLocaleParts toLocaleString toMillis toObject toRFC2822 toRelative
    toRelativeCalendar toSQL toSQLDate toSQLTime toSeconds toString toUnixInteger ts until valueOf
    weekNumber weekYear weekday weekdayLong weekdayShort weeksInLocalWeekYear weeksInWeekYear year
    zone zoneName
    beginningOf diffTo diffToNow endOfMonth extract format isBetween isDst isEmpty isInLast
    isNotEmpty toBoolean toDate toDateTime toFloat toInt";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    /// Here n8n adds methods of its own to values.
    Expression,
    Code,
}

pub(super) fn check(
    step: &Step<'_>,
    script: &Script,
    text: (&str, Language),
    path: &Path<'_>,
    out: &mut Findings,
) {
    sequences::check(step, script, text, path, out);
    units::check(step, script, text, path, out);
    for identifier in &script.identifiers {
        if let Some((owner, member, known)) = unknown_member(identifier) {
            let known: Vec<_> = known.iter().flat_map(|list| list.split_whitespace()).collect();
            out.error(step, path, "wrong-accessor", format!("{owner} has no .{member}"))
                .choices(member, known);
        }
        let refused = identifier.chain.iter().filter_map(Link::member).find(|it| has(REFUSED, it));
        if let (Some(member), Language::Expression) = (refused, text.1) {
            let message = format!(
                "n8n lets no expression read .{member}; give the field another name, in a Code node or where it is sent"
            );
            out.error(step, path, "wrong-accessor", message);
        }
        let callees = [Some(identifier.name.as_str())].into_iter();
        let callees = callees.chain(identifier.chain.iter().map(Link::member));
        for (callee, link) in callees.zip(&identifier.chain) {
            if let (Some(callee), Link::Call { text: Some((text, _)), .. }) = (callee, link)
                && let Some(message) = bad_argument(callee, text)
            {
                out.error(step, path, "wrong-argument", message);
            }
        }
    }
}

/// The methods that a script calls, which are neither `known` nor perhaps defined in its text.
pub(super) fn unknown_methods<'s>(
    script: &'s Script,
    source: &'s str,
    known: &'static Names,
) -> impl Iterator<Item = &'s str> {
    let unknown = script.methods().filter(|it| !known.contains(it));
    unknown.take(MAX_UNKNOWN_NAMES).filter(|method| !is_own(source, method))
}

/// Whether a script may define this member itself: the word also stands without a dot before it.
pub(super) fn is_own(source: &str, member: &str) -> bool {
    let is_part = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$');
    source.match_indices(member).any(|(at, _)| {
        !source[..at].ends_with(|it| it == '.' || is_part(it))
            && !source[at + member.len()..].starts_with(is_part)
    })
}

/// The owner, the member that it lacks, and the members that it has.
fn unknown_member(identifier: &Identifier) -> Option<(&str, &str, Vec<&'static str>)> {
    let (name, mut chain) = (identifier.name.as_str(), identifier.chain.as_slice());
    if let Some((_, known)) = OBJECTS.iter().find(|(object, _)| *object == name) {
        let member = chain.first()?.member().filter(|member| !has(known, member))?;
        return Some((name, member, vec![known]));
    }
    match (name, chain) {
        ("$now" | "$today", _) => {}
        ("DateTime", [maker, Link::Call { .. }, rest @ ..])
            if has(MAKES_A_DATE, maker.member()?) =>
        {
            chain = rest;
        }
        _ => return None,
    }
    while let [method, Link::Call { .. }, rest @ ..] = chain
        && has(KEEPS_A_DATE, method.member()?)
    {
        chain = rest;
    }
    let member =
        chain.first()?.member().filter(|it| !has(OF_A_DATE, it) && !has(KEEPS_A_DATE, it))?;
    Some(("a Luxon date", member, vec![OF_A_DATE, KEEPS_A_DATE]))
}

fn bad_argument(callee: &str, text: &str) -> Option<String> {
    let why = match callee {
        "$fromAI" | "$fromAi" | "$fromai" if !is_key(text) => {
            "the key must be 1 to 64 letters, digits, _ or -"
        }
        "setZone" if !is_zone(text) => "that is not an IANA time zone",
        // Text in single quotes is printed as it is.
        "toFormat" | "format" if text.split('\'').step_by(2).any(|it| it.contains("YY")) => {
            "Luxon prints YYYY as it is; the year is yyyy, and the day of the month is dd"
        }
        _ => return None,
    };
    Some(format!("in {callee}({text:?}), {why}"))
}

fn is_key(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '-'))
}

/// Abbreviations and offsets vary with the runtime, so only a full name can be called wrong.
fn is_zone(text: &str) -> bool {
    !text.contains('/') || TZ_VARIANTS.iter().any(|zone| zone.name().eq_ignore_ascii_case(text))
}
