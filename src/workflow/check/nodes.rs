//! A node's identity, type and version, and its settings outside `parameters`.

use super::findings::Findings;
use super::path::Path;
use super::spelling;
use super::subject::{Step, Subject};
use crate::catalog::{AI_PACKAGE, BASE_PACKAGE, Catalog, NodeType};
use crate::diagnostic::nearest;
use crate::workflow::{json_type, whole_number};
use serde_json::Value;
use std::collections::HashMap;

const SWITCHES: &[&str] = &[
    "disabled",
    "retryOnFail",
    "alwaysOutputData",
    "executeOnce",
    "continueOnFail",
    "notesInFlow",
];
const NUMBERS: &[&str] = &["maxTries", "waitBetweenTries"];
const OTHER_KEYS: &[&str] =
    &["id", "webhookId", "credentials", "onError", "notes", "parameters", "typeVersion"];
/// Keys that n8n or its template library leave in exports, and that change nothing.
const LABELS: &str = "
    cid color createdAt creator customTelemetryTags description extendsCredential
    forceCustomOperation issues meta rewireOutputLogTo updatedAt";
const ON_ERROR: &[&str] = &["stopWorkflow", "continueRegularOutput", "continueErrorOutput"];

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    if subject.steps.iter().all(Step::is_note) {
        out.refusal(None, &Path::top("nodes"), "empty-workflow", "the workflow has no nodes");
    }
    let mut ids = HashMap::new();
    let mut counts = HashMap::new();
    for step in &subject.steps {
        let (node, path) = (step.node, Path::node(step.at));
        if subject.graph.find(&node.name) != Some(step.at) {
            let message = format!("another node is also named {:?}", node.name);
            out.refusal(Some(step), &path.key("name"), "duplicate-name", message);
        }
        if let Some(id) = node.rest.get("id").and_then(Value::as_str).filter(|id| !id.is_empty())
            && let Some(other) = ids.insert(id, &node.name)
        {
            let message = format!("its id is also that of {other:?}");
            out.refusal(Some(step), &path.key("id"), "duplicate-id", message);
        }
        if let Some(most) = step.values.as_ref().and_then(|it| it.definition().max_nodes) {
            let count = counts.entry(&node.type_name).or_insert(0);
            *count += 1;
            if *count > most {
                let message = format!("n8n's editor allows only {most} of {}", step.label());
                out.warning(step, &path.key("type"), "too-many-nodes", message);
            }
        }
        match step.node_type {
            Some(known) => version(step, known, out),
            // Reading has reported that it has no type.
            None if node.type_name.is_empty() => {}
            None => unknown_type(step, subject.catalog, out),
        }
        for (key, value) in &node.rest {
            setting(step, &path.key(key), value, out);
        }
    }
}

/// Whether a key belongs beside `parameters`, rather than inside it.
pub(super) fn is_node_setting(key: &str) -> bool {
    SWITCHES.contains(&key) || NUMBERS.contains(&key) || matches!(key, "onError" | "credentials")
}

fn unknown_type(step: &Step<'_>, catalog: &Catalog, out: &mut Findings) {
    let (written, short) = (step.node.type_name.as_str(), step.node.short_type());
    let package = written.strip_suffix(short).unwrap_or_default().trim_end_matches('.');
    let node = Path::node(step.at);
    // n8n loads only packages named n8n-nodes-…, and the files of its custom folder.
    let could_exist = package == "CUSTOM"
        || package.rsplit('/').next().is_some_and(|name| name.starts_with("n8n-nodes-"));
    let imitates_own = [BASE_PACKAGE, AI_PACKAGE, "n8n-nodes-langchain", "@n8n/n8n-nodes-base"]
        .into_iter()
        .any(|own| strsim::osa_distance(own, package) <= 1);
    if could_exist && !imitates_own && !catalog.covers(written) {
        let message = format!(
            "the package {package:?} is not in the catalog, so this node is not checked; \
             `flowright catalog sync` adds the nodes of your n8n"
        );
        out.warning(step, &node.key("type"), "unknown-package", message);
        return;
    }
    let finding = out.error(
        step,
        &node.key("type"),
        "unknown-type",
        format!("there is no node type {written:?}"),
    );
    if !finding.may_suggest {
        return;
    }
    let by_short: HashMap<_, _> = catalog.nodes().map(|it| (it.short_name(), it.name())).collect();
    let shorts: Vec<_> = by_short.keys().copied().collect();
    let same =
        shorts.iter().copied().find(|it| *it == short).or(spelling::restyled(short, &shorts));
    let near = same.or_else(|| spelling::meant(short, nearest(short, shorts.iter().copied(), 20)));
    let offered = near.map_or_else(|| nearest(short, shorts.iter().copied(), 3), |it| vec![it]);
    let offered: Vec<_> = offered.into_iter().map(|short| by_short[short]).collect();
    finding.append(&format!(
        "; the nearest is {:?}. If your n8n has it, run `flowright catalog sync`",
        offered.first().unwrap_or(&"")
    ));
    finding.diagnostic.alternatives = offered.into_iter().map(str::to_owned).collect();
    finding.repair(same.map(|short| by_short[short]));
}

