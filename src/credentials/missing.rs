//! A credential that a workflow needs and its owner lacks.

use crate::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Missing {
    pub type_name: String,
    /// The type as n8n's editor lists it.
    pub service: String,
    pub nodes: Vec<String>,
    /// Where the nodes send it, if not to its own service. `None` is a computed host.
    pub hosts: Vec<Option<String>>,
    /// A type that would do and that a form can make: this one, or another way to sign in.
    pub by_form: Option<String>,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    NotConfigured,
    /// The settings have one, which does not serve this user.
    NotGranted,
    /// n8n does not have the id that we hold.
    Deleted,
    /// The id that we hold is of this other type.
    WrongType(String),
    /// The provider wants the user to sign in at this address.
    NeedsAuth(String),
    ProviderFailed(String),
}

impl Missing {
    pub fn diagnostic(&self) -> Diagnostic {
        let diagnostic = Diagnostic::question("missing-credential", self.to_string());
        diagnostic.on(self.nodes.first().cloned().unwrap_or_default()).at("credentials")
    }

    /// What is the matter, without the remedy.
    pub fn problem(&self) -> String {
        let why = match &self.reason {
            Reason::NotConfigured | Reason::NeedsAuth(_) => String::new(),
            Reason::NotGranted => ", and an admin has not granted you the team's".into(),
            Reason::Deleted => ", and n8n has none with the configured id".into(),
            Reason::WrongType(other) => format!(", but the configured one is of the type {other}"),
            Reason::ProviderFailed(cause) => format!(", and the provider failed ({cause})"),
        };
        format!("a credential for {} is needed{why}", self.service)
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (problem, type_name) = (self.problem(), &self.type_name);
        if let Reason::NeedsAuth(url) = &self.reason {
            return write!(f, "{problem}: sign in at {url}");
        }
        write!(f, "{problem}: ")?;
        if let Some(by_form) = &self.by_form {
            write!(f, "say `/connect {by_form}` in the chat, or ")?;
        }
        write!(f, "make it in n8n and put `{type_name} = \"its id\"` under [workflows.credentials]")
    }
}
