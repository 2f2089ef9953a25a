//! The checker's verdicts against what a real n8n does with the same nodes.

use super::{add, chain, code, condition, connect, errors, set, with};
use crate::support::{Sandbox, eventually, http, unique};
use serde_json::{Value, json};

const EXPRESSIONS: &[&str] = &[
    "={{ $json.body.name }}",
    "={{ $json.body.name; }}",
    "={{ $json.name }}",
    "={{ name }}",
    "={{ $json.body.name.toUpperCase().toLowerCase() }}",
    "={{ $json.body.name.toLowercase() }}",
    "={{ $('Start').first().json.body.name }}",
    "={{ $('Start').json.body.name }}",
    "={{ $('Start').item.body.name }}",
    "={{ $('Missing').item.json.body.name }}",
    "={{ $node.Start.json.body.name }}",
    "={{ $input.json.body.name }}",
    "={{ ({a: {b: 'ada'} }).a.b }}",
    "={{ ({a: {b: 'ada'}}).a.b }}",
    "={{ $ifEmpty('', $json.body.name) }}",
    "={{ const a = 'ada' }}",
    "={{ new URL('http://ada/').host }}",
    "={{ Buffer.from('ada').toString() }}",
    "={{ $json.body.name }",
    "={{ $json.body.name }}}",
    "=={{ $json.body.name }}",
    "={ $json.body.name }",
    "{{ $json.body.name }}",
    "={{ $now.plus({days: 1}).toISO() && 'ada' }}",
    "={{ $now.toISOString() && 'ada' }}",
    "={{ $now.getTime() && 'ada' }}",
    "={{ $today.format('yyyy') > 2000 ? 'ada' : '' }}",
    "={{ $today.format('YYYY') > 2000 ? 'ada' : '' }}",
    "={{ $now.setZone('europe/oslo').isValid ? 'ada' : '' }}",
    "={{ $now.setZone('Europe/Olso').isValid ? 'ada' : '' }}",
    "={{ $now.startOf('Days').isValid ? 'ada' : '' }}",
    "={{ $now.startOf('fortnight').isValid ? 'ada' : '' }}",
    "={{ $workflow.nmae && 'ada' }}",
    "={{ $input.first }}",
];

const CODE: &[(&str, &str)] = &[
    ("runOnceForAllItems", "return items.map(item => ({json: {value: item.json.body.name}}))"),
    ("runOnceForAllItems", "value = $json.body.name; return {value}"),
    ("runOnceForAllItems", "return {value: Buffer.from('ada').toString()}"),
    ("runOnceForAllItems", "return {value: new URL('http://ada/').host}"),
    ("runOnceForAllItems", "return {value: item.json.body.name}"),
    ("runOnceForAllItems", "return ['ada']"),
    ("runOnceForAllItems", "const value = 'ada'; const value = 'ada'; return {value}"),
    ("runOnceForAllItems", "items[0].json.value = 'ada'"),
    ("runOnceForAllItems", "const value = ''; value = 'ada'; return {value}"),
    ("runOnceForAllItems", "return {value: 'ADA'.toLowercase()}"),
    ("runOnceForAllItems", "return {value: 'Ada'.toSnakeCase()}"),
    ("runOnceForAllItems", "return [{json: {value: 'ada'}, extra: 1}]"),
    ("runOnceForAllItems", "return [{json: [{value: 'ada'}]}]"),
    ("runOnceForEachItem", "return {json: {value: 'ada'}, extra: 1}"),
    ("runOnceForEachItem", "return {value: await item.json.body.name}"),
    ("runOnceForEachItem", "return {value: $input.first().json.body.name}"),
    ("runOnceForEachItem", "return {value: items[0].json.body.name}"),
    ("runOnceForEachItem", "return [{json: {value: 'ada'}}]"),
];

/// Each is meant to give `ada` as its `value`, or to send the item out by its first output.
fn candidates() -> Vec<Value> {
    let compare = |operation: &str, right: Value| {
        condition(
            "",
            "={{ $json.body.age }}",
            json!({"type": "number", "operation": operation}),
            right,
        )
    };
    let unary = |is_single: bool| {
        let operator = json!({"type": "number", "operation": "exists", "singleValue": is_single});
        condition("", "={{ $json.body.age }}", operator, json!(""))
    };
    let conditions = [
        compare("gt", json!(9)),
        compare("gt", json!("9")),
        compare("larger", json!(9)),
        unary(true),
        unary(false),
    ];
    let sets = EXPRESSIONS.iter().map(|text| set("", text));
    let mut untyped = set("", "={{ $json.body.name }}");
    untyped["parameters"]["assignments"]["assignments"][0]["type"] = "any".into();
    sets.chain([untyped]).chain(CODE.iter().map(|(mode, source)| code("", mode, source))).chain(conditions).collect()
}

#[tokio::test]
async fn a_node_gets_an_error_exactly_when_it_goes_wrong() {
    let path = unique("checker");
    let mut workflow = with(chain([]), "name", path.as_str());
    workflow["nodes"][0]["parameters"]["path"] = path.as_str().into();
    let names: Vec<_> = (0..candidates().len()).map(|at| format!("Candidate {at}")).collect();
    for (name, candidate) in names.iter().zip(candidates()) {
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
        let run = n8n.run_data(&n8n.runs(&id, 1).await.ok()?.first()?.id).await.ok()?;
        run["stoppedAt"].is_string().then_some(run)
    })
    .await;
    n8n.delete(&id).await.unwrap();

    let flagged: Vec<_> = errors(&workflow).into_iter().filter_map(|it| it.node).collect();
    let disputes = names.iter().zip(candidates()).filter_map(|(name, candidate)| {
        let own_run = &run["data"]["resultData"]["runData"][name][0];
        assert!(own_run.is_object(), "{name} did not run");
        let item = &own_run["data"]["main"][0][0]["json"];
        let works = match candidate["type"] == "n8n-nodes-base.if" {
            true => item["body"]["age"] == 36,
            false => item["value"] == "ada",
        };
        (works == flagged.contains(name))
            .then(|| format!("{} gave {item}", candidate["parameters"]))
    });
    assert_eq!(disputes.collect::<Vec<_>>(), [""; 0]);
}
