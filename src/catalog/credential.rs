//! A type of credential.

use super::{Property, is_default};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CredentialType {
    pub name: String,
    pub display_name: String,
    /// Every type that it builds on, nearest first.
    #[serde(skip_serializing_if = "is_default")]
    pub extends: Vec<String>,
    /// It belongs to no service, as header or basic authentication.
    #[serde(skip_serializing_if = "is_default")]
    pub generic: bool,
    /// It can sign any HTTP request by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub authenticates: bool,
    /// Its own fields, without those of the types that it extends.
    pub properties: Vec<Property>,
}

impl CredentialType {
    /// Whether connecting takes a sign-in in a browser, so that a form is not enough.
    pub fn is_oauth(&self) -> bool {
        self.is_a("oAuth2Api") || self.is_a("oAuth1Api")
    }

    fn is_a(&self, name: &str) -> bool {
        self.name == name || self.extends.iter().any(|parent| parent == name)
    }

    /// Whether a `CredentialsSelect` property offers this type.
    pub fn fits(&self, select: &Property) -> bool {
        select.credential_types.iter().any(|wanted| match wanted.split_once(':') {
            Some(("extends", parent)) => self.extends.iter().any(|name| name == parent),
            Some(("has", "authenticate")) => self.authenticates,
            Some(("has", "genericAuth")) => self.generic,
            _ => *wanted == self.name,
        })
    }
}
