//! From a request in plain language to a checked workflow.

mod assess;
mod card;
mod essentials;
mod grounding;
mod literals;
mod outline;
mod program;
mod rails;
mod recall;
mod remember;
mod review;
mod staged;
mod values;

pub use assess::Caller;
pub use card::card;
pub use outline::outline;

pub use rails::Rails;
pub use recall::context;

use crate::catalog::Catalog;
use crate::diagnostic::{Audience, Diagnostic};
use crate::llm::{Budget, LlmError, Model, Prompt, Role, Schema, Turn};
use crate::memory::Recalled;
use crate::plan::{Plan, Remarks, Revision};
use crate::trial;
use crate::workflow::Workflow;
use crate::workflow::compile::{Compiled, compile};
use crate::workflow::edit;
use chrono_tz::Tz;
use review::Review;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// About ten pages. Nobody describes one workflow at greater length.
pub const MAX_REQUEST_CHARS: usize = 20_000;

pub struct Composer<'a> {
    pub catalog: &'a Catalog,
    pub model: &'a Model,
    pub caller: Option<Caller<'a>>,
    pub rails: Rails,
}

/// What someone asked for, with its secrets already replaced by placeholders.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub text: String,
    /// Their earlier words on the same workflow.
    pub earlier: Vec<String>,
    /// Our questions, each with their answer.
    pub answered: Vec<(String, String)>,
    /// For a schedule that names no zone.
    pub timezone: Option<Tz>,
    /// Whether there is a chat that the workflow could post to.
    pub in_chat: bool,
    /// A record of what went wrong, such as a failed run that is to be fixed. It is not trusted.
    pub evidence: String,
    /// Why n8n refused the last try. A small model is shown this, and not the evidence.
    pub refusal: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Composition {
    /// Present only if it passed every check.
    pub workflow: Option<Workflow>,
    /// The last try, when it did not.
    pub attempt: Option<Workflow>,
    pub questions: Vec<String>,
    pub assumptions: Vec<String>,
    pub suggestions: Vec<String>,
    /// Why n8n cannot do it.
    pub impossible: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// Only its errors are also among the diagnostics.
    pub trial: Option<trial::Report>,
    /// What a new workflow was compiled from.
    pub plan: Option<Plan>,
    /// The mistakes of earlier tries.
    pub repaired: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Recalling,
    Planning,
    Checking,
    Trying,
    Repairing,
}

pub type Progress<'a> = &'a (dyn Fn(Phase) + Sync);

#[derive(Debug, thiserror::Error)]
pub enum ComposeError {
    #[error("the request is longer than {MAX_REQUEST_CHARS} characters; say it more briefly")]
    TooLong,
    #[error(transparent)]
    Model(#[from] LlmError),
}

impl<'a> Composer<'a> {
    pub fn new(catalog: &'a Catalog, model: &'a Model) -> Self {
        Self { catalog, model, caller: None, rails: Rails::default() }
    }

