/** The memory budget, fair shares and the bounds on one message, at a small scale. The soak has them at full size. */
import { once } from "node:events";
import { connect as connectSocket } from "node:net";
import { PassThrough, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { serveStdio } from "mcpwright/stdio";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { textOf } from "../support/messages.js";
import {
  ADAPTERS,
  as,
  headersOf,
  httpPost,
  initialize,
  MODERN,
  modern,
  namedUsers,
  notification,
  overSocket,
  rpc,
  site,
  toolCall,
} from "../support/raw-http.js";
import { closing, ERAS, everywhere, NETWORK_PEERS, onBothAdapters, PEERS } from "../support/raw-peer.js";
import { rejection, until } from "../support/wait.js";

const MiB = 2 ** 20;
const NO_ROOM = /limits.memoryBytes is/;

function subject(limits = {}, options = {}) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const counts = { holding: 0, filled: 0 };
  const fill = ({ length }) => ++counts.filled && "x".repeat(length);
  const server = new Server({ name: "subject", version: "1" }, { limits, ...options })
    .tool("echo", {}, () => "echo")
    .tool("hold", {}, async () => ++counts.holding && released.then(() => "released"))
    .tool("fill", {}, fill)
    .tool("later", {}, (args) => released.then(() => fill(args)))
    .tool("task", { task: "required" }, fill)
    .tool("ask", {}, async (_, ctx) => `${await ctx.roots()}`)
    .tool("poll", {}, (args, ctx) => {
      ctx.disconnect();
      return fill(args);
    })
    .resource("note://{id}", { name: "note" }, () => "note");
  return Object.assign(closing(server), { release, counts });
}

everywhere("a message with too many values is refused under its id, and the next is served", async (open) => {
  const peer = await open(subject({ values: 1000 }));
  assert.is(await peer.say("echo", { list: Array(900).fill({}) }), "echo");
  const { error } = await peer.call("echo", { list: Array(1000).fill({}) });
  assert.equal([error.code, error.message], [-32600, "The message has too many values (limits.values is 1000)"]);
  assert.is(await peer.say("echo", { text: '\\",[{'.repeat(2000) }), "echo");
});

everywhere("a URI of 20 kB is read, and one past the limit is refused by name", async (open) => {
  const peer = await open(subject());
  const read = (length) => peer.request("resources/read", { uri: `note://${"x".repeat(length)}` });
  assert.is((await read(20_000)).result.contents[0].text, "note");
  const { error } = await read(40_000);
  assert.equal([error.code, error.message], [-32602, "The URI is too long (limits.nameLength is 32768)"]);
});

test("headers that are too large even to read get a refusal that names the limit", async () => {
  const { url } = await serveHttp(subject());
  const response = await site(overSocket(url)).post(modern(rpc(1, "resources/read", { uri: "x".repeat(150_000) })));
  assert.is(response.status, 431);
  assert.match(response.messages[0].error.message, "limits.nameLength");
});

for (const [transport, reach] of Object.entries(NETWORK_PEERS)) {
  for (const revision of ERAS) {
    test(`tiny values count by their weight, and one user leaves room for another (${transport}, ${revision})`, async () => {
      const server = subject({ memoryBytes: 8 * MiB });
      const user = async (name) => (await reach(server, { auth: namedUsers }, as(name))).speak(revision);
      const [ann, bob] = [await user("ann"), await user("bob")];
      // 60 kB each, and over 1.4 MiB once parsed.
      const padded = { list: Array(20_000).fill({}) };
      for (let id = 0; id < 8; id++) ann.send(toolCall(id, "hold", padded));
      assert.match((await ann.take(({ error }) => error)).error.message, NO_ROOM);
      assert.is(await bob.say("echo", { text: "x".repeat(100_000) }), "echo");
      assert.ok(server.counts.holding <= 4);
      server.release();
      await until(async () => (await ann.say("echo", padded)) === "echo");
    });
  }
}

