import { dereference, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import type { Issue } from "../../../generated/check-support.js";
import { compileWith, type Engine } from "./engine.js";
import { MAX_ISSUES } from "./issues.js";
import { subschemas } from "./subschemas.js";
import type { JsonSchema } from "./types.js";

/** Errors that only announce the more exact ones after them. */
const SUMMARY = /^(\$\w+|allOf|if|properties|items|(pattern|additional|unevaluated|prefix)(Properties|Items))$/;

const toIssue = ({ instanceLocation, keyword, error }: OutputUnit): Issue => ({
  // A lone surrogate in a key is encoded in a way that `decodeURIComponent` refuses.
  path: decodeURIComponent(instanceLocation.slice(1).replace(/%ED%[AB].%../gi, "%EF%BF%BD")),
  message: keyword === "false" ? "is not allowed" : error,
});

const engine: Engine = (root, draft, exhaustive) => {
  const lookup = dereference(root as Schema);
  // The library would notice a dangling reference only once some value reached it.
  for (const { schema } of subschemas(root)) {
    const target = schema.__absolute_ref__ ?? schema.__absolute_dynamic_ref__;
    if (typeof target === "string" && lookup[target] === undefined) {
      throw new Error(`can't resolve reference ${schema.$ref ?? schema.$dynamicRef}`);
    }
  }
  const options = { draft, shortCircuit: !exhaustive, formatAssertions: false };
  return (value) => {
    // The library throws on `undefined` members, which a handler's output may well have.
    const { valid, errors } = validate(JSON.parse(JSON.stringify(value) ?? "null"), root as Schema, options, lookup);
    if (valid) return undefined;
    return errors
      .filter(({ keyword }) => !SUMMARY.test(keyword))
      .slice(0, MAX_ISSUES)
      .map(toIssue);
  };
};

export const compile = (schema: JsonSchema) => compileWith(engine, schema);
