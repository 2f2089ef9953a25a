//! Says whether a workflow meets its goal, by trials with the goal's inputs and replies.

use super::goal::{Check, Goal, Sending};
use crate::message::UserId;
use crate::redact::Secrets;
use crate::services::Services;
use crate::trial::{self, Case, Effect, Options, Recording};
use crate::workflow::compile::text_of;
use crate::workflow::schedule::{SCHEDULE_TRIGGER, next_runs};
use crate::workflow::{Node, Workflow};
use chrono::Utc;
use chrono_tz::Tz;
use serde_json::{Value, json};

const COMPARED_RUNS: usize = 14;

/// The error says what it does wrong.
pub async fn works(
    services: &Services,
    goal: &Goal,
    workflow: &Workflow,
    secrets: &Secrets,
) -> Result<(), String> {
    if !workflow.nodes.iter().any(|node| starts_as_asked(goal, node)) {
        return Err("it does not start as the goal says".into());
    }
    for check in &goal.checks {
        let recorded = Some(replies(check, workflow)?);
        let options = Options { input: check.input.clone(), recorded, live_reads: false };
        let report = trial::run(services, UserId::OPERATOR, workflow, secrets, &options).await;
        let why = || report.diagnostics.first().map(ToString::to_string).unwrap_or_default();
        // With the input and the replies fixed, further runs differ only in what the check leaves open.
        meets(check, report.cases.first().ok_or_else(why)?)?;
    }
    Ok(())
}

fn starts_as_asked(goal: &Goal, node: &Node) -> bool {
    let now = Utc::now();
    let runs = |node: &Node| next_runs(node, Tz::UTC, now, COMPARED_RUNS);
    let text = |name: &str| node.parameters.get(name).and_then(Value::as_str);
    if let Some((method, path)) = goal.webhook.as_str().and_then(|it| it.split_once(' ')) {
        node.short_type() == "webhook"
            && text("httpMethod").unwrap_or("GET") == method
            && text("path") == Some(path.trim_matches('/'))
    } else if let Some(cron) = &goal.cron {
        let mut wanted = Node::new("", SCHEDULE_TRIGGER, 1.2);
        let rule = json!({ "interval": [{ "field": "cronExpression", "expression": cron }] });
        wanted.parameters.insert("rule".into(), rule);
        runs(node) == runs(&wanted)
    } else if let Some(minutes) = goal.every_minutes {
        let runs = runs(node);
        runs.len() > 1 && runs.windows(2).all(|pair| (pair[1] - pair[0]).num_minutes() == minutes)
    } else {
        true
    }
}

fn replies(check: &Check, workflow: &Workflow) -> Result<Recording, String> {
    let mut recording = Recording::default();
    for node in &workflow.nodes {
        let Some(url) = node.parameters.get("url").and_then(Value::as_str) else { continue };
        let fitting = check.replies.iter().filter(|(part, _)| url.contains(*part));
        if check.failing.iter().any(|part| url.contains(part)) {
            let exit = match node.rest.get("onError").and_then(Value::as_str) {
                Some("continueErrorOutput") => 1,
                Some("continueRegularOutput") => 0,
                _ => return Err(format!("the run ends when {} fails", node.name)),
            };
            recording.answer(&node.name, exit, &[json!({ "error": { "message": "it is down" } })]);
        } else if let Some((_, reply)) = fitting.max_by_key(|(part, _)| part.len()) {
            let items = reply.as_array().map_or(std::slice::from_ref(reply), Vec::as_slice);
            recording.answer(&node.name, 0, items);
        }
    }
    Ok(recording)
}

fn meets(check: &Check, case: &Case) -> Result<(), String> {
    if let Some(failure) = &case.failure {
        return Err(format!("a run fails: {}", failure.message));
    }
    let (status, body) =
        case.response.as_ref().map_or((200, &Value::Null), |it| (it.status, &it.body));
    let is_right_status = check.status.map_or((200..300).contains(&status), |it| it == status);
    if !is_right_status || check.response.as_ref().is_some_and(|it| !fits(it, body)) {
        return Err(format!("the caller gets {status} {body}"));
    }
    let mut effects: Vec<_> = case.effects.iter().flat_map(|it| vec![it; it.times]).collect();
    for wanted in &check.sends {
        let Some(at) = effects.iter().position(|effect| is_sent(wanted, effect)) else {
            return Err(format!("what should go to {} is missing or wrong", wanted.to));
        };
        effects.remove(at);
    }
    let extra = effects.iter().find(|it| !it.action.starts_with("GET ") && it.action != "Wait");
    extra.map_or(Ok(()), |effect| Err(format!("it also does this: {}", effect.action)))
}

fn is_sent(wanted: &Sending, effect: &Effect) -> bool {
    let is_there = match wanted.to.contains("://") {
        true => effect.action == wanted.to,
        false => effect.action.to_lowercase().contains(&wanted.to.to_lowercase()),
    };
    let (text, body) = (effect.parameters.to_string(), &effect.parameters["jsonBody"]);
    let parsed = body.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    is_there
        && wanted.json.as_ref().is_none_or(|it| fits(it, parsed.as_ref().unwrap_or(body)))
        && wanted.with.iter().all(|part| text.contains(part))
        && !wanted.without.iter().any(|part| text.contains(part))
}

/// An object may have more fields, and a number may come as text.
fn fits(pattern: &Value, value: &Value) -> bool {
    match (pattern, value) {
        _ if let Some(regex) = pattern["$matches"].as_str() => {
            regex::Regex::new(regex).is_ok_and(|regex| regex.is_match(&text_of(value)))
        }
        (Value::Object(wanted), Value::Object(_)) => {
            wanted.iter().all(|(name, pattern)| fits(pattern, &value[name]))
        }
        (Value::Array(wanted), Value::Array(items)) => {
            wanted.len() == items.len() && wanted.iter().zip(items).all(|(it, item)| fits(it, item))
        }
        (Value::Number(number), _) => text_of(value).parse().ok() == number.as_f64(),
        _ => pattern == value,
    }
}
