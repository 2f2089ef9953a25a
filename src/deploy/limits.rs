//! Bounds on what a workflow may cost, and on what it may take from others.

use super::{DeployError, Deployer};
use crate::credentials::{self, Keyring, service_name};
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::team::{Actor, Standing, grants};
use crate::workflow::{Node, Workflow};
use serde_json::Value;

const TIMEOUT: &str = "executionTimeout";
const CALLERS: [&str; 2] = ["callerPolicy", "callerIds"];

impl Deployer<'_> {
    /// The operator's own choices stand. Everyone else shares one n8n account with strangers.
    pub(super) fn set_limits(&self, actor: &Actor, workflow: &mut Workflow) {
        let trusted = actor.user == UserId::OPERATOR && actor.is_admin();
        let (waits, is_called) = (waits(workflow), workflow.nodes.iter().any(is_called_by_others));
        if let (None, Some(zone)) = (workflow.timezone(), self.settings.timezone) {
            workflow.settings.insert("timezone".into(), zone.name().into());
        }
        let settings = &mut workflow.settings;
        if !trusted {
            settings.retain(|key, _| !CALLERS.contains(&key.as_str()));
        }
        // Policy lets only its owner call a sub-workflow.
        if !is_called {
            settings.entry("callerPolicy").or_insert("none".into());
        }
        let limit = u64::from(self.settings.workflows.execution_timeout_s.get());
        let own = settings.get(TIMEOUT).and_then(Value::as_u64);
        if !waits && own.is_none_or(|own| own == 0 || own > limit && !trusted) {
            settings.insert(TIMEOUT.into(), limit.into());
        }
    }

    /// An edit cannot loosen the limits, but it can gain or lose a step that waits.
    pub(super) fn keep_limits(&self, actor: &Actor, current: &Workflow, edited: &mut Workflow) {
        let limits = CALLERS.into_iter().chain([TIMEOUT]);
        for key in limits.filter(|_| !actor.is_admin()) {
            match current.settings.get(key) {
                Some(value) => edited.settings.insert(key.into(), value.clone()),
                None => edited.settings.shift_remove(key),
            };
        }
        // n8n merges settings, so no timeout must be said: it is -1.
        let timeout = match (waits(current), waits(edited)) {
            (false, true) => -1,
            (true, false) => i64::from(self.settings.workflows.execution_timeout_s.get()),
            _ => return,
        };
        edited.settings.insert(TIMEOUT.into(), timeout.into());
    }

    /// Whether the actor may have so many workflows.
    pub(super) fn check_quota(&self, actor: &Actor, count: usize) -> Result<(), DeployError> {
        let quota = self.settings.quotas.workflows;
        let is_over = quota > 0 && count > quota as usize && !actor.is_admin();
        if is_over { Err(DeployError::OverQuota(quota)) } else { Ok(()) }
    }

    /// A path stays its owner's while the workflow is off.
    pub(super) async fn check_claims(
        &self,
        owner: UserId,
        workflow: &Workflow,
        current: Option<&Workflow>,
    ) -> Result<(), DeployError> {
        let had = current.map(|current| self.addresses(current)).unwrap_or_default();
        for address in self.addresses(workflow) {
            let is_new = had.iter().all(|old| old.path != address.path);
            if is_new && self.store.is_claimed_by_another(&address.path, owner).await? {
                return Err(DeployError::PathInUse(address.url));
            }
        }
        Ok(())
    }

    /// Whether a deployed workflow may be turned on: nothing that it uses was taken from its owner
    /// since, and restoring it did not put them over their quota.
    pub async fn check_grants(
        &self,
        owner: UserId,
        workflow: &Workflow,
    ) -> Result<(), DeployError> {
        let actor = self.last_known(owner).await?;
        self.check_quota(&actor, self.store.workflow_ids_of(owner).await?.len())?;
        self.check_credentials(&actor, workflow).await
    }

    /// Someone whom nothing admits now has the rights of a guest.
    pub(super) async fn last_known(&self, user: UserId) -> Result<Actor, DeployError> {
        Ok(match Actor::of(self.settings, self.store, user).await? {
            Some(actor) => actor,
            None => Actor::new(self.settings, self.store, user, Standing::Guest, &[]).await?,
        })
    }

    /// Refuses the steps with a credential of the team's that does not serve the actor.
    pub(super) async fn check_credentials(
        &self,
        actor: &Actor,
        workflow: &Workflow,
    ) -> Result<(), DeployError> {
        let keyring = Keyring::new(self.settings, self.catalog, actor);
        let grants = self.store.grants_around(actor.user).await?;
        let is_revoked = |(type_name, id): &(&str, &str)| {
            let was_lent = grants.iter().any(|it| !it.is_allowed && it.credential == *id);
            let is_shared = grants::shared_id(keyring.table, type_name).is_some_and(|it| it == id);
            (was_lent || is_shared) && !keyring.may_use(type_name, id)
        };
        let of_node = |node: &Node| {
            let (type_name, _) = credentials::bound(node).find(is_revoked)?;
            let message = format!(
                "uses the team's credential for {}, which an admin has not granted to {}",
                service_name(self.catalog, type_name),
                actor.user,
            );
            Some(Diagnostic::question("not-granted", message).on(&node.name))
        };
        let running = workflow.nodes.iter().filter(|node| !node.is_disabled());
        let revoked: Vec<_> = running.filter_map(of_node).collect();
        if revoked.is_empty() { Ok(()) } else { Err(DeployError::Blocked(revoked)) }
    }
}

/// n8n counts waiting towards the timeout, and would cancel the run when it resumes.
pub(super) fn waits(workflow: &Workflow) -> bool {
    workflow.nodes.iter().filter(|node| !node.is_disabled()).any(|node| {
        let operation = node.parameters.get("operation").and_then(Value::as_str);
        matches!(node.short_type(), "wait" | "form" | "chat")
            || node.short_type().ends_with("HitlTool")
            || operation == Some("sendAndWait")
    })
}

pub(super) fn is_called_by_others(node: &Node) -> bool {
    matches!(node.short_type(), "executeWorkflowTrigger" | "errorTrigger")
}
