//! Shows a draft: what it will do, or what we still need to know.

mod steps;

pub use steps::{Audience, moment, tell};

use super::intent::{Dropping, Intent};
use super::outcome::{Asking, Outcome};
use super::phrase::{Fact, bold, phrase};
use super::turn::Turn;
use crate::diagnostic::Diagnostic;
use crate::draft::{Draft, Open};
use crate::message::ButtonStyle::{Danger, Plain, Primary};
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
        (None, Some(workflow)) => {
            preview(turn, draft, workflow).offering(Plain, phrase!("Change"), change)
        }
        (None, None) => return no_draft(),
    };
    outcome.offering(Danger, phrase!("Cancel"), cancel)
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
    let mut outcome = Outcome::saying(phrase!("Draft: {name}", name = bold(&workflow.name)));
    let audience = Audience {
        // Whoever knows a webhook's address can call it.
        sees_addresses: !turn.message.chat.shared || turn.message.ephemeral,
        in_its_chat: draft.chat == turn.message.chat,
    };
    tell(&mut outcome, turn, workflow, audience);
    super::actions::team::outlook(&mut outcome, turn, workflow, &draft.secrets);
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

pub fn ask_to_deploy(mut outcome: Outcome, draft: &Draft, publish: bool) -> Outcome {
    let (question, label) = match publish {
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
