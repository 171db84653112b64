/** What version 1 of the stored formats looks like. Running servers hold such data: never edit these literals. */
import { memoryStore, Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ADAPTERS, as, modern, namedUsers, notification, rpc, toolCall } from "../../support/raw-http.js";
import { closing } from "../../support/raw-peer.js";
import { TASKS } from "../../support/task-server.js";
import { until } from "../../support/wait.js";

const { now } = Date;
const NOW = 1_800_000_000_000;
test.before.each(() => {
  const start = now();
  Date.now = () => NOW + now() - start;
});
test.after.each(() => {
  Date.now = now;
});

const RECORDS = {
  "my%20notes:key:EN5Qq5fIr+m9": '{"v":1,"data":"mEam4sgE+cqEVPZaaOski2mreuNY0JDa1GCCj/tdeGk="}',
  "my%20notes:instance:alive": '{"v":1,"data":true}',
  "my%20notes:session:s1": `{"v":1,"data":{"id":"s1","principal":"ann","revision":"2025-11-25","capabilities":{"roots":{}},
    "info":{"name":"old","version":"1"},"logLevel":"error","subscriptions":["note://7"],"seenAt":1800000000000,"used":true}}`,
  "my%20notes:task:done": `{"v":1,"data":{"id":"done","principal":"ann","session":"s1","owner":"gone","createdAt":1799999990000,
    "updatedAt":1799999991000,"ttlMs":60000,"status":"completed","answers":{},
    "result":{"resultType":"complete","content":[{"type":"text","text":"kept"}]}}}`,
  "my%20notes:task:broken": `{"v":1,"data":{"id":"broken","principal":"ann","owner":"gone","createdAt":1799999992000,
    "updatedAt":1799999993000,"ttlMs":60000,"status":"failed","statusMessage":"No","error":{"code":-32050,"message":"No"}}}`,
  "my%20notes:task:asking": `{"v":1,"data":{"id":"asking","principal":"ann","owner":"alive","createdAt":1799999994000,
    "updatedAt":1799999995000,"ttlMs":60000,"status":"input_required","requests":{"b":{"method":"roots/list"}},
    "answers":{"a":{"roots":[]}}}}`,
  "my%20notes:task:future": '{"v":2,"data":{}}',
};
const TASK_INDEX = ["done 1799999990000 s1", "broken 1799999992000 ", "asking 1799999994000 "];
const HISTORIES = {
  "my%20notes:events:s1": [
    '{"v":1,"data":{"stream":"st","place":0,"text":"","last":false,"owner":"gone","requests":[5]}}',
    '{"v":1,"data":{"stream":"st","place":1,"text":"{\\"jsonrpc\\":\\"2.0\\",\\"id\\":5,\\"result\\":{}}","last":true,"owner":"gone","requests":[5]}}',
  ],
  "my%20notes:hub": [
    '{"v":1,"data":{"from":"other","topic":"tools","id":"other.1"}}',
    '{"v":1,"data":{"from":"other","topic":"resource:note://7","id":"other.2"}}',
  ],
};
const SEALED_WITH_SECRET =
  "v1.mSv+q5BjKcuP.dk+haiu/mDduLwl8nSvYYwUbc3FLYicW6tb57CeIWP4LLZ/1YscfncA8rm4smjdSOtAtleTlwLmvnsPGDPvUYr9xKVjqweFPzDZiRcNErMNdGxxF2ilajHhY4KQmy3PguJD6rqje";
const SEALED_WITH_STORED_KEY =
  "v1.EN5Qq5fIr+m9.uwEDVrx4SUGjx7YDTDDT9er6Oyf/Pd4Sss0NgUdtoemSNePuau8e5L5qLy2gAV1k66xogXcPa0mdFtMyVg2kJeundyDX5JxYqC8BPCiskjH5py3++ehTU0Qe47GirXvwrA54qJNH";

const keep = { ms: 60_000, length: 10_000 };
const session = { ...as("ann"), "mcp-session-id": "s1" };
const able = { roots: {}, extensions: { [TASKS]: {} } };

