/** What `inspect` makes of the entries of raw servers' lists. */
import { Ajv2020 } from "ajv/dist/2020.js";
import { inspect } from "mcpwright/inspect";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { cleanUp, LEGACY, MODERN, scriptedHttp } from "../client/scripted.js";
import { mcpwright } from "./support.js";

test.after.each(cleanUp);

const input = (properties = {}, more = {}) => ({ type: "object", properties, ...more });
const tool = (name, inputSchema = input(), more = {}) => ({ name, description: "Works", inputSchema, ...more });

/** A legacy server of every revision, with these results. */
async function serving(results, capabilities = { tools: {} }) {
  const lines = Object.entries(results).map(([method, result]) => [
    method,
    (request) => ({ result: typeof result === "function" ? result(request.params) : result }),
  ]);
  const initialize = ({ params: { protocolVersion } }) => ({
    result: { ...LEGACY.initialize.result, protocolVersion, capabilities },
  });
  return scriptedHttp({ initialize, ...Object.fromEntries(lines) });
}

async function inspected(results, capabilities = undefined, options = {}) {
  const { url } = await serving(results, capabilities);
  return inspect(url, { versions: ["2025-11-25"], ...options });
}
const ofTools = (tools, options = {}) => inspected({ "tools/list": { tools } }, undefined, options);
const places = (findings) => findings.map(({ entry, path }) => `${entry} ${path}`.trim());
const found = ({ revisions }) => revisions.flatMap(({ findings }) => findings);

test("the offer is what the server said, untranslated", async () => {
  const capabilities = { tools: {}, tasks: { requests: { tools: { call: {} } } } };
  const tools = [tool("slow", input(), { execution: { taskSupport: "required" }, custom: 1 })];
  for (const revision of ["2025-11-25", "2025-03-26"]) {
    const offer = await inspected({ "tools/list": { tools } }, capabilities, { versions: [revision] });
    assert.equal([offer.ok, offer.revision, offer.capabilities, offer.tools], [true, revision, capabilities, tools]);
  }
});

test("the usual client capabilities are declared", async () => {
  const { url, got } = await serving({ "tools/list": { tools: [] } });
  await inspect(url, { versions: ["2025-11-25"] });
  assert.equal(Object.keys(got("initialize")[0].params.capabilities).sort(), ["elicitation", "roots", "sampling"]);
});

test("every fault of every entry is found by name, over all pages", async () => {
  const pages = {
    first: {
      tools: [
        null,
        tool("twice"),
        tool("Open Ticket"),
        tool("shape", { type: "string" }, { title: 1 }),
        tool("keywords", input({ a: { type: "int", minimum: "1" }, b: { pattern: "(" } }, { required: "a" })),
      ],
      nextCursor: "second",
      _meta: 1,
    },
    second: {
      tools: [
        tool("twice"),
        tool("dangling", input({ a: { $ref: "#/$defs/No" }, b: { $ref: "other.json" } })),
        tool("output", input(), { outputSchema: input({ a: { items: [{}] } }) }),
        tool(
          "sound",
          input({ a: { $ref: "#/$defs/100%" }, b: { $ref: "#it" } }, { $defs: { "100%": { $anchor: "it" } } }),
        ),
      ],
    },
  };
  const inspection = await inspected({ "tools/list": ({ cursor = "first" } = {}) => pages[cursor] });
  assert.equal(places(found(inspection)).sort(), [
    "#1",
    "Open Ticket /name",
    "dangling /inputSchema/properties/a/$ref",
    "dangling /inputSchema/properties/b/$ref",
    "keywords /inputSchema/properties/a/minimum",
    "keywords /inputSchema/properties/a/type",
    "keywords /inputSchema/properties/b/pattern",
    "keywords /inputSchema/required",
    "output /outputSchema/properties/a/items",
    "shape /inputSchema/type",
    "shape /title",
    "twice",
    "undefined /result/_meta",
  ]);
  assert.equal([inspection.ok, inspection.tools.length], [false, 8]);
});

