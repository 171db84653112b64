import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { until } from "../support/wait.js";
import { cleanUp, MODERN, open, scriptedHttp, tool } from "./scripted.js";

test.after.each(cleanUp);

/** A server whose every answer has the next number, and a client that shows which answer it was given. */
async function counting(hints, options = {}) {
  const state = { count: 0, before: async () => {} };
  const server = await scriptedHttp({
    ...MODERN,
    "tools/list": () => ({ result: { tools: [tool(`${++state.count}`)], ...hints } }),
    "resources/read": async ({ params: { uri } }) => {
      const text = `${++state.count}`.padEnd(1000);
      await state.before();
      return { result: { contents: [{ uri, text }], ...hints } };
    },
    "subscriptions/listen": ({ id, params: { notifications } }, { send, response }) => {
      const _meta = { "io.modelcontextprotocol/subscriptionId": id };
      state.notify = (method, params = {}) => send({ method: `notifications/${method}`, params: { ...params, _meta } });
      state.notify("subscriptions/acknowledged", { notifications });
      state.stream = response;
    },
  });
  const client = await open(server.url, options);
  const read = async (name = "a", more = {}) =>
    Number((await client.readResource(`note://${name}`, more)).contents[0].text);
  const list = async () => Number((await client.listTools())[0].name);
  /** Listens, causes an event, and waits for it. */
  async function event(cause) {
    const events = [];
    const subscription = await client.listen({ toolsListChanged: true }, (heard) => events.push(heard));
    cause();
    await until(() => events.length > 0);
    await subscription.close();
  }
  return { client, read, list, event, state };
}

const LONG = { ttlMs: 600_000 };

test("a result is reused for the same params only, unless the caller says otherwise", async () => {
  const { read, list } = await counting(LONG);
  assert.equal([await read(), await read("b"), await read(), await list(), await list()], [1, 2, 1, 3, 3]);
  assert.equal([await read("a", { cache: false }), await read()], [4, 4]);
  assert.equal([await read("a", { meta: { tenant: 2 } }), await read()], [5, 4]);
});

test("a result is not used past its ttlMs, and not kept without one", async () => {
  for (const ttlMs of [20, 0, -1, undefined]) {
    const { read } = await counting({ ttlMs });
    await read();
    if (ttlMs > 0) await sleep(30);
    assert.is(await read(), 2);
  }
});

test("a result that middleware made up without a ttlMs is not kept", async () => {
  let count = 0;
  const answer = async () => ({ resultType: "complete", contents: [{ text: `${++count}` }] });
  const { read } = await counting(LONG, { middleware: [answer] });
  assert.equal([await read(), await read()], [1, 2]);
});

test("changing a result does not change the cache", async () => {
  const { client, list } = await counting(LONG);
  for (const _ of ["miss", "hit"]) (await client.listTools())[0].name = "99";
  assert.is(await list(), 1);
});

test("a notification drops what it names, and a gap drops everything", async () => {
  const { read, list, event, state } = await counting(LONG);
  const all = async () => [await read("a"), await read("b"), await list()];
  assert.equal(await all(), [1, 2, 3]);
  await event(() => state.notify("resources/updated", { uri: "note://a" }));
  assert.equal(await all(), [4, 2, 3]);
  await event(() => state.notify("tools/list_changed"));
  assert.equal(await all(), [4, 2, 5]);
  await event(() => state.stream.end());
  assert.equal(await all(), [6, 7, 8]);
});

test("a result that was under way during a change is not kept", async () => {
  const { read, event, state } = await counting(LONG);
  state.before = () => event(() => state.notify("resources/updated", { uri: "note://a" }));
  assert.equal([await read(), await read()], [1, 2]);
});

test("a private result stays with its credential, and a public one is shared", async () => {
  for (const [cacheScope, expected] of [
    ["private", 2],
    [undefined, 2],
    ["public", 1],
  ]) {
    let token = "ann";
    const { read } = await counting({ ...LONG, cacheScope }, { auth: () => token });
    assert.equal([await read(), await read()], [1, 1]);
    token = "bob";
    assert.is(await read(), expected);
  }
});

test("with the program's own fetch, which may add any identity, only public results are reused", async () => {
  for (const [cacheScope, expected] of [
    ["private", [1, 2]],
    ["public", [1, 1]],
  ]) {
    const { read } = await counting({ ...LONG, cacheScope }, { fetch });
    assert.equal([await read(), await read()], expected);
  }
});

test("what middleware does for one user never reaches another through the cache", async () => {
  let user = "ann";
  const changing = (change) => (call, next) => {
    call.params = { ...call.params, ...change() };
    return next();
  };
  const marking = async (_, next) => {
    const { contents, ...rest } = await next();
    return { ...rest, contents: [{ text: `${Number(contents[0].text) + (user === "ann" ? 10 : 20)}` }] };
  };
  for (const [middleware, expected] of [
    [changing(() => ({ _meta: { user } })), [1, 2, 3]],
    [changing(() => ({ uri: `note://${user}` })), [1, 2, 1]],
    [changing(() => ({ _meta: { traceparent: user } })), [1, 1, 1]],
    [marking, [11, 21, 11]],
  ]) {
    const { read } = await counting(LONG, { middleware: [middleware] });
    const seen = [];
    for (user of ["ann", "bob", "ann"]) seen.push(await read());
    assert.equal(seen, expected);
  }
});

test("a result is not kept if the credential changed while it was fetched", async () => {
  const tokens = [];
  const { read } = await counting(LONG, { auth: () => tokens.shift() ?? "ann" });
  tokens.push("ann", "bob", "bob");
  assert.equal([await read(), await read()], [1, 2]);
});

test("limits.cacheBytes puts out the least recently used, and keeps nothing larger", async () => {
  const { read } = await counting(LONG, { limits: { cacheBytes: 3000 } });
  const seen = [];
  for (const name of "abacab") seen.push(await read(name));
  assert.equal(seen, [1, 2, 1, 3, 1, 4]);
  const small = await counting(LONG, { limits: { cacheBytes: 500 } });
  assert.equal([await small.read(), await small.read()], [1, 2]);
});

test.run();
