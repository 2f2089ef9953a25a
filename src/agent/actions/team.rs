//! Credentials, grants, shares and approvals.

mod outlook;

pub use outlook::outlook;

use super::Acted;
use crate::agent::turn::Turn;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum TeamIntent {}

impl TeamIntent {
    pub fn of_command(_name: &str, _argument: &str) -> Option<Self> {
        None
    }

    pub fn is_final(&self) -> bool {
        match *self {}
    }
}

pub async fn perform(_: &mut Turn<'_>, intent: TeamIntent) -> Acted {
    match intent {}
}
