//! Someone who acts, with all that they may use. Nobody may act until the settings or an admin say so.

use super::{Standing, Subject, grants};
use crate::config::Settings;
use crate::message::{Content, Message, Platform, Sender, UserId};
use crate::store::teams::{Grant, UserCredential, WAITING_DAYS};
use crate::store::{Store, StoreError};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// As long as a draft may wait, so that its owner can still press the button that deploys it.
const REMEMBERED_FOR: Duration = Duration::from_hours(WAITING_DAYS as u64 * 24);

/// As things stood when it was loaded, so load one for each request.
#[derive(Debug, Clone)]
pub struct Actor {
    pub user: UserId,
    pub standing: Standing,
    /// The latest first.
    pub credentials: Vec<UserCredential>,
    roles: Vec<u64>,
    grants: Vec<Grant>,
}

/// What a message in a shared chat shows about its sender, and a direct message does not.
#[derive(Default, Serialize, Deserialize)]
struct Whereabouts {
    roles: Vec<u64>,
    chats: Vec<i64>,
}

impl Actor {
    /// For a front end that decides the standing itself.
    pub async fn new(
        settings: &Settings,
        store: &Store,
        user: UserId,
        standing: Standing,
        roles: &[u64],
    ) -> Result<Self, StoreError> {
        let has_shared = !settings.workflows.credentials.is_empty();
        let grants = if has_shared { store.grants_around(user).await? } else { Vec::new() };
        let credentials = store.credentials_of(user).await?;
        Ok(Self { user, standing, credentials, roles: roles.to_vec(), grants })
    }

    /// Whoever runs the command line.
    pub async fn operator(settings: &Settings, store: &Store) -> Result<Self, StoreError> {
        Self::new(settings, store, UserId::OPERATOR, Standing::Admin, &[]).await
    }

    /// A user who is not writing now, by the roles and the chat last seen. `None` for a stranger.
    pub async fn of(
        settings: &Settings,
        store: &Store,
        user: UserId,
    ) -> Result<Option<Self>, StoreError> {
        let seen = store.get(&whereabouts_key(user)).await?.unwrap_or_default();
        Self::at(settings, store, user, &seen).await
    }

    /// The sender of a message. `None` for a stranger.
    pub async fn admit(
        settings: &Settings,
        store: &Store,
        message: &Message,
        sender: &Sender,
    ) -> Result<Option<Self>, StoreError> {
        let (user, chat) = (sender.id, message.chat);
        let own_chat = (chat.platform == user.platform).then_some(chat.id);
        let chats = own_chat.into_iter().chain(message.within.iter().copied()).collect();
        let mut seen = Whereabouts { roles: sender.roles.clone(), chats };
        // What is private is answered by direct message, and its buttons must work there.
        if !chat.shared
            && chat.platform != Platform::Terminal
            && matches!(message.content, Content::Button { .. })
            && let Some(earlier) = store.get::<Whereabouts>(&whereabouts_key(user)).await?
        {
            seen.roles.extend(earlier.roles);
            seen.chats.extend(earlier.chats);
        }
        let actor = Self::at(settings, store, user, &seen).await?;
        let is_known_by_id = user.platform != Platform::Discord
            && actor.as_ref().is_some_and(|actor| actor.standing > Standing::Guest);
        if chat.shared && !is_known_by_id {
            match actor {
                Some(_) => store.put(&whereabouts_key(user), &seen, REMEMBERED_FOR).await?,
                None => store.delete(&whereabouts_key(user)).await?,
            }
        }
        Ok(actor)
    }

    /// The same user without an admin's powers.
    pub fn ordinary(self) -> Self {
        Self { standing: self.standing.min(Standing::Member), ..self }
    }

    pub fn is_admin(&self) -> bool {
        self.standing == Standing::Admin
    }

    /// Whether the credential of this type in the settings serves them. A grant or revocation by
    /// name comes first, then their roles' grants, then what holds for all members.
    pub fn is_granted(&self, type_name: &str) -> bool {
        let said_of = |subject: &str| {
            let is_meant = |grant: &&Grant| {
                grant.subject == subject && grant.credential == grants::stem(type_name)
            };
            self.grants.iter().find(is_meant).map(|grant| grant.is_allowed)
        };
        let by_role = |role: &u64| said_of(&Subject::Role(*role).to_string()) == Some(true);
        self.is_admin()
            || said_of(&self.user.to_string()).unwrap_or_else(|| {
                self.roles.iter().any(by_role)
                    || self.standing == Standing::Member && said_of(grants::MEMBERS) != Some(false)
            })
    }

    async fn at(
        settings: &Settings,
        store: &Store,
        user: UserId,
        seen: &Whereabouts,
    ) -> Result<Option<Self>, StoreError> {
        let Some(standing) = standing(settings, store, user, seen).await? else { return Ok(None) };
        Self::new(settings, store, user, standing, &seen.roles).await.map(Some)
    }
}

async fn standing(
    settings: &Settings,
    store: &Store,
    user: UserId,
    seen: &Whereabouts,
) -> Result<Option<Standing>, StoreError> {
    if user == UserId::OPERATOR || settings.access.admins.contains(&user) {
        return Ok(Some(Standing::Admin));
    }
    if store.is_removed(user).await? {
        return Ok(None);
    }
    let roles = seen.roles.iter().map(|role| Subject::Role(*role));
    let chats = seen.chats.iter().map(|id| Subject::Chat(user.platform, *id));
    let subjects: Vec<_> = [Subject::User(user)].into_iter().chain(roles).chain(chats).collect();
    let configured = subjects.iter().filter(|subject| subject.is_configured(settings));
    let by_settings = configured.map(Subject::standing).max();
    if by_settings == Some(Standing::Member) {
        return Ok(by_settings);
    }
    let names: Vec<_> = subjects.iter().map(Subject::to_string).collect();
    let stored = store.admitted_among(&names).await?;
    let admitted = subjects.iter().zip(&names).filter(|(_, name)| stored.contains(name));
    Ok(admitted.map(|(subject, _)| subject.standing()).max().max(by_settings))
}

fn whereabouts_key(user: UserId) -> String {
    format!("whereabouts:{user}")
}
