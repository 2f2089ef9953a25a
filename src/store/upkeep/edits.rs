//! Edits that are under way, or were cut off.

use crate::store::workflows::record;
use crate::store::{Store, StoreError, WorkflowRecord};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Completes a condition on a row of `edits`.
macro_rules! is_done {
    ($before:literal) => {
        concat!(
            $before,
            " EXISTS (SELECT 1 FROM workflow_versions AS versions
              WHERE versions.workflow_id = edits.workflow_id AND number > after_version)"
        )
    };
}

impl Store {
    /// The caller holds the workflow's lock. Its next version completes the edit.
    pub async fn begin_edit(
        &self,
        record: &WorkflowRecord,
        key: &str,
        way_back: &impl Serialize,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO edits (workflow_id, deploy_key, after_version, sealed) VALUES ($1, $2,
                 (SELECT COALESCE(MAX(number), 0) FROM workflow_versions WHERE workflow_id = $1), $3)
             ON CONFLICT (workflow_id) DO UPDATE
                 SET deploy_key = $2, after_version = excluded.after_version, sealed = $3",
        );
        let sealed = self.sealer.seal(&record.id, way_back)?;
        upsert.bind(&record.id).bind(key).bind(sealed).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// What [`Self::begin_edit`] was given, if that edit was never completed.
    pub async fn way_back<T: DeserializeOwned>(
        &self,
        record: &WorkflowRecord,
    ) -> Result<Option<T>, StoreError> {
        let select = sqlx::query_scalar(is_done!(
            "SELECT sealed FROM edits WHERE workflow_id = $1 AND sealed IS NOT NULL AND NOT"
        ));
        let sealed: Option<String> =
            select.bind(&record.id).fetch_optional(&mut *self.reader().await?).await?;
        sealed.map(|sealed| self.sealer.open(&record.id, &sealed)).transpose()
    }

    /// Of an edit that was completed the key stays, and of one that was undone nothing.
    pub async fn end_edit(&self, record: &WorkflowRecord) -> Result<(), StoreError> {
        for statement in [
            is_done!("DELETE FROM edits WHERE workflow_id = $1 AND NOT"),
            "UPDATE edits SET sealed = NULL WHERE workflow_id = $1",
        ] {
            sqlx::query(statement).bind(&record.id).execute(&mut *self.writer().await?).await?;
        }
        Ok(())
    }

    pub async fn workflows_being_edited(&self) -> Result<Vec<WorkflowRecord>, StoreError> {
        let select = sqlx::query(
            "SELECT workflows.* FROM edits JOIN workflows ON id = workflow_id WHERE sealed IS NOT NULL",
        );
        select.fetch_all(&mut *self.reader().await?).await?.iter().map(record).collect()
    }

    /// Whether the workflow's latest edit had this key, and was completed.
    pub async fn was_edited_as(
        &self,
        record: &WorkflowRecord,
        key: &str,
    ) -> Result<bool, StoreError> {
        let select = sqlx::query(is_done!(
            "SELECT deploy_key FROM edits WHERE workflow_id = $1 AND deploy_key = $2 AND"
        ));
        Ok(select
            .bind(&record.id)
            .bind(key)
            .fetch_optional(&mut *self.reader().await?)
            .await?
            .is_some())
    }
}
