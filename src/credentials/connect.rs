//! Makes a user's own credential in n8n, from a form that a single-use link opens.

use super::form::{ALLOWED_HOSTS, Entries, Form, RESTRICTION};
use super::{CredentialError, Credentials, Missing, service_name, type_named};
use crate::catalog::Catalog;
use crate::config::Token;
use crate::diagnostic::nearest;
use crate::message::{UserId, shortened};
use crate::n8n::N8nError;
use crate::redact::digest;
use crate::store::StoreError;
use crate::store::teams::{Origin, UserCredential};
use crate::team::Actor;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::time::Duration;

/// Under `public_url`, and followed by a token.
pub const CONNECT_PATH: &str = "/connect";
pub const LINK_MINUTES: usize = 30;
/// The entry that names a credential's hosts, where the workflow does not.
pub const HOSTS_ENTRY: &str = "flowright-hosts";

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
/// Their services no longer take these.
const RETIRED: [&str; 2] = ["airtableApi", "hubspotApi"];

/// What a link stands for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Invitation {
    pub owner: UserId,
    pub type_name: String,
    /// Where web requests may send the credential.
    pub hosts: Vec<String>,
    pub asks_for_hosts: bool,
    /// The user has one already, whose secret this replaces in the workflows that use it.
    pub renews: bool,
}

impl<'a> Credentials<'a> {
    /// A link to the form for what is missing, if a form can make it.
    pub async fn link(
        &self,
        owner: UserId,
        missing: &Missing,
    ) -> Result<Option<String>, StoreError> {
        let Some(type_name) = missing.by_form.clone() else { return Ok(None) };
        let is_generic = self.catalog.credential(&type_name).is_some_and(|kind| kind.generic);
        let own = self.store.credentials_of(owner).await?;
        let has_one = own.iter().any(|it| it.origin == Origin::User && it.type_name == type_name);
        let invitation = Invitation {
            renews: has_one && missing.nodes.is_empty(),
            owner,
            type_name,
            hosts: missing.hosts.iter().flatten().cloned().collect(),
            asks_for_hosts: missing.hosts.contains(&None) || is_generic && missing.nodes.is_empty(),
        };
        let token = Token::random().secret().expose().to_owned();
        let lifetime = Duration::from_mins(LINK_MINUTES as u64);
        self.store.put(&key(&token), &invitation, lifetime).await?;
        Ok(Some(self.settings.own_url().join(&format!("{CONNECT_PATH}/{token}"))))
    }

    /// Looking does not use the link up, since chat apps look at links too.
    pub async fn invitation(&self, token: &str) -> Result<Option<Invitation>, StoreError> {
        self.store.get(&key(token)).await
    }

