//! Who owns which workflow, its versions, its delivery token, and the deploys under way.

mod lookup;

use super::{Store, StoreError, now, time, user};
use crate::message::{Chat, UserId};
use crate::redact::{Secrets, digest};
use crate::workflow::Workflow;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkflowRecord {
    /// n8n's id.
    pub id: String,
    pub owner: UserId,
    pub name: String,
    /// What was asked for, by which the workflow is found again.
    pub summary: String,
    pub state: State,
    pub updated_at: DateTime<Utc>,
}

/// As we last left or saw it. Someone may have changed it in n8n since.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    On,
    Off,
    Archived,
}

/// A workflow as it was deployed, with placeholders where n8n has the secrets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub workflow: Workflow,
    pub secrets: Secrets,
    /// What n8n called this version, by which a change in its editor is noticed.
    pub n8n_version: Option<String>,
}

/// One attempt to deploy, recorded before n8n is touched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Intent {
    /// Also the id of a node in the copy that n8n gets, so that the copy can be found.
    pub marker: String,
    pub owner: UserId,
    /// The same for every attempt at one deploy.
    pub key: String,
    pub name: String,
    pub started_at: DateTime<Utc>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeliveryTarget {
    pub owner: UserId,
    pub chat: Chat,
    pub workflow_id: String,
}

impl Store {
    /// Archived ones too, the most recently changed first.
    pub async fn workflows_of(&self, owner: UserId) -> Result<Vec<WorkflowRecord>, StoreError> {
        self.recent_workflows_of(owner, usize::MAX).await
    }

    pub async fn recent_workflows_of(
        &self,
        owner: UserId,
        most: usize,
    ) -> Result<Vec<WorkflowRecord>, StoreError> {
        // With a bare parameter for a limit, SQLite would compile the statement anew each time.
        let select = sqlx::query(
            "SELECT * FROM workflows WHERE owner = $1
             ORDER BY updated_at DESC LIMIT CAST($2 AS BIGINT)",
        );
        let select = select.bind(owner.to_string()).bind(i64::try_from(most).unwrap_or(i64::MAX));
        select.fetch_all(&mut *self.reader().await?).await?.iter().map(record).collect()
    }

    /// `None` also when the workflow is someone else's.
    pub async fn workflow_of(
        &self,
        owner: UserId,
        id: &str,
    ) -> Result<Option<WorkflowRecord>, StoreError> {
        let select = sqlx::query("SELECT * FROM workflows WHERE owner = $1 AND id = $2");
        let row = select
            .bind(owner.to_string())
            .bind(id)
            .fetch_optional(&mut *self.reader().await?)
            .await?;
        row.as_ref().map(record).transpose()
    }

    /// The workflow that the deploy with this key made, if it finished.
    pub async fn workflow_deployed_as(
        &self,
        owner: UserId,
        key: &str,
    ) -> Result<Option<WorkflowRecord>, StoreError> {
        let select = sqlx::query("SELECT * FROM workflows WHERE owner = $1 AND deploy_key = $2");
        let row = select
            .bind(owner.to_string())
            .bind(key)
            .fetch_optional(&mut *self.reader().await?)
            .await?;
        row.as_ref().map(record).transpose()
    }

