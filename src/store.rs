//! State that outlives a turn.
//!
//! Records live in SQLite or PostgreSQL. Short-lived values and locks live there too, unless Redis
//! is configured. Whatever may hold a secret is sealed before it is written.

mod database;
mod error;
mod frames;
mod lock;
pub mod memory;
mod people;
mod queue;
mod retention;
mod schema;
mod seal;
mod short_lived;
pub mod teams;
pub mod upkeep;
mod workflows;

pub use error::StoreError;
pub use lock::Lock;
pub use queue::{Entry, Pushed, Queue};
pub use short_lived::Change;
pub use workflows::{DeliveryTarget, Intent, State, Version, WorkflowRecord};

use crate::config::Settings;
use crate::message::UserId;
use chrono::{DateTime, Utc};
use database::{Database, Link};
use seal::Sealer;
use sqlx::{Any, Transaction};
use std::sync::Arc;

/// Cheap to clone.
#[derive(Clone)]
pub struct Store {
    database: Database,
    sealer: Arc<Sealer>,
    short_lived: Arc<dyn short_lived::Backend>,
}

impl Store {
    /// Connects, and brings the tables up to date. A database that is refused is left untouched.
    pub async fn open(settings: &Settings) -> Result<Self, StoreError> {
        crate::http::install_tls();
        let (pool, dialect) = schema::connect(settings).await?;
        let sealer = Arc::new(schema::prepare(&pool, dialect, settings).await?);
        let database = Database::new(pool, dialect);
        let short_lived = short_lived::connect(settings, &database).await?;
        Ok(Self { database, sealer, short_lived })
    }

    /// Whether the database, and Redis if it is used, answer.
    pub async fn health(&self) -> Result<(), StoreError> {
        sqlx::query("SELECT 1").execute(&mut *self.writer().await?).await?;
        self.short_lived.get("health").await.map(drop)
    }

    /// Deletes what has expired. Expired rows are never read, so this only frees their space.
    pub async fn sweep(&self) -> Result<(), StoreError> {
        short_lived::sweep(&self.database).await?;
        queue::sweep(self).await
    }

    async fn writer(&self) -> Result<Link<'_>, StoreError> {
        self.database.writer().await
    }

    async fn reader(&self) -> Result<Link<'_>, StoreError> {
        self.database.reader().await
    }

    async fn begin(&self) -> Result<Transaction<'static, Any>, StoreError> {
        self.database.begin_with(self.database.dialect.begin()).await
    }
}

/// Times are stored as milliseconds since 1970, which both databases read alike.
fn now() -> i64 {
    Utc::now().timestamp_millis()
}

fn time(millis: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}

fn millis(duration: std::time::Duration) -> i64 {
    duration.as_millis().min(i64::MAX as u128 / 2) as i64
}

fn user(text: &str) -> Result<UserId, StoreError> {
    text.parse().map_err(StoreError::Unreadable)
}
