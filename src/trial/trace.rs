//! Follows data from step to step, to learn what the samples must hold.

mod calls;
mod conditions;
mod operators;
mod script;

pub use script::{Leaf, with_program};

use super::flow::{Flow, Key, Place, Test};
use super::steps::{Role, Step, Steps};
use super::wants::{Kind, Wants};
use crate::catalog;
use crate::workflow::{Wire, strings};
use conditions::Conditions;
use script::Reader;
use serde_json::Value;
use std::collections::HashMap;

pub struct Trace<'a> {
    pub wants: Wants<'a>,
    /// For each step.
    pub facts: Vec<Facts>,
}

#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// The values that it puts together, each with the name of its parameter.
    pub leaves: Vec<(String, Leaf)>,
    /// Of a step that decides: what sends an item to each output.
    pub tests: Vec<Test>,
    /// The conditions inside its expressions.
    pub forks: Vec<Test>,
    pub has_wrong_type: bool,
    /// It splits a list that is not there.
    pub is_starved: bool,
    input: Flow,
    output: Flow,
}

impl<'a> Trace<'a> {
    pub fn of(steps: &'a Steps<'a>) -> Self {
        let facts = vec![Facts::default(); steps.all.len()];
        let mut trace = Self { wants: Wants::new(steps), facts };
        let mut outputs = HashMap::new();
        // The second pass sees what comes back round a loop, and what other branches made.
        for _ in 0..2 {
            trace.wants.preferences.clear();
            for &at in &steps.order {
                let facts = trace.follow(at, &outputs);
                let exits = steps.exits(at).into_iter().chain([0]);
                trace.facts[at] = facts;
                let leaving: Vec<_> = exits.map(|exit| trace.leaving(at, exit)).collect();
                outputs.insert(steps.name(at), Flow::either(leaving));
            }
        }
        trace
    }

    /// Whether a step reads anything that differs from one item to the next.
    pub fn varies_by_item(&self, at: usize) -> bool {
        let is_fixed = |place: &Place| {
            self.wants.steps.all[place.origin.step].role == Role::Trigger
                && !place.path.contains(&Key::Each)
        };
        self.facts[at].leaves.iter().any(|(_, leaf)| {
            let sources = leaf.flow.sources();
            sources.is_empty() || !sources.iter().all(is_fixed)
        })
    }

    fn leaving(&self, at: usize, exit: usize) -> Flow {
        let (steps, facts) = (self.wants.steps, &self.facts[at]);
        let step = &steps.all[at];
        if step.error_output() == Some(exit) {
            let error = Flow::Data(Place::root(at, true).join(Key::Field("error".into())));
            return Flow::object(vec![("error".into(), error)], facts.input.clone().loosened());
        }
        if step.kind == "splitInBatches" && step.node.version() >= 3.0 && exit == 0 {
            let back = steps.inputs(at).filter(|wire| steps.closes_loop(wire));
            return Flow::either(back.map(|wire| self.facts[wire.from].output.clone())).loosened();
        }
        facts.output.clone()
    }

