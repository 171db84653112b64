/** ajv judges the generated checks, on random schemas. SEED and ROUNDS in the environment give a longer run. */
import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";
import { test } from "uvu";
import { requireCompiles } from "../../codegen/compiles.js";
import { generateFolders } from "../../codegen/generate.js";
import { ASSERTIONS } from "../../codegen/validators/assertions.js";
import { isBase64, isUri, isUriTemplate } from "../../generated/check-support.js";
import { checksOf, leadsInto, modelOf } from "../support/checks.js";
import { ASSERTION_SAMPLES, randomDefinitions, valueNear } from "../support/random-schemas.js";
import { seeded } from "../support/values.js";

const { SEED = 1, ROUNDS = 200 } = process.env;
const random = seeded(Number(SEED));

/** Loading refuses parts that contradict each other, and a definition that is merged into itself. */
async function loads(group) {
  try {
    return await modelOf(group);
  } catch (error) {
    if (error.message.includes("cannot merge")) return false;
    throw error;
  }
}

const groups = [];
for (let round = 0; round < Number(ROUNDS); round++) {
  const group = randomDefinitions([`A${round}`, `B${round}`, `C${round}`], random);
  if (await loads(group)) groups.push(group);
}
const $defs = Object.assign({}, ...groups);
const model = await modelOf($defs);

test("the random schemas use every supported keyword, and most of them load", () => {
  assert.deepEqual(Object.keys(ASSERTION_SAMPLES).sort(), Object.keys(ASSERTIONS).sort());
  const others =
    "$ref type const enum properties required additionalProperties propertyNames items anyOf oneOf allOf not";
  const text = JSON.stringify($defs);
  for (const keyword of [...Object.keys(ASSERTIONS), ...others.split(" ")])
    assert.ok(text.includes(`"${keyword}":`), keyword);
  assert.ok(groups.length > Number(ROUNDS) / 2, `${groups.length} loaded`);
});

test("the checks give ajv's verdict on valid and invalid values, with a path into the value", async () => {
  const checks = await checksOf(model);
  const formats = { byte: isBase64, uri: isUri, "uri-template": isUriTemplate, colour: true };
  const ajv = new Ajv2020({ strict: false, multipleOfPrecision: 9, formats, code: { optimize: false } });
  const counts = { valid: 0, invalid: 0 };
  for (const [index, group] of groups.entries()) {
    ajv.addSchema({ $defs: group }, `group${index}`);
    for (const name of Object.keys(group)) {
      for (let round = 0; round < 100; round++) {
        const value = valueNear(group[name], group, random);
        const valid = ajv.validate(`group${index}#/$defs/${name}`, value);
        const issue = checks[`check${name}`](value);
        if (valid === Boolean(issue) || (issue && !leadsInto(value, issue.path))) {
          assert.fail(JSON.stringify({ name, value, valid, issue, group }));
        }
        counts[valid ? "valid" : "invalid"]++;
      }
    }
  }
  assert.ok(counts.valid > counts.invalid / 3 && counts.invalid > counts.valid / 3, JSON.stringify(counts));
});

test("everything that is generated from the random schemas compiles", async () => {
  requireCompiles(await generateFolders([model]));
});

test("a collector gives its check's verdict and first issue, and later issues that lead into the value", async () => {
  const [checks, collectors] = [await checksOf(model), await checksOf(model, "collectors")];
  let withLater = 0;
  for (const [name, schema] of Object.entries($defs)) {
    for (let count = 0; count < 20; count++) {
      const value = valueNear(schema, $defs, random);
      const { later = [], ...first } = collectors[`check${name}`](value) ?? {};
      const about = `${name} on ${JSON.stringify(value)}`;
      assert.deepEqual(first, checks[`check${name}`](value) ?? {}, about);
      for (const { path } of later) assert.ok(leadsInto(value, path), about);
      if (later.length > 0) withLater++;
    }
  }
  assert.ok(withLater > Number(ROUNDS), `${withLater} values had several issues`);
});

test.run();
