/** Runs every emitter over the models. Nothing here writes to the disk, so a failure leaves the output as it was. */
import { readFileSync } from "node:fs";
import { generateApps } from "./apps.js";
import { emitDescriptors } from "./descriptors/index.js";
import type { History } from "./diff/compare.js";
import { emitDiff } from "./diff/index.js";
import { emitBuilders } from "./emit/builders.js";
import { commentsFor } from "./emit/comments.js";
import { withoutUnusedImports } from "./emit/imports.js";
import { emitMetaKeys } from "./emit/meta-keys.js";
import { commentsFrom } from "./emit/own-comments.js";
import { quote } from "./emit/print.js";
import { emitIndex, emitMethods, emitRevisions } from "./emit/tables.js";
import { emitTypes } from "./emit/types.js";
import type { Models } from "./load.js";
import type { Files, Model } from "./model.js";
import { newestOf } from "./newest.js";
import { refuseProblems, signed } from "./output.js";
import { emitTranslation } from "./translation/index.js";
import { emitValidatorIndex, emitValidators } from "./validators/index.js";

/** A module of the generator that is also part of its output, without the note that says so. */
const copyOf = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8").replace(/^\/\/.*\n\n/, "");

/** A user's schema has a table of methods only if it has methods, and the facts of a revision only if it is one. */
function emitTables(model: Model): Files {
  if (!model.draft || (model.definitions.JSONRPCMessage && model.methods.length > 0)) {
    return { "index.ts": emitIndex(model), "methods.ts": emitMethods(model) };
  }
  const index = (...modules: string[]) =>
    `${modules.map((name) => `export * from "./${name}.js";\n`).join("")}\nexport const REVISION = ${quote(model.name)};\n`;
  if (model.methods.length === 0) return { "index.ts": index("builders") };
  return { "index.ts": index("builders", "methods"), "methods.ts": emitMethods(model) };
}

const commandFor = (models: Model[]) => (models.some(({ draft }) => draft) ? "mcpwright generate" : undefined);

/** The folder of one revision or extension. */
async function emitFolder(model: Model, revisions: Model[]): Promise<Files> {
  const comments = model.describe ? commentsFrom(model.describe) : commentsFor(model, revisions);
  const files: Files = {
    ...emitTables(model),
    "builders.ts": withoutUnusedImports(emitBuilders(model, comments)),
    "types.ts": await emitTypes(model, comments),
    ...emitValidators(model),
  };
  const placed = Object.entries(files).map(([path, text]) => [`${model.name}/${path}`, text]);
  return signed(Object.fromEntries(placed), `the MCP schema ${model.name}`, commandFor([model]));
}

/** One folder per model, and the helpers that those folders import. This much works outside the repository. */
export async function generateFolders(models: Model[], revisions: Model[] = []): Promise<Files> {
  const helpers = {
    "builder.ts": copyOf("copied/builder.ts"),
    "check-support.ts": copyOf("copied/check-support.ts"),
    "standard-schema.ts": copyOf("copied/standard-schema.ts"),
  };
  const files = signed(helpers, "the MCP schemas", commandFor(models));
  for (const model of models) Object.assign(files, await emitFolder(model, revisions));
  return files;
}

/** All of `generated/`: the folders, and the tables that span revisions. Throws one error with every row that it lacks. */
export async function generateAll(models: Models, history: History): Promise<Files> {
  const { revisions, extensions } = models;
  const pinned = [...revisions, ...extensions];
  const translation = emitTranslation(models);
  const newest = newestOf(models);
  const folders = await generateFolders([...new Set([...pinned, newest.core, ...newest.extensions])], revisions);
  const tables: Files = {
    "revisions.ts": emitRevisions(revisions, newest.core),
    "meta-keys.ts": emitMetaKeys(pinned),
    ...emitDescriptors(models, newest, translation.onWire),
    ...translation.files,
    "diff/compare.ts": copyOf("diff/compare.ts"),
    ...emitDiff(history),
    ...emitValidatorIndex(pinned),
  };
  refuseProblems([...pinned.flatMap((model) => model.problems), ...translation.problems]);
  return { ...folders, ...signed(tables, "the MCP schemas"), ...(await generateApps()) };
}
