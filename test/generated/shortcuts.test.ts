import assert from "node:assert/strict";
import * as mcp from "mcpwright/2026-07-28";
import { isInputRequiredResult } from "mcpwright/2026-07-28/validate";
import { test } from "uvu";
import { REVISIONS } from "../../generated/revisions.js";

/** A revision's builders, and `built`, which makes a value and requires it to be valid and to be its own JSON. */
async function load(folder) {
  const builders = await import(`../../generated/${folder}/index.js`);
  const guards = await import(`../../generated/${folder}/validate.js`);
  function built(type, shortcut, ...args) {
    const value = builders[type][shortcut](...args);
    assert.ok(guards[`is${type}`](value), `${type}.${shortcut} gave ${JSON.stringify(value)}`);
    assert.deepEqual(value, JSON.parse(JSON.stringify(value)));
    return value;
  }
  return { ...builders, built };
}

for (const revision of REVISIONS) {
  test(`${revision}: a text or an error is a tool result that takes further steps`, async () => {
    const { built, CallToolResult, TextContent } = await load(revision);
    const long = CallToolResult.new([TextContent.new("hi")]);
    assert.deepEqual(built("CallToolResult", "text", "hi"), long);
    assert.deepEqual(built("CallToolResult", "error", "hi").withMeta({}), long.withIsError(true).withMeta({}));
  });

  test(`${revision}: an embedded text has a MIME type only if it is given one`, async () => {
    const { built } = await load(revision);
    const resource = { uri: "file:///a", text: "hi" };
    assert.deepEqual(built("EmbeddedResource", "text", "file:///a", "hi"), { type: "resource", resource });
    assert.equal(built("EmbeddedResource", "text", "file:///a", "hi", "text/csv").resource.mimeType, "text/csv");
  });

  test(`${revision}: a user's or assistant's message takes a string or a block`, async () => {
    const { built, ImageContent } = await load(revision);
    const image = ImageContent.new("AA==", "image/png");
    for (const type of ["PromptMessage", "SamplingMessage"]) {
      assert.deepEqual(built(type, "user", ""), { role: "user", content: { type: "text", text: "" } });
      assert.deepEqual(built(type, "assistant", image), { role: "assistant", content: image });
    }
  });

  test(`${revision}: capabilities are declared by name, and refined by steps`, async () => {
    const { built } = await load(revision);
    const server = built("ServerCapabilities", "of", "tools", "logging");
    assert.deepEqual(server.withPrompts({ listChanged: true }), {
      tools: {},
      logging: {},
      prompts: { listChanged: true },
    });
    assert.deepEqual(built("ClientCapabilities", "of", "roots", "sampling"), { roots: {}, sampling: {} });
  });
}

for (const [folder, ttl] of [
  ["2025-11-25", "ttl"],
  ["ext-tasks", "ttlMs"],
]) {
  test(`${folder}: a task from its id and status begins now, and has no limit unless given one`, async () => {
    const { built } = await load(folder);
    const before = Date.now();
    const { createdAt, ...rest } = built("Task", "of", "t1", "working");
    assert.ok(before <= Date.parse(createdAt) && Date.parse(createdAt) <= Date.now());
    assert.deepEqual(rest, { taskId: "t1", status: "working", lastUpdatedAt: createdAt, [ttl]: null });
    const handle = built("CreateTaskResult", "of", "t1", "working", 5000);
    assert.equal((handle.task ?? handle)[ttl], 5000);
  });
}

test("withInputRequest adds one question to a copy, under any key", () => {
  const roots = mcp.InputRequest.rootsList();
  const first = mcp.InputRequiredResult.new().withInputRequest("a", roots);
  const second = first.withRequestState("s").withInputRequest("__proto__", roots);
  assert.deepEqual(first, { resultType: "input_required", inputRequests: { a: roots } });
  assert.deepEqual(Object.keys(second.inputRequests), ["a", "__proto__"]);
  assert.equal(second.requestState, "s");
  assert.ok(isInputRequiredResult(first) && isInputRequiredResult(second));
});

test.run();
