import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { z as z3 } from "zod-3";
import { zodToJsonSchema } from "zod-to-json-schema";
import { changesOf, object } from "./support.js";

const told = (side, before, after) =>
  changesOf(side, before, after).map(({ impact, place, message }) => `${impact}: ${place} ${message}`);

const [string, number, integer] = ["string", "number", "integer"].map((type) => ({ type }));
const closed = { additionalProperties: false };
const ref = (name) => ({ $ref: `#/$defs/${name}` });
const tagged = (kind, properties) => object({ kind: { const: kind }, ...properties }, ["kind"]);
const [circle, square] = [tagged("circle", { radius: number }), tagged("square", { side: number })];
const array = (items, more = {}) => ({ type: "array", items, ...more });
const constants = (count) => Array.from({ length: count }, (_, index) => ({ const: `c${index}`, title: "A choice" }));

for (const [name, ...spellings] of [
  ["nullable", { type: ["string", "null"] }, { anyOf: [{ type: "null" }, string] }, { ...string, nullable: true }],
  ["choices", { enum: ["a", "b"] }, { ...string, oneOf: [{ const: "b" }, { const: "a" }] }, { enum: ["b", "a", "b"] }],
  ["many titled choices", { oneOf: constants(5000) }, { enum: constants(5000).map((each) => each.const) }],
  ["booleans", { type: "boolean" }, { enum: [true, false] }],
  [
    "a range",
    { ...integer, minimum: 1, maximum: 3 },
    { ...integer, exclusiveMinimum: 0, exclusiveMaximum: 4 },
    { enum: [1, 2, 3] },
  ],
  ["a tagged union", { oneOf: [circle, square] }, { anyOf: [square, circle] }],
  ["a tag with two values", object({ kind: { enum: ["a", "b"] } }, ["kind"]), { anyOf: [tagged("a"), tagged("b")] }],
  [
    "inheritance",
    object({ a: string, b: number }, ["a"], closed),
    { allOf: [object({ a: string }, ["a"]), object({ b: number })], unevaluatedProperties: false },
  ],
  ["a free-form object", { type: "object" }, { type: "object", additionalProperties: {}, propertyNames: string }],
  [
    "a pair",
    { ...array(false), prefixItems: [string, number] },
    { type: "array", prefixItems: [string, number], maxItems: 2 },
  ],
  ["a dependency", { dependencies: { a: ["b"] } }, { dependentRequired: { a: ["b"] } }],
]) {
  test(`the spellings of ${name} are no change`, () => {
    const [first, ...others] = spellings.map((x) => object({ x }));
    for (const other of others) for (const side of ["input", "output"]) assert.equal(told(side, first, other), []);
  });
}

test("a recursive model is the same when renamed, unrolled or moved to the top", () => {
  const node = (name, next) => ({
    ...object({ id: string, kids: array(next) }, ["id"]),
    title: name,
    description: "A node",
  });
  const spellings = [
    { ...ref("Node"), $defs: { Node: node("Node", ref("Node")) } },
    { allOf: [ref("A")], $defs: { A: node("A", ref("B")), B: node("B", ref("A")) } },
    node("Tree", { $ref: "#" }),
    { ...node("Tree", { $ref: "#tree" }), $anchor: "tree" },
  ];
  for (const before of spellings) for (const after of spellings) assert.equal(told("output", before, after), []);
});

const model = (z) => {
  const place = z
    .object({ city: z.string().min(1).describe("Its name"), at: z.tuple([z.number(), z.number()]) })
    .strict();
  const pet = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("cat") }).strict(),
    z.object({ kind: z.literal("dog") }).strict(),
  ]);
  const limit = z.number().int().positive().default(10);
  return z
    .object({
      from: place,
      to: place.nullable(),
      pet,
      limit,
      tags: z.record(z.string(), z.enum(["a", "b"])).optional(),
    })
    .strict();
};

test("zod 3 and zod 4 write the same model, in either dialect", () => {
  const before = zodToJsonSchema(model(z3));
  for (const options of [{}, { target: "draft-7" }, { reused: "ref" }]) {
    assert.equal(told("input", before, z.toJSONSchema(model(z), { io: "input", ...options })), []);
  }
});

