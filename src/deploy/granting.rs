//! Admins grant and revoke credentials.

use super::{DeployError, Deployer, admins_only, refusal};
use crate::credentials::{self, Keyring, Reason, type_for_service, type_named};
use crate::store::WorkflowRecord;
use crate::store::teams::{Grant, Origin, UserCredential};
use crate::team::Actor;
use crate::team::grants::{self, Grantee};

impl Deployer<'_> {
    /// Grants the settings' credential of a type. With an `id`, lends that one to one user instead.
    pub async fn grant(
        &self,
        admin: &Actor,
        service: &str,
        to: Grantee,
        id: Option<&str>,
    ) -> Result<(), DeployError> {
        admins_only(admin)?;
        let type_name = self.granted_type(service)?;
        match (id, to) {
            (Some(id), Grantee::User(owner)) => {
                let id = last_part(id).to_owned();
                let existing = self.n8n.credentials().await?;
                let keyring = Keyring::new(self.settings, self.catalog, admin);
                let keyring = Keyring { existing: existing.as_deref(), ..keyring };
                // The id says which of a service's types is meant.
                let type_name = match keyring.look_up(type_name, &id) {
                    Ok(found) => found.type_name,
                    Err(Reason::WrongType(it))
                        if credentials::is_called(service, &it, self.catalog) =>
                    {
                        it
                    }
                    Err(Reason::WrongType(other)) => {
                        return Err(refusal(format!(
                            "that credential is a {other}, not a {type_name}"
                        )));
                    }
                    Err(_) => return Err(refusal("n8n has no credential with that id")),
                };
                let (origin, hosts) = (Origin::Admin, Vec::new());
                self.store
                    .add_credential(&UserCredential { owner, id, type_name, origin, hosts })
                    .await?;
            }
            (Some(_), _) => {
                return Err(refusal("a credential's id is granted to one user at a time"));
            }
            (None, _) if self.shared_id(type_name).is_none() => {
                return Err(refusal(format!(
                    "[workflows.credentials] has no {type_name}: add it there, or give the id of a \
                     credential in n8n after the user"
                )));
            }
            (None, _) => self.set_grant(grants::stem(type_name), to, true).await?,
        }
        let detail = format!("{type_name} {}", id.map(last_part).unwrap_or_default());
        Ok(self.store.audit(admin.user, "grant", &to.to_string(), &detail).await?)
    }

    /// Gives the live workflows that go on using the credential, though their owners no longer may.
    pub async fn revoke(
        &self,
        admin: &Actor,
        service: &str,
        from: Grantee,
    ) -> Result<Vec<WorkflowRecord>, DeployError> {
        admins_only(admin)?;
        let type_name = self.granted_type(service)?;
        let mut lent = self.store.lent_credentials().await?;
        lent.retain(|it| {
            Grantee::User(it.owner) == from
                && (it.type_name == type_name
                    || credentials::is_called(service, &it.type_name, self.catalog))
        });
        let shared = self.shared_id(type_name).map(|id| (type_name, id));
        let all: Vec<_> = lent.iter().map(|it| (&*it.type_name, &*it.id)).chain(shared).collect();
        if all.is_empty() {
            return Err(refusal(format!("no {type_name} was granted to {from}")));
        }
        if shared.is_some() {
            self.set_grant(grants::stem(type_name), from, false).await?;
        }
        for credential in &lent {
            // Kept by its id, so that a workflow that has it cannot be turned on again.
            self.set_grant(&credential.id, from, false).await?;
            self.store.forget_credential(credential).await?;
        }
        self.store.audit(admin.user, "revoke", &from.to_string(), type_name).await?;

        let mut affected = Vec::new();
        for (type_name, id) in all {
            for record in self.live_with(&[id]).await? {
                let owner = self.last_known(record.owner).await?;
                let keeps_it =
                    Keyring::new(self.settings, self.catalog, &owner).may_use(type_name, id);
                if !keeps_it && !affected.contains(&record) {
                    affected.push(record);
                }
            }
        }
        Ok(affected)
    }

    /// Our users' workflows that are on and use one of these credentials, as n8n has them now.
    pub async fn live_with(&self, ids: &[&str]) -> Result<Vec<WorkflowRecord>, DeployError> {
        let mut records = Vec::new();
        for stored in self.n8n.workflows_named("").await?.iter().filter(|it| it.active) {
            let nodes = stored.workflow().map(|workflow| workflow.nodes).unwrap_or_default();
            if nodes.iter().flat_map(credentials::bound).any(|(_, id)| ids.contains(&id)) {
                records.extend(self.store.any_workflow(&stored.id).await?);
            }
        }
        Ok(records)
    }

    /// Of a service's several types, the one that the settings have.
    fn granted_type(&self, service: &str) -> Result<&str, DeployError> {
        let keys = self.settings.workflows.credentials.keys();
        let mut configured = keys.filter_map(|key| type_named(key, self.catalog));
        let exact = self.catalog.credential(service).map(|kind| kind.name.as_str());
        exact
            .or_else(|| configured.find(|it| credentials::is_called(service, it, self.catalog)))
            .map_or_else(|| type_for_service(service, self.catalog), Ok)
            .map_err(|near| {
                refusal(format!("`{service}` is no credential type; did you mean `{near}`?"))
            })
    }

    fn shared_id(&self, type_name: &str) -> Option<&str> {
        grants::shared_id(&self.settings.workflows.credentials, type_name).map(String::as_str)
    }

    async fn set_grant(
        &self,
        credential: &str,
        to: Grantee,
        is_allowed: bool,
    ) -> Result<(), DeployError> {
        let grant =
            Grant { credential: credential.to_owned(), subject: to.to_string(), is_allowed };
        Ok(self.store.set_grant(&grant).await?)
    }
}

/// An id, also from the address of its page in n8n.
pub(super) fn last_part(text: &str) -> &str {
    let path = text.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    match path.split_once("/workflow/") {
        Some((_, rest)) => rest.split('/').next(),
        None => path.rsplit('/').next(),
    }
    .unwrap_or_default()
}
