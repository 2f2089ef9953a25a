//! Reads one run of the copy as a run of the workflow itself.

use super::copy::Copy;
use super::feed::Feed;
use super::report::{Case, Effect, Response};
use super::steps::{Role, Steps};
use crate::catalog::{Catalog, Kind};
use crate::n8n::{Ended, RunError};
use crate::redact;
use crate::workflow::describe::{Detail, Job, Label, describe};
use crate::workflow::{Node, Workflow};
use serde_json::{Map, Value, json};

const LONGEST_TEXT: usize = 300;
const MOST_ENTRIES: usize = 20;
/// All that one value may show, in characters.
const ROOM: usize = 1_500;
const MOST_EFFECTS_OF_A_STEP: usize = 3;
/// Stood in, though they touch nothing outside. Code is stood in just because it might.
const INWARD: [&str; 9] = [
    "compression",
    "convertToFile",
    "crypto",
    "extractFromFile",
    "html",
    "htmlExtract",
    "merge",
    "set",
    "xml",
];

pub struct Outcome<'a> {
    pub steps: &'a Steps<'a>,
    pub copy: &'a Copy,
    pub feed: &'a Feed,
    pub run: &'a Ended,
}

impl<'a> Outcome<'a> {
    /// The data of the items that left a node of the copy, in all its runs.
    pub fn items(&self, node: &str, exit: usize) -> impl Iterator<Item = &'a Value> + use<'a> {
        let items =
            self.runs(node).iter().filter_map(move |it| it["data"]["main"][exit].as_array());
        items.flatten().map(|item| &item["json"])
    }

    /// What a step's expressions gave, for each item that it got.
    pub fn probed(&self, at: usize) -> impl Iterator<Item = &'a Value> + use<'a> {
        let probe = self.copy.probes.get(&at).map_or("", |probe| probe.name.as_str());
        self.items(probe, 0).filter(|values| values.get("error").is_none())
    }

    pub fn reached(&self, at: usize) -> bool {
        self.first_run(at).is_some()
    }

    /// The step at which the run failed, and why.
    pub fn failure(&self) -> Option<(Option<usize>, String)> {
        let message = &self.run.error.as_ref()?.message;
        let at = self.run.failed_node.as_ref().and_then(|it| self.copy.owners.get(it)).copied();
        let helpers =
            self.copy.owners.iter().filter(|(name, _)| name.starts_with(&self.copy.start));
        let message =
            helpers.fold(message.clone(), |it, (name, &at)| it.replace(name, self.steps.name(at)));
        Some((at, message))
    }

    /// The steps to which a loop returned until it was cut short.
    pub fn cut_loops(&self) -> impl Iterator<Item = usize> {
        let cut = self.copy.guards.iter().filter(|(name, _)| self.items(name, 1).next().is_some());
        cut.map(|(_, at)| *at)
    }

    /// A stand-in's parameters with their values, for each item that it got.
    pub fn calls(&self, at: usize) -> Vec<Value> {
        let (step, probe) = (&self.steps.all[at], self.copy.probes.get(&at));
        let written: Map<_, _> = step.parameters().map(|(k, v)| (k.clone(), v.clone())).collect();
        let fill = |values: &Value| {
            let mut parameters = Value::Object(written.clone());
            for (n, pointer) in probe.into_iter().flat_map(|probe| &probe.values).enumerate() {
                if let Some(slot) = parameters.pointer_mut(pointer) {
                    *slot = values[format!("value{n}")].clone();
                }
            }
            parameters
        };
        self.probed(at).map(fill).collect()
    }

    /// The first step to answer the caller.
    pub fn responder(&self) -> Option<usize> {
        let responds = |&at: &usize| self.steps.all[at].kind == "respondToWebhook";
        self.in_order().into_iter().filter(responds).find(|&at| self.probed(at).next().is_some())
    }

