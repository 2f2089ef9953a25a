//! One mistake at a time, with the code and the words that it gets.

use super::{add, agent, chain, code, condition, connect, diagnostics, node, set, with};
use serde_json::{Value, json};
use std::fmt::Write;

const ALL: &str = "runOnceForAllItems";
const EACH: &str = "runOnceForEachItem";

type Case = (&'static str, Value);

pub fn cases() -> Vec<Case> {
    [structure(), parameters(), shapes(), scripts(), flow()].concat()
}

fn one(short_type: &str, parameters: Value) -> Value {
    chain([node("Step", short_type, parameters)])
}

fn pass(name: &str) -> Value {
    node(name, "noOp", json!({}))
}

fn http(key: &str, value: Value) -> Value {
    one("httpRequest", with(json!({"url": "http://127.0.0.1/"}), key, value))
}

fn structure() -> Vec<Case> {
    let changed = |key, value: Value| chain([with(set("Step", "a"), key, value)]);
    let edge = |from, kind, to| connect(chain([pass("A")]), from, kind, to);
    let slack = node("Step", "slack", json!({"resource": "user", "operation": "getAll"}));
    vec![
        ("not-a-workflow", json!({"name": "Sample"})),
        ("empty-workflow", json!({"nodes": []})),
        ("malformed", changed("position", json!({"x": 1}))),
        ("malformed", changed("typeVersion", json!("3.4"))),
        ("duplicate-name", add(chain([pass("A")]), pass("A"))),
        ("duplicate-id", chain(["A", "B"].map(|name| with(pass(name), "id", "1")))),
        ("unknown-type", changed("type", json!("n8n-nodes-base.slak"))),
        ("unknown-type", changed("type", json!("set"))),
        ("unknown-package", changed("type", json!("n8n-nodes-weather.forecast"))),
        ("excluded-type", one("executeCommand", json!({"command": "true"}))),
        ("unknown-version", changed("typeVersion", json!(99))),
        (
            "too-many-nodes",
            ["A", "B"]
                .iter()
                .fold(chain([]), |all, name| add(all, node(name, "manualTrigger", json!({})))),
        ),
        ("invalid-setting", changed("onError", json!("ignore"))),
        ("invalid-setting", changed("retries", json!(3))),
        (
            "invalid-timezone",
            with(chain([pass("A")]), "settings", json!({"timezone": "Europe/Berlinn"})),
        ),
        (
            "wrong-credential",
            chain([with(slack, "credentials", json!({"slackOAuth2Api": {"id": "1"}}))]),
        ),
        ("unknown-node", edge(("A", 0), "main", ("Ghost", 0))),
        ("unknown-output", edge(("Start", 1), "main", ("A", 0))),
        ("unknown-input", edge(("Start", 0), "main", ("A", 1))),
        ("duplicate-connection", edge(("Start", 0), "main", ("A", 0))),
        ("wrong-connection-kind", edge(("A", 0), "main", ("Start", 0))),
    ]
}

fn parameters() -> Vec<Case> {
    let schedule = |rule: Value| {
        let trigger = node("Start", "scheduleTrigger", json!({"rule": {"interval": [rule]}}));
        with(chain([pass("A")]), "nodes", json!([trigger, pass("A")]))
    };
    let body = |text: &str| {
        one(
            "httpRequest",
            json!({"url": "http://127.0.0.1/", "sendBody": true, "specifyBody": "json", "jsonBody": text}),
        )
    };
    vec![
        ("missing-parameter", one("httpRequest", json!({}))),
        ("unknown-parameter", http("metod", json!("POST"))),
        ("unknown-parameter", http("options", json!({"Timeout": 5}))),
        ("misplaced-parameter", http("timeout", json!(5))),
        ("misplaced-parameter", http("retryOnFail", json!(true))),
        (
            "hidden-parameter",
            http("queryParameters", json!({"parameters": [{"name": "q", "value": "1"}]})),
        ),
        ("invalid-option", http("method", json!("post"))),
        ("wrong-type", http("method", Value::Null)),
        ("wrong-type", one("splitOut", json!({"fieldToSplitOut": "={{ $json.body.rows }}"}))),
        ("wrong-type", http("sendBody", json!("true"))),
        ("invalid-url", http("url", json!("127.0.0.1/orders"))),
        ("invalid-url", http("url", json!("https://shop example/orders"))),
        ("invalid-email", one("gmail", json!({"sendTo": "Ada", "subject": "Hi", "message": "Hi"}))),
        ("invalid-json-value", body(r#"={"a": {{ $json.body.a }}, }"#)),
        ("invalid-json-value", body(r#"={"a": "{{ $json.body.a }}"}"#)),
        (
            "invalid-schedule",
            schedule(json!({"field": "cronExpression", "expression": "0 9 31 2,4 *"})),
        ),
        ("out-of-range", schedule(json!({"field": "minutes", "minutesInterval": 90}))),
        ("invalid-option", schedule(json!({"field": "daily", "triggerAtHour": 9}))),
        (
            "invalid-schedule",
            schedule(json!({"field": "cronExpression", "expression": "0 25 * * *"})),
        ),
    ]
}

fn shapes() -> Vec<Case> {
    let test = |operator, right| {
        chain([condition("Step", "={{ $json.body.n }}", operator, right), pass("A")])
    };
    let branch =
        |conditions| chain([node("Step", "if", json!({ "conditions": conditions })), pass("A")]);
    let sheet = |key: &str, value: Value| {
        let locator = json!({"__rl": true, "mode": "id", "value": "12"});
        let columns = json!({"mappingMode": "autoMapInputData"});
        let base = json!({"operation": "append", "documentId": locator, "sheetName": locator, "columns": columns});
        one("googleSheets", with(base, key, value))
    };
    vec![
        ("invalid-condition", branch(json!({"string": [{"value1": "a", "value2": "b"}]}))),
        ("invalid-condition", test(json!({"type": "number", "operation": "larger"}), json!(9))),
        ("invalid-condition", test(json!({"type": "number", "operation": "gt"}), json!("9"))),
        ("invalid-condition", test(json!({"type": "boolean", "operation": "true"}), json!(""))),
        ("invalid-condition", test(json!({"type": "string", "operation": "regex"}), json!("(a"))),
        (
            "wrong-type",
            one("set", json!({"assignments": [{"name": "a", "value": "b", "type": "string"}]})),
        ),
        (
            "invalid-option",
            one("set", json!({"assignments": {"assignments": [{"name": "a", "value": "b"}]}})),
        ),
        ("wrong-type", sheet("documentId", json!("12"))),
        (
            "invalid-locator",
            sheet("documentId", json!({"__rl": true, "mode": "url", "value": "12"})),
        ),
        (
            "invalid-mapper",
            sheet("columns", json!({"mappingMode": "defineBelow", "value": {"a": "b"}})),
        ),
    ]
}

fn scripts() -> Vec<Case> {
    let value = |text| chain([set("Step", text)]);
    let source = |mode, text| chain([code("Step", mode, text)]);
    vec![
        ("missing-equals", value("Hello {{ $json.body.name }}")),
        ("broken-braces", value("={{ $json.body.name }")),
        ("broken-braces", value("=Hello { $json.body.name }")),
        ("broken-braces", value("=$json.body.name")),
        ("expression-syntax", value("={{ {a: {b: 1}} }}")),
        ("too-large", value(&format!("={{{{ {} }}}}", "(".repeat(300)))),
        ("unknown-variable", value("={{ email }}")),
        ("unknown-method", value("={{ $json.body.name.toUppercase() }}")),
        ("unknown-node", value("={{ $('Strat').item.json.body }}")),
        ("wrong-accessor", value("={{ $('Start').json.body }}")),
        ("wrong-accessor", value("={{ $now.minus({days: 1}).toISOString() }}")),
        ("wrong-argument", value("={{ $now.toFormat('YYYY-MM-DD') }}")),
        ("wrong-argument", value("={{ $now.plus({dayz: 1}) }}")),
        ("wrong-argument", source(ALL, "return [{at: $now.plus(1, 'days')}]")),
        ("wrong-accessor", value("={{ $json.body.rows.lenght }}")),
        ("wrong-accessor", value("={{ $input.all().size }}")),
        ("wrong-accessor", source(ALL, "return [{n: items.length()}]")),
        ("unknown-variable", source(ALL, "const a = b + 1;\nconst b = 2;\nreturn [{a}];")),
        ("unknown-field", value("={{ $json.email }}")),
        ("unknown-field", {
            let mut workflow = value("={{ $json.body.email }}");
            workflow["nodes"][0]["parameters"]["httpMethod"] = "GET".into();
            workflow
        }),
        ("unknown-field", {
            let by = json!({"sortFieldsUi": {"sortField": [{"fieldName": "price"}]}});
            chain([set("A", "a"), node("B", "sort", by)])
        }),
        ("invalid-condition", {
            let larger = json!({"type": "number", "operation": "gt"});
            chain([
                set("A", "9"),
                condition("B", "={{ $json.value }}", larger, json!(1)),
                pass("C"),
            ])
        }),
        (
            "unknown-field",
            chain([code("A", ALL, "return [{json: {total: 1}}]"), set("B", "={{ $json.totl }}")]),
        ),
        ("node-not-earlier", chain([set("A", "={{ $('B').item.json.value }}"), set("B", "b")])),
        ("blocked-by-default", value("={{ $env.HOME }}")),
        ("code-syntax", source(ALL, "const a = 1;\nreturn [{a: }];")),
        ("unknown-variable", source(ALL, "return await fetch('/orders')")),
        ("code-syntax", source(ALL, "const n = 0;\nn++;\nreturn [{n}];")),
        ("unknown-method", source(ALL, "return [{n: [1, 2].sum()}]")),
        ("code-result", source(ALL, "return [{json: items, count: 1}]")),
        ("code-mode", source(ALL, "return [$input.item]")),
        ("code-mode", source(EACH, "return $input.all()[0]")),
        ("code-result", source(EACH, "return [$json]")),
        ("code-result", source(ALL, "items.map(item => { return item })")),
    ]
}

fn flow() -> Vec<Case> {
    let defined = || agent(json!({"promptType": "define", "text": "Hello"}));
    let attach = |workflow, short_type, kind| {
        connect(
            add(workflow, node("Extra", short_type, json!({}))),
            ("Extra", 0),
            kind,
            ("Agent", 0),
        )
    };
    let no_model =
        || chain([node("Agent", "agent", json!({"promptType": "define", "text": "Hello"}))]);
    let looped = chain([node("Loop", "splitInBatches", json!({})), pass("Body")]);
    let twin = node("Twin", "webhook", json!({"httpMethod": "POST", "path": "start"}));
    vec![
        ("missing-trigger", json!({"nodes": [pass("A")]})),
        ("unreachable-node", add(chain([]), pass("A"))),
        ("unreachable-node", add(chain([pass("A")]), with(pass("B"), "position", json!([220, 0])))),
        ("unreachable-node", add(defined(), node("Sums", "toolCalculator", json!({})))),
        ("dead-end", chain([with(set("A", "a"), "onError", "continueErrorOutput")])),
        (
            "missing-input",
            one("merge", json!({"mode": "combine", "combineBy": "combineByPosition"})),
        ),
        ("broken-loop", connect(looped, ("Body", 0), "main", ("Loop", 0))),
        ("endless-loop", connect(chain([pass("A"), pass("B")]), ("B", 0), "main", ("A", 0))),
        ("response-mismatch", one("respondToWebhook", json!({}))),
        (
            "duplicate-webhook",
            connect(add(chain([pass("A")]), twin), ("Twin", 0), "main", ("A", 0)),
        ),
        ("missing-sub-node", no_model()),
        ("wrong-sub-node", attach(no_model(), "lmCohere", "ai_languageModel")),
        ("too-many-sub-nodes", attach(defined(), "lmChatOpenAi", "ai_languageModel")),
        ("hidden-parameter", agent(json!({"text": "Hello"}))),
        ("unknown-field", {
            let unparsed =
                agent(json!({"promptType": "define", "text": "Hi", "hasOutputParser": true}));
            let reader = set("Read", "={{ $json.output.city }}");
            connect(add(unparsed, reader), ("Agent", 0), "main", ("Read", 0))
        }),
        ("response-mismatch", {
            let exists = json!({"type": "string", "operation": "exists", "singleValue": true});
            let test = condition("Test", "={{ $json.body.id }}", exists, json!(""));
            let mut workflow = chain([test, node("Answer", "respondToWebhook", json!({}))]);
            workflow["nodes"][0]["parameters"]["responseMode"] = "responseNode".into();
            workflow
        }),
        ("missing-chat-input", agent(json!({}))),
        ("missing-chat-input", attach(defined(), "memoryBufferWindow", "ai_memory")),
    ]
}

#[test]
fn each_mistake_gets_its_own_code_and_no_other_error() {
    let mut transcript = String::new();
    for (code, workflow) in cases() {
        let found = diagnostics(&workflow);
        let is_own = |it: &&flowright::diagnostic::Diagnostic| it.code == code;
        assert!(found.iter().any(|it| is_own(&it)), "no {code} in {found:#?} for {workflow}");
        assert!(found.iter().all(|it| is_own(&it) || !it.is_error()), "beside {code}: {found:#?}");
        for it in found.iter().filter(is_own) {
            let path = it.path.as_deref().unwrap_or_default();
            writeln!(transcript, "{:?} {code} {path}\n    {it}", it.severity).unwrap();
        }
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn each_code_in_the_manual_has_a_case() {
    // The tests of the command and of readiness show these.
    let elsewhere = [
        "invalid-json",
        "unreadable-file",
        "unwritable-file",
        "fixed",
        "missing-name",
        "long-name",
    ];
    let shown = cases().into_iter().map(|(code, _)| code).chain(elsewhere).map(str::to_owned);
    assert_eq!(crate::manual::codes_under("Checking"), shown.collect());
}
