//! The operations that a request names, as functions for a program to call.

use crate::catalog::{Catalog, Operation};
use crate::compose::Request;
use crate::compose::literals::{Kind, any_address, of_kind};
use crate::compose::staged::essential_arguments;
use crate::plan::Plan;
use crate::workflow::Node;
use crate::workflow::compile::outputs;

/// How many operations are offered to a request that names no service and no address.
const GUESSES: usize = 2;

pub struct Functions<'a> {
    all: Vec<Function<'a>>,
    are_named: bool,
    /// The model and tools that follow an agent.
    pub sub_nodes: Vec<&'a str>,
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
        let hits = catalog.recall(&words, operations.len() + 4);
        let is_named = |it: &&Operation| {
            hits.iter().any(|hit| hit.named && hit.operation.type_name == it.type_name)
        };
        let (sub_nodes, others): (Vec<&Operation>, Vec<_>) = operations.iter().partition(|it| {
            outputs::supplied(&Node::new("", &it.type_name, it.version), catalog).is_some()
        });
        let mut offered: Vec<_> = others.iter().copied().filter(is_named).collect();
        let are_named = !offered.is_empty();
        if !are_named && !any_address(&words) && !request.in_chat {
            offered.extend(others.into_iter().take(GUESSES));
        }
        let function = |operation: &&'a Operation| {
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
        let mut candidates: Vec<_> = offered.iter().map(function).collect();
        // Of a service's operations, one that needs no id comes first when the request has none.
        let lacks_ids = of_kind(&words, Kind::Id).is_empty() && !words.contains('#');
        candidates.sort_by_key(|it| {
            lacks_ids && it.parameters.iter().filter(|it| it.ends_with("Id")).count() > 1
        });
        let has_path = !of_kind(&words, Kind::Path).is_empty();
        let mut functions = Self {
            sub_nodes: sub_nodes.iter().map(|it| it.id.as_str()).collect(),
            are_named,
            all: Vec::new(),
        };
        for candidate in candidates.into_iter().filter(|it| !(it.is_trigger && has_path)) {
            let is_the_agent = !sub_nodes.is_empty() && candidate.name == "openAi";
            if functions.named(&candidate.name).is_none() && !is_the_agent {
                functions.all.push(candidate);
            }
        }
        if request.in_chat && functions.all.iter().all(|it| it.is_trigger) {
            let (name, parameters) = ("tellMe".into(), vec!["text"]);
            functions.all.push(Function { name, op: "chat.send", parameters, is_trigger: false });
        }
        functions
    }

    pub fn named(&self, name: &str) -> Option<&Function<'a>> {
        self.all.iter().find(|function| function.name == name)
    }

    /// The services that the request names, and that a plan leaves out.
    pub fn unused(&self, plan: &Plan) -> impl Iterator<Item = &str> {
        let is_used = |it: &&Function<'_>| plan.steps.iter().any(|step| step.op == it.op);
        let uses_none = !self.all.iter().any(|it| is_used(&it));
        let named = self.all.iter().filter(move |it| {
            uses_none && self.are_named && !it.is_trigger && it.op != "chat.send"
        });
        named.map(|it| it.name.as_str())
    }

    /// The line that tells a model of them.
    pub fn signatures(&self) -> Option<String> {
        let signature = |it: &Function<'_>| match it.is_trigger {
            true => format!("{}({{ {} }}, handler)", it.name, it.parameters.join(", ")),
            false => format!("{}({{ {} }})", it.name, it.parameters.join(", ")),
        };
        let ai = (!self.sub_nodes.is_empty()).then(|| "ai(prompt)".to_owned());
        let all: Vec<_> = self.all.iter().map(signature).chain(ai).collect();
        (!all.is_empty()).then(|| format!("Use {}", all.join(", ")))
    }
}

pub fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
