//! Reads of fields that a node's items are known to lack. n8n gives an empty value for those.

mod yields;

pub(super) use yields::Yields;

use super::findings::Findings;
use super::path::Path;
use super::spelling;
use super::subject::{Step, Subject};
use crate::catalog::Shape;
use crate::workflow::script::{Script, Source};
use serde_json::Value;
use yields::Fields;

/// A shorter name is too often a letter away from another real one.
const MIN_SLIP_LENGTH: usize = 5;

/// The node, the parameter that names fields of its input, and for a list the key in each entry.
const NAMING: &[(&str, &str, &str)] = &[
    ("splitOut", "fieldToSplitOut", ""),
    ("removeDuplicates", "fieldsToCompare", ""),
    ("merge", "fieldsToMatchString", ""),
    ("summarize", "fieldsToSplitBy", ""),
    ("summarize", "fieldsToSummarize.values", "field"),
    ("sort", "sortFieldsUi.sortField", "fieldName"),
    ("aggregate", "fieldsToAggregate.fieldToAggregate", "fieldToAggregate"),
];

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in subject.steps.iter().filter(|step| step.runs) {
        for (_, parameter, key) in NAMING.iter().filter(|(kind, ..)| *kind == step.kind()) {
            let entries = step.entries(parameter).iter().filter_map(|entry| entry[key].as_str());
            for names in entries.chain(step.text(parameter)) {
                named_outright(subject, step, parameter, names, out);
            }
        }
        let rules = step.entries("rules.values").iter().map(|rule| ("rules", &rule["conditions"]));
        for (parameter, filter) in rules.chain(step.get("conditions").map(|it| ("conditions", it)))
        {
            compared_types(subject, step, parameter, filter, out);
        }
    }
}

fn named_outright(
    subject: &Subject<'_>,
    step: &Step<'_>,
    parameter: &str,
    names: &str,
    out: &mut Findings,
) {
    let parameters = Path::parameters(step.at);
    let path = &parameters.key(parameter);
    if let Some(name) = sole_field(names) {
        let message = format!("it takes the name of a field, not its value; write {name:?}");
        out.error(step, path, "wrong-type", message).only_if(step.kind() == "splitOut");
    }
    if names.contains(['$', '{', '[', '=']) || step.is_on("options.disableDotNotation") {
        return;
    }
    let input = Yields::of(subject).seen_by(subject, step);
    let reader = Reader { step, path, is_guarded: false };
    for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        if !input.known.contains_key(name) {
            reader.read(&name.split('.').collect::<Vec<_>>(), &input, "its input", out);
        }
    }
}

/// A strict comparison fails on a field that was given another type.
fn compared_types(
    subject: &Subject<'_>,
    step: &Step<'_>,
    parameter: &str,
    filter: &Value,
    out: &mut Findings,
) {
    if filter["options"]["typeValidation"] == "loose" || step.is_on("looseTypeValidation") {
        return;
    }
    for condition in filter["conditions"].as_array().into_iter().flatten() {
        let Some(name) = condition["leftValue"].as_str().and_then(sole_field) else { continue };
        let input = Yields::of(subject).seen_by(subject, step);
        let actual = match input.known.get(name).filter(|_| input.is_complete) {
            Some(Shape::String) => "string",
            Some(Shape::Number) => "number",
            Some(Shape::Boolean) => "boolean",
            _ => continue,
        };
        let wanted = condition["operator"]["type"].as_str().unwrap_or_default();
        if wanted != actual
            && matches!(wanted, "string" | "number" | "boolean" | "array" | "object")
        {
            let message = format!(
                "{name} is a {actual}, so a strict {wanted} comparison fails; compare it as a \
                 {actual}, or set options.typeValidation to \"loose\""
            );
            out.error(
                step,
                &Path::parameters(step.at).key(parameter),
                "invalid-condition",
                message,
            );
        }
    }
}

