/** Nothing crosses between users. */
import { mock } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { rejection, until } from "../support/wait.js";
import { BY_NAME, closing, hearing, isAlive, LEGACY, MODERN, namesOf, old, say, served } from "./support.js";

const as = (name) => ({ ...MODERN, headers: { authorization: `Bearer ${name}` } });

const CROWDS = {
  "sessions, each with its own child": [{}, {}, () => LEGACY, 50],
  "anonymous modern callers, who share a child until they are asked": [{}, {}, () => MODERN, 1],
  "principals, each with their own child": [{}, { auth: BY_NAME }, as, 50],
  "callers of both eras on a shared child": [{ shared: true }, {}, (n) => (n % 2 ? LEGACY : MODERN), 1],
};

for (const [crowd, [options, httpOptions, optionsOf, children]] of Object.entries(CROWDS)) {
  test(`50 users who are asked at once each get their own question and log: ${crowd}`, async () => {
    const { join } = await served({ old: old() }, options, httpOptions);
    const users = await Promise.all(
      Array.from({ length: 50 }, async (_, n) => {
        const heard = [];
        const onElicit = ({ message }) => heard.push(message) && { action: "accept", content: { name: `user ${n}` } };
        return { heard, client: await join({ ...optionsOf(n), onElicit, onLog: ({ data }) => heard.push(data) }) };
      }),
    );
    const pids = await Promise.all(users.map(({ client }) => say(client, "pid")));
    assert.is(new Set(pids).size, children);
    const answers = await Promise.all(users.map(({ client }, n) => say(client, "ask", { question: `q${n}` })));
    for (const [n, { heard }] of users.entries()) {
      assert.equal([heard, JSON.parse(answers[n]).name], [[`asking q${n}`, `q${n}`], `user ${n}`]);
    }
  });
}

test("on a shared child, the question of a caller who cannot be asked goes to nobody else", async () => {
  const { join } = await served({ old: old() });
  const asked = [];
  const askable = await join({ ...MODERN, onElicit: ({ message }) => asked.push(message) && { action: "cancel" } });
  const waiting = askable.callTool("slow", { ms: 200 });
  const refusal = await rejection((await join(MODERN)).callTool("ask", { question: "Secret?" }));
  await waiting;
  assert.equal([refusal.code, asked], [-32021, []]);
});

test("a session that takes only some questions gets a tool's error for another kind", async () => {
  const client = await (await served({ old: old() })).join({ ...LEGACY, roots: [] });
  assert.is((await client.callTool("ask", { question: "?" })).isError, true);
});

test("calls that cannot be asked, and those of one session, do not wait for each other", async () => {
  const { join } = await served({ old: old() });
  for (const options of [MODERN, { ...LEGACY, onElicit: () => ({ action: "cancel" }) }]) {
    const client = await join(options);
    const stop = new AbortController();
    const slow = rejection(client.callTool("slow", { ms: 600_000 }, { signal: stop.signal }));
    await sleep(50);
    assert.ok(await say(client, "pid"));
    stop.abort();
    await slow;
  }
});

test("an open question holds up nobody if the upstream has asked it on its call's own stream", async () => {
  const upstream = new Server({ name: "old", version: "1" }, LEGACY).tool("ask", async (_, ctx) => {
    const { content } = await ctx.elicit("who", { message: "Who?", schema: z.object({ name: z.string() }) });
    return content.name;
  });
  const { join } = await served({ old: { url: `${(await serveHttp(closing(upstream))).url}` } }, { shared: true });
  let asked = 0;
  const ask = async (name) => {
    const onElicit = async () => {
      asked++;
      await until(() => asked === 2);
      return { action: "accept", content: { name } };
    };
    return say(await join({ ...MODERN, onElicit }), "ask");
  };
  assert.equal(await Promise.all(["Ada", "Bob"].map(ask)), ["Ada", "Bob"]);
});

test("the bridge keeps no caller's result for another, however long the upstream lets it be cached", async () => {
  let reads = 0;
  const upstream = new Server({ name: "new", version: "1" }, { cache: { ttlMs: 60_000 } });
  const { join } = await served({ new: upstream.resource("count://", { name: "count" }, () => `${++reads}`) });
  for (const text of ["1", "2"]) assert.is((await (await join()).readResource("count://")).contents[0].text, text);
});

test("a shared connection does not invite its upstream to keep one caller's roots for the next", async () => {
  const upstream = new Server({ name: "old", version: "1" }, LEGACY);
  const { join } = await served({ old: upstream.tool("where", async (_, ctx) => (await ctx.roots())[0].uri) });
  for (const uri of ["file:///ada", "file:///bob"]) {
    assert.is(await say(await join({ ...MODERN, roots: [{ uri }] }), "where"), uri);
  }
});

