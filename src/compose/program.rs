//! The few lines of JavaScript that a small model writes in place of a plan. Such a model has read
//! far more code than anything like a plan. The code is never run: it is translated into a plan.

mod agreement;
mod departures;
pub mod examples;
mod flow;
mod functions;
mod grammar;
mod names;
mod statement;
mod syntax;
mod translate;

pub use agreement::{agree, is_too_hard};
pub use departures::{barred_requests, complete_texts, departures};
pub use functions::Functions;
pub use grammar::{Limits, grammar};

use super::values::Values;
use crate::diagnostic::Diagnostic;
use crate::llm::{Prompt, Role, Turn};
use crate::plan::Plan;

pub enum Answer {
    Plan(Plan),
    Unclear,
    Impossible,
}

/// The first examples never change, so that a server reads them only once.
pub fn prompt(question: &str, notes: &[String], tries_before: usize) -> Prompt {
    let (system, fixed) = examples::read(include_str!("../../prompts/program.md"));
    let examples = fixed.iter().chain(examples::nearest(question, tries_before));
    let asked = notes.iter().fold(question.to_owned(), |asked, it| format!("{asked}\nNote: {it}."));
    let turns = examples.flat_map(examples::Example::turns).chain([Turn::User(asked)]).collect();
    Prompt { turns, max_tokens: 400, ..Prompt::new(Role::Large, system, "") }
}

/// The known issues that fit a question. A small model obeys any note, so the question must have
/// the text or name that it is about. A URL's label means something else in each request.
pub fn lessons(issues: &[String], question: &str) -> Vec<String> {
    let question = question.to_lowercase();
    let is_apart = |it: char| !it.is_alphanumeric() && it != '_';
    let fits = |note: &&str| match note.to_lowercase().split('"').collect::<Vec<_>>()[..] {
        [_, quoted, ..] => question.contains(quoted),
        [whole] if !note.contains("URL") && !note.contains("://") => {
            let last = whole.rsplit(is_apart).find(|word| !word.is_empty());
            question.split(is_apart).any(|word| Some(word) == last)
        }
        _ => false,
    };
    issues.iter().map(|issue| issue.trim_end_matches('.')).filter(fits).map(str::to_owned).collect()
}

pub fn read(
    code: &str,
    values: &Values<'_>,
    functions: &Functions<'_>,
) -> Result<Answer, Diagnostic> {
    // A small model forgets that a key with a hyphen needs quotes.
    let quoted = |code: String, it: &String| code.replace(&format!(" {it}:"), &format!(" '{it}':"));
    let code = values.headers().iter().filter(|it| it.contains('-')).fold(code.to_owned(), quoted);
    let program =
        syntax::parse(&code).map_err(|why| Diagnostic::error("unreadable-program", why))?;
    match program.trigger.as_str() {
        "unclear" => Ok(Answer::Unclear),
        "impossible" => Ok(Answer::Impossible),
        _ => translate::translate(&program, values, functions)
            .map(Answer::Plan)
            .map_err(|why| Diagnostic::error("unreadable-program", why)),
    }
}