    fn entering(&self, at: usize, keep: impl Fn(&Wire<'_>) -> bool) -> Flow {
        let wires = self.wants.steps.inputs(at).filter(|wire| keep(wire));
        Flow::either(wires.map(|wire| self.leaving(wire.from, wire.output)))
    }

    fn follow(&mut self, at: usize, outputs: &HashMap<&'a str, Flow>) -> Facts {
        let steps = self.wants.steps;
        let step = &steps.all[at];
        // A loop hands out the items that it was first given, and only gathers those that return.
        let input =
            self.entering(at, |wire| step.kind != "splitInBatches" || !steps.closes_loop(wire));
        let sides = [0, 1].map(|side| self.entering(at, |wire| wire.input == side));
        let mut facts = Facts::default();
        let mut reader = Reader::new(&mut self.wants, &input, outputs);
        if step.decides() {
            let mut conditions = Conditions { reader: &mut reader, step, has_wrong_type: false };
            facts.tests = conditions.by_output();
            facts.has_wrong_type = conditions.has_wrong_type;
        }
        if !matches!(step.role, Role::Trigger | Role::Idle) {
            facts.leaves = read_parameters(&mut reader, step);
            facts.forks = std::mem::take(&mut reader.forks);
        }
        let output = match step.role {
            Role::Trigger | Role::Answers | Role::Live => Flow::Data(Place::root(at, false)),
            Role::Passes if step.kind == "sentimentAnalysis" => input.clone().loosened(),
            Role::Passes | Role::Idle => input.clone(),
            Role::Real if step.passes_failures() => reshape(&mut reader, step, &sides).loosened(),
            Role::Real => reshape(&mut reader, step, &sides),
        };
        facts.is_starved = step.kind == "splitOut"
            && step.role == Role::Real
            && step.get("options.disableDotNotation") != true
            && self.wants.path(&input, step.text("fieldToSplitOut")) == Flow::Missing
            && !step.text("fieldToSplitOut").contains(',');
        Facts { input, output: output.bounded(), ..facts }
    }
}

fn read_parameters(reader: &mut Reader<'_, '_>, step: &Step<'_>) -> Vec<(String, Leaf)> {
    let mut leaves = Vec::new();
    for (name, value) in step.evaluated_parameters() {
        for text in strings(&value).filter(|text| text.starts_with('=')) {
            let flow = reader.parameter(&text.into());
            let field = step.resolved.as_ref().and_then(|it| it.field(name));
            match field.map(|it| it.property.kind) {
                Some(catalog::Kind::Number) => reader.wants.expect(&flow, Kind::Number),
                Some(catalog::Kind::Boolean) => reader.wants.expect(&flow, Kind::Boolean),
                Some(catalog::Kind::Json) => reader.wants.suspect(&flow, Kind::Object),
                _ if name == "url" => reader.wants.expect(&flow, Kind::Url),
                _ if step.kind == "dateTime" => reader.wants.expect(&flow, Kind::Date),
                _ => {}
            }
            leaves.extend(reader.leaves(text).into_iter().map(|leaf| (name.clone(), leaf)));
        }
    }
    leaves
}

/// The data of the items that a real step makes. `sides` are its first two inputs.
fn reshape(reader: &mut Reader<'_, '_>, step: &Step<'_>, sides: &[Flow; 2]) -> Flow {
    let input = reader.input;
    let fields = |reader: &mut Reader<'_, '_>, flow: &Flow, names: &str| {
        names.split(',').map(|name| reader.wants.path(flow, name)).collect::<Vec<_>>()
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let handles_lists =
        ["limit", "sort", "removeDuplicates", "aggregate", "summarize", "splitInBatches"];
    if handles_lists.contains(&step.kind) {
        reader.wants.expect_many(input);
    }
    match step.kind {
        "if" | "filter" | "switch" | "noOp" | "limit" | "splitInBatches" => input.clone(),
        "set" => assign(reader, step),
        "code" => {
            let returned = reader.code(step.text("jsCode"));
            data_of(returned).loosened()
        }
        "sort" | "removeDuplicates" => {
            fields(reader, input, step.text("fieldsToCompare"));
            for key in step.entries("sortFieldsUi.sortField") {
                fields(reader, input, &text(&key["fieldName"]));
            }
            input.clone()
        }
        "splitOut" | "itemLists" => {
            let name = step.text("fieldToSplitOut");
            let lists = Flow::either(fields(reader, input, name));
            let element = reader.wants.element(&lists);
            let named = [step.text("options.destinationFieldName"), name];
            let name = named.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
            let is_alone = named[0].is_empty() && step.text("include") == "noOtherFields";
            let rest = if is_alone { element.clone() } else { input.clone() };
            Flow::object(vec![(name.to_owned(), element)], rest).loosened()
        }
        "aggregate" if step.text("aggregate") == "aggregateAllItemData" => {
            let all = (step.text("destinationFieldName").to_owned(), Flow::list(input.clone()));
            Flow::object(vec![all], Flow::Unknown)
        }
        "aggregate" => {
            let lists = step.entries("fieldsToAggregate.fieldToAggregate").iter().map(|entry| {
                let path = text(&entry["fieldToAggregate"]);
                let name = entry["outputFieldName"].as_str().or(path.rsplit('.').next());
                (name.unwrap_or_default().to_owned(), Flow::list(reader.wants.path(input, &path)))
            });
            Flow::object(lists.collect(), Flow::Unknown)
        }
        "summarize" => {
            fields(reader, input, step.text("fieldsToSplitBy"));
            for entry in step.entries("fieldsToSummarize.values") {
                let field = reader.wants.path(input, &text(&entry["field"]));
                if matches!(entry["aggregation"].as_str(), Some("sum" | "average")) {
                    reader.wants.expect(&field, Kind::Number);
                }
            }
            Flow::Unknown
        }
        "merge" | "compareDatasets" => {
            for (side, key) in sides.iter().zip(["field1", "field2"]) {
                let pairs = step.entries("mergeByFields.values").iter().map(|it| text(&it[key]));
                let names = pairs.chain([step.text("fieldsToMatchString").to_owned()]);
                for names in names.filter(|names| !names.is_empty()) {
                    fields(reader, side, &names).iter().for_each(|it| reader.wants.expect_key(it));
                    reader.wants.expect_many(side);
                }
            }
            Flow::either([input.clone(), Flow::Unknown])
        }
        "renameKeys" => {
            let renamed = step.entries("keys.key").iter().map(|entry| {
                (text(&entry["newKey"]), reader.wants.path(input, &text(&entry["currentKey"])))
            });
            Flow::object(renamed.collect(), input.clone()).loosened()
        }
        _ => Flow::either([input.clone(), Flow::Unknown]),
    }
}

/// Code may return items, bare objects, or a list of either.
fn data_of(returned: Flow) -> Flow {
    match returned {
        Flow::List(element) => data_of(*element),
        Flow::Either(choices) => Flow::either(choices.into_iter().map(data_of)),
        Flow::Object { fields, rest } => match fields.iter().find(|(name, _)| name == "json") {
            Some((_, data)) => data.clone(),
            None => Flow::Object { fields, rest },
        },
        other => other,
    }
}

fn assign(reader: &mut Reader<'_, '_>, step: &Step<'_>) -> Flow {
    let is_old = step.node.version() < 3.3;
    let keeps_input = is_old || !matches!(step.get("includeOtherFields"), Value::Bool(false));
    let mut rest = if keeps_input { reader.input.clone() } else { Flow::Missing };
    if step.text("mode") == "raw" {
        let own = reader.parameter(step.get("jsonOutput"));
        return Flow::either([own, rest]).loosened();
    }
    let lists = ["assignments.assignments", "fields.values", "values.string", "values.number"];
    let mut fields = Vec::new();
    for entry in lists.into_iter().flat_map(|list| step.entries(list)) {
        let name = entry["name"].as_str().unwrap_or_default();
        let flow = reader.parameter(entry.get("stringValue").unwrap_or(&entry["value"]));
        let kind = entry["type"].as_str().and_then(Kind::named);
        kind.into_iter().for_each(|kind| match kind {
            Kind::Text => {}
            _ => reader.wants.expect(&flow, kind),
        });
        let flow = match (kind, flow) {
            // The step itself is told of it, and need not be blamed again by all that follow.
            (_, Flow::Missing) => Flow::Unknown,
            (Some(Kind::Text), flow) => Flow::Text(flow.places()),
            (Some(Kind::Number), flow) => reader.number(&flow),
            (Some(_), flow) => flow.loosened(),
            (None, flow) => flow,
        };
        if name.contains(['=', '[']) {
            rest = Flow::either([rest, Flow::Unknown]);
        }
        if let Some((outer, inner)) = name.split_once('.') {
            let others = fields.iter().rfind(|(name, _): &&(String, Flow)| name == outer);
            let others = others.map_or(Flow::Unknown, |(_, earlier)| earlier.clone());
            let nested = Flow::object(vec![(inner.to_owned(), flow.clone())], others);
            fields.push((outer.to_owned(), nested.bounded()));
        }
        fields.push((name.to_owned(), flow));
    }
    let made = Flow::object(fields, rest);
    if is_old { made.loosened() } else { made }
}
