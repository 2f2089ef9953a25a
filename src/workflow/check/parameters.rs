//! Walks a node's parameters beside the properties that its version declares.

mod assignments;
mod conditions;
mod json;
mod keys;
mod locators;
mod mappers;
mod values;

use super::findings::{Finding, Findings};
use super::path::Path;
use super::subject::{Step, Subject};
use crate::catalog::{Catalog, Field, Kind, Property, Resolved};
use crate::workflow::{Parameters, json_type};
use serde_json::{Value, json};

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in &subject.steps {
        let Some(values) = &step.values else { continue };
        let level = Level {
            values,
            declared: &values.definition().properties,
            given: &step.node.parameters,
            is_optional: false,
        };
        Walk { step, catalog: subject.catalog, out }.level(&level, &Path::parameters(step.at));
    }
}

struct Walk<'a> {
    step: &'a Step<'a>,
    catalog: &'a Catalog,
    out: &'a mut Findings,
}

/// The top of the parameters, a collection, or an entry of a fixed collection.
struct Level<'a> {
    values: &'a Resolved<'a>,
    declared: &'a [Property],
    given: &'a Parameters,
    /// In a collection, even a required key may be left out.
    is_optional: bool,
}

impl Walk<'_> {
    fn level(&mut self, level: &Level<'_>, path: &Path<'_>) {
        let before = self.out.0.len();
        let is_choice =
            |field: &&Field<'_>| matches!(field.property.kind, Kind::Options | Kind::Boolean);
        for field in level.values.fields().iter().filter(is_choice) {
            self.field(level, field, &path.key(&field.property.name));
        }
        // After a wrong choice, what is shown or hidden says nothing about what was meant.
        let is_astray = self.out.0[before..].iter().any(|finding| {
            let key = finding.pointer.rsplit('/').next().unwrap_or_default();
            let controls = |other: &Property| other.display.keys().any(|it| it == key);
            finding.diagnostic.is_error() && level.declared.iter().any(controls)
        });
        for field in level.values.fields().iter().filter(|field| !is_choice(field)) {
            if field.given || !is_astray {
                self.field(level, field, &path.key(&field.property.name));
            }
        }
        for (key, value) in level.given.iter().filter(|(key, _)| level.values.field(key).is_none())
        {
            if !level.declared.iter().any(|property| property.name == *key) {
                self.unknown_key(level, value, &path.key(key));
            } else if !is_astray {
                self.hidden_key(level, value, &path.key(key));
            }
        }
    }

    fn field(&mut self, level: &Level<'_>, field: &Field<'_>, path: &Path<'_>) {
        let Field { property, value, given } = *field;
        let is_needed = property.required && !level.is_optional;
        if is_needed && is_missing(property, value) && level.values.shows(&property.display) {
            return self.missing(property, path);
        }
        match (property.kind, value) {
            (Kind::FixedCollection, _) if given || !level.is_optional => {
                self.fixed_collection(level, field, path);
            }
            (Kind::Filter, _) if !level.is_optional => self.conditions(value, path),
            // n8n gives a choice its default only when the key is absent.
            (Kind::Options, Value::Null)
                if given && !property.default.is_null() && !property.loads_options =>
            {
                self.wrong_type(path, "one of its choices", value);
            }
            _ if !given || value.is_null() => {}
            (Kind::MultiOptions, _) => self.value(level, property, value, path),
            (_, Value::Array(list)) if property.multiple => {
                for (at, entry) in list.iter().enumerate() {
                    self.value(level, property, entry, &path.index(at));
                }
            }
            _ if property.multiple && !is_expression(value) && !is_blank(value) => {
                self.wrong_type(path, "a list", value).repair(Some(json!([value])));
            }
            _ if property.multiple => {}
            _ => self.value(level, property, value, path),
        }
    }

    fn collection(
        &mut self,
        level: &Level<'_>,
        property: &Property,
        value: &Value,
        path: &Path<'_>,
    ) {
        let Value::Object(given) = value else {
            self.wrong_type(path, "an object", value).only_if(!is_blank(value));
            return;
        };
        if !given.is_empty() {
            let values = &level.values.collection(&property.children, given);
            self.level(
                &Level { values, declared: &property.children, given, is_optional: true },
                path,
            );
        }
    }

    fn fixed_collection(&mut self, level: &Level<'_>, field: &Field<'_>, path: &Path<'_>) {
        let (property, value) = (field.property, field.value);
        let names = || property.groups.iter().map(|group| group.name.as_str());
        let Value::Object(groups) = value else {
            if field.given && (!is_blank(value) || value[0].is_object()) {
                let first = names().next().unwrap_or_default();
                let inner = if property.multiple { "[…]" } else { "{…}" };
                let is_plain = names().count() == 1 && property.multiple && value.is_array();
                self.wrong_type(path, &format!("an object like {{{first:?}: {inner}}}"), value)
                    .repair(is_plain.then(|| json!({ first: value })));
            }
            return;
        };
        for (name, entries) in groups.iter().filter(|_| field.given) {
            let path = path.key(name);
            match (property.group(name), entries) {
                (None, _) => self.stray_key(entries, &path, &names().collect::<Vec<_>>()),
                (Some(group), Value::Array(entries)) if property.multiple => {
                    for (at, entry) in entries.iter().enumerate() {
                        self.entry(level, &group.properties, entry, &path.index(at));
                    }
                }
                (Some(_), _) if property.multiple => {
                    self.wrong_type(&path, "a list of entries", entries)
                        .repair(entries.is_object().then(|| json!([entries])));
                }
                (Some(group), _) => self.entry(level, &group.properties, entries, &path),
            }
        }
        for name in names() {
            let count = value[name].as_array().map_or(0, Vec::len);
            let message = match (property.min_entries, property.max_entries) {
                (Some(least), _) if count < least => format!("needs at least {least}"),
                (_, Some(most)) if count > most => format!("takes at most {most}"),
                _ => continue,
            };
            let message = format!("{} has {count} entries, but {message}", property.name);
            self.error(&path.key(name), "missing-parameter", message);
        }
    }

    fn entry(&mut self, level: &Level<'_>, declared: &[Property], entry: &Value, path: &Path<'_>) {
        let Value::Object(given) = entry else {
            self.wrong_type(path, "an object", entry);
            return;
        };
        let values = &level.values.entry(declared, given);
        self.level(&Level { values, declared, given, is_optional: false }, path);
    }

    fn missing(&mut self, property: &Property, path: &Path<'_>) {
        let Property { name, display_name, .. } = property;
        let message = match display_name.is_empty() || display_name.eq_ignore_ascii_case(name) {
            true => format!("{} needs a value for {name:?}", self.step.label()),
            false => format!("{} needs a value for {name:?} ({display_name})", self.step.label()),
        };
        let choices = property.choices.iter().filter_map(|choice| choice.value.as_str());
        self.error(path, "missing-parameter", message).choices("", choices);
    }

    fn error(
        &mut self,
        path: &Path<'_>,
        code: &'static str,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.out.error(self.step, path, code, message)
    }

    fn wrong_type(&mut self, path: &Path<'_>, expected: &str, value: &Value) -> &mut Finding {
        let found = if is_expression(value) { "an expression" } else { json_type(value) };
        self.error(
            path,
            "wrong-type",
            format!("{} must be {expected}, but it is {found}", path.name()),
        )
    }
}

