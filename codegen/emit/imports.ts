/** The imports of generated modules. */
import { type Model, pointerTo, refName } from "../model.js";
import { list, quote } from "./print.js";

/** A user's schema finds its revision in the installed package, and a pinned one in the folder beside its own. */
const baseModule = ({ base, draft }: Model, module: string): string =>
  draft ? `mcpwright/${base?.name}/${module}` : `../${base?.name}/${module}.js`;

/**
 * Imports the inherited definitions among `used`, each under the name that `exportOf` gives it in `module`. A user's
 * schema may have taken a definition's name, which is then imported under another.
 */
export function importInherited(
  model: Model,
  module: "types" | "checks" | "collectors" | "validate",
  used: Iterable<string>,
  exportOf: (definition: string) => string,
): string[] {
  const { base, definitions } = model;
  const inherited = [...new Set(used)].filter((name) => !Object.hasOwn(definitions, name));
  if (!base || inherited.length === 0) return [];
  const names = inherited.map((name) => {
    const [theirs, ours] = [exportOf(refName(pointerTo(base, name))), exportOf(name)];
    return theirs === ours ? ours : `${theirs} as ${ours}`;
  });
  const keyword = module === "types" ? "import type" : "import";
  return [`${keyword} ${list("{", names.sort())} from ${quote(baseModule(model, module))};`];
}

/** Drops each import of one generic function or namespace that `code` never uses, which `noUnusedLocals` would refuse. */
export const withoutUnusedImports = (code: string): string =>
  code.replace(/^import (?:\{|type \* as) (\w+)(?: \})? from .*\n/gm, (line, name) =>
    new RegExp(`\\b${name}(<|\\.[A-Z])`).test(code) ? line : "",
  );
