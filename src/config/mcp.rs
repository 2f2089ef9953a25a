//! The MCP server.

use super::Token;
use crate::message::{Platform, UserId};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct McpSettings {
    /// As whom a client acts on standard input, or with `token`.
    #[serde(deserialize_with = "user")]
    pub user: UserId,
    /// Where `flowright mcp --http` listens.
    pub listen: SocketAddr,
    pub token: Option<Token>,
    /// More users, each with their own token.
    #[serde(deserialize_with = "tokens")]
    pub tokens: Vec<(UserId, Token)>,
}

impl Default for McpSettings {
    fn default() -> Self {
        Self {
            user: UserId { platform: Platform::Terminal, id: 1 },
            listen: (Ipv4Addr::LOCALHOST, 3001).into(),
            token: None,
            tokens: Vec::new(),
        }
    }
}

impl McpSettings {
    /// Everyone who may call over HTTP.
    pub fn callers(&self) -> impl Iterator<Item = (UserId, &Token)> {
        let others = self.tokens.iter().map(|(user, token)| (*user, token));
        self.token.iter().map(|token| (self.user, token)).chain(others)
    }
}

fn user<'de, D: Deserializer<'de>>(deserializer: D) -> Result<UserId, D::Error> {
    ordinary(&String::deserialize(deserializer)?)
}

fn tokens<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(UserId, Token)>, D::Error> {
    let table = BTreeMap::<String, Token>::deserialize(deserializer)?;
    table.into_iter().map(|(user, token)| Ok((ordinary(&user)?, token))).collect()
}

/// The operator is trusted with more than an admin is, whichever door they come by.
fn ordinary<E: Error>(text: &str) -> Result<UserId, E> {
    match text.parse().map_err(E::custom)? {
        UserId::OPERATOR => Err(E::custom(
            "terminal:0 is the operator, and an MCP client is an ordinary user; take terminal:1",
        )),
        user => Ok(user),
    }
}
