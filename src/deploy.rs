//! Puts a checked workflow on n8n, and looks for evidence that it is live.
//!
//! A deploy records its intent, creates, tags and publishes, and only then becomes a record. If it
//! fails or is cut off before that, the intent leads to whatever n8n got, and that is deleted.

mod address;
mod approval;
mod evidence;
mod granting;
mod lifecycle;
mod limits;
mod ownership;
mod prepare;
mod recovery;
mod rerun;
mod revise;

pub use address::{Address, AddressKind};
pub use approval::{Approval, Approves, Outlook};
pub use prepare::{DELIVERY_PATH, Deployable, Proposal};
pub use rerun::NotRunnable;
pub use revise::Base;

use crate::catalog::Catalog;
use crate::config::Settings;
use crate::credentials::{CredentialError, CredentialProvider, Credentials, Missing};
use crate::diagnostic::Diagnostic;
use crate::message::{Chat, Platform, UserId};
use crate::n8n::{N8n, N8nError};
use crate::redact::Secrets;
use crate::store::{Intent, Lock, State, Store, StoreError, Version, WorkflowRecord};
use crate::team::Actor;
use chrono::{DateTime, Utc};
use std::time::Duration;

/// Longer than a dead process keeps its lock, and than most deploys take.
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_SUMMARY: usize = 500;

#[derive(Clone, Copy)]
pub struct Deployer<'a> {
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    pub store: &'a Store,
    pub n8n: &'a N8n,
    pub provider: Option<&'a dyn CredentialProvider>,
}

#[derive(Debug, Clone)]
pub struct Order {
    /// Orders of one owner with the same key make one workflow, however often they are given.
    pub key: String,
    /// What was asked for, by which the workflow is found again.
    pub summary: String,
    /// Where the workflow's messages to "this chat" go.
    pub chat: Option<Chat>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Deployed {
    pub id: String,
    pub name: String,
    pub status: Status,
    pub editor_url: String,
    pub addresses: Vec<Address>,
    /// Doubts for the owner, such as a trigger that did not seem to start.
    pub notes: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Saved, and not published.
    Off,
    /// n8n answers at every one of its addresses.
    Live,
    /// n8n took it, and nothing shows yet that it runs.
    Published { first_run: Option<DateTime<Utc>> },
}

#[derive(Debug, thiserror::Error)]
pub enum DeployError {
    #[error("{}", join(.0))]
    Blocked(Vec<Diagnostic>),
    #[error("{}", join(.0))]
    MissingCredentials(Vec<Missing>),
    #[error("{}", join(&.0.reasons))]
    NeedsApproval(Box<Approval>),
    #[error("each user may have {0} workflows; delete one, or ask an admin to raise the quota")]
    OverQuota(u32),
    #[error("another workflow already answers at {0}; choose another path, or turn that one off")]
    PathInUse(String),
    /// Also for someone else's workflow, so that the two cannot be told apart.
    #[error("you have no such workflow")]
    NotFound,
    #[error("this workflow was deleted in n8n")]
    Gone,
    #[error("this workflow is archived; restore it first")]
    Archived,
    #[error("only an archived workflow can be erased; delete it first")]
    NotArchived,
    #[error("the workflow was changed in n8n meanwhile; start again from how it is now")]
    ChangedMeanwhile,
    #[error("{0}; putting the workflow back failed too, and will be tried again")]
    NotPutBack(Box<DeployError>),
    #[error(transparent)]
    N8n(#[from] N8nError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Order {
    /// An order that is never repeated, and comes from no chat.
    pub fn once(summary: impl Into<String>) -> Self {
        Self { key: uuid::Uuid::new_v4().to_string(), summary: summary.into(), chat: None }
    }

    fn summary_without(&self, secrets: &Secrets) -> String {
        secrets.scrub(&self.summary).chars().take(LONGEST_SUMMARY).collect()
    }
}

impl<'a> Deployer<'a> {
    pub fn credentials(&self) -> Credentials<'a> {
        let Self { settings, catalog, store, n8n, provider } = *self;
        Credentials { settings, catalog, store, n8n, provider }
    }

    /// The one way by which a workflow reaches n8n.
    pub async fn deploy(&self, ready: Deployable, order: &Order) -> Result<Deployed, DeployError> {
        let lock = self.store.lock(&lock_name(ready.owner, &order.key), LOCK_PATIENCE).await?;
        let result = self.deploy_once(&ready, order, &lock).await;
        lock.release().await;
        crate::metrics::deploy(result.is_ok());
        result.map_err(|error| match error {
            // n8n quotes the values that it refuses.
            DeployError::N8n(N8nError::Rejected(why)) => {
                N8nError::Rejected(ready.secrets.scrub(&why)).into()
            }
            other => other,
        })
    }

