/** Connections that are refused, dropped or hung, and values that Redis does not take. */
import { connect as connectSocket, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "mcpwright/client";
import { redisStore } from "mcpwright/redis";
import { Server } from "mcpwright/server";
import { createClient } from "redis";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ADAPTERS, toolCall } from "../support/raw-http.js";
import { startRedis } from "../support/redis-server.js";
import { listen as listenOnPort } from "../support/system.js";
import { rejection, until } from "../support/wait.js";
import { hearsAgain, listen, RELEASES } from "./node-redis.js";

const MiB = 2 ** 20;
let redis;
let admin;
const cleanups = [];
test.before.each(async () => {
  redis = await startRedis({ keepsData: true });
  admin = await createClient({ url: redis.url })
    .on("error", () => {})
    .connect();
});
test.after.each(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  admin.destroy();
  await redis.stop();
});

async function open(create, { url = redis.url, ...options } = {}) {
  const client = await create({ url }).connect();
  cleanups.push(() => client.isOpen && client.destroy());
  return { client, store: redisStore(client, options) };
}

const works = (store) =>
  until(() =>
    store.set("k", 1, 1000).then(
      () => true,
      () => false,
    ),
  );
const connections = async () => (await admin.clientList()).length - 1;

/** A way to Redis whose present connections can go silent for good, as behind a firewall that has forgotten them. */
async function startProxy() {
  const sockets = [];
  const proxy = createServer((near) => {
    const far = connectSocket(redis.port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  cleanups.push(() => [proxy.close(), ...sockets.map((socket) => socket.destroy())]);
  return {
    url: `redis://127.0.0.1:${await listenOnPort(proxy)}`,
    silence: () => sockets.map((socket) => socket.unpipe()),
  };
}

/** A server whose task `make` gives a text of the length asked for, once `before` has run. */
async function maker(store, before = async () => {}) {
  const errors = [];
  const server = new Server({ name: "maker", version: "1" }, { store, onError: (error) => errors.push(error.message) });
  server.tool("make", { task: "required" }, ({ length }) => before().then(() => "x".repeat(length)));
  const client = await connect(server, { onError() {} });
  cleanups.push(() => server.close({ graceMs: 0 }));
  const make = (length) => client.callTool("make", { length }).then(({ content }) => content[0].text.length, String);
  return { make, errors };
}

for (const [release, { createClient: create }] of RELEASES) {
  test(`${release}: while Redis is down every operation rejects, and afterwards subscribers hear of the gap`, async () => {
    const { client, store } = await open(create);
    const heard = await listen(store);
    await redis.stop();
    await until(() => !client.isReady);
    await sleep(50);
    const operations = [store.get("k"), store.update("k", String), store.publish("c", ""), listen(store)];
    for (const error of await Promise.all(operations.map(rejection)))
      assert.is(error.message, "Redis is not connected");
    await redis.start();
    await hearsAgain(store, heard);
  });

  test(`${release}: while Redis is frozen one operation times out, the rest do not wait, and no connection stays`, async () => {
    const { client, store } = await open(create, { timeoutMs: 300 });
    redis.child.kill("SIGSTOP");
    try {
      for (const error of await Promise.all([store.get("k"), listen(store)].map(rejection))) {
        assert.is(error.message, "Redis did not answer within 300 ms");
      }
      assert.is((await rejection(store.get("k"))).message, "Redis is not connected");
      await sleep(500);
    } finally {
      redis.child.kill("SIGCONT");
    }
    await works(store);
    await until(() => listen(store).catch(() => false));
    client.destroy();
    await until(async () => (await connections()) === 0);
  });

  test(`${release}: a subscriber that is refused, at first or later, blocks no command and comes back`, async () => {
    const { store } = await open(create);
    await admin.configSet("maxclients", "2");
    for (let attempt = 0; attempt < 5; attempt++) await rejection(listen(store));
    assert.is(await store.get("k"), undefined);
    await admin.configSet("maxclients", "100");
    const heard = await listen(store);

    await admin.configSet("maxclients", "2");
    await admin.sendCommand(["CLIENT", "KILL", "TYPE", "pubsub"]);
    for (let attempt = 0; attempt < 10; attempt++) await Promise.all([store.set("k", 1, 1000), sleep(30)]);
    await admin.configSet("maxclients", "100");
    await hearsAgain(store, heard);
  });

  test(`${release}: a dropped connection comes back though Redis has room for only one`, async () => {
    const { store } = await open(create);
    await admin.configSet("maxclients", "2");
    await admin.sendCommand(["CLIENT", "KILL", "TYPE", "normal"]);
    await works(store);
  });

  test(`${release}: connections that go silent for good are replaced, again and again`, async () => {
    const proxy = await startProxy();
    const { store } = await open(create, { url: proxy.url, timeoutMs: 300 });
    const heard = await until(() => listen(store).catch(() => false));
    for (let round = 0; round < 2; round++) {
      proxy.silence();
      await hearsAgain(store, heard);
    }
  });

  test(`${release}: the store stops with its client, and goes on when that is connected again`, async () => {
    const { client, store } = await open(create);
    const heard = await listen(store);
    client.destroy();
    assert.is((await rejection(store.get("k"))).cause.message, "The client is closed");
    await until(async () => (await connections()) === 0);
    await client.connect();
    await hearsAgain(store, heard);
  });

  for (const [setting, value, cause] of [
    ["maxmemory", "1", /OOM/],
    ["proto-max-bulk-len", "1mb", /./],
    ["client-query-buffer-limit", "1mb", /./],
  ]) {
    test(`${release}: a result over ${setting} fails its task with the reason, and fits once that is raised`, async () => {
      let limit = value;
      const { make, errors } = await maker((await open(create)).store, () => admin.configSet(setting, limit));
      assert.match(await make(3 * MiB), /result does not fit in the server's store.* \d{7} characters/);
      assert.match(errors[0], cause);
      assert.ok(
        (await admin.info("stats")).match(/total_connections_received:(\d+)/)[1] <= 6,
        "Redis hung up once at most",
      );
      limit = "1gb";
      await admin.configSet(setting, limit);
      assert.is(await make(3 * MiB), 3 * MiB);
    });
  }

  test(`${release}: without CONFIG too, a result over the size limit fails its task`, async () => {
    await admin.configSet("proto-max-bulk-len", "1mb");
    await admin.aclSetUser("default", "-config");
    const { make } = await maker((await open(create)).store);
    assert.match(await make(3 * MiB), "does not fit");
  });

  test(`${release}: a large result waits for a Redis that is away`, async () => {
    let back;
    const { make } = await maker((await open(create)).store, async () => {
      await redis.stop();
      back = sleep(1000).then(redis.start);
    });
    assert.is(await make(3 * MiB), 3 * MiB);
    await back;
  });
}

test("a deleted session leaves no key behind, also when another instance has its call", async () => {
  const sites = [];
  for (let count = 0; count < 2; count++) {
    const server = new Server({ name: "notes", version: "1" }, { store: (await open(createClient)).store });
    server.tool("ask", {}, (_, ctx) => ctx.roots().then(String));
    server.tool("hangUp", {}, (_, ctx) => `${ctx.disconnect()}`);
    cleanups.push(() => server.close({ graceMs: 0 }));
    sites.push(await ADAPTERS["node:http"](server));
  }
  const session = await sites[0].session("2025-11-25", { roots: {} });
  const stream = await sites[0].start(toolCall(1, "ask"), session);
  await sites[1].post({ jsonrpc: "2.0", id: "other", result: { padding: "x".repeat(MiB) } }, session);
  await sites[0].post(toolCall(2, "hangUp"), session);
  const keys = async () => {
    const [all, counted] = await Promise.all([admin.keys("*"), admin.hKeys("mcpwright:#records:sizes")]);
    return [...all, ...counted].filter((key) => key && !/:instance:|#records:/.test(key));
  };
  await until(async () => /events:.*forwarded:.*owed:.*session:/.test((await keys()).sort().join()));
  await sites[1].open("DELETE", session);
  await stream.done;
  await until(async () => (await keys()).length === 0, 5000);
});

test.run();
