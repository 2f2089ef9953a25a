//! Reads the settings file and lays the environment over it.

use super::Settings;
use crate::diagnostic::nearest;
use config::{Config, File, FileFormat};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

/// Each variable with the setting that it overrides. Of two for one setting, the first wins.
const VARIABLES: &[(&str, &str)] = &[
    ("FLOWRIGHT_DATA_DIR", "data_dir"),
    ("FLOWRIGHT_PUBLIC_URL", "public_url"),
    ("FLOWRIGHT_LISTEN", "listen"),
    ("FLOWRIGHT_TIMEZONE", "timezone"),
    ("FLOWRIGHT_SECRET_KEY", "secret_key"),
    ("DATABASE_URL", "database_url"),
    ("REDIS_URL", "redis_url"),
    ("FLOWRIGHT_REDIS_PREFIX", "redis_prefix"),
    ("N8N_BASE_URL", "n8n.base_url"),
    ("N8N_HOST", "n8n.base_url"),
    ("N8N_API_KEY", "n8n.api_key"),
    ("FLOWRIGHT_N8N_EDITOR_URL", "n8n.editor_url"),
    ("FLOWRIGHT_N8N_WEBHOOK_URL", "n8n.webhook_url"),
    ("FLOWRIGHT_PROVIDER", "model.provider"),
    ("FLOWRIGHT_PLANNING", "model.planning"),
    ("FLOWRIGHT_MODEL_TIMEOUT_S", "model.timeout_s"),
    ("OPENAI_API_KEY", "openai.api_key"),
    ("OPENAI_BASE_URL", "openai.base_url"),
    ("OPENAI_MODEL", "openai.model"),
    ("ANTHROPIC_API_KEY", "anthropic.api_key"),
    ("ANTHROPIC_BASE_URL", "anthropic.base_url"),
    ("ANTHROPIC_MODEL", "anthropic.model"),
    ("OLLAMA_HOST", "ollama.host"),
    ("OLLAMA_MODEL", "ollama.model"),
    ("CF_API_KEY", "cloudflare.api_key"),
    ("CF_ACCOUNT_ID", "cloudflare.account_id"),
    ("CF_GATEWAY_ID", "cloudflare.gateway"),
    ("CF_MODEL", "cloudflare.model"),
    ("DISCORD_TOKEN", "discord.token"),
    ("DISCORD_API_URL", "discord.api_url"),
    ("TELEGRAM_BOT_TOKEN", "telegram.token"),
    ("TELEGRAM_API_URL", "telegram.api_url"),
    ("TELEGRAM_MODE", "telegram.mode"),
    ("TELEGRAM_WEBHOOK_SECRET", "telegram.webhook_secret"),
    ("FLOWRIGHT_ADMINS", "access.admins"),
    ("FLOWRIGHT_USERS", "access.users"),
    ("FLOWRIGHT_ROLES", "access.roles"),
    ("FLOWRIGHT_CHATS", "access.chats"),
    ("FLOWRIGHT_MESSAGES_PER_MINUTE", "access.messages_per_minute"),
    ("FLOWRIGHT_WEB_ENABLED", "web.enabled"),
    ("FLOWRIGHT_WEB_URL", "web.url"),
    ("FLOWRIGHT_WEB_TOKEN", "web.token"),
    ("FLOWRIGHT_MCP_USER", "mcp.user"),
    ("FLOWRIGHT_MCP_TOKEN", "mcp.token"),
];

type Table = Map<String, Value>;
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read the settings file {}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    #[error("there is no setting `{key}`; did you mean `{nearest}`?")]
    Unknown { key: String, nearest: String },
    #[error("the setting `{key}` is to come from the variable {variable}, which is not set")]
    Unset { key: String, variable: String },
    #[error("{place} is wrong: {reason}")]
    Invalid { place: String, reason: String },
}

impl Settings {
    /// Reads `file`, or else the one in the usual place if there is one, and then the environment.
    pub fn load(file: Option<&Path>) -> Result<Self, ConfigError> {
        Self::from_sources(locate(file).as_deref(), &process_variable)
    }

    /// As [`Self::load`], but from exactly this file and these variables.
    pub fn from_sources(
        file: Option<&Path>,
        environment: Environment<'_>,
    ) -> Result<Self, ConfigError> {
        let table = read(file)?;
        reject_unknown(&table)?;
        build(table, file, environment)
    }
}

/// The data folder alone, for commands that must work however wrong the other settings are.
pub fn data_dir(file: Option<&Path>) -> Result<PathBuf, ConfigError> {
    let file = locate(file);
    let mut table = read(file.as_deref())?;
    table.retain(|key, _| key == "data_dir");
    let only_data_dir = |name: &str| {
        let other = VARIABLES.iter().any(|(known, key)| *known == name && *key != "data_dir");
        process_variable(name).filter(|_| !other)
    };
    Ok(build(table, file.as_deref(), &only_data_dir)?.data_dir)
}

/// The variable that overrides a setting.
pub fn variable_for(key: &str) -> Option<&'static str> {
    VARIABLES.iter().find(|(_, known)| *known == key).map(|(variable, _)| *variable)
}

fn process_variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Where the settings file is, or would be.
pub fn file(named: Option<&Path>) -> Option<PathBuf> {
    chosen(named).or_else(usual)
}

/// Only a file that nobody named may be absent.
fn locate(named: Option<&Path>) -> Option<PathBuf> {
    chosen(named).or_else(|| usual().filter(|path| path.exists()))
}

fn chosen(named: Option<&Path>) -> Option<PathBuf> {
    let from_variable = std::env::var_os("FLOWRIGHT_CONFIG").filter(|path| !path.is_empty());
    named.map(Path::to_owned).or(from_variable.map(PathBuf::from))
}

