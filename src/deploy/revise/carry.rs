//! Carries over what an edit does not name.

use super::Present;
use crate::deploy::Deployable;
use crate::workflow::{Node, Workflow};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::HashMap;

/// The only settings that an edit changes, and so the only ones that an undo changes back.
const EDITED_SETTINGS: [&str; 2] = ["timezone", "executionTimeout"];

/// By node id: its type, and the credentials that it has.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Credentials(HashMap<String, (String, Value)>);

impl Credentials {
    /// What is known of a node already stands.
    pub fn add_those_of(&mut self, workflow: &Workflow) {
        for (id, node) in by_id(workflow) {
            if let Some(credentials) = node.rest.get("credentials")
                && self.0.get(id).is_none_or(|(type_name, _)| *type_name != node.type_name)
            {
                self.0.insert(id.to_owned(), (node.type_name.clone(), credentials.clone()));
            }
        }
    }

    pub fn given_to(&self, edited: &Workflow) -> Workflow {
        let mut edited = edited.clone();
        for node in &mut edited.nodes {
            let known = node.id().and_then(|id| self.0.get(id));
            match known.filter(|(type_name, _)| *type_name == node.type_name) {
                Some((_, credentials)) => {
                    node.rest.insert("credentials".into(), credentials.clone())
                }
                None => node.rest.shift_remove("credentials"),
            };
        }
        edited
    }
}

/// What is `ready`, but with n8n's own values wherever `edited` left the placeholder form alone. Hiding
/// and restoring cannot always give back the very same text, and a placeholder for the chat does
/// not say which chat.
pub fn untouched(present: &Present, edited: &Workflow, ready: &Deployable) -> Workflow {
    let (real, before) = (by_id(&present.live), by_id(&present.version.workflow));
    let mut result = ready.for_n8n.clone();
    let states = edited.nodes.iter().zip(&ready.workflow.nodes);
    for (node, (asked, after)) in result.nodes.iter_mut().zip(states) {
        let known = after.id().and_then(|id| real.get(id).zip(before.get(id)));
        let Some((&real, &before)) = known else { continue };
        if asked == before {
            node.clone_from(real);
        } else {
            keep(&mut node.parameters, &real.parameters, &before.parameters, &after.parameters);
            keep(&mut node.rest, &real.rest, &before.rest, &after.rest);
        }
    }
    if edited.name == present.version.workflow.name {
        result.name.clone_from(&present.live.name);
    }
    result
}

pub fn settings(present: &Workflow, earlier: &Workflow) -> Map<String, Value> {
    let mut settings = present.settings.clone();
    for key in EDITED_SETTINGS {
        match earlier.settings.get(key) {
            Some(value) => settings.insert(key.into(), value.clone()),
            None => settings.shift_remove(key),
        };
    }
    settings
}

type Object = Map<String, Value>;

fn keep(result: &mut Object, real: &Object, before: &Object, after: &Object) {
    for (key, value) in result {
        match (value, real.get(key), before.get(key), after.get(key)) {
            (value, Some(real), Some(before), Some(after)) if before == after => {
                value.clone_from(real);
            }
            (
                Value::Object(result),
                Some(Value::Object(real)),
                Some(Value::Object(before)),
                Some(Value::Object(after)),
            ) => keep(result, real, before, after),
            _ => {}
        }
    }
}

fn by_id(workflow: &Workflow) -> HashMap<&str, &Node> {
    workflow.nodes.iter().filter_map(|node| Some((node.id()?, node))).collect()
}
