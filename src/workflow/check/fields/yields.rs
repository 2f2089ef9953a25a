//! Follows the fields of items from node to node.

use crate::catalog::Shape;
use crate::workflow::check::subject::{Step, Subject};
use crate::workflow::script::Returned;
use indexmap::IndexMap;
use serde_json::Value;
use std::borrow::Cow;
use std::rc::Rc;

/// Past this many fields we stop keeping track, so that the work stays linear.
const MAX_FIELDS: usize = 200;

/// For each node, the fields of the items that it yields.
pub(in crate::workflow::check) struct Yields<'a>(Vec<Fields<'a>>);

#[derive(Clone, Default)]
pub(super) struct Fields<'a> {
    /// The top-level names, with what is known of their values.
    pub known: Rc<IndexMap<Cow<'a, str>, &'a Shape>>,
    /// Whether there can be no others.
    pub is_complete: bool,
}

impl<'a> Yields<'a> {
    pub(super) fn of<'s>(subject: &'s Subject<'a>) -> &'s Self {
        subject.yields.get_or_init(|| {
            let mut yields = Self(vec![Fields::default(); subject.steps.len()]);
            // Where a loop comes back, its source is still unknown, which leaves the rest open.
            for at in subject.graph.in_order() {
                let step = &subject.steps[at];
                let mut fields = yields.made_by(subject, step);
                fields.is_complete &= !passes_failures(step);
                if fields.known.len() <= MAX_FIELDS {
                    yields.0[at] = fields;
                }
            }
            yields
        })
    }

    pub(super) fn from(&self, step: &Step<'_>) -> &Fields<'a> {
        &self.0[step.at]
    }

    /// The fields of `$json`.
    pub(super) fn seen_by(&self, subject: &Subject<'a>, step: &Step<'_>) -> Fields<'a> {
        // Agents hand their tools the model's arguments, and loaders get documents.
        let sees_input = |ports: &Cow<'_, [crate::catalog::Port]>| {
            ports.iter().all(|port| matches!(&*port.kind, "main" | "ai_memory"))
        };
        match step.outputs.as_ref().is_some_and(sees_input) {
            true => union(subject.hosts(step).into_iter().map(|host| self.entering(subject, host))),
            false => Fields::default(),
        }
    }

    fn entering(&self, subject: &Subject<'a>, step: &Step<'_>) -> Fields<'a> {
        union(subject.graph.inputs(step.at).map(|wire| self.0[wire.from].clone()))
    }

    fn made_by(&self, subject: &Subject<'a>, step: &Step<'a>) -> Fields<'a> {
        let input = || self.entering(subject, step);
        let with_input = |own: Fields<'a>| union([own, input()].into_iter());
        match step.kind() {
            _ if step.node.is_disabled() => input(),
            "if" | "filter" | "switch" | "noOp" | "limit" | "sort" | "removeDuplicates"
            | "splitInBatches" | "textClassifier" | "respondToWebhook" => input(),
            "wait" if !matches!(step.text("resume"), Some("webhook" | "form")) => input(),
            "merge" if step.text("mode") == Some("append") => input(),
            // Fields that clash may be renamed.
            "merge" => Fields { is_complete: false, ..input() },
            "set" if step.text("mode") != Some("raw") => {
                let keeps_input = match step.node.version() {
                    ..3.0 => !step.is_on("keepOnlySet"),
                    ..3.3 => step.text("include") != Some("none"),
                    _ => step.get("includeOtherFields").is_some_and(|on| on != false),
                };
                let own = typed(step, named(assigned_names(step)));
                if keeps_input { with_input(own) } else { own }
            }
            "aggregate" if step.text("aggregate") == Some("aggregateAllItemData") => {
                named(step.text("destinationFieldName"))
            }
            "aggregate" => {
                let entries = step.entries("fieldsToAggregate.fieldToAggregate").iter();
                let names = entries.flat_map(|it| {
                    let field = it["fieldToAggregate"].as_str();
                    [
                        field,
                        field.and_then(|it| it.rsplit('.').next()),
                        it["outputFieldName"].as_str(),
                    ]
                });
                named(names.flatten())
            }
            "executeWorkflowTrigger" if step.text("inputSource") == Some("workflowInputs") => {
                named(
                    step.entries("workflowInputs.values")
                        .iter()
                        .filter_map(|it| it["name"].as_str()),
                )
            }
            "html" if step.text("operation") == Some("extractHtmlContent") => named(
                step.entries("extractionValues.values").iter().filter_map(|it| it["key"].as_str()),
            ),
            "html" => named(["html", "table"]),
            "dateTime" if step.node.version() >= 2.0 => {
                let own = named(step.text("outputFieldName"));
                let keeps_input =
                    step.get("options.includeInputFields").is_some_and(|on| on != false);
                if keeps_input { with_input(own) } else { own }
            }
            "crypto" => with_input(named(step.text("dataPropertyName"))),
            "webhook" if step.text("httpMethod") == Some("GET") => {
                let mut fields = declared(subject, step).unwrap_or_default();
                Rc::make_mut(&mut fields.known).shift_remove("body");
                fields
            }
            "markdown" => with_input(named(step.text("destinationKey"))),
            "formTrigger" => {
                let entries = step.entries("formFields.values").iter();
                let keys = entries.flat_map(|it| {
                    ["fieldLabel", "fieldName", "elementName"].map(|key| it[key].as_str())
                });
                let always = ["submittedAt", "formMode", "formQueryParameters", "user", "headers"];
                named(keys.flatten().chain(always))
            }
            "code" | "function" => returned_by(step).unwrap_or_default(),
            _ => declared(subject, step).unwrap_or_default(),
        }
    }
}

