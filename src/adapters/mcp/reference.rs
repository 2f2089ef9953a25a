//! The tools that tell a model what it can build with.

use super::{Answer, Arguments, Failure, Server};
use crate::catalog::{Catalog, Hit, NodeType, Operation};
use crate::compose::{self, MAX_REQUEST_CHARS, Request};
use crate::memory::{Memory, Status};
use crate::message::shortened;
use crate::redact::Secrets;
use crate::workflow::compile::Block;
use serde_json::{Value, json};

const USUAL_HITS: usize = 8;
const MOST_HITS: usize = 50;
const CARD_CHARS: usize = 1500;
const NEAREST_PATTERNS: usize = 4;
const MOST_PATTERNS: usize = 100;

pub fn search(catalog: &Catalog, mut arguments: Arguments) -> Answer {
    let query = query(arguments.required("query")?)?;
    let limit = arguments.optional("limit")?.unwrap_or(USUAL_HITS).min(MOST_HITS);
    let row = |Hit { operation, score, .. }: Hit<'_>| {
        let score = (f64::from(score) * 100.0).round() / 100.0;
        let (op, n8n_type) = (op(operation), &operation.type_name);
        json!({ "op": op, "n8nType": n8n_type, "does": operation.label, "score": score })
    };
    Ok(catalog.search(&query, limit).into_iter().map(row).collect::<Value>().to_string())
}

pub fn details(catalog: &Catalog, mut arguments: Arguments) -> Answer {
    let name: String = arguments.required("n8nType")?;
    let name = Block::named(name.trim()).map_or(name.trim(), |block| block.type_name);
    let operation = catalog.operation(name);
    let node = node_type(operation.map_or(name, |it| &it.type_name), catalog)?;
    if arguments.flag("full")? {
        return Ok(json!(node.latest().1).to_string());
    }
    let operation = operation.or(node.default_operation()).ok_or_else(|| {
        format!("n8n no longer offers `{name}` for new workflows; search_n8n_nodes finds another")
    })?;
    let mut lines = vec![format!("{} ({}): {}", node.display_name(), node.name(), operation.label)];
    let card = compose::card(catalog, operation, "", CARD_CHARS);
    match block_in_words(op(operation)) {
        Some(block) => lines.extend([block.to_owned(), format!("n8n's own parameters: {card}")]),
        None => lines.push(card),
    }
    let others = node.operations().iter().filter(|other| other.id != operation.id);
    let others: Vec<_> = others.map(|other| other.id.as_str()).collect();
    lines.extend((!others.is_empty()).then(|| format!("Other operations: {}", others.join(" "))));
    Ok(lines.join("\n"))
}

impl Server {
    pub(super) async fn patterns(&self, mut arguments: Arguments) -> Answer {
        let asked = arguments.optional::<String>("query")?.filter(|it| !it.trim().is_empty());
        let asked = asked.map(query).transpose()?.unwrap_or_default();
        let mut patterns = Memory::of(&self.services).patterns(Some(self.user), &asked).await?;
        patterns.retain(|pattern| pattern.status != Status::Retired);
        let rows: Value = match asked.is_empty() {
            true => patterns.into_iter().take(MOST_PATTERNS).map(|it| it.request).collect(),
            false => (patterns.iter().take(NEAREST_PATTERNS))
                .map(|it| json!({ "request": it.request, "status": it.status, "plan": it.plan }))
                .collect(),
        };
        Ok(rows.to_string())
    }

    pub(super) async fn context(&self, mut arguments: Arguments) -> Answer {
        let request = Request::new(Secrets::default().hide(&query(arguments.required("query")?)?));
        let catalog = self.services.catalog();
        let hits = catalog.recall(&request.text, USUAL_HITS);
        let operations: Vec<_> = hits.iter().map(|hit| hit.operation.id.as_str()).collect();
        let recalled =
            Memory::of(&self.services).recall(self.user, &request.text, &operations).await;
        let context = compose::context(catalog, &request);
        Ok(format!(
            "{context}\n{recalled}\nGive the plan's name and steps to compose_workflow, and put any question to \
             the user yourself. get_node_details gives any other card."
        ))
    }
}

/// By its full name or its short one.
pub fn node_type<'c>(name: &str, catalog: &'c Catalog) -> Result<&'c NodeType, Failure> {
    let by_short_name = || catalog.node(&catalog.operation(name)?.type_name);
    catalog.node(name).or_else(|| by_short_name().filter(|_| !name.contains('.'))).ok_or_else(
        || {
            let name = shortened(name, 100);
            let words = name.trim_start_matches(crate::catalog::BASE_PACKAGE).replace('.', " ");
            let near = catalog.search(&words, 4).into_iter().map(|Hit { operation, .. }| {
                format!(" Near it: {} ({}).", operation.type_name, operation.id)
            });
            let near: String = near.collect();
            format!("there is no node `{name}`; search_n8n_nodes finds one by its job.{near}")
                .into()
        },
    )
}

fn query(text: String) -> Result<String, Failure> {
    match text.trim().chars().count() {
        0 => Err("`query` is empty: name a service or a job".into()),
        1..=MAX_REQUEST_CHARS => Ok(text),
        _ => Err(format!("`query` may be {MAX_REQUEST_CHARS} characters at most").into()),
    }
}

/// What a plan calls an operation.
fn op(operation: &Operation) -> &str {
    let block = Block::all().iter().find(|block| block.type_name == operation.type_name);
    block.map_or(&operation.id, |block| block.op)
}

/// The line of the plan language that explains a building block.
fn block_in_words(op: &str) -> Option<&'static str> {
    let (opening, lines) = (format!("{op}("), include_str!("../../../prompts/steps.md").lines());
    let mut lines = lines.filter(|_| Block::named(op).is_some());
    lines.find(|line| line.starts_with(&opening) || line.contains(&format!(") {opening}")))
}
