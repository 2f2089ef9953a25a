//! The conditions of If, Filter and Switch. n8n takes most wrong ones as always true or always false.

use super::{Path, Walk, is_blank, literal};
use crate::workflow::json_type;
use serde_json::{Value, json};

const UNARY: &[&str] = &["exists", "notExists", "empty", "notEmpty", "true", "false"];
/// The operations of each type, besides the first four of [`UNARY`].
const OPERATIONS: &[(&str, &str)] = &[
    (
        "string",
        "equals notEquals contains notContains startsWith notStartsWith endsWith notEndsWith regex notRegex",
    ),
    ("number", "equals notEquals gt lt gte lte"),
    ("dateTime", "equals notEquals after before afterOrEquals beforeOrEquals"),
    ("boolean", "true false equals notEquals"),
    (
        "array",
        "contains notContains lengthEquals lengthNotEquals lengthGt lengthLt lengthGte lengthLte",
    ),
    ("object", ""),
];

impl Walk<'_> {
    pub(super) fn conditions(&mut self, filter: &Value, path: &Path<'_>) {
        const SHAPE: &str =
            "{\"combinator\": \"and\", \"conditions\": [{leftValue, operator, rightValue}]}";
        let Some(list) = filter["conditions"].as_array().filter(|list| !list.is_empty()) else {
            let (code, message) = match is_blank(filter) || filter["conditions"] == json!([]) {
                true => ("missing-parameter", "there is no condition, so it is always true".into()),
                false => ("invalid-condition", format!("this is always true; write it as {SHAPE}")),
            };
            let is_single = filter.as_array().is_some_and(|list| list.len() == 1);
            self.error(path, code, message)
                .repair(is_single.then(|| json!({"combinator": "and", "conditions": filter})));
            return;
        };
        self.stray_keys(filter, path, &["conditions", "combinator", "options"]);
        let combinator = &filter["combinator"];
        if !combinator.is_null() && combinator != "and" && combinator != "or" {
            let message = format!("with the combinator {combinator} it is always false");
            self.error(&path.key("combinator"), "invalid-condition", message)
                .value_choices(combinator.as_str().unwrap_or_default(), ["and", "or"]);
        }
        let validation = &filter["options"]["typeValidation"];
        let is_strict = validation.is_null() || validation == "strict";
        let path = path.key("conditions");
        for (at, condition) in list.iter().enumerate() {
            self.condition(condition, is_strict, &path.index(at));
        }
    }

    fn condition(&mut self, condition: &Value, is_strict: bool, path: &Path<'_>) {
        let (operator, operator_path) = (&condition["operator"], path.key("operator"));
        if !operator.is_object() {
            let message = "a condition needs an operator like {\"type\": \"string\", \"operation\": \"equals\"}";
            self.error(&operator_path, "invalid-condition", message);
            return;
        }
        self.stray_keys(condition, path, &["id", "leftValue", "rightValue", "operator"]);
        let Some((kind, operation)) = self.operator(operator, &operator_path) else { return };
        let (left, right) = (&condition["leftValue"], &condition["rightValue"]);
        if is_blank(left) {
            let message = "the condition has no leftValue, so it tests nothing";
            // Comparing nothing with nothing is how some people write "otherwise".
            let is_catch_all = left == "" && right == "" && operation == "equals";
            self.error(&path.key("leftValue"), "invalid-condition", message).only_if(!is_catch_all);
        }
        let is_fixed = |side: &Value| !side.as_str().is_some_and(|text| text.contains(['{', '$']));
        if left.is_string() && !is_blank(left) && is_fixed(left) && is_fixed(right) {
            let message = "both sides are fixed text, so the result never changes; a field is \
                           written ={{ $json.name }}";
            self.error(&path.key("leftValue"), "invalid-condition", message);
        }
        self.operand(kind, left, is_strict, &path.key("leftValue"));
        let right_kind = operator["rightType"].as_str().unwrap_or(kind);
        let right_path = path.key("rightValue");
        if UNARY.contains(&operation) {
            if operator["singleValue"] != true && is_strict && is_mistyped(right_kind, right) {
                let message =
                    format!("{operation:?} takes one value, so it needs singleValue: true");
                self.error(&operator_path.key("singleValue"), "invalid-condition", message)
                    .repair(Some(true));
            }
        } else if right.is_null() {
            self.error(
                &right_path,
                "invalid-condition",
                format!("{operation:?} needs a rightValue"),
            );
        } else {
            self.operand(right_kind, right, is_strict, &right_path);
            if operation.to_lowercase().ends_with("regex") {
                self.pattern(literal(right).unwrap_or_default(), &right_path);
            }
        }
    }

    /// Its type and operation, if both are valid.
    fn operator<'v>(&mut self, operator: &'v Value, path: &Path<'_>) -> Option<(&'v str, &'v str)> {
        let kind = operator["type"].as_str().unwrap_or_default();
        let operation = operator["operation"].as_str().unwrap_or_default();
        let Some((_, own)) = OPERATIONS.iter().find(|(name, _)| *name == kind) else {
            let message = format!("with the operator type {kind:?} it is always false");
            self.error(&path.key("type"), "invalid-condition", message)
                .value_choices(kind, OPERATIONS.iter().map(|(name, _)| *name));
            return None;
        };
        let operations = || own.split_whitespace().chain(UNARY[..4].iter().copied());
        if !operations().any(|known| known == operation) {
            let message = format!("{kind} has no operation {operation:?}, so it is always false");
            self.error(&path.key("operation"), "invalid-condition", message)
                .value_choices(operation, operations());
            return None;
        }
        Some((kind, operation))
    }

    fn operand(&mut self, kind: &str, value: &Value, is_strict: bool, path: &Path<'_>) {
        if is_strict && is_mistyped(kind, value) && !is_blank(value) {
            let message = format!(
                "a strict {kind} comparison fails on {}; give a {kind}, or set \
                 options.typeValidation to \"loose\"",
                json_type(value)
            );
            let parsed = literal(value).and_then(|text| serde_json::from_str(text).ok());
            self.error(path, "invalid-condition", message)
                .repair(parsed.filter(|it: &Value| !it.is_null() && !is_mistyped(kind, it)));
        } else if kind != "boolean" {
            self.typed(kind, value, path);
        }
    }

    fn pattern(&mut self, written: &str, path: &Path<'_>) {
        /// Compiling recurses, so a longer pattern is left unchecked.
        const MAX_BYTES: usize = 500;

        let slashed = written.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
        let (source, flags) = slashed.unwrap_or((written, ""));
        if source.len() <= MAX_BYTES
            && let Err(error) = regress::Regex::with_flags(source, flags)
        {
            self.error(
                path,
                "invalid-condition",
                format!("the regular expression is invalid: {error}"),
            );
        }
    }
}

/// Whether a strict comparison refuses this literal.
fn is_mistyped(kind: &str, value: &Value) -> bool {
    let is_literal = !value.is_null() && (!value.is_string() || literal(value).is_some());
    is_literal
        && match kind {
            "string" => !value.is_string(),
            "number" => !value.is_number(),
            "boolean" => !value.is_boolean(),
            "array" => !value.is_array(),
            "object" => !value.is_object(),
            "dateTime" => value == "",
            _ => false,
        }
}