    pub fn case(&self, catalog: &Catalog) -> Case {
        let reached = self.in_order();
        let acts = |&&at: &&usize| {
            let step = &self.steps.all[at];
            matches!(step.role, Role::Answers | Role::Live) && !INWARD.contains(&step.kind)
                || step.role == Role::Passes && step.kind == "wait"
        };
        let effects = reached.iter().filter(acts).flat_map(|&at| self.effects(at, catalog));
        let failure = self.failure().map(|(at, message)| RunError {
            node: at.map(|at| self.steps.name(at).to_owned()),
            message,
        });
        Case {
            input: shown(self.input()),
            effects: effects.collect(),
            response: self.response().map(|it| Response { body: shown(it.body), ..it }),
            failure,
            reached: reached.iter().map(|&at| self.steps.name(at).to_owned()).collect(),
        }
    }

    fn runs(&self, node: &str) -> &'a [Value] {
        self.run.nodes[node].as_array().map_or(&[], Vec::as_slice)
    }

    fn first_run(&self, at: usize) -> Option<&'a Value> {
        let probe = self.copy.probes.get(&at).filter(|_| self.steps.all[at].is_stood_in());
        self.runs(probe.map_or(self.steps.name(at), |probe| &probe.name)).first()
    }

    fn in_order(&self) -> Vec<usize> {
        let mut reached = self.steps.order.clone();
        reached.retain(|&at| self.reached(at));
        reached.sort_by_key(|&at| self.first_run(at).map(moment));
        reached
    }

    fn input(&self) -> Value {
        let trigger = &self.steps.all[self.feed.trigger];
        let [item] = &self.feed.items[..] else { return self.feed.items.clone().into() };
        if trigger.kind != "webhook" {
            return if trigger.brings_no_data() { Value::Null } else { item.clone() };
        }
        let parts = ["body", "query", "params", "headers"].map(|part| (part, item[part].clone()));
        let parts: Vec<_> = parts.into_iter().filter(|(_, part)| *part != json!({})).collect();
        match &parts[..] {
            [("body", body)] => body.clone(),
            _ => parts.into_iter().filter(|(_, part)| !part.is_null()).collect(),
        }
    }

    fn effects(&self, at: usize, catalog: &Catalog) -> Vec<Effect> {
        let mut distinct: Vec<(Value, usize)> = Vec::new();
        for call in self.calls(at) {
            match distinct.iter().position(|(earlier, _)| *earlier == call) {
                Some(same) => distinct[same].1 += 1,
                None if distinct.len() < MOST_EFFECTS_OF_A_STEP => distinct.push((call, 1)),
                None => {}
            }
        }
        let effects = distinct.into_iter().map(|(call, times)| {
            let parameters = shown(call);
            let (action, details) = self.in_words(at, &parameters, catalog);
            Effect { node: self.steps.name(at).to_owned(), action, details, parameters, times }
        });
        effects.collect()
    }

    /// As the preview words the step, but with values in place of expressions.
    fn in_words(
        &self,
        at: usize,
        parameters: &Value,
        catalog: &Catalog,
    ) -> (String, Vec<(String, String)>) {
        let step = &self.steps.all[at];
        let mut parameters = parameters.as_object().cloned().unwrap_or_default();
        for (name, value) in &mut parameters {
            let field = step.resolved.as_ref().and_then(|it| it.field(name));
            if field.is_some_and(|it| it.property.kind == Kind::Json) && !value.is_string() {
                *value = value.to_string().into();
            }
        }
        let nodes = vec![Node { parameters, ..step.node.clone() }];
        let alone = Workflow { nodes, ..Workflow::default() };
        let Some(described) = describe(&alone, catalog, chrono::Utc::now()).steps.pop() else {
            return (step.node.type_name.clone(), Vec::new());
        };
        let action = match described.job {
            Job::Request { method, url } => format!("{method} {url}"),
            Job::PostInChat => "Post in this chat".to_owned(),
            Job::Catalogued { service, action: Some(action), .. } => format!("{service}: {action}"),
            Job::Catalogued { service, .. } => service,
            _ => step.node.type_name.clone(),
        };
        let details = described.details.into_iter().filter_map(|detail| match detail {
            Detail::Value { label: Label::Known(label) | Label::Own(label), value } => {
                (value != "false").then_some((label, value))
            }
            Detail::Code { language, code } => Some((language.to_uppercase(), code)),
            Detail::Conditions { .. } => None,
        });
        (action, details.collect())
    }

    fn response(&self) -> Option<Response> {
        let hook = &self.steps.all[self.feed.trigger];
        let codes =
            ["options.responseCode.values.customCode", "options.responseCode.values.responseCode"];
        let mut codes = codes.into_iter().chain(["responseCode"]);
        let status = codes.find_map(|path| status_in(hook.get(path))).unwrap_or(200);
        let failed = Response { status: 500, body: Value::Null };
        match (hook.kind, hook.text("responseMode")) {
            ("webhook", "responseNode") => Some(match self.responder() {
                Some(at) => self.answer(at),
                None if self.run.error.is_some() => failed,
                None => Response { status: 200, body: Value::Null },
            }),
            ("webhook", "lastNode") => {
                let last_run = |&at: &usize| self.runs(self.steps.name(at)).last().map(moment);
                let last = self.in_order().into_iter().max_by_key(last_run)?;
                let mut items = (0..2).flat_map(|exit| self.items(self.steps.name(last), exit));
                let body = match hook.text("responseData") {
                    "allEntries" => Some(items.cloned().collect()),
                    "firstEntryJson" => items.next().cloned(),
                    _ => Some(Value::Null),
                };
                let body = body.filter(|_| self.run.error.is_none());
                Some(body.map_or(failed, |body| Response { status, body }))
            }
            ("webhook", _) => {
                Some(Response { status, body: hook.get("options.responseData").clone() })
            }
            _ => None,
        }
    }

    fn answer(&self, at: usize) -> Response {
        let call = self.calls(at).into_iter().next().unwrap_or_default();
        let mut items = self.items(self.steps.name(at), 0).cloned();
        let (written, form) = (&call["responseBody"], self.steps.all[at].text("respondWith"));
        let parsed = || written.as_str().and_then(|text| serde_json::from_str(text).ok());
        let body = match form {
            "json" => parsed().unwrap_or_else(|| written.clone()),
            "text" => written.clone(),
            "firstIncomingItem" => items.next().unwrap_or_default(),
            "allIncomingItems" => items.collect(),
            "redirect" => call["redirectURL"].clone(),
            _ => Value::Null,
        };
        let body = match call["options"]["responseKey"].as_str() {
            Some(key) if !key.is_empty() && form.contains("Incoming") => json!({ key: body }),
            _ => body,
        };
        let usual = if form == "redirect" { 307 } else { 200 };
        Response { status: status_in(&call["options"]["responseCode"]).unwrap_or(usual), body }
    }
}

