/**
 * `mcpwright types` on a large server, and the compiler on its output: with one call, and with a call of every tool.
 * diff.js uses the same server.
 */
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect } from "../harness/drive.js";

export const COUNT = 500;
const TYPES = [resolve("dist/cli/main.js"), "types", "tools.json"];
const tsc = (program) => [resolve("node_modules/typescript/bin/tsc"), "--project", `${program}.json`];

const described = (schema) => ({ ...schema, description: "Says what this member is for, in about one line of text." });
const object = (properties, required = []) => ({ type: "object", properties, required });
const text = described({ type: "string" });

export const tool = (n) => ({
  name: `tool_${n}`,
  description: "Finds records.\nEach has an id and a title.",
  inputSchema: {
    ...object(
      {
        [`query${n}`]: text,
        limit: described({ type: "integer", default: 10 }),
        order: described({ enum: ["newest", "oldest", `by${n}`] }),
        cursor: described({ anyOf: [{ type: "string" }, { type: "null" }] }),
        filter: described({ $ref: "#/$defs/Filter" }),
      },
      [`query${n}`],
    ),
    $defs: {
      Filter: {
        oneOf: [
          object({ field: text, equals: text }, ["field", "equals"]),
          object({ all: { type: "array", items: { $ref: "#/$defs/Filter" } } }, ["all"]),
        ],
      },
    },
  },
  outputSchema: object({ [`hits${n}`]: { type: "array", items: object({ id: text, title: text }) } }, [`hits${n}`]),
});

const call = (n) => `
  (await client.callTool("tool_${n}", { query${n}: "a", filter: { all: [{ field: "b", equals: "c" }] } }))
    .structuredContent?.hits${n}[0]?.id satisfies string | undefined;`;

export const each = (make) => Array.from({ length: COUNT }, (_, n) => make(n));

const program = (calls) => `
  import { connect } from "mcpwright/client";
  import type { Api } from "./api.js";
  const client = await connect<Api>("http://127.0.0.1/mcp");
  ${calls}
  // @ts-expect-error
  await client.callTool("tool_0", { query1: "a" });`;

const compilerOptions = { strict: true, module: "nodenext", types: ["node"], skipLibCheck: true, noEmit: true };

export const node = (cwd, args) =>
  promisify(execFile)(process.execPath, args, { cwd, env: { ...process.env, NODE_OPTIONS: "" }, maxBuffer: 1e8 });

/** The folder is inside the checkout, where "mcpwright" names the built package. */
async function fixture(scope) {
  mkdirSync(".cache/bench", { recursive: true });
  const folder = mkdtempSync(".cache/bench/types-");
  scope.defer(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "tools.json"), JSON.stringify({ tools: each(tool) }));
  for (const [name, calls] of Object.entries({ one: call(0), all: each(call).join("") })) {
    writeFileSync(join(folder, `${name}.ts`), program(calls));
    writeFileSync(join(folder, `${name}.json`), JSON.stringify({ compilerOptions, files: [`${name}.ts`] }));
  }
  await node(folder, [...TYPES, "--out", "api.ts"]);
  return { folder };
}

/** A run that fails, as the compiler does for any error, fails the row. */
const row = (name, args, seconds, check) => ({
  name,
  fixture,
  rounds: 3,
  target: { under: seconds * 1e6 },
  contenders: {
    mcpwright: (scope) => ({
      async sample() {
        const began = performance.now();
        const { stdout, stderr } = await node(scope.shared.folder, args);
        expect(check(stdout) && stderr === "", true);
        return { value: 1000 * (performance.now() - began) };
      },
    }),
  },
});

const isEmpty = (errors) => errors === "";

export default [
  row(`the types command on ${COUNT} tools, elapsed`, TYPES, 2, (source) => source.includes(`hits${COUNT - 1}`)),
  row(`tsc on the types of ${COUNT} tools and one call, elapsed`, tsc("one"), 3, isEmpty),
  row(`tsc on the types of ${COUNT} tools and a call of each, elapsed`, tsc("all"), 3, isEmpty),
];
