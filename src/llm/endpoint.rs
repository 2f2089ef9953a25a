//! One model at one provider: retries, looser formats and token counts.

use super::{Answer, Call, Failure, Format, LlmError, Prompt, Provider, Stop, Turn, Usage, answer};
use crate::redact::excerpt;
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

const SMALL_BELOW: f64 = 7e9;
const SIZE_LOOKUP: Duration = Duration::from_secs(3);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// What a model that thinks before it answers may write beyond the answer itself.
pub(super) const THINKING_TOKENS: u32 = 4096;

pub(super) struct Endpoint {
    provider: Arc<dyn Provider>,
    model: String,
    parameters: OnceCell<Option<f64>>,
    /// What worked last for a schema of each name, so that a refused format is tried only once.
    enforcement: Mutex<HashMap<String, Enforcement>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Enforcement {
    Schema,
    AnyJson,
    Words,
}

impl Endpoint {
    pub(super) fn new(provider: Arc<dyn Provider>, model: &str) -> Self {
        Self {
            provider,
            model: model.into(),
            parameters: OnceCell::new(),
            enforcement: Mutex::default(),
        }
    }

    pub(super) fn model(&self) -> &str {
        &self.model
    }

    pub(super) async fn is_small(&self) -> bool {
        let find_out = || async {
            let told = timeout(SIZE_LOOKUP, self.provider.parameters(&self.model)).await;
            match told {
                Ok(Err(Failure::Final(LlmError::Unreachable(_)))) => Err(()),
                Ok(Err(Failure::Passing(..))) => Err(()),
                Ok(Ok(size)) => Ok(size),
                Ok(Err(_)) | Err(_) => Ok(None),
            }
        };
        // A server that is down or still loading is asked again next time.
        let told = self.parameters.get_or_try_init(find_out).await.ok().copied().flatten();
        told.or_else(|| size_in_name(&self.model)).is_some_and(|size| size < SMALL_BELOW)
    }

    pub(super) async fn ask(
        &self,
        prompt: &Prompt,
        retries: u32,
        deadline: Instant,
        usage: &mut Usage,
    ) -> Result<String, LlmError> {
        let greedy = self.is_small().await;
        let mut enforcement = self.enforcement_for(prompt);
        let mut max_tokens = prompt.max_tokens;
        let mut failures = 0;
        loop {
            let (sent, format) = enforce(prompt, enforcement);
            let call = Call { model: &self.model, prompt: &sent, format, max_tokens, greedy };
            match self.provider.complete(call).await {
                Ok(answer) => {
                    *usage += usage_of(&sent, &answer);
                    self.remember(prompt, enforcement);
                    let text = answer::without_thinking(&answer.text);
                    let only_thought = answer.stop == Stop::Length && text.is_empty();
                    if !only_thought || max_tokens > prompt.max_tokens {
                        return conclude(text, answer.stop);
                    }
                    max_tokens += THINKING_TOKENS;
                }
                Err(Failure::Format(error)) => {
                    enforcement = match enforcement {
                        Enforcement::Schema => Enforcement::AnyJson,
                        Enforcement::AnyJson => Enforcement::Words,
                        Enforcement::Words => return Err(error),
                    };
                    tracing::debug!(model = self.model, %error, "trying a looser format");
                }
                Err(Failure::Passing(error, wait)) => {
                    let wait = wait.unwrap_or(FIRST_PAUSE * (1 << failures.min(6)));
                    if failures == retries || wait >= deadline - Instant::now() {
                        return Err(error);
                    }
                    failures += 1;
                    sleep(wait).await;
                }
                Err(Failure::Final(error)) => return Err(error),
            }
        }
    }

    fn enforcement_for(&self, prompt: &Prompt) -> Enforcement {
        let Some(schema) = &prompt.schema else { return Enforcement::Words };
        let known = self.enforcement.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(&schema.name).copied().unwrap_or(Enforcement::Schema)
    }

