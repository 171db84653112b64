import assert from "node:assert/strict";
import { setFlagsFromString } from "node:v8";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import * as v2025 from "mcpwright/2025-06-18";
import * as mcp from "mcpwright/2026-07-28";
import * as tasks from "mcpwright/tasks";
import { test } from "uvu";
import { REVISIONS } from "../../generated/revisions.js";

const { CallToolResult, ContentBlock, Implementation, Resource, Tool } = mcp;

test("new takes the required fields in their natural order", () => {
  assert.deepEqual(Implementation.new("notes", "1.0.0"), { name: "notes", version: "1.0.0" });
  assert.deepEqual(Resource.new("file:///a", "a"), { uri: "file:///a", name: "a" });
  assert.deepEqual(Tool.new("t", { type: "object" }), { name: "t", inputSchema: { type: "object" } });
});

test("new fills in constants and safe defaults, where the revision has them", () => {
  assert.deepEqual(CallToolResult.new([]), { resultType: "complete", content: [] });
  assert.deepEqual(v2025.CallToolResult.new([]), { content: [] });
  assert.deepEqual(mcp.EmptyResult.new(), { resultType: "complete" });
  assert.deepEqual(mcp.ListToolsResult.new([]), { resultType: "complete", ttlMs: 0, cacheScope: "private", tools: [] });
  assert.equal(mcp.ListToolsResult.new([]).withTtlMs(5).ttlMs, 5);
  assert.deepEqual(mcp.InputRequiredResult.new().withInputRequests({ roots: mcp.InputRequest.rootsList() }), {
    resultType: "input_required",
    inputRequests: { roots: { method: "roots/list" } },
  });
});

test("a union has a constructor per variant", () => {
  const resource = mcp.TextResourceContents.new("file:///a", "hi");
  assert.deepEqual(ContentBlock.text("hi"), { type: "text", text: "hi" });
  assert.deepEqual(ContentBlock.image("AA==", "image/png"), { type: "image", data: "AA==", mimeType: "image/png" });
  assert.deepEqual(ContentBlock.audio("AA==", "audio/wav"), { type: "audio", data: "AA==", mimeType: "audio/wav" });
  assert.deepEqual(ContentBlock.resourceLink("file:///a", "a"), { type: "resource_link", uri: "file:///a", name: "a" });
  assert.deepEqual(ContentBlock.resource(resource), { type: "resource", resource: { uri: "file:///a", text: "hi" } });
  assert.deepEqual(mcp.PrimitiveSchemaDefinition.booleanSchema(), { type: "boolean" });
  assert.equal(mcp.ElicitRequestParams.form("?", { type: "object", properties: {} }).mode, "form");
  assert.equal(tasks.GetTaskResult.cancelled("id", "then", "now", null).status, "cancelled");
});

test("a step given undefined removes its field", () => {
  assert.deepEqual(Implementation.new("a", "1").withTitle("A").withTitle(undefined), { name: "a", version: "1" });
});

test("a namespaced member's step is named after its last part", () => {
  assert.deepEqual(mcp.NotificationMetaObject.new().withSubscriptionId(7), {
    "io.modelcontextprotocol/subscriptionId": 7,
  });
});

const isSetter = (member) => typeof member === "function" && member.length === 1;

for (const name of [...REVISIONS, "ext-tasks"]) {
  test(`${name}: every built value is its own JSON, and every step sets one field of a copy`, async () => {
    const builders = Object.values(await import(`../../generated/${name}/builders.js`));
    // Beside `new` there are only shortcuts, which have their own tests.
    const constructors = builders.flatMap((each) => each.new ?? (each.values ? [] : Object.values(each)));
    assert.ok(constructors.length > 20);
    for (const create of constructors) {
      const args = Array.from({ length: create.length }, (_, index) => `argument ${index}`);
      const value = Object.freeze(create(...args));
      assert.deepEqual(value, JSON.parse(JSON.stringify(value)));
      assert.deepEqual(value, structuredClone(value));
      assert.ok(args.every((argument) => Object.values(value).includes(argument)));

      for (const step of Object.getOwnPropertyNames(value).filter((key) => isSetter(value[key]))) {
        const next = value[step]("set");
        const field = Object.keys(next).find((key) => next[key] === "set");
        assert.deepEqual(next, { ...value, [field]: "set" });
        assert.ok(field.toLowerCase().endsWith(step.slice("with".length).toLowerCase()), `${step} set ${field}`);
        assert.equal(next[step]("again")[field], "again");
      }
    }
  });
}

test("built values keep V8's fast layout, also where two types have the same members", () => {
  setFlagsFromString("--allow-natives-syntax");
  const isFast = new Function("value", "return %HasFastProperties(value)");
  const blocks = [ContentBlock.image("", ""), ContentBlock.audio("", ""), v2025.ContentBlock.image("", "")];
  for (const block of blocks) assert.ok(isFast(block) && isFast(block.withMeta({})), block.type);
});

test("one builder bundles to under 1 KB", async () => {
  for (const name of [
    "Tool",
    "ContentBlock",
    "ServerCapabilities",
    "CallToolResult",
    "InputRequiredResult",
    "LoggingLevel",
  ]) {
    const stdin = { contents: `export { ${name} } from "mcpwright/2026-07-28";`, resolveDir: process.cwd() };
    const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
    const { length } = gzipSync(outputFiles[0].contents);
    console.log(`${name}: ${length} bytes`);
    assert.ok(length < 1000, `${name} takes ${length} bytes`);
  }
});

test.run();
