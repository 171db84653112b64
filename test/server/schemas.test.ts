/** Users' schemas, from registration to the handler. */
import { Ajv2020 } from "ajv/dist/2020.js";
import { type } from "arktype";
import { connect } from "mcpwright/client";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as v from "valibot";
import * as z from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod-3";
import { z as z34 } from "zod-3/v4";
import { z as z40 } from "zod-4.0";

const newServer = (options) => new Server({ name: "s", version: "1" }, options);
const clients = [];
test.after.each(() => Promise.all(clients.splice(0).map((client) => client.close())));

async function open(server, options) {
  clients.push(await connect(server, options));
  return clients.at(-1);
}

/** A tool's listed schema, and a function that gives what its handler got, or else the error's text. */
async function toolWith(input, options) {
  let got: unknown;
  const server = newServer(options).tool("t", { input }, (args) => {
    got = args;
    return "done";
  });
  const client = await open(server);
  async function call(args) {
    const { isError, content } = await client.callTool("t", args);
    return isError ? content[0].text : got;
  }
  return { listed: (await client.listTools())[0].inputSchema, call };
}

const isEven = (n) => n % 2 === 0;
const inZod = (zod) => ({
  n: zod.number().refine(isEven, "must be even").describe("A count"),
  unit: zod.string().default("kg"),
  note: zod.string().optional(),
  at: zod.date().optional(),
});
const inMini = {
  n: mini.number().check(mini.refine(isEven, "must be even"), mini.describe("A count")),
  unit: mini._default(mini.string(), "kg"),
  note: mini.optional(mini.string()),
  at: mini.optional(mini.date()),
};
const inValibot = {
  n: v.pipe(v.number(), v.check(isEven, "must be even"), v.description("A count")),
  unit: v.optional(v.pipe(v.string(), v.trim()), "kg"),
  note: v.optional(v.string()),
  at: v.optional(v.date()),
};
const libraries = [
  ...Object.entries({ "zod 4": z, "zod 4.0": z40, "zod 3": z3, "zod 3's v4": z34 }).map(([name, zod]) => [
    name,
    zod,
    inZod(zod),
  ]),
  ["zod/mini", mini, inMini],
  ["valibot", v, inValibot],
];
const kinds = libraries.flatMap(([name, library, shape]) => [
  [name, library.object(shape)],
  [`a shape of ${name}`, shape],
]);
const TIME = "2026-01-31T09:30:00.000Z";

for (const [name, schema] of kinds) {
  test(`${name} is listed, and applies its defaults, refinements and dates`, async () => {
    const { listed, call } = await toolWith(schema);
    const { additionalProperties: _, ...rest } = listed;
    assert.equal(rest, {
      type: "object",
      properties: {
        n: { type: "number", description: "A count" },
        unit: { type: "string", default: "kg" },
        note: { type: "string" },
        at: { type: "string", format: "date-time" },
      },
      required: ["n"],
    });
    assert.equal(await call({ n: 2, other: 1 }), { n: 2, unit: "kg" });
    assert.equal(await call({ n: "2", note: null, at: TIME }), { n: 2, unit: "kg", at: new Date(TIME) });
    assert.is(await call({ n: 1 }), "Invalid arguments for t: n: must be even");
    assert.match(await call({}), /: n: /);
    for (const at of ["2026-02-30T00:00:00Z", "2026-01-31T09:30:00", "1"]) {
      assert.match(await call({ n: 2, at }), "at: must be a date-time such as");
    }
  });

  test(`${name} serves as output, args, params and a form`, async () => {
    const server = newServer()
      .tool("out", { output: schema }, () => ({ n: 2, at: new Date(TIME) }))
      .prompt("p", { args: schema }, (args) => JSON.stringify(args))
      .method("my/method", { params: schema }, (params) => params)
      .tool("ask", {}, async (_, ctx) => JSON.stringify((await ctx.elicit("k", { message: "?", schema })).content));
    const client = await open(server, { onElicit: () => ({ action: "accept", content: { n: 4 } }) });
    assert.not((await client.listTools())[0].outputSchema.$schema);
    assert.equal((await client.callTool("out")).structuredContent, { n: 2, unit: "kg", at: TIME });
    assert.is((await client.getPrompt("p", { n: "2" })).messages[0].content.text, '{"n":2,"unit":"kg"}');
    assert.is((await client.request("my/method", { n: 2 })).unit, "kg");
    assert.is((await client.callTool("ask")).content[0].text, '{"n":4,"unit":"kg"}');
  });
}

test("an empty shape lists no properties and takes any arguments", async () => {
  const { listed, call } = await toolWith({});
  assert.equal([listed, await call({ a: 1 })], [{ type: "object", properties: {} }, { a: 1 }]);
});