    fn remember(&self, prompt: &Prompt, enforcement: Enforcement) {
        if let Some(schema) = prompt.schema.as_ref().filter(|_| enforcement != Enforcement::Schema)
        {
            let mut known = self.enforcement.lock().unwrap_or_else(PoisonError::into_inner);
            known.insert(schema.name.clone(), enforcement);
        }
    }
}

/// A schema that the provider does not enforce goes into the last turn, after the cached prefix.
fn enforce(prompt: &Prompt, enforcement: Enforcement) -> (Cow<'_, Prompt>, Format<'_>) {
    let Some(schema) = &prompt.schema else { return (Cow::Borrowed(prompt), Format::Text) };
    let format = match enforcement {
        Enforcement::Schema => return (Cow::Borrowed(prompt), Format::Schema(schema)),
        Enforcement::AnyJson => Format::AnyJson,
        Enforcement::Words => Format::Text,
    };
    let words = include_str!("../../prompts/schema_in_words.md");
    let mut prompt = prompt.clone();
    if let Some(Turn::User(text)) = prompt.turns.last_mut() {
        *text = format!("{text}\n\n{}", words.replace("{schema}", &schema.json.to_string()));
    }
    (Cow::Owned(prompt), format)
}

fn conclude(text: &str, stop: Stop) -> Result<String, LlmError> {
    match stop {
        Stop::Finished if text.is_empty() => Err(LlmError::Unusable("it was empty".into())),
        Stop::Finished => Ok(text.to_owned()),
        Stop::Length => Err(LlmError::CutOff),
        Stop::ContextFull => {
            Err(LlmError::ContextTooSmall("it filled up during the answer".into()))
        }
        Stop::Refusal if text.is_empty() => Err(LlmError::Refused("it gave no reason".into())),
        Stop::Refusal => Err(LlmError::Refused(excerpt(text))),
    }
}

fn usage_of(prompt: &Prompt, answer: &Answer) -> Usage {
    const BYTES_PER_TOKEN: u64 = 4;
    let prefix = prompt.system.len() as u64;
    let all = prefix + prompt.turns.iter().map(|turn| turn.text().len() as u64).sum::<u64>();
    let told_or_guessed = |told, bytes| if told > 0 { told } else { bytes / BYTES_PER_TOKEN };
    let input_tokens = told_or_guessed(answer.input_tokens, all);
    // The count may include the schema, so the prefix's share of the bytes would overstate it.
    let share = input_tokens.saturating_mul(prefix) / all.max(1);
    Usage {
        calls: 1,
        input_tokens,
        prefix_tokens: share.min(prefix / BYTES_PER_TOKEN),
        output_tokens: told_or_guessed(answer.output_tokens, answer.text.len() as u64),
    }
}

/// The largest size in a name such as `qwen3:30b-a3b` or `SmolLM2-360M`.
pub(super) fn size_in_name(name: &str) -> Option<f64> {
    let name = name.to_lowercase();
    let size = |word: &str| {
        let (digits, unit) = word.split_at_checked(word.len().checked_sub(1)?)?;
        let number = digits.parse::<f64>().ok().filter(|number| number.is_finite())?;
        match unit {
            "b" => Some(number * 1e9),
            // `1m` is a context length.
            "m" if number >= 50.0 => Some(number * 1e6),
            _ => None,
        }
    };
    name.trim_end_matches(".gguf")
        .split(['-', '_', ':', '/', ' '])
        .filter_map(size)
        .reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::size_in_name;

    #[test]
    fn sizes_are_read_from_names() {
        assert_eq!(size_in_name("SmolLM2-1.7B-Instruct-Q4_K_M.gguf"), Some(1.7e9));
        assert_eq!(size_in_name("qwen3:30b-a3b"), Some(30e9));
        assert_eq!(size_in_name("@cf/meta/llama-3.2-1b-instruct"), Some(1e9));
        assert_eq!(size_in_name("smollm2:135m"), Some(135e6));
        assert_eq!(size_in_name("qwen-turbo-1m"), None);
        assert_eq!(size_in_name("gpt-4o-mini"), None);
    }
}
