//! Changes a deployed workflow, or takes it back to an earlier version.
//!
//! An edit starts from what runs. Changes that wait unpublished in n8n's editor are no part of it,
//! and are put back there afterwards.

mod carry;
mod present;
mod way_back;

pub(super) use present::Present;

use super::{Address, Approves, DeployError, Deployed, Deployer, Order, Proposal};
use crate::credentials;
use crate::diagnostic::Diagnostic;
use crate::message::{Chat, UserId};
use crate::n8n::N8nError;
use crate::redact::Secrets;
use crate::store::upkeep::{NewVersion, Origin, VersionNote};
use crate::store::{Lock, State, WorkflowRecord};
use crate::team::Actor;
use crate::workflow::Workflow;
use serde::{Deserialize, Serialize};
use way_back::WayBack;

/// A deployed workflow as it stood when an edit began.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub id: String,
    /// With placeholders, and without credentials.
    pub workflow: Workflow,
    pub secrets: Secrets,
    pub is_on: bool,
    /// Whether n8n's editor holds changes that are not published.
    pub has_unfinished: bool,
    /// Whether it differs from our latest version.
    pub was_changed_in_n8n: bool,
    /// Differs once anyone has changed the workflow in n8n.
    pub stamp: String,
    /// The version that the edit brings back, if it is an undo.
    pub back_to: Option<u32>,
    credentials: carry::Credentials,
}

impl Base {
    /// Gives the steps of `edited` the credentials that they have in n8n, or had in the version that
    /// it goes back to. Any that it names itself are dropped.
    pub fn bound(&self, edited: &Workflow) -> Workflow {
        self.credentials.given_to(edited)
    }
}

