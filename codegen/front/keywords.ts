/** Reads a schema file, keeping the keywords that the model knows and naming every one that it cannot honour. */
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { isNumber, isObject, token } from "../copied/check-support.js";
import { type JsonType, type Literal, located, NEVER, type Schema, SchemaError } from "../model.js";
import { type Argument, ASSERTIONS, isAssertion } from "../validators/assertions.js";
import type { SchemaFile } from "./sources.js";

type Nested = "properties" | "additionalProperties" | "propertyNames" | "items" | "anyOf" | "not" | "allOf";

/** A checked schema whose `allOf`, and whatever stands beside a `$ref` or a union, is not merged yet. */
export interface Parsed extends Omit<Schema, Nested> {
  properties?: Record<string, Parsed>;
  additionalProperties?: Parsed | false;
  propertyNames?: Parsed;
  items?: Parsed;
  anyOf?: Parsed[];
  oneOf?: Parsed[];
  not?: Parsed;
  allOf?: Parsed[];
}

/** A `$ref` as it is written. Its `holder`, the schema at `at`, has no `$ref` until that is resolved. */
export interface Reference {
  ref: string;
  at: string;
  /** The URI against which it resolves. */
  base: string;
  holder: Parsed;
}

export interface Document {
  file: string;
  /** The title of the root, if a name can be made of it. */
  title?: string;
  /** Every schema in the file, by its JSON Pointer. */
  schemas: Map<string, Parsed>;
  /** The pointers of the schemas under any `$defs` or `definitions`. */
  declared: string[];
  /** The pointer for each URI that an `$id` or `$anchor` gives, and for that of the file. */
  identified: Map<string, string>;
  references: Reference[];
  /** The description of each schema that has one. */
  prose: Map<Parsed, string>;
  /** What cannot be generated. Reading goes on without it, so that one run names everything. */
  problems: Set<string>;
  notes: string[];
}

const words = (text: string) => new Set(text.trim().split(/\s+/));

const ANNOTATIONS = words(`
  $comment $schema contentEncoding contentMediaType contentSchema default deprecated description example examples
  readOnly title writeOnly`);

/** To ignore one of these would pass invalid values. Any keyword that no dialect has is an annotation. */
const UNSUPPORTED = words(`
  $dynamicAnchor $dynamicRef $recursiveAnchor $recursiveRef additionalItems contains dependencies dependentRequired
  dependentSchemas else if maxContains minContains nullable patternProperties prefixItems then unevaluatedItems
  unevaluatedProperties`);

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "null", "object", "array"];

const isType = (value: unknown): value is JsonType => TYPES.includes(value);
const isString = (value: unknown) => typeof value === "string";
const isScalar = (value: unknown): value is Literal =>
  value === null || isString(value) || typeof value === "boolean" || isNumber(value);
const isListOf = <Item>(value: unknown, test: (item: unknown) => item is Item): value is Item[] =>
  Array.isArray(value) && value.every(test) && new Set(value).size === value.length;
const isFilledListOf = <Item>(value: unknown, test: (item: unknown) => item is Item) =>
  isListOf(value, test) && value.length > 0;

const shown = (value: unknown) => JSON.stringify(value).replace(/(?<=^.{80}).+/, "...");

/** The keywords that are copied as they are, beside the assertions, with what each must be. */
const PLAIN = new Map<string, Argument>([
  ["type", { expected: "a JSON type or a list of them", test: (value) => isFilledListOf([value].flat(), isType) }],
  ["const", { expected: "a string, number, boolean or null", test: isScalar }],
  [
    "enum",
    {
      expected: "a list of distinct strings, numbers, booleans or null",
      test: (value) => isFilledListOf(value, isScalar),
    },
  ],
]);

function parseJson({ file, bytes }: SchemaFile): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new SchemaError(file, "", `is not valid JSON in UTF-8 (${(error as Error).message.replace(/\s+/g, " ")})`);
  }
}

