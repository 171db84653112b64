/** What each design of tasks puts on the wire. */
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MODERN, notification, rpc } from "../../support/raw-http.js";
import { everywhere, PEERS } from "../../support/raw-peer.js";
import { shout, TASKS, taskServer } from "../../support/task-server.js";
import { until } from "../../support/wait.js";

const LEGACY = "2025-11-25";
const RELATED = "io.modelcontextprotocol/related-task";
const able = { elicitation: {}, extensions: { [TASKS]: {} } };
const core = (name, body) => everywhere(name, body, { revisions: [LEGACY] });
const extension = (name, body) => everywhere(name, body, { revisions: [MODERN] });
const overStdio = async (server, revision, capabilities?) => (await PEERS.stdio(server)).speak(revision, capabilities);

async function start(peer, name, args?, task = {}) {
  const { result } = await peer.call(name, args, { task });
  return { taskId: (result.task ?? result).taskId };
}
const get = async (peer, task) => (await peer.request("tasks/get", task)).result;
const reach = (peer, task, status) => until(() => get(peer, task).then((found) => found.status === status && found));
const codeOf = async (answering) => (await answering).error?.code;

test("each revision is told of its own design only, and only if a tool uses it", async () => {
  const declared = async (server, revision) => {
    const peer = await overStdio(server, revision);
    if (revision === MODERN) await peer.request("server/discover");
    const { tasks, extensions } = JSON.parse(`${peer.text}`).result.capabilities;
    const { tools } = (await peer.request("tools/list")).result;
    return [tasks, extensions, tools.slice(0, 3).map(({ execution }) => execution?.taskSupport)];
  };
  const none = [undefined, undefined, undefined];
  assert.equal(await declared(taskServer(), MODERN), [undefined, { [TASKS]: {} }, none]);
  assert.equal(await declared(taskServer(), "2025-06-18"), [undefined, undefined, none]);
  assert.equal(await declared(taskServer(), LEGACY), [
    { list: {}, cancel: {}, requests: { tools: { call: {} } } },
    undefined,
    [undefined, "optional", "required"],
  ]);
  for (const revision of [LEGACY, MODERN]) {
    const plain = () => new Server({ name: "plain", version: "1" }).tool("plain", {}, () => "plain");
    assert.equal(await declared(plain(), revision), [undefined, undefined, [undefined]]);
    const peer = await overStdio(plain(), revision, able);
    assert.is(await peer.say("plain", {}, { task: {} }), "plain");
    assert.is(await codeOf(peer.request("tasks/get", { taskId: "x" })), -32601);
  }
});

core("only params.task makes a task, of a tool that allows it", async (open) => {
  const peer = await open(taskServer({ limits: { taskTtlMs: 5000 } }), able);
  assert.is(await peer.say("double", { n: 1 }), '{"n":2}');
  assert.is(await codeOf(peer.call("plain", {}, { task: {} })), -32601);
  assert.is(await codeOf(peer.request("tasks/update", { taskId: "x", inputResponses: {} })), -32601);
  const ttlFor = async (ttl) => (await peer.call("double", { n: 1 }, { task: { ttl } })).result.task.ttl;
  assert.equal([await ttlFor(1000), await ttlFor(9000), await ttlFor(-1)], [1000, 5000, 5000]);
});

core("a tool's error fails the task, with bad arguments too", async (open) => {
  const peer = await open(taskServer());
  for (const [name, text] of [
    ["refuse", /^No$/],
    ["double", /^Invalid arguments/],
    ["guarded", /needs elicitation/],
  ]) {
    const task = await start(peer, name);
    const { result } = await peer.request("tasks/result", task);
    assert.equal([result.isError, result._meta, result.resultType], [true, { [RELATED]: task }, undefined]);
    const { status, statusMessage } = await get(peer, task);
    assert.equal([status, statusMessage], ["failed", result.content[0].text]);
    assert.match(statusMessage, text);
    assert.is((await peer.hear("notifications/tasks/status")).params.status, "failed");
    assert.is(await codeOf(peer.request("tasks/cancel", task)), -32602);
  }
});

core("requests and progress name their task, and cancelling withdraws the requests", async (open) => {
  const peer = await open(taskServer(), able);
  const { result } = await peer.call("hold", {}, { task: {}, _meta: { progressToken: "p" } });
  const _meta = { [RELATED]: { taskId: result.task.taskId } };
  const { params } = await peer.hear("notifications/progress");
  assert.equal(params, { progressToken: "p", progress: 1, total: 2, message: "half", _meta });

  const task = await start(peer, "interview");
  const waiting = peer.request("tasks/result", task);
  const asked = await peer.hear("elicitation/create");
  assert.equal(asked.params._meta, { [RELATED]: task });
  assert.is((await peer.request("tasks/cancel", task)).result.status, "cancelled");
  await peer.take(({ method, params }) => method === "notifications/cancelled" && params.requestId === asked.id);
  assert.is((await waiting).error.message, "The task was cancelled");
});

core("giving up tasks/result leaves the task, and refusing its request fails it", async (open) => {
  const peer = await open(taskServer(), able);
  const task = await start(peer, "interview");
  peer.send(rpc("first", "tasks/result", task));
  await Promise.all([peer.hear("elicitation/create"), peer.hear("elicitation/create")]);
  await peer.send(notification("notifications/cancelled", { requestId: "first" }));
  const waiting = peer.request("tasks/result", task);
  const { id } = await peer.hear("elicitation/create");
  peer.send({ jsonrpc: "2.0", id, error: { code: -1, message: "Busy" } });
  assert.match((await waiting).error.message, "The client refused elicitation/create: Busy");
  assert.is((await get(peer, task)).status, "failed");
});

