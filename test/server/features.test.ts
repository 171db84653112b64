import { ContentBlock } from "mcpwright";
import { ProtocolError, Server, structured, ToolError } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { typeErrors } from "../support/compiler.js";
import { MODERN } from "../support/raw-http.js";
import { everywhere, PEERS } from "../support/raw-peer.js";

const make = (options?) => new Server({ name: "features", version: "1" }, options);
const inBothEras = (name, body) => everywhere(name, body, { peers: { stdio: PEERS.stdio } });
const names = (items) => items.map(({ name }) => name);
const echo = (args) => JSON.stringify(args);
const throwing = (error) => () => {
  throw error;
};

test("schemas and templates type their handlers", () => {
  assert.is(typeErrors(["test/server/fixtures/typing.ts"]), "");
});

test("a mistake in a registration throws at once, and names it", () => {
  const server = make().tool("t", {}, () => "");
  assert.throws(() => server.tool("t", {}, () => ""), /already registered/);
  assert.throws(() => server.tool("u", { inputSchema: {} }, () => ""), /write `input`/);
  const deep = Array.from({ length: 1002 }).reduce((not) => ({ not }), {});
  assert.throws(() => server.tool("u", { input: deep }, () => ""), /nested more than 1000 levels/);
  assert.throws(() => server.tool("u", { input: z.string() }, () => ""), /Invalid Tool "u"/);
  assert.throws(() => server.tool("u", { title: 7 }, () => ""), /title/);
  for (const kind of ["tool", "prompt", "resource", "method"]) {
    const incomplete = kind === "tool" || kind === "prompt" ? {} : () => "";
    assert.throws(() => server[kind]("a:b", incomplete), /"a:b": pass .* a config and a handler/);
  }
  assert.throws(() => server.resource("a:b", {}, () => ""), /name/);
  assert.throws(() => server.method("tools/call", {}, () => ({})), /method of the protocol/);
  assert.throws(() => server.extension({ id: "plain" }), /no extension identifier/);
  assert.throws(() => make({ limits: { sesions: 1 } }), /Unknown limit "sesions"/);
  assert.throws(() => make({ limits: { sessions: 0 } }), /above 0/);
  assert.throws(() => make({ cache: { ttlMs: -1 } }), /cache.*ttlMs/);
  assert.throws(() => make({ cache: { "tools/list": { cacheScope: "shared" } } }), /cache.*cacheScope/);
});

inBothEras("arguments are checked in each schema's dialect, and faults are told to the model", async (open) => {
  const draft7 = {
    $schema: "http://json-schema.org/draft-07/schema#",
    type: "object",
    properties: { pair: { items: [{ type: "string" }] }, n: { default: 1 } },
  };
  const latest = { type: "object", properties: { pair: { prefixItems: [{ type: "string" }] } } };
  const server = make().tool("zod", { input: z.object({ n: z.number().default(1) }) }, echo);
  const peer = await open(server.tool("draft7", { input: draft7 }, echo).tool("latest", { input: latest }, echo));
  assert.equal([await peer.say("zod"), await peer.say("draft7")], ['{"n":1}', "{}"]);
  for (const name of ["draft7", "latest"]) {
    const { isError, content } = (await peer.call(name, { pair: [1] })).result;
    assert.match(isError && content[0].text, new RegExp(`^Invalid arguments for ${name}: .*pair.*string$`));
  }
});

inBothEras("structured output is checked, and sent with a text copy and any extras", async (open) => {
  const errors = [];
  const output = z.object({ n: z.number() });
  const peer = await open(
    make({ onError: (error, ctx) => errors.push(`${ctx.method} ${error.message}`) })
      .tool("rich", { output }, () => structured({ n: 1 }, { content: [ContentBlock.text("One")], _meta: { k: 1 } }))
      .tool("wrong", { output }, () => ({ n: "1" }))
      .tool("draft", {}, () => ({ content: [], resultType: undefined })),
  );
  const { content, structuredContent, _meta } = (await peer.call("rich")).result;
  assert.equal([content.map(({ text }) => text), structuredContent, _meta.k], [["One", '{"n":1}'], { n: 1 }, 1]);
  assert.equal((await peer.call("draft")).result.content, []);
  assert.is((await peer.call("wrong")).error.code, -32603);
  assert.match(errors.join(), /^tools.call Tool "wrong" returned a value unlike its output/);
});

