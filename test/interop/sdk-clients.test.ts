/** The official SDK's clients against this server, over each transport that they have. */
import { fileURLToPath } from "node:url";
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { EventSource } from "eventsource";
import { ProtocolSupport } from "mcpwright";
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { WebSocket } from "ws";
import { demoServer } from "../support/demo-server.js";
import { closing } from "../support/raw-peer.js";
import { rejection } from "../support/wait.js";

// The older SDKs expect a browser's globals.
Object.assign(globalThis, { EventSource, WebSocket });

const load = async (name, ...paths) =>
  Object.assign({}, ...(await Promise.all(["types", ...paths].map((path) => import(`${name}/${path}.js`)))));
const common = ["client/index", "client/stdio", "client/sse", "client/websocket"];
const v1 = await load("@modelcontextprotocol/sdk", ...common, "client/streamableHttp");
const v2All = { ...v2, ...v2Stdio };
const auto = { versionNegotiation: { mode: "auto" } };

const CLIENTS = [
  { name: "1.0.4", sdk: await load("sdk-1.0", ...common), revision: "2024-11-05", ways: ["Stdio", "SSE", "WebSocket"] },
  { name: "1.32", sdk: v1, revision: "2025-11-25", ways: ["Stdio", "SSE", "WebSocket", "StreamableHTTP"] },
  { name: "2.6", sdk: v2All, revision: "2025-11-25", ways: ["Stdio", "SSE", "StreamableHTTP"] },
  { name: "2.6", sdk: v2All, revision: "2026-07-28", ways: ["Stdio", "StreamableHTTP"], options: auto },
];

async function reach(sdk, way, server) {
  const Transport = sdk[`${way}ClientTransport`];
  if (way !== "Stdio") return new Transport(new URL((await serveHttp(closing(server))).url));
  const file = fileURLToPath(new URL("../support/demo-stdio.ts", import.meta.url));
  return new Transport({ command: process.execPath, args: ["--import", "tsx", file] });
}

function clientOf(sdk, options = {}) {
  const elicits = sdk === v2All || sdk === v1;
  const capabilities = { sampling: {}, roots: {}, ...(elicits && { elicitation: {} }) };
  const client = new sdk.Client({ name: "official", version: "1" }, { capabilities, ...options });
  const on = (method, schema, result) => client.setRequestHandler(sdk === v2All ? method : sdk[schema], () => result);
  on("roots/list", "ListRootsRequestSchema", { roots: [{ uri: "file:///work" }] });
  const said = { role: "assistant", model: "poet", content: { type: "text", text: "Roses" } };
  on("sampling/createMessage", "CreateMessageRequestSchema", said);
  if (elicits) on("elicitation/create", "ElicitRequestSchema", { action: "accept", content: { ok: true } });
  return client;
}

async function exercise(client, transport, revision) {
  await client.connect(transport);
  const problems = [];
  client.onerror = (error) => problems.push(error);
  try {
    if (client.getNegotiatedProtocolVersion) assert.is(client.getNegotiatedProtocolVersion(), revision);
    const call = (name, args = {}) => client.callTool({ name, arguments: args });
    const say = async (name, args?) => (await call(name, args)).content[0].text;
    const old = revision === "2024-11-05";
    assert.is((await client.listTools()).tools[0].name, "add");
    assert.is(await say("add", { a: 1, b: 2 }), '{"sum":3}');
    assert.is(await say("primes"), "[2,3,5]");
    assert.is(await say("route", { region: "Zürich" }), "Zürich");
    assert.is(await say("chatter"), "done");
    assert.is((await call("refuse")).isError, true);
    const media = (await call("media")).content.map(({ type }) => type);
    assert.equal(media, old ? ["text", "resource", "text"] : ["text", "audio", "resource_link"]);
    assert.is(await say("survey"), "poet in file:///work");
    assert.match(await say("deploy", { env: "prod" }), old ? "needs elicitation" : "plan 1 of 1: accept true");
    assert.is((await client.readResource({ uri: "note://7" })).contents[0].text, "note 7 latest");
    const { messages } = await client.getPrompt({ name: "review", arguments: { lang: "Go" } });
    assert.is(messages[0].content.text, "Review this Go");
    assert.equal(problems, []);
  } finally {
    await client.close();
  }
}

for (const { name, sdk, revision, ways, options } of CLIENTS) {
  for (const way of ways) {
    test(`SDK ${name} lists, calls and is asked mid-call in ${revision} over ${way}`, async () => {
      await exercise(clientOf(sdk, options), await reach(sdk, way, demoServer()), revision);
    });
  }
}

for (const versions of [ProtocolSupport.legacy(), ProtocolSupport.modern()]) {
  test(`SDK 2.6 finds the era of a server that speaks only ${versions}`, async () => {
    const transport = await reach(v2All, "StreamableHTTP", demoServer({ versions }));
    await exercise(clientOf(v2All, auto), transport, versions.preferred);
  });
}

test("SDK 2.6 without negotiation learns what a modern-only server speaks", async () => {
  const transport = await reach(v2All, "StreamableHTTP", demoServer({ versions: ProtocolSupport.modern() }));
  assert.match((await rejection(clientOf(v2All).connect(transport))).message, "speaks 2026-07-28");
});

test.run();
