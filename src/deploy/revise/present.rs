//! A deployed workflow as n8n has it now.

use super::{Base, carry};
use crate::credentials;
use crate::deploy::lifecycle::unreadable;
use crate::deploy::{DeployError, Deployer, prepare};
use crate::n8n::Stored;
use crate::redact::{Secrets, digest};
use crate::store::{State, Version, WorkflowRecord};
use crate::workflow::Workflow;
use serde_json::json;

pub(in crate::deploy) struct Present {
    pub stored: Stored,
    /// What runs, or would if it were on. With its real values.
    pub live: Workflow,
    /// What the editor shows. With its real values.
    pub draft: Workflow,
    /// `live` as we store it: with placeholders, and with its credentials.
    pub version: Version,
    /// Whether that is our latest version.
    pub is_ours: bool,
}

impl Deployer<'_> {
    pub(in crate::deploy) async fn present(
        &self,
        record: &WorkflowRecord,
    ) -> Result<Present, DeployError> {
        let (stored, draft) = self.fetch(record).await?;
        if record.state == State::Archived || stored.is_archived {
            return Err(DeployError::Archived);
        }
        let latest = self.store.latest_version(record).await?;
        let secrets = latest.as_ref().map(|it| it.secrets.clone()).unwrap_or_default();
        let version = version(&stored, secrets)?;
        let is_ours = latest.is_some_and(|latest| is_same(&latest, &version));
        Ok(Present {
            live: stored.published().map_err(unreadable)?,
            stored,
            draft,
            version,
            is_ours,
        })
    }
}

impl Present {
    pub fn has_unfinished(&self) -> bool {
        self.draft != self.live
    }

    /// Of the contents, since n8n's version id does not move with a name or a setting.
    pub fn stamp(&self) -> String {
        digest(&json!([self.live, self.draft]).to_string())
    }

    pub fn base(&self) -> Base {
        let mut workflow = self.version.workflow.clone();
        let mut bound = carry::Credentials::default();
        bound.add_those_of(&workflow);
        credentials::unbind(&mut workflow);
        Base {
            id: self.stored.id.clone(),
            workflow,
            secrets: self.version.secrets.clone(),
            is_on: self.stored.active,
            has_unfinished: self.has_unfinished(),
            was_changed_in_n8n: !self.is_ours,
            stamp: self.stamp(),
            back_to: None,
            credentials: bound,
        }
    }
}

pub fn version(stored: &Stored, mut secrets: Secrets) -> Result<Version, DeployError> {
    let mut workflow = prepare::without_token(&stored.published().map_err(unreadable)?);
    secrets.hide_workflow(&mut workflow);
    Ok(Version { workflow, secrets, n8n_version: stored.published_version().map(str::to_owned) })
}

fn is_same(ours: &Version, theirs: &Version) -> bool {
    let (a, b) = (&ours.workflow, &theirs.workflow);
    let has_same_id = ours.n8n_version.is_some() && ours.n8n_version == theirs.n8n_version;
    a.name == b.name
        && a.timezone() == b.timezone()
        && (has_same_id || (a.nodes == b.nodes && a.connections == b.connections))
}