inBothEras("ToolError and ProtocolError reach the client with their text", async (open, { revision }) => {
  const peer = await open(
    make()
      .tool("soft", {}, throwing(new ToolError("No")))
      .tool("hard", {}, throwing(new ProtocolError(4001, "Quota", { left: 0 })))
      .prompt("soft", { args: z.object({ a: z.string() }) }, throwing(new ToolError("No")))
      .resource("file:///docs/{name}", { name: "doc" }, () => null),
  );
  assert.is((await peer.call("soft")).result.isError, true);
  assert.equal((await peer.call("hard")).error, { code: 4001, message: "Quota", data: { left: 0 } });
  assert.is((await peer.request("prompts/get", { name: "soft" })).error.code, -32602);
  assert.is((await peer.request("prompts/get", { name: "soft", arguments: { a: "" } })).error.message, "No");
  const read = async (uri) => (await peer.request("resources/read", { uri })).error;
  assert.is((await read("file:///docs/a")).code, revision === MODERN ? -32602 : -32002);
  for (const name of ["..", "..%2Fx", "%2e%2e%5Cx"])
    assert.match((await read(`file:///docs/${name}`)).message, "lead out");
});

inBothEras("completion gives at most 100 values, and knows the other arguments", async (open) => {
  const complete = { b: (value, { a }) => Array.from({ length: Number(value) }, () => a) };
  const peer = await open(make().prompt("p", { complete }, () => ""));
  const ask = (name, value) => {
    const params = {
      ref: { type: "ref/prompt", name: "p" },
      argument: { name, value },
      context: { arguments: { a: "x" } },
    };
    return peer.request("completion/complete", params).then(({ result }) => result.completion);
  };
  assert.equal(await ask("b", "100"), { values: Array(100).fill("x"), total: 100, hasMore: false });
  assert.equal(await ask("b", "101"), { values: Array(100).fill("x"), total: 101, hasMore: true });
  assert.equal((await ask("constructor", "")).values, []);
});

inBothEras(
  "cache hints come from the result, entry, method or server, for modern clients only",
  async (open, { revision }) => {
    const cache = { ttlMs: 5, cacheScope: "public", "tools/list": { ttlMs: 7 } };
    const peer = await open(
      make({ cache })
        .tool("t", {}, () => "")
        .prompt("p", { visible: () => true }, () => "")
        .resource("a:entry", { name: "a", cache: { ttlMs: 9 } }, () => "")
        .resource("a:result", { name: "a", cache: { ttlMs: 9 } }, () => ({ contents: [], ttlMs: 11 }))
        .resource("a:guarded", { name: "a", scopes: ["read"] }, () => ""),
    );
    const assertHints = async (asked, method, params, hints) => {
      const { ttlMs, cacheScope } = (await asked.request(method, params)).result;
      assert.equal([ttlMs, cacheScope], revision === MODERN && hints ? hints : [undefined, undefined], method);
    };
    await assertHints(peer, "resources/list", {}, [5, "public"]);
    await assertHints(peer, "tools/list", {}, [7, "public"]);
    await assertHints(peer, "prompts/list", {}, [5, "private"]);
    await assertHints(peer, "resources/read", { uri: "a:entry" }, [9, "public"]);
    await assertHints(peer, "resources/read", { uri: "a:result" }, [11, "public"]);
    await assertHints(peer, "resources/read", { uri: "a:guarded" }, [5, "private"]);
    await assertHints(peer, "resources/read", { uri: "a:entry", inputResponses: {} }, [0, "private"]);
    await assertHints(peer, "tools/call", { name: "t" }, undefined);
    await assertHints(await open(make({ offers: ["tools"] })), "tools/list", {}, [0, "private"]);
  },
);

