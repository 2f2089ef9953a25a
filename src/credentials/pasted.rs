//! Turns a secret that was pasted in a chat into a credential, so that the workflow need not hold it.

use super::form::Entries;
use super::{CredentialError, Credentials, Keyring};
use crate::catalog::Catalog;
use crate::policy::credential_hosts;
use crate::redact::{PLACEHOLDER_START, Secrets, digest};
use crate::store::teams::WAITING_DAYS;
use crate::team::Actor;
use crate::workflow::{Node, Workflow};
use serde_json::{Value, json};
use std::time::Duration;

/// How services start their keys. A longer start comes before a shorter one.
const KEY_STARTS: &[(&[&str], &str)] = &[
    (&["sk-ant-"], "anthropicApi"),
    (&["sk-or-"], "openRouterApi"),
    (&["sk-"], "openAiApi"),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_"], "stripeApi"),
    (&["xoxb-", "xoxp-"], "slackApi"),
    (&["ghp_", "github_pat_"], "githubApi"),
    (&["glpat-"], "gitlabApi"),
    (&["SG."], "sendGridApi"),
    (&["pat-"], "hubspotAppToken"),
    (&["pat"], "airtableTokenApi"),
    (&["ntn_", "secret_"], "notionApi"),
    (&["hf_"], "huggingFaceApi"),
    (&["gsk_"], "groqApi"),
    (&["lin_api_"], "linearApi"),
];

/// An HTTP Request's switch and list of pairs, and the credential type that can send one pair.
const CARRIERS: [(&str, &str, &str); 2] = [
    ("sendHeaders", "headerParameters", "httpHeaderAuth"),
    ("sendQuery", "queryParameters", "httpQueryAuth"),
];

/// One pair of one request that holds a secret.
struct Carried {
    node: usize,
    carrier: usize,
    at: usize,
    host: String,
    entries: Entries,
}

/// The credential type that a key's own shape gives away.
pub fn type_of_key(key: &str) -> Option<&'static str> {
    let known = KEY_STARTS.iter().find(|(starts, _)| starts.iter().any(|it| key.starts_with(it)));
    let is_shaped = crate::redact::scrub(key) != key;
    let by_start = known.map(|(_, type_name)| *type_name);
    by_start.or(key.contains(":AA").then_some("telegramApi")).filter(|_| is_shaped)
}

/// The placeholders of the keys that are for a service which one of the steps can sign in to.
pub fn service_keys<'s>(
    secrets: &'s Secrets,
    workflow: &Workflow,
    catalog: &Catalog,
) -> Vec<&'s str> {
    let definitions = workflow
        .nodes
        .iter()
        .filter_map(|node| catalog.node(&node.type_name)?.running(node.version()));
    let taken: Vec<_> =
        definitions.flat_map(|it| &it.credentials).map(|slot| slot.name.as_str()).collect();
    let keys =
        secrets.iter().filter(|(_, key)| type_of_key(key).is_some_and(|it| taken.contains(&it)));
    keys.map(|(placeholder, _)| placeholder).collect()
}

