import { translate } from "mcpwright/translate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  assertRefuses,
  assertTranslates,
  JUNE,
  LEGACY,
  MARCH,
  MODERN,
  NOVEMBER,
  V2024,
} from "../support/translation.js";

const text = (text) => ({ type: "text", text });
const audio = { type: "audio", data: "aGk=", mimeType: "audio/wav" };
const link = { type: "resource_link", uri: "file:///a.txt", name: "a.txt", size: 2 };
const complete = (result) => ({ resultType: "complete", ...result });
const io = (name) => `io.modelcontextprotocol/${name}`;
const requestMeta = { [io("protocolVersion")]: MODERN, [io("clientCapabilities")]: {} };
const request = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });

test("audio becomes an embedded blob, and a link becomes text, only where they are missing", () => {
  const annotations = { priority: 1, lastModified: "2025-01-01T00:00:00Z" };
  const result = complete({ content: [text("hi"), { ...audio, annotations }, link] });
  const resource = { uri: "urn:mcpwright:audio:content:1", mimeType: "audio/wav", blob: "aGk=" };
  const [linkText, kept] = [text("a.txt: file:///a.txt"), { annotations: { priority: 1 } }];
  const lost = ["/content/1/annotations/lastModified", "/content/2"];
  const oldest = [text("hi"), { type: "resource", resource, ...kept }, linkText];
  assertTranslates("CallToolResult", result, MODERN, V2024, { content: oldest }, ["/content/1", ...lost]);
  assertTranslates(
    "CallToolResult",
    result,
    MODERN,
    MARCH,
    { content: [text("hi"), { ...audio, ...kept }, linkText] },
    lost,
  );
  assertTranslates("CallToolResult", result, MODERN, JUNE, { content: result.content });
});

test("a loss says what the target lacks and what was done", () => {
  assert.equal(translate("Implementation", { name: "a", version: "1", title: "A" }, { from: JUNE, to: MARCH }).losses, [
    { path: "/title", reason: "2025-03-26 has no title; dropped" },
  ]);
});

test("types that a revision has inline or under another name translate both ways", () => {
  assertTranslates("ContentBlock", link, MODERN, V2024, text("a.txt: file:///a.txt"), [""]);
  assertTranslates("ContentBlock", text("a"), V2024, MARCH, text("a"));
  assertTranslates("CallToolRequestParams", { name: "a" }, V2024, MODERN, { name: "a", _meta: requestMeta });
  assertRefuses("SamplingMessageContentBlock", audio, MODERN, V2024, "", /AudioContent/);
  const reference = { type: "ref/resource", uri: "note://{id}" };
  for (const name of ["ResourceReference", "ResourceTemplateReference"]) {
    assertTranslates(name, reference, V2024, MODERN, reference);
    assertTranslates(name, reference, MODERN, V2024, reference);
  }
});

test("a type that one end lacks, an unknown name and an invalid result are refused", () => {
  assertRefuses("AudioContent", audio, MODERN, V2024, "", /2024-11-05 has no AudioContent, which exists in 2025-03-26/);
  assertRefuses(
    "Tool",
    { name: 7, inputSchema: { type: "object" } },
    MODERN,
    JUNE,
    "/name",
    /no valid Tool in 2025-06-18/,
  );
  assertRefuses("ContentBlock", { type: "text" }, MARCH, V2024, "/text", /no valid ContentBlock/);
  assert.throws(() => translate("constructor", {}, { from: JUNE, to: JUNE }), /No revision has a type named/);
  assert.throws(() => translate("Tool", {}, { from: JUNE, to: "2020-01-01" }), /Unknown revision 2020-01-01/);
});

test("dropped structured content leaves exactly one JSON text block", () => {
  const structuredContent = { a: 1, b: [2] };
  const json = text('{"a":1,"b":[2]}');
  const pretty = text('{\n  "b": [2],\n  "a": 1\n}');
  const cases = [
    [[], [json]],
    [[json], [json]],
    [[pretty], [pretty]],
    [
      [text("{not json"), text('{"a":2}')],
      [text("{not json"), text('{"a":2}'), json],
    ],
  ];
  for (const [content, after] of cases) {
    const result = complete({ content, structuredContent });
    assertTranslates("CallToolResult", result, MODERN, MARCH, { content: after }, ["/structuredContent"]);
    assertTranslates("CallToolResult", result, MODERN, JUNE, { content, structuredContent });
  }
});

test("output that is no object travels as text to every legacy revision", () => {
  for (const to of LEGACY) {
    for (const structuredContent of [null, 0, false, "", [1]]) {
      const after = { content: [text(JSON.stringify(structuredContent))] };
      assertTranslates("CallToolResult", complete({ content: [], structuredContent }), MODERN, to, after, [
        "/structuredContent",
      ]);
    }
  }
  const block = { type: "tool_result", toolUseId: "1", content: [] };
  const after = { ...block, content: [text("5")] };
  assertTranslates("ToolResultContent", { ...block, structuredContent: 5 }, MODERN, NOVEMBER, after, [
    "/structuredContent",
  ]);
});

