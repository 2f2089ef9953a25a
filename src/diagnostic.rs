//! A finding about a plan or a workflow, as data.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name in kebab case, such as `unknown-parameter`. `docs/diagnostics.md` lists them.
    pub code: Cow<'static, str>,
    pub node: Option<String>,
    /// Where in the node or workflow, such as `parameters.options.timeout`.
    pub path: Option<String>,
    pub message: String,
    /// What would be valid instead, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    pub audience: Audience,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The workflow will fail or misbehave.
    Error,
    /// A doubt.
    Warning,
    Note,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// A mistake that the model can repair.
    Model,
    /// A question about a fact that only the user knows.
    User,
    /// A remark for the preview.
    Preview,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, Audience::Model, code, message.into())
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, Audience::Preview, code, message.into())
    }

    pub fn note(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, Audience::Preview, code, message.into())
    }

    /// An error that only the user can settle, by answering `question`.
    pub fn question(code: &'static str, question: impl Into<String>) -> Self {
        Self::new(Severity::Error, Audience::User, code, question.into())
    }

    fn new(severity: Severity, audience: Audience, code: &'static str, message: String) -> Self {
        Self {
            severity,
            code: code.into(),
            node: None,
            path: None,
            message,
            alternatives: Vec::new(),
            audience,
        }
    }

    pub fn on(mut self, node: impl Into<String>) -> Self {
        self.node = Some(node.into());
        self
    }

    pub fn at(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub fn offering(mut self, alternatives: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.alternatives = alternatives.into_iter().map(Into::into).collect();
        self
    }

    /// Such as `error[unknown-field]: Greet: its input has no field "name"`.
    pub fn with_code(&self) -> String {
        format!("{}[{}]: {self}", format!("{:?}", self.severity).to_lowercase(), self.code)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(node) = &self.node {
            write!(f, "{node}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// At most `limit` of the candidates, those most like `wanted` first.
pub fn nearest<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    limit: usize,
) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name))
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup_by_key(|(_, name)| *name);
    scored.into_iter().take(limit).map(|(_, n)| n).collect()
}