async function open(options = {}, http = { auth: namedUsers }) {
  const store = memoryStore();
  for (const [key, json] of Object.entries(RECORDS)) await store.set(key, JSON.parse(json), 3_600_000);
  for (const member of TASK_INDEX) await store.add("my%20notes:tasks:ann", member, 60_000);
  for (const [channel, messages] of Object.entries(HISTORIES)) {
    for (const message of messages) await store.publish(channel, message, keep);
  }
  const errors = [];
  const server = new Server(
    { name: "my notes", version: "1" },
    { store, onError: (error) => errors.push(error), ...options },
  )
    .tool("job", { task: "required" }, () => "")
    .tool("open", {}, async (_, ctx) => `${await ctx.once("plan", () => "made anew")} ${(await ctx.roots()).length}`);
  const site = await ADAPTERS.fetch(closing(server), http);
  const send = async (message, headers = as("ann")) => (await site.post(message, headers)).messages[0];
  return { store, errors, site, send };
}

for (const [name, secret, requestState] of [
  ["a secret", "a fixed secret for this test", SEALED_WITH_SECRET],
  ["a stored key", undefined, SEALED_WITH_STORED_KEY],
]) {
  test(`a requestState sealed with ${name} opens, until it expires`, async () => {
    const { send } = await open({ secret }, {});
    const retry = modern(
      toolCall(1, "open", { a: 1 }, { requestState, inputResponses: { roots: { roots: [] } } }),
      able,
    );
    assert.is((await send(retry)).result.content[0].text, "sealed 0");
    Date.now = () => NOW + 600_001;
    assert.match((await send(retry)).error.message, "it has expired");
  });
}

test("stored tasks are read, listed and answered", async () => {
  const { send, store } = await open();
  const get = async (taskId) => (await send(modern(rpc(1, "tasks/get", { taskId }), able))).result;
  const { createdAt, lastUpdatedAt, ttlMs, result } = await get("done");
  assert.equal(
    [createdAt, lastUpdatedAt, ttlMs, result.content[0].text],
    ["2027-01-15T07:59:50.000Z", "2027-01-15T07:59:51.000Z", 60_000, "kept"],
  );
  assert.equal((await get("broken")).error, { code: -32050, message: "No" });
  assert.equal((await get("asking")).inputRequests, { b: { method: "roots/list" } });
  const { tasks } = (await send(rpc(1, "tasks/list"), session)).result;
  assert.is(tasks.map(({ status }) => status).join(), "completed,failed,input_required");
  await send(modern(rpc(1, "tasks/update", { taskId: "asking", inputResponses: { b: { roots: [] } } }), able));
  const { v, data } = await store.get("my%20notes:task:asking");
  assert.equal([v, data.status, data.answers], [1, "working", { a: { roots: [] }, b: { roots: [] } }]);
});

test("a stored session goes on, with its streams", async () => {
  const { site, send } = await open();
  assert.ok((await send(rpc(1, "ping"), { ...session, ...as("bob") })).error);
  const resumed = await (await site.listen({ ...session, "last-event-id": "st-0" })).done;
  assert.equal(resumed.messages, [{ jsonrpc: "2.0", id: 5, result: {} }]);
  const standing = await site.listen({ ...session, "last-event-id": "get_old_other.1" });
  assert.equal((await until(() => standing.messages[0])).params, { uri: "note://7" });
});

test("a client's answer is passed between instances as before", async () => {
  const { site, store } = await open();
  const stream = await site.start(toolCall(1, "open"), session);
  const { id } = await until(() => stream.messages[0]);
  const forward = JSON.stringify({ jsonrpc: "2.0", id, result: { roots: [] } });
  await store.publish(
    "my%20notes:hub",
    JSON.stringify({ v: 1, data: { from: "other", topic: "session:s1", data: { forward } } }),
  );
  assert.is((await until(() => stream.messages[1])).result.content[0].text, "made anew 0");
  await site.post(notification("notifications/cancelled"), session);
  assert.equal(await store.history("my%20notes:forwarded:s1"), [
    '{"v":1,"data":"{\\"jsonrpc\\":\\"2.0\\",\\"method\\":\\"notifications/cancelled\\"}"}',
  ]);
});

test("a record of a later format is refused, and the operator is told why", async () => {
  const { send, errors } = await open();
  assert.is((await send(modern(rpc(1, "tasks/get", { taskId: "future" }), able))).error.code, -32603);
  assert.match(errors[0].message, "a record of format 2, and this release reads 1");
});

test.run();
