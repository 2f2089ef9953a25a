//! Checks traffic against the platforms' published descriptions, which are not in this repository:
//! they are looked for in `$FLOWRIGHT_SHARED_DIR/specs`, else `../shared/specs`.

use super::request::{Call, items, text};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

static DISCORD: LazyLock<Option<Value>> = LazyLock::new(|| load("discord-openapi.json"));
static TELEGRAM: LazyLock<Option<Value>> = LazyLock::new(|| load("telegram-bot-api.json"));

fn load(name: &str) -> Option<Value> {
    let shared =
        std::env::var_os("FLOWRIGHT_SHARED_DIR").map_or_else(|| "../shared".into(), PathBuf::from);
    let path = shared.join("specs").join(name);
    let Ok(bytes) = std::fs::read(&path) else {
        // Not `eprintln!`, which a passing test would swallow.
        writeln!(std::io::stderr(), "skipping the check against {}: it is absent", path.display())
            .unwrap();
        return None;
    };
    Some(serde_json::from_slice(&bytes).unwrap())
}

pub fn discord_mistakes(call: &Call) -> Vec<String> {
    static VALIDATORS: LazyLock<Mutex<HashMap<String, jsonschema::Validator>>> =
        LazyLock::new(Mutex::default);
    let Some(spec) = &*DISCORD else { return Vec::new() };
    let parts: Vec<_> = call.path.trim_start_matches("/api/v10").split('/').collect();
    let fits = |template: &str| {
        template.split('/').count() == parts.len()
            && template
                .split('/')
                .zip(&parts)
                .all(|(wanted, part)| wanted == *part || wanted.starts_with('{'))
    };
    let routes = spec["paths"].as_object().unwrap().iter().filter(|(template, _)| fits(template));
    let route = routes.min_by_key(|(template, _)| template.matches('{').count());
    let Some((template, operation)) =
        route.and_then(|(template, it)| Some((template, it.get(&call.method)?)))
    else {
        return vec![format!("there is no {} {}", call.method, call.path)];
    };
    let Some(schema) = operation.pointer("/requestBody/content/application~1json/schema") else {
        return Vec::new();
    };
    // The description has an upload's index as a string, and Discord's guide to uploads as a number.
    let mut body = call.body.clone();
    for attachment in
        body.get_mut("attachments").and_then(Value::as_array_mut).into_iter().flatten()
    {
        attachment["id"] = attachment["id"].to_string().into();
    }
    let name = format!("{} {template}", call.method);
    let mut validators = VALIDATORS.lock().unwrap();
    let validator = validators.entry(name.clone()).or_insert_with(|| {
        jsonschema::validator_for(&json!({ "allOf": [schema], "components": spec["components"] }))
            .unwrap()
    });
    validator.iter_errors(&body).map(|error| format!("{name}: {error}")).collect()
}

pub fn telegram_mistakes(method: &str, body: &Value) -> Vec<String> {
    let Some(spec) = &*TELEGRAM else { return Vec::new() };
    let mut methods = spec["methods"].as_object().unwrap().iter();
    let checked = match methods.find(|(name, _)| name.eq_ignore_ascii_case(method)) {
        Some((_, described)) => check_fields(spec, described, body),
        None => Err("no such method".to_owned()),
    };
    checked.err().map(|mistake| format!("{method}: {mistake}")).into_iter().collect()
}

/// Keeps the stand-in's own updates true to the description as well.
pub fn telegram_update_mistakes(update: &Value) -> Vec<String> {
    TELEGRAM.iter().filter_map(|spec| check_type(spec, "Update", update).err()).collect()
}

fn check_fields(spec: &Value, described: &Value, value: &Value) -> Result<(), String> {
    let fields = items(&described["fields"]);
    let given = value.as_object().ok_or_else(|| format!("{value} is no object"))?;
    if let Some(missing) = fields
        .iter()
        .find(|field| field["required"] == true && !given.contains_key(text(&field["name"])))
    {
        return Err(format!("{} is missing", missing["name"]));
    }
    given.iter().try_for_each(|(key, value)| {
        let field = fields
            .iter()
            .find(|field| field["name"] == **key)
            .ok_or_else(|| format!("`{key}` is unknown"))?;
        check_any_type(spec, &field["types"], value).map_err(|mistake| format!("{key}: {mistake}"))
    })
}

fn check_any_type(spec: &Value, types: &Value, value: &Value) -> Result<(), String> {
    let mistakes: Vec<_> =
        items(types).iter().map_while(|name| check_type(spec, text(name), value).err()).collect();
    if mistakes.len() < items(types).len() { Ok(()) } else { Err(mistakes.join(", or ")) }
}

fn check_type(spec: &Value, name: &str, value: &Value) -> Result<(), String> {
    let described = &spec["types"][name];
    let fits = match (name, name.strip_prefix("Array of "), value) {
        (_, Some(item), Value::Array(values)) => {
            return values.iter().try_for_each(|it| check_type(spec, item, it));
        }
        ("String" | "InputFile", ..) => value.is_string(),
        ("Integer", ..) => value.is_i64(),
        ("Boolean", ..) => value.is_boolean(),
        _ if described["subtypes"].is_array() => {
            return check_any_type(spec, &described["subtypes"], value);
        }
        _ if described.is_object() => return check_fields(spec, described, value),
        _ => false,
    };
    if fits { Ok(()) } else { Err(format!("{value} is no {name}")) }
}
