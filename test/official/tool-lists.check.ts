/** `mcpwright types` on real servers' answers to tools/list, from the folder `tool-lists` beside MCP_SPEC_DIR. */
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { mcpwright } from "../cli/support.js";
import { errorsOf, wrongCalls } from "../support/api-types.js";
import { SPEC } from "./spec.js";

const folder = join(SPEC, "../tool-lists");

test("every list gives types without a warning, which compile strictly and refuse wrong calls", async () => {
  const cases = {};
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".json"))) {
    const { code, stdout, stderr } = await mcpwright(["types", join(folder, name)]);
    assert.equal([name, code, stderr], [name, 0, ""]);
    const { tools } = JSON.parse(readFileSync(join(folder, name), "utf8"));
    cases[basename(name, ".json")] = { api: stdout, calls: wrongCalls(tools) };
  }
  assert.ok(Object.keys(cases).length > 0, `${folder} has no lists`);
  assert.is(errorsOf(cases), "");
});

test.run();
