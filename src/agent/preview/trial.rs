//! Words a trial's result.

use super::problems;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Fact, bold, code, joined, phrase};
use crate::message::shortened;
use crate::trial::{Case, Options, Report, Verdict};
use serde_json::Value;

const MOST_CASES: usize = 2;
const MOST_EFFECTS: usize = 5;
const MOST_LISTED: usize = 6;
const VALUE_CHARS: usize = 200;

/// `options` are those that it ran with.
pub fn tell(outcome: &mut Outcome, report: Option<&Report>, options: &Options) {
    outcome.gap();
    let Some(report) = report else {
        return outcome.say(Fact::Heading(phrase!("Untested: no trial has run.")));
    };
    outcome.say(Fact::Heading(match report.verdict {
        Verdict::Passed if options.recorded.is_some() => {
            phrase!("✅ It passed a trial on the input that failed")
        }
        Verdict::Passed if options.input.is_some() => {
            phrase!("✅ It passed a trial on your sample")
        }
        Verdict::Passed => phrase!("✅ It passed a trial on made-up input"),
        Verdict::Failed => phrase!("❌ It failed its trial"),
        Verdict::Inconclusive => phrase!("⚠️ Its trial did not get through on made-up input"),
        Verdict::Stopped => phrase!("⏹️ Its trial had to be stopped"),
        Verdict::Untested => phrase!("Untested: no trial could run."),
    }));
    let cases = &report.cases[..report.cases.len().min(MOST_CASES)];
    cases.iter().for_each(|case| tell_case(outcome, case));
    let untold = report.diagnostics.iter().filter(|found| {
        let mut failures = cases.iter().filter_map(|case| case.failure.as_ref());
        !failures.any(|it| it.node == found.node && found.message.ends_with(&it.message))
    });
    problems(untold).into_iter().for_each(|found| outcome.point(found));
    if !report.not_reached.is_empty() {
        let steps = joined(report.not_reached.iter().take(MOST_LISTED).map(bold), ", ");
        let more = if report.not_reached.len() > MOST_LISTED { ", …" } else { "" };
        outcome.point(phrase!("Not reached: {steps}{more}", steps = steps, more = more));
    }
    if !report.not_exercised.is_empty() {
        let all = report.not_exercised.iter().map(String::as_str);
        outcome.point(phrase!("Gaps in the trial: {what}", what = joined(all, " ")));
    }
}

fn tell_case(outcome: &mut Outcome, case: &Case) {
    let mut input = case.input.clone();
    // A real call's headers would crowd out its data.
    if let Some(call) =
        input.as_object_mut().filter(|it| it.get("headers").is_some_and(Value::is_object))
    {
        call.shift_remove("headers");
    }
    let is_blank = input.is_null() || input.as_object().is_some_and(|it| it.is_empty());
    outcome.point(match is_blank {
        true => phrase!("When it starts:"),
        false => phrase!("Given {input}:", input = shown(&input)),
    });
    let told = outcome.lines.len();
    for effect in case.effects.iter().take(MOST_EFFECTS) {
        let what = match effect.times {
            0 | 1 => phrase!("{step} would do this: {action}"),
            _ => phrase!("{step} would do this {count} times: {action}", count = effect.times),
        };
        outcome
            .indented(what.with("step", bold(&effect.node)).with("action", code(&effect.action)));
        for (label, value) in effect.details.iter().take(MOST_LISTED) {
            let (label, value) = (shortened(label, 60), code(shortened(value, VALUE_CHARS)));
            outcome.indented(phrase!("    {label}: {value}", label = label, value = value));
        }
    }
    if let Some(more) = case.effects.len().checked_sub(MOST_EFFECTS).filter(|more| *more > 0) {
        outcome.indented(phrase!("and {count} more", count = more));
    }
    if let Some(response) =
        case.response.as_ref().filter(|it| !it.body.is_null() || it.status != 200)
    {
        let answer = match response.body {
            Value::Null => phrase!("The caller would get status {status}"),
            _ => phrase!("The caller would get {body} (status {status})"),
        };
        let status = usize::from(response.status);
        outcome.indented(answer.with("body", shown(&response.body)).with("status", status));
    }
    if let Some(failure) = &case.failure {
        let step = bold(failure.node.as_deref().unwrap_or("?"));
        outcome.indented(phrase!(
            "{step} fails: {error}",
            step = step,
            error = code(&failure.message)
        ));
    }
    if outcome.lines.len() == told {
        outcome.indented(phrase!("Nothing would be sent."));
    }
}

fn shown(value: &Value) -> Fact {
    let text = value.as_str().filter(|text| !text.trim().is_empty());
    code(shortened(&text.map_or_else(|| value.to_string(), str::to_owned), VALUE_CHARS))
}
