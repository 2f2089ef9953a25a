//! The fields of a Set node: `{"assignments": [{"name", "value", "type"}]}`.

use super::{Path, Walk, is_blank};
use serde_json::{Value, json};

const TYPES: &[&str] = &["string", "number", "boolean", "array", "object", "binary"];

impl Walk<'_> {
    pub(super) fn assignments(&mut self, value: &Value, path: &Path<'_>) {
        if !value.is_object() {
            self.wrong_type(path, "an object like {\"assignments\": […]}", value)
                .repair(value.is_array().then(|| json!({ "assignments": value })));
            return;
        }
        self.stray_keys(value, path, &["assignments"]);
        let path = path.key("assignments");
        match &value["assignments"] {
            Value::Null => {}
            Value::Array(list) => {
                list.iter().enumerate().for_each(|(at, it)| self.assignment(it, &path.index(at)));
            }
            other => {
                self.wrong_type(&path, "a list", other)
                    .repair(other.is_object().then(|| json!([other])));
            }
        }
    }

    fn assignment(&mut self, entry: &Value, path: &Path<'_>) {
        if !entry.is_object() {
            self.wrong_type(path, "a list of objects with name, value and type", entry);
            return;
        }
        self.stray_keys(entry, path, &["id", "name", "value", "type"]);
        if !entry["name"].is_string() || is_blank(&entry["name"]) {
            self.error(&path.key("name"), "missing-parameter", "the field needs a name")
                .only_if(!is_blank(&entry["value"]) || !entry["name"].is_string());
        }
        if entry.get("value").is_none() {
            self.error(&path.key("value"), "missing-parameter", "the field needs a value");
        }
        let wanted = entry["type"].as_str().unwrap_or_default();
        // The editor does not offer "any", but n8n takes it and leaves the value alone.
        if !TYPES.contains(&wanted) && wanted != "any" {
            self.error(&path.key("type"), "invalid-option", "the field needs a valid type")
                .value_choices(wanted, TYPES.iter().copied());
        } else if !self.step.is_on("options.ignoreConversionErrors") {
            self.typed(wanted, &entry["value"], &path.key("value"));
        }
    }
}
