/** Legacy Streamable HTTP: sessions, their streams, and doing without them. */
import { setTimeout as sleep } from "node:timers/promises";
import { memoryStore } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../../support/demo-server.js";
import { as, initialize, modern, namedUsers, rpc, toolCall } from "../../support/raw-http.js";
import { onBothAdapters } from "../../support/raw-peer.js";
import { until } from "../../support/wait.js";

const ping = rpc(1, "ping");
const tracked = (name) => toolCall(1, name, {}, { _meta: { progressToken: 1 } });
const textOf = ({ messages }) => messages.at(-1).result.content[0].text;
const summary = ({ messages }) =>
  messages.map(({ params, result }) => params?.progress ?? params?.uri ?? result.content[0].text);

/** A server whose tool `steps` reports progress 1, and then 2 and its result once it is released. */
function stepping(options?) {
  const held = [];
  const server = demoServer(options).tool("steps", {}, async ({ size = 0, poll }, ctx) => {
    if (poll) ctx.disconnect();
    ctx.progress(1);
    await new Promise((resolve) => held.push(resolve));
    for (const step of size ? [2, 3, 4] : [2]) ctx.progress(step, 9, "x".repeat(size));
    return "done";
  });
  return { server, release: async () => (await until(() => held.shift()))() };
}
const steps = (id, args = {}) => toolCall(id, "steps", args, { _meta: { progressToken: id } });

onBothAdapters(
  "a request needs a live session and a known version, and errors within one have status 200",
  async (open) => {
    const { post, session, listen } = await open(demoServer());
    const live = await session();
    assert.match(live["mcp-session-id"], /^[!-~]{32,}$/);
    const cases = [
      [ping, live, 200],
      [ping, { ...live, "mcp-protocol-version": "2025-03-26" }, 200],
      [rpc(1, "absent"), live, 200],
      [ping, { ...live, "mcp-protocol-version": "1999-01-01" }, 400],
      [ping, {}, 400],
      [ping, { "mcp-session-id": "unknown" }, 404],
    ];
    for (const [message, headers, status] of cases) {
      const response = await post(message, headers);
      assert.equal([response.status, response.messages[0].id], [status, 1]);
    }
    assert.is((await listen({ "mcp-session-id": "unknown" })).status, 404);
    assert.is((await post(rpc(1, "initialize", {}))).headers["mcp-session-id"], undefined);
  },
);

onBothAdapters("DELETE ends the session, its stream and its calls", async (open) => {
  const site = await open(demoServer());
  const session = await site.session();
  const [stream, call] = [await site.listen(session), await site.start(tracked("wait"), session)];
  assert.is((await site.open("DELETE", session)).status, 204);
  await stream.done;
  assert.is((await call.done).messages.at(-1).error.message, "The session has ended");
  assert.equal([(await site.post(ping, session)).status, (await site.open("DELETE", session)).status], [404, 404]);
  assert.is(textOf(await site.post(modern(toolCall(1, "cancelled")))), "1");
});

onBothAdapters("another user's session does not exist", async (open) => {
  const site = await open(demoServer(), { auth: namedUsers });
  const ann = await site.session(undefined, {}, as("ann"));
  const bob = { ...ann, ...as("bob") };
  const unknown = await site.post(ping, { ...bob, "mcp-session-id": "unknown" });
  assert.is((await site.post(ping, bob)).text, unknown.text);
  const stream = await site.listen(as("ann"));
  const { data: query } = await until(() => stream.events[0]);
  for (const response of [site.listen(bob), site.open("DELETE", bob), site.post(ping, as("bob"), query)]) {
    assert.is((await response).status, 404);
  }
  assert.equal([(await site.post(ping, ann)).status, (await site.post(ping, as("ann"), query)).status], [200, 202]);
});

onBothAdapters("an idle session expires, and one with a stream or a running call does not", async (open) => {
  const { post, session, listen, start } = await open(demoServer({ limits: { sessionIdleMs: 1200 } }));
  const [idle, listening, calling] = [await session(), await session(), await session()];
  await listen(listening);
  (await start(tracked("wait"), calling)).abort();
  await sleep(1500);
  const expired = await post(ping, idle);
  assert.match(expired.status === 404 && expired.text, "limits.sessionIdleMs is 1200");
  for (const alive of [listening, calling]) assert.is((await post(ping, alive)).status, 200);
});

