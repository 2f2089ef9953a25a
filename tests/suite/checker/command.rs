//! `flowright check`, run as a user runs it.

use super::{chain, node, set, with};
use crate::support::Sandbox;
use serde_json::{Value, json};

fn sloppy() -> Value {
    let parameters = json!({"url": "http://127.0.0.1/{{ $json.body.id }}", "Method": "post"});
    chain([with(node("Fetch", "httpRequest", parameters), "type", "httpRequest")])
}

fn repaired() -> Value {
    let parameters = json!({"url": "=http://127.0.0.1/{{ $json.body.id }}", "method": "POST"});
    chain([node("Fetch", "httpRequest", parameters)])
}

fn codes(line: &Value) -> Vec<&str> {
    line["diagnostics"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn json_has_a_line_for_each_workflow_whatever_is_broken() {
    let sandbox = Sandbox::new();
    let good = json!({"id": 7, "workflow": repaired()});
    let bad = json!({"id": "b", "workflow": chain([set("Greet", "{{ $now }}")])});
    sandbox.write("all.jsonl", format!("{good}\r\n{{\"id\": \r\n{bad}\r\n"));
    let arguments = ["check", "--json", "absent.json", "all.jsonl", "-"];
    let ran = sandbox.run_with_input(&arguments, &repaired().to_string()).await;

    let lines = ran.json_lines();
    let ids: Value = lines.iter().map(|line| line["id"].clone()).collect();
    assert_eq!(ids, json!(["absent.json", 7, "all.jsonl:2", "b", "-"]));
    let expected =
        [vec!["unreadable-file"], vec![], vec!["invalid-json"], vec!["missing-equals"], vec![]];
    assert_eq!(lines.iter().map(codes).collect::<Vec<_>>(), expected);
    let keys: Vec<_> = lines[3]["diagnostics"][0].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["severity", "code", "node", "path", "message"]);
    assert_eq!(ran.code, 1);
}

#[tokio::test]
async fn many_files_are_reported_in_the_order_given() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..150).rev().map(|at| format!("{at}.json")).collect();
    for name in &names {
        sandbox.write(name, repaired().to_string());
    }
    let arguments = ["check", "--json"].into_iter().chain(names.iter().map(String::as_str));
    let lines = sandbox.run(&arguments.collect::<Vec<_>>()).await.json_lines();
    assert_eq!(lines.iter().map(|line| line["id"].clone()).collect::<Value>(), json!(names));
}

#[tokio::test]
async fn the_manual_shows_real_output() {
    let manual = include_str!("../../../docs/checking.md");
    let example = manual.split("$ flowright check orders.json\n").nth(1).unwrap();
    let parameters = json!({"url": "http://127.0.0.1/orders", "metod": "POST"});
    let workflow =
        chain([set("Greet", "=Hello {{ $json.name }}"), node("Send", "httpRequest", parameters)]);
    let sandbox = Sandbox::new();
    sandbox.write("orders.json", workflow.to_string());
    let ran = sandbox.run(&["check", "orders.json"]).await;
    assert_eq!(ran.stdout, example.split("```").next().unwrap());
}

#[tokio::test]
async fn colour_is_ours_and_never_the_workflows() {
    let sandbox = Sandbox::new().with("CLICOLOR_FORCE", 1);
    let workflow = chain([set("\u{1b}[2JGreet", "{{ $now }}")]);
    let ran = sandbox.run_with_input(&["check", "-"], &workflow.to_string()).await;
    assert!(ran.stdout.contains("\u{1b}[31merror") && !ran.stdout.contains("\u{1b}[2J"), "{ran:?}");
}

#[tokio::test]
async fn fix_rewrites_only_what_it_repairs() {
    let sandbox = Sandbox::new();
    let record = |workflow| json!({"note": "kept", "workflow": workflow});
    let unreadable_node = with(sloppy(), "nodes", json!([sloppy()["nodes"][1], 5]));
    let rest = format!("\r\n{{ broken\r\n{}\r\n", record(unreadable_node));
    let file = sandbox.write("all.jsonl", format!("{}{rest}", record(sloppy())));

    let ran = sandbox.run(&["check", "--fix", "--json", "all.jsonl"]).await;
    assert_eq!(codes(&ran.json_lines()[0]), ["fixed"; 4]);
    assert_eq!(std::fs::read_to_string(file).unwrap(), format!("{}{rest}", record(repaired())));

    let piped = sandbox.run_with_input(&["check", "--fix", "-"], &format!("{:#}", sloppy())).await;
    assert_eq!((piped.code, piped.stdout), (0, format!("{:#}", repaired())));
    assert!(piped.stderr.contains("after 4 repairs"));
}

