//! Takes n8n back to how it was before an edit that failed or was cut off.

use super::Present;
use crate::credentials;
use crate::deploy::lifecycle::unreadable;
use crate::deploy::recovery::STRAGGLERS;
use crate::deploy::{DeployError, Deployer};
use crate::n8n::{N8nError, Stored};
use crate::store::WorkflowRecord;
use crate::workflow::Workflow;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Number;
use std::collections::BTreeSet;

/// The states on both sides of an edit, with their real values.
#[derive(Serialize, Deserialize)]
pub struct WayBack {
    live: Workflow,
    draft: Workflow,
    pub edited: Workflow,
    started_at: DateTime<Utc>,
}

pub enum Found {
    Untouched,
    Changed,
}

impl WayBack {
    pub fn new(present: &Present, edited: Workflow) -> Self {
        Self {
            live: present.live.clone(),
            draft: present.draft.clone(),
            edited,
            started_at: Utc::now(),
        }
    }

    /// Whether the edit could have left this. Anything else is someone's later work.
    fn accounts_for(&self, (live, draft): &(Workflow, Workflow)) -> bool {
        let is_among = |found: &Workflow, states: &[&Workflow]| {
            states.iter().any(|it| it.name == found.name)
                && states.iter().any(|it| have_same_steps(it, found))
        };
        is_among(live, &[&self.live, &self.edited])
            && is_among(draft, &[&self.live, &self.edited, &self.draft])
    }
}

impl Deployer<'_> {
    /// The caller holds the workflow's lock.
    pub(in crate::deploy) async fn undo_cut_edit(
        &self,
        record: &WorkflowRecord,
        way: &WayBack,
    ) -> Result<(), DeployError> {
        match self.put_back(record, way).await {
            // n8n may yet carry out the call.
            Ok(Found::Untouched) if Utc::now() - way.started_at < STRAGGLERS => return Ok(()),
            // Trying again would fail again, and stand in the way of every other change.
            Err(
                error @ (DeployError::Gone
                | DeployError::Blocked(_)
                | DeployError::N8n(N8nError::Rejected(_) | N8nError::Conflict(_))),
            ) => tracing::warn!(workflow = record.id, %error, "an edit that was cut off stays"),
            Err(error) => return Err(error),
            Ok(_) => {}
        }
        Ok(self.store.end_edit(record).await?)
    }

    /// n8n keeps a draft and settings that it refused to publish, so the earlier ones are written
    /// again.
    pub(super) async fn put_back(
        &self,
        record: &WorkflowRecord,
        way: &WayBack,
    ) -> Result<Found, DeployError> {
        let is_as_before = |(live, draft): &(_, _)| *live == way.live && *draft == way.draft;
        let found = self.live_and_draft(record).await?;
        if is_as_before(&found) {
            return Ok(Found::Untouched);
        }
        if !way.accounts_for(&found) {
            return Ok(Found::Changed);
        }
        match self.put(record, way, &way.live).await {
            // n8n may refuse to publish what it still runs.
            Err(_) if is_as_before(&self.live_and_draft(record).await?) => Ok(Found::Changed),
            put => put.map(|_| Found::Changed),
        }
    }

    /// Makes `workflow` the one that runs, and leaves any unfinished changes in the editor.
    pub(super) async fn put(
        &self,
        record: &WorkflowRecord,
        way: &WayBack,
        workflow: &Workflow,
    ) -> Result<Stored, DeployError> {
        let published = self.n8n.update(&record.id, workflow).await;
        if way.draft != way.live {
            // A workflow has one name and one set of settings, published or not.
            let (name, settings) = (workflow.name.clone(), workflow.settings.clone());
            let draft = Workflow { name, settings, ..way.draft.clone() };
            self.n8n.save_draft(&record.id, &draft).await?;
        }
        Ok(published?)
    }

    async fn live_and_draft(
        &self,
        record: &WorkflowRecord,
    ) -> Result<(Workflow, Workflow), DeployError> {
        let (stored, draft) = self.fetch(record).await?;
        Ok((stored.published().map_err(unreadable)?, draft))
    }
}

/// n8n adds ids to what it is given, and drops keys that it does not know.
fn have_same_steps(a: &Workflow, b: &Workflow) -> bool {
    let [steps_a, steps_b] = [a, b].map(|workflow| {
        let steps = workflow.nodes.iter().map(|it| {
            let accounts: BTreeSet<_> = credentials::bound(it).collect();
            let place = it.position.each_ref().map(Number::as_f64);
            (&it.name, &it.type_name, &it.parameters, place, it.is_disabled(), accounts)
        });
        let edges = workflow.edges().map(|it| (it.from, it.kind, it.output, it.to, it.input));
        (steps.collect::<Vec<_>>(), edges.collect::<BTreeSet<_>>())
    });
    steps_a == steps_b
}
