/** The comparison of schemas against ajv, on seeded schemas and values. DIFF_ROUNDS sets a longer run. */
import { Ajv2020 } from "ajv/dist/2020.js";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { asJson, clone } from "../../runtime/util/json.js";
import { subschemas } from "../../runtime/util/subschemas.js";
import { ASSERTION_SAMPLES, randomDefinitions, valueNear } from "../support/random-schemas.js";
import { pick, seeded } from "../support/values.js";
import { changesOf, object } from "./support.js";

const ROUNDS = Number(process.env.DIFF_ROUNDS ?? 400);
const NAMES = ["A", "B", "C"];

const partsOf = (root) => [...subschemas(root)].map(({ schema }) => schema).slice(1);
const small = (random) => randomDefinitions(["A"], random).A;

function replace(schema, by) {
  for (const key of Object.keys(schema)) delete schema[key];
  return Object.assign(schema, by);
}

/** The keywords that the shared generator lacks. */
const RARE = [
  (schema, random) => Object.assign(schema, JSON.parse('{"then":{"required":["a"]}}'), { if: small(random) }),
  (schema, random) => Object.assign(schema, { prefixItems: [small(random)] }, random() < 0.5 && { items: false }),
  (schema) => Object.assign(schema, { contains: { type: "string" } }),
  (schema) => Object.assign(schema, { dependentRequired: { a: ["b"] } }),
  (schema, random) => Object.assign(schema, { patternProperties: { "^a": small(random) } }),
  (schema, random) => Object.assign(schema, { enum: [{ a: 1 }, [], pick([["a"], {}, 1], random)] }),
];

function randomRoot(random, isRich = true) {
  const root = object({ v: { $ref: "#/$defs/C" } }, ["v"], { $defs: randomDefinitions(NAMES, random) });
  if (isRich && random() < 0.3) pick(RARE, random)(pick(partsOf(root), random), random);
  return root;
}

/** The schemas that a value can meet, without those that nothing refers to. */
function usedParts(root) {
  const used = new Set([root.properties.v]);
  for (const schema of used) {
    for (const part of partsOf(schema)) used.add(part);
    if (schema.$ref) used.add(root.$defs[schema.$ref.split("/").pop()]);
  }
  return [...used];
}

/** A copy with `count` edits. Each is tried on several parts, since many apply to few. */
function edited(root, edits, random, count = 1) {
  const copy = asJson(root);
  for (let tries = 0, done = 0; tries < 20 && done < count; tries++) {
    const [before, edit, parts] = [JSON.stringify(copy), pick(edits, random), usedParts(copy)];
    const applies = () => {
      edit(pick(parts, random), random, copy);
      return JSON.stringify(copy) !== before;
    };
    if (parts.some(applies)) done++;
  }
  return copy;
}

const move = (schema, from, to) => {
  const { [from]: held, ...rest } = schema;
  if (held !== undefined) replace(schema, { ...rest, allOf: [...(rest.allOf ?? []), to(held)] });
};

const REWRITES = [
  (schema) => replace(schema, { allOf: [{ ...schema }] }),
  (schema) => replace(schema, { anyOf: [{ not: {} }, { ...schema }] }),
  (schema) => replace(schema, { ...clone(schema, (each) => Object.keys(each).reverse()), title: "Another" }),
  (schema) => move(schema, "type", (types) => ({ anyOf: [types].flat().map((type) => ({ type })) })),
  (schema) => move(schema, "const", (value) => ({ enum: [value] })),
  (schema) => move(schema, "enum", (values) => ({ oneOf: values.map((value) => ({ const: value })) })),
  (schema) => move(schema, "required", (required) => ({ required })),
  (schema) => (schema.anyOf ?? schema.oneOf ?? schema.enum)?.reverse(),
  (schema) => Object.assign(schema, { additionalProperties: schema.additionalProperties ?? {} }),
  (schema, _, root) => {
    const name = `Moved${Object.keys(root.$defs).length}`;
    root.$defs[name] = { ...schema };
    replace(schema, { $ref: `#/$defs/${name}` });
  },
  (schema, _, root) => {
    if (!schema.$ref) return;
    const target = asJson(root.$defs[schema.$ref.split("/").pop()]);
    move(schema, "$ref", () => target);
  },
];

const WIDENINGS = [
  (schema, random) => delete schema[pick([...Object.keys(ASSERTION_SAMPLES), "const", "propertyNames"], random)],
  (schema) => schema.required?.pop(),
  (schema) => schema.enum?.push("another"),
  (schema) => schema.anyOf?.push({ type: "string" }),
  (schema) => schema.type === "integer" && Object.assign(schema, { type: "number" }),
  (schema) => schema.additionalProperties === false && delete schema.additionalProperties,
  (schema) => "maximum" in schema && schema.maximum++,
  (schema) => replace(schema, { anyOf: [{ ...schema }, { type: "null" }] }),
];

const NARROWINGS = [
  (schema) => schema.properties && Object.assign(schema, { required: Object.keys(schema.properties) }),
  (schema) => schema.properties && Object.assign(schema, { additionalProperties: false }),
  (schema) => schema.items && Object.assign(schema, { uniqueItems: true }),
];

