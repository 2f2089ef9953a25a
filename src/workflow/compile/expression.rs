//! Turns a plan's `{{ }}` templates into n8n's expressions, with every name resolved.

use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::workflow::script::{self, Identifier, Link, Span};
use regex::{Captures, Regex};
use serde_json::Value;
use std::sync::LazyLock;

/// Names that mean something in an expression, and so are not fields.
const GLOBALS: [&str; 29] = [
    "Array",
    "Boolean",
    "Date",
    "DateTime",
    "Duration",
    "Infinity",
    "Interval",
    "Intl",
    "JSON",
    "Map",
    "Math",
    "NaN",
    "Number",
    "Object",
    "RegExp",
    "Set",
    "String",
    "decodeURI",
    "decodeURIComponent",
    "encodeURI",
    "encodeURIComponent",
    "isFinite",
    "isNaN",
    "parseFloat",
    "parseInt",
    "undefined",
    "atob",
    "btoa",
    "BigInt",
];

/// Wraps a value that is written into HTML, so that it stays text.
pub const HTML_ESCAPE: (&str, &str) =
    ("String((", r#") ?? "").replaceAll("&", "&amp;").replaceAll("<", "&lt;")"#);

/// What surrounds the values in a template, and so how they must be escaped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Medium {
    Text,
    Url,
    Html,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    Text(String),
    Code(String),
}

impl Scope {
    /// The value of a parameter: plain text, or an expression with its leading `=`.
    pub fn template(&self, text: &str, medium: Medium) -> Result<String, Diagnostic> {
        let pieces = self.pieces(text)?;
        if pieces.iter().all(|piece| matches!(piece, Piece::Text(_))) {
            let is_literal_formula = text.starts_with('=');
            return Ok(if is_literal_formula { braced(&quoted(text)) } else { text.to_owned() });
        }
        let mut value = String::from("=");
        let mut in_path = false;
        for piece in pieces {
            match piece {
                Piece::Text(text) => {
                    let after_scheme = text.split_once("://").map_or(&*text, |(_, rest)| rest);
                    in_path |= after_scheme.contains(['/', '?']);
                    // A backslash would escape the braces that follow it.
                    match text.ends_with('\\') || text.contains("{{") {
                        true => value += &braced(&quoted(&text))[1..],
                        false => value += &text,
                    }
                }
                Piece::Code(code) => {
                    let code = match medium {
                        Medium::Url if in_path && !code.starts_with("encodeURI") => {
                            format!("encodeURIComponent({code})")
                        }
                        Medium::Html if !code.ends_with(HTML_ESCAPE.1) => {
                            format!("{}{code}{}", HTML_ESCAPE.0, HTML_ESCAPE.1)
                        }
                        _ => code,
                    };
                    value += &braced(&code)[1..];
                }
            }
        }
        Ok(value)
    }

    /// The value of a JSON parameter. It is built as an object, never spliced into text, so quotes
    /// in the data cannot break it.
    pub fn json(&self, value: &Value) -> Result<String, Diagnostic> {
        let parsed = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let value = parsed.as_ref().filter(|it| it.is_object() || it.is_array()).unwrap_or(value);
        if let Some(payload) = value.as_str().and_then(|text| self.payload_named(bare(text))) {
            return Ok(braced(&payload));
        }
        Ok(if is_constant(value) { value.to_string() } else { braced(&self.javascript(value)?) })
    }

    /// JavaScript that gives `value`, with the templates in it filled.
    pub fn javascript(&self, value: &Value) -> Result<String, Diagnostic> {
        let list = |parts: Result<Vec<String>, Diagnostic>| parts.map(|parts| parts.join(", "));
        Ok(match value {
            Value::String(text) => concatenation(self.pieces(text)?),
            Value::Array(items) => {
                format!("[{}]", list(items.iter().map(|item| self.javascript(item)).collect())?)
            }
            Value::Object(fields) => {
                let field = |(key, value): (&String, _)| {
                    Ok(format!("{}: {}", quoted(key), self.javascript(value)?))
                };
                format!("{{ {} }}", list(fields.iter().map(field).collect())?)
            }
            other => other.to_string(),
        })
    }