/// The `a.b` of a value that is just `={{ $json.a.b }}`.
fn sole_field(value: &str) -> Option<&str> {
    let name = value.strip_circumfix("={{", "}}")?.trim().strip_prefix("$json.")?;
    name.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.')).then_some(name)
}

pub(super) fn check_script(
    subject: &Subject<'_>,
    step: &Step<'_>,
    script: &Script,
    path: &Path<'_>,
    out: &mut Findings,
) {
    // A trigger's expressions see the request, not an input.
    if !step.runs || step.is_trigger {
        return;
    }
    for read in script.reads().filter(|read| !read.fields.is_empty()) {
        let yields = Yields::of(subject);
        let reader = Reader { step, path, is_guarded: read.root.guarded };
        match read.source {
            Source::Input => {
                reader.read(&read.fields, &yields.seen_by(subject, step), "its input", out)
            }
            Source::Node(name) => {
                let Some(source) = subject.step(name) else { continue };
                reader.read(&read.fields, yields.from(source), name, out);
            }
        }
    }
}

pub(super) fn input_may_have(subject: &Subject<'_>, step: &Step<'_>, field: &str) -> bool {
    let input = Yields::of(subject).seen_by(subject, step);
    !input.is_complete || input.known.contains_key(field)
}

struct Reader<'a> {
    step: &'a Step<'a>,
    path: &'a Path<'a>,
    is_guarded: bool,
}

impl Reader<'_> {
    fn read(&self, names: &[&str], fields: &Fields<'_>, owner: &str, out: &mut Findings) {
        let Some(mut shape) = fields.known.get(names[0]).copied() else {
            return self.unknown_at_top(names[0], fields, owner, out);
        };
        for (depth, name) in names.iter().enumerate().skip(1) {
            if fields.is_complete && *shape == Shape::String && *name != "length" {
                let message =
                    format!("{} is text, so its {name:?} is empty", names[..depth].join("."));
                out.error(self.step, self.path, "unknown-field", message)
                    .only_if(!self.is_guarded && depth == 1);
                return;
            }
            let Some(inner) = shape.field(name) else {
                let known = shape.fields().map(|(name, _)| name);
                return self.slip(name, known, &names[..depth].join("."), out);
            };
            shape = inner;
        }
    }

    fn unknown_at_top(&self, name: &str, fields: &Fields<'_>, owner: &str, out: &mut Findings) {
        let known = || fields.known.keys().map(AsRef::as_ref);
        if !fields.is_complete {
            return self.slip(name, known(), owner, out);
        }
        let message = format!("{owner} has no field {name:?}, so the value is empty");
        let finding = out.error(self.step, self.path, "unknown-field", message);
        finding.only_if(!self.is_guarded);
        let holder = fields.known.iter().find(|(_, shape)| shape.field(name).is_some());
        let is_webhook = fields.known.contains_key("webhookUrl");
        match holder {
            Some((holder, _)) => finding.append(&format!("; did you mean {holder}.{name}?")),
            None if is_webhook && name == "body" => finding.append(
                "; the webhook listens for GET, which has no body: read query, or set httpMethod",
            ),
            None if is_webhook && spelling::meant(name, known()).is_none() => finding
                .append(&format!("; what a webhook is sent is under body.{name} or query.{name}")),
            None => finding.choices(name, known()),
        };
    }

    /// Where other fields can exist too, only a near miss of a known one is worth a doubt.
    fn slip<'k>(
        &self,
        name: &str,
        known: impl Iterator<Item = &'k str>,
        owner: &str,
        out: &mut Findings,
    ) {
        if name.len() >= MIN_SLIP_LENGTH
            && !self.is_guarded
            && name != "length"
            && let Some(meant) = spelling::meant(name, known)
        {
            let message = format!("{owner} is not known to have a field {name:?}");
            out.warning(self.step, self.path, "unknown-field", message).choices(name, [meant]);
        }
    }
}
