//! How long records of the past are kept.

use serde::{Deserialize, Serialize};

/// With 0, they are kept for ever.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(default)]
pub struct RetentionSettings {
    /// Counted from when a version was replaced.
    pub version_days: u32,
    pub audit_days: u32,
}

impl Default for RetentionSettings {
    fn default() -> Self {
        Self { version_days: 365, audit_days: 365 }
    }
}
