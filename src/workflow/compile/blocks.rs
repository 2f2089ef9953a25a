//! The building blocks: n8n's core nodes, with arguments shorter than their own parameters.
//!
//! A block takes the arguments that it knows. The rest are bound like any other node's.

mod conditions;
mod items;
mod schedule;
mod web;

pub use conditions::filter_value;
pub use items::assignments;

use super::expression::Medium;
use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::plan::{Args, DELIVERY_PLACEHOLDER};
use crate::workflow::{Node, Parameters};
use serde_json::{Value, json};

pub struct Block {
    pub op: &'static str,
    /// What a step is called when the plan does not name it.
    pub label: &'static str,
    pub type_name: &'static str,
    /// Older versions of the node have other parameters.
    since: f64,
    lower: fn(&mut Lowering<'_>) -> Lowered,
}

/// A step on its way from a block's arguments to n8n's parameters.
pub struct Lowering<'a> {
    pub args: &'a mut Args,
    pub parameters: &'a mut Parameters,
    pub settings: &'a mut Parameters,
    pub scope: &'a Scope,
    /// Whether the step is being made, rather than changed.
    pub is_new: bool,
}

type Lowered = Result<(), Diagnostic>;

const fn block(
    op: &'static str,
    label: &'static str,
    type_name: &'static str,
    since: f64,
    lower: fn(&mut Lowering<'_>) -> Lowered,
) -> Block {
    Block { op, label, type_name, since, lower }
}

pub const HTTP: &str = "n8n-nodes-base.httpRequest";
pub const WEBHOOK: &str = "n8n-nodes-base.webhook";
pub const RESPOND: &str = "n8n-nodes-base.respondToWebhook";
pub const SWITCH: &str = "n8n-nodes-base.switch";
pub const SPLIT: &str = "n8n-nodes-base.splitOut";
pub const LOOP: &str = "n8n-nodes-base.splitInBatches";

static BLOCKS: [Block; 21] = [
    block("webhook", "Webhook", WEBHOOK, 1.0, web::webhook),
    block("schedule", "Schedule", "n8n-nodes-base.scheduleTrigger", 1.0, schedule::schedule),
    block("form", "Form", "n8n-nodes-base.formTrigger", 2.0, web::form),
    block("http", "Request", HTTP, 3.0, web::http),
    block("chat.send", "Message here", HTTP, 3.0, chat_send),
    block("respond", "Respond", RESPOND, 1.0, web::respond),
    block("if", "If", "n8n-nodes-base.if", 2.0, conditions::when),
    block("filter", "Filter", "n8n-nodes-base.filter", 2.0, conditions::when),
    block("switch", "Switch", SWITCH, 3.0, conditions::cases),
    block("set", "Set", "n8n-nodes-base.set", 3.3, items::set),
    block("split", "Split", SPLIT, 1.0, items::split),
    block("collect", "Collect", "n8n-nodes-base.aggregate", 1.0, items::collect),
    block("dedupe", "Dedupe", "n8n-nodes-base.removeDuplicates", 1.0, items::dedupe),
    block("sort", "Sort", "n8n-nodes-base.sort", 1.0, items::sort),
    block("limit", "Limit", "n8n-nodes-base.limit", 1.0, |it| it.rename(&[("max", "maxItems")])),
    block("merge", "Merge", "n8n-nodes-base.merge", 3.0, items::merge),
    block("loop", "Loop", LOOP, 3.0, |it| it.rename(&[("size", "batchSize")])),
    block("wait", "Wait", "n8n-nodes-base.wait", 1.0, wait),
    block("stop", "Stop", "n8n-nodes-base.stopAndError", 1.0, |it| {
        it.rename(&[("message", "errorMessage")])
    }),
    block("code", "Code", "n8n-nodes-base.code", 1.0, code),
    block("agent", "Agent", "@n8n/n8n-nodes-langchain.agent", 1.3, agent),
];

impl Block {
    pub fn all() -> &'static [Block] {
        &BLOCKS
    }

    pub fn named(op: &str) -> Option<&'static Block> {
        BLOCKS.iter().find(|block| block.op == op)
    }

    /// The block whose arguments fit a node, however the node was made.
    pub fn of(node: &Node) -> Option<&'static Block> {
        if node.parameters.get("url").and_then(Value::as_str) == Some(DELIVERY_PLACEHOLDER) {
            return Self::named("chat.send");
        }
        let type_name = node.type_name.trim_suffix("Tool");
        BLOCKS.iter().find(|block| block.type_name == type_name && node.version() >= block.since)
    }

    pub fn lower(&self, lowering: &mut Lowering<'_>) -> Lowered {
        (self.lower)(lowering)
    }
}

impl Lowering<'_> {
    /// Takes the argument that goes by one of these names.
    fn take(&mut self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| self.args.shift_remove(*name))
    }

    fn take_text(&mut self, names: &[&str]) -> Option<String> {
        self.take(names).map(|value| text_of(&value))
    }

    /// Like `take`, but a new step cannot do without it.
    fn need(&mut self, names: &[&str]) -> Result<Option<Value>, Diagnostic> {
        let value = self.take(names).filter(|value| !value.is_null());
        match value.is_none() && self.is_new {
            true => Err(invalid(names[0], format!("the argument `{}` is required", names[0]))),
            false => Ok(value),
        }
    }

    fn put(&mut self, name: &str, value: impl Into<Value>) {
        self.parameters.insert(name.to_owned(), value.into());
    }

    fn rename(&mut self, pairs: &[(&str, &str)]) -> Lowered {
        for (short, real) in pairs {
            if let Some(value) = self.take(&[short]) {
                self.args.insert((*real).to_owned(), value);
            }
        }
        Ok(())
    }
}

fn chat_send(it: &mut Lowering<'_>) -> Lowered {
    if let Some(text) = it.need(&["text", "message"])? {
        it.args.insert("json".into(), json!({ "text": text }));
    }
    it.put("method", "POST");
    it.put("url", DELIVERY_PLACEHOLDER);
    web::http(it)
}

fn wait(it: &mut Lowering<'_>) -> Lowered {
    for unit in ["seconds", "minutes", "hours", "days"] {
        if let Some(amount) = it.take(&[unit]) {
            it.put("unit", unit);
            it.args.insert("amount".into(), amount);
        }
    }
    Ok(())
}

fn code(it: &mut Lowering<'_>) -> Lowered {
    if let Some(source) = it.need(&["js", "jsCode", "code"])? {
        it.put("jsCode", text_of(&source));
    }
    Ok(())
}

fn agent(it: &mut Lowering<'_>) -> Lowered {
    if let Some(prompt) = it.take_text(&["prompt", "text"]) {
        let prompt = it.scope.template(&prompt, Medium::Text)?;
        it.put("promptType", "define");
        it.put("text", prompt);
    }
    it.rename(&[("system", "systemMessage")])
}

fn invalid(argument: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-argument", message).at(format!("args.{argument}"))
}

pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// A list, or one value as a list of one.
pub fn list_of(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}
