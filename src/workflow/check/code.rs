//! The JavaScript of Code nodes and their older kin.

use super::findings::{Findings, excerpt};
use super::members::Language;
use super::path::Path;
use super::subject::{Step, Subject};
use super::{fields, members, references, spelling};
use crate::catalog::WITHHELD;
use crate::workflow::script::globals::{IN_CODE, MAX_UNKNOWN_NAMES, METHODS, METHODS_IN_CODE};
use crate::workflow::script::{self, Identifier, Link, Returned, Script, ScriptError};
use std::collections::HashSet;

/// What the sandbox of the Function nodes adds.
const LEGACY_NAMES: &[&str] = &[
    "getWorkflowStaticData",
    "getNodeParameter",
    "getBinaryData",
    "getBinaryDataAsync",
    "setBinaryData",
    "setBinaryDataAsync",
    "process",
];

/// How often the code runs, which decides what it is given and must return.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    AllItems,
    EachItem,
    Tool,
}

/// A node's code, parsed.
pub(super) struct Code<'a> {
    parameter: &'static str,
    source: &'a str,
    mode: Mode,
    pub script: Result<Script, ScriptError>,
}

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in &subject.steps {
        let parameters = Path::parameters(step.at);
        if step.get("pythonCode").is_some() {
            let message =
                "Python needs a task runner that n8n lacks by default, and is not checked";
            out.warning(step, &parameters.key("language"), "blocked-by-default", message);
        }
        if let Some(code) = step.code() {
            let Code { source, mode, .. } = *code;
            Review { step, source, mode, path: &parameters.key(code.parameter) }.check(
                subject,
                &code.script,
                out,
            );
        }
    }
}

impl<'a> Code<'a> {
    pub fn of(step: &Step<'a>) -> Option<Self> {
        let (parameter, mode) = match step.kind() {
            "code" if step.text("mode") == Some("runOnceForEachItem") => ("jsCode", Mode::EachItem),
            "code" | "aiTransform" => ("jsCode", Mode::AllItems),
            "function" => ("functionCode", Mode::AllItems),
            "functionItem" => ("functionCode", Mode::EachItem),
            "toolCode" => ("jsCode", Mode::Tool),
            _ => return None,
        };
        let source = step.text(parameter).filter(|source| *source != WITHHELD)?;
        let source = source.trim_prefix('=');
        Some(Self { parameter, source, mode, script: script::code(source) })
    }
}

struct Review<'a> {
    step: &'a Step<'a>,
    source: &'a str,
    mode: Mode,
    path: &'a Path<'a>,
}

