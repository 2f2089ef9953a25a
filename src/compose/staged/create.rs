//! Asks a small model for programs until two are sound, and trusts them if they agree.

use crate::catalog::Operation;
use crate::compose::program::{self, Answer, Functions, Limits};
use crate::compose::review::{Review, conclude};
use crate::compose::values::Values;
use crate::compose::{Composer, Composition, Phase, Progress, WHAT_FOR, grounding};
use crate::diagnostic::Diagnostic;
use crate::llm::{Budget, LlmError, Prompt};
use crate::memory::Recalled;
use crate::message::shortened;
use crate::plan::{Args, Plan, Remarks};
use crate::workflow::compile::compile;

const LONGEST_NOTE: usize = 160;
const UNSURE: &str = "the model is too small to be trusted with this request. Ask for less at \
                      once, or use a larger model";

/// What stays from one try to the next.
struct Work<'a> {
    values: &'a Values<'a>,
    functions: Functions<'a>,
    question: String,
    /// Shown its own answer, a small model repeats it. So it only gets a longer request.
    notes: Vec<String>,
    limits: Limits,
    schedule: Option<Args>,
    tries: Vec<Composition>,
}

impl Composer<'_> {
    pub(in crate::compose) async fn create_in_stages(
        &self,
        mut review: Review<'_>,
        operations: &[&Operation],
        recalled: &Recalled,
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, LlmError> {
        let words = review.request.words();
        let values = Values::new(&words);
        let functions = Functions::new(self.catalog, operations, review.request);
        let mut work = Work::new(&values, functions, recalled);
        work.notes.extend(review.request.refusal.iter().map(|why| shortened(why, LONGEST_NOTE)));
        progress(Phase::Planning);
        for _ in 0..=self.repairs() + u32::from(self.rails.agreement) {
            let tried = match self.ask_for_program(&work, budget).await? {
                Ok(Answer::Plan(plan)) if plan.steps.len() > 1 => {
                    let plan = self.complete(plan, &mut work, &review, budget).await?;
                    if let Some(at) = work.agreeing_with(&plan) {
                        return Ok(work.finish(at));
                    }
                    self.assess_program(plan, &work, &review, progress).await
                }
                Ok(_) if !work.tries.is_empty() => break,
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
            let advice = tried.mistakes().next().map(|it| values.masked(&it.message));
            let is_too_hard = tried.plan.as_ref().is_some_and(program::is_too_hard);
            work.tries.push(tried);
            match advice {
                // After two sound programs that differ, a third that sides with one is mostly wrong.
                None if !self.rails.agreement || work.sound_tries() > 1 => break,
                None if is_too_hard => break,
                None => {}
                Some(_) if !self.rails.repair => break,
                Some(advice) => {
                    tracing::debug!(advice, "refused");
                    work.notes.extend(Some(advice).filter(|it| !work.notes.contains(it)));
                    progress(Phase::Repairing);
                }
            }
        }
        let rank = |it: &Composition| (it.attempt.is_none(), it.mistakes().count());
        let best =
            (0..work.tries.len()).min_by_key(|at| rank(&work.tries[*at])).unwrap_or_default();
        if self.rails.agreement && work.tries[best].is_sound() {
            work.tries[best].diagnostics.push(Diagnostic::error("no-agreement", UNSURE));
        }
        Ok(work.finish(best))
    }

    async fn ask_for_program(
        &self,
        work: &Work<'_>,
        budget: &mut Budget,
    ) -> Result<Result<Answer, Diagnostic>, LlmError> {
        let grammar = Some(program::grammar(work.values, &work.functions, &work.limits));
        let prompt = program::prompt(&work.question, &work.notes, work.tries.len());
        match self.model.ask(&Prompt { grammar, ..prompt }, budget).await {
            Ok(code) => {
                tracing::debug!(code, "wrote");
                Ok(program::read(&code, work.values, &work.functions))
            }
            // A small model that loses its way repeats itself without end.
            Err(LlmError::CutOff) => {
                Ok(Err(Diagnostic::error("unreadable-program", "keep it short")))
            }
            Err(error) => Err(error),
        }
    }

    /// Adds what a program leaves out, such as the times of a schedule.
    async fn complete(
        &self,
        mut plan: Plan,
        work: &mut Work<'_>,
        review: &Review<'_>,
        budget: &mut Budget,
    ) -> Result<Plan, LlmError> {
        if plan.steps[0].op == "schedule" {
            if work.schedule.is_none() {
                work.schedule = Some(self.schedule(work.values, budget).await?);
            }
            plan.steps[0].args = work.schedule.clone().unwrap_or_default();
        }
        work.limits.barred.extend(program::barred_requests(&plan, work.values));
        work.limits.needs_no_url |= plan.steps.iter().all(|it| it.op != "http");
        let (method, named) = (plan.steps[0].argument("method"), work.values.methods());
        let is_likely =
            plan.steps[0].op == "webhook" && (named.is_empty() || named.contains(&&*method));
        work.limits.method = is_likely.then_some(method);
        grounding::drop_invented_paths(&mut plan, review.request);
        program::complete_texts(&mut plan, work.values);
        Ok(plan)
    }

    async fn assess_program(
        &self,
        plan: Plan,
        work: &Work<'_>,
        review: &Review<'_>,
        progress: Progress<'_>,
    ) -> Composition {
        let mut compiled = compile(plan.clone(), self.catalog);
        if self.rails.grounding {
            compiled.diagnostics.extend(program::departures(&plan, work.values, &work.functions));
        }
        let tried = self.assess(&mut review.afresh(), Remarks::default(), compiled, progress).await;
        Composition { plan: Some(plan), ..tried }
    }
}

impl<'a> Work<'a> {
    fn new(values: &'a Values<'a>, functions: Functions<'a>, recalled: &Recalled) -> Self {
        let lines: Vec<_> =
            [values.shown.clone()].into_iter().chain(functions.signatures()).collect();
        let question = lines.join("\n");
        let notes = program::lessons(&recalled.issues, &question);
        Self {
            values,
            functions,
            question,
            notes,
            limits: Limits::default(),
            schedule: None,
            tries: Vec::new(),
        }
    }

    fn sound_tries(&self) -> usize {
        self.tries.iter().filter(|it| it.is_sound()).count()
    }

    /// An earlier try that was sound and does the same.
    fn agreeing_with(&self, plan: &Plan) -> Option<usize> {
        self.tries.iter().position(|tried| {
            tried.is_sound()
                && tried.plan.as_ref().is_some_and(|it| program::agree(it, plan, self.values))
        })
    }

    fn finish(mut self, chosen: usize) -> Composition {
        let chosen = self.tries.remove(chosen);
        let repaired = self.tries.iter().flat_map(|it| it.mistakes().cloned()).collect();
        conclude(Composition { repaired, ..chosen })
    }
}
