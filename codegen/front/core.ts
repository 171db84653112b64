/** Resolves a user's references to core MCP types, which the output then imports from the installed package. */
import { located, type Model, newModel, refName, refTo } from "../model.js";
import { type ParsedFile, parseSchemaFile, refuseReference } from "./definitions.js";
import type { Reference } from "./keywords.js";
import { normalise } from "./normalise.js";

/** The revisions that the installed package has. */
export interface Core {
  /** Newest first. */
  revisions: readonly string[];
  /** The text of a schema file with a revision's definitions under `$defs`. */
  schemaOf(revision: string): Promise<string>;
}

const DEFINITION = /^(?<address>[^#]*)#\/(?:\$|%24)?(?:defs|definitions)\/(?<name>\w+)$/;

/** The official file wherever it is hosted, without a date: `.../schema/draft/schema.json`. */
const UNDATED = /modelcontextprotocol.*\/(schema|draft|latest)\/schema\.json$/;

interface CoreReference {
  reference: Reference;
  name: string;
  revision?: string;
}

function asCoreReference(reference: Reference, { revisions }: Core): CoreReference | undefined {
  const { address, name } = DEFINITION.exec(reference.ref)?.groups ?? {};
  if (address === undefined || name === undefined) return undefined;
  const revision = revisions.find((date) => address.includes(date));
  return revision || address === "" || UNDATED.test(address) ? { reference, name, revision } : undefined;
}

export interface Base {
  model: Model;
  parsed: ParsedFile;
}

/** Settles every unresolved reference of `parsed`, and gives the revision that any of them leads to. */
export async function linkToCore(parsed: ParsedFile, core: Core): Promise<Base | undefined> {
  const links = parsed.unresolved.flatMap((reference) => {
    const link = asCoreReference(reference, core);
    if (!link) refuseReference(parsed, reference, "names no definition in this file or in a revision of MCP");
    return link ?? [];
  });
  const revision = links.find((link) => link.revision)?.revision ?? core.revisions[0];
  if (links.length === 0 || !revision) return undefined;

  const bytes = new TextEncoder().encode(await core.schemaOf(revision));
  const base = parseSchemaFile({ file: `mcpwright/${revision}`, bytes }, Object.keys(parsed.definitions));
  const localNames = new Map(Object.entries(base.pointers).map(([local, pointer]) => [refName(pointer), local]));
  for (const { reference, name, revision: named } of links) {
    const local = localNames.get(name);
    if (named && named !== revision) {
      refuseReference(
        parsed,
        reference,
        `is in ${named}, but an earlier reference chose ${revision}. Use one revision.`,
      );
    } else if (local) {
      Object.assign(reference.holder, refTo(local));
      if (!named) parsed.notes.push(located(parsed.file, "", `${reference.ref} is taken for ${name} of ${revision}`));
    } else refuseReference(parsed, reference, `names no definition in this file or in ${revision}`);
  }
  const { file, pointers } = base;
  return { model: newModel({ name: revision, file, pointers, definitions: normalise(base) }), parsed: base };
}
