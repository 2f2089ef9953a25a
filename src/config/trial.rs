//! The limits of a trial run.

use super::positive;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct TrialSettings {
    pub enabled: bool,
    /// All the time that one trial may take.
    pub timeout_s: NonZeroU32,
}

impl Default for TrialSettings {
    fn default() -> Self {
        Self { enabled: true, timeout_s: positive(45) }
    }
}