export function readDocument(source: SchemaFile): Document {
  const { file } = source;
  const root = parseJson(source);
  if (!isObject(root)) throw new SchemaError(file, "", "has no definitions: expected a JSON object");
  const location = pathToFileURL(file).href;
  const document: Document = {
    file,
    title: isString(root.title) && /[A-Za-z]/.test(root.title) ? root.title : undefined,
    schemas: new Map(),
    declared: [],
    identified: new Map([[location, ""]]),
    references: [],
    prose: new Map(),
    problems: new Set(),
    notes: [],
  };
  const unknown = new Set<string>();

  function refuse(at: string, problem: string): Parsed {
    document.problems.add(located(file, at, problem));
    return {};
  }

  /** A check could not tell such a member from the one that it inherits. */
  function isUsable(key: string, at: string): boolean {
    if (key in {}) refuse(at, `cannot check a member named "${key}", which every object inherits`);
    return !(key in {});
  }

  function keyword(name: string, value: unknown, at: string, base: string): Parsed {
    const parseEach = (entries: [string, unknown][]) =>
      entries.map(([key, each]) => [key, parse(each, `${at}/${token(key)}`, base)]);
    switch (name) {
      case "$id":
      case "$anchor":
      case "$ref":
        return isString(value) ? {} : refuse(at, "must be a string");
      case "$defs":
      case "definitions":
        if (!isObject(value)) return refuse(at, "must be an object");
        for (const key of Object.keys(value)) document.declared.push(`${at}/${token(key)}`);
        parseEach(Object.entries(value));
        return {};
      case "items":
      case "not":
        return { [name]: parse(value, at, base) };
      case "propertyNames":
        // JSON has no names but strings, so this form says nothing.
        return isDeepStrictEqual(value, { type: "string" }) ? {} : { [name]: parse(value, at, base) };
      case "additionalProperties":
        return { [name]: value === false || isDeepStrictEqual(value, NEVER) ? false : parse(value, at, base) };
      case "anyOf":
      case "oneOf":
      case "allOf":
        if (!Array.isArray(value) || value.length === 0) return refuse(at, "must be a list of schemas");
        return { [name]: value.map((part, index) => parse(part, `${at}/${index}`, base)) };
      case "properties": {
        if (!isObject(value)) return refuse(at, "must be an object");
        const members = parseEach(Object.entries(value).filter(([key]) => isUsable(key, `${at}/${key}`)));
        return members.length > 0 ? { properties: Object.fromEntries(members) } : {};
      }
      case "required":
        if (!isListOf(value, isString)) return refuse(at, `must be a list of distinct names, not ${shown(value)}`);
        return { required: value.filter((key) => isUsable(key, at)) };
    }
    if (UNSUPPORTED.has(name)) return refuse(at, `the generator does not support the keyword "${name}"`);
    const takes = isAssertion(name) ? ASSERTIONS[name].takes : PLAIN.get(name);
    if (takes)
      return takes.test(value) ? { [name]: value } : refuse(at, `must be ${takes.expected}, not ${shown(value)}`);
    if (!ANNOTATIONS.has(name) && !name.startsWith("x-") && !unknown.has(name)) {
      unknown.add(name);
      document.notes.push(located(file, at, `"${name}" is no keyword of JSON Schema, so it is ignored`));
    }
    return {};
  }

  /** Records the URIs of a schema, and gives the one against which the references in it resolve. */
  function identify({ $id, $anchor }: Record<string, unknown>, at: string, outer: string): string {
    const base = isString($id) && URL.canParse($id, outer) ? new URL($id, outer).href.replace(/#$/, "") : outer;
    if (base !== outer) document.identified.set(base, at);
    if (isString($anchor)) document.identified.set(new URL(`#${$anchor}`, base).href, at);
    return base;
  }

  function parseObject(schema: Record<string, unknown>, at: string, outer: string): Parsed {
    const base = identify(schema, at, outer);
    const parts = Object.entries(schema).map(([name, value]) => keyword(name, value, `${at}/${token(name)}`, base));
    const parsed: Parsed = Object.assign({}, ...parts);
    const { $ref, description, deprecated } = schema;
    if (isString($ref)) document.references.push({ ref: $ref, at, base, holder: parsed });
    const prose = [description, deprecated === true && "@deprecated"].filter(isString).join("\n").trim();
    if (prose) document.prose.set(parsed, prose);
    return parsed;
  }

  function parse(schema: unknown, at: string, base: string): Parsed {
    let parsed: Parsed;
    if (isObject(schema)) parsed = parseObject(schema, at, base);
    else if (typeof schema === "boolean") parsed = schema ? {} : NEVER;
    else parsed = refuse(at, "must be a schema object or a boolean");
    document.schemas.set(at, parsed);
    return parsed;
  }

  parse(root, "", location);
  return document;
}
