//! What runs after a branch, and what a loop leaves in its variables.

use super::names::{Meaning, Names};
use super::statement::Statement;
use indexmap::IndexSet;

/// Stands for a value that differs from round to round, which no step can read.
pub const UNKNOWN: &str = "unknown_";
pub const ADVICE: &str = "use filter, sort or reduce";
/// Each one in a loop doubles the work of folding it.
const MAX_DECISIONS: usize = 6;

/// A branch and what comes after it. An answer in the branch ends it, if another would follow.
pub fn followed<'s>(branch: &'s [Statement], rest: &[&'s Statement]) -> Vec<&'s Statement> {
    let answers = |it: &Statement| it.calls(&|name| name == "reply");
    let is_final =
        branch.last().is_some_and(|it| matches!(it, Statement::Call { .. }) && answers(it));
    let ends = is_final && rest.iter().any(|it| answers(it));
    branch.iter().chain(rest.iter().copied().filter(|_| !ends)).collect()
}

/// For each outer variable that a loop over `entries` changes, an expression for its last value.
pub fn folds<'s>(
    element: &str,
    entries: &str,
    body: &[&'s Statement],
    names: &Names<'_>,
) -> Result<Vec<(&'s str, String)>, String> {
    let changed = changed_by(body, names);
    let is_a_decision = |it: &Statement| matches!(it, Statement::If { .. });
    if !changed.is_empty()
        && body.iter().map(|it| it.count(&is_a_decision)).sum::<usize>() > MAX_DECISIONS
    {
        return Err(ADVICE.into());
    }
    let fold = |name: &&'s str| {
        let mut inside = names.clone();
        // Each is folded alone, so it cannot read what another holds along the way.
        changed.iter().for_each(|other| inside.bind(other, Meaning::Item(UNKNOWN.into())));
        inside.bind(name, Meaning::computed("soFar_".into()));
        inside.bind(element, Meaning::Item("entry_".into()));
        let next = after_a_round(name, body, inside)?;
        if next.contains(UNKNOWN) {
            return Err(ADVICE.to_owned());
        }
        Ok((*name, format!("{entries}.reduce((soFar_, entry_) => {next}, {})", names.code(name)?)))
    };
    changed.iter().map(fold).collect()
}

/// The outer variables that a loop's body changes.
pub fn changed_by<'s>(body: &[&'s Statement], names: &Names<'_>) -> IndexSet<&'s str> {
    let assigned = body.iter().flat_map(|it| it.assigned());
    assigned.filter(|name| names.meaning(name).is_some()).collect()
}

fn after_a_round(
    variable: &str,
    body: &[&Statement],
    mut names: Names<'_>,
) -> Result<String, String> {
    for (at, statement) in body.iter().enumerate() {
        match statement {
            Statement::Stop => break,
            Statement::Let { name, term } | Statement::Assign { name, term } => {
                names.declare(name, term)?;
            }
            Statement::Call { result, .. } => names.bind(result, Meaning::Item(UNKNOWN.into())),
            Statement::If { test, then, otherwise } => {
                let of = |branch| {
                    after_a_round(variable, &followed(branch, &body[at + 1..]), names.clone())
                };
                let (then, otherwise) = (of(then)?, of(otherwise)?);
                return Ok(match then == otherwise {
                    true => then,
                    false => format!("(({}) ? {then} : {otherwise})", names.code(test)?),
                });
            }
            nested if nested.assigned().contains(&variable) => return Err(ADVICE.into()),
            _ => {}
        }
    }
    names.code(variable)
}
