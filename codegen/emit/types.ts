/** Emits types.ts: one type alias per definition. */
import { compile, type JSONSchema } from "json-schema-to-typescript";
import { OPEN_DEFINITIONS, OPEN_MEMBERS } from "../../schema/openness.js";
import {
  isNever,
  isObjectSchema,
  literalsOf,
  type Model,
  membersOf,
  refName,
  type Schema,
  typeName,
} from "../model.js";
import type { Comments } from "./comments.js";
import { importInherited } from "./imports.js";
import { docComment, parse, print } from "./print.js";

/** Inline params leave out the `_meta` that their base allows. A closed type would then forbid it. */
export function withInheritedMeta(model: Model, name: string, schema: Schema): Schema {
  const method = model.methods.find(({ message }) => message === name);
  const params = schema.properties?.params;
  if (!method || !params?.properties || params.properties._meta) return schema;
  const { definitions } = model.base ?? model;
  const base = method.kind === "request" ? "Request" : "Notification";
  const _meta = (definitions[`${base}Params`] ?? definitions[base]?.properties?.params)?.properties?._meta;
  if (!_meta) return schema;
  const properties = { _meta, ...params.properties };
  return { ...schema, properties: { ...schema.properties, params: { ...params, properties } } };
}

/** The doc comment of a member, by the keys that lead to it. */
type CommentAt = (...keys: string[]) => string;

/**
 * Rewrites a schema for json-schema-to-typescript. Given references it would number duplicates, and given open objects
 * it would add index signatures that let misspelt members compile. `used` collects the definitions referred to.
 */
function forCompiler(schema: Schema, used: Set<string>, open = false, comment?: CommentAt): JSONSchema {
  if (schema.$ref) {
    used.add(refName(schema.$ref));
    return { tsType: typeName(refName(schema.$ref)) };
  }
  // A type cannot say "exactly one", "not" or a bound, so it admits more than the check does.
  if (isNever(schema)) return { tsType: "never" };
  if (schema.anyOf) return { anyOf: schema.anyOf.map((variant) => forCompiler(variant, used, open, comment)) };
  if (literalsOf(schema)) return { enum: literalsOf(schema) };
  if (Array.isArray(schema.type))
    return { anyOf: schema.type.map((type) => forCompiler({ ...schema, type }, used, open, comment)) };
  if (schema.type === "array") return { type: "array", items: forCompiler(schema.items ?? {}, used, false, comment) };
  if (!isObjectSchema(schema)) return schema.type ? { type: schema.type } : { tsType: "unknown" };

  const members = Object.entries(membersOf(schema)).map(([key, member]) => {
    const description = comment?.(key);
    const inner = forCompiler(member, used, OPEN_MEMBERS.includes(key), comment?.bind(undefined, key));
    return [key, { ...inner, ...(description && { description }) }];
  });
  const rest = schema.additionalProperties ?? (open || members.length === 0 ? {} : false);
  // An index signature must admit every named member, and an empty closed object needs one to differ from `{}`.
  const [whenOpen, whenClosed] = members.length > 0 ? [{}, false] : [rest || {}, { tsType: "never" }];
  return {
    type: "object",
    properties: Object.fromEntries(members),
    required: schema.required ?? [],
    additionalProperties: rest ? forCompiler(whenOpen, used) : whenClosed,
  };
}

export async function emitTypes(model: Model, comments: Comments): Promise<string> {
  const used = new Set<string>();
  const properties = Object.fromEntries(
    Object.entries(model.definitions).map(([name, schema]) => [
      name,
      forCompiler(withInheritedMeta(model, name, schema), used, OPEN_DEFINITIONS.test(name), (...keys) =>
        comments.member(name, ...keys),
      ),
    ]),
  );
  // As members of one object the definitions compile in one pass, to type literals: an interface would not be
  // assignable to the open Result.
  const all: JSONSchema = { type: "object", properties, additionalProperties: false };
  const compiled = await compile(all, "All", { bannerComment: "", style: { printWidth: 110, bracketSpacing: true } });

  const aliases = parse(compiled)
    .getInterfaceOrThrow("All")
    .getProperties()
    .map((property) => {
      const name = property.getName();
      const text = property.getTypeNodeOrThrow().getText().replaceAll("\n  ", "\n");
      const type = text.startsWith("|") ? `\n  ${text}` : ` ${text}`;
      const alias = `export type ${typeName(name)} =${type.replace(/\/\*\*\n +\* (.*)\n +\*\//g, "/** $1 */")};`;
      return [docComment(comments.definition(name)) + alias];
    });
  return print([importInherited(model, "types", used, typeName), ...aliases]);
}
