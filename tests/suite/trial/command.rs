//! `flowright try`.

use super::{planned, sandbox};
use crate::support::nodes::{chain, set};
use serde_json::json;

#[tokio::test]
async fn the_input_is_the_query_of_a_get_and_stays_data() {
    let workflow = planned(json!([
        {"op": "webhook", "args": {"method": "GET"}},
        {"op": "respond", "args": {"json": {"hello": "{{name}}", "age": "{{age}}"}}},
    ]));
    let input = json!({"name": "={{ 1 + 1 }}", "age": 7}).to_string();
    let arguments = ["try", "-", "--input", &input, "--json"];
    let ran = sandbox("").run_with_input(&arguments, &workflow.to_string()).await;
    let report = &ran.json_lines()[0];
    assert_eq!((ran.code, &report["ok"]), (0, &json!(true)), "{ran:?}");
    let expected = json!({"status": 200, "body": {"hello": "={{ 1 + 1 }}", "age": "7"}});
    assert_eq!(report["cases"][0]["response"], expected);
}

#[tokio::test]
async fn mistakes_and_bad_input_are_named() {
    let sandbox = sandbox("");
    sandbox.write("wrong.json", chain([set("Greet", "={{ $json.name }}")]).to_string());
    sandbox.write("text.json", "hello");
    for (arguments, said) in [
        (&["try", "wrong.json"][..], "The trial failed."),
        (&["try", "wrong.json", "--input", "{name"], "--input is not JSON"),
        (&["try", "text.json"], "text.json is not a workflow"),
        (&["try", "absent.json"], "cannot read absent.json"),
    ] {
        let ran = sandbox.run(arguments).await;
        assert!(ran.code != 0 && (ran.stdout.clone() + &ran.stderr).contains(said), "{ran:?}");
    }
}
