//! Gives a plain value the shape that a parameter of its kind needs.

use super::bind::Binder;
use super::blocks::{assignments, filter_value, list_of, text_of};
use super::expression::{Medium, Piece, braced, is_constant};
use super::links;
use crate::catalog::{Kind, Property};
use crate::diagnostic::{Diagnostic, nearest};
use serde_json::{Map, Value, json};

impl Binder<'_> {
    /// `earlier` is what the parameter held before, for the kinds that are changed in part.
    pub fn shape(
        &self,
        property: &Property,
        value: Value,
        earlier: Option<&Value>,
    ) -> Result<Value, Diagnostic> {
        let wrong = |wanted: &str| {
            Diagnostic::error("invalid-argument", format!("`{}` takes {wanted}", property.name))
        };
        match (property.kind, value) {
            (Kind::Json, value) => Ok(self.scope.json(&value)?.into()),
            (Kind::ResourceLocator | Kind::WorkflowSelector, value) => {
                self.locator(property, value)
            }
            (Kind::ResourceMapper, value) => self.mapper(value, earlier),
            (Kind::Filter, Value::String(test)) => filter_value(&test, self.scope),
            (Kind::Filter, _) => Err(wrong("a condition, as text")),
            (Kind::AssignmentCollection, Value::Object(fields)) => {
                let earlier = earlier.and_then(|all| all["assignments"].as_array());
                assignments(earlier.cloned().unwrap_or_default(), fields, self.scope)
            }
            (Kind::AssignmentCollection, _) => Err(wrong("an object of fields")),
            (Kind::Collection | Kind::FixedCollection, _) => Err(wrong("an object")),
            (kind, value) if kind == Kind::MultiOptions || property.multiple => {
                self.list(property, value)
            }
            (Kind::String, Value::Array(items)) if items.iter().all(|item| !item.is_object()) => {
                let items: Vec<_> = items.iter().map(text_of).collect();
                self.scalar(property, items.join(",").into())
            }
            (Kind::String, value @ (Value::Array(_) | Value::Object(_))) => {
                Ok(match is_constant(&value) {
                    true => value.to_string(),
                    false => braced(&format!("JSON.stringify({})", self.scope.javascript(&value)?)),
                }
                .into())
            }
            (_, Value::Array(mut one)) if one.len() == 1 => self.scalar(property, one.remove(0)),
            (_, Value::Array(_) | Value::Object(_)) => Err(wrong("a single value")),
            (_, value) => self.scalar(property, value),
        }
    }

    fn scalar(&self, property: &Property, value: Value) -> Result<Value, Diagnostic> {
        let text = text_of(&value);
        let is_code = matches!(property.editor.as_deref(), Some("jsEditor" | "codeNodeEditor"));
        let is_sql = property.editor.as_deref() == Some("sqlEditor");
        if is_code || (is_sql && is_constant(&value)) {
            return Ok(text.into());
        }
        if is_sql && !text.contains("$fromAI") {
            let message = "values cannot be written into SQL; use an operation that takes them \
                           as arguments, or the query's parameters";
            return Err(Diagnostic::error("sql-from-data", message));
        }
        if !is_constant(&value) {
            let is_html = property.editor.as_deref() == Some("htmlEditor")
                || property.name == "html"
                || self.html.contains(&property.name.as_str());
            let medium = match property.name.as_str() {
                _ if is_html => Medium::Html,
                "url" => Medium::Url,
                _ => Medium::Text,
            };
            return Ok(self.scope.template(&text, medium)?.into());
        }
        let wrong = |wanted: &str| {
            let message = format!("`{}` takes {wanted}, not `{text}`", property.name);
            Diagnostic::error("invalid-argument", message)
        };
        match property.kind {
            Kind::Number => text.trim().parse().map(Value::Number).map_err(|_| wrong("a number")),
            Kind::Boolean => text.parse().map(Value::Bool).map_err(|_| wrong("true or false")),
            Kind::Options | Kind::MultiOptions if !property.choices.is_empty() => choice(
                property, &text,
            )
            .or(property.loads_options.then_some(value))
            .ok_or_else(|| {
                let all: Vec<_> = property.choices.iter().map(|it| text_of(&it.value)).collect();
                let near = nearest(&text, all.iter().map(String::as_str), 12);
                wrong(&format!("one of {}", near.join(", "))).offering(near)
            }),
            _ => {
                let text = links::id_in(&text, &property.name).unwrap_or(text);
                Ok(self.scope.template(&text, Medium::Text)?.into())
            }
        }
    }

    fn list(&self, property: &Property, value: Value) -> Result<Value, Diagnostic> {
        if let Value::String(text) = &value
            && let [Piece::Code(code)] = &self.scope.pieces(text)?[..]
        {
            // The expression may give one value or a list of them.
            return Ok(braced(&format!("[{code}].flat()")).into());
        }
        let items = match &value {
            Value::String(text) if is_constant(&value) && !property.choices.is_empty() => {
                text.split(',').map(|item| item.trim().into()).collect()
            }
            _ => list_of(value),
        };
        items.into_iter().map(|item| self.scalar(property, item)).collect()
    }

    fn locator(&self, property: &Property, value: Value) -> Result<Value, Diagnostic> {
        let given = text_of(value.get("value").unwrap_or(&value));
        let text = links::id_in(&given, &property.name).unwrap_or(given);
        let is_computed = text.contains("{{");
        let accepts = |name: &&str| {
            property.mode(name).is_some_and(|mode| is_computed || mode.accepts(&text))
        };
        let looks_like_id = is_computed || text.contains(|letter: char| letter.is_ascii_digit());
        let preferred = match () {
            () if text.starts_with("https://") => ["url", "id", "name"],
            () if looks_like_id && !text.starts_with(['#', '@']) => ["id", "name", "username"],
            () => ["name", "username", "id"],
        };
        let others = property.modes.iter().map(|mode| mode.name.as_str());
        let others = others.filter(|name| !matches!(*name, "list" | "url"));
        let mut modes = value["mode"].as_str().into_iter().chain(preferred).chain(others);
        // With no mode that takes it, the checker says what is wrong with it as an id.
        let fallback = ["id", "name", "list"].into_iter().find(|it| property.mode(it).is_some());
        let mode = modes.find(accepts).or(fallback).unwrap_or("id");
        Ok(
            json!({ "__rl": true, "mode": mode, "value": self.scope.template(&text, Medium::Text)? }),
        )
    }

    fn mapper(&self, value: Value, earlier: Option<&Value>) -> Result<Value, Diagnostic> {
        let mut mapper = earlier.and_then(Value::as_object).cloned().unwrap_or_default();
        let Value::Object(mut given) = value else {
            return Ok(json!({ "mappingMode": "autoMapInputData", "value": {}, "schema": [] }));
        };
        if let Some(key) = given.shift_remove(MATCHING_COLUMNS) {
            mapper.insert("matchingColumns".into(), list_of(key).into());
        }
        let mut columns: Map<_, _> =
            mapper.get("value").and_then(Value::as_object).cloned().unwrap_or_default();
        let mut schema = list_of(mapper.get("schema").cloned().unwrap_or_default());
        for (name, value) in given {
            match value {
                Value::Null => columns.shift_remove(&name),
                Value::String(text) => {
                    columns.insert(name.clone(), self.scope.template(&text, Medium::Text)?.into())
                }
                Value::Array(_) | Value::Object(_) => {
                    columns.insert(name.clone(), self.scope.json(&value)?.into())
                }
                scalar => columns.insert(name.clone(), scalar),
            };
            // Sheets refuses to append without a schema. One with no types converts nothing.
            if !schema.iter().any(|column| column["id"] == *name) {
                schema.push(json!({
                    "id": name, "displayName": name, "required": false, "defaultMatch": false,
                    "display": true, "canBeUsedToMatch": true,
                }));
            }
        }
        mapper.insert("mappingMode".into(), "defineBelow".into());
        mapper.insert("value".into(), columns.into());
        mapper.entry("matchingColumns").or_insert(json!([]));
        mapper.insert("schema".into(), schema.into());
        Ok(mapper.into())
    }
}

/// Among a mapper's columns, the key that names those by which a row is found.
pub const MATCHING_COLUMNS: &str = "$match";

/// The choice that `text` names, by value or by label.
fn choice(property: &Property, text: &str) -> Option<Value> {
    let choices = || property.choices.iter();
    let exact = choices().find(|choice| text_of(&choice.value) == text);
    let loose = || choices().find(|choice| text_of(&choice.value).eq_ignore_ascii_case(text));
    let labelled = || choices().find(|choice| choice.name.eq_ignore_ascii_case(text));
    exact.or_else(loose).or_else(labelled).map(|choice| choice.value.clone())
}