test("a client that cannot answer a task is not asked, and does not fail it", async () => {
  const server = taskServer();
  const [first, second] = [await overStdio(server, LEGACY, able), await overStdio(server, LEGACY)];
  const task = await start(first, "interview");
  assert.match((await second.request("tasks/result", task)).error.message, "waits for elicitation.form");
  assert.equal([second.inbox, (await get(first, task)).status], [[], "input_required"]);
});

core("tasks/list pages through the session's own tasks", async (open) => {
  const server = taskServer({ limits: { pageSize: 2 } });
  const [peer, other] = [await open(server), await open(server)];
  await start(other, "hold");
  const started = [];
  while (started.length < 5) started.push((await sleep(2).then(() => start(peer, "hold"))).taskId);
  const pages = [];
  let cursor;
  do {
    const { result } = await peer.request("tasks/list", { cursor });
    pages.push(result.tasks.map(({ taskId }) => taskId));
    cursor = result.nextCursor;
  } while (cursor);
  assert.equal(pages, [started.slice(0, 2), started.slice(2, 4), started.slice(4)]);
  assert.is(await codeOf(peer.request("tasks/list", { cursor: "7" })), -32602);
});

extension("the methods need the extension, and those of the other design do not exist", async (open) => {
  const server = taskServer();
  const [peer, without] = [await open(server, able), await open(server)];
  const task = await start(peer, "hold");
  for (const method of ["tasks/get", "tasks/cancel", "tasks/update"]) {
    const { error } = await without.request(method, { ...task, inputResponses: {} });
    assert.equal([error.code, error.data], [-32021, { requiredCapabilities: { extensions: { [TASKS]: {} } } }]);
    assert.is(await codeOf(peer.request(method, { taskId: "none", inputResponses: {} })), -32602);
  }
  assert.is(await codeOf(without.request("subscriptions/listen", { notifications: { taskIds: [] } })), -32021);
  assert.is(await codeOf(peer.request("subscriptions/listen", { notifications: { taskIds: [1] } })), -32602);
  assert.is(await codeOf(peer.request("tasks/update", task)), -32602);
  for (const method of ["tasks/result", "tasks/list"]) assert.is(await codeOf(peer.request(method, task)), -32601);
  assert.is(await without.say("double", { n: 1 }, { task: {} }), '{"n":2}');
});

extension("a tool's error completes the task, and cancelling it then changes nothing", async (open) => {
  const peer = await open(taskServer(), able);
  const task = await start(peer, "refuse");
  assert.is((await reach(peer, task, "completed")).result.isError, true);
  assert.equal(Object.keys((await peer.request("tasks/cancel", task)).result).sort(), ["_meta", "resultType"]);
  assert.is((await get(peer, task)).status, "completed");
});

extension("answers may come in parts, and only those that are awaited count", async (open) => {
  const peer = await open(taskServer(), able);
  const task = await start(peer, "interview");
  const update = (inputResponses) => peer.request("tasks/update", { ...task, inputResponses });
  const waitsFor = async () => Object.keys((await reach(peer, task, "input_required")).inputRequests);
  const said = (message) => shout({ message });
  assert.equal(await waitsFor(), ["a", "b"]);
  assert.is(await codeOf(update({ a: { action: "maybe" } })), -32602);
  await update({ a: said("1"), unknown: 7, "c#2": said("early") });
  assert.equal(await waitsFor(), ["b"]);
  await update({ a: said("again"), b: said("2") });
  assert.equal(await waitsFor(), ["c#2"]);
  await update({ "c#2": said("3") });
  const { result, inputRequests } = await reach(peer, task, "completed");
  assert.equal([result.content[0].text, inputRequests], ["1,2,3", undefined]);
});

extension("a listener gets the task as it is and as it ends, and no progress", async (open) => {
  const server = taskServer();
  const peer = await open(server, able);
  const { taskId } = (await peer.call("hold", {}, { _meta: { progressToken: 1 } })).result;
  peer.send(rpc("ear", "subscriptions/listen", { notifications: { taskIds: [taskId, taskId, "none"] } }));
  assert.equal((await peer.take()).params.notifications, { taskIds: [taskId] });
  assert.is((await peer.take()).params.status, "working");
  server.release();
  const { params } = await peer.take((message) => message.params.status === "completed");
  assert.equal(
    [params.result.content[0].text, params._meta["io.modelcontextprotocol/subscriptionId"]],
    ["released", "ear"],
  );
  assert.not.match(peer.text, "notifications/progress");
});

test("beforeTask may return a request for input, and middleware's arguments and locals reach the task", async () => {
  const inputRequests = { where: { method: "roots/list" } };
  const server = new Server({ name: "base", version: "1" })
    .use((call, next) => {
      if (call.method === "tools/call") call.params = { ...call.params, arguments: { n: 2 } };
      call.locals.user = "ann";
      return next();
    })
    .tool(
      "job",
      {
        task: "required",
        beforeTask: (_, ctx) => ctx.inputResponses ?? { resultType: "input_required", inputRequests },
      },
      ({ n }, { locals, inputResponses }) => `${n} ${locals.user} ${inputResponses.where.roots[0].uri}`,
    );
  const peer = await overStdio(server, MODERN, { ...able, roots: {} });
  const { requestState } = (await peer.call("job", { n: 1 })).result;
  const inputResponses = { where: { roots: [{ uri: "file:///a" }] } };
  const { taskId } = (await peer.call("job", { n: 1 }, { requestState, inputResponses })).result;
  assert.is((await reach(peer, { taskId }, "completed")).result.content[0].text, "2 ann file:///a");
});

test.run();
