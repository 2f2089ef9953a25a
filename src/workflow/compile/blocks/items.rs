//! The blocks that reshape items: set, split, collect, dedupe, sort and merge.

use super::{Lowered, Lowering, invalid, list_of, text_of};
use crate::diagnostic::Diagnostic;
use crate::plan::Args;
use crate::workflow::compile::expression::{Medium, Piece, bare};
use crate::workflow::compile::scope::Scope;
use crate::workflow::compile::with_plain_elements;
use serde_json::{Value, json};

pub fn set(it: &mut Lowering<'_>) -> Lowered {
    let mut fields = std::mem::take(it.args);
    if let (1, Some(Value::Object(inner))) = (fields.len(), fields.get("fields")) {
        fields = inner.clone();
    }
    if fields.is_empty() && !it.is_new {
        return Ok(());
    }
    if fields.is_empty() {
        return Err(invalid("fields", "`set` needs at least one field"));
    }
    if it.parameters.get("mode").is_some_and(|mode| mode == "raw") {
        let output = it.scope.json(&fields.into())?;
        it.put("jsonOutput", output);
        return Ok(());
    }
    let earlier = it.parameters.get("assignments").and_then(|all| all["assignments"].as_array());
    let value = assignments(earlier.cloned().unwrap_or_default(), fields, it.scope)?;
    it.put("assignments", value);
    Ok(())
}

/// `entries` with `fields` put in. A `null` takes one out.
pub fn assignments(
    mut entries: Vec<Value>,
    fields: Args,
    scope: &Scope,
) -> Result<Value, Diagnostic> {
    for (name, value) in fields {
        let at = entries.iter().position(|entry| entry["name"] == *name);
        let (kind, value) = match &value {
            Value::Null => {
                entries.retain(|entry| entry["name"] != *name);
                continue;
            }
            Value::Bool(_) => ("boolean", value),
            Value::Number(_) => ("number", value),
            Value::Array(_) => ("array", scope.json(&value)?.into()),
            Value::Object(_) => ("object", scope.json(&value)?.into()),
            Value::String(text) => {
                // n8n converts a value to the type that is named, and leaves it alone under `any`.
                let is_computed = matches!(scope.pieces(text)?[..], [Piece::Code(_)]);
                let kind = if is_computed { "any" } else { "string" };
                (kind, scope.template(text, Medium::Text)?.into())
            }
        };
        let id = at.map_or_else(
            || uuid::Uuid::new_v4().to_string().into(),
            |at| entries[at]["id"].clone(),
        );
        let entry = json!({ "id": id, "name": name, "value": value, "type": kind });
        match at {
            Some(at) => entries[at] = entry,
            None => entries.push(entry),
        }
    }
    Ok(json!({ "assignments": entries }))
}

pub fn split(it: &mut Lowering<'_>) -> Lowered {
    if let Some(list) = it.need(&["list", "field", "fieldToSplitOut"])? {
        let path = input_path("list", &list, it.scope)?;
        it.put("fieldToSplitOut", path);
    }
    Ok(())
}

pub fn collect(it: &mut Lowering<'_>) -> Lowered {
    if it.is_new && it.args.is_empty() {
        it.put("aggregate", "aggregateAllItemData");
        it.put("destinationFieldName", "items");
    }
    Ok(())
}

pub fn dedupe(it: &mut Lowering<'_>) -> Lowered {
    if let Some(by) = it.take(&["by"]) {
        let paths = input_paths(by, it.scope)?;
        it.put("compare", "selectedFields");
        it.put("fieldsToCompare", paths.join(", "));
    }
    Ok(())
}

pub fn sort(it: &mut Lowering<'_>) -> Lowered {
    let descending = it.take(&["descending"]).map(|descending| descending == true);
    let order = if descending == Some(true) { "descending" } else { "ascending" };
    if let Some(by) = it.take(&["by"]) {
        let key = |path| json!({ "fieldName": path, "order": order });
        let keys: Vec<_> = input_paths(by, it.scope)?.into_iter().map(key).collect();
        it.put("sortFieldsUi", json!({ "sortField": keys }));
    } else if descending.is_some() {
        it.args.insert("order".into(), order.into());
    }
    Ok(())
}

pub fn merge(it: &mut Lowering<'_>) -> Lowered {
    let Some(by) = it.take(&["by"]) else { return Ok(()) };
    let names: Vec<_> = list_of(by).iter().map(|name| bare(&text_of(name)).to_owned()).collect();
    it.put("mode", "combine");
    match &names[..] {
        [first, second] => {
            it.put("advanced", true);
            it.put("mergeByFields", json!({ "values": [{ "field1": first, "field2": second }] }));
        }
        _ => it.put("fieldsToMatchString", names.join(", ")),
    }
    Ok(())
}

fn input_paths(by: Value, scope: &Scope) -> Result<Vec<String>, Diagnostic> {
    list_of(by).iter().map(|field| input_path("by", field, scope)).collect()
}

/// These nodes take the dotted path of a field in their input, rather than an expression.
fn input_path(argument: &str, field: &Value, scope: &Scope) -> Result<String, Diagnostic> {
    let field = text_of(field);
    let code = scope.code(bare(&field), false)?;
    let code = with_plain_elements(&code);
    // Where the field might be in several places, the input comes first.
    let first = code.trim_start_matches('(').split(" ?? ").next().unwrap_or_default();
    let path = first.replace("?.", ".").replace("[\"", ".").replace("\"]", "").replace("..", ".");
    let is_path = |path: &&str| !path.contains(['(', '[', '+', '?']);
    path.strip_prefix("$json.").filter(is_path).map(str::to_owned).ok_or_else(|| {
        let advice = "compute it in a `set` step just before, and name that field here";
        invalid(argument, format!("`{field}` is not a field of the step before; {advice}"))
    })
}
