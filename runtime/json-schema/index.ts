import { isObject } from "../util/json.js";
import { messageOf } from "../util/text.js";
import { isZod3 } from "./libraries/zod3.js";
import { preparePlain } from "./plain.js";
import { prepareShape } from "./shape.js";
import { prepareStandard } from "./standard.js";
import type { JsonSchema, PreparedSchema, Shape, StandardSchema, UserSchema } from "./types.js";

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

const isStandard = (value: unknown): value is StandardSchema => Boolean(Object(value)["~standard"]?.validate);

const isShape = (value: unknown): value is Shape => isObject(value) && Object.values(value).every(isStandard);

const isFromLibrary = (value: unknown) => isStandard(value) || isZod3(value);

export const isPlain = (value: unknown): value is JsonSchema =>
  isObject(value) &&
  !isFromLibrary(value) &&
  ![...Object.values(value), ...Object.values(Object(value.properties))].some(isFromLibrary);

/** Puts the subject, such as `The input of tool "add"`, before the message of any error. */
export function naming<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new TypeError(`${subject}: ${messageOf(cause)}`, { cause });
  }
}

/** `io` chooses which side of a Standard Schema's defaults and transforms `json` describes. */
export const prepareSchema = (schema: UserSchema, io: "input" | "output", subject = "A schema"): PreparedSchema =>
  naming(subject, () => {
    if (isStandard(schema)) return prepareStandard(schema, io);
    if (isPlain(schema)) return preparePlain(schema);
    if (isShape(schema)) return prepareShape(schema, io);
    throw new Error("expected a Standard Schema (such as zod 3.25 or later), a shape of only those, or a JSON Schema");
  });
