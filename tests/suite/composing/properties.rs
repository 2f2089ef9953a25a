//! What holds for any plan, from a fixed seed.

use flowright::catalog::Catalog;
use flowright::plan::{Plan, Step};
use flowright::workflow::compile::{Block, compile};
use flowright::workflow::{script, strings};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn template() -> impl Strategy<Value = String> {
    let pieces = [
        "{{",
        "}}",
        "{",
        "}",
        "a",
        "b.c",
        "all(",
        ")",
        "'",
        "\"",
        "\\",
        "=",
        " ",
        "é",
        "[0]",
        "$json",
        "headers",
        "Webhook",
        ".",
        "<",
        "&&",
        "?.",
        "`",
        "x => ",
        "9:30",
        "5 minutes",
        "https://h/",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..10).prop_map(|all| all.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![4 => template().prop_map(Value::from), 1 => any::<i32>().prop_map(Value::from), 1 => any::<bool>().prop_map(Value::from)];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((template(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn any_step() -> impl Strategy<Value = Step> {
    let services = [
        "slack.message.post",
        "postgres.executeQuery",
        "googleSheets.sheet.append",
        "lmChatOpenAi",
    ];
    let ops: Vec<_> = Block::all().iter().map(|block| block.op).chain(services).collect();
    let names = vec![
        "url",
        "json",
        "text",
        "when",
        "cases",
        "list",
        "by",
        "every",
        "at",
        "days",
        "query",
        "columns",
        "options",
        "fields",
        "channelId",
        "attachments",
    ];
    let args = prop::collection::vec((prop::sample::select(names), value()), 0..3);
    let after = prop::sample::subsequence(
        vec!["Webhook", "If.false", "Request.error", "Loop.done", "Set"],
        0..2,
    );
    (prop::sample::select(ops), args, after).prop_map(|(op, args, after)| {
        serde_json::from_value(json!({"op": op, "args": Value::from_iter(args), "after": after}))
            .unwrap()
    })
}

fn plan(steps: impl IntoIterator<Item = Step>) -> Plan {
    let hook =
        serde_json::from_value(json!({"op": "webhook", "args": {"method": "POST"}})).unwrap();
    Plan { steps: [hook].into_iter().chain(steps).collect(), ..Plan::default() }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn no_plan_panics_the_compiler(steps in prop::collection::vec(any_step(), 1..4)) {
        let compiled = compile(plan(steps), Catalog::builtin());
        prop_assert!(compiled.workflow.edges().all(|edge| compiled.workflow.node(edge.to).is_some()));
    }

    #[test]
    fn whatever_template_compiles_is_an_expression_that_n8n_can_read(text in template(), as_json: bool) {
        let args = if as_json { json!({"json": {&text: [text]}}) } else { json!({"text": text}) };
        let step = serde_json::from_value(json!({"op": "respond", "args": args})).unwrap();
        let compiled = compile(plan([step]), Catalog::builtin());
        if compiled.diagnostics.is_empty() {
            for value in compiled.workflow.nodes[1].parameters.values().flat_map(strings) {
                prop_assert!(script::parameter(value).is_ok(), "{value}");
            }
        }
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn nodes_run_left_to_right_and_never_overlap(parents in prop::collection::vec(any::<(u8, u8, bool)>(), 1..25)) {
        let steps = parents.iter().enumerate().map(|(at, (first, second, output))| {
            let source = |pick: &u8| match usize::from(*pick) % (at + 1) {
                0 => "Webhook".to_owned(),
                earlier => format!("S{}.{output}", earlier - 1),
            };
            let step = json!({"name": format!("S{at}"), "op": "if", "args": {"when": "a"}, "after": [source(first), source(second)]});
            serde_json::from_value(step).unwrap()
        });
        let compiled = compile(plan(steps), Catalog::builtin());
        prop_assert_eq!(compiled.diagnostics, []);
        let workflow = compiled.workflow;
        let spot = |name: &str| workflow.node(name).unwrap().position.each_ref().map(|it| it.as_i64().unwrap());
        prop_assert!(workflow.edges().all(|edge| spot(edge.from)[0] < spot(edge.to)[0]));
        for (at, node) in workflow.nodes.iter().enumerate() {
            for other in &workflow.nodes[..at] {
                let ([x, y], [other_x, other_y]) = (spot(&node.name), spot(&other.name));
                prop_assert!((x - other_x).abs() >= 120 || (y - other_y).abs() >= 120);
            }
        }
    }
}
