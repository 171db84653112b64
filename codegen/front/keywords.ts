/** Reads a schema file, keeping the keywords that the model knows and refusing the others. */
import { isDeepStrictEqual } from "node:util";
import { isObject, token } from "../copied/check-support.js";
import { refTo, type Schema, SchemaError } from "../model.js";
import type { SchemaFile } from "./sources.js";

/** A checked schema whose `allOf`, and whatever stands beside a `$ref` or an `anyOf`, is not merged yet. */
export interface Parsed extends Omit<Schema, "properties" | "additionalProperties" | "items" | "anyOf"> {
  properties?: Record<string, Parsed>;
  additionalProperties?: Parsed | false;
  items?: Parsed;
  anyOf?: Parsed[];
  allOf?: Parsed[];
}

export interface ParsedFile {
  file: string;
  container: string;
  definitions: Record<string, Parsed>;
}

const ANNOTATIONS = new Set(
  "$comment $schema default deprecated description examples readOnly title writeOnly".split(" "),
);
const TYPES: unknown[] = ["string", "number", "integer", "boolean", "null", "object", "array"];

const isScalar = (value: unknown) => value === null || typeof value !== "object";
const isString = (value: unknown) => typeof value === "string";
const isNumber = (value: unknown) => typeof value === "number";
const isCount = (value: unknown) => Number.isInteger(value) && (value as number) >= 0;
const isListOf = (value: unknown, test: (item: unknown) => boolean) =>
  Array.isArray(value) && value.every(test) && new Set(value).size === value.length;
const isFilledListOf = (value: unknown, test: (item: unknown) => boolean) =>
  isListOf(value, test) && (value as unknown[]).length > 0;

/** The keywords that are copied as they are, with what each must be. */
const PLAIN = new Map<string, [expected: string, test: (value: unknown) => boolean]>([
  ["type", ["a JSON type or a list of them", (value) => isFilledListOf([value].flat(), (t) => TYPES.includes(t))]],
  ["const", ["a string, number, boolean or null", isScalar]],
  ["enum", ["a list of distinct strings, numbers, booleans or null", (value) => isFilledListOf(value, isScalar)]],
  ["required", ["a list of distinct names", (value) => isListOf(value, isString)]],
  ["format", ["a string", isString]],
  ["minimum", ["a number", isNumber]],
  ["maximum", ["a number", isNumber]],
  ["maxItems", ["a count", isCount]],
]);

function parseJson({ file, bytes }: SchemaFile): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new SchemaError(file, "", `is not valid JSON in UTF-8 (${(error as Error).message.replace(/\s+/g, " ")})`);
  }
}

export function parseSchemaFile(source: SchemaFile): ParsedFile {
  const fault = (pointer: string, problem: string) => new SchemaError(source.file, pointer, problem);
  const root = parseJson(source);
  const key = isObject(root) && "definitions" in root && !("$defs" in root) ? "definitions" : "$defs";
  const container = `/${key}`;
  const found = isObject(root) ? root[key] : undefined;
  if (!isObject(found) || Object.keys(found).length === 0) {
    throw fault("", 'has no definitions: expected an object under "$defs" or "definitions"');
  }

  const reference = (ref: unknown, at: string): Parsed => {
    const prefix = `#${container}/`;
    const name = isString(ref) && ref.startsWith(prefix) ? ref.slice(prefix.length) : undefined;
    if (name !== undefined && Object.hasOwn(found, name)) return refTo(name);
    throw fault(at, `${JSON.stringify(ref)} names no definition in this file`);
  };

  const keyword = (name: string, value: unknown, at: string): Parsed => {
    switch (name) {
      case "$ref":
        return reference(value, at);
      case "items":
        return { items: parse(value, at) };
      case "additionalProperties":
        return { [name]: value === false || isDeepStrictEqual(value, { not: {} }) ? false : parse(value, at) };
      case "anyOf":
      case "allOf":
        if (!Array.isArray(value) || value.length === 0) throw fault(at, "must be a list of schemas");
        return { [name]: value.map((part, index) => parse(part, `${at}/${index}`)) };
      case "properties":
        if (!isObject(value)) throw fault(at, "must be an object");
        if (Object.hasOwn(value, "__proto__")) throw fault(`${at}/__proto__`, "cannot be a property in JavaScript");
        return Object.keys(value).length > 0 ? { properties: parseEach(value, at) } : {};
    }
    // JSON has no names but strings, so this form of propertyNames says nothing.
    if (ANNOTATIONS.has(name) || (name === "propertyNames" && isDeepStrictEqual(value, { type: "string" }))) return {};
    const [expected, test] = PLAIN.get(name) ?? [];
    if (!test) throw fault(at, `the generator does not support the keyword "${name}"`);
    if (!test(value)) throw fault(at, `must be ${expected}, not ${JSON.stringify(value)}`);
    return { [name]: value };
  };

  const parse = (schema: unknown, at: string): Parsed => {
    if (schema === true) return {};
    if (!isObject(schema)) throw fault(at, "must be a schema object or true");
    const parts = Object.entries(schema).map(([name, value]) => keyword(name, value, `${at}/${token(name)}`));
    return Object.assign({}, ...parts);
  };

  const parseEach = (schemas: Record<string, unknown>, at: string) =>
    Object.fromEntries(Object.entries(schemas).map(([name, each]) => [name, parse(each, `${at}/${token(name)}`)]));

  for (const name of Object.keys(found)) {
    if (!/^[A-Z][A-Za-z0-9_]*$/.test(name)) {
      throw fault(`${container}/${token(name)}`, "a definition's name must be an identifier with a capital first");
    }
  }
  return { file: source.file, container, definitions: parseEach(found, container) };
}
