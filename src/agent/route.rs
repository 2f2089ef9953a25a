//! Decides what a message means.
//!
//! Commands, buttons and bare answers need no model. A model's verdict alone never amounts to
//! consent: see [`consent`].

mod answer;
mod classify;
mod commands;
#[cfg(test)]
mod measure;

use super::actions::team::TeamIntent;
use super::intent::{Dropping, Intent, Target, Unusable, Verb};
use super::language::{self, Language};
use super::outcome::Asking;
use super::providers::Context;
use super::turn::{Turn, unless_stopped};
use super::{Failure, buttons, zone};
use crate::draft::Open;
use crate::llm::{Budget, LlmError, Model, Role};
use crate::message::Content;
use answer::Answer;
use classify::{Action, Verdict};

/// Far more than a request needs, and the most that a slash command can carry.
pub const MAX_TEXT_CHARS: usize = 6000;

/// It takes about this many to say what starts a workflow and what it does.
const FEWEST_WORDS: usize = 8;

pub async fn route(turn: &mut Turn<'_>) -> Result<Intent, Failure> {
    let too_long = |text: &str| text.chars().count() > MAX_TEXT_CHARS;
    Ok(match &turn.message.content {
        Content::Text(text)
        | Content::Command { argument: text, .. }
        | Content::Button { text: Some(text), .. }
            if too_long(text) =>
        {
            Intent::Unusable(Unusable::TooLong)
        }
        Content::Text(text) => {
            let text = text.trim();
            turn.learn_language(Language::of(text, None));
            let intent = match certain(&turn.context, text) {
                Some(intent) => intent,
                None => {
                    let model = turn.services.model()?;
                    let inferring = inferred(model, &mut turn.budget, &turn.context, text);
                    let (intent, language) = unless_stopped(&turn.stop, inferring).await??;
                    turn.learn_language(language);
                    intent
                }
            };
            turn.context.remember(text);
            intent
        }
        Content::Command { name, argument } => commands::intent(name, argument, &turn.context),
        Content::Button { id, text } => match buttons::pressed(turn, id).await? {
            Some(intent) => intent.completed(text.as_deref().unwrap_or_default().trim()),
            None => Intent::Unusable(Unusable::StaleButton),
        },
        Content::File(attachment) => Intent::Import(attachment.clone()),
        Content::Unsupported => Intent::Unusable(Unusable::Media),
    })
}

/// Whether a message should stop the work that its sender is waiting for.
pub fn interrupts(content: &Content) -> bool {
    match content {
        Content::Command { name, .. } => matches!(name.as_str(), "cancel" | "reset"),
        Content::Text(text) => answer::bare(text) == Some(Answer::Cancel),
        _ => false,
    }
}

fn certain(context: &Context, text: &str) -> Option<Intent> {
    let asked = context.conversation.asked.as_ref();
    if text.is_empty() {
        let has_draft = context.draft.is_some();
        return Some(if has_draft { Intent::Preview } else { Intent::Unusable(Unusable::Empty) });
    }
    if let Some(intent) = asked.and_then(|asked| asked.picked(text)) {
        return Some(intent);
    }
    let awaited = asked.filter(|asked| asked.kind == Asking::Text).and_then(|it| it.first());
    let answers_question =
        matches!(awaited, Some(Intent::Change { .. })) && context.has_questions();
    Some(match answer::bare(text) {
        Some(Answer::Yes | Answer::No) if answers_question => awaited?.completed(text),
        Some(Answer::Yes) => yes(context),
        Some(Answer::Deploy) if context.draft.is_none() => {
            Intent::Deploy { revision: None, publish: true }
        }
        Some(Answer::Deploy | Answer::Activate) => activate_it(context),
        Some(Answer::No) => Intent::Decline,
        Some(Answer::Cancel) => cancel(context),
        None => match awaited {
            Some(intent @ Intent::Timezone { .. }) if zone::parse(text).is_some() => {
                intent.completed(text)
            }
            _ if text.eq_ignore_ascii_case("help") => Intent::Help,
            _ if is_first_request(context, text) => create(text),
            _ => return None,
        },
    })
}

/// With nothing to refer to, a sentence that opens like a request can only be one.
fn is_first_request(context: &Context, text: &str) -> bool {
    const OPENINGS: &[&str] = &["when", "whenever", "every", "each", "remind", "create", "build"];
    let opening = text.split_whitespace().next().unwrap_or_default().to_lowercase();
    context.draft.is_none()
        && context.workflows.is_empty()
        && OPENINGS.contains(&opening.as_str())
        && text.split_whitespace().count() >= FEWEST_WORDS
        && !text.ends_with('?')
        && language::is_plainly_english(text)
}

