//! What needs an admin's approval.

use super::values::list;
use serde::{Deserialize, Serialize};
use std::str::FromStr;
use url::Url;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct PolicySettings {
    /// Private hosts that any workflow may call.
    #[serde(deserialize_with = "list")]
    pub allowed_hosts: Vec<HostPattern>,
    /// Node types that need no approval for being what they are. Their values are still reviewed.
    #[serde(deserialize_with = "list")]
    pub allowed_nodes: Vec<String>,
    /// The ids or names of data tables whose rows everyone may use.
    #[serde(deserialize_with = "list")]
    pub allowed_tables: Vec<String>,
    /// The shortest time between two runs of a schedule or a poll.
    pub min_interval_s: u32,
}

/// `wiki.internal`, `10.0.0.5:8080` or `*.corp.internal`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct HostPattern {
    host: String,
    /// It stands for the names below `host`.
    is_wildcard: bool,
    port: Option<u16>,
}

impl Default for PolicySettings {
    fn default() -> Self {
        Self {
            allowed_hosts: vec![],
            allowed_nodes: vec![],
            allowed_tables: vec![],
            min_interval_s: 60,
        }
    }
}

impl HostPattern {
    pub fn matches(&self, host: &str, port: Option<u16>) -> bool {
        let fits = match host.strip_suffix(&self.host) {
            Some(rest) if self.is_wildcard => rest.ends_with('.'),
            rest => rest == Some(""),
        };
        fits && (self.port.is_none() || self.port == port)
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || {
            format!(
                "`{text}` is not a host such as wiki.internal, 10.0.0.5:8080 or *.corp.internal"
            )
        };
        let address = text.split_once("://").map_or(text, |(_, rest)| rest);
        let below = address.strip_prefix("*.");
        let parse = |scheme| Url::parse(&format!("{scheme}://{}", below.unwrap_or(address)));
        let url = parse("http").ok().filter(|url| url.path() == "/").ok_or_else(wrong)?;
        let host = url.host_str().filter(|host| !host.contains('*')).ok_or_else(wrong)?;
        // A scheme hides its own usual port.
        let port = url.port().or_else(|| parse("https").ok()?.port());
        Ok(Self { host: host.trim_end_matches('.').to_owned(), is_wildcard: below.is_some(), port })
    }
}
