//! Our parameter logic against n8n's own, on every operation and every node of the corpus.

use super::{json_lines, shared_records};
use crate::support::required;
use flowright::catalog::{Catalog, Field, Kind, Port, Resolved, WITHHELD};
use serde_json::{Map, Value, json};
use std::process::Command;

/// Prints a line for each node in a file: what n8n makes of it, or null where n8n throws.
const ASK_N8N: &str = r#"
const [modules, file] = process.argv.slice(1);
const { NodeHelpers } = require(`${modules}/n8n-workflow`);
const described = new Map();
for (const name of ['n8n-nodes-base', '@n8n/n8n-nodes-langchain'])
  for (const it of require(`${modules}/${name}/dist/types/nodes.json`))
    for (const version of [it.version].flat()) described.set(`${name}.${it.name} ${version}`, it);
const answer = (node) => {
  const it = described.get(`${node.type} ${node.typeVersion}`);
  const parameters = NodeHelpers.getNodeParameters(it.properties, node.parameters, true, false, node, it);
  const run = (text) => Function('$parameter', '$nodeVersion', `return (${text.trim().slice(3, -2)})`);
  const ports = (list) => (Array.isArray(list) ? list : run(list)(parameters, node.typeVersion))
    .map((port) => [port.type ?? port, Boolean(port.required)]);
  const credentials = [...NodeHelpers.getActiveCredentialTypes({ ...node, parameters }, it)];
  return { parameters, credentials, inputs: ports(it.inputs), outputs: ports(it.outputs) };
};
for (const node of require(file)) {
  try { console.log(JSON.stringify(answer(node))); } catch { console.log('null'); }
}
"#;

#[test]
fn n8n_finds_the_same_values_credentials_and_ports() {
    let catalog = Catalog::builtin();
    let mut nodes = Vec::new();
    for node in catalog.nodes() {
        let of = |version, parameters| json!({"type": node.name(), "typeVersion": version, "parameters": parameters});
        nodes.extend(node.versions().map(|version| of(version, Map::new())));
        nodes.extend(node.operations().iter().map(|it| of(it.version, it.selectors.clone())));
    }
    for record in shared_records("corpus/workflows.jsonl") {
        nodes.extend(record["workflow"]["nodes"].as_array().unwrap().iter().cloned());
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("nodes.json");
    std::fs::write(&file, json!(nodes).to_string()).unwrap();
    let mut n8n = Command::new(required("FLOWRIGHT_TEST_NODE"));
    let n8n = n8n.args(["-e", ASK_N8N, &required("FLOWRIGHT_TEST_N8N_MODULES")]).arg(file);
    let answers = json_lines(&String::from_utf8(n8n.output().unwrap().stdout).unwrap());

    let answered: Vec<_> = nodes.iter().zip(&answers).filter(|(_, it)| !it.is_null()).collect();
    println!("{} nodes compared", answered.len());
    assert!(answered.len() > 4000);
    for (node, theirs) in answered {
        let (name, version) =
            (node["type"].as_str().unwrap(), node["typeVersion"].as_f64().unwrap());
        let definition = catalog.node(name).unwrap().at(version).unwrap();
        let ours = definition.resolve(node["parameters"].as_object().unwrap(), version);
        let place = format!("{name} {version}");
        assert_level(&ours, &theirs["parameters"], &place);
        let credentials: Vec<_> = ours.credentials().iter().map(|it| it.name).collect();
        assert_eq!(json!(credentials), theirs["credentials"], "{place}");
        let ports = |ports: &[Port]| -> Value {
            ports.iter().map(|port| json!([port.kind, port.required])).collect()
        };
        assert_eq!(ports(&ours.inputs().unwrap()), theirs["inputs"], "{place}");
        assert_eq!(ports(&ours.outputs().unwrap()), theirs["outputs"], "{place}");
    }
}

fn assert_level(ours: &Resolved<'_>, theirs: &Value, place: &str) {
    for name in theirs.as_object().into_iter().flat_map(Map::keys) {
        assert!(ours.field(name).is_some(), "{place}: n8n shows {name}");
    }
    for field in ours.fields() {
        let name = &field.property.name;
        assert_field(ours, field, &theirs[name], &format!("{place} {name}"));
    }
}

fn assert_field<'a>(level: &Resolved<'a>, field: &Field<'a>, theirs: &Value, place: &str) {
    let property = field.property;
    match (property.kind, field.value) {
        (Kind::Notice, _) => {}
        (_, Value::String(text)) if text == WITHHELD => assert!(theirs.is_string(), "{place}"),
        (_, Value::String(text)) if property.no_expression && theirs != text => {
            assert_eq!(text.strip_prefix('='), theirs.as_str(), "{place}");
        }
        // n8n adds defaults inside a filter, where we lend the value as it is written.
        (Kind::Filter, value) => assert_eq!(value["conditions"], theirs["conditions"], "{place}"),
        (Kind::Collection, Value::Object(values)) if field.given && !property.multiple => {
            assert_level(&level.collection(&property.children, values), theirs, place);
        }
        (Kind::FixedCollection, Value::Object(values)) => {
            for group in &property.groups {
                let their_entries = entries(&theirs[&group.name]);
                let our_entries = values.get(&group.name).map(entries).unwrap_or_default();
                assert_eq!(our_entries.len(), their_entries.len(), "{place}");
                for (entry, theirs) in our_entries.into_iter().zip(their_entries) {
                    let entry = level.entry(&group.properties, entry.as_object().unwrap());
                    assert_level(&entry, theirs, place);
                }
            }
        }
        (Kind::FixedCollection, _) => {
            assert!(entries(theirs).iter().all(|it| **it == json!({})), "{place}")
        }
        (Kind::ResourceLocator, value) if !field.given && value.is_object() => {
            assert_eq!(value["value"], theirs["value"], "{place}");
        }
        (_, value) => assert_eq!(value, theirs, "{place}"),
    }
}

fn entries(group: &Value) -> Vec<&Value> {
    match group {
        Value::Array(entries) => entries.iter().collect(),
        Value::Object(_) => vec![group],
        _ => Vec::new(),
    }
}
