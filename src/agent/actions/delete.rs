//! Deleting archives a workflow, so that it can be restored.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::turn::Turn;
use crate::store::WorkflowRecord;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    turn.services.deployer()?.archive(turn.user, &record.id).await?;
    Ok(Outcome::saying(phrase!(
        "I deleted {name}. /restore brings it back, and /erase removes it for good.",
        name = bold(&record.name),
    )))
}
