//! The few lines of JavaScript that a small model writes in place of a plan. Such a model has read
//! far more code than anything like a plan. The code is never run: it is translated into a plan.

mod departures;
mod functions;
mod names;
mod syntax;
mod translate;

pub use departures::{complete_texts, departures};
pub use functions::Functions;

use super::values::Values;
use crate::diagnostic::Diagnostic;
use crate::llm::{Prompt, Role, Turn};
use crate::plan::Plan;
use serde_json::json;

pub enum Answer {
    Plan {
        plan: Plan,
        /// A field that the program asks for and never uses, which may mean that it forgot something.
        unused: Option<String>,
    },
    Unclear,
    Impossible,
}

/// The examples never change, so that a server reads them only once.
pub fn prompt(question: String) -> Prompt {
    let mut parts = include_str!("../../prompts/program.md").split("\n\n> ");
    let system = parts.next().unwrap_or_default().into();
    let examples = parts.flat_map(|example| {
        let example = example.trim().replace("\n> ", "\r");
        let (asked, code) = example.split_once('\n').unwrap_or_default();
        [Turn::User(asked.replace('\r', "\n")), Turn::Assistant(code.into())]
    });
    let turns = examples.chain([Turn::User(question)]).collect();
    Prompt { role: Role::Large, system, turns, schema: None, max_tokens: 512 }
}

pub fn read(
    code: &str,
    values: &Values<'_>,
    functions: &Functions<'_>,
) -> Result<Answer, Diagnostic> {
    let program =
        syntax::parse(code).map_err(|why| Diagnostic::error("unreadable-program", why))?;
    match program.trigger.as_str() {
        "unclear" => Ok(Answer::Unclear),
        "impossible" => Ok(Answer::Impossible),
        _ => translate::translate(&program, values, functions)
            .map(|plan| Answer::Plan {
                unused: program
                    .unused_fields()
                    .find(|it| !json!(plan.steps).to_string().contains(&format!(".{it}")))
                    .map(str::to_owned),
                plan,
            })
            .map_err(|why| Diagnostic::error("unreadable-program", why)),
    }
}
