//! Resource mappers, which put values into the columns of a row.

use super::{Path, Walk, is_blank, is_expression};
use crate::catalog::Property;
use crate::workflow::check::spelling;
use serde_json::Value;
use std::collections::HashSet;

const MODES: &[&str] = &["defineBelow", "autoMapInputData"];
const KEYS: &[&str] = &[
    "mappingMode",
    "value",
    "schema",
    "matchingColumns",
    "attemptToConvertTypes",
    "convertFieldsToString",
    "ignoreTypeMismatchErrors",
];

impl Walk<'_> {
    pub(super) fn mapper(&mut self, property: &Property, mapper: &Value, path: &Path<'_>) {
        if !mapper.is_object() {
            self.wrong_type(
                path,
                "an object like {\"mappingMode\": \"defineBelow\", \"value\": {…}}",
                mapper,
            );
            return;
        }
        self.stray_keys(mapper, path, KEYS);
        let action = property.mapper_mode.as_deref().unwrap_or_default();
        let mode = mapper["mappingMode"].as_str().unwrap_or_default();
        if !MODES.contains(&mode) && !is_blank(mapper) {
            let message = format!("{} needs a valid mappingMode", property.name);
            self.error(&path.key("mappingMode"), "invalid-mapper", message)
                .value_choices(mode, MODES.iter().copied());
        }
        if matches!(action, "update" | "upsert") && is_blank(&mapper["matchingColumns"]) {
            let message = "matchingColumns must name the columns by which a row is found";
            self.error(&path.key("matchingColumns"), "invalid-mapper", message);
        }
        if mode == "defineBelow" {
            self.columns(action, mapper, path);
        }
    }

    fn columns(&mut self, action: &str, mapper: &Value, path: &Path<'_>) {
        let (row, row_path) = (&mapper["value"], path.key("value"));
        if !row.is_object() && !row.is_null() {
            if !is_expression(row) {
                self.wrong_type(&row_path, "an object of columns", row);
            }
            return;
        }
        let schema = mapper["schema"].as_array().map_or(&[][..], Vec::as_slice);
        if self.step.kind().starts_with("googleSheets")
            && self.step.node.version() >= 4.4
            && (action == "add" && schema.is_empty()
                || action == "upsert" && !mapper["schema"].is_array())
        {
            let message =
                "Google Sheets needs the columns listed in schema, or \"autoMapInputData\"";
            self.error(&path.key("schema"), "invalid-mapper", message);
        }
        let matched = mapper["matchingColumns"].as_array().into_iter().flatten();
        for id in
            matched.filter_map(Value::as_str).filter(|_| matches!(action, "update" | "upsert"))
        {
            if row.get(id).is_none() {
                let message = format!("rows are matched by {id:?}, so that column needs a value");
                self.error(&row_path.key(id), "invalid-mapper", message);
            }
        }
        let ids = || schema.iter().filter_map(|column| column["id"].as_str());
        let known: HashSet<_> = ids().collect();
        for (name, value) in row.as_object().into_iter().flatten().filter(|_| !known.is_empty()) {
            if !known.contains(name.as_str()) && !is_blank(value) {
                let message = format!("the schema has no column {name:?}");
                // The schema is the editor's last look at the table, which may have changed since.
                let unused = ids().filter(|id| row.get(id).is_none());
                let is_slip = self.out.may_suggest() && spelling::meant(name, unused).is_some();
                self.error(&row_path.key(name), "invalid-mapper", message)
                    .only_if(is_slip)
                    .choices(name, ids());
            }
        }
        for column in schema {
            let Some(id) = column["id"].as_str() else { continue };
            if action == "add" && column["required"] == true && row.get(id).is_none() {
                self.error(
                    &row_path.key(id),
                    "missing-parameter",
                    format!("the column {id:?} needs a value"),
                );
            } else if let Some(wanted) = column["type"].as_str().filter(|_| action != "map") {
                self.typed(wanted, &row[id], &row_path.key(id));
            }
        }
    }
}
