/** From a user's schema to the flat form that elicitation allows. The answer is still checked by the whole schema. */
import type { ElicitRequestFormParams } from "../../../generated/newest/types.js";
import {
  isPlain,
  type JsonSchema,
  type PreparedSchema,
  prepareSchema,
  type UserSchema,
} from "../../json-schema/index.js";
import { inlined } from "../../json-schema/inline.js";
import { formatIssues, isFormFormat } from "../../protocol/formats.js";
import { asJson, isObject } from "../../util/json.js";
import { quote } from "../../util/text.js";

interface Form extends PreparedSchema {
  requested: ElicitRequestFormParams["requestedSchema"];
}

function toField(given: JsonSchema, root: JsonSchema): JsonSchema {
  const { anyOf, format, ...field } = inlined(given, root) as Record<string, unknown>;
  // A field that is left empty is absent, so a form has no use for `null`.
  const choices = Array.isArray(anyOf) ? anyOf.filter((choice) => choice.type !== "null") : [];
  if (field.default === null) delete field.default;
  if (choices.length === 1) return toField({ ...choices[0], ...field }, root);
  if (choices.length > 1 && choices.every((choice) => typeof choice.const === "string")) {
    const titled = choices.every((choice) => choice.title);
    const options = titled ? choices.map(({ const: value, title }) => ({ const: value, title })) : undefined;
    return {
      type: "string",
      ...field,
      ...(options ? { oneOf: options } : { enum: choices.map((each) => each.const) }),
    };
  }
  const types = [field.type].flat().filter((type) => type !== "null");
  const example = field.const ?? (field.enum as unknown[] | undefined)?.[0];
  if (types.length === 1) field.type = types[0] ?? (example === undefined ? undefined : typeof example);
  if (isObject(field.items)) field.items = inlined(field.items, root);
  return isFormFormat(format) ? { ...field, format } : field;
}

function toForm(key: string, schema: UserSchema): Form {
  const prepared = prepareSchema(schema, "input", `The schema of form ${quote(key)}`);
  const { properties = {}, required } = inlined(prepared.json) as Partial<Form["requested"]>;
  const fields = Object.entries(properties).map(([name, field]) => [name, toField(field, prepared.json)]);
  const requested = asJson<Form["requested"]>({ type: "object", properties: Object.fromEntries(fields), required });
  // A library has its own idea of each format, and checks that.
  if (!isPlain(schema)) return { ...prepared, requested };
  const check = (content: unknown) => {
    const issues = formatIssues(requested.properties, content);
    return issues.length > 0 ? { issues } : prepared.check(content);
  };
  return { ...prepared, requested, check };
}

const standardForms = new WeakMap<object, Form>();
// A literal in a handler is a new object on every run, so plain schemas are known by their text.
const plainForms = new Map<string, Form>();

export function formOf(key: string, schema: UserSchema): Form {
  if (!isPlain(schema)) {
    if (!standardForms.has(schema)) standardForms.set(schema, toForm(key, schema));
    return standardForms.get(schema) as Form;
  }
  const text = JSON.stringify(schema);
  const form = plainForms.get(text) ?? toForm(key, schema);
  if (plainForms.size >= 256) plainForms.clear();
  plainForms.set(text, form);
  return form;
}
