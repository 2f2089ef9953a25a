//! Finds the workflow that a user means, among their own and no others.

mod rank;

pub use rank::rank;

use super::intent::{Certainty, Target, Verb};
use super::providers::Context;
use crate::message::UserId;
use crate::store::{State, Store, StoreError, WorkflowRecord};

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
        _ if context.may_have_more() => {
            choose(store.workflows_of(user).await?, context, verb, target)
        }
        _ => choose(context.workflows.clone(), context, verb, target),
    })
}

pub fn choose(all: Vec<WorkflowRecord>, context: &Context, verb: Verb, target: &Target) -> Found {
    let (words, guess, by_name) = match target {
        Target::Described { words, guess } => (words, guess.as_deref(), false),
        Target::Named(words)
        | Target::Picked(words)
        | Target::Agreed(words)
        | Target::Warned(words) => (words, None, true),
    };
    let sure = if by_name { Certainty::Named } else { Certainty::Inferred };
    let is_called = |it: &&WorkflowRecord| it.id == *words || it.name.eq_ignore_ascii_case(words);
    let fits = |it: &&WorkflowRecord| {
        (it.state == State::Archived) == matches!(verb, Verb::Restore | Verb::Erase)
    };
    let pool: Vec<_> = all.iter().filter(fits).collect();
    let mut called: Vec<_> = pool.iter().copied().filter(is_called).collect();
    if called.is_empty() {
        called.extend(all.iter().filter(is_called));
    }
    let guessed = all.iter().find(|it| Some(it.id.as_str()) == guess);
    let ranked = rank(words, pool.iter().map(|it| (it.name.as_str(), it.summary.as_str())));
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

fn first_few<'a>(records: impl IntoIterator<Item = &'a WorkflowRecord>) -> Vec<WorkflowRecord> {
    records.into_iter().take(MOST_CANDIDATES).cloned().collect()
}
