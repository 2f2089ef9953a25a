//! Where a small model's plan departs from the literal values of the request.

use super::functions::Functions;
use crate::compose::literals::{Kind, of_kind};
use crate::compose::values::{Values, url_label};
use crate::diagnostic::Diagnostic;
use crate::plan::{Plan, Step};
use crate::workflow::{strings, strings_mut};
use serde_json::{Value, json};

/// HTML that looks like a blank, since it has no closing tag.
const LONE_TAGS: [&str; 3] = ["br", "hr", "p"];

/// Where the request quotes "Order <id>" and a text stops at "Order", puts the blank back.
pub fn complete_texts(plan: &mut Plan, values: &Values<'_>) {
    let fields = values.fields();
    for quotation in values.quotations() {
        let Some((start, _)) = quotation.split_once('<').filter(|it| !it.0.trim().is_empty())
        else {
            continue;
        };
        if blanks_of(quotation).all(|blank| fields.contains(&blank)) {
            let texts =
                plan.steps.iter_mut().flat_map(|it| it.args.values_mut()).flat_map(strings_mut);
            for text in texts.filter(|text| text.trim() == start.trim()) {
                *text = quotation.replace('<', "{{").replace('>', "}}");
            }
        }
    }
}

/// Each message is advice that the model can follow.
pub fn departures(plan: &Plan, values: &Values<'_>, functions: &Functions<'_>) -> Vec<Diagnostic> {
    // A webhook's path often has the word that a text lacks.
    let steps = plan.steps.iter().filter(|step| step.op != "webhook");
    let arguments = json!(steps.map(|step| &step.args).collect::<Vec<_>>());
    let written = format!("{arguments} {}", strings(&arguments).collect::<Vec<_>>().join(" "));
    let is_read = |field: &str| written.contains(&format!(".{field}"));
    let samples = values.samples(is_read);
    let mut advice = Vec::new();

    let lowered = written.to_lowercase();
    let has = |piece: &str| lowered.contains(&piece.trim().to_lowercase());
    for text in values.quotations().into_iter().filter(|it| !samples.contains(it)) {
        let is_path = text.starts_with('/') && !text.contains(' ');
        if !is_path && !text.split(['<', '>']).step_by(2).all(has) {
            advice.push(format!("use the exact text \"{text}\""));
        }
        let is_blank = |name: &&str| {
            values.keys().contains(name) && !text.contains("</") && !LONE_TAGS.contains(name)
        };
        let blanks = blanks_of(text).filter(is_blank);
        let unfilled = blanks.filter(|name| written.contains(&format!("<{name}>")));
        advice.extend(unfilled.map(|name| format!("put the value of {name} in the text")));
    }
    advice.extend(made_up_values(plan, values, &samples));
    let unused = values.headers().into_iter().filter(|it| !has(it));
    advice.extend(unused.map(|name| format!("use the header {name}")));
    let is_identifier =
        |word: &&str| word.trim_matches('_').contains('_') && !word.starts_with("__");
    let named = values.fields().into_iter().filter(is_identifier).chain(values.nested_fields());
    let in_query = values.query_examples().map(|it| it.0);
    let is_field = |it: &&str| is_read(it) || written.contains(&format!("{it}}}}}"));
    let unused =
        named.filter(|it| !written.contains(it)).chain(in_query.filter(|it| !is_field(it)));
    advice.extend(unused.map(|field| format!("use the field {field}")));
    if plan.steps.first().is_some_and(|it| it.op == "webhook") {
        let statuses = values.statuses().into_iter();
        let unused = statuses.filter(|it| !written.contains(it) && !samples.contains(it));
        advice.extend(unused.map(|number| format!("use the number {number}")));
        if always_refuses(plan) {
            advice.push("use if, or try and catch".into());
        }
    } else if let Some(path) = of_kind(values.text, Kind::Path).first() {
        advice.push(format!("start with onGet or onPost at /{path}"));
    }
    let unused = values.methods().into_iter().filter(|it| !uses_method(plan, it) && *it != "GET");
    advice.extend(unused.map(|method| format!("call {}", method.to_lowercase())));
    let barred = barred_requests(plan, values).into_iter();
    advice
        .extend(barred.map(|(method, label)| format!("do not {} {label}", method.to_lowercase())));
    advice.extend(functions.unused(plan).map(|name| format!("call {name}")));
    advice.into_iter().map(|it| Diagnostic::error("departs-from-request", it)).collect()
}

/// What the request does not have: a number for a service, or the opposite of a flag in its JSON.
fn made_up_values(plan: &Plan, values: &Values<'_>, samples: &[&str]) -> Vec<String> {
    let mut advice = Vec::new();
    for step in plan.steps.iter().filter(|step| step.op.contains('.')) {
        let is_given = |size: f64| values.numbers().iter().any(|it| it.parse() == Ok(size));
        let is_new = |it: &Value| it.as_f64().is_some_and(|number| !is_given(number.abs()));
        let names = step.args.iter().filter(|(_, value)| is_new(value));
        advice.extend(names.map(|(name, _)| format!("do not make up {name}")));
    }
    let bodies = plan.steps.iter().filter_map(|step| step.args.get("json")?.as_object());
    for (key, value) in bodies.flatten().filter(|(_, value)| value.is_boolean()) {
        let given = values.json_values().filter(|it| it.0 == key && !samples.contains(&it.1));
        if given.count() > 0 && !values.keys().contains(&&*value.to_string()) {
            advice.push(format!("never set {key} to {value}"));
        }
    }
    advice
}

/// The second kind of request that a plan makes to a URL which the request gives only once: a
/// method that the request does not name, or else the GET.
pub fn barred_requests(plan: &Plan, values: &Values<'_>) -> Vec<(String, String)> {
    let methods = values.methods();
    let lacks_a_method = values.urls.len() == 1 && !methods.iter().all(|it| uses_method(plan, it));
    let barred = |(label, url): (String, String)| {
        let is_meant = |it: String| {
            it == url || it.starts_with(&url) && values.all_urls().all(|other| other != it)
        };
        let calls = plan.steps.iter().filter(|it| it.op == "http" && is_meant(it.argument("url")));
        let (reads, writes): (Vec<_>, Vec<_>) =
            calls.map(|it| it.argument("method")).partition(|it| it == "GET");
        let read =
            reads.into_iter().next().filter(|_| values.shown.matches(&label).count() == 1)?;
        match writes.into_iter().next() {
            Some(write) if !methods.contains(&&*write) => Some((write, label)),
            None if !lacks_a_method => None,
            _ => Some((read, label)),
        }
    };
    (0..).map(url_label).zip(values.all_urls()).filter_map(barred).collect()
}

/// Whether a plan does some work and then answers with an error, whatever happened.
fn always_refuses(plan: &Plan) -> bool {
    let any = |fits: fn(&Step) -> bool| plan.steps.iter().any(fits);
    any(|it| it.args.get("status").and_then(Value::as_u64) >= Some(400))
        && any(|it| it.op == "http")
        && !any(|it| it.op == "if")
        && !plan.has_error_branch()
}

fn uses_method(plan: &Plan, method: &str) -> bool {
    plan.steps.iter().any(|it| it.argument("method") == method)
}

/// The names in a quotation's angle brackets.
fn blanks_of(quotation: &str) -> impl Iterator<Item = &str> {
    quotation.split(['<', '>']).skip(1).step_by(2)
}