async fn inferred(
    model: &Model,
    budget: &mut Budget,
    context: &Context,
    text: &str,
) -> Result<(Intent, Option<Language>), LlmError> {
    let is_small = model.role_is_small(Role::Small).await;
    let presumed = presumed(context, text).filter(|_| is_small);
    if let Some(intent) = &presumed
        && (context.asks() == Some(Asking::Text) || language::is_plainly_english(text))
    {
        return Ok((intent.clone(), None));
    }
    let mut verdict = classify::classify(model, budget, context, text).await?;
    let is_short = text.split_whitespace().count() < FEWEST_WORDS && text.len() < 8 * FEWEST_WORDS;
    if is_small && is_short && context.draft.is_some() && verdict.action == Action::Create {
        // A wrong change shows in the preview, but a wrong new request would cost the draft.
        verdict.action = Action::Change;
    }
    if is_small
        && context.draft.is_none()
        && verdict.action == Action::Create
        && let Some(at) = named_workflow(context, text)
    {
        // It calls nearly everything a new request. An edit, too, leads to a preview at most.
        (verdict.action, verdict.workflow) = (Action::Edit, at + 1);
    }
    let intent = match presumed.or_else(|| reading(context, text, &verdict)) {
        Some(intent) => intent,
        None if is_small => Intent::Unclear,
        None => consent(model, budget, context, text).await?,
    };
    Ok((intent, Language::of(text, Language::parse(&verdict.language))))
}

/// What beats a small model's guess: after a question comes its answer, and a long message with no
/// draft is a request. Either leads to a preview at most.
fn presumed(context: &Context, text: &str) -> Option<Intent> {
    let asked = context.conversation.asked.as_ref();
    let enough = if context.workflows.is_empty() { FEWEST_WORDS } else { 2 * FEWEST_WORDS };
    match asked.filter(|asked| asked.kind == Asking::Text).and_then(|asked| asked.first()) {
        _ if text.ends_with(['?', '？']) => None,
        Some(awaited) => Some(awaited.completed(text)),
        None if named_workflow(context, text).is_some() => None,
        None if context.draft.is_none() && text.split_whitespace().count() >= enough => {
            Some(create(text))
        }
        None => None,
    }
}

fn named_workflow(context: &Context, text: &str) -> Option<usize> {
    let text = text.to_lowercase();
    context.workflows.iter().position(|workflow| text.contains(&workflow.name.to_lowercase()))
}

/// What a verdict means here. `None` if it claims that the user agreed.
fn reading(context: &Context, text: &str, verdict: &Verdict) -> Option<Intent> {
    let asked = context.conversation.asked.as_ref();
    let guess = verdict.workflow.checked_sub(1).and_then(|index| context.workflows.get(index));
    let guess = guess.map(|workflow| workflow.id.clone());
    let names_unlisted = context.may_have_more() && !verdict.about.is_empty();
    let means_draft = context.draft.is_some() && guess.is_none() && !names_unlisted;
    let picks = |verb| asked.is_some_and(|asked| asked.offers(verb, guess.as_deref()));
    let target = |verb| {
        let words = match verdict.about.as_str() {
            // The words that led to a list of candidates would only lead to it again.
            _ if picks(verb) => String::new(),
            // These words tell of a change or a failure, and may fit another workflow by chance.
            "" if matches!(verb, Verb::Edit | Verb::Why | Verb::Fix | Verb::Undo | Verb::Try) => {
                String::new()
            }
            about if about.starts_with('{') => String::new(),
            "" => text.to_owned(),
            about if language::is_plainly_english(text) => about.to_owned(),
            // A name may be in the user's language, or in English.
            about => format!("{text} {about}"),
        };
        Target::Described { words, guess: guess.clone() }
    };
    let manage = |verb| Intent::Manage { verb, target: target(verb) };
    let edit = || Intent::Edit { target: target(Verb::Edit), request: text.to_owned() };
    let change = || Intent::Change { revision: None, request: text.to_owned() };
    Some(match (verdict.action, asked.map(|asked| (asked.kind, asked.first()))) {
        (Action::Answer | Action::Confirm | Action::Other, Some((Asking::Text, Some(intent)))) => {
            intent.completed(text)
        }
        (
            Action::Answer | Action::Confirm,
            Some((Asking::Pick, Some(Intent::Manage { verb, .. }))),
        ) => manage(verb),
        (Action::Confirm, _) => return None,
        (Action::Decline, _) if context.has_questions() => change(),
        (Action::Change | Action::Answer, _) if context.draft.is_some() => change(),
        (Action::Create | Action::Change | Action::Answer, _) => create(text),
        (Action::Again, _) => Intent::Create { request: text.to_owned(), again: true },
        (Action::Decline, _) => Intent::Decline,
        (Action::Cancel, _) if asks_only_for_zone(context) => Intent::Decline,
        (Action::Cancel, _) => Intent::Cancel(Dropping::Inferred),
        (Action::Show, _) if means_draft => Intent::Preview,
        (Action::Export, _) if means_draft => Intent::ExportDraft,
        (Action::Edit | Action::Fix | Action::Undo, _) if means_draft => change(),
        (Action::Try | Action::Run, _) if means_draft => {
            Intent::Try { target: None, sample: sample(text, verdict) }
        }
        (Action::Edit, _) if picks(Verb::Edit) => manage(Verb::Edit),
        (Action::Try, _) if picks(Verb::Try) => manage(Verb::Try),
        (Action::Try, _) => {
            Intent::Try { target: Some(target(Verb::Try)), sample: sample(text, verdict) }
        }
        (Action::Show, _) => manage(Verb::Show),
        (Action::Export, _) => manage(Verb::Export),
        (Action::Edit, _) => edit(),
        (Action::Undo, _) => manage(Verb::Undo),
        (Action::Run, _) => manage(Verb::Run),
        (Action::Why, _) => manage(Verb::Why),
        (Action::Fix, _) => manage(Verb::Fix),
        (Action::Activate, _) => manage(Verb::Activate),
        (Action::Deactivate, _) => manage(Verb::Deactivate),
        (Action::Delete, _) => manage(Verb::Delete),
        (Action::Restore, _) => manage(Verb::Restore),
        (Action::Erase, _) => manage(Verb::Erase),
        (Action::Executions, _) => manage(Verb::Executions),
        (Action::List, _) => Intent::List { search: String::new(), page: 0 },
        (Action::Timezone, _)
            if verdict.about.is_empty() || zone::parse(&verdict.about).is_some() =>
        {
            Intent::Timezone { place: verdict.about.clone() }
        }
        (Action::Timezone, _) => Intent::Timezone { place: text.to_owned() },
        (Action::Connect, _) if verdict.about.is_empty() => Intent::Team(TeamIntent::Connections),
        (Action::Connect, _) => {
            Intent::Team(TeamIntent::Connect { service: verdict.about.clone() })
        }
        (Action::Help, _) => Intent::Help,
        (Action::Other, _) if context.draft.is_some() => Intent::Preview,
        (Action::Other, _) => Intent::Unusable(Unusable::OffTopic),
    })
}

