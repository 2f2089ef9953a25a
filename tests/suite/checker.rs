//! The checker, through the library and through `flowright check`.

mod command;
mod corpus;
mod faults;
mod mistakes;
mod properties;
mod real_n8n;
mod sound;

use crate::support::nodes::*;
use flowright::catalog::Catalog;
use flowright::diagnostic::Diagnostic;
use flowright::workflow::{check, read};
use serde_json::Value;

fn diagnostics(workflow: &Value) -> Vec<Diagnostic> {
    let documents = read::workflows(&workflow.to_string());
    documents.iter().flat_map(|it| check::check_document(it, Catalog::builtin())).collect()
}

fn errors(workflow: &Value) -> Vec<Diagnostic> {
    diagnostics(workflow).into_iter().filter(Diagnostic::is_error).collect()
}
