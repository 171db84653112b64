/** Schemas as projects write them, from the file to code that runs. */
import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";
import { test } from "uvu";
import { CORE } from "../../cli/commands/generate.js";
import { modelOf } from "../support/checks.js";
import { agreement, generated } from "../support/generated.js";
import { FORMATS } from "../support/oracle.js";
import { constant, object, ref, schemaFile, string } from "./support.js";

const generate = (root) => generated(schemaFile(JSON.stringify(root)));
const namesIn = async (root) => Object.keys((await modelOf(JSON.stringify(root))).definitions);

test("a root schema with bounds, nested definitions and pointers agrees with ajv", async () => {
  const root = {
    title: "star catalogue",
    ...object({
      name: { ...string, minLength: 2, maxLength: 9, not: { const: "alpha" }, description: "Ends */ here.\r\nOr not." },
      "size?": { ...string, pattern: "^\\d+x\\d+$", deprecated: true },
      "alias?": { $ref: "#/properties/name" },
      "parent?": { $ref: "#" },
      stars: { type: "array", items: ref("star-entry"), maxItems: 1 },
    }),
    additionalProperties: false,
    $defs: {
      "star-entry": {
        ...object({ mass: { $ref: "#/$defs/star-entry/$defs/mass" }, "kind?": ref("a%20kind~1sort") }),
        $defs: { mass: { oneOf: [{ type: "integer" }, { type: "number", minimum: 0, maximum: 50 }] } },
      },
      "a kind/sort": { enum: ["dwarf", "giant", "line\u2028break"] },
    },
  };
  const output = await generate(root);
  assert.deepEqual(Object.keys(output.pointers).sort(), ["AKindSort", "Mass", "Name", "StarCatalogue", "StarEntry"]);
  assert.deepEqual(agreement(root, output, 100).neverValid, []);
  const { StarCatalogue, StarCatalogueSchema, isStarCatalogue } = output.module;
  assert.equal(isStarCatalogue(StarCatalogue.new("Lyra", [{ mass: 0.5 }]).withSize("1x2")), true);
  const json = StarCatalogueSchema["~standard"].jsonSchema.input({ target: "draft-2020-12" });
  assert.deepEqual([json.properties.parent, json.$defs.AKindSort], [{ $ref: "#" }, root.$defs["a kind/sort"]]);
  assert.match(output.files["types.ts"], /Ends \*\\\/ here\.\n +\* Or not\.\n.*@deprecated.*size\?/s);
  assert.match(output.notes.join("\n"), /#\/\$defs\/star-entry: is named StarEntry/);
  assert.equal(output.files["methods.ts"], undefined);
});

test("any name of a definition generates, and one that needs no change keeps it", async () => {
  const names = [
    ...["tool", "Tool", "2fa", "", "工具", "café", "class", "constructor", "a.b", "a-b", "Page<Tool>", "BuiltTool"],
    ...["Requests", "Extract", "REVISION", "Error", "ErrorObject", "Object", "Array", "Record", "Symbol", "Promise"],
    ...["NonNullable", "Partial", "Issue", "ToolSchema", "Shape_round"],
  ];
  const $defs = Object.fromEntries(
    names.map((name, index) => [name, object({ id: { const: index }, "note?": string })]),
  );
  const Shape = { oneOf: ["round", "flat"].map((tag) => object({ kind: constant(tag) })) };
  const { module, pointers } = await generate({ $defs: { ...$defs, Shape } });
  assert.equal(Object.keys(pointers).length, names.length + 1);
  for (const [name, key] of Object.entries({
    Tool: "Tool",
    Tool2: "tool",
    Type2fa: "2fa",
    Cafe: "café",
    Object: "Object",
  })) {
    assert.deepEqual(module[name].new(), { id: names.indexOf(key) });
  }
});

test("members in any script, or named like a keyword, a value or the builder itself, can be built", async () => {
  const { module } = await generate({
    $defs: {
      A: object({ 名前: string, 年齢: string, "住所?": string, "größe?": string }),
      B: object({
        class: string,
        _class: string,
        buildB: string,
        1: { const: 1 },
        true: { const: true },
        "c?": string,
      }),
    },
  });
  assert.deepEqual(module.A.new("a", "b").with住所("c").withGröße("d"), {
    名前: "a",
    年齢: "b",
    住所: "c",
    größe: "d",
  });
  assert.deepEqual(module.B.new("a", "b", "c"), { _class: "a", buildB: "b", class: "c", 1: 1, true: true });
});

test("a schema with nothing to build compiles too", async () => {
  const { module } = await generate({ type: "string", minLength: 1 });
  assert.deepEqual(["", "a"].map(module.isSchema), [false, true]);
});

test("a root that only points at a definition is no type of its own", async () => {
  assert.deepEqual(await namesIn({ title: "File", $ref: "#/definitions/a", definitions: { a: string } }), ["A"]);
});

test("a root whose title has no Latin letter is named after its file", async () => {
  assert.deepEqual(await namesIn({ title: "目录", type: "object" }), ["Schema"]);
});

test("nested definitions with one key are named after their owners, and each owner gets its own", async () => {
  const owner = (type) => ({ items: ref("item"), $defs: { item: { type } } });
  const { definitions } = await modelOf({ A: owner("string"), B: owner("null") });
  assert.deepEqual([definitions.A.items.$ref, definitions.BItem], ["#/definitions/AItem", { type: "null" }]);
});

test("a reference may use an $id or an $anchor", async () => {
  const $defs = {
    Text: { ...string, $anchor: "text" },
    Count: { $id: "count.json", $ref: "#/$defs/Text", $defs: { Text: { type: "integer" } } },
    All: { anyOf: ["#text", "count.json", "https://example.com/a/root.json#/$defs/Text"].map(($ref) => ({ $ref })) },
  };
  const { definitions } = await modelOf(JSON.stringify({ $id: "https://example.com/a/root.json", $defs }));
  const names = [...definitions.All.anyOf, definitions.Count].map(({ $ref }) => $ref.split("/").pop());
  assert.deepEqual(names, ["Text", "Count", "Text", "CountText"]);
});

test("a core type is imported from the revision in its address, also beside an own type of the same name", async () => {
  const core = (name) => ({ $ref: `https://example.com/schema/2025-11-25/schema.json#/$defs/${name}` });
  const { files, module } = await generate({
    $defs: {
      Icon: { type: "integer" },
      Listing: object({ tool: core("Tool"), own: ref("Icon"), "theirs?": core("Icon"), "failure?": core("Error") }),
      PricedTool: { allOf: [core("Tool"), object({ price: { type: "number" } })] },
      Block: { anyOf: [core("TextContent"), object({ type: constant("map") })] },
    },
  });
  assert.match(
    files["types.ts"],
    /import type \{[^}]*Icon as Icon2,[^}]*Tool[^}]*\} from "mcpwright\/2025-11-25\/types"/,
  );
  assert.doesNotMatch(files["types.ts"], /type Tool =/);
  assert.equal(module.REVISION, "own");

  const tool = { name: "t", inputSchema: { type: "object" }, icons: [{ src: "a:b" }] };
  const listings = [
    { tool, own: 1, theirs: { src: "a:b" } },
    { tool: { ...tool, icons: [1] }, own: 1 },
    { tool, own: 1, theirs: 1 },
  ];
  const json = module.ListingSchema["~standard"].jsonSchema.input({ target: "draft-2020-12" });
  const listed = new Ajv2020({ strict: false, formats: FORMATS }).compile(json);
  for (const accepts of [module.isListing, (value) => listed(value)]) {
    assert.deepEqual(listings.map(accepts), [true, false, false]);
  }
  const priced = [{ ...tool, price: 1 }, tool, { ...tool, price: 1, icons: [1] }];
  assert.deepEqual(priced.map(module.isPricedTool), [true, false, false]);
  assert.deepEqual([module.Block.text("hi"), module.Block.map(), { type: "text" }].map(module.isBlock), [
    true,
    true,
    false,
  ]);
});