test("results gain and shed their modern members", () => {
  const modern = complete({ tools: [], ttlMs: 0, cacheScope: "private" });
  assertTranslates("ListToolsResult", { tools: [] }, V2024, MODERN, modern);
  assertTranslates("ListToolsResult", modern, MODERN, V2024, { tools: [] });
  const cached = { ...modern, ttlMs: 5, cacheScope: "public" };
  assertTranslates("ListToolsResult", cached, MODERN, NOVEMBER, { tools: [] }, ["/cacheScope", "/ttlMs"]);
  assertTranslates("EmptyResult", {}, JUNE, MODERN, complete({}));
  const asking = { resultType: "input_required", requestState: "s" };
  assertRefuses("Result", asking, MODERN, NOVEMBER, "/resultType", /"input_required", which 2026-07-28 has/);
  assertRefuses("ServerResult", asking, MODERN, NOVEMBER, "", /InputRequiredResult/);
});

test("modern _meta keys go, other keys stay, and an emptied _meta is removed", () => {
  const serverInfo = { [io("serverInfo")]: { name: "a", version: "1" } };
  const lost = ["/_meta/io.modelcontextprotocol~1serverInfo"];
  const own = { "com.example/a": { title: null, ...serverInfo }, [io("related-task")]: { taskId: "1" } };
  assertTranslates("Result", complete({ _meta: serverInfo }), MODERN, V2024, {}, lost);
  assertTranslates("Result", complete({ _meta: { ...serverInfo, ...own } }), MODERN, V2024, { _meta: own }, lost);
  const changed = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
  const tagged = { ...changed, params: { _meta: { [io("subscriptionId")]: 0 } } };
  assertTranslates("ToolListChangedNotification", tagged, MODERN, JUNE, { ...changed, params: {} }, [
    "/params/_meta/io.modelcontextprotocol~1subscriptionId",
  ]);
});

test("requests keep their envelope and progress token, and gain the required _meta", () => {
  const legacy = request("tools/call", { name: "a", _meta: { progressToken: 0 } });
  const modern = request("tools/call", { name: "a", _meta: { progressToken: 0, ...requestMeta } });
  for (const revision of LEGACY) {
    for (const type of ["CallToolRequest", "ClientRequest", "JSONRPCRequest", "JSONRPCMessage"]) {
      assertTranslates(type, legacy, revision, MODERN, modern);
      assertTranslates(type, modern, MODERN, revision, legacy);
    }
  }
  const listing = request("tools/list", { _meta: requestMeta });
  assertTranslates("ListToolsRequest", { id: 1, method: "tools/list" }, V2024, MODERN, listing);
  assertRefuses("ListToolsRequest", { method: "tools/list" }, V2024, NOVEMBER, "/id", /no valid ListToolsRequest/);
});

test("messages that the target cannot act on are refused", () => {
  const retry = { name: "a", requestState: "s", _meta: requestMeta };
  assertRefuses("CallToolRequestParams", retry, MODERN, V2024, "/requestState", /requestState, which 2026-07-28 has/);
  assertRefuses("ClientRequest", request("ping", {}), JUNE, MODERN, "", /PingRequest, which 2025-06-18 has/);
  assertRefuses("JSONRPCMessage", [request("ping", {})], MARCH, JUNE, "", /a list/);
  for (const to of [JUNE, MODERN])
    assertRefuses("CancelledNotificationParams", {}, NOVEMBER, to, "/requestId", /requestId/);
});

test("a request for input has an envelope only in legacy revisions", () => {
  const sent = request("roots/list", {});
  assertTranslates("ListRootsRequest", sent, JUNE, MODERN, { method: "roots/list", params: {} }, ["/id"]);
  assertTranslates("ListRootsRequest", { id: 1, method: "roots/list", params: {} }, MODERN, NOVEMBER, sent);
  assertTranslates("ListRootsRequest", { method: "roots/list" }, MODERN, JUNE, { method: "roots/list" });
});