fn usual() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("flowright/flowright.toml"))
}

fn read(file: Option<&Path>) -> Result<Table, ConfigError> {
    let Some(path) = file else { return Ok(Table::new()) };
    let unreadable = |reason: String| ConfigError::File { path: path.to_owned(), reason };
    let text = std::fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
    Config::builder()
        .add_source(File::from_str(&text, FileFormat::Toml))
        .build()
        .and_then(Config::try_deserialize)
        .map_err(|error| {
            // The parser quotes the line, which may hold a key.
            let report = error.to_string();
            let is_quote = |line: &&str| {
                line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
            };
            unreadable(report.lines().filter(|line| !is_quote(line)).collect::<Vec<_>>().join(": "))
        })
}

fn reject_unknown(table: &Table) -> Result<(), ConfigError> {
    if table.is_empty() {
        return Ok(());
    }
    let Ok(Value::Object(defaults)) = serde_json::to_value(Settings::default()) else {
        return Ok(());
    };
    let is_flattened = |name: &&String| {
        defaults.get(*name).is_some_and(Value::is_object) && !table[*name].is_object()
    };
    if let Some(name) = table.keys().find(is_flattened) {
        let reason = format!("it must be a section, written [{name}]");
        return Err(ConfigError::Invalid { place: format!("`{name}`"), reason });
    }
    let known = keys(&defaults);
    let Some(key) = keys(table).into_iter().find(|key| !known.contains(key)) else { return Ok(()) };
    // A right name in the wrong section, or a variable's name, is as common as a typo.
    let name = key.rsplit('.').next().unwrap_or_default().to_lowercase();
    let by_variable = VARIABLES.iter().find(|(variable, _)| variable.eq_ignore_ascii_case(&name));
    let all = || known.iter().map(String::as_str);
    let mut alike: Vec<_> = all().filter(|k| k.rsplit('.').next() == Some(&name)).collect();
    if alike.len() != 1 {
        alike = nearest(&key, all(), 1);
    }
    let nearest = by_variable.map_or_else(|| alike.concat(), |(_, key)| (*key).to_owned());
    Err(ConfigError::Unknown { key, nearest })
}

/// Settings are two levels deep. What lies below, as in `workflows.credentials`, is their value.
fn keys(table: &Table) -> Vec<String> {
    let below = |(name, value): (&String, &Value)| match value {
        Value::Object(section) => section.keys().map(|key| format!("{name}.{key}")).collect(),
        _ => vec![name.clone()],
    };
    table.iter().flat_map(below).collect()
}

fn build(
    table: Table,
    file: Option<&Path>,
    environment: Environment<'_>,
) -> Result<Settings, ConfigError> {
    let variable = |name: &str| environment(name).filter(|value| !value.trim().is_empty());
    let set: Vec<_> =
        VARIABLES.iter().filter_map(|(name, key)| Some((*name, *key, variable(name)?))).collect();
    let set_by = |key: &str| set.iter().find(|(_, known, _)| *known == key).map(|(name, ..)| *name);

    let folder = file.and_then(Path::parent).filter(|_| table.contains_key("data_dir"));
    let mut tree = Value::Object(table);
    for (_, key, value) in set.iter().rev() {
        let slot = key.split('.').try_fold(&mut tree, |parent, name| {
            Some(parent.as_object_mut()?.entry(name).or_insert_with(|| Table::new().into()))
        });
        if let Some(slot) = slot {
            *slot = value.as_str().into();
        }
    }
    resolve(&mut tree, "", &variable)?;

    let invalid = |key: Option<String>, reason: String| {
        let key = key.unwrap_or_default();
        let place = set_by(&key).map_or_else(|| format!("the setting `{key}`"), str::to_owned);
        ConfigError::Invalid { place, reason }
    };
    // The `config` crate reads numbers from text, and knows which key is at fault.
    let tree: config::Value =
        serde_json::from_value(tree).map_err(|error| invalid(None, error.to_string()))?;
    let mut settings: Settings = tree.try_deserialize().map_err(|error| match error {
        config::ConfigError::At { error, key, .. } => invalid(key, error.to_string()),
        config::ConfigError::Type { expected, key, .. } => {
            invalid(key, format!("it must be {expected}"))
        }
        other => invalid(None, other.to_string()),
    })?;

    if let (Ok(below), Some(home)) = (settings.data_dir.strip_prefix("~"), dirs::home_dir()) {
        settings.data_dir = home.join(below);
    } else if let (Some(folder), None) = (folder, set_by("data_dir")) {
        settings.data_dir = folder.join(&settings.data_dir);
    }
    Ok(settings)
}

/// Fills in `env:NAME` values, trims text, and treats an empty text as not set.
fn resolve(value: &mut Value, key: &str, variable: Environment<'_>) -> Result<(), ConfigError> {
    match value {
        Value::String(text) => {
            if let Some(name) = text.trim().strip_prefix("env:").map(str::trim) {
                let unset = || ConfigError::Unset { key: key.into(), variable: name.into() };
                *text = variable(name).ok_or_else(unset)?;
            }
            *text = text.trim().to_owned();
        }
        Value::Array(items) => {
            items.iter_mut().try_for_each(|item| resolve(item, key, variable))?;
        }
        Value::Object(table) => {
            for (name, value) in table.iter_mut() {
                resolve(value, format!("{key}.{name}").trim_start_matches('.'), variable)?;
            }
            table.retain(|_, value| value.as_str() != Some(""));
        }
        _ => {}
    }
    Ok(())
}
