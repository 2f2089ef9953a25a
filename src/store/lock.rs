//! Locks that hold across processes, and that a dead process soon gives up.

use super::short_lived::Fence;
use super::{Store, StoreError};
use serde::Serialize;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

const LEASE: Duration = Duration::from_secs(15);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Renews itself for as long as it is held.
pub struct Lock {
    store: Store,
    fence: Fence,
    /// Cancelled once the lock is no longer ours.
    ended: CancellationToken,
    renewal: JoinHandle<()>,
}

impl Store {
    pub async fn try_lock(&self, name: &str) -> Result<Option<Lock>, StoreError> {
        let fence = Fence { key: format!("lock:{name}"), holder: uuid::Uuid::new_v4().to_string() };
        if !self.short_lived.put_new(&fence.key, &fence.holder, LEASE).await? {
            return Ok(None);
        }
        let ended = CancellationToken::new();
        let renewal = tokio::spawn(renew(self.clone(), fence.clone(), ended.clone()));
        Ok(Some(Lock { store: self.clone(), fence, ended, renewal }))
    }

    /// Waits for the lock, and gives [`StoreError::Busy`] when `patience` runs out.
    pub async fn lock(&self, name: &str, patience: Duration) -> Result<Lock, StoreError> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(2);
        loop {
            if let Some(lock) = self.try_lock(name).await? {
                return Ok(lock);
            }
            if started.elapsed() >= patience {
                return Err(StoreError::Busy);
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

impl Lock {
    /// As [`Store::put`], but only if the lock is still ours at the moment of the write.
    pub async fn put(
        &self,
        key: &str,
        value: &impl Serialize,
        ttl: Duration,
    ) -> Result<(), StoreError> {
        let sealed = self.store.sealer.seal(key, value)?;
        still_held(self.store.short_lived.put(key, &sealed, ttl, Some(&self.fence)).await?)
    }

    pub async fn delete(&self, key: &str) -> Result<(), StoreError> {
        still_held(self.store.short_lived.delete(key, Some(&self.fence)).await?)
    }

    /// Makes sure of the lock for a whole lease more. Call it before an effect outside the store.
    pub async fn check(&self) -> Result<(), StoreError> {
        still_held(extend(&self.store, &self.fence).await?)
    }

    /// Completes if the lock is lost.
    pub async fn lost(&self) {
        self.ended.cancelled().await;
    }

    /// Dropping also releases the lock, but in the background.
    pub async fn release(self) {
        self.renewal.abort();
        give_up(&self.store, &self.fence).await;
        self.ended.cancel();
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.renewal.abort();
        if let (false, Ok(runtime)) =
            (self.ended.is_cancelled(), tokio::runtime::Handle::try_current())
        {
            let (store, fence) = (self.store.clone(), self.fence.clone());
            runtime.spawn(async move { give_up(&store, &fence).await });
        }
    }
}

async fn renew(store: Store, fence: Fence, ended: CancellationToken) {
    let mut renewed = Instant::now();
    loop {
        sleep(RENEW_EVERY).await;
        match extend(&store, &fence).await {
            Ok(true) => renewed = Instant::now(),
            Err(error) if renewed.elapsed() + RENEW_EVERY < LEASE => {
                tracing::debug!(lock = fence.key, %error, "could not renew a lock");
            }
            Ok(false) | Err(_) => return ended.cancel(),
        }
    }
}

async fn extend(store: &Store, fence: &Fence) -> Result<bool, StoreError> {
    store.short_lived.put(&fence.key, &fence.holder, LEASE, Some(fence)).await
}

async fn give_up(store: &Store, fence: &Fence) {
    if let Err(error) = store.short_lived.delete(&fence.key, Some(fence)).await {
        tracing::debug!(lock = fence.key, %error, "a lock is left to expire");
    }
}

fn still_held(held: bool) -> Result<(), StoreError> {
    if held { Ok(()) } else { Err(StoreError::LockLost) }
}
