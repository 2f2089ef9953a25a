//! Decides whether a revision needs an admin's approval, and whether it has it.

use super::{DeployError, Deployer, Proposal, admins_only, refusal};
use crate::config::Settings;
use crate::credentials::{self, Keyring};
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::policy::{self, Concern};
use crate::redact::{Secrets, digest};
use crate::store::Store;
use crate::store::teams::Verdict;
use crate::team::Actor;
use crate::workflow::{Node, Workflow, strings};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::HashMap;
use std::time::Duration;

const NEEDS_APPROVAL: &str = "needs-approval";
const ID_DIGITS: usize = 32;
const MOST_REQUESTS_A_DAY: i64 = 30;
const DAY: Duration = Duration::from_hours(24);

/// How far a call is itself an approval. For anyone but an admin it is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approves<'a> {
    Nothing,
    /// The hosts that this text names, such as a goal.
    HostsIn(&'a str),
    /// The admin has seen the whole revision.
    Everything,
}

/// What the admins are asked to approve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// The same for the same owner, revision and reasons.
    pub id: String,
    pub owner: UserId,
    /// With placeholders.
    pub workflow: Workflow,
    pub reasons: Vec<Diagnostic>,
}

/// What a deploy would meet, as far as our own records tell.
#[derive(Debug)]
pub struct Outlook {
    /// With the credentials that it would get.
    pub workflow: Workflow,
    pub missing: Vec<credentials::Missing>,
    pub unapproved: Vec<Diagnostic>,
}

impl Proposal<'_> {
    pub fn foresee(
        &self,
        settings: &Settings,
        keyring: Keyring<'_>,
        own_workflows: &[String],
    ) -> Outlook {
        let mut workflow = self.without_foreign_parts();
        let missing = keyring.bind(&mut workflow);
        let real = self.secrets.restore(&workflow).unwrap_or_else(|_| workflow.clone());
        let (_, unapproved) = self.reasons(&real, settings, keyring, own_workflows);
        Outlook { workflow, missing, unapproved }
    }

    /// Why `real`, which is bound and has its secrets, needs approval: first what this call approves,
    /// and then the rest.
    fn reasons(
        &self,
        real: &Workflow,
        settings: &Settings,
        keyring: Keyring<'_>,
        own_workflows: &[String],
    ) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let bound = real.nodes.iter().flat_map(credentials::bound);
        let shared = bound.filter(|(_, id)| !keyring.is_own(id));
        let shared: Vec<_> = shared.map(|(type_name, _)| type_name.to_owned()).collect();
        let context = policy::Context {
            settings: &settings.policy,
            own_workflows,
            shared_credentials: &shared,
        };
        let approves = if self.actor.is_admin() { self.approves } else { Approves::Nothing };
        let is_approved = |concern: &Concern| match approves {
            Approves::Nothing => false,
            Approves::HostsIn(text) => concern.is_host_named_in(text),
            Approves::Everything => true,
        };
        let (mut approved, mut rest) = (Vec::new(), Vec::new());
        for concern in policy::review(real, keyring.catalog, &context) {
            let mut note = concern.note();
            note.message = self.secrets.scrub(&note.message);
            if is_approved(&concern) { approved.push(note) } else { rest.push(note) }
        }
        let borrowed = self.borrowed_credentials(real, keyring);
        if approves == Approves::Everything {
            approved.extend(borrowed)
        } else {
            rest.extend(borrowed)
        }
        (approved, rest)
    }

    /// An adopted or inherited workflow keeps its credentials, but only for what it did before.
    fn borrowed_credentials(&self, real: &Workflow, keyring: Keyring<'_>) -> Vec<Diagnostic> {
        let Some(current) = self.replaces else { return Vec::new() };
        let id = |node: &Node| node.rest.get("id").unwrap_or(&json!(node.name)).to_string();
        let before: HashMap<_, _> = current.nodes.iter().map(|node| (id(node), node)).collect();
        let is_unchanged = |node: &Node| {
            before.get(&id(node)).is_some_and(|old| {
                (&old.type_name, &old.parameters, old.is_disabled())
                    == (&node.type_name, &node.parameters, node.is_disabled())
                    && credentials::bound(old).eq(credentials::bound(node))
            })
        };
        let borrows = |node: &Node| {
            credentials::bound(node).any(|(type_name, id)| !keyring.may_use(type_name, id))
        };
        let reason = "is changed, and uses a credential that was not granted to its owner";
        let changed = real.nodes.iter().filter(|node| borrows(node) && !is_unchanged(node));
        changed.map(|node| Diagnostic::note(NEEDS_APPROVAL, reason).on(&node.name)).collect()
    }
}

