//! The store and the clients, as one bundle. A client is made when it is first needed, so a command
//! needs only the settings that it uses.

use crate::catalog::Catalog;
use crate::config::Settings;
use crate::credentials::{CredentialProvider, HttpProvider, Keyring};
use crate::deploy::{Deployer, Proposal};
use crate::diagnostic::Diagnostic;
use crate::llm::{Model, SetupError};
use crate::n8n::{N8n, N8nError};
use crate::store::{Store, StoreError};
use std::sync::{Arc, OnceLock};

/// Cheap to clone.
#[derive(Clone)]
pub struct Services {
    pub settings: Arc<Settings>,
    pub store: Store,
    catalog: Arc<Catalog>,
    n8n: Arc<OnceLock<Result<N8n, N8nError>>>,
    model: Arc<OnceLock<Result<Model, SetupError>>>,
    provider: Option<Arc<dyn CredentialProvider>>,
}

impl Services {
    pub fn new(settings: Settings, store: Store, catalog: Catalog) -> Self {
        let provider = HttpProvider::configured(&settings.credential_provider);
        Self {
            provider: provider.map(|provider| Arc::new(provider) as _),
            settings: settings.into(),
            store,
            catalog: catalog.into(),
            n8n: Arc::default(),
            model: Arc::default(),
        }
    }

    /// Uses this model in place of the one in the settings.
    pub fn with_model(self, model: Model) -> Self {
        Self { model: Arc::new(Ok(model).into()), ..self }
    }

    /// Uses this provider in place of the one in the settings.
    pub fn with_credential_provider(self, provider: Arc<dyn CredentialProvider>) -> Self {
        Self { provider: Some(provider), ..self }
    }

    pub fn has_credential_provider(&self) -> bool {
        self.provider.is_some()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn n8n(&self) -> Result<&N8n, N8nError> {
        self.n8n.get_or_init(|| N8n::new(&self.settings.n8n)).as_ref().map_err(Clone::clone)
    }

    pub fn model(&self) -> Result<&Model, SetupError> {
        self.model.get_or_init(|| Model::new(&self.settings)).as_ref().map_err(Clone::clone)
    }

    /// What a deploy would need approval for, as notes. n8n is not called.
    pub async fn approval_notes(
        &self,
        proposal: Proposal<'_>,
    ) -> Result<Vec<Diagnostic>, StoreError> {
        let keyring = Keyring::new(&self.settings, &self.catalog, proposal.actor);
        let own_workflows = self.store.workflow_ids_of(proposal.actor.user).await?;
        Ok(proposal.foresee(&self.settings, keyring, &own_workflows).unapproved)
    }

    pub fn deployer(&self) -> Result<Deployer<'_>, N8nError> {
        let Self { settings, store, catalog, .. } = self;
        Ok(Deployer {
            settings,
            catalog,
            store,
            n8n: self.n8n()?,
            provider: self.provider.as_deref(),
        })
    }
}