impl Deployer<'_> {
    pub async fn base(&self, owner: UserId, id: &str) -> Result<Base, DeployError> {
        Ok(self.present(&self.owned(owner, id).await?).await?.base())
    }

    /// The latest first.
    pub async fn versions(&self, owner: UserId, id: &str) -> Result<Vec<VersionNote>, DeployError> {
        Ok(self.store.version_notes(&self.owned(owner, id).await?).await?)
    }

    /// What to give [`Self::revise`] to bring back a version, by default the one before the last
    /// edit. `None` if there is no such version.
    pub async fn earlier(
        &self,
        owner: UserId,
        id: &str,
        number: Option<u32>,
    ) -> Result<Option<(Base, Workflow)>, DeployError> {
        let record = self.owned(owner, id).await?;
        let notes = self.store.version_notes(&record).await?;
        let Some(number) = number.or_else(|| notes.first()?.undo_to) else { return Ok(None) };
        let Some(version) = self.store.version(&record, number).await? else { return Ok(None) };
        let mut base = Base { back_to: Some(number), ..self.present(&record).await?.base() };
        let mut workflow = version.workflow;
        base.credentials.add_those_of(&workflow);
        credentials::unbind(&mut workflow);
        workflow.settings = carry::settings(&base.workflow, &workflow);
        Ok(Some((base, workflow)))
    }

    /// Puts `edited` in the place of `base`. If that fails, n8n is left as it was. An order that is
    /// given again is not carried out again.
    pub async fn revise(
        &self,
        actor: &Actor,
        approves: Approves<'_>,
        base: &Base,
        edited: &Workflow,
        secrets: &Secrets,
        order: &Order,
    ) -> Result<Deployed, DeployError> {
        let (record, lock) = self.lock_workflow(actor.user, &base.id).await?;
        let revising = async {
            if self.store.was_edited_as(&record, &order.key).await? {
                return self.report_again(&record).await;
            }
            let present = self.present(&record).await?;
            if present.stamp() != base.stamp {
                return Err(DeployError::ChangedMeanwhile);
            }
            let edited = base.bound(edited);
            let proposal = Proposal {
                approves,
                publish: present.stored.active,
                replaces: Some(&present.live),
                restores: base.back_to.is_some(),
                ..Proposal::new(actor, &edited, secrets)
            };
            let ready = self.prepare(proposal).await?;
            let way = WayBack::new(&present, carry::untouched(&present, &edited, &ready));
            let delivery = self.delivery(&record, base, order, &ready.delivery_token).await?;
            let undo_to = self.keep(&record, &present, base).await?;
            let saving = async {
                lock.check().await?;
                self.store.begin_edit(&record, &order.key, &way).await?;
                let stored = self.put(&record, &way, &way.edited).await?;
                let version = present::version(&stored, secrets.clone())?;
                let new = NewVersion {
                    version: &version,
                    origin: if base.back_to.is_some() { Origin::Undo } else { Origin::Edit },
                    request: &order.summary_without(secrets),
                    undo_to,
                    delivery,
                };
                lock.check().await?;
                self.store.add_version(&record, new).await?;
                Ok(())
            };
            let saving = self.or_put_back(&record, order, &way, &lock, secrets, saving);
            self.holding_paths(&self.new_addresses(&present, &way.edited), saving).await?;
            let record = self.owned(actor.user, &base.id).await?;
            let state = if present.stored.active { State::On } else { State::Off };
            self.store.set_state(&record, state).await?;
            let action = if base.back_to.is_some() { "undo" } else { "edit" };
            self.note_deployed(&ready, &record, action).await?;
            self.store.end_edit(&record).await?;
            Ok(self.report(&record, &way.edited, present.stored.active).await)
        };
        let result = revising.await;
        lock.release().await;
        result
    }

    /// A step that is brought back posts where it used to.
    async fn delivery<'t>(
        &self,
        record: &WorkflowRecord,
        base: &Base,
        order: &Order,
        token: &'t Option<String>,
    ) -> Result<Option<(&'t str, Chat)>, DeployError> {
        let Some(token) = token else { return Ok(None) };
        let earlier = self.store.delivery_chat(record).await?.filter(|_| base.back_to.is_some());
        let chat = earlier.or(order.chat).ok_or_else(|| {
            let message = "this change posts to its own chat, so ask for it in that chat";
            DeployError::Blocked(vec![Diagnostic::error("no-chat", message)])
        })?;
        Ok(Some((token, chat)))
    }

    /// Stores exactly what n8n has now, and gives the version that undoing this edit will lead to.
    async fn keep(
        &self,
        record: &WorkflowRecord,
        present: &Present,
        base: &Base,
    ) -> Result<Option<u32>, DeployError> {
        let notes = self.store.version_notes(record).await?;
        let latest = notes.first().map(|note| note.number);
        let version = &present.version;
        let number = match latest.filter(|_| present.is_ours) {
            Some(number) => {
                self.store.replace_version(record, number, version).await?;
                number
            }
            None => {
                let (origin, undo_to) = (Origin::Editor, latest);
                let new = NewVersion { version, origin, request: "", undo_to, delivery: None };
                self.store.add_version(record, new).await?
            }
        };
        let is_plain_undo =
            |target: &u32| notes.first().is_some_and(|note| note.undo_to == Some(*target));
        Ok(match base.back_to.filter(is_plain_undo) {
            // So that undoing again goes further back.
            Some(target) => notes.iter().find(|it| it.number == target).and_then(|it| it.undo_to),
            None => Some(number),
        })
    }

    /// Those that the edit would take into use.
    fn new_addresses(&self, present: &Present, edited: &Workflow) -> Vec<Address> {
        let own = self.addresses(&present.live);
        let mut new = self.addresses(edited);
        let is_own = |new: &Address| {
            own.iter().any(|own| (&own.method, &own.url) == (&new.method, &new.url))
        };
        new.retain(|address| present.stored.active && !is_own(address));
        new
    }

    async fn or_put_back(
        &self,
        record: &WorkflowRecord,
        order: &Order,
        way: &WayBack,
        lock: &Lock,
        secrets: &Secrets,
        saving: impl Future<Output = Result<(), DeployError>>,
    ) -> Result<(), DeployError> {
        let error = match saving.await {
            Ok(()) => return Ok(()),
            Err(DeployError::N8n(N8nError::Rejected(why))) => {
                N8nError::Rejected(secrets.scrub(&why)).into()
            }
            Err(error) => error,
        };
        // Without the lock, that is left to whoever has it next.
        lock.check().await?;
        // The database may have stored the version, and only its answer been lost.
        if self.store.was_edited_as(record, &order.key).await? {
            return Ok(());
        }
        if self.put_back(record, way).await.is_err() {
            return Err(DeployError::NotPutBack(Box::new(error)));
        }
        // n8n may yet carry out a call that it did not answer, so recovery keeps looking.
        if !matches!(error, DeployError::N8n(N8nError::NoAnswer(_) | N8nError::Failed(..))) {
            self.store.end_edit(record).await?;
        }
        Err(error)
    }
}
