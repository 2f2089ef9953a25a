//! A workflow as a JSON file, with placeholders for its secrets.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::preview;
use crate::agent::turn::Turn;
use crate::draft::Draft;
use crate::message::File;
use crate::store::WorkflowRecord;
use crate::workflow::{Workflow, check};

pub fn draft(turn: &mut Turn<'_>) -> Outcome {
    let Some(draft @ Draft { workflow: Some(workflow), .. }) = &turn.context.draft else {
        return preview::present(turn);
    };
    if draft.open.is_some() || draft.has_errors() {
        return file(workflow);
    }
    let publish = check::can_publish(workflow, turn.services.catalog());
    preview::ask_to_deploy(file(workflow), draft, publish)
}

pub async fn deployed(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    Ok(file(&turn.services.deployer()?.workflow(turn.user, &record.id).await?))
}

fn file(workflow: &Workflow) -> Outcome {
    let mut outcome =
        Outcome::saying(phrase!("Here is {name} as JSON.", name = bold(&workflow.name)));
    outcome.files.push(File::of(workflow));
    outcome.private()
}