const EDITS = [
  ...NARROWINGS,
  ...WIDENINGS,
  ...RARE,
  (schema) => Object.assign(schema, { unevaluatedProperties: false }),
  (schema, random) => delete schema[pick(Object.keys(schema), random)],
  (schema, random) => replace(schema, small(random)),
  (schema, random) =>
    schema.properties && Object.assign(schema.properties, { [pick(["a", "b"], random)]: small(random) }),
  (schema, random) => {
    const [keyword, [, samples]] = pick(Object.entries(ASSERTION_SAMPLES), random);
    schema[keyword] = pick(samples, random);
  },
  (schema) => move(schema, "anyOf", (oneOf) => ({ oneOf })),
  (schema) => move(schema, "oneOf", (anyOf) => ({ anyOf })),
  (schema) => (schema.anyOf ?? schema.oneOf)?.length > 1 && (schema.anyOf ?? schema.oneOf).pop(),
];

const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  multipleOfPrecision: 7,
  code: { optimize: false },
});

/** Gives no verdict where ajv's own code throws, as it does for some `patternProperties` beside a union. */
function judgeOf(schema) {
  const validate = ajv.compile(schema);
  return (value) => {
    try {
      return validate(value);
    } catch {
      return undefined;
    }
  };
}

/** Whether a value has, at any depth, a property that the comparison has reported as added. */
const uses = (value, added) =>
  typeof value === "object" &&
  value !== null &&
  Object.entries(value).some(
    ([key, part]) =>
      added.some(({ place }) => place.endsWith(`.${key}`) || place.endsWith(`[${JSON.stringify(key)}]`)) ||
      uses(part, added),
  );

for (const side of ["input", "output"]) {
  const rule = side === "input" ? "takes all that the old one took" : "gives only what the old one allowed";
  test(`an ${side} whose change is called safe ${rule}`, () => {
    const count = { safe: 0, breaking: 0, undecided: 0, values: 0 };
    for (let seed = 1; seed <= ROUNDS; seed++) {
      const random = seeded(side === "input" ? seed : -seed);
      const first = randomRoot(random);
      // Most of the generator's schemas are of scalars, while a tool's are mostly objects.
      if (seed % 2) first.properties.v = object({ a: { $ref: "#/$defs/B" }, b: first.properties.v });
      const second = edited(edited(first, EDITS, random, pick([1, 1, 2], random)), REWRITES, random, seed % 3);
      const [before, after] = random() < 0.5 ? [first, second] : [second, first];
      const changes = changesOf(side, before, after);
      const verdict = changes[0]?.impact ?? "safe";
      count[verdict]++;
      if (verdict !== "safe") continue;

      const [inner, outer] = side === "input" ? [before, after] : [after, before];
      const [isInner, isOuter] = [judgeOf(inner), judgeOf(outer)];
      // The one stated exception: no caller of the old input sent a property that only the new one declares.
      const added = side === "input" ? changes.filter(({ message }) => message.startsWith("was added")) : [];
      for (let round = 0; round < 200; round++) {
        const source = round % 2 ? inner : outer;
        const value = { v: valueNear(source.properties.v, source.$defs, random) };
        if (!isInner(value) || uses(value, added)) continue;
        count.values++;
        if (isOuter(value) === false) assert.unreachable(`seed ${seed}: ${JSON.stringify({ value, before, after })}`);
      }
    }
    const tally = JSON.stringify(count);
    if (process.env.DIFF_ROUNDS) console.log(tally);
    assert.ok(count.safe > ROUNDS / 3 && count.breaking > ROUNDS / 10 && count.values > 20 * ROUNDS, tally);
    assert.ok(count.undecided < ROUNDS / 5, tally);
  });

  test(`an ${side} that is written another way has no changes`, () => {
    const wrong = [];
    for (let seed = 1; seed <= ROUNDS; seed++) {
      const random = seeded(seed);
      const before = randomRoot(random);
      const after = edited(before, REWRITES, random, 4);
      assert.not.equal(after, before);
      const changes = changesOf(side, before, after);
      if (changes.length > 0) wrong.push(JSON.stringify({ seed, changes, before, after }));
    }
    assert.is(wrong.length, 0, `${wrong.length}, such as ${wrong.sort((a, b) => a.length - b.length)[0]}`);
  });

  test(`an ${side} that plainly ${side === "input" ? "accepts" : "promises"} more is safe`, () => {
    const wrong = [];
    let reported = 0;
    for (let seed = 1; seed <= ROUNDS; seed++) {
      const random = seeded(seed);
      // Under `not` and `oneOf`, a wider part can make a narrower whole.
      const text = JSON.stringify(randomRoot(random, false))
        .replaceAll('"oneOf"', '"anyOf"')
        .replaceAll('"not"', '"x"');
      const narrow = JSON.parse(text);
      // A name that is only in `required` is declared by it, and would be gone with it.
      for (const schema of partsOf(narrow))
        schema.required &&= schema.required.filter((key) => schema.properties?.[key]);
      const wide = edited(edited(narrow, WIDENINGS, random, 2), REWRITES, random);
      const changes = side === "input" ? changesOf(side, narrow, wide) : changesOf(side, wide, narrow);
      if (changes.length > 0) reported++;
      // An output's property is rightly called removed once its conditions contradict each other.
      const change = changes.find(
        ({ breaking, message }) => breaking && (side === "input" || !/^was removed/.test(message)),
      );
      if (change) wrong.push(JSON.stringify({ seed, change, narrow, wide }));
    }
    assert.is(wrong.length, 0, `${wrong.length}, such as ${wrong.sort((a, b) => a.length - b.length)[0]}`);
    assert.ok(reported > ROUNDS / 2, `only ${reported} were reported`);
  });
}

test.run();