#[tokio::test]
async fn a_fix_that_cannot_be_saved_says_so() {
    // A pipe can be read by its name, but not replaced.
    let arguments = ["check", "--fix", "--json", "/dev/stdin"];
    let ran = Sandbox::new().run_with_input(&arguments, &sloppy().to_string()).await;
    assert_eq!((ran.code, codes(&ran.json_lines()[0]).pop()), (1, Some("unwritable-file")));
}

#[tokio::test]
async fn limits_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("deep.json", "[".repeat(100_000));
    sandbox.write("many.json", json!({"nodes": vec![0; 5001]}).to_string());
    sandbox.write("large.json", format!("[{}0]", " ".repeat(17 << 20)));
    let ran = sandbox.run(&["check", "deep.json", "many.json", "large.json"]).await;
    for limit in ["limit of 128 levels", "limit of 5000", "limit of 16 MB"] {
        assert!(ran.stdout.contains(limit), "{ran:?}");
    }
}

#[tokio::test]
async fn a_fix_neither_rounds_a_number_nor_chooses_between_two_keys() {
    let (sandbox, long) = (Sandbox::new(), "123456789012345678901234567890");
    let file = sloppy().to_string().replacen('{', &format!(r#"{{"meta":{{"n":{long}}},"#), 1);
    let ran = sandbox.run_with_input(&["check", "--fix", "-"], &file).await;
    assert!(ran.stderr.contains(&format!("would round the number {long}")), "{ran:?}");

    let parameters = json!({"url": "https://a.example", "Method": "POST", "METHOD": "PUT"});
    let call = crate::support::nodes::node("Call", "httpRequest", parameters);
    let file = crate::support::nodes::chain([call]).to_string();
    let ran = sandbox.run_with_input(&["check", "--fix", "-"], &file).await;
    assert!(ran.stdout.contains(r#""Method":"POST","METHOD":"PUT""#), "{ran:?}");
}

fn fixed(workflow: &Value) -> Value {
    let mut workflow = serde_json::from_value(workflow.clone()).unwrap();
    flowright::workflow::check::fix(&mut workflow, flowright::Catalog::builtin());
    json!(workflow)
}

#[test]
fn a_fix_adds_no_equals_sign_that_would_evaluate_a_placeholder() {
    for text in ["{{ $json.body.a }} {{ name }}", "{{1}} {{ $now }}", "{{ $now }} {{ $now"] {
        let workflow = chain([set("Greet", text)]);
        assert_eq!(fixed(&workflow), workflow);
        assert!(super::errors(&workflow)[0].message.ends_with("is evaluated too"), "{text}");
    }
    let both = "{{ $json.body.a }} at {{ $now }}";
    assert_eq!(fixed(&chain([set("Greet", both)])), chain([set("Greet", &format!("={both}"))]));
}

#[test]
fn a_fix_renames_a_stray_key_unless_the_right_one_is_there() {
    let assigning =
        |entry| chain([node("Greet", "set", json!({"assignments": {"assignments": [entry]}}))]);
    let restyled = assigning(json!({"name": "value", "Value": "a", "type": "string"}));
    assert_eq!(fixed(&restyled), chain([set("Greet", "a")]));
    for stray in ["Value", "vaule"] {
        let beside = assigning(json!({"name": "n", "value": "a", stray: "b", "type": "string"}));
        assert_eq!(fixed(&beside), beside);
    }
}

#[tokio::test]
async fn every_command_says_the_same_of_a_file_that_is_not_utf8() {
    let sandbox = Sandbox::new();
    sandbox.write("latin.json", b"{\"name\": \"Caf\xe9\"}");
    for command in ["check", "deploy", "try", "eval"] {
        let ran = sandbox.run(&[command, "latin.json"]).await;
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert!(
            ran.code != 0 && said.contains("cannot read latin.json: it is not UTF-8"),
            "{ran:?}"
        );
    }
}
