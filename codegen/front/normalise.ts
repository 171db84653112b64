/** Turns parsed definitions into the model's: intersections become flat objects, and unions stand alone. */
import { isDeepStrictEqual } from "node:util";
import { token } from "../copied/check-support.js";
import {
  isNever,
  type JsonType,
  literalsOf,
  located,
  NEVER,
  pointerTo,
  refName,
  refTo,
  type Schema,
  SchemaError,
} from "../model.js";
import type { ParsedFile } from "./definitions.js";
import type { Parsed } from "./keywords.js";

const isEmpty = (schema: object) => Object.keys(schema).length === 0;

const mapValues = <A, B>(record: Record<string, A>, change: (value: A, key: string) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** A union of distinct string constants is an enum spelt at length. */
function union(variants: Schema[], exclusive: boolean): Schema {
  const values = variants.map(
    ({ const: value, type = "string", ...rest }) => type === "string" && isEmpty(rest) && value,
  );
  if (values.every((value) => typeof value === "string") && new Set(values).size === values.length) {
    return { type: "string", enum: values };
  }
  return { anyOf: variants, ...(exclusive && { exclusive }) };
}

/** Every integer is a number, and a constant such as an error code is often typed as the wider of the two. */
function commonTypes(a: JsonType[], b: JsonType[]): JsonType[] {
  const allows = (types: JsonType[], type: JsonType) =>
    types.includes(type) || (type === "integer" && types.includes("number"));
  return [...new Set([...a, ...b])].filter((type) => allows(a, type) && allows(b, type));
}

/** What an object says of the members that it does not name. */
const othersOf = ({ additionalProperties = {} }: Schema): Schema => additionalProperties || NEVER;

const memberOf = (schema: Schema, key: string): Schema => schema.properties?.[key] ?? othersOf(schema);

/** A definition that is its own alias or variant describes no value, and would send every reader round in circles. */
function withoutCycles(source: ParsedFile): Record<string, Parsed> {
  const definitions = { ...source.definitions };
  const visit = (schema: Parsed | undefined, trail: string[]): void => {
    if (!schema) return;
    for (const part of [schema.anyOf, schema.oneOf, schema.allOf, schema.not].flat()) visit(part, trail);
    if (!schema.$ref) return;
    const name = refName(schema.$ref);
    if (trail.includes(name)) {
      const circle = [...trail.slice(trail.indexOf(name)), name].join(" -> ");
      source.problems.add(located(source.file, pointerTo(source, name), `is defined by itself: ${circle}`));
      definitions[name] = {};
    }
    visit(definitions[name], [...trail, name]);
  };
  for (const name of Object.keys(definitions)) visit(definitions[name], [name]);
  return definitions;
}

/** Some schemas spell out a variant that also has a definition. With the reference it keeps its name in types. */
function nameVariants(definitions: Record<string, Schema>): Record<string, Schema> {
  const named = (variant: Schema) => {
    const twin = Object.keys(definitions).find((name) => isDeepStrictEqual(definitions[name], variant));
    return twin && variant.properties ? refTo(twin) : variant;
  };
  return mapValues(definitions, (schema) => (schema.anyOf ? { ...schema, anyOf: schema.anyOf.map(named) } : schema));
}

/** Adds what it cannot merge to the problems of `source`, whose references may also lead into `base`. */
export function normalise(source: ParsedFile, base?: ParsedFile): Record<string, Schema> {
  const definitions = withoutCycles(source);
  const merging = new Set<string>();

  function withTarget(ref: string, at: string, use: (target: Schema) => Schema): Schema {
    const step = `${ref} ${at}`;
    const name = refName(ref);
    if (merging.has(step) || merging.size > 64)
      throw new SchemaError(source.file, at, `cannot merge ${name} into itself`);
    merging.add(step);
    const merged = use(flatten(definitions[name] ?? base?.definitions[name] ?? {}, pointerTo(source, name)));
    merging.delete(step);
    return merged;
  }

  function merge(a: Schema, b: Schema, at: string): Schema {
    if (isEmpty(a)) return b;
    if (isEmpty(b) || isDeepStrictEqual(a, b)) return a;
    if (a.$ref) return withTarget(a.$ref, at, (target) => merge(target, b, at));
    if (b.$ref) return withTarget(b.$ref, at, (target) => merge(a, target, at));
    if (isNever(a) || isNever(b)) return NEVER;
    if (a.anyOf) return { ...a, anyOf: a.anyOf.map((variant) => merge(variant, b, at)) };
    if (b.anyOf) return { ...b, anyOf: b.anyOf.map((variant) => merge(a, variant, at)) };

    const { properties, additionalProperties, required, type, enum: values, items, allOf = [], ...plain } = a;
    const merged: Schema = { ...a, ...b };
    if (type && b.type) {
      const [first, ...more] = commonTypes([type].flat(), [b.type].flat());
      if (!first) return NEVER;
      merged.type = more.length > 0 ? [first, ...more] : first;
    }
    if (literalsOf(a)?.every((value) => literalsOf(b)?.includes(value) === false)) return NEVER;
    if (values && b.enum) merged.enum = values.filter((value) => b.enum?.includes(value));
    if (items && b.items) merged.items = merge(items, b.items, at);
    if (required && b.required) merged.required = [...new Set([...required, ...b.required])];
    if (properties || b.properties) {
      merged.properties = mapValues({ ...properties, ...b.properties }, (_, key) =>
        merge(memberOf(a, key), memberOf(b, key), at),
      );
    }
    const others = merge(othersOf(a), othersOf(b), at);
    if (!isEmpty(others)) merged.additionalProperties = !isNever(others) && others;
    // An open base such as Result must not make the types of its heirs accept misspelt members.
    else if ([a, b].some((part) => part.properties && !part.additionalProperties)) delete merged.additionalProperties;

    // Where both parts have any other keyword, the merged schema has that of `b`, and that of `a` must hold as well.
    const theirs = new Map(Object.entries(b));
    const hidden = Object.entries(plain).filter(
      ([key, value]) => theirs.has(key) && !isDeepStrictEqual(theirs.get(key), value),
    );
    const rest = [...allOf, ...(b.allOf ?? []), ...(hidden.length > 0 ? [Object.fromEntries(hidden)] : [])];
    return rest.length > 0 ? { ...merged, allOf: rest } : merged;
  }

  function flatten(parsed: Parsed, at: string): Schema {
    const { $ref, anyOf, oneOf, allOf = [], properties, additionalProperties: rest, ...single } = parsed;
    const { propertyNames, items, not, ...plain } = single;
    const own: Schema = plain;
    if (properties) {
      own.properties = mapValues(properties, (each, key) => flatten(each, `${at}/properties/${token(key)}`));
    }
    if (rest !== undefined) own.additionalProperties = rest && flatten(rest, `${at}/additionalProperties`);
    if (propertyNames) own.propertyNames = flatten(propertyNames, `${at}/propertyNames`);
    if (items) own.items = flatten(items, `${at}/items`);
    if (not) own.not = flatten(not, `${at}/not`);
    if (isNever(own)) return NEVER;
    const each = (keyword: string, parts: Parsed[]) =>
      parts.map((part, index) => flatten(part, `${at}/${keyword}/${index}`));
    const parts = [
      $ref ? { $ref } : {},
      anyOf ? union(each("anyOf", anyOf), false) : {},
      oneOf ? union(each("oneOf", oneOf), true) : {},
      ...each("allOf", allOf),
      own,
    ];
    const merged = parts.reduce((a, b) => merge(a, b, at));
    if (isNever(merged) && parts.every((part) => !part.$ref && !isNever(part))) {
      source.problems.add(located(source.file, at, 'cannot merge parts that differ in "type", "const" or "enum"'));
    }
    return merged;
  }

  const flat = mapValues(definitions, (schema, name) => {
    try {
      return flatten(schema, pointerTo(source, name));
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      source.problems.add(error.message);
      merging.clear();
      return {};
    }
  });
  // Merging shares subschemas between definitions. Through JSON each gets its own, so that an erratum changes one.
  return JSON.parse(JSON.stringify(nameVariants(flat)));
}
