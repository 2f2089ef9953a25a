//! What someone may see of a workflow that another user shares with them.

use super::outcome::Outcome;
use super::preview::{self, Audience};
use crate::deploy::DeployError;
use crate::message::UserId;
use crate::services::Services;
use crate::store::{State, StoreError, WorkflowRecord};
use crate::workflow::Workflow;
use serde::Serialize;

/// A workflow in a user's list: their own, or one that they may only look at.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub name: String,
    /// Empty for a viewer, since the owner's request may name the address.
    pub summary: String,
    pub state: State,
    pub shared_by: Option<String>,
}

impl Listed {
    pub fn for_user(user: UserId, record: WorkflowRecord) -> Self {
        let WorkflowRecord { id, owner, name, summary, state, .. } = record;
        match owner == user {
            true => Self { id, name, summary, state, shared_by: None },
            false => {
                Self { id, name, summary: String::new(), state, shared_by: Some(owner.to_string()) }
            }
        }
    }
}

/// The user's own workflows, and then those that are shared with them.
pub async fn list(services: &Services, user: UserId) -> Result<Vec<Listed>, StoreError> {
    let store = &services.store;
    let (own, shared) = (store.workflows_of(user).await?, store.shared_with(user).await?);
    Ok(own.into_iter().chain(shared).map(|record| Listed::for_user(user, record)).collect())
}

/// A workflow that is shared with `viewer`, without its addresses: whoever knows one can call it.
pub async fn open(
    services: &Services,
    viewer: UserId,
    id: &str,
) -> Result<(Listed, Workflow), DeployError> {
    let shared = services.store.shared_with(viewer).await?;
    let record = shared.into_iter().find(|it| it.id == id).ok_or(DeployError::NotFound)?;
    let mut workflow = services.deployer()?.workflow(record.owner, id).await?;
    for node in &mut workflow.nodes {
        let may_be_trigger =
            services.catalog().node(&node.type_name).is_none_or(|it| it.is_trigger());
        if node.rest.shift_remove("webhookId").is_some() && may_be_trigger {
            node.parameters.retain(|name, _| name != "path" && name != "options");
        }
    }
    Ok((Listed::for_user(viewer, record), workflow))
}

/// The steps as the chat tells them to a viewer, in English.
pub fn steps_in_words(services: &Services, workflow: &Workflow) -> String {
    let mut outcome = Outcome::default();
    tell(&mut outcome, services, workflow);
    outcome.in_english().trim().to_owned()
}

pub(super) fn tell(outcome: &mut Outcome, services: &Services, workflow: &Workflow) {
    let audience = Audience { sees_addresses: false, in_its_chat: false };
    preview::tell(outcome, services, workflow, audience);
}
