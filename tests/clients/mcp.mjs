// The official MCP client goes from a search to a webhook that answers.

import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { program, url, token, mode } = JSON.parse(process.argv[2]);
const requestInit = { headers: { authorization: `Bearer ${token}` } };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit })
    : new StdioClientTransport(program),
);

async function call(name, args) {
  const { content, isError } = await client.callTool({ name, arguments: args }, { timeout: 180_000 });
  assert.ok(!isError, `${name}: ${content[0].text}`);
  return content[0].text;
}
const callForJson = async (name, args) => JSON.parse(await call(name, args));

try {
  const { tools } = await client.listTools();
  const bytes = Buffer.byteLength(JSON.stringify(tools));
  console.log(`${tools.length} tools in ${bytes} bytes`);
  assert.ok(bytes <= 12_000);

  const [trigger] = await callForJson("search_n8n_nodes", { query: "webhook", limit: 3 });
  assert.equal(trigger.n8nType, "n8n-nodes-base.webhook");
  const steps = [
    { op: trigger.op, args: { method: "POST" } },
    { op: "respond", args: { json: { total: "{{price * 2}}" } } },
  ];
  const { draft } = await callForJson("compose_workflow", { name: "Doubler", steps });
  assert.match(await call("try_workflow", { workflow: draft, input: { price: 617 } }), /1234/u);
  const deployed = await callForJson("deploy_workflow", { workflow: draft, activate: true });
  assert.equal(deployed.status, "live");

  const [{ method, url: webhook }] = deployed.addresses;
  const headers = { "content-type": "application/json" };
  const answer = await fetch(webhook, { method, headers, body: '{"price":21}' });
  assert.deepEqual(await answer.json(), { total: 42 });
} finally {
  await client.close();
}
