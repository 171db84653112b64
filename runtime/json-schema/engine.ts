import type { Issue } from "../../generated/check-support.js";
import { asJson } from "../util/json.js";
import { toPointer } from "../util/pointer.js";
import { stepsTo, subschemas } from "../util/subschemas.js";
import { isSmall, TOO_DEEP } from "./issues.js";
import { type Dialect, dialectOf, malformation } from "./keywords.js";
import type { Checked, JsonSchema } from "./types.js";

type Validate = (value: unknown) => Issue[] | undefined;

/** ajv or the interpreter. With `exhaustive`, its validator may go on after the first fault, up to MAX_ISSUES. */
export type Engine = (schema: JsonSchema, dialect: Dialect, exhaustive: boolean) => Validate;

/** Keywords that no supported dialect defines, but that an engine would act on. */
const FOREIGN = ["id", "$async", "nullable"];

/** A checked copy that an engine may write on, and that holds nothing the engines would read differently. */
function workingCopy(source: JsonSchema, dialect: Dialect): JsonSchema {
  const copy = asJson(source);
  for (const at of subschemas(copy)) {
    const isOldTuple = dialect === "2020-12" && Array.isArray(at.schema.items);
    const fault = isOldTuple ? 'a tuple needs "prefixItems", or a "$schema" of draft-07' : malformation(at.schema);
    if (fault) throw new Error(`${fault} (at #${toPointer(stepsTo(at))})`);
    for (const keyword of ["$schema", ...FOREIGN]) delete at.schema[keyword];
  }
  return copy;
}

export function compileWith(engine: Engine, schema: JsonSchema): (value: unknown) => Checked {
  const dialect = dialectOf(schema);
  const build = (exhaustive: boolean) => engine(workingCopy(schema, dialect), dialect, exhaustive);
  const quick = build(false);
  let exhaustive: Validate | undefined;
  return (value) => {
    try {
      const first = quick(value);
      if (!first) return { value };
      // Naming every fault saves a model round trips, but costs memory in proportion to the input.
      if (!isSmall(value)) return { issues: first };
      exhaustive ??= build(true);
      return { issues: exhaustive(value) ?? first };
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      if (isSmall(value)) throw new Error("Unusable JSON Schema: a $ref leads back to itself", { cause });
      return { issues: [TOO_DEEP] };
    }
  };
}