test("a call that is cancelled while it waits for its turn, or during it, holds up nobody", async () => {
  const client = await (await served({ old: old() })).join({ ...MODERN, onElicit: () => ({ action: "cancel" }) });
  await say(client, "pid");
  const calls = [300, 100].map((ms) => client.callTool("slow", { ms: 600_000 }, { signal: AbortSignal.timeout(ms) }));
  await Promise.all(calls.map(rejection));
  assert.ok(await say(client, "pid"));
});

test("a question that nobody answers is given up once others wait for their turn", async () => {
  const { join } = await served({ old: old() }, { shared: true });
  const options = { ...MODERN, onElicit: () => ({ action: "cancel" }) };
  const [a, b] = [await join(options), await join(options)];
  await say(a, "pid");
  mock.timers.enable({ apis: ["setInterval"] });
  try {
    assert.is((await a.step("tools/call", { name: "ask", arguments: { question: "?" } })).resultType, "input_required");
    let pid: string;
    say(b, "pid").then((answer) => {
      pid = answer;
    });
    await sleep(200);
    assert.not(pid);
    await until(() => mock.timers.tick(30_000) ?? pid);
  } finally {
    mock.timers.reset();
  }
});

test("with `shared`, a cancelled call that soon goes on to ask does not ask the next caller", async () => {
  const { join } = await served({ old: old() }, { shared: true });
  const asked = [];
  const options = { ...MODERN, onElicit: ({ message }) => asked.push(message) && { action: "cancel" } };
  const [a, b] = [await join(options), await join(options)];
  await say(a, "pid");
  await rejection(a.callTool("ask", { question: "Secret?", ms: 400 }, { signal: AbortSignal.timeout(200) }));
  await say(b, "slow", { ms: 400 });
  assert.equal(asked, []);
});

test("a child's late logs, updates and list changes reach only its own session", async () => {
  const { join } = await served({ old: old() });
  const [a, b] = await Promise.all(
    [0, 1].map(async () => {
      const logs = [];
      const client = await join({ ...LEGACY, onLog: ({ data }) => logs.push(data) });
      const events = await hearing(client, { toolsListChanged: true, resourceSubscriptions: ["note://1"] });
      return { client, logs, events, pid: await say(client, "pid") };
    }),
  );
  await say(a.client, "logLater");
  await say(a.client, "touch", { uri: "note://1" });
  await say(a.client, "grow", { name: "new" });
  await until(() => a.logs.length === 1 && a.events.length === 2);
  await say(b.client, "logLater");
  await until(() => b.logs.length === 1);
  assert.equal([a.logs, b.logs, b.events], [[`late from ${a.pid}`], [`late from ${b.pid}`], []]);
  assert.ok(namesOf(await a.client.listTools()).includes("new"));
  assert.not(namesOf(await b.client.listTools()).includes("new"));
});

test("a child is started on demand, and ends with its session or with the bridge", async () => {
  const { join, server } = await served({ old: old() });
  const [a, b] = [await join(LEGACY), await join(LEGACY)];
  assert.equal(server.status(), { old: { state: "up", revision: "2025-11-25", connections: 0 } });
  const pids = [await say(a, "pid"), await say(b, "pid")];
  await a.close();
  await until(() => !isAlive(pids[0]));
  assert.ok(isAlive(pids[1]));
  await server.close();
  assert.not(isAlive(pids[1]));
});

test("an idle child ends and starts again, but not during a call or a subscription", async () => {
  const client = await (await served({ old: old() }, { idleMs: 100 })).join(LEGACY);
  const first = await say(client, "slow", { ms: 300 });
  await until(() => !isAlive(first));
  await hearing(client, { resourceSubscriptions: ["note://1"] });
  const second = await say(client, "slow", { ms: 300 });
  await sleep(300);
  assert.is(await say(client, "pid"), second);
});

test("past maxConnections a newcomer is refused with the limit, and the others go on", async () => {
  const { join } = await served({ old: old() }, { maxConnections: 1 });
  const [a, b] = [await join(LEGACY), await join(LEGACY)];
  const pid = await say(a, "pid");
  assert.match((await rejection(b.callTool("pid"))).message, "maxConnections is 1");
  assert.is(await say(a, "pid"), pid);
  await a.close();
  assert.is.not(await say(b, "pid"), pid);
});

test.run();
