//! Where a small model's plan departs from the literal values of the request.

use super::functions::Functions;
use crate::compose::literals::{Kind, of_kind};
use crate::compose::values::Values;
use crate::diagnostic::Diagnostic;
use crate::plan::{Plan, Step};
use crate::workflow::compile::text_of;
use crate::workflow::{strings, strings_mut};
use serde_json::json;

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
    let mut advice = Vec::new();

    for (text, pieces) in
        values.quotations().into_iter().map(|it| (it, it.split(['<', '>']).step_by(2)))
    {
        if !pieces
            .map(str::trim)
            .all(|piece| written.to_lowercase().contains(&piece.to_lowercase()))
        {
            advice.push(format!("use the exact text \"{text}\""));
        }
    }
    let is_identifier =
        |word: &&str| word.trim_matches('_').contains('_') && !word.starts_with("__");
    let unused =
        values.fields().into_iter().filter(is_identifier).filter(|it| !written.contains(it));
    advice.extend(unused.map(|field| format!("use the field {field}")));
    if plan.steps.first().is_some_and(|it| it.op == "webhook") {
        let is_status = |it: &&str| it.parse().is_ok_and(|it: u16| (201..600).contains(&it));
        let unused =
            values.numbers().into_iter().filter(is_status).filter(|it| !written.contains(it));
        advice.extend(unused.map(|number| format!("use the number {number}")));
    } else if let Some(path) = of_kind(values.text, Kind::Path).first() {
        advice.push(format!("start with onGet or onPost at /{path}"));
    }
    let calls: Vec<_> = plan.steps.iter().filter(|it| it.op == "http").collect();
    let part = |step: &Step, name: &str| step.args.get(name).map(text_of).unwrap_or_default();
    for call in &calls {
        let (method, url) = (part(call, "method"), part(call, "url"));
        let is_doubled =
            calls.iter().any(|it| part(it, "url") == url && part(it, "method") != method);
        if is_doubled && values.text.matches(&url).count() == 1 && values.text.contains(&method) {
            advice.push(format!("only call {}({url})", method.to_lowercase()));
        }
    }
    advice.extend(functions.unused(plan).map(|name| format!("call {name}")));
    advice.into_iter().map(|it| Diagnostic::error("departs-from-request", it)).collect()
}
