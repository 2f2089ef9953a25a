//! Reads of fields that a node's items are known to lack. n8n gives an empty value for those.

use super::findings::Findings;
use super::path::Path;
use super::spelling;
use super::subject::{Step, Subject};
use crate::catalog::Shape;
use crate::workflow::script::{Read, Script, Source};
use indexmap::IndexMap;
use serde_json::Value;
use std::rc::Rc;

/// Past this many fields we stop keeping track, so that the work stays linear.
const MAX_FIELDS: usize = 200;

/// For each node, the fields of its items, if they are known in full.
pub(super) struct Yields<'a>(Vec<Option<Fields<'a>>>);

/// The top-level names, with what is known of their values.
type Fields<'a> = Rc<IndexMap<&'a str, &'a Shape>>;

pub(super) fn check(
    subject: &Subject<'_>,
    step: &Step<'_>,
    script: &Script,
    path: &Path<'_>,
    out: &mut Findings,
) {
    // A trigger's expressions see the request, not an input.
    for read in
        script.reads().filter(|read| !read.fields.is_empty() && step.runs && !step.is_trigger)
    {
        let yields = Yields::of(subject);
        let (fields, owner) = match read.source {
            Source::Input => (yields.seen_by(subject, step), "its input".to_owned()),
            Source::Node(name) => {
                let source = subject.step(name).filter(|it| !it.node.has_error_output());
                (source.and_then(|it| yields.0[it.at].clone()), format!("{name:?}"))
            }
        };
        if let Some(fields) = fields {
            report(step, &read, &fields, &owner, path, out);
        }
    }
}

pub(super) fn input_may_have(subject: &Subject<'_>, step: &Step<'_>, field: &str) -> bool {
    Yields::of(subject).seen_by(subject, step).is_none_or(|fields| fields.contains_key(field))
}

fn report(
    step: &Step<'_>,
    read: &Read<'_>,
    fields: &Fields<'_>,
    owner: &str,
    path: &Path<'_>,
    out: &mut Findings,
) {
    let name = read.fields[0];
    if fields.contains_key(name) {
        return;
    }
    let message = format!("{owner} has no field {name:?}, so the value is empty");
    let finding = out.error(step, path, "unknown-field", message);
    finding.only_if(!read.root.guarded);
    let holder = fields.iter().find(|(_, shape)| shape.field(name).is_some()).map(|(key, _)| *key);
    let is_webhook = fields.contains_key("body") && fields.contains_key("query");
    match holder {
        Some(holder) => finding.append(&format!("; did you mean {holder}.{name}?")),
        None if is_webhook && spelling::meant(name, fields.keys().copied()).is_none() => finding
            .append(&format!("; what a webhook is sent is under body.{name} or query.{name}")),
        None => finding.choices(name, fields.keys().copied()),
    };
}

impl<'a> Yields<'a> {
    fn of<'s>(subject: &'s Subject<'a>) -> &'s Self {
        subject.yields.get_or_init(|| {
            let mut yields = Self(vec![None; subject.steps.len()]);
            // Where a loop comes back, its source is still unknown, and so the rest stays unknown.
            for at in subject.graph.in_order() {
                let fields = yields.made_by(subject, &subject.steps[at]);
                yields.0[at] = fields.filter(|fields| fields.len() <= MAX_FIELDS);
            }
            yields
        })
    }

    /// The fields of `$json`.
    fn seen_by(&self, subject: &Subject<'a>, step: &Step<'_>) -> Option<Fields<'a>> {
        // Agents hand their tools the model's arguments, and loaders get documents.
        if step.outputs.as_ref()?.iter().any(|port| !matches!(&*port.kind, "main" | "ai_memory")) {
            return None;
        }
        union(subject.hosts(step).into_iter().map(|host| self.entering(subject, host)))
    }

    fn entering(&self, subject: &Subject<'a>, step: &Step<'_>) -> Option<Fields<'a>> {
        union(subject.graph.inputs(step.at).map(|wire| self.0[wire.from].clone()))
    }

    fn made_by(&self, subject: &Subject<'a>, step: &Step<'a>) -> Option<Fields<'a>> {
        let node = step.node;
        let input = || self.entering(subject, step);
        let goes_on = node.rest.get("continueOnFail") == Some(&Value::Bool(true))
            || node.rest.get("onError").is_some_and(|choice| choice != "stopWorkflow");
        match step.kind() {
            _ if node.is_disabled() => input(),
            _ if goes_on => None,
            "if" | "filter" | "switch" | "noOp" | "limit" | "sort" | "removeDuplicates" => input(),
            "wait" if !matches!(step.text("resume"), Some("webhook" | "form")) => input(),
            "merge" if step.text("mode") == Some("append") => input(),
            "set" if step.text("mode") != Some("raw") => {
                let keeps_input = match node.version() {
                    ..3.0 => !step.is_on("keepOnlySet"),
                    ..3.3 => step.text("include") != Some("none"),
                    _ => step.get("includeOtherFields").is_some_and(|on| on != false),
                };
                let own = named(assigned_names(step));
                if keeps_input { union([own, input()].into_iter()) } else { own }
            }
            "aggregate" if step.text("aggregate") == Some("aggregateAllItemData") => {
                named([step.text("destinationFieldName")].into_iter())
            }
            "formTrigger" => {
                let entries = step.entries("formFields.values").iter();
                let keys = entries.flat_map(|it| {
                    ["fieldLabel", "fieldName", "elementName"].map(|key| it[key].as_str())
                });
                let always = ["submittedAt", "formMode", "formQueryParameters", "user", "headers"];
                named(keys.flatten().chain(always).map(Some))
            }
            _ => {
                let output = subject.catalog.output_fields(
                    &node.type_name,
                    node.version(),
                    &node.parameters,
                );
                output.filter(|it| it.complete).map(|it| Rc::new(it.fields.fields().collect()))
            }
        }
    }
}

fn assigned_names<'a>(step: &Step<'a>) -> impl Iterator<Item = Option<&'a str>> {
    let lists = [
        "assignments.assignments",
        "fields.values",
        "values.string",
        "values.number",
        "values.boolean",
    ];
    let default = if step.node.version() < 3.0 { "propertyName" } else { "" };
    let entries = lists.map(|list| step.entries(list)).into_iter().flatten();
    entries.map(move |entry| Some(entry["name"].as_str().unwrap_or(default)))
}

/// Unknown if any name is computed. A dotted name may be kept whole, or nested.
fn named<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Option<Fields<'a>> {
    let mut fields = IndexMap::new();
    for name in names {
        let name = name.filter(|name| !name.contains("{{"))?;
        let name = name.strip_prefix('=').unwrap_or(name);
        let first = name.split(['.', '[']).find(|part| !part.is_empty()).unwrap_or(name);
        fields.extend([first.trim_matches(['"', '\'', ']']), name].map(|name| (name, &Shape::Any)));
    }
    Some(Rc::new(fields))
}

/// Unknown if there is no source, or if any is unknown.
fn union<'a>(mut sources: impl Iterator<Item = Option<Fields<'a>>>) -> Option<Fields<'a>> {
    let mut all = sources.next()??;
    for source in sources {
        Rc::make_mut(&mut all).extend(source?.iter().map(|(name, shape)| (*name, *shape)));
    }
    Some(all)
}