    pub fn pieces(&self, text: &str) -> Result<Vec<Piece>, Diagnostic> {
        let mut rest = text.strip_prefix('=').filter(|rest| rest.contains("{{")).unwrap_or(text);
        let mut pieces = Vec::new();
        while let Some((before, inside)) = rest.split_once("{{") {
            let ends =
                || (0..inside.len()).filter(|&at| inside.as_bytes()[at..].starts_with(b"}}"));
            // Objects nest, so the first `}}` need not be the end.
            let end = ends().take(32).find(|&end| script::expression(&inside[..end]).is_ok());
            let end = end.or_else(|| ends().next()).ok_or_else(|| {
                Diagnostic::error("expression-syntax", format!("`{{{{` is not closed in `{text}`"))
            })?;
            pieces.extend((!before.is_empty()).then(|| Piece::Text(before.to_owned())));
            pieces.push(Piece::Code(self.code(&inside[..end], false)?));
            rest = &inside[end + 2..];
        }
        pieces.extend((!rest.is_empty()).then(|| Piece::Text(rest.to_owned())));
        Ok(pieces)
    }

    /// Resolves the names in an expression. When `forgiving`, a method of a missing field gives
    /// `undefined` rather than ending the expression, so `!a.includes(…)` holds without an `a`.
    pub fn code(&self, source: &str, forgiving: bool) -> Result<String, Diagnostic> {
        let source = with_header_names_quoted(source.trim());
        let parsed = match script::expression(&source) {
            Ok(_) if self.declares(&source) => return self.field(&source, &[]),
            Ok(parsed) => parsed,
            Err(_) if is_label(&source) => return self.label(&source),
            Err(error) => {
                let message = format!("`{source}` is not a JavaScript expression: {error}");
                return Err(Diagnostic::error("expression-syntax", message));
            }
        };
        let mut resolved = String::new();
        let mut done = 0;
        for (at, name) in parsed.identifiers.iter().enumerate() {
            if name.span.start < done {
                continue;
            }
            let Some((end, code)) = self.resolve(&source, name, parsed.identifiers.get(at + 1))?
            else {
                continue;
            };
            resolved += &source[done..name.span.start];
            if name.shorthand {
                resolved += &format!("{}: ", name.name);
            }
            resolved += &code;
            if forgiving && source[end..].starts_with('.') {
                resolved.push('?');
            }
            done = end;
        }
        Ok(resolved + &source[done..])
    }

    /// What to write for an identifier, and where the text that it replaces ends.
    fn resolve(
        &self,
        source: &str,
        name: &Identifier,
        next: Option<&Identifier>,
    ) -> Result<Option<(usize, String)>, Diagnostic> {
        if let ("all", Some(Link::Call { text, .. })) = (name.name.as_str(), name.chain.first()) {
            let close =
                |from: usize| source[from..].find(')').map_or(source.len(), |at| from + at + 1);
            let end = close(text.as_ref().map_or(name.span.end, |(_, span)| span.end));
            let step = text.as_ref().map(|(step, _)| step.as_str());
            let step = step.or(next.filter(|next| next.span.end < end).map(|next| &*next.name));
            return Ok(Some((end, self.all(step)?)));
        }
        let is_global = GLOBALS.contains(&name.name.as_str()) && !self.declares(&name.name);
        let is_built = source[..name.span.start].trim_end().ends_with("new");
        if name.name.starts_with('$') || (is_global && (is_built || !name.chain.is_empty())) {
            self.note_raw(&name.name);
            return Ok(None);
        }
        if is_global
            && matches!(
                name.name.as_str(),
                "undefined" | "NaN" | "Infinity" | "Boolean" | "Number" | "String"
            )
        {
            return Ok(None);
        }
        let members = members(name);
        let end = members.last().map_or(name.span.end, |(_, span)| {
            let is_quoted = source[span.clone()].starts_with(['"', '\'', '`']);
            let bracket = source[span.end..].find(']').filter(|_| is_quoted);
            span.end + bracket.map_or(0, |at| at + 1)
        });
        let members: Vec<&str> = members.into_iter().map(|(member, _)| member).collect();
        Ok(Some((end, self.field(&name.name, &members)?)))
    }

