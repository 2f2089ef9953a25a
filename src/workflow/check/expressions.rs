//! The `{{ }}` expressions in a node's parameters.

use super::findings::{Findings, excerpt};
use super::members::Language;
use super::path::Path;
use super::subject::{Step, Subject};
use super::{braces, fields, members, references, spelling};
use crate::catalog::{Kind, Property, Resolved};
use crate::workflow::script::globals::{IN_EXPRESSIONS, MAX_UNKNOWN_NAMES, METHODS};
use crate::workflow::script::{self, Link, Part, PartKind, Script, ScriptError};
use crate::workflow::strings;
use serde_json::Value;
use std::collections::HashSet;

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in subject.steps.iter().filter(|step| !step.is_note()) {
        let mut scan = Scan { subject, step, out };
        let path = Path::parameters(step.at);
        match &step.values {
            Some(values) => scan.level(values, &path),
            None => step.node.parameters.iter().for_each(|(key, it)| scan.any(it, &path.key(key))),
        }
    }
}

struct Scan<'a, 'w> {
    subject: &'a Subject<'w>,
    step: &'a Step<'w>,
    out: &'a mut Findings,
}

impl Scan<'_, '_> {
    /// Only shown values are evaluated.
    fn level(&mut self, level: &Resolved<'_>, path: &Path<'_>) {
        for field in level.fields().iter().filter(|field| field.given && has_syntax(field.value)) {
            self.field(level, field.property, field.value, &path.key(&field.property.name));
        }
    }

    fn field(&mut self, level: &Resolved<'_>, property: &Property, value: &Value, path: &Path<'_>) {
        match (property.kind, property.editor.as_deref(), value) {
            (Kind::Collection, _, Value::Object(given)) => {
                self.level(&level.collection(&property.children, given), path);
            }
            (Kind::FixedCollection, ..) => {
                for group in &property.groups {
                    let path = path.key(&group.name);
                    let mut entry = |entry: &Value, path: &Path<'_>| {
                        if let Value::Object(given) = entry {
                            self.level(&level.entry(&group.properties, given), path);
                        }
                    };
                    match &value[&group.name] {
                        Value::Array(list) => {
                            list.iter().enumerate().for_each(|(at, it)| entry(it, &path.index(at)));
                        }
                        single => entry(single, &path),
                    }
                }
            }
            // These nodes evaluate the braces themselves, with or without an `=`.
            (_, Some("sqlEditor" | "htmlEditor"), Value::String(text)) => self.template(text, path),
            (_, Some(_), _) => {}
            // An inline workflow has expressions of its own.
            _ if property.no_expression && property.kind != Kind::ResourceMapper
                || property.name == "workflowJson" => {}
            _ => self.any(value, path),
        }
    }

    fn any(&mut self, value: &Value, path: &Path<'_>) {
        match value {
            Value::String(text) if text.starts_with('=') => self.template(text, path),
            Value::String(text) => braces::check_plain(self.step, text, path, self.out),
            Value::Array(list) => {
                list.iter().enumerate().for_each(|(at, entry)| self.any(entry, &path.index(at)));
            }
            Value::Object(object) => {
                // The editor's own labels are never used in a run.
                let is_label = |key: &str| key.starts_with("cachedResult") || key == "schema";
                for (key, value) in object.iter().filter(|(key, _)| !is_label(key)) {
                    self.any(value, &path.key(key));
                }
            }
            _ => {}
        }
    }

    fn template(&mut self, text: &str, path: &Path<'_>) {
        let parts = script::split(text);
        let mut is_sound = true;
        for part in parts.iter().filter(|part| part.is_code()) {
            is_sound &= self.expression(text, part, path);
        }
        if is_sound {
            braces::check_around(self.step, text, &parts, path, self.out);
        }
    }

    /// Whether it parses.
    fn expression(&mut self, text: &str, part: &Part, path: &Path<'_>) -> bool {
        let source = &text[part.span.clone()];
        let script = match script::expression_at(text, part.span.clone()) {
            _ if part.kind == PartKind::UnclosedCode => {
                let message = format!("`{{{{ {}` is never closed with }}}}", excerpt(source));
                self.out.error(self.step, path, "broken-braces", message);
                return false;
            }
            Ok(script) => script,
            Err(error) => {
                let code = match error {
                    ScriptError::Syntax { .. } => "expression-syntax",
                    ScriptError::TooLong | ScriptError::TooDeep => "too-large",
                };
                let message =
                    format!("`{{{{ {} }}}}` is not a valid expression: {error}", excerpt(source));
                let finding = self.out.error(self.step, path, code, message);
                if source.matches('{').count() > source.matches('}').count() {
                    finding.append(". The first }} ends it, so write nested braces as } }");
                }
                return false;
            }
        };
        self.names(&script, source, path);
        members::check(self.step, &script, (source, Language::Expression), path, self.out);
        references::check(self.subject, self.step, &script, path, self.out);
        fields::check_script(self.subject, self.step, &script, path, self.out);
        true
    }

    fn names(&mut self, script: &Script, source: &str, path: &Path<'_>) {
        let (step, out) = (self.step, &mut *self.out);
        let assigned = script.identifiers.iter().filter(|it| it.assigned);
        let mut settled: HashSet<_> = assigned.map(|it| it.name.as_str()).collect();
        for identifier in &script.identifiers {
            let name = identifier.name.as_str();
            let is_called = matches!(identifier.chain.first(), Some(Link::Call { .. }));

            if !IN_EXPRESSIONS.contains(name)
                && settled.len() < MAX_UNKNOWN_NAMES
                && settled.insert(name)
            {
                let message = format!("an expression has no variable {name}, so it is undefined");
                let finding = out.error(step, path, "unknown-variable", message);
                finding.only_if(step.values.is_some());
                match spelling::meant(name, IN_EXPRESSIONS.iter().copied()) {
                    Some(meant) => finding.choices(name, [meant]),
                    None if name.starts_with('$') || is_called => finding,
                    None => finding.append(&format!("; a field of the input is $json.{name}")),
                };
            } else if is_called && matches!(name, "$json" | "$now" | "$today" | "$input" | "$node")
            {
                out.error(
                    step,
                    path,
                    "unknown-method",
                    format!("{name} is a value, not a function"),
                );
            } else if name.eq_ignore_ascii_case("$fromAI")
                && step.outputs.is_some()
                && !step.is_sub_node()
            {
                out.error(
                    step,
                    path,
                    "unknown-variable",
                    "$fromAI works only in a tool of an agent",
                );
            } else if name == "$env" {
                let message = "n8n blocks $env unless its admin allows it";
                out.warning(step, path, "blocked-by-default", message);
            }
        }
        for early in script.premature.iter().take(MAX_UNKNOWN_NAMES) {
            let message = format!("{} is used before it is declared", early.name);
            out.error(step, path, "unknown-variable", message);
        }
        for method in members::unknown_methods(script, source, &METHODS) {
            let message = format!("no value has a method {method}(), so the result is empty");
            let meant = spelling::meant(method, METHODS.iter().copied());
            out.error(step, path, "unknown-method", message).choices(method, meant);
        }
    }
}

/// Whether a value could hold an expression, or an attempt at one.
fn has_syntax(value: &Value) -> bool {
    strings(value).any(|text| text.contains(['$', '{']))
}