test("a batch whose responses do not fit is answered in full, with refusals for the calls that did not run", async () => {
  const server = subject({ memoryBytes: 32 * MiB });
  const peer = await (await PEERS.stdio(server)).speak("2025-03-26");
  peer.write(JSON.stringify(Array.from({ length: 1000 }, (_, id) => toolCall(id, "fill", { length: 60_000 }))));
  const responses = await peer.take(Array.isArray);
  const refused = responses.filter(({ error }) => NO_ROOM.test(error?.message));
  assert.equal([responses.length, refused.length + server.counts.filled], [1000, 1000]);
  assert.ok(refused.length > 700 && refused.length < 900, `${refused.length}`);
});

for (const transport of ["stdio", "WebSocket"]) {
  test(`a burst whose answers are many times the budget is all served to a reader that reads (${transport})`, async () => {
    const peer = await (await PEERS[transport](subject({ memoryBytes: 16 * MiB, queuedBytes: MiB }))).speak(MODERN);
    for (let id = 0; id < 600; id++) peer.send(toolCall(id, "fill", { length: 100_000 }));
    await until(() => peer.inbox.length === 600);
    assert.ok(peer.inbox.every(({ result }) => result));
  });

  test(`results that are ready in one turn all arrive, a little past the budget too (${transport})`, async () => {
    const server = subject({ memoryBytes: 16 * MiB, queuedBytes: 64 * 1024 });
    const peer = await (await PEERS[transport](server)).speak(MODERN);
    for (let id = 0; id < 36; id++) peer.send(toolCall(id, "later", { length: MiB / 2 }));
    await peer.say("echo");
    server.release();
    await until(() => peer.inbox.length === 36);
    assert.ok(peer.inbox.every(({ result }) => textOf(result).length === MiB / 2));
  });
}

test("a short result does not wait in line behind another caller's long ones", async () => {
  const server = subject();
  const [greedy, modest] = [await connect(server), await connect(server)];
  let arrived = 0;
  const long = Array.from({ length: 30 }, () => greedy.callTool("later", { length: MiB }).then(() => arrived++));
  await greedy.callTool("echo");
  const short = modest.callTool("later", { length: 1 }).then(() => arrived);
  await modest.callTool("echo");
  server.release();
  assert.ok((await short) < 5, `${await short} long results came first`);
  await Promise.all(long);
});

test("connections that flood together are read no further ahead than one would be", async () => {
  const server = subject();
  const chunks = Array.from({ length: 20 }, (_, chunk) =>
    Array.from({ length: 40 }, (_, index) => `${JSON.stringify(modern(toolCall(`${chunk}-${index}`, "hold")))}\n`).join(
      "",
    ),
  );
  const inputs = Array.from({ length: 16 }, () => new PassThrough({ objectMode: true, highWaterMark: 100 }));
  for (const input of inputs) serveStdio(server, { input, output: new PassThrough().resume() });
  await sleep(1);
  for (const input of inputs) for (const chunk of chunks) input.write(chunk);
  const read = inputs.reduce((sum, input) => sum + chunks.length - input.readableLength, 0);
  await until(() => server.counts.holding === 16 * 800);
  server.release();
  assert.ok(read >= 16 && read < 32, `${read} chunks were read in one turn`);
});

test("after a message that held everyone up, short ones go before another connection's long one", async () => {
  const order = [];
  const server = subject().tool("note", {}, ({ name, blockMs = 0 }) => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blockMs);
    return `${order.push(name)}`;
  });
  const { post } = await ADAPTERS.fetch(server);
  const send = (args) => post(modern(toolCall(1, "note", args)));
  const pad = "x".repeat(20_000);
  await send({ name: "slow", pad, blockMs: 500 });
  await sleep(1);
  await Promise.all([send({ name: "long", pad }), sleep(10).then(() => send({ name: "short" }))]);
  assert.equal(order, ["slow", "short", "long"]);
});

