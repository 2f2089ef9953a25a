//! Drafts that wait for a credential or an approval, and the requests for approval.

use crate::message::UserId;
use crate::store::{Store, StoreError, now, user};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub const WAITING_DAYS: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Open,
    Approved(UserId),
    Refused(UserId),
}

impl Store {
    /// Keeping it again starts its days anew, and its owner will be told again.
    pub async fn keep_waiting(
        &self,
        owner: UserId,
        revision: &str,
        draft: &impl Serialize,
    ) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO waiting_drafts (owner, revision, sealed, is_released, expires_at)
             VALUES ($1, $2, $3, 0, $4) ON CONFLICT (owner, revision) DO UPDATE
             SET sealed = excluded.sealed, is_released = 0, expires_at = excluded.expires_at",
        );
        let sealed = self.sealer.seal(&owner.to_string(), draft)?;
        let upsert = upsert.bind(owner.to_string()).bind(revision).bind(sealed);
        upsert.bind(expiry()).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// The latest first, each with whether it has what it waited for.
    pub async fn waiting_drafts<T: DeserializeOwned>(
        &self,
        owner: UserId,
    ) -> Result<Vec<(T, bool)>, StoreError> {
        let select = sqlx::query_as(
            "SELECT sealed, is_released FROM waiting_drafts
             WHERE owner = $1 AND expires_at > $2 ORDER BY expires_at DESC",
        );
        let owner = owner.to_string();
        let rows: Vec<(String, i64)> =
            select.bind(&owner).bind(now()).fetch_all(&mut *self.reader().await?).await?;
        let open = |(sealed, is_released): (String, i64)| {
            Ok((self.sealer.open(&owner, &sealed)?, is_released != 0))
        };
        rows.into_iter().map(open).collect()
    }

    /// Those with a draft that still lacks something.
    pub async fn waiting_owners(&self) -> Result<Vec<UserId>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT DISTINCT owner FROM waiting_drafts WHERE is_released = 0 AND expires_at > $1",
        );
        let owners: Vec<String> = select.bind(now()).fetch_all(&mut *self.reader().await?).await?;
        owners.iter().map(|owner| user(owner)).collect()
    }

    /// True for exactly one caller, who is to tell the owner.
    pub async fn release_waiting(&self, owner: UserId, revision: &str) -> Result<bool, StoreError> {
        let update = sqlx::query(
            "UPDATE waiting_drafts SET is_released = 1
             WHERE owner = $1 AND revision = $2 AND is_released = 0",
        );
        let update = update.bind(owner.to_string()).bind(revision);
        Ok(update.execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    pub async fn drop_waiting(&self, owner: UserId, revision: &str) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM waiting_drafts WHERE owner = $1 AND revision = $2");
        delete.bind(owner.to_string()).bind(revision).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    /// Whether the request is new.
    pub async fn file_approval(
        &self,
        id: &str,
        owner: UserId,
        request: &impl Serialize,
    ) -> Result<bool, StoreError> {
        self.sweep_waiting().await?;
        let insert = sqlx::query(
            "INSERT INTO approvals (id, owner, sealed, verdict, decided_by, expires_at)
             VALUES ($1, $2, $3, 'open', '', $4) ON CONFLICT (id) DO NOTHING",
        );
        let insert = insert.bind(id).bind(owner.to_string()).bind(self.sealer.seal(id, request)?);
        Ok(insert.bind(expiry()).execute(&mut *self.writer().await?).await?.rows_affected() > 0)
    }

    pub async fn verdict(&self, id: &str) -> Result<Option<Verdict>, StoreError> {
        let select = sqlx::query_as(
            "SELECT verdict, decided_by FROM approvals WHERE id = $1 AND expires_at > $2",
        );
        let row: Option<(String, String)> =
            select.bind(id).bind(now()).fetch_optional(&mut *self.reader().await?).await?;
        let verdict = |(verdict, by): (String, String)| match verdict.as_str() {
            "open" => Ok(Verdict::Open),
            "approved" => user(&by).map(Verdict::Approved),
            _ => user(&by).map(Verdict::Refused),
        };
        row.map(verdict).transpose()
    }

    /// The oldest first.
    pub async fn open_approvals<T: DeserializeOwned>(&self) -> Result<Vec<T>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, sealed FROM approvals WHERE verdict = 'open' AND expires_at > $1
             ORDER BY expires_at",
        );
        let rows: Vec<(String, String)> =
            select.bind(now()).fetch_all(&mut *self.reader().await?).await?;
        rows.iter().map(|(id, sealed)| self.sealer.open(id, sealed)).collect()
    }

    /// Gives the request if it was still open: the first admin to answer decides.
    pub async fn decide<T: DeserializeOwned>(
        &self,
        id: &str,
        by: UserId,
        approves: bool,
    ) -> Result<Option<T>, StoreError> {
        let update = sqlx::query_scalar(
            "UPDATE approvals SET verdict = $1, decided_by = $2, expires_at = $3
             WHERE id = $4 AND verdict = 'open' AND expires_at > $5 RETURNING sealed",
        );
        let update = update.bind(if approves { "approved" } else { "refused" });
        let update = update.bind(by.to_string()).bind(expiry()).bind(id).bind(now());
        let sealed: Vec<String> = update.fetch_all(&mut *self.writer().await?).await?;
        sealed.first().map(|sealed| self.sealer.open(id, sealed)).transpose()
    }

    /// Takes back a request that no admin has answered.
    pub async fn withdraw_approval(&self, id: &str) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM approvals WHERE id = $1 AND verdict = 'open'");
        delete.bind(id).execute(&mut *self.writer().await?).await?;
        Ok(())
    }

    pub async fn sweep_waiting(&self) -> Result<(), StoreError> {
        for delete in [
            "DELETE FROM waiting_drafts WHERE expires_at <= $1",
            "DELETE FROM approvals WHERE expires_at <= $1",
        ] {
            sqlx::query(delete).bind(now()).execute(&mut *self.writer().await?).await?;
        }
        Ok(())
    }
}

fn expiry() -> i64 {
    now() + chrono::TimeDelta::days(WAITING_DAYS as i64).num_milliseconds()
}
