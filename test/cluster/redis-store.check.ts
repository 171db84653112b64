import { execFileSync } from "node:child_process";
import { connect } from "mcpwright/client";
import { redisStore } from "mcpwright/redis";
import { Server } from "mcpwright/server";
import { createClient, RESP_TYPES } from "redis";
import * as redis5 from "redis-5";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ADAPTERS, rpc, toolCall } from "../support/raw-http.js";
import { PEERS } from "../support/raw-peer.js";
import { startRedis } from "../support/redis-server.js";
import { storeContract } from "../support/store-contract.js";
import { taskServer } from "../support/task-server.js";
import { rejection, until } from "../support/wait.js";

let redis;
const clients = [];
test.before(async () => {
  redis = await startRedis();
});
test.after.each(async () => {
  await clients[0]?.flushAll();
  for (const client of clients.splice(0)) client.destroy();
});
test.after(() => redis.stop());

async function open(options?, settings?, create = createClient) {
  const client = await create({ url: redis.url, ...settings }).connect();
  clients.push(client);
  return redisStore(client, options);
}

// One client of each release. The second reads replies as buffers, which must make no difference.
const unusual = { commandOptions: { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } } };
storeContract(async () => [await open({}, {}, redis5.createClient), await open({}, unusual)]);

test("a client that is not connected is refused", () => {
  assert.throws(() => redisStore(createClient({ url: redis.url })), /await client.connect\(\)/);
});

test("histories stay within historyBytes over all instances, and the quietest go first", async () => {
  const stores = [await open({ historyBytes: 50_000 }), await open({ historyBytes: 50_000 })];
  const keep = { ms: 60_000, length: 100_000 };
  for (let index = 0; index < 20; index++) await stores[index % 2].publish(`c${index}`, "x".repeat(10_000), keep);
  const kept = [16, 17, 18, 19].flatMap((index) => [`mcpwright:c${index}`, `mcpwright:#length:c${index}`]);
  assert.equal((await clients[0].keys("*:c*")).sort(), kept.sort());
  for (let index = 0; index < 20; index++) await stores[0].publish("c0", "x".repeat(10_000), keep);
  assert.is((await stores[1].history("c0")).length, 5);
  await stores[1].delete("c0");
  assert.equal(await clients[0].keys("*"), []);
});

test("records stay within recordBytes, small ones still fit, and what is deleted or has expired makes room", async () => {
  const store = await open({ recordBytes: 33_000 });
  const large = "x".repeat(10_000);
  const isRefused = async (writing) => assert.match((await rejection(writing)).message, "recordBytes, which is 33000");
  for (const key of ["a", "b", "c", "c"]) await store.set(key, large, 60_000);
  await isRefused(store.set("d", large, 60_000));
  await store.set("small", "working", 60_000);
  await isRefused(store.update("small", () => large));
  assert.is(await store.update("small", () => "failed"), "failed");
  await store.delete("a");
  await store.set("brief", large, 20);
  await until(async () => !(await store.get("brief")));
  await until(() => store.update("small", () => large).catch(() => false));
  await isRefused(Promise.all(Array.from({ length: 50 }, (_, index) => store.set(`more${index}`, 1, 60_000))));
});

test("a response that Redis has no room for becomes an error for the client that resumes", async () => {
  const server = taskServer({ store: await open({ recordBytes: 50_000 }), onError() {} });
  server.tool("poll", {}, (_, ctx) => {
    ctx.disconnect();
    return "x".repeat(100_000);
  });
  const { post, session, listen } = await ADAPTERS.fetch(server);
  const headers = await session();
  const { events } = await post(toolCall(1, "poll"), headers);
  const { messages } = await (await listen({ ...headers, "last-event-id": events[0].id })).done;
  await server.close({ graceMs: 0 });
  assert.match(messages[0].error.message, "which has run, does not fit");
});

test("servers of another name, prefix or database see neither tasks nor changes", async () => {
  const servers = [
    taskServer({ store: await open() }),
    taskServer({ store: await open() }),
    taskServer({ store: await open() }, "other"),
    taskServer({ store: await open({ prefix: "other:" }) }),
    taskServer({ store: await open({}, { url: `${redis.url}/1` }) }),
  ];
  const peers = await Promise.all(servers.map((server) => connect(server)));
  const heard = servers.map(() => 0);
  await Promise.all(peers.map((peer, index) => peer.listen({ toolsListChanged: true }, () => heard[index]++)));
  servers[0].notify.toolsChanged();
  const { task } = await peers[0].startTool("hold");
  const found = await Promise.all(
    peers.map((peer) =>
      peer.getTask(task).then(
        ({ status }) => status,
        ({ code }) => code,
      ),
    ),
  );
  await until(() => heard[1] > 0);
  await Promise.all([...peers.map((peer) => peer.close()), ...servers.map((server) => server.close({ graceMs: 0 }))]);
  assert.equal(
    [found, heard],
    [
      ["working", "working", -32602, -32602, -32602],
      [1, 1, 0, 0, 0],
    ],
  );
});

test("a task's result keeps its integers beyond 2^53, also when another process reads it", async () => {
  const data = '{"id":12345678901234567891,"ids":[-9007199254740993]}';
  const server = new Server({ name: "exact", version: "1" }, { store: await open(), exactIntegers: true });
  server.tool("echo", { task: "required", input: { type: "object" } }, (args) => ({
    content: [],
    structuredContent: args,
  }));
  const peer = await (await PEERS.stdio(server)).speak("2025-11-25");
  peer.write(`{"jsonrpc":"2.0","id":"c","method":"tools/call","params":{"name":"echo","task":{},"arguments":${data}}}`);
  const { taskId } = (await peer.response("c")).result.task;
  peer.write(JSON.stringify(rpc("r", "tasks/result", { taskId })));
  await peer.response("r");
  await server.close({ graceMs: 0 });
  assert.match(peer.text, data);

  const reader = `
    import { createClient } from "redis";
    import { redisStore } from "mcpwright/redis";
    import { stringify } from "./runtime/util/exact-integers.ts";
    const client = await createClient({ url: "${redis.url}" }).connect();
    console.log(stringify(await redisStore(client).get("exact:task:${taskId}")));
    client.destroy();`;
  assert.match(`${execFileSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", reader])}`, data);
});

test.run();
