//! The language model client: two roles, each with a model and perhaps a fallback.

mod answer;
mod anthropic;
mod choose;
mod cloudflare;
mod endpoint;
mod error;
mod ollama;
mod openai;
mod provider;

pub use choose::SetupError;
pub use error::LlmError;
pub use provider::{Answer, Call, Failure, Format, Provider, Stop};

use crate::config::{Planning, Retries};
use endpoint::Endpoint;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::ops::AddAssign;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// Cheap to clone.
#[derive(Clone)]
pub struct Model {
    /// For each role, the model to ask and then its fallback.
    large: Vec<Arc<Endpoint>>,
    small: Vec<Arc<Endpoint>>,
    planning: Planning,
    retries: Retries,
    timeout: Duration,
}

#[derive(Debug, Clone)]
pub struct Prompt {
    pub role: Role,
    /// The fixed prefix. Providers cache it, so nothing that varies belongs here.
    pub system: String,
    pub turns: Vec<Turn>,
    pub schema: Option<Schema>,
    /// In GBNF, for an answer that is not JSON. Only llama.cpp enforces it.
    pub grammar: Option<String>,
    pub max_tokens: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Plans and edits.
    Large,
    /// Routes messages and words replies.
    Small,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Turn {
    User(String),
    Assistant(String),
}

#[derive(Debug, Clone)]
pub struct Schema {
    pub name: String,
    pub json: Value,
    /// Every object is closed and every field required, so hosted providers can enforce it.
    pub strict: bool,
}

/// What one request may still spend on the model, and what it has spent.
#[derive(Debug)]
pub struct Budget {
    allowed: Duration,
    spent: Duration,
    /// No call starts once so many tokens are used.
    pub most_tokens: Option<u64>,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    /// All that was read, the prefix included.
    pub input_tokens: u64,
    /// The share of the input that was the fixed prefix, estimated from its length.
    pub prefix_tokens: u64,
    pub output_tokens: u64,
}

impl Model {
    /// One model in both roles, from a provider of the caller's own.
    pub fn with_provider(provider: Arc<dyn Provider>, name: &str) -> Self {
        let endpoints = vec![Arc::new(Endpoint::new(provider, name))];
        Self::from_endpoints(endpoints.clone(), endpoints, &crate::config::Settings::default())
    }

    /// A fresh allowance for one request.
    pub fn budget(&self) -> Budget {
        Budget::new(self.timeout)
    }

    pub fn retries(&self) -> Retries {
        self.retries
    }

    pub fn name(&self, role: Role) -> &str {
        self.endpoints(role)[0].model()
    }

    /// Whether the planning model needs its work cut into stages.
    pub async fn is_small(&self) -> bool {
        match self.planning {
            Planning::Direct => false,
            Planning::Staged => true,
            Planning::Auto => self.role_is_small(Role::Large).await,
        }
    }

    /// Whether the model in a role has few parameters, whatever `planning` says.
    pub async fn role_is_small(&self, role: Role) -> bool {
        self.endpoints(role)[0].is_small().await
    }

    /// The model's whole answer, without its thinking. An answer that was cut off is an error.
    pub async fn ask(&self, prompt: &Prompt, budget: &mut Budget) -> Result<String, LlmError> {
        if budget.most_tokens.is_some_and(|most| budget.usage.tokens() >= most) {
            return Err(LlmError::UserQuotaSpent);
        }
        let started = Instant::now();
        let left = budget.allowed.saturating_sub(budget.spent);
        let before = budget.usage;
        let result = self.ask_in_turn(prompt, started + left, budget).await;
        let read = budget.usage.input_tokens - before.input_tokens;
        let written = budget.usage.output_tokens - before.output_tokens;
        crate::metrics::model_asked(started.elapsed(), read, written);
        budget.spent += started.elapsed();
        result
    }

    /// Parses the answer strictly. One that does not parse goes back with the reason, a few times.
    pub async fn ask_json<T: DeserializeOwned>(
        &self,
        prompt: &Prompt,
        budget: &mut Budget,
    ) -> Result<T, LlmError> {
        self.ask_parsed(prompt, budget, answer::parse).await
    }

    /// As [`Self::ask_json`] for any format: `parse` gives the value, or a complaint for the model.
    pub async fn ask_parsed<T>(
        &self,
        prompt: &Prompt,
        budget: &mut Budget,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, LlmError> {
        let mut text = self.ask(prompt, budget).await?;
        let mut retries_left = self.retries.format;
        loop {
            let problem = match parse(&text) {
                Ok(value) => return Ok(value),
                Err(problem) => crate::redact::excerpt(&problem),
            };
            if retries_left == 0 {
                return Err(LlmError::Unusable(problem));
            }
            retries_left -= 1;
            let complaint =
                include_str!("../prompts/format_error.md").replace("{problem}", &problem);
            let mut again = prompt.clone();
            again.turns.extend([Turn::Assistant(text), Turn::User(complaint)]);
            text = self.ask(&again, budget).await?;
        }
    }

    async fn ask_in_turn(
        &self,
        prompt: &Prompt,
        deadline: Instant,
        budget: &mut Budget,
    ) -> Result<String, LlmError> {
        let out_of_time = LlmError::Timeout(budget.allowed.as_secs());
        let endpoints = self.endpoints(prompt.role);
        let mut first_error = None;
        for (index, endpoint) in endpoints.iter().enumerate() {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                break;
            }
            // A model that hangs must leave its fallback some of the time.
            let until = if index + 1 < endpoints.len() { deadline - left / 3 } else { deadline };
            let asking = endpoint.ask(prompt, self.retries.provider, until, &mut budget.usage);
            match timeout_at(until, asking).await.unwrap_or_else(|_| Err(out_of_time.clone())) {
                Ok(text) => return Ok(text),
                Err(error) => {
                    tracing::info!(model = endpoint.model(), %error, "the model gave no answer");
                    // A refusal is an answer, and shopping around for another would be wrong.
                    if matches!(error, LlmError::Refused(_)) {
                        return Err(error);
                    }
                    first_error.get_or_insert(error);
                }
            }
        }
        Err(first_error.unwrap_or(out_of_time))
    }

    fn endpoints(&self, role: Role) -> &[Arc<Endpoint>] {
        match role {
            Role::Large => &self.large,
            Role::Small => &self.small,
        }
    }
}

impl Prompt {
    /// One question, with no schema.
    pub fn new(role: Role, system: impl Into<String>, question: impl Into<String>) -> Self {
        let turns = vec![Turn::User(question.into())];
        Self { role, system: system.into(), turns, schema: None, grammar: None, max_tokens: 2048 }
    }
}

impl Turn {
    pub fn text(&self) -> &str {
        let (Self::User(text) | Self::Assistant(text)) = self;
        text
    }
}

impl Budget {
    /// Only the time spent waiting for the model counts.
    pub fn new(allowed: Duration) -> Self {
        Self { allowed, spent: Duration::ZERO, most_tokens: None, usage: Usage::default() }
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.input_tokens += other.input_tokens;
        self.prefix_tokens += other.prefix_tokens;
        self.output_tokens += other.output_tokens;
    }
}
