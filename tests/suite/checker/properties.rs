//! Seeded property tests, and fuzzing of the parsers. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen them.

use super::{diagnostics, errors, mistakes, sound};
use flowright::catalog::Catalog;
use flowright::catalog::import::{Import, Prose};
use flowright::config::PolicySettings;
use flowright::policy;
use flowright::workflow::{Workflow, check, read, schedule, script};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::sync::LazyLock;

static SAMPLES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    mistakes::cases().into_iter().map(|(_, workflow)| workflow).chain(sound::cases()).collect()
});

fn config() -> ProptestConfig {
    let usual = ProptestConfig::default();
    let rng_seed =
        if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed };
    ProptestConfig { rng_seed, cases: usual.cases * 4, failure_persistence: None, ..usual }
}

fn sample() -> impl Strategy<Value = Value> {
    any::<Index>().prop_map(|index| index.get(&SAMPLES).clone())
}

/// Text made mostly of the pieces that a parser cares about.
fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        8 => select(pieces.split('|').collect::<Vec<_>>()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

fn template() -> impl Strategy<Value = String> {
    soup(
        "=|{{|}}|{|}|\\|$json|$('Start')|$|.item|.json|.é|[0]|(|)|'|\"|`|${|x=>|a|:|,|?.|/|\n| |return ",
    )
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        select(vec![
            json!(null),
            json!(true),
            json!(-1),
            json!(0),
            json!(1.5),
            json!(1e300),
            json!(u64::MAX)
        ]),
        select(vec!["", "Start", "main", "Step"]).prop_map(Value::from),
        template().prop_map(Value::from),
        template().prop_map(|text| format!("={text}").into()),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        let key = select(vec!["name", "value", "node", "conditions", "mode", "a/b~"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn mutant() -> impl Strategy<Value = Value> {
    mutated(sample())
}

/// A node's description, in the form that `catalog sync` reads.
fn description() -> Value {
    let shown = json!({"show": {"operation": ["drop"], "@version": [{"_cnd": {"gte": 2}}]}});
    let entry = json!({"name": "row", "values": [{"name": "kg", "type": "number", "default": 1}]});
    let by_id =
        json!({"name": "id", "validation": [{"type": "regex", "properties": {"regex": "[0-9]+"}}]});
    json!([{
        "name": "n8n-nodes-acme.anvil", "displayName": "Anvil", "version": [1, 2], "defaultVersion": 2,
        "group": ["output"], "inputs": ["main"], "outputs": [{"type": "main", "displayName": "Done"}],
        "usableAsTool": true, "credentials": [{"name": "anvilApi", "required": true}],
        "properties": [
            {"name": "operation", "type": "options", "default": "drop",
             "options": [{"name": "Drop", "value": "drop", "action": "Drop an anvil"}]},
            {"name": "rows", "type": "fixedCollection", "default": {}, "options": [entry], "displayOptions": shown},
            {"name": "target", "type": "resourceLocator", "default": "", "required": true, "modes": [by_id]},
        ],
    }])
}

/// A value with some of its parts replaced.
fn mutated(original: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let change = (prop::collection::vec(any::<Index>(), 2..9), any_json());
    (original, prop::collection::vec(change, 1..4)).prop_map(|(mut workflow, changes)| {
        for (route, value) in changes {
            *descend(&mut workflow, &route) = value;
        }
        workflow
    })
}

/// Prefers branches to leaves, so that deep values get their turn.
fn descend<'a>(value: &'a mut Value, route: &[Index]) -> &'a mut Value {
    let size = |value: &Value| value.to_string().len();
    let has_children = size(value) > 2 && (value.is_array() || value.is_object());
    let Some((turn, rest)) = route.split_first().filter(|_| has_children) else { return value };
    let children: Vec<_> = match value {
        Value::Array(list) => list.iter_mut().collect(),
        other => other.as_object_mut().unwrap().values_mut().collect(),
    };
    let mut left = turn.index(children.iter().map(|child| size(child)).sum());
    let chosen = children
        .into_iter()
        .find(|child| left.checked_sub(size(child)).map(|it| left = it).is_none());
    descend(chosen.unwrap(), rest)
}

fn sorted_codes(workflow: &Value) -> Vec<String> {
    let mut codes: Vec<_> = errors(workflow).into_iter().map(|it| it.code.into_owned()).collect();
    codes.sort();
    codes
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_mutant_is_checked_the_same_way_twice(workflow in mutant()) {
        prop_assert_eq!(diagnostics(&workflow), diagnostics(&workflow));
    }

    #[test]
    fn what_reads_cleanly_is_written_back_whole(workflow in mutant()) {
        if let Ok(read) = read::workflow(&workflow.to_string()) {
            let written = json!(read);
            prop_assert_eq!(&written["nodes"], &workflow["nodes"]);
            prop_assert_eq!(serde_json::from_value::<Workflow>(written).unwrap(), read);
        }
    }

    #[test]
    fn fixing_twice_changes_nothing_more(workflow in mutant()) {
        if let Some(mut workflow) = read::workflows(&workflow.to_string()).remove(0).workflow {
            let before = workflow.clone();
            let notes = check::fix(&mut workflow, Catalog::builtin());
            prop_assert_eq!(notes.is_empty(), workflow == before);
            prop_assert_eq!(check::fix(&mut workflow, Catalog::builtin()), []);
        }
    }

    #[test]
    fn the_order_of_nodes_changes_no_error(workflow in sample(), turn: Index) {
        let mut rotated = workflow.clone();
        if let Some(nodes) = rotated["nodes"].as_array_mut().filter(|nodes| !nodes.is_empty()) {
            let by = turn.index(nodes.len());
            nodes.rotate_left(by);
            prop_assert_eq!(sorted_codes(&rotated), sorted_codes(&workflow));
        }
    }

    #[test]
    fn damaged_text_gives_a_workflow_or_a_problem(
        workflow in sample(), at: Index, cut in 0..40_usize, junk in soup("{|}|[|]|\"|,|:|\n|\r\n|\u{feff}|\\|é"),
    ) {
        let mut text = format!("{workflow}\n{workflow:#}");
        let start = text.floor_char_boundary(at.index(text.len()));
        text.replace_range(start..text.floor_char_boundary(start + cut), &junk);
        for section in read::sections(&text) {
            prop_assert_eq!(&text[section.span.clone()], section.text);
            prop_assert_eq!(section.line, text[..section.span.start].matches('\n').count() + 1);
            prop_assert!(section.documents().iter().all(|it| it.workflow.is_some() || !it.problems.is_empty()));
        }
    }

    #[test]
    fn a_template_is_the_sum_of_its_parts(text in template()) {
        let value = format!("={text}");
        let joined = script::split(&value).into_iter().map(|part| match part.kind {
            script::PartKind::Text => value[part.span].to_owned(),
            script::PartKind::Code => format!("{{{{{}}}}}", &value[part.span]),
            script::PartKind::UnclosedCode => format!("{{{{{}", &value[part.span]),
        });
        prop_assert_eq!(joined.collect::<String>(), text);
    }

    #[test]
    fn spans_point_at_their_names(source in template()) {
        for parsed in [script::code(&source), script::expression(&source)].into_iter().flatten() {
            for identifier in parsed.identifiers {
                prop_assert_eq!(&source[identifier.span], identifier.name);
            }
        }
    }

    #[test]
    fn any_text_can_be_a_value_or_code(text in template(), is_expression: bool) {
        let value = if is_expression { format!("={text}") } else { text };
        let body = json!({"url": value, "sendBody": true, "specifyBody": "json", "jsonBody": value});
        let workflow = super::chain([super::node("A", "httpRequest", body), super::code("B", "runOnceForAllItems", &value)]);
        prop_assert!(diagnostics(&workflow).iter().all(|it| it.node.is_some() && it.path.is_some()));
    }

    #[test]
    fn a_damaged_description_is_refused_or_usable(nodes in mutated(Just(description()))) {
        let mut import = Import::default();
        import.add_credentials(r#"[{"name": "anvilApi"}]"#).unwrap();
        if let Ok(facts) = import.add_nodes(&nodes.to_string()).and_then(|()| import.finish(None, Prose::Kept)) {
            let catalog = Catalog::from_facts(facts).unwrap();
            for known in catalog.nodes() {
                let mut node = flowright::workflow::Node::new("Step", known.name(), known.latest().0);
                node.parameters.insert("target".into(), json!({"__rl": true, "mode": "id", "value": "a"}));
                let found = check::check(&Workflow { nodes: vec![node], ..Workflow::default() }, &catalog);
                prop_assert!(found.iter().all(|it| it.code != "unknown-type"));
            }
        }
    }

    #[test]
    fn a_shell_is_held_in_any_mutant(workflow in mutant()) {
        if let Some(mut workflow) = read::workflows(&workflow.to_string()).remove(0).workflow {
            workflow.nodes.push(flowright::workflow::Node::new("Shell", "n8n-nodes-base.ssh", 1.0));
            let settings = PolicySettings::default();
            let concerns = policy::review(&workflow, Catalog::builtin(), &policy::Context::new(&settings));
            prop_assert!(concerns.iter().any(|it| it.kind == policy::Kind::Shell));
        }
    }

    #[test]
    fn no_url_that_a_browser_takes_to_loopback_is_open(
        before in soup("/|\\|@|:|shop.example|\t|%40|{|#"),
        host in select(vec!["localhost", "127.1", "0x7f000001", "[::1]"]),
        after in soup("/|\\|@|:|.|80|?|#|shop.example"),
    ) {
        let address = format!("http://{before}{host}{after}");
        let is_closed = policy::is_closed_host(&address, &PolicySettings::default());
        let parsed = url::Url::parse(&address).ok();
        let reached = parsed.as_ref().and_then(url::Url::host_str);
        prop_assert!(is_closed || !matches!(reached, Some("localhost" | "127.0.0.1" | "[::1]")));
    }

    #[test]
    fn a_cron_pattern_that_parses_also_runs(
        fields in prop::collection::vec(prop_oneof![
            3 => select(vec!["*", "1", "2-5", "*/7", "3/2", "1,7", "0-7", "31", "feb", "sun"]).prop_map(str::to_owned),
            1 => soup("*|/|-|,|0|9|L|?|mon|99999999999999999999"),
        ], 4..8),
    ) {
        let pattern = fields.join(" ");
        let rule = json!({"rule": {"interval": [{"field": "cronExpression", "expression": pattern}]}});
        let node = serde_json::from_value(super::node("When", "scheduleTrigger", rule)).unwrap();
        let runs = schedule::next_runs(&node, chrono_tz::UTC, chrono::DateTime::UNIX_EPOCH, 2);
        let is_valid = schedule::parse_cron(&pattern).is_ok();
        prop_assert_eq!((runs.len() == 2, schedule::in_words(&node).is_some()), (is_valid, is_valid));
    }
}
