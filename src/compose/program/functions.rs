//! The operations that a request names, as functions for a program to call.

use crate::catalog::{Catalog, Operation};
use crate::compose::Request;
use crate::compose::essentials::essential_arguments;
use crate::compose::literals::{Kind, any_address, of_kind};
use crate::compose::values::Values;
use crate::plan::{Pattern, Plan};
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
        let values = Values::new(&words);
        let without_headers =
            values.headers().iter().fold(words.clone(), |text, it| text.replace(it, ""));
        let hits = catalog.recall(&without_headers, operations.len() + 4);
        let is_named = |it: &&Operation| {
            hits.iter().any(|hit| hit.named && hit.operation.type_name == it.type_name)
        };
        let (sub_nodes, others): (Vec<&Operation>, Vec<_>) = operations.iter().partition(|it| {
            outputs::supplied(&Node::new("", &it.type_name, it.version), catalog).is_some()
        });
        let has_ai = sub_nodes.iter().any(|it| it.id.starts_with("lmChat"));
        let mut offered: Vec<_> = others.iter().copied().filter(is_named).collect();
        // With no mail service named, addresses and a word such as "email" mean SMTP.
        let mails = |it: &Operation| {
            ["mail", "Outlook", "sendGrid"].iter().any(|word| it.id.contains(word))
        };
        let addresses = of_kind(&words, Kind::Email).len();
        let is_about_mail = addresses > 1 || words.to_lowercase().contains("mail");
        let is_sample = values
            .json_values()
            .chain(values.query_examples())
            .any(|(_, value)| value.contains('@'));
        if addresses > 0 && is_about_mail && !is_sample && !offered.iter().any(|it| mails(it)) {
            offered.extend(catalog.operation("emailSend.send"));
        }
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

    /// Whether the request names services, and none of them gives data to work on.
    pub fn only_act(&self) -> bool {
        let acts = |it: &Function<'_>| it.op.rsplit('.').next().is_some_and(is_an_act);
        self.are_named && !self.has_ai && self.all.iter().all(acts)
    }

    /// The services that the request names, and that a plan leaves out.
    pub fn unused(&self, plan: &Plan) -> impl Iterator<Item = &str> {
        let is_used = |op: &str| plan.steps.iter().any(|step| step.op == op);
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

/// The one operation of a service that is offered. Offered two, a small model calls both.
fn of_service<'a>(
    catalog: &'a Catalog,
    recalled: &[&'a Operation],
    words: &str,
) -> Option<Function<'a>> {
    let parameters = |it: &Operation| -> Vec<&'a str> {
        essential_arguments(catalog, &it.id).into_iter().map(|it| it.name.as_str()).collect()
    };
    let lacks_ids = !words.contains('#') && of_kind(words, Kind::Id).len() < 2;
    let lacks_number = |parameter: &&str| {
        let (thing, words) = (parameter.strip_suffix("Number"), words.to_lowercase());
        let follows = |it: &str| it.trim_start().starts_with(|it: char| it.is_ascii_digit());
        thing.is_some_and(|it| !words.contains("number") && !words.split(it).skip(1).any(follows))
    };
    let needs_ids = |it: &Operation| {
        let wanted = parameters(it);
        let ids = wanted.iter().filter(|it| it.ends_with("Id")).count();
        lacks_ids && (ids > 1 || wanted.iter().any(lacks_number))
    };
    let has_no_id = !words.contains('#') && of_kind(words, Kind::Id).is_empty();
    let can_list = |it: &Operation| {
        it.id.ends_with(".getAll")
            && !(has_no_id && parameters(it).iter().any(|it| it.ends_with("Id")))
    };
    let best = *recalled.first()?;
    let steps = Pattern::builtin().iter().flat_map(|pattern| &pattern.plan.steps);
    let mut in_patterns = steps.flat_map(|step| catalog.operation(&step.op));
    let usual = in_patterns.find(|it| it.type_name == best.type_name);
    let resource = |it: &'a Operation| it.id.split('.').nth(1);
    // A word such as "channel" or "file" is too little to leave what the service is mostly used for.
    let is_plausible = |it: &&'a Operation| {
        usual.is_none_or(|usual| resource(usual) == resource(it))
            || can_list(it)
            || words_said(it, words) > 0
    };
    let plausible = recalled.iter().copied().filter(is_plausible).filter(|it| !needs_ids(it));
    let operation =
        plausible.rev().max_by_key(|it| words_said(it, words)).or(usual).unwrap_or(best);
    let node = operation.node_id();
    let is_trigger = catalog.node(&operation.type_name).is_some_and(|it| it.is_trigger());
    let name = match is_trigger {
        true => format!("on{}", capitalized(node.trim_end_matches("Trigger"))),
        false => node.into(),
    };
    Some(Function { name, op: &operation.id, parameters: parameters(operation), is_trigger })
}

/// How many words of an operation's verb, such as `createComment`, a request has. "Get" says nothing.
fn words_said(operation: &Operation, request: &str) -> usize {
    let verb = operation.id.rsplit('.').next().unwrap_or_default();
    let spaced = verb.chars().flat_map(|it| [it.is_uppercase().then_some(' '), Some(it)]).flatten();
    let (spaced, request) = (spaced.collect::<String>().to_lowercase(), request.to_lowercase());
    let is_said = |word: &str| request.split(|it: char| !it.is_alphabetic()).any(|it| it == word);
    let words: Vec<_> = spaced.split(' ').filter(|it| *it != "get").collect();
    match words.split_first() {
        Some((verb, [])) => is_said(verb).into(),
        Some((verb, rest)) if rest.iter().all(|it| is_said(it)) => {
            usize::from(is_said(verb)) + rest.len()
        }
        _ => 0,
    }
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
