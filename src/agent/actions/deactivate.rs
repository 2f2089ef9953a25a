//! Turns a deployed workflow off.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::turn::Turn;
use crate::store::WorkflowRecord;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    turn.services.deployer()?.unpublish(turn.user, &record.id).await?;
    Ok(Outcome::saying(phrase!("{name} is off.", name = bold(&record.name))))
}