test("recursive members of a shape keep their own references", async () => {
  const tree = (zod, leaf) => {
    const node = zod.object({ leaf, pair: zod.tuple([leaf, zod.lazy(() => node)]).optional() });
    return node;
  };
  const { listed, call } = await toolWith({ a: tree(z, z.number()), "b/c": tree(z3, z3.string()) });
  const isListed = new Ajv2020({ strict: false }).compile(listed);
  const args = (a, b) => ({ a: { leaf: 1, pair: [1, { leaf: a }] }, "b/c": { leaf: "", pair: ["", { leaf: b }] } });
  assert.equal(
    [args(1, "x"), args("x", "x"), args(1, 1)].map((each) => isListed(each)),
    [true, false, false],
  );
  assert.equal(await call(args("1", "1")), args(1, "1"));
});

test("zod 3 runs an async refinement once, and writes out a schema that is used twice", async () => {
  let runs = 0;
  const name = z3.string().refine(async (text) => ++runs && text === "good");
  const { listed, call } = await toolWith(z3.object({ a: name, b: name }));
  assert.equal(listed.properties, { a: { type: "string" }, b: { type: "string" } });
  runs = 0;
  assert.equal([await call({ a: "good", b: "good" }), runs], [{ a: "good", b: "good" }, 2]);
});

test("a date is made only where the schema wants one, with decoding on or off", async () => {
  const input = z.object({
    days: z.array(z.date().nullable()),
    text: z.iso.datetime(),
    own: z.preprocess((text) => new Date(text.trim()), z.date()),
  });
  const { call } = await toolWith(input, { decodeArguments: false });
  const date = new Date(TIME);
  assert.equal(await call({ days: [TIME, null], text: TIME, own: TIME }), {
    days: [date, null],
    text: TIME,
    own: date,
  });
  assert.equal(await (await toolWith(type({ at: "Date" }))).call({ at: TIME }), { at: date });
});

const loose = z.object({
  list: z.array(z.string()).optional(),
  n: z.number().optional(),
  whole: z.number().int().optional(),
  flag: z.boolean().optional(),
  either: z.union([z.string(), z.number()]).optional(),
  nullable: z.number().nullable().optional(),
  any: z.unknown().optional(),
  map: z.record(z.string(), z.number()).optional(),
  rows: z.array(z.object({ id: z.number(), tags: z.array(z.number()).optional() })).optional(),
});

for (const [name, input] of Object.entries({ zod: loose, "a plain schema": { ...z.toJSONSchema(loose) } })) {
  test(`${name}: what models send is decoded, where the schema allows no string and nothing is lost`, async () => {
    const { call } = await toolWith(input);
    const kept = { either: "1", nullable: null, any: "[1]" };
    for (const [sent, meant] of [
      [{ n: null }, {}],
      [
        { list: '["a", "1"]', n: "2.50", flag: "false" },
        { list: ["a", "1"], n: 2.5, flag: false },
      ],
      [{ rows: '[{"id":"1","tags":"[\\"2\\"]"},{"id":2,"tags":null}]' }, { rows: [{ id: 1, tags: [2] }, { id: 2 }] }],
      [
        { list: '["9007199254740993"]', n: "10000000000000000" },
        { list: ["9007199254740993"], n: 1e16 },
      ],
      [{ map: [] }, { map: {} }],
      [{ map: { a: "-1e3" } }, { map: { a: -1000 } }],
    ]) {
      assert.equal(await call({ ...sent, ...kept }), { ...meant, ...kept });
    }
    for (const sent of [
      ...["", "007", "0x10", "1e999", "9007199254740993", "0.12345678901234567890", "true"].map((n) => ({ n })),
      { whole: "1.5" },
      { list: "a" },
      { list: [null] },
      { rows: [{ id: null }] },
      { rows: '[{"id":9007199254740993}]' },
      { rows: JSON.stringify(Array(100_000).fill({ id: 1 })) },
      { list: `["${'\\"'.repeat(500_000)}` },
      { map: { a: null } },
      { map: [1] },
    ]) {
      assert.match(await call(sent), new RegExp(`^Invalid arguments for t: ${Object.keys(sent)}`));
    }
  });
}

test("a call that passes is checked once and not decoded, and decodeArguments: false refuses the rest", async () => {
  const seen = [];
  const { call } = await toolWith({ n: z.preprocess((n) => seen.push(n), z.number()) });
  await call({ n: "5" });
  assert.equal(seen, ["5"]);
  const options = { decodeArguments: false };
  assert.match(await (await toolWith(loose, options)).call({ n: "5" }), "Invalid arguments");
  const client = await open(newServer(options).prompt("p", { args: loose }, () => "text"));
  assert.match(await client.getPrompt("p", { n: "5" }).catch((error) => error.message), "Invalid arguments");
});

