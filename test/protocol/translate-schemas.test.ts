import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { translate } from "mcpwright/translate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertRefuses, assertTranslates, frozen, JUNE, MODERN, NOVEMBER, V2024 } from "../support/translation.js";

const DRAFT_07 = "http://json-schema.org/draft-07/schema#";
const DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema";
const tool = (schema, rest = {}) => ({ name: "a", inputSchema: { type: "object", ...schema }, ...rest });
const holding = (a, rest = {}) => tool({ properties: { a }, ...rest });
const [string, number] = [{ type: "string" }, { type: "number" }];

test("an output schema that does not promise an object is dropped for legacy revisions", () => {
  for (const outputSchema of [{ type: "array" }, { anyOf: [{ type: "object" }] }, {}]) {
    assertTranslates("Tool", tool({}, { outputSchema }), MODERN, NOVEMBER, tool({}), ["/outputSchema"]);
  }
  assertTranslates("Tool", tool({}, { outputSchema: { type: "object" } }), MODERN, V2024, tool({}), ["/outputSchema"]);
});

test("a reference with a bare percent sign, as zod writes it, survives the rewriting of a schema", () => {
  const holder = (pair) => holding({ $ref: "#/$defs/100%" }, { $defs: { "100%": pair } });
  const { value } = translate("Tool", holder({ prefixItems: [string] }), { from: MODERN, to: JUNE });
  assert.equal(value, holder({ items: [string] }));
});

test("boolean subschemas are spelled out directly under properties only", () => {
  const deeper = { properties: { d: true } };
  const spelled = tool({ properties: { a: {}, b: { not: {} }, c: deeper } });
  assertTranslates("Tool", tool({ properties: { a: true, b: false, c: deeper } }), MODERN, NOVEMBER, spelled);
});

test("2020-12 is declared only to revisions that know it, and another dialect is left alone", () => {
  const declared = tool({ $schema: DRAFT_2020 }, { outputSchema: { $schema: DRAFT_2020, type: "object" } });
  assertTranslates("Tool", declared, MODERN, NOVEMBER, declared);
  assertTranslates("Tool", declared, MODERN, JUNE, tool({}, { outputSchema: { type: "object" } }));
  const older = holding({ items: [string], prefixItems: 1 }, { $schema: DRAFT_07 });
  assertTranslates("Tool", older, MODERN, V2024, older);
  assertTranslates("Tool", older, V2024, MODERN, older);
});

test("a strict draft-07 validator gives the rewritten schema the same verdicts", () => {
  const pair = { prefixItems: [string], items: number };
  const schemas = [
    holding({ prefixItems: [string, number], items: false }),
    holding({ prefixItems: [string], unevaluatedItems: false }),
    holding({ contains: string, minContains: 0 }),
    holding({ properties: { x: string }, unevaluatedProperties: false }),
    holding({ dependentRequired: { x: ["y"] }, dependentSchemas: { x: { properties: { x: string } } } }),
    holding({ $ref: "#name" }, { $defs: { name: { $anchor: "name", ...string } } }),
    holding({ $ref: "#/$defs/prefixItems/prefixItems/0" }, { $defs: { prefixItems: pair } }),
    holding({ $ref: "#/$defs/a%20b/items" }, { $defs: { "a b": pair } }),
    holding({ anyOf: [pair, pair] }),
    holding({ const: { prefixItems: [1] } }),
  ];
  const values = [
    "s",
    1,
    [],
    ["s"],
    ["s", 1],
    ["s", 1, 2],
    [1],
    { x: "s" },
    { x: "s", y: 1 },
    { x: 1, y: 1 },
    { prefixItems: [1] },
  ];
  for (const before of schemas) {
    const { value, losses } = translate("Tool", frozen(before), { from: MODERN, to: V2024 });
    const expected = new Ajv2020({ strict: false }).compile(before.inputSchema);
    const actual = new Ajv({ strictTypes: false, strictTuples: false }).compile(value.inputSchema);
    for (const a of values) assert.is(actual({ a }), expected({ a }), JSON.stringify({ before, a }));
    assert.equal(
      losses.filter(({ path }) => !path.endsWith("minContains")),
      [],
    );
  }
});

test("a keyword that draft-07 cannot express is reported", () => {
  const loosened = holding({ allOf: [string] });
  assertTranslates("Tool", holding({ allOf: [string], unevaluatedProperties: false }), NOVEMBER, JUNE, loosened, [
    "/inputSchema/properties/a/unevaluatedProperties",
  ]);
});

test("dropping a keyword never makes a schema refuse a valid value, even under not, if or oneOf", () => {
  const twoStrings = { contains: string, minContains: 2 };
  for (const [before, loosened] of [
    [holding({ not: twoStrings }), "not"],
    [holding({ not: { allOf: [{ $ref: "#/$defs/two" }] } }, { $defs: { two: twoStrings } }), "not"],
    [holding(JSON.parse(`{ "if": ${JSON.stringify(twoStrings)}, "then": false, "else": true }`)), "if"],
    [holding({ oneOf: [twoStrings, { maxItems: 1 }] }), "oneOf"],
    [holding({ oneOf: [twoStrings, { maxItems: 1 }], anyOf: [{ minItems: 1 }] }), "oneOf"],
  ]) {
    const { value, losses } = translate("Tool", frozen(before), { from: MODERN, to: JUNE });
    assert.ok(new Ajv2020({ strict: false }).validate(before.inputSchema, { a: ["s"] }));
    assert.ok(new Ajv({ strictTypes: false }).validate(value.inputSchema, { a: ["s"] }), JSON.stringify(value));
    assert.ok(losses.some(({ path }) => path === `/inputSchema/properties/a/${loosened}`));
  }
  const exact = { oneOf: [string, number], not: { const: 1 } };
  assertTranslates("Tool", holding(exact, { maxContains: 1 }), MODERN, JUNE, holding(exact), [
    "/inputSchema/maxContains",
  ]);
});

test("going up, draft-07 is declared just where 2020-12 would read the schema differently", () => {
  for (const a of [
    { items: [string] },
    { dependencies: { x: ["y"] } },
    { $id: "#a" },
    { $ref: "#", minProperties: 1 },
  ]) {
    assertTranslates("Tool", holding(a), JUNE, MODERN, holding(a, { $schema: DRAFT_07 }));
  }
  const plain = tool({ properties: { dependencies: { items: string }, b: { $ref: "#", title: "B" } } });
  assertTranslates("Tool", plain, JUNE, MODERN, plain);
});

test("500 levels of schema translate, and far more are refused", () => {
  const nested = (depth, leaf) => Array.from({ length: depth }).reduce((not) => ({ not }), leaf);
  const { value } = translate("Tool", holding(nested(500, { prefixItems: [string] })), { from: MODERN, to: JUNE });
  assert.is(JSON.stringify(value), JSON.stringify(holding(nested(500, { items: [string] }))));
  assertRefuses("Tool", holding(nested(1500, {})), MODERN, JUNE, "/inputSchema", /nested more than/);
});

test.run();