test("a slow reader of one long result, with others behind it, is not dropped", async () => {
  const [input, errors] = [new PassThrough(), []];
  const chunks = [];
  const output = new Writable({
    write(chunk, _, done) {
      chunks.push(chunk);
      setTimeout(done, chunk.length / 1000);
    },
  });
  const server = subject({ queuedBytes: 1000 }, { onError: (error) => errors.push(error) });
  serveStdio(
    server.tool("emoji", {}, () => "😀".repeat(750_000)),
    { input, output },
  );
  input.write(
    [toolCall(1, "emoji"), toolCall(2, "fill", { length: 2000 })]
      .map((call) => `${JSON.stringify(modern(call))}\n`)
      .join(""),
  );
  const lines = await until(() => {
    const parts = `${Buffer.concat(chunks)}`.split("\n");
    return parts.length === 3 && parts;
  });
  assert.ok(textOf(JSON.parse(lines[0]).result) === "😀".repeat(750_000));
  assert.equal(errors, []);
});

test("bodies that stall give way, and the next caller is served", async () => {
  const { url } = await serveHttp(subject({ memoryBytes: 8 * MiB }));
  const large = modern(toolCall(1, "echo", { text: "x".repeat(MiB) }));
  const stalled = Array.from({ length: 3 }, () => {
    const socket = connectSocket(Number(new URL(url).port), "127.0.0.1");
    socket.write(httpPost(large).slice(0, -1));
    return socket;
  });
  const refusal = Promise.race(stalled.map((socket) => once(socket, "data")));
  await sleep(200);
  assert.is(textOf((await site(overSocket(url)).post(large)).messages[0].result), "echo");
  assert.match(`${await refusal}`, /503.*limits.memoryBytes/s);
  for (const socket of stalled) socket.destroy();
});

for (const revision of ERAS) {
  test(`fetched task results make room, and one that nobody has fetched stays (${revision})`, async () => {
    const client = await connect(subject({ memoryBytes: 8 * MiB }), { versions: [revision] });
    const { task: unfetched } = await client.startTool("task", { length: MiB });
    const { task: fetched } = await client.startTool("task", { length: MiB });
    await client.waitForTask(fetched);
    for (let count = 0; count < 12; count++) await client.callTool("task", { length: MiB });
    assert.match((await rejection(client.getTask(fetched))).message, "Unknown task");
    assert.is(textOf(await client.waitForTask(unfetched)).length, MiB);
  });

  test(`a task whose result has no room fails, and those before it can be fetched (${revision})`, async () => {
    const client = await connect(subject({ memoryBytes: 8 * MiB }), { versions: [revision] });
    const tasks = [];
    while (tasks.length < 8) tasks.push((await client.startTool("task", { length: MiB })).task);
    await sleep(50);
    assert.match((await rejection(client.waitForTask(tasks.at(-1)))).message, NO_ROOM);
    assert.is(textOf(await client.waitForTask(tasks[0])).length, MiB);
  });
}

onBothAdapters("results wait for a client that was told to poll, however many there are", async (open) => {
  const { session, post, listen } = await open(subject());
  const headers = await session();
  const ids = [];
  for (let id = 0; id < 8; id++) ids.push((await post(toolCall(id, "poll", { length: MiB }), headers)).events[0].id);
  for (const id of ids) {
    const { messages } = await (await listen({ ...headers, "last-event-id": id })).done;
    assert.is(textOf(messages[0].result).length, MiB);
  }
});

test("one anonymous connection that has used up limits.tasks shuts out nobody else", async () => {
  const server = subject({ tasks: 200 });
  const [greedy, other] = [await connect(server), await connect(server)];
  const start = () => greedy.startTool("task", { length: 1 });
  for (let count = 0; count < 200; count++) await start();
  for (let count = 0; count < 100; count++) {
    assert.match((await rejection(start())).message, "limits.tasks is 200");
    assert.is(textOf(await other.callTool("task", { length: 1 })), "x");
  }
});

