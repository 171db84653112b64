/** Anonymous 2026-07-28 callers share a connection to a legacy upstream, but not each other's answers or questions. */
import { setTimeout as sleep } from "node:timers/promises";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rejection, until } from "../support/wait.js";
import { EVERYTHING } from "./real-peers.js";
import { BY_NAME, closing, hearing, isAlive, LEGACY, MODERN, old, say, served } from "./support.js";

const ASKABLE = { ...MODERN, onElicit: () => ({ action: "accept", content: { name: "Ada" } }) };
const QUESTION = { name: "ask", arguments: { question: "?" } };

test("server-everything, which keeps the roots that it was given, shows each caller their own", async () => {
  const [command, ...args] = EVERYTHING;
  const { join } = await served({ everything: { command, args } });
  for (const uri of ["file:///ada", "file:///bob"]) {
    assert.match(await say(await join({ ...MODERN, roots: [{ uri }] }), "get-roots-list"), uri);
  }
  assert.not.match(await say(await join(MODERN), "get-roots-list"), "file:///");
});

test("a call that waits behind a question on an HTTP upstream does not run in the session that gets the answer", async () => {
  const kept = new WeakMap();
  let started = false;
  const upstream = new Server({ name: "old", version: "1" }, LEGACY).tool("where", async (_, ctx) => {
    started = true;
    await until(() => sent === 2);
    if (!kept.has(ctx.session)) kept.set(ctx.session, ctx.roots());
    return (await kept.get(ctx.session))[0].uri;
  });
  const { join, server } = await served({ old: { url: `${(await serveHttp(closing(upstream))).url}` } });
  let sent = 0;
  server.use(({ method }, next) => {
    if (method === "tools/call") sent++;
    return next();
  });
  const where = async (uri) => say(await join({ ...MODERN, roots: [{ uri }] }), "where");
  const first = where("file:///ada");
  await until(() => started);
  assert.equal(await Promise.all([first, where("file:///bob")]), ["file:///ada", "file:///bob"]);
});

test("a list that is under way cannot show another caller's answer", async () => {
  const upstream = new Server({ name: "old", version: "1" }, LEGACY);
  let [listing, roots] = [false, []];
  upstream.tool("where", async (_, ctx) => {
    roots = await ctx.roots();
    return `${roots.length}`;
  });
  const list = async () => {
    listing = true;
    await sleep(500);
    return { items: roots.map(({ uri }) => ({ uri, name: "root" })) };
  };
  upstream.provide({ resources: { list, find: () => undefined } });
  const { join } = await served({ old: { url: `${(await serveHttp(closing(upstream))).url}` } });
  const ada = await join({ ...MODERN, roots: [{ uri: "file:///ada" }] });
  const listed = (await join(MODERN)).listResources();
  await until(() => listing);
  assert.equal([await say(ada, "where"), await listed], ["1", []]);
});

test("the child that asked ends with its call, and an open question holds up nobody", async () => {
  const { join, server } = await served({ old: old() });
  const [a, b] = [await join(ASKABLE), await join(MODERN)];
  const first = await say(b, "pid");
  const { inputRequests, requestState } = await a.step("tools/call", QUESTION);
  const second = await say(b, "pid");
  assert.equal([second === first, server.status().old.connections], [false, 2]);
  const inputResponses = { [Object.keys(inputRequests)[0]]: ASKABLE.onElicit() };
  assert.match((await a.step("tools/call", { ...QUESTION, inputResponses, requestState })).content[0].text, "Ada");
  await until(() => !isAlive(first));
  assert.equal([await say(a, "pid"), server.status().old.connections], [second, 1]);
});

test("children with an open question count towards maxConnections, and end with the bridge", async () => {
  const { join, server } = await served({ old: old() }, { maxConnections: 1 });
  const client = await join(ASKABLE);
  const pid = await say(client, "pid");
  await client.step("tools/call", QUESTION);
  assert.match((await rejection(client.callTool("pid"))).message, "maxConnections is 1");
  await server.close({ graceMs: 0 });
  assert.not(isAlive(pid));
});

for (const [who, options] of Object.entries({ "can be asked": ASKABLE, "cannot be asked": MODERN })) {
  test(`long after a client that ${who} has cancelled, its question and log reach nobody else`, async () => {
    const { join } = await served({ old: old() });
    const heard = [];
    const onElicit = ({ message }) => heard.push(message) && { action: "cancel" };
    const [a, b] = [await join(options), await join({ ...MODERN, onElicit, onLog: ({ data }) => heard.push(data) })];
    await say(a, "pid");
    await rejection(a.callTool("ask", { question: "Secret?", ms: 1700 }, { signal: AbortSignal.timeout(200) }));
    await say(b, "slow", { ms: 1700 });
    assert.equal(heard, []);
  });
}

test("a child stays after a cancellation that nobody can hear of, and a question that cannot be passed on", async () => {
  const { join } = await served({ old: old() });
  const [plain, withRoots] = [await join(MODERN), await join({ ...MODERN, roots: [] })];
  const pid = await say(plain, "pid");
  assert.is((await rejection(withRoots.callTool("ask", { question: "?" }))).code, -32021);
  await rejection(plain.callTool("slow", { ms: 600_000 }, { signal: AbortSignal.timeout(100) }));
  assert.is(await say(plain, "pid"), pid);
});

test("a principal's child, and one that is `shared`, stay after a question", async () => {
  for (const settings of [[{}, { auth: BY_NAME }], [{ shared: true }]]) {
    const { join } = await served({ old: old() }, ...settings);
    const client = await join({ ...ASKABLE, headers: { authorization: "Bearer ada" } });
    const pid = await say(client, "pid");
    await say(client, "ask", { question: "?" });
    assert.is(await say(client, "pid"), pid);
  }
});

test("subscriptions move to each new child while the question is open, and hear that things may differ", async () => {
  const { join } = await served({ old: old() });
  const [asker, listener] = [await join(ASKABLE), await join(MODERN)];
  const updates = await hearing(listener, { resourceSubscriptions: ["note://1"] });
  const changes = await hearing(listener, { toolsListChanged: true });
  for (const round of [1, 2]) {
    await asker.step("tools/call", QUESTION);
    await until(() => updates.length === 2 * round - 1 && changes.length === 2 * round - 1);
    await say(listener, "touch", { uri: "note://1" });
    await say(listener, "grow", { name: "new" });
    await until(() => updates.length === 2 * round && changes.length === 2 * round);
  }
});

test("a client that reads on each update does not go round for ever with a resource that asks", async () => {
  const upstream = new Server({ name: "old", version: "1" }, LEGACY);
  upstream.resource("here://", { name: "here" }, async (_, ctx) => (await ctx.roots())[0].uri);
  const { join } = await served({ old: { url: `${(await serveHttp(closing(upstream))).url}` } });
  const client = await join({ ...MODERN, roots: [{ uri: "file:///ada" }] });
  const updates = await hearing(client, { resourceSubscriptions: ["here://"] });
  assert.is((await client.readResource("here://")).contents[0].text, "file:///ada");
  await sleep(500);
  assert.equal(updates, []);
  await until(() => {
    upstream.notify.resourceUpdated("here://");
    return updates.length > 0;
  });
});

test.run();
