import { REVISIONS } from "mcpwright";
import { validateMessage } from "mcpwright/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";

const [MODERN, LEGACY, BATCHING] = ["2026-07-28", "2025-11-25", "2025-03-26"];

function verdict(revision, message, options) {
  const result = validateMessage(revision, message, options);
  return result.ok ? "ok" : `${result.issues[0].path} ${result.issues[0].message}`;
}

const _meta = { "io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {} };
const notification = (method, params) => ({ jsonrpc: "2.0", method, params });
const request = (method, params) => ({ ...notification(method, params), id: 0 });
const answer = (result) => ({ jsonrpc: "2.0", id: 0, result });
const failure = (code, data) => ({ jsonrpc: "2.0", id: 0, error: { code, message: "", data } });
const task = { taskId: "1", status: "working", createdAt: "", lastUpdatedAt: "" };
const call = { method: "tools/call" };

test("the envelope is checked exactly in every revision", () => {
  const list = request("tools/list", { _meta });
  for (const revision of REVISIONS) {
    for (const [message, expected] of [
      [list, "ok"],
      [null, " must be an object"],
      [{ jsonrpc: "2.0", id: 1 }, ' must have "method", "result" or "error"'],
      [{ ...list, jsonrpc: "1.0" }, '/jsonrpc must be "2.0"'],
      [{ ...list, id: null }, "/id must be a string or an integer"],
      [{ ...list, id: undefined }, "/id is required"],
      [{ ...list, method: 1 }, "/method must be a string"],
      [{ ...list, params: [] }, "/params must be an object"],
      [{ ...list, result: {} }, '/result is not allowed beside "method"'],
      [request("notifications/tools/list_changed"), "/id is not allowed in a notification"],
      [{ ...failure(1), result: {} }, '/error is not allowed beside "result"'],
      [{ ...answer({}), id: null }, "/id must be a string or an integer"],
      [{ ...failure(-32700), id: null }, "ok"],
      [{ ...failure(-32700), id: undefined }, "ok"],
      [failure("1"), "/error/code must be an integer"],
    ]) {
      assert.is(verdict(revision, message), expected, `${revision} ${JSON.stringify(message)}`);
    }
  }
});

test("params and results are checked by method", () => {
  for (const revision of REVISIONS) {
    assert.is(verdict(revision, request("tools/call", { _meta })), "/params/name is required");
    assert.is(verdict(revision, answer({ resultType: "complete" })), "ok");
    assert.is(verdict(revision, answer({ resultType: "complete" }), call), "/result/content is required");
    assert.is(verdict(revision, answer({ resultType: "complete", content: [] }), call), "ok");
  }
});

test("a custom method has only its envelope checked", () => {
  for (const method of ["acme/run", "__proto__", "constructor"]) {
    assert.is(verdict(MODERN, request(method, { any: 1 })), "ok");
    assert.is(verdict(MODERN, answer({ resultType: "acme" }), { method }), "ok");
    assert.is(verdict(MODERN, request(method, 1)), "/params must be an object");
  }
});

test("a method of another revision is an issue, though an error may answer it", () => {
  assert.match(verdict(MODERN, request("ping")), '/method must not be "ping", which does not exist in 2026-07-28');
  assert.match(verdict(LEGACY, request("tasks/update")), "only in ext-tasks");
  assert.match(verdict(MODERN, answer({ resultType: "complete" }), { method: "ping" }), '/result cannot answer "ping"');
  assert.is(verdict(MODERN, failure(-32601), { method: "ping" }), "ok");
});

test("an embedded request is no message", () => {
  assert.is(verdict(LEGACY, request("roots/list")), "ok");
  assert.match(verdict(MODERN, request("roots/list")), "travels only inside inputRequests");
});

test("the sender is checked when it is given", () => {
  assert.is(verdict(LEGACY, request("tools/list"), { from: "client" }), "ok");
  assert.match(verdict(LEGACY, request("tools/list"), { from: "server" }), "is sent only by a client");
  assert.is(verdict(LEGACY, request("ping"), { from: "server" }), "ok");
  assert.is(verdict(LEGACY, answer({ content: [] }), { ...call, from: "server" }), "ok");
  assert.match(verdict(LEGACY, answer({ content: [] }), { ...call, from: "client" }), "cannot answer");
  assert.match(verdict(MODERN, failure(1), { from: "client" }), "a client sends none");
});

test("a notification has no result", () => {
  assert.match(verdict(LEGACY, answer({}), { method: "notifications/initialized" }), "is a notification");
});

test("a modern result is checked by its resultType, which its method must allow", () => {
  const asking = answer({ resultType: "input_required", requestState: "s" });
  const handle = answer({ resultType: "task", ...task, ttlMs: null });
  for (const options of [call, undefined]) {
    assert.is(verdict(MODERN, asking, options), "ok");
    assert.is(verdict(MODERN, handle, options), "ok");
    assert.match(verdict(MODERN, answer({ resultType: "input_required" }), options), "/result must have");
    assert.is(verdict(MODERN, answer({ resultType: "task", ...task }), options), "/result/ttlMs is required");
    assert.match(verdict(MODERN, answer({ resultType: "partial" }), options), "/result/resultType must be");
    assert.is(verdict(MODERN, answer({ content: [] }), options), "/result/resultType is required");
  }
  assert.is(verdict(MODERN, asking, { method: "tools/list" }), '/result/resultType must be "complete"');
  assert.match(verdict(MODERN, handle, { method: "prompts/get" }), 'must be "complete" or "input_required"');
});

test("a task handle of 2025-11-25 answers only the methods that can run as tasks", () => {
  const handle = answer({ task: { ...task, ttl: null } });
  assert.is(verdict(LEGACY, handle, call), "ok");
  assert.is(verdict(LEGACY, answer({ task }), call), "/result/task/ttl is required");
  assert.is(verdict(LEGACY, handle, { method: "tools/list" }), "/result/tools is required");
  assert.is(verdict("2025-06-18", handle, call), "/result/content is required");
});

test("the methods of the tasks extension belong to 2026-07-28", () => {
  assert.is(verdict(MODERN, request("tasks/update", { _meta, taskId: "1" })), "/params/inputResponses is required");
  const done = answer({ resultType: "complete", ...task, ttlMs: 1, status: "completed" });
  assert.is(verdict(MODERN, done, { method: "tasks/get" }), "/result/result is required");
  assert.throws(() => validateMessage("ext-tasks", done), /belong to 2026-07-28/);
});

test("an error code that the revision defines must come with its data", () => {
  assert.is(verdict(MODERN, failure(-32022, { requested: "1", supported: [] })), "ok");
  assert.is(verdict(MODERN, failure(-32022, { requested: "1" })), "/error/data/supported is required");
  assert.is(verdict(LEGACY, failure(-32022)), "ok");
  assert.is(verdict(LEGACY, failure(-32042)), "/error/data is required");
});

test("batches exist in one revision, and hold either calls or responses", () => {
  const calls = [request("ping"), notification("notifications/initialized")];
  assert.equal(
    REVISIONS.filter((revision) => validateMessage(revision, calls).ok),
    [BATCHING],
  );
  assert.is(verdict(BATCHING, [answer({}), failure(1)]), "ok");
  assert.is(verdict(BATCHING, []), " must not be an empty batch");
  assert.is(verdict(BATCHING, [calls]), "/0 must be an object");
  assert.is(verdict(BATCHING, [...calls, request("tools/call", {})]), "/2/params/name is required");
  assert.match(verdict(BATCHING, [...calls, answer({})]), "/2 must not mix");
  const params = { protocolVersion: BATCHING, capabilities: {}, clientInfo: { name: "", version: "" } };
  assert.is(verdict(BATCHING, [request("initialize", params)]), '/0/method must not be "initialize" in a batch');
});

test.run();
