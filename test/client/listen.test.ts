import { createServer, connect as dial } from "node:net";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { httpSse } from "mcpwright/client";
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../support/demo-server.js";
import { listen } from "../support/system.js";
import { child, tap } from "../support/transports.js";
import { rejection, until } from "../support/wait.js";
import { cleanUp, LEGACY, later, MODERN, open, refusal, scriptedHttp, sessions } from "./scripted.js";

test.after.each(cleanUp);

const FILTER = { resourceSubscriptions: ["note://7"] };
const UPDATED = { method: "notifications/resources/updated", params: { uri: "note://7" } };
const GAP = { method: "gap" };

async function hear(client, filter = FILTER, options = {}) {
  const events = [];
  return { events, subscription: await client.listen(filter, (event) => events.push(event), options) };
}

/** One address in front of a server that can be swapped for a fresh one, after refusing some connections. */
async function restartable() {
  const sockets = new Set();
  let port;
  let refusals = 0;
  async function restart(refuse = 0) {
    const server = demoServer();
    later(() => server.close());
    port = new URL((await serveHttp(server)).url).port;
    refusals = refuse;
    for (const socket of sockets) socket.destroy();
  }
  const front = createServer((socket) => {
    if (refusals-- > 0) return socket.resetAndDestroy();
    const back = dial(port, "127.0.0.1");
    for (const [from, to] of [
      [socket, back],
      [back, socket],
    ]) {
      sockets.add(from);
      from
        .on("error", () => {})
        .on("close", () => to.destroy())
        .pipe(to);
    }
  });
  await restart();
  const frontPort = await listen(front);
  later(() => front.close());
  return { url: `http://127.0.0.1:${frontPort}/mcp`, restart };
}

async function survives(client, interrupt) {
  const { events, subscription } = await hear(client);
  await client.callTool("touch", { uri: "note://7" });
  await until(() => events.length === 1);
  await interrupt();
  await until(() => events.length === 2);
  await client.callTool("touch", { uri: "note://7" });
  await until(() => events.length === 3);
  assert.equal(events, [UPDATED, GAP, UPDATED]);
  assert.equal(subscription.granted, FILTER);
}

const REACH = {
  "node:http": (url) => [url],
  fetch: (url) => [url, { fetch }],
  "HTTP+SSE": (url) => [httpSse(url)],
  WebSocket: (url) => [url.replace("http", "ws")],
};

for (const [era, revision] of Object.entries({ legacy: "2025-11-25", modern: "2026-07-28" })) {
  const versions = [revision];

  for (const [name, reach] of Object.entries(REACH)) {
    test(`${era}, ${name}: a subscription outlives an outage and a restart, and reports the gap`, async () => {
      const { url, restart } = await restartable();
      const [target, options] = reach(url);
      await survives(await open(target, { versions, ...options }), () => restart(2));
    });
  }

  for (const name of ["stdio", "in process"]) {
    test(`${era}, ${name}: a subscription outlives its connection, and reports the gap`, async () => {
      const inner = name === "stdio" ? child("../support/demo-stdio.ts", import.meta.url) : demoServer();
      let interrupt;
      const transport = {
        async open(receiver) {
          const channel = await inner.open(receiver);
          // Closing the channel ends a child, which the transport has to notice by itself.
          interrupt = () => (name === "stdio" ? channel.close() : receiver.close());
          return channel;
        },
      };
      await survives(await open(transport, { versions }), () => interrupt());
    });
  }

  test(`${era}: subscriptions are apart, and end by close or by signal`, async () => {
    const client = await open(demoServer(), { versions });
    const controller = new AbortController();
    const closed = await hear(client);
    const aborted = await hear(client, FILTER, { signal: controller.signal });
    const kept = await hear(client);
    const tools = await hear(client, { toolsListChanged: true });
    await closed.subscription.close();
    controller.abort();
    await client.callTool("touch", { uri: "note://7" });
    await until(() => kept.events.length > 0 && tools.events.length > 0);
    assert.equal(
      [closed.events, aborted.events, kept.events, tools.events],
      [[], [], [UPDATED], [{ method: "notifications/tools/list_changed" }]],
    );
    assert.is(await rejection(hear(client, { toolsListChanged: true }, { signal: AbortSignal.abort("no") })), "no");
  });
}

test("the last legacy listener of a resource unsubscribes from it", async () => {
  const { transport, traffic } = tap(demoServer());
  const client = await open(transport, { era: "legacy" });
  const unsubscribed = () => traffic.filter(({ message }) => message.method === "resources/unsubscribe").length;
  const [first, second] = [await hear(client), await hear(client)];
  await first.subscription.close();
  assert.is(unsubscribed(), 0);
  await second.subscription.close();
  assert.is(unsubscribed(), 1);
});

test("a legacy stream that is resumed by event id has no gap, and one without ids has", async () => {
  for (const id of ["e1", ""]) {
    const streams = [];
    const GET = (_, peer) => void (peer.stream() && streams.push(peer));
    const client = await open((await scriptedHttp({ ...LEGACY, initialize: sessions(), GET })).url);
    const { events } = await hear(client);
    streams[0].send(UPDATED, id).end();
    (await until(() => streams[1])).send(UPDATED);
    await until(() => events.length === (id ? 2 : 3));
    assert.equal(events, id ? [UPDATED, UPDATED] : [UPDATED, GAP, UPDATED]);
    assert.is(streams[1].headers["last-event-id"] ?? "", id);
  }
});

test("only what a legacy server can deliver is granted", async () => {
  const filter = { toolsListChanged: true, promptsListChanged: true };
  const granted = async (script) =>
    (await hear(await open((await scriptedHttp(script)).url), filter)).subscription.granted;
  assert.equal(await granted({ ...LEGACY, GET: (_, { stream }) => void stream() }), { toolsListChanged: true });
  assert.equal(await granted(LEGACY), {});
});

test("a modern subscription that is refused or never acknowledged fails", async () => {
  const listen = async (line, options) =>
    rejection(hear(await open((await scriptedHttp({ ...MODERN, "subscriptions/listen": line })).url), FILTER, options));
  assert.is((await listen(refusal(-32603, "Full"))).message, "Full");
  assert.match((await listen(() => {}, { timeoutMs: 50 })).message, "not acknowledged in 50 ms");
});

test("a server that ends each subscription at once is asked ever less often", async () => {
  const times = [];
  const listen = ({ id, params }, { send }) => {
    times.push(performance.now());
    const _meta = { "io.modelcontextprotocol/subscriptionId": id };
    send({
      method: "notifications/subscriptions/acknowledged",
      params: { _meta, notifications: params.notifications },
    });
    return { result: { _meta } };
  };
  const { events } = await hear(await open((await scriptedHttp({ ...MODERN, "subscriptions/listen": listen })).url));
  await until(() => events.length >= 4);
  assert.ok(times[4] - times[0] > 700, "the four pauses are at least 50, 100, 200 and 400 ms");
});

test("a closed subscription is let go of while its connection lives on", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const server = demoServer();
  later(() => server.close());
  for (const revision of ["2025-11-25", "2026-07-28"]) {
    const client = await open(server, { versions: [revision] });
    const visit = async (handler) => {
      await (await client.listen(FILTER, handler)).close();
      return new WeakRef(handler);
    };
    const handler = await visit(() => {});
    await until(async () => {
      await collect({ execution: "async", type: "major" });
      return handler.deref() === undefined;
    }, 5000);
  }
});

test.run();
