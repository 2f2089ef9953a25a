//! Users' preferences, and whom the admins have let in.

use super::{Store, StoreError, now};
use crate::message::UserId;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::AssertSqlSafe;

impl Store {
    pub async fn profile<T: DeserializeOwned>(
        &self,
        user: UserId,
    ) -> Result<Option<T>, StoreError> {
        let select = sqlx::query_scalar("SELECT json FROM profiles WHERE user_id = $1");
        let json: Option<String> =
            select.bind(user.to_string()).fetch_optional(&mut *self.reader().await?).await?;
        json.map(|json| serde_json::from_str(&json).map_err(unreadable)).transpose()
    }

    pub async fn save_profile(
        &self,
        user: UserId,
        profile: &impl Serialize,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO profiles (user_id, json) VALUES ($1, $2)
             ON CONFLICT (user_id) DO UPDATE SET json = excluded.json",
        );
        let json = serde_json::to_string(profile).map_err(unreadable)?;
        upsert.bind(user.to_string()).bind(json).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// Whether the subject, a user, role or chat, is new.
    pub async fn admit(&self, subject: &str, by: UserId) -> Result<bool, StoreError> {
        let insert = sqlx::query(
            "INSERT INTO admissions (subject, admitted_by, admitted_at) VALUES ($1, $2, $3)
             ON CONFLICT (subject) DO NOTHING",
        );
        let insert = insert.bind(subject).bind(by.to_string()).bind(now());
        Ok(insert.execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    /// Whether the subject had been admitted.
    pub async fn dismiss(&self, subject: &str) -> Result<bool, StoreError> {
        let delete = sqlx::query("DELETE FROM admissions WHERE subject = $1").bind(subject);
        Ok(delete.execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    /// The latest first.
    pub async fn admissions(&self) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT subject FROM admissions ORDER BY admitted_at DESC");
        Ok(select.fetch_all(&mut *self.reader().await?).await?)
    }

    pub async fn admitted_among(&self, subjects: &[String]) -> Result<Vec<String>, StoreError> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        let places: Vec<_> = (1..=subjects.len()).map(|place| format!("${place}")).collect();
        let sql =
            format!("SELECT subject FROM admissions WHERE subject IN ({})", places.join(", "));
        let select = sqlx::query_scalar(AssertSqlSafe(sql));
        Ok(subjects
            .iter()
            .fold(select, |select, it| select.bind(it))
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }
}

fn unreadable(error: serde_json::Error) -> StoreError {
    StoreError::Unreadable(format!("a user's profile: {error}"))
}
