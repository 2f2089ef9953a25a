//! Removes a deleted workflow for good.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::turn::Turn;
use crate::store::WorkflowRecord;

pub async fn run(turn: &mut Turn<'_>, record: &WorkflowRecord) -> Acted {
    turn.services.deployer()?.erase(turn.user, &record.id).await?;
    turn.context.conversation.subject = None;
    Ok(Outcome::saying(phrase!("I erased {name} for good.", name = bold(&record.name))))
}
