//! The blocks that decide: if, filter and switch.

use super::{Lowered, Lowering, invalid, text_of};
use crate::diagnostic::Diagnostic;
use crate::workflow::compile::expression::{bare, braced};
use crate::workflow::compile::scope::Scope;
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub fn when(it: &mut Lowering<'_>) -> Lowered {
    if let Some(test) = it.need(&["when", "condition"])? {
        let conditions = filter_value(&text_of(&test), it.scope)?;
        it.put("conditions", conditions);
        it.put("looseTypeValidation", true);
    }
    Ok(())
}

pub fn cases(it: &mut Lowering<'_>) -> Lowered {
    let Some(cases) = it.need(&["cases"])? else { return Ok(()) };
    let cases = cases.as_object().filter(|cases| !cases.is_empty()).ok_or_else(|| {
        invalid("cases", r#"`cases` takes outputs and their conditions: {"big": "size > 9"}"#)
    })?;
    let mut rules = Vec::new();
    for (output, test) in cases.iter().filter(|(output, _)| *output != "else") {
        let conditions = filter_value(&text_of(test), it.scope)?;
        rules.push(json!({ "conditions": conditions, "renameOutput": true, "outputKey": output }));
    }
    it.put("rules", json!({ "values": rules }));
    it.put("looseTypeValidation", true);
    Ok(())
}

/// n8n's form of a condition. Plain comparisons become rows that its editor can show.
pub fn filter_value(test: &str, scope: &Scope) -> Result<Value, Diagnostic> {
    let test = bare(test).replace("{{", "").replace("}}", "");
    let (combinator, joint) = if test.contains("||") { ("or", "||") } else { ("and", "&&") };
    let comparisons: Option<Vec<_>> = test.split(joint).map(comparison).collect();
    let rows = match comparisons {
        Some(comparisons) => comparisons
            .into_iter()
            .map(|(field, operator, value)| Ok(row(&scope.code(field, true)?, operator, value)))
            .collect::<Result<_, Diagnostic>>()?,
        None => {
            let operator = json!({ "type": "boolean", "operation": "true", "singleValue": true });
            vec![row(&format!("Boolean({})", scope.code(&test, true)?), operator, "".into())]
        }
    };
    // Loose, because a query or a form gives numbers as text.
    let options =
        json!({ "caseSensitive": true, "leftValue": "", "typeValidation": "loose", "version": 3 });
    Ok(json!({ "options": options, "conditions": rows, "combinator": combinator }))
}

fn row(left: &str, operator: Value, right: Value) -> Value {
    let id = uuid::Uuid::new_v4().to_string();
    json!({ "id": id, "leftValue": braced(left), "rightValue": right, "operator": operator })
}

/// A field compared with a text by equality, or with a number by size.
fn comparison(test: &str) -> Option<(&str, Value, Value)> {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        let (field, number) = ("[A-Za-z_$][A-Za-z0-9_$.]*", r"-?[0-9]+(?:\.[0-9]+)?");
        let text = r#""[^"\\={][^"\\{]*"|'[^'\\={][^'\\{]*'"#;
        Regex::new(&format!("^({field}) *(?:([<>]=?) *({number})|([=!])==? *({text}))$"))
            .expect("a valid pattern")
    });
    let found = COMPARISON.captures(test.trim())?;
    let part = |at: usize| found.get(at).map(|part| part.as_str());
    let (kind, operation, value) = match part(2).or(part(4))? {
        ">" => ("number", "gt", part(3)?.parse().ok()?),
        ">=" => ("number", "gte", part(3)?.parse().ok()?),
        "<" => ("number", "lt", part(3)?.parse().ok()?),
        "<=" => ("number", "lte", part(3)?.parse().ok()?),
        sign => {
            let text = part(5)?;
            let operation = if sign == "=" { "equals" } else { "notEquals" };
            ("string", operation, Value::from(&text[1..text.len() - 1]))
        }
    };
    Some((part(1)?, json!({ "type": kind, "operation": operation }), value))
}
