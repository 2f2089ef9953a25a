//! The pieces of the closed schemas and prompts that a small model is given.

use crate::llm::{Prompt, Role, Schema, Turn};
use crate::plan::Args;
use serde_json::{Value, json};

/// Small models learn from turns of a conversation far better than from rules.
pub fn by_example(
    instructions: &str,
    examples: impl Iterator<Item = (String, Value)>,
    question: &str,
    json: Value,
) -> Prompt {
    let turns = examples
        .flat_map(|(asked, answer)| [Turn::User(asked), Turn::Assistant(answer.to_string())]);
    Prompt {
        role: Role::Large,
        system: instructions.trim().into(),
        turns: turns.chain([Turn::User(question.into())]).collect(),
        schema: Some(Schema { name: "answer".into(), json, strict: false }),
        grammar: None,
        max_tokens: 400,
    }
}

/// An object with just these properties, all required, in this order.
pub fn closed<'n>(properties: impl IntoIterator<Item = (&'n str, Value)>) -> Value {
    let properties: Args = properties.into_iter().map(|(name, it)| (name.to_owned(), it)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

pub fn matching(pattern: &str) -> Value {
    json!({ "type": "string", "pattern": format!("^{pattern}$") })
}

/// Escapes a text for a pattern, in the few ways that every server's grammar knows.
pub fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '.' | '?' | '*' | '+' | '(' | ')' | '|' | '{' | '}' | '$' => format!("[{letter}]"),
        '[' | ']' | '\\' | '^' => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

pub fn any_of(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let patterns: Vec<_> = patterns.into_iter().map(|it| it.as_ref().to_owned()).collect();
    // An empty group would match nothing at all, which no server's grammar can say.
    if patterns.is_empty() { "none".into() } else { format!("({})", patterns.join("|")) }
}
