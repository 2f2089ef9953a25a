//! An operation in a line or two, with the arguments that a request is likeliest to need.

use crate::catalog::{Catalog, Kind, Operation, Property};
use crate::workflow::compile::{Job, MATCHING_COLUMNS, Slot, text_of};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// What the parameters' names do not tell, by the node's short name.
static HINTS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../catalog/hints.json")).expect("hints.json is valid")
});

/// A list of choices up to this long is shown whole.
const SHORT_CHOICES_CHARS: usize = 70;
const MAX_MATCHING_CHOICES: usize = 8;

/// The card of an operation in about `room` characters; required arguments are always there.
pub fn card(catalog: &Catalog, operation: &Operation, request: &str, room: usize) -> String {
    let Some(definition) =
        catalog.node(&operation.type_name).and_then(|it| it.at(operation.version))
    else {
        return operation.id.clone();
    };
    let job = Job { definition, version: operation.version, selectors: &operation.selectors };
    let wanted: HashSet<String> = stems(request).collect();
    let fields = output_fields(catalog, operation, &wanted, room / 5);

    let mut slots = job.slots(&definition.properties);
    slots.retain(is_offered);
    let mut seen = HashSet::new();
    let mut entries: Vec<_> = slots
        .iter()
        .filter(|slot| seen.insert(slot.name()))
        .map(|slot| Entry::of(&job, slot, &wanted))
        .collect();
    entries.sort_by_key(|entry| entry.rank);
    let mut left = room.saturating_sub(operation.id.len() + fields.len());
    let mut arguments = Vec::new();
    let mut is_cut = false;
    // What is left over goes to spelling out the choices of the less likely arguments.
    let mut spare = left.saturating_sub(entries.iter().map(|it| it.brief.len() + 1).sum());
    for entry in entries {
        let extra = entry.full.len() - entry.brief.len();
        let text = if extra <= spare {
            spare -= extra;
            entry.full
        } else {
            entry.brief
        };
        if entry.rank == Rank::Required || text.len() < left {
            left = left.saturating_sub(text.len() + 1);
            arguments.push(text);
        } else {
            is_cut = true;
        }
    }
    arguments.extend(is_cut.then(|| "…".to_owned()));
    let hint = HINTS.get(operation.node_id()).map_or(String::new(), |hint| format!("; {hint}"));
    format!("{}({}){fields}{hint}", operation.id, arguments.join(" "))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Required,
    Mentioned,
    Main,
    Other,
}

struct Entry {
    rank: Rank,
    brief: String,
    full: String,
}

impl Entry {
    fn of(job: &Job<'_>, slot: &Slot<'_>, wanted: &HashSet<String>) -> Self {
        let property = slot.own.property;
        let is_main = slot.within.is_empty();
        let has_default = property.default.get("value").unwrap_or(&property.default);
        let has_default = !matches!(&*text_of(has_default), "" | "[]" | "{}");
        let is_required =
            is_main && property.required && !has_default && job.needs(slot.own, None).is_empty();
        let mentions = |text: &str| stems(text).any(|stem| wanted.contains(&stem));
        let is_mentioned = mentions(&property.name)
            || mentions(&property.display_name)
            || (property.choices.len() < 12
                && property.choices.iter().any(|it| mentions(&it.name)));
        let rank = match () {
            () if is_required => Rank::Required,
            () if is_mentioned => Rank::Mentioned,
            () if is_main => Rank::Main,
            () => Rank::Other,
        };
        let name = format!("{}{}", slot.name(), if is_required { "*" } else { "" });
        let (shape, choices) = (shape(job, slot, wanted), choices(property, wanted));
        let brief = match rank {
            Rank::Other => format!("{name}{}", if slot.own.is_list() { "[…]" } else { &shape }),
            _ => format!("{name}{shape}{choices}"),
        };
        let full = format!("{name}{shape}{choices}");
        Self { rank, full: if full.len() < brief.len() { brief.clone() } else { full }, brief }
    }
}

/// Leaves out containers, whose contents are listed flat, and raw JSON twins of other arguments.
fn is_offered(slot: &Slot<'_>) -> bool {
    let property = slot.own.property;
    let is_json_switch = |name: &str| name == "jsonParameters" || name == "authentication";
    let is_twin =
        property.display.show.get("jsonParameters").is_some_and(|it| it.contains(&true.into()));
    !slot.within.iter().any(|hop| hop.is_list())
        && (slot.own.is_list() || !property.is_container())
        && !is_json_switch(&property.name)
        && !is_twin
        && property.name != "pollTimes"
        && property.name != "appendAttribution"
}