    pub async fn create(
        &self,
        request: &Request,
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, ComposeError> {
        if let Some(answer) = screen(request)? {
            return Ok(answer);
        }
        progress(Phase::Recalling);
        let operations = self.recall(request, budget).await?;
        let review = Review::new(self, request, None);
        let recalled = self.remember(request, &operations).await;
        if self.works_in_stages().await {
            let composition =
                self.create_in_stages(review, &operations, &recalled, budget, progress).await?;
            return Ok(self.warned(composition, &recalled));
        }
        let briefing = recall::briefing(self.catalog, &operations, request, None);
        let question = remember::before(&recalled, briefing);
        let step = json!({ "type": "object", "required": ["op"], "additionalProperties": true });
        let prompt = prompt(include_str!("../prompts/plan.md"), question, "steps", step);
        let build = |mut plan: Plan| {
            grounding::drop_invented_paths(&mut plan, request);
            (std::mem::take(&mut plan.remarks), compile(plan.clone(), self.catalog), Some(plan))
        };
        Ok(self.warned(self.converse(prompt, review, build, budget, progress).await?, &recalled))
    }

    /// Changes a workflow through edit operations, so that the rest of it stays as it was.
    pub async fn modify(
        &self,
        workflow: &Workflow,
        request: &Request,
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, ComposeError> {
        if let Some(answer) = screen(request)? {
            return Ok(answer);
        }
        progress(Phase::Recalling);
        let review = Review::new(self, request, Some(workflow));
        let operations = recall::for_change(self.catalog, request, workflow);
        if self.works_in_stages().await {
            return Ok(self
                .modify_in_stages(workflow, review, &operations, budget, progress)
                .await?);
        }
        // An example is a whole plan, which an edit must not be.
        let recalled = Recalled { example: None, ..self.remember(request, &operations).await };
        let briefing = recall::briefing(self.catalog, &operations, request, Some(workflow));
        let question = remember::before(&recalled, briefing);
        let edit = json!({ "type": "object", "required": ["do"], "additionalProperties": true });
        let prompt = prompt(include_str!("../prompts/edit.md"), question, "edits", edit);
        let build =
            |it: Revision| (it.remarks, edit::apply(workflow, it.edits, self.catalog), None);
        Ok(self.converse(prompt, review, build, budget, progress).await?)
    }

    /// Asks, and sends the mistakes back until none is left or the retries run out.
    async fn converse<T: DeserializeOwned + serde::Serialize>(
        &self,
        mut prompt: Prompt,
        mut review: Review<'_>,
        build: impl Fn(T) -> (Remarks, Compiled, Option<Plan>),
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, LlmError> {
        let mut repairs_left = self.repairs();
        let mut repaired = Vec::new();
        prompt.schema.take_if(|_| !self.rails.schema);
        progress(Phase::Planning);
        loop {
            let answer: T = self.model.ask_json(&prompt, budget).await?;
            let said = json!(answer).to_string();
            let (remarks, compiled, plan) = build(answer);
            let composition = self.assess(&mut review, remarks, compiled, progress).await;
            if composition.is_sound() || repairs_left == 0 {
                return Ok(review::conclude(Composition { plan, repaired, ..composition }));
            }
            repaired.extend(composition.mistakes().cloned());
            repairs_left -= 1;
            progress(Phase::Repairing);
            let complaint = review.complaint(&composition);
            // Only the latest try matters, so the prompt does not grow with each one.
            prompt.turns.truncate(1);
            prompt.turns.extend([Turn::Assistant(said), Turn::User(complaint)]);
        }
    }

    async fn works_in_stages(&self) -> bool {
        self.rails.schema && self.model.is_small().await
    }

    fn repairs(&self) -> u32 {
        if self.rails.repair { self.model.retries().repair } else { 0 }
    }
}

impl Composition {
    /// The errors that a model could repair.
    fn mistakes(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|it| it.is_error() && it.audience == Audience::Model)
    }

    fn is_sound(&self) -> bool {
        self.mistakes().next().is_none()
    }
}

impl Request {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// All that the user said.
    fn words(&self) -> String {
        let answers = self.answered.iter().map(|(_, answer)| answer);
        let all: Vec<&str> =
            self.earlier.iter().chain([&self.text]).chain(answers).map(|it| &**it).collect();
        all.join("\n")
    }
}

/// Settles a request that needs no model.
fn screen(request: &Request) -> Result<Option<Composition>, ComposeError> {
    if request.text.chars().count() > MAX_REQUEST_CHARS {
        return Err(ComposeError::TooLong);
    }
    let is_empty = !request.words().contains(char::is_alphanumeric);
    Ok(is_empty.then(|| Composition { questions: vec![WHAT_FOR.into()], ..Composition::default() }))
}

const WHAT_FOR: &str = "What should the workflow do, and what should start it?";

/// The schema leaves arguments open, since any operation may be used; the compiler checks them.
fn prompt(instructions: &str, question: String, list: &str, entry: Value) -> Prompt {
    let system = instructions.replace("{steps}", include_str!("../prompts/steps.md"));
    let properties = json!({ list: { "type": "array", "items": entry } });
    let json = json!({ "type": "object", "properties": properties, "additionalProperties": true });
    let schema = Some(Schema { name: list.into(), json, strict: false });
    Prompt { schema, max_tokens: 4096, ..Prompt::new(Role::Large, system, question) }
}