impl Deployer<'_> {
    /// Gives the audit log's words for the approval, if one was needed.
    pub(super) async fn permit(
        &self,
        proposal: &Proposal<'_>,
        real: &Workflow,
        own_workflows: &[String],
    ) -> Result<Option<String>, DeployError> {
        let (owner, keyring) =
            (proposal.actor.user, Keyring::new(self.settings, self.catalog, proposal.actor));
        let (approved, reasons) = proposal.reasons(real, self.settings, keyring, own_workflows);
        if reasons.is_empty() {
            return Ok((!approved.is_empty()).then(|| format!("approved by {owner}")));
        }
        if let Some(step) = hiding_code(real, proposal.secrets, &reasons) {
            return Err(refusal(format!(
                "an admin cannot approve \"{step}\", since a hidden value in it could be a command or code; keep that value in a credential"
            )));
        }
        let mut id =
            digest(&json!([owner, proposal.workflow, proposal.secrets, reasons]).to_string());
        id.truncate(ID_DIGITS);
        match self.store.verdict(&id).await? {
            Some(Verdict::Approved(by)) => Ok(Some(format!("approved by {by} as {id}"))),
            Some(Verdict::Refused(_)) => {
                Err(refusal("an admin refused this revision; change it before you ask again"))
            }
            Some(Verdict::Open) | None => {
                let mut workflow = proposal.without_foreign_parts();
                credentials::unbind(&mut workflow);
                Err(DeployError::NeedsApproval(Box::new(Approval { id, owner, workflow, reasons })))
            }
        }
    }
}

/// A step that needs approval and holds a secret that is more than a key. Admins see only placeholders.
fn hiding_code<'w>(
    real: &'w Workflow,
    secrets: &Secrets,
    reasons: &[Diagnostic],
) -> Option<&'w str> {
    let is_code = |value: &str| {
        value.contains(|it: char| it.is_whitespace() || ";|&$`'\"(){}<>\\".contains(it))
    };
    let hides = |node: &&Node| {
        let mut texts = node.parameters.values().flat_map(strings);
        texts.any(|text| secrets.iter().any(|(_, value)| is_code(value) && text.contains(value)))
    };
    let mut steps = reasons.iter().filter_map(|reason| real.node(reason.node.as_ref()?));
    steps.find(hides).map(|node| node.name.as_str())
}

impl Approval {
    /// Puts it before the admins. Whether it is new to them.
    pub async fn file(&self, store: &Store) -> Result<bool, DeployError> {
        if store.verdict(&self.id).await?.is_some() {
            return Ok(false);
        }
        if store.count(&format!("approvals:{}", self.owner), 1, DAY).await? > MOST_REQUESTS_A_DAY {
            return Err(refusal(format!(
                "you may ask for {MOST_REQUESTS_A_DAY} approvals a day; try tomorrow"
            )));
        }
        let is_new = store.file_approval(&self.id, self.owner, self).await?;
        store.audit(self.owner, "ask-approval", &self.id, &self.workflow.name).await?;
        Ok(is_new)
    }

    /// `None` if the request is not open.
    pub async fn decide(
        store: &Store,
        admin: &Actor,
        id: &str,
        approves: bool,
    ) -> Result<Option<Self>, DeployError> {
        admins_only(admin)?;
        let approval: Option<Self> = store.decide(id, admin.user, approves).await?;
        if let Some(Self { owner, workflow, .. }) = &approval {
            let action = if approves { "approve" } else { "refuse" };
            store.audit(admin.user, action, id, &format!("{}, of {owner}", workflow.name)).await?;
        }
        Ok(approval)
    }

    /// The reasons as errors, which only a person can settle.
    pub fn obstacles(&self) -> Vec<Diagnostic> {
        let obstacle = |reason: &Diagnostic| Diagnostic {
            node: reason.node.clone(),
            path: reason.path.clone(),
            ..Diagnostic::question(NEEDS_APPROVAL, &reason.message)
        };
        self.reasons.iter().map(obstacle).collect()
    }
}
