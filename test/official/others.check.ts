/** Schemas of other MCP projects, and drafts of the protocol, as a user would give them to `mcpwright generate`. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import { agreement, generated, readJson } from "../support/generated.js";
import { SPEC } from "./spec.js";

const folder = join(SPEC, "others");
const names = readdirSync(folder).filter((name) => name.endsWith(".json"));

test("there are other schemas to try", () => assert.ok(names.length > 0));

for (const name of names) {
  test(`${name} generates, compiles strictly, and agrees with ajv`, async () => {
    const output = await generated(join(folder, name));
    const rounds = Math.ceil(4000 / Object.keys(output.pointers).length);
    const { valid, invalid, neverValid } = agreement(readJson(join(folder, name)), output, rounds);
    console.log(`${name}: ${valid} valid and ${invalid} invalid values. None valid for ${neverValid.length} types.`);
    // One draft joins closed objects with allOf, so some of its definitions, and all that need those, have no value.
    if (!output.notes.join().includes("no value is valid")) assert.deepEqual(neverValid, []);
  });
}

test.run();
