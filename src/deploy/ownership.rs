//! Workflows change hands, and users leave.

use super::granting::last_part;
use super::{DeployError, Deployer, admins_only, refusal};
use crate::message::UserId;
use crate::n8n::N8nError;
use crate::redact::Secrets;
use crate::store::{Intent, State, Version, WorkflowRecord};
use crate::team::Actor;
use crate::workflow::Workflow;
use chrono::Utc;

impl Deployer<'_> {
    /// Gives a workflow that was made in n8n an owner. Nothing in n8n changes.
    pub async fn adopt(
        &self,
        admin: &Actor,
        id_or_address: &str,
        owner: UserId,
    ) -> Result<WorkflowRecord, DeployError> {
        admins_only(admin)?;
        let recipient = self.admitted(owner).await?;
        let stored = match self.n8n.workflow(last_part(id_or_address)).await {
            Err(N8nError::NotFound(_) | N8nError::NotN8n(_)) => {
                return Err(refusal("n8n has no workflow with that id"));
            }
            stored => stored?,
        };
        if let Some(record) = self.store.any_workflow(&stored.id).await? {
            return Err(refusal(format!(
                "it belongs to {} already; hand it over instead",
                record.owner
            )));
        }
        let state = match (stored.is_archived, stored.active) {
            (true, _) => State::Archived,
            (_, true) => State::On,
            _ => State::Off,
        };
        let name = crate::redact::scrub(&stored.name).into_owned();
        let (id, summary) = (stored.id, String::new());
        let record = WorkflowRecord { id, owner, name, summary, state, updated_at: Utc::now() };
        let (stored, real) = self.fetch(&record).await?;
        self.check_recipient(&recipient, &real).await?;

        let (mut workflow, mut secrets) = (real.clone(), Secrets::default());
        secrets.hide_workflow(&mut workflow);
        let version = Version { workflow, secrets, n8n_version: stored.version_id };
        // No node has this marker, so recovery cannot take the workflow for a failed deploy.
        let marker = uuid::Uuid::new_v4().to_string();
        let (key, name) = (marker.clone(), record.name.clone());
        let intent = Intent { marker, owner, key, name, started_at: Utc::now() };
        self.store.record_intent(&intent).await?;
        self.store.fulfil_intent(&intent, &record, &version, None).await?;
        self.claim_paths(&record.id, &real).await?;
        let detail = format!("{}, for {owner}", record.name);
        self.store.audit(admin.user, "adopt", &record.id, &detail).await?;
        Ok(record)
    }

    /// By its owner or an admin. It goes on running, with the credentials that it has.
    pub async fn hand_over(
        &self,
        by: &Actor,
        id: &str,
        to: UserId,
    ) -> Result<WorkflowRecord, DeployError> {
        let record = self.store.any_workflow(id).await?;
        let record = record
            .filter(|it| it.owner == by.user || by.is_admin())
            .ok_or(DeployError::NotFound)?;
        if record.owner == to {
            return Err(refusal(format!("it belongs to {to} already")));
        }
        let recipient = self.admitted(to).await?;
        self.changing(record.owner, id, |record| async move {
            self.check_recipient(&recipient, &self.fetch(&record).await?.1).await?;
            self.transfer(by, &record, to).await?;
            Ok(record)
        })
        .await
    }

    /// Lets another user look at one of the owner's workflows.
    pub async fn share(
        &self,
        owner: UserId,
        id: &str,
        viewer: UserId,
    ) -> Result<WorkflowRecord, DeployError> {
        let record = self.owned(owner, id).await?;
        if viewer == owner {
            return Err(refusal("it is your own"));
        }
        self.admitted(viewer).await?;
        self.store.share(&record.id, viewer).await?;
        self.store.audit(owner, "share", id, &viewer.to_string()).await?;
        Ok(record)
    }

    pub async fn unshare(
        &self,
        owner: UserId,
        id: &str,
        viewer: UserId,
    ) -> Result<WorkflowRecord, DeployError> {
        let record = self.owned(owner, id).await?;
        if !self.store.unshare(id, viewer).await? {
            return Err(refusal(format!("it is not shared with {viewer}")));
        }
        self.store.audit(owner, "unshare", id, &viewer.to_string()).await?;
        Ok(record)
    }

    /// Turns anyone's workflow off.
    pub async fn pause(&self, admin: &Actor, id: &str) -> Result<WorkflowRecord, DeployError> {
        admins_only(admin)?;
        let owner = self.store.any_workflow(id).await?.ok_or(DeployError::NotFound)?.owner;
        self.changing(owner, id, |record| async move {
            let was_on = match self.turn_off(&record).await {
                Err(DeployError::Gone) => false,
                stored => stored?.active,
            };
            if record.state == State::On {
                self.store.set_state(&record, State::Off).await?;
            }
            if was_on {
                self.store.audit(admin.user, "turn-off", id, &record.name).await?;
            }
            Ok(record)
        })
        .await
    }

    /// Shuts a user out, deletes their credentials, and gives the admin their workflows, turned
    /// off. If n8n fails half-way, they are out all the same, and a second call does the rest.
    pub async fn remove_user(
        &self,
        admin: &Actor,
        user: UserId,
    ) -> Result<Vec<WorkflowRecord>, DeployError> {
        admins_only(admin)?;
        if user == UserId::OPERATOR || self.settings.access.admins.contains(&user) {
            return Err(refusal("an admin must be taken out of the settings first"));
        }
        self.store.remove_user(user).await?;
        self.store.audit(admin.user, "remove", &user.to_string(), "").await?;
        let records = self.store.workflows_of(user).await?;
        for record in &records {
            self.pause(admin, &record.id).await?;
            self.transfer(admin, record, admin.user).await?;
        }
        self.credentials().disconnect(admin.user, &self.store.credentials_of(user).await?).await?;
        Ok(records)
    }

    async fn transfer(
        &self,
        by: &Actor,
        record: &WorkflowRecord,
        to: UserId,
    ) -> Result<(), DeployError> {
        self.store.set_owner(&record.id, to).await?;
        let detail = format!("{}, from {} to {to}", record.name, record.owner);
        Ok(self.store.audit(by.user, "hand-over", &record.id, &detail).await?)
    }

    async fn admitted(&self, user: UserId) -> Result<Actor, DeployError> {
        let actor = Actor::of(self.settings, self.store, user).await?;
        actor.ok_or_else(|| {
            refusal(format!("{user} is not admitted, or has not written to me lately"))
        })
    }

    /// A gift must not get round a quota or a grant.
    async fn check_recipient(
        &self,
        recipient: &Actor,
        workflow: &Workflow,
    ) -> Result<(), DeployError> {
        self.check_quota(recipient, self.store.workflow_ids_of(recipient.user).await?.len() + 1)?;
        self.check_credentials(recipient, workflow).await
    }
}
