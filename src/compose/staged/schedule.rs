//! Asks a small model when a schedule runs.

use super::forms::Forms;
use super::schema::{by_example, closed};
use crate::compose::Composer;
use crate::compose::values::Values;
use crate::llm::{Budget, LlmError};
use crate::plan::{Args, Pattern};
use serde_json::{Value, json};

/// Each costs a slow model a second, the first time.
const EXAMPLES: usize = 14;
/// The answer opens with this word for its kind, which steers the rest.
const KIND: &str = "repeat";

impl Composer<'_> {
    pub(super) async fn schedule(
        &self,
        values: &Values<'_>,
        budget: &mut Budget,
    ) -> Result<Args, LlmError> {
        let example = |pattern: &Pattern| {
            let trigger = pattern.plan.steps.first().filter(|it| it.op == "schedule")?;
            let mut answer = Args::from_iter([(KIND.into(), kind(&trigger.args).into())]);
            answer.extend(trigger.args.clone());
            Some((Values::new(&pattern.request).shown, answer.into()))
        };
        let examples = Pattern::builtin().iter().filter_map(example).take(EXAMPLES);
        let forms = Forms::new(self.catalog, values).schema("schedule");
        let forms = forms["anyOf"].as_array().into_iter().flatten();
        let forms = forms.filter_map(|form| form["properties"].as_object()).map(|form| {
            let arguments = form.iter().map(|(name, schema)| (name.as_str(), schema.clone()));
            closed([(KIND, json!({ "const": kind(form) }))].into_iter().chain(arguments))
        });
        let schema = json!({ "anyOf": forms.collect::<Value>() });
        let instructions = include_str!("../../../prompts/schedule.md");
        let prompt = by_example(instructions, examples, &values.shown, schema);
        let mut schedule: Args = self.model.ask_json(&prompt, budget).await?;
        tracing::debug!(schedule = %json!(schedule), "wrote");
        schedule.shift_remove(KIND);
        Ok(schedule)
    }
}

fn kind(arguments: &Args) -> &'static str {
    let kinds = [("every", "interval"), ("days", "weekly"), ("day", "monthly")];
    kinds.into_iter().find(|(name, _)| arguments.contains_key(*name)).map_or("daily", |it| it.1)
}
