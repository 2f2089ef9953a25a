//! Expressions that n8n will not see as such, and so sends as text.

use super::findings::{Findings, excerpt};
use super::path::Path;
use super::subject::Step;
use crate::workflow::script::globals::IN_EXPRESSIONS;
use crate::workflow::script::{self, Identifier, Part, PartKind};

/// How far past a brace we look for the rest of an expression.
const REACH: usize = 2000;
/// How many braces of one value we look past.
const MAX_BRACES: usize = 500;

/// Checks a value that does not start with `=`.
pub(super) fn check_plain(step: &Step<'_>, text: &str, path: &Path<'_>, out: &mut Findings) {
    let parts = script::split(text);
    let is_meant = |part: &Part| {
        let source = &text[part.span.clone()];
        // `{{name}}` and `{{1}}` may be placeholders for some other service.
        let is_computed =
            || parts.len() == 1 && source.contains(['(', '[', '+']) && is_closed(source);
        part.is_code() && (uses_n8n(source) || is_computed())
    };
    if !parts.iter().any(is_meant) {
        return check_text(step, text, true, path, out);
    }
    let message = "it is sent as written, braces and all; an expression must start with =";
    let repaired = format!("={}", text.trim_start().strip_prefix('=').unwrap_or(text));
    // A node that we do not know may evaluate the braces itself.
    let is_known = step.values.is_some();
    let finding = out.error(step, path, "missing-equals", message).only_if(is_known);
    // With an `=`, n8n evaluates all the braces, and a placeholder would be lost.
    let is_doubtful =
        |part: &&Part| part.kind == PartKind::UnclosedCode || part.is_code() && !is_meant(part);
    match parts.iter().find(is_doubtful) {
        Some(part) => finding.append(&format!(
            ", and then `{}` is evaluated too",
            excerpt(&text[part.span.start - 2..text.len().min(part.span.end + 2)])
        )),
        None => finding.repair(is_known.then_some(repaired)),
    };
}

/// Checks the text around expressions that all parse.
pub(super) fn check_around(
    step: &Step<'_>,
    text: &str,
    parts: &[Part],
    path: &Path<'_>,
    out: &mut Findings,
) {
    let of = |part: &Part| text[part.span.clone()].trim();
    match parts {
        [first, _] if !first.is_code() && of(first) == "=" => {
            let message = "it starts with ==, so its value starts with a stray =";
            out.error(step, path, "broken-braces", message).repair(Some(&text[1..]));
        }
        [_, last]
            if !last.is_code()
                && of(last).contains('}')
                && of(last).trim_matches(['}', ' ']).is_empty() =>
        {
            let message = "a } too many follows the expression, and becomes part of its value";
            out.error(step, path, "broken-braces", message);
        }
        _ => {
            for part in parts.iter().filter(|part| !part.is_code()) {
                check_text(step, of(part), parts.len() == 1, path, out);
            }
        }
    }
}

fn check_text(step: &Step<'_>, text: &str, is_whole: bool, path: &Path<'_>, out: &mut Findings) {
    let is_bare = || {
        text.starts_with('$') && text.contains(['.', '[']) && uses_n8n(text.trim_end_matches('}'))
    };
    let is_half_open = || {
        let inside = text.strip_circumfix('{', "}}");
        inside.is_some_and(|inside| !text.starts_with("{{") && script::expression(inside).is_ok())
    };
    let stray =
        if is_whole && (is_bare() || is_half_open()) { Some(text) } else { in_single_braces(text) };
    if let Some(stray) = stray.filter(|_| step.values.is_some()) {
        let message =
            format!("`{}` is sent as written; it needs the form ={{{{ … }}}}", excerpt(stray));
        out.error(step, path, "broken-braces", message);
    }
}

/// Finds `{ $json.a }`, `{ $json.a }}` or `${json.a}`.
fn in_single_braces(text: &str) -> Option<&str> {
    text.match_indices('{').take(MAX_BRACES).find_map(|(open, _)| {
        let rest = &text[open + 1..text.floor_char_boundary(open + REACH)];
        let start = rest.trim_start();
        // In a web page, `${json.a}` may be the page's own script.
        if text[..open].ends_with('$') && start.starts_with("json.") && !text[..open].contains('`')
        {
            return Some(&text[open - 1..]);
        }
        if text[..open].ends_with('{') || start.starts_with(['{', '"', '}']) {
            return None;
        }
        let ends = [rest.find("}}"), rest.find('}')];
        let is_expression = |end: &usize| {
            let source = &rest[..*end];
            (source.contains('$') || source.contains("DateTime"))
                && source.contains(['.', '(', '['])
                && uses_n8n(source)
        };
        ends.into_iter().flatten().find(is_expression).map(|end| &text[open..open + end + 2])
    })
}

/// Whether it is an expression that computes something, and only from what n8n provides.
fn uses_n8n(source: &str) -> bool {
    let is_telling = |it: &Identifier| match it.name.as_str() {
        // jQuery has a `$` too.
        "$" => it.node_reference().is_some_and(|node| {
            node.chain
                .iter()
                .any(|link| matches!(link.member(), Some("item" | "json" | "all" | "params")))
        }),
        name => name.starts_with('$') || source.contains(['.', '(']),
    };
    source.contains(|it: char| it == '$' || it.is_uppercase())
        && script::expression(source).is_ok_and(|script| {
            script.identifiers.iter().all(|it| IN_EXPRESSIONS.contains(&*it.name))
                && script.identifiers.iter().any(is_telling)
        })
}

/// Whether it is an expression that needs no variable.
fn is_closed(source: &str) -> bool {
    script::expression(source).is_ok_and(|script| script.identifiers.is_empty())
}
