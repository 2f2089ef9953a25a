//! Chooses the operations that a model is told about, and writes what it reads.

use super::card::card;
use super::{Composer, Request, outline};
use crate::catalog::{Catalog, Operation};
use crate::llm::{Budget, LlmError, Prompt, Role, Schema};
use crate::workflow::Workflow;
use crate::workflow::compile::{Block, operation_of};
use serde::Deserialize;
use serde_json::json;

const MAX_CARDS: usize = 7;
/// The characters that all cards share. Read tokens are a cost on every request.
const CARDS_CHARS: usize = 1900;

/// The Markdown that a model would be given for a request.
pub fn context(catalog: &Catalog, request: &Request) -> String {
    let instructions = include_str!("../../prompts/plan.md")
        .replace("{steps}", include_str!("../../prompts/steps.md"));
    let briefing = briefing(catalog, &operations(catalog, &request.words()), request, None);
    format!("# Instructions\n\n{instructions}\n# This request\n\n{briefing}\n")
}

impl<'a> Composer<'a> {
    pub(super) async fn recall(
        &self,
        request: &Request,
        budget: &mut Budget,
    ) -> Result<Vec<&'a Operation>, LlmError> {
        #[derive(Deserialize)]
        struct Keywords {
            keywords: Vec<String>,
        }
        let words = request.words();
        if !self.catalog.recall(&words, MAX_CARDS).is_empty()
            || super::literals::any_address(&words)
        {
            return Ok(operations(self.catalog, &words));
        }
        let list = json!({ "type": "array", "items": { "type": "string" }, "maxItems": 5 });
        let json = json!({
            "type": "object", "properties": { "keywords": list },
            "required": ["keywords"], "additionalProperties": false,
        });
        let schema = Some(Schema { name: "keywords".into(), json, strict: true });
        let instructions = include_str!("../../prompts/keywords.md");
        let prompt = Prompt { schema, ..Prompt::new(Role::Small, instructions, words) };
        let answer: Keywords = self.model.ask_json(&prompt, budget).await?;
        let hits = answer.keywords.iter().flat_map(|keyword| self.catalog.search(keyword, 2));
        let mut found: Vec<_> = hits.map(|hit| hit.operation).filter(|it| !is_block(it)).collect();
        found.dedup();
        found.truncate(MAX_CARDS);
        Ok(found)
    }
}

/// The operations that a change names, then those of the workflow's own steps.
pub fn for_change<'c>(
    catalog: &'c Catalog,
    request: &Request,
    workflow: &Workflow,
) -> Vec<&'c Operation> {
    let mut found = operations(catalog, &request.text);
    let steps = outline::by_relevance(workflow, &request.text).into_iter();
    for operation in
        steps.filter(|node| Block::of(node).is_none()).flat_map(|node| operation_of(node, catalog))
    {
        if found.len() < MAX_CARDS && !found.contains(&operation) {
            found.push(operation);
        }
    }
    found
}

fn operations<'c>(catalog: &'c Catalog, words: &str) -> Vec<&'c Operation> {
    let hits = catalog.recall(words, MAX_CARDS).into_iter().map(|hit| hit.operation);
    hits.filter(|operation| !is_block(operation)).collect()
}

/// The building blocks are always on offer, so they need no card.
fn is_block(operation: &Operation) -> bool {
    Block::all().iter().any(|block| block.type_name == operation.type_name)
}

pub fn briefing(
    catalog: &Catalog,
    operations: &[&Operation],
    request: &Request,
    workflow: Option<&Workflow>,
) -> String {
    let words = request.words();
    let room = CARDS_CHARS / operations.len().max(2);
    let mut cards: Vec<_> = operations.iter().map(|it| card(catalog, it, &words, room)).collect();
    if request.in_chat {
        cards.push(
            r#"chat.send(text*) posts in the chat where the user is asking ("me", "here")"#.into(),
        );
    }
    let mut sections = Vec::new();
    if !cards.is_empty() {
        sections.push(format!("Cards:\n{}", cards.join("\n")));
    }
    sections.extend(workflow.map(|it| outline::outline(it, catalog, &request.text)));
    if !request.evidence.is_empty() {
        let warning = include_str!("../../prompts/evidence.md");
        sections.push(format!("{warning}{}", json!(request.evidence)));
    }
    sections.push(said(request));
    sections.join("\n\n")
}

/// The user's words, with the questions that they have answered.
pub fn said(request: &Request) -> String {
    let earlier = request.earlier.iter().map(|text| format!("Earlier: {text}"));
    let answers = request
        .answered
        .iter()
        .map(|(asked, answer)| format!("You asked: {asked}\nAnswer: {answer}"));
    let lines: Vec<_> =
        earlier.chain([format!("Request: {}", request.text)]).chain(answers).collect();
    lines.join("\n")
}
