/** Gives each definition a name that TypeScript accepts and that generated code does not use for anything else. */

import { typeName } from "../model.js";
import { capitalise, untaken } from "../naming.js";

const RESERVED = ["Extract", "Notifications", "Requests", "REVISION"];

/** The names that a definition's type and builder declare. */
const claimsOf = (name: string) => ["", "Built", "StepsOf", "MethodsOf"].map((prefix) => prefix + typeName(name));

const isTypeName = (name: string): boolean => /^[A-Z]\w*$/.test(name);

/** `key_value_input` gives `KeyValueInput`, and `2fa` gives `Type2fa`. */
function pascalCase(text: string): string {
  const unaccented = text.normalize("NFKD").replace(/\p{M}/gu, "");
  const words = unaccented.match(/[A-Za-z\d]+/g) ?? [];
  const name = words.map(capitalise).join("");
  return isTypeName(name) ? name : `Type${name}`;
}

/**
 * Names each key of `wanted` after its value. A name that needs no change is served first, and one that is not free
 * gets a number. `elsewhere` are the names that another file has taken.
 */
export function assignNames(wanted: Map<string, string>, elsewhere: string[] = []): Map<string, string> {
  const taken = new Set([...RESERVED, ...elsewhere.map(typeName)]);
  // The builder of a union also declares `Union_variant`.
  const isFree = (name: string) => ![...claimsOf(name), name.replace(/_[a-z\d].*/, "")].some((each) => taken.has(each));
  const names = new Map<string, string>();
  const give = (key: string, name: string) => {
    names.set(key, name);
    for (const each of claimsOf(name)) taken.add(each);
  };

  // Shortest first, so that `BuiltTool` gives way to `Tool`.
  for (const [key, name] of [...wanted].sort(([, a], [, b]) => a.length - b.length)) {
    if (isTypeName(name) && isFree(name)) give(key, name);
  }
  for (const [key, text] of wanted) {
    if (names.has(key)) continue;
    const name = untaken(pascalCase(text), (each) => !isFree(each));
    give(key, name);
  }
  return names;
}
