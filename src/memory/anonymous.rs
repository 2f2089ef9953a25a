//! Takes the personal values out of a plan. A value stays only if it is known to be impersonal.

use crate::catalog::{Catalog, Property};
use crate::plan::{Plan, Step};
use regex::{Captures, Regex};
use serde_json::Value;
use std::sync::LazyLock;

/// Arguments of the building blocks that hold a time, a method or the name of a field.
const IMPERSONAL: [&str; 7] = ["method", "every", "at", "days", "cron", "list", "by"];
/// A larger number may be an id, a telephone number or a sum of money.
const LARGEST_KEPT: f64 = 999.0;

static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{(.*?)\}\}"));
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\b[0-9][0-9_.]{3,}"#)
});
/// What is left of a comment, a regular expression or a string without its end.
static UNCLEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r#"/[^ ]|["'`@]"#));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub fn anonymous(plan: &Plan, catalog: &Catalog) -> Plan {
    let mut names = Vec::new();
    for (at, step) in plan.steps.iter().enumerate() {
        names.extend(
            (!step.name.is_empty()).then(|| (step.name.clone(), format!("Step{}", at + 1))),
        );
    }
    let cases = plan.steps.iter().filter_map(|step| step.args.get("cases")?.as_object());
    let cases = cases.flat_map(|cases| cases.keys()).filter(|name| *name != "else").enumerate();
    let cases: Vec<_> = cases.map(|(at, name)| (name.clone(), format!("case{}", at + 1))).collect();
    let steps = plan.steps.iter().map(|step| {
        let node = catalog.operation(&step.op).and_then(|it| catalog.node(&it.type_name));
        let properties = node.map_or(&[][..], |node| node.latest().1.properties.as_slice());
        let eraser = Eraser { names: &names, cases: &cases, properties };
        let after = step.after.iter().map(|after| match after.rsplit_once('.') {
            Some((from, output)) if !names.iter().any(|(old, _)| old == after) => {
                format!("{}.{}", renamed(&names, from), renamed(&cases, output))
            }
            _ => renamed(&names, after),
        });
        let args = step.args.iter().map(|(key, value)| (key.clone(), eraser.argument(key, value)));
        let (name, op) = (renamed(&names, &step.name), step.op.clone());
        Step { name, op, args: args.collect(), after: after.collect() }
    });
    Plan { name: "Shared pattern".to_owned(), steps: steps.collect(), ..Plan::default() }
}

fn renamed(names: &[(String, String)], name: &str) -> String {
    let found = names.iter().find(|(old, _)| old.eq_ignore_ascii_case(name));
    found.map_or(name, |(_, new)| new).to_owned()
}

struct Eraser<'a> {
    names: &'a [(String, String)],
    cases: &'a [(String, String)],
    properties: &'a [Property],
}

impl Eraser<'_> {
    fn argument(&self, key: &str, value: &Value) -> Value {
        let condition = |test: &Value| Value::from(self.code(test.as_str().unwrap_or_default()));
        match (key, value) {
            _ if IMPERSONAL.contains(&key) || is_choice(self.properties, key, value) => {
                value.clone()
            }
            ("when", _) => condition(value),
            ("cases", Value::Object(cases)) => cases
                .iter()
                .map(|(name, test)| (renamed(self.cases, name), condition(test)))
                .collect(),
            _ => self.value(key, value),
        }
    }

    fn value(&self, key: &str, value: &Value) -> Value {
        let blank = format!("<{key}>");
        match value {
            Value::Array(items) => items.iter().map(|item| self.value(key, item)).collect(),
            Value::Object(fields) => {
                let is_name =
                    |key: &str| key.chars().all(|it| it.is_alphabetic() || "_- ".contains(it));
                let fields = fields.iter().filter(|(key, _)| is_name(key));
                fields.map(|(key, field)| (key.clone(), self.value(key, field))).collect()
            }
            Value::String(text) => {
                let reads =
                    TEMPLATE.captures_iter(text).map(|it| format!("{{{{{}}}}}", self.code(&it[1])));
                let has_words = !TEMPLATE.replace_all(text, "").trim().is_empty();
                has_words
                    .then_some(blank)
                    .into_iter()
                    .chain(reads)
                    .collect::<Vec<_>>()
                    .join(" ")
                    .into()
            }
            Value::Number(n) if n.as_f64().is_none_or(|n| n.abs() > LARGEST_KEPT) => blank.into(),
            other => other.clone(),
        }
    }

    fn code(&self, source: &str) -> String {
        if UNCLEAR.is_match(&LITERAL.replace_all(source, "")) {
            return "value".to_owned();
        }
        let blank =
            |found: &Captures<'_>| match found[0].starts_with(|it: char| it.is_ascii_digit()) {
                true => "100",
                false => "'<text>'",
            };
        let code = LITERAL.replace_all(source, blank).into_owned();
        self.names.iter().fold(code, |code, (old, new)| {
            let words: Vec<_> = old.split([' ', '_']).map(regex::escape).collect();
            let name = Regex::new(&format!(r"\b{}\b", words.join("[ _]?")));
            name.map_or(code.clone(), |name| name.replace_all(&code, new).into_owned())
        })
    }
}

fn is_choice(properties: &[Property], key: &str, value: &Value) -> bool {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    properties.iter().any(|property| {
        property.name == key && values.iter().all(|value| property.choice(value).is_some())
            || is_choice(&property.children, key, value)
    })
}
