//! The hosts that a node is told to call.

use super::address::Destination;
use super::{Kind, Review, each_text, family};
use crate::catalog::Catalog;
use crate::config::PolicySettings;
use crate::plan::DELIVERY_PLACEHOLDER;
use crate::workflow::Node;

/// What a node does with an address.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// n8n calls it, with the node's credential.
    Signed,
    /// n8n calls it, without.
    Fetched,
    /// It is data for a service, such as a link in a message.
    Passed,
}

pub(super) fn review(it: &mut Review<'_>) {
    let (node, shared) = (it.node, it.context.shared_credentials);
    let is_shared = |name: &&str| shared.iter().any(|it| it == name);
    // An expression may choose the type, so those that are bound count too.
    let bound = node.rest.get("credentials").and_then(|it| it.as_object()).into_iter().flatten();
    let credential =
        it.credentials().into_iter().chain(bound.map(|it| it.0.as_str())).find(is_shared);
    each_text(node, &mut |path, key, text| {
        let Some(role) = role(node, path, key) else { return };
        // In an edit it stands for whatever looks like our address, and that needs no credential.
        if path == "parameters.url" && text == DELIVERY_PLACEHOLDER && credential.is_none() {
            return;
        }
        // Without a scheme, what a service is given may be any name or id.
        if role == Role::Passed && !text.contains("://") && key != "host" {
            return;
        }
        let credential = credential.filter(|_| role == Role::Signed);
        for destination in destinations(node, key, text) {
            judge(it, path, role, credential, destination);
        }
    });
}

/// The hosts to which a node is told to send its credential, with `None` for a computed one. It is
/// empty for a node that calls only its own service.
pub fn credential_hosts(node: &Node) -> Vec<Option<String>> {
    let mut hosts = Vec::new();
    each_text(node, &mut |path, key, text| {
        if role(node, path, key) == Some(Role::Signed) {
            hosts.extend(destinations(node, key, text).into_iter().filter_map(|it| match it {
                Destination::Host(address) => Some(Some(address.host)),
                Destination::Nowhere => None,
                Destination::File | Destination::Unknown => Some(None),
            }));
        }
    });
    hosts
}

/// Whether a URL or host name is private and not on the admin's list, or cannot be told from one.
pub fn is_closed_host(address: &str, settings: &PolicySettings) -> bool {
    match Destination::of(address) {
        Destination::Host(address) => address.is_closed(settings),
        Destination::Nowhere => false,
        Destination::File | Destination::Unknown => true,
    }
}

fn role(node: &Node, path: &str, key: &str) -> Option<Role> {
    let name = key.to_lowercase();
    let endings = ["url", "uri", "link", "host", "hostname", "endpoint"];
    let is_address = endings.iter().any(|it| name.trim_end_matches('s').ends_with(it));
    let is_top = path.split('.').nth(1) == Some(key);
    Some(match (family(node), key) {
        // These hold the user's own columns and the editor's labels.
        _ if path.starts_with("parameters.columns.") || key.starts_with("cachedResult") => {
            return None;
        }
        (_, "proxy") if !is_top => Role::Signed,
        (_, "baseURL" | "endpointUrl" | "sseEndpoint" | "nextURL") => Role::Signed,
        ("httpRequest" | "toolHttpRequest", "url") | ("graphql", "endpoint") => Role::Signed,
        (_, "feedUrl" | "webhookUri" | "schemaRegistryUrl" | "workflowUrl") => Role::Fetched,
        ("git", "sourceRepository" | "targetRepository") => Role::Signed,
        _ if !is_address => return None,
        ("rssFeedRead" | "sseTrigger" | "e2eTestPollingTrigger", _) => Role::Fetched,
        ("anthropic" | "googleGemini" | "ollama", _) => Role::Fetched,
        _ if Catalog::builtin().node(&node.type_name).is_none() => Role::Signed,
        _ => Role::Passed,
    })
}

fn destinations(node: &Node, key: &str, text: &str) -> Vec<Destination> {
    let plain = text.trim_prefix('=');
    let is_computed = text.starts_with('=') && text.contains("{{");
    match plain.split_once('{') {
        // A computed part could add a comma, and any address after it.
        _ if key.ends_with("Urls") && is_computed => vec![Destination::Unknown],
        _ if key.ends_with("Urls") => plain.split(',').map(Destination::of).collect(),
        // The agent fills in `{name}`.
        Some((start, _)) if family(node) == "toolHttpRequest" => vec![Destination::of_start(start)],
        _ => vec![Destination::of(text)],
    }
}

fn judge(
    it: &mut Review<'_>,
    path: &str,
    role: Role,
    shared_credential: Option<&str>,
    destination: Destination,
) {
    let address = match destination {
        Destination::Nowhere => return,
        Destination::File => return it.raise(Kind::Files, path, "uses a local file or socket"),
        Destination::Unknown if role == Role::Passed => return,
        Destination::Unknown => {
            it.raise(Kind::ComputedHost, path, "calls a host that is not known until it runs");
            None
        }
        Destination::Host(address) => Some(address),
    };
    let host = address.as_ref().map(|address| address.host.as_str());
    if let Some(address) = &address
        && address.is_closed(it.context.settings)
    {
        let verb = if role == Role::Passed { "points a service at" } else { "calls" };
        let reason = format!("{verb} the private host {}", address.host);
        it.raise_about(host, Kind::PrivateHost, path, reason);
    }
    if let Some(name) = shared_credential {
        let service = it.catalog.credential(name).map_or(name, |known| &known.display_name);
        let to = host.unwrap_or("a computed host");
        let reason = format!("sends the shared credential for {service} to {to}");
        it.raise_about(host, Kind::SharedCredential, path, reason);
    }
}
