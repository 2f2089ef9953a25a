//! What a deployed workflow does, as n8n has it now.

use super::Acted;
use crate::agent::intent::{Intent, Target, Verb};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::preview::{self, Audience};
use crate::agent::status;
use crate::agent::turn::Turn;
use crate::message::ButtonStyle::Plain;
use crate::store::{State, WorkflowRecord};
use chrono_tz::Tz;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    let deployer = turn.services.deployer()?;
    let workflow = deployer.workflow(turn.user, &record.id).await?;
    let last_run = turn.context.last_runs.get(&record.id);
    let mut outcome =
        Outcome::saying(status::line(record, last_run, turn.timezone().unwrap_or(Tz::UTC)));
    preview::tell(
        &mut outcome,
        turn.services,
        &workflow,
        Audience { sees_addresses: true, in_its_chat: false },
    );
    outcome.gap();
    outcome.say(status::editor_link(deployer.n8n.editor_url(&record.id)));
    if turn.services.store.is_muted(&record.id).await? {
        outcome.say(phrase!("It is muted, so I do not tell you when it fails. /unmute ends that."));
    }
    let switch = match record.state {
        State::On => (phrase!("Turn off"), Verb::Deactivate),
        State::Off => (phrase!("Turn on"), Verb::Activate),
        State::Archived => (phrase!("Restore"), Verb::Restore),
    };
    for (label, verb) in
        [switch, (phrase!("Last runs"), Verb::Executions), (phrase!("Export"), Verb::Export)]
    {
        let target = Target::Picked(record.id.clone());
        outcome = outcome.offering(Plain, label, Intent::Manage { verb, target });
    }
    if record.state != State::Archived {
        let edit =
            Intent::Edit { target: Target::Picked(record.id.clone()), request: String::new() };
        outcome = outcome.offering(Plain, phrase!("Change"), edit);
    }
    Ok(outcome.private())
}
