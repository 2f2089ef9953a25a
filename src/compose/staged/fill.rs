//! Asks for one step's arguments at a time. The examples for a kind of step never change, so a
//! server reads them only once.

use super::forms::Forms;
use super::schema::by_example;
use super::values::Values;
use crate::catalog::Catalog;
use crate::llm::{Budget, LlmError, Model};
use crate::plan::{Args, Pattern, Step};
use crate::workflow::compile::{Block, text_of};
use serde_json::{Value, json};

/// Patterns shown for one kind of step. Each costs a slow model a second, the first time.
const MOST_EXAMPLES: usize = 14;
const FEWEST_EXAMPLES: usize = 5;

pub struct Filler<'a> {
    pub catalog: &'a Catalog,
    pub model: &'a Model,
    pub values: &'a Values<'a>,
    /// A small model repeats a mistake that it is told of. Other examples change its mind.
    pub attempt: usize,
}

impl Filler<'_> {
    /// The arguments of `steps[at]`, given those before it and what the sketch settled.
    pub async fn fill(
        &self,
        steps: &[Step],
        at: usize,
        budget: &mut Budget,
    ) -> Result<Args, LlmError> {
        let step = &steps[at];
        let forms = Forms::new(self.catalog, self.values, &steps[..at]);
        let mut schema = forms.schema(&step.op);
        let mut answer = take_settled(&mut schema, step);
        let open: Option<Vec<String>> =
            schema["properties"].as_object().map(|open| open.keys().cloned().collect());
        if open.as_ref().is_none_or(|open| !open.is_empty()) {
            let examples = self.examples(step).into_iter().flat_map(|pattern| {
                let (values, steps) = (Values::new(&pattern.request), &pattern.plan.steps);
                exchanges(&values, steps, step, &answer)
            });
            let mut own = exchanges(self.values, &steps[..=at], step, &answer);
            let (question, _) = own.pop().unwrap_or_default();
            let prompt = by_example(instructions(step), examples.chain(own), &question, schema);
            answer.extend(self.model.ask_json::<Args>(&prompt, budget).await?);
        }
        Ok(step.args.clone().into_iter().chain(forms.read(answer)).collect())
    }

    /// The likest last, since a model leans towards those.
    fn examples(&self, step: &Step) -> Vec<&'static Pattern> {
        let with = |test: &dyn Fn(&Step) -> bool| -> Vec<_> {
            Pattern::builtin().iter().filter(|it| it.plan.steps.iter().any(test)).collect()
        };
        let mut chosen =
            with(&|other| is_alike(other, step) && (!is_service(step) || other.op == step.op));
        // Evenly spread, so that the later kinds of pattern are among them.
        let spare = chosen.len().saturating_sub(MOST_EXAMPLES);
        let (count, mut index) = (chosen.len(), 0);
        chosen.retain(|_| {
            index += 1;
            index * spare / count == (index - 1) * spare / count
        });
        let turn = (self.attempt * count.div_ceil(3)) % chosen.len().max(1);
        chosen.rotate_left(turn);
        let others = with(&|other| is_alike(other, step) && other.op != step.op).into_iter();
        let others = others.filter(|it| !chosen.iter().any(|own| std::ptr::eq(*own, *it)));
        let mut all: Vec<_> = others.take(FEWEST_EXAMPLES.saturating_sub(chosen.len())).collect();
        all.extend(chosen);
        all
    }
}

/// Takes out of a schema the arguments that need no asking, and gives those that the step lacks.
fn take_settled(schema: &mut Value, step: &Step) -> Args {
    let mut settled = Args::new();
    let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) else {
        return settled;
    };
    let has_no_body = step.args.get("method").is_some_and(|it| it == "GET" || it == "DELETE");
    properties.retain(|name, form| match form["enum"].as_array().map(Vec::as_slice) {
        _ if step.args.contains_key(name) || (has_no_body && name == "json") => false,
        Some([only]) => settled.insert(name.clone(), only.clone()).is_some(),
        _ => true,
    });
    schema["required"] = properties.keys().cloned().collect();
    settled
}

/// The question and answer for each step that is like `like`. Only the first repeats the request.
fn exchanges(
    values: &Values<'_>,
    steps: &[Step],
    like: &Step,
    settled: &Args,
) -> Vec<(String, Value)> {
    let mut exchanges = Vec::new();
    for (at, step) in steps.iter().enumerate().filter(|(_, step)| is_alike(step, like)) {
        let mut answer = Forms::written(step);
        answer
            .retain(|name, _| !matches!(&**name, "method" | "url") && !settled.contains_key(name));
        let question = format!("{}{}:", subject(step, values), branch(steps, at));
        let request =
            if exchanges.is_empty() { format!("{}\n\n", values.shown) } else { String::new() };
        exchanges.push((request + &question, json!(answer)));
    }
    exchanges
}

fn subject(step: &Step, values: &Values<'_>) -> String {
    let url = step.args.get("url").map(text_of).unwrap_or_default();
    match step.op.as_str() {
        "http" => format!("What is sent to {}", values.label(&url).unwrap_or(url)),
        "respond" => "The answer to the caller".into(),
        "if" | "filter" => "The condition".into(),
        "schedule" => "When it runs".into(),
        "webhook" => "The endpoint".into(),
        "split" => "The list".into(),
        "dedupe" => "The field that must not repeat".into(),
        "agent" => "What the AI is given".into(),
        op => format!("The step {op}"),
    }
}

/// Under which decision a step runs, in words.
fn branch(steps: &[Step], at: usize) -> String {
    for (index, step) in steps[..=at].iter().enumerate().rev() {
        match (step.after.first().and_then(|it| it.rsplit('.').next()), step.args.get("when")) {
            (_, Some(when)) if index < at && step.op == "if" => {
                return format!(", when {}", text_of(when).replace('"', "'"));
            }
            (Some("false"), _) => return ", otherwise".into(),
            (Some("error"), _) => return ", if the call fails".into(),
            _ => {}
        }
    }
    String::new()
}

fn is_alike(one: &Step, other: &Step) -> bool {
    kind(one) == kind(other)
        && !one.args.get("method").is_some_and(|it| one.op == "http" && it == "GET")
}

fn is_service(step: &Step) -> bool {
    kind(step) == "service"
}

fn kind(step: &Step) -> &str {
    match step.op.as_str() {
        "filter" => "if",
        "rssFeedRead" | "lmChatOpenAi" => &step.op,
        op if op != "chat.send" && Block::all().iter().any(|block| block.op == op) => op,
        _ => "service",
    }
}

/// The prompt file has a line for each kind of step, after one for all the others.
fn instructions(step: &Step) -> &'static str {
    let mut lines = include_str!("../../../prompts/fill.md").lines();
    let general = lines.next().unwrap_or_default();
    let own = lines.find_map(|line| line.strip_prefix(kind(step))?.strip_prefix(": "));
    own.unwrap_or(general)
}
