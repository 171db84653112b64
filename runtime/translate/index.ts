/** `mcpwright/translate`: rewrites a value of one revision as a valid value of another. */
import type { Revision } from "../../generated/revisions.js";
import { ALL_SHAPES } from "../../generated/translation/all-shapes.js";
import { CHECKED_AS, MESSAGES, type Unnamed } from "../../generated/translation/names.js";
import { isObject } from "../util/json.js";
import { catalogOf } from "../validate/catalog.js";
import type { TypeName, TypeOf } from "../validate/index.js";
import { type Loss, TranslationError } from "./conversion.js";
import { converter, requireType } from "./convert.js";

export { type Loss, type Revision, TranslationError };

/** The types of a revision, including those that it has inline or under another name. */
export type TranslatableName<R extends Revision> = R extends Revision ? TypeName<R> | keyof Unnamed[R] : never;

/** The type that has this name in a revision. */
export type Translatable<R extends Revision, Name extends string> = R extends Revision
  ? Name extends keyof Unnamed[R]
    ? Unnamed[R][Name]
    : TypeOf<R, Name>
  : never;

/** What `translate` gives. */
export interface Translation<T> {
  /** The value in the target revision. */
  value: T;
  /** What was dropped or replaced on the way. */
  losses: Loss[];
}

const convert = /* @__PURE__ */ converter(ALL_SHAPES);

/** The JSON-RPC envelopes say nothing about their params, but the method does. */
function definitionOf(type: string, value: unknown): string {
  const method = type.startsWith("JSONRPC") && isObject(value) ? value.method : undefined;
  return (typeof method === "string" && Object.hasOwn(MESSAGES, method) && MESSAGES[method]) || type;
}

function requireValid(type: string, value: unknown, revision: Revision): void {
  const [checkedIn, definition] = CHECKED_AS[revision][type] ?? [revision, type];
  const issue = catalogOf(checkedIn).check(definition)(convert(type, value, revision, checkedIn));
  if (issue)
    throw new TranslationError(issue.path, `The value would be no valid ${type} in ${revision}: ${issue.message}`);
}

/**
 * Gives the value as `to` has it, with a list of what was lost on the way. The input is never changed; the result
 * shares its unchanged parts. Throws a `TranslationError` where the meaning would change or the result be invalid.
 */
export function translate<From extends Revision, To extends Revision, Name extends TranslatableName<From> & string>(
  type: Name,
  value: NoInfer<Translatable<From, Name>>,
  { from, to }: { from: From; to: To },
): Translation<Translatable<To, Name>> {
  const definition = definitionOf(type, value);
  requireType(definition, from, to, ALL_SHAPES);
  const losses: Loss[] = [];
  const result = convert(definition, value, from, to, losses);
  for (const name of new Set([definition, type])) requireValid(name, result, to);
  return { value: result as Translatable<To, Name>, losses };
}
