/** Two instances of one server on one store, each of which can lose it. */
import { setTimeout as sleep } from "node:timers/promises";
import { connect, TaskCancelledError } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { memoryStore } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { textOf } from "../../support/messages.js";
import { ADAPTERS, as, MODERN, namedUsers, notification, toolCall } from "../../support/raw-http.js";
import { closing, ERAS } from "../../support/raw-peer.js";
import { shout, taskServer } from "../../support/task-server.js";
import { rejection, until } from "../../support/wait.js";

/** A view of the store that can be `cut` off. With `mute` its messages are lost unnoticed, as when it dies. */
function link(store) {
  const subscribers = new Set();
  const state = { cut: false, mute: false, refused: 0 };
  const through = {
    ...store,
    publish: async (...args) => state.mute || store.publish(...args),
    async subscribe(channel, subscriber) {
      subscribers.add(subscriber);
      const stop = await store.subscribe(channel, { message: (text) => state.cut || subscriber.message(text) });
      return () => subscribers.delete(subscriber) && stop();
    },
  };
  const guard =
    (run) =>
    (...args) =>
      state.cut ? Promise.reject(new Error(`Down ${++state.refused}`)) : run(...args);
  return Object.assign(state, {
    store: Object.fromEntries(Object.entries(through).map(([name, run]) => [name, guard(run)])),
    mend() {
      state.cut = false;
      for (const subscriber of subscribers) subscriber.gap();
    },
  });
}

function instances(limits = {}, names = ["tasks", "tasks"]) {
  const store = memoryStore();
  return names.map((name) => {
    const line = link(store);
    return Object.assign(closing(taskServer({ store: line.store, limits }, name)), { line });
  });
}

const clients = [];
test.after.each(() => Promise.all(clients.splice(0).map((client) => client.close())));

for (const revision of ERAS) {
  const join = async (server, options?) => {
    clients.push(await connect(server, { versions: [revision], onElicit: shout, ...options }));
    return clients.at(-1);
  };
  const withTwo = (name, body, limits?, names?) =>
    test(`${name} (${revision})`, async () => {
      const [a, b] = instances(limits, names);
      const [atA, atB] = [await join(a), await join(b)];
      const hold = async () => {
        const { task } = await atA.startTool("hold");
        await until(() => a.events.includes("started"));
        return task;
      };
      await body({ a, b, atA, atB, hold });
    });

  test(`a client that alternates between instances is served as by one (${revision})`, async () => {
    const servers = instances();
    const handlers = servers.map((server) => createFetchHandler(server));
    let turn = 0;
    const client = await join("http://localhost/mcp", {
      fetch: (...args) => handlers[turn++ % 2](new Request(...args)),
    });
    const heard = [];
    await client.listen({ toolsListChanged: true }, (event) => heard.push(event));
    for (const server of servers) server.notify.toolsChanged();
    assert.is(textOf(await client.callTool("guarded")), "SURE LATER");
    assert.is(textOf(await client.callTool("interview")), "A,B,C");
    assert.is(heard.length, 2);
  });

  withTwo("another instance cancels a task", async ({ a, atA, atB, hold }) => {
    const task = await hold();
    await atB.cancelTask(task);
    assert.instance(await rejection(atA.waitForTask(task)), TaskCancelledError);
    await until(() => a.events.includes("The task was cancelled"));
  });

  withTwo(
    "servers of different names do not see each other's tasks",
    async ({ atB, hold }) => assert.match((await rejection(atB.getTask(await hold()))).message, "Unknown task"),
    {},
    ["one", "other"],
  );

  withTwo(
    "a task fails when its instance falls silent, and not before",
    async ({ a, atB, hold }) => {
      const task = await hold();
      await sleep(1200);
      assert.is((await atB.getTask(task)).status, "working");
      a.line.cut = true;
      assert.match((await rejection(atB.waitForTask(task))).message, "instance that ran this task has stopped");
      a.line.mend();
      await until(() => a.events.length === 2);
      assert.is((await atB.getTask(task)).status, "failed");
    },
    { instanceTimeoutMs: 1000 },
  );

  withTwo(
    "a task gets its answers even if the instance that took them never says so",
    async ({ b, atA, atB }) => {
      b.line.mute = true;
      assert.is(textOf(await atB.waitForTask((await atA.startTool("interview")).task)), "A,B,C");
    },
    { instanceTimeoutMs: 600 },
  );

  withTwo("without the store, tasks are refused and other calls served", async ({ a, atA }) => {
    a.line.cut = true;
    assert.match((await rejection(atA.startTool("hold"))).message, "shared store is unavailable");
    assert.equal([textOf(await atA.callTool("plain")), a.events, `${a.errors[0]}`], ["plain", [], "Error: Down 1"]);
    a.line.mend();
    assert.equal((await atA.callTool("double", { n: 1 })).structuredContent, { n: 2 });
  });

  withTwo("a result that comes while the store is away is kept, also through shutdown", async ({ a, atB, hold }) => {
    const task = await hold();
    a.line.cut = true;
    a.release();
    const closed = a.close({ graceMs: 20_000 });
    await until(() => a.line.refused > 1);
    a.line.mend();
    await closed;
    assert.is(textOf(await atB.waitForTask(task)), "released");
  });

  withTwo("a client follows a task through an outage of the store", async ({ a, b, atB, hold }) => {
    const task = await hold();
    b.line.cut = true;
    const waiting = atB.waitForTask(task);
    await Promise.race([waiting, until(() => b.line.refused > 3)]);
    b.line.mend();
    a.release();
    assert.is(textOf(await waiting), "released");
  });

  withTwo("shutdown fails a task that outlasts the grace period", async ({ a, atB, hold }) => {
    const task = await hold();
    await a.close({ graceMs: 20 });
    assert.is((await rejection(atB.waitForTask(task))).message, "The server is shutting down");
    assert.equal([a.events, a.errors], [["started", "The server is shutting down"], []]);
  });

  withTwo("no task starts once shutdown has begun", async ({ a, atA }) => {
    const { set } = a.line.store;
    let closed;
    a.line.store.set = (...args) => {
      closed ??= a.close();
      return set(...args);
    };
    assert.is((await rejection(atA.startTool("hold"))).message, "The server is shutting down");
    await closed;
    assert.equal(a.events, []);
  });
}

