//! Every operation of the catalog has a card, and compiles to a node that n8n finds no issue with.

use crate::support::required;
use flowright::catalog::{Catalog, Kind, Operation, Property};
use flowright::compose::card;
use flowright::plan::{Args, Plan, Step};
use flowright::workflow::compile::{Job, compile};
use flowright::workflow::{Node, check};
use serde_json::{Value, json};
use std::process::Command;

/// Prints the issues that n8n's own parameter logic finds with each node in a file.
const ASK_N8N: &str = r#"
const [modules, file] = process.argv.slice(1);
const from = (path) => require(`${modules}/${path}`);
const types = ["n8n-nodes-base", "@n8n/n8n-nodes-langchain"].flatMap((name) =>
  from(`${name}/dist/types/nodes.json`).map((type) => ({ ...type, name: `${name}.${type.name}` })));
const known = { nodes: {}, credentials: {} };
from("n8n/dist/tool-generation/ai-tools.js").createAiTools({ nodes: types, credentials: [] }, known);
from("n8n/dist/tool-generation/hitl-tools.js").createHitlTools({ nodes: types, credentials: [] }, known);
const { NodeHelpers } = from("n8n-workflow");
for (const node of require(file)) {
  try {
    const type = types.find((it) => it.name === node.type && [it.version].flat().includes(node.typeVersion));
    node.parameters = NodeHelpers.getNodeParameters(type.properties, node.parameters, true, false, node, type);
    const issues = NodeHelpers.getNodeParametersIssues(type.properties, node, type);
    if (issues) console.log(`${node.name}: ${NodeHelpers.nodeIssuesToString(issues).join(" ")}`);
  } catch (error) {
    console.log(`${node.name}: ${error.message}`);
  }
}
"#;

#[test]
fn nearly_every_operation_compiles_from_its_required_arguments() {
    let catalog = Catalog::builtin();
    let operations: Vec<_> = catalog.nodes().flat_map(|node| node.operations()).collect();
    let mut failures = Vec::new();
    let mut nodes = Vec::new();
    for operation in &operations {
        assert!(card(catalog, operation, "", 400).starts_with(&format!("{}(", operation.id)));
        match minimal_node(operation, catalog) {
            Ok(node) => nodes.push(node),
            Err(problem) => failures.push(format!("{}: {problem}", operation.id)),
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("nodes.json");
    std::fs::write(&file, json!(nodes).to_string()).unwrap();
    let mut node_js = Command::new(required("FLOWRIGHT_TEST_NODE"));
    let asked = node_js
        .args(["-e", ASK_N8N, &required("FLOWRIGHT_TEST_N8N_MODULES")])
        .arg(file)
        .output()
        .unwrap();
    assert!(asked.status.success(), "{}", String::from_utf8_lossy(&asked.stderr));
    failures.extend(String::from_utf8_lossy(&asked.stdout).lines().map(str::to_owned));
    println!(
        "{} of {} operations fail:\n{}",
        failures.len(),
        operations.len(),
        failures.join("\n")
    );
    assert!(failures.len() * 100 <= operations.len());
}

/// Gives the operation whatever our checker says is missing, as a model would on being told.
fn minimal_node(operation: &Operation, catalog: &Catalog) -> Result<Node, String> {
    let definition = catalog.node(&operation.type_name).unwrap().at(operation.version).unwrap();
    let job = Job { definition, version: operation.version, selectors: &operation.selectors };
    let slots = job.slots(&definition.properties);
    let mut args = Args::new();
    loop {
        let step = Step {
            name: operation.id.clone(),
            op: operation.id.clone(),
            args: args.clone(),
            after: Vec::new(),
        };
        let steps = hosts().chain([step]).collect();
        let mut compiled = compile(Plan { steps, ..Plan::default() }, catalog);
        compiled.diagnostics.retain(|it| it.node.as_ref().is_none_or(|name| *name == operation.id));
        let node = compiled.workflow.node(&operation.id).cloned();
        let found = check::check(&compiled.workflow, catalog).into_iter();
        let missing = found
            .filter(|it| it.code == "missing-parameter" && it.node.as_ref() == Some(&operation.id));
        let mut names = missing
            .filter_map(|it| it.path)
            .map(|path| path.replace("parameters.", "").replace("[0]", ""));
        let next = names.find_map(|name| {
            let shown = definition
                .resolve(&node.as_ref()?.parameters, operation.version)
                .field(&name)
                .map(|it| it.property);
            let property = shown.or(slots
                .iter()
                .find(|slot| slot.fit(&name).is_some())
                .map(|it| it.own.property))?;
            (!args.contains_key(&name)).then(|| (name, sample(property)))
        });
        let unsettled = compiled.diagnostics.first();
        match (next, unsettled) {
            (_, Some(problem))
                if problem.message.ends_with("is required")
                    || problem.path.as_deref() == Some("args.at") =>
            {
                let name = problem.path.as_deref().unwrap().trim_start_matches("args.");
                args.insert(name.into(), block_sample(name));
            }
            (_, Some(problem)) => return Err(problem.message.clone()),
            (Some((name, value)), None) => drop(args.insert(name, value)),
            (None, None) => return Ok(node.unwrap()),
        }
    }
}

/// Steps that give data, and that between them take every kind of sub-node.
fn hosts() -> impl Iterator<Item = Step> {
    let ops = [
        "webhook",
        "agent",
        "chainRetrievalQa",
        "retrieverVectorStore",
        "retrieverContextualCompression",
        "vectorStoreInMemory.insert",
        "documentDefaultDataLoader",
        "vectorStoreInMemory.load",
        "httpRequest",
    ];
    ops.into_iter().map(|op| {
        let args = match op {
            "documentDefaultDataLoader" => json!({"textSplittingMode": "custom"}),
            "vectorStoreInMemory.load" => json!({"useReranker": true}),
            _ => json!({}),
        };
        serde_json::from_value(json!({"op": op, "args": args})).unwrap()
    })
}

fn sample(property: &Property) -> Value {
    let ids =
        ["12345", "name", "0123456789abcdef0123456789abcdef", "a@b.example", "https://h.example/1"];
    let is_taken =
        |id: &&str| property.modes.iter().any(|mode| mode.name != "list" && mode.accepts(id));
    match property.kind {
        Kind::ResourceLocator => {
            ids.into_iter().find(is_taken).unwrap_or("{{$workflow.id}}").into()
        }
        Kind::ResourceMapper | Kind::Json | Kind::AssignmentCollection => json!({"a": "b"}),
        Kind::FixedCollection => json!(["a"]),
        Kind::Number => property.min.unwrap_or(1.0).into(),
        Kind::DateTime => "2030-01-02T03:04:05".into(),
        _ => property
            .choices
            .iter()
            .map(|it| it.value.clone())
            .find(|it| it != "")
            .unwrap_or("1".into()),
    }
}

fn block_sample(name: &str) -> Value {
    match name {
        "cases" => json!({"yes": "a > 1"}),
        "at" => "09:00".into(),
        _ => "a".into(),
    }
}
