//! Brings a deleted workflow back.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::status;
use crate::agent::turn::Turn;
use crate::store::WorkflowRecord;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    turn.services.deployer()?.restore(turn.user, &record.id).await?;
    let outcome =
        Outcome::saying(phrase!("{name} is back, and is off.", name = bold(&record.name)));
    Ok(status::offer_to_turn_on(outcome, &record.id))
}
