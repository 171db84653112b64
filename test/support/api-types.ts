/** Compiles what `mcpwright types` writes, together with code that uses it. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { typeErrors } from "./compiler.js";
import { temporaryFolder } from "./system.js";

const root = temporaryFolder();

/** The paths of these sources, saved as modules in a new folder. The one named `api` is imported as "./api.mjs". */
export function modules(sources) {
  const folder = mkdtempSync(join(root, "api-"));
  return Object.entries(sources).map(([name, source]) => {
    writeFileSync(join(folder, `${name}.mts`), source);
    return join(folder, `${name}.mts`);
  });
}

/** Code that makes `calls` on a `client` with the `Api` of the module `name`. */
export const using = (name, calls) => `
  import { connect } from "mcpwright/client";
  import type { Api } from "./${name}.mjs";
  const client = await connect<Api>("http://127.0.0.1/mcp");
  ${calls}`;

/** The compiler's errors for each `{ api, calls }`, by name. */
export function errorsOf(cases) {
  const sources = Object.entries(cases).flatMap(([name, { api, calls }]) => [
    [name, api],
    [`${name}-calls`, using(name, calls)],
  ]);
  return typeErrors(modules(Object.fromEntries(sources)), { noUnusedLocals: true });
}

/** For each listed tool, calls that must not compile: a wrong name, no arguments, a stray one, and each of a wrong type. */
export function wrongCalls(tools) {
  const calls = tools.flatMap(({ name, inputSchema: { properties = {}, required = [], additionalProperties } }) => {
    const tool = JSON.stringify(name);
    const valid = `...(null! as Api["tools"][${tool}]["input"])`;
    const plain = Object.keys(properties).filter((key) => typeof properties[key].type === "string");
    return [
      `await client.callTool(${tool}, { ${valid} });`,
      ...[
        `${JSON.stringify(`${name}?`)}, { ${valid} }`,
        ...(required.length > 0 ? [tool] : []),
        ...(additionalProperties ? [] : [`${tool}, { ${valid}, stray: 1 }`]),
        ...plain.map(
          (key) => `${tool}, { ${valid}, ${JSON.stringify(key)}: ${properties[key].type === "string" ? 1 : '"a"'} }`,
        ),
      ].map((wrong) => `// @ts-expect-error\nawait client.callTool(${wrong});`),
    ];
  });
  return calls.join("\n");
}
