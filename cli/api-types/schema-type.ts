/** The TypeScript type of a JSON Schema. What a type cannot say, such as a bound or `if`, only makes it wider. */
import { malformation } from "../../runtime/json-schema/keywords.js";
import { indexReferences } from "../../runtime/json-schema/references.js";
import { noop } from "../../runtime/util/async.js";
import { equal, isObject, type Json } from "../../runtime/util/json.js";
import {
  comment,
  type Hover,
  intersection,
  literal,
  member,
  type Names,
  NEVER,
  object,
  operand,
  otherMembers,
  source,
  type Type,
  UNKNOWN,
  union,
} from "./syntax.js";

/** Past these, the compiler overflows its stack or refuses a union. */
const MAX_DEPTH = 100;
const MAX_COMBINATIONS = 10_000;

const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];
const OF_OBJECTS = ["properties", "required", "additionalProperties", "patternProperties", "unevaluatedProperties"];
const OF_ARRAYS = ["items", "prefixItems", "additionalItems"];
/** These may add members that no type here names. */
const CONDITIONAL = ["then", "else", "dependentSchemas", "dependencies"];
/** A flaw in any other keyword, such as draft-04's `exclusiveMinimum: true`, does not touch the type. */
const READ = new Set(["type", "enum", "allOf", "anyOf", "oneOf", ...REFERENCES, ...OF_OBJECTS, ...OF_ARRAYS]);

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const mapOf = (value: unknown): Json => (isObject(value) ? value : {});
const hasAny = (schema: Json, keywords: string[]) => keywords.some((keyword) => schema[keyword] !== undefined);
const unionsOf = ({ anyOf, oneOf }: Json): unknown[][] => [anyOf, oneOf].filter(Array.isArray);

/** What a part of `allOf`, `anyOf` or `oneOf` knows from the schema around it. */
interface Outer {
  types?: unknown[] | undefined;
  /** Whether another schema names the object's members. */
  hasMembers?: boolean;
}

/** People leave `type` out where `properties` or `items` makes it plain. */
function typesOf(schema: Json, outer: Outer): unknown[] | undefined {
  if (schema.type !== undefined) return [schema.type].flat();
  const implied = [hasAny(schema, OF_OBJECTS) && "object", hasAny(schema, OF_ARRAYS) && "array"].filter(Boolean);
  return outer.types ?? (implied.length > 0 ? implied : undefined);
}

class Converter {
  readonly declarations: string[] = [];
  /** Each schema that is referred to, with the name of its type. */
  readonly named = new Map<unknown, string>();
  readonly #widths = new Map<unknown, number | "being counted">();
  readonly #resolve: ReturnType<typeof indexReferences>;

  constructor(
    root: Json,
    private readonly label: string,
    private readonly names: Names,
  ) {
    this.#resolve = indexReferences(root, noop);
  }

  declare(name: string, type: Type, hover: Hover = {}): Type {
    this.declarations.push(`${comment(hover)}export type ${name} = ${source(type)};`);
    return [name];
  }

  typeOf(schema: unknown, depth = 0, outer: Outer = {}): Type {
    if (!isObject(schema)) return schema === false ? NEVER : UNKNOWN;
    const fault = malformation(Object.fromEntries(Object.entries(schema).filter(([keyword]) => READ.has(keyword))));
    if (fault) throw new Error(fault);
    this.#widthOf(schema, depth);
    // zod 3's converter writes this for `undefined`.
    if (schema.not === true || equal(schema.not, {})) return NEVER;

    const allOf = listOf(schema.allOf);
    const types = typesOf(schema, outer);
    const hasMembers = outer.hasMembers || Object.keys(mapOf(schema.properties)).length > 0;
    const parts = [
      ...this.#referencesOf(schema).map(([reference, target]) => this.#nameOf(reference, target)),
      ...allOf.map((part) => this.typeOf(part, depth + 1, { types, hasMembers: hasMembers || allOf.length > 1 })),
      ...unionsOf(schema).map((all) => union(all.map((part) => this.typeOf(part, depth + 1, { types, hasMembers })))),
    ];
    const own = this.#ownType(schema, depth + 1, { types, hasMembers: hasMembers || parts.length > 0 });
    const isImplied = parts.some((part) => source(part) === source(own));
    const type = intersection(isImplied ? parts : [own, ...parts]);
    // OpenAPI 3.0's way to allow null, which servers made from such a file pass on.
    return schema.nullable === true ? union([type, ["null"]]) : type;
  }

  #referencesOf(schema: Json): [reference: string, target: unknown][] {
    const keywords = REFERENCES.filter((keyword) => schema[keyword] !== undefined);
    return keywords.map((keyword) => [String(schema[keyword]), this.#resolve(schema, keyword)]);
  }

  #nameOf(reference: string, target: unknown): Type {
    const name = this.named.get(target) ?? this.names.take(`${this.label} ${reference.split("/").at(-1)}`);
    this.named.set(target, name);
    return [name];
  }

