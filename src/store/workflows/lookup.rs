//! Reads some of an owner's workflows, without reading them all.

use super::{WorkflowRecord, record};
use crate::message::UserId;
use crate::store::schema::Dialect;
use crate::store::{Store, StoreError};
use sqlx::AssertSqlSafe;

impl Store {
    /// Archived ones too.
    pub async fn workflow_count(&self, owner: UserId) -> Result<usize, StoreError> {
        let select = sqlx::query_scalar("SELECT COUNT(*) FROM workflows WHERE owner = $1");
        let count: i64 =
            select.bind(owner.to_string()).fetch_one(&mut *self.reader().await?).await?;
        Ok(count as usize)
    }

    /// The most recently changed come first, and the archived ones last.
    pub async fn workflow_page(
        &self,
        owner: UserId,
        skipped: usize,
        most: usize,
    ) -> Result<Vec<WorkflowRecord>, StoreError> {
        let select = sqlx::query(
            "SELECT * FROM workflows WHERE owner = $1
             ORDER BY state = 'archived', updated_at DESC LIMIT CAST($2 AS BIGINT) OFFSET $3",
        );
        let select = select.bind(owner.to_string()).bind(most as i64).bind(skipped as i64);
        select.fetch_all(&mut *self.reader().await?).await?.iter().map(record).collect()
    }

    /// Those with this id, or with this name in any letter case. The latest first.
    pub async fn workflows_called(
        &self,
        owner: UserId,
        name: &str,
    ) -> Result<Vec<WorkflowRecord>, StoreError> {
        let select = sqlx::query(
            "SELECT * FROM workflows WHERE owner = $1 AND lower(name) = lower($2)
             UNION SELECT * FROM workflows WHERE owner = $1 AND id = $2",
        );
        // PostgreSQL refuses a text with this character, and so holds none.
        let select = select.bind(owner.to_string()).bind(name.replace('\0', " "));
        latest_first(
            select.fetch_all(&mut *self.reader().await?).await?.iter().map(record).collect(),
        )
    }

    /// Those whose name or summary holds one of these runs of ASCII letters and digits, in any
    /// letter case. The latest first.
    pub async fn workflows_holding(
        &self,
        owner: UserId,
        fragments: &[String],
    ) -> Result<Vec<WorkflowRecord>, StoreError> {
        let like = if self.database.dialect == Dialect::Postgres { "ILIKE" } else { "LIKE" };
        let test = |place| format!(" OR name {like} ${place} OR summary {like} ${place}");
        let tests: String = (2..fragments.len() + 2).map(test).collect();
        let sql = format!("SELECT * FROM workflows WHERE owner = $1 AND (FALSE{tests})");
        let select = sqlx::query(AssertSqlSafe(sql)).bind(owner.to_string());
        let select = fragments.iter().fold(select, |select, it| select.bind(format!("%{it}%")));
        latest_first(
            select.fetch_all(&mut *self.reader().await?).await?.iter().map(record).collect(),
        )
    }
}

/// With an `ORDER BY`, SQLite would walk the index of times and not the one that finds the rows.
fn latest_first(
    records: Result<Vec<WorkflowRecord>, StoreError>,
) -> Result<Vec<WorkflowRecord>, StoreError> {
    let mut records = records?;
    records.sort_by_key(|record| std::cmp::Reverse(record.updated_at));
    Ok(records)
}
