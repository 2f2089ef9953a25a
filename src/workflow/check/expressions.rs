//! The `{{ }}` expressions in a node's parameters.

use super::findings::{Findings, excerpt};
use super::globals::{IN_EXPRESSIONS, METHODS};
use super::path::Path;
use super::subject::{Step, Subject};
use super::{fields, references, spelling};
use crate::catalog::{Kind, Property, Resolved};
use crate::workflow::script::{self, Link, Part, PartKind, Script, ScriptError};
use serde_json::Value;

/// How a read of an item's data starts.
const DATA_READS: [&str; 6] = ["$json.", "$json[", "$('", "$(\"", "$node[", "$input."];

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
            Value::String(text) => self.plain_text(text, path),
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

    fn plain_text(&mut self, text: &str, path: &Path<'_>) {
        // `{{name}}` alone may be a placeholder for some other service.
        let is_n8n = |part: &Part| {
            let uses_global = |script: Script| {
                let mut names = script.identifiers.iter();
                names.any(|it| {
                    IN_EXPRESSIONS.contains(&*it.name) && !it.name.starts_with(char::is_lowercase)
                })
            };
            part.is_code() && script::expression(&text[part.span.clone()]).is_ok_and(uses_global)
        };
        if text.contains("{{") && script::split(text).iter().any(is_n8n) {
            let message = "it is sent as written, braces and all; an expression must start with =";
            let repaired = format!("={}", text.trim_start().strip_prefix('=').unwrap_or(text));
            self.out
                .error(self.step, path, "missing-equals", message)
                .only_if(self.step.values.is_some())
                .repair(self.step.values.as_ref().map(|_| repaired));
        } else if self.step.values.is_some() {
            self.stray_reads(text, true, path);
        }
    }

    fn template(&mut self, text: &str, path: &Path<'_>) {
        let parts = script::split(text);
        let mut is_sound = true;
        for part in parts.iter().filter(|part| part.is_code()) {
            is_sound &= self.expression(text, part, path);
        }
        for part in parts.iter().filter(|part| is_sound && !part.is_code()) {
            self.stray_reads(&text[part.span.clone()], parts.len() == 1, path);
        }
        if let [first, code] = parts.as_slice()
            && code.is_code()
            && &text[first.span.clone()] == "="
        {
            let message = "it starts with ==, so its value starts with a stray =";
            self.out.warning(self.step, path, "broken-braces", message);
        }
        if let [code, last] = parts.as_slice()
            && is_sound
            && code.is_code()
            && text[last.span.clone()].trim().chars().all(|it| it == '}')
            && text[last.span.clone()].contains('}')
        {
            let message = "a } too many follows the expression, and becomes part of its value";
            self.out.error(self.step, path, "broken-braces", message);
        }
    }

    /// Reads of data that stand outside `{{ }}`, where they are only text.
    fn stray_reads(&mut self, text: &str, is_whole_value: bool, path: &Path<'_>) {
        let is_stray = |&(at, _): &(usize, &str)| {
            let (before, rest) = (text[..at].trim_end(), &text[at..]);
            let line = || rest.split(['\n', '{']).next().unwrap_or_default();
            let is_read = DATA_READS.iter().any(|start| rest.starts_with(start));
            let is_braced =
                || before.ends_with('{') && !before.ends_with("{{") && line().contains('}');
            let is_half_closed = || !before.contains("{{") && line().contains("}}");
            rest.starts_with("${json.")
                || is_read
                    && (is_whole_value && before.is_empty() || is_braced() || is_half_closed())
        };
        if let Some((at, _)) = text.match_indices('$').find(is_stray) {
            let message = format!(
                "`{}` is sent as written; to be evaluated it needs the form ={{{{ … }}}}",
                excerpt(&text[at..])
            );
            self.out.error(self.step, path, "broken-braces", message);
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
        references::check(self.subject, self.step, &script, path, self.out);
        fields::check(self.subject, self.step, &script, path, self.out);
        true
    }

    fn names(&mut self, script: &Script, source: &str, path: &Path<'_>) {
        let (step, out) = (self.step, &mut *self.out);
        for identifier in &script.identifiers {
            let name = identifier.name.as_str();
            let is_called = matches!(identifier.chain.first(), Some(Link::Call { .. }));
            let is_assigned = || script.identifiers.iter().any(|it| it.assigned && it.name == name);
            if !IN_EXPRESSIONS.contains(name) && !is_assigned() {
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
        for method in script.methods.iter().filter(|method| !METHODS.contains(method.as_str())) {
            // An object literal in the expression may define it.
            if source.matches(method.as_str()).count()
                > source.matches(&format!(".{method}")).count()
            {
                continue;
            }
            let message = format!("no value has a method {method}(), so the result is empty");
            let meant = spelling::meant(method, METHODS.iter().copied());
            out.error(step, path, "unknown-method", message).choices(method, meant);
        }
    }
}

/// Whether a value could hold an expression, or an attempt at one.
fn has_syntax(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$') || text.contains("{{"),
        Value::Array(list) => list.iter().any(has_syntax),
        Value::Object(object) => object.values().any(has_syntax),
        _ => false,
    }
}
