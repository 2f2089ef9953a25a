//! One job that a node can do.

use super::{Parameters, is_default};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Operation {
    /// Such as `slack.message.post`, `stripeTrigger` or `httpRequest`.
    pub id: String,
    #[serde(skip)]
    pub type_name: String,
    #[serde(skip)]
    pub version: f64,
    /// The parameters that choose this job: `resource`, `operation`, `mode` and the like.
    #[serde(skip_serializing_if = "is_default")]
    pub selectors: Parameters,
    /// Such as "Send a message"; the node's display name if it has only one job.
    pub label: String,
}

impl Operation {
    /// The part of the id that names the node.
    pub fn node_id(&self) -> &str {
        self.id.split('.').next().unwrap_or_default()
    }
}
