//! Makes a draft from a request, and changes it. A failure leaves the earlier draft as it was.

use super::{Acted, stale, try_out};
use crate::agent::intent::Intent;
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::{Phrase, phrase};
use crate::agent::turn::{Turn, unless_stopped};
use crate::agent::{Failure, preview};
use crate::compose::{Caller, Composer, Composition, Phase, Request};
use crate::diagnostic::Diagnostic;
use crate::draft::{Draft, Open};
use crate::message::ButtonStyle::Plain;
use crate::workflow::{Workflow, check, describe};
use chrono::Utc;

const PLANNING: &str = "Planning the steps…";
const CHECKING: &str = "Checking the steps…";
const REPAIRING: &str = "Fixing a mistake…";
pub const PROGRESS_FRAMES: &[&str] = &[PLANNING, CHECKING, REPAIRING, try_out::TRYING];

/// Of a request that was added to again and again.
const LONGEST_REQUEST_BYTES: usize = 12_000;

pub async fn create(turn: &mut Turn<'_>, request: String, again: bool) -> Acted {
    if request.is_empty() {
        return Ok(Outcome::saying(phrase!(
            "What should the workflow do, and what should start it?"
        ))
        .offering(Plain, phrase!("Describe it"), Intent::Create { request, again: false })
        .asking(Asking::Text));
    }
    let previous = turn.context.conversation.request.take();
    let request = match previous.filter(|previous| again && previous.len() < LONGEST_REQUEST_BYTES)
    {
        Some(previous) => format!("{previous}\n{request}"),
        None => request,
    };
    let mut draft = Draft::new(turn.message.chat);
    let text = draft.secrets.hide(&request);
    turn.context.conversation.request = Some(request);
    compose(turn, draft, text).await
}

/// The text is an answer if the draft has open questions, and otherwise a change.
pub async fn change(turn: &mut Turn<'_>, revision: Option<String>, text: &str) -> Acted {
    let Some(mut draft) = turn.context.draft.clone() else { return Ok(preview::no_draft()) };
    if revision.is_some_and(|revision| revision != draft.revision) {
        return Ok(stale());
    }
    if text.is_empty() {
        let question = match &draft.open {
            Some(Open::Questions { .. }) => phrase!("Type your answer."),
            _ => phrase!("What should I change?"),
        };
        return Ok(ask_for_text(question, Some(draft.revision)));
    }
    let mut text = draft.secrets.hide(text);
    if let Some(Open::Questions { request, questions }) = draft.open.take() {
        draft.record_answer(&questions, std::mem::replace(&mut text, request));
    }
    compose(turn, draft, text).await
}

pub async fn compose(turn: &mut Turn<'_>, mut draft: Draft, text: String) -> Acted {
    let composition = match ask_composer(turn, &draft, &text).await {
        Ok(composition) => composition,
        Err(failure @ Failure::Stopped) => return Err(failure),
        Err(failure) => {
            let explanation = turn.explain(&failure);
            return Ok(with_earlier_draft(turn, explanation).private_if(draft.base.is_some()));
        }
    };
    let Composition { workflow, mut questions, assumptions, suggestions, impossible, .. } =
        composition;
    if let Some(why) = impossible {
        let outcome = Outcome::saying(phrase!("n8n cannot do that: {why}", why = why));
        return Ok(give_up(turn, draft, outcome));
    }
    let wants_more = !questions.is_empty()
        || composition.diagnostics.iter().any(|found| found.code == "repeated-question");
    questions.retain(|question| !draft.answered.iter().any(|(asked, _)| asked == question));
    if wants_more
        && questions.is_empty()
        && let Some((asked, _)) = draft.answered.last()
    {
        draft.open = Some(Open::Questions { request: text, questions: vec![asked.clone()] });
        turn.context.draft = Some(draft.succeeding(turn.context.draft.take()));
        let lacking =
            phrase!("That is not enough yet. Give me the rest, or the exact value, or /cancel.");
        return Ok(ask_for_text(lacking, None));
    }
    if !questions.is_empty() {
        draft.open = Some(Open::Questions { request: text, questions });
    } else if let Some(workflow) = workflow {
        // The composer reports only what is new. An imported file may have had faults before, and
        // those of a deployed workflow do not stand in an edit's way.
        draft.diagnostics = match draft.base {
            Some(_) => Vec::new(),
            None => check::check(&workflow, turn.services.catalog()),
        };
        for found in composition.diagnostics {
            if !draft.diagnostics.contains(&found) {
                draft.diagnostics.push(found);
            }
        }
        let lacks_zone = |it: &Workflow| {
            it.timezone().is_none() && describe::depends_on_timezone(it, Utc::now())
        };
        // A schedule that has been running in n8n's own zone must not move.
        let needs_zone = lacks_zone(&workflow)
            && !draft.base.as_ref().is_some_and(|it| lacks_zone(&it.workflow));
        draft.open = (needs_zone && turn.timezone().is_none()).then_some(Open::Timezone);
        draft.workflow = Some(workflow);
        (draft.assumptions, draft.suggestions) = (assumptions, suggestions);
        draft.record_request(text);
        (draft.plan, draft.trial) = (composition.plan, composition.trial);
    } else if draft.workflow.is_some()
        && let Some(question) = which_step(&composition.diagnostics)
    {
        draft.open = Some(Open::Questions { request: text, questions: vec![question] });
    } else {
        let mut outcome = Outcome::saying(phrase!(
            "I could not build that so that it works. Try other words, more detail or fewer steps."
        ));
        let errors = composition.diagnostics.iter().filter(|found| found.is_error());
        outcome.section(phrase!("What went wrong"), preview::problems(errors));
        return Ok(give_up(turn, draft, outcome));
    }
    turn.context.draft = Some(draft.succeeding(turn.context.draft.take()));
    Ok(preview::present(turn))
}

