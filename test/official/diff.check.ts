/** The comparison of servers on real answers to tools/list, from the folder `tool-lists` beside MCP_SPEC_DIR. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { diffServers } from "mcpwright/diff";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { asJson } from "../../runtime/util/json.js";
import { subschemas } from "../../runtime/util/subschemas.js";
import { SPEC } from "./spec.js";

const folder = join(SPEC, "../tool-lists");
const names = readdirSync(folder).filter((each) => each.endsWith(".json"));

test("there are lists", () => assert.ok(names.length > 0, `${folder} has none`));

for (const name of names) {
  const list = JSON.parse(readFileSync(join(folder, name), "utf8"));

  test(`${name} equals itself, also when no schema has the same text`, () => {
    const copy = JSON.parse(
      JSON.stringify(list).replaceAll('"$defs"', '"definitions"').replaceAll("#/$defs/", "#/definitions/"),
    );
    for (const { schema } of copy.tools.flatMap((tool) => [
      ...subschemas(tool.inputSchema),
      ...subschemas(tool.outputSchema),
    ])) {
      schema.$comment = "Another text";
      for (const members of [schema.anyOf, schema.oneOf, schema.enum, schema.required]) members?.reverse();
    }
    for (const other of [asJson(list), copy])
      assert.equal(diffServers(list, other), { ok: true, changes: [], notCompared: [] });
  });

  test(`${name} may gain an optional argument in each tool, but not a required one`, () => {
    for (const [required, impact] of [
      [[], "safe"],
      [["extra"], "breaking"],
    ]) {
      const copy = asJson(list);
      for (const { inputSchema } of copy.tools) {
        inputSchema.properties = { ...inputSchema.properties, extra: { type: "string" } };
        inputSchema.required = [...(inputSchema.required ?? []), ...required];
      }
      assert.equal(
        diffServers(list, copy).changes.map((change) => [change.name, change.place, change.impact]),
        list.tools.map((tool) => [tool.name, "input.extra", impact]),
      );
    }
  });
}

test.run();
