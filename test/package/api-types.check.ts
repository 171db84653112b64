/** `mcpwright types` as a user has it: from the tarball, without the optional peers, on official servers from npm. */
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { using, wrongCalls } from "../support/api-types.js";
import { project, sh, tarball } from "../support/packed.js";

const SERVERS = { everything: [], memory: [], filesystem: ["."], "sequential-thinking": [] };

const packageOf = (name) => `@modelcontextprotocol/server-${name}`;
const folder = project("--ignore-scripts", tarball, "@types/node@20", ...Object.keys(SERVERS).map(packageOf));
const mcpwright = (...args) => sh(folder, process.execPath, "node_modules/mcpwright/dist/cli/main.js", ...args);

test("the types of official servers compile strictly, and refuse wrong calls", () => {
  assert.not.ok(
    ["ts-morph", "json-schema-to-typescript"].some((name) => existsSync(join(folder, "node_modules", name))),
  );
  for (const [name, args] of Object.entries(SERVERS)) {
    const command = ["--", process.execPath, `node_modules/${packageOf(name)}/dist/index.js`, ...args];
    const { warnings } = JSON.parse(mcpwright("types", "--json", "--out", `${name}.mts`, ...command));
    assert.equal(warnings, []);

    const snapshot = mcpwright("inspect", "--json", "--revision", "2025-11-25", ...command);
    writeFileSync(join(folder, "snapshot.json"), snapshot);
    mcpwright("types", "snapshot.json", "--out", `${name}.mts`, "--check");
    const { tools } = JSON.parse(snapshot);
    assert.ok(tools.length > 0, name);
    writeFileSync(join(folder, `${name}-calls.mts`), using(name, wrongCalls(tools)));
  }
  const flags = ["--strict", "--exactOptionalPropertyTypes", "--module", "nodenext", "--types", "node", "--noEmit"];
  sh(folder, resolve("node_modules/.bin/tsc"), ...flags, ...Object.keys(SERVERS).map((name) => `${name}-calls.mts`));
});

test.run();
