/** Which JSON types and constants a schema allows, and the tests for them. */
import { quote } from "../emit/print.js";
import { isNever, type JsonType, type Literal, literalsOf, type Schema } from "../model.js";
import { type Place, type Step, sentence } from "./steps.js";

/** The types that no value has two of. An integer is of the kind "number". */
export type Kind = Exclude<JsonType, "integer">;

const KINDS: Kind[] = ["object", "array", "string", "number", "boolean", "null"];

/** `refusal` names a function of check-support.ts. For the common types, that keeps the text out of each test. */
const TYPES: Record<JsonType, { noun: string; refusal?: string }> = {
  string: { noun: "a string", refusal: "notString" },
  number: { noun: "a number" },
  integer: { noun: "an integer" },
  boolean: { noun: "a boolean", refusal: "notBoolean" },
  null: { noun: "null" },
  object: { noun: "an object", refusal: "notObject" },
  array: { noun: "an array", refusal: "notArray" },
};

export const kindOf = (type: JsonType): Kind => (type === "integer" ? "number" : type);

export const either = (options: string[]): string =>
  options.length > 1 ? `${options.slice(0, -1).join(", ")} or ${options.at(-1)}` : options.join();

export const describeTypes = (types: JsonType[]): string => either(types.map((type) => TYPES[type].noun));

/** Each type once, and "integer" only without "number". */
export const distinctTypes = (types: JsonType[]): JsonType[] => [
  ...new Set(types.includes("number") ? types.map(kindOf) : types),
];

export const isOfType = (value: Literal, type: JsonType) =>
  type === "integer" ? Number.isInteger(value) : type === (value === null ? "null" : typeof value);

/** The values that pass `const`, `enum` and `type` together, if the schema lists any. */
export function constantsOf(schema: Schema): Literal[] | undefined {
  const types = [schema.type ?? KINDS].flat();
  const passes = (value: Literal) => (schema.enum ?? [value]).includes(value) && types.some((t) => isOfType(value, t));
  return literalsOf(schema)?.filter(passes);
}

/** The types that a valid value can have. The schema is no reference and no union. */
export function typesOf(schema: Schema): JsonType[] {
  if (isNever(schema)) return [];
  const constants = constantsOf(schema);
  const types = distinctTypes([schema.type ?? KINDS].flat());
  return constants ? types.filter((type) => constants.some((value) => isOfType(value, type))) : types;
}

/** The code that tells whether the value at `at` has the type or, if `negated`, lacks it. */
export function typeTest(at: Place, type: JsonType, negated = false): string {
  const [equals, not] = negated ? ["!==", "!"] : ["===", ""];
  if (type === "null") return `${at} ${equals} null`;
  if (type === "string" || type === "boolean") return `typeof ${at} ${equals} "${type}"`;
  const test = { number: "isNumber", integer: "isInteger", object: "isObject", array: "Array.isArray" }[type];
  return `${not}${test}(${at})`;
}

/** The issue for a value that is not as `expected`, or is absent. */
export const mismatch = (at: Place, expected: string): string =>
  `mismatch(${at}, ${at.pointer}, ${sentence(expected)})`;

/** Rejects a value of any other type, and an absent one. */
export function requireTypes(at: Place, types: JsonType[], next: Step[]): Step[] {
  const [refusal] = types.length === 1 ? types.map((type) => TYPES[type].refusal) : [];
  const issue = refusal ? `${refusal}(${at}, ${at.pointer})` : mismatch(at, describeTypes(types));
  return [{ kind: "test", fails: types.map((type) => typeTest(at, type, true)).join(" && "), issue, next }];
}

/** Rejects any other value, and an absent one. */
export function requireConstants(at: Place, constants: Literal[], next: Step[]): Step[] {
  const values = constants.map(quote);
  const fails = values.map((value) => `${at} !== ${value}`).join(" && ");
  return [{ kind: "test", fails, issue: mismatch(at, either(values)), next }];
}
