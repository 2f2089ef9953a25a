//! Holds a workflow to the user's words: what they gave is used, and nothing is made up.

use super::Request;
use super::literals::{Kind as Literal, literals};
use super::values::Values;
use crate::catalog::{Catalog, Field, Kind};
use crate::diagnostic::Diagnostic;
use crate::plan::Plan;
use crate::workflow::compile::{id_in, text_of};
use crate::workflow::{Node, Workflow, strings};
use serde_json::json;
use std::cell::LazyCell;

pub const INVENTED: &str = "invented-value";
pub const UNUSED: &str = "unused-value";

/// Ids that services define, so that nobody needs to be asked for them.
const WELL_KNOWN_IDS: [&str; 6] = ["primary", "me", "public", "inbox", "root", "my drive"];

/// A path that the user did not choose becomes a random one.
pub fn drop_invented_paths(plan: &mut Plan, request: &Request) {
    let words = request.words().to_lowercase();
    for step in plan.steps.iter_mut().filter(|step| step.op == "webhook") {
        let path = step.args.get("path").map(text_of).unwrap_or_default().to_lowercase();
        let start = path.trim_start_matches('/').split(['?', '/']).next().unwrap_or_default();
        if !words.contains(start) {
            step.args.shift_remove("path");
        }
    }
}

/// The addresses and ids in a workflow that are not in `known`.
pub fn invented(workflow: &Workflow, catalog: &Catalog, known: &str) -> Vec<Diagnostic> {
    let known = known.to_lowercase();
    let is_known = |value: &str| known.contains(&value.to_lowercase());
    let mut found = Vec::new();
    for node in &workflow.nodes {
        let mut report = |value: &str, what: &str| {
            let message = format!("the user did not give the {what} `{value}`");
            found.push(Diagnostic::error(INVENTED, message).on(&node.name).offering([what]));
        };
        let texts = node.parameters.values().flat_map(strings);
        let addresses: Vec<_> = texts.flat_map(literals).collect();
        for &(kind, value) in &addresses {
            let host = value.split(['/', '?', '{']).nth(2).unwrap_or_default();
            match kind {
                Literal::Url if !is_known(host) => report(value, "web address"),
                Literal::Email if !is_known(value) => report(value, "email address"),
                _ => {}
            }
        }
        for (field, id) in ids(node, catalog) {
            let core = id.trim_start_matches("-100").trim_start_matches(['#', '@']);
            let is_address = addresses.iter().any(|it| it.1 == id && it.0 != Literal::Id);
            if !is_address && !is_known(core) && !WELL_KNOWN_IDS.contains(&&*id.to_lowercase()) {
                report(&id, &field.property.display_name);
            }
        }
    }
    found
}

fn ids<'a>(node: &'a Node, catalog: &'a Catalog) -> Vec<(Field<'a>, String)> {
    let definition = catalog.node(&node.type_name).and_then(|it| it.running(node.version()));
    let resolved = definition.map(|it| it.resolve(&node.parameters, node.version()));
    let id = |field: &Field<'a>| {
        let (property, name) = (field.property, &field.property.name);
        let is_id = property.kind == Kind::ResourceLocator
            || (property.choices.is_empty() && (name.ends_with("Id") || name.ends_with("ID")))
            || (property.kind == Kind::String && matches!(&**name, "to" | "from"));
        let value = text_of(field.value.get("value").unwrap_or(field.value));
        let is_chosen = field.given && !value.starts_with('=') && *field.value != property.default;
        (is_id && is_chosen && !name.starts_with("model")).then_some((*field, value))
    };
    resolved.iter().flat_map(|it| it.fields()).filter_map(id).collect()
}

/// The values in `words` that are in none of the workflows.
pub fn unused<'w>(words: &str, workflows: impl Iterator<Item = &'w Workflow>) -> Vec<Diagnostic> {
    let parts = |workflow: &Workflow| {
        let nodes = workflow.nodes.iter().map(|node| json!([node.name, node.parameters]));
        json!([workflow.name, nodes.collect::<Vec<_>>()])
    };
    let all = workflows.map(parts).collect::<serde_json::Value>();
    let text = all.to_string().to_lowercase();
    let has = |value: &str| text.contains(&value.to_lowercase());
    let gives_an_id = |link: &str| {
        let parameters = ["document", "repository", "channel", "base", "form", "id", "chat"];
        parameters.iter().filter_map(|name| id_in(link, name)).any(|id| has(&id))
    };
    let values = LazyCell::new(|| Values::new(words));
    let is_read = |field: &str| has(&format!("query.{field}"));
    let is_an_example =
        |value: &str| values.query_examples().any(|it| it.1 == value && is_read(it.0));
    let is_used = |(kind, value): &(Literal, &str)| match kind {
        Literal::Url => strings(&all).any(|it| stands_for(it, value)) || gives_an_id(value),
        Literal::Path => has(value.split('/').next().unwrap_or_default()),
        Literal::Email | Literal::Id => has(value) || is_an_example(value),
    };
    let unused: indexmap::IndexSet<_> =
        literals(words).filter(|it| !is_used(it)).map(|it| it.1).collect();
    let report = |value| {
        Diagnostic::error(UNUSED, format!("the request has `{value}`, but no step uses it"))
    };
    unused.into_iter().map(report).collect()
}

/// Whether a text holds the URL, perhaps with its query or its varying parts computed.
fn stands_for(text: &str, url: &str) -> bool {
    let address = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let Some((start, rest)) = text.trim_start_matches('=').split_once("{{") else {
        return text.split(['?', '#']).next().is_some_and(|it| it.trim_end_matches('/') == address)
            || text.split_whitespace().any(|word| word.trim_matches(['"', '.', ',']) == url)
            || text.contains(&format!("{url}\""));
    };
    let end = rest.rsplit("}}").next().unwrap_or_default().split('?').next().unwrap_or_default();
    let start = start.split('?').next().unwrap_or_default();
    (start.len() > "https://".len()
        && address.starts_with(start.trim_end_matches('/'))
        && address.ends_with(end))
        || text.contains(url)
}
