/** Emits the tables that drive translation between revisions. */
import { CHANGES, type Changes } from "../../schema/translation.js";
import { Lineage } from "../lineage.js";
import type { Files, Model } from "../model.js";
import { Ledger } from "./ledger.js";
import { printNames } from "./print-names.js";
import { printShapes } from "./print-shapes.js";
import { maskOf, Shapes } from "./shapes.js";

/** `revisions` are oldest first. */
export function emitTranslation(revisions: Model[], changes: Changes = CHANGES): Files {
  const dates = revisions.map(({ name }) => name);
  const lineage = new Lineage(revisions);
  const ledger = new Ledger(changes, dates);
  const shapes = new Shapes(lineage, ledger);
  const table = [...lineage.lines].map(
    ([name, line]) => [name, { ...(line.includes(undefined) && { in: maskOf(line) }), ...shapes.of(name) }] as const,
  );
  ledger.close();
  return {
    "translation/shapes.ts": printShapes(new Map(table), dates),
    "translation/names.ts": printNames(lineage, revisions),
  };
}
