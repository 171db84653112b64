/** Finds the descriptions in a user's own schema, and makes them safe in a doc comment. */
import { type Describe, refName } from "../model.js";
import type { ParsedFile } from "./definitions.js";
import type { Parsed } from "./keywords.js";

export function descriptionsOf({ definitions, prose }: ParsedFile): Describe {
  /** The schemas whose members end up in the type of `schema`, or of its items. */
  function partsOf(schema: Parsed): Parsed[] {
    const parts = new Set([schema]);
    for (const { $ref, anyOf, oneOf, allOf, items } of parts) {
      for (const part of [$ref && definitions[refName($ref)], anyOf, oneOf, allOf, items].flat()) {
        if (part) parts.add(part);
      }
    }
    return [...parts];
  }

  return (name, ...keys) => {
    let found = [definitions[name] ?? {}];
    for (const key of keys) found = found.flatMap(partsOf).flatMap(({ properties }) => properties?.[key] ?? []);
    // The variants of a union may each mean something else by one key.
    const [text = "", other] = new Set(found.flatMap((schema) => prose.get(schema) ?? []));
    return other ? "" : text.replaceAll("*/", "*\\/").replace(/\r\n?|[\u2028\u2029]/g, "\n");
  };
}
