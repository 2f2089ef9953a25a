//! What scripts ask of lists and texts. A property that these lack is empty, without an error.

use super::findings::Findings;
use super::members::{Language, is_own};
use super::path::Path;
use super::subject::Step;
use crate::workflow::script::globals::{MAX_UNKNOWN_NAMES, METHODS, has};
use crate::workflow::script::{Member, Owner, Script};

/// A map's `keys()` is an iterator, which has no more properties than a list.
const MAKES_A_LIST: &str = "all entries filter flat flatMap keys map pluck split toSorted values";
const MAKES_A_TEXT: &str = "
    join padEnd padStart replace replaceAll stringify substring toFixed toLowerCase toString
    toUpperCase trim";
/// With those of typed arrays.
const PROPERTIES: &str = "length buffer byteLength byteOffset constructor";

pub(super) fn check(
    step: &Step<'_>,
    script: &Script,
    (source, language): (&str, Language),
    path: &Path<'_>,
    out: &mut Findings,
) {
    let mistakes = script.members.iter().filter_map(|it| Some((it, mistake(it, language)?)));
    for (member, message) in mistakes.take(MAX_UNKNOWN_NAMES) {
        if !may_be_meant(member, source) {
            out.error(step, path, "wrong-accessor", message);
        }
    }
}

fn mistake(member: &Member, language: Language) -> Option<String> {
    let (name, made) = (member.name.as_str(), made_by(member));
    if member.arguments.is_some() {
        // In an expression, n8n gives texts a length() too.
        let lacks_it = language == Language::Code || matches!(made, Some((_, "list")));
        return (name == "length" && lacks_it)
            .then(|| "length is a value, not a function; drop the ()".to_owned());
    }
    match made {
        _ if has(PROPERTIES, name) => None,
        // The rule for accessors has better words for this.
        Some(("all", _)) if name == "json" => None,
        // Only Luxon's intervals have a count().
        Some(_) if METHODS.contains(name) && name != "count" => {
            member.is_last.then(|| format!("{name} is a function; add ()"))
        }
        Some((maker, kind)) => {
            Some(format!("{maker}() gives a {kind}, which has no .{name}; its size is .length"))
        }
        None => is_slip_for_length(member).then(|| {
            format!("no list or text has a .{name}; write .length, or ['{name}'] for a field of that name")
        }),
    }
}

/// Whether the value could be something else than it seems: the script's own, a module's, or one
/// of Luxon's intervals, which have a length().
fn may_be_meant(member: &Member, source: &str) -> bool {
    let is_foreign = || ["Interval", ".until(", "require"].iter().any(|it| source.contains(it));
    let word = made_by(member).map_or(member.name.as_str(), |(maker, _)| maker);
    is_own(source, word) || member.arguments.is_some() && is_foreign()
}

/// The method whose result a member is taken from, and what that is.
fn made_by(member: &Member) -> Option<(&str, &'static str)> {
    match &member.owner {
        Owner::ResultOf(maker) if has(MAKES_A_LIST, maker) => Some((maker, "list")),
        Owner::ResultOf(maker) if has(MAKES_A_TEXT, maker) => Some((maker, "text")),
        _ => None,
    }
}

/// An item's own fields are left to the rule that knows them.
fn is_slip_for_length(member: &Member) -> bool {
    let name = member.name.as_str();
    name.starts_with('l')
        && name != "lengths"
        && name.bytes().all(|letter| letter.is_ascii_lowercase())
        && strsim::osa_distance(name, "length") == 1
        && !matches!(&member.owner, Owner::Named(it) if it == "$json" || it == "json")
}
