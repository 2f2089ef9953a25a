//! Chooses each node's credentials from what is known, with no calls.

use super::{Missing, Reason};
use crate::catalog::{Catalog, Definition, Parameters, Resolved};
use crate::n8n::Credential;
use crate::policy::credential_hosts;
use crate::store::teams::{Origin, UserCredential};
use crate::team::{Actor, grants};
use crate::workflow::{Node, Workflow};
use serde_json::{Map, json};
use std::collections::BTreeMap;

const AUTHENTICATION: &str = "authentication";
const CREDENTIALS: &str = "credentials";

/// The credentials that one user can reach.
#[derive(Clone, Copy)]
pub struct Keyring<'a> {
    pub catalog: &'a Catalog,
    /// `[workflows.credentials]`.
    pub table: &'a BTreeMap<String, String>,
    pub actor: &'a Actor,
    /// What n8n has. Where that is not known, our own records are trusted.
    pub existing: Option<&'a [Credential]>,
}

impl Keyring<'_> {
    /// Writes in the credentials that are there, and lists those that are not. One that a node has
    /// already stays while it fits, so [`unbind`] whatever a model or a file wrote.
    pub fn bind(&self, workflow: &mut Workflow) -> Vec<Missing> {
        let mut missing: Vec<Missing> = Vec::new();
        for node in &mut workflow.nodes {
            let Some(definition) = self.definition(node) else { continue };
            if let Some(parameters) = self.other_authentication(definition, node) {
                node.parameters = parameters;
            }
            let resolved = definition.resolve(&node.parameters, node.version());
            let (hosts, mut found) = (credential_hosts(node), Map::new());
            for need in resolved.credentials() {
                if self.keeps(node, need.name, &hosts) {
                    continue;
                }
                match self.find(need.name, &hosts) {
                    Ok(Credential { id, name, .. }) => {
                        found.insert(need.name.to_owned(), json!({ "id": id, "name": name }));
                    }
                    Err(_) if !need.required => {}
                    Err(reason) => {
                        let is_same =
                            |it: &&mut Missing| it.type_name == need.name && it.hosts == hosts;
                        match missing.iter_mut().find(is_same) {
                            Some(known) => known.nodes.push(node.name.clone()),
                            None => missing.push(Missing {
                                type_name: need.name.to_owned(),
                                service: service_name(self.catalog, need.name).to_owned(),
                                nodes: vec![node.name.clone()],
                                hosts: hosts.clone(),
                                by_form: self.by_form(definition, node, need.name),
                                reason,
                            }),
                        }
                    }
                }
            }
            if !found.is_empty() {
                let had = node.rest.get(CREDENTIALS).and_then(|had| had.as_object());
                let all: Map<_, _> = had.cloned().into_iter().flatten().chain(found).collect();
                node.rest.insert(CREDENTIALS.into(), all.into());
            }
        }
        missing
    }

    pub fn needs_any(&self, workflow: &Workflow) -> bool {
        workflow.nodes.iter().any(|node| {
            let resolve = |it: &Definition| {
                !it.resolve(&node.parameters, node.version()).credentials().is_empty()
            };
            self.definition(node).is_some_and(resolve)
        })
    }

    /// Whether the user connected it themselves.
    pub fn is_own(&self, id: &str) -> bool {
        self.actor.credentials.iter().any(|it| it.id == id && it.origin != Origin::Admin)
    }

    pub fn may_use(&self, type_name: &str, id: &str) -> bool {
        self.actor.credentials.iter().any(|it| it.id == id)
            || self.actor.is_granted(type_name)
                && grants::shared_id(self.table, type_name).is_some_and(|shared| shared == id)
    }

    /// The user's own, the latest first, and then the team's. `to` is as [`Missing::hosts`].
    pub fn find(&self, type_name: &str, to: &[Option<String>]) -> Result<Credential, Reason> {
        let own = self.actor.credentials.iter();
        let own = own.filter(|it| it.type_name == type_name && self.may_go(it, to));
        let shared = grants::shared_id(self.table, type_name);
        let granted = shared.filter(|_| self.actor.is_granted(type_name));
        let mut reason = if shared.is_some() { Reason::NotGranted } else { Reason::NotConfigured };
        for id in own.map(|it| &it.id).chain(granted) {
            match self.look_up(type_name, id) {
                Ok(found) => return Ok(found),
                Err(why) => reason = why,
            }
        }
        Err(reason)
    }

    pub fn look_up(&self, type_name: &str, id: &str) -> Result<Credential, Reason> {
        let Some(existing) = self.existing else {
            // With a real name, a wrong id would be rebound to whichever credential has it.
            return Ok(Credential { id: id.into(), name: id.into(), type_name: type_name.into() });
        };
        let found = existing.iter().find(|it| it.id == id).ok_or(Reason::Deleted)?;
        if found.type_name != type_name {
            return Err(Reason::WrongType(found.type_name.clone()));
        }
        Ok(found.clone())
    }

    fn definition(&self, node: &Node) -> Option<&Definition> {
        self.catalog.node(&node.type_name)?.running(node.version()).filter(|_| !node.is_disabled())
    }

    fn keeps(&self, node: &Node, type_name: &str, to: &[Option<String>]) -> bool {
        bound(node).any(|(bound_type, id)| {
            let mut own = self.actor.credentials.iter().filter(|it| it.id == id);
            bound_type == type_name
                && self.look_up(type_name, id).is_ok()
                && own.all(|it| self.may_go(it, to))
        })
    }

    /// A key that was given for one server must not go to the next that also takes a header.
    fn may_go(&self, credential: &UserCredential, to: &[Option<String>]) -> bool {
        let hosts = &credential.hosts;
        let is_named = |to: &Option<String>| to.as_ref().is_none_or(|host| hosts.contains(host));
        match to {
            _ if credential.origin != Origin::User => true,
            [] => hosts.is_empty() || !self.is_generic(&credential.type_name),
            _ => !hosts.is_empty() && to.iter().all(is_named),
        }
    }

    fn is_generic(&self, type_name: &str) -> bool {
        self.catalog.credential(type_name).is_none_or(|kind| kind.generic)
    }

    /// The node's parameters for a way to sign in that we have, if we lack the one that it asks for.
    fn other_authentication(&self, definition: &Definition, node: &Node) -> Option<Parameters> {
        let to = credential_hosts(node);
        let is_met =
            |parameters: &Parameters| {
                let resolved = definition.resolve(parameters, node.version());
                resolved.credentials().iter().filter(|need| need.required).all(|need| {
                    self.keeps(node, need.name, &to) || self.find(need.name, &to).is_ok()
                })
            };
        if is_met(&node.parameters) {
            return None;
        }
        self.ways_to_sign_in(definition, node).into_iter().find(is_met)
    }

    fn by_form(&self, definition: &Definition, node: &Node, type_name: &str) -> Option<String> {
        let has_form = |name: &str| self.catalog.credential(name).is_some_and(|it| !it.is_oauth());
        if has_form(type_name) {
            return Some(type_name.to_owned());
        }
        self.ways_to_sign_in(definition, node).iter().find_map(|parameters| {
            let needs = definition.resolve(parameters, node.version()).credentials();
            // A service account sees none of the user's own mail or files.
            let is_for_a_person = |name: &str| has_form(name) && name != "googleApi";
            let required = needs.iter().find(|need| need.required)?;
            is_for_a_person(required.name).then(|| required.name.to_owned())
        })
    }

    /// The node's parameters for each way to sign in with which it does the same.
    fn ways_to_sign_in(&self, definition: &Definition, node: &Node) -> Vec<Parameters> {
        // Header and basic authentication are the other party's choice, not ours.
        let is_a_service = |resolved: &Resolved<'_>| {
            let needs = resolved.credentials();
            needs.iter().any(|need| need.required)
                && !needs.iter().any(|it| self.is_generic(it.name))
        };
        let asked = definition.resolve(&node.parameters, node.version());
        let field = asked.field(AUTHENTICATION).filter(|_| is_a_service(&asked));
        let choices = field.iter().flat_map(|field| &field.property.choices);
        let ways = choices.filter_map(|choice| {
            let mut parameters = node.parameters.clone();
            parameters.insert(AUTHENTICATION.into(), choice.value.clone());
            let other = definition.resolve(&parameters, node.version());
            let fits = is_a_service(&other) && does_the_same(&asked, &other);
            fits.then_some(parameters)
        });
        ways.collect()
    }
}

/// The type and the id of each credential that is written in a node.
pub fn bound(node: &Node) -> impl Iterator<Item = (&str, &str)> {
    let all = node.rest.get(CREDENTIALS).and_then(|all| all.as_object()).into_iter().flatten();
    all.map(|(type_name, it)| (type_name.as_str(), it["id"].as_str().unwrap_or_default()))
}

pub fn unbind(workflow: &mut Workflow) {
    for node in &mut workflow.nodes {
        node.rest.shift_remove(CREDENTIALS);
    }
}

/// A credential type as n8n's editor lists it.
pub fn service_name<'a>(catalog: &'a Catalog, type_name: &'a str) -> &'a str {
    catalog.credential(type_name).map_or(type_name, |kind| &kind.display_name)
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
