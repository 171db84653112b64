import { validate } from "mcpwright/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { TranslationError } from "../../runtime/translate/conversion.js";
import { convert } from "../../runtime/translate/convert.js";
import { withoutNulls } from "../../runtime/translate/nulls.js";
import { attempt, frozen, JUNE, MODERN, NOVEMBER, PAIRS, V2024 } from "../support/translation.js";
import { mutateValue, seeded } from "../support/values.js";

const text = { type: "text", text: "a" };
const schema = { type: "object", properties: { a: { prefixItems: [{ $ref: "#/properties/b" }] }, b: true } };
const field = { type: "string", oneOf: [{ const: "r", title: "Red" }], default: "r" };
const SAMPLES = {
  CallToolResult: {
    resultType: "complete",
    _meta: { "io.modelcontextprotocol/serverInfo": { name: "a", version: "1" } },
    structuredContent: { a: 1 },
    content: [
      { ...text, annotations: { lastModified: "now" } },
      { type: "audio", data: "aGk=", mimeType: "audio/wav" },
      { type: "resource_link", uri: "note://1", name: "a", icons: [{ src: "note://2" }] },
      { type: "resource", resource: { uri: "note://1", text: "a", _meta: {} } },
    ],
  },
  Tool: { name: "a", title: "A", inputSchema: schema, outputSchema: schema, annotations: { title: "A" } },
  CreateMessageRequestParams: { maxTokens: 1, messages: [{ role: "user", content: [text], _meta: {} }] },
  ElicitRequestParams: { message: "?", requestedSchema: { type: "object", properties: { a: field } } },
  ElicitResult: { action: "accept", content: { a: 1 } },
  ClientCapabilities: { elicitation: { form: {}, url: {} }, sampling: { tools: {} }, extensions: { "a/b": {} } },
  CompleteResult: { resultType: "complete", completion: { values: ["a"] } },
};

test("valid values stay valid there and back, between any two revisions", () => {
  const random = seeded(1);
  let checked = 0;
  for (const [type, sample] of Object.entries(SAMPLES)) {
    const values = [sample, ...Array.from({ length: 60 }, () => mutateValue(sample, random))];
    for (const modern of values.filter((value) => validate(MODERN, type, value).ok)) {
      for (const [from, to] of PAIRS) {
        const start = attempt(type, modern, MODERN, from);
        if (!start || !attempt(type, modern, MODERN, to)) continue;
        const there = attempt(type, start.value, from, to);
        assert.ok(there && attempt(type, there.value, to, from), JSON.stringify({ type, from, to, modern }));
        checked++;
      }
    }
  }
  assert.ok(checked > 1500, `only ${checked} translated`);
});

test("malformed values never crash either walk, and are never changed", () => {
  const random = seeded(2);
  for (const [type, sample] of Object.entries(SAMPLES)) {
    for (let round = 0; round < 200; round++) {
      const value = frozen(mutateValue(mutateValue(sample, random), random));
      for (const [from, to] of PAIRS) {
        try {
          withoutNulls(type, value, to);
          convert(type, value, from, to, []);
        } catch (error) {
          assert.instance(error, TranslationError, `${error.stack}\n${JSON.stringify(value)}`);
        }
      }
    }
  }
});

test("convert shares what does not change, and needs no envelope", () => {
  const result = { resultType: "complete", content: [text] };
  assert.is(convert("CallToolResult", result, MODERN, V2024).content, result.content);
  assert.is(convert("CallToolResult", result, NOVEMBER, MODERN), result);
  const request = { method: "roots/list" };
  assert.is(convert("ListRootsRequest", request, MODERN, NOVEMBER), request);
});

test("convert leaves parts of the wrong shape for the validator to find", () => {
  const broken = { content: [null, 1, [], { type: "video" }], _meta: "no" };
  assert.is(convert("CallToolResult", broken, MODERN, V2024), broken);
  assert.is(convert("CallToolResult", null, NOVEMBER, MODERN), null);
});

test("structured content that is no JSON is refused", () => {
  const result = { content: [], structuredContent: 1n };
  assert.throws(() => convert("CallToolResult", result, MODERN, JUNE), /cannot be written as JSON/);
});

test("withoutNulls removes optional nulls at any depth", () => {
  const block = { ...text, _meta: null, annotations: { priority: null } };
  const result = frozen({ content: [block], isError: null, structuredContent: null });
  const content = [{ ...text, annotations: {} }];
  assert.equal(withoutNulls("CallToolResult", result, NOVEMBER), { content });
  assert.equal(withoutNulls("CallToolResult", result, MODERN), { content, structuredContent: null });
  const listing = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  assert.equal(withoutNulls("ListToolsRequest", { ...listing, params: null }, NOVEMBER), listing);
  assert.equal(withoutNulls("ListToolsRequest", { ...listing, params: { cursor: null } }, MODERN).params, {});
});

test("withoutNulls treats null entries of string maps as absent", () => {
  const params = frozen(JSON.parse('{"name":"a","arguments":{"a":null,"__proto__":"p","b":"c"}}'));
  assert.is(
    JSON.stringify(withoutNulls("GetPromptRequestParams", params, NOVEMBER).arguments),
    '{"__proto__":"p","b":"c"}',
  );
  const answer = { action: "accept", content: { a: null, b: 1 } };
  assert.equal(withoutNulls("InputResponses", { key: answer }, MODERN).key.content, { b: 1 });
});

test("withoutNulls keeps nulls in users' data and in required or unknown members", () => {
  const kept = {
    CallToolRequestParams: { name: null, other: null, arguments: { title: null }, _meta: { "a/b": null } },
    Tool: { name: "a", inputSchema: { type: "object", $schema: null, properties: { a: { default: null } } } },
    LoggingMessageNotificationParams: { level: "info", data: null },
    CreateMessageRequestParams: { messages: [], maxTokens: 1, metadata: { a: null } },
    JSONRPCErrorResponse: { jsonrpc: "2.0", id: null, error: { code: 1, message: "", data: null } },
  };
  for (const revision of [NOVEMBER, MODERN]) {
    for (const [type, value] of Object.entries(kept)) assert.is(withoutNulls(type, value, revision), value, type);
  }
});

test.run();
