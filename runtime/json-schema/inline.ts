import { asJson, isObject, type Json } from "../util/json.js";
import { referredTo } from "../util/pointer.js";
import { subschemas } from "../util/subschemas.js";
import type { JsonSchema } from "./types.js";

/** A schema with its own `$ref` into the root written out, for readers that follow no references. */
export function inlined(schema: JsonSchema, root = schema): JsonSchema {
  const { $ref, ...rest } = schema;
  const target = typeof $ref === "string" && $ref.startsWith("#/") && referredTo(root, $ref);
  return isObject(target) ? { ...target, ...rest } : schema;
}

/**
 * A copy in which every pointer leads to a member of `$defs`, whose name starts with `prefix`.
 * Its other parts can then be moved without breaking a reference.
 */
export function withDefinitions(root: JsonSchema, prefix = ""): Json {
  const { $defs: _, definitions: __, ...body } = root;
  const [top, $defs]: [Json, Json] = [asJson(body), {}];
  const names = new Map<string, string>();
  const waiting = [top];
  for (const part of waiting) {
    for (const { schema } of subschemas(part)) {
      const { $ref } = schema;
      if (typeof $ref !== "string" || !/^#(\/|$)/.test($ref)) continue;
      if (!names.has($ref)) {
        let name = (prefix + ($ref.split("/").slice(1).at(-1) ?? "root")).replace(/\W/g, "_");
        while (name in $defs) name += "_";
        names.set($ref, name);
        const { $schema: _dialect, $id: _id, ...target } = Object($ref === "#" ? body : referredTo(root, $ref));
        $defs[name] = asJson(target);
        waiting.push(Object($defs[name]));
      }
      schema.$ref = `#/$defs/${names.get($ref)}`;
    }
  }
  return names.size > 0 ? { ...top, $defs } : top;
}
