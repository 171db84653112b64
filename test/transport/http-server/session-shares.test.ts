/** No principal or connection takes all of `limits.sessions`. */
import { once } from "node:events";
import { Agent } from "node:http";
import { createAdaptorServer } from "@hono/node-server";
import { createFetchHandler } from "mcpwright/http";
import { serveHttp } from "mcpwright/node";
import { memoryStore } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../../support/demo-server.js";
import {
  ADAPTERS,
  as,
  initialize,
  namedUsers,
  overFetch,
  overSocket,
  rpc,
  site,
  toolCall,
} from "../../support/raw-http.js";
import { closing } from "../../support/raw-peer.js";
import { until } from "../../support/wait.js";

const limits = { sessions: 20 };
const ping = rpc(1, "ping");

/** Opens and uses sessions, at each site in turn, until one is refused. */
async function takeAll(sites, headers = {}) {
  for (const taken = []; ; ) {
    const { post } = sites[taken.length % sites.length];
    const response = await post(initialize("2025-11-25"), headers);
    if (response.status !== 200) return { taken, refusal: response };
    taken.push({ ...headers, "mcp-session-id": response.headers["mcp-session-id"] });
    await post(ping, taken.at(-1));
  }
}

const instance = (store?) => ADAPTERS.fetch(closing(demoServer({ store, limits })), { auth: namedUsers });

test("a principal gets nine tenths of the sessions over all instances, and others get the rest", async () => {
  const store = memoryStore();
  const [one, two] = [await instance(store), await instance(store)];
  const { taken, refusal } = await takeAll([one, two], as("ann"));
  assert.equal([taken.length, refusal.status], [18, 503]);
  assert.match(refusal.text, /its share of the sessions.*limits.sessions is 20/);
  await two.open("DELETE", taken[0]);
  assert.is((await takeAll([one], as("ann"))).taken.length, 1);
  for (const name of ["bob", "cat"]) assert.is((await takeAll([two], as(name))).taken.length, 1);
});

test("an anonymous connection has the same share", async () => {
  const { url } = await serveHttp(closing(demoServer({ limits })));
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  assert.is((await takeAll([site(overSocket(url, agent))])).taken.length, 18);
  assert.is((await takeAll([site(overSocket(url))])).taken.length, 2);
});

test("so has a connection of a fetch handler on Node", async () => {
  const fetch = createFetchHandler(closing(demoServer({ limits })));
  const listener = createAdaptorServer({ fetch, overrideGlobalObjects: false }).listen(0, "127.0.0.1").unref();
  await once(listener, "listening");
  const url = `http://127.0.0.1:${listener.address().port}/mcp`;
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const counts = [];
  for (const each of [agent, undefined]) counts.push((await takeAll([site(overSocket(url, each))])).taken.length);
  listener.close().closeAllConnections();
  assert.equal(counts, [18, 2]);
});

for (const [host, infoFor] of Object.entries({
  Deno: (port) => ({ remoteAddr: { transport: "tcp", hostname: "127.0.0.1", port } }),
  Bun: (port) => ({ requestIP: () => ({ address: "127.0.0.1", port }) }),
})) {
  test(`so has a connection that is named as ${host} names it, whatever its headers say`, async () => {
    const handler = createFetchHandler(closing(demoServer({ limits })));
    let forged = 0;
    const from = (port) =>
      site(
        overFetch((request) => {
          request.headers.set("x-forwarded-for", `192.0.2.${++forged}`);
          return handler(request, infoFor(port));
        }),
      );
    assert.is((await takeAll([from(50_001)])).taken.length, 18);
    assert.is((await takeAll([from(50_002)])).taken.length, 1);
  });
}

test("where a fetch handler is told no connection, an anonymous session has one share of the memory", async () => {
  const { post, session } = await ADAPTERS.fetch(
    closing(demoServer({ limits: { memoryBytes: 4_000_000, graceMs: 1 } }).tool("hold", {}, () => new Promise(hold))),
  );
  const held = [];
  const hold = (resolve) => held.push(resolve);
  /** Starts calls of 400 kB that wait, until one is refused, and gives how many do. */
  async function fill(headers) {
    for (let count = 0, refused = false; ; count++) {
      const { length } = held;
      post(toolCall(count, "hold", { pad: "x".repeat(200_000) }), headers).then(() => (refused = true));
      await until(() => refused || held.length > length);
      if (refused) return count;
    }
  }
  const [one, two] = [await session(), await session()];
  assert.is(await fill(one), 7);
  assert.is(await fill(two), 2);
});

test("a flood of handshakes replaces its own unused sessions, and refuses or ends nobody else's", async () => {
  const { post, session } = await instance();
  const early = await session("2025-11-25", {}, as("bob"));
  const flood = Array.from({ length: 200 }, () => post(initialize("2025-11-25"), as("ann")));
  const late = await session("2025-11-25", {}, as("cat"));
  assert.equal([...new Set((await Promise.all(flood)).map(({ status }) => status))], [200]);
  for (const headers of [early, late]) assert.is((await post(ping, headers)).status, 200);
});

test.run();