/// Items that fail go on with other fields.
fn passes_failures(step: &Step<'_>) -> bool {
    let settings = &step.node.rest;
    settings.get("continueOnFail") == Some(&Value::Bool(true))
        || settings.get("onError").is_some_and(|choice| choice != "stopWorkflow")
}

fn declared<'a>(subject: &Subject<'a>, step: &Step<'a>) -> Option<Fields<'a>> {
    let node = step.node;
    let mut parameters = Cow::Borrowed(&node.parameters);
    // The switch only makes room for a parser.
    if step.is_on("hasOutputParser")
        && subject.graph.incoming(step.at).iter().all(|wire| wire.kind != "ai_outputParser")
    {
        parameters.to_mut().shift_remove("hasOutputParser");
    }
    let output = subject.catalog.output_fields(&node.type_name, node.version(), &parameters)?;
    let known = output.fields.fields().map(|(name, shape)| (name.into(), shape));
    Some(Fields { known: Rc::new(known.collect()), is_complete: output.complete })
}

fn returned_by<'a>(step: &Step<'_>) -> Option<Fields<'a>> {
    let script = step.code()?.script.as_ref().ok().filter(|it| !it.returns.is_empty())?;
    let mut known = IndexMap::new();
    for returned in &script.returns {
        let (Returned::Item(names) | Returned::List(names)) = returned else { return None };
        known.extend(names.as_ref()?.iter().map(|name| (name.clone().into(), &Shape::Any)));
    }
    Some(Fields { known: Rc::new(known), is_complete: true })
}

fn assigned_names<'a>(step: &Step<'a>) -> impl Iterator<Item = &'a str> {
    const LISTS: [&str; 5] = [
        "assignments.assignments",
        "fields.values",
        "values.string",
        "values.number",
        "values.boolean",
    ];
    let default = if step.node.version() < 3.0 { "propertyName" } else { "" };
    let entries = LISTS.map(|list| step.entries(list)).into_iter().flatten();
    entries.map(move |entry| entry["name"].as_str().unwrap_or(default))
}

/// Adds the types to which Set converts its fields.
fn typed<'a>(step: &Step<'a>, mut fields: Fields<'a>) -> Fields<'a> {
    if step.is_on("options.ignoreConversionErrors") {
        return fields;
    }
    for entry in step.entries("assignments.assignments") {
        let shape = match entry["type"].as_str() {
            Some("string") => &Shape::String,
            Some("number") => &Shape::Number,
            Some("boolean") => &Shape::Boolean,
            _ => &Shape::Any,
        };
        let name = entry["name"].as_str().unwrap_or_default();
        Rc::make_mut(&mut fields.known).entry(name.into()).and_modify(|known| *known = shape);
    }
    fields
}

/// Complete unless a name is computed. A dotted name may be kept whole, or nested.
fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Fields<'a> {
    let (mut known, mut is_complete) = (IndexMap::new(), true);
    for name in names {
        is_complete &= !name.contains("{{");
        let name = name.trim_prefix('=');
        let first = name.split(['.', '[']).find(|part| !part.is_empty()).unwrap_or(name);
        known.extend(
            [first.trim_matches(['"', '\'', ']']), name].map(|it| (it.into(), &Shape::Any)),
        );
    }
    Fields { known: Rc::new(known), is_complete }
}

fn union<'a>(sources: impl Iterator<Item = Fields<'a>>) -> Fields<'a> {
    let merged = sources.reduce(|mut all, source| {
        all.is_complete &= source.is_complete;
        for (name, shape) in source.known.iter() {
            let earlier = Rc::make_mut(&mut all.known).entry(name.clone()).or_insert(shape);
            if !std::ptr::eq(*earlier, *shape) && *earlier != *shape {
                *earlier = &Shape::Any;
            }
        }
        all
    });
    merged.unwrap_or_default()
}
