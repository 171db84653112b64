import { connect } from "mcpwright/client";
import { redisStore } from "mcpwright/redis";
import { createClient, RESP_TYPES } from "redis";
import { test } from "uvu";
import * as assert from "uvu/assert";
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

async function open(options?, settings?) {
  const client = await createClient({ url: redis.url, ...settings }).connect();
  clients.push(client);
  return redisStore(client, options);
}

// The second client reads replies in another protocol and as buffers, which must make no difference.
const unusual = { RESP: 3, commandOptions: { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } } };
storeContract(async () => [await open(), await open({}, unusual)]);

test("a client that is not connected is refused", () => {
  assert.throws(() => redisStore(createClient({ url: redis.url })), /await client.connect\(\)/);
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

test("while Redis is down every operation rejects, and afterwards subscribers hear of the gap", async () => {
  const store = await open();
  const heard = [];
  const subscriber = () => ({ message: (text) => heard.push(text), gap: () => heard.push("gap") });
  await store.subscribe("c", subscriber());
  await redis.stop();
  await until(() => !clients[0].isReady);
  for (const operation of [
    store.get("k"),
    store.update("k", String),
    store.publish("c", ""),
    store.subscribe("d", subscriber()),
  ].map(rejection)) {
    assert.is((await operation).message, "Redis is not connected");
  }
  await redis.start();
  await until(() => heard.length > 0);
  await store.publish("c", "back");
  await until(() => heard.length > 1);
  assert.equal(heard, ["gap", "back"]);
});

test("while Redis is frozen one operation times out and the rest do not wait", async () => {
  const store = await open({ timeoutMs: 300 });
  const subscriber = { message() {}, gap() {} };
  redis.child.kill("SIGSTOP");
  try {
    for (const operation of [store.get("k"), store.subscribe("c", subscriber)].map(rejection)) {
      assert.is((await operation).message, "Redis did not answer within 300 ms");
    }
    assert.is((await rejection(store.get("k"))).message, "Redis is not answering");
  } finally {
    redis.child.kill("SIGCONT");
  }
  (await until(() => store.subscribe("c", subscriber).catch(() => false)))();
  await until(async () => (await clients[0].clientList()).length === 1);
});

test.run();
