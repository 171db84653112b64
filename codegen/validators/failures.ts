/** Turns one of ajv's error objects into the expression that makes our issue. */
import { ts } from "ts-morph";
import { token } from "../copied/check-support.js";
import { quote } from "../emit/print.js";
import type { JsonType } from "../model.js";
import { expression, type PathPart, pathParts, printPath, type Scope, unexpected } from "./expressions.js";
import { FORMATS, type Lowered } from "./keywords.js";

export interface Failure {
  keyword: string;
  issue: string;
  /** Whether an absent value fails here as well, with the message "is required". */
  rejectsAbsent?: boolean;
  /** A shorter expression, for where `test` has shown that the value is present. */
  present?: { test: string; issue: string };
}

const TYPES: Record<JsonType, string> = {
  string: "a string",
  number: "a number",
  integer: "an integer",
  boolean: "a boolean",
  null: "null",
  object: "an object",
  array: "an array",
};

const either = (options: string[]): string =>
  options.length > 1 ? `${options.slice(0, -1).join(", ")} or ${options.at(-1)}` : options.join();

/** Single quotes keep a message that quotes values readable. */
const sentence = (text: string): string => (/^[^'\\]*"[^'\\]*$/.test(text) ? `'${text}'` : quote(text));

function field(object: ts.Expression, name: string): ts.Expression {
  const found = ts.isObjectLiteralExpression(object) && object.properties.find((each) => each.name?.getText() === name);
  if (found && ts.isPropertyAssignment(found)) return found.initializer;
  if (found && ts.isShorthandPropertyAssignment(found)) return found.name;
  throw unexpected(object);
}

export function failure(error: ts.Expression, root: Lowered, scope: Scope): Failure {
  const text = (name: string): string => JSON.parse(field(error, name).getText());
  const keyword = text("keyword");
  const [, ...steps] =
    field(error, "parentSchema")
      .getText()
      .match(/"(?:[^"\\]|\\.)*"|[\w$]+/g) ?? [];
  const schema = steps.reduce<Lowered>((at, step) => Reflect.get(at, step[0] === '"' ? JSON.parse(step) : step), root);
  const parts = pathParts(field(error, "instancePath"), scope);
  const path = (...more: PathPart[]) => printPath([...parts, ...more]);

  const fault = (message: string, at = path()) => ({ keyword, issue: `fault(${at}, ${sentence(message)})` });
  const mismatch = (options: string[], value = expression(field(error, "data"), scope), at = path()) => ({
    keyword,
    issue: `mismatch(${value}, ${at}, ${sentence(either(options))})`,
    rejectsAbsent: true,
    present: { test: `${value} !== undefined`, issue: fault(`must be ${either(options)}`, at).issue },
  });
  const memberPath = (param: string) => {
    const key = field(field(error, "params"), param);
    return path("/", ts.isStringLiteral(key) ? token(key.text) : { code: `token(${expression(key, scope)})` });
  };

  switch (keyword) {
    case "call":
      return {
        keyword,
        issue: parts.length > 0 ? `within(${path()}, issue)` : "issue",
        rejectsAbsent: schema.call?.rejectsAbsent,
      };
    case "type":
      return mismatch([schema.type ?? []].flat().map((type) => TYPES[type]));
    case "enum":
      return mismatch((schema.enum ?? []).map(quote));
    case "byTag": {
      const { tag = "", routes = [] } = schema.byTag ?? {};
      const values = routes.flatMap((route) => route.values).filter((value) => value !== undefined);
      return mismatch(values.map(quote), "tag", path("/", token(tag)));
    }
    case "required":
      return fault("is required", memberPath("missingProperty"));
    case "requiredAny":
      return fault(`must have ${either((schema.requiredAny ?? []).map(quote))}`);
    case "additionalProperties":
    case "forbidden":
      return fault("is not allowed", memberPath("additionalProperty"));
    case "format":
      return fault(`must be ${FORMATS[schema.format ?? ""]?.expected}`);
    case "minimum":
      return fault(`must be at least ${schema.minimum}`);
    case "maximum":
      return fault(`must be at most ${schema.maximum}`);
    case "maxItems":
      return fault(`must have at most ${schema.maxItems} items`);
    default:
      throw unexpected(error);
  }
}
