//! Settings, from a TOML file and the environment. `config/flowright.toml` explains each one.

mod credential_provider;
mod load;
mod mcp;
mod memory;
mod policy;
mod quotas;
mod retention;
mod trial;
mod values;
mod watch;
mod web;

pub use credential_provider::CredentialProviderSettings;
pub use load::{ConfigError, data_dir, file, variable_for};
pub use mcp::McpSettings;
pub use memory::MemorySettings;
pub use policy::{HostPattern, PolicySettings};
pub use quotas::QuotaSettings;
pub use retention::RetentionSettings;
pub use trial::TrialSettings;
pub use values::{BaseUrl, ChatRef, Secret};
pub use watch::WatchSettings;
pub use web::{Token, WebSettings};

use crate::message::UserId;
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use values::{list, word, zone};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub data_dir: PathBuf,
    /// Where n8n and the chat platforms reach the daemon.
    pub public_url: Option<BaseUrl>,
    pub listen: SocketAddr,
    /// For users who have not named their own.
    #[serde(deserialize_with = "zone")]
    pub timezone: Option<Tz>,
    pub secret_key: Option<Secret>,
    pub database_url: Option<Secret>,
    pub redis_url: Option<Secret>,
    /// Put before every Redis key, so that installations can share a server.
    pub redis_prefix: String,
    pub n8n: N8nSettings,
    pub model: ModelSettings,
    pub openai: HostedSettings,
    pub anthropic: HostedSettings,
    pub ollama: OllamaSettings,
    pub cloudflare: CloudflareSettings,
    pub retries: Retries,
    pub discord: DiscordSettings,
    pub telegram: TelegramSettings,
    pub access: AccessSettings,
    pub workflows: WorkflowSettings,
    pub policy: PolicySettings,
    pub quotas: QuotaSettings,
    pub credential_provider: CredentialProviderSettings,
    pub trial: TrialSettings,
    pub watch: WatchSettings,
    pub memory: MemorySettings,
    pub retention: RetentionSettings,
    pub web: WebSettings,
    pub mcp: McpSettings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct N8nSettings {
    pub base_url: Option<BaseUrl>,
    pub api_key: Option<Secret>,
    /// Where people open the editor, if not at `base_url`.
    pub editor_url: Option<BaseUrl>,
    /// Where callers reach webhooks and forms, if not at `editor_url`.
    pub webhook_url: Option<BaseUrl>,
    pub timeout_s: NonZeroU32,
    /// How many calls may be under way at once.
    pub concurrency: NonZeroUsize,
}