    /// A field with spaces in its name, such as a form's, perhaps after its step.
    fn label(&self, text: &str) -> Result<String, Diagnostic> {
        match text.split_once('.').filter(|(step, _)| self.has_step(step)) {
            Some((step, field)) => self.field(step, &[field]),
            None => self.field(text, &[]),
        }
    }
}

/// The members that are read from an identifier, up to its first index or method.
fn members(name: &Identifier) -> Vec<(&str, Span)> {
    let mut members: Vec<_> = name
        .chain
        .iter()
        .map_while(|link| match link {
            Link::Member { name, span } if name != "length" => Some((name.as_str(), span.clone())),
            _ => None,
        })
        .collect();
    if matches!(name.chain.get(members.len()), Some(Link::Call { .. })) {
        members.pop();
    }
    members
}

pub fn concatenation(pieces: Vec<Piece>) -> String {
    match &pieces[..] {
        [] => quoted(""),
        [Piece::Text(text)] => quoted(text),
        [Piece::Code(code)] => code.clone(),
        _ => {
            let parts = pieces.into_iter().map(|piece| match piece {
                Piece::Text(text) => quoted(&text),
                Piece::Code(code) => code,
            });
            format!("[{}].join(\"\")", parts.collect::<Vec<_>>().join(", "))
        }
    }
}

/// A parameter's value that is one expression. n8n ends it at the first `}}`, even in a string.
pub fn braced(code: &str) -> String {
    let mut safe = String::with_capacity(code.len());
    let mut quote = None;
    let mut previous = ' ';
    for letter in code.chars() {
        match (letter, quote) {
            ('}', Some(_)) if previous == '}' => safe += "\\u007d",
            ('}', None) if previous == '}' => safe += " }",
            _ => safe.push(letter),
        }
        match quote {
            None if matches!(letter, '"' | '\'') => quote = Some(letter),
            Some(open) if letter == open && previous != '\\' => quote = None,
            _ => {}
        }
        previous = if previous == '\\' && letter == '\\' { ' ' } else { letter };
    }
    format!("={{{{ {safe} }}}}")
}

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// An expression without the braces that a model may have put around it.
pub fn bare(text: &str) -> &str {
    let text = text.trim();
    let inner = text.trim_start_matches('=').strip_circumfix("{{", "}}");
    inner.filter(|inner| !inner.contains("{{")).map_or(text, str::trim)
}

pub fn is_constant(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.contains("{{"),
        Value::Array(items) => items.iter().all(is_constant),
        Value::Object(fields) => fields.values().all(is_constant),
        _ => true,
    }
}

fn is_label(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
        && text.chars().all(|letter| letter.is_alphanumeric() || " _.-'?#:/".contains(letter))
}

/// n8n lower-cases header names, and JavaScript would read `headers.x-id` as a subtraction.
fn with_header_names_quoted(source: &str) -> String {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"\bheaders(?:\.([A-Za-z0-9_]+(?:-[A-Za-z0-9_]+)+)|\[["']([A-Za-z0-9_-]+)["']\])"#,
        )
        .expect("a valid pattern")
    });
    let quote = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        format!("headers[{}]", quoted(&name.to_lowercase()))
    };
    match source.contains("headers") {
        true => HEADER.replace_all(source, quote).into_owned(),
        false => source.to_owned(),
    }
}
