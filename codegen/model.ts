/** The one model that every emitter reads. */

export type JsonType = "string" | "number" | "integer" | "boolean" | "null" | "object" | "array";
export type Literal = string | number | boolean | null;

/** The keywords that judge a value of one type, with no subschema. Each has an entry in validators/assertions.ts. */
export interface Assertions {
  minLength: number;
  maxLength: number;
  format: string;
  pattern: string;
  minimum: number;
  maximum: number;
  exclusiveMinimum: number;
  exclusiveMaximum: number;
  multipleOf: number;
  minItems: number;
  maxItems: number;
  uniqueItems: boolean;
  minProperties: number;
  maxProperties: number;
}

/**
 * A normalised schema: errata applied, prose removed, intersections merged, boolean subschemas expanded, and each
 * reference written `#/definitions/Name`. Loading refuses every keyword that is not listed here.
 */
export interface Schema extends Partial<Assertions> {
  /** Stands alone: a reference has no other keyword. */
  $ref?: string;
  type?: JsonType | JsonType[];
  const?: Literal;
  enum?: Literal[];
  properties?: Record<string, Schema>;
  required?: string[];
  /** `{}` where the source says that any other member is welcome; absent where it says nothing. */
  additionalProperties?: Schema | false;
  /** At least one of these members must be present. Comes from errata. */
  requiredAny?: string[];
  /** These members must be absent. Comes from errata. */
  forbidden?: string[];
  propertyNames?: Schema;
  items?: Schema;
  /** A union has no other keyword but `exclusive`. */
  anyOf?: Schema[];
  /** Marks a union that the source writes as `oneOf`: a value must match exactly one variant. */
  exclusive?: true;
  not?: Schema;
  /** What is left of an intersection after merging, such as a second `pattern`. Only the checks read it. */
  allOf?: Schema[];
}

/** The schema `false`, which no value passes. It stands alone. */
export const NEVER: Schema = { not: {} };

export const isNever = ({ not }: Schema): boolean => not !== undefined && Object.keys(not).length === 0;

export interface Method {
  name: string;
  kind: "request" | "notification";
  from: "client" | "server" | "both";
  /** True for a request that travels inside `inputRequests`, never as a message of its own. */
  embedded: boolean;
  /** The definition of the request or notification. */
  message: string;
  /** The definition of its params, unless they are written inline. */
  params?: string;
  /** The definition of a request's final result. */
  result?: string;
  /** What may answer in place of `result`: a request for input, or a task handle. */
  interim: string[];
}

/** The text about a definition, or about the member that `keys` lead to. Empty if there is none. */
export type Describe = (name: string, ...keys: string[]) => string;

export interface Model {
  /** A revision date, or the name of an extension. Also the folder under `generated/`. */
  name: string;
  /** The schema file, for error messages. */
  file: string;
  /** For an extension, the revision that it extends. A reference that is not in `definitions` points there. */
  base?: Model;
  /** For an extension: its name in `schema/sources.json`, and the first revision that it extends. */
  extension?: { name: string; since: string };
  /** The revision before this one. */
  previous?: Model;
  /** For the shapes that handlers see, where they are a model of their own: the model that they adapt. */
  adapts?: Model;
  definitions: Record<string, Schema>;
  methods: Method[];
  /** The definitions before errata. Comparing them with `definitions` shows exactly what the errata touch. */
  official?: Record<string, Schema>;
  /** The JSON Pointer of each definition in the file. */
  pointers?: Record<string, string>;
  /** True for a file given with `--schema`. The tables in `schema/` then apply where they fit, and demand no rows. */
  draft?: boolean;
  /** The descriptions in a user's file, which stand in for the prose in `schema/`. */
  describe?: Describe;
  /** What the generator has assumed for want of a row. The command prints it. */
  notes: string[];
  /** The rows without which a pinned revision cannot be generated. */
  problems: string[];
  /** The members that `schema/translation.ts` renames or gives a default, those of extensions included. */
  declaredMembers: DeclaredMember[];
}

/** One step from a schema to a part of it. */
export type Step = ["properties", string] | ["items"] | ["additionalProperties"] | ["anyOf", number];

export interface DeclaredMember {
  /** The qualified name of the definition, and the way from there to the object that has the member. */
  definition: string;
  steps: Step[];
  /** Its name in this revision, in the oldest revision that has it, and for handlers and callers. */
  name: string;
  firstName: string;
  codeName: string;
  /** Present only if this revision requires the member. */
  default?: unknown;
}

export const newModel = (parts: Pick<Model, "name" | "file" | "definitions" | "pointers">): Model => ({
  methods: [],
  notes: [],
  problems: [],
  declaredMembers: [],
  ...parts,
});

/** Generated text by path, relative to the output folder. */
export type Files = Record<string, string>;

