/** The types that `mcpwright types` writes, as the compiler reads them. */
import { Ajv2020 } from "ajv/dist/2020.js";
import ts from "typescript";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { apiSource } from "../../cli/api-types/index.js";
import { subschemas } from "../../runtime/util/subschemas.js";
import { errorsOf, modules } from "../support/api-types.js";
import { programOf } from "../support/compiler.js";
import { randomDefinitions, valueNear } from "../support/random-schemas.js";
import { seeded } from "../support/values.js";

function written(lists) {
  const warnings = [];
  return { api: apiSource(lists, (text) => warnings.push(text)), warnings };
}

const [string, number] = [{ type: "string" }, { type: "integer" }];
const object = (properties, required = [], rest = {}) => ({ type: "object", properties, required, ...rest });
const ref = (name) => ({ $ref: `#/$defs/${name}` });

const $defs = {
  Tree: object({ label: string, kids: { type: "array", items: ref("Tree") } }, ["label"]),
  Json: {
    anyOf: [string, { type: "array", items: ref("Json") }, { type: "object", additionalProperties: ref("Json") }],
  },
  "odd/name": { $anchor: "odd", enum: ["odd"] },
};

/** For each kind of schema: values that compile, and values that do not. */
const KINDS = {
  nullable: [{ anyOf: [string, { type: "null" }] }, ["a", null], [1]],
  "list of types": [{ type: ["integer", "null"] }, [1, null], ["a"]],
  "OpenAPI's nullable": [{ ...string, nullable: true }, ["a", null], [1]],
  constants: [{ enum: ["a", -1, null, [1], { b: true }] }, ["a", -1, null, [1], { b: true }], ["b", [2], { b: 1 }]],
  "array of a union": [{ type: "array", items: { type: ["string", "null"] } }, [["a", null]], ["a", [1]]],
  tuple: [{ prefixItems: [string, number], minItems: 1, items: false }, [["a"], ["a", 1]], [[], [1], ["a", 1, 2]]],
  "tuple by its length": [{ prefixItems: [string], minItems: 1, maxItems: 1 }, [["a"]], [["a", "b"]]],
  "draft-07 tuple": [{ items: [string], additionalItems: number, minItems: 1 }, [["a", 1, 2]], [["a", "b"]]],
  recursion: [ref("Tree"), [{ label: "a", kids: [{ label: "b" }] }], [{ label: "a", kids: [{ label: 1 }] }]],
  "recursive union": [ref("Json"), [{ a: ["b", { c: "d" }] }], [{ a: [1] }]],
  "reference to the root": [{ $ref: "#" }, [{ value: {} }], [{ value: 1 }]],
  "escaped pointer": [ref("odd~1name"), ["odd"], ["even"]],
  anchor: [{ $ref: "#odd" }, ["odd"], ["even"]],
  "tagged union": [
    { oneOf: [object({ is: { const: "a" }, a: string }, ["is", "a"]), object({ is: { const: "b" } }, ["is"])] },
    [{ is: "a", a: "" }, { is: "b" }],
    [{ is: "a" }, { is: "c" }, { is: "b", a: "" }],
  ],
  "one of two members": [
    object({ a: string, b: string }, [], { anyOf: [{ required: ["a"] }, { required: ["b"] }] }),
    [{ a: "" }, { b: "" }],
    [{}, { a: 1 }, { a: "", c: 1 }],
  ],
  intersection: [{ allOf: [ref("Tree"), object({ n: number }, ["n"])] }, [{ label: "", n: 1 }], [{ n: 1 }]],
  "any object": [object({}), [{}, { a: 1 }], ["a", null]],
  "empty object": [{ type: "object", additionalProperties: false }, [{}], [{ a: 1 }]],
  "open object": [object({ a: string }, [], { additionalProperties: true }), [{ b: 1 }], [{ a: 1 }]],
  map: [{ type: "object", patternProperties: { "^x": number } }, [{ x1: 1 }], [{ x1: "" }]],
  "map with members": [
    object({ a: object({ b: string }) }, [], { additionalProperties: number }),
    [{ a: { b: "" }, c: 1 }],
    [{ a: 1 }, { c: "" }],
  ],
  "conditional members": [
    object({ a: string }, [], { dependentSchemas: { a: object({ b: string }) } }),
    [{ b: "" }],
    [1],
  ],
  "zod 3's optional": [{ anyOf: [{ not: {} }, string] }, ["a"], [1]],
  "draft-04 bound": [{ ...number, minimum: 0, exclusiveMinimum: true }, [1], ["a"]],
};

test("references, recursion, unions, tuples and nulls keep their types", () => {
  const kinds = Object.entries(KINDS);
  const tools = kinds.map(([name, [value]]) => ({ name, inputSchema: object({ value }, [], { $defs }) }));
  const calls = kinds.flatMap(([name, [, right, wrong]]) => {
    const call = (value) => `client.callTool(${JSON.stringify(name)}, ${JSON.stringify({ value })});`;
    return [...right.map(call), ...wrong.map((value) => `// @ts-expect-error\n/* ${name} */ ${call(value)}`)];
  });
  const { api, warnings } = written({ tools });
  assert.equal(warnings, []);
  assert.is(errorsOf({ kinds: { api, calls: calls.join("\n") } }), "");
});

