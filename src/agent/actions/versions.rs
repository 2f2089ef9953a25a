//! A workflow's versions, and going back to one.

use super::{Acted, edit, try_out};
use crate::agent::intent::{Followup, Intent};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Fact, bold, code, phrase};
use crate::agent::preview;
use crate::agent::turn::Turn;
use crate::draft::Draft;
use crate::message::ButtonStyle::Plain;
use crate::message::shortened;
use crate::store::WorkflowRecord;
use crate::store::upkeep::Origin;
use crate::workflow::diff::diff;
use chrono_tz::Tz;

const SHOWN: usize = 10;

pub async fn list(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    let notes = turn.services.deployer()?.versions(turn.user, &record.id).await?;
    let zone = turn.timezone().unwrap_or(Tz::UTC);
    let heading = phrase!("The versions of {name} ({zone}):", name = bold(&record.name));
    let mut outcome = Outcome::saying(heading.with("zone", zone.name()));
    for note in notes.iter().take(SHOWN) {
        let what: Fact = match note.origin {
            Origin::First => phrase!("the first").into(),
            Origin::Edit => code(shortened(&note.request, 100)),
            Origin::Editor => phrase!("changed in n8n's editor").into(),
            Origin::Undo => phrase!("back to an earlier version").into(),
        };
        let (number, time) = (note.number as usize, note.saved_at.with_timezone(&zone));
        let line = phrase!("{number}. {time}: {what}", number = number, what = what);
        outcome.say(line.with("time", preview::moment(time)));
        let step = Followup::GoBack { number: note.number };
        let label = phrase!("Back to {number}", number = number);
        outcome = outcome.offering(Plain, label, Intent::Follow { id: record.id.clone(), step });
    }
    Ok(outcome.private())
}

/// Without a number, to the version before the last edit. This only previews it.
pub async fn go_back(turn: &mut Turn<'_>, record: &WorkflowRecord, number: Option<u32>) -> Acted {
    let name = bold(&record.name);
    let earlier = turn.services.deployer()?.earlier(turn.user, &record.id, number).await?;
    let Some((base, workflow)) = earlier else {
        return Ok(Outcome::saying(phrase!("{name} has no earlier version.", name = name)));
    };
    if diff(&base.workflow, &workflow).is_empty() {
        return Ok(Outcome::saying(phrase!("{name} is like that already.", name = name)));
    }
    let mut draft = Draft { workflow: Some(workflow), ..Draft::editing(turn.message.chat, base) };
    try_out::test(turn, &mut draft).await?;
    edit::begin(turn, draft, String::new()).await
}
