//! Asks the small model what a message means.

use crate::agent::language::Language;
use crate::agent::outcome::Asking;
use crate::agent::providers::Context;
use crate::agent::question::Question;
use crate::llm::{Budget, LlmError, Model};
use crate::message::shortened;
use crate::n8n::RunStatus;
use crate::store::State;
use serde::Deserialize;
use serde_json::{Value, json};
use std::fmt::Write;

const ROUTE_PROMPT: &str = include_str!("../../../prompts/route.md");
const CONSENT_PROMPT: &str = include_str!("../../../prompts/consent.md");

/// The opening of a message shows its purpose, and a small model reads slowly.
const MESSAGE_CHARS: usize = 500;
const LINE_CHARS: usize = 160;
const SUMMARY_CHARS: usize = 70;

#[derive(Debug, Deserialize)]
pub struct Verdict {
    #[serde(default)]
    pub language: String,
    pub action: Action,
    /// Counts from 1 in the context's workflows.
    #[serde(default)]
    pub workflow: usize,
    #[serde(default)]
    pub about: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Again,
    Change,
    Answer,
    Confirm,
    Decline,
    Cancel,
    Show,
    Export,
    List,
    Activate,
    Deactivate,
    Edit,
    Delete,
    Restore,
    Erase,
    Executions,
    Undo,
    Try,
    Run,
    Why,
    Fix,
    Connect,
    Timezone,
    Help,
    Other,
}

pub async fn classify(
    model: &Model,
    budget: &mut Budget,
    context: &Context,
    text: &str,
) -> Result<Verdict, LlmError> {
    let question = Question {
        name: "route",
        system: ROUTE_PROMPT,
        text: situation(context, &context.scrub(text)),
        fields: json!({
            "language": {"type": "string", "enum": Language::names().collect::<Vec<_>>()},
            "action": {"type": "string", "enum": possible_actions(context)},
            "workflow": {"type": "integer", "enum": (0..=context.workflows.len()).collect::<Vec<_>>()},
            "about": {"type": "string"},
        }),
        max_tokens: 120,
    };
    question.ask(model, budget).await
}

/// A second opinion, which sees only the question and the reply.
pub async fn agrees(
    model: &Model,
    budget: &mut Budget,
    asked: &str,
    reply: &str,
) -> Result<bool, LlmError> {
    #[derive(Deserialize)]
    struct Opinion {
        agrees: bool,
    }
    let question = Question {
        name: "consent",
        system: CONSENT_PROMPT,
        text: format!("Bot: {}\nUser: {}", quoted(asked, LINE_CHARS), quoted(reply, LINE_CHARS)),
        fields: json!({"agrees": {"type": "boolean"}}),
        max_tokens: 20,
    };
    Ok(question.ask::<Opinion>(model, budget).await?.agrees)
}

/// An action that the schema leaves out is a mistake that the model cannot make.
fn possible_actions(context: &Context) -> Vec<&'static str> {
    let asks = context.asks();
    let has_workflows = !context.workflows.is_empty();
    let groups: [(bool, &[&str]); 9] = [
        (true, &["create"]),
        (context.conversation.request.is_some(), &["again"]),
        (context.draft.is_some(), &["change", "cancel"]),
        (asks.is_some_and(|asks| asks != Asking::Consent), &["answer"]),
        (asks.is_some() || context.draft.is_some(), &["confirm", "decline"]),
        (has_workflows || context.draft.is_some(), &["show", "export", "try"]),
        (
            has_workflows,
            &["activate", "deactivate", "edit", "delete", "restore", "erase", "executions"],
        ),
        (has_workflows, &["undo", "run", "why", "fix"]),
        (true, &["list", "connect", "timezone", "help", "other"]),
    ];
    groups.into_iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect()
}

fn situation(context: &Context, text: &str) -> String {
    let mut lines = Vec::new();
    for (index, workflow) in context.workflows.iter().enumerate() {
        let mut line = format!(
            "Workflow {}: {} ({}",
            index + 1,
            quoted(&workflow.name, SUMMARY_CHARS),
            match workflow.state {
                State::On => "on",
                State::Off => "off",
                State::Archived => "deleted",
            }
        );
        if context.last_runs.get(&workflow.id).is_some_and(|run| run.status == RunStatus::Error) {
            line += ", last run failed";
        }
        if context.conversation.subject.as_ref() == Some(&workflow.id) {
            line += ", last spoken of";
        }
        line += ")";
        if !workflow.summary.is_empty() {
            let _ = write!(line, " {}", quoted(&workflow.summary, SUMMARY_CHARS));
        }
        lines.push(line);
    }
    if context.may_have_more() {
        lines.push("They may have more workflows than these.".to_owned());
    }
    lines.push(match &context.draft {
        Some(draft) if draft.base.is_some() => {
            format!("Draft: a change to {}", quoted(draft.title(), LINE_CHARS))
        }
        Some(draft) => format!("Draft: {}", quoted(draft.title(), LINE_CHARS)),
        None => "There is no draft.".to_owned(),
    });
    for earlier in &context.conversation.recent {
        lines.push(format!("Earlier message: {}", quoted(earlier, LINE_CHARS)));
    }
    if let Some(asked) = &context.conversation.asked {
        lines.push(format!("The bot just asked: {}", quoted(&asked.question, LINE_CHARS)));
    }
    lines.push(format!("Message: {}", quoted(text, MESSAGE_CHARS)));
    lines.join("\n")
}

/// As a JSON string, so that a name cannot pose as a line of the prompt.
fn quoted(text: &str, chars: usize) -> Value {
    shortened(text, chars).into()
}
