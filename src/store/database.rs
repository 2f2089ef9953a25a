//! Hands out a connection for one statement, or a transaction.
//!
//! SQLite has one writer, so a turn's writes wait for everyone else's. To keep that wait short,
//! reads have connections of their own, none goes back to the pool, which would ping it after each
//! use, and the log's checkpoints, with their two syncs, run beside the writer.

use super::StoreError;
use super::schema::Dialect;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool, ConnectOptions, Executor, Transaction};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, OwnedMutexGuard};

/// They write fewer than the thousand pages at which SQLite would make the checkpoint itself.
const WRITES_A_CHECKPOINT: u64 = 200;
const READERS: usize = 4;
const CHECKPOINT: &str = "PRAGMA wal_checkpoint(PASSIVE)";

/// Cheap to clone.
#[derive(Clone)]
pub(super) struct Database {
    pool: AnyPool,
    pub(super) dialect: Dialect,
    kept: Arc<Mutex<Kept>>,
    readers: Arc<[Mutex<Spare>; READERS]>,
    checkpointer: Arc<Mutex<Spare>>,
}

/// A further connection to SQLite, which is opened when it is first needed.
type Spare = Option<AnyConnection>;

/// SQLite's writer, which goes back to the pool only for a transaction.
#[derive(Default)]
struct Kept {
    connection: Option<PoolConnection<Any>>,
    writes: u64,
}

/// On SQLite others wait until it is dropped, so never bind it to a name.
pub(super) enum Link<'a> {
    Kept(MappedMutexGuard<'a, AnyConnection>),
    Pooled(PoolConnection<Any>),
}

impl Database {
    pub(super) fn new(pool: AnyPool, dialect: Dialect) -> Self {
        let (kept, readers, checkpointer) = Default::default();
        Self { pool, dialect, kept, readers, checkpointer }
    }

    /// For a statement that changes something.
    pub(super) async fn writer(&self) -> Result<Link<'_>, StoreError> {
        if self.dialect == Dialect::Postgres {
            return Ok(Link::Pooled(self.pool.acquire().await?));
        }
        let mut kept = self.patiently(self.kept.lock()).await?;
        kept.writes += 1;
        if kept.writes % WRITES_A_CHECKPOINT == 0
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

    /// For a statement that changes nothing. It sees every write that has returned.
    pub(super) async fn reader(&self) -> Result<Link<'_>, StoreError> {
        if self.dialect == Dialect::Postgres {
            return self.writer().await;
        }
        let mut spare = match self.readers.iter().find_map(|reader| reader.try_lock().ok()) {
            Some(free) => free,
            None => self.patiently(self.readers[self.next_reader()].lock()).await?,
        };
        let connection = self.opened(spare.take()).await?;
        Ok(Link::Kept(MutexGuard::map(spare, |spare| spare.insert(connection))))
    }

    /// Inside it, use only the transaction.
    pub(super) async fn begin_with(
        &self,
        statement: &'static str,
    ) -> Result<Transaction<'static, Any>, StoreError> {
        let _first_in_line = match self.dialect {
            Dialect::Postgres => None,
            Dialect::Sqlite => {
                let mut kept = self.patiently(self.kept.lock()).await?;
                kept.connection = None;
                Some(kept)
            }
        };
        Ok(self.pool.begin_with(statement).await?)
    }

    fn next_reader(&self) -> usize {
        static WAITS: AtomicUsize = AtomicUsize::new(0);
        WAITS.fetch_add(1, Ordering::Relaxed) % self.readers.len()
    }

    async fn patiently<T>(&self, wait: impl Future<Output = T>) -> Result<T, sqlx::Error> {
        let patience = self.pool.options().get_acquire_timeout();
        tokio::time::timeout(patience, wait).await.map_err(|_| sqlx::Error::PoolTimedOut)
    }

    async fn opened(&self, spare: Spare) -> Result<AnyConnection, sqlx::Error> {
        match spare {
            Some(connection) => Ok(connection),
            None => self.pool.connect_options().connect().await,
        }
    }

    async fn checkpoint(self, mut checkpointer: OwnedMutexGuard<Spare>) {
        let both_passes = async {
            let connection = self.opened(checkpointer.take()).await?;
            checkpointer.insert(connection).execute(CHECKPOINT).await?;
            // The log starts over only after a checkpoint during which nothing was written.
            if let Some(connection) = &mut self.patiently(self.kept.lock()).await?.connection {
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