    pub async fn form<'t>(&self, type_name: &'t str) -> Result<Form<'t>, CredentialError>
    where
        'a: 't,
    {
        Ok(Form::new(self.catalog, type_name, &self.n8n.credential_schema(type_name).await?))
    }

    /// Makes the credential and uses the link up. False if the link is dead.
    pub async fn accept(&self, token: &str, entries: &Entries) -> Result<bool, CredentialError> {
        let key = key(token);
        let lock = self.store.lock(&key, LOCK_PATIENCE).await?;
        let accepting = async {
            let Some(invitation) = self.invitation(token).await? else { return Ok(false) };
            let Invitation { owner, type_name, mut hosts, asks_for_hosts, renews } = invitation;
            let Some(mut actor) = Actor::of(self.settings, self.store, owner).await? else {
                return Ok(false);
            };
            if let Some(named) = entries.get(HOSTS_ENTRY).filter(|_| asks_for_hosts) {
                for host in named.split([',', ' ']).filter(|host| !host.is_empty()) {
                    hosts.push(host_name(host)?);
                }
            }
            let form = self.form(&type_name).await?;
            let is_meant = |it: &&UserCredential| {
                renews
                    && it.origin == Origin::User
                    && it.type_name == type_name
                    && (!asks_for_hosts || it.hosts == hosts)
            };
            let is_renewed = match actor.credentials.iter().find(is_meant) {
                Some(old) => self.renew(&actor, old, &form, entries).await?,
                None => false,
            };
            if !is_renewed {
                self.make(&mut actor, &form, entries, hosts).await?;
            }
            self.store.delete(&key).await?;
            Ok(true)
        };
        let accepted = accepting.await;
        lock.release().await;
        accepted
    }

    /// Gives the new credential's id.
    pub(super) async fn make(
        &self,
        actor: &mut Actor,
        form: &Form<'_>,
        entries: &Entries,
        hosts: Vec<String>,
    ) -> Result<String, CredentialError> {
        let (owner, type_name) = (actor.user, form.type_name);
        let hosts = hosts.iter().map(|host| host_name(host)).collect::<Result<Vec<_>, _>>()?;
        let data = self.data(actor, form, entries, &hosts)?;
        let label =
            format!("{} of {owner} {}", service_name(self.catalog, type_name), hosts.join(" "));
        let id = self.n8n.create_credential(&shortened(&label, 100), type_name, &data).await?.id;
        let (origin, type_name) = (Origin::User, type_name.to_owned());
        let made = UserCredential { owner, id: id.clone(), type_name, origin, hosts };
        if let Err(error) = self.store.add_credential(&made).await {
            self.n8n.delete_credential(&id).await?;
            return Err(error.into());
        }
        self.store.audit(owner, "connect", &made.type_name, &id).await?;
        actor.credentials.insert(0, made);
        Ok(id)
    }

    /// False if n8n no longer has it, or is too old to change it.
    async fn renew(
        &self,
        actor: &Actor,
        old: &UserCredential,
        form: &Form<'_>,
        entries: &Entries,
    ) -> Result<bool, CredentialError> {
        match self
            .n8n
            .update_credential(&old.id, &self.data(actor, form, entries, &old.hosts)?)
            .await
        {
            Err(N8nError::NotFound(_)) => return Ok(false),
            updated => updated?,
        }
        self.store.audit(actor.user, "renew", &old.type_name, &old.id).await?;
        Ok(true)
    }

    fn data(
        &self,
        actor: &Actor,
        form: &Form<'_>,
        entries: &Entries,
        hosts: &[String],
    ) -> Result<Map<String, Value>, CredentialError> {
        let policy = (!actor.is_admin()).then_some(&self.settings.policy);
        let mut data = form.read(entries, policy).map_err(CredentialError::Refused)?;
        if form.takes_restriction && hosts.is_empty() {
            data.insert(RESTRICTION.into(), "none".into());
        } else if form.takes_restriction {
            data.insert(RESTRICTION.into(), "domains".into());
            data.insert(ALLOWED_HOSTS.into(), hosts.join(", ").into());
        }
        Ok(data)
    }

    /// Forgets them, and deletes from n8n those that we made.
    pub async fn disconnect(
        &self,
        by: UserId,
        credentials: &[UserCredential],
    ) -> Result<(), CredentialError> {
        for credential in credentials {
            if credential.origin == Origin::User {
                self.n8n.delete_credential(&credential.id).await?;
            }
            self.store.forget_credential(credential).await?;
            self.store.audit(by, "disconnect", &credential.type_name, &credential.id).await?;
        }
        Ok(())
    }
}

/// The credential type for a name such as `Slack` or `google sheets`, one with a form if there is
/// one. Failing that, the name that is nearest.
pub fn type_for_service<'a>(words: &str, catalog: &'a Catalog) -> Result<&'a str, &'a str> {
    if let Some(kind) = catalog.credential(words) {
        return Ok(&kind.name);
    }
    let current = || catalog.credential_names().filter(|name| !RETIRED.contains(name));
    let fitting = current().filter(|name| is_called(words, name, catalog));
    let rank = |name: &&'a str| {
        let is_oauth = catalog.credential(name).is_some_and(|kind| kind.is_oauth());
        (type_named(words, catalog) != Some(*name), is_oauth, name.len(), *name)
    };
    fitting.min_by_key(rank).ok_or_else(|| nearest(words, current(), 1).pop().unwrap_or_default())
}

/// Whether the words are a type's name or label, but for what only says how it signs in.
pub fn is_called(words: &str, type_name: &str, catalog: &Catalog) -> bool {
    const WAYS: [&str; 11] = [
        "api", "oauth2", "oauth", "auth", "key", "token", "access", "personal", "app", "bot",
        "account",
    ];
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let words = letters(words);
    let fits = |name: &str| {
        let name = letters(name);
        let rest = name.strip_prefix(&words).filter(|_| !words.is_empty());
        rest.is_some_and(|rest| {
            WAYS.iter().fold(rest.to_owned(), |it, way| it.replace(way, "")).is_empty()
        })
    };
    fits(type_name) || fits(service_name(catalog, type_name))
}

fn host_name(text: &str) -> Result<String, CredentialError> {
    let address = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = url::Url::parse(&address).ok();
    let host = url.as_ref().and_then(url::Url::host_str).map(|host| host.trim_end_matches('.'));
    // n8n would read these as a list or a wildcard.
    let host = host.filter(|host| !host.contains([',', '*'])).map(str::to_owned);
    host.ok_or_else(|| {
        CredentialError::Refused("A host must be a name such as api.example.com.".into())
    })
}

fn key(token: &str) -> String {
    format!("connect:{}", digest(token))
}
