import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Core } from "../../codegen/front/core.js";
import { REVISIONS } from "../../generated/revisions.js";
import type { DefinitionSchema } from "../../generated/standard-schema.js";
import { CommandError, count, json, oneLine, tell, UsageError, write } from "../terminal.js";

const PEERS = ["ts-morph", "json-schema-to-typescript"];

export const HELP = `Usage: mcpwright generate --schema FILE --revision NAME --out DIR [--check] [--errata] [--json]

Writes TypeScript for a JSON Schema, such as a draft of MCP or an extension: types and builders in DIR/NAME/index.ts,
and type guards and Standard Schemas in DIR/NAME/validate.ts. It needs ${PEERS.join(" and ")} installed.

  --schema FILE     the JSON Schema
  --revision NAME   what to call it: the name of its folder, and the value of REVISION
  --out DIR         where to write. Files that the command did not write are never replaced or removed
  --check           write nothing, and fail if the output is stale
  --errata          correct the known faults of the official schemas, where the file has them too

Examples:
  mcpwright generate --schema server-card.json --revision card --out src/mcp
  mcpwright generate --schema draft/schema.json --revision next --out src/mcp --errata
`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const OPTIONS = { schema: text, revision: text, out: text, check: flag, errata: flag, json: flag };

/** The package has no schema files, but each definition's Standard Schema knows its JSON Schema. */
export const CORE: Core = {
  revisions: REVISIONS,
  async schemaOf(revision) {
    const exported: Record<string, Partial<DefinitionSchema<unknown>>> = await import(`mcpwright/${revision}/validate`);
    const sources = Object.values(exported).flatMap((each) => each["~source"] ?? []);
    const $defs = Object.fromEntries(sources.map(({ name, json }) => [name, json()]));
    return JSON.stringify({ $defs }, (_key, value) =>
      value?.["~source"] ? `#/$defs/${value["~source"].name}` : value,
    );
  },
};

function isInstalled(name: string): boolean {
  try {
    return Boolean(import.meta.resolve(name));
  } catch {
    return false;
  }
}

function loadGenerator() {
  const missing = PEERS.filter((name) => !isInstalled(name));
  if (missing.length === 0) return import("../../codegen/draft.js");
  // The project matters, because the copy that `npx` downloads cannot see a project's packages.
  throw new UsageError(
    `generate needs ${missing.join(" and ")}. In a project that has mcpwright installed, run:\n\n` +
      `  npm install --save-dev ${missing.join(" ")}\n`,
  );
}

export async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const { schema, revision, out, check, errata } = values;
  if (!schema || !revision || !out) {
    throw new UsageError("generate needs --schema, --revision and --out. See mcpwright generate --help.");
  }
  if (!/^\w[\w.-]*$/.test(revision)) {
    throw new UsageError(
      `--revision names a folder, so it takes letters, digits, ".", "_" and "-", not "${revision}".`,
    );
  }
  const { generateDraft, SchemaError } = await loadGenerator();
  const { changes, notes } = await generateDraft({ schema, revision, out, check, errata, core: CORE }).catch(
    (error) => {
      throw error instanceof SchemaError ? new CommandError(error.message) : error;
    },
  );

  const isStale = check && changes.length > 0;
  if (values.json) await write(`${json({ changes, notes })}\n`);
  else if (isStale) {
    for (const { path, state } of changes) tell(`${state}: ${join(out, path)}\n`);
    tell("The output is stale. Run the same command without --check.\n");
  } else {
    const summary = `${join(out, revision)} is up to date: ${count(changes.length, "file")} changed.`;
    await write(`${[...notes, summary].map(oneLine).join("\n")}\n`);
  }
  return isStale ? 1 : 0;
}