test("draft-07 ignores what stands beside a $ref", () => {
  const schema = (maxLength, $schema) =>
    object({ x: { ...ref("S"), maxLength } }, [], { $defs: { S: string }, $schema });
  const draft07 = "http://json-schema.org/draft-07/schema#";
  assert.equal(told("input", schema(9, draft07), schema(5, draft07)), []);
  assert.equal(told("input", schema(9), schema(5)), [
    "breaking: input.x no longer accepts strings of more than 5 characters",
  ]);
});

for (const [side, before, after, ...expected] of [
  [
    "input",
    { ...number, maximum: 100 },
    { ...number, maximum: 50 },
    "breaking: input.x no longer accepts numbers above 50",
  ],
  ["input", number, { ...number, exclusiveMinimum: 0 }, "breaking: input.x no longer accepts numbers of 0 or less"],
  ["input", number, integer, "breaking: input.x no longer accepts fractions"],
  ["input", string, integer, "breaking: input.x no longer accepts strings", "safe: input.x now accepts integers"],
  [
    "input",
    { enum: ["a", "b"] },
    { enum: ["a", "c"] },
    'breaking: input.x no longer accepts "b"',
    'safe: input.x now accepts "c"',
  ],
  ["input", string, { enum: ["a", "b"] }, 'breaking: input.x no longer accepts strings other than "a" and "b"'],
  ["input", { enum: ["ab"] }, { ...string, pattern: "^a" }, 'safe: input.x now accepts strings other than "ab"'],
  [
    "input",
    string,
    { ...string, format: "email" },
    'breaking: input.x no longer accepts strings that are not in the format "email"',
  ],
  [
    "input",
    array(string),
    array({ ...string, minLength: 1 }, { uniqueItems: true }),
    "breaking: input.x no longer accepts repeated items",
    "breaking: input.x[] no longer accepts empty strings",
  ],
  ["input", object({ a: string }), object({ a: string }, ["a"]), "breaking: input.x.a is now required"],
  ["input", object({ a: string }), object({ a: string, b: string }), "safe: input.x.b was added"],
  [
    "input",
    object({}, [], closed),
    object({ b: string }, ["b"], closed),
    "breaking: input.x.b was added and is required",
  ],
  [
    "input",
    object({ a: string }),
    object({ "page size": string }),
    "breaking: input.x.a was removed",
    'safe: input.x["page size"] was added',
  ],
  [
    "input",
    object({ a: string }),
    object({ a: string }, [], closed),
    "breaking: input.x no longer accepts undeclared properties",
  ],
  [
    "input",
    { type: "object" },
    object({ a: string }),
    "breaking: input.x.a no longer accepts numbers, booleans, null, arrays or objects",
  ],
  [
    "input",
    { oneOf: [circle, square] },
    circle,
    'breaking: input.x no longer accepts objects whose "kind" is "square"',
  ],
  [
    "input",
    { oneOf: [circle, square] },
    { oneOf: [square, tagged("circle", { radius: integer })] },
    'breaking: input.x.radius no longer accepts fractions (in objects whose "kind" is "circle")',
  ],
  [
    "input",
    { ...string, pattern: "^a" },
    { ...string, pattern: "^[a]" },
    'undecided: input.x may accept less, because of the pattern "^[a]"',
  ],
  [
    "input",
    number,
    {
      anyOf: [
        { ...number, maximum: 0 },
        { ...number, minimum: 0 },
      ],
    },
    "undecided: input.x no longer accepts numbers above 0, unless another alternative makes up for it",
  ],
  [
    "input",
    { $ref: "a.json" },
    { $ref: "b.json" },
    'undecided: input.x may accept less, because of the unresolved reference "b.json"',
  ],
  ["input", object({ a: ref("Lost") }), object({ a: ref("Lost"), b: string }), "safe: input.x.b was added"],
  [
    "input",
    string,
    { type: "text" },
    'undecided: input.x may accept less, because of an invalid schema: "type" must be a JSON type or a list of them',
  ],
  [
    "input",
    { default: 10 },
    { default: 20, deprecated: true },
    "safe: input.x now defaults to 20, not 10",
    "safe: input.x is now deprecated",
  ],
  [
    "input",
    array({ description: "An id" }),
    array({ description: "A name" }),
    "description: input.x[] changed its description",
  ],
  ["output", string, { type: ["string", "null"] }, "breaking: output.x may now return null"],
  [
    "output",
    { enum: [1, 2] },
    { enum: [1, 3] },
    "breaking: output.x may now return 3",
    "safe: output.x no longer returns 2",
  ],
  ["output", object({ a: string }, ["a"]), object({ a: string }), "breaking: output.x.a may now be missing"],
  ["output", object({ a: string }), object({ a: string, b: string }, ["b"]), "safe: output.x.b was added"],
  [
    "output",
    object({ a: string }, [], closed),
    object({ b: string }, [], closed),
    "breaking: output.x.a was removed",
    "breaking: output.x.b was added, but the old schema allows no other properties",
  ],
]) {
  test(expected[0], () => assert.equal(told(side, object({ x: before }), object({ x: after })), expected));
}

