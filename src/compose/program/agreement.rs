//! Whether two programs for one request do the same. A small model that knows the answer gives it
//! again after other examples, and one that guesses seldom guesses alike.

use super::names::{guessed_lists, without_guesses};
use crate::compose::values::Values;
use crate::plan::{Plan, Step};
use regex::Regex;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// Steps that only shape the flow, which can be written in many ways.
const PLUMBING: [&str; 4] = ["if", "set", "split", "respond"];

/// Wording and the form of the code do not count, nor does an answer that only the first gives.
pub fn agree(first: &Plan, second: &Plan, values: &Values<'_>) -> bool {
    let with_answers = second.steps.iter().any(|it| it.op == "respond");
    let gist = |plan| (effects(plan), ingredients(plan, values, with_answers));
    gist(first) == gist(second)
        && unconditional(first).zip(unconditional(second)).is_none_or(|(a, b)| a == b)
        && named_lists(first).zip(named_lists(second)).is_none_or(|(a, b)| a == b)
        && (!with_answers || answers(first, values) == answers(second, values))
}

/// Whether a plan makes several decisions, one of them on what a call gave. A small model gets
/// those wrong, and in the same way each time.
pub fn is_too_hard(plan: &Plan) -> bool {
    let decisions = plan.steps.iter().filter(|it| it.op == "if").map(|it| it.argument("when"));
    let decisions: BTreeSet<_> = decisions.collect();
    let mut calls = plan.steps.iter().filter(|it| matches!(&*it.op, "http" | "agent"));
    decisions.len() > 1 && calls.any(|call| decisions.iter().any(|it| it.contains(&call.name)))
}

/// How many effects come before a plan's first decision, if it has one.
fn unconditional(plan: &Plan) -> Option<usize> {
    let before = &plan.steps[..plan.steps.iter().position(|it| it.op == "if")?];
    Some(before.iter().filter(|it| !PLUMBING.contains(&&*it.op)).count())
}

/// The fetched lists that a plan reads by name, if any.
fn named_lists(plan: &Plan) -> Option<BTreeSet<String>> {
    Some(guessed_lists(&json!(plan.steps).to_string())).filter(|it| !it.is_empty())
}

/// Each status of an answer, with each of the request's words that its body has as a key.
fn answers<'p>(plan: &'p Plan, values: &Values<'_>) -> BTreeSet<(u64, &'p str)> {
    let words = values.keys();
    let fields = |step: &'p Step| {
        let status = step.args.get("status").and_then(Value::as_u64).unwrap_or(200);
        let body = step.args.get("json").and_then(Value::as_object);
        body.into_iter().flatten().map(move |(key, _)| (status, key.as_str()))
    };
    let all = plan.steps.iter().filter(|it| it.op == "respond").flat_map(fields);
    all.filter(|(_, key)| words.contains(key)).collect()
}

fn effects(plan: &Plan) -> BTreeSet<String> {
    let effect = |step: &Step| {
        let address = step.argument("url").split("{{").next().unwrap_or_default().to_owned();
        format!("{} {} {address}", step.op, step.argument("method"))
    };
    let steps = plan.steps.iter().filter(|it| !PLUMBING.contains(&&*it.op));
    steps.map(effect).chain(plan.has_error_branch().then(|| "rescue".into())).collect()
}

/// The request's words that a plan has as keys or in its code, with its numbers and arithmetic.
fn ingredients(plan: &Plan, values: &Values<'_>, with_answers: bool) -> BTreeSet<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[A-Za-z_]\w*(?:: )?|\d+(?:\.\d+)?| (?:[-*/]|[<>]=?) ")
            .expect("a valid pattern")
    });
    let mut code = String::new();
    for step in plan.steps.iter().skip(1).filter(|it| with_answers || it.op != "respond") {
        for (name, value) in &step.args {
            match value {
                Value::String(test) if name == "when" => code += &format!(" {test}"),
                value => write_code(value, &mut code),
            }
        }
    }
    let words = values.keys();
    let is_step = |it: &str| plan.steps.iter().any(|step| step.name == it);
    let counts = |it: &&str| match it.starts_with(char::is_alphabetic) {
        true => {
            words.contains(&it.trim_end_matches(": "))
                && it.len() > 1
                && !is_step(it)
                && !is_syntax(it)
        }
        false => !matches!(*it, "0" | "200"),
    };
    TOKEN
        .find_iter(&without_guesses(&code))
        .map(|it| it.as_str())
        .filter(counts)
        .map(|it| same_test(it).to_owned())
        .collect()
}

/// A test and its opposite draw the same line.
fn same_test(token: &str) -> &str {
    match token {
        " >= " => " < ",
        " <= " => " > ",
        other => other,
    }
}

/// Words of the request that code may have for other reasons.
fn is_syntax(word: &str) -> bool {
    ["all", "true", "false", "sum", "entries", "find", "some", "every", "body"].contains(&word)
}

/// Writes the keys, numbers and expressions of a value, but not its text.
fn write_code(value: &Value, code: &mut String) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| {
            *code += &format!(" {key}: ");
            write_code(value, code);
        }),
        Value::Array(items) => items.iter().for_each(|it| write_code(it, code)),
        Value::String(text) => {
            let expressions = text.split("{{").skip(1).flat_map(|it| it.split("}}").next());
            expressions.for_each(|it| *code += &format!(" {}", it.replace(": ", " ")));
        }
        Value::Number(number) => *code += &format!(" {number}"),
        Value::Bool(_) | Value::Null => {}
    }
}
