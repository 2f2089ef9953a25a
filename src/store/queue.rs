//! The inbox and the outbox: entries that survive a crash, in order within each lane.

use super::{Change, Store, StoreError, millis, now};
use serde::Serialize;
use serde::de::DeserializeOwned;

use std::time::Duration;

/// Longer than either platform keeps redelivering.
const IDS_KEPT: Duration = Duration::from_hours(2 * 24);
/// A finished row still refuses its id, in case a crash came before the id was noted as seen.
const DONE_KEPT: Duration = Duration::from_hours(1);

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    store: &'a Store,
    name: &'static str,
    lane_capacity: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry<T> {
    pub seq: i64,
    /// How often it has been claimed.
    pub attempts: u32,
    pub item: T,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pushed {
    Added,
    Duplicate,
    /// The lane holds all that it may, and the item was not added.
    Full,
}

impl Store {
    /// Accepted messages that are not yet answered.
    pub fn inbox(&self) -> Queue<'_> {
        Queue { store: self, name: "inbox", lane_capacity: 100 }
    }

    /// Messages that are not yet sent.
    pub fn outbox(&self) -> Queue<'_> {
        Queue { store: self, name: "outbox", lane_capacity: 1000 }
    }
}

impl Queue<'_> {
    /// An item with an `id` is added only once, even after it is done.
    pub async fn push(
        self,
        lane: &str,
        id: Option<&str>,
        item: &impl Serialize,
    ) -> Result<Pushed, StoreError> {
        let Store { sealer, short_lived, .. } = self.store;
        let seen = id.map(|id| format!("seen:{}:{id}", self.name));
        if let Some(seen) = &seen
            && short_lived.get(seen).await?.is_some()
        {
            return Ok(Pushed::Duplicate);
        }

        let insert = sqlx::query(
            "INSERT INTO queue_entries (queue, lane, id, payload, due_at) SELECT $1, $2, $3, $4, 0
             WHERE $5 > (SELECT COUNT(*) FROM queue_entries
                 WHERE queue = $1 AND lane = $2 AND payload IS NOT NULL)
             ON CONFLICT (queue, id) DO NOTHING",
        );
        let id = id.map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
        let insert = insert.bind(self.name).bind(lane).bind(id).bind(sealer.seal(lane, item)?);
        let insert = insert.bind(self.lane_capacity);
        let added = insert.execute(&mut *self.store.writer().await?).await?.rows_affected() > 0;
        if !added && self.waiting(lane).await? >= self.lane_capacity {
            return Ok(Pushed::Full);
        }
        if let Some(seen) = &seen {
            short_lived.write(&[Change::put(seen, "1".into(), IDS_KEPT)], None).await?;
        }
        Ok(if added { Pushed::Added } else { Pushed::Duplicate })
    }

    /// The lane's oldest entry, if it is due. Later ones wait behind it.
    pub async fn peek<T: DeserializeOwned>(
        self,
        lane: &str,
    ) -> Result<Option<Entry<T>>, StoreError> {
        loop {
            let select = sqlx::query_as(
                "SELECT seq, attempts, due_at, payload FROM queue_entries
                 WHERE queue = $1 AND lane = $2 AND payload IS NOT NULL ORDER BY seq LIMIT 1",
            );
            let head: Option<(i64, i64, i64, String)> = select
                .bind(self.name)
                .bind(lane)
                .fetch_optional(&mut *self.store.reader().await?)
                .await?;
            let Some((seq, attempts, _, payload)) = head.filter(|head| head.2 <= now()) else {
                return Ok(None);
            };
            match self.store.sealer.open(lane, &payload) {
                Ok(item) => return Ok(Some(Entry { seq, attempts: attempts as u32, item })),
                Err(error) => {
                    tracing::error!(queue = self.name, lane, %error, "dropping an entry");
                    self.done(seq).await?;
                }
            }
        }
    }

    /// As [`Self::peek`], and nobody else gets the entry until `lease` is over.
    pub async fn claim<T: DeserializeOwned>(
        self,
        lane: &str,
        lease: Duration,
    ) -> Result<Option<Entry<T>>, StoreError> {
        let Some(entry) = self.peek::<T>(lane).await? else { return Ok(None) };
        let update = sqlx::query(
            "UPDATE queue_entries SET attempts = attempts + 1, due_at = $1
             WHERE seq = $2 AND attempts = $3 AND payload IS NOT NULL",
        );
        let update =
            update.bind(now() + millis(lease)).bind(entry.seq).bind(i64::from(entry.attempts));
        let won = update.execute(&mut *self.store.writer().await?).await?.rows_affected() > 0;
        Ok(won.then_some(Entry { attempts: entry.attempts + 1, ..entry }))
    }

    /// The lanes starting with `prefix` whose oldest entry is due, the longest waiting first.
    pub async fn lanes(self, prefix: &str) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT lane FROM queue_entries WHERE due_at <= $2 AND seq IN
                 (SELECT MIN(seq) FROM queue_entries
                  WHERE queue = $1 AND payload IS NOT NULL GROUP BY lane)
             ORDER BY seq",
        );
        let mut lanes: Vec<String> =
            select.bind(self.name).bind(now()).fetch_all(&mut *self.store.reader().await?).await?;
        lanes.retain(|lane| lane.starts_with(prefix));
        Ok(lanes)
    }

    pub async fn waiting(self, lane: &str) -> Result<i64, StoreError> {
        let count = sqlx::query_scalar(
            "SELECT COUNT(*) FROM queue_entries WHERE queue = $1 AND lane = $2 AND payload IS NOT NULL",
        );
        Ok(count.bind(self.name).bind(lane).fetch_one(&mut *self.store.reader().await?).await?)
    }

    /// How many entries wait in all lanes.
    pub async fn total(self) -> Result<i64, StoreError> {
        let count = sqlx::query_scalar(
            "SELECT COUNT(*) FROM queue_entries WHERE queue = $1 AND payload IS NOT NULL",
        );
        Ok(count.bind(self.name).fetch_one(&mut *self.store.reader().await?).await?)
    }

    /// All that waits in a lane, the oldest first.
    pub async fn items<T: DeserializeOwned>(self, lane: &str) -> Result<Vec<T>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT payload FROM queue_entries
             WHERE queue = $1 AND lane = $2 AND payload IS NOT NULL ORDER BY seq",
        );
        let sealed: Vec<String> =
            select.bind(self.name).bind(lane).fetch_all(&mut *self.store.reader().await?).await?;
        sealed.iter().map(|payload| self.store.sealer.open(lane, payload)).collect()
    }

    pub async fn done(self, seq: i64) -> Result<(), StoreError> {
        let update =
            sqlx::query("UPDATE queue_entries SET payload = NULL, due_at = $1 WHERE seq = $2");
        update.bind(now()).bind(seq).execute(&mut *self.store.writer().await?).await?;
        Ok(())
    }

    pub async fn postpone(self, seq: i64, delay: Duration) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE queue_entries SET due_at = $1 WHERE seq = $2");
        update
            .bind(now() + millis(delay))
            .bind(seq)
            .execute(&mut *self.store.writer().await?)
            .await?;
        Ok(())
    }
}

/// It stops at the first row that is still kept, so as not to read an hour's messages each time.
pub(super) async fn sweep(store: &Store) -> Result<(), StoreError> {
    let delete = sqlx::query(
        "DELETE FROM queue_entries WHERE payload IS NULL AND seq < COALESCE(
             (SELECT seq FROM queue_entries WHERE payload IS NULL AND due_at >= $1
              ORDER BY seq LIMIT 1), $2) AND due_at < $1",
    );
    let delete = delete.bind(now() - millis(DONE_KEPT)).bind(i64::MAX);
    delete.execute(&mut *store.writer().await?).await?;
    Ok(())
}
