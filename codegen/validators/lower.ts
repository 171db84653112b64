/** Plans one function per definition, and one per nested union or inline variant, as schemas for ajv. */
import {
  definitionIn,
  type JsonType,
  literalsOf,
  type Model,
  pointerTo,
  refName,
  refTo,
  resolve,
  type Schema,
  SchemaError,
  variantsOf,
} from "../model.js";
import { FORMATS, type Lowered } from "./keywords.js";

export interface Unit {
  name: string;
  exported: boolean;
  schema: Lowered;
}

const ALL_TYPES: JsonType[] = ["object", "array", "string", "number", "boolean", "null"];

export const checkName = (definition: string): string => `check${definition}`;

function typesOf(schema: Schema): JsonType[] {
  if (schema.type) return [schema.type].flat();
  const types = literalsOf(schema)?.map((value) => (value === null ? "null" : (typeof value as JsonType)));
  return types ? [...new Set(types)] : ALL_TYPES;
}

function referencesIn({ $ref, properties = {}, anyOf = [], items, additionalProperties }: Schema): string[] {
  if ($ref) return [refName($ref)];
  return [...Object.values(properties), ...anyOf, items, additionalProperties].flatMap((part) =>
    part ? referencesIn(part) : [],
  );
}

export function lower(model: Model): Unit[] {
  const units: Unit[] = [];
  const definitions = Object.entries(model.definitions);
  const known = new Map(definitions.toReversed().map(([name, schema]) => [JSON.stringify(schema), checkName(name)]));
  const target = (schema: Schema) => resolve(model, schema);
  const definitionOf = (name: string) => definitionIn(model, name) ?? {};
  let current = "";

  function reaches(name: string, schema: Schema, seen: Set<string>): boolean {
    return referencesIn(schema).some(
      (next) => next === name || (!seen.has(next) && reaches(name, definitionOf(next), seen.add(next))),
    );
  }

  /** Whether `schema` refers to a definition that contains itself. */
  const isRecursive = (schema: Schema) =>
    referencesIn(schema).some((name) => reaches(name, definitionOf(name), new Set()));

  /** The function that checks `schema`. One that has none yet gets a private one, named after its place. */
  function functionFor(schema: Schema, place: string): string {
    if (schema.$ref) return checkName(refName(schema.$ref));
    const key = JSON.stringify(schema);
    let name = known.get(key);
    if (name) return name;
    const stem = checkName(place.replace(/\W+/g, "_"));
    const taken = new Set([...known.values(), ...definitions.map(([each]) => checkName(each))]);
    name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}${count}`;
    known.set(key, name);
    units.push({ name, exported: false, schema: root(schema, place) });
    return name;
  }

  const oneOf = (variants: Schema[], place: string): string =>
    functionFor(variants.length === 1 ? (variants[0] as Schema) : { anyOf: variants }, place);

  function call(schema: Schema, place: string, descends: boolean): Lowered {
    const rejectsAbsent = variantsOf(model, schema).every((each) => each.schema.type || literalsOf(each.schema));
    return { call: { check: functionFor(schema, place), recursive: descends && isRecursive(schema), rejectsAbsent } };
  }

  function root(schema: Schema, place: string): Lowered {
    if (schema.anyOf) return union(schema, place);
    return schema.$ref ? call(schema, place, false) : plain(schema, place);
  }

  function part(schema: Schema, place: string): Lowered {
    const bare = schema.anyOf?.every((variant) => Object.keys(target(variant)).join() === "type");
    if (bare) return union(schema, place);
    return schema.$ref || schema.anyOf ? call(schema, place, true) : plain(schema, place);
  }

  function plain(schema: Schema, place: string): Lowered {
    const { properties, additionalProperties: rest, items, format, ...own } = schema;
    const literals = literalsOf(schema);
    if (literals) return { enum: literals };
    const lowered: Lowered = own;
    // JSON Schema lets a validator treat a format that it does not know as a mere annotation.
    if (format && Object.hasOwn(FORMATS, format)) lowered.format = format;
    if (items) lowered.items = part(items, `${place}_item`);
    if (rest !== undefined) lowered.additionalProperties = rest && part(rest, `${place}_member`);
    const inherited = [...Object.keys(properties ?? {}), ...(own.required ?? [])].find((key) => key in {});
    if (inherited) {
      const problem = `cannot check a member named "${inherited}", which every object inherits`;
      throw new SchemaError(model.file, pointerTo(model, current), problem);
    }
    if (properties) {
      // A wrong tag explains all other faults, so constants come first.
      const rank = ([key, member]: [string, Schema]) =>
        member.const !== undefined ? 0 : own.required?.includes(key) ? 1 : 2;
      const members = Object.entries(properties).sort((a, b) => rank(a) - rank(b));
      lowered.properties = Object.fromEntries(members.map(([key, each]) => [key, part(each, `${place}_${key}`)]));
    }
    return lowered;
  }

  function union(source: Schema, place: string): Lowered {
    // Split so that every variant has exactly one JSON type.
    const variants = variantsOf(model, source).flatMap(({ name, schema }): Schema[] => {
      if (typeof schema.type === "string") return [name ? refTo(name) : schema];
      return typesOf(schema).map((type) => ({ ...schema, type }));
    });
    const typeOf = (variant: Schema) => target(variant).type as JsonType;
    const type = [...new Set(variants.map(typeOf))];
    const literals = variants.map((variant) => literalsOf(target(variant)));
    if (literals.every((values) => values !== undefined)) return { enum: [...new Set(literals.flat())] };

    const widen = (each: JsonType) => (each === "integer" && type.includes("number") ? "number" : each);
    const kinds = [...new Set(type.map(widen))];
    const open = (kind: JsonType) => variants.some((each) => JSON.stringify(target(each)) === `{"type":"${kind}"}`);
    const byType = kinds.filter((kind) => !open(kind));
    if (byType.length === 0) return { type: kinds };
    if (kinds.length === 1) return { type: kinds, ...(byTag(variants, place) ?? byTrial(variants, place)) };
    const having = (kind: JsonType) => variants.filter((variant) => widen(typeOf(variant)) === kind);
    return {
      type: kinds,
      byType: byType.map((kind) => ({ type: kind, check: oneOf(having(kind), `${place}_${kind}`) })),
    };
  }

  function byTag(variants: Schema[], place: string): Lowered | undefined {
    const allowed = (variant: Schema, tag: string) => {
      const { properties, required } = target(variant);
      const values = literalsOf(target(properties?.[tag] ?? {}));
      return values && (required?.includes(tag) ? values : [...values, undefined]);
    };
    for (const tag of Object.keys(target(variants[0] ?? {}).properties ?? {})) {
      if (!variants.every((variant) => allowed(variant, tag))) continue;
      const values = [...new Set(variants.flatMap((variant) => allowed(variant, tag)))];
      const groups = values.map((value) => variants.filter((variant) => allowed(variant, tag)?.includes(value)));
      if (groups.some((group) => group.length === variants.length)) continue;
      const checks = groups.map((group, index) => oneOf(group, `${place}_${values[index]}`));
      const route = (check: string) => ({ check, values: values.filter((_, index) => checks[index] === check) });
      return { byTag: { tag, routes: [...new Set(checks)].map(route) } };
    }
    return undefined;
  }

  function byTrial(variants: Schema[], place: string): Lowered {
    const required = variants.map((variant) => (target(variant).type === "object" && target(variant).required) || []);
    const branches = variants.map((variant, index) => ({
      check: functionFor(variant, `${place}_${index + 1}`),
      members: (required[index] ?? []).filter((key) => !required.every((keys) => keys.includes(key))),
    }));
    return { byTrial: { recursive: isRecursive({ anyOf: variants }), branches } };
  }

  for (const [name, schema] of definitions) {
    current = name;
    units.push({ name: checkName(name), exported: true, schema: root(schema, name) });
  }
  return units;
}
