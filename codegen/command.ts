/** The command line of `npm run generate`. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { requireCompiles } from "./compiles.js";
import { historyOf } from "./diff/history.js";
import { manualPage, summaries } from "./diff/index.js";
import { generateAll } from "./generate.js";
import { loadModels } from "./load.js";
import { type Files, type Model, SchemaError } from "./model.js";
import { changesIn, type Output, signed, UsageError, write } from "./output.js";

const GENERATED = fileURLToPath(new URL("../generated", import.meta.url));
const DOCS = fileURLToPath(new URL("../docs", import.meta.url));

const USAGE = `Usage: npm run generate -- [--from DIR] [--out DIR] [--check]

  --from DIR       read the pinned schemas from DIR/<name>/schema.json, not from the cache or their URLs
  --out DIR        write to DIR, not to generated/ and docs/revisions.md
  --check          write nothing, and fail if the output is stale

With --schema FILE, this is "mcpwright generate --errata".`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const OPTIONS = { from: text, out: text, check: flag, help: flag };

function printNotes(models: Model[]): void {
  const notes = new Set(models.flatMap((model) => model.notes));
  if (notes.size > 0) console.log("Assumed, for want of a row in schema/:");
  for (const note of notes) console.log(`  ${note}`);
}

async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: OPTIONS });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const models = await loadModels({ from: values.from });
  const history = historyOf(models);
  const files = await generateAll(models, history);
  printNotes([...models.revisions, ...models.extensions]);
  const output: Output = { folder: values.out ?? GENERATED, exclusive: values.out === undefined };
  if (!values.check && changesIn(output, files).length > 0) requireCompiles(files);
  const outputs: [Output, Files][] = [[output, files]];
  if (output.exclusive) {
    const page = signed({ "revisions.md": manualPage(history) }, "the MCP schemas");
    outputs.push([{ folder: DOCS, exclusive: false }, page]);
  }
  const changes = outputs.flatMap(([to, texts]) =>
    (values.check ? changesIn : write)(to, texts).map((change) => ({ ...change, folder: to.folder })),
  );
  if (values.check && changes.length > 0) {
    for (const { folder, path, state } of changes) console.error(`${state}: ${join(folder, path)}`);
    console.error("The output is stale. Run the same command without --check.");
    return 1;
  }
  // The checks follow a revision's schema alone, while the comments on its types also follow the other revisions.
  const changed = (revision: string) => changes.some(({ path }) => path === `${revision}/checks.ts`);
  for (const summary of summaries(history, changed)) console.log(summary);
  console.log(`${output.folder} is up to date: ${Object.keys(files).length} files, ${changes.length} changed.`);
  return 0;
}

/** Returns the exit code. Only a fault of the generator itself is thrown, with its stack trace. */
export async function main(args: string[]): Promise<number> {
  try {
    return await run(args);
  } catch (error) {
    const { message, code, syscall } = error as NodeJS.ErrnoException;
    if (code?.startsWith("ERR_PARSE_ARGS")) console.error(`${message}\n\n${USAGE}`);
    else if (error instanceof SchemaError || error instanceof UsageError || syscall) console.error(message);
    else throw error;
    return 1;
  }
}
