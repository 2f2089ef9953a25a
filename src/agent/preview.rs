//! Shows a draft: what it will do, or what we still need to know.

mod changes;
mod steps;
pub mod trial;

pub use changes::changes_in_words;
pub use steps::{Audience, moment, tell};

use super::intent::{Dropping, Intent};
use super::outcome::{Asking, Outcome, Privacy};
use super::phrase::{Fact, bold, phrase};
use super::turn::Turn;
use crate::deploy::Base;
use crate::diagnostic::Diagnostic;
use crate::draft::{Draft, Open};
use crate::message::ButtonStyle::{Danger, Plain, Primary};
use crate::plan::DELIVERY_PLACEHOLDER;
use crate::workflow::{Workflow, check};

const MOST_PROBLEMS: usize = 8;

pub fn present(turn: &mut Turn<'_>) -> Outcome {
    let Some(draft) = &turn.context.draft else { return no_draft() };
    turn.context.conversation.subject = None;
    let cancel = Intent::Cancel(Dropping::Revision(draft.revision.clone()));
    let change = Intent::Change { revision: Some(draft.revision.clone()), request: String::new() };
    let outcome = match (&draft.open, &draft.workflow) {
        (Some(Open::Questions { questions, .. }), _) => {
            let mut outcome = Outcome::saying(phrase!("I need to know a little more:"));
            questions.iter().for_each(|question| outcome.point(question.as_str()));
            outcome.offering(Plain, phrase!("Answer"), change).asking(Asking::Text)
        }
        (Some(Open::Timezone), _) => super::actions::timezone::question()
            .after(phrase!("This runs on a schedule, so I need your time zone. I ask only once.")),
        (None, Some(workflow)) if draft.is_unchanged() => {
            let question = phrase!("What should I change in {name}?", name = bold(&workflow.name));
            let mut outcome = Outcome::default();
            if draft.trial.is_some() {
                trial::tell(&mut outcome, draft.trial.as_ref(), &draft.tried_on);
                outcome.gap();
                outcome.privacy = Privacy::Private;
            }
            outcome.ending(question).offering(Plain, phrase!("Answer"), change).asking(Asking::Text)
        }
        (None, Some(workflow)) => {
            preview(turn, draft, workflow).offering(Plain, phrase!("Change"), change)
        }
        (None, None) => return no_draft(),
    };
    // A question about a deployed workflow may quote its steps or a run's data.
    let is_private = draft.is_foreign_to(turn.message.chat)
        || (draft.base.is_some() && matches!(draft.open, Some(Open::Questions { .. })));
    outcome.offering(Danger, phrase!("Cancel"), cancel).private_if(is_private)
}

pub fn no_draft() -> Outcome {
    Outcome::saying(phrase!(
        "There is no draft; one lasts 30 minutes. Tell me what you would like to automate."
    ))
}

pub fn problems<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>) -> Vec<Fact> {
    let all: Vec<_> = diagnostics.collect();
    let mut shown: Vec<Fact> =
        all.iter().take(MOST_PROBLEMS).map(|it| it.to_string().into()).collect();
    if all.len() > MOST_PROBLEMS {
        shown.push(phrase!("and {count} more", count = all.len() - MOST_PROBLEMS).into());
    }
    shown
}

fn preview(turn: &Turn<'_>, draft: &Draft, workflow: &Workflow) -> Outcome {
    let mut outcome = match &draft.base {
        Some(base) => of_edit(turn, draft, base, workflow),
        None => of_new(turn, draft, workflow),
    };
    trial::tell(&mut outcome, draft.trial.as_ref(), &draft.tried_on);
    outcome.section(phrase!("I assumed"), draft.assumptions.iter().map(String::as_str));
    outcome.section(phrase!("Ideas"), draft.suggestions.iter().map(String::as_str));
    outcome.section(
        phrase!("Worth knowing"),
        problems(draft.diagnostics.iter().filter(|it| !it.is_error())),
    );
    outcome.section(
        phrase!("Problems"),
        problems(draft.diagnostics.iter().filter(|it| it.is_error())),
    );
    outcome.gap();
    if draft.has_errors() {
        outcome.say(phrase!("It cannot be deployed like this. Tell me what to change."));
        return outcome;
    }
    ask_to_deploy(outcome, draft, check::can_publish(workflow, turn.services.catalog()))
}

fn of_new(turn: &Turn<'_>, draft: &Draft, workflow: &Workflow) -> Outcome {
    let mut outcome = Outcome::saying(phrase!("Draft: {name}", name = bold(&workflow.name)));
    let audience = Audience {
        // Whoever knows a webhook's address can call it.
        sees_addresses: !turn.message.chat.shared || turn.message.ephemeral,
        in_its_chat: draft.chat == turn.message.chat,
    };
    steps::tell_steps(&mut outcome, turn.services, workflow, audience);
    super::actions::team::outlook(&mut outcome, turn, draft, workflow);
    outcome
}

/// A deployed workflow's steps and its runs' data are for its owner alone.
fn of_edit(turn: &Turn<'_>, draft: &Draft, base: &Base, workflow: &Workflow) -> Outcome {
    let headline = match base.back_to {
        Some(number) => phrase!("Taking {name} back to version {number}", number = number as usize),
        None => phrase!("Change to {name}"),
    };
    let mut outcome = Outcome::saying(headline.with("name", bold(&base.workflow.name)));
    outcome.privacy = Privacy::Details;
    outcome.gap();
    let mut urls = base.workflow.nodes.iter().filter_map(|node| node.parameters.get("url"));
    let has_a_chat = base.back_to.is_some() || urls.any(|url| url == DELIVERY_PLACEHOLDER);
    let in_its_chat = !has_a_chat && !draft.chat.shared && draft.chat == turn.message.chat;
    let audience = Audience { sees_addresses: true, in_its_chat };
    changes::tell(&mut outcome, &base.workflow, workflow, turn.services.catalog(), audience);
    if base.has_unfinished {
        outcome.gap();
        outcome.say(phrase!(
            "n8n's editor holds changes that are not published. They stay there, and do not get \
             this change: publishing them later would undo it."
        ));
    }
    if base.back_to.is_some() && base.was_changed_in_n8n {
        outcome.gap();
        outcome.say(phrase!(
            "This also takes back what was changed in n8n. /versions will keep that."
        ));
    } else if base.was_changed_in_n8n && !base.is_on {
        outcome.gap();
        outcome.say(phrase!(
            "It was also changed in n8n's editor. Those changes are kept, finished or not, and \
             turning it on will publish them."
        ));
    }
    super::actions::team::outlook(&mut outcome, turn, draft, workflow);
    outcome
}

pub fn ask_to_deploy(mut outcome: Outcome, draft: &Draft, publish: bool) -> Outcome {
    let publish = publish || draft.base.is_some();
    let (question, label) = match publish {
        _ if draft.base.is_some() => {
            (phrase!("Shall I apply this? Say yes, or tell me what to change."), phrase!("Apply"))
        }
        true => (
            phrase!("Shall I deploy this draft? Say yes, or tell me what to change."),
            phrase!("Deploy"),
        ),
        false => (
            phrase!(
                "Nothing starts this draft by itself, so it would stay off. Shall I save it to n8n?"
            ),
            phrase!("Save"),
        ),
    };
    outcome.say(question);
    let deploy = Intent::Deploy { revision: Some(draft.revision.clone()), publish };
    outcome.offering(Primary, label, deploy).asking(Asking::Consent)
}
