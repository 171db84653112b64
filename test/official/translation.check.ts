import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { validate } from "mcpwright/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { loadModels } from "../../codegen/load.js";
import { SHAPES } from "../../generated/translation/shapes.js";
import { withoutNulls } from "../../runtime/translate/nulls.js";
import { attempt, MODERN, NOVEMBER, PAIRS } from "../support/translation.js";
import { generateValue, seeded } from "../support/values.js";
import { SPEC } from "./spec.js";

const { revisions } = await loadModels({ from: SPEC });
const definitionsOf = Object.fromEntries(revisions.map(({ name, definitions }) => [name, definitions]));

/** Forbids undeclared members, except those that a base type declares or that hosts send regardless. */
function closed(schema, name, legacy) {
  const copy = { ...schema };
  for (const key of ["items", "additionalProperties"]) if (copy[key]) copy[key] = closed(copy[key], "", legacy);
  if (copy.anyOf) copy.anyOf = copy.anyOf.map((variant) => closed(variant, "", legacy));
  if (!copy.properties || /^_meta$|MetaObject$|putSchema$/.test(name)) return copy;
  const members = Object.entries(copy.properties).map(([key, member]) => [key, closed(member, key, legacy)]);
  const inherited = [
    ...(legacy && copy.properties.method ? ["jsonrpc", "id"] : []),
    ...(legacy && name === "params" ? ["_meta"] : []),
    ...(name.endsWith("Capabilities") ? ["extensions"] : []),
  ];
  copy.properties = Object.fromEntries([...inherited.map((key) => [key, {}]), ...members]);
  // The value generator fills open objects with members named extra0, extra1 and so on.
  if (members.length > 0 && !copy.additionalProperties?.type && !/^(params|Result|data)$/.test(name)) {
    copy.additionalProperties = false;
  }
  if (name === "params") copy.additionalProperties ??= false;
  return { ...copy, patternProperties: { "^extra\\d$": {} } };
}

const ajv = new Ajv({ strict: false, validateFormats: false, inlineRefs: false, code: { optimize: false } });
for (const [revision, definitions] of Object.entries(definitionsOf)) {
  const copies = Object.entries(definitions).map(([name, schema]) => [name, closed(schema, name, revision !== MODERN)]);
  ajv.addSchema({ definitions: Object.fromEntries(copies) }, revision);
}

/** Whether the value translated. If it did, it must fit the closed target, and each loss must point into the input. */
function translates(type, value, from, to) {
  const result = attempt(type, value, from, to);
  if (!result) return false;
  const context = JSON.stringify({ type, from, to, value, result });
  const fits = ajv.getSchema(`${to}#/definitions/${type}`);
  assert.ok(fits(result.value), `${ajv.errorsText(fits.errors)}\n${context}`);
  if (to !== MODERN)
    assert.not.match(JSON.stringify(result.value), /"resultType"|protocol\/(client|server|protocol)/, context);
  for (const { path } of result.losses) {
    const keys = path.split("/").slice(1);
    const lost = keys.reduce((part, key) => part?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], value);
    assert.is.not(lost, undefined, `${path}\n${context}`);
  }
  return true;
}

/** Older definitions leave the id to their base, and a request for input has none. */
const withId = (type, value) => (/Request$/.test(type) && type !== "Request" ? { id: 1, ...value } : value);

/** Types with variants or members that some revision must refuse. */
const REFUSABLE =
  /^(Client|Server|JSONRPC|Sampling|CreateMessage|Elicit|Enum|Primitive|Cancelled|(Paginated)?Result$|EmptyResult)|^(CallTool|GetPrompt|ReadResource)Request/;

for (const [from, to] of PAIRS.filter(([from, to]) => from !== to)) {
  test(`generated values of every common type go from ${from} to ${to}`, () => {
    const random = seeded(7);
    const outcomes = Object.keys(definitionsOf[from])
      .filter((type) => type in definitionsOf[to])
      .flatMap((type) =>
        Array.from({ length: 24 }, (_, round) => {
          const value = withId(type, generateValue(definitionsOf[from], type, random, { optional: (round % 4) / 3 }));
          const done = translates(type, value, from, to);
          assert.ok(done || REFUSABLE.test(type), `${type} was refused: ${JSON.stringify(value)}`);
          return done;
        }),
      );
    const share = outcomes.filter(Boolean).length / outcomes.length;
    assert.ok(share > 0.8, `only ${share} translated`);
  });
}

const examples = readdirSync(join(SPEC, MODERN, "examples")).flatMap((type) =>
  readdirSync(join(SPEC, MODERN, "examples", type)).map((file) => [
    type,
    JSON.parse(readFileSync(join(SPEC, MODERN, "examples", type, file), "utf8")),
  ]),
);

test("the official examples go down to each revision, and from there to every other", () => {
  const outcomes = PAIRS.filter(([from, to]) => from !== to).flatMap(([from, to]) =>
    examples
      .filter(([type]) => type in definitionsOf[from] && type in definitionsOf[to])
      .flatMap(([type, example]) => {
        const start = from === MODERN ? example : attempt(type, withId(type, example), MODERN, from)?.value;
        return start === undefined ? [] : [translates(type, withId(type, start), from, to)];
      }),
  );
  assert.ok(outcomes.filter(Boolean).length > outcomes.length * 0.9);
});

test("withoutNulls leaves valid values alone, and repairs a null in any optional member", () => {
  const random = seeded(9);
  for (const revision of [NOVEMBER, MODERN]) {
    const definitions = definitionsOf[revision];
    for (const [type, { properties = {}, required = [], requiredAny = [] }] of Object.entries(definitions)) {
      if (!(type in SHAPES)) continue;
      const value = generateValue(definitions, type, random);
      assert.is(withoutNulls(type, value, revision), value, type);
      for (const key of Object.keys(properties).filter((name) => ![...required, ...requiredAny].includes(name))) {
        assert.ok(
          validate(revision, type, withoutNulls(type, { ...value, [key]: null }, revision)).ok,
          `${type}.${key}`,
        );
      }
    }
  }
});

test.run();
