//! A sample call to a webhook, with the fields that the workflow reads.

use crate::workflow::Workflow;
use crate::workflow::script::{self, Script, Source};
use serde_json::{Map, Value, json};

#[derive(Debug, Default, PartialEq)]
pub struct Sample {
    body: Map<String, Value>,
    query: Map<String, Value>,
}

impl Sample {
    pub fn of(workflow: &Workflow, webhook: &str) -> Self {
        let mut sample = Self::default();
        for node in &workflow.nodes {
            for (key, value) in &node.parameters {
                match (key.as_str(), value) {
                    ("jsCode", Value::String(code)) => {
                        sample.add(&script::code(code).unwrap_or_default(), webhook, false);
                    }
                    _ => sample.visit(value, webhook, false),
                }
            }
        }
        sample
    }

    /// A command for a POSIX shell.
    pub fn curl(&self, method: &str, url: &str) -> String {
        let method = method.split(',').next().unwrap_or("GET");
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        for (name, value) in &self.query {
            query.append_pair(name, &value.as_str().map_or_else(|| value.to_string(), Into::into));
        }
        let url = quoted(&match query.finish() {
            query if query.is_empty() => url.to_owned(),
            query => format!("{url}?{query}"),
        });
        match method {
            "POST" | "PUT" | "PATCH" => {
                let body = quoted(&Value::Object(self.body.clone()).to_string());
                format!("curl -X {method} {url} -H 'Content-Type: application/json' -d {body}")
            }
            "DELETE" => format!("curl -X DELETE {url}"),
            "HEAD" => format!("curl -I {url}"),
            _ => format!("curl {url}"),
        }
    }

    fn visit(&mut self, value: &Value, webhook: &str, numeric: bool) {
        match value {
            Value::String(text) if text.starts_with('=') => {
                for part in script::split(text).into_iter().filter(script::Part::is_code) {
                    let source = &text[part.span];
                    let script = script::expression(source).unwrap_or_default();
                    self.add(&script, webhook, numeric || calculates(source, &script));
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, webhook, false)),
            Value::Object(object) => {
                let numeric = value["type"] == "number" || value["operator"]["type"] == "number";
                object.values().for_each(|value| self.visit(value, webhook, numeric));
            }
            _ => {}
        }
    }

    fn add(&mut self, script: &Script, webhook: &str, numeric: bool) {
        for read in script.reads() {
            let (place, path) = match (read.source, read.fields.as_slice()) {
                (Source::Node(name), _) if name != webhook => continue,
                (_, ["body", path @ ..]) => (&mut self.body, path),
                (_, ["query", path @ ..]) => (&mut self.query, path),
                _ => continue,
            };
            insert(place, path.trim_suffix(&["length"]), numeric);
        }
    }
}

fn calculates(source: &str, script: &Script) -> bool {
    let quotes_in_names = 2 * script.node_references().count();
    let has_text = source.matches(['\'', '"', '`']).count() > quotes_in_names;
    source.contains("Number(")
        || (!has_text
            && [" + ", " - ", "*", " / ", " > ", " < "].iter().any(|it| source.contains(it)))
}

fn insert(object: &mut Map<String, Value>, path: &[&str], numeric: bool) {
    let Some((&name, rest)) = path.split_first() else { return };
    let slot = object.entry(name).or_insert(Value::Null);
    match slot {
        Value::Object(inner) => insert(inner, rest, numeric),
        _ if !rest.is_empty() => {
            let mut inner = Map::new();
            insert(&mut inner, rest, numeric);
            *slot = inner.into();
        }
        _ if numeric => *slot = json!(1),
        Value::Null if name.to_lowercase().contains("email") => *slot = json!("you@example.com"),
        Value::Null => *slot = json!("example"),
        _ => {}
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflow::Node;

    #[test]
    fn the_call_has_the_fields_that_are_read_and_survives_a_shell() {
        let mut node = Node::new("Use", "any", 1.0);
        let text = r#"={{ $json.body.a * 2 }} {{ $('Hook').item.json.body.user["it's"] }}
            {{ $json.query.q }} {{ $('Other').item.json.body.unrelated }}"#;
        node.parameters.insert("text".into(), text.into());
        let workflow = Workflow { nodes: vec![node], ..Workflow::default() };
        assert_eq!(
            Sample::of(&workflow, "Hook").curl("POST", "http://n8n/webhook/x"),
            r#"curl -X POST 'http://n8n/webhook/x?q=example' -H 'Content-Type: application/json' -d '{"a":1,"user":{"it'\''s":"example"}}'"#
        );
    }
}