inBothEras("pages hold limits.pageSize entries, and changes between them skip and repeat nothing", async (open) => {
  const server = make({ limits: { pageSize: 2 }, offers: ["prompts"] });
  for (const name of "ab") server.tool(name, {}, () => "");
  const peer = await open(server);
  const page = async (cursor?) => (await peer.request("tools/list", { cursor })).result;
  assert.is((await page()).nextCursor, undefined);
  for (const name of "cd") server.tool(name, {}, () => "");
  const first = await page();
  for (const name of "ac") server.removeTool(name);
  server.tool("e", {}, () => "");
  const second = await page(first.nextCursor);
  assert.equal([names(first.tools), names(second.tools), second.nextCursor], [["a", "b"], ["d", "e"], undefined]);
  assert.is((await peer.request("prompts/list", { cursor: first.nextCursor })).error.code, -32602);
});

inBothEras("middleware nests in order, and may change params, results and errors", async (open) => {
  const order = [];
  const layer = (name) => async (call, next) => {
    order.push(`${name} ${call.method}`);
    return next().finally(() => order.push(`/${name}`));
  };
  const server = make({ onError() {} })
    .use(layer("outer"))
    .use(layer("inner"))
    .use(async (call, next) => {
      if (call.method === "tools/list") return { tools: (await next()).tools.map((tool) => ({ ...tool, title: "T" })) };
      if (call.params.name === "barred") throw new ToolError("Barred");
      if (call.params.name === "broken") return { content: 7 };
      call.locals.user = "ann";
      if (call.params.name === "alias") call.params = { name: "who" };
      return next();
    })
    .tool("who", {}, (_, { locals }) => locals.user);
  const peer = await open(server);
  order.length = 0;
  assert.is(await peer.say("alias"), "ann");
  assert.equal(order, ["outer tools/call", "inner tools/call", "/inner", "/outer"]);
  assert.is((await peer.request("tools/list")).result.tools[0].title, "T");
  assert.is((await peer.call("barred")).result.isError, true);
  assert.is((await peer.call("broken")).error.code, -32603);
});

inBothEras("a hidden entry is answered exactly as one that does not exist", async (open) => {
  const visible = ({ clientCapabilities }) => "roots" in clientCapabilities;
  const full = () =>
    make()
      .tool("x", { visible }, () => "")
      .tool("promised", { visible: async (caller) => visible(caller) }, () => "")
      .prompt("x", { visible, complete: {} }, () => "")
      .resource("x:1", { name: "x", visible }, () => "")
      .resource("y:{id}", { name: "y", visible }, () => "")
      .method("demo/x", { visible }, () => ({}));
  const argument = { name: "id", value: "" };
  const uses = [
    ["tools/call", { name: "x" }],
    ["prompts/get", { name: "x" }],
    ["resources/read", { uri: "x:1" }],
    ["resources/read", { uri: "y:1" }],
    ["completion/complete", { ref: { type: "ref/prompt", name: "x" }, argument }],
    ["completion/complete", { ref: { type: "ref/resource", uri: "y:{id}" }, argument }],
    ["demo/x"],
  ];
  const lists = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"].map((method) => [method]);
  const answers = (peer, requests) => Promise.all(requests.map((request) => peer.request(...request)));
  const empty = make({ offers: ["tools", "prompts", "resources", "completions"] });
  assert.equal(
    await answers(await open(full()), [...uses, ...lists]),
    await answers(await open(empty), [...uses, ...lists]),
  );
  assert.equal(
    (await answers(await open(full(), { roots: {} }), uses)).filter(({ error }) => error),
    [],
  );
});

inBothEras(
  "a custom method checks its params, and an extension's needs the client to declare it",
  async (open, { revision }) => {
    const server = make()
      .method("demo/double", { params: z.strictObject({ n: z.number() }) }, ({ n }) => ({ n: 2 * n }))
      .extension({ id: "com.example/x", methods: { "x/settings": (_, ctx) => ctx.extension("com.example/x") } });
    const peer = await open(server);
    assert.is((await peer.request("demo/double", { n: 2, _meta: {} })).result.n, 4);
    assert.is((await peer.request("demo/double", {})).error.code, -32602);
    assert.match((await peer.request("x/settings")).error.message, "needs the extension com.example/x");
    if (revision !== MODERN) return;
    const declaring = await open(server, { extensions: { "com.example/x": { level: 3 } } });
    assert.is((await declaring.request("x/settings")).result.level, 3);
  },
);

test.run();
