/** Turns parsed definitions into the model's: intersections become flat objects, and unions stand alone. */
import { isDeepStrictEqual } from "node:util";
import { token } from "../copied/check-support.js";
import { pointerTo, refName, refTo, type Schema, SchemaError } from "../model.js";
import type { Parsed, ParsedFile } from "./keywords.js";

const isEmpty = (schema: object) => Object.keys(schema).length === 0;

const mapValues = <A, B>(record: Record<string, A>, change: (value: A, key: string) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** A union of string constants is an enum spelt at length. */
function union(variants: Schema[]): Schema {
  const values = variants.map((variant) => variant.const);
  if (values.every((value) => typeof value === "string")) return { type: "string", enum: [...new Set(values)] };
  return { anyOf: variants };
}

/** A definition that is its own alias or variant describes no value, and would send every reader round in circles. */
function refuseCycles(source: ParsedFile): void {
  const visit = (schema: Parsed | undefined, trail: string[]): void => {
    for (const part of [...(schema?.anyOf ?? []), ...(schema?.allOf ?? [])]) visit(part, trail);
    if (!schema?.$ref) return;
    const name = refName(schema.$ref);
    if (trail.includes(name)) {
      const circle = [...trail.slice(trail.indexOf(name)), name].join(" -> ");
      throw new SchemaError(source.file, pointerTo(source, name), `is defined by itself: ${circle}`);
    }
    visit(source.definitions[name], [...trail, name]);
  };
  for (const [name, schema] of Object.entries(source.definitions)) visit(schema, [name]);
}

/** Some schemas spell out a variant that also has a definition. With the reference it keeps its name in types. */
function nameVariants(definitions: Record<string, Schema>): Record<string, Schema> {
  const named = (variant: Schema) => {
    const twin = Object.keys(definitions).find((name) => isDeepStrictEqual(definitions[name], variant));
    return twin && variant.properties ? refTo(twin) : variant;
  };
  return mapValues(definitions, (schema) => (schema.anyOf ? { anyOf: schema.anyOf.map(named) } : schema));
}

export function normalise(source: ParsedFile): Record<string, Schema> {
  refuseCycles(source);
  const merging = new Set<string>();

  function withTarget(ref: string, at: string, use: (target: Schema) => Schema): Schema {
    const step = `${ref} ${at}`;
    const name = refName(ref);
    if (merging.has(step) || merging.size > 64)
      throw new SchemaError(source.file, at, `cannot merge ${name} into itself`);
    merging.add(step);
    const merged = use(flatten(source.definitions[name] ?? {}, pointerTo(source, name)));
    merging.delete(step);
    return merged;
  }

  function merge(a: Schema, b: Schema, at: string): Schema {
    if (isEmpty(a)) return b;
    if (isEmpty(b) || isDeepStrictEqual(a, b)) return a;
    if (a.$ref) return withTarget(a.$ref, at, (target) => merge(target, b, at));
    if (b.$ref) return withTarget(b.$ref, at, (target) => merge(a, target, at));
    if (a.anyOf) return { anyOf: a.anyOf.map((variant) => merge(variant, b, at)) };
    if (b.anyOf) return { anyOf: b.anyOf.map((variant) => merge(a, variant, at)) };

    const conflict = (keyword: string) =>
      new SchemaError(source.file, at, `cannot merge parts that differ in "${keyword}"`);
    const merged: Schema = { ...a, ...b };
    for (const keyword of Object.keys(a) as (keyof Schema)[]) {
      if (["properties", "required", "additionalProperties"].includes(keyword) || !(keyword in b)) continue;
      // Every integer is a number, and a constant such as an error code is often typed as the wider of the two.
      if (keyword === "type" && [a.type, b.type].sort().join() === "integer,number") merged.type = "integer";
      else if (!isDeepStrictEqual(a[keyword], b[keyword])) throw conflict(keyword);
    }
    if ([a, b].some(({ additionalProperties: rest }) => rest === false || (rest && !isEmpty(rest)))) {
      throw conflict("additionalProperties");
    }
    // An open base such as Result must not make the types of its heirs accept misspelt members.
    if ([a, b].some((part) => part.properties && !part.additionalProperties)) delete merged.additionalProperties;
    if (a.required && b.required) merged.required = [...new Set([...a.required, ...b.required])];
    if (a.properties && b.properties) {
      merged.properties = mapValues({ ...a.properties, ...b.properties }, (_, key) =>
        merge(a.properties?.[key] ?? {}, b.properties?.[key] ?? {}, at),
      );
    }
    return merged;
  }

  function flatten(parsed: Parsed, at: string): Schema {
    const { $ref, anyOf, allOf = [], properties, additionalProperties: rest, items, ...plain } = parsed;
    const own: Schema = plain;
    if (properties) {
      own.properties = mapValues(properties, (each, key) => flatten(each, `${at}/properties/${token(key)}`));
    }
    if (rest !== undefined) own.additionalProperties = rest && flatten(rest, `${at}/additionalProperties`);
    if (items) own.items = flatten(items, `${at}/items`);
    return [
      $ref ? { $ref } : {},
      anyOf ? union(anyOf.map((variant, index) => flatten(variant, `${at}/anyOf/${index}`))) : {},
      ...allOf.map((part, index) => flatten(part, `${at}/allOf/${index}`)),
      own,
    ].reduce((a, b) => merge(a, b, at));
  }

  const flat = mapValues(source.definitions, (schema, name) => flatten(schema, pointerTo(source, name)));
  // Merging shares subschemas between definitions. Through JSON each gets its own, so that an erratum changes one.
  return JSON.parse(JSON.stringify(nameVariants(flat)));
}
