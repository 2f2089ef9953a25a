//! A workflow's steps in one line, such as `on POST, if, POST URL1, else, respond`.

use super::schema::{any_of, escaped};
use super::values::{Values, url_label};
use crate::catalog::{Catalog, Operation};
use crate::compose::Request;
use crate::compose::literals::{Kind, of_kind};
use crate::plan::{Args, Pattern, Plan, Step};
use crate::workflow::Node;
use crate::workflow::compile::{outputs, text_of};
use serde_json::{Value, json};

pub const UNCLEAR: &str = "unclear";
pub const IMPOSSIBLE: &str = "impossible";
const ELSE: &str = "else";
const ON_ERROR: &str = "on error";
const METHODS: &str = "(GET|POST|PUT|PATCH|DELETE)";
/// With more, trying every order would make the grammar huge, so they keep the request's.
const MAX_REORDERED: usize = 3;

/// The steps that a request could need.
pub struct Vocabulary<'a> {
    has_path: bool,
    values: &'a Values<'a>,
    triggers: Vec<&'a str>,
    /// The operations of services that the request names, which must each be used.
    named: Vec<&'a str>,
    optional: Vec<&'a str>,
    sub_nodes: Vec<&'a str>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(
        catalog: &'a Catalog,
        operations: &[&'a Operation],
        request: &Request,
        values: &'a Values<'a>,
    ) -> Self {
        let words = request.words();
        let named_types: Vec<_> = catalog
            .recall(&words, operations.len() + 4)
            .into_iter()
            .filter(|hit| hit.named)
            .collect();
        let mut vocabulary = Self {
            has_path: !of_kind(&words, Kind::Path).is_empty(),
            values,
            triggers: Vec::new(),
            named: Vec::new(),
            optional: request.in_chat.then_some("chat.send").into_iter().collect(),
            sub_nodes: Vec::new(),
        };
        let mut seen = Vec::new();
        for operation in operations {
            let node = Node::new("", &operation.type_name, operation.version);
            let is_named = named_types.iter().any(|hit| hit.operation.id == operation.id);
            let list = match () {
                () if outputs::supplied(&node, catalog).is_some() => &mut vocabulary.sub_nodes,
                () if catalog.node(&operation.type_name).is_some_and(|it| it.is_trigger()) => {
                    &mut vocabulary.triggers
                }
                () if is_named && !seen.contains(&operation.node_id()) => &mut vocabulary.named,
                () => &mut vocabulary.optional,
            };
            list.push(&operation.id);
            seen.push(operation.node_id());
        }
        vocabulary
    }

    /// The lines that use every URL and every named service.
    pub fn pattern(&self) -> String {
        let fetchers = self.named.iter().filter(|op| op.starts_with("rss")).map(|op| escaped(op));
        let fetch = any_of([METHODS.to_owned()].into_iter().chain(fetchers));
        let calls = (0..self.values.urls.len()).map(|at| format!("{fetch} {}", url_label(at)));
        let is_required = |op: &&&str| !op.starts_with("rss") && self.sub_nodes.is_empty();
        let required: Vec<_> =
            calls.chain(self.named.iter().filter(is_required).map(|op| escaped(op))).collect();

        let agent = (!self.sub_nodes.is_empty()).then_some("agent");
        let others =
            self.optional.iter().copied().filter(|_| required.is_empty() && !self.has_path);
        let chat = self.optional.iter().copied().filter(|op| *op == "chat.send");
        let extras: Vec<_> = agent.into_iter().chain(others).chain(chat).map(escaped).collect();
        let line = |trigger: &str, can_respond: bool| {
            let acts = extras.iter().map(String::as_str).chain(can_respond.then_some("respond"));
            let acts: Vec<_> = acts.collect();
            let lead_in = "(, (else|on error))?(, split)?(, filter)?(, dedupe)?(, collect)?(, if)?";
            let free = |least: usize, most: usize| match acts.is_empty() {
                true => String::new(),
                false => format!("({lead_in}, {}){{{least},{most}}}", any_of(&acts)),
            };
            let orders = orders(&required).into_iter().map(|order| {
                order
                    .iter()
                    .map(|step| format!("{}{lead_in}, {step}", free(0, 2)))
                    .collect::<String>()
            });
            match required.is_empty() {
                true => format!("{trigger}{}", free(1, 4)),
                false => format!("{trigger}{}{}", any_of(orders), free(0, 3)),
            }
        };
        let mut lines = vec![line(&format!("on {METHODS}"), true)];
        if !self.has_path {
            let triggers = self.triggers.iter().map(|op| escaped(op));
            lines.push(line(&any_of(["schedule".to_owned()].into_iter().chain(triggers)), false));
        }
        if !self.has_path && required.is_empty() {
            lines.extend([UNCLEAR.to_owned(), IMPOSSIBLE.to_owned()]);
        }
        format!("^{}$", any_of(lines))
    }

    /// A sketch's steps, with only the arguments that it settles.
    pub fn steps(&self, sketch: &str) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        let mut open_conditions = Vec::new();
        let mut after = Vec::new();
        for word in sketch.split(", ") {
            let url = |label| self.values.url(label);
            let (op, args) = match word.split_once(' ') {
                _ if word == ELSE => {
                    after.extend(open_conditions.pop().map(|name| format!("{name}.false")));
                    continue;
                }
                _ if word == ON_ERROR => {
                    after.extend(name_last_call(&mut steps).map(|name| format!("{name}.error")));
                    continue;
                }
                Some(("on", method)) => ("webhook", json!({ "method": method })),
                Some((method, label)) if method.chars().all(char::is_uppercase) => {
                    ("http", json!({ "method": method, "url": url(label) }))
                }
                Some((op, label)) => (op, json!({ "url": url(label) })),
                None => (word, json!({})),
            };
            // A caller is answered once.
            if op == "respond" && after.is_empty() && steps.last().is_some_and(|it| it.op == op) {
                continue;
            }
            let args: Args = args.as_object().cloned().unwrap_or_default();
            let mut step =
                Step { op: op.into(), args, after: std::mem::take(&mut after), ..Step::default() };
            if op == "if" {
                step.name = numbered("Check", &steps);
                open_conditions.push(step.name.clone());
            }
            steps.push(step);
            if op == "agent" {
                steps.extend(
                    self.sub_nodes.iter().map(|op| Step { op: (*op).into(), ..Step::default() }),
                );
            }
        }
        steps
    }
}