fn shape(job: &Job<'_>, slot: &Slot<'_>, wanted: &HashSet<String>) -> String {
    let property = slot.own.property;
    match property.kind {
        Kind::ResourceMapper if property.mapper_mode.as_deref() == Some("add") => "{}".into(),
        Kind::ResourceMapper => format!("{{…,\"{MATCHING_COLUMNS}\":column}}"),
        Kind::AssignmentCollection => "{}".into(),
        Kind::Boolean => "?".into(),
        _ if slot.own.is_list() => {
            let mut inner = job.slots(slot.own.inner());
            let mut seen = HashSet::new();
            inner.retain(|it| it.within.is_empty() && seen.insert(it.name()));
            let described = |it: &Slot<'_>| it.name() + &choices(it.own.property, wanted);
            let fields: Vec<_> = match inner.len() {
                ..=4 => inner.iter().map(described).collect(),
                _ => inner.iter().take(14).map(Slot::name).collect(),
            };
            format!("[{}]", fields.join(","))
        }
        _ => String::new(),
    }
}

fn choices(property: &Property, wanted: &HashSet<String>) -> String {
    let written = |choice: &crate::catalog::Choice| match text_of(&choice.value) {
        // The compiler takes a label too, and a bare number says nothing.
        value if value.parse::<f64>().is_ok() || value.is_empty() => choice.name.clone(),
        value => value,
    };
    let mut all: Vec<_> = property.choices.iter().map(|choice| (choice, written(choice))).collect();
    let is_short = all.iter().map(|(_, text)| text.len() + 1).sum::<usize>() <= SHORT_CHOICES_CHARS;
    let count = all.len();
    if !is_short {
        let matches = |text: &str| stems(text).filter(|stem| wanted.contains(stem)).count();
        all.sort_by_cached_key(|(choice, text)| {
            std::cmp::Reverse(matches(text).max(matches(&choice.name)))
        });
        all.truncate(MAX_MATCHING_CHOICES);
    }
    let more = if all.len() < count { "|…" } else { "" };
    let texts: Vec<_> = all.into_iter().map(|(_, text)| text).collect();
    if texts.is_empty() { String::new() } else { format!("={}{more}", texts.join("|")) }
}

/// The known fields of the operation's items: those that the request mentions, then the shallowest.
fn output_fields(
    catalog: &Catalog,
    operation: &Operation,
    wanted: &HashSet<String>,
    room: usize,
) -> String {
    let output =
        catalog.output_fields(&operation.type_name, operation.version, &operation.selectors);
    let mut paths = output.map(|output| output.fields.paths()).unwrap_or_default();
    paths.retain(|(path, shape)| shape.fields().next().is_none() && !path.starts_with("headers"));
    let mentions = |path: &str| stems(path).filter(|stem| wanted.contains(stem)).count();
    paths.sort_by_cached_key(|(path, _)| {
        let leaf = path.rsplit('.').next().unwrap_or_default();
        (mentions(leaf) == 0 && path != "id", std::cmp::Reverse(mentions(path)))
    });
    let mut length = 0;
    let fitting = paths.iter().map(|(path, _)| path.as_str()).take_while(|path| {
        length += path.len() + 1;
        length <= room
    });
    let shown: Vec<_> = fitting.collect();
    let more = if shown.len() < paths.len() { " …" } else { "" };
    if shown.is_empty() { String::new() } else { format!(" -> {}{more}", shown.join(" ")) }
}

/// The starts of the words in a text or a camel-case name, which is stemming enough to rank by.
pub fn stems(text: &str) -> impl Iterator<Item = String> {
    const FILLERS: [&str; 12] =
        ["the", "and", "for", "with", "that", "from", "each", "when", "then", "its", "has", "are"];
    let mut spaced = String::with_capacity(text.len() + 8);
    let mut previous = ' ';
    for letter in text.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphabetic());
    let words = words.filter(|word| word.len() > 1 && !FILLERS.contains(word));
    let words = words.filter(|word| word.len() > 2 || *word == "cc");
    let stems: Vec<_> =
        words.map(|word| word.trim_end_matches('s').chars().take(4).collect()).collect();
    stems.into_iter()
}