  /**
   * How many alternatives the compiler makes of a schema, which it multiplies out in an intersection. Throws for what
   * it would refuse: too many, or a type that is its own alternative.
   */
  #widthOf(schema: unknown, depth: number): number {
    if (!isObject(schema)) return 1;
    if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
    const known = this.#widths.get(schema);
    if (known === "being counted") throw new Error("a $ref leads back to itself");
    if (known !== undefined) return known;
    this.#widths.set(schema, "being counted");
    const widthOf = (part: unknown) => this.#widthOf(part, depth + 1);
    const factors = [
      listOf(schema.enum ?? schema.type).length,
      ...this.#referencesOf(schema).map(([, target]) => widthOf(target)),
      ...listOf(schema.allOf).map(widthOf),
      ...unionsOf(schema).map((all) => all.reduce<number>((sum, part) => sum + widthOf(part), 0)),
    ].filter((factor) => factor > 1);
    const width = factors.reduce((product, factor) => product * factor, 1);
    if (factors.length > 1 && width > MAX_COMBINATIONS) {
      throw new Error(`its unions combine in more than ${MAX_COMBINATIONS} ways`);
    }
    this.#widths.set(schema, width);
    return width;
  }

  /** The type that a schema gives without its references and parts. */
  #ownType(schema: Json, depth: number, { types, hasMembers }: Outer): Type {
    if (schema.const !== undefined) return [literal(schema.const)];
    if (schema.enum !== undefined) return union(listOf(schema.enum).map((value) => [literal(value)]));
    const typeNamed = (name: unknown): Type => {
      if (name === "object") return this.#objectType(schema, depth, hasMembers);
      if (name === "array") return this.#arrayType(schema, depth);
      return [name === "integer" ? "number" : String(name)];
    };
    return types ? union([...new Set(types)].map(typeNamed)) : UNKNOWN;
  }

  #arrayType(schema: Json, depth: number): Type {
    const { items, prefixItems, additionalItems, minItems = 0, maxItems = Infinity } = schema;
    const [first, others] = Array.isArray(items) ? [items, additionalItems] : [listOf(prefixItems), items];
    const rest = this.typeOf(others, depth);
    if (first.length === 0) return [`${operand(rest)}[]`];
    const elements = first.map((item, index) => {
      const type = this.typeOf(item, depth);
      return index < Number(minItems) ? source(type) : `${operand(type)}?`;
    });
    if (rest.length > 0 && Number(maxItems) > first.length) elements.push(`...${operand(rest)}[]`);
    return [`[${elements.join(", ")}]`];
  }

  /** An object with named members takes no others unless its schema says so. That makes a misspelt name an error. */
  #objectType(schema: Json, depth: number, hasMembers = false): Type {
    const properties = new Map(Object.entries(mapOf(schema.properties)));
    const required = new Set(listOf(schema.required).map(String));
    const patterned = Object.values(mapOf(schema.patternProperties));
    const isOpen = hasAny(schema, CONDITIONAL) || !(hasMembers || patterned.length > 0);
    const additional = schema.additionalProperties ?? (isOpen ? (schema.unevaluatedProperties ?? true) : undefined);
    const others = union([additional ?? false, ...patterned].map((each) => this.typeOf(each, depth)));

    // The type of the other members must take in the named ones too. Those get names, so as to be written only once.
    const isRepeated = others.length > 0 && others !== UNKNOWN;
    const types: Type[] = [others];
    const members = [...new Set([...properties.keys(), ...required])].sort().map((name) => {
      const property = properties.get(name);
      let type = this.typeOf(property, depth);
      if (isRepeated && source(type).includes("{")) type = this.declare(this.names.take(`${this.label} ${name}`), type);
      types.push(type, required.has(name) ? NEVER : ["undefined"]);
      return member(name, type, this.#hoverOf(property), required.has(name));
    });
    if (others.length > 0 || (members.length === 0 && additional !== undefined)) {
      members.push(otherMembers(union(types)));
    }
    return members.length > 0 ? object(members) : UNKNOWN;
  }

  /** Libraries leave the description of a nullable or shared schema on the variant or the definition. */
  #hoverOf(schema: unknown): Hover {
    if (!isObject(schema)) return {};
    const inner = [...this.#referencesOf(schema).map(([, target]) => target), ...listOf(schema.allOf)];
    const described = [...inner, ...unionsOf(schema).flat()].flatMap((part) => mapOf(part).description ?? []);
    return { ...schema, description: schema.description ?? (described.length === 1 ? described[0] : undefined) };
  }
}

/**
 * Gives a schema's type, and the declarations of the types that it refers to, whose names start with `label`.
 * Throws an error that says why if the schema has no type.
 */
export function schemaType(schema: unknown, label: string, names: Names): { type: Type; declarations: string[] } {
  if (!isObject(schema)) throw new Error(schema === undefined ? "it is missing" : "it is not an object");
  const converter = new Converter(schema, label, names);
  const type = converter.typeOf(schema);
  // The map grows while it is read.
  for (const [target, name] of converter.named) converter.declare(name, converter.typeOf(target), mapOf(target));
  const ownName = converter.named.get(schema);
  return { type: ownName ? [ownName] : type, declarations: converter.declarations };
}
