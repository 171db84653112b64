/** Every feature that needs shared state, through nginx in round-robin. */
import { readFileSync } from "node:fs";
import { connect, TaskCancelledError } from "mcpwright/client";
import { createClient } from "redis";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MODERN, modern, overSocket, rpc, site, toolCall } from "../support/raw-http.js";
import { shout, TASKS } from "../support/task-server.js";
import { rejection, until } from "../support/wait.js";
import { CLIENTS, LABELS, NGINX_CONF, useCluster, words } from "./cluster.js";

const cluster = useCluster();
const distinct = (values) => new Set(values).size;
const abortedAt = (text) =>
  until(() => LABELS.find((label) => cluster.instances[label].output().includes(`aborted ${text}\n`)));

async function withRedis(use) {
  const redis = await createClient({ url: cluster.redis.url }).connect();
  await use(redis).finally(() => redis.destroy());
}

test("the manual shows the configuration that runs here", () => {
  assert.ok(readFileSync("docs/scaling.md", "utf8").includes(`\`\`\`nginx\n${NGINX_CONF}\`\`\``));
});

test("plain modern calls send Redis no command", () =>
  withRedis(async (redis) => {
    const commands = async () => Number(/total_commands_processed:(\d+)/.exec(await redis.info("stats"))[1]);
    const before = await commands();
    for (const name of ["SDK 2.6 modern", "mcpwright modern"]) {
      const { client, call, takers } = await cluster.join(name);
      await client.listTools();
      for (const _ of LABELS) await call("wait", { text: "a" }, { onProgress() {} });
      assert.is(distinct(takers("tools/call")), 3);
    }
    assert.is(await commands(), before + 1, "only the first INFO");
  }));

test("nginx passes the public host, a large message and WebSocket, and a foreign host is refused", async () => {
  const status = async (host) => (await cluster.raw.post(modern(rpc(1, "tools/list")), { host })).status;
  assert.equal([await status("mcp.example.com"), await status("other.example.com")], [200, 403]);
  const text = "x".repeat(3e6);
  assert.ok(words(await (await cluster.join("mcpwright modern")).call("echo", { text }))[0] === text);
  const client = await connect(cluster.url.replace("http", "ws"), { onElicit: shout });
  cluster.clients.push(client);
  assert.equal(words(await client.callTool("interview")), ["A,B,C"]);
});

for (const name of Object.keys(CLIENTS)) {
  const isModern = name.endsWith("modern");

  test(`${name}: every instance serves the client`, async () => {
    const { call, takers } = await cluster.join(name);
    for (const text of ["a", "b", "c", "d", "e", "f"]) assert.is(words(await call("echo", { text }))[0], text);
    assert.is(distinct(takers("tools/call")), 3);
  });

  test(`${name}: a cancellation reaches the instance that runs the call`, async () => {
    const { call, takers } = await cluster.join(name);
    let round = 0;
    await until(async () => {
      const text = `${name} ${round++}`;
      const controller = new AbortController();
      await rejection(
        call("wait", { text, ms: 60_000 }, { signal: controller.signal, onProgress: () => controller.abort() }),
      );
      const runner = await abortedAt(text);
      return isModern || (await until(() => takers("notifications/cancelled")[round - 1])) !== runner;
    });
  });

  test(`${name}: a subscriber hears once of a change on each instance`, async () => {
    const { call, subscribe, updates, takers } = await cluster.join(name);
    await subscribe("note://7");
    await subscribe("note://end");
    await until(() => isModern || takers("GET").length > 0);
    for (const [index, { url }] of Object.values(cluster.instances).entries()) {
      for (const text of ["note://8", "note://7"])
        await site(overSocket(url)).post(modern(toolCall(1, "touch", { text })));
      await until(() => updates.length > index);
    }
    await call("touch", { text: "note://end" });
    await until(() => updates.at(-1) === "note://end");
    assert.equal(updates, ["note://7", "note://7", "note://7", "note://end"]);
  });
}

for (const name of ["SDK 1.32", "SDK 2.6 legacy", "mcpwright legacy"]) {
  test(`${name}: a stream is resumed at another instance`, async () => {
    const { call, takers } = await cluster.join(name);
    await until(async () => {
      const steps = [];
      const onProgress = ({ progress }) => steps.push(progress);
      const [text, runner] = words(await call("hangUp", { text: "back", ms: 700 }, { onProgress }));
      assert.equal([text, steps[0]], ["back", 1]);
      return takers("GET").at(-1) !== runner;
    });
  });
}

test("a session's missed notifications are replayed, and ending it ends it everywhere", async () => {
  const { raw } = cluster;
  const session = await raw.session();
  const touch = (text) => raw.post(toolCall(1, "touch", { text }), session);
  for (const uri of ["note://1", "note://2"]) await raw.post(rpc(1, "resources/subscribe", { uri }), session);
  const first = await raw.listen(session);
  await touch("note://1");
  const { id } = await until(() => first.events[0]);
  first.abort();
  await touch("note://2");
  await touch("note://1");
  const second = await raw.listen({ ...session, "last-event-id": id });
  await until(() => second.messages.length === 2);
  assert.is(second.messages.map(({ params }) => params.uri).join(), "note://2,note://1");
  assert.is.not(second.headers["x-instance"], first.headers["x-instance"]);
  await raw.open("DELETE", session);
  await second.done;
  for (const _ of LABELS) assert.is((await touch("note://1")).status, 404);
});

