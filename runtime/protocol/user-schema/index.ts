import { messageOf } from "../errors.js";
import { isObject } from "../jsonrpc.js";
import { prepareStandard } from "./standard.js";
import type { Checked, JsonSchema, PreparedSchema, StandardSchema, UserSchema } from "./types.js";

export { describeIssues } from "./issues.js";
export type {
  Checked,
  InferInput,
  InferOutput,
  JsonSchema,
  PreparedSchema,
  StandardSchema,
  UserSchema,
} from "./types.js";

type Check = (value: unknown) => Checked;

let engine: { compile(schema: JsonSchema): Check } | undefined;

/** Compiles on first use, so that start-up is quick and one bad schema cannot break a listing. */
function preparePlain(json: JsonSchema): PreparedSchema {
  let compiled: Check | undefined;
  const check: PreparedSchema["check"] = (value) => {
    if (!engine) {
      return import("#json-schema").then((loaded) => {
        engine = loaded;
        return check(value);
      });
    }
    try {
      compiled ??= engine.compile(json);
    } catch (cause) {
      compiled = () => {
        throw new Error(`Unusable JSON Schema: ${messageOf(cause)}`, { cause });
      };
    }
    return compiled(value);
  };
  return { json, check };
}

/** `io` chooses which side of a Standard Schema's defaults and transforms `json` describes. */
export function prepareSchema(schema: UserSchema, io: "input" | "output"): PreparedSchema {
  if (schema?.["~standard"]) return prepareStandard(schema as StandardSchema, io);
  // A bare shape, as other MCP libraries take it, would otherwise pass for a schema that allows anything.
  if (!isObject(schema) || Object.values(schema).some((member) => Object(member)["~standard"]?.validate)) {
    throw new TypeError("Expected a JSON Schema object or a Standard Schema: write z.object({ a }), not { a }.");
  }
  return preparePlain(schema);
}
