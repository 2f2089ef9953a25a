//! Deletes what is too old to keep, and all that is known of one user.

use super::schema::Dialect;
use super::{Store, StoreError, millis, now};
use crate::config::RetentionSettings;
use crate::message::UserId;
use sqlx::Executor;
use std::time::Duration;

const DAY: Duration = Duration::from_hours(24);

/// A removal or a revocation stays, since forgetting it would let the user back in. The audit log
/// keeps what happened and when, but not to whom or under what name.
const FORGETTING: &[&str] = &[
    "DELETE FROM profiles WHERE user_id = $1",
    "DELETE FROM admissions WHERE subject = $1",
    "UPDATE admissions SET admitted_by = 'forgotten' WHERE admitted_by = $1",
    "DELETE FROM grants WHERE subject = $1 AND is_allowed = 1",
    "DELETE FROM shares WHERE viewer = $1",
    "DELETE FROM waiting_drafts WHERE owner = $1",
    "DELETE FROM approvals WHERE owner = $1 OR decided_by = $1",
    "DELETE FROM patterns WHERE owner = $1 OR source IN (SELECT id FROM patterns WHERE owner = $1)",
    "DELETE FROM known_issues WHERE owner = $1",
    "DELETE FROM breakers WHERE owner = $1",
    // On Telegram, a private chat has its user's id.
    "DELETE FROM queue_entries
         WHERE lane IN ($1, $1 || ':refused', REPLACE($1, 'telegram:', 'telegram:chat:'))",
    "UPDATE audit_log SET detail = '' WHERE actor = $1
         OR REPLACE(detail, ',', ' ') || ' ' LIKE '%' || $1 || ' %'
         OR subject IN (SELECT subject FROM audit_log WHERE actor = $1 AND action = 'erase')",
    "UPDATE audit_log SET actor = 'forgotten' WHERE actor = $1",
    "UPDATE audit_log SET subject = 'forgotten' WHERE subject = $1",
];

impl Store {
    /// A workflow's latest version always stays.
    pub async fn prune(&self, kept: RetentionSettings) -> Result<(), StoreError> {
        let versions = "DELETE FROM workflow_versions WHERE number <
             (SELECT MAX(number) FROM workflow_versions AS later
              WHERE later.workflow_id = workflow_versions.workflow_id AND later.saved_at < $1)";
        let audit = "DELETE FROM audit_log WHERE at < $1";
        for (delete, days) in [(versions, kept.version_days), (audit, kept.audit_days)] {
            if days > 0 {
                sqlx::query(delete)
                    .bind(now() - millis(DAY * days))
                    .execute(&mut *self.writer().await?)
                    .await?;
            }
        }
        Ok(())
    }

    /// Their workflows and credentials are not touched: those must leave n8n first.
    pub async fn forget_user(&self, user: UserId) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        for statement in FORGETTING {
            sqlx::query(*statement).bind(user.to_string()).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        if self.database.dialect == Dialect::Sqlite {
            // Deleted rows stay readable in the file until it is rewritten.
            self.writer().await?.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        Ok(())
    }
}
