//! A workflow's steps in one line, such as `webhook, if, POST https://…, else, respond`.

use super::{any_of, escaped};
use crate::catalog::{Catalog, Operation};
use crate::compose::literals::{Kind, of_kind};
use crate::compose::{Pattern, Request};
use crate::plan::{Args, Plan, Step};
use crate::workflow::Node;
use crate::workflow::compile::{outputs, text_of};
use serde_json::json;

pub const UNCLEAR: &str = "unclear";
pub const IMPOSSIBLE: &str = "impossible";
const ELSE: &str = "else";
const ON_ERROR: &str = "on error";
const METHODS: &str = "(GET|POST|PUT|PATCH|DELETE)";
/// With more, trying every order would make the grammar huge, so they keep the request's.
const MAX_REORDERED: usize = 3;

pub struct Sketch(Vec<String>);

/// The steps that a request could need.
pub struct Vocabulary<'a> {
    has_path: bool,
    urls: Vec<String>,
    triggers: Vec<&'a str>,
    /// The operations of services that the request names, which must each be used.
    named: Vec<&'a str>,
    optional: Vec<&'a str>,
    sub_nodes: Vec<&'a str>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(catalog: &'a Catalog, operations: &[&'a Operation], request: &Request) -> Self {
        let words = request.words();
        let named_types: Vec<_> = catalog
            .recall(&words, operations.len() + 4)
            .into_iter()
            .filter(|hit| hit.named)
            .collect();
        let mut vocabulary = Self {
            has_path: !of_kind(&words, Kind::Path).is_empty(),
            urls: of_kind(&words, Kind::Url).into_iter().map(str::to_owned).collect(),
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
        let calls = self.urls.iter().map(|url| format!("{fetch} {}", escaped(url)));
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
            let glue = ["if", ELSE, ON_ERROR, "filter", "split", "dedupe", "collect"];
            let free =
                format!("(, {}){{0,4}}", any_of(glue.into_iter().chain(acts.iter().copied())));
            let end = if acts.is_empty() {
                String::new()
            } else {
                format!("({free}, {})", any_of(&acts))
            };
            let orders = orders(&required).into_iter().map(|order| {
                order.iter().map(|step| format!("{free}, {step}")).collect::<String>()
            });
            match required.is_empty() {
                true => format!("{trigger}{end}"),
                false if end.is_empty() => format!("{trigger}{}", any_of(orders)),
                false => format!("{trigger}{}{end}?", any_of(orders)),
            }
        };
        let mut lines = vec![line("webhook", true)];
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
    pub fn steps(&self, sketch: &Sketch) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        let mut open_conditions = Vec::new();
        let mut after = Vec::new();
        for word in &sketch.0 {
            let (op, args) = match word.split_once(' ') {
                _ if word == ELSE => {
                    after = open_conditions
                        .pop()
                        .map(|name| format!("{name}.false"))
                        .into_iter()
                        .collect();
                    continue;
                }
                _ if word == ON_ERROR => {
                    let risky = steps
                        .iter_mut()
                        .skip(1)
                        .rfind(|step| step.op == "http" || step.op.contains('.'));
                    if let Some(step) = risky {
                        step.name = if step.name.is_empty() {
                            format!("Try {}", open_conditions.len() + 1)
                        } else {
                            step.name.clone()
                        };
                        after = vec![format!("{}.error", step.name)];
                    }
                    continue;
                }
                Some((method, url)) if method.chars().all(char::is_uppercase) => {
                    ("http", json!({ "method": method, "url": url }))
                }
                Some((op, url)) => (op, json!({ "url": url })),
                None => (word.as_str(), json!({})),
            };
            let args: Args = args.as_object().cloned().unwrap_or_default();
            let mut step =
                Step { op: op.into(), args, after: std::mem::take(&mut after), ..Step::default() };
            if op == "if" {
                step.name =
                    format!("Check {}", steps.iter().filter(|it| it.op == "if").count() + 1);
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

impl Sketch {
    pub fn parse(line: &str) -> Self {
        Self(line.split(", ").map(str::to_owned).collect())
    }

    /// `None` for a plan with branches that a sketch cannot say.
    fn of(plan: &Plan) -> Option<Self> {
        let mut words = Vec::new();
        for step in &plan.steps {
            match step.after.first().map(|after| after.rsplit('.').next()) {
                None => {}
                Some(Some("false")) => words.push(ELSE.into()),
                Some(Some("error")) => words.push(ON_ERROR.into()),
                Some(_) => return None,
            }
            let argument = |name: &str| step.args.get(name).map(text_of);
            match (step.op.as_str(), argument("url")) {
                ("set" | "form", _) => return None,
                (op, _) if op.starts_with("lmChat") || op.starts_with("tool") => {}
                ("http", Some(url)) => words.push(format!("{} {url}", argument("method")?)),
                (op, Some(url)) => words.push(format!("{op} {url}")),
                (op, None) => words.push(op.into()),
            }
        }
        Some(Self(words))
    }

    /// The patterns, those with the likest steps first.
    pub fn nearest_patterns(&self) -> Vec<&'static Pattern> {
        let kinds = |sketch: &Self| -> Vec<String> {
            sketch
                .0
                .iter()
                .map(|word| word.split(' ').next().unwrap_or_default().to_owned())
                .collect()
        };
        let own = kinds(self);
        let sketched =
            Pattern::builtin().iter().filter_map(|it| Some((it, kinds(&Self::of(&it.plan)?))));
        let mut left: Vec<_> = sketched.collect();
        left.sort_by_cached_key(|(_, other)| strsim::generic_levenshtein(&own, other));
        // Every kind of step should be shown once before any is shown twice.
        let mut chosen: Vec<(&Pattern, Vec<String>)> = left.drain(..1).collect();
        for kind in &own {
            let is_shown = chosen.iter().any(|(_, other)| other.contains(kind));
            if let Some(at) = left.iter().position(|(_, other)| !is_shown && other.contains(kind)) {
                chosen.push(left.remove(at));
            }
        }
        chosen.into_iter().chain(left).map(|(pattern, _)| pattern).collect()
    }
}

/// Requests with their sketches. They are the same every time, so that a server can cache them.
pub fn examples() -> impl Iterator<Item = (String, String)> {
    let refusals =
        [("Automate my stuff please.", UNCLEAR), ("Walk my dog when it barks.", IMPOSSIBLE)];
    let sketched = Pattern::builtin().iter().filter_map(|pattern| {
        // A sketch has a URL as the request wrote it.
        let mut urls = of_kind(&pattern.request, Kind::Url).into_iter();
        let words =
            Sketch::of(&pattern.plan)?.0.into_iter().map(|word| match word.split_once(" http") {
                Some((verb, _)) => format!("{verb} {}", urls.next().unwrap_or_default()),
                None => word,
            });
        Some((pattern.request.clone(), words.collect::<Vec<_>>().join(", ")))
    });
    let mut all: Vec<_> =
        refusals.map(|(request, line)| (request.to_owned(), line.to_owned())).into();
    all.extend(sketched);
    // The model leans towards the last examples, so no kind may have them to itself.
    all.sort_by_key(|(request, _)| request.len() % 7);
    all.into_iter()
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