    async fn deploy_once(
        &self,
        ready: &Deployable,
        order: &Order,
        lock: &Lock,
    ) -> Result<Deployed, DeployError> {
        if let Some(deployed) = self.deployed_as(ready.owner, &order.key).await? {
            return Ok(deployed);
        }
        if ready.delivery_token.is_some() && order.chat.is_none() {
            let message = "this workflow posts to its own chat, so deploy it from that chat";
            return Err(DeployError::Blocked(vec![Diagnostic::error("no-chat", message)]));
        }
        self.undo_attempts(ready.owner, &order.key).await?;
        let addresses = if ready.publish { self.addresses(&ready.for_n8n) } else { Vec::new() };
        self.holding_paths(&addresses, async {
            let record = self.attempt(ready, order, lock).await?;
            self.note_deployed(ready, &record, "deploy").await?;
            Ok(self.report(&record, &ready.for_n8n, ready.publish).await)
        })
        .await
    }

    async fn attempt(
        &self,
        ready: &Deployable,
        order: &Order,
        lock: &Lock,
    ) -> Result<WorkflowRecord, DeployError> {
        let intent = Intent {
            marker: ready.marker.clone(),
            owner: ready.owner,
            key: order.key.clone(),
            name: ready.for_n8n.name.clone(),
            started_at: Utc::now(),
        };
        lock.check().await?;
        self.store.record_intent(&intent).await?;
        let stored = match self.n8n.create(&ready.for_n8n).await {
            Ok(stored) => stored,
            Err(error @ (N8nError::NoAnswer(_) | N8nError::Failed(..) | N8nError::NotN8n(_))) => {
                self.abandon(&intent).await;
                return Err(error.into());
            }
            Err(refused) => {
                self.store.drop_intent(&intent).await?;
                return Err(refused.into());
            }
        };
        let finish = async {
            self.label(&stored.id, ready.owner).await;
            if ready.publish {
                self.publish_in_n8n(&stored.id).await?;
            }
            lock.check().await?;
            let record = WorkflowRecord {
                id: stored.id,
                owner: ready.owner,
                name: stored.name,
                summary: order.summary_without(&ready.secrets),
                state: if ready.publish { State::On } else { State::Off },
                updated_at: Utc::now(),
            };
            let (workflow, secrets) = (ready.workflow.clone(), ready.secrets.clone());
            let version = Version { workflow, secrets, n8n_version: stored.version_id };
            let delivery = ready.delivery_token.as_deref().zip(order.chat);
            self.store.fulfil_intent(&intent, &record, &version, delivery).await?;
            tracing::info!(owner = %record.owner, workflow = record.id, "deployed");
            Ok(record)
        };
        let result = finish.await;
        if result.is_err() {
            self.abandon(&intent).await;
        }
        result
    }

    /// Tags help people find things in n8n's editor. Nothing depends on them.
    async fn label(&self, id: &str, owner: UserId) {
        // A Discord id with its platform's full name is longer than a tag may be.
        let owner = match owner.platform {
            Platform::Discord => Some(format!("dc:{}", owner.id)),
            Platform::Telegram => Some(format!("tg:{}", owner.id)),
            Platform::Terminal => None,
        };
        let tags: Vec<&str> = ["flowright"].into_iter().chain(owner.as_deref()).collect();
        if let Err(error) = self.n8n.set_tags(id, &tags).await {
            tracing::warn!(workflow = id, %error, "could not tag a workflow");
        }
    }

    async fn publish_in_n8n(&self, id: &str) -> Result<(), DeployError> {
        self.n8n.publish(id).await.map_err(|error| match error {
            N8nError::Conflict(why) if why.contains("webhook") => {
                DeployError::PathInUse("one of its addresses".into())
            }
            other => other.into(),
        })
    }
}

impl DeployError {
    /// What stands in the way, if the workflow is at fault and not a service.
    pub fn diagnostics(&self) -> Option<Vec<Diagnostic>> {
        match self {
            Self::Blocked(diagnostics) => Some(diagnostics.clone()),
            Self::MissingCredentials(missing) => {
                Some(missing.iter().map(Missing::diagnostic).collect())
            }
            Self::NeedsApproval(approval) => Some(approval.obstacles()),
            Self::OverQuota(_) => Some(vec![Diagnostic::question("over-quota", self.to_string())]),
            Self::PathInUse(_) => Some(vec![Diagnostic::question("path-in-use", self.to_string())]),
            Self::N8n(N8nError::Rejected(_)) => {
                Some(vec![Diagnostic::error("refused-by-n8n", self.to_string())])
            }
            _ => None,
        }
    }
}

impl From<CredentialError> for DeployError {
    fn from(error: CredentialError) -> Self {
        match error {
            CredentialError::Refused(why) => refusal(why),
            CredentialError::N8n(error) => error.into(),
            CredentialError::Store(error) => error.into(),
        }
    }
}

/// Something that only the person who asked can settle.
fn refusal(why: impl Into<String>) -> DeployError {
    DeployError::Blocked(vec![Diagnostic::question("refused", why)])
}

fn admins_only(actor: &Actor) -> Result<(), DeployError> {
    if actor.is_admin() { Ok(()) } else { Err(refusal("only an admin can do that")) }
}

fn lock_name(owner: UserId, key: &str) -> String {
    format!("deploy:{owner}:{key}")
}

fn workflow_lock_name(id: &str) -> String {
    format!("workflow:{id}")
}

fn join(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}