onBothAdapters("at limits.sessions, abandoned handshakes make room and sessions in use stay", async (open) => {
  const { post, session, listen } = await open(demoServer({ limits: { sessions: 3 } }));
  const used = await session();
  await post(ping, used);
  const abandoned = [];
  for (let count = 0; count < 10; count++) abandoned.push(await session());
  const statuses = [];
  for (const headers of [used, ...abandoned]) statuses.push((await post(ping, headers)).status);
  assert.equal(statuses, [200, ...Array(8).fill(404), 200, 200]);
  for (const refused of [await post(initialize("2025-11-25")), await (await listen()).done]) {
    assert.match(refused.status === 503 && refused.text, "limits.sessions is 3");
  }
  assert.is((await post(modern(rpc(1, "tools/list")))).status, 200);
});

onBothAdapters("at limits.sessions, a session that has long been quiet makes room", async (open) => {
  const { post, session } = await open(demoServer({ limits: { sessions: 1, sessionIdleMs: 2000 } }));
  const quiet = await session();
  await post(ping, quiet);
  await sleep(450);
  assert.equal([(await post(ping, await session())).status, (await post(ping, quiet)).status], [200, 404]);
});

onBothAdapters("a notification goes to the newest GET stream only, and missed ones are replayed", async (open) => {
  const server = demoServer();
  const { post, session, listen } = await open(server);
  const headers = await session();
  for (const uri of ["note://1", "note://2"]) await post(rpc(1, "resources/subscribe", { uri }), headers);
  const [replaced, stream] = [await listen(headers), await listen(headers)];
  server.notify.resourceUpdated("note://1");
  const { id } = await until(() => stream.events[0]);
  assert.equal((await replaced.done).messages, []);
  stream.abort();
  for (const uri of ["note://2", "note://3", "note://1"]) server.notify.resourceUpdated(uri);
  const resumed = await listen({ ...headers, "last-event-id": id });
  server.notify.resourceUpdated("note://2");
  await until(() => resumed.messages.length === 3);
  assert.equal(summary(resumed), ["note://2", "note://1", "note://2"]);
});

for (const revision of ["2025-03-26", "2025-11-25"]) {
  onBothAdapters(`a broken POST stream goes on by GET, with its own events only, in ${revision}`, async (open) => {
    const { server, release } = stepping();
    const { start, session, listen } = await open(server);
    const headers = await session(revision);
    const after = ({ id }, more?) => listen({ ...headers, "last-event-id": id, ...more });
    const [first, second] = [await start(steps(1), headers), await start(steps(2), headers)];
    await until(() => first.messages.length && second.messages.length);
    assert.is(first.events[0].data === "", revision === "2025-11-25");
    for (const stream of [first, second]) stream.abort();

    await release();
    const replayed = await (await after(first.events.at(-1))).done;
    const live = await after(second.events.at(-1));
    await release();
    for (const [index, stream] of [replayed, await live.done].entries()) {
      assert.equal([summary(stream), stream.messages[1].id], [[2, "done"], index + 1]);
    }
    assert.is((await after(replayed.events.at(-1))).status, 204);
    assert.is((await after(first.events.at(-1), await session(revision))).status, 400);
    assert.is((await after({ id: "nonsense" })).status, 400);
  });
}

onBothAdapters("a client that has seen more than the history has yet can resume", async (open) => {
  const { server, release } = stepping();
  const { start, session, listen } = await open(server);
  const headers = await session();
  const stream = await start(steps(1), headers);
  await until(() => stream.messages.length);
  stream.abort();
  const ahead = stream.events.at(-1).id.replace(/\d+$/, (place) => Number(place) + 1);
  const resumed = await listen({ ...headers, "last-event-id": ahead });
  await release();
  assert.equal(summary(await resumed.done), ["done"]);
});

onBothAdapters(
  "a response that the store does not take is given up, and the client that resumes is told",
  async (open) => {
    const store = memoryStore();
    const { update } = store;
    let refusals = 0;
    const small = (value) => (JSON.stringify(value).length < 5000 ? value : assert.unreachable(`${++refusals}`));
    store.update = (key, change, ms) => update(key, (value) => small(change(value)), ms);
    const server = demoServer({ store, onError() {} }).tool("large", {}, (_, ctx) => {
      ctx.disconnect();
      return "x".repeat(10_000);
    });
    const { post, session, listen } = await open(server);
    const headers = await session();
    const { events } = await post(toolCall(7, "large"), headers);
    const { messages } = await (await listen({ ...headers, "last-event-id": events[0].id })).done;
    assert.equal([messages.length, messages[0].id, refusals], [1, 7, 3]);
    assert.match(messages[0].error.message, "which has run, does not fit in the server's store");
  },
);

