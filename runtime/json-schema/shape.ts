/** A shape such as `{ a: z.number() }`, read as the libraries read an object: members that it does not name are dropped. */
import type { Issue } from "../../generated/check-support.js";
import { isObject, type Json, put } from "../util/json.js";
import { toPointer } from "../util/pointer.js";
import { withDefinitions } from "./inline.js";
import { isZod3 } from "./libraries/zod3.js";
import { prepareStandard } from "./standard.js";
import type { Checked, PreparedSchema, Shape } from "./types.js";

const REQUIRED: Checked = { issues: [{ path: "", message: "is required" }] };

export function prepareShape(shape: Shape, io: "input" | "output"): PreparedSchema {
  const definitions: Json = {};
  const members = Object.entries(shape).map(([name, schema], index) => {
    const { json, check, isOptional } = prepareStandard(schema, io);
    const { $defs, ...property } = withDefinitions(json, `m${index}_`);
    Object.assign(definitions, $defs);
    return { name, property, check, isRequired: !isOptional?.() };
  });
  const required = members.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  // As the libraries' converters list an object: closed for an output, and with zod 3 for an input too.
  const isClosed = io === "output" || Object.values(shape).some(isZod3);
  const json = {
    type: "object",
    properties: Object.fromEntries(members.map(({ name, property }) => [name, property])),
    ...(required.length > 0 && { required }),
    ...(isClosed && { additionalProperties: false }),
    ...(Object.keys(definitions).length > 0 && { $defs: definitions }),
  };

  async function checkMembers(given: unknown): Promise<Checked> {
    if (!isObject(given)) return { issues: [{ path: "", message: "must be object" }] };
    const [value, issues]: [Json, Issue[]] = [{}, []];
    for (const { name, property, check, isRequired } of members) {
      const member = Object.hasOwn(given, name) ? given[name] : undefined;
      const isAbsent = member === undefined;
      const hasDefault = "default" in property;
      const result = isAbsent && isRequired && !hasDefault ? REQUIRED : check(member);
      const checked = result instanceof Promise ? await result : result;
      if (!checked.issues) {
        if (checked.value !== undefined) put(value, name, checked.value);
      } else if (!isAbsent || isRequired || hasDefault) {
        issues.push(...checked.issues.map(({ path, message }) => ({ path: toPointer([name]) + path, message })));
      }
    }
    return issues.length > 0 ? { issues } : { value };
  }
  return { json, check: checkMembers };
}
