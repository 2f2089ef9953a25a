//! Hands out a connection for one statement, or a transaction.
//!
//! SQLite has one connection, so a turn's statements wait for everyone else's. Two things would
//! more than double that wait: the pool pings a connection after each use, and SQLite checkpoints
//! its log, with two syncs, inside whichever write fills it.

use super::StoreError;
use super::schema::Dialect;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool, ConnectOptions, Executor, Transaction};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, OwnedMutexGuard};

/// They write fewer than the thousand pages at which SQLite would make the checkpoint itself.
const STATEMENTS_A_CHECKPOINT: u64 = 500;
const CHECKPOINT: &str = "PRAGMA wal_checkpoint(PASSIVE)";

/// Cheap to clone.
#[derive(Clone)]
pub(super) struct Database {
    pool: AnyPool,
    dialect: Dialect,
    kept: Arc<Mutex<Kept>>,
    /// A second connection to SQLite, which is locked while it is at work.
    checkpointer: Arc<Mutex<Option<AnyConnection>>>,
}

/// SQLite's connection, which goes back to the pool only for a transaction.
#[derive(Default)]
struct Kept {
    connection: Option<PoolConnection<Any>>,
    statements: u64,
}

/// On SQLite nobody else gets one until it is dropped, so never bind it to a name.
pub(super) enum Link<'a> {
    Kept(MappedMutexGuard<'a, AnyConnection>),
    Pooled(PoolConnection<Any>),
}

impl Database {
    pub(super) fn new(pool: AnyPool, dialect: Dialect) -> Self {
        Self { pool, dialect, kept: Arc::default(), checkpointer: Arc::default() }
    }

    pub(super) async fn link(&self) -> Result<Link<'_>, StoreError> {
        if self.dialect == Dialect::Postgres {
            return Ok(Link::Pooled(self.pool.acquire().await?));
        }
        let mut kept = self.kept().await?;
        kept.statements += 1;
        if kept.statements % STATEMENTS_A_CHECKPOINT == 0
            && let Ok(checkpointer) = Arc::clone(&self.checkpointer).try_lock_owned()
        {
            tokio::spawn(self.clone().checkpoint(checkpointer));
        }
        let connection = match kept.connection.take() {
            Some(connection) => connection,
            None => self.pool.acquire().await?,
        };
        Ok(Link::Kept(MutexGuard::map(kept, |kept| &mut **kept.connection.insert(connection))))
    }

    /// Inside it, use only the transaction.
    pub(super) async fn begin_with(
        &self,
        statement: &'static str,
    ) -> Result<Transaction<'static, Any>, StoreError> {
        let _first_in_line = match self.dialect {
            Dialect::Postgres => None,
            Dialect::Sqlite => {
                let mut kept = self.kept().await?;
                kept.connection = None;
                Some(kept)
            }
        };
        Ok(self.pool.begin_with(statement).await?)
    }

    async fn kept(&self) -> Result<MutexGuard<'_, Kept>, sqlx::Error> {
        let patience = self.pool.options().get_acquire_timeout();
        let kept = tokio::time::timeout(patience, self.kept.lock()).await;
        kept.map_err(|_| sqlx::Error::PoolTimedOut)
    }

    async fn checkpoint(self, mut checkpointer: OwnedMutexGuard<Option<AnyConnection>>) {
        let both_passes = async {
            let connection = match checkpointer.take() {
                Some(connection) => connection,
                None => self.pool.connect_options().connect().await?,
            };
            checkpointer.insert(connection).execute(CHECKPOINT).await?;
            // The log starts over only after a checkpoint during which nothing was written.
            if let Some(connection) = &mut self.kept().await?.connection {
                connection.execute(CHECKPOINT).await?;
            }
            Ok::<_, sqlx::Error>(())
        };
        if let Err(error) = both_passes.await {
            tracing::debug!(%error, "a checkpoint is left to SQLite");
        }
    }
}

impl Drop for Kept {
    /// Going back to the pool would need a runtime, which may be gone by now.
    fn drop(&mut self) {
        drop(self.connection.take().map(PoolConnection::detach));
    }
}

impl Deref for Link<'_> {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        match self {
            Self::Kept(connection) => connection,
            Self::Pooled(connection) => connection,
        }
    }
}

impl DerefMut for Link<'_> {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        match self {
            Self::Kept(connection) => connection,
            Self::Pooled(connection) => connection,
        }
    }
}