fn is_missing(property: &Property, value: &Value) -> bool {
    let is_empty = |value: &Value| value.is_null() || value == "" || value == "=";
    match (property.kind, value) {
        (Kind::MultiOptions, Value::Array(list)) => list.is_empty(),
        (_, Value::Array(list)) if property.multiple => list.iter().any(is_empty),
        (Kind::ResourceLocator | Kind::WorkflowSelector, Value::Object(_)) => {
            is_empty(&value["value"])
        }
        (Kind::Collection | Kind::FixedCollection | Kind::ResourceMapper | Kind::Filter, _) => {
            false
        }
        (Kind::Notice | Kind::Hidden | Kind::Other | Kind::Boolean, _) => false,
        _ => !property.multiple && is_empty(value),
    }
}

/// Whether its value is only known at run time.
fn is_expression(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with('=') && text.contains("{{"))
}

/// The text that a value stands for, unless it is computed. `=GET` is `GET`.
fn literal(value: &Value) -> Option<&str> {
    let text = value.as_str().filter(|text| !text.contains("{{"))?;
    Some(text.trim_prefix('='))
}

/// Whether a value says nothing, so that ignoring it changes nothing.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty() || text == "=",
        Value::Array(list) => list.iter().all(is_blank),
        Value::Object(object) => object
            .iter()
            .all(|(key, value)| is_blank(value) || object.contains_key("__rl") && key != "value"),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