test("connect<Api> checks tool names, arguments, structured results, and prompt names and arguments", () => {
  const tools = [
    {
      name: "add",
      inputSchema: object({ a: number, b: number }, ["a"]),
      outputSchema: object({ sum: number }, ["sum"]),
    },
    { name: "now", inputSchema: object({}, [], { $defs }) },
  ];
  const prompts = [{ name: "review", arguments: [{ name: "code", required: true }, { name: "tone" }] }, { name: "hi" }];
  const calls = `
    const { structuredContent } = await client.callTool("add", { a: 1 }, { timeoutMs: 1 });
    structuredContent?.sum satisfies number | undefined;
    (await client.startTool("add", { a: 1 })).result?.structuredContent?.sum satisfies number | undefined;
    await client.callTool("now");
    await client.getPrompt("review", { code: "" }, { timeoutMs: 1 });
    (await client.getPrompt("hi")).messages.length satisfies number;
    client satisfies import("mcpwright/client").Client;
    ${[
      "structuredContent?.total",
      '(await client.callTool("now")).structuredContent?.time',
      'client.callTool("ad", { a: 1 })',
      'client.callTool("add")',
      'client.callTool("add", { a: "1" })',
      'client.callTool("add", { a: 1, c: 1 })',
      'client.callTool("now", { zone: "UTC" })',
      'client.getPrompt("reveiw", { code: "" })',
      'client.getPrompt("review")',
      'client.getPrompt("review", { code: 1 })',
      'client.getPrompt("review", { code: "", mood: "" })',
      'client.getPrompt("hi", { to: "" })',
    ]
      .map((wrong) => `// @ts-expect-error\n${wrong};`)
      .join("\n")}`;
  const refused = (call) => `// @ts-expect-error\nclient.${call};\n`;
  const cases = {
    full: { ...written({ tools, prompts }), calls },
    "prompts-not-known": {
      ...written({ tools }),
      calls: `client.getPrompt("any", { a: "" });\n${refused('callTool("a")')}`,
    },
    empty: { ...written({ tools: [], prompts: [] }), calls: refused('callTool("a")') + refused('getPrompt("a")') },
  };
  assert.is(errorsOf(cases), "");
});

test("descriptions and defaults are hover text, also from a definition or a variant", () => {
  const properties = {
    own: { ...string, description: "Its own\r\nin two lines", default: "a" },
    shared: ref("Shared"),
    variant: { anyOf: [{ ...string, description: "Of the variant" }, { type: "null" }] },
  };
  const inputSchema = object(properties, [], { $defs: { Shared: { ...string, description: "Of the definition" } } });
  const { api } = written({
    tools: [{ name: "t", description: "The tool", inputSchema }],
    prompts: [{ name: "p", arguments: [{ name: "code", description: "The code" }] }],
  });
  const [file] = modules({ api });
  const program = programOf([file], { types: [] });
  const checker = program.getTypeChecker();
  const [Api] = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  const symbolAt = ([first, ...keys]) =>
    keys.reduce(
      (at, key) => checker.getTypeOfSymbol(at).getProperty(key),
      checker.getDeclaredTypeOfSymbol(Api).getProperty(first),
    );
  const hover = (path) => ts.displayPartsToString(symbolAt(path.split(".")).getDocumentationComment(checker));
  assert.equal(
    ["tools.t", "tools.t.input.own", "tools.t.input.shared", "tools.t.input.variant", "prompts.p.input.code"].map(
      hover,
    ),
    ["The tool", "Its own\nin two lines", "Of the definition", "Of the variant", "The code"],
  );
  const [tag] = symbolAt(["tools", "t", "input", "own"]).getJsDocTags();
  assert.equal([tag.name, ts.displayPartsToString(tag.text)], ["default", '"a"']);
});

test("a server's text stays text, in names, descriptions, constants and defaults", () => {
  const texts = [
    ...[
      "*/ export const a = 1; /*",
      "**/*.ts",
      "ends in *",
      "/ starts",
      "@ts-expect-error",
      "@deprecated",
      "a\n@ts-ignore",
    ],
    ...['"; \\', "`a`", "a\u2028b\rc", "\x1b[2J\x9b", "\ud83d", "😀", "", " ", "1", "1st", "__proto__", "new", "Api"],
    ...["unknown", "a-b", "a_b", "a | b", "{"],
  ];
  const tools = texts.map((text) => {
    const $ref = `#/$defs/${encodeURIComponent(text.toWellFormed().replaceAll("/", "~1"))}`;
    const $defs = { [text.toWellFormed()]: { const: text, description: text } };
    return {
      name: text,
      description: text,
      inputSchema: object({ [text]: { $ref, default: text } }, [text], { $defs }),
    };
  });
  const prompts = texts.map((name) => ({ name, title: name, arguments: [{ name, description: name }] }));
  const calls = texts
    .map((text) => JSON.stringify(text).replace("\u2028", "\\u2028"))
    .map(
      (text) => `client.callTool(${text}, { [${text}]: ${text} });
      client.getPrompt(${text}, { [${text}]: "" });
      // @ts-expect-error
      client.callTool(${text}, { [${text}]: "other" });`,
    );
  const { api, warnings } = written({ tools, prompts });
  assert.equal(warnings, []);
  assert.is(errorsOf({ odd: { api, calls: calls.join("\n") } }), "");
  assert.ok(ts.createSourceFile("api.ts", api, ts.ScriptTarget.Latest).statements.every(ts.isTypeAliasDeclaration));
  assert.not.match(api, /[^\P{Cc}\n]|[\p{Surrogate}\u2028]|\* @deprecated/u);
});

