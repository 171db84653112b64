/** The official SDKs' clients in front of the real command, and what they must be able to do with server-everything. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { EventSource } from "eventsource";
import * as assert from "uvu/assert";
import { until } from "../support/wait.js";

// The oldest SDK expects a browser's global.
Object.assign(globalThis, { EventSource });

const load = async (name, ...paths) =>
  Object.assign({}, ...(await Promise.all(["types", ...paths].map((path) => import(`${name}/${path}.js`)))));
const v0 = await load("sdk-1.0", "client/index", "client/stdio", "client/sse");
const v1 = await load("@modelcontextprotocol/sdk", "client/index", "client/stdio", "client/streamableHttp");
const v2All = { ...v2, ...v2Stdio };

export const CLIENTS = [
  { name: "SDK 1.0.4", sdk: v0, revision: "2024-11-05" },
  { name: "SDK 1.32", sdk: v1, revision: "2025-11-25" },
  { name: "SDK 2.6 in 2025-11-25", sdk: v2All, revision: "2025-11-25" },
  { name: "SDK 2.6 in 2026-07-28", sdk: v2All, revision: "2026-07-28" },
];

export const WAYS = ["stdio", "HTTP"];

export const EVERYTHING = [process.execPath, resolve("test/interop/fixtures/everything.mjs"), "stdio"];

const BRIDGE = ["--import", "tsx", "cli/main.ts", "bridge"];

const cleanups = [];

export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** Starts a program that says on stderr where it listens, and gives that URL. */
export async function serve(command, ...args) {
  const child = spawn(command, args, { stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(child, "exit");
  cleanups.push(() => child.kill() && exit);
  let said = "";
  child.stderr.on("data", (chunk) => {
    said += chunk;
  });
  return until(() => {
    assert.is(child.exitCode, null, said);
    return /(?:listening|running) on (http:\S+)\s/.exec(said)?.[1];
  }, 60_000);
}

async function transportTo(sdk, way, args) {
  if (way === "stdio")
    return new sdk.StdioClientTransport({ command: process.execPath, args: [...BRIDGE, ...args], stderr: "ignore" });
  const url = await serve(process.execPath, ...BRIDGE, "--port", "0", ...args);
  return new (sdk.StreamableHTTPClientTransport ?? sdk.SSEClientTransport)(new URL(url));
}

/** Connects a client to `mcpwright bridge` with these arguments. What it gives is the same for every SDK. */
export async function throughBridge({ sdk, revision }, way, args, root = "file:///work") {
  const isModern = revision === "2026-07-28";
  const elicits = sdk !== v0;
  const capabilities = { sampling: {}, roots: { listChanged: true }, ...(elicits && { elicitation: {} }) };
  const options = { capabilities, ...(isModern && { versionNegotiation: { mode: "auto" } }) };
  const client = new sdk.Client({ name: "official", version: "1" }, options);
  const keyOf = (method, schema) => (sdk === v2All ? method : sdk[schema]);
  const answer = (method, schema, handler) => client.setRequestHandler(keyOf(method, schema), handler);
  const collect = (method, schema) => {
    const heard = [];
    client.setNotificationHandler(keyOf(`notifications/${method}`, schema), ({ params }) => void heard.push(params));
    return heard;
  };

  const roots = [{ uri: root }];
  answer("roots/list", "ListRootsRequestSchema", () => ({ roots }));
  const said = { role: "assistant", model: "poet", content: { type: "text", text: "Roses" } };
  answer("sampling/createMessage", "CreateMessageRequestSchema", () => said);
  if (elicits) {
    answer("elicitation/create", "ElicitRequestSchema", ({ params }) => ({
      action: "accept",
      content: params.requestedSchema.properties.name ? { name: "Ada" } : { interpretation: "snake" },
    }));
  }
  const logs = collect("message", "LoggingMessageNotificationSchema");
  const updates = collect("resources/updated", "ResourceUpdatedNotificationSchema");

  await client.connect(await transportTo(sdk, way, args));
  cleanups.push(() => client.close());
  if (client.getNegotiatedProtocolVersion) assert.is(client.getNegotiatedProtocolVersion(), revision);
  if (!isModern) await client.setLoggingLevel("debug");

  const call = (name, args = {}, { onprogress, _meta }: Record<string, unknown> = {}) =>
    client.callTool({ name, arguments: args, _meta }, ...(sdk === v2All ? [] : [undefined]), { onprogress });
  const say = async (name, args?) => JSON.stringify((await call(name, args)).content);
  /** Only SDK 1.32 has tasks. For the others, the bridge follows them. */
  async function runTask(name, args = {}) {
    if (sdk !== v1) return say(name, args);
    await client.listTools();
    const steps = [];
    for await (const step of client.experimental.tasks.callToolStream({ name, arguments: args })) steps.push(step);
    assert.is(steps[0].type, "taskCreated");
    return JSON.stringify(steps.at(-1));
  }
  return {
    client,
    isModern,
    elicits,
    roots,
    logs,
    updates,
    call,
    say,
    runTask,
    subscribe: (uri) =>
      isModern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }),
  };
}

/** `prefix` is what the server's names start with. */
export async function useEverything({ client, isModern, elicits, logs, updates, call, say, subscribe }, prefix = "") {
  const { tools } = await client.listTools();
  assert.ok(tools.filter(({ name }) => name.startsWith(prefix)).length > 12);
  assert.match(await say(`${prefix}echo`, { message: "hé" }), "Echo: hé");
  assert.is((await call(`${prefix}get-sum`, { a: "one" })).isError, true);
  assert.match(await say(`${prefix}get-tiny-image`), '"type":"image"');
  // The oldest client would refuse a `resource_link`.
  assert.match(await say(`${prefix}get-resource-links`), "demo://resource/dynamic/");
  assert.match(await say(`${prefix}get-structured-content`, { location: "Chicago" }), "temperature");

  const steps = [];
  const onprogress = ({ progress }) => steps.push(progress);
  await call(`${prefix}trigger-long-running-operation`, { duration: 0.3, steps: 3 }, { onprogress });
  // These clients drop a report that they read together with the result, as they may the last.
  assert.is(steps[0], 1);
  if (elicits) assert.match(await say(`${prefix}trigger-elicitation-request`), "Ada");
  assert.match(await say(`${prefix}trigger-sampling-request`, { prompt: "A poem" }), "Roses");
  assert.match(await say(`${prefix}get-roots-list`), "file:///");

  const { uri } = (await client.listResources()).resources.find(({ uri }) => uri.startsWith("demo:"));
  assert.is((await client.readResource({ uri })).contents[0].uri, uri);
  assert.match((await client.readResource({ uri: "demo://resource/dynamic/text/7" })).contents[0].text, "Resource 7");
  const { messages } = await client.getPrompt({ name: `${prefix}args-prompt`, arguments: { city: "Oslo" } });
  assert.match(messages[0].content.text, "Oslo");
  const ref = { type: "ref/prompt", name: `${prefix}completable-prompt` };
  const { completion } = await client.complete({ ref, argument: { name: "department", value: "Eng" } });
  assert.equal(completion.values, ["Engineering"]);

  await subscribe(uri);
  await call(`${prefix}toggle-subscriber-updates`);
  await until(() => updates.some((update) => update.uri === uri));
  await call(`${prefix}toggle-subscriber-updates`);
  // The modern era has no logs outside a call.
  if (!isModern) await until(() => logs.some(({ data }) => `${data}`.includes("Subscribe")));
}
