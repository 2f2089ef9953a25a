//! The URLs at which a published workflow is called.

use super::{DeployError, Deployer, LOCK_PATIENCE};
use crate::workflow::{Node, Workflow};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeSet;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Address {
    pub node: String,
    pub kind: AddressKind,
    pub method: String,
    pub url: String,
    /// n8n keeps one namespace of paths for all kinds.
    #[serde(skip)]
    pub(super) path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AddressKind {
    Webhook,
    Form,
    Chat,
    Mcp,
}

impl Deployer<'_> {
    pub fn addresses(&self, workflow: &Workflow) -> Vec<Address> {
        let mut addresses = Vec::new();
        for node in workflow.nodes.iter().filter(|node| !node.is_disabled()) {
            let Some((kind, path)) = route(node) else { continue };
            let prefix = match kind {
                AddressKind::Form if node.version() >= 2.0 => "form",
                AddressKind::Mcp => "mcp",
                _ => "webhook",
            };
            let url = self.n8n.public_url(&format!("{prefix}/{path}"));
            addresses.extend(methods(node, kind).into_iter().map(|method| Address {
                node: node.name.clone(),
                kind,
                method: method.to_owned(),
                url: url.clone(),
                path: path.clone(),
            }));
        }
        addresses
    }

    /// Whether some published workflow answers there. Asking runs nothing.
    pub(super) async fn is_served(&self, address: &Address) -> Result<bool, DeployError> {
        let methods = self.n8n.methods_at(&format!("webhook/{}", address.path)).await?;
        Ok(methods.contains(&address.method))
    }

    /// Runs `publishing` if the addresses are free, and keeps other deploys off them meanwhile:
    /// n8n lets two workflows that are published at once both have one path.
    pub(super) async fn holding_paths<T>(
        &self,
        addresses: &[Address],
        publishing: impl Future<Output = Result<T, DeployError>>,
    ) -> Result<T, DeployError> {
        let mut locks = Vec::new();
        // Everyone locks in the same order, so nobody waits in a circle.
        let paths: BTreeSet<&String> = addresses.iter().map(|address| &address.path).collect();
        let result = async {
            for path in paths {
                locks.push(self.store.lock(&format!("path:{path}"), LOCK_PATIENCE).await?);
            }
            for address in addresses {
                if self.is_served(address).await? {
                    return Err(DeployError::PathInUse(format!(
                        "{} {}",
                        address.method, address.url
                    )));
                }
            }
            publishing.await
        }
        .await;
        for lock in locks {
            lock.release().await;
        }
        result
    }
}

pub(super) fn is_addressed(node: &Node) -> bool {
    kind(node).is_some()
}

fn kind(node: &Node) -> Option<AddressKind> {
    match node.type_name.as_str() {
        "n8n-nodes-base.webhook" => Some(AddressKind::Webhook),
        "n8n-nodes-base.formTrigger" => Some(AddressKind::Form),
        "@n8n/n8n-nodes-langchain.chatTrigger" => Some(AddressKind::Chat),
        "@n8n/n8n-nodes-langchain.mcpTrigger" => Some(AddressKind::Mcp),
        _ => None,
    }
}

/// `None` also for a path that an expression computes, and for a chat that is not public.
fn route(node: &Node) -> Option<(AddressKind, String)> {
    let kind = kind(node)?;
    let id = node.rest.get("webhookId")?.as_str()?;
    let in_options = node.parameters.get("options").and_then(|options| options.get("path"));
    let written = [node.parameters.get("path"), in_options].into_iter().flatten();
    let path = written.filter_map(Value::as_str).find(|path| !path.is_empty()).unwrap_or(id);
    if path.starts_with('=') && path.contains("{{") {
        return None;
    }
    let path = path.trim_start_matches('=').trim_matches('/');
    let path = match kind {
        AddressKind::Chat if node.parameters.get("public") != Some(&Value::Bool(true)) => {
            return None;
        }
        AddressKind::Chat => format!("{id}/chat"),
        AddressKind::Form if node.version() < 2.0 => format!("{path}/n8n-form"),
        AddressKind::Mcp if node.version() < 2.0 => format!("{path}/sse"),
        _ if path.split('/').any(|part| part.starts_with(':')) => format!("{id}/{path}"),
        _ if path.is_empty() => id.to_owned(),
        _ => path.to_owned(),
    };
    Some((kind, path))
}

fn methods(node: &Node, kind: AddressKind) -> Vec<&str> {
    let several = node.parameters.get("multipleMethods") == Some(&Value::Bool(true));
    match (kind, node.parameters.get("httpMethod")) {
        (AddressKind::Webhook, Some(Value::String(method))) => vec![method],
        (AddressKind::Webhook, Some(Value::Array(methods))) => {
            methods.iter().filter_map(Value::as_str).collect()
        }
        (AddressKind::Webhook, _) if several => vec!["GET", "POST"],
        _ => vec!["GET"],
    }
}