fn version(step: &Step<'_>, known: &NodeType, out: &mut Findings) {
    let (version, node) = (step.node.version(), Path::node(step.at));
    if known.is_excluded_by_default() {
        let message = format!("n8n leaves out {} unless its admin allows it", known.display_name());
        out.warning(step, &node.key("type"), "excluded-type", message);
    }
    if known.at(version).is_some() {
        return;
    }
    let versions: Vec<_> = known.versions().map(|it| it.to_string()).collect();
    let (name, all) = (known.display_name(), versions.join(", "));
    let message = match version {
        0.0 => format!("typeVersion is missing; {name} has {all}"),
        _ => format!(
            "{name} has no version {version}, only {all}. If your n8n is newer, run \
             `flowright catalog sync`"
        ),
    };
    // A type with one definition runs under any number, but only the next few can be a newer n8n's.
    let could_be_newer = step.values.is_some() && (1.0..known.latest().0 + 2.0).contains(&version);
    let finding = out.error(step, &node.key("typeVersion"), "unknown-version", message);
    finding.only_if(!could_be_newer).diagnostic.alternatives = versions;
}

fn setting(step: &Step<'_>, path: &Path<'_>, value: &Value, out: &mut Findings) {
    let (key, text) = (path.name(), value.as_str().unwrap_or_default());
    let wrong = |expected| format!("{key} must be {expected}, but it is {}", json_type(value));
    match key {
        _ if value.is_null() => {}
        "onError" if !ON_ERROR.contains(&text) => {
            out.error(step, path, "invalid-setting", format!("{value} is not a valid onError"))
                .value_choices(text, ON_ERROR.iter().copied());
        }
        "id" | "webhookId" if !value.is_string() => {
            out.refusal(Some(step), path, "invalid-setting", wrong("text"));
        }
        _ if SWITCHES.contains(&key) && !value.is_boolean() => {
            out.error(step, path, "invalid-setting", wrong("true or false"))
                .repair(text.parse::<bool>().ok());
        }
        _ if NUMBERS.contains(&key) && value.as_number().and_then(whole_number).is_none() => {
            out.error(
                step,
                path,
                "invalid-setting",
                format!("{key} must be a whole number from 0"),
            )
            .repair(text.parse::<u64>().ok());
        }
        _ if is_node_setting(key) || OTHER_KEYS.contains(&key) => {}
        _ if step.values.as_ref().is_some_and(|it| it.field(key).is_some()) && key != "color" => {
            let message = format!("{key:?} is ignored here; it belongs inside \"parameters\"");
            out.error(step, path, "misplaced-parameter", message);
        }
        _ if LABELS.split_whitespace().any(|label| label == key) => {}
        _ => {
            let is_comment = key.starts_with(['_', '/']) || key == "comment";
            out.error(step, path, "invalid-setting", format!("a node has no setting {key:?}"))
                .only_if(!is_comment)
                .key_choices(key, [SWITCHES, NUMBERS, OTHER_KEYS].concat());
        }
    }
}