test("a keyword is a finding exactly when ajv's meta-schema refuses it", async () => {
  const keywords = `type enum const minimum exclusiveMaximum multipleOf minLength maxItems uniqueItems required items
    prefixItems contains properties additionalProperties dependentRequired anyOf allOf not if title description format
    examples default deprecated readOnly $comment $defs`.split(/\s+/);
  const values = [
    null,
    true,
    0,
    -1,
    1.5,
    "string",
    [],
    ["string"],
    ["string", "string"],
    [{}],
    {},
    { a: {} },
    { a: 1 },
  ];
  const schemas = keywords.flatMap((keyword) => values.map((value) => ({ [keyword]: value })));
  const tools = schemas.map((schema, at) => tool(`t${at}`, input({ a: schema })));
  const faulty = new Set(found(await ofTools(tools)).map(({ entry }) => entry));
  const ajv = new Ajv2020();
  assert.equal(
    schemas.filter((schema, at) => faulty.has(`t${at}`) === ajv.validateSchema(schema)),
    [],
  );
});

test("a tuple is judged by the dialect of its revision", async () => {
  const versions = ["2025-11-25", "2025-06-18"];
  const { revisions } = await ofTools([tool("pair", input({ a: { items: [{}, {}] } }))], { versions });
  assert.equal(
    revisions.map(({ findings }) => findings.length),
    [1, 0],
  );
});

test("a modern server's x-mcp-header must be valid", async () => {
  const tools = [tool("mirror", input({ a: { type: "object", "x-mcp-header": "A" } }))];
  const { url } = await scriptedHttp({ ...MODERN, "tools/list": { result: { tools } } });
  const inspection = await inspect(url, { versions: ["2026-07-28"] });
  assert.equal(inspection.tools, tools);
  assert.match(found(inspection).find(({ entry }) => entry === "mirror").message, "x-mcp-header");
});

test("prompts, resources and templates have their own rules", async () => {
  const results = {
    "prompts/list": { prompts: [{ name: "a b", arguments: [{ name: "x" }, { name: "x" }] }, { name: "" }] },
    "resources/list": { resources: ["a:1", "a:1", "notes.txt"].map((uri) => ({ uri, name: "n" })) },
    "resources/templates/list": { resourceTemplates: [{ uriTemplate: "a://{id", name: "n" }] },
  };
  assert.equal(places(found(await inspected(results, { prompts: {}, resources: {} }))).sort(), [
    "/name",
    "a b /arguments/1/name",
    "a://{id /uriTemplate",
    "a:1",
    "notes.txt /uri",
  ]);
});

test("a feature that is served but not declared is a finding, unless it is empty", async () => {
  const results = {
    "tools/list": { tools: [tool("hidden")] },
    "resources/list": { resources: [] },
    "prompts/list": { prompts: [{ name: "p", arguments: [{ name: "x" }] }] },
    "completion/complete": { completion: { values: ["1"] } },
  };
  const methodsIn = async (revision) =>
    found(await inspected(results, { prompts: {} }, { versions: [revision] })).map(({ message }) =>
      message.split(" ").at(-1),
    );
  assert.equal((await methodsIn("2025-11-25")).sort(), ["completion/complete", "tools/list"]);
  assert.equal(await methodsIn("2024-11-05"), ["tools/list"]);

  const logging = (_, { send }) => {
    send({ method: "notifications/message", params: { level: "info", data: "listing" } });
    return { result: { tools: [] } };
  };
  const { url } = await scriptedHttp({
    ...LEGACY,
    "resources/list": { result: { resources: [] } },
    "tools/list": logging,
  });
  assert.match(found(await inspect(url, { versions: ["2025-11-25"] }))[0].message, 'must declare "logging"');
});

test("a list that does not end is a finding", async () => {
  const stuck = await inspected({ "tools/list": { tools: [tool("a")], nextCursor: "" } });
  assert.equal([stuck.tools.length, found(stuck).length], [1, 1]);
  assert.match(found(stuck)[0].message, "same page again");
  const circle = (params) =>
    params?.cursor ? { tools: [tool("b")], nextCursor: "" } : { tools: [tool("a")], nextCursor: "2" };
  const circular = await inspected({ "tools/list": circle });
  assert.equal([circular.tools.length, found(circular).length], [2, 1]);
  const endless = ({ cursor = "" } = {}) => ({ tools: [], nextCursor: `${cursor}x` });
  const cut = await inspected({ "tools/list": endless }, undefined, { limits: { pages: 5 } });
  assert.match(found(cut)[0].message, "too many pages");
});