/// Each model is a name at the chosen provider, or `provider:name`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSettings {
    #[serde(deserialize_with = "word")]
    pub provider: Option<ProviderName>,
    pub large: Option<String>,
    pub small: Option<String>,
    pub large_fallback: Option<String>,
    pub small_fallback: Option<String>,
    #[serde(deserialize_with = "word")]
    pub planning: Planning,
    /// All the time that one request may spend on the model.
    pub timeout_s: NonZeroU32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProviderName {
    OpenAi,
    #[serde(alias = "claude")]
    Anthropic,
    Ollama,
    Cloudflare,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Planning {
    /// Chosen by the size of the model.
    Auto,
    /// The whole plan in one call.
    Direct,
    /// A short program, which is translated into a plan.
    Staged,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HostedSettings {
    pub api_key: Option<Secret>,
    pub base_url: Option<BaseUrl>,
    pub model: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct OllamaSettings {
    #[serde(deserialize_with = "values::ollama_host")]
    pub host: Option<BaseUrl>,
    pub model: Option<String>,
    pub context_tokens: NonZeroU32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CloudflareSettings {
    pub api_key: Option<Secret>,
    pub account_id: Option<String>,
    /// The id of an AI Gateway to go through.
    pub gateway: Option<String>,
    pub base_url: Option<BaseUrl>,
    pub model: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(default)]
pub struct Retries {
    /// How often an answer that does not parse is sent back to the model.
    pub format: u32,
    /// How often a plan is sent back with its diagnostics.
    pub repair: u32,
    /// How often a busy provider is asked again.
    pub provider: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DiscordSettings {
    pub token: Option<Secret>,
    pub api_url: Option<BaseUrl>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TelegramSettings {
    pub token: Option<Secret>,
    pub api_url: Option<BaseUrl>,
    #[serde(deserialize_with = "word")]
    pub mode: TelegramMode,
    pub webhook_secret: Option<Secret>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TelegramMode {
    #[default]
    Polling,
    /// Telegram posts updates to an address under `public_url`.
    Webhook,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct AccessSettings {
    #[serde(deserialize_with = "list")]
    pub admins: Vec<UserId>,
    #[serde(deserialize_with = "list")]
    pub users: Vec<UserId>,
    /// Discord roles whose members are admitted.
    #[serde(deserialize_with = "values::roles")]
    pub roles: Vec<u64>,
    /// Chats in which everyone is admitted.
    #[serde(deserialize_with = "list")]
    pub chats: Vec<ChatRef>,
    /// For each user. Zero means no limit.
    pub messages_per_minute: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkflowSettings {
    /// n8n stops a run after this long.
    pub execution_timeout_s: NonZeroU32,
    /// n8n's credential ids, by credential type.
    pub credentials: BTreeMap<String, String>,
}

/// A setting that the work in hand cannot do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{what} is not set: set {variable}, or `{key}` in the settings file")]
pub struct MissingSetting {
    pub what: &'static str,
    pub key: &'static str,
    pub variable: &'static str,
}

impl MissingSetting {
    pub fn new(what: &'static str, key: &'static str) -> Self {
        Self { what, key, variable: load::variable_for(key).unwrap_or("its variable") }
    }
}

impl Settings {
    /// `public_url`, or else the daemon's address as seen from its own machine.
    pub fn own_url(&self) -> BaseUrl {
        self.public_url.clone().unwrap_or_else(|| self.listen.into())
    }

    /// Every secret in the settings, so that logs and replies can be kept free of them.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        [
            &self.secret_key,
            &self.n8n.api_key,
            &self.openai.api_key,
            &self.anthropic.api_key,
            &self.cloudflare.api_key,
            &self.discord.token,
            &self.telegram.token,
            &self.telegram.webhook_secret,
            &self.credential_provider.token,
        ]
        .into_iter()
        .flatten()
        .chain(self.web.token.iter().map(Token::secret))
        .chain(self.mcp.callers().map(|(_, token)| token.secret()))
    }
}

const fn positive(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).expect("defaults are positive")
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            data_dir: dirs::data_dir().unwrap_or_default().join("flowright"),
            public_url: None,
            listen: (Ipv4Addr::LOCALHOST, 8787).into(),
            timezone: None,
            secret_key: None,
            database_url: None,
            redis_url: None,
            redis_prefix: String::new(),
            n8n: N8nSettings::default(),
            model: ModelSettings::default(),
            openai: HostedSettings::default(),
            anthropic: HostedSettings::default(),
            ollama: OllamaSettings::default(),
            cloudflare: CloudflareSettings::default(),
            retries: Retries::default(),
            discord: DiscordSettings::default(),
            telegram: TelegramSettings::default(),
            access: AccessSettings::default(),
            workflows: WorkflowSettings::default(),
            policy: PolicySettings::default(),
            quotas: QuotaSettings::default(),
            credential_provider: CredentialProviderSettings::default(),
            trial: TrialSettings::default(),
            watch: WatchSettings::default(),
            memory: MemorySettings::default(),
            retention: RetentionSettings::default(),
            web: WebSettings::default(),
            mcp: McpSettings::default(),
        }
    }
}

impl Default for N8nSettings {
    fn default() -> Self {
        Self {
            base_url: None,
            api_key: None,
            editor_url: None,
            webhook_url: None,
            timeout_s: positive(30),
            concurrency: NonZeroUsize::MIN.saturating_add(3),
        }
    }
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            provider: None,
            large: None,
            small: None,
            large_fallback: None,
            small_fallback: None,
            planning: Planning::Auto,
            timeout_s: positive(300),
        }
    }
}

impl Default for OllamaSettings {
    fn default() -> Self {
        Self { host: None, model: None, context_tokens: positive(8192) }
    }
}

impl Default for Retries {
    fn default() -> Self {
        Self { format: 2, repair: 2, provider: 3 }
    }
}

impl Default for AccessSettings {
    fn default() -> Self {
        Self {
            admins: vec![],
            users: vec![],
            roles: vec![],
            chats: vec![],
            messages_per_minute: 30,
        }
    }
}

impl Default for WorkflowSettings {
    fn default() -> Self {
        Self { execution_timeout_s: positive(600), credentials: BTreeMap::new() }
    }
}
