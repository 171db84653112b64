/** Finds the schemas whose checks can call themselves, and so must count their depth. */
import { definitionIn, type Model, referencesIn, type Schema } from "../model.js";

/** Whether `schema` refers to a definition that contains itself. */
export function isRecursive(model: Model, schema: Schema): boolean {
  const reaches = (name: string, from: string, seen: Set<string>): boolean =>
    referencesIn(definitionIn(model, from) ?? {}).some(
      (next) => next === name || (!seen.has(next) && reaches(name, next, seen.add(next))),
    );
  return referencesIn(schema).some((name) => reaches(name, name, new Set()));
}
