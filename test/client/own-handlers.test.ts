/** `onElicit`, `onSample` and `onLog` of a single call, and the questions of calls that run together. */
import { ContentBlock } from "mcpwright";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { taskServer } from "../support/task-server.js";
import { TRANSPORTS } from "../support/transports.js";
import { rejection, until } from "../support/wait.js";
import { cleanUp, LEGACY, later, open, scriptedChild, textOf } from "./scripted.js";

test.after.each(cleanUp);

const capabilities = { elicitation: { form: {} }, sampling: {} };
const TEXT = { type: "object", properties: { text: { type: "string" } } };
const saying = (text) => () => ({ action: "accept", content: { text } });

/** `ask` logs and asks about its argument. The first `together` calls are all open meanwhile. */
function asker(together = 1) {
  let [begun, answered] = [0, 0];
  const server = new Server({ name: "asker", version: "1" })
    .tool("ask", { input: TEXT }, async ({ text }, ctx) => {
      begun++;
      await until(() => begun >= together);
      ctx.log("info", text);
      const { content } = await ctx.elicit("q", { message: text, schema: TEXT });
      answered++;
      await until(() => answered >= together);
      return `${text}: ${content.text}`;
    })
    .tool("sample", {}, async (_, ctx) => (await ctx.sample("s", { messages: [], maxTokens: 1 })).model);
  later(() => server.close({ graceMs: 0 }));
  return server;
}

/** Two calls at once, each with its own handlers. */
function both(client, logs = []) {
  const call = (text) =>
    client.callTool("ask", { text }, { onElicit: saying(text), onLog: ({ data }) => logs.push(`${text}: ${data}`) });
  return Promise.all(["a", "b"].map((text) => call(text).then(textOf, String)));
}

const steps = (client) => ["a", "b"].map((text) => client.step("tools/call", { name: "ask", arguments: { text } }));

for (const era of ["legacy", "modern"]) {
  test(`${era}: a call's handlers take the place of the client's, for that call only`, async () => {
    const logs = [];
    const onLog = (who) => (message) => logs.push(`${who}: ${message.data}`);
    const options = { era, capabilities, onElicit: saying("client"), onLog: onLog("client") };
    const client = await open(await TRANSPORTS.WebSocket(asker()), options);
    const own = { onElicit: saying("own"), onLog: onLog("own") };
    assert.is(textOf(await client.callTool("ask", { text: "a" }, own)), "a: own");
    assert.is(textOf(await client.callTool("ask", { text: "b" })), "b: client");
    assert.equal(logs, ["own: a", "client: b"]);
    const onSample = () => ({ role: "assistant", model: "mine", content: ContentBlock.text("") });
    assert.is(textOf(await client.callTool("sample", {}, { onSample })), "mine");
  });

  test(`${era}: a task's questions go to the call that follows it`, async () => {
    const server = taskServer();
    later(() => server.close({ graceMs: 0 }));
    const client = await open(await TRANSPORTS.WebSocket(server), { era, capabilities });
    const asked = [[], []];
    const call = (seen) =>
      client.callTool("interview", {}, { onElicit: ({ message }) => seen.push(message) && { action: "decline" } });
    await Promise.all(asked.map(call));
    assert.ok(asked[0].includes("a"));
    assert.equal(asked[0], asked[1]);
  });

  for (const name of ["in process", "Streamable HTTP", "fetch"]) {
    test(`${era}, ${name}: calls that run together each get their own questions and logs`, async () => {
      const logs = [];
      const client = await open(await TRANSPORTS[name](asker(2)), { era, capabilities });
      assert.equal(await both(client, logs), ["a: a", "b: b"]);
      assert.equal(logs.sort(), ["a: a", "b: b"]);
      const rounds = await Promise.all(steps(client));
      assert.equal(
        rounds.map(({ inputRequests }) => Object.values(inputRequests).map(({ params }) => params.message)),
        [["a"], ["b"]],
      );
    });
  }
}

