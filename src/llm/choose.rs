//! Decides from the settings which model, at which provider, fills each role.

use super::anthropic::Anthropic;
use super::cloudflare::Cloudflare;
use super::ollama::Ollama;
use super::openai::{self, OpenAi};
use super::{Endpoint, Model, Provider};
use crate::config::{MissingSetting, ProviderName, Settings};
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, Clone, thiserror::Error)]
pub enum SetupError {
    #[error(
        "no model is configured: set OPENAI_API_KEY, OPENAI_BASE_URL (for a compatible server), \
         ANTHROPIC_API_KEY, OLLAMA_MODEL, or CF_API_KEY with CF_ACCOUNT_ID"
    )]
    NoProvider,
    #[error(transparent)]
    Missing(#[from] MissingSetting),
    #[error("a model's API key holds a space, line break or other character that no key has")]
    MalformedKey,
    #[error("cannot set up HTTPS: {0}")]
    Http(String),
}

type Choice<'a> = (ProviderName, &'a str);

impl Model {
    /// Makes no call: a provider that is down shows when it is first asked.
    pub fn new(settings: &Settings) -> Result<Self, SetupError> {
        let keys =
            [&settings.openai.api_key, &settings.anthropic.api_key, &settings.cloudflare.api_key];
        if keys.into_iter().flatten().any(|key| !key.expose().bytes().all(|b| b.is_ascii_graphic()))
        {
            return Err(SetupError::MalformedKey);
        }
        let roles = &settings.model;
        let named_by_large = roles.large.as_deref().and_then(qualified).map(|(name, _)| name);
        let provider = roles.provider.or(named_by_large).or_else(|| configured(settings));
        let provider = provider.ok_or(SetupError::NoProvider)?;

        let (default_large, default_small) = default_models(provider, settings);
        let large = choice(&roles.large, provider).unwrap_or((provider, default_large));
        let usual_small = if roles.large.is_some() { large } else { (provider, default_small) };
        let small = choice(&roles.small, provider).unwrap_or(usual_small);
        let large_fallback = choice(&roles.large_fallback, provider);
        let small_fallback = choice(&roles.small_fallback, provider).or(large_fallback);

        let http = crate::http::client().map_err(|e| SetupError::Http(crate::http::cause(&e)))?;
        let mut made: Vec<(Choice<'_>, Arc<Endpoint>)> = Vec::new();
        let mut roles = [Vec::new(), Vec::new()];
        let wanted = [[Some(large), large_fallback], [Some(small), small_fallback]];
        for (role, choices) in roles.iter_mut().zip(wanted) {
            for choice in choices.into_iter().flatten() {
                let endpoint = match made.iter().find(|(known, _)| *known == choice) {
                    Some((_, endpoint)) => Arc::clone(endpoint),
                    None => Arc::new(Endpoint::new(connect(choice.0, settings, &http)?, choice.1)),
                };
                made.push((choice, Arc::clone(&endpoint)));
                role.push(endpoint);
            }
        }
        let [large, small] = roles;
        Ok(Self::from_endpoints(large, small, settings))
    }

    pub(super) fn from_endpoints(
        large: Vec<Arc<Endpoint>>,
        small: Vec<Arc<Endpoint>>,
        settings: &Settings,
    ) -> Self {
        let timeout = Duration::from_secs(settings.model.timeout_s.get().into());
        Self { large, small, planning: settings.model.planning, retries: settings.retries, timeout }
    }
}

/// An address or a local model is set on purpose, while a key may be in the shell for other tools.
fn configured(settings: &Settings) -> Option<ProviderName> {
    let Settings { openai, anthropic, ollama, cloudflare, .. } = settings;
    let signs = [
        (openai.base_url.is_some(), ProviderName::OpenAi),
        (ollama.model.is_some(), ProviderName::Ollama),
        (anthropic.api_key.is_some(), ProviderName::Anthropic),
        (openai.api_key.is_some(), ProviderName::OpenAi),
        (cloudflare.api_key.is_some(), ProviderName::Cloudflare),
        (ollama.host.is_some(), ProviderName::Ollama),
    ];
    signs.into_iter().find_map(|(present, name)| present.then_some(name))
}

fn choice(setting: &Option<String>, provider: ProviderName) -> Option<Choice<'_>> {
    setting.as_deref().map(|name| qualified(name).unwrap_or((provider, name)))
}

/// Splits `ollama:llama3.1:8b`, and leaves `llama3.1:8b` alone.
fn qualified(name: &str) -> Option<Choice<'_>> {
    let (provider, model) = name.split_once(':')?;
    Some((serde_json::from_value(provider.into()).ok()?, model))
}

/// For the large and the small role. A model that the user named fills both.
fn default_models(provider: ProviderName, settings: &Settings) -> (&str, &str) {
    let both = |name| (name, name);
    let (named, defaults) = match provider {
        ProviderName::OpenAi if openai::is_hosted(&settings.openai) => {
            (&settings.openai.model, ("gpt-5.6", "gpt-5-mini"))
        }
        ProviderName::OpenAi => (&settings.openai.model, both("default")),
        ProviderName::Anthropic => {
            (&settings.anthropic.model, ("claude-sonnet-4-6", "claude-haiku-4-5"))
        }
        ProviderName::Ollama => (&settings.ollama.model, both("llama3.1")),
        ProviderName::Cloudflare => {
            (&settings.cloudflare.model, both("@cf/meta/llama-3.3-70b-instruct-fp8-fast"))
        }
    };
    named.as_deref().map_or(defaults, both)
}

/// Each provider is given its own section of the settings, and so never another's key.
fn connect(
    provider: ProviderName,
    settings: &Settings,
    http: &reqwest::Client,
) -> Result<Arc<dyn Provider>, MissingSetting> {
    let Settings { openai, anthropic, ollama, cloudflare, .. } = settings;
    let http = http.clone();
    Ok(match provider {
        ProviderName::OpenAi if openai::is_hosted(openai) && openai.api_key.is_none() => {
            return Err(MissingSetting::new("OpenAI's API key", "openai.api_key"));
        }
        ProviderName::OpenAi => Arc::new(OpenAi::new(openai, http)),
        ProviderName::Anthropic => {
            let missing = MissingSetting::new("Anthropic's API key", "anthropic.api_key");
            let key = anthropic.api_key.clone().ok_or(missing)?;
            Arc::new(Anthropic::new(anthropic.base_url.as_ref(), key, http))
        }
        ProviderName::Ollama => Arc::new(Ollama::new(ollama, http)),
        ProviderName::Cloudflare => Arc::new(Cloudflare::new(cloudflare, http)?),
    })
}
