//! What the watcher knows of each workflow.

use crate::message::UserId;
use crate::store::workflows::record;
use crate::store::{Store, StoreError, WorkflowRecord, time};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::Row;

/// A time within which a schedule must start a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Expected {
    pub from: DateTime<Utc>,
    pub by: DateTime<Utc>,
}

impl Store {
    /// A workflow of anyone's that is not deleted.
    pub async fn watched(&self, id: &str) -> Result<Option<WorkflowRecord>, StoreError> {
        let select = sqlx::query("SELECT * FROM workflows WHERE id = $1 AND state <> 'archived'");
        select
            .bind(id)
            .fetch_optional(&mut *self.reader().await?)
            .await?
            .as_ref()
            .map(record)
            .transpose()
    }

    /// Keeps the time of the last change, so that the runs since then count. False if there has
    /// been another change.
    pub async fn note_found_on(&self, record: &WorkflowRecord) -> Result<bool, StoreError> {
        let update =
            sqlx::query("UPDATE workflows SET state = 'on' WHERE id = $1 AND updated_at = $2");
        let update = update.bind(&record.id).bind(record.updated_at.timestamp_millis());
        Ok(update.execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    /// The workflows that are on, and were changed since their next run was worked out.
    pub async fn unplanned(&self) -> Result<Vec<WorkflowRecord>, StoreError> {
        let select = sqlx::query(
            "SELECT workflows.* FROM workflows LEFT JOIN watches ON workflow_id = id
             WHERE state = 'on' AND COALESCE(planned_for, 0) <> updated_at",
        );
        select.fetch_all(&mut *self.reader().await?).await?.iter().map(record).collect()
    }

    /// The workflows that are on, and should have started a run before this moment.
    pub async fn expected_before(
        &self,
        moment: DateTime<Utc>,
    ) -> Result<Vec<(WorkflowRecord, Expected)>, StoreError> {
        let select = sqlx::query(
            "SELECT workflows.*, expected_from, expected_by FROM workflows
             JOIN watches ON workflow_id = id
             WHERE state = 'on' AND planned_for = updated_at AND expected_by BETWEEN 1 AND $1",
        );
        let rows =
            select.bind(moment.timestamp_millis()).fetch_all(&mut *self.reader().await?).await?;
        let read = rows.iter().map(|row| {
            let (from, by) = (row.try_get("expected_from")?, row.try_get("expected_by")?);
            Ok((record(row)?, Expected { from: time(from), by: time(by) }))
        });
        read.collect()
    }

    pub async fn expect_run(
        &self,
        record: &WorkflowRecord,
        expected: Option<Expected>,
    ) -> Result<(), StoreError> {
        sqlx::query(
            "INSERT INTO watches (workflow_id, planned_for, expected_from, expected_by)
             VALUES ($1, $2, $3, $4)
             ON CONFLICT (workflow_id) DO UPDATE SET planned_for = excluded.planned_for,
                 expected_from = excluded.expected_from, expected_by = excluded.expected_by",
        )
        .bind(&record.id)
        .bind(record.updated_at.timestamp_millis())
        .bind(expected.map_or(0, |it| it.from.timestamp_millis()))
        .bind(expected.map_or(0, |it| it.by.timestamp_millis()))
        .execute(&mut *self.writer().await?)
        .await?;
        Ok(())
    }

    /// One that can no longer be read counts as none, so that it silences nothing.
    pub async fn incident<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>, StoreError> {
        let select = sqlx::query_scalar("SELECT incident FROM watches WHERE workflow_id = $1");
        let json: Option<String> =
            select.bind(id).fetch_optional(&mut *self.reader().await?).await?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// The latest incident of each of the owner's workflows that has had one, by workflow id.
    pub async fn incidents_of<T: DeserializeOwned>(
        &self,
        owner: UserId,
    ) -> Result<Vec<(String, T)>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, incident FROM workflows JOIN watches ON workflow_id = id
             WHERE owner = $1 AND state <> 'archived' AND incident <> 'null'",
        );
        let rows: Vec<(String, String)> =
            select.bind(owner.to_string()).fetch_all(&mut *self.reader().await?).await?;
        let read = |(id, json): (_, String)| Some((id, serde_json::from_str(&json).ok()?));
        Ok(rows.into_iter().filter_map(read).collect())
    }

    pub async fn save_incident(
        &self,
        id: &str,
        incident: &impl Serialize,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO watches (workflow_id, incident) VALUES ($1, $2)
             ON CONFLICT (workflow_id) DO UPDATE SET incident = excluded.incident",
        );
        upsert
            .bind(id)
            .bind(serde_json::json!(incident).to_string())
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    pub async fn is_muted(&self, id: &str) -> Result<bool, StoreError> {
        let select = sqlx::query_scalar("SELECT muted FROM watches WHERE workflow_id = $1");
        let muted: Option<i64> = select.bind(id).fetch_optional(&mut *self.reader().await?).await?;
        Ok(muted == Some(1))
    }

    pub async fn set_muted(&self, id: &str, muted: bool) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO watches (workflow_id, muted) VALUES ($1, $2)
             ON CONFLICT (workflow_id) DO UPDATE SET muted = excluded.muted",
        );
        upsert.bind(id).bind(i64::from(muted)).execute(&mut *self.writer().await?).await?;
        Ok(())
    }
}
