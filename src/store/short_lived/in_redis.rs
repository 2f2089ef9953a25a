//! Short-lived values in Redis.

use super::{Backend, Change, Fence};
use crate::store::{StoreError, millis};
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Cmd, FromRedisValue, cmd};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(5);

/// The first key and argument are the fence, or empty. Each other key has a value and a lifetime.
const WRITE: &str = "
    if ARGV[1] ~= '' and redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
    for at = 2, #KEYS do
        local value, millis = ARGV[2 * at - 2], ARGV[2 * at - 1]
        if millis == '0' then redis.call('DEL', KEYS[at])
        else redis.call('SET', KEYS[at], value, 'PX', millis) end
    end
    return 1";

const COUNT: &str = "
    redis.call('SET', KEYS[1], 0, 'NX', 'PX', ARGV[2])
    return redis.call('INCRBY', KEYS[1], ARGV[1])";

pub(super) struct InRedis {
    connection: ConnectionManager,
    prefix: String,
}

impl InRedis {
    pub(super) async fn connect(url: &str, prefix: &str) -> Result<Self, StoreError> {
        let config = ConnectionManagerConfig::new()
            .set_connection_timeout(Some(PATIENCE))
            .set_response_timeout(Some(PATIENCE))
            .set_number_of_retries(1);
        let connection =
            redis::Client::open(url)?.get_connection_manager_with_config(config).await?;
        Ok(Self { connection, prefix: prefix.to_owned() })
    }

    fn key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        let mut connection = self.connection.clone();
        match command.query_async(&mut connection).await {
            // A restart of Redis is noticed only by the next command, which makes it reconnect.
            Err(error) if error.is_connection_dropped() || error.is_connection_refusal() => {
                Ok(command.query_async(&mut connection).await?)
            }
            result => Ok(result?),
        }
    }
}

#[async_trait::async_trait]
impl Backend for InRedis {
    async fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        self.run(cmd("GET").arg(self.key(key))).await
    }

    async fn write(&self, changes: &[Change], fence: Option<&Fence>) -> Result<bool, StoreError> {
        let (lock, holder) = fence.map_or(("", ""), |fence| (&fence.key, &fence.holder));
        let keys: Vec<_> = changes.iter().map(|it| self.key(&it.key)).collect();
        let values: Vec<_> = changes.iter().map(|it| (&it.value, millis(it.ttl))).collect();
        let mut command = cmd("EVAL");
        command.arg(WRITE).arg(1 + keys.len()).arg(self.key(lock)).arg(keys);
        self.run(command.arg(holder).arg(values)).await
    }

    async fn put_new(&self, key: &str, value: &str, ttl: Duration) -> Result<bool, StoreError> {
        self.run(
            cmd("SET").arg(self.key(key)).arg(value).arg("NX").arg("PX").arg(millis(ttl).max(1)),
        )
        .await
    }

    async fn count(&self, key: &str, by: i64, window: Duration) -> Result<i64, StoreError> {
        self.run(
            cmd("EVAL").arg(COUNT).arg(1).arg(self.key(key)).arg(by).arg(millis(window).max(1)),
        )
        .await
    }
}
