//! Finds the n8n credential for each node: the user's own, else the team's, else the provider's.
//!
//! What a node needs comes from the catalog. Any credential that a model or a file wrote is dropped,
//! because n8n binds by name and would hand over whichever one has it.

mod binding;
mod connect;
mod form;
mod missing;
mod pasted;
mod provider;

pub use binding::{Keyring, bound, service_name, unbind};
pub use connect::{
    CONNECT_PATH, HOSTS_ENTRY, Invitation, LINK_MINUTES, is_called, type_for_service,
};
pub use form::{Entries, Field, Form, Input};
pub use missing::{Missing, Reason};
pub use pasted::{service_keys, type_of_key};
pub use provider::{CredentialProvider, HttpProvider, Provided};

use crate::catalog::Catalog;
use crate::config::Settings;
use crate::diagnostic::nearest;
use crate::n8n::{Credential, N8n, N8nError};
use crate::redact::excerpt;
use crate::store::teams::{Origin, UserCredential};
use crate::store::{Store, StoreError};
use crate::team::{Actor, grants};
use crate::workflow::Workflow;
use futures::future::join_all;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const LONGEST_SIGN_IN_URL: usize = 2000;

#[derive(Clone, Copy)]
pub struct Credentials<'a> {
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    pub store: &'a Store,
    pub n8n: &'a N8n,
    pub provider: Option<&'a dyn CredentialProvider>,
}

#[derive(Debug, thiserror::Error)]
pub enum CredentialError {
    /// What someone gave cannot be used, and this says why.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    N8n(#[from] N8nError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl<'a> Keyring<'a> {
    /// One that trusts our own records.
    pub fn new(settings: &'a Settings, catalog: &'a Catalog, actor: &'a Actor) -> Self {
        Self { catalog, table: &settings.workflows.credentials, actor, existing: None }
    }
}

impl Credentials<'_> {
    /// As [`Keyring::bind`], with n8n's word on what exists and the provider's on the rest. What
    /// the provider resolves is stored and added to `actor`. n8n is only read.
    pub async fn bind(
        &self,
        actor: &mut Actor,
        workflow: &mut Workflow,
    ) -> Result<Vec<Missing>, CredentialError> {
        let needs_any = self.keyring(actor, None).needs_any(workflow);
        let existing = if needs_any { self.n8n.credentials().await? } else { None };
        let missing = self.keyring(actor, existing.as_deref()).bind(workflow);
        let wanted = missing.iter().map(|it| it.type_name.as_str()).collect();
        let (existing, reasons) = self.provide(actor, wanted, existing).await?;
        let mut missing = self.keyring(actor, existing.as_deref()).bind(workflow);
        for missing in &mut missing {
            if let Some(reason) = reasons.get(&missing.type_name) {
                missing.reason = reason.clone();
            }
        }
        Ok(missing)
    }

    /// How a user can connect a service that no workflow asks for yet. `None` if the provider had it.
    pub async fn ways_to_connect(
        &self,
        actor: &mut Actor,
        type_name: &str,
    ) -> Result<Option<Missing>, CredentialError> {
        let had = actor.credentials.len();
        let (_, mut reasons) = self.provide(actor, [type_name].into(), None).await?;
        let has_form = self.catalog.credential(type_name).is_some_and(|kind| !kind.is_oauth());
        Ok((actor.credentials.len() == had).then(|| Missing {
            type_name: type_name.to_owned(),
            service: service_name(self.catalog, type_name).to_owned(),
            nodes: Vec::new(),
            hosts: Vec::new(),
            by_form: has_form.then(|| type_name.to_owned()),
            reason: reasons.remove(type_name).unwrap_or(Reason::NotConfigured),
        }))
    }

    fn keyring<'k>(&'k self, actor: &'k Actor, existing: Option<&'k [Credential]>) -> Keyring<'k> {
        Keyring { existing, ..Keyring::new(self.settings, self.catalog, actor) }
    }

    /// Asks the provider. Gives n8n's credentials as they are then, and what stands in each way.
    async fn provide(
        &self,
        actor: &mut Actor,
        wanted: BTreeSet<&str>,
        mut existing: Option<Vec<Credential>>,
    ) -> Result<(Option<Vec<Credential>>, BTreeMap<String, Reason>), CredentialError> {
        let owner = actor.user;
        let mut reasons = BTreeMap::new();
        let Some(provider) = self.provider else { return Ok((existing, reasons)) };
        let seconds = self.settings.credential_provider.timeout_s.get();
        let asking = wanted.iter().map(|type_name| {
            let patience = Duration::from_secs(seconds.into());
            tokio::time::timeout(patience, provider.resolve(owner, type_name))
        });
        let answers = join_all(asking.collect::<Vec<_>>()).await;
        for (type_name, answer) in wanted.into_iter().zip(answers) {
            let type_name = type_name.to_owned();
            let reason = match answer.unwrap_or_else(|_| Err(format!("no answer in {seconds} s"))) {
                Ok(None) => continue,
                Err(cause) => Reason::ProviderFailed(excerpt(&cause)),
                Ok(Some(Provided::NeedsAuth { auth_url })) => sign_in_at(&auth_url),
                Ok(Some(Provided::Resolved { credential_id: id })) => {
                    // The provider may have made it just now.
                    existing = self.n8n.credentials().await?;
                    if self.keyring(actor, existing.as_deref()).look_up(&type_name, &id).is_ok() {
                        let (origin, hosts) = (Origin::Provider, Vec::new());
                        let provided = UserCredential { owner, id, type_name, origin, hosts };
                        self.store.add_credential(&provided).await?;
                        actor.credentials.insert(0, provided);
                        continue;
                    }
                    Reason::ProviderFailed("n8n has no such credential with the id it gave".into())
                }
            };
            reasons.insert(type_name, reason);
        }
        Ok((existing, reasons))
    }
}

fn sign_in_at(address: &str) -> Reason {
    let url = url::Url::parse(address).ok().filter(|_| address.len() <= LONGEST_SIGN_IN_URL);
    match url.filter(|url| matches!(url.scheme(), "http" | "https")) {
        Some(url) => Reason::NeedsAuth(url.into()),
        None => Reason::ProviderFailed("its sign-in link is no web address".into()),
    }
}

/// The credential type that a key of the settings means, with or without its `Api`.
pub fn type_named<'a>(key: &str, catalog: &'a Catalog) -> Option<&'a str> {
    let spellings = [key, grants::stem(key), &format!("{key}Api")];
    spellings.iter().find_map(|name| catalog.credential(name)).map(|kind| kind.name.as_str())
}

/// The keys of the table that name no credential type, each with the nearest that does.
pub fn mistyped<'a>(
    table: &'a BTreeMap<String, String>,
    catalog: &Catalog,
) -> Vec<(&'a str, String)> {
    let unknown = table.keys().filter(|key| type_named(key, catalog).is_none());
    unknown
        .map(|key| (key.as_str(), nearest(key, catalog.credential_names(), 1).concat()))
        .collect()
}
