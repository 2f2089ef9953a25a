//! Requests with plans that work, which are shown to a model as examples.

use super::Plan;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pattern {
    pub request: String,
    pub plan: Plan,
}

impl Pattern {
    pub fn builtin() -> &'static [Self] {
        static BUILTIN: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
            let lines = include_str!("../../catalog/patterns.jsonl").lines();
            lines.map(|line| serde_json::from_str(line).expect("the patterns are valid")).collect()
        });
        &BUILTIN
    }
}