/// The JSON that the user wrote, or else what the model made of their words.
fn sample(text: &str, verdict: &Verdict) -> String {
    let json = |text: &str| Some(text.get(text.find('{')?..=text.rfind('}')?)?.to_owned());
    json(text).or_else(|| json(&verdict.about)).unwrap_or_default()
}

/// A yes in the user's own words counts only if it answers a question just asked, is short and
/// free of reservations, and a model that is not small says so twice, in separate calls.
async fn consent(
    model: &Model,
    budget: &mut Budget,
    context: &Context,
    text: &str,
) -> Result<Intent, LlmError> {
    let asked = context.conversation.asked.as_ref();
    let Some(asked) = asked.filter(|asked| asked.kind == Asking::Consent) else {
        return Ok(Intent::Unclear);
    };
    let agreed = answer::could_be_consent(text)
        && classify::agrees(model, budget, &asked.question, &context.scrub(text)).await?;
    Ok(if agreed { yes(context) } else { Intent::Unclear })
}

fn yes(context: &Context) -> Intent {
    let asked = context.conversation.asked.as_ref();
    let open = asked.filter(|asked| asked.kind == Asking::Consent && context.has_seen(asked.at));
    open.and_then(|asked| asked.first()).unwrap_or(Intent::Unclear)
}

/// "It" is the workflow just spoken of, or else the draft.
fn activate_it(context: &Context) -> Intent {
    let manage = |target| Intent::Manage { verb: Verb::Activate, target };
    let offered = context.conversation.asked.as_ref().and_then(|asked| asked.first());
    match (&context.conversation.subject, &context.draft) {
        _ if matches!(offered, Some(Intent::Manage { verb: Verb::Activate, .. })) => yes(context),
        (Some(id), None) => manage(Target::Picked(id.clone())),
        (None, Some(_)) => Intent::Deploy { revision: None, publish: true },
        (Some(_), Some(_)) => Intent::Unclear,
        (None, None) => manage(Target::Named(String::new())),
    }
}

/// Backs out of a question about a workflow without costing the user their draft.
fn cancel(context: &Context) -> Intent {
    match context.conversation.asked.as_ref().and_then(|asked| asked.first()) {
        Some(
            Intent::Manage { .. } | Intent::Follow { .. } | Intent::Create { .. } | Intent::Team(_),
        ) => Intent::Decline,
        _ if asks_only_for_zone(context) => Intent::Decline,
        _ => Intent::Cancel(Dropping::Current),
    }
}

/// Whether the time zone was just asked for, and not for the draft's sake.
fn asks_only_for_zone(context: &Context) -> bool {
    let asked = context.conversation.asked.as_ref().and_then(|asked| asked.first());
    matches!(asked, Some(Intent::Timezone { .. }))
        && context.draft.as_ref().is_none_or(|draft| draft.open != Some(Open::Timezone))
}

fn create(text: &str) -> Intent {
    Intent::Create { request: text.to_owned(), again: false }
}
