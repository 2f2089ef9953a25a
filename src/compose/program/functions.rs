//! The operations that a request names, as functions for a program to call.

use crate::catalog::{Catalog, Operation};
use crate::compose::Request;
use crate::compose::literals::{Kind, any_address, of_kind};
use crate::compose::staged::essential_arguments;
use crate::compose::values::Values;
use crate::plan::{Pattern, Plan, Step};
use crate::workflow::Node;
use crate::workflow::compile::{is_an_act, outputs};
use indexmap::IndexMap;

/// How many operations are offered to a request that names no service and no address.
const GUESSES: usize = 2;

pub struct Functions<'a> {
    all: Vec<Function<'a>>,
    /// Whether the request names them. Otherwise they are guesses.
    pub are_named: bool,
    pub has_ai: bool,
    /// The model and tools that follow an agent.
    pub sub_nodes: Vec<&'a str>,
    /// The fields of what they give.
    pub outputs: Vec<&'a str>,
}

pub struct Function<'a> {
    pub name: String,
    pub op: &'a str,
    pub parameters: Vec<&'a str>,
    pub is_trigger: bool,
}

impl<'a> Functions<'a> {
    pub fn new(catalog: &'a Catalog, operations: &[&'a Operation], request: &Request) -> Self {
        let words = request.words();
        // A header such as X-Zone does not name the service X.
        let headers = Values::new(&words).headers();
        let without_headers = headers.iter().fold(words.clone(), |text, it| text.replace(it, ""));
        let hits = catalog.recall(&without_headers, operations.len() + 4);
        let is_named = |it: &&Operation| {
            hits.iter().any(|hit| hit.named && hit.operation.type_name == it.type_name)
        };
        let (sub_nodes, others): (Vec<&Operation>, Vec<_>) = operations.iter().partition(|it| {
            outputs::supplied(&Node::new("", &it.type_name, it.version), catalog).is_some()
        });
        let has_ai = sub_nodes.iter().any(|it| it.id.starts_with("lmChat"));
        let mut offered: Vec<_> = others.iter().copied().filter(is_named).collect();
        let are_named = has_ai || !offered.is_empty();
        if !are_named && !any_address(&words) && !request.in_chat {
            offered.extend(others.into_iter().take(GUESSES));
        }
        let has_path = !of_kind(&words, Kind::Path).is_empty();
        let mut by_service: IndexMap<_, Vec<_>> = IndexMap::new();
        for operation in offered.into_iter().filter(|it| !(has_ai && it.node_id() == "openAi")) {
            by_service.entry(operation.node_id()).or_default().push(operation);
        }
        let all = by_service.values().flat_map(|recalled| of_service(catalog, recalled, &words));
        let mut all: Vec<_> = all.filter(|it| !(it.is_trigger && has_path)).collect();
        if request.in_chat && all.iter().all(|it| it.is_trigger) {
            let (name, parameters) = ("tellMe".into(), vec!["text"]);
            all.push(Function { name, op: "chat.send", parameters, is_trigger: false });
        }
        let outputs = all.iter().flat_map(|it| output_names(catalog, it.op)).collect();
        let sub_nodes = sub_nodes.iter().map(|it| it.id.as_str()).collect();
        Self { all, are_named, has_ai, sub_nodes, outputs }
    }

    pub fn all(&self) -> impl Iterator<Item = &Function<'a>> {
        self.all.iter()
    }

    pub fn named(&self, name: &str) -> Option<&Function<'a>> {
        self.all.iter().find(|function| function.name == name)
    }

    /// The services that the request names, and that a plan leaves out.
    pub fn unused(&self, plan: &Plan) -> impl Iterator<Item = &str> {
        let is_used = |op: &str| plan.steps.iter().any(|step| service(&step.op) == service(op));
        let ai = (self.has_ai && !is_used("agent")).then_some("ai");
        let named = self.all.iter().filter(move |it| {
            self.are_named && !it.is_trigger && it.op != "chat.send" && !is_used(it.op)
        });
        named.map(|it| it.name.as_str()).chain(ai)
    }

    /// The line that tells a model of them.
    pub fn signatures(&self) -> Option<String> {
        let signature = |it: &Function<'_>| match it.is_trigger {
            true => format!("{}({{ {} }}, handler)", it.name, it.parameters.join(", ")),
            false => format!("{}({{ {} }})", it.name, it.parameters.join(", ")),
        };
        let ai = self.has_ai.then(|| "ai(prompt)".to_owned());
        let all: Vec<_> = ai.into_iter().chain(self.all.iter().map(signature)).collect();
        (!all.is_empty()).then(|| format!("Use {}", all.join(", ")))
    }
}

impl Function<'_> {
    /// Whether the plan already does this function's job by the other operation on offer. A small
    /// model that is offered two calls both, the one that it means first.
    pub fn has_rival(&self, steps: &[Step]) -> bool {
        let acts = |op: &str| op.rsplit('.').next().is_some_and(is_an_act);
        let is_rival = |op: &str| op != self.op && service(op) == service(self.op) && acts(op);
        acts(self.op) && steps.iter().any(|step| is_rival(&step.op))
    }
}

/// A service's usual operation goes by its name, as in the examples. If the words point to a rarer
/// one, that is offered too.
fn of_service<'a>(
    catalog: &'a Catalog,
    recalled: &[&'a Operation],
    words: &str,
) -> Vec<Function<'a>> {
    let function = |operation: &'a Operation| {
        let node = operation.node_id();
        let is_trigger = catalog.node(&operation.type_name).is_some_and(|it| it.is_trigger());
        let name = match is_trigger {
            true => format!("on{}", capitalized(node.trim_end_matches("Trigger"))),
            false => node.into(),
        };
        let parameters = essential_arguments(catalog, &operation.id).into_iter();
        let parameters = parameters.map(|it| it.name.as_str()).collect();
        Function { name, op: &operation.id, parameters, is_trigger }
    };
    let lacks_ids = !words.contains('#') && of_kind(words, Kind::Id).len() < 2;
    let needs_ids = |operation: &'a Operation| {
        lacks_ids
            && function(operation).parameters.iter().filter(|it| it.ends_with("Id")).count() > 1
    };
    let Some(&best) = recalled.iter().min_by_key(|it| needs_ids(it)) else { return Vec::new() };
    let steps = Pattern::builtin().iter().flat_map(|pattern| &pattern.plan.steps);
    let mut usual = steps.flat_map(|step| catalog.operation(&step.op));
    let usual = usual.find(|it| it.type_name == best.type_name).unwrap_or(best);
    if usual == best || needs_ids(best) {
        return vec![function(usual)];
    }
    let mut parts = best.id.split('.');
    let service = parts.next().unwrap_or_default().to_owned();
    let name = parts.rev().fold(service, |name, part| name + &capitalized(part));
    vec![Function { name, ..function(best) }, function(usual)]
}

fn service(op: &str) -> &str {
    op.split('.').next().unwrap_or_default()
}

pub fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn output_names<'a>(catalog: &'a Catalog, op: &str) -> Vec<&'a str> {
    let output = catalog
        .operation(op)
        .and_then(|it| catalog.output_fields(&it.type_name, it.version, &it.selectors));
    let top = output.into_iter().flat_map(|it| it.fields.fields());
    let names = top.flat_map(|(name, shape)| shape.fields().map(|it| it.0).chain([name]));
    names.filter(|name| name.chars().all(|it| it.is_ascii_alphabetic() || it == '_')).collect()
}
