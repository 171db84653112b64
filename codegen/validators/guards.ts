/** Emits validate.ts: for each definition a type guard, and a Standard Schema with its JSON Schema. */
import { importInherited } from "../emit/imports.js";
import { list, literal, object, quote } from "../emit/print.js";
import { type Model, NEVER, referencesIn, refName, type Schema, typeName } from "../model.js";
import { checkName } from "./plan.js";

const schemaName = (definition: string): string => `${definition}Schema`;

/** The source text of a schema, with the model's own keywords spelt in standard terms. */
function jsonSource(schema: Schema): string {
  if (schema.$ref) return object([["$ref", schemaName(refName(schema.$ref))]]);
  const { properties, additionalProperties, propertyNames, items, not, anyOf, allOf, ...rest } = schema;
  const { exclusive, requiredAny, forbidden = [], ...plain } = rest;
  const members = [...Object.entries(properties ?? {}), ...forbidden.map((key): [string, Schema] => [key, NEVER])];
  const variants = anyOf ?? requiredAny?.map((key) => ({ required: [key] }));

  const entries = Object.entries(plain).map(([keyword, value]): [string, string] => [keyword, literal(value)]);
  if (members.length > 0) entries.push(["properties", object(members.map(([key, each]) => [key, jsonSource(each)]))]);
  for (const [keyword, part] of Object.entries({ additionalProperties, propertyNames, items, not })) {
    if (part !== undefined) entries.push([keyword, part ? jsonSource(part) : "false"]);
  }
  for (const [keyword, parts] of Object.entries({ [exclusive ? "oneOf" : "anyOf"]: variants, allOf })) {
    if (parts) entries.push([keyword, list("[", parts.map(jsonSource))]);
  }
  return object(entries);
}

function declare(name: string, schema: Schema): string {
  const [type, check] = [`types.${typeName(name)}`, `checks.${checkName(name)}`];
  // The JSON Schema is in a function, so that it costs nothing until it is asked for, and may refer to later ones.
  const made = `/* @__PURE__ */ standardSchema(${quote(name)}, ${check}, () => (${jsonSource(schema)}))`;
  return [
    `/** Whether a value is a valid \`${name}\`. */`,
    `export const is${name} = (value: unknown): value is ${type} => !${check}(value);`,
    `/** \`${name}\` as a Standard Schema. */`,
    `export const ${schemaName(name)}: DefinitionSchema<${type}> = ${made};`,
  ].join("\n");
}

export function emitGuards(model: Model): string {
  const imports = [
    'import { type DefinitionSchema, standardSchema } from "../standard-schema.js";',
    ...importInherited(model, "validate", Object.values(model.definitions).flatMap(referencesIn), schemaName),
    'import * as checks from "./checks.js";',
    'import type * as types from "./types.js";',
  ];
  const declarations = Object.entries(model.definitions).map(([name, schema]) => declare(name, schema));
  return `${[imports.join("\n"), ...declarations].join("\n\n")}\n`;
}
