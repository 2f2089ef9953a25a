//! Composing with a small model: it first chooses the steps, then fills in their arguments under a
//! schema that allows little else than what the request holds.

mod change;
mod forms;
mod sketch;

use super::review::{Review, conclude};
use super::{Composer, Composition, Pattern, Phase, Progress, WHAT_FOR, grounding};
use crate::catalog::Operation;
use crate::llm::{Budget, LlmError, Prompt, Role, Schema, Turn};
use crate::plan::{Args, Plan, Remarks, Step};
use crate::workflow::compile::compile;
use forms::Forms;
use serde::Deserialize;
use serde_json::{Value, json};
use sketch::{IMPOSSIBLE, Sketch, UNCLEAR, Vocabulary};

/// Each example costs a slow model a second or two of reading.
const FILL_EXAMPLES: usize = 4;

#[derive(Deserialize)]
struct Filled {
    steps: Vec<FilledStep>,
    name: String,
}

#[derive(Deserialize)]
struct FilledStep {
    #[serde(default)]
    args: Args,
}

impl Composer<'_> {
    pub(super) async fn create_in_stages(
        &self,
        mut review: Review<'_>,
        operations: &[&Operation],
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, LlmError> {
        let request = review.request;
        let words = request.words();
        progress(Phase::Planning);
        let vocabulary = Vocabulary::new(self.catalog, operations, request);
        let line = self.sketch(&vocabulary, &words, budget).await?;
        match line.as_str() {
            UNCLEAR => return Ok(self.unclear(&mut review, WHAT_FOR)),
            IMPOSSIBLE => {
                let impossible = Some("I found nothing in n8n that can do that.".into());
                return Ok(Composition { impossible, ..Composition::default() });
            }
            _ => {}
        }
        let sketch = Sketch::parse(&line);
        let steps = vocabulary.steps(&sketch);
        let forms = Forms::new(self.catalog, &words);
        let schema = plan_schema(&steps, &forms);
        let examples = sketch.nearest_patterns();

        // A small model repeats a mistake that it is told of. Other examples change its mind.
        let mut best: Option<Composition> = None;
        for shown in examples
            .chunks(FILL_EXAMPLES / 2)
            .collect::<Vec<_>>()
            .windows(2)
            .take(1 + self.model.retries().repair as usize)
        {
            let shown =
                shown.concat().into_iter().rev().map(|it| (it.request.clone(), as_filled(it)));
            let prompt =
                by_example(include_str!("../../prompts/fill.md"), shown, &words, schema.clone());
            let filled: Filled = self.model.ask_json(&prompt, budget).await?;
            progress(Phase::Checking);
            let steps = steps
                .iter()
                .zip(filled.steps)
                .map(|(step, it)| Step { args: it.args, ..step.clone() });
            let mut plan = Plan { name: filled.name, steps: steps.collect(), ..Plan::default() };
            tracing::debug!(plan = %json!(plan), "filled");
            grounding::drop_invented_paths(&mut plan, request);
            let tried = review.afresh().judge(Remarks::default(), compile(plan, self.catalog));
            let mistakes = tried.mistakes().count();
            if best.as_ref().is_none_or(|best| mistakes < best.mistakes().count()) {
                best = Some(tried);
            }
            if mistakes == 0 {
                break;
            }
            progress(Phase::Repairing);
        }
        Ok(conclude(best.unwrap_or_default()))
    }

    async fn sketch(
        &self,
        vocabulary: &Vocabulary<'_>,
        words: &str,
        budget: &mut Budget,
    ) -> Result<String, LlmError> {
        #[derive(Deserialize)]
        struct Answer {
            steps: String,
        }
        let examples =
            sketch::examples().map(|(request, line)| (request, json!({ "steps": line })));
        let schema =
            closed([("steps", json!({ "type": "string", "pattern": vocabulary.pattern() }))]);
        let prompt = by_example(include_str!("../../prompts/sketch.md"), examples, words, schema);
        let answer: Answer = self.model.ask_json(&prompt, budget).await?;
        tracing::debug!(steps = answer.steps, "sketched");
        Ok(answer.steps)
    }

    fn unclear(&self, review: &mut Review<'_>, question: &str) -> Composition {
        let remarks = Remarks { ask: vec![question.into()], ..Remarks::default() };
        conclude(review.judge(remarks, compile(Plan::default(), self.catalog)))
    }
}

/// The name comes last, so that the model has the request freshest in mind for the steps.
fn plan_schema(steps: &[Step], forms: &Forms<'_>) -> Value {
    let step =
        |step: &Step| closed([("op", json!({ "const": step.op })), ("args", forms.schema(step))]);
    let steps: Vec<_> = steps.iter().map(step).collect();
    let count = steps.len();
    closed([
        (
            "steps",
            json!({ "type": "array", "prefixItems": steps, "minItems": count, "maxItems": count }),
        ),
        ("name", json!({ "type": "string", "minLength": 1, "maxLength": 40 })),
    ])
}

fn as_filled(pattern: &Pattern) -> Value {
    let steps = pattern.plan.steps.iter().map(|step| json!({ "op": step.op, "args": step.args }));
    json!({ "steps": steps.collect::<Vec<_>>(), "name": pattern.plan.name })
}

/// Small models learn from turns of a conversation far better than from rules.
fn by_example(
    instructions: &str,
    examples: impl Iterator<Item = (String, Value)>,
    question: &str,
    json: Value,
) -> Prompt {
    let turns = examples
        .flat_map(|(asked, answer)| [Turn::User(asked), Turn::Assistant(answer.to_string())]);
    Prompt {
        role: Role::Large,
        system: instructions.into(),
        turns: turns.chain([Turn::User(question.into())]).collect(),
        schema: Some(Schema { name: "answer".into(), json, strict: false }),
        max_tokens: 1024,
    }
}

/// An object with just these properties, all required, in this order.
fn closed<'n>(properties: impl IntoIterator<Item = (&'n str, Value)>) -> Value {
    let properties: Args = properties.into_iter().map(|(name, it)| (name.to_owned(), it)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// Escapes a text for a schema's pattern, in the few ways that every server's grammar knows.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '.' | '?' | '*' | '+' | '(' | ')' | '|' | '{' | '}' | '$' => format!("[{letter}]"),
        '[' | ']' | '\\' | '^' => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

fn any_of(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let patterns: Vec<_> = patterns.into_iter().map(|it| it.as_ref().to_owned()).collect();
    format!("({})", patterns.join("|"))
}
