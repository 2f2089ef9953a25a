//! Whom the credentials of the settings serve.

use super::Subject;
use crate::config::Settings;
use crate::message::{Chat, UserId};
use crate::store::{Store, StoreError};
use std::collections::BTreeMap;
use std::fmt;

pub(super) const MEMBERS: &str = "members";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grantee {
    /// Everyone who is admitted by id or role.
    Members,
    User(UserId),
    Role(u64),
}

/// One credential, and who has it besides the admins.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    pub type_name: String,
    pub id: String,
    pub granted: Vec<String>,
    /// Users who do not have it, whatever their roles.
    pub revoked: Vec<String>,
}

impl Grantee {
    pub fn parse(text: &str, chat: Option<Chat>) -> Option<Self> {
        match Subject::parse(text, chat) {
            Some(Subject::User(user)) => Some(Self::User(user)),
            Some(Subject::Role(role)) => Some(Self::Role(role)),
            _ => text.eq_ignore_ascii_case(MEMBERS).then_some(Self::Members),
        }
    }
}

/// Some types end in `Api` and some do not, and nobody remembers which.
pub fn stem(type_name: &str) -> &str {
    type_name.trim_suffix("Api")
}

/// The id that `[workflows.credentials]` has for a type, in either spelling.
pub fn shared_id<'a>(table: &'a BTreeMap<String, String>, type_name: &str) -> Option<&'a String> {
    let alike = || table.iter().find(|(key, _)| stem(key) == stem(type_name)).map(|(_, id)| id);
    table.get(type_name).or_else(alike)
}

/// The credentials of the settings, and then those that admins have lent to one user.
pub async fn list(settings: &Settings, store: &Store) -> Result<Vec<Listing>, StoreError> {
    let grants = store.grants().await?;
    let shared = settings.workflows.credentials.iter().map(|(type_name, id)| {
        let subjects = |is_allowed| {
            let own = grants.iter().filter(|grant| grant.credential == stem(type_name));
            let said = own.filter(|grant| grant.is_allowed == is_allowed);
            said.map(|grant| grant.subject.clone()).collect::<Vec<_>>()
        };
        let (mut granted, mut revoked) = (subjects(true), subjects(false));
        if granted.iter().chain(&revoked).all(|subject| subject != MEMBERS) {
            granted.insert(0, MEMBERS.to_owned());
        }
        revoked.retain(|subject| subject.parse::<UserId>().is_ok());
        Listing { type_name: type_name.clone(), id: id.clone(), granted, revoked }
    });
    let lent = store.lent_credentials().await?.into_iter().map(|lent| Listing {
        type_name: lent.type_name,
        id: lent.id,
        granted: vec![lent.owner.to_string()],
        revoked: Vec::new(),
    });
    Ok(shared.chain(lent).collect())
}

impl fmt::Display for Grantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Members => f.write_str(MEMBERS),
            Self::User(user) => user.fmt(f),
            Self::Role(role) => Subject::Role(role).fmt(f),
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let holders =
            if self.granted.is_empty() { "admins".into() } else { self.granted.join(", ") };
        write!(f, "{} ({}): {holders}", self.type_name, self.id)?;
        if self.revoked.is_empty() {
            Ok(())
        } else {
            write!(f, "; not {}", self.revoked.join(", "))
        }
    }
}
