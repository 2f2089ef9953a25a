//! Composing with a small model: it writes a short program, and then says when a schedule runs under
//! a schema that allows only the request's own numbers.

mod change;
mod forms;
mod formula;
mod schedule;
mod schema;

pub use forms::essential_arguments;

use super::program::{self, Answer, Functions, Limits};
use super::review::{Review, conclude};
use super::values::Values;
use super::{Composer, Composition, Phase, Progress, WHAT_FOR, grounding};
use crate::catalog::Operation;
use crate::diagnostic::Diagnostic;
use crate::llm::{Budget, LlmError, Prompt};
use crate::memory::Recalled;
use crate::plan::{Plan, Remarks};
use crate::workflow::compile::{compile, text_of};

impl Composer<'_> {
    pub(super) async fn create_in_stages(
        &self,
        mut review: Review<'_>,
        operations: &[&Operation],
        recalled: &Recalled,
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, LlmError> {
        let request = review.request;
        let words = request.words();
        let values = Values::new(&words);
        let functions = Functions::new(self.catalog, operations, request);
        let lines: Vec<_> =
            [values.shown.clone()].into_iter().chain(functions.signatures()).collect();
        let question = lines.join("\n");
        let mut notes = program::lessons(&recalled.issues, &question, &values);
        let mut limits = Limits::default();
        let mut schedule = None;
        let mut tries = Vec::new();
        progress(Phase::Planning);
        for _ in 0..=self.repairs() {
            let grammar = Some(program::grammar(&values, &functions, &limits));
            let prompt = Prompt { grammar, ..program::prompt(&question, &notes, tries.len()) };
            let answer = match self.model.ask(&prompt, budget).await {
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
            let mut doubt = None;
            let tried = match answer {
                Ok(Answer::Plan { mut plan, unused }) if plan.steps.len() > 1 => {
                    if plan.steps[0].op == "schedule" {
                        if schedule.is_none() {
                            schedule = Some(self.schedule(&values, budget).await?);
                        }
                        plan.steps[0].args = schedule.clone().unwrap_or_default();
                    }
                    limits.barred.extend(program::barred_requests(&plan, &values));
                    limits.method = plan.steps[0].args.get("method").map(text_of);
                    grounding::drop_invented_paths(&mut plan, request);
                    program::complete_texts(&mut plan, &values);
                    let mut compiled = compile(plan.clone(), self.catalog);
                    if self.rails.grounding {
                        compiled
                            .diagnostics
                            .extend(program::departures(&plan, &values, &functions));
                    }
                    let tried = self
                        .assess(&mut review.afresh(), Remarks::default(), compiled, progress)
                        .await;
                    doubt =
                        unused.map(|field| format!("use {field}")).filter(|_| self.rails.grounding);
                    Composition { plan: Some(plan), ..tried }
                }
                Ok(_) if !tries.is_empty() => break,
                Ok(Answer::Plan { .. } | Answer::Unclear) => {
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
            let mistake = tried.mistakes().next().map(|it| values.masked(&it.message));
            tries.push((tried, doubt.is_some()));
            let Some(advice) = mistake.or(doubt) else { break };
            tracing::debug!(advice, "refused");
            notes.extend(Some(advice).filter(|it| !notes.contains(it)));
            progress(Phase::Repairing);
        }
        let rank = |(it, is_doubted): &(Composition, bool)| {
            (it.attempt.is_none(), it.mistakes().count(), *is_doubted)
        };
        let best = (0..tries.len()).min_by_key(|at| rank(&tries[*at]));
        let best = best.map(|at| tries.remove(at).0).unwrap_or_default();
        let repaired = tries.iter().flat_map(|(it, _)| it.mistakes().cloned()).collect();
        Ok(conclude(Composition { repaired, ..best }))
    }

    fn unclear(&self, review: &mut Review<'_>, question: &str) -> Composition {
        let remarks = Remarks { ask: vec![question.into()], ..Remarks::default() };
        conclude(review.judge(remarks, compile(Plan::default(), self.catalog)))
    }
}