test("a modern call declares its own handlers, and gets its questions on any transport", async () => {
  assert.equal(await both(await open(await TRANSPORTS.WebSocket(asker(2)))), ["a: a", "b: b"]);
});

test("a question that could be either call's goes to the client's handler, and a log to neither call", async () => {
  const logs = [];
  const client = await open(await TRANSPORTS.WebSocket(asker(2)), { era: "legacy", onElicit: saying("client") });
  assert.equal([await both(client, logs), logs], [["a: client", "b: client"], []]);
});

test("without a handler of the client's, such a question fails its call and says why", async () => {
  const server = scriptedChild({
    ...LEGACY,
    "tools/call": ({ id }, peer) => {
      peer.calls = [...(peer.calls ?? []), id];
      const params = { message: "?", requestedSchema: { type: "object", properties: {} } };
      if (peer.calls.length < 2) return;
      for (const call of peer.calls.splice(0).reverse()) peer.send({ id: call, method: "elicitation/create", params });
    },
    response: ({ id, error }, peer) => peer.send(error ? { id, error } : { id, result: { content: [] } }),
  });
  const client = await open(server, { era: "legacy", capabilities });
  for (const outcome of await both(client)) assert.match(outcome, "does not say which of 2 open calls");
  for (const { message } of await Promise.all(steps(client).map(rejection))) assert.match(message, "one at a time");
  const onElicit = saying("one handler for both");
  await Promise.all(["a", "b"].map(() => client.callTool("ask", {}, { onElicit })));
});

test("a question that the server sent before a call, outside any, goes to the client's handler", async () => {
  const ask = ({ method }, { send }) => {
    const params = { message: "?", requestedSchema: { type: "object", properties: {} } };
    send({ id: method, method: "elicitation/create", params });
  };
  const causes = ["notifications/initialized", "notifications/roots/list_changed"];
  const server = scriptedChild({
    ...LEGACY,
    ping: { result: {} },
    ...Object.fromEntries(causes.map((method) => [method, ask])),
  });
  const client = await open(server, { era: "legacy", roots: [], onElicit: saying("client") });
  await client.callTool("work", {}, { onElicit: saying("call") });
  await client.rootsChanged();
  assert.is((await client.step("tools/call", { name: "work" })).resultType, "complete");
  for (const asked of causes) {
    assert.is((await until(() => server.messages().find(({ id }) => id === asked))).result.content.text, "client");
  }
});

test("a request for roots that names no call goes to the client's roots, even while a stepped call is open", async () => {
  const server = scriptedChild({
    ...LEGACY,
    ping: { result: {} },
    "tools/call": ({ id }, { send }) => send({ id, method: "roots/list" }),
    response: ({ id, result }, { send }) =>
      send({ id, result: { content: [{ type: "text", text: result.roots[0].uri }] } }),
  });
  const client = await open(server, { era: "legacy", roots: [{ uri: "file:///notes" }] });
  assert.is(textOf(await client.step("tools/call", { name: "work" })), "file:///notes");
});

test("a cancelled call's question, already on its way, does not reach the next call", async () => {
  const server = scriptedChild({
    ...LEGACY,
    ping: { result: {} },
    "notifications/cancelled": (_, { send }) => {
      const params = { message: "?", requestedSchema: { type: "object", properties: {} } };
      send({ id: "late", method: "elicitation/create", params });
    },
  });
  const client = await open(server, { era: "legacy", capabilities });
  const [controller, asked] = [new AbortController(), []];
  const cancelled = rejection(client.callTool("work", {}, { signal: controller.signal }));
  controller.abort();
  await client.callTool("work", {}, { onElicit: (params) => asked.push(params) && { action: "accept" } });
  await cancelled;
  assert.ok((await until(() => server.messages().find(({ id }) => id === "late"))).error);
  assert.equal(asked, []);
});

test.run();