    pub async fn latest_version(
        &self,
        record: &WorkflowRecord,
    ) -> Result<Option<Version>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT sealed FROM workflow_versions WHERE workflow_id = $1 ORDER BY number DESC LIMIT 1",
        );
        let sealed: Option<String> =
            select.bind(&record.id).fetch_optional(&mut *self.reader().await?).await?;
        sealed.map(|sealed| self.sealer.open(&record.id, &sealed)).transpose()
    }

    pub async fn set_state(&self, record: &WorkflowRecord, state: State) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE workflows SET state = $1, updated_at = $2 WHERE id = $3");
        update
            .bind(state.name())
            .bind(now())
            .bind(&record.id)
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    /// Its versions and its delivery token go with it.
    pub async fn forget_workflow(&self, record: &WorkflowRecord) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM workflows WHERE id = $1")
            .bind(&record.id)
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    /// The one chat that a token may post to. It is dead while its workflow is archived.
    pub async fn delivery_target(&self, token: &str) -> Result<Option<DeliveryTarget>, StoreError> {
        let select = sqlx::query_as(
            "SELECT owner, chat, id FROM delivery_tokens JOIN workflows ON id = workflow_id
             WHERE hash = $1 AND state <> $2",
        );
        let select = select.bind(digest(token)).bind(State::Archived.name());
        let row: Option<(String, String, String)> =
            select.fetch_optional(&mut *self.reader().await?).await?;
        let Some((owner, chat, workflow_id)) = row else { return Ok(None) };
        let chat = self.sealer.open(&workflow_id, &chat)?;
        Ok(Some(DeliveryTarget { owner: user(&owner)?, chat, workflow_id }))
    }

    pub async fn record_intent(&self, intent: &Intent) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO deploy_intents (marker, owner, deploy_key, name, started_at)
             VALUES ($1, $2, $3, $4, $5)",
        );
        let insert = insert.bind(&intent.marker).bind(intent.owner.to_string()).bind(&intent.key);
        insert
            .bind(&intent.name)
            .bind(intent.started_at.timestamp_millis())
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    /// The deploys that are under way or were cut off.
    pub async fn intents(&self) -> Result<Vec<Intent>, StoreError> {
        let select = sqlx::query_as(
            "SELECT marker, owner, deploy_key, name, started_at FROM deploy_intents",
        );
        let rows: Vec<(String, String, String, String, i64)> =
            select.fetch_all(&mut *self.reader().await?).await?;
        let intent = |(marker, owner, key, name, at): (_, String, _, _, _)| {
            Ok(Intent { marker, owner: user(&owner)?, key, name, started_at: time(at) })
        };
        rows.into_iter().map(intent).collect()
    }

    pub async fn drop_intent(&self, intent: &Intent) -> Result<(), StoreError> {
        sqlx::query(DROP_INTENT).bind(&intent.marker).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// Turns an intent into a workflow with its first version and its token, all at once.
    pub async fn fulfil_intent(
        &self,
        intent: &Intent,
        record: &WorkflowRecord,
        version: &Version,
        delivery: Option<(&str, Chat)>,
    ) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let dropped =
            sqlx::query(DROP_INTENT).bind(&intent.marker).execute(&mut *transaction).await?;
        if dropped.rows_affected() == 0 {
            return Err(StoreError::LockLost);
        }
        sqlx::query(
            "INSERT INTO workflows (id, owner, deploy_key, name, summary, state, updated_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(&record.id)
        .bind(record.owner.to_string())
        .bind(&intent.key)
        .bind(&record.name)
        .bind(&record.summary)
        .bind(record.state.name())
        .bind(record.updated_at.timestamp_millis())
        .execute(&mut *transaction)
        .await?;
        let insert = sqlx::query(
            "INSERT INTO workflow_versions (workflow_id, number, sealed, saved_at) VALUES ($1, 1, $2, $3)",
        );
        let sealed = self.sealer.seal(&record.id, version)?;
        insert.bind(&record.id).bind(sealed).bind(now()).execute(&mut *transaction).await?;
        if let Some(delivery) = delivery {
            self.add_delivery_token(&mut transaction, &record.id, delivery).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub(super) async fn add_delivery_token(
        &self,
        connection: &mut sqlx::AnyConnection,
        id: &str,
        (token, chat): (&str, Chat),
    ) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO delivery_tokens (hash, workflow_id, chat) VALUES ($1, $2, $3)",
        );
        let chat = self.sealer.seal(id, &chat)?;
        insert.bind(digest(token)).bind(id).bind(chat).execute(connection).await?;
        Ok(())
    }
}

const DROP_INTENT: &str = "DELETE FROM deploy_intents WHERE marker = $1";

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Off => "off",
            Self::Archived => "archived",
        }
    }
}

pub(super) fn record(row: &AnyRow) -> Result<WorkflowRecord, StoreError> {
    let state: String = row.try_get("state")?;
    let known = [State::On, State::Off, State::Archived].into_iter().find(|s| s.name() == state);
    Ok(WorkflowRecord {
        id: row.try_get("id")?,
        owner: user(&row.try_get::<String, _>("owner")?)?,
        name: row.try_get("name")?,
        summary: row.try_get("summary")?,
        state: known.ok_or_else(|| StoreError::Unreadable(format!("`{state}` is not a state")))?,
        updated_at: time(row.try_get("updated_at")?),
    })
}
