use super::{ANA, BEN, listen, post, team, tool_call};
use crate::support::{Door, Sandbox, eventually, http, unique};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
struct Caller<'a>(&'a Door, &'a str);

impl Caller<'_> {
    async fn call(self, tool: &str, arguments: Value) -> Result<String, String> {
        let request = post(self.0).bearer_auth(self.1).body(tool_call(tool, arguments).to_string());
        let answer: Value = request.send().await.unwrap().json().await.unwrap();
        let text = answer["result"]["content"][0]["text"].as_str();
        let text = text.unwrap_or_else(|| panic!("{answer}")).to_owned();
        println!("{tool}: {text}");
        if answer["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    async fn json(self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).await.unwrap()).unwrap()
    }

    async fn is_refused(self, tool: &str, arguments: Value, words: &str) {
        let refusal = self.call(tool, arguments).await.unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }

    async fn compose(self, step: Value) -> Value {
        let steps = json!([{ "op": "webhook", "args": { "method": "GET" } }, step]);
        self.json("compose_workflow", json!({ "name": "Greeter", "steps": steps })).await
    }
}

fn greeting(text: &str) -> Value {
    json!({ "name": "Greet", "op": "respond", "args": { "text": text } })
}

async fn answers(deployed: &Value, query: &str, expected: &str) {
    let url = format!("{}{query}", deployed["addresses"][0]["url"].as_str().unwrap());
    let matches = async || {
        (http().get(&url).send().await.unwrap().text().await.unwrap() == expected).then_some(())
    };
    eventually(expected, matches).await;
}

#[tokio::test]
async fn a_workflow_is_edited_undone_paused_and_archived_by_its_owner_alone() {
    let sandbox = team();
    let door = listen(&sandbox).await;
    let (ana, ben) = (Caller(&door, ANA), Caller(&door, BEN));
    let draft = ben.compose(greeting("Hello")).await["draft"].clone();
    ana.is_refused("deploy_workflow", json!({ "workflow": draft }), "no such draft").await;
    let saved = ben.json("deploy_workflow", json!({ "workflow": draft })).await;
    let live = ben.json("deploy_workflow", json!({ "workflow": draft, "activate": true })).await;
    assert_eq!(
        [&saved["status"], &live["status"], &live["id"]],
        [&json!("off"), &json!("live"), &saved["id"]]
    );

    let id = json!({ "id": live["id"] });
    let edits = json!([{ "do": "set", "step": "Greet", "args": { "text": "Howdy" } }]);
    let edit = |preview| json!({ "workflow": live["id"], "edits": edits, "preview": preview });
    for tool in
        ["get_workflow", "deactivate_workflow", "archive_workflow", "list_executions", "undo_edit"]
    {
        ana.is_refused(tool, id.clone(), "no such workflow").await;
    }
    ana.is_refused("edit_workflow", edit(false), "no such workflow").await;
    assert_eq!(ana.json("list_workflows", json!({})).await["total"], 0);

    let previewed = ben.json("edit_workflow", edit(true)).await;
    assert!(previewed["changes"].as_str().unwrap().contains("Howdy"));
    assert!(ben.call("get_workflow", id.clone()).await.unwrap().contains("Hello"));
    ben.json("edit_workflow", edit(false)).await;
    answers(&live, "", "Howdy").await;
    ben.json("undo_edit", id.clone()).await;
    answers(&live, "", "Hello").await;
    let has_run = async || {
        ben.call("list_executions", id.clone()).await.ok().filter(|it| it.contains("success"))
    };
    eventually("a run", has_run).await;

    for (tool, state) in [
        ("deactivate_workflow", "off"),
        ("archive_workflow", "archived"),
        ("restore_workflow", "off"),
    ] {
        assert_eq!(ben.json(tool, id.clone()).await["state"], state);
    }
    assert_eq!(ben.json("activate_workflow", id).await["status"], "live");
}

#[tokio::test]
async fn steps_in_n8ns_own_form_are_joined_by_their_connections() {
    let sandbox = team();
    let door = listen(&sandbox).await;
    let step = |kind: &str, parameters| json!({ "n8nType": format!("n8n-nodes-base.{kind}"), "role": "process", "parameters": parameters });
    let test = json!({
        "leftValue": "={{ $json.query.size }}", "rightValue": "big",
        "operator": { "type": "string", "operation": "equals" },
    });
    let say =
        |text| step("respondToWebhook", json!({ "respondWith": "text", "responseBody": text }));
    let steps = json!([
        step("webhook", json!({ "path": unique("sizes"), "responseMode": "responseNode" })),
        step("if", json!({ "conditions": { "combinator": "and", "conditions": [test] } })),
        say("Big"),
        say("Small"),
    ]);
    let connections = json!([{ "from": 0, "to": 1 }, { "from": 1, "to": 2 }, { "from": 1, "to": 3, "fromOutput": 1 }]);
    let ben = Caller(&door, BEN);
    let plan = json!({ "name": "Sizes", "steps": steps, "connections": connections });
    let workflow = ben.json("compose_workflow", plan).await["workflow"].take();
    let live = ben.json("deploy_workflow", json!({ "workflow": workflow, "activate": true })).await;
    answers(&live, "?size=big", "Big").await;
    answers(&live, "?size=tiny", "Small").await;
}

