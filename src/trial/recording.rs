//! What the outside gave a real run, so that a trial can meet the same data.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// Unredacted, like the run that it comes from.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// By step: `{exit, replies}`, with the replies by run and then by the item that they answer.
    pub(super) steps: Map<String, Value>,
}

impl Recording {
    /// From an execution with its data, as [`crate::n8n::N8n::run_data`] gives it.
    pub fn of(execution: &Value) -> Self {
        let steps = execution["data"]["resultData"]["runData"].as_object().into_iter().flatten();
        let steps = steps.filter_map(|(name, runs)| Some((name.clone(), step(runs.as_array()?)?)));
        Self { steps: steps.collect() }
    }

    /// Has a step answer every item with these items, at this output.
    pub fn answer(&mut self, step: &str, exit: usize, items: &[Value]) {
        self.steps.insert(step.to_owned(), json!({ "exit": exit, "replies": [[items]] }));
    }
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.steps.keys()).finish()
    }
}

fn step(runs: &[Value]) -> Option<Value> {
    let outputs = runs.first()?["data"]["main"].as_array()?;
    let has_items = |output: &Value| output.as_array().is_some_and(|items| !items.is_empty());
    let exit = outputs.iter().position(has_items).unwrap_or_default();
    let replies = runs.iter().filter_map(|run| run["data"]["main"][exit].as_array());
    Some(json!({ "exit": exit, "replies": replies.map(|it| by_input(it)).collect::<Vec<_>>() }))
}

fn by_input(items: &[Value]) -> Vec<Vec<&Value>> {
    let mut groups = vec![Vec::new()];
    for item in items {
        let pairing = &item["pairedItem"];
        let input = pairing["item"].as_u64().or(pairing[0]["item"].as_u64()).unwrap_or_default();
        let input = (input as usize).min(groups.len() + items.len());
        groups.resize(groups.len().max(input + 1), Vec::new());
        groups[input].push(&item["json"]);
    }
    groups
}
