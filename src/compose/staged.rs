//! Composing with a small model: it first chooses the steps, then fills in each under a schema that
//! allows little else than what the request holds.

mod change;
mod fill;
mod forms;
mod formula;
mod schema;
mod sketch;
mod values;

use super::review::{Review, conclude};
use super::{Composer, Composition, Phase, Progress, WHAT_FOR};
use crate::catalog::Operation;
use crate::llm::{Budget, LlmError};
use crate::plan::{Plan, Remarks};
use crate::workflow::compile::compile;
use fill::Filler;
use schema::{by_example, closed};
use serde::Deserialize;
use serde_json::json;
use sketch::{IMPOSSIBLE, UNCLEAR, Vocabulary};
use values::Values;

#[derive(Deserialize)]
struct Sketch {
    steps: String,
    name: String,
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
        let values = Values::new(&words);
        progress(Phase::Planning);
        let vocabulary = Vocabulary::new(self.catalog, operations, request, &values);
        let sketch = self.sketch(&vocabulary, &values, budget).await?;
        match sketch.steps.as_str() {
            UNCLEAR => return Ok(self.unclear(&mut review, WHAT_FOR)),
            IMPOSSIBLE => {
                let impossible = Some("I found nothing in n8n that can do that.".into());
                return Ok(Composition { impossible, ..Composition::default() });
            }
            _ => {}
        }
        let mut best: Option<Composition> = None;
        for attempt in 0..=self.repairs() as usize {
            let filler =
                Filler { catalog: self.catalog, model: self.model, values: &values, attempt };
            let mut steps = vocabulary.steps(&sketch.steps);
            for at in 0..steps.len() {
                steps[at].args = filler.fill(&steps, at, budget).await?;
            }
            let plan = Plan { name: sketch.name.clone(), steps, ..Plan::default() };
            tracing::debug!(steps = %json!(plan.steps), "filled");
            let compiled = compile(plan.clone(), self.catalog);
            let tried =
                self.assess(&mut review.afresh(), Remarks::default(), compiled, progress).await;
            let tried = Composition { plan: Some(plan), ..tried };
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
        values: &Values<'_>,
        budget: &mut Budget,
    ) -> Result<Sketch, LlmError> {
        let schema = closed([
            ("steps", json!({ "type": "string", "pattern": vocabulary.pattern() })),
            ("name", json!({ "type": "string", "minLength": 1, "maxLength": 40 })),
        ]);
        let instructions = include_str!("../../prompts/sketch.md");
        let prompt = by_example(instructions, sketch::examples(), &values.shown, schema);
        let sketch: Sketch = self.model.ask_json(&prompt, budget).await?;
        tracing::debug!(steps = sketch.steps, "sketched");
        Ok(sketch)
    }

    fn unclear(&self, review: &mut Review<'_>, question: &str) -> Composition {
        let remarks = Remarks { ask: vec![question.into()], ..Remarks::default() };
        conclude(review.judge(remarks, compile(Plan::default(), self.catalog)))
    }
}
