//! Backs out: of a question, of the work in hand, of the draft or of the whole conversation.

use super::stale;
use crate::agent::conversation::Conversation;
use crate::agent::intent::{Dropping, Intent};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Phrase, bold, phrase};
use crate::agent::preview;
use crate::agent::turn::Turn;
use crate::draft::{Draft, Open};
use crate::message::ButtonStyle::{Danger, Plain};
use crate::message::{Content, shortened};

pub async fn run(turn: &mut Turn<'_>, dropping: Dropping) -> Outcome {
    let context = &turn.context;
    // This message has done its work already, by stopping the turn before it.
    if context.conversation.stopped_at.is_some_and(|at| context.received_at < at) {
        return Outcome::saying(phrase!("Nothing was changed."));
    }
    let Some(draft) = context.draft.clone() else {
        return match dropping {
            Dropping::Work | Dropping::Revision(_) => stale(),
            _ => Outcome::saying(phrase!("There is nothing to cancel.")),
        };
    };
    match dropping {
        Dropping::Work => stale(),
        Dropping::Revision(revision) if revision != draft.revision => stale(),
        Dropping::Inferred if !turn.trusts_routing().await => kept(&draft),
        _ if draft.is_unchanged() => discard(turn, draft, phrase!("Nothing was changed.")),
        _ if draft.workflow.is_some() && matches!(draft.open, Some(Open::Questions { .. })) => {
            turn.context.draft = Some(Draft { open: None, ..draft }.revised());
            preview::present(turn).after(phrase!("I dropped that change."))
        }
        _ => {
            let name = bold(shortened(draft.title(), 80));
            let said = match draft.base {
                Some(_) => phrase!("I dropped the change. {name} stays as it is.", name = name),
                None => phrase!("I dropped the draft {name}.", name = name),
            };
            let is_private = draft.is_foreign_to(turn.message.chat);
            discard(turn, draft, said).private_if(is_private)
        }
    }
}

fn discard(turn: &mut Turn<'_>, draft: Draft, said: Phrase) -> Outcome {
    turn.context.draft = draft.displaced.map(|displaced| *displaced);
    match turn.context.draft {
        Some(_) => preview::present(turn).after(said),
        None => Outcome::saying(said),
    }
}

pub fn decline(turn: &Turn<'_>) -> Outcome {
    let asked = turn.context.conversation.asked.as_ref().and_then(|asked| asked.first());
    let is_about_workflow = matches!(asked, Some(Intent::Manage { .. } | Intent::Follow { .. }))
        || matches!(turn.message.content, Content::Button { .. });
    match &turn.context.draft {
        Some(draft) if !is_about_workflow => kept(draft),
        _ => Outcome::saying(phrase!("Nothing was changed.")),
    }
}

pub fn reset(turn: &mut Turn<'_>) -> Outcome {
    turn.context.draft = None;
    turn.context.conversation = Conversation::default();
    Outcome::saying(phrase!(
        "I forgot the draft and our conversation. Your workflows are as they were."
    ))
}

/// A no may be to one detail, so the draft stays until it is cancelled.
fn kept(draft: &Draft) -> Outcome {
    let revision = draft.revision.clone();
    let change = Intent::Change { revision: Some(revision.clone()), request: String::new() };
    Outcome::saying(phrase!("I have not deployed it. Tell me what to change, or cancel the draft."))
        .offering(Plain, phrase!("Change"), change)
        .offering(Danger, phrase!("Cancel"), Intent::Cancel(Dropping::Revision(revision)))
}
