//! Values that expire: drafts, seen ids and counters.

mod in_redis;
mod in_sql;

pub(super) use in_sql::sweep;

use super::{Database, Store, StoreError};
use crate::config::Settings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::time::Duration;

/// A write that is to happen only while `key` still holds `holder`.
#[derive(Clone)]
pub(super) struct Fence {
    pub key: String,
    pub holder: String,
}

/// A key's next value, or its end.
pub struct Change {
    key: String,
    value: String,
    /// Zero deletes the key.
    ttl: Duration,
}

impl Change {
    pub(super) fn put(key: &str, value: String, ttl: Duration) -> Self {
        Self { key: key.into(), value, ttl }
    }

    pub fn delete(key: &str) -> Self {
        Self::put(key, String::new(), Duration::ZERO)
    }
}

/// Each operation is atomic. Those that return a flag say whether they went ahead.
#[async_trait::async_trait]
pub(super) trait Backend: Send + Sync {
    async fn get(&self, key: &str) -> Result<Option<String>, StoreError>;
    async fn write(&self, changes: &[Change], fence: Option<&Fence>) -> Result<bool, StoreError>;
    async fn put_new(&self, key: &str, value: &str, ttl: Duration) -> Result<bool, StoreError>;
    async fn count(&self, key: &str, by: i64, window: Duration) -> Result<i64, StoreError>;
}

pub(super) async fn connect(
    settings: &Settings,
    database: &Database,
) -> Result<Arc<dyn Backend>, StoreError> {
    Ok(match &settings.redis_url {
        Some(url) => {
            Arc::new(in_redis::InRedis::connect(url.expose(), &settings.redis_prefix).await?)
        }
        None => Arc::new(in_sql::InSql(database.clone())),
    })
}

impl Store {
    /// A value that can no longer be read counts as expired, so that it blocks nobody.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, StoreError> {
        let Some(sealed) = self.short_lived.get(key).await? else { return Ok(None) };
        let value = self.sealer.open(key, &sealed);
        Ok(value.inspect_err(|error| tracing::warn!(key, %error, "ignoring a stored value")).ok())
    }

    pub async fn put(
        &self,
        key: &str,
        value: &impl Serialize,
        ttl: Duration,
    ) -> Result<(), StoreError> {
        self.short_lived.write(&[self.change(key, value, ttl)?], None).await.map(drop)
    }

    /// A value for [`Lock::write`](super::Lock::write).
    pub fn change(
        &self,
        key: &str,
        value: &impl Serialize,
        ttl: Duration,
    ) -> Result<Change, StoreError> {
        Ok(Change::put(key, self.sealer.seal(key, value)?, ttl))
    }

    pub async fn delete(&self, key: &str) -> Result<(), StoreError> {
        self.short_lived.write(&[Change::delete(key)], None).await.map(drop)
    }

    /// True for exactly one caller within `ttl`.
    pub async fn first_sight(&self, key: &str, ttl: Duration) -> Result<bool, StoreError> {
        self.short_lived.put_new(key, "1", ttl).await
    }

    /// Adds to a counter and gives its total. It starts again `window` after its first use.
    pub async fn count(&self, key: &str, by: i64, window: Duration) -> Result<i64, StoreError> {
        self.short_lived.count(key, by, window).await
    }
}
