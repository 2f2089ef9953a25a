//! A service of the admin's that knows users' credentials, such as an OAuth broker.

use super::{BaseUrl, Secret, positive};
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct CredentialProviderSettings {
    pub url: Option<BaseUrl>,
    /// Sent as a bearer token. The provider is not called without one.
    pub token: Option<Secret>,
    pub timeout_s: NonZeroU32,
}

impl Default for CredentialProviderSettings {
    fn default() -> Self {
        Self { url: None, token: None, timeout_s: positive(10) }
    }
}