test("a listener is told of a change that its instance missed, or that another could not send", async () => {
  const [a, b] = instances();
  const client = await connect(a, { versions: [MODERN] });
  clients.push(client);
  let heard = 0;
  await client.listen({ toolsListChanged: true }, () => heard++);
  for (const [index, { line }] of [a, b].entries()) {
    line.cut = true;
    b.notify.toolsChanged();
    line.mend();
    await until(() => heard === index + 1);
  }
});

/** A legacy call that runs at instance `a` and has asked the client, who talks to `b`. */
async function askedCall() {
  const [a, b] = instances();
  a.tool("where", {}, async (_, ctx) => `${(await ctx.roots()).length} roots`);
  const [atA, atB] = await Promise.all([a, b].map((server) => ADAPTERS.fetch(server, { auth: namedUsers })));
  const session = await atB.session("2025-11-25", { roots: {} }, as("ann"));
  const stream = await atA.start(toolCall(1, "where"), session);
  const { id } = await until(() => stream.messages[0]);
  const answer = (headers = session, roots = []) => atB.post({ jsonrpc: "2.0", id, result: { roots } }, headers);
  return { a, b, atB, session, stream, answer };
}

for (const [side, status] of [
  ["a", 202],
  ["b", 503],
]) {
  const which = side === "a" ? "the asking instance" : "the instance that takes it";
  test(`a client's answer arrives although ${which} has lost the store for a while`, async () => {
    const call = await askedCall();
    call[side].line.cut = true;
    assert.is((await call.answer()).status, status);
    call[side].line.mend();
    assert.is(textOf((await until(() => call.stream.messages[1])).result), "0 roots");
  });

  test(`so does a cancellation, when ${which} has`, async () => {
    const call = await askedCall();
    call[side].line.cut = true;
    await call.atB.post(notification("notifications/cancelled", { requestId: 1 }), call.session);
    call[side].line.mend();
    await until(() => call.stream.over);
    assert.is(call.stream.messages.at(-1).method, "notifications/cancelled");
  });
}

test("another user's answer, sent while the store is away, is dropped when it is back", async () => {
  const { b, stream, session, answer } = await askedCall();
  b.line.cut = true;
  await answer({ ...session, ...as("eve") }, [{ uri: "file:///eve" }]);
  b.line.mend();
  await sleep(300);
  await answer();
  assert.is(textOf((await until(() => stream.messages[1])).result), "0 roots");
});

test("this client sends its answer again when a gateway loses it", async () => {
  const handler = createFetchHandler(closing(taskServer()));
  let lost = 0;
  const fetch = async (url, init) =>
    init.body?.includes('"result"') && lost++ < 2 ? new Response("", { status: 502 }) : handler(new Request(url, init));
  clients.push(await connect("http://localhost/mcp", { versions: ["2025-11-25"], onElicit: shout, fetch }));
  assert.is(textOf(await clients[0].callTool("guarded")), "SURE LATER");
});

test("a response that comes while the store is away can be replayed once it is back", async () => {
  const [a, b] = instances();
  let finish;
  a.tool("slow", {}, (_, ctx) => {
    ctx.disconnect();
    return new Promise((resolve) => {
      finish = resolve;
    });
  });
  const [atA, atB] = await Promise.all([a, b].map((server) => ADAPTERS.fetch(server)));
  const session = await atA.session();
  const { events } = await atA.post(toolCall(1, "slow"), session);
  a.line.cut = true;
  finish("done");
  await until(() => a.line.refused > 0);
  a.line.mend();
  const resumed = await atB.listen({ ...session, "last-event-id": events[0].id });
  assert.is(textOf((await until(() => resumed.messages[0])).result), "done");
});

test.run();
