//! The web page.

use super::{BaseUrl, Secret};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use std::net::{Ipv4Addr, SocketAddr};

const FEWEST_TOKEN_CHARS: usize = 16;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct WebSettings {
    /// Whether `serve` has the page too, on its own address.
    pub enabled: bool,
    /// Where `flowright web` listens.
    pub listen: SocketAddr,
    /// Where browsers reach the page, if not at `public_url`.
    pub url: Option<BaseUrl>,
    /// Signs in the operator.
    pub token: Option<Token>,
}

/// A secret that opens one of our own doors.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Token(Secret);

impl Default for WebSettings {
    fn default() -> Self {
        Self { enabled: false, listen: (Ipv4Addr::LOCALHOST, 3000).into(), url: None, token: None }
    }
}

impl Token {
    pub fn random() -> Self {
        let half = || uuid::Uuid::new_v4().simple();
        Self(format!("{}{}", half(), half()).into())
    }

    pub fn secret(&self) -> &Secret {
        &self.0
    }

    /// Digests are compared, so the time that it takes tells nothing about the token.
    pub fn is(&self, presented: &str) -> bool {
        let hash = |text: &str| digest(&SHA256, text.as_bytes());
        hash(self.0.expose()).as_ref() == hash(presented).as_ref()
    }
}

impl TryFrom<String> for Token {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() < FEWEST_TOKEN_CHARS || !text.chars().all(|c| c.is_ascii_graphic()) {
            return Err(format!(
                "a token is at least {FEWEST_TOKEN_CHARS} ASCII characters with no spaces; \
                 `openssl rand -hex 32` makes one"
            ));
        }
        Ok(Self(text.into()))
    }
}
