//! The catalog, its search and its importer.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod agreement;
mod facts;
mod parameters;
mod search;
mod sync;

use flowright::catalog::{AI_PACKAGE, BASE_PACKAGE, Catalog, NodeType};
use serde_json::Value;
use std::path::PathBuf;

/// A built-in node by its short name; the AI package's if both have one.
fn node(short_name: &str) -> &'static NodeType {
    let find = |package| Catalog::builtin().node(&format!("{package}.{short_name}"));
    find(AI_PACKAGE).or_else(|| find(BASE_PACKAGE)).unwrap()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The records of a JSON Lines file that is kept outside the repository; none if it is absent.
pub fn shared_records(file: &str) -> Vec<Value> {
    let shared = std::env::var_os("FLOWRIGHT_SHARED_DIR").unwrap_or_else(|| "../shared".into());
    let path = PathBuf::from(shared).join(file);
    let text = std::fs::read_to_string(&path);
    json_lines(
        &text.inspect_err(|_| eprintln!("skipped: no {}", path.display())).unwrap_or_default(),
    )
}