test("SDK 1.32: tasks are followed, answered, listed and cancelled at any instance", async () => {
  const { client, takers } = await cluster.join("SDK 1.32");
  const { tasks } = client.experimental;
  await client.listTools();
  let last;
  for await (last of tasks.callToolStream({ name: "interview", arguments: {} }));
  assert.equal(words(last.result), ["A,B,C"]);
  const { task } = (await tasks.callToolStream({ name: "job", arguments: { text: "sdk job", ms: 60_000 } }).next())
    .value;
  assert.is((await tasks.cancelTask(task.taskId)).status, "cancelled");
  assert.is.not(await abortedAt("sdk job"), takers("tasks/cancel")[0]);
  for (const _ of LABELS)
    assert.is((await tasks.listTasks()).tasks.map(({ status }) => status).join(), "completed,cancelled");
  assert.is(distinct(takers("tasks/list")), 3);
});

// SDK 2.6 has no client for the extension.
test("raw modern requests start, answer and follow a task, each at the next instance", async () => {
  const able = { elicitation: {}, extensions: { [TASKS]: {} } };
  const takers = [];
  const send = async (method, params) => {
    const { headers, messages } = await cluster.raw.post(modern(rpc(1, method, params), able));
    takers.push(headers["x-instance"]);
    return messages[0].result;
  };
  const { taskId } = await send("tools/call", { name: "interview" });
  const pushed = await cluster.raw.start(
    modern(rpc(2, "subscriptions/listen", { notifications: { taskIds: [taskId] } }), able),
  );
  const { result } = await until(async () => {
    const task = await send("tasks/get", { taskId });
    for (const [key, { params }] of Object.entries(task.inputRequests ?? {})) {
      await send("tasks/update", { taskId, inputResponses: { [key]: shout(params) } });
    }
    return task.status === "completed" && task;
  });
  assert.equal([words(result), distinct(takers)], [["A,B,C"], 3]);
  assert.is.not(pushed.headers["x-instance"], takers[0]);
  assert.equal((await until(() => pushed.messages.find(({ params }) => params.result))).params.result, result);
  pushed.abort();
});

for (const [name, other] of [
  ["mcpwright legacy", "mcpwright modern"],
  ["mcpwright modern", "mcpwright legacy"],
]) {
  test(`${name}: a task is resumed and cancelled by ${other}`, async () => {
    const [starter, resumer] = [await cluster.join(name), await cluster.join(other)];
    assert.equal(words(await starter.call("guarded")), ["SURE", "LATER"]);
    assert.equal(words(await resumer.client.waitForTask((await starter.client.startTool("interview")).task)), [
      "A,B,C",
    ]);
    const { task } = await starter.client.startTool("job", { text: `${name} job`, ms: 60_000 });
    const waiting = rejection(starter.client.waitForTask(task));
    await resumer.client.cancelTask(task);
    assert.instance(await waiting, TaskCancelledError);
    await abortedAt(`${name} job`);
    assert.is(distinct([...starter.takers(), ...resumer.takers()]), 3);
  });
}

test("every key has the prefix and an expiry, and every record a version", () =>
  withRedis(async (redis) => {
    const session = await cluster.raw.session();
    await cluster.raw.post(toolCall(1, "hangUp", { text: "a" }), session);
    await cluster.raw.post(toolCall(2, "hold", {}, { task: {} }), session);
    await cluster.raw.session();
    for (const name of ["mcpwright legacy", "mcpwright modern"])
      await (await cluster.join(name)).call("ask", { text: "a" });
    const kinds = new Set();
    for (const key of await redis.keys("*")) {
      assert.is.not(await redis.pTTL(key), -1, key);
      if (/^mcpwright:#(records|histories):(sizes|expiries)$/.test(key)) continue;
      const [, counter, kind] = /^mcpwright:(#length:)?tasks:([^:]+)/.exec(key) ?? assert.unreachable(key);
      const read = { string: async () => [await redis.get(key)], list: () => redis.lRange(key, 0, -1) };
      const records = counter ? [] : ((await read[await redis.type(key)]?.()) ?? []);
      for (const json of records)
        if (json) assert.equal([Object.keys(JSON.parse(json)), JSON.parse(json).v], [["v", "data"], 1]);
      kinds.add(kind);
    }
    assert.is(
      [...kinds].sort().join(),
      "delivered-tasks,events,forwarded,hub,instance,key,owed,session,sessions,task,tasks,unfetched-tasks",
    );
    assert.equal(await redis.pubSubChannels(), ["mcpwright:0:tasks:hub"]);
  }));

test("each instance exits by itself after close, with streams open and a task running", async () => {
  const client = await connect(cluster.instances.one.url, { versions: [MODERN] });
  cluster.clients.push(client);
  const { task } = await client.startTool("job", { text: "last", ms: 60_000 });
  for (const name of Object.keys(CLIENTS)) await (await cluster.join(name)).subscribe("note://7");
  assert.is(await cluster.instances.one.stop("SIGTERM"), 0);
  const { statusMessage } = await (await cluster.join("mcpwright modern")).client.getTask(task);
  assert.is(statusMessage, "The server is shutting down");
  for (const instance of Object.values(cluster.instances)) {
    assert.is(await instance.stop("SIGTERM"), 0);
    assert.is(instance.output().replace(/^aborted .*\n/gm, ""), "");
  }
});

test.run();
