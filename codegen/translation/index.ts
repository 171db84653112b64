/** Emits the tables that drive translation between revisions. */
import { CHANGES, type Changes } from "../../schema/translation.js";
import { Lineage, nameOf, present } from "../lineage.js";
import type { Models } from "../load.js";
import { type Files, type Model, qualifiedName, referencesIn } from "../model.js";
import { hasOwnShapes, OWN_SHAPES } from "../newest.js";
import { withExtensions } from "./extended.js";
import { Ledger } from "./ledger.js";
import { printNames } from "./print-names.js";
import { printShapes } from "./print-shapes.js";
import { maskOf, Shapes } from "./shapes.js";

/** The definitions that a whole message or answer can have. */
function rootsOf({ extension, definitions, methods }: Model): string[] {
  // An extension's prose puts definitions on the wire that none of its methods refers to.
  if (extension) return Object.keys(definitions);
  const ofMethods = methods.flatMap(({ message, result, interim }) => [message, result ?? [], interim].flat());
  // The base types stand for the methods that an application adds.
  return ["Request", "Result", ...ofMethods];
}

/** The definitions of all methods' messages and answers, and those that they hold in any revision. */
function definitionsOnWire(models: Model[], lineage: Lineage): Set<string> {
  const names = new Set(models.flatMap((model) => rootsOf(model).map((name) => qualifiedName(model, name))));
  for (const name of names) {
    for (const occurrence of present(lineage.lines.get(name) ?? [])) {
      for (const held of [nameOf(occurrence) ?? name, ...referencesIn(occurrence.schema)]) names.add(held);
    }
  }
  return names;
}

/**
 * Also fills in each revision's `declaredMembers`. `onWire` has the definitions that a server or client can convert, by
 * qualified name, and `problems` lists the rows that are missing or wrong.
 */
export function emitTranslation(
  { revisions, extensions }: Models,
  changes: Changes = CHANGES,
): { files: Files; onWire: Set<string>; problems: string[] } {
  const dates = revisions.map(({ name }) => name);
  const lineage = new Lineage(revisions.map((revision) => withExtensions(revision, extensions)));
  const ledger = new Ledger(changes, dates);
  const shapes = new Shapes(lineage, ledger);
  const table = [...lineage.lines].map(
    ([name, line]) => [name, { ...(line.includes(undefined) && { in: maskOf(line) }), ...shapes.of(name) }] as const,
  );
  const ownShapes = revisions.slice(-1).some(hasOwnShapes) ? OWN_SHAPES : undefined;
  const onWire = definitionsOnWire([...revisions, ...extensions], lineage);
  const files = {
    ...printShapes(table, onWire, dates, ownShapes),
    "translation/names.ts": printNames(new Lineage(revisions), revisions),
  };
  return { files, onWire, problems: ledger.problems() };
}