onBothAdapters("ctx.disconnect frees only a client that can poll", async (open) => {
  const { server, release } = stepping();
  const { post, session, listen } = await open(server);
  const headers = await session();
  const freed = await post(steps(1, { poll: true }), headers);
  assert.match(freed.text, /^retry: \d+$/m);
  await release();
  const rest = await listen({ ...headers, "last-event-id": freed.events[0].id });
  assert.equal(summary(await rest.done), [1, 2, "done"]);

  const polling = steps(1, { poll: true });
  for (const request of [[polling, await session("2025-06-18")], [modern(polling)]]) {
    const [kept] = await Promise.all([post(...request), release()]);
    assert.equal(summary(kept), [1, 2, "done"]);
  }
});

onBothAdapters(
  "events that were sent are not replayed beyond limits.queuedBytes, and the client is told",
  async (open) => {
    const { server, release } = stepping({ limits: { queuedBytes: 3000 } });
    const { start, session, listen } = await open(server);
    const headers = await session();
    const resumeWith = async (size) => {
      const stream = await start(steps(size, { size }), headers);
      await until(() => stream.messages.length);
      const { id } = stream.events.at(-1);
      await release();
      await stream.done;
      return (await listen({ ...headers, "last-event-id": id })).done;
    };
    assert.equal(summary(await resumeWith(100)), [2, 3, 4, "done"]);
    const refused = await resumeWith(1000);
    assert.match(refused.status === 400 && refused.text, "limits.queuedBytes is 3000");
  },
);

onBothAdapters("alwaysSse streams every legacy answer, so that it can be replayed", async (open) => {
  const { post, session, listen } = await open(demoServer(), { alwaysSse: true });
  const headers = await session();
  const answer = await post(toolCall(1, "primes"), headers);
  const again = await listen({ ...headers, "last-event-id": answer.events[0].id });
  assert.equal([textOf(answer), textOf(await again.done)], ["[2,3,5]", "[2,3,5]"]);
  for (const plain of [post(ping, { ...headers, accept: "application/json" }), post(modern(toolCall(1, "primes")))]) {
    assert.is((await plain).headers["content-type"], "application/json");
  }
});

onBothAdapters("a client that takes only JSON cannot be asked, and is told so", async (open) => {
  const { post, session } = await open(demoServer());
  const headers = { ...(await session(undefined, { elicitation: {} })), accept: "application/json" };
  assert.match((await post(toolCall(1, "deploy", { env: "x" }), headers)).text, "does not accept text/event-stream");
});

onBothAdapters("without sessions, legacy clients are offered only what can be delivered", async (open) => {
  const site = await open(demoServer(), { sessions: false });
  const { headers, messages } = await site.post(initialize("2025-06-18", { elicitation: {} }));
  assert.is(headers["mcp-session-id"], undefined);
  assert.equal(messages[0].result.capabilities, { tools: {}, prompts: {}, resources: {}, completions: {} });
  const version = { "mcp-protocol-version": "2025-06-18" };
  const linkType = async (sent) => (await site.post(toolCall(1, "media"), sent)).messages[0].result.content[2].type;
  assert.equal([await linkType(version), await linkType({})], ["resource_link", "text"]);
  assert.equal(summary(await site.post(tracked("chatter"), version)), [1, 2, "done"]);
  assert.is((await site.post(rpc(1, "resources/subscribe", { uri: "a:b" }), version)).messages[0].error.code, -32601);
  assert.match(
    textOf(await site.post(toolCall(1, "deploy", { env: "x" }), version)),
    /elicitation.form.*without sessions/,
  );
  for (const method of ["GET", "DELETE"]) assert.is((await site.open(method, version)).status, 405);
  assert.is((await site.post(ping, { "mcp-protocol-version": "1999-01-01" })).status, 400);

  (await site.start(tracked("wait"), version)).abort();
  await until(async () => textOf(await site.post(toolCall(1, "cancelled"))) === "1");
});

onBothAdapters("a handshake that outlasts a heartbeat, or reports progress, still names its session", async (open) => {
  const server = demoServer().use(async (ctx, next) => {
    ctx.progress(1);
    await sleep(100);
    return next();
  });
  const site = await open(server, { heartbeatMs: 10 });
  for (const _meta of [undefined, { progressToken: 1 }]) {
    const request = initialize("2025-11-25");
    const { headers } = await site.post({ ...request, params: { ...request.params, _meta } });
    assert.is((await site.post(ping, { "mcp-session-id": headers["mcp-session-id"] })).status, 200);
  }
});

test.run();
