/** Conversations between two peers of the official SDK, recorded here. */
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { jsonLines, mcpwright, program } from "./support.js";

async function record(options) {
  const [command, ...args] = program("fixtures/sdk-server.ts");
  const transport = new StdioClientTransport({ command, args });
  const traffic = [];
  const note = (message) => traffic.push(JSON.parse(JSON.stringify(message)));
  const send = transport.send.bind(transport);
  transport.send = (message, ...rest) => {
    note(message);
    return send(message, ...rest);
  };
  transport.onmessage = note;
  const client = new Client({ name: "official", version: "1" }, { capabilities: { elicitation: {} }, ...options });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { ok: true } }));
  await client.connect(transport);
  await client.listTools();
  await client.callTool({ name: "confirm", arguments: {} });
  await client.readResource({ uri: "note://1" });
  await client.getPrompt({ name: "none" }).catch(() => {});
  await client.close();
  return traffic;
}

const COMMON = ["/result/tools/0/inputSchema", "/params/name", "/result/content/0/text"];

for (const [revision, options, pointers] of [
  ["2025-11-25", {}, [...COMMON, "/result/action", "/params/requestedSchema"]],
  [
    "2026-07-28",
    { versionNegotiation: { mode: "auto" } },
    [...COMMON, "/result/inputRequests/sure/params/message", "/result/ttlMs"],
  ],
]) {
  test(`a conversation in ${revision} passes, and fails exactly where members are taken out`, async () => {
    const traffic = await record(options);
    const clean = await mcpwright(["validate"], jsonLines(traffic));
    assert.equal(clean, { code: 0, stdout: `<stdin>: valid (${traffic.length} messages, ${revision})\n`, stderr: "" });

    const planted = new Map();
    for (const pointer of pointers) {
      const keys = pointer.split("/").slice(1);
      const last = keys.pop();
      const holder = (message) => keys.reduce((part, key) => part?.[key], message);
      const at = traffic.findIndex(
        (message, index) => !planted.has(index + 1) && holder(message)?.[last] !== undefined,
      );
      delete holder(traffic[at])[last];
      planted.set(at + 1, pointer);
    }
    const { code, stdout } = await mcpwright(["validate", "--json"], jsonLines(traffic));
    assert.is(code, 1);
    assert.equal(
      JSON.parse(stdout).findings.map(({ line, path }) => [line, path]),
      [...planted].sort(([a], [b]) => a - b),
    );
  });
}

test.run();
