use super::{ANA, listen, post, team, tool_call};
use crate::support::Sandbox;
use serde_json::{Value, json};

const TOO_LARGE: usize = 17 << 20;

fn opening() -> String {
    let client = json!({ "name": "test", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    format!(
        "{}\r\n",
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params })
    )
}

fn answer_to(answers: &[Value], id: impl Into<Value>) -> &Value {
    let id = id.into();
    answers.iter().find(|answer| answer["id"] == id).unwrap_or_else(|| panic!("{id}: {answers:?}"))
}

#[tokio::test]
async fn with_no_settings_every_tool_is_listed_and_answers() {
    let sandbox = Sandbox::new().with("FLOWRIGHT_LOG", "debug");
    let list = opening() + r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
    let ran = sandbox.run_with_input(&["mcp"], &list).await;
    assert!(!ran.stderr.is_empty(), "the log was meant to be on");
    let tools = answer_to(&ran.json_lines(), 1)["result"]["tools"].as_array().unwrap().clone();

    let steps = json!([{ "op": "webhook", "args": { "method": "GET" } }]);
    let samples = json!({
        "query": "slack", "n8nType": "slack", "steps": steps, "id": "abc", "workflow": "abc",
        "edits": [],
    });
    let calls = tools.iter().map(|tool| {
        let required = tool["inputSchema"]["required"].as_array().cloned().unwrap_or_default();
        let names = required.iter().map(|name| name.as_str().unwrap());
        let arguments = names.map(|name| (name, samples[name].clone())).collect();
        format!("{}\n", tool_call(tool["name"].as_str().unwrap(), arguments))
    });
    let script = opening() + &calls.collect::<String>();
    let answers = sandbox.run_with_input(&["mcp"], &script).await.json_lines();
    for tool in &tools {
        let (result, hints) =
            (&answer_to(&answers, tool["name"].clone())["result"], &tool["annotations"]);
        let properties = &tool["inputSchema"]["properties"];
        let needs_n8n = properties.get("id").or(properties.get("workflow")).is_some();
        let names_the_setting =
            result["content"][0]["text"].as_str().unwrap().contains("N8N_BASE_URL");
        assert_eq!(
            (result["isError"] == true, names_the_setting),
            (needs_n8n, needs_n8n),
            "{result}"
        );
        assert!(hints["readOnlyHint"] == true || hints["destructiveHint"].is_boolean(), "{tool}");
    }
}

#[tokio::test]
async fn bad_lines_get_protocol_errors_and_the_server_carries_on() {
    let huge = "x".repeat(TOO_LARGE);
    let lines = [
        "\u{feff}".to_owned() + &opening(),
        "not json".into(),
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"#.into(),
        r#"{"id":2,"method":7}"#.into(),
        format!(r#"{{"method":"ping","params":{{"id":9,"a":"{huge}"}},"jsonrpc":"2.0","id":3}}"#),
        r#"{"jsonrpc":"2.0","id":4,"method":"no/such"}"#.into(),
        "[".repeat(100_000),
        tool_call("serch_n8n_nodes", json!({})).to_string(),
        r#"{"jsonrpc":"2.0","id":5,"method":"ping"}"#.into(),
    ];
    let ran = Sandbox::new().run_with_input(&["mcp"], &lines.join("\n")).await;
    let answers = ran.json_lines();
    assert_eq!((ran.code, answers.len()), (0, lines.len()), "{ran:?}");
    let code = |id: Value| answer_to(&answers, id)["error"]["code"].clone();
    let codes = [json!(null), json!(1), json!(2), json!(3), json!(4)].map(code);
    assert_eq!(codes, [-32700, -32700, -32600, -32600, -32601]);
    let mistyped = &answer_to(&answers, "serch_n8n_nodes")["error"];
    assert!(mistyped["message"].as_str().unwrap().ends_with("`search_n8n_nodes`?"));
    assert_eq!(answer_to(&answers, 5)["result"], json!({}));
}

#[tokio::test]
async fn http_needs_a_token_and_our_own_host_and_origin() {
    let sandbox = team();
    let door = listen(&sandbox).await;
    let list = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
    let signed = || post(&door).bearer_auth(ANA);
    for (request, status) in [
        (post(&door).body(list), 401),
        (post(&door).bearer_auth("the-token-of-nobody").body(list), 401),
        (signed().header("host", "other.test").body(list), 403),
        (signed().header("origin", "http://other.test").body(list), 403),
        (signed().header("origin", "null").body(list), 403),
        (signed().body("{"), 400),
        (signed().body("x".repeat((16 << 20) + 1)), 413),
        (signed().body(list), 200),
    ] {
        let answer = request.send().await.unwrap();
        assert_eq!(answer.status(), status);
        assert_eq!(answer.text().await.unwrap().contains("deploy_workflow"), status == 200);
    }
}

#[test]
fn a_weak_token_or_the_operator_is_refused_in_the_settings() {
    for (file, words) in [
        ("[mcp]\ntoken = 'short'", "at least 16"),
        ("[mcp]\nuser = 'terminal:0'", "ordinary user"),
        ("[mcp.tokens]\nana = 'the-token-of-ana-0001'", "not a user id"),
    ] {
        let error = Sandbox::new().with_settings_file(file).try_settings().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
