//! Who did what, and to which version.

use crate::message::UserId;
use crate::redact;
use crate::store::{Store, StoreError, now};
use chrono::{DateTime, Utc};
use serde::Serialize;
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AuditEntry {
    pub at: DateTime<Utc>,
    pub actor: String,
    pub action: String,
    /// A workflow's id, a user, a credential type or an approval.
    pub subject: String,
    /// The workflow's latest version at the time, if the subject is one.
    pub version: Option<i64>,
    pub detail: String,
}

impl Store {
    pub async fn audit(
        &self,
        actor: UserId,
        action: &str,
        subject: &str,
        detail: &str,
    ) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO audit_log (at, actor, action, subject, version, detail) VALUES ($1, $2, $3, $4,
             (SELECT MAX(number) FROM workflow_versions WHERE workflow_id = $4), $5)",
        );
        let insert = insert.bind(now()).bind(actor.to_string()).bind(action).bind(subject);
        insert.bind(redact::excerpt(detail)).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// The latest first. `about` is an actor or a subject, or empty for all.
    pub async fn audit_log(&self, about: &str, most: u32) -> Result<Vec<AuditEntry>, StoreError> {
        let select = sqlx::query_as(
            "SELECT at, actor, action, subject, version, detail FROM audit_log
             WHERE $1 = '' OR actor = $1 OR subject = $1 ORDER BY seq DESC LIMIT $2",
        );
        let rows: Vec<(i64, String, String, String, Option<i64>, String)> =
            select.bind(about).bind(i64::from(most)).fetch_all(&mut *self.reader().await?).await?;
        let entry = |(at, actor, action, subject, version, detail)| {
            let at = DateTime::from_timestamp_millis(at).unwrap_or_default();
            AuditEntry { at, actor, action, subject, version, detail }
        };
        Ok(rows.into_iter().map(entry).collect())
    }
}

impl fmt::Display for AuditEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { at, actor, action, subject, version, detail } = self;
        write!(f, "{} {actor} {action} {subject}", at.format("%Y-%m-%d %H:%M UTC"))?;
        if let Some(version) = version {
            write!(f, " v{version}")?;
        }
        if detail.is_empty() { Ok(()) } else { write!(f, ": {detail}") }
    }
}
