//! The MCP server.
#![cfg(feature = "mcp")]

mod protocol;
mod tools;

use crate::support::{Door, Sandbox, http, run_client};
use serde_json::{Value, json};

const ANA: &str = "the-token-of-ana-0001";
const BEN: &str = "the-token-of-ben-0002";

/// Ana is an admin in Telegram, and Ben is a user there.
fn team() -> Sandbox {
    Sandbox::new().with_n8n().with_settings_file(&format!(
        "[access]\nadmins = ['telegram:1']\nusers = ['telegram:2']\n\
         [mcp.tokens]\n'telegram:1' = '{ANA}'\n'telegram:2' = '{BEN}'"
    ))
}

async fn listen(sandbox: &Sandbox) -> Door {
    Door::open(sandbox, &["mcp", "--http", "0"]).await
}

fn post(door: &Door) -> reqwest::RequestBuilder {
    let request = http().post(&door.url).header("content-type", "application/json");
    request.header("accept", "application/json, text/event-stream")
}

fn tool_call(tool: &str, arguments: Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params })
}

#[tokio::test]
async fn the_official_client_deploys_a_webhook_over_stdio() {
    let sandbox = Sandbox::new().with_n8n();
    let command = sandbox.command(&[]);
    let variable = |(name, value): (&std::ffi::OsStr, Option<&std::ffi::OsStr>)| {
        (name.display().to_string(), json!(value.unwrap().to_str()))
    };
    let env: serde_json::Map<_, _> = command.as_std().get_envs().map(variable).collect();
    let program =
        json!({ "command": env!("CARGO_BIN_EXE_flowright"), "args": ["mcp"], "env": env });
    for mode in [json!("legacy"), json!({ "pin": "2026-07-28" })] {
        run_client("mcp.mjs", json!({ "program": program, "mode": mode })).await;
    }
}

#[tokio::test]
async fn the_official_client_deploys_a_webhook_over_http() {
    let sandbox = Sandbox::new().with_n8n();
    let mut door = listen(&sandbox).await;
    let token = door.next_line().await.rsplit(' ').next().unwrap().to_owned();
    for mode in [json!("legacy"), json!({ "pin": "2026-07-28" })] {
        run_client("mcp.mjs", json!({ "url": door.url, "token": token, "mode": mode })).await;
    }
}