test("sampling unwraps a single block, and refuses what older revisions cannot say", () => {
  const message = (content) => ({ role: "user", content });
  const single = message([{ ...text("a"), _meta: {} }]);
  assertTranslates("SamplingMessage", single, MODERN, MARCH, message(text("a")), ["/content/0/_meta"]);
  assertRefuses("SamplingMessage", message([text("a"), text("b")]), MODERN, JUNE, "/content", /2 content blocks/);
  assertRefuses("SamplingMessage", message([]), MODERN, JUNE, "/content", /0 content blocks/);
  assertRefuses(
    "CreateMessageResult",
    { ...message([audio]), model: "m" },
    MODERN,
    V2024,
    "/content/0",
    /AudioContent/,
  );
  const use = { type: "tool_use", id: "1", name: "a", input: {} };
  assertRefuses("SamplingMessage", message(use), NOVEMBER, JUNE, "/content", /ToolUseContent, which 2025-11-25 has/);
  const params = { messages: [], maxTokens: 1 };
  assertRefuses("CreateMessageRequestParams", { ...params, tools: [] }, MODERN, JUNE, "/tools", /tools/);
  assertRefuses("CreateMessageRequestParams", { ...params, toolChoice: {} }, MODERN, JUNE, "/toolChoice", /toolChoice/);
  assertTranslates("CreateMessageRequestParams", params, V2024, MODERN, params);
});

const form = (field) => ({ message: "?", requestedSchema: { type: "object", properties: { "a/b": field } } });
const FIELD = "/requestedSchema/properties/a~1b";

test("titled choices take the form of each revision", () => {
  const titled = { type: "string", oneOf: [{ const: "r", title: "Red" }] };
  const named = { type: "string", enum: ["r"], enumNames: ["Red"] };
  const modern = { ...form({ ...titled, default: "r" }), mode: "form" };
  assertTranslates("ElicitRequestParams", modern, MODERN, JUNE, form(named), ["/mode", `${FIELD}/default`]);
  assertTranslates("ElicitRequestParams", form(named), JUNE, MODERN, form(titled));
  const uneven = form({ ...named, enumNames: [] });
  assertTranslates("ElicitRequestParams", uneven, JUNE, MODERN, uneven);
});

test("elicitation is refused where its form does not exist", () => {
  const multiple = form({ type: "array", items: { type: "string", enum: ["r"] } });
  assertRefuses("ElicitRequestParams", multiple, MODERN, JUNE, FIELD, /MultiSelect/);
  assertRefuses(
    "ElicitResult",
    { action: "accept", content: { a: ["r"] } },
    MODERN,
    JUNE,
    "/content/a",
    /multi-select/,
  );
  const asking = { method: "elicitation/create", params: form({ type: "boolean" }) };
  assertRefuses("ElicitRequest", asking, MODERN, MARCH, "", /exists in 2025-06-18/);
});

test("URL elicitation has a fresh id in 2025-11-25 only", () => {
  const params = { mode: "url", message: "?", url: "https://example.com/" };
  const [first, second] = [1, 2].map(
    () => translate("ElicitRequestParams", params, { from: MODERN, to: NOVEMBER }).value,
  );
  assert.is.not(first.elicitationId, second.elicitationId);
  assertTranslates("ElicitRequestParams", first, NOVEMBER, MODERN, params, ["/elicitationId"]);
  assertRefuses("ElicitRequestParams", params, MODERN, JUNE, "", /ElicitRequestURLParams/);
});

test("capabilities keep extensions, and never promise more than they did", () => {
  const extensions = { "com.example/a": { title: 1 } };
  assertTranslates("ServerCapabilities", { extensions, completions: {} }, MODERN, V2024, { extensions }, [
    "/completions",
  ]);
  assertTranslates("ClientCapabilities", { extensions, tasks: {} }, NOVEMBER, MODERN, { extensions }, ["/tasks"]);
  assertTranslates("ClientCapabilities", { elicitation: { url: {} } }, MODERN, JUNE, {}, ["/elicitation"]);
  assertTranslates("ClientCapabilities", { elicitation: { form: {}, url: {} } }, MODERN, JUNE, { elicitation: {} }, [
    "/elicitation/form",
    "/elicitation/url",
  ]);
});

test("more than 100 completions are cut short", () => {
  const values = Array.from({ length: 101 }, (_, index) => `${index}`);
  const after = complete({ completion: { values: values.slice(0, 100), hasMore: true } });
  assertTranslates("CompleteResult", { completion: { values } }, JUNE, MODERN, after, ["/completion/values"]);
});

test("users' data and unknown members are untouched, also under the key __proto__", () => {
  const params = '{"name":"a","arguments":{"task":1,"title":null},"__proto__":{"x":1},"custom":{"icons":[]}}';
  const up = translate("CallToolRequestParams", JSON.parse(params), { from: V2024, to: MODERN }).value;
  const down = translate("CallToolRequestParams", up, { from: MODERN, to: V2024 }).value;
  assert.is(JSON.stringify(down), params);
  assert.is(up.x, undefined);

  const fields = (field) => `{"message":"","requestedSchema":{"type":"object","properties":{"__proto__":${field}}}}`;
  const { value } = translate("ElicitRequestParams", JSON.parse(fields('{"type":"number","default":1}')), {
    from: MODERN,
    to: JUNE,
  });
  assert.is(JSON.stringify(value), fields('{"type":"number"}'));
});

test.run();
