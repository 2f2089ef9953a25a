//! Where n8n's default would surprise someone who only said what they want, or let data act as
//! markup, SQL or a formula. An argument that is given always wins.

use super::blocks::text_of;
use super::expression::{Piece, concatenation};
use super::scope::Scope;
use super::slots::{Job, Slot};
use crate::diagnostic::Diagnostic;
use crate::plan::Args;
use crate::workflow::Node;
use regex::{Captures, Regex};
use serde_json::Value;
use std::sync::LazyLock;

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("</?[a-z][a-z0-9]*( [^<>]*)?/?>|<").expect("a valid pattern"));

/// Adds the arguments that a new step should have.
pub fn add_defaults(node: &Node, job: &Job<'_>, slots: &[Slot<'_>], args: &mut Args) {
    let has_markup = args.values().filter_map(Value::as_str).any(|text| text.contains("</"));
    let mut defaults: Vec<(&str, Value)> = vec![
        ("appendAttribution", false.into()),
        ("includeLinkToWorkflow", false.into()),
        ("cellFormat", "RAW".into()),
    ];
    match node.short_type() {
        // With no mode, n8n sends Markdown, and one underscore in the data fails the message.
        "telegram" => defaults.push(("parse_mode", "HTML".into())),
        "gmail" if !has_markup => defaults.push(("emailType", "text".into())),
        _ => {}
    }
    for (name, value) in defaults {
        let is_shown = |slot: &&Slot<'_>| {
            let outermost = slot.within.first().unwrap_or(&slot.own);
            job.needs(*outermost, Some(&node.parameters)).is_empty()
        };
        let mut named = slots.iter().filter(|slot| slot.own.property.name == name).filter(is_shown);
        if let Some(slot) = named.next()
            && !args.iter().any(|(key, given)| slot.fit(key).is_some() || given.get(name).is_some())
        {
            args.insert(name.into(), value);
        }
    }
}

/// The parameters that the service reads as HTML. A stray `<` in their text is escaped.
pub fn html_parameters(node: &Node, args: &mut Args) -> &'static [&'static str] {
    let setting = |container: &str, name: &str| {
        let stored = node.parameters.get(container).and_then(|it| it.get(name));
        args.get(name).or(stored).or(node.parameters.get(name)).map(text_of)
    };
    let names: &[&str] = match node.short_type() {
        "telegram" if setting("additionalFields", "parse_mode").is_some_and(|it| it == "HTML") => {
            &["text", "caption"]
        }
        "gmail" if setting("", "emailType").is_none_or(|it| it == "html") => &["message"],
        _ => &[],
    };
    for name in names {
        if let Some(Value::String(text)) = args.get_mut(*name) {
            let outside_code =
                |at: usize| text[..at].matches("{{").count() <= text[..at].matches("}}").count();
            let escape = |found: &Captures<'_>| match found.get(0) {
                Some(tag) if tag.as_str() == "<" && outside_code(tag.start()) => "&lt;".to_owned(),
                _ => found[0].to_owned(),
            };
            *text = TAG.replace_all(text, escape).into_owned();
        }
    }
    names
}

/// Moves the values in a query out to its parameters, where the node has those.
pub fn parameterize_sql(
    slots: &[Slot<'_>],
    args: &mut Args,
    scope: &Scope,
) -> Result<Option<String>, Diagnostic> {
    let takes_parameters = slots.iter().any(|slot| slot.own.property.name == "queryReplacement");
    let query = args.get("query").and_then(Value::as_str).filter(|it| it.contains("{{"));
    let Some(query) = query.filter(|it| takes_parameters && !it.contains("$fromAI")) else {
        return Ok(None);
    };
    let mut sql = String::new();
    let mut values = Vec::new();
    // The pieces of the quoted string that is being read, if any.
    let mut literal: Option<Vec<Piece>> = None;
    let mut parameter = |pieces: Vec<Piece>| match &pieces[..] {
        [] => "''".to_owned(),
        [Piece::Text(text)] => format!("'{text}'"),
        _ => {
            values.push(concatenation(pieces));
            format!("${}", values.len())
        }
    };
    for piece in scope.pieces(query)? {
        let Piece::Text(text) = piece else {
            match &mut literal {
                Some(pieces) => pieces.push(piece),
                None => sql += &parameter(vec![piece]),
            }
            continue;
        };
        for (index, part) in text.split('\'').enumerate() {
            if index > 0 {
                match literal.take() {
                    Some(pieces) => sql += &parameter(pieces),
                    None => literal = Some(Vec::new()),
                }
            }
            match &mut literal {
                Some(pieces) => pieces.extend((!part.is_empty()).then(|| Piece::Text(part.into()))),
                None => sql += part,
            }
        }
    }
    if literal.is_some() {
        return Err(Diagnostic::error("invalid-argument", "a quote in `query` is not closed"));
    }
    args.insert("query".into(), sql.into());
    Ok(Some(format!("[{}]", values.join(", "))))
}
