/** An instance that dies, and a Redis that stops or freezes. The limits are the defaults. */
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "redis";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { initialize, modern, overSocket, rpc, site, toolCall } from "../support/raw-http.js";
import { TASKS } from "../support/task-server.js";
import { rejection, until } from "../support/wait.js";
import { useCluster, words } from "./cluster.js";

const INSTANCE_TIMEOUT_MS = 10_000;
const cluster = useCluster();
const able = { elicitation: {}, extensions: { [TASKS]: {} } };

async function recovered() {
  for (const { url } of Object.values(cluster.instances)) {
    await until(async () => (await site(overSocket(url)).post(initialize("2025-11-25"))).status === 200);
  }
}

for (const [state, fail, mend] of [
  ["down", () => cluster.redis.stop(), () => cluster.redis.start()],
  ["frozen", () => cluster.redis.child.kill("SIGSTOP"), () => cluster.redis.child.kill("SIGCONT")],
]) {
  test(`while Redis is ${state}, requests that need it fail and others are served; then all recovers`, async () => {
    const peers = [];
    for (const name of ["SDK 1.32", "SDK 2.6 legacy", "SDK 2.6 modern", "mcpwright legacy", "mcpwright modern"]) {
      peers.push(await cluster.join(name));
      await peers.at(-1).subscribe("note://7");
    }
    const [legacy, current] = peers.slice(-2).map(({ client }) => client);
    // One ends during the outage, and one runs on through it.
    const started = await Promise.all([1000, 9000].map((ms) => current.startTool("job", { text: "kept", ms })));
    const following = Promise.all(
      started.flatMap(({ task }) => [legacy, current].map((client) => client.waitForTask(task))),
    );
    following.catch(() => {});

    await fail();
    // Long enough for every instance's lease to lapse.
    const outage = sleep(INSTANCE_TIMEOUT_MS * 0.55);
    try {
      const needy = [
        initialize("2025-11-25"),
        modern(toolCall(1, "hold"), able),
        modern(toolCall(1, "ask", { text: "a" }), able),
        modern(rpc(1, "tasks/get", { taskId: started[0].task.taskId }), able),
      ];
      for (const { status, messages } of await Promise.all(needy.map((message) => cluster.raw.post(message)))) {
        assert.equal(
          [status, messages[0].error.message],
          [503, "The server's shared store is unavailable. Try again shortly."],
        );
      }
      for (const { name, call } of peers) {
        const outcome = await call("echo", { text: "served" }).then((result) => words(result)[0], String);
        assert.match(outcome, name.endsWith("modern") ? "served" : "shared store is unavailable");
      }
    } finally {
      await outage;
      await mend();
    }

    assert.is((await following).map((result) => words(result)[0]).join(), "kept,kept,kept,kept");
    await recovered();
    for (const { call, updates, takers } of peers) {
      assert.is(words(await call("ask", { text: "again" }))[0], "again");
      updates.length = 0;
      await call("touch", { text: "note://7" });
      await until(() => updates.length > 0);
      assert.ok(takers("initialize").length <= 1, "the session is the same");
    }
  });
}

test("when Redis comes back empty, sessions start anew, and running tasks are stopped and unknown", async () => {
  const { client, call, takers } = await cluster.join("mcpwright legacy");
  const { task } = await client.startTool("job", { text: "forgotten", ms: 60_000 });
  const redis = await createClient({ url: cluster.redis.url }).connect();
  await redis.flushAll().finally(() => redis.destroy());
  await cluster.redis.stop();
  await cluster.redis.start();
  await recovered();
  assert.is(words(await call("echo", { text: "anew" }))[0], "anew");
  assert.ok(takers("initialize").length > 1);
  assert.match((await rejection(client.getTask(task))).message, "Unknown task");
  await until(() => Object.values(cluster.instances).some(({ output }) => output().includes("aborted forgotten")));
});

test("a killed instance's tasks and calls fail within instanceTimeoutMs, and other work survives", async () => {
  const { client, takers } = await cluster.join("mcpwright modern");
  const legacy = await cluster.join("mcpwright legacy");
  const sdk = await cluster.join("SDK 1.32");
  let victim;
  const calling = rejection(
    sdk.call("wait", { text: "a", ms: 60_000 }, { onProgress: ({ message }) => (victim ??= message) }),
  );
  await until(() => victim);
  const startAt = (wanted, ms) =>
    until(async () => {
      const { task } = await client.startTool("job", { text: "kept", ms });
      return wanted(takers("tools/call").at(-1)) && task;
    });
  const finished = await startAt((label) => label === victim, 0);
  await client.waitForTask(finished);
  const doomed = await startAt((label) => label === victim, 60_000);
  const elsewhere = await startAt((label) => label !== victim, 2000);
  // Three in a row, so that one of these waits at the instance that dies.
  const surviving = Promise.all([1, 2, 3].map(() => legacy.client.waitForTask(elsewhere)));
  surviving.catch(() => {});
  const failing = [client, legacy.client].map((each) => rejection(each.waitForTask(doomed)));
  await sleep(200);

  await cluster.instances[victim].stop();
  const killedAt = Date.now();
  await until(async () => {
    const late = Date.now() - killedAt > INSTANCE_TIMEOUT_MS;
    const { status } = await client.getTask(doomed);
    assert.ok(status === "failed" || !late);
    return status === "failed" || sleep(100);
  });
  for (const error of await Promise.all(failing))
    assert.match(error.message, "instance that ran this task has stopped");
  assert.match((await calling).message, "instance that ran this request has stopped");
  assert.equal(words(await client.waitForTask(finished)), ["kept", victim]);
  assert.is((await surviving).map((result) => words(result)[0]).join(), "kept,kept,kept");
  assert.is(words(await sdk.call("ask", { text: "alive" }))[0], "alive");
});

test.run();
