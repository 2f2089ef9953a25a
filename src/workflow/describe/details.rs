//! The parameters of one step: recipients, texts, conditions and code.

use super::readable::Reader;
use super::tidy::delivered_text;
use super::{Job, branch_name};
use crate::catalog::{Field, Kind, Resolved};
use crate::workflow::Node;
use serde_json::Value;

/// Switches that only decide which other parameters n8n shows.
const PLUMBING: &[&str] = &[
    "authentication",
    "contentType",
    "genericAuthType",
    "language",
    "looseTypeValidation",
    "nodeCredentialType",
    "promptType",
    "renameOutput",
    "respondWith",
    "select",
    "sendBody",
    "sendHeaders",
    "sendQuery",
    "specifyBody",
    "specifyHeaders",
    "specifyQuery",
    "jsonParameters",
];

/// With these off, n8n adds no line of its own to a message, as anyone would expect.
const SIGNATURES: [&str; 2] = ["appendAttribution", "includeLinkToWorkflow"];
/// The compiler gives every text reply this header.
const PLAIN_TEXT: &str = "content-type = text/plain; charset=utf-8";

#[derive(Debug, PartialEq)]
pub enum Detail {
    Value {
        label: Label,
        value: String,
    },
    /// `branch` is the output that a switch takes when they hold.
    Conditions {
        branch: Option<String>,
        any: bool,
        conditions: Vec<Condition>,
    },
    Code {
        language: &'static str,
        code: String,
    },
}

#[derive(Debug, PartialEq)]
pub enum Label {
    /// From the catalog, and so safe to translate.
    Known(String),
    /// From the workflow.
    Own(String),
}

#[derive(Debug, PartialEq)]
pub struct Condition {
    pub left: String,
    /// n8n's name for it, such as `notEmpty`.
    pub operation: String,
    pub right: Option<String>,
}

pub fn of(
    node: &Node,
    resolved: Option<&Resolved<'_>>,
    job: &Job,
    told: &[&str],
    reader: &Reader<'_>,
) -> Vec<Detail> {
    let mut found = Collector { reader, details: Vec::new() };
    let Some(resolved) = resolved else {
        let untold = node.parameters.iter().filter(|(key, _)| !told.contains(&key.as_str()));
        untold.for_each(|(key, value)| found.value(Label::Own(key.clone()), value));
        return found.details;
    };
    let is_webhook = matches!(job, Job::Webhook { .. });
    for field in resolved.fields() {
        let name = field.property.name.as_str();
        // Who may call a webhook matters; how we sign in to a service is under credentials.
        if !told.contains(&name) && (is_webhook || !PLUMBING.contains(&name)) {
            found.field(resolved, field);
        }
    }
    if node.short_type() == "respondToWebhook" {
        found
            .details
            .retain(|it| !matches!(it, Detail::Value { value, .. } if value == PLAIN_TEXT));
    }
    if let (Job::PostInChat, [Detail::Value { label, value }]) = (job, &mut found.details[..]) {
        *label = Label::Known("Text".to_owned());
        *value = delivered_text(value);
    }
    found.details
}

struct Collector<'a> {
    reader: &'a Reader<'a>,
    details: Vec<Detail>,
}

impl Collector<'_> {
    fn field<'n>(&mut self, level: &Resolved<'n>, field: &Field<'n>) {
        let (property, value) = (field.property, field.value);
        if !field.given || (*value == property.default && property.kind == Kind::Boolean) {
            return;
        }
        if SIGNATURES.contains(&property.name.as_str()) && *value == false {
            return;
        }
        let label = Label::Known(match property.display_name.as_str() {
            "" => property.name.clone(),
            name => name.trim_end_matches(" Name or ID").to_owned(),
        });
        match (property.kind, value) {
            (Kind::Notice, _) => {}
            (Kind::Filter, _) => self.conditions(None, value),
            (Kind::AssignmentCollection, _) => {
                for entry in value["assignments"].as_array().into_iter().flatten() {
                    self.value(Label::Own(self.reader.value(&entry["name"])), &entry["value"]);
                }
            }
            (Kind::ResourceMapper, _) => {
                for (column, value) in value["value"].as_object().into_iter().flatten() {
                    self.value(Label::Own(column.clone()), value);
                }
            }
            (Kind::Collection, Value::Object(values)) => {
                let inner = level.collection(&property.children, values);
                inner.fields().iter().for_each(|field| self.field(&inner, field));
            }
            (Kind::FixedCollection, Value::Object(groups)) => {
                for group in &property.groups {
                    let entries = match groups.get(&group.name) {
                        Some(Value::Array(entries)) => entries.as_slice(),
                        entry => entry.map(std::slice::from_ref).unwrap_or_default(),
                    };
                    for (index, values) in entries.iter().filter_map(Value::as_object).enumerate() {
                        let entry = level.entry(&group.properties, values);
                        self.entry(&property.display_name, index, &entry);
                    }
                }
            }
            (Kind::Options, _) if let Some(choice) = property.choice(value) => {
                if *value != property.default {
                    self.details.push(Detail::Value { label, value: choice.name.clone() });
                }
            }
            (_, Value::String(code)) if let Some(language) = language(field) => {
                self.details.push(Detail::Code { language, code: code.trim().to_owned() });
            }
            _ => self.value(label, value),
        }
    }

    fn entry(&mut self, heading: &str, index: usize, entry: &Resolved<'_>) {
        let fields = entry.fields();
        if let Some(filter) = fields.iter().find(|field| field.property.kind == Kind::Filter) {
            return self
                .conditions(Some(branch_name(entry.text("outputKey"), index)), filter.value);
        }
        let shown = |name| entry.get(name).map(|value| self.reader.value(value));
        if let Some(left) = shown("value1") {
            let operation = entry.text("operation").unwrap_or("equals").to_owned();
            let conditions = vec![Condition { left, operation, right: shown("value2") }];
            return self.details.push(Detail::Conditions { branch: None, any: false, conditions });
        }
        let mut others =
            fields.iter().filter(|it| it.given && !["name", "type"].contains(&&*it.property.name));
        let value = others.next().filter(|it| it.property.name.to_lowercase().ends_with("value"));
        match (shown("name"), value, others.next()) {
            (Some(name), Some(value), None) => {
                let value = self.reader.value(value.value);
                let label = Label::Known(heading.to_owned());
                self.details.push(Detail::Value { label, value: format!("{name} = {value}") });
            }
            _ => fields.iter().for_each(|field| self.field(entry, field)),
        }
    }

    fn conditions(&mut self, branch: Option<String>, filter: &Value) {
        let conditions = filter["conditions"].as_array().into_iter().flatten().map(|condition| {
            let operator = &condition["operator"];
            Condition {
                left: self.reader.value(&condition["leftValue"]),
                operation: self.reader.value(&operator["operation"]),
                right: (operator["singleValue"] != true)
                    .then(|| self.reader.value(&condition["rightValue"])),
            }
        });
        let (any, conditions) = (filter["combinator"] == "or", conditions.collect());
        self.details.push(Detail::Conditions { branch, any, conditions });
    }

    fn value(&mut self, label: Label, value: &Value) {
        let value = self.reader.value(value);
        if !value.trim().is_empty() {
            self.details.push(Detail::Value { label, value });
        }
    }
}

fn language(field: &Field<'_>) -> Option<&'static str> {
    match (field.property.editor.as_deref()?, field.property.language.as_deref()) {
        (_, Some("python")) => Some("python"),
        ("jsEditor" | "codeNodeEditor", _) => Some("js"),
        ("sqlEditor", _) => Some("sql"),
        _ => None,
    }
}
