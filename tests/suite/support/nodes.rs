//! Small workflows, built as JSON.

use super::{Sandbox, eventually, http, unique};
use flowright::catalog::Catalog;
use serde_json::{Value, json};

/// A node of one of n8n's own types, at its latest version.
pub fn node(name: &str, short_type: &str, parameters: Value) -> Value {
    let packages = [flowright::catalog::BASE_PACKAGE, flowright::catalog::AI_PACKAGE];
    let found =
        packages.iter().find_map(|it| Catalog::builtin().node(&format!("{it}.{short_type}")));
    let node_type = found.unwrap();
    let bare = flowright::workflow::Node::new(name, node_type.name(), node_type.latest().0);
    with(json!(bare), "parameters", parameters)
}

pub fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// A webhook named Start, and then these nodes in a row.
pub fn chain(nodes: impl IntoIterator<Item = Value>) -> Value {
    let start = node("Start", "webhook", json!({"httpMethod": "POST", "path": "start"}));
    let nodes: Vec<_> = [start].into_iter().chain(nodes).collect();
    let mut workflow = json!({"name": "Sample", "nodes": nodes, "connections": {}, "settings": {"executionOrder": "v1"}});
    for pair in nodes.windows(2) {
        let [from, to] = [0, 1].map(|at| pair[at]["name"].as_str().unwrap());
        workflow = connect(workflow, (from, 0), "main", (to, 0));
    }
    workflow
}

/// Adds a node that is connected to nothing.
pub fn add(mut workflow: Value, node: Value) -> Value {
    workflow["nodes"].as_array_mut().unwrap().push(node);
    workflow
}

pub fn connect(
    mut workflow: Value,
    (from, output): (&str, usize),
    kind: &str,
    (to, input): (&str, usize),
) -> Value {
    let mut outputs = workflow["connections"][from][kind].as_array().cloned().unwrap_or_default();
    outputs.resize(outputs.len().max(output + 1), json!([]));
    outputs[output].as_array_mut().unwrap().push(json!({"node": to, "type": kind, "index": input}));
    workflow["connections"][from][kind] = outputs.into();
    workflow
}

/// A Set node with the one text field `value`.
pub fn set(name: &str, value: &str) -> Value {
    let assignments = json!([{"name": "value", "value": value, "type": "string"}]);
    node(name, "set", json!({"assignments": {"assignments": assignments}}))
}

pub fn code(name: &str, mode: &str, source: &str) -> Value {
    node(name, "code", json!({"mode": mode, "jsCode": source}))
}

pub fn condition(name: &str, left: &str, operator: Value, right: Value) -> Value {
    let conditions = json!([{"leftValue": left, "operator": operator, "rightValue": right}]);
    node(name, "if", json!({"conditions": {"combinator": "and", "conditions": conditions}}))
}

/// A webhook, then an agent named Agent with a model attached.
pub fn agent(parameters: Value) -> Value {
    let workflow = chain([node("Agent", "agent", parameters)]);
    let workflow = add(workflow, node("Model", "lmChatOpenAi", json!({})));
    connect(workflow, ("Model", 0), "ai_languageModel", ("Agent", 0))
}

/// Runs each node on the real n8n, after a webhook that is sent `{"name": "ada", "age": 36}`. Gives
/// the workflow, and each node's name with the first item of its first output.
pub async fn run_side_by_side(candidates: Vec<Value>) -> (Value, Vec<(String, Value)>) {
    let path = unique("side-by-side");
    let mut workflow = with(chain([]), "name", path.as_str());
    workflow["nodes"][0]["parameters"]["path"] = path.as_str().into();
    let names: Vec<_> = (0..candidates.len()).map(|at| format!("Candidate {at}")).collect();
    for (name, candidate) in names.iter().zip(candidates) {
        let candidate =
            with(with(candidate, "name", name.as_str()), "onError", "continueRegularOutput");
        workflow = connect(add(workflow, candidate), ("Start", 0), "main", (name, 0));
    }

    let n8n = Sandbox::real_n8n();
    let id = n8n.create(&serde_json::from_value(workflow.clone()).unwrap()).await.unwrap().id;
    n8n.publish(&id).await.unwrap();
    eventually("the webhook", async || {
        let call = http().post(n8n.direct_url(&format!("webhook/{path}")));
        let reply = call.json(&json!({"name": "ada", "age": 36})).send().await.ok()?;
        reply.status().is_success().then_some(())
    })
    .await;
    let run = eventually("the run to end", async || {
        // The run of an inline workflow is listed too. It starts later, and ends sooner.
        let run = n8n.run_data(&n8n.runs(&id, 10).await.ok()?.last()?.id).await.ok()?;
        (run["mode"] == "webhook" && run["stoppedAt"].is_string()).then_some(run)
    })
    .await;
    n8n.delete(&id).await.unwrap();

    let first_item = |name: String| {
        let own_run = &run["data"]["resultData"]["runData"][&name][0];
        assert!(own_run.is_object(), "{name} did not run");
        let item = own_run["data"]["main"][0][0]["json"].clone();
        (name, item)
    };
    (workflow, names.into_iter().map(first_item).collect())
}
