//! What kind of items a step makes.

use super::blocks::{HTTP, SPLIT, WEBHOOK};
use crate::catalog::Catalog;
use crate::workflow::Node;
use serde_json::Value;

const PASSES_ITEMS_ON: [&str; 10] = [
    "if",
    "filter",
    "switch",
    "limit",
    "sort",
    "removeDuplicates",
    "wait",
    "noOp",
    "respondToWebhook",
    "splitInBatches",
];

/// After these, n8n can no longer tell which earlier item an item came from.
const REGROUPS: [&str; 5] = ["aggregate", "summarize", "code", "function", "itemLists"];

/// Operations that start with one of these act on a service, and answer with a receipt.
const ACTS: [&str; 16] = [
    "send", "post", "create", "update", "append", "insert", "upsert", "delete", "add", "push",
    "share", "reply", "set", "publish", "remove", "move",
];

#[derive(Debug, Clone, Default)]
pub struct Yield {
    /// The known fields, as dotted paths, shallowest first.
    pub fields: Vec<String>,
    /// Where the fields that people mean are, such as a webhook's `body`.
    pub payload: Vec<String>,
    /// Whether its data has fields that we cannot know.
    pub is_open: bool,
    /// Whether it reports on something that it did, rather than bringing data.
    pub is_receipt: bool,
    /// Whether a run has just one such item.
    pub single: bool,
    /// Whether one item may become many.
    pub multiplies: bool,
    pub regroups: bool,
    /// The field in which Split Out puts an element that is not an object.
    pub element: Option<String>,
    /// Whether it puts objects there too, as it does when it keeps other fields.
    pub wraps_objects: bool,
}

pub fn is_an_act(operation: &str) -> bool {
    ACTS.iter().any(|verb| operation.starts_with(verb))
}

/// `None` for a step that passes its input on.
pub fn yield_of(node: &Node, catalog: &Catalog) -> Option<Yield> {
    let short_type = node.short_type();
    if node.is_disabled() || PASSES_ITEMS_ON.contains(&short_type) {
        return None;
    }
    let definition = catalog.node(&node.type_name).and_then(|it| it.running(node.version()));
    let Some(definition) = definition else { return Some(Yield::anything()) };
    let resolved = definition.resolve(&node.parameters, node.version());
    let output = catalog.output_fields(&node.type_name, node.version(), &node.parameters);
    let paths = output.map(|output| output.fields.paths()).unwrap_or_default();
    let operation = resolved.text("operation").unwrap_or_default();
    let is_receipt = !definition.trigger && is_an_act(operation);
    let mut yields = Yield {
        fields: paths.into_iter().map(|(path, _)| path).collect(),
        is_open: !is_receipt && !output.is_some_and(|output| output.complete),
        is_receipt,
        single: definition.trigger && definition.webhooks,
        multiplies: !is_receipt && (definition.polling || !definition.trigger),
        regroups: REGROUPS.contains(&short_type),
        ..Yield::default()
    };
    if definition.trigger && yields.has("body") && yields.has("headers") {
        yields.payload = vec!["body".into()];
        yields.is_open = true;
    }
    let named = |list: &str, key: &str| {
        let entries = resolved.get(list).and_then(Value::as_array).into_iter().flatten();
        entries.filter_map(|entry| entry[key].as_str()).map(str::to_owned).collect::<Vec<_>>()
    };
    match (node.type_name.as_str(), short_type) {
        (WEBHOOK, _) => {
            let has_body = !matches!(resolved.text("httpMethod"), Some("GET" | "HEAD"));
            yields.payload = vec![if has_body { "body" } else { "query" }.into()];
            yields.fields = ["body", "query", "headers", "params"].map(String::from).into();
            let path = resolved.text("path").unwrap_or_default().split('/');
            let slots = path.filter_map(|part| part.strip_prefix(':'));
            yields.fields.extend(slots.map(|name| format!("params.{name}")));
            yields.is_open = true;
        }
        (HTTP, _) => {
            yields.is_receipt = resolved.text("method") != Some("GET");
            yields.multiplies = !yields.is_receipt;
        }
        (SPLIT, _) => {
            yields.element = resolved.text("fieldToSplitOut").map(str::to_owned);
            yields.wraps_objects = resolved.text("include").is_some_and(|it| it != "noOtherFields");
        }
        (_, "scheduleTrigger" | "manualTrigger") => (yields.single, yields.is_open) = (true, false),
        (_, "formTrigger") => {
            yields.fields.extend(named("formFields.values", "fieldLabel"));
            yields.fields.extend(named("formFields.values", "fieldName"));
            yields.is_open = false;
        }
        (_, "set") => {
            yields = Yield::exactly(named("assignments.assignments", "name"));
            yields.is_open = yields.fields.is_empty() || resolved.is_on("includeOtherFields");
            let roots: Vec<_> = yields.fields.iter().filter_map(|it| it.split_once('.')).collect();
            let roots: Vec<_> = roots.into_iter().map(|(root, _)| root.to_owned()).collect();
            yields.fields.extend(roots);
        }
        (_, "aggregate") => {
            if let Some(name) = resolved.text("destinationFieldName") {
                (yields.fields, yields.is_open) = (vec![name.to_owned()], false);
            }
            (yields.single, yields.multiplies) = (true, false);
        }
        (_, "agent") => yields = Yield::exactly(["output"]),
        _ => {}
    }
    Some(yields)
}

impl Yield {
    pub fn anything() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn exactly(fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { fields: fields.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field == name)
    }

    /// The shallowest known path that ends in `name`.
    pub fn nested(&self, name: &str) -> Option<Vec<&str>> {
        let paths = self.fields.iter().map(|field| field.split('.').collect::<Vec<_>>());
        let mut paths = paths.filter(|path| path[0] != "headers");
        paths.find(|path| path.last() == Some(&name))
    }
}
