//! A client of `flowright mcp`.

use crate::installation::Installation;
use crate::sample;
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

pub struct Mcp {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    calls: u64,
    _process: Child,
}

impl Mcp {
    pub async fn start(installation: &Installation, user: &str) -> anyhow::Result<Self> {
        let mut process = installation.command(&["mcp"]).env("FLOWRIGHT_MCP_USER", user).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let mut mcp =
            Self { input, output: BufReader::new(output).lines(), calls: 0, _process: process };
        let client = json!({ "name": "benchmark", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        mcp.request("initialize", hello).await?;
        mcp.send(json!({ "method": "notifications/initialized" })).await?;
        Ok(mcp)
    }

    /// The tool's answer, which must hold `expected`. It is null unless it is JSON.
    pub async fn call(
        &mut self,
        tool: &str,
        arguments: Value,
        expected: &str,
    ) -> anyhow::Result<Value> {
        let result =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await?;
        let answer = result["content"][0]["text"].as_str().unwrap_or_default();
        ensure!(result["isError"] != true && answer.contains(expected), "{tool} gave {result}");
        Ok(serde_json::from_str(answer).unwrap_or_default())
    }

    /// Its `draft` is an id, and its `workflow` n8n's JSON.
    pub async fn compose(&mut self, name: &str, steps: usize) -> anyhow::Result<Value> {
        let request = sample::request(name, steps);
        let mut plan = sample::plan(&request);
        plan["description"] = request.into();
        self.call("compose_workflow", plan, name).await
    }

    /// Deploys so many small workflows, and gives their names.
    pub async fn stock(&mut self, count: usize) -> anyhow::Result<Vec<String>> {
        let names: Vec<_> = (0..count).map(|_| sample::new_name()).collect();
        for name in &names {
            let draft = self.compose(name, sample::SMALL).await?["draft"].take();
            self.call("deploy_workflow", json!({ "workflow": draft, "activate": true }), "live")
                .await?;
        }
        Ok(names)
    }

    async fn request(&mut self, method: &str, parameters: Value) -> anyhow::Result<Value> {
        self.calls += 1;
        self.send(json!({ "id": self.calls, "method": method, "params": parameters })).await?;
        let line = self.output.next_line().await?.context("the MCP server ended")?;
        let mut response: Value = serde_json::from_str(&line)?;
        ensure!(response["error"].is_null(), "{method} gave {line}");
        Ok(response["result"].take())
    }

    async fn send(&mut self, mut message: Value) -> anyhow::Result<()> {
        message["jsonrpc"] = "2.0".into();
        Ok(self.input.write_all(format!("{message}\n").as_bytes()).await?)
    }
}
