//! What the bot can do. An action returns an outcome; it sends nothing and calls no other action.

mod activate;
mod admit;
mod cancel;
mod create;
mod deactivate;
mod delete;
mod deploy;
mod edit;
mod erase;
mod executions;
mod export;
mod help;
mod import;
mod language;
mod list;
mod restore;
mod run_now;
mod show;
pub(super) mod team;
pub(super) mod timezone;
mod trouble;
mod try_out;
mod versions;
mod web;

pub use create::PROGRESS_FRAMES;

use super::find::{self, Found};
use super::intent::{Certainty, Followup, Intent, Target, Verb};
use super::outcome::{Asking, Outcome};
use super::phrase::{Phrase, bold, phrase};
use super::turn::Turn;
use super::{Failure, preview, status};
use crate::deploy::DeployError;
use crate::message::ButtonStyle::{Danger, Plain, Primary};
use crate::store::{State, WorkflowRecord};
use crate::watch;

type Acted = Result<Outcome, Failure>;

pub async fn perform(turn: &mut Turn<'_>, intent: Intent) -> Acted {
    match intent {
        Intent::Create { request, again } => create::create(turn, request, again).await,
        Intent::Change { revision, request } => create::change(turn, revision, &request).await,
        Intent::Import(attachment) => import::run(turn, &attachment).await,
        Intent::Deploy { revision, publish } => deploy::run(turn, revision, publish).await,
        Intent::Preview => Ok(preview::present(turn)),
        Intent::ExportDraft => Ok(export::draft(turn)),
        Intent::Unclear => Ok(ask_again(turn)),
        Intent::Decline => Ok(cancel::decline(turn)),
        Intent::Cancel(dropping) => Ok(cancel::run(turn, dropping).await),
        Intent::Reset => Ok(cancel::reset(turn)),
        Intent::List { search, page } => list::run(turn, search, page).await,
        Intent::Manage { verb, target } => manage(turn, verb, &target).await,
        Intent::Edit { target, request } => {
            turn.context.conversation.wish = request;
            manage(turn, Verb::Edit, &target).await
        }
        Intent::Try { target: None, sample } => try_out::draft(turn, &sample).await,
        Intent::Try { target: Some(target), sample } => {
            turn.context.conversation.wish = sample;
            manage(turn, Verb::Try, &target).await
        }
        Intent::Follow { id, step } => follow(turn, &id, step).await,
        Intent::Timezone { place } => timezone::run(turn, &place).await,
        Intent::Language { name } => Ok(language::run(turn, &name)),
        Intent::Admit { who } => admit::admit(turn, &who).await,
        Intent::Dismiss { who } => admit::dismiss(turn, &who).await,
        Intent::Team(intent) => team::perform(turn, intent).await,
        Intent::Web => web::run(turn).await,
        Intent::Help => Ok(help::run(turn)),
        Intent::Unusable(what) => help::unusable(turn, what).await,
    }
}

