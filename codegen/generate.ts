/** Runs every emitter over the models. Nothing here touches the disk, so a failure leaves the output as it was. */
import type { History } from "./diff/compare.js";
import { emitDiff } from "./diff/index.js";
import { emitBuilderHelper, emitBuilders } from "./emit/builders.js";
import { commentsFor } from "./emit/comments.js";
import { emitIndex, emitMethods, emitRevisions } from "./emit/tables.js";
import { emitTypes } from "./emit/types.js";
import type { Models } from "./load.js";
import type { Files, Model } from "./model.js";
import { signed } from "./output.js";
import { emitTranslation } from "./translation/index.js";
import { emitCheckSupport, emitValidatorIndex, emitValidators } from "./validators/index.js";

/** The folder of one revision or extension. */
async function emitFolder(model: Model, revisions: Model[]): Promise<Files> {
  const comments = commentsFor(model, revisions);
  const files: Files = {
    "index.ts": emitIndex(model),
    "methods.ts": emitMethods(model),
    "builders.ts": emitBuilders(model, comments),
    "types.ts": await emitTypes(model, comments),
    ...emitValidators(model),
  };
  const placed = Object.entries(files).map(([path, text]) => [`${model.name}/${path}`, text]);
  return signed(Object.fromEntries(placed), `the MCP schema ${model.name}`);
}

/** One folder per model, and the helpers that those folders import. This much works outside the repository. */
export async function generateFolders(models: Model[], revisions: Model[] = []): Promise<Files> {
  const files = signed({ ...emitBuilderHelper(), ...emitCheckSupport() }, "the MCP schemas");
  for (const model of models) Object.assign(files, await emitFolder(model, revisions));
  return files;
}

/** All of `generated/`: the folders, and the tables that span revisions. */
export async function generateAll({ revisions, extensions }: Models, history: History): Promise<Files> {
  const folders = await generateFolders([...revisions, ...extensions], revisions);
  const tables: Files = {
    "revisions.ts": emitRevisions(revisions),
    ...emitTranslation(revisions),
    ...emitDiff(history),
    ...emitValidatorIndex([...revisions, ...extensions]),
  };
  return { ...folders, ...signed(tables, "the MCP schemas") };
}