#[tokio::test]
async fn an_admins_call_is_no_approval() {
    let sandbox = team();
    let door = listen(&sandbox).await;
    let ana = Caller(&door, ANA);
    let composed = ana.compose(json!({ "op": "http", "args": { "url": door.url } })).await;
    assert!(composed["diagnostics"].to_string().contains("needs-approval"));
    let deploy = json!({ "workflow": composed["draft"] });
    ana.is_refused("deploy_workflow", deploy.clone(), "approv").await;
    assert_eq!(ana.json("list_workflows", json!({})).await["total"], 0);

    let waiting = sandbox.run(&["approvals"]).await.stdout;
    let approved = sandbox.run(&["approve", waiting.split_whitespace().next().unwrap()]).await;
    assert_eq!(approved.code, 0, "{waiting} {approved:?}");
    let deployed = ana.json("deploy_workflow", deploy).await;
    assert_eq!(deployed["status"], "off");

    let step =
        json!({ "do": "add", "op": "http", "args": { "url": door.url }, "after": "Webhook" });
    let edit = json!({ "workflow": deployed["id"], "edits": [step] });
    ana.is_refused("edit_workflow", edit.clone(), "approv").await;
    let waiting = sandbox.run(&["approvals"]).await.stdout;
    sandbox.run(&["approve", waiting.split_whitespace().next().unwrap()]).await;
    assert_eq!(ana.json("edit_workflow", edit).await["id"], deployed["id"]);
}

#[tokio::test]
async fn a_secret_reaches_n8n_and_never_comes_back() {
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let sandbox = team();
    let door = listen(&sandbox).await;
    let ben = Caller(&door, BEN);
    let composed = ben.compose(greeting(&secret)).await;
    let id =
        ben.json("deploy_workflow", json!({ "workflow": composed["workflow"] })).await["id"].take();
    let shown = ben.json("get_workflow", json!({ "id": id, "json": true })).await;
    assert!(!format!("{composed}{shown}").contains(&secret));
    let stored = Sandbox::real_n8n().workflow(id.as_str().unwrap()).await.unwrap();
    assert!(json!(stored.workflow().unwrap()).to_string().contains(&secret));
}

#[tokio::test]
async fn answers_are_short_and_refusals_say_how_to_repair_the_call() {
    let sandbox = team().with("FLOWRIGHT_ADMINS", "telegram:7");
    let door = listen(&sandbox).await;
    let ben = Caller(&door, BEN);
    Caller(&door, ANA).is_refused("list_workflows", json!({}), "not admitted").await;
    for (name, words) in
        [("slack.message.post", "text"), ("n8n-nodes-base.slack", "slack.channel"), ("if", "when*")]
    {
        let card = ben.call("get_node_details", json!({ "n8nType": name })).await.unwrap();
        assert!(card.contains(words) && card.len() < 3000, "{card}");
    }
    let request = json!({ "query": "post each new Stripe payment in Slack" });
    let context = ben.call("generate_workflow_context", request.clone()).await.unwrap();
    assert!(context.contains("slack.message.post("));
    assert!(ben.call("list_workflow_patterns", request).await.unwrap().contains("slack"));

    let hook =
        json!({ "n8nType": "webhook", "parameters": { "path": "a", "httpMethod": "FETCH" } });
    let wrong_link = json!([{ "from": 0, "to": 4 }]);
    for (tool, arguments, words) in [
        ("search_n8n_nodes", json!({ "q": "slack" }), "only: query, limit"),
        ("search_n8n_nodes", json!({ "query": "slack", "limit": "many" }), "`limit` is wrong"),
        ("get_node_details", json!({}), "`n8nType` is required"),
        ("get_node_details", json!({ "n8nType": "n8n-nodes-base.slak" }), "n8n-nodes-base.slack"),
        (
            "compose_workflow",
            json!({ "steps": [{ "op": "slack.message.send" }] }),
            "slack.message.post",
        ),
        (
            "compose_workflow",
            json!({ "steps": [{ "op": "if", "arg": {} }] }),
            "`steps[0]` is wrong",
        ),
        ("compose_workflow", json!({ "name": "A", "steps": [hook] }), "POST"),
        ("compose_workflow", json!({ "steps": [hook], "connections": wrong_link }), "no step 4"),
        ("check_workflow", json!({ "workflow": "{\"nodes\": [" }), "line 1"),
    ] {
        ben.is_refused(tool, arguments, words).await;
    }
}

#[tokio::test]
async fn a_shared_workflow_is_listed_and_read_without_its_address() {
    let (sandbox, path) = (team(), unique("private"));
    let door = listen(&sandbox).await;
    let (ana, ben) = (Caller(&door, ANA), Caller(&door, BEN));
    let steps =
        json!([{ "op": "webhook", "args": { "method": "GET", "path": path } }, greeting("Hello")]);
    let plan =
        json!({ "name": "Greeter", "description": format!("Greets at {path}"), "steps": steps });
    let draft = ben.json("compose_workflow", plan).await["draft"].clone();
    let id = ben.json("deploy_workflow", json!({ "workflow": draft })).await["id"].clone();
    let (store, viewer) = (sandbox.services().await.store, "telegram:1".parse().unwrap());
    store.share(id.as_str().unwrap(), viewer).await.unwrap();

    let row = json!({ "id": id, "name": "Greeter", "shared_by": "telegram:2", "state": "off" });
    assert_eq!(ana.json("list_workflows", json!({})).await["workflows"], json!([row]));
    let read = ana.call("get_workflow", json!({ "id": id })).await.unwrap();
    assert!(read.contains("Hello") && !read.contains(&path), "{read}");
    ana.is_refused("get_workflow", json!({ "id": id, "json": true }), "only to be looked at").await;
    for tool in ["activate_workflow", "archive_workflow", "list_executions"] {
        ana.is_refused(tool, json!({ "id": id }), "no such workflow").await;
    }
    store.unshare(id.as_str().unwrap(), viewer).await.unwrap();
    ana.is_refused("get_workflow", json!({ "id": id }), "no such workflow").await;
}