async fn ask_composer(
    turn: &mut Turn<'_>,
    draft: &Draft,
    text: &str,
) -> Result<Composition, Failure> {
    let (services, trial) = (turn.services, draft.tried_on.clone());
    let caller = Some(Caller { services, user: turn.user, secrets: &draft.secrets, trial });
    let composer = Composer { caller, ..Composer::new(services.catalog(), services.model()?) };
    let request = Request {
        text: text.to_owned(),
        earlier: draft.said.clone(),
        evidence: draft.evidence.clone(),
        refusal: None,
        answered: draft.answered.clone(),
        timezone: turn.timezone(),
        in_chat: turn.has_chat_to_post_in(),
    };
    let show = turn.progress();
    let progress = |phase| {
        show(Phrase::new(match phase {
            Phase::Checking => CHECKING,
            Phase::Trying => try_out::TRYING,
            Phase::Repairing => REPAIRING,
            _ => PLANNING,
        }));
    };
    let budget = &mut turn.budget;
    let composing = Box::pin(async {
        match &draft.workflow {
            Some(workflow) => composer.modify(workflow, &request, budget, &progress).await,
            None => composer.create(&request, budget, &progress).await,
        }
    });
    let composition = unless_stopped(&turn.stop, composing).await??;
    composer.note_mistakes(&request, &composition).await;
    Ok(composition)
}

/// A model that keeps naming a step that is not there was not told which is meant.
fn which_step(diagnostics: &[Diagnostic]) -> Option<String> {
    let unknown = diagnostics.iter().find(|found| found.code == "unknown-step")?;
    Some(format!("Which step do you mean? It has these: {}", unknown.alternatives.join(", ")))
}

fn ask_for_text(question: Phrase, revision: Option<String>) -> Outcome {
    let change = Intent::Change { revision, request: String::new() };
    Outcome::saying(question).offering(Plain, phrase!("Answer"), change).asking(Asking::Text)
}

/// Why an edit failed may quote a deployed workflow's steps or a run's data.
fn give_up(turn: &mut Turn<'_>, draft: Draft, why: Outcome) -> Outcome {
    let is_private = draft.base.is_some() || draft.is_foreign_to(turn.message.chat);
    if let Some(displaced) = draft.displaced {
        turn.context.draft = Some(*displaced);
    }
    with_earlier_draft(turn, why).private_if(is_private)
}

fn with_earlier_draft(turn: &mut Turn<'_>, mut outcome: Outcome) -> Outcome {
    match &turn.context.draft {
        Some(draft) if draft.settled().is_some() => {
            outcome.gap();
            outcome.then(preview::present(turn))
        }
        _ => outcome,
    }
}