/// The one way to an action on a deployed workflow: found among the user's own, and agreed to.
async fn manage(turn: &mut Turn<'_>, verb: Verb, target: &Target) -> Acted {
    let failing = failing_one(turn, verb, target).await?;
    let target = failing.as_ref().unwrap_or(target);
    let found = find::find(&turn.services.store, turn.user, &turn.context, verb, target).await?;
    let (record, certainty) = match found {
        Found::One(record, certainty) => (record, certainty),
        Found::Several(records) => return Ok(candidates(phrase!("Which one?"), verb, records)),
        Found::Nothing(records) => return Ok(nothing_found(verb, target, records)),
    };
    turn.context.conversation.subject = Some(record.id.clone());
    if let Some(outcome) = needless(verb, &record) {
        return Ok(outcome);
    }
    let is_trusted = certainty == Certainty::Inferred && turn.trusts_routing().await;
    if certainty < verb.needs(is_trusted) {
        return Ok(confirmation(verb, &record));
    }
    if verb.changes_something() {
        turn.hold_lock().await?;
    }
    let wish = std::mem::take(&mut turn.context.conversation.wish);
    let acted = match verb {
        Verb::Show => show::run(turn, &record).await,
        Verb::Edit => edit::start(turn, &record, &wish).await,
        Verb::Undo => versions::go_back(turn, &record, None).await,
        Verb::Versions => versions::list(turn, &record).await,
        Verb::Try => try_out::deployed(turn, &record, &wish).await,
        Verb::Run => run_now::run(turn, &record).await,
        Verb::Why => trouble::why(turn, &record).await,
        Verb::Fix => trouble::fix(turn, &record, None).await,
        Verb::Retry => trouble::retry(turn, &record, None, false).await,
        Verb::Mute | Verb::Unmute => trouble::mute(turn, &record, verb == Verb::Mute).await,
        Verb::Export => export::deployed(turn, &record).await,
        Verb::Executions => executions::run(turn, &record).await,
        Verb::Activate => activate::run(turn, &record, certainty).await,
        Verb::Deactivate => deactivate::run(turn, &record).await,
        Verb::Delete => delete::run(turn, &record).await,
        Verb::Restore => restore::run(turn, &record).await,
        Verb::Erase => erase::run(turn, &record).await,
    };
    match acted {
        Err(Failure::Deploy(DeployError::Gone)) => Ok(Outcome::saying(phrase!(
            "{name} was deleted in n8n itself. You can take it off your list with /delete.",
            name = bold(record.name),
        ))),
        other => other,
    }
}

/// After an alert, "it" is the workflow that failed, whatever was spoken of before.
async fn failing_one(
    turn: &Turn<'_>,
    verb: Verb,
    target: &Target,
) -> Result<Option<Target>, Failure> {
    let names_none = match target {
        Target::Named(words) | Target::Described { words, guess: None } => words.is_empty(),
        _ => false,
    };
    if !(names_none && matches!(verb, Verb::Why | Verb::Fix | Verb::Retry | Verb::Mute)) {
        return Ok(None);
    }
    let mut failing = watch::in_trouble(&turn.services.store, turn.user).await?;
    Ok(failing.pop().filter(|_| failing.is_empty()).map(Target::Picked))
}

async fn follow(turn: &mut Turn<'_>, id: &str, step: Followup) -> Acted {
    let record = turn.services.store.workflow_of(turn.user, id).await?;
    let Some(record) = record.filter(|it| it.state != State::Archived) else { return Ok(stale()) };
    turn.context.conversation.subject = Some(record.id.clone());
    match step {
        Followup::Fix { run } => trouble::fix(turn, &record, Some(&run)).await,
        Followup::Retry { run, is_agreed } => {
            trouble::retry(turn, &record, Some(&run), is_agreed).await
        }
        Followup::Pause { as_of } if as_of == record.updated_at => {
            manage(turn, Verb::Deactivate, &Target::Picked(record.id)).await
        }
        Followup::Pause { .. } => Ok(stale()),
        Followup::GoBack { number } => versions::go_back(turn, &record, Some(number)).await,
    }
}

/// What to say when the workflow's state rules the verb out.
fn needless(verb: Verb, record: &WorkflowRecord) -> Option<Outcome> {
    let phrase = match (verb, record.state == State::Archived) {
        (Verb::Delete, true) => phrase!("{name} is deleted already."),
        (Verb::Show | Verb::Export | Verb::Executions | Verb::Restore | Verb::Erase, true) => {
            return None;
        }
        (_, true) => phrase!("{name} is deleted. You can bring it back with /restore."),
        (Verb::Restore, false) => phrase!("{name} is not deleted."),
        (Verb::Erase, false) => {
            phrase!("Only a deleted workflow can be erased. First /delete {name}.")
        }
        _ => return None,
    };
    Some(Outcome::saying(phrase.with("name", bold(&record.name))))
}

