import { REVISIONS } from "mcpwright";
import { validate } from "mcpwright/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";

const NEWEST = "2026-07-28";

function verdict(type, value, revision = NEWEST) {
  const result = validate(revision, type, value);
  return result.ok ? "ok" : result.issues.map(({ path, message }) => `${path} ${message}`).join();
}

const nest = (levels, wrap) => Array.from({ length: levels }).reduce(wrap, 1);

test("a valid value comes back as it is, unknown members included", () => {
  const block = Object.freeze({ type: "text", text: "hi", extra: 1 });
  const value = Object.freeze({ resultType: "complete", content: Object.freeze([block]), unknown: true });
  for (const revision of REVISIONS) {
    const result = validate(revision, "CallToolResult", value);
    assert.equal(result, { ok: true, value });
    assert.is(result.value, value);
  }
});

test("each revision is held to its own schema", () => {
  const result = { content: [{ type: "audio", data: "aGk=", mimeType: "audio/wav" }] };
  assert.is(verdict("CallToolResult", result, "2024-11-05"), '/content/0/type must be "text", "image" or "resource"');
  assert.is(verdict("CallToolResult", result, "2025-03-26"), "ok");
  assert.is(verdict("CallToolResult", result), "/resultType is required");
});

const text = { type: "text", text: "" };
const resource = (contents) => ({ type: "resource", resource: { uri: "a:b", ...contents } });

for (const [behaviour, type, value, expected] of [
  ["a wrong type", "Tool", [], " must be an object"],
  ["a missing member", "Tool", { name: "a" }, "/inputSchema is required"],
  ["a missing member of any type", "LoggingMessageNotificationParams", { level: "info" }, "/data is required"],
  ["null for an optional member", "Root", { uri: "a:b", name: null }, "/name must be a string"],
  ["undefined for an optional member", "Root", { uri: "a:b", name: undefined }, "ok"],
  ["undefined for a required member", "Root", { uri: undefined }, "/uri is required"],
  ["undefined in a map", "JSONObject", { a: undefined }, "ok"],
  ["a number that JSON lacks", "Annotations", { priority: Number.NaN }, "/priority must be a number"],
  ["a number out of range", "Annotations", { priority: 1.5 }, "/priority must be at most 1"],
  ["a fraction as an id", "RequestId", 1.5, " must be a string or an integer"],
  ["a bad item", "Annotations", { audience: ["user", "robot"] }, '/audience/1 must be "assistant" or "user"'],
  ["a slash in a member's name", "RequestMetaObject", {}, "/io.modelcontextprotocol~1clientCapabilities is required"],
  ["a key that needs escaping", "InputResponses", { "a/~b": 1 }, "/a~1~0b must be an object"],
  ["a missing tag", "ContentBlock", { text: "" }, "/type is required"],
  ["a fault inside a variant", "ContentBlock", { type: "image", data: "aGk=" }, "/mimeType is required"],
  ["an omitted optional tag", "ElicitRequestParams", { message: "" }, "/requestedSchema is required"],
  ["a bad optional tag", "ElicitRequestParams", { mode: "sms" }, '/mode must be "form" or "url"'],
  ["one block where a list may be", "SamplingMessage", { role: "user", content: text }, "ok"],
  ["a list of blocks", "SamplingMessage", { role: "user", content: [text, {}] }, "/content/1/type is required"],
  ["neither", "SamplingMessage", { role: "user", content: "" }, "/content must be an object or an array"],
  ["bad text contents", "ContentBlock", resource({ text: 1 }), "/resource/text must be a string"],
  ["bad blob contents", "ContentBlock", resource({ blob: "%" }), "/resource/blob must be base64"],
  ["a good blob beside bad text", "ContentBlock", resource({ text: 1, blob: "" }), "ok"],
  ["a bad list of roots", "InputResponse", { roots: [{}] }, "/roots/0/uri is required"],
  ["an incomplete sample", "InputResponse", { role: "user", content: text }, "/model is required"],
  ["a bad enum field", "PrimitiveSchemaDefinition", { type: "string", enum: 42 }, "/enum must be an array"],
  ["a bad text field", "PrimitiveSchemaDefinition", { type: "string", maxLength: "" }, "/maxLength must be an integer"],
  ["bad choices", "PrimitiveSchemaDefinition", { type: "array", items: { anyOf: 1 } }, "/items/anyOf must be an array"],
  ["fractions and null in metadata", "JSONObject", { top_p: 0.9, stop: null }, "ok"],
  [
    "a request for no input",
    "InputRequiredResult",
    { resultType: "input_required" },
    ' must have "inputRequests" or "requestState"',
  ],
]) {
  test(`${type}: ${behaviour}`, () => assert.is(verdict(type, value), expected));
}

