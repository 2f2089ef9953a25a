//! Starts an edit of a deployed workflow. From there on it is a draft like any other.

use super::{Acted, create};
use crate::agent::intent::{Intent, Target, Verb};
use crate::agent::outcome::{Outcome, Privacy};
use crate::agent::phrase::{bold, code, phrase};
use crate::agent::turn::Turn;
use crate::agent::{preview, status};
use crate::deploy::{Base, Deployed, Status};
use crate::draft::Draft;
use crate::message::ButtonStyle::{Plain, Primary};
use crate::message::shortened;
use crate::store::WorkflowRecord;
use crate::workflow::Workflow;

pub async fn start(turn: &mut Turn<'_>, record: &WorkflowRecord, request: &str) -> Acted {
    if turn.context.draft.as_ref().and_then(Draft::edited_id) == Some(&record.id) {
        return create::change(turn, None, request).await;
    }
    let base = turn.services.deployer()?.base(turn.user, &record.id).await?;
    let mut draft = Draft::editing(turn.message.chat, base);
    let request = draft.secrets.hide(request);
    begin(turn, draft, request).await
}

/// Makes it the draft, once `request` is carried out if there is one.
pub async fn begin(turn: &mut Turn<'_>, draft: Draft, request: String) -> Acted {
    let displaced =
        turn.context.draft.as_ref().filter(|pending| pending.edited_id() != draft.edited_id());
    let displaced = displaced.map(|it| (it.revision.clone(), shortened(it.title(), 80)));
    let outcome = if request.is_empty() {
        turn.context.draft = Some(draft.revised());
        preview::present(turn)
    } else {
        create::compose(turn, draft, request).await?
    };
    let revision = turn.context.draft.as_ref().map(|draft| &draft.revision);
    Ok(match displaced {
        Some((displaced, title)) if revision != Some(&displaced) => {
            outcome.after(phrase!("This takes the place of your draft {name}.", name = bold(title)))
        }
        _ => outcome,
    })
}

/// What stands in the way of applying an edit, other than its checks.
pub fn hold_back(turn: &mut Turn<'_>, draft: &Draft, publish: bool) -> Option<Outcome> {
    let why = match draft.base.as_ref()? {
        _ if draft.is_unchanged() => phrase!("The draft is not ready to be deployed."),
        base if base.is_on && !publish => {
            phrase!("It is on, so a change cannot be saved without taking effect.")
        }
        _ => return None,
    };
    Some(preview::present(turn).after(why))
}

pub fn applied(turn: &Turn<'_>, base: &Base, deployed: &Deployed, workflow: &Workflow) -> Outcome {
    let headline = match base.back_to {
        Some(number) => {
            phrase!("{name} is back as it was in version {number}.").with("number", number as usize)
        }
        None => phrase!("I changed {name}."),
    };
    let mut outcome = Outcome::saying(headline.with("name", bold(&deployed.name)));
    match deployed.status {
        Status::Off => outcome.say(phrase!("It is still off.")),
        Status::Published { first_run: Some(due) } => {
            let next = phrase!("Its next run is due {time} ({zone}).");
            outcome.say(status::timed(next, due, status::zone_of(turn, workflow)));
        }
        _ => {}
    }
    let before = turn.services.deployer().map(|deployer| deployer.addresses(&base.workflow));
    let before = before.unwrap_or_default();
    for address in deployed.addresses.iter().filter(|it| before.iter().all(|old| old.url != it.url))
    {
        outcome.privacy = Privacy::Details;
        outcome.say(phrase!("Its address: {url}", url = code(&address.url)));
    }
    outcome.section(phrase!("Worth knowing"), preview::problems(deployed.notes.iter()));
    if base.back_to.is_some() {
        return outcome;
    }
    let undo = Intent::Manage { verb: Verb::Undo, target: Target::Picked(base.id.clone()) };
    outcome.offering(Plain, phrase!("Undo"), undo)
}

/// The draft rests on a state that is gone, so it goes too.
pub fn overtaken(turn: &mut Turn<'_>, draft: &Draft, base: &Base) -> Outcome {
    turn.context.draft = None;
    turn.context.conversation.subject = Some(base.id.clone());
    let target = Target::Picked(base.id.clone());
    let again = match base.back_to {
        Some(_) => Intent::Manage { verb: Verb::Versions, target },
        None if !draft.evidence.is_empty() => Intent::Manage { verb: Verb::Fix, target },
        None => {
            // Placeholders would lose their values, so such a request is asked for again.
            let request = Some(draft.said.join("\n")).filter(|it| draft.secrets.scrub(it) == *it);
            Intent::Edit { target, request: request.unwrap_or_default() }
        }
    };
    Outcome::saying(phrase!(
        "Someone has changed {name} in n8n since I showed you this, so I changed nothing.",
        name = bold(&base.workflow.name),
    ))
    .offering(Primary, phrase!("Start again from there"), again)
}
