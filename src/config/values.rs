//! The kinds of value that settings hold, read as people write them.

use crate::diagnostic::nearest;
use crate::message::Platform;
use chrono_tz::{TZ_VARIANTS, Tz};
use secrecy::{ExposeSecret, SecretString};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;
use url::{Host, Url};

/// A value that neither `Debug` nor `Serialize` gives away.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "String")]
pub struct Secret(SecretString);

/// An HTTP address to which paths are added. It never ends in a slash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct BaseUrl(String);

/// A chat, written `telegram:-100123` or `discord:456`. On Discord it is a channel or a server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct ChatRef {
    pub platform: Platform,
    pub id: i64,
}

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str("[secret]")
    }
}

impl BaseUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(&self, path: &str) -> String {
        format!("{}/{}", self.0, path.trim_start_matches('/'))
    }

    /// Each part stays one part of the path, whatever it holds.
    pub fn join_escaped<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> String {
        let mut url = Url::parse(&self.0).expect("it was parsed when it was made");
        url.path_segments_mut().expect("HTTP addresses have paths").pop_if_empty().extend(parts);
        url.into()
    }

    /// The address without a last part that people often copy with it, such as `/api/v1`.
    pub fn without(&self, suffix: &str) -> Self {
        Self(self.0.trim_suffix(suffix).to_owned())
    }
}

impl FromStr for BaseUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || "this is not an address such as https://example.com".to_owned();
        let text = text.trim();
        let url = if text.contains("://") { Url::parse(text) } else { guess_scheme(text) };
        let url = url.map_err(|_| wrong())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(wrong());
        }
        if url.query().is_some() || url.fragment().is_some() || url.password().is_some() {
            return Err("the address must have no query, fragment or password".to_owned());
        }
        Ok(Self(url.as_str().trim_end_matches('/').to_owned()))
    }
}

/// A bare domain name gets TLS, so that a key never crosses the internet in the clear by default.
fn guess_scheme(address: &str) -> Result<Url, url::ParseError> {
    let plain = Url::parse(&format!("http://{address}"))?;
    let public = matches!(plain.host(), Some(Host::Domain(name)) if name.contains('.'));
    if public && matches!(plain.port(), None | Some(443)) {
        return Url::parse(&format!("https://{address}"));
    }
    Ok(plain)
}

impl From<SocketAddr> for BaseUrl {
    fn from(mut address: SocketAddr) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        Self(format!("http://{address}"))
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for ChatRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a chat id such as telegram:-100123 or discord:456");
        let (platform, id) = text.split_once(':').ok_or_else(wrong)?;
        let platform =
            serde_json::from_value(platform.trim().to_lowercase().into()).map_err(|_| wrong())?;
        Ok(Self { platform, id: id.trim().parse().map_err(|_| wrong())? })
    }
}

/// A TOML array, or one text with commas, which is all that a variable can hold.
pub(super) fn list<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    let items = match Value::deserialize(deserializer)? {
        Value::Array(items) => items,
        one => vec![one],
    };
    let texts: Vec<String> = items
        .iter()
        .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned))
        .collect();
    texts
        .iter()
        .flat_map(|text| text.split([',', ';']))
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(|item| item.parse().map_err(D::Error::custom))
        .collect()
}

/// One of an enum's names, in any case. Read this way, a wrong one gets the list of right ones.
pub(super) fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_value(String::deserialize(deserializer)?.to_lowercase().into())
        .map_err(D::Error::custom)
}

pub(super) fn roles<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u64>, D::Error> {
    let role = |text: &String| {
        let wrong = format!("`{text}` is not the numeric id of a Discord role");
        text.trim_start_matches("discord:").parse().map_err(|_| D::Error::custom(wrong))
    };
    list::<D, String>(deserializer)?.iter().map(role).collect()
}

pub(super) fn zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Tz>, D::Error> {
    let name = String::deserialize(deserializer)?;
    name.parse().map(Some).map_err(|_| {
        let near = nearest(&name, TZ_VARIANTS.iter().map(|zone| zone.name()), 1).concat();
        D::Error::custom(format!("`{name}` is not an IANA time zone; did you mean `{near}`?"))
    })
}

/// Ollama's own convention: a bare host means plain HTTP on its usual port.
pub(super) fn ollama_host<'de, D>(deserializer: D) -> Result<Option<BaseUrl>, D::Error>
where
    D: Deserializer<'de>,
{
    let host = String::deserialize(deserializer)?;
    let host = if host.contains([':', '/']) { host } else { format!("http://{host}:11434") };
    host.parse().map(Some).map_err(D::Error::custom)
}
