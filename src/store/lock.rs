//! Locks that hold across processes, and that a dead process soon gives up.

mod succession;

use super::short_lived::{Change, Fence};
use super::{Store, StoreError};
use serde::Serialize;
use std::path::Path;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout_at};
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
        let fence = Fence { key: format!("lock:{name}"), holder: succession::new_holder() };
        let put = || self.short_lived.put_new(&fence.key, &fence.holder, LEASE);
        if !(put().await? || self.free_if_dead(&fence.key).await? && put().await?) {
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

    async fn free_if_dead(&self, key: &str) -> Result<bool, StoreError> {
        if !succession::has_predecessors() {
            return Ok(false);
        }
        match self.short_lived.get(key).await?.filter(|holder| succession::is_dead(holder)) {
            Some(holder) => {
                let fence = Fence { key: key.into(), holder };
                self.short_lived.write(&[Change::delete(key)], Some(&fence)).await
            }
            None => Ok(false),
        }
    }
}

impl Lock {
    /// From now on, this process need not wait for the locks of daemons that died in the same folder.
    pub fn inherit(data_dir: &Path) -> Result<(), StoreError> {
        succession::take_seat(data_dir)
    }

    /// As [`Store::put`], but only if the lock is still ours at the moment of the write.
    pub async fn put(
        &self,
        key: &str,
        value: &impl Serialize,
        ttl: Duration,
    ) -> Result<(), StoreError> {
        self.write(&[self.store.change(key, value, ttl)?]).await
    }

    pub async fn delete(&self, key: &str) -> Result<(), StoreError> {
        self.write(&[Change::delete(key)]).await
    }

    /// Makes all of the changes or none. There must be at least one, and at most one for a key.
    pub async fn write(&self, changes: &[Change]) -> Result<(), StoreError> {
        still_held(self.store.short_lived.write(changes, Some(&self.fence)).await?)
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
    let attempt = async || {
        sleep(RENEW_EVERY).await;
        extend(&store, &fence).await
    };
    loop {
        match timeout_at(renewed + LEASE, attempt()).await {
            Ok(Ok(true)) => renewed = Instant::now(),
            Ok(Err(error)) => tracing::debug!(lock = fence.key, %error, "could not renew a lock"),
            Ok(Ok(false)) | Err(_) => return ended.cancel(),
        }
    }
}

async fn extend(store: &Store, fence: &Fence) -> Result<bool, StoreError> {
    let renewed = Change::put(&fence.key, fence.holder.clone(), LEASE);
    store.short_lived.write(&[renewed], Some(fence)).await
}

async fn give_up(store: &Store, fence: &Fence) {
    if let Err(error) = store.short_lived.write(&[Change::delete(&fence.key)], Some(fence)).await {
        tracing::debug!(lock = fence.key, %error, "a lock is left to expire");
    }
}

fn still_held(held: bool) -> Result<(), StoreError> {
    if held { Ok(()) } else { Err(StoreError::LockLost) }
}
