import { isObject } from "../util/json.js";
import { clip } from "../util/text.js";
import type { JsonSchema } from "./types.js";

export type Dialect = "7" | "2019-09" | "2020-12";

/** Draft-06 is read as draft-07, which only adds to it. */
export function dialectOf({ $schema }: JsonSchema): Dialect {
  if ($schema === undefined) return "2020-12";
  const known = /^(?:https?:\/\/)?json-schema\.org\/(?:draft-0[67]|draft\/(2019-09|2020-12))\/schema\/?#?$/;
  const match = typeof $schema === "string" && known.exec($schema);
  if (match) return (match[1] as Dialect | undefined) ?? "7";
  const declared = clip(JSON.stringify($schema), 100);
  throw new Error(`the dialect ${declared} is not supported; use 2020-12, 2019-09, draft-07 or draft-06`);
}

const AFTER_DRAFT_07 = /^(prefixItems|dependent[RS]|m..Contains|unevaluated|\$(dynamic|recursive)Ref)/;

/** The keywords that count in a dialect. Draft-07 ignores all that stands beside a `$ref`. */
export function keywordsIn(schema: JsonSchema, dialect: Dialect): JsonSchema {
  if (dialect !== "7") return schema;
  const counts = ([key]: [string, unknown]) => (schema.$ref ? key === "$ref" : !AFTER_DRAFT_07.test(key));
  return Object.fromEntries(Object.entries(schema).filter(counts));
}

type Test = (value: unknown) => boolean;

const isString: Test = (value) => typeof value === "string";
const isNumber: Test = (value) => typeof value === "number";
const isBoolean: Test = (value) => typeof value === "boolean";

export const TYPES = new Map<unknown, Test>([
  ["string", isString],
  ["number", isNumber],
  ["integer", Number.isInteger],
  ["boolean", isBoolean],
  ["null", (value) => value === null],
  ["array", Array.isArray],
  ["object", isObject],
]);

const isSchema: Test = (value) => typeof value === "boolean" || isObject(value);
const listOf = (test: Test) => (value: unknown) => Array.isArray(value) && value.every(test);
const mapOf = (test: Test) => (value: unknown) => isObject(value) && Object.values(value).every(test);
const isNames = listOf(isString);

const SHAPES: [keywords: RegExp, expected: string, test: Test][] = [
  [/^type$/, "a JSON type or a list of them", (value) => [value].flat().every((name) => TYPES.has(name))],
  [/^(\$(id|ref|anchor|dynamicRef|dynamicAnchor|recursiveRef)|pattern)$/, "a string", isString],
  [/^(m|exclusiveM)(in|ax)imum$/, "a number", isNumber],
  [/^multipleOf$/, "a positive number", (value) => typeof value === "number" && value > 0],
  [/^(min|max)(Length|Items|Properties|Contains)$/, "a count", (n) => Number.isInteger(n) && Number(n) >= 0],
  [/^uniqueItems$/, "a boolean", isBoolean],
  [/^enum$/, "an array", Array.isArray],
  [/^required$/, "an array of names", isNames],
  [/^(not|if|then|else|contains|propertyNames|(additional|unevaluated)(Items|Properties))$/, "a schema", isSchema],
  [/^items$/, "a schema", (value) => [value].flat().every(isSchema)],
  [/^((all|any|one)Of|prefixItems)$/, "an array of schemas", listOf(isSchema)],
  [/^(properties|patternProperties|\$defs|definitions|dependentSchemas)$/, "an object of schemas", mapOf(isSchema)],
  [/^dependentRequired$/, "an object of arrays of names", mapOf(isNames)],
  [/^dependencies$/, "an object of schemas or arrays of names", mapOf((value) => isSchema(value) || isNames(value))],
];

/**
 * Why the keywords of one schema object cannot be evaluated, if so.
 * This stands in for the meta-schemas, which are slow to compile and which only ajv ships.
 */
export function malformation(schema: JsonSchema): string | undefined {
  for (const [keyword, value] of Object.entries(schema)) {
    const shape = SHAPES.find(([keywords]) => keywords.test(keyword));
    if (shape && !shape[2](value)) return `"${keyword}" must be ${shape[1]}`;
  }
  return undefined;
}

/** Patterns are meant to be Unicode-aware, but common ones such as `[\w-.]` only compile without the flag. */
export function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
  }
}
