//! The only way to a [`Deployable`], for new workflows and for edits: checks, quota, credentials
//! and policy, and then the secrets are put back.

use super::{Approves, DeployError, Deployer, address, refusal};
use crate::config::Token;
use crate::credentials;
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::plan::DELIVERY_PLACEHOLDER;
use crate::redact::{self, Secrets};
use crate::store::{StoreError, WorkflowRecord};
use crate::team::Actor;
use crate::workflow::{Workflow, check, strings};
use serde_json::Value;
use uuid::Uuid;

/// Under `public_url`, and followed by a token: where a workflow posts messages for its chat.
pub const DELIVERY_PATH: &str = "/deliver";
/// Lets redaction recognise a token wherever it turns up.
const TOKEN_PREFIX: &str = "frd_";

/// What someone wants on n8n.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    pub actor: &'a Actor,
    pub approves: Approves<'a>,
    /// With placeholders.
    pub workflow: &'a Workflow,
    pub secrets: &'a Secrets,
    pub publish: bool,
    /// For an edit, the workflow as n8n holds it. Ids, settings and the delivery address then stay,
    /// and so do the credentials in `workflow`, which must not have come from a model or a file.
    pub replaces: Option<&'a Workflow>,
    /// Whether the edit brings back an earlier version, whose faults then do not stand in its way.
    pub restores: bool,
}

/// A workflow that passed its checks, is permitted and has its credentials.
pub struct Deployable {
    pub(super) owner: UserId,
    pub(super) publish: bool,
    /// With placeholders.
    pub(super) workflow: Workflow,
    pub(super) secrets: Secrets,
    pub(super) for_n8n: Workflow,
    pub(super) marker: String,
    pub(super) delivery_token: Option<String>,
    approval: Option<String>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Proposal<'a> {
    /// A new workflow that stays off, and that approves nothing.
    pub fn new(actor: &'a Actor, workflow: &'a Workflow, secrets: &'a Secrets) -> Self {
        Self {
            actor,
            approves: Approves::Nothing,
            workflow,
            secrets,
            publish: false,
            replaces: None,
            restores: false,
        }
    }

    /// Pinned data, tags, credentials and an error workflow belong to the n8n that a file came from.
    pub(super) fn without_foreign_parts(&self) -> Workflow {
        let mut workflow = self.workflow.clone();
        workflow.rest.clear();
        if self.replaces.is_none() {
            credentials::unbind(&mut workflow);
            if self.actor.user != UserId::OPERATOR {
                workflow.settings.shift_remove("errorWorkflow");
            }
        }
        workflow
    }
}

impl Deployable {
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

impl Deployer<'_> {
    /// Writes nothing to n8n, and to the store only what the credential provider resolves.
    pub async fn prepare(&self, proposal: Proposal<'_>) -> Result<Deployable, DeployError> {
        let Proposal { secrets, publish, replaces, restores, .. } = proposal;
        let (mut actor, owner) = (proposal.actor.clone(), proposal.actor.user);
        let own_workflows = self.store.workflow_ids_of(owner).await?;
        let mut workflow = proposal.without_foreign_parts();
        add_ids(&mut workflow);
        let marker = Uuid::new_v4().to_string();
        match replaces {
            Some(current) => self.keep_limits(&actor, current, &mut workflow),
            None => {
                self.check_quota(&actor, own_workflows.len() + 1)?;
                mark(&mut workflow, &marker);
                self.set_limits(&actor, &mut workflow);
            }
        }
        let real = restore(&workflow, secrets)?;
        if holds_own_secret(&real) && !replaces.is_some_and(holds_own_secret) {
            return Err(refusal(
                "this holds one of Flowright's own keys or tokens, which no workflow may use",
            ));
        }
        let warnings = match replaces {
            Some(_) if restores => Vec::new(),
            Some(current) => self.verify_edit(current, &real, secrets, publish)?,
            None => self.verify(&real, secrets, publish)?,
        };
        self.check_claims(owner, &real, replaces).await?;

        let mut missing = self.credentials().bind(&mut actor, &mut workflow).await?;
        if let Some(current) = replaces.filter(|_| !missing.is_empty()) {
            let lacked = self.credentials().bind(&mut actor.clone(), &mut current.clone()).await?;
            missing.retain(|new| {
                !lacked.iter().any(|old| {
                    (&old.type_name, &old.hosts) == (&new.type_name, &new.hosts)
                        && old.nodes.len() >= new.nodes.len()
                })
            });
        }
        if !missing.is_empty() && !restores {
            return Err(DeployError::MissingCredentials(missing));
        }
        let mut for_n8n = restore(&workflow, secrets)?;
        let current = replaces.map(without_token);
        let proposal = Proposal { actor: &actor, replaces: current.as_ref(), ..proposal };
        let approval = self.permit(&proposal, &for_n8n, &own_workflows).await?;

        let delivery_token = self.address_the_chat(&mut for_n8n, replaces);
        let secrets = secrets.clone();
        Ok(Deployable {
            owner,
            publish,
            workflow,
            secrets,
            for_n8n,
            marker,
            delivery_token,
            approval,
            warnings,
        })
    }

    /// Call it once the workflow's new version is stored.
    pub(super) async fn note_deployed(
        &self,
        ready: &Deployable,
        record: &WorkflowRecord,
        action: &str,
    ) -> Result<(), StoreError> {
        self.claim_paths(&record.id, &ready.for_n8n).await?;
        let approval = ready.approval.as_ref().map(|words| format!(", {words}"));
        let detail = format!("{}{}", ready.for_n8n.name, approval.unwrap_or_default());
        self.store.audit(ready.owner, action, &record.id, &detail).await
    }

