//! What is learned from deploys and runs.

use super::positive;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct MemorySettings {
    /// Whether anything new is stored. What is there already is still recalled.
    pub learn: bool,
    /// How many failures in a row open a node's circuit breaker.
    pub breaker_threshold: NonZeroU32,
    /// How long after its last failure the node gets another chance.
    pub breaker_recovery_s: u32,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self { learn: true, breaker_threshold: positive(3), breaker_recovery_s: 3600 }
    }
}
