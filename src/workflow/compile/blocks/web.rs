//! The blocks that speak HTTP: webhook, form, http and respond.

use super::{Lowered, Lowering, invalid, list_of, text_of};
use crate::workflow::compile::expression::Medium;
use serde_json::{Map, Value, json};

pub fn webhook(it: &mut Lowering<'_>) -> Lowered {
    let path = it.take_text(&["path"]).unwrap_or_default();
    let path = path.split('?').next().unwrap_or_default().trim().trim_matches('/');
    if path.contains("{{") || path.contains(char::is_whitespace) {
        return Err(invalid("path", format!("`{path}` is not a path, such as `orders/new`")));
    }
    if !path.is_empty() {
        it.put("path", path);
    } else if it.is_new {
        // Paths are one namespace for all users, and a guessable one invites strangers.
        it.put("path", uuid::Uuid::new_v4().to_string());
    }
    it.rename(&[("method", "httpMethod")])
}

pub fn form(it: &mut Lowering<'_>) -> Lowered {
    if let Some(fields) = it.take(&["fields"]) {
        let entries = list_of(fields).into_iter().map(|field| match field {
            Value::Object(field) => Value::Object(field.into_iter().map(form_key).collect()),
            label => json!({ "fieldLabel": label }),
        });
        it.args.insert("formFields".into(), entries.collect());
    }
    it.rename(&[("title", "formTitle"), ("description", "formDescription")])
}

fn form_key((key, value): (String, Value)) -> (String, Value) {
    let key = match key.as_str() {
        "label" | "name" => "fieldLabel",
        "type" => "fieldType",
        "options" => "fieldOptions",
        "required" => "requiredField",
        other => other,
    };
    (key.to_owned(), value)
}

pub fn http(it: &mut Lowering<'_>) -> Lowered {
    if let Some(url) = it.take_text(&["url"]) {
        let url = it.scope.template(url.trim(), Medium::Url)?;
        it.put("url", url);
    }
    pairs(it, "query", "sendQuery", "queryParameters")?;
    pairs(it, "headers", "sendHeaders", "headerParameters")?;
    let is_raw = it.args.contains_key("contentType");
    match it.take(if is_raw { &["json"] } else { &["json", "body"] }) {
        None => {}
        Some(Value::Null) => {
            let body_keys = ["sendBody", "specifyBody", "jsonBody", "bodyParameters"];
            it.parameters.retain(|key, _| !body_keys.contains(&key.as_str()));
        }
        Some(body) => {
            let body = it.scope.json(&body)?;
            it.parameters.retain(|key, _| !matches!(&**key, "contentType" | "bodyParameters"));
            it.put("sendBody", true);
            it.put("specifyBody", "json");
            it.put("jsonBody", body);
            if it.is_new {
                it.args.entry("method").or_insert("POST".into());
            }
        }
    }
    Ok(())
}

fn pairs(it: &mut Lowering<'_>, argument: &str, switch: &str, parameter: &str) -> Lowered {
    let fields = match it.take(&[argument]) {
        None => return Ok(()),
        Some(Value::Null) => Map::new(),
        Some(Value::Object(fields)) => fields,
        Some(_) => return Err(invalid(argument, format!("`{argument}` takes an object"))),
    };
    it.parameters.retain(|key, _| key != switch && key != parameter);
    let mut entries = Vec::new();
    for (name, value) in fields {
        let value = it.scope.template(&text_of(&value), Medium::Text)?;
        entries.push(json!({ "name": name, "value": value }));
    }
    if !entries.is_empty() {
        it.put(switch, true);
        it.put(parameter, json!({ "parameters": entries }));
    }
    Ok(())
}

pub fn respond(it: &mut Lowering<'_>) -> Lowered {
    if let Some(body) = it.take(&["json", "body"]).filter(|body| !body.is_null()) {
        let body = it.scope.json(&body)?;
        it.put("respondWith", "json");
        it.put("responseBody", body);
    } else if let Some(text) = it.take_text(&["text"]) {
        let text = it.scope.template(&text, Medium::Text)?;
        it.put("respondWith", "text");
        it.put("responseBody", text);
        // n8n would serve it as HTML, and a caller's text could then carry markup.
        if it.is_new && !it.args.contains_key("headers") {
            it.args.insert("headers".into(), json!({"content-type": "text/plain; charset=utf-8"}));
        }
    } else if it.is_new && it.args.keys().all(|key| key == "status" || key == "headers") {
        // The default would echo the last item, which holds the caller's headers.
        it.put("respondWith", "noData");
    }
    it.rename(&[("status", "responseCode"), ("headers", "responseHeaders")])
}