fn name_last_call(steps: &mut [Step]) -> Option<String> {
    let name = numbered("Try", steps);
    let call = steps.iter_mut().skip(1).rfind(|it| it.op == "http" || it.op.contains('.'))?;
    if call.name.is_empty() {
        call.name = name;
    }
    Some(call.name.clone())
}

fn numbered(name: &str, steps: &[Step]) -> String {
    format!("{name} {}", steps.iter().filter(|it| it.name.starts_with(name)).count() + 1)
}

/// Requests with their sketches. They are the same every time, so that a server can cache them.
pub fn examples() -> impl Iterator<Item = (String, Value)> {
    let refusals =
        [("Automate my stuff please.", UNCLEAR), ("Walk my dog when it barks.", IMPOSSIBLE)];
    let refusals = refusals
        .map(|(request, line)| (request.to_owned(), json!({ "steps": line, "name": "None" })));
    let sketched = Pattern::builtin().iter().filter_map(|Pattern { request, plan }| {
        let values = Values::new(request);
        let answer = json!({ "steps": sketch_of(plan, &values)?, "name": plan.name });
        Some((values.shown, answer))
    });
    let mut all: Vec<_> = refusals.into_iter().chain(sketched).collect();
    // The model leans towards the last examples, so no kind may have them to itself.
    all.sort_by_key(|(request, _)| request.len() % 7);
    all.into_iter()
}

/// `None` for a plan with steps or branches that a sketch cannot say.
fn sketch_of(plan: &Plan, values: &Values<'_>) -> Option<String> {
    let mut words = Vec::new();
    for step in &plan.steps {
        match step.after.first().map(|after| after.rsplit('.').next()) {
            None => {}
            Some(Some("false")) => words.push(ELSE.into()),
            Some(Some("error")) => words.push(ON_ERROR.into()),
            Some(_) => return None,
        }
        let argument = |name: &str| step.args.get(name).map(text_of);
        match (step.op.as_str(), argument("url").and_then(|url| values.label(&url))) {
            ("set" | "form", _) => return None,
            (op, _) if op.starts_with("lmChat") => {}
            ("webhook", _) => words.push(format!("on {}", argument("method")?)),
            ("http", url) => words.push(format!("{} {}", argument("method")?, url?)),
            (op, Some(url)) => words.push(format!("{op} {url}")),
            (op, None) => words.push(op.into()),
        }
    }
    Some(words.join(", "))
}

fn orders(steps: &[String]) -> Vec<Vec<&str>> {
    let mut orders = vec![Vec::new()];
    for step in steps {
        let first = if steps.len() > MAX_REORDERED { orders[0].len() } else { 0 };
        let with_step = |order: Vec<_>| {
            (first..=order.len())
                .map(move |at| [&order[..at], &[step.as_str()], &order[at..]].concat())
        };
        orders = orders.into_iter().flat_map(with_step).collect();
    }
    orders
}
