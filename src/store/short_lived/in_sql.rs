//! Short-lived values in a table.

use super::{Backend, Change, Fence};
use crate::store::{Database, StoreError, millis, now};
use sqlx::AssertSqlSafe;
use std::time::Duration;

pub(super) struct InSql(pub Database);

#[async_trait::async_trait]
impl Backend for InSql {
    async fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        let query =
            sqlx::query_scalar("SELECT value FROM short_lived WHERE name = $1 AND expires_at > $2");
        Ok(query.bind(key).bind(now()).fetch_optional(&mut *self.0.reader().await?).await?)
    }

    async fn write(&self, changes: &[Change], fence: Option<&Fence>) -> Result<bool, StoreError> {
        let row = |at: usize| format!("(${}, ${}, ${})", 3 * at + 4, 3 * at + 5, 3 * at + 6);
        let rows = (0..changes.len()).map(row).collect::<Vec<_>>().join(", ");
        let mut query = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO short_lived (name, value, expires_at) SELECT * FROM (VALUES {rows}) AS changes
             WHERE $1 = '' OR EXISTS
                 (SELECT 1 FROM short_lived WHERE name = $1 AND value = $2 AND expires_at > $3)
             ON CONFLICT (name) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at"
        )));
        let (lock, holder) = fence.map_or(("", ""), |fence| (&fence.key, &fence.holder));
        query = query.bind(lock).bind(holder).bind(now());
        for Change { key, value, ttl } in changes {
            // A DELETE could not tell a refusal from a key that was not there.
            let expires_at = if ttl.is_zero() { 0 } else { now() + millis(*ttl) };
            query = query.bind(key).bind(value).bind(expires_at);
        }
        Ok(query.execute(&mut *self.0.writer().await?).await?.rows_affected() > 0)
    }

    async fn put_new(&self, key: &str, value: &str, ttl: Duration) -> Result<bool, StoreError> {
        let query = sqlx::query(
            "INSERT INTO short_lived (name, value, expires_at) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET value = $2, expires_at = $3
             WHERE short_lived.expires_at <= $4",
        );
        let query = query.bind(key).bind(value).bind(now() + millis(ttl)).bind(now());
        Ok(query.execute(&mut *self.0.writer().await?).await?.rows_affected() > 0)
    }

    async fn count(&self, key: &str, by: i64, window: Duration) -> Result<i64, StoreError> {
        if by == 0 {
            return Ok(self.get(key).await?.and_then(|total| total.parse().ok()).unwrap_or(0));
        }
        let query = sqlx::query_scalar(
            "INSERT INTO short_lived AS old (name, value, expires_at) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET
                 value = CASE WHEN old.expires_at <= $4 THEN $2
                     ELSE CAST(CAST(old.value AS BIGINT) + CAST($2 AS BIGINT) AS TEXT) END,
                 expires_at = CASE WHEN old.expires_at <= $4 THEN $3 ELSE old.expires_at END
             RETURNING CAST(value AS BIGINT)",
        );
        let query = query.bind(key).bind(by.to_string()).bind(now() + millis(window)).bind(now());
        Ok(query.fetch_all(&mut *self.0.writer().await?).await?.pop().unwrap_or(by))
    }
}

pub(in crate::store) async fn sweep(database: &Database) -> Result<(), StoreError> {
    sqlx::query("DELETE FROM short_lived WHERE expires_at <= $1")
        .bind(now())
        .execute(&mut *database.writer().await?)
        .await?;
    Ok(())
}