impl Credentials<'_> {
    /// Makes a credential of one key. False if the type needs more than that.
    pub async fn connect_key(
        &self,
        actor: &mut Actor,
        type_name: &str,
        key: &str,
        hosts: &[Option<String>],
    ) -> Result<bool, CredentialError> {
        let form = self.form(type_name).await?;
        let entries = form.filled_with(key);
        let hosts: Option<Vec<String>> = hosts.iter().cloned().collect();
        let Some((entries, hosts)) = entries.zip(hosts) else { return Ok(false) };
        match self.make(actor, &form, &entries, hosts).await {
            Err(CredentialError::Refused(_)) => Ok(false),
            made => made.map(|_| true),
        }
    }

    /// Moves each secret that `said` mentions from a request's header or query into a credential
    /// for that host, which the request then asks for.
    pub async fn lift(
        &self,
        actor: &mut Actor,
        workflow: &mut Workflow,
        secrets: &Secrets,
        said: &str,
    ) -> Result<(), CredentialError> {
        let pasted: Vec<_> = secrets.iter().filter(|(name, _)| said.contains(name)).collect();
        let nodes = workflow.nodes.iter().enumerate();
        let all: Vec<_> = nodes.filter_map(|(at, node)| carried(at, node, &pasted)).collect();
        // A user has one credential of a type for each host, so no other step may want another.
        let is_alone = |one: &&Carried| {
            let type_name = CARRIERS[one.carrier].2;
            let differs = |other: &Carried| {
                (other.carrier, &other.host) == (one.carrier, &one.host)
                    && other.entries != one.entries
            };
            let signs_in_so = |node: &Node| {
                node.parameters.get("genericAuthType").is_some_and(|it| it == type_name)
                    && credential_hosts(node).contains(&Some(one.host.clone()))
            };
            !all.iter().any(differs) && !workflow.nodes.iter().any(signs_in_so)
        };
        for one in all.iter().filter(is_alone).collect::<Vec<_>>() {
            let (switch, list, type_name) = CARRIERS[one.carrier];
            if !self.keep_pair(actor, type_name, one).await? {
                continue;
            }
            let parameters = &mut workflow.nodes[one.node].parameters;
            if let Value::Array(pairs) = &mut parameters[list]["parameters"] {
                pairs.remove(one.at);
                if pairs.is_empty() {
                    parameters.retain(|name, _| name != switch && name != list);
                }
            }
            parameters.insert("authentication".into(), "genericCredentialType".into());
            parameters.insert("genericAuthType".into(), type_name.into());
        }
        Ok(())
    }

    /// A deploy that is tried again finds the credential of its first try.
    async fn keep_pair(
        &self,
        actor: &mut Actor,
        type_name: &str,
        one: &Carried,
    ) -> Result<bool, CredentialError> {
        let pair =
            json!([actor.user, type_name, one.host, one.entries["name"], one.entries["value"]]);
        let key = format!("pasted:{}", digest(&pair.to_string()));
        let (made, existing) =
            (self.store.get::<String>(&key).await?, self.n8n.credentials().await?);
        let keyring = Keyring {
            existing: existing.as_deref(),
            ..Keyring::new(self.settings, self.catalog, actor)
        };
        let next = keyring.find(type_name, &[Some(one.host.clone())]);
        if next.is_ok_and(|next| Some(next.id) == made) {
            return Ok(true);
        }
        let form = self.form(type_name).await?;
        let id = match self.make(actor, &form, &one.entries, vec![one.host.clone()]).await {
            Err(CredentialError::Refused(_)) => return Ok(false),
            made => made?,
        };
        self.store.put(&key, &id, Duration::from_hours(WAITING_DAYS as u64 * 24)).await?;
        Ok(true)
    }
}

fn carried(index: usize, node: &Node, pasted: &[(&str, &str)]) -> Option<Carried> {
    let parameters = &node.parameters;
    let is_plain_request = node.type_name == "n8n-nodes-base.httpRequest"
        && node.version() >= 3.0
        && !node.is_disabled()
        && parameters.get("authentication").is_none_or(|way| way == "none");
    let [Some(host)] = &credential_hosts(node)[..] else { return None };
    let in_list = |(carrier, (switch, list, _)): (usize, &(&str, &str, &str))| {
        let pairs = parameters.get(*list)?["parameters"].as_array()?;
        let pairs = (parameters.get(*switch)? == true).then_some(pairs)?;
        pairs.iter().enumerate().find_map(|(at, pair)| {
            let (name, value) = (pair["name"].as_str()?, pair["value"].as_str()?);
            let (placeholder, secret) = pasted.iter().find(|(it, _)| value.contains(it))?;
            let is_fixed = !value.contains("{{") && value.matches(PLACEHOLDER_START).count() == 1;
            let value = value.trim_start_matches('=').replace(placeholder, secret);
            let entries = [("name".into(), name.to_owned()), ("value".into(), value)].into();
            is_fixed.then(|| Carried { node: index, carrier, at, host: host.clone(), entries })
        })
    };
    CARRIERS.iter().enumerate().find_map(in_list).filter(|_| is_plain_request)
}