/** A line about one place in a schema file. */
export const located = (file: string, pointer: string, text: string): string => `${file}#${pointer}: ${text}`;

/** A fault in a schema or a declared table. The command prints it without a stack trace. */
export class SchemaError extends Error {
  constructor(file: string, pointer: string, problem: string) {
    super(located(file, pointer, problem));
  }
}

/** Says what was assumed, and which row would say otherwise. */
export function notice(model: Model, pointer: string, assumption: string): void {
  model.notes.push(located(model.file, pointer, assumption));
}

/** Asks for a row in a declared table. Generation goes on, so that one run names every row, but writes nothing. */
export function demandRow(model: Model, pointer: string, problem: string): void {
  model.problems.push(located(model.file, pointer, problem));
}

export const refName = (ref: string): string => ref.slice(ref.lastIndexOf("/") + 1);

/** The JSON Pointer of a definition in the model's file. */
export const pointerTo = (model: Pick<Model, "pointers">, name: string): string =>
  model.pointers?.[name] ?? `/$defs/${name}`;

export const refTo = (name: string): Schema => ({ $ref: `#/definitions/${name}` });

/** The definitions that a schema refers to itself. */
export function referencesIn(schema: Schema): string[] {
  const { $ref, properties = {}, additionalProperties, propertyNames, items, anyOf = [], not, allOf = [] } = schema;
  if ($ref) return [refName($ref)];
  const parts = [...Object.values(properties), additionalProperties, propertyNames, items, ...anyOf, not, ...allOf];
  return parts.flatMap((part) => (part ? referencesIn(part) : []));
}

/** The exported name of a definition. `Error` would shadow the global. */
export const typeName = (definition: string): string => (definition === "Error" ? "ErrorObject" : definition);

/** A definition of the model, or of the revision that it extends. */
export const definitionIn = (model: Model, name: string): Schema | undefined =>
  model.definitions[name] ?? model.base?.definitions[name];

/** The model that has a definition: this one, or the revision that it extends. */
export const ownerOf = (model: Model, name: string): Model =>
  Object.hasOwn(model.definitions, name) ? model : (model.base ?? model);

/** A definition's name across all models. The tasks extension reuses names that 2025-11-25 gave to other shapes. */
export function qualifiedName(model: Model, name: string): string {
  const { extension } = ownerOf(model, name);
  return extension ? `${extension.name.replace(/^ext-/, "")}.${name}` : name;
}

/** The members of a definition itself, not of its parts, that have a row in `schema/translation.ts`. */
export const declaredMembersOf = (model: Model, name: string): DeclaredMember[] =>
  (model.base ?? model).declaredMembers.filter(
    ({ definition, steps }) => definition === qualifiedName(model, name) && steps.length === 0,
  );

/** The revision whose messages a model describes. A user's schema is its own, even if it refers to core types. */
export function revisionOf(model: Model): Model {
  const core = (!model.draft && model.base) || model;
  return core.adapts ?? core;
}

/** The only values that a schema allows, if it lists them. */
export const literalsOf = (schema: Schema): Literal[] | undefined =>
  schema.const === undefined ? schema.enum : [schema.const];

/** The members of an object, including any that it requires without describing. */
export const membersOf = ({ properties, required = [] }: Schema): Record<string, Schema> => ({
  ...properties,
  ...Object.fromEntries(required.map((key) => [key, properties?.[key] ?? {}])),
});

export function withMembersRenamed(schema: Schema, rename: (key: string) => string): Schema {
  const { properties, required, requiredAny } = schema;
  const members = Object.entries(properties ?? {}).map(([key, member]) => [rename(key), member]);
  return {
    ...schema,
    ...(properties && { properties: Object.fromEntries(members) }),
    ...(required && { required: required.map(rename) }),
    ...(requiredAny && { requiredAny: requiredAny.map(rename) }),
  };
}

export const isObjectSchema = (schema: Schema): boolean =>
  !literalsOf(schema) &&
  (schema.type ? schema.type === "object" : Boolean(schema.properties ?? schema.additionalProperties));

/** Follows references until a schema that says something itself. */
export function resolve(model: Model, schema: Schema): Schema {
  if (!schema.$ref) return schema;
  const name = refName(schema.$ref);
  const target = definitionIn(model, name);
  if (!target) throw new SchemaError(model.file, "", `nothing defines ${name}`);
  return resolve(model, target);
}

/** The alternatives of a schema, through references and nested unions, each with its definition if it has one. */
export function variantsOf(model: Model, schema: Schema, name?: string): { name?: string; schema: Schema }[] {
  if (schema.anyOf) return schema.anyOf.flatMap((variant) => variantsOf(model, variant));
  if (schema.$ref) return variantsOf(model, resolve(model, schema), refName(schema.$ref));
  return [{ name, schema }];
}