test("the tasks extension is validated by name, with the core types that it uses", () => {
  const task = { taskId: "1", createdAt: "", lastUpdatedAt: "", ttlMs: null, status: "failed" };
  assert.is(verdict("DetailedTask", { ...task, error: { code: 1, message: "" } }, "ext-tasks"), "ok");
  assert.is(verdict("DetailedTask", { ...task, error: { code: 1 } }, "ext-tasks"), "/error/message is required");
});

test("500 levels pass, and 20,000 or a cycle give an issue", () => {
  for (const wrap of [(inner) => [inner], (inner) => ({ inner })]) {
    assert.match(verdict("JSONValue", nest(20_000, wrap)), "must not be nested more than 1000 levels deep");
    assert.is(verdict("JSONValue", nest(500, wrap)), "ok");
  }
  const cycle = {};
  cycle.self = cycle;
  assert.match(verdict("JSONObject", cycle), "must not be nested");
});

test("names that objects inherit are ordinary keys and tags", () => {
  assert.is(verdict("InputResponses", JSON.parse('{"__proto__":1}')), "/__proto__ must be an object");
  assert.is(verdict("JSONObject", JSON.parse('{"__proto__":{"a":1},"constructor":2}')), "ok");
  assert.match(verdict("ContentBlock", { type: "constructor" }), '/type must be "text"');
});

test("an unknown revision or type name throws, and says what exists", () => {
  assert.throws(() => validate("2023-01-01", "Tool", {}), /Unknown revision "2023-01-01". Known: 2024-11-05/);
  assert.throws(
    () => validate("2024-11-05", "AudioContent", {}),
    /no type "AudioContent". It is defined in 2025-03-26/,
  );
  for (const name of ["__proto__", "constructor"]) {
    assert.throws(() => validate(name, "Tool", {}), /Unknown revision/);
    assert.throws(() => validate(NEWEST, name, {}), /has no type/);
  }
});

const allOf = (type, value, revision = NEWEST) =>
  validate(revision, type, value, { all: true }).issues?.map(({ path, message }) => `${path} ${message}`);

test("with all, every issue is given: of members, of items, and within the variant that a tag names", () => {
  const content = [
    { type: "image", data: "%", annotations: { priority: 2, audience: ["user", "all"] } },
    { type: "text", text: "fine" },
    { type: "video", data: 1 },
    { type: "resource", resource: { text: "a", mimeType: 1 } },
    null,
  ];
  assert.equal(allOf("CallToolResult", { content, isError: "no" }), [
    "/resultType is required",
    "/content/0/data must be base64",
    "/content/0/mimeType is required",
    '/content/0/annotations/audience/1 must be "assistant" or "user"',
    "/content/0/annotations/priority must be at most 1",
    '/content/2/type must be "text", "image", "audio", "resource_link" or "resource"',
    "/content/3/resource/uri is required",
    "/content/3/resource/mimeType must be a string",
    "/content/4 must be an object",
    "/isError must be a boolean",
  ]);
});

test("with all, a valid value comes back as it is, and a value of the wrong type has one issue", () => {
  const value = { name: "a", inputSchema: { type: "object" } };
  assert.is(validate(NEWEST, "Tool", value, { all: true }).value, value);
  assert.equal(allOf("Tool", 1), [" must be an object"]);
});

test("all works in every revision, and in an extension for its own and its inherited types", () => {
  for (const name of [...REVISIONS, "ext-tasks"]) {
    assert.equal(allOf("Tool", {}, name), ["/inputSchema is required", "/name is required"]);
  }
  assert.ok(allOf("Task", {}, "ext-tasks").length > 3);
});

test("all gives the first 100 issues, and looks no further", () => {
  const tools = Array(60).fill({});
  Object.defineProperty(tools, 55, { get: () => assert.unreachable("read past the limit") });
  const issues = allOf("ListToolsResult", { tools }, "2025-11-25");
  assert.equal([issues.length, issues.at(-1)], [100, "/tools/49/name is required"]);
});

test("all ends on a value that contains itself in several places", () => {
  const value = {};
  Object.assign(value, { a: value, b: value });
  const issues = allOf("JSONObject", value);
  assert.is(issues.length, 100);
  assert.match(issues[99], "nested more than 1000 levels");
});

test.run();