test("a bad schema gives unknown and a warning, and the rest keeps its types", () => {
  const nested = (levels) => Array.from({ length: levels }).reduce((a) => object({ a }), string);
  const choice = (key) => ({ anyOf: Array.from({ length: 20 }, (_, n) => object({ [key + n]: string })) });
  const bad = [
    [undefined, /it is missing/],
    ["text", /it is not an object/],
    [string, /does not describe an object/],
    [object({ a: { type: "int" } }), /"type" must be a JSON type/],
    [object({ a: "string" }), /"properties" must be an object of schemas/],
    [object({ a: ref("Gone") }), /can't resolve reference #\/\$defs\/Gone/],
    [object({ a: { $ref: "other.json" } }), /can't resolve reference other.json/],
    [object({ a: ref("A") }, [], { $defs: { A: { anyOf: [string, ref("A")] } } }), /leads back to itself/],
    [nested(101), /more than 100 levels/],
    [{ allOf: [..."abcd"].map(choice) }, /more than 10000 ways/],
  ];
  const outputSchema = object({ n: number }, ["n"]);
  const { api, warnings } = written({
    tools: [
      ...bad.map(([inputSchema], index) => ({ name: `bad${index}`, inputSchema, outputSchema })),
      { name: "deep", inputSchema: nested(100), outputSchema: ref("Gone") },
    ],
  });
  assert.is(warnings.length, bad.length + 1);
  for (const [index, [, cause]] of bad.entries()) {
    assert.match(warnings[index], `The input schema of the tool "bad${index}" is typed as unknown`);
    assert.match(warnings[index], cause);
  }
  assert.match(warnings.at(-1), 'The output schema of the tool "deep"');
  const calls = `
    ${bad.map((_, n) => `(await client.callTool("bad${n}", { any: 1 })).structuredContent?.n satisfies number | undefined;`).join("\n")}
    // @ts-expect-error
    (await client.callTool("deep", { a: {} })).structuredContent?.n;
    // @ts-expect-error
    client.callTool("deep", { a: 1 });`;
  assert.is(errorsOf({ bad: { api, calls } }), "");
});

test("an entry without a name, or with one that is taken, is left out with a warning", () => {
  const tool = { name: "a", inputSchema: object({ first: string }) };
  const { api, warnings } = written({ tools: [null, tool, { ...tool, inputSchema: object({ second: string }) }] });
  assert.is(api, written({ tools: [tool] }).api);
  assert.equal(warnings, ["A tool without a name is left out.", 'The tool "a" is listed again. The first is used.']);
});

test("the order of tools and of members does not change the output", () => {
  const tool = (name, keys) => ({
    name,
    inputSchema: object(Object.fromEntries(keys.map((key) => [key, ref(key)])), keys, { $defs }),
  });
  assert.is(
    written({ tools: [tool("a-b", ["Tree", "Json"]), tool("a_b", ["Json"])] }).api,
    written({ tools: [tool("a_b", ["Json"]), tool("a-b", ["Json", "Tree"])] }).api,
  );
});

test("the types of random schemas compile, and take every value that ajv takes", () => {
  const random = seeded(18);
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const [tools, uses] = [[], []];
  for (let round = 0; round < 200; round++) {
    const $defs = randomDefinitions(["A", "B", "C"], random);
    const outputSchema = { ...ref("C"), $defs };
    // The types are stricter in two ways: `properties` and `items` imply a type, and objects are closed by default.
    for (const { schema } of subschemas(outputSchema)) {
      const implies = ["properties", "required", "additionalProperties", "items"].some((key) => key in schema);
      if (implies) schema.type ??= ["string", "number", "boolean", "null", "object", "array"];
      if (schema.properties) schema.additionalProperties ??= true;
    }
    tools.push({ name: `t${round}`, inputSchema: object({}), outputSchema });
    const values = Array.from({ length: 10 }, () => valueNear($defs.C, $defs, random));
    const isValid = ajv.compile(outputSchema);
    for (const value of values.filter((each) => isValid(each))) {
      uses.push(`null! as ${JSON.stringify(value)} satisfies Api["tools"]["t${round}"]["output"];`);
    }
  }
  const { api, warnings } = written({ tools });
  assert.equal(warnings, []);
  assert.ok(uses.length > 500);
  assert.is(errorsOf({ random: { api, calls: `${uses.join("\n")}\nclient.close();` } }), "");
});

test.run();
