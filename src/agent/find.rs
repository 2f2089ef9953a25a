//! Finds the workflow that a user means, among their own and no others.

mod rank;

use super::intent::{Certainty, Target, Verb};
use super::providers::Context;
use crate::message::UserId;
use crate::store::{State, Store, StoreError, WorkflowRecord};
use std::collections::HashSet;

const MOST_CANDIDATES: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Found {
    One(WorkflowRecord, Certainty),
    Several(Vec<WorkflowRecord>),
    /// Nothing fits. These are the latest ones that the verb applies to.
    Nothing(Vec<WorkflowRecord>),
}

pub async fn find(
    store: &Store,
    user: UserId,
    context: &Context,
    verb: Verb,
    target: &Target,
) -> Result<Found, StoreError> {
    Ok(match target {
        Target::Picked(id) | Target::Agreed(id) | Target::Warned(id) => {
            let certainty = match target {
                Target::Warned(_) => Certainty::Warned,
                Target::Agreed(_) => Certainty::Agreed,
                _ => Certainty::Named,
            };
            let record = store.workflow_of(user, id).await?;
            record.map_or(Found::Nothing(Vec::new()), |record| Found::One(record, certainty))
        }
        _ if !context.may_have_more() => choose(context.workflows.clone(), context, verb, target),
        // The context must have enough to offer when nothing fits.
        Target::Named(words) | Target::Described { words, .. }
            if context.workflows.iter().filter(|it| applies(verb, it)).count()
                >= MOST_CANDIDATES =>
        {
            let called =
                with(context.workflows.clone(), store.workflows_called(user, words).await?);
            match choose(called.clone(), context, verb, target) {
                Found::One(record, certainty) if is_called(&record, words) => {
                    Found::One(record, certainty)
                }
                _ => {
                    let (sharing, unread) = sharing_a_word(store, user, words).await?;
                    choose_among(with(called, sharing), unread, context, verb, target)
                }
            }
        }
        _ => choose(store.workflows_of(user).await?, context, verb, target),
    })
}

/// The user's workflows that fit the words, the best first. Of equals, a deleted one comes last.
pub async fn search(
    store: &Store,
    user: UserId,
    words: &str,
) -> Result<Vec<WorkflowRecord>, StoreError> {
    let (mut records, unread) = sharing_a_word(store, user, words).await?;
    records.sort_by_key(|record| record.state == State::Archived);
    let ranked = rank::rank(words, records.iter().map(|it| (&*it.name, &*it.summary)), unread);
    Ok(ranked.iter().map(|found| records[found.index].clone()).collect())
}

pub fn choose(all: Vec<WorkflowRecord>, context: &Context, verb: Verb, target: &Target) -> Found {
    choose_among(all, 0, context, verb, target)
}

fn choose_among(
    all: Vec<WorkflowRecord>,
    unread: usize,
    context: &Context,
    verb: Verb,
    target: &Target,
) -> Found {
    let (words, guess, by_name) = match target {
        Target::Described { words, guess } => (words, guess.as_deref(), false),
        Target::Named(words)
        | Target::Picked(words)
        | Target::Agreed(words)
        | Target::Warned(words) => (words, None, true),
    };
    let sure = if by_name { Certainty::Named } else { Certainty::Inferred };
    let is_called = |it: &&WorkflowRecord| is_called(it, words);
    let pool: Vec<_> = all.iter().filter(|it| applies(verb, it)).collect();
    let mut called: Vec<_> = pool.iter().copied().filter(is_called).collect();
    if called.is_empty() {
        called.extend(all.iter().filter(is_called));
    }
    let guessed = all.iter().find(|it| Some(it.id.as_str()) == guess);
    let ranked = rank::rank(words, pool.iter().map(|it| (&*it.name, &*it.summary)), unread);
    let leading = rank::leaders(&ranked);
    let leaders: Vec<_> = leading.iter().map(|found| pool[found.index]).collect();
    let subject = all.iter().find(|it| Some(&it.id) == context.conversation.subject.as_ref());
    let one = |record: &WorkflowRecord, certainty| Found::One(record.clone(), certainty);

    match (called.as_slice(), leaders.as_slice(), guessed) {
        ([only], _, None) => one(only, sure),
        ([only], _, Some(guessed)) if *only == guessed => one(only, sure),
        ([_, _, ..], _, _) => Found::Several(first_few(called)),
        (_, [only], None) if leading[0].whole => one(only, sure),
        (_, [only], None) => one(only, Certainty::Likely),
        (_, [only], Some(guessed)) if *only == guessed => one(only, sure),
        (_, [], Some(guessed)) => {
            let saw_all = !context.may_have_more() || words.is_empty() || subject == Some(guessed);
            one(guessed, if saw_all { sure } else { Certainty::Likely })
        }
        (_, [], None) => match subject.or(pool.first().copied().filter(|_| pool.len() == 1)) {
            Some(record) if !rank::names_something(words) => one(record, Certainty::Likely),
            _ => Found::Nothing(first_few(pool)),
        },
        (_, leaders, guessed) => {
            let others = leaders.iter().copied().filter(|it| Some(*it) != guessed);
            Found::Several(first_few(guessed.into_iter().chain(others)))
        }
    }
}

/// At least those that do, and how many were left unread.
async fn sharing_a_word(
    store: &Store,
    user: UserId,
    words: &str,
) -> Result<(Vec<WorkflowRecord>, usize), StoreError> {
    let Some(fragments) = rank::fragments(words) else {
        return Ok((store.workflows_of(user).await?, 0));
    };
    let records = store.workflows_holding(user, &fragments).await?;
    let unread = store.workflow_count(user).await?.saturating_sub(records.len());
    Ok((records, unread))
}

fn with(mut records: Vec<WorkflowRecord>, mut more: Vec<WorkflowRecord>) -> Vec<WorkflowRecord> {
    let known: HashSet<_> = records.iter().map(|record| &record.id).collect();
    more.retain(|record| !known.contains(&record.id));
    records.append(&mut more);
    records
}

fn applies(verb: Verb, record: &WorkflowRecord) -> bool {
    (record.state == State::Archived) == matches!(verb, Verb::Restore | Verb::Erase)
}

fn is_called(record: &WorkflowRecord, words: &str) -> bool {
    record.id == words || record.name.eq_ignore_ascii_case(words)
}

fn first_few<'a>(records: impl IntoIterator<Item = &'a WorkflowRecord>) -> Vec<WorkflowRecord> {
    records.into_iter().take(MOST_CANDIDATES).cloned().collect()
}