fn moment(run: &Value) -> (Option<u64>, Option<u64>) {
    (run["executionIndex"].as_u64(), run["startTime"].as_u64())
}

fn status_in(value: &Value) -> Option<u16> {
    value.as_u64().map_or_else(|| value.as_str()?.parse().ok(), |it| it.try_into().ok())
}

/// Fit for a chat or a prompt: without secrets, and short.
fn shown(value: Value) -> Value {
    let mut holder = Map::from_iter([("data".to_owned(), value)]);
    redact::scrub_json(&mut holder);
    let mut value = holder.remove("data").unwrap_or_default();
    shorten(&mut value, &mut { ROOM });
    value
}

fn shorten(value: &mut Value, room: &mut usize) {
    let mut kept = 0;
    let mut keep = |label: usize, inner: &mut Value| {
        kept += 1;
        let fits = *room > label && kept <= MOST_ENTRIES;
        if fits {
            *room -= label + 1;
            shorten(inner, room);
        }
        fits
    };
    match value {
        Value::Array(items) => {
            let count = items.len();
            items.retain_mut(|item| keep(4, item));
            items.extend((items.len() < count).then(|| "…".into()));
        }
        Value::Object(fields) => {
            let count = fields.len();
            fields.retain(|name, field| keep(name.len(), field));
            fields.extend((fields.len() < count).then(|| ("…".into(), "…".into())));
        }
        Value::String(text) => {
            if let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT) {
                text.replace_range(end.., "…");
            }
            *room = room.saturating_sub(text.chars().count());
        }
        _ => {}
    }
}