pub(super) fn confirmation(verb: Verb, record: &WorkflowRecord) -> Outcome {
    ask_to_confirm(verb, record, Target::Agreed(record.id.clone()))
}

fn ask_to_confirm(verb: Verb, record: &WorkflowRecord, target: Target) -> Outcome {
    let (question, style, label) = match verb {
        Verb::Delete => (
            phrase!("Shall I delete {name}? It stops running, and you can restore it later."),
            Danger,
            phrase!("Delete"),
        ),
        Verb::Erase => (
            phrase!("Shall I erase {name} and all its runs for good? This cannot be undone."),
            Danger,
            phrase!("Erase"),
        ),
        Verb::Activate => (phrase!("Shall I turn {name} on?"), Primary, phrase!("Turn on")),
        Verb::Deactivate => (phrase!("Shall I turn {name} off?"), Primary, phrase!("Turn off")),
        Verb::Run => (phrase!("Shall I run {name} now, for real?"), Primary, phrase!("Run")),
        _ => (phrase!("Do you mean {name}?"), Primary, phrase!("Yes")),
    };
    Outcome::saying(question.with("name", bold(&record.name)))
        .offering(style, label, Intent::Manage { verb, target })
        .offering(Plain, phrase!("No"), Intent::Decline)
        .asking(Asking::Consent)
}

fn candidates(question: Phrase, verb: Verb, records: Vec<WorkflowRecord>) -> Outcome {
    let mut outcome = Outcome::default();
    for (index, record) in records.iter().enumerate() {
        let line = status::line(record, None, chrono_tz::UTC);
        let is_twin = records.iter().filter(|other| other.name == record.name).count() > 1;
        let id = if is_twin { format!(" ({})", record.id) } else { String::new() };
        outcome.say(phrase!(
            "{number}. {line}{id}",
            number = index + 1,
            line = line,
            id = id.as_str()
        ));
        let intent = Intent::Manage { verb, target: Target::Picked(record.id.clone()) };
        outcome = outcome.offering(Plain, format!("{}{id}", record.name), intent);
    }
    outcome.say(question);
    outcome.asking(Asking::Pick).private()
}

fn nothing_found(verb: Verb, target: &Target, latest: Vec<WorkflowRecord>) -> Outcome {
    if latest.is_empty() {
        return Outcome::saying(match verb {
            Verb::Restore | Verb::Erase => phrase!("You have no such deleted workflow."),
            _ => phrase!("You have no such workflow."),
        });
    }
    let question = match target {
        Target::Named(words) if words.is_empty() => phrase!("Which one? /list shows them all."),
        _ => phrase!("I found none like that. Is it one of these? /list shows them all."),
    };
    candidates(question, verb, latest)
}

/// An answer that is not plainly a yes gets the question once more.
fn ask_again(turn: &mut Turn<'_>) -> Outcome {
    let asked = turn.context.conversation.asked.as_ref();
    if let Some(Intent::Manage { verb, target }) = asked.and_then(|it| it.first())
        && let Target::Agreed(id) | Target::Warned(id) = &target
        && let Some(record) = turn.context.workflows.iter().find(|record| record.id == *id)
    {
        let question = match target {
            Target::Warned(_) => activate::warning(record),
            _ => confirmation(verb, record),
        };
        return question.after(phrase!("I have changed nothing yet."));
    }
    if let Some(retry @ Intent::Follow { .. }) = asked.and_then(|it| it.first()) {
        let unsure = Outcome::saying(phrase!("I have changed nothing yet."));
        return trouble::ask_to_retry(unsure, retry);
    }
    match turn.context.draft {
        Some(_) => preview::present(turn).after(phrase!("I have deployed nothing yet.")),
        None => Outcome::saying(phrase!("Nothing is waiting for your answer. What shall we do?")),
    }
}

fn stale() -> Outcome {
    Outcome::saying(phrase!("That button is out of date or is someone else's, so nothing changed."))
}
