//! Finds the jobs of a node, by walking the parameters that choose between them.

use crate::catalog::{Definition, Kind, Operation, Parameters, Property, split_type};
use serde_json::Value;

/// The operations, and the index of the one that a new node does.
pub fn list(node_id: &str, definition: &Definition, version: f64) -> (Vec<Operation>, usize) {
    let mut walk =
        Walk { definition, version, names: selector_names(definition), found: Vec::new() };
    let whole = Operation {
        id: node_id.to_owned(),
        label: definition.display_name.clone(),
        ..Operation::default()
    };
    walk.descend(whole.clone(), 0);
    for selectors in walk.other_settings() {
        walk.descend(Operation { selectors, ..whole.clone() }, 0);
    }
    let untouched = Parameters::new();
    let defaults = definition.resolve(&untouched, version);
    let default = walk.found.iter().position(|operation| {
        operation.selectors.iter().all(|(name, value)| defaults.get(name) == Some(value))
    });
    (walk.found, default.unwrap_or(0))
}

/// The parameters that choose the job, outermost first.
fn selector_names(definition: &Definition) -> &'static [&'static str] {
    let has = |name| definition.properties_named(name).any(|it| it.kind == Kind::Options);
    match split_type(&definition.type_name).1 {
        _ if definition.trigger => &[],
        "merge" => &["mode", "combineBy"],
        "aggregate" => &["aggregate"],
        "wait" => &["resume"],
        // Their `mode` says how the one job is written down or batched.
        "code" | "set" | "switch" | "executeWorkflow" | "timeSaved" | "uproc" => &[],
        _ if has("resource") || has("operation") => &["resource", "operation"],
        _ if has("action") => &["action"],
        _ => &["mode"],
    }
}

struct Walk<'a> {
    definition: &'a Definition,
    version: f64,
    names: &'static [&'static str],
    found: Vec<Operation>,
}

impl Walk<'_> {
    fn descend(&mut self, partial: Operation, depth: usize) {
        let Some(name) = self.names.get(depth) else {
            let is_new = self.found.iter().all(|known| known.id != partial.id);
            // Another setting that merely hides the selectors is no job of its own.
            if is_new && (self.found.is_empty() || partial.id.contains('.')) {
                self.found.push(partial);
            }
            return;
        };
        let branches = self.branches(&partial, name);
        if branches.is_empty() {
            return self.descend(partial, depth + 1);
        }
        for branch in branches {
            self.descend(branch, depth + 1);
        }
    }

    fn branches(&self, partial: &Operation, name: &str) -> Vec<Operation> {
        let resolved = self.definition.resolve(&partial.selectors, self.version);
        let choices = resolved.field(name).map(|field| &field.property.choices);
        let offered = (choices.into_iter().flatten())
            .filter(|choice| choice.display.as_ref().is_none_or(|display| resolved.shows(display)));
        let resource = resolved.chosen("resource").filter(|_| name == "operation");
        let branch = |choice: &crate::catalog::Choice| {
            let mut selectors = partial.selectors.clone();
            selectors.insert(name.to_owned(), choice.value.clone());
            let segment =
                choice.value.as_str().map_or_else(|| choice.value.to_string(), Into::into);
            let label = match (&choice.action, resource) {
                (Some(action), _) => action.clone(),
                (None, Some(resource)) => format!("{}: {}", resource.name, choice.name),
                (None, None) => choice.name.clone(),
            };
            let id = format!("{}.{}", partial.id, segment.replace(char::is_whitespace, "_"));
            Operation { id, selectors, label, ..Operation::default() }
        };
        offered.map(branch).collect()
    }

    /// Some jobs appear only under another setting, as Discord's do when it signs in by webhook.
    fn other_settings(&self) -> Vec<Parameters> {
        let is_selector = |name: &str| self.names.contains(&name);
        let settings = |property: &Property| -> Parameters {
            (property.display.show.iter())
                .filter(|(key, _)| !is_selector(key))
                .filter(|(key, _)| self.definition.properties_named(key).next().is_some())
                .filter_map(|(key, tests)| Some((key.clone(), tests.first()?.clone())))
                .filter(|(_, value)| !matches!(value, Value::Object(_)))
                .collect()
        };
        let mut all: Vec<_> = (self.definition.properties.iter())
            .filter(|property| is_selector(&property.name))
            .map(settings)
            .filter(|settings| !settings.is_empty())
            .collect();
        all.dedup();
        all
    }
}
