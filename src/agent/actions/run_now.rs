//! Runs a workflow once, out of turn and for real.

use super::{Acted, executions};
use crate::agent::intent::{Intent, Target};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, phrase};
use crate::agent::turn::Turn;
use crate::deploy::NotRunnable;
use crate::message::ButtonStyle::Plain;
use crate::store::{StoreError, WorkflowRecord};
use std::time::Duration;

/// Longer than a daemon is likely to be down with a message in its inbox.
const RUNS_REMEMBERED: Duration = Duration::from_hours(7 * 24);

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    if let Some(outcome) = if_begun_before(turn, record).await? {
        return Ok(outcome);
    }
    turn.progress()(phrase!("Running it…"));
    let why = match turn.services.deployer()?.run_now(turn.user, &record.id).await? {
        Ok(run) => return Ok(executions::ended(record, &run)),
        Err(NotRunnable::NeedsAnEvent) => phrase!(
            "{name} works on the data of the call or event that starts it, so I cannot start it \
             myself. /show tells what does."
        ),
        Err(NotRunnable::Waits) => {
            phrase!("{name} waits part of the way through, so I cannot run it out of turn.")
        }
        Err(NotRunnable::Remembers) => {
            phrase!("{name} remembers its earlier runs, and a run out of turn would repeat them.")
        }
    };
    let target = Some(Target::Picked(record.id.clone()));
    let trial = Intent::Try { target, sample: String::new() };
    let outcome = Outcome::saying(why.with("name", bold(&record.name)));
    Ok(outcome.offering(Plain, phrase!("Try it without effects"), trial))
}

/// A turn that was cut off is taken again, but what a run did cannot be undone or told.
pub async fn if_begun_before(
    turn: &Turn<'_>,
    record: &WorkflowRecord,
) -> Result<Option<Outcome>, StoreError> {
    let key = format!("ran:{}:{}", turn.user, turn.message.id);
    let is_first = turn.services.store.first_sight(&key, RUNS_REMEMBERED).await?;
    Ok((!is_first).then(|| {
        Outcome::saying(phrase!(
            "I was cut off while I ran {name}, and cannot tell how far it got. I have not started \
             it again: look at what it did, and ask me if it should run once more.",
            name = bold(&record.name),
        ))
    }))
}
