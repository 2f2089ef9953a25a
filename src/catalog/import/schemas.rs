//! Reads the output schemas that n8n made from sampled runs.

use crate::catalog::output::Rule;
use crate::catalog::{Definition, Output, Parameters, Shape};
use serde_json::Value;

/// Fields below this depth are left out; nobody names them in a request.
const MAX_DEPTH: usize = 4;

/// A rule from a file such as `v2.7.0/message/post.json`, `v2.0.0/insert.json` or `v1.0.0/output.json`.
pub fn rule(path: &str, schema: &Value) -> Option<Rule> {
    let parts: Vec<_> = path.strip_circumfix('v', ".json")?.split('/').collect();
    let when: &[_] = match parts[1..] {
        ["output"] => &[],
        [operation] => &[("operation", operation)],
        [resource, operation] => &[("resource", resource), ("operation", operation)],
        _ => return None,
    };
    let fields = shape(schema, 0);
    let _has_fields = fields.fields().next()?;
    Some(Rule {
        since: parts[0].rsplit_once('.')?.0.parse().ok()?,
        when: when.iter().map(|&(key, value)| (key.to_owned(), value.into())).collect(),
        output: Output { fields, complete: false },
    })
}

/// The rules of a node's folder that concern this node, oldest first, less those that repeat an
/// older one. A trigger shares its folder with the service's other node.
pub fn applicable(rules: Option<&Vec<Rule>>, definitions: &[Definition]) -> Vec<Rule> {
    let named = |name| definitions.iter().flat_map(move |it| it.properties_named(name));
    let offers = |name, value: &Value| {
        named(name).any(|property| property.default == *value || property.choice(value).is_some())
    };
    let mut rules: Vec<Rule> = rules.cloned().unwrap_or_default();
    if named("resource").next().is_none() {
        for rule in &mut rules {
            rule.when.shift_remove("resource");
        }
    }
    rules.retain(|rule| {
        ["resource", "operation"]
            .into_iter()
            .all(|name| rule.when.get(name).is_none_or(|value| offers(name, value)))
    });
    let key = |when: &Parameters| Value::Object(when.clone()).to_string();
    rules.sort_by(|a, b| key(&a.when).cmp(&key(&b.when)).then(a.since.total_cmp(&b.since)));
    rules.dedup_by(|newer, older| newer.when == older.when && newer.output == older.output);
    rules
}

fn shape(schema: &Value, depth: usize) -> Shape {
    match schema["type"].as_str() {
        Some("array") => Shape::List(Box::new(shape(&schema["items"], depth))),
        Some("object") => {
            let fields = schema["properties"].as_object().filter(|_| depth < MAX_DEPTH);
            let field = |(name, field): (&String, &Value)| (name.clone(), shape(field, depth + 1));
            Shape::Object(fields.into_iter().flatten().map(field).collect())
        }
        Some(scalar) => Value::from(scalar).into(),
        None => Shape::Any,
    }
}