test("an argument that a header mirrors cannot hide in a string", async () => {
  const where = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
  const { call } = await toolWith({ properties: { where } });
  assert.match(await call({ where: '{"region":"eu"}' }), "where: must be object");
});

const options = (zod) => [
  zod.strictObject({ kind: zod.literal("circle"), size: zod.number() }),
  zod.strictObject({ kind: zod.literal("text"), size: zod.string(), font: zod.string() }),
];

for (const [name, input] of Object.entries({
  "zod 4": z.discriminatedUnion("kind", options(z)),
  "zod 3": z3.union(options(z3)),
  valibot: v.variant("kind", options(v)),
  "a plain schema": {
    $defs: options(z).reduce((all, option, n) => Object.assign(all, { [n]: { ...z.toJSONSchema(option) } }), {}),
    oneOf: [{ $ref: "#/$defs/0" }, { $ref: "#/$defs/1" }],
  },
})) {
  test(`${name}: a union at the top is listed as one object, and still checked exactly`, async () => {
    const { listed, call } = await toolWith(input);
    const { $defs: _, ...rest } = listed;
    assert.equal(rest, {
      type: "object",
      properties: {
        kind: { type: "string", enum: ["circle", "text"] },
        size: { anyOf: [{ type: "number" }, { type: "string" }] },
        font: { type: "string" },
      },
      required: ["kind", "size"],
      description: 'One of: { kind: "circle", size }; { kind: "text", size, font }',
    });
    assert.match(await call({ kind: "text", size: "1" }), "Invalid arguments");
    assert.equal(await call({ kind: "circle", size: "1", font: null }), { kind: "circle", size: 1 });
  });
}

const pair = [{ type: "number" }, { type: "string" }];
const draft07 = { type: "array", items: pair, minItems: 2, additionalItems: false };

for (const [name, input] of Object.entries({
  "zod 4": z.object({ at: z.tuple([z.number(), z.string()]) }),
  "zod 4.0": z40.object({ at: z40.tuple([z40.number(), z40.string()]) }),
  "zod 3": z3.object({ at: z3.tuple([z3.number(), z3.string()]) }),
  valibot: v.object({ at: v.tuple([v.number(), v.string()]) }),
  "draft-07": { $schema: "http://json-schema.org/draft-07/schema#", properties: { at: draft07 } },
})) {
  test(`${name}: a tuple is listed with one items schema, and still checked exactly`, async () => {
    const { listed, call } = await toolWith(input);
    assert.equal(listed.properties.at, {
      type: "array",
      items: { anyOf: pair },
      minItems: 2,
      maxItems: 2,
      description: "In order: number, string",
    });
    assert.match(await call({ at: ["a", 1] }), "Invalid arguments");
    assert.equal(await call({ at: ["1", "1"] }), { at: [1, "1"] });
  });
}

test("a tool name outside the specification's rule gives a warning", () => {
  const [warnings, warn] = [[], console.warn];
  console.warn = (text) => warnings.push(text);
  try {
    for (const name of ["Open Ticket", "open_ticket-v1.2"]) newServer().tool(name, {}, () => "");
  } finally {
    console.warn = warn;
  }
  assert.is(warnings.length, 1);
  assert.match(warnings[0], /"Open Ticket": a name should be 1 to 128 of/);
});

test("every error of a schema at registration names the entry", () => {
  const unknownVendor = { "~standard": { vendor: "other", validate: () => ({}) } };
  const mixed = [{ a: z.string(), b: { type: "string" } }, { properties: { a: z.string() } }];
  for (const schema of [z.object({ a: z.bigint() }), { a: v.set(v.string()) }, unknownVendor, "a", ...mixed]) {
    assert.throws(() => newServer().tool("it", { input: schema }, () => ""), /The input of tool "it": /);
    assert.throws(() => newServer().tool("it", { output: schema }, () => ""), /The output of tool "it": /);
    assert.throws(() => newServer().prompt("it", { args: schema }, () => ""), /The args of prompt "it": /);
    assert.throws(() => newServer().method("it", { params: schema }, () => ({})), /The params of method "it": /);
  }
  const header = { properties: { a: { "x-mcp-header": "" } } };
  for (const input of [header, z.string(), z.union([z.string(), z.number()])]) {
    assert.throws(() => newServer().tool("it", { input }, () => ""), /tool "it"/i);
  }
});

test.run();
