/** `inspect` on real servers' answers to tools/list, each served as it is by a raw server. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "mcpwright/inspect";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cleanUp, LEGACY, scriptedHttp } from "../client/scripted.js";
import { SPEC } from "./spec.js";

test.after.each(cleanUp);

const folder = join(SPEC, "../tool-lists");
const names = readdirSync(folder).filter((name) => name.endsWith(".json"));

/** The Python SDK writes a recursive model as a bare `$ref`, where 2025-11-25 requires `"type": "object"`. */
const TRUE_FINDINGS = { "pysdk.json": ["invoice /outputSchema/type"] };

test("there are lists", () => assert.ok(names.length > 0, `${folder} has no lists`));

for (const name of names) {
  test(`${name} is shown as it is, with no false finding`, async () => {
    const result = JSON.parse(readFileSync(join(folder, name), "utf8"));
    const initialize = { result: { ...LEGACY.initialize.result, capabilities: { tools: {} } } };
    const { url } = await scriptedHttp({ initialize, "tools/list": { result } });
    const { tools, revisions } = await inspect(url);
    assert.equal(tools, result.tools);
    assert.equal(
      revisions.flatMap(({ findings }) => findings.map(({ entry, path }) => `${entry} ${path}`)),
      TRUE_FINDINGS[name] ?? [],
    );
  });
}

test.run();
