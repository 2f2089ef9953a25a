//! Shows values and expressions to people who do not know n8n: `Hello, ‹name›!`

use super::tidy::{inline, tidy};
use crate::workflow::compile::with_plain_elements;
use crate::workflow::script::{self, Link, Read, Source, Span};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

static ALL_ITEMS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\$\("(?<step>[^"]+)"\)\.all\(\)\.map\(item => item\.json\)"#)
        .expect("it is valid")
});

pub struct Reader<'a> {
    /// Their fields need no mention of where they come from.
    pub triggers: Vec<&'a str>,
}

impl Reader<'_> {
    pub fn value(&self, value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                items.iter().map(|item| self.value(item)).collect::<Vec<_>>().join(", ")
            }
            // A locator's cached name is only a caption, and could be anything.
            Value::Object(locator) if locator.contains_key("__rl") => self.value(&value["value"]),
            Value::Object(object) => {
                let pairs = object.iter().map(|(key, value)| (key, self.value(value)));
                let pairs = pairs.filter(|(_, value)| !value.is_empty());
                pairs.map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", ")
            }
            other => other.to_string(),
        }
    }

    fn text(&self, value: &str) -> String {
        if !value.starts_with('=') {
            return value.to_owned();
        }
        let parts = script::split(value);
        let shown = parts.iter().map(|part| {
            let source = &value[part.span.clone()];
            if !part.is_code() {
                return source.to_owned();
            }
            let shown = self.expression(&with_plain_elements(source.trim()));
            if parts.len() == 1 { shown } else { inline(&shown) }
        });
        shown.collect()
    }

    fn expression(&self, source: &str) -> String {
        let Ok(script) = script::expression(source) else { return source.to_owned() };
        let mut shown = String::new();
        let mut copied = 0;
        for read in script.reads() {
            let Some(span) = extent(&read, source).filter(|span| span.start >= copied) else {
                continue;
            };
            shown += &source[copied..span.start];
            shown += &self.field(&read);
            copied = span.end;
        }
        shown += &source[copied..];
        let shown = ALL_ITEMS.replace_all(&shown, "‹$step: all items›");
        tidy(&shown).replace("$now", "‹now›").replace("$today", "‹today›")
    }

    fn field(&self, read: &Read<'_>) -> String {
        let path = match read.fields.as_slice() {
            [] => "data".to_owned(),
            ["body" | "query", rest @ ..] if !rest.is_empty() => rest.join("."),
            fields => fields.join("."),
        };
        match read.source {
            Source::Node(name) if !self.triggers.contains(&name) => format!("‹{name}: {path}›"),
            _ => format!("‹{path}›"),
        }
    }
}

/// From the start of a read to the end of its last field.
fn extent(read: &Read<'_>, source: &str) -> Option<Span> {
    let root = read.root;
    let before_fields = match root.name.as_str() {
        "$json" => 0,
        _ => root.chain.iter().position(|link| link.member() == Some("json"))? + 1,
    };
    // `.all()[pick()]` would hide what it runs.
    if root.chain[..before_fields].contains(&Link::Computed) {
        return None;
    }
    let end = match root.chain[..before_fields + read.fields.len()].last() {
        Some(Link::Member { span, .. }) if source[span.clone()].ends_with(['\'', '"', '`']) => {
            span.end + source[span.end..].find(']')? + 1
        }
        Some(Link::Member { span, .. }) => span.end,
        _ => root.span.end,
    };
    // So would `.itemMatching($other())`.
    (!source[root.span.end..end].contains('$')).then_some(root.span.start..end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn expressions_read_as_fields() {
        let reader = Reader { triggers: vec!["Hook"] };
        for (value, shown) in [
            (json!("=Hello, {{ $json.query.name }}!"), "Hello, ‹name›!"),
            (json!("={{ $('Hook').item.json.body['e mail'].trim() }}"), "‹e mail›.trim()"),
            (json!("=Sum: {{ $json.a + $('Rates').first().json.b }}"), "Sum: (‹a› + ‹Rates: b›)"),
            (json!("={{ JSON.stringify({id: $json.id}) }}"), "{id: ‹id›}"),
            (json!("{{ $json.sent.literally }}"), "{{ $json.sent.literally }}"),
            (json!("={{ broken( }}"), "broken("),
            (json!({"__rl": true, "value": "C1", "cachedResultName": "general"}), "C1"),
        ] {
            assert_eq!(reader.value(&value), shown);
        }
    }
}