test("a tool without arguments may gain an optional one, under any name", () => {
  const after = JSON.parse('{"type":"object","properties":{"__proto__":{"type":"string"}}}');
  assert.equal(told("input", { type: "object" }, after), ["safe: input.__proto__ was added"]);
});

test("a change in a shared definition is told at each place that uses it", () => {
  const schema = (zip) => object({ from: ref("Place"), to: ref("Place") }, [], { $defs: { Place: object({ zip }) } });
  assert.equal(told("input", schema({ type: ["string", "null"] }), schema(string)), [
    "breaking: input.from.zip no longer accepts null",
    "breaking: input.to.zip no longer accepts null",
  ]);
});

test("what was assumed of a recursive alternative is forgotten when that alternative fails", () => {
  // While A is tried against the narrow A, B passes on the assumption that A does. A then matches Wide instead.
  const A = (value, b = ref("B")) => object({ b, value });
  const B = (a) => object({ a: ref(a) });
  const before = object({ first: ref("A"), second: ref("B") }, [], { $defs: { A: A(number), B: B("A") } });
  const $defs = { A: A(integer), B: B("A"), Wide: A(number, B("Wide")) };
  const after = object({ first: { anyOf: [ref("A"), ref("Wide")] }, second: ref("B") }, [], { $defs });
  assert.equal(told("input", before, after), ["breaking: input.second.a.value no longer accepts fractions"]);
});

const chain = (length, link, last) => ({
  ...object({ x: ref(0) }),
  $defs: { ...Array.from({ length }, (_, index) => link(ref(index + 1))), [length]: last },
});

test("a definition that 2^60 paths lead to is compared once", () => {
  const doubling = (last) => chain(60, (next) => object({ a: next, b: next }), last);
  const changes = changesOf("input", doubling(number), doubling(integer));
  assert.equal(
    changes.map(({ impact }) => impact),
    Array(5).fill("breaking"),
  );
});

const either = (index) => ({ anyOf: [{ required: [`a${index}`] }, { required: [`b${index}`] }] });

for (const [name, hostile, cause] of [
  [
    "unions that multiply",
    (last) => ({ allOf: [...Array.from({ length: 40 }, (_, index) => either(index)), object({ last })] }),
    "it takes too many steps",
  ],
  ["a reference to itself", (last) => ({ ...object({ last }), anyOf: [{ $ref: "#" }] }), "a $ref leads back to itself"],
  ["a very long chain", (last) => chain(5000, (next) => array(next), last), "it is nested too deeply"],
]) {
  test(`a change in a schema with ${name} is undecided, and no change is none`, () => {
    const [change, ...others] = changesOf("input", hostile(number), hostile(integer));
    assert.equal([change.impact, change.breaking, others], ["undecided", true, []]);
    assert.match(change.message, cause);
    assert.equal(told("input", hostile(number), hostile(number)), []);
  });
}

test("a pattern that backtracks without end is still run on the old choices", () => {
  const [before, after] = [{ enum: [`${"a".repeat(100)}!`] }, { ...string, pattern: "^(a+)+$" }];
  assert.is(changesOf("input", object({ x: before }), object({ x: after }))[0].impact, "breaking");
});

test.run();
