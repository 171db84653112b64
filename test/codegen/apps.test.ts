/** The generator on a real official file, which npm has installed. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "uvu";
import { generateApps } from "../../codegen/apps.js";
import { agreement, generated, readJson } from "../support/generated.js";

const file = createRequire(import.meta.url).resolve("@modelcontextprotocol/ext-apps/schema.json");

test("the types of mcpwright/apps are those of the official schema, each with hover text", async () => {
  const committed = readFileSync("generated/ext-apps/types.ts", "utf8");
  assert.deepEqual(await generateApps(), { "ext-apps/types.ts": committed });
  for (const name of Object.keys(readJson(file).$defs))
    assert.ok(committed.includes(`*/\nexport type ${name} =`), name);
});

test("the official schema of MCP Apps generates, compiles strictly, and agrees with ajv", async () => {
  const root = readJson(file);
  // Its references to nested definitions start from the enclosing schema, where ajv does not look.
  root.$defs = Object.assign({}, ...Object.values(root.$defs).map(({ $defs }) => $defs), root.$defs);
  assert.deepEqual(agreement(root, await generated(file), 8).neverValid, []);
});

test.run();
