//! Says how a deployed workflow stands, and no more than is known.

use super::intent::{Intent, Target, Verb};
use super::outcome::{Asking, Outcome, Privacy};
use super::phrase::{Fact, Phrase, bold, code, phrase};
use super::preview;
use super::providers::LastRun;
use super::turn::Turn;
use crate::deploy::{AddressKind, Deployed, Status};
use crate::message::ButtonStyle::Primary;
use crate::n8n::RunStatus;
use crate::store::{State, WorkflowRecord};
use crate::workflow::describe::Sample;
use crate::workflow::{Workflow, check};
use chrono::{DateTime, Utc};
use chrono_tz::Tz;

/// After a deploy, or turning a workflow on.
pub fn report(turn: &Turn<'_>, deployed: &Deployed, workflow: &Workflow) -> Outcome {
    let headline = match deployed.status {
        Status::Live => phrase!("{name} is live."),
        Status::Off => phrase!("{name} is saved in n8n, and is off."),
        Status::Published { first_run: None } => {
            phrase!("{name} is published. It has not run yet; /executions will show when it does.")
        }
        Status::Published { first_run: Some(due) } => {
            let published = phrase!("{name} is published. Its first run is due {time} ({zone}).");
            timed(published, due, zone_of(turn, workflow))
        }
    };
    let mut outcome = Outcome::saying(headline.with("name", bold(&deployed.name)));
    for address in &deployed.addresses {
        outcome.privacy = Privacy::Details;
        // As code, because an app's preview of a link would call it.
        outcome.say(phrase!("Its address: {url}", url = code(&address.url)));
        if address.kind == AddressKind::Webhook {
            outcome.say(phrase!("A call looks like this:"));
            outcome.code(
                "sh",
                Sample::of(workflow, &address.node).curl(&address.method, &address.url),
            );
        }
    }
    outcome.say(editor_link(deployed.editor_url.clone()));
    outcome.section(phrase!("Worth knowing"), preview::problems(deployed.notes.iter()));
    if deployed.status == Status::Off && check::can_publish(workflow, turn.services.catalog()) {
        return offer_to_turn_on(outcome, &deployed.id);
    }
    outcome
}

/// Fills in `{time}` and `{zone}`.
pub fn timed(phrase: Phrase, time: DateTime<Utc>, zone: Tz) -> Phrase {
    phrase.with("time", preview::moment(time.with_timezone(&zone))).with("zone", zone.name())
}

pub fn zone_of(turn: &Turn<'_>, workflow: &Workflow) -> Tz {
    let own = workflow.timezone().and_then(|zone| zone.parse().ok());
    own.or(turn.timezone()).unwrap_or(Tz::UTC)
}

pub fn offer_to_turn_on(outcome: Outcome, id: &str) -> Outcome {
    let intent = Intent::Manage { verb: Verb::Activate, target: Target::Agreed(id.to_owned()) };
    outcome
        .ending(phrase!("Shall I turn it on?"))
        .offering(Primary, phrase!("Turn on"), intent)
        .asking(Asking::Consent)
}

pub fn editor_link(url: String) -> Fact {
    Fact::Link(phrase!("Open it in n8n"), url)
}

pub fn line(record: &WorkflowRecord, last_run: Option<&LastRun>, zone: Tz) -> Fact {
    let state = match record.state {
        State::On => phrase!("{name}: switched on"),
        State::Off => phrase!("{name}: switched off"),
        State::Archived => phrase!("{name}: deleted"),
    };
    let state = state.with("name", bold(&record.name));
    let Some(run) = last_run else { return state.into() };
    phrase!("{state}; last run {time}, {result}", state = state, result = of_run(run.status))
        .with("time", preview::moment(run.at.with_timezone(&zone)))
        .into()
}

pub fn of_run(status: RunStatus) -> Fact {
    let (mark, word) = match status {
        RunStatus::Success => ("✅ ", phrase!("succeeded")),
        RunStatus::Error => ("❌ ", phrase!("failed")),
        RunStatus::Running => ("⏳ ", phrase!("running")),
        RunStatus::Waiting => ("⏸️ ", phrase!("waiting")),
        RunStatus::Canceled => ("⏹️ ", phrase!("stopped")),
        RunStatus::Unknown => ("❔ ", phrase!("unknown")),
    };
    Fact::Sequence(vec![mark.into(), word.into()])
}