impl Review<'_> {
    fn check(
        &self,
        subject: &Subject<'_>,
        parsed: &Result<Script, ScriptError>,
        out: &mut Findings,
    ) {
        let Self { step, path, .. } = *self;
        match parsed {
            Ok(script) => {
                self.names(script, out);
                self.methods(script, out);
                members::check(step, script, (self.source, Language::Code), path, out);
                self.result(script, subject.graph.outputs(step.at).count() > 0, out);
                references::check(subject, step, script, path, out);
                if !script.sets_properties {
                    fields::check_script(subject, step, script, path, out);
                }
            }
            Err(ScriptError::Syntax { message, offset }) => {
                let (number, line) = self.line(*offset);
                let message =
                    format!("syntax error on line {number}, `{}`: {message}", excerpt(line));
                out.error(step, path, "code-syntax", message);
            }
            Err(limit) => {
                out.error(step, path, "too-large", format!("the code cannot be checked: {limit}"));
            }
        }
    }

    fn names(&self, script: &Script, out: &mut Findings) {
        let Self { step, path, mode, .. } = *self;
        // Assigning to an undeclared name declares it, and `typeof` asks without harm.
        let is_probed = |it: &Identifier| {
            self.source[..it.span.start].trim_end_matches([' ', '(']).ends_with("typeof")
        };
        let harmless = script.identifiers.iter().filter(|it| it.assigned || is_probed(it));
        let mut settled: HashSet<_> = harmless.map(|it| it.name.as_str()).collect();
        let most = out.0.len() + MAX_UNKNOWN_NAMES;
        for identifier in &script.identifiers {
            if out.0.len() >= most {
                break;
            }
            let (name, first) = (identifier.name.as_str(), identifier.chain.first());
            let (code, message) = match (name, mode) {
                ("items", Mode::AllItems) | ("item", Mode::EachItem) | ("query", Mode::Tool) => {
                    continue;
                }
                _ if settled.contains(name) => continue,
                ("$input", Mode::EachItem) if step.kind() == "code" => {
                    match first.and_then(Link::member) {
                        Some(method @ ("all" | "first" | "last")) => (
                            "code-mode",
                            format!(
                                "$input.{method}() is refused when mode is \"runOnceForEachItem\"; use $json"
                            ),
                        ),
                        _ => continue,
                    }
                }
                ("$input", Mode::AllItems) if first.and_then(Link::member) == Some("item") => {
                    let message =
                        "$input.item is only the first item, unless mode is \"runOnceForEachItem\"";
                    out.warning(step, path, "code-mode", message);
                    continue;
                }
                ("items", Mode::EachItem) => {
                    ("code-mode", "code that runs for each item has no items; use $json".into())
                }
                ("item", Mode::AllItems) => (
                    "code-mode",
                    "code that runs once for all items has no item; use $input.all()".into(),
                ),
                ("require" | "$env", _) => {
                    let message = format!("n8n blocks {name} unless its admin allows it");
                    out.warning(step, path, "blocked-by-default", message);
                    continue;
                }
                _ if IN_CODE.contains(name) => continue,
                _ if step.kind().starts_with("function") && LEGACY_NAMES.contains(&name) => {
                    continue;
                }
                _ => {
                    let meant = spelling::meant(name, IN_CODE.iter().copied());
                    let hint = meant.map(|it| format!("; did you mean {it}?")).unwrap_or_default();
                    ("unknown-variable", format!("{name} is not defined in n8n's sandbox{hint}"))
                }
            };
            self.report(script, identifier, code, &message, out);
            settled.insert(name);
        }
        for early in script.premature.iter().take(MAX_UNKNOWN_NAMES) {
            let message = format!("{} is used before it is declared", early.name);
            self.report(script, early, "unknown-variable", &message, out);
        }
    }

    fn report(
        &self,
        script: &Script,
        about: &Identifier,
        code: &'static str,
        message: &str,
        out: &mut Findings,
    ) {
        let (number, _) = self.line(about.span.start);
        let is_reached = script.end.is_none_or(|end| about.span.start < end);
        out.error(self.step, self.path, code, format!("on line {number}, {message}"))
            .only_if(is_reached);
    }

    fn methods(&self, script: &Script, out: &mut Findings) {
        // These bring values whose methods we do not list.
        let is_open = ["require", "helpers", "this.", "Buffer", "DataView", "Reflect", "Stream"]
            .iter()
            .any(|word| self.source.contains(word));
        for method in members::unknown_methods(script, self.source, &METHODS_IN_CODE) {
            let (message, meant) = match METHODS.contains(method) {
                true => (format!("n8n adds {method}() only in expressions, not in code"), None),
                false => (
                    format!("no value has a method {method}()"),
                    spelling::meant(method, METHODS_IN_CODE.iter().copied()),
                ),
            };
            if !is_open || meant.is_some() {
                out.error(self.step, self.path, "unknown-method", message)
                    .only_if(!is_open)
                    .choices(method, meant);
            }
        }
    }

    fn result(&self, script: &Script, is_followed: bool, out: &mut Findings) {
        let is_silent = script.returns.iter().all(|it| *it == Returned::Nothing);
        let misfit = |returned: &Returned| match (self.mode, returned) {
            (Mode::AllItems, Returned::Scalar | Returned::ListOfScalars) => {
                Some("the code must return a list of objects, such as [{json: {…}}]")
            }
            (Mode::EachItem, Returned::Scalar | Returned::ListOfScalars | Returned::List(_)) => {
                Some("code that runs for each item must return one object, such as {json: {…}}")
            }
            (Mode::AllItems, Returned::Misshapen) => {
                Some("an item's json must be an object, and its fields must all be inside it")
            }
            _ => None,
        };
        // For each item, no result only drops the item.
        let needs_result = is_followed || self.mode != Mode::EachItem;
        let silence = (is_silent && needs_result && !script.always_throws)
            .then_some("the code returns nothing");
        let Some(message) = silence.or_else(|| script.returns.iter().find_map(misfit)) else {
            return;
        };
        out.error(self.step, self.path, "code-result", message).only_if(self.step.runs);
    }

    fn line(&self, offset: usize) -> (usize, &str) {
        let before = &self.source[..self.source.floor_char_boundary(offset)];
        let number = before.matches('\n').count();
        (number + 1, self.source.lines().nth(number).unwrap_or_default())
    }
}
