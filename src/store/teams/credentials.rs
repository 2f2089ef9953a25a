//! Which of n8n's credentials each user may use. Their secrets are in n8n alone.

use crate::message::UserId;
use crate::store::{Store, StoreError, now, user};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UserCredential {
    pub owner: UserId,
    /// n8n's id.
    pub id: String,
    pub type_name: String,
    pub origin: Origin,
    /// For one that we made: where a web request may send it.
    pub hosts: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// We made it from what the user gave, so it is ours to delete.
    User,
    Provider,
    /// An admin lent it.
    Admin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    pub credential: String,
    pub subject: String,
    pub is_allowed: bool,
}

impl Store {
    /// The latest first.
    pub async fn credentials_of(&self, owner: UserId) -> Result<Vec<UserCredential>, StoreError> {
        let select = sqlx::query_as(
            "SELECT owner, id, type_name, origin, hosts FROM user_credentials
             WHERE owner = $1 ORDER BY added_at DESC",
        );
        let rows = select.bind(owner.to_string()).fetch_all(&mut *self.reader().await?).await?;
        rows.into_iter().map(credential).collect()
    }

    pub async fn lent_credentials(&self) -> Result<Vec<UserCredential>, StoreError> {
        let select = sqlx::query_as(
            "SELECT owner, id, type_name, origin, hosts FROM user_credentials
             WHERE origin = $1 ORDER BY type_name, owner",
        );
        let rows = select.bind(Origin::Admin.name()).fetch_all(&mut *self.reader().await?).await?;
        rows.into_iter().map(credential).collect()
    }

    /// One from the provider or an admin replaces their last of its type. Those that we made all
    /// stay, since deployed workflows use them and they must be deleted one day.
    pub async fn add_credential(&self, credential: &UserCredential) -> Result<(), StoreError> {
        let UserCredential { owner, id, type_name, origin, hosts } = credential;
        let mut transaction = self.begin().await?;
        if *origin != Origin::User {
            let delete = sqlx::query(
                "DELETE FROM user_credentials WHERE owner = $1 AND type_name = $2 AND origin = $3",
            );
            let delete = delete.bind(owner.to_string()).bind(type_name).bind(origin.name());
            delete.execute(&mut *transaction).await?;
        }
        let insert = sqlx::query(
            "INSERT INTO user_credentials (owner, id, type_name, origin, hosts, added_at)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (owner, id) DO NOTHING",
        );
        let insert = insert.bind(owner.to_string()).bind(id).bind(type_name).bind(origin.name());
        insert.bind(hosts.join(",")).bind(now()).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn forget_credential(&self, credential: &UserCredential) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM user_credentials WHERE owner = $1 AND id = $2");
        delete
            .bind(credential.owner.to_string())
            .bind(&credential.id)
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }

    pub async fn grants(&self) -> Result<Vec<Grant>, StoreError> {
        let select =
            sqlx::query_as("SELECT credential, subject, is_allowed FROM grants ORDER BY subject");
        Ok(select.fetch_all(&mut *self.reader().await?).await?.into_iter().map(grant).collect())
    }

    /// Those that name this user, and those that name no one user.
    pub async fn grants_around(&self, user: UserId) -> Result<Vec<Grant>, StoreError> {
        let select = sqlx::query_as(
            "SELECT credential, subject, is_allowed FROM grants
             WHERE subject IN ($1, 'members') OR subject LIKE 'discord:role:%'",
        );
        let rows = select.bind(user.to_string()).fetch_all(&mut *self.reader().await?).await?;
        Ok(rows.into_iter().map(grant).collect())
    }

    pub async fn set_grant(&self, grant: &Grant) -> Result<(), StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO grants (credential, subject, is_allowed, changed_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (subject, credential)
             DO UPDATE SET is_allowed = excluded.is_allowed, changed_at = excluded.changed_at",
        );
        let upsert = upsert.bind(&grant.credential).bind(&grant.subject);
        upsert
            .bind(i64::from(grant.is_allowed))
            .bind(now())
            .execute(&mut *self.writer().await?)
            .await?;
        Ok(())
    }
}

impl Origin {
    fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Provider => "provider",
            Self::Admin => "admin",
        }
    }
}

fn credential(
    (owner, id, type_name, origin, hosts): (String, String, String, String, String),
) -> Result<UserCredential, StoreError> {
    let known = [Origin::User, Origin::Provider].into_iter().find(|it| it.name() == origin);
    let hosts = hosts.split_terminator(',').map(str::to_owned).collect();
    let origin = known.unwrap_or(Origin::Admin);
    Ok(UserCredential { owner: user(&owner)?, id, type_name, origin, hosts })
}

fn grant((credential, subject, is_allowed): (String, String, i64)) -> Grant {
    Grant { credential, subject, is_allowed: is_allowed != 0 }
}