    pub(super) async fn claim_paths(
        &self,
        id: &str,
        workflow: &Workflow,
    ) -> Result<(), StoreError> {
        let addresses = self.addresses(workflow);
        let paths: Vec<_> = addresses.iter().map(|address| address.path.as_str()).collect();
        self.store.claim_paths(id, &paths).await
    }

    /// Checks a workflow that holds its real values, and gives the warnings if there is no error.
    pub(super) fn verify(
        &self,
        workflow: &Workflow,
        secrets: &Secrets,
        publish: bool,
    ) -> Result<Vec<Diagnostic>, DeployError> {
        let mut found = check::readiness(workflow, self.catalog, publish);
        found.extend(check::check(workflow, self.catalog));
        for diagnostic in &mut found {
            diagnostic.message = secrets.scrub(&diagnostic.message);
        }
        let (errors, warnings): (Vec<_>, _) = found.into_iter().partition(Diagnostic::is_error);
        if errors.is_empty() { Ok(warnings) } else { Err(DeployError::Blocked(errors)) }
    }

    /// A fault that the workflow had before does not stand in the way of mending another.
    fn verify_edit(
        &self,
        current: &Workflow,
        edited: &Workflow,
        secrets: &Secrets,
        publish: bool,
    ) -> Result<Vec<Diagnostic>, DeployError> {
        let (mut errors, mut old) = match self.verify(edited, secrets, publish) {
            Err(DeployError::Blocked(errors)) => {
                let old = self.verify(&without_token(current), secrets, publish).err();
                (errors, old.and_then(|error| error.diagnostics()).unwrap_or_default())
            }
            verified => return verified,
        };
        // A step may have been renamed or moved, so faults are told apart by their words.
        errors.retain(|error| {
            let at =
                old.iter().position(|it| (&it.code, &it.message) == (&error.code, &error.message));
            at.map(|at| old.swap_remove(at)).is_none()
        });
        if errors.is_empty() { Ok(Vec::new()) } else { Err(DeployError::Blocked(errors)) }
    }

    /// Puts our delivery address in place of its placeholder, and gives its token if that is new.
    fn address_the_chat(
        &self,
        workflow: &mut Workflow,
        current: Option<&Workflow>,
    ) -> Option<String> {
        let is_placeholder = |url: &str| url == DELIVERY_PLACEHOLDER;
        let nodes = current.iter().flat_map(|current| &current.nodes);
        let mut urls = nodes.filter_map(|node| node.parameters.get("url")?.as_str());
        let start = self.settings.own_url().join(&format!("{DELIVERY_PATH}/"));
        if let Some(address) = urls.find(|url| url.starts_with(&start) && is_delivery_address(url))
        {
            replace_urls(workflow, is_placeholder, address);
            return None;
        }
        let token = format!("{TOKEN_PREFIX}{}", Token::random().secret().expose());
        replace_urls(workflow, is_placeholder, &format!("{start}{token}")).then_some(token)
    }
}

/// Makes a workflow from n8n fit to show or to deploy again: no token and no credential ids.
pub(super) fn unbind(workflow: &mut Workflow) {
    replace_urls(workflow, is_delivery_address, DELIVERY_PLACEHOLDER);
    credentials::unbind(workflow);
}

pub(super) fn without_token(workflow: &Workflow) -> Workflow {
    let mut workflow = workflow.clone();
    replace_urls(&mut workflow, is_delivery_address, DELIVERY_PLACEHOLDER);
    workflow
}

/// Not an expression that merely mentions it, which could lead anywhere.
fn is_delivery_address(url: &str) -> bool {
    !url.starts_with('=') && url.contains(&format!("{DELIVERY_PATH}/{TOKEN_PREFIX}"))
}

fn replace_urls(workflow: &mut Workflow, is_meant: impl Fn(&str) -> bool, new: &str) -> bool {
    let urls = workflow.nodes.iter_mut().filter_map(|node| node.parameters.get_mut("url"));
    let mut replaced = false;
    for url in urls.filter(|url| url.as_str().is_some_and(&is_meant)) {
        *url = new.into();
        replaced = true;
    }
    replaced
}

fn restore(workflow: &Workflow, secrets: &Secrets) -> Result<Workflow, DeployError> {
    secrets.restore(workflow).map_err(|unknown| {
        let question = Diagnostic::question("unknown-secret", unknown.to_string());
        DeployError::Blocked(vec![question.on(unknown.node)])
    })
}

fn holds_own_secret(workflow: &Workflow) -> bool {
    let values = workflow.nodes.iter().flat_map(|node| node.parameters.values());
    values.flat_map(strings).any(redact::holds_own_secret)
}

fn add_ids(workflow: &mut Workflow) {
    for node in &mut workflow.nodes {
        node.rest.entry("id").or_insert_with(fresh_id);
        if address::is_addressed(node) {
            // Its URL may be made of this id, and callers may know it.
            node.rest.entry("webhookId").or_insert_with(fresh_id);
        }
    }
}

/// Makes the workflow a copy of its own, which is found by the id of its first node.
fn mark(workflow: &mut Workflow, marker: &str) {
    for node in workflow.nodes.iter_mut().filter(|node| !address::is_addressed(node)) {
        if let Some(id) = node.rest.get_mut("webhookId") {
            // Two copies of one file would fight over an app's callback.
            *id = fresh_id();
        }
    }
    if let Some(first) = workflow.nodes.first_mut() {
        first.rest.insert("id".into(), marker.into());
    }
}

fn fresh_id() -> Value {
    Uuid::new_v4().to_string().into()
}
