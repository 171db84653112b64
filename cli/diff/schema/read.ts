/** Turns JSON Schema into shapes, so that all the ways to write one meaning look alike. */
import { keywordsIn, malformation } from "../../../runtime/json-schema/keywords.js";
import { equal, isObject, type Json } from "../../../runtime/util/json.js";
import { quote } from "../../../runtime/util/text.js";
import { REFERENCES, type SchemaDocument } from "./document.js";
import {
  type Algebra,
  ANYTHING,
  changed,
  inclusive,
  isPlain,
  lazy,
  listing,
  NOTHING,
  type Rule,
  type Scalar,
  type Schema,
  type Shape,
  TYPES,
  type Type,
  tighter,
  whole,
} from "./shapes.js";

/** The keywords that judge each type. */
const KEYWORDS: Partial<Record<Type, RegExp>> = {
  string: /^(m..Length|pattern|format)$/,
  number: /^((m|exclusiveM)..imum|multipleOf)$/,
  array: /^(items|contains|(prefix|unique|min|max)Items)$/,
  object: /^(properties|required|propertyNames|(additional|pattern|min|max)Properties|dependen(cies|t[RS].*))$/,
};

/** With these, which members count as evaluated depends on the value. */
const CONDITIONAL = /^(anyOf|oneOf|if|contains|patternProperties|dependencies|dependentSchemas)$/;

/** Such as `additionalProperties: true`, which says no more than its absence. */
const isIdle = (keyword: string, held: unknown) =>
  /^(items|properties|propertyNames|additionalProperties)$/.test(keyword) && (held === true || equal(held, {}));

const entries = (map: unknown) => Object.entries(map ?? {});
const list = (items: unknown) => (items ?? []) as unknown[];
const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value) as Type;

const sizes = (min: unknown = 0, max: unknown = Infinity) => ({
  min: inclusive(Number(min)),
  max: inclusive(Number(max)),
});

function numberParts(schema: Json, isInteger: boolean): Partial<Shape> {
  // zod 4 gives every integer the bounds within which JSON carries one exactly (RFC 7493), so they add nothing.
  const bound = (sign: 1 | -1, at: unknown, exclusiveAt: unknown) => {
    const isAbsent = at === undefined || (isInteger && at === -sign * Number.MAX_SAFE_INTEGER);
    const plain = inclusive(isAbsent ? -sign * Infinity : Number(at));
    return exclusiveAt === undefined ? plain : tighter({ at: Number(exclusiveAt), exclusive: true }, plain, sign);
  };
  return {
    min: bound(1, schema.minimum, schema.exclusiveMinimum),
    max: bound(-1, schema.maximum, schema.exclusiveMaximum),
    steps: [isInteger ? 1 : [], schema.multipleOf ?? []].flat() as number[],
  };
}

