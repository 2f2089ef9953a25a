//! What a workflow may do without an admin's approval.
//!
//! The review reads the workflow's text and looks nothing up. It reads every value, hidden and
//! disabled ones too, and what it cannot read is a concern. `docs/policy.md` gives the rules.

mod address;
mod frequency;
mod hosts;
mod nodes;
mod plain;
mod scripts;
mod sub_workflows;

pub use hosts::{credential_hosts, is_closed_host};

use crate::catalog::Catalog;
use crate::config::PolicySettings;
use crate::diagnostic::Diagnostic;
use crate::workflow::{Node, Workflow};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

/// What the review knows of the installation and of the workflow's owner.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a PolicySettings,
    /// n8n's ids of the workflows that the owner may call.
    pub own_workflows: &'a [String],
    /// The credential types for which the workflow gets a credential that is not its owner's.
    pub shared_credentials: &'a [String],
}

/// One reason why a workflow needs approval.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Concern {
    pub kind: Kind,
    /// `None` for a setting of the workflow.
    pub node: Option<String>,
    pub path: String,
    /// Such as "runs shell commands". It quotes no values, since they may be secret.
    pub reason: String,
    /// In lower case, without a port.
    pub host: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Shell,
    Files,
    N8nApi,
    OtherWorkflow,
    DataTable,
    SharedCredential,
    PrivateHost,
    ComputedHost,
    Code,
    FrequentSchedule,
    UnknownNode,
}

/// Everything in a workflow that needs approval. Pass it with its secrets in place, since a
/// placeholder could stand for a host or for code.
pub fn review(workflow: &Workflow, catalog: &Catalog, context: &Context<'_>) -> Vec<Concern> {
    review_at(0, workflow, catalog, context)
}

/// Whether a node's code and expressions only work on data, so that running them has no effects.
pub fn is_plain(node: &Node) -> bool {
    scripts::excesses(node).is_empty()
}

fn review_at(
    depth: usize,
    workflow: &Workflow,
    catalog: &Catalog,
    context: &Context<'_>,
) -> Vec<Concern> {
    let mut concerns = IndexSet::new();
    concerns.extend(sub_workflows::error_workflow(workflow, context));
    for node in workflow.nodes.iter().filter(|node| node.type_name != "n8n-nodes-base.stickyNote") {
        let mut review = Review { node, catalog, context, depth, concerns: &mut concerns };
        nodes::review(&mut review);
        sub_workflows::review(&mut review);
        hosts::review(&mut review);
        frequency::review(&mut review);
        for (path, reason) in scripts::excesses(node) {
            review.raise(Kind::Code, &path, reason);
        }
    }
    concerns.into_iter().collect()
}

/// The review of one node.
struct Review<'a> {
    node: &'a Node,
    catalog: &'a Catalog,
    context: &'a Context<'a>,
    /// How many inline workflows it lies within.
    depth: usize,
    concerns: &'a mut IndexSet<Concern>,
}

impl<'a> Review<'a> {
    fn raise(&mut self, kind: Kind, path: &str, reason: impl Into<String>) {
        self.raise_about(None, kind, path, reason);
    }

    fn raise_about(
        &mut self,
        host: Option<&str>,
        kind: Kind,
        path: &str,
        reason: impl Into<String>,
    ) {
        self.concerns.insert(Concern {
            kind,
            node: Some(self.node.name.clone()),
            path: path.to_owned(),
            reason: reason.into(),
            host: host.map(str::to_owned),
        });
    }

    /// A top-level parameter that is text, or a locator's text.
    fn text(&self, name: &str) -> Option<&'a str> {
        let value = self.node.parameters.get(name)?;
        value.get("value").unwrap_or(value).as_str()
    }

    /// Whether a parameter has this value, which is also its default.
    fn is_left_at(&self, name: &str, default: &str) -> bool {
        self.node.parameters.get(name).is_none_or(|value| value == default)
    }

    /// The credential types that the node takes, as it is set.
    fn credentials(&self) -> Vec<&'a str> {
        let node = self.node;
        let definition =
            self.catalog.node(&node.type_name).and_then(|it| it.running(node.version()));
        let needs = definition.map(|it| it.resolve(&node.parameters, node.version()).credentials());
        needs.into_iter().flatten().map(|need| need.name).collect()
    }
}

/// A node's type without its package or the suffix of a tool variant.
fn family(node: &Node) -> &str {
    let name = node.short_type();
    name.strip_suffix("HitlTool").or_else(|| name.strip_suffix("Tool")).unwrap_or(name)
}

/// Calls `visit` with the path, the key and the text of each text among a node's parameters.
fn each_text(node: &Node, visit: &mut dyn FnMut(&str, &str, &str)) {
    fn walk(path: &str, key: &str, value: &Value, visit: &mut dyn FnMut(&str, &str, &str)) {
        match value {
            Value::String(text) => visit(path, key, text),
            Value::Array(list) => {
                for (at, entry) in list.iter().enumerate() {
                    walk(&format!("{path}[{at}]"), key, entry, visit);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    // n8n puts a locator's value in the locator's place.
                    let is_located = name == "value" && fields.contains_key("mode");
                    let key = if is_located { key } else { name };
                    walk(&format!("{path}.{name}"), key, field, visit);
                }
            }
            _ => {}
        }
    }
    for (key, value) in &node.parameters {
        walk(&format!("parameters.{key}"), key, value, visit);
    }
}

impl<'a> Context<'a> {
    /// For an owner with no workflows and no shared credentials.
    pub fn new(settings: &'a PolicySettings) -> Self {
        Self { settings, own_workflows: &[], shared_credentials: &[] }
    }
}

impl Concern {
    /// For a dry run or a trial, which a needed approval does not stop.
    pub fn note(&self) -> Diagnostic {
        let message = format!("needs an admin's approval, because it {}", self.reason);
        let note = Diagnostic::note("needs-approval", message).at(&self.path);
        Diagnostic { node: self.node.clone(), ..note }
    }

    /// Whether it is about a host that this request names.
    pub fn is_host_named_in(&self, goal: &str) -> bool {
        self.host.as_deref().is_some_and(|host| address::is_named_in(goal, host))
    }
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.node.as_deref().unwrap_or("The workflow"), self.reason)
    }
}
