//! How much each user may have and spend.

use serde::{Deserialize, Serialize};

/// Admins have no quotas. Zero means no limit.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct QuotaSettings {
    /// Deleted ones do not count.
    pub workflows: u32,
    /// Read and written, in the 24 hours from the user's first.
    pub model_tokens_per_day: u64,
}

impl Default for QuotaSettings {
    fn default() -> Self {
        Self { workflows: 500, model_tokens_per_day: 1_000_000 }
    }
}