export function readSchema({ root, dialect, target }: SchemaDocument, algebra: Algebra): Schema {
  const schemas = new Map<unknown, Schema>([
    [undefined, ANYTHING],
    [true, ANYTHING],
    [false, NOTHING],
  ]);

  function schemaOf(source: unknown): Schema {
    const schema = schemas.get(source) ?? lazy(() => shapesOf(source as Json));
    schemas.set(source, schema);
    return schema;
  }

  const read = (source: unknown) => schemaOf(source)();
  const membersOf = (map: unknown) => new Map(entries(map).map(([key, each]) => [key, schemaOf(each)]));
  const rule = (name: string, data: unknown, parts: unknown[]): Rule => ({
    name,
    text: JSON.stringify(data),
    parts: parts.map(schemaOf),
  });
  const ruledBy = (only: Rule) => TYPES.map((type) => changed(whole(type), { rules: [only] }));
  const unread = (name: string, text: string) => ruledBy({ name, text, parts: [], isUnread: true });

  function arrayParts(schema: Json): Partial<Shape> {
    const { items, contains, minContains = 1, maxContains } = schema;
    const [first, rest] = Array.isArray(items) ? [items, schema.additionalItems] : [schema.prefixItems, items];
    return {
      members: membersOf(first),
      rest: schemaOf(rest),
      uniqueItems: schema.uniqueItems === true,
      rules: contains === undefined ? [] : [rule('a "contains"', [minContains, maxContains], [contains])],
      ...sizes(schema.minItems, schema.maxItems),
    };
  }

  function objectParts(schema: Json): Partial<Shape> {
    const { additionalProperties: rest, patternProperties } = schema;
    const members = membersOf(schema.properties);
    const rules = [schema.dependencies, schema.dependentRequired, schema.dependentSchemas]
      .flatMap(entries)
      .map(([key, need]) =>
        rule(`what ${quote(key)} depends on`, key, [Array.isArray(need) ? { required: need } : need]),
      );
    const patterns = Object.keys(patternProperties ?? {}).sort();
    if (patterns.length > 0) {
      const exempt = rest === undefined || rest === true ? [] : [...members.keys()].sort();
      const parts = patterns.map((pattern) => (patternProperties as Json)[pattern]);
      rules.push(rule('"patternProperties"', [patterns, exempt], [rest, ...parts]));
    }
    return {
      members,
      rest: patterns.length > 0 ? ANYTHING : schemaOf(rest),
      listsProperties: members.size > 0 && patterns.length === 0,
      required: new Set(list(schema.required) as string[]),
      propertyNames: schemaOf(schema.propertyNames),
      rules,
      ...sizes(schema.minProperties, schema.maxProperties),
    };
  }

  function partsFor(type: Type, schema: Json, isInteger: boolean): Partial<Shape> {
    if (type === "number") return numberParts(schema, isInteger);
    if (type !== "string") return type === "array" ? arrayParts(schema) : objectParts(schema);
    const [patterns = [], formats = []] = [schema.pattern, schema.format].map((text) => (text ? [String(text)] : []));
    return { patterns, formats, ...sizes(schema.minLength, schema.maxLength) };
  }

  /** What `type` and the keywords of each type allow. */
  function typed(schema: Json): Shape[] {
    const keywords = Object.keys(schema).filter((keyword) => !isIdle(keyword, schema[keyword]));
    // Servers that wrap OpenAPI send `nullable`, and mean it.
    const names = ([] as unknown[]).concat(schema.type ?? TYPES, schema.nullable === true ? "null" : []);
    const isInteger = names.includes("integer") && !names.includes("number");
    const hasConditions = (type: Type) =>
      (type === "number" && isInteger) || keywords.some((each) => KEYWORDS[type]?.test(each));
    const types = TYPES.filter((type) => names.includes(type) || (type === "number" && isInteger));
    if (!types.some(hasConditions)) return schema.type === undefined ? ANYTHING() : types.map(whole);
    return types.flatMap((type) =>
      hasConditions(type) ? algebra.tidy(changed(whole(type), partsFor(type, schema, isInteger))) : whole(type),
    );
  }

  function constant(value: unknown): Shape {
    algebra.spend(20);
    const type = typeOf(value);
    if (type !== "array" && type !== "object") return listing(type, [value as Scalar]);
    const members = new Map(entries(value).map(([key, each]) => [key, schemaOf({ const: each })]));
    const demands = type === "array" ? sizes(members.size) : { required: new Set(members.keys()) };
    return changed(whole(type), { members, rest: NOTHING, ...demands });
  }

  function exactlyOne(branches: Shape[][]): Shape[] {
    const all = branches.flat();
    // A long list of titled constants needs no comparison of every pair.
    const values = all.flatMap((shape) => [...(shape.values ?? [])]);
    algebra.spend(values.length);
    const areDistinct = all.every((shape) => shape.values && isPlain(shape)) && new Set(values).size === values.length;
    if (areDistinct) return all;
    return branches.flatMap((branch, index) => algebra.difference(branch, branches.toSpliced(index, 1).flat()));
  }

  /** `unevaluated*` is read as the `additional*` of the schema together with all that it extends. */
  function unevaluated(schema: Json, type: "array" | "object", keyword: string): Shape[] {
    const family = new Set([schema]);
    const members = new Map<string, Schema>();
    for (const each of family) {
      const own = keywordsIn(each, dialect);
      const isTuple = Array.isArray(own.items);
      const [first, rest] =
        type === "object"
          ? [own.properties, own.additionalProperties]
          : [isTuple ? own.items : own.prefixItems, isTuple ? own.additionalItems : own.items];
      if (rest !== undefined || (each !== schema && keyword in own)) return ANYTHING();
      const conditional = Object.keys(own).find((key) => CONDITIONAL.test(key));
      if (conditional) throw new Error(`it has "${keyword}" together with "${conditional}"`);
      for (const [key] of entries(first)) members.set(key, ANYTHING);
      const targets = REFERENCES.filter((key) => key in own).map((key) => target(each, key));
      if (targets.includes(undefined)) throw new Error(`it has "${keyword}" together with a $ref that leads nowhere`);
      for (const parent of [...list(own.allOf), ...targets].filter(isObject)) family.add(parent);
      algebra.spend(20 + members.size);
    }
    const closed = changed(whole(type), { members, rest: schemaOf(schema[keyword]) });
    return TYPES.map((each) => (each === type ? closed : whole(each)));
  }

  function shapesOf(source: Json): Shape[] {
    algebra.spend(20 + Object.keys(source).length);
    const fault = isObject(source) ? malformation(source) : '"items" must be a schema';
    if (fault) {
      const text = JSON.stringify(source);
      algebra.spend(text.length);
      // The same text is the same schema only if it refers to nothing.
      if (REFERENCES.some((keyword) => text.includes(`"${keyword}"`))) throw new Error(fault);
      return unread(`an invalid schema: ${fault}`, text);
    }
    const schema = keywordsIn(source, dialect);
    const factors = [typed(schema), ...list(schema.allOf).map(read)];
    for (const keyword of REFERENCES.filter((each) => each in schema)) {
      const found = target(source, keyword);
      const text = String(schema[keyword]);
      factors.push(found === undefined ? unread(`the unresolved reference ${quote(text)}`, text) : read(found));
    }
    if ("const" in schema) factors.push([constant(schema.const)]);
    if (schema.enum) factors.push(algebra.union(list(schema.enum).map(constant)));
    if (schema.anyOf) factors.push(algebra.union(list(schema.anyOf).flatMap(read)));
    if (schema.oneOf) factors.push(algebra.union(exactlyOne(list(schema.oneOf).map(read))));
    if ("if" in schema) factors.push(ruledBy(rule('an "if"', "", [schema.if, schema.then, schema.else])));
    if ("unevaluatedProperties" in schema) factors.push(unevaluated(source, "object", "unevaluatedProperties"));
    if ("unevaluatedItems" in schema) factors.push(unevaluated(source, "array", "unevaluatedItems"));
    const shapes = factors.reduce((a, b) => algebra.intersection(a, b));
    return "not" in schema ? algebra.difference(shapes, read(schema.not)) : shapes;
  }

  return schemaOf(root);
}
