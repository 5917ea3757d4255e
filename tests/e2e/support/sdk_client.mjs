// Builds a graph that implements, checks, reviews and recovers, and drains a queue with it, through
// the official MCP SDK. Usage: node sdk_client.mjs <workdir> http <url> | stdio <canopy>
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.env.CANOPY_TEST_AGENTS}/`);
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [workdir, kind, target] = process.argv.slice(2);

function transport() {
  if (kind === "stdio") return new StdioClientTransport({ command: target, args: ["stdio"] });
  const token = readFileSync(`${process.env.HOME}/.canopy/daemon.token`, "utf8");
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  return new StreamableHTTPClientTransport(new URL(target), { requestInit });
}

const client = new Client({ name: "test", version: "1" });
await client.connect(transport());

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert(!result.isError, `${name}: ${JSON.stringify(result.content)}`);
  return result.structuredContent;
}

const { tools } = await client.listTools();
assert(tools.some((tool) => tool.name === "graph_control"));

const { id: graph_id } = await call("graph_create", { name: "bugs-then-features", workdir });
const prompt_template = "{{spec_content}}\n\n{{previous_feedback}}";
const agent = (platform, model, timeout_minutes) => ({
  platform,
  model,
  timeout_minutes,
  prompt_template,
});
const nodes = [
  ["implement", "agent", agent("claude", "sonnet", 40)],
  ["gates", "check", { command: "! grep -r wrong --include='*.txt' ." }],
  ["review", "agent", { ...agent("opencode", "some-free-model", 25), commit_rights: true }],
  ["resilience", "agent", agent("opencode", "some-other-free-model", 8)],
];
const ids = {};
for (const [index, [name, kind, config]] of nodes.entries()) {
  const node = await call("graph_add_node", { graph_id, name, kind, position: index + 1, config });
  ids[name] = node.id;
}
for (const [from, condition, to] of [
  ["implement", "pass", "gates"],
  ["implement", "fail", "resilience"],
  ["gates", "pass", "review"],
  ["gates", "fail", "implement"],
  ["review", "fail", "implement"],
  ["resilience", "pass", "implement"],
]) {
  await call("graph_add_edge", { graph_id, from_node: ids[from], to_node: ids[to], condition });
}

const { id: queue_id } = await call("queue_create", { name: "bugs" });
for (const name of ["first", "second"]) {
  const { id: spec_id } = await call("spec_create", { name, description: `Mend the ${name}.` });
  await call("queue_add_spec", { queue_id, spec_id });
}
await call("graph_run", { graph_id, queue_id });

let status = "running";
while (status === "running") {
  await new Promise((resolve) => setTimeout(resolve, 50));
  ({ status } = (await call("graph", { action: "get", graph_id })).state);
}
const { runs } = await call("graph", { action: "node_runs", graph_id });
console.log(status, ...runs.reverse().map((run) => `${run.node}:${run.status}`));
await client.close();
