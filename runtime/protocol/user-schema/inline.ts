import { isObject } from "../jsonrpc.js";
import type { JsonSchema } from "./types.js";

/** A schema with its own `$ref` into the root's definitions written out, for readers that follow no references. */
export function inlined(schema: JsonSchema, root = schema): JsonSchema {
  const { $ref, ...rest } = schema;
  const [, group = "", name = ""] =
    /^#\/(\$defs|definitions)\/([^/]+)$/.exec(typeof $ref === "string" ? $ref : "") ?? [];
  const target = (root[group] as JsonSchema | undefined)?.[name];
  return isObject(target) ? { ...target, ...rest } : schema;
}
