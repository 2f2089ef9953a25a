//! Short-lived values in Redis.

use super::{Backend, Fence};
use crate::store::{StoreError, millis};
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Cmd, FromRedisValue, cmd};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(5);

/// Runs a command on the second key if the first still names its holder.
const FENCED: &str = "
    if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
    redis.call(ARGV[2], KEYS[2], unpack(ARGV, 3))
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

    /// The start of a write, to which the caller adds the arguments that follow the key.
    fn write(&self, verb: &str, key: &str, fence: Option<&Fence>) -> Cmd {
        let mut command = cmd(if fence.is_some() { "EVAL" } else { verb });
        match fence {
            Some(Fence { key: lock, holder }) => command
                .arg(FENCED)
                .arg(2)
                .arg(self.key(lock))
                .arg(self.key(key))
                .arg(holder)
                .arg(verb),
            None => command.arg(self.key(key)),
        };
        command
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

    async fn put(
        &self,
        key: &str,
        value: &str,
        ttl: Duration,
        fence: Option<&Fence>,
    ) -> Result<bool, StoreError> {
        self.run(self.write("SET", key, fence).arg(value).arg("PX").arg(millis(ttl).max(1))).await
    }

    async fn put_new(&self, key: &str, value: &str, ttl: Duration) -> Result<bool, StoreError> {
        self.run(
            self.write("SET", key, None).arg(value).arg("NX").arg("PX").arg(millis(ttl).max(1)),
        )
        .await
    }

    async fn delete(&self, key: &str, fence: Option<&Fence>) -> Result<bool, StoreError> {
        self.run(&self.write("DEL", key, fence)).await
    }

    async fn count(&self, key: &str, by: i64, window: Duration) -> Result<i64, StoreError> {
        self.run(
            cmd("EVAL").arg(COUNT).arg(1).arg(self.key(key)).arg(by).arg(millis(window).max(1)),
        )
        .await
    }
}
