//! Turns a deployed workflow on.

use super::{Acted, ask_to_confirm};
use crate::agent::intent::{Certainty, Target, Verb};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::status;
use crate::agent::turn::Turn;
use crate::store::WorkflowRecord;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord, certainty: Certainty) -> Acted {
    let deployer = turn.services.deployer()?;
    let base = deployer.base(turn.user, &record.id).await?;
    if base.was_changed_in_n8n && !base.is_on && certainty < Certainty::Warned {
        return Ok(warning(record));
    }
    let deployed = deployer.publish(turn.user, &record.id).await?;
    Ok(status::report(turn, &deployed, &base.workflow))
}

pub fn warning(record: &WorkflowRecord) -> Outcome {
    ask_to_confirm(Verb::Activate, record, Target::Warned(record.id.clone())).after(phrase!(
        "It was changed in n8n's editor, and turning it on publishes those changes."
    ))
}
