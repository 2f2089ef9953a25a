//! Finds the n8n credential for each node.
//!
//! What a node needs comes from the catalog. Any credential that a model or a file wrote is dropped,
//! because n8n binds by name and would hand over whichever one has it.

use crate::catalog::{Catalog, Definition, NeededCredential, Parameters, Resolved};
use crate::diagnostic::{Diagnostic, nearest};
use crate::n8n::{Credential, N8n, N8nError};
use crate::workflow::{Node, Workflow};
use serde_json::{Map, json};
use std::collections::BTreeMap;
use std::fmt;

const AUTHENTICATION: &str = "authentication";

/// The credentials of `[workflows.credentials]`.
pub struct Credentials<'a> {
    pub catalog: &'a Catalog,
    pub n8n: &'a N8n,
    pub table: &'a BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Missing {
    pub type_name: String,
    /// The type as n8n's editor lists it.
    pub service: String,
    pub nodes: Vec<String>,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    NotConfigured,
    /// The settings name an id that n8n does not have.
    Deleted,
    /// The settings name a credential of this other type.
    WrongType(String),
}

impl Credentials<'_> {
    /// Writes in the credentials that exist, and lists those that do not. n8n is only read.
    pub async fn bind(&self, workflow: &mut Workflow) -> Result<Vec<Missing>, N8nError> {
        unbind(workflow);
        let needs_any = workflow.nodes.iter().any(|node| !self.needs(node).is_empty());
        let existing =
            if needs_any && !self.table.is_empty() { self.n8n.credentials().await? } else { None };

        let mut missing: Vec<Missing> = Vec::new();
        for node in &mut workflow.nodes {
            if let Some(parameters) = self.other_authentication(node, existing.as_deref()) {
                node.parameters = parameters;
            }
            let mut bound = Map::new();
            for need in self.needs(node) {
                match self.find(need.name, existing.as_deref()) {
                    Ok(Credential { id, name, .. }) => {
                        bound.insert(need.name.to_owned(), json!({ "id": id, "name": name }));
                    }
                    Err(_) if !need.required => {}
                    Err(reason) => self.note_missing(&mut missing, need.name, &node.name, reason),
                }
            }
            if !bound.is_empty() {
                node.rest.insert("credentials".into(), bound.into());
            }
        }
        Ok(missing)
    }

    fn definition(&self, node: &Node) -> Option<&Definition> {
        self.catalog.node(&node.type_name)?.running(node.version()).filter(|_| !node.is_disabled())
    }

    fn needs<'n>(&'n self, node: &'n Node) -> Vec<NeededCredential<'n>> {
        let resolved = self.definition(node).map(|d| d.resolve(&node.parameters, node.version()));
        resolved.map(|resolved| resolved.credentials()).unwrap_or_default()
    }

    /// `existing` is `None` where n8n cannot list its credentials, and the table is then trusted.
    fn find(&self, type_name: &str, existing: Option<&[Credential]>) -> Result<Credential, Reason> {
        let id = spellings(type_name).iter().find_map(|key| self.table.get(key));
        let id = id.ok_or(Reason::NotConfigured)?;
        let Some(existing) = existing else {
            // With a real name, a wrong id would be rebound to whichever credential has it.
            return Ok(Credential {
                id: id.clone(),
                name: id.clone(),
                type_name: type_name.into(),
            });
        };
        let found =
            existing.iter().find(|credential| credential.id == *id).ok_or(Reason::Deleted)?;
        if found.type_name != type_name {
            return Err(Reason::WrongType(found.type_name.clone()));
        }
        Ok(found.clone())
    }

    /// The node's parameters for a way to sign in that we have, if we lack the one that it asks for.
    fn other_authentication(
        &self,
        node: &Node,
        existing: Option<&[Credential]>,
    ) -> Option<Parameters> {
        let definition = self.definition(node)?;
        let is_met = |resolved: &Resolved<'_>| {
            let needs = resolved.credentials();
            needs.iter().all(|need| !need.required || self.find(need.name, existing).is_ok())
        };
        // Header and basic authentication are the other party's choice, not ours.
        let is_a_service = |resolved: &Resolved<'_>| {
            let needs = resolved.credentials();
            let specific = |name| self.catalog.credential(name).is_some_and(|kind| !kind.generic);
            needs.iter().any(|need| need.required) && needs.iter().all(|need| specific(need.name))
        };
        let asked = definition.resolve(&node.parameters, node.version());
        if is_met(&asked) || !is_a_service(&asked) {
            return None;
        }
        asked.field(AUTHENTICATION)?.property.choices.iter().find_map(|choice| {
            let mut parameters = node.parameters.clone();
            parameters.insert(AUTHENTICATION.into(), choice.value.clone());
            let other = definition.resolve(&parameters, node.version());
            let fits = is_a_service(&other) && is_met(&other) && does_the_same(&asked, &other);
            fits.then_some(parameters)
        })
    }

    fn note_missing(
        &self,
        missing: &mut Vec<Missing>,
        type_name: &str,
        node: &str,
        reason: Reason,
    ) {
        if let Some(known) = missing.iter_mut().find(|known| known.type_name == type_name) {
            return known.nodes.push(node.to_owned());
        }
        let service = self.catalog.credential(type_name).map(|kind| &kind.display_name);
        let service = service.map_or(type_name, String::as_str).to_owned();
        missing.push(Missing {
            type_name: type_name.into(),
            service,
            nodes: vec![node.into()],
            reason,
        });
    }
}

pub fn unbind(workflow: &mut Workflow) {
    for node in &mut workflow.nodes {
        node.rest.shift_remove("credentials");
    }
}

/// The keys of the table that name no credential type, each with the nearest that does.
pub fn mistyped<'a>(
    table: &'a BTreeMap<String, String>,
    catalog: &Catalog,
) -> Vec<(&'a str, String)> {
    let is_known = |key: &str| spellings(key).iter().any(|name| catalog.credential(name).is_some());
    let unknown = table.keys().filter(|key| !is_known(key));
    unknown
        .map(|key| (key.as_str(), nearest(key, catalog.credential_names(), 1).concat()))
        .collect()
}

/// Some types end in `Api` and some do not, and nobody remembers which.
fn spellings(name: &str) -> [String; 2] {
    [name.to_owned(), name.strip_suffix("Api").map_or_else(|| format!("{name}Api"), str::to_owned)]
}

/// On some nodes the way to sign in also decides which parameters count.
fn does_the_same(asked: &Resolved<'_>, other: &Resolved<'_>) -> bool {
    let kept = asked
        .fields()
        .iter()
        .filter(|field| field.given)
        .all(|field| other.field(&field.property.name).is_some());
    let mut required = other.fields().iter().filter(|field| field.property.required);
    kept && required.all(|field| asked.field(&field.property.name).is_some())
}

impl Missing {
    pub fn diagnostic(&self) -> Diagnostic {
        let diagnostic = Diagnostic::question("missing-credential", self.to_string());
        diagnostic.on(self.nodes.first().cloned().unwrap_or_default()).at("credentials")
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { type_name, service, .. } = self;
        write!(f, "a credential for {service} is needed")?;
        match &self.reason {
            Reason::NotConfigured => {}
            Reason::Deleted => write!(f, ", and n8n has none with the configured id")?,
            Reason::WrongType(other) => {
                write!(f, ", but the configured one is of the type {other}")?
            }
        }
        write!(
            f,
            ": make it in n8n, and put `{type_name} = \"its id\"` under [workflows.credentials]"
        )
    }
}
