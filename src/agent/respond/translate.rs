//! Has the small model translate frames, once for each frame and language.

use crate::agent::language::Language;
use crate::agent::phrase::{Wording, is_faithful};
use crate::agent::question::Question;
use crate::agent::{actions, failure, runtime};
use crate::llm::{Budget, LlmError};
use crate::services::Services;
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const PROMPT: &str = include_str!("../../../prompts/wording.md");

/// The rest of a very long reply stays English until it is next needed.
const MOST_FRAMES: usize = 60;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);

pub struct Translator {
    services: Services,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// A frame that was mistranslated maps to itself, so that it is not paid for again and again.
    languages: HashMap<Language, HashMap<String, String>>,
    failed_at: Option<Instant>,
}

impl Translator {
    pub fn new(services: Services) -> Self {
        Self { services, memory: Mutex::default() }
    }

    /// Never fails: English serves.
    pub async fn translate(
        &self,
        frames: &[&str],
        language: &Language,
        budget: Option<&mut Budget>,
    ) -> Wording {
        if !self.memory().languages.contains_key(language) {
            let stored = self.services.store.frames(&self.cache_name(language)).await;
            if let Ok(stored) = stored.inspect_err(|error| tracing::warn!(%error, "no frames")) {
                self.memory().languages.entry(language.clone()).or_insert(stored);
            }
        }
        let missing = self.missing(frames, language);
        if let Some(budget) = budget
            && !missing.is_empty()
            && let Err(error) = self.learn(&missing, language, budget).await
        {
            tracing::info!(%error, "a reply stays English");
            self.memory().failed_at = Some(Instant::now());
        }
        let memory = self.memory();
        let known = memory.languages.get(language);
        let pairs = frames.iter().filter_map(|frame| known?.get_key_value(*frame));
        Wording(pairs.map(|(frame, worded)| (frame.clone(), worded.clone())).collect())
    }

    fn missing<'a>(&self, frames: &[&'a str], language: &Language) -> Vec<&'a str> {
        let memory = self.memory();
        let is_new = |frame: &&str| {
            memory.languages.get(language).is_none_or(|known| !known.contains_key(*frame))
        };
        let mut missing: Vec<_> = frames.iter().copied().filter(is_new).take(MOST_FRAMES).collect();
        if missing.is_empty()
            || memory.failed_at.is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE)
        {
            return Vec::new();
        }
        // These are needed when the model is busy or down, so they come along beforehand.
        let standby = failure::MODEL_FRAMES
            .iter()
            .chain(actions::PROGRESS_FRAMES)
            .chain([&runtime::STOP_LABEL, &runtime::OUTAGE_NOTE]);
        missing.extend(standby.copied().filter(|frame| is_new(frame) && !frames.contains(frame)));
        missing
    }

    async fn learn(
        &self,
        frames: &[&str],
        language: &Language,
        budget: &mut Budget,
    ) -> Result<(), LlmError> {
        let Ok(model) = self.services.model() else { return Ok(()) };
        let keyed = || (1..).map(|number: usize| number.to_string()).zip(frames.iter().copied());
        let lines: Map<_, _> = keyed().map(|(key, frame)| (key, frame.into())).collect();
        let question = Question {
            name: "wording",
            system: PROMPT,
            text: format!("Language: {}\n{}", language.name(), Value::Object(lines)),
            fields: keyed().map(|(key, _)| (key, json!({"type": "string"}))).collect(),
            max_tokens: frames.iter().map(|frame| frame.len() as u32 + 12).sum::<u32>() + 100,
        };
        let answer: HashMap<String, String> = question.ask(model, budget).await?;
        let worded = keyed().map(|(key, frame)| {
            let worded = answer.get(&key).map(|text| text.trim());
            (frame, worded.filter(|worded| is_faithful(frame, worded)))
        });
        let worded: Vec<_> = worded.collect();
        let in_use =
            worded.iter().map(|(frame, it)| (frame.to_string(), it.unwrap_or(frame).into()));
        self.memory().languages.entry(language.clone()).or_default().extend(in_use);
        let faithful: Vec<_> =
            worded.iter().filter_map(|(frame, it)| Some((*frame, (*it)?))).collect();
        let saved = self.services.store.save_frames(&self.cache_name(language), &faithful).await;
        saved.unwrap_or_else(|error| tracing::warn!(%error, "translations were not stored"));
        Ok(())
    }

    /// By model too, so that a better one is not stuck with the wording of the last.
    fn cache_name(&self, language: &Language) -> String {
        let model = self.services.model().map(|model| model.name(crate::llm::Role::Small));
        format!("{} by {}", language.name(), model.unwrap_or_default())
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
