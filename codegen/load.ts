/** From schema files to models: read, check, normalise, correct, and derive the methods. */
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { type ParsedFile, parseSchemaFile, refuseReference } from "./front/definitions.js";
import { withErrata } from "./front/errata.js";
import { withMethods } from "./front/methods.js";
import { normalise } from "./front/normalise.js";
import { readPinned, type Source } from "./front/sources.js";
import { type Model, newModel, SchemaError } from "./model.js";
import { refuseProblems } from "./output.js";

const SOURCES = fileURLToPath(new URL("../schema/sources.json", import.meta.url));
const CACHE = fileURLToPath(new URL("../schema/official", import.meta.url));

interface Sources {
  revisions: Source[];
  extensions: (Source & { base: string })[];
}

export interface Models {
  /** Oldest first. */
  revisions: Model[];
  /** Each extension, once for every revision that it extends, oldest first. */
  extensions: Model[];
}

interface Loaded {
  model: Model;
  parsed: ParsedFile;
}

/** Throws one error that names everything in the file that cannot be generated. */
export function uncorrected(name: string, parsed: ParsedFile): Model {
  for (const reference of parsed.unresolved) refuseReference(parsed, reference);
  const { file, pointers, notes } = parsed;
  const definitions = normalise(parsed);
  refuseProblems(parsed.problems);
  return { ...newModel({ name, file, pointers, definitions }), notes };
}

/**
 * An extension's file repeats the definitions that it uses of the revision that it was written for, the first of
 * `bases`. The rest is its own, and is laid over each of `bases`, so that the extension follows their changes.
 */
function extend(name: string, parsed: ParsedFile, bases: [Loaded, ...Loaded[]]): Model[] {
  const [{ model: first }] = bases;
  const written = uncorrected(name, parsed).definitions;
  const isOwn = ([key]: [string, unknown]) => !isDeepStrictEqual(written[key], first.official?.[key]);
  const own = Object.fromEntries(Object.entries(parsed.definitions).filter(isOwn));
  const extension = { name, since: first.name };
  return bases.map((base) => {
    const merged = normalise({ ...parsed, definitions: { ...base.parsed.definitions, ...own } });
    refuseProblems(parsed.problems);
    const definitions = Object.fromEntries(Object.keys(own).map((key) => [key, merged[key] ?? {}]));
    const folder = base === bases.at(-1) ? name : `${name}-${base.model.name}`;
    const model = newModel({ name: folder, file: parsed.file, pointers: parsed.pointers, definitions });
    return withMethods({ ...model, base: base.model, extension, official: definitions });
  });
}

/** Loads every schema that `schema/sources.json` pins. `from` holds a `<name>/schema.json` for each. */
export async function loadModels({ from }: { from?: string } = {}): Promise<Models> {
  const sources: Sources = JSON.parse(await readFile(SOURCES, "utf8"));
  const read = async (source: Source) => parseSchemaFile(await readPinned(source, { from, cache: CACHE }));
  const revisions: Loaded[] = [];
  for (const source of sources.revisions.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const parsed = await read(source);
    const model = { ...uncorrected(source.name, parsed), previous: revisions.at(-1)?.model };
    revisions.push({ model: withMethods(withErrata(model)), parsed });
  }
  const extensions: Model[] = [];
  for (const [index, source] of sources.extensions.entries()) {
    const [first, ...later] = revisions.filter(({ model }) => model.name >= source.base);
    if (first?.model.name !== source.base) {
      throw new SchemaError(SOURCES, `/extensions/${index}/base`, `${source.base} is not a pinned revision`);
    }
    extensions.push(...extend(source.name, await read(source), [first, ...later]));
  }
  return { revisions: revisions.map(({ model }) => model), extensions };
}
