//! Erases a user's data, here and in n8n.

use super::providers::draft_key;
use super::{conversation, runtime};
use crate::message::UserId;
use crate::services::Services;

/// If it fails half-way, a second call does the rest.
pub async fn forget(services: &Services, user: UserId) -> anyhow::Result<()> {
    let store = &services.store;
    // No turn of theirs may write anything back meanwhile.
    let lock = runtime::lock_turns(store, user).await?;
    for record in store.workflows_of(user).await? {
        let deployer = services.deployer()?;
        deployer.archive(user, &record.id).await?;
        deployer.erase(user, &record.id).await?;
    }
    let credentials = store.credentials_of(user).await?;
    if !credentials.is_empty() {
        services.deployer()?.credentials().disconnect(user, &credentials).await?;
    }
    lock.delete(&draft_key(user)).await?;
    lock.delete(&conversation::key(user)).await?;
    store.forget_user(user).await?;
    lock.release().await;
    Ok(())
}