test("a user's sessions count against that user's share", async () => {
  const { post } = await ADAPTERS.fetch(subject({ memoryBytes: 4 * MiB }), { auth: namedUsers });
  const shake = (user) => post(initialize("2025-11-25", { experimental: { a: { b: "x".repeat(15_000) } } }), as(user));
  const refused = await until(async () => (await shake("ann")).messages[0].error);
  assert.match(refused.message, NO_ROOM);
  assert.is((await shake("bob")).status, 200);
});

test("long fetch responses count until they have been read or cancelled", async () => {
  const handler = createFetchHandler(subject({ memoryBytes: 8 * MiB }));
  const call = modern(toolCall(1, "fill", { length: 4 * MiB }));
  const fetch = () =>
    handler(
      new Request("http://localhost/mcp", { method: "POST", headers: headersOf(call), body: JSON.stringify(call) }),
    );
  const [first, second] = [await fetch(), await fetch()];
  assert.match((await (await fetch()).json()).error.message, NO_ROOM);
  assert.is(textOf((await first.json()).result).length, 4 * MiB);
  await second.body.cancel();
  for (const response of [await fetch(), await fetch()]) assert.ok((await response.json()).result);
});

test("subscriptions and waiting calls are counted, and leave room for another client", async () => {
  const server = subject({ memoryBytes: 4 * MiB });
  const open = async () => (await PEERS.stdio(server)).speak(MODERN, { roots: {} });
  const [listener, asker, other] = [await open(), await open(), await open()];
  const resourceSubscriptions = Array.from({ length: 1000 }, (_, index) => `note://${index}`);
  for (let id = 0; id < 8; id++)
    listener.send(rpc(id, "subscriptions/listen", { notifications: { resourceSubscriptions } }));
  assert.match((await listener.take(({ error }) => error)).error.message, NO_ROOM);
  for (let id = 0; id < 300; id++) asker.send(toolCall(id, "ask"));
  assert.match((await asker.take(({ error }) => error)).error.message, NO_ROOM);
  assert.is((await other.call("ask")).result.resultType, "input_required");
});

everywhere(
  "a cancelled call keeps its slot until its handler returns",
  async (open) => {
    const server = subject({ inFlight: 3 });
    const peer = await open(server);
    for (let id = 1; id <= 3; id++) {
      peer.send(toolCall(id, "hold"));
      await until(() => server.counts.holding === id);
      await peer.send(notification("notifications/cancelled", { requestId: id }));
    }
    assert.match((await peer.call("hold")).error.message, "limits.inFlight is 3");
    server.release();
    await until(async () => (await peer.say("echo")) === "echo");
  },
  { revisions: ["2025-11-25"] },
);

test("calls that anonymous clients cancel by hanging up fill the slots of that tool alone", async () => {
  const server = subject({ inFlight: 3 });
  const { url } = await serveHttp(server);
  const { post } = site(overSocket(url));
  for (let count = 1; count <= 3; count++) {
    const socket = connectSocket(Number(new URL(url).port), "127.0.0.1");
    socket.write(httpPost(modern(toolCall(1, "hold"))));
    await until(() => server.counts.holding === count);
    await once(socket.end().resume(), "close");
  }
  await sleep(50);
  assert.is((await post(modern(toolCall(1, "hold")))).status, 503);
  assert.is((await post(modern(toolCall(1, "echo")))).status, 200);
  server.release();
  await until(async () => (await post(modern(toolCall(1, "hold")))).status === 200);
});

test("an exception from a channel, or from an auth hook, reaches nobody but onError", async () => {
  const errors = [];
  const fail = () => {
    throw new Error("broken");
  };
  const server = subject({}, { onError: (error) => errors.push(error.message) });
  server.tool("guarded", { scopes: ["write"] }, () => "");
  const receiver = server.accept({ send: fail, close: fail });
  receiver.message(JSON.stringify(modern(toolCall(1, "echo"))));
  await until(() => errors.length === 1);
  const { post } = await ADAPTERS["node:http"](server, { auth: { ...namedUsers, challenge: fail } });
  assert.is((await post(modern(toolCall(1, "guarded")), as("ann"))).status, 500);
  assert.equal(errors, ["broken", "broken"]);
});

test.run();
