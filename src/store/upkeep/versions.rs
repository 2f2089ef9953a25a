//! A workflow's versions after the first.

use crate::message::Chat;
use crate::store::{Store, StoreError, Version, WorkflowRecord, now, time};
use chrono::{DateTime, Utc};
use serde::Serialize;

/// How a version came about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VersionNote {
    pub number: u32,
    pub saved_at: DateTime<Utc>,
    pub origin: Origin,
    /// What was asked for, if it is an edit.
    pub request: String,
    pub undo_to: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    First,
    Edit,
    /// Someone made it in n8n's editor, and we kept it before we changed it.
    Editor,
    Undo,
}

pub struct NewVersion<'a> {
    pub version: &'a Version,
    pub origin: Origin,
    pub request: &'a str,
    pub undo_to: Option<u32>,
    /// A token that this version is the first to use, and its chat.
    pub delivery: Option<(&'a str, Chat)>,
}

impl Store {
    /// The latest first.
    pub async fn version_notes(
        &self,
        record: &WorkflowRecord,
    ) -> Result<Vec<VersionNote>, StoreError> {
        let select = sqlx::query_as(
            "SELECT number, saved_at, origin, request, undo_to FROM workflow_versions
             WHERE workflow_id = $1 ORDER BY number DESC",
        );
        let rows: Vec<(i64, i64, String, String, i64)> =
            select.bind(&record.id).fetch_all(&mut *self.reader().await?).await?;
        let notes = rows.into_iter().map(|(number, at, origin, request, undo_to)| VersionNote {
            number: number as u32,
            saved_at: time(at),
            origin: Origin::named(&origin),
            request,
            undo_to: (undo_to > 0).then_some(undo_to as u32),
        });
        Ok(notes.collect())
    }

    pub async fn version(
        &self,
        record: &WorkflowRecord,
        number: u32,
    ) -> Result<Option<Version>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT sealed FROM workflow_versions WHERE workflow_id = $1 AND number = $2",
        );
        let select = select.bind(&record.id).bind(i64::from(number));
        let sealed: Option<String> = select.fetch_optional(&mut *self.reader().await?).await?;
        sealed.map(|sealed| self.sealer.open(&record.id, &sealed)).transpose()
    }

    /// The caller holds the workflow's lock. The record takes the version's name.
    pub async fn add_version(
        &self,
        record: &WorkflowRecord,
        new: NewVersion<'_>,
    ) -> Result<u32, StoreError> {
        let mut transaction = self.begin().await?;
        let select = sqlx::query_scalar(
            "SELECT COALESCE(MAX(number), 0) + 1 FROM workflow_versions WHERE workflow_id = $1",
        );
        let number: i64 = select.bind(&record.id).fetch_one(&mut *transaction).await?;
        sqlx::query(
            "INSERT INTO workflow_versions
                 (workflow_id, number, sealed, saved_at, origin, request, undo_to)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(&record.id)
        .bind(number)
        .bind(self.sealer.seal(&record.id, new.version)?)
        .bind(now())
        .bind(new.origin.name())
        .bind(new.request)
        .bind(i64::from(new.undo_to.unwrap_or_default()))
        .execute(&mut *transaction)
        .await?;
        let update = sqlx::query("UPDATE workflows SET name = $1, updated_at = $2 WHERE id = $3");
        let name = new.version.secrets.scrub(&new.version.workflow.name);
        update.bind(name).bind(now()).bind(&record.id).execute(&mut *transaction).await?;
        if let Some(delivery) = new.delivery {
            self.add_delivery_token(&mut transaction, &record.id, delivery).await?;
        }
        transaction.commit().await?;
        Ok(number as u32)
    }

    pub async fn replace_version(
        &self,
        record: &WorkflowRecord,
        number: u32,
        version: &Version,
    ) -> Result<(), StoreError> {
        let update = sqlx::query(
            "UPDATE workflow_versions SET sealed = $1 WHERE workflow_id = $2 AND number = $3",
        );
        let update = update.bind(self.sealer.seal(&record.id, version)?).bind(&record.id);
        update.bind(i64::from(number)).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// The chat that a workflow has posted to, if there has been just one.
    pub async fn delivery_chat(&self, record: &WorkflowRecord) -> Result<Option<Chat>, StoreError> {
        let select = sqlx::query_scalar("SELECT chat FROM delivery_tokens WHERE workflow_id = $1");
        let sealed: Vec<String> =
            select.bind(&record.id).fetch_all(&mut *self.reader().await?).await?;
        let chats = sealed.iter().map(|chat| self.sealer.open(&record.id, chat));
        let mut chats: Vec<Chat> = chats.collect::<Result<_, _>>()?;
        chats.dedup();
        Ok(chats.pop().filter(|_| chats.is_empty()))
    }
}

impl Origin {
    fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Edit => "edit",
            Self::Editor => "editor",
            Self::Undo => "undo",
        }
    }

    fn named(name: &str) -> Self {
        let later = [Self::Edit, Self::Editor, Self::Undo];
        later.into_iter().find(|origin| origin.name() == name).unwrap_or(Self::First)
    }
}
