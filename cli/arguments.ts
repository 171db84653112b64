/** Turns typed text into the JSON values that a schema asks for. */
import { isObject, type Json } from "../runtime/util/json.js";
import { referredTo } from "../runtime/util/pointer.js";
import { didYouMean } from "../runtime/validate/hints.js";
import { NOT_JSON, parsed } from "./capture/scanner.js";
import { UsageError } from "./terminal.js";

const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

/** A schema with all that its unions and local references lead to. */
export function branchesOf(schema: unknown, root: unknown = schema): Json[] {
  const branches = new Set([schema]);
  for (const each of branches) {
    if (!isObject(each)) continue;
    if (typeof each.$ref === "string") branches.add(referredTo(root, each.$ref));
    for (const branch of [each.anyOf, each.oneOf, each.allOf].flat()) branches.add(branch);
  }
  return [...branches].filter(isObject);
}

export const constantsOf = (branch: Json): unknown[] =>
  Array.isArray(branch.enum) ? branch.enum : "const" in branch ? [branch.const] : [];

/** Where a string is allowed, text stays text unless it spells another allowed type. An array may be given item by item. */
export function typed(name: string, texts: string[], schema: unknown, root: unknown = schema, isItem = false): unknown {
  const branches = branchesOf(schema, root);
  const types = new Set(branches.flatMap((branch) => branch.type ?? constantsOf(branch).map(typeOf)));
  const [text = ""] = texts;
  const value = parsed(text);
  if (texts.length === 1) {
    if (Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(text)) {
      if (types.has("string") || types.size === 0) return text;
      throw new UsageError(`${name} is too large to be sent exactly: ${text}`);
    }
    const fits = types.size === 0 || types.has(typeOf(value)) || (types.has("integer") && Number.isInteger(value));
    if (value !== NOT_JSON && typeof value !== "string" && value !== Infinity && value !== -Infinity && fits)
      return value;
    if (types.has("string") || types.size === 0) return text;
  }
  const list = branches.find(({ type }) => [type].flat().includes("array"));
  // Broken JSON is not meant as an item.
  if (list && !isItem && !(value === NOT_JSON && /^\[\s*["\d{[]/.test(text))) {
    return texts.map((item) => typed(name, [item], list.items, root, true));
  }
  if (texts.length > 1) throw new UsageError(`${name} is given more than once, but is no array.`);
  throw new UsageError(`${name} must be of type ${[...types].join(" or ")}, not ${JSON.stringify(text)}.`);
}

/** The texts of `name=value` words, by name. */
export function pairsOf(words: string[]): Map<string, string[]> {
  const pairs = new Map<string, string[]>();
  for (const word of words) {
    const [name = "", text] = word.split(/=(.*)/s);
    if (!name || text === undefined) throw new UsageError(`Expected name=value, not ${JSON.stringify(word)}.`);
    pairs.set(name, [...(pairs.get(name) ?? []), text]);
  }
  return pairs;
}

/** Reads the words at once, so that a mistake shows before connecting. What they mean depends on the tool's schema. */
export function argumentsOf(words: string[]): (schema: unknown) => Json {
  const inJson = /^\s*[{[]/.test(words[0] ?? "");
  const given = inJson ? parsed(words[0] as string) : {};
  if (!isObject(given)) throw new UsageError(`The arguments are not a valid JSON object: ${words[0]}`);
  const pairs = pairsOf(words.slice(inJson ? 1 : 0));
  return (schema) => {
    const branches = branchesOf(schema);
    const properties = branches.flatMap((branch) => Object.entries(branch.properties ?? {}));
    const names = properties.map(([name]) => name);
    const others = branches.map((branch) => branch.additionalProperties || branch.patternProperties).find(Boolean);
    const entries = [...pairs].map(([name, texts]) => {
      if (names.length > 0 && !names.includes(name) && !others) {
        throw new UsageError(
          `There is no argument "${name}".${didYouMean(name, names)} The arguments are ${names.join(", ")}.`,
        );
      }
      const anyOf = properties.flatMap(([key, property]) => (key === name ? [property] : []));
      return [name, typed(name, texts, anyOf.length > 0 ? { anyOf } : others, schema)];
    });
    return { ...given, ...Object.fromEntries(entries) };
  };
}
