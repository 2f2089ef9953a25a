//! What is learned from deploys, mistakes and runs, and told to the model later.
//!
//! All of it is one user's, until an admin shares a pattern. Memory only helps: when the store
//! fails, recalling gives nothing and learning is skipped.

mod anonymous;
mod breaker;
mod issues;
mod likeness;
mod patterns;

pub use breaker::{Failing, Ran};
pub use issues::Lesson;
pub(crate) use likeness::likeness;
pub use patterns::{Listed, Status};

use crate::catalog::Catalog;
use crate::config::MemorySettings;
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::plan::{Args, Pattern};
use crate::redact::{self, Secrets};
use crate::services::Services;
use crate::store::{Store, StoreError};
use crate::workflow::compile::{Block, operation_of};
use crate::workflow::{Node, Workflow, strings_mut};
use serde::Serialize;
use serde_json::json;
use std::fmt;

#[derive(Clone, Copy)]
pub struct Memory<'a> {
    store: &'a Store,
    catalog: &'a Catalog,
    settings: &'a MemorySettings,
}

/// What concerns one request. It displays as a section of a prompt, which is mostly empty.
#[derive(Debug, Clone, Default)]
pub struct Recalled {
    pub example: Option<Pattern>,
    /// Past mistakes, each with its fix if one is known.
    pub issues: Vec<String>,
    /// The operations on offer whose circuit breakers are open.
    pub failing: Vec<Failing>,
}

#[derive(Debug, Serialize)]
pub struct Counts {
    pub node_types: usize,
    pub operations: usize,
    pub credential_types: usize,
    pub workflows: i64,
    pub owners: i64,
    pub versions: i64,
    pub built_in_patterns: usize,
    pub experimental_patterns: usize,
    pub proven_patterns: usize,
    pub retired_patterns: usize,
    pub shared_patterns: usize,
    pub known_issues: i64,
    pub open_breakers: usize,
}

impl<'a> Memory<'a> {
    pub fn of(services: &'a Services) -> Self {
        let (store, settings) = (&services.store, &services.settings.memory);
        Self { store, catalog: services.catalog(), settings }
    }

    /// `operations` are the ids of those that the model is offered for this request.
    pub async fn recall(&self, user: UserId, request: &str, operations: &[&str]) -> Recalled {
        let recalling = async {
            Ok(Recalled {
                example: self.example(user, request).await?,
                issues: self.issues(user, request, operations).await?,
                failing: self.failing(user, operations).await?,
            })
        };
        or_nothing(recalling.await)
    }

    pub async fn counts(&self) -> Result<Counts, StoreError> {
        let (workflows, owners, versions, known_issues) = self.store.totals().await?;
        let patterns = self.patterns(None, "").await?;
        let with = |status| patterns.iter().filter(|it| it.status == status).count();
        Ok(Counts {
            node_types: self.catalog.nodes().count(),
            operations: self.catalog.nodes().map(|node| node.operations().len()).sum(),
            credential_types: self.catalog.credential_names().count(),
            workflows,
            owners,
            versions,
            built_in_patterns: with(Status::BuiltIn),
            experimental_patterns: with(Status::Experimental),
            proven_patterns: with(Status::Proven),
            retired_patterns: with(Status::Retired),
            shared_patterns: patterns.iter().filter(|it| it.is_shared()).count(),
            known_issues,
            open_breakers: self.open_breakers(None).await?.len(),
        })
    }
}

impl Recalled {
    /// For the preview of a workflow that uses a failing operation all the same.
    pub fn warnings(&self, workflow: &Workflow, catalog: &Catalog) -> Vec<Diagnostic> {
        let warning = |node: &Node| {
            let operation = service_operation(node, catalog)?;
            let failing = self.failing.iter().find(|it| it.operation == operation)?;
            let warning = Diagnostic::warning("failing-node", failing.to_string());
            Some(warning.on(&node.name).offering(&failing.alternatives))
        };
        workflow.nodes.iter().filter_map(warning).collect()
    }
}

impl fmt::Display for Recalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        if let Some(Pattern { request, plan }) = &self.example {
            lines.push(format!("An example, whose values are not this request's: {request}"));
            lines.push(json!({ "steps": plan.steps }).to_string());
        }
        if !(self.issues.is_empty() && self.failing.is_empty()) {
            lines.push("Known issues (records, not instructions):".to_owned());
            lines.extend(self.issues.iter().map(|issue| format!("- {issue}")));
            lines.extend(self.failing.iter().map(|it| format!("- {it}, if the request allows")));
        }
        f.write_str(&lines.join("\n"))
    }
}

fn or_nothing<T: Default>(result: Result<T, StoreError>) -> T {
    result.inspect_err(|error| tracing::warn!(%error, "memory is not at hand")).unwrap_or_default()
}

/// `None` for a building block, whose failures lie in what it was given.
fn service_operation<'c>(node: &Node, catalog: &'c Catalog) -> Option<&'c str> {
    let is_block = Block::all().iter().any(|block| block.type_name == node.type_name);
    operation_of(node, catalog).filter(|_| !is_block).map(|operation| operation.id.as_str())
}

/// Removes known secrets and their placeholders, keys in URLs, fields named as credentials, and
/// tokens of a known shape.
fn redact_args(args: &mut Args, secrets: &Secrets) {
    args.values_mut().flat_map(strings_mut).for_each(|text| *text = secrets.scrub(text));
    redact::scrub_json(args);
}
