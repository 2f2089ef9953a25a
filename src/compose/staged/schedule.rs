//! Asks a small model when a schedule runs.

use super::forms::Forms;
use super::schema::{by_example, closed, matching};
use super::weekdays;
use crate::compose::Composer;
use crate::compose::program::examples;
use crate::compose::values::Values;
use crate::llm::{Budget, LlmError};
use crate::plan::Args;
use serde_json::{Value, json};

/// The answer opens with the request's own words and then its kind, which steer the rest.
const WORDS: &str = "words";
const KIND: &str = "repeat";

impl Composer<'_> {
    pub(super) async fn schedule(
        &self,
        values: &Values<'_>,
        budget: &mut Budget,
    ) -> Result<Args, LlmError> {
        let (instructions, examples) = examples::read(include_str!("../../../prompts/schedule.md"));
        let examples = examples
            .into_iter()
            .map(|it| (with_days(&it.question), it.answer.parse().unwrap_or_default()));
        let names_days = !weekdays::named_in(&values.shown).is_empty();
        let forms = Forms::new(self.catalog, values).schema("schedule");
        let forms = forms["anyOf"].as_array().into_iter().flatten();
        let forms = forms.filter_map(|form| form["properties"].as_object());
        let forms = forms.filter(|form| !(names_days && kind(form) == "daily")).map(|form| {
            let arguments = form.iter().map(|(name, schema)| (name.as_str(), schema.clone()));
            let words = (WORDS, matching(r#"[^"\\\n]{1,70}"#));
            closed([words, (KIND, json!({ "const": kind(form) }))].into_iter().chain(arguments))
        });
        let schema = json!({ "anyOf": forms.collect::<Value>() });
        let prompt = by_example(instructions, examples, &with_days(&values.shown), schema);
        let mut schedule: Args = self.model.ask_json(&prompt, budget).await?;
        tracing::debug!(schedule = %json!(schedule), "wrote");
        schedule.retain(|name, _| name != WORDS && name != KIND);
        Ok(schedule)
    }
}

fn with_days(request: &str) -> String {
    match &weekdays::named_in(request)[..] {
        [] => request.into(),
        days => format!("{request} (Days: {})", days.join(", ")),
    }
}

fn kind(arguments: &Args) -> &'static str {
    let kinds = [("every", "interval"), ("days", "weekly"), ("day", "monthly")];
    kinds.into_iter().find(|(name, _)| arguments.contains_key(*name)).map_or("daily", |it| it.1)
}
