//! Composing with a small model: it writes a short program, and then says when a schedule runs under
//! a schema that allows only the request's own numbers.

mod change;
mod forms;
mod formula;
mod schema;

pub use forms::essential_arguments;

use super::program::{self, Answer, Functions};
use super::review::{Review, conclude};
use super::values::Values;
use super::{Composer, Composition, Phase, Progress, WHAT_FOR, grounding};
use crate::catalog::Operation;
use crate::diagnostic::Diagnostic;
use crate::llm::{Budget, LlmError};
use crate::plan::{Args, Pattern, Plan, Remarks};
use crate::workflow::compile::compile;
use forms::Forms;
use schema::by_example;
use serde_json::json;

/// Each costs a slow model a second, the first time.
const SCHEDULE_EXAMPLES: usize = 14;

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
        let values = Values::new(&words);
        let functions = Functions::new(self.catalog, operations, request);
        let mut question: Vec<_> =
            [values.shown.clone()].into_iter().chain(functions.signatures()).collect();
        let mut schedule = None;
        let mut tries: Vec<Composition> = Vec::new();
        progress(Phase::Planning);
        for _ in 0..=self.repairs() {
            let answer = match self.model.ask(&program::prompt(question.join("\n")), budget).await {
                Ok(code) => {
                    tracing::debug!(code, "wrote");
                    program::read(&code, &values, &functions)
                }
                // A small model that loses its way repeats itself without end.
                Err(LlmError::CutOff) => {
                    Err(Diagnostic::error("unreadable-program", "keep it short"))
                }
                Err(error) => return Err(error),
            };
            let tried = match answer {
                Ok(Answer::Plan(mut plan)) if plan.steps.len() > 1 => {
                    if plan.steps[0].op == "schedule" {
                        if schedule.is_none() {
                            schedule = Some(self.schedule(&values, budget).await?);
                        }
                        plan.steps[0].args = schedule.clone().unwrap_or_default();
                    }
                    grounding::drop_invented_paths(&mut plan, request);
                    let mut compiled = compile(plan.clone(), self.catalog);
                    if self.rails.grounding {
                        compiled
                            .diagnostics
                            .extend(program::departures(&plan, &values, &functions));
                    }
                    let tried = self
                        .assess(&mut review.afresh(), Remarks::default(), compiled, progress)
                        .await;
                    Composition { plan: Some(plan), ..tried }
                }
                Ok(_) if !tries.is_empty() => break,
                Ok(Answer::Plan(_) | Answer::Unclear) => {
                    return Ok(self.unclear(&mut review, WHAT_FOR));
                }
                Ok(Answer::Impossible) => {
                    let impossible = Some("I found nothing in n8n that can do that.".into());
                    return Ok(Composition { impossible, ..Composition::default() });
                }
                Err(problem) => {
                    Composition { diagnostics: vec![problem], ..Composition::default() }
                }
            };
            // Shown its own answer, a small model repeats it. So it only gets a longer request.
            let advice =
                tried.mistakes().next().map(|it| format!("Note: {}.", values.masked(&it.message)));
            tries.push(tried);
            match advice.filter(|it| !question.contains(it)) {
                Some(advice) => question.push(advice),
                None => break,
            }
            progress(Phase::Repairing);
        }
        let best = tries.into_iter().min_by_key(|it| (it.attempt.is_none(), it.mistakes().count()));
        Ok(conclude(best.unwrap_or_default()))
    }

    async fn schedule(&self, values: &Values<'_>, budget: &mut Budget) -> Result<Args, LlmError> {
        let example = |pattern: &Pattern| {
            let trigger = pattern.plan.steps.first().filter(|it| it.op == "schedule")?;
            Some((Values::new(&pattern.request).shown, json!(trigger.args)))
        };
        let examples = Pattern::builtin().iter().filter_map(example).take(SCHEDULE_EXAMPLES);
        let schema = Forms::new(self.catalog, values).schema("schedule");
        let prompt =
            by_example(include_str!("../../prompts/schedule.md"), examples, &values.shown, schema);
        let schedule = self.model.ask_json(&prompt, budget).await?;
        tracing::debug!(schedule = %json!(schedule), "wrote");
        Ok(schedule)
    }

    fn unclear(&self, review: &mut Review<'_>, question: &str) -> Composition {
        let remarks = Remarks { ask: vec![question.into()], ..Remarks::default() };
        conclude(review.judge(remarks, compile(Plan::default(), self.catalog)))
    }
}