test("an extension's messages may be built from core types", async () => {
  const request = (method) =>
    object({ id: ref("RequestId"), method: constant(method), params: ref("PaginatedRequestParams") });
  const { module } = await generate({
    $defs: {
      SearchRequest: request("shop/search"),
      SearchResult: {
        allOf: [ref("Result"), object({ tools: { type: "array", items: ref("Tool") }, "data?": ref("JSONValue") })],
      },
      CloseRequest: request("shop/close"),
      Ask: ref("InputRequiredResult"),
      Block: ref("ContentBlock"),
      Level: ref("LoggingLevel"),
    },
  });
  assert.deepEqual(
    Object.values(module.methods).map(({ result }) => result),
    [undefined, "SearchResult"],
  );
  assert.equal(module.isSearchResult(module.SearchResult.new([]).withData([{ a: null }])), true);
  assert.deepEqual(
    [{ requestState: "a" }, {}].map((part) => module.isAsk({ resultType: "input_required", ...part })),
    [true, false],
  );
  assert.equal(module.isLevel(module.Level.values[0]), true);
});

test("a reference to a core type that names no revision takes the newest, and says so", async () => {
  const draft =
    "https://raw.githubusercontent.com/modelcontextprotocol/modelcontextprotocol/main/schema/draft/schema.json";
  const { base, notes } = await modelOf({ A: { anyOf: [ref("Tool"), { $ref: `${draft}#/$defs/Prompt` }] } });
  assert.equal(base.name, CORE.revisions[0]);
  assert.match(notes.join("\n"), /is taken for Tool of 20.*\n.*is taken for Prompt of 20/);
});

test.run();
