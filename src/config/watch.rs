//! How deployed workflows are watched.

use super::positive;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct WatchSettings {
    /// How often n8n is asked for the runs that have ended.
    pub interval_s: NonZeroU32,
    /// How late a scheduled run may be before its owner is told. With 0, schedules are not watched.
    pub late_s: u32,
}

impl Default for WatchSettings {
    fn default() -> Self {
        Self { interval_s: positive(30), late_s: 300 }
    }
}
