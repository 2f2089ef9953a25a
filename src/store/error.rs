//! Why the store failed, in words that say what to do.

use crate::redact::excerpt;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    #[error("DATABASE_URL must start with postgres:// or sqlite:")]
    UnknownDatabase,
    #[error("the database cannot be used: {0}")]
    Database(String),
    #[error(
        "the database is damaged ({0}); restore it from a backup, or move it away to start afresh"
    )]
    Damaged(String),
    #[error("the database's disk is full; free some space and try again")]
    DiskFull,
    #[error("the database was written by a newer Flowright (it has `{0}`); upgrade this one")]
    TooNew(String),
    #[error("the database was sealed under another key than the one in {0}; put that key back")]
    WrongKey(String),
    #[error(
        "the database is sealed, but its key is gone: put {} back, or set FLOWRIGHT_SECRET_KEY",
        .0.display()
    )]
    LostKey(PathBuf),
    #[error("the key in {0} is too short: use at least 16 random characters")]
    WeakKey(String),
    #[error("a stored value cannot be read: {0}")]
    Unreadable(String),
    #[error("Redis cannot be used: {0}")]
    Redis(String),
    #[error("other work on the same thing is still under way; try again shortly")]
    Busy,
    #[error("this work took so long that another process took it over")]
    LockLost,
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        if matches!(error, sqlx::Error::PoolTimedOut) {
            return Self::Database("it does not answer".into());
        }
        let Some(reply) = error.as_database_error() else {
            return Self::Database(excerpt(&error.to_string()));
        };
        let message = excerpt(reply.message());
        // SQLite's codes are short, and PostgreSQL's have five characters.
        match reply.code().as_deref() {
            Some("11" | "26" | "267" | "523" | "779" | "XX001" | "XX002") => Self::Damaged(message),
            Some("13" | "4874" | "53100") => Self::DiskFull,
            _ => Self::Database(message),
        }
    }
}

impl From<redis::RedisError> for StoreError {
    fn from(error: redis::RedisError) -> Self {
        Self::Redis(excerpt(&error.to_string()))
    }
}

impl StoreError {
    pub(super) fn file(path: &std::path::Path, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }
}
