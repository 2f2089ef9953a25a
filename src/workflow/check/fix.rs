//! Makes the repairs that have only one possible meaning.

use super::findings::Finding;
use super::run_rules;
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::workflow::Workflow;
use crate::workflow::read::Document;
use serde_json::{Value, json};
use std::collections::HashMap;

/// The code of the notes that tell of repairs.
pub const FIXED: &str = "fixed";

/// One repair can uncover another, as a right type uncovers its parameters.
const MAX_ROUNDS: usize = 8;

pub(super) enum Change {
    Set(Value),
    Rename(String),
}

/// Returns a note for each repair.
pub fn fix(workflow: &mut Workflow, catalog: &Catalog) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let mut findings = run_rules(workflow, catalog).0;
        findings.retain(|finding| finding.change.is_some());
        if findings.is_empty() {
            break;
        }
        // Two repairs of one place were both worked out from its old value.
        findings.sort_by(|a, b| a.pointer.cmp(&b.pointer));
        findings.dedup_by(|a, b| a.pointer == b.pointer);
        // Of two keys that would get one name, nothing tells which was meant.
        let wanted = findings.iter().filter_map(new_key).fold(HashMap::new(), |mut counts, key| {
            *counts.entry(key).or_insert(0) += 1;
            counts
        });
        findings.retain(|it| new_key(it).is_none_or(|key| wanted[&key] == 1));
        let mut tree = json!(workflow);
        let made: Vec<_> = findings.into_iter().filter_map(|it| apply(it, &mut tree)).collect();
        match serde_json::from_value(tree) {
            Ok(repaired) if !made.is_empty() => *workflow = repaired,
            _ => break,
        }
        notes.extend(made);
    }
    notes
}

/// Also takes up what reading put right. A document that could not be read whole is left alone,
/// since writing it back would lose the rest.
pub fn fix_document(document: &mut Document, catalog: &Catalog) -> Vec<Diagnostic> {
    let Some(workflow) = document.workflow.as_mut().filter(|_| document.is_whole) else {
        return Vec::new();
    };
    let mended = document.problems.drain(..).map(|problem| note(&problem, &problem.message));
    mended.chain(fix(workflow, catalog)).collect()
}

/// The pointer that a finding renames its key to.
fn new_key(finding: &Finding) -> Option<String> {
    let Some(Change::Rename(new)) = &finding.change else { return None };
    Some(format!("{}/{new}", finding.pointer.rsplit_once('/')?.0))
}

fn apply(finding: Finding, tree: &mut Value) -> Option<Diagnostic> {
    let (parent, key) = finding.pointer.rsplit_once('/')?;
    let key = key.replace("~1", "/").replace("~0", "~");
    let message = match finding.change? {
        Change::Set(new) => {
            let place = match tree.pointer_mut(parent)? {
                Value::Object(object) => object.entry(key).or_insert(Value::Null),
                list => list.get_mut(key.parse::<usize>().ok()?)?,
            };
            let message = match &place {
                old if **old == new => return None,
                Value::Null => format!("set it to {}", brief(&new)),
                old => format!("changed {} to {}", brief(old), brief(&new)),
            };
            *place = new;
            message
        }
        Change::Rename(new) => {
            let object = tree.pointer_mut(parent)?.as_object_mut()?;
            if object.contains_key(&new) {
                return None;
            }
            let value = object.shift_remove(&key)?;
            object.insert(new.clone(), value);
            format!("renamed {key:?} to {new:?}")
        }
    };
    Some(note(&finding.diagnostic, &message))
}

fn note(about: &Diagnostic, message: &str) -> Diagnostic {
    let (node, path) = (about.node.clone(), about.path.clone());
    Diagnostic { node, path, ..Diagnostic::note(FIXED, message) }
}

fn brief(value: &Value) -> String {
    super::findings::excerpt(&value.to_string())
}
