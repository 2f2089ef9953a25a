//! The checker's verdicts against what a real n8n does with the same nodes.

use super::{code, condition, errors, run_side_by_side, set};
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
    "={{ $json.body.caller ?? 'ada' }}",
    "={{ $json.body['binding'] ?? 'ada' }}",
    "={{ $json.body.name.length && 'ada' }}",
    "={{ $json.body.name.lenght && 'ada' }}",
    "={{ $json.body.name.length() && 'ada' }}",
    "={{ $json.body.name.split('').length() && 'ada' }}",
    "={{ $input.all().size && 'ada' }}",
    "={{ $input.all().count && 'ada' }}",
    "={{ $input.all().filter(it => it).json.body.name }}",
    "={{ $json.body.name.trim().toLowerCase }}",
    "={{ ({lenght: 'ada'}).lenght }}",
    "={{ $now.plus({Day: 1, weeks: 1}) > $now && 'ada' }}",
    "={{ $now.plus({dayz: 1}) > $now && 'ada' }}",
    "={{ $now.plus({mins: 1}) > $now && 'ada' }}",
    "={{ $now.minus(1, 'mins') < $now && 'ada' }}",
    "={{ $now.minus(1, 'd') < $now && 'ada' }}",
    "={{ $now.diff($today, 'hours').isValid && 'ada' }}",
    "={{ $now.diff($today, 'h').isValid && 'ada' }}",
    "={{ $now.diffNow().as('secs') < 9 && 'ada' }}",
    "={{ $now.set({hours: 9, weekday: 1}).isValid && 'ada' }}",
    "={{ $now.set({date: 1}).isValid && 'ada' }}",
    "={{ $now.diffTo($today, 'nights') < 9 && 'ada' }}",
    "={{ (() => { const a = b; const b = 'ada'; return a })() }}",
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
    ("runOnceForAllItems", "return {value: items.lenght && 'ada'}"),
    ("runOnceForAllItems", "return {value: items.length() && 'ada'}"),
    ("runOnceForAllItems", "return {value: 'ada'.length() && 'ada'}"),
    ("runOnceForAllItems", "return {value: $today.until($now).length('days') < 2 && 'ada'}"),
    ("runOnceForAllItems", "const day = $now; return {value: day.plus({dys: 1}) && 'ada'}"),
    ("runOnceForAllItems", "return {value: $now.plus(2, 'days') > $now.plus({days: 1}) && 'ada'}"),
    ("runOnceForAllItems", "const value = name; const name = 'ada'; return {value}"),
    ("runOnceForAllItems", "const items = items.length; return {value: 'ada'}"),
    ("runOnceForAllItems", "const get = () => name; const name = 'ada'; return {value: get()}"),
    ("runOnceForAllItems", "const {a, value = a} = {a: 'ada'}; return {value}"),
    (
        "runOnceForAllItems",
        "class A { value = name }; const name = 'ada'; return {value: new A().value}",
    ),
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
    sets.chain([untyped])
        .chain(CODE.iter().map(|(mode, source)| code("", mode, source)))
        .chain(conditions)
        .collect()
}

#[tokio::test]
async fn a_node_gets_an_error_exactly_when_it_goes_wrong() {
    let (workflow, runs) = run_side_by_side(candidates()).await;
    let flagged: Vec<_> = errors(&workflow).into_iter().filter_map(|it| it.node).collect();
    let disputes = runs.iter().zip(candidates()).filter_map(|((name, item), candidate)| {
        let works = match candidate["type"] == "n8n-nodes-base.if" {
            true => item["body"]["age"] == 36,
            false => item["value"] == "ada",
        };
        (works == flagged.contains(name))
            .then(|| format!("{} gave {item}", candidate["parameters"]))
    });
    assert_eq!(disputes.collect::<Vec<_>>(), [""; 0]);
}
