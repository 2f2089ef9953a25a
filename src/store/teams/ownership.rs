//! Who else may see a workflow, whose it becomes, and who was removed.

use crate::message::UserId;
use crate::redact::digest;
use crate::store::{Store, StoreError, WorkflowRecord, now, user};

impl Store {
    /// Anyone's workflow. It is for admins' work; all else goes through [`Self::workflow_of`].
    pub async fn any_workflow(&self, id: &str) -> Result<Option<WorkflowRecord>, StoreError> {
        let select = sqlx::query_scalar("SELECT owner FROM workflows WHERE id = $1").bind(id);
        let owner: Option<String> = select.fetch_optional(&mut *self.reader().await?).await?;
        let Some(owner) = owner else { return Ok(None) };
        self.workflow_of(user(&owner)?, id).await
    }

    /// The ids of an owner's workflows that are not archived.
    pub async fn workflow_ids_of(&self, owner: UserId) -> Result<Vec<String>, StoreError> {
        // As one row, since each row costs far more to fetch than to find.
        let select = sqlx::query_scalar(
            "SELECT COALESCE(string_agg(id, ' '), '') FROM workflows
             WHERE owner = $1 AND state <> 'archived'",
        );
        let ids: String =
            select.bind(owner.to_string()).fetch_one(&mut *self.reader().await?).await?;
        Ok(ids.split_whitespace().map(str::to_owned).collect())
    }

    pub async fn set_owner(&self, id: &str, owner: UserId) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        // The new owner may have made an order under the same key.
        let update = sqlx::query(
            "UPDATE workflows SET owner = $1, deploy_key = id, updated_at = $2 WHERE id = $3",
        );
        update.bind(owner.to_string()).bind(now()).bind(id).execute(&mut *transaction).await?;
        sqlx::query(UNSHARE).bind(owner.to_string()).bind(id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn share(&self, id: &str, viewer: UserId) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO shares (viewer, workflow_id, shared_at) VALUES ($1, $2, $3)
             ON CONFLICT (viewer, workflow_id) DO NOTHING",
        );
        insert
            .bind(viewer.to_string())
            .bind(id)
            .bind(now())
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    /// Whether it had been shared.
    pub async fn unshare(&self, id: &str, viewer: UserId) -> Result<bool, StoreError> {
        let delete = sqlx::query(UNSHARE).bind(viewer.to_string()).bind(id);
        Ok(delete.execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    /// Other people's workflows that this user may look at, the latest first.
    pub async fn shared_with(&self, viewer: UserId) -> Result<Vec<WorkflowRecord>, StoreError> {
        let select = sqlx::query_as(
            "SELECT owner, id FROM shares JOIN workflows ON id = workflow_id
             WHERE viewer = $1 AND state <> 'archived' ORDER BY shared_at DESC",
        );
        let rows: Vec<(String, String)> =
            select.bind(viewer.to_string()).fetch_all(&mut *self.reader().await?).await?;
        let mut records = Vec::new();
        for (owner, id) in rows {
            records.extend(self.workflow_of(user(&owner)?, &id).await?);
        }
        Ok(records)
    }

    /// The names of an owner's shared workflows, each with one viewer.
    pub async fn shared_by(&self, owner: UserId) -> Result<Vec<(String, String)>, StoreError> {
        let select = sqlx::query_as(
            "SELECT name, viewer FROM shares JOIN workflows ON id = workflow_id
             WHERE owner = $1 AND state <> 'archived' ORDER BY name, viewer",
        );
        Ok(select.bind(owner.to_string()).fetch_all(&mut *self.reader().await?).await?)
    }

    /// Replaces the workflow's claims. Knowing a path is enough to call it, so only hashes are kept.
    pub async fn claim_paths(&self, id: &str, paths: &[&str]) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let delete = sqlx::query("DELETE FROM claimed_paths WHERE workflow_id = $1");
        delete.bind(id).execute(&mut *transaction).await?;
        for path in paths {
            let insert = sqlx::query(
                "INSERT INTO claimed_paths (path_hash, workflow_id) VALUES ($1, $2)
                 ON CONFLICT (path_hash, workflow_id) DO NOTHING",
            );
            insert.bind(digest(path)).bind(id).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn is_claimed_by_another(
        &self,
        path: &str,
        user: UserId,
    ) -> Result<bool, StoreError> {
        let select = sqlx::query(
            "SELECT id FROM claimed_paths JOIN workflows ON id = workflow_id
             WHERE path_hash = $1 AND owner <> $2 AND state <> 'archived' LIMIT 1",
        );
        let select = select.bind(digest(path)).bind(user.to_string());
        Ok(select.fetch_optional(&mut *self.reader().await?).await?.is_some())
    }

    /// Shuts a user out, and drops all that they were allowed or were waiting for.
    pub async fn remove_user(&self, user: UserId) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let insert = sqlx::query(
            "INSERT INTO removed_users (user_id, removed_at) VALUES ($1, $2)
             ON CONFLICT (user_id) DO NOTHING",
        );
        insert.bind(user.to_string()).bind(now()).execute(&mut *transaction).await?;
        for delete in [
            "DELETE FROM admissions WHERE subject = $1",
            "DELETE FROM grants WHERE subject = $1 AND is_allowed = 1",
            "DELETE FROM shares WHERE viewer = $1",
            "DELETE FROM waiting_drafts WHERE owner = $1",
            "DELETE FROM approvals WHERE owner = $1",
        ] {
            sqlx::query(delete).bind(user.to_string()).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn is_removed(&self, user: UserId) -> Result<bool, StoreError> {
        let select = sqlx::query("SELECT user_id FROM removed_users WHERE user_id = $1");
        Ok(select
            .bind(user.to_string())
            .fetch_optional(&mut *self.reader().await?)
            .await?
            .is_some())
    }

    /// Whether the user had been removed.
    pub async fn lift_removal(&self, user: UserId) -> Result<bool, StoreError> {
        let delete = sqlx::query("DELETE FROM removed_users WHERE user_id = $1");
        Ok(delete.bind(user.to_string()).execute(&mut *self.writer().await?).await?.rows_affected()
            > 0)
    }
}

const UNSHARE: &str = "DELETE FROM shares WHERE viewer = $1 AND workflow_id = $2";
