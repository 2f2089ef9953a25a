//! A workflow as a JSON file, with placeholders for its secrets.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::preview;
use crate::agent::turn::Turn;
use crate::message::File;
use crate::store::WorkflowRecord;
use crate::workflow::Workflow;
use serde_json::json;

pub fn draft(turn: &mut Turn<'_>) -> Outcome {
    match turn.context.draft.as_ref().and_then(|draft| draft.workflow.as_ref()) {
        Some(workflow) => file(workflow),
        None => preview::present(turn),
    }
}

pub async fn deployed(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    Ok(file(&turn.services.deployer()?.workflow(turn.user, &record.id).await?))
}

fn file(workflow: &Workflow) -> Outcome {
    let words = workflow.name.split(|c: char| !c.is_ascii_alphanumeric());
    let stem = words.filter(|word| !word.is_empty()).take(8).collect::<Vec<_>>().join("-");
    let name = format!("{}.json", if stem.is_empty() { "workflow" } else { &stem }).to_lowercase();
    let mut outcome =
        Outcome::saying(phrase!("Here is {name} as JSON.", name = bold(&workflow.name)));
    outcome.files.push(File { name, content: format!("{:#}\n", json!(workflow)) });
    outcome.private()
}
