//! The only way to a [`Deployable`]: check, bind credentials, set limits and put the secrets back.

use super::{DeployError, Deployer, address};
use crate::credentials::{self, Credentials};
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::plan::DELIVERY_PLACEHOLDER;
use crate::redact::Secrets;
use crate::workflow::{Node, Workflow, check};
use serde_json::Value;
use uuid::Uuid;

/// Under `public_url`, and followed by a token: where a workflow posts messages for its chat.
pub const DELIVERY_PATH: &str = "/deliver";
/// Lets redaction recognise a token wherever it turns up.
const TOKEN_PREFIX: &str = "frd_";

/// A workflow that passed its checks and has its credentials.
pub struct Deployable {
    pub(super) owner: UserId,
    pub(super) publish: bool,
    /// With placeholders.
    pub(super) workflow: Workflow,
    pub(super) secrets: Secrets,
    pub(super) for_n8n: Workflow,
    pub(super) marker: String,
    pub(super) delivery_token: Option<String>,
    warnings: Vec<Diagnostic>,
}

impl Deployable {
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

impl Deployer<'_> {
    /// Writes nothing, to n8n or to the store.
    pub async fn prepare(
        &self,
        owner: UserId,
        workflow: &Workflow,
        secrets: &Secrets,
        publish: bool,
    ) -> Result<Deployable, DeployError> {
        let mut workflow = workflow.clone();
        // Pinned data, tags and the like belong to the n8n that a file came from.
        workflow.rest.clear();
        let marker = renew_ids(&mut workflow);
        self.set_limits(owner, &mut workflow);
        credentials::unbind(&mut workflow);
        let warnings = self.verify(&restore(&workflow, secrets)?, secrets, publish)?;

        let table = &self.settings.workflows.credentials;
        let credentials = Credentials { catalog: self.catalog, n8n: self.n8n, table };
        let missing = credentials.bind(&mut workflow).await?;
        if !missing.is_empty() {
            return Err(DeployError::MissingCredentials(missing));
        }

        let mut for_n8n = restore(&workflow, secrets)?;
        let delivery_token = self.address_the_chat(&mut for_n8n);
        let secrets = secrets.clone();
        Ok(Deployable {
            owner,
            publish,
            workflow,
            secrets,
            for_n8n,
            marker,
            delivery_token,
            warnings,
        })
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

    /// The operator's own choices stand. Everyone else shares one n8n account with strangers.
    fn set_limits(&self, owner: UserId, workflow: &mut Workflow) {
        let trusted = owner == UserId::OPERATOR;
        let has = |test: fn(&Node) -> bool| workflow.nodes.iter().any(test);
        let (waits, is_called) = (has(waits), has(is_called_by_others));
        if let (None, Some(zone)) = (workflow.timezone(), self.settings.timezone) {
            workflow.settings.insert("timezone".into(), zone.name().into());
        }
        let settings = &mut workflow.settings;
        if !trusted {
            settings.retain(|key, _| {
                !matches!(key.as_str(), "callerPolicy" | "callerIds" | "errorWorkflow")
            });
        }
        if !(trusted && is_called) {
            settings.entry("callerPolicy").or_insert("none".into());
        }
        let limit = u64::from(self.settings.workflows.execution_timeout_s.get());
        let own = settings.get("executionTimeout").and_then(Value::as_u64);
        // n8n counts waiting towards the timeout, and would cancel the run when it resumes.
        if !waits && own.is_none_or(|own| own == 0 || own > limit && !trusted) {
            settings.insert("executionTimeout".into(), limit.into());
        }
    }

    /// Puts our delivery address in place of its placeholder, and gives the new token if it did.
    fn address_the_chat(&self, workflow: &mut Workflow) -> Option<String> {
        let token = format!("{TOKEN_PREFIX}{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let address = self.settings.own_url().join(&format!("{DELIVERY_PATH}/{token}"));
        let replaced = replace_urls(workflow, |url| url == DELIVERY_PLACEHOLDER, &address);
        replaced.then_some(token)
    }
}

/// Makes a workflow from n8n fit to show or to deploy again: no token and no credential ids.
pub(super) fn unbind(workflow: &mut Workflow) {
    let ours = format!("{DELIVERY_PATH}/{TOKEN_PREFIX}");
    replace_urls(workflow, |url| url.contains(&ours), DELIVERY_PLACEHOLDER);
    credentials::unbind(workflow);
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

/// Gives the first node a new id, which marks this copy, and returns it.
fn renew_ids(workflow: &mut Workflow) -> String {
    let fresh = || Value::from(Uuid::new_v4().to_string());
    for node in &mut workflow.nodes {
        node.rest.entry("id").or_insert_with(fresh);
        if address::is_addressed(node) {
            // Its URL may be made of this id, and callers may know it.
            node.rest.entry("webhookId").or_insert_with(fresh);
        } else if let Some(id) = node.rest.get_mut("webhookId") {
            // Two copies of one file would fight over an app's callback.
            *id = fresh();
        }
    }
    let marker = Uuid::new_v4().to_string();
    if let Some(first) = workflow.nodes.first_mut() {
        first.rest.insert("id".into(), marker.as_str().into());
    }
    marker
}

fn waits(node: &Node) -> bool {
    let operation = node.parameters.get("operation").and_then(Value::as_str);
    matches!(node.short_type(), "wait" | "form" | "chat")
        || node.short_type().ends_with("HitlTool")
        || operation == Some("sendAndWait")
}

pub(super) fn is_called_by_others(node: &Node) -> bool {
    matches!(node.short_type(), "executeWorkflowTrigger" | "errorTrigger")
}
