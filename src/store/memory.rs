//! Learned patterns, known issues and circuit breakers.

use super::{Store, StoreError, now};
use crate::message::UserId;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::AssertSqlSafe;

/// The owner of a shared pattern.
pub const EVERYONE: &str = "everyone";
/// For each owner. The oldest go first.
const MOST_PATTERNS: i64 = 200;
const MOST_ISSUES: i64 = 100;

pub struct PatternRow<T> {
    pub id: String,
    pub owner: String,
    pub content: T,
    pub successes: i64,
    pub failures: i64,
}

pub struct Breaker {
    pub operation: String,
    pub failures: i64,
    pub reason: String,
    pub failed_at: i64,
}

impl Store {
    /// A pattern that is there already keeps its counts.
    pub async fn save_pattern(
        &self,
        row: &PatternRow<impl Serialize>,
        source: &str,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO patterns (id, owner, source, sealed, successes, failures, saved_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed, saved_at = excluded.saved_at",
        );
        let upsert = upsert.bind(&row.id).bind(&row.owner).bind(source);
        let upsert = upsert.bind(self.sealer.seal(&row.id, &row.content)?);
        upsert
            .bind(row.successes)
            .bind(row.failures)
            .bind(now())
            .execute(&mut *self.writer().await?)
            .await?;
        self.keep_latest("patterns", &row.owner, MOST_PATTERNS).await
    }

    /// An owner's and the shared ones, or with `None` everyone's. The latest first.
    pub async fn patterns<T: DeserializeOwned>(
        &self,
        owner: Option<UserId>,
    ) -> Result<Vec<PatternRow<T>>, StoreError> {
        let filter = if owner.is_some() { "owner IN ($1, $2)" } else { "$1 <> $2" };
        let select = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT id, owner, sealed, successes, failures FROM patterns WHERE {filter}
             ORDER BY saved_at DESC"
        )));
        let select = select.bind(owner.map(|it| it.to_string()).unwrap_or_default()).bind(EVERYONE);
        let rows: Vec<(String, String, String, i64, i64)> =
            select.fetch_all(&mut *self.reader().await?).await?;
        let open =
            |(id, owner, sealed, successes, failures): (String, String, String, i64, i64)| {
                let content = self.sealer.open(&id, &sealed)?;
                Ok(PatternRow { id, owner, content, successes, failures })
            };
        rows.into_iter().map(open).collect()
    }

    /// Whether there was one.
    pub async fn delete_pattern(&self, id: &str) -> Result<bool, StoreError> {
        let delete = sqlx::query("DELETE FROM patterns WHERE id = $1").bind(id);
        Ok(delete.execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    pub async fn link_pattern(&self, id: &str, workflow_id: &str) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO pattern_uses (workflow_id, pattern_id, version)
             SELECT workflow_id, $1, MAX(number) FROM workflow_versions WHERE workflow_id = $2
             GROUP BY workflow_id ON CONFLICT (workflow_id) DO NOTHING",
        );
        insert.bind(id).bind(workflow_id).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// Counts a workflow's runs for its pattern, and for the shared one that was made from that.
    pub async fn count_pattern_runs(
        &self,
        workflow_id: &str,
        successes: i64,
        failures: i64,
    ) -> Result<(), StoreError> {
        let update = sqlx::query(
            "UPDATE patterns SET successes = successes + $1, failures = failures + $2
             WHERE source IN (SELECT pattern_id FROM pattern_uses WHERE workflow_id = $3 AND version =
                 (SELECT MAX(number) FROM workflow_versions WHERE workflow_id = $3))",
        );
        update
            .bind(successes)
            .bind(failures)
            .bind(workflow_id)
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    pub async fn save_issue(
        &self,
        owner: UserId,
        id: &str,
        issue: &impl Serialize,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO known_issues (id, owner, sealed, saved_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed, saved_at = excluded.saved_at",
        );
        let upsert = upsert.bind(id).bind(owner.to_string()).bind(self.sealer.seal(id, issue)?);
        upsert.bind(now()).execute(&mut *self.writer().await?).await?;
        self.keep_latest("known_issues", &owner.to_string(), MOST_ISSUES).await
    }

    /// The latest first.
    pub async fn issues<T: DeserializeOwned>(&self, owner: UserId) -> Result<Vec<T>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, sealed FROM known_issues WHERE owner = $1 ORDER BY saved_at DESC",
        );
        let rows: Vec<(String, String)> =
            select.bind(owner.to_string()).fetch_all(&mut *self.reader().await?).await?;
        rows.iter().map(|(id, sealed)| self.sealer.open(id, sealed)).collect()
    }

    pub async fn count_node_failure(
        &self,
        owner: UserId,
        operation: &str,
        reason: &str,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO breakers (owner, operation, failures, reason, failed_at)
             VALUES ($1, $2, 1, $3, $4) ON CONFLICT (owner, operation) DO UPDATE SET
             failures = breakers.failures + 1, reason = excluded.reason, failed_at = excluded.failed_at",
        );
        let upsert = upsert.bind(owner.to_string()).bind(operation).bind(reason).bind(now());
        Ok(upsert.execute(&mut *self.writer().await?).await.map(drop)?)
    }

    pub async fn close_breaker(&self, owner: UserId, operation: &str) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM breakers WHERE owner = $1 AND operation = $2");
        Ok(delete
            .bind(owner.to_string())
            .bind(operation)
            .execute(&mut *self.writer().await?)
            .await
            .map(drop)?)
    }

    /// An owner's, or with `None` everyone's.
    pub async fn breakers(&self, owner: Option<UserId>) -> Result<Vec<Breaker>, StoreError> {
        let filter = if owner.is_some() { "owner = $1" } else { "owner <> $1" };
        let select = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT operation, failures, reason, failed_at FROM breakers WHERE {filter}
             ORDER BY failed_at DESC"
        )));
        let select = select.bind(owner.map(|it| it.to_string()).unwrap_or_default());
        let rows: Vec<(String, i64, String, i64)> =
            select.fetch_all(&mut *self.reader().await?).await?;
        let breaker = |(operation, failures, reason, failed_at)| Breaker {
            operation,
            failures,
            reason,
            failed_at,
        };
        Ok(rows.into_iter().map(breaker).collect())
    }

    /// The numbers of workflows, their owners, their versions and known issues.
    pub async fn totals(&self) -> Result<(i64, i64, i64, i64), StoreError> {
        let select = sqlx::query_as(
            "SELECT COUNT(*), COUNT(DISTINCT owner), (SELECT COUNT(*) FROM workflow_versions),
                 (SELECT COUNT(*) FROM known_issues) FROM workflows",
        );
        Ok(select.fetch_one(&mut *self.reader().await?).await?)
    }

    async fn keep_latest(
        &self,
        table: &'static str,
        owner: &str,
        most: i64,
    ) -> Result<(), StoreError> {
        let delete = sqlx::query(AssertSqlSafe(format!(
            "DELETE FROM {table} WHERE owner = $1 AND id NOT IN
                 (SELECT id FROM {table} WHERE owner = $1
                  ORDER BY saved_at DESC LIMIT CAST($2 AS BIGINT))"
        )));
        Ok(delete.bind(owner).bind(most).execute(&mut *self.writer().await?).await.map(drop)?)
    }
}