test("what hosts refuse is a warning, which fails nothing", async () => {
  const draft07 = { $schema: "http://json-schema.org/draft-07/schema#" };
  const { ok, warnings } = await ofTools([
    tool("a.b"),
    tool("union", input({}, { oneOf: [{ required: ["a"] }] })),
    tool("bare", { type: "object" }),
    tool("key", input({ "filter[id]": {} })),
    tool("array", input({ a: { anyOf: [{ type: "array" }] } })),
    tool("tuple", input({ a: { type: "array", items: [{}] } }, draft07)),
    tool("named", input({}, { $schema: "https://json-schema.org/draft/2020-12/schema" })),
    tool("draft4", input({ a: { exclusiveMinimum: true } }, { $schema: "http://json-schema.org/draft-04/schema#" })),
    tool("old", input({}, draft07), { outputSchema: input({}, draft07) }),
    tool("closed", input(), { outputSchema: input({ a: { prefixItems: [{}], items: false } }) }),
    tool("mute", input(), { description: " " }),
  ]);
  assert.ok(ok);
  assert.equal(places(warnings), [
    "a.b /name",
    "union /inputSchema/oneOf",
    "bare /inputSchema",
    "key /inputSchema/properties/filter[id]",
    "array /inputSchema/properties/a/anyOf/0",
    "tuple /inputSchema/properties/a",
    "named /inputSchema/$schema",
    "draft4 /inputSchema/$schema",
    "old /outputSchema/$schema",
    "closed /outputSchema/properties/a",
    "mute /description",
  ]);
});

test("our own server lists unions and tuples in a form that gets no warning", async () => {
  const union = z.union([z.object({ at: z.tuple([z.number(), z.string()]) }), z.object({ name: z.string() })]);
  const server = new Server({ name: "s", version: "1" }).tool("t", { description: "Works", input: union }, () => "");
  const { ok, warnings } = await inspect(server).finally(() => server.close());
  assert.equal([ok, warnings], [true, []]);
});

test("the command prints entries of any shape, and each finding once for all revisions", async () => {
  const odd = { toString: 1 };
  const results = {
    "tools/list": { tools: [{ name: "odd", description: odd }, tool("bad name")] },
    "prompts/list": {
      prompts: [
        { name: "p", arguments: [null, { name: odd }] },
        { name: "q", arguments: 1 },
      ],
    },
  };
  const { url } = await serving(results, { tools: {}, prompts: {} });
  const { code, stdout, stderr } = await mcpwright(["inspect", url]);
  assert.equal([code, stderr], [1, ""]);
  assert.equal(stdout.match(/Tool "bad name".*/g), [
    'Tool "bad name" /name must be 1 to 128 of A-Z, a-z, 0-9, _, - and .',
  ]);
  assert.match(stdout, 'Tool "odd" /inputSchema is required');
});

test("--tool shows one tool's arguments, and only its own findings", async () => {
  const node = input({ label: { enum: ["a", 1] }, kids: { type: "array", items: { $ref: "#/$defs/node" } } });
  const properties = {
    limit: { anyOf: [{ type: "integer", minimum: 1 }, { type: "null" }], default: 5, description: "How many\nat most" },
    tree: { $ref: "#/$defs/node" },
  };
  const tools = [tool("search", input(properties, { required: ["tree"], $defs: { node } })), tool("bad name")];
  const { url } = await serving({ "tools/list": { tools } });
  assert.equal(await mcpwright(["inspect", url, "--tool", "search"]), {
    code: 0,
    stderr: "",
    stdout: `search
  Works

Arguments
  limit: integer or null, default 5, minimum 1
    How many
    at most
  tree: object, required
      label: "a" or 1
      kids: array of object
          (members as above)
`,
  });
  const faulty = await mcpwright(["inspect", url, "-t", "bad name", "--json"]);
  assert.equal([faulty.code, JSON.parse(faulty.stdout).tool], [1, tools[1]]);
  assert.match((await mcpwright(["inspect", url, "-t", "serach"])).stderr, 'Did you mean "search"?');
});

test.run();
