/** Generates from any schema file, with no pin and no rows in `schema/`. This is what `mcpwright generate` runs. */
import { isDeepStrictEqual } from "node:util";
import { requireCompiles } from "./compiles.js";
import { planBuilder } from "./emit/builder-plan.js";
import { type Core, linkToCore } from "./front/core.js";
import { parseSchemaFile } from "./front/definitions.js";
import { withErrata } from "./front/errata.js";
import { withMethods } from "./front/methods.js";
import { normalise } from "./front/normalise.js";
import { descriptionsOf } from "./front/prose.js";
import { readSchemaFile } from "./front/sources.js";
import { generateFolders } from "./generate.js";
import { isNever, located, type Model, newModel, notice, pointerTo, refTo, SchemaError, variantsOf } from "./model.js";
import { type Change, changesIn, refuseProblems, write } from "./output.js";

export { SchemaError } from "./model.js";

export interface DraftOptions {
  schema: string;
  revision: string;
  core: Core;
  /** Whether to correct the faults of the official schemas where the file has them too. */
  errata?: boolean;
}

/** The emitter of builders stops at the first object that can have none, so each is tried here first. */
function builderProblems(model: Model): string[] {
  return Object.keys(model.definitions).flatMap((definition) =>
    variantsOf(model, refTo(definition)).flatMap(({ name = definition, schema }) => {
      try {
        planBuilder({ ...model, notes: [] }, name, schema);
        return [];
      } catch (error) {
        if (error instanceof SchemaError) return error.message;
        throw error;
      }
    }),
  );
}

/** A closed part of an `allOf` forbids the members of the other parts, which is seldom what its author meant. */
function noteImpossible(model: Model): void {
  for (const [name, { required = [], properties = {} }] of Object.entries(model.definitions)) {
    const key = required.find((each) => isNever(properties[each] ?? {}));
    if (key) notice(model, pointerTo(model, name), `no value is valid, as "${key}" is both required and forbidden`);
  }
}

/** Throws one error that names everything in the file that cannot be generated. */
export async function loadDraft({ schema: file, revision: name, core, errata }: DraftOptions): Promise<Model> {
  const parsed = parseSchemaFile(await readSchemaFile(file));
  const base = await linkToCore(parsed, core);
  const definitions = normalise(parsed, base?.parsed);
  const { pointers, notes } = parsed;
  const written = {
    ...newModel({ name, file, pointers, definitions }),
    draft: true,
    base: base?.model,
    notes,
    official: definitions,
  };

  const corrected = withErrata(written);
  const faulty = Object.keys(definitions).filter(
    (key) => !isDeepStrictEqual(definitions[key], corrected.definitions[key]),
  );
  if (!errata && faulty.length > 0) {
    const count = faulty.length > 1 ? `${faulty[0]} and ${faulty.length - 1} more` : faulty[0];
    notes.push(located(file, "", `--errata would correct ${count}, as mcpwright does in the official schemas`));
  }
  const model = { ...withMethods(errata ? corrected : written), describe: descriptionsOf(parsed) };
  refuseProblems([...parsed.problems, ...builderProblems(model)]);
  noteImpossible(model);
  return model;
}

/** Brings `out` up to date or, with `check`, only compares. `notes` say what was assumed. */
export async function generateDraft(
  options: DraftOptions & { out: string; check?: boolean },
): Promise<{ changes: Change[]; notes: string[] }> {
  const model = await loadDraft(options);
  // The emitters' own notes ask for rows in `schema/`, which a user does not have.
  const notes = [...new Set(model.notes)];
  const files = await generateFolders([model]);
  const output = { folder: options.out, exclusive: false };
  const changes = changesIn(output, files);
  if (options.check || changes.length === 0) return { changes, notes };
  requireCompiles(files);
  return { changes: write(output, files), notes };
}
