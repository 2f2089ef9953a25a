//! Where a small model's plan departs from the literal values of the request.

use super::functions::Functions;
use crate::compose::literals::{Kind, of_kind};
use crate::compose::values::{Values, url_label};
use crate::diagnostic::Diagnostic;
use crate::plan::{Plan, Step};
use crate::workflow::{strings, strings_mut};
use serde_json::{Value, json};

/// Where the request quotes "Order <id>" and a text stops at "Order", puts the blank back.
pub fn complete_texts(plan: &mut Plan, values: &Values<'_>) {
    let fields = values.fields();
    for quotation in values.quotations() {
        let mut blanks = quotation.split(['<', '>']).skip(1).step_by(2);
        let Some((start, _)) = quotation.split_once('<').filter(|it| !it.0.trim().is_empty())
        else {
            continue;
        };
        if blanks.all(|blank| fields.contains(&blank)) {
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
    let arguments = json!(plan.steps.iter().map(|step| &step.args).collect::<Vec<_>>());
    let written = format!("{arguments} {}", strings(&arguments).collect::<Vec<_>>().join(" "));
    let is_read = |field: &str| written.contains(&format!(".{field}"));
    let samples = values.samples(is_read);
    let mut advice = Vec::new();

    let has = |piece: &str| written.to_lowercase().contains(&piece.trim().to_lowercase());
    for text in values.quotations().into_iter().filter(|it| !samples.contains(it)) {
        if !text.split(['<', '>']).step_by(2).all(has) {
            advice.push(format!("use the exact text \"{text}\""));
        }
    }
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
    let is_used = |method: &&str| plan.steps.iter().any(|it| it.argument("method") == *method);
    let unused = values.methods().into_iter().filter(|it| !is_used(it) && *it != "GET");
    advice.extend(unused.map(|method| format!("call {}", method.to_lowercase())));
    let barred = barred_requests(plan, values).into_iter();
    advice
        .extend(barred.map(|(method, label)| format!("do not {} {label}", method.to_lowercase())));
    advice.extend(functions.unused(plan).map(|name| format!("call {name}")));
    advice.into_iter().map(|it| Diagnostic::error("departs-from-request", it)).collect()
}

/// The GETs that a plan makes to a URL which the request gives only once, and for another method.
pub fn barred_requests(plan: &Plan, values: &Values<'_>) -> Vec<(String, String)> {
    let methods = values.methods();
    let is_used = |method: &&str| plan.steps.iter().any(|it| it.argument("method") == *method);
    let lacks_a_method = values.urls.len() == 1 && !methods.iter().all(is_used);
    let is_barred = |(label, url): &(String, String)| {
        let calls = plan.steps.iter().filter(|it| it.op == "http" && it.argument("url") == *url);
        let used: Vec<_> = calls.map(|it| it.argument("method")).collect();
        let is_doubled = used.iter().any(|it| it != "GET" && methods.contains(&it.as_str()));
        used.iter().any(|it| it == "GET")
            && values.shown.matches(label).count() == 1
            && (is_doubled || lacks_a_method)
    };
    let urls = (0..).map(url_label).zip(values.all_urls());
    urls.filter(is_barred).map(|(label, _)| ("GET".into(), label)).collect()
}

/// Whether a plan does some work and then answers with an error, whatever happened.
fn always_refuses(plan: &Plan) -> bool {
    let any = |fits: fn(&Step) -> bool| plan.steps.iter().any(fits);
    any(|it| it.args.get("status").and_then(Value::as_u64) >= Some(400))
        && any(|it| it.op == "http")
        && !any(|it| it.op == "if" || it.after.iter().any(|it| it.ends_with(".error")))
}
