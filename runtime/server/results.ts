/** From what a handler gave or threw to what the client gets. */

import { DEFAULTED } from "../../generated/builder.js";
import { inputRequired } from "../../generated/descriptors/server.js";
import type { InputRequiredResult } from "../../generated/newest/types.js";
import { NEWEST } from "../../generated/revisions.js";
import { withResultDefaults } from "../protocol/defaults.js";
import { internalError, ProtocolError } from "../protocol/errors.js";
import { convert } from "../translate/convert.js";
import { parse } from "../translate/lenient.js";
import { stringify } from "../util/exact-integers.js";
import { isObject, type Json, merge, omit, set } from "../util/json.js";
import type { Call } from "./call.js";
import { InvalidResultError, subjectOf, ToolError } from "./errors.js";
import { encodeItems } from "./features/definitions.js";
import type { Run } from "./run.js";
import type { CacheHint } from "./types.js";

export const isInputRequired = (value: unknown): value is InputRequiredResult =>
  isObject(value) && value.resultType === "input_required";

export const errorResult = (text: string): Json => ({ content: [{ type: "text", text }], isError: true });

/** Fills in the hints that a result lacks. A default that a builder has put in is no choice of the handler's. */
export function withHints(hints: CacheHint, result: Json & { [DEFAULTED]?: Json }): Json {
  let chosen: Json = result;
  for (const [key, value] of Object.entries(result[DEFAULTED] ?? {})) {
    if (result[key] === value) chosen = omit(chosen, key);
  }
  return withResultDefaults(hints, chosen);
}

/** A result's own hint wins, then the method's, then the server's. */
function withCacheHints({ call, personal }: Run, result: Json): Json {
  // What depends on a person's answers is theirs, and of that moment.
  if (personal) return merge(result, { ttlMs: 0, cacheScope: "private" });
  const all: (CacheHint & Record<string, unknown>) | undefined = call.core.options.cache;
  if (!all) return result;
  const { ttlMs = all.ttlMs, cacheScope = all.cacheScope }: CacheHint = all[call.method] ?? {};
  return withHints({ ttlMs, cacheScope }, result);
}

/** Fills in the defaults, and refuses anything that is not a result of the call's method. */
export function checkResult(run: Run, value: unknown): Json {
  const { result: definition, defaults, cacheable, mayAsk, list } = run.descriptor;
  const refuse = (fault: string) =>
    new InvalidResultError(`The result of ${subjectOf(run.context)} is invalid: ${fault}`);
  if (!isObject(value)) throw refuse(`the handler returned ${value === undefined ? "nothing" : `a ${typeof value}`}`);
  if (isInputRequired(value)) {
    if (!mayAsk) throw refuse("only tools, prompts and resources can ask for input");
    return parse(inputRequired, value, refuse);
  }
  const result = withResultDefaults(defaults, cacheable ? withCacheHints(run, value) : value);
  if (!list || !Array.isArray(result[list.member])) return parse(definition, result, refuse);
  // The items are checked as they are encoded, and those that were registered only once.
  return set(parse(definition, set(result, list.member, []), refuse), list.member, result[list.member]);
}

/** The JSON of a checked result, in the client's revision. */
export function encodeFor({ call, descriptor }: Run, result: Json): string {
  const { revision } = call.peer;
  if (isInputRequired(result)) return stringify(convert(inputRequired.name, result, NEWEST, revision));
  const { list, result: definition } = descriptor;
  const items = list && result[list.member];
  // A method that only legacy revisions have is answered in the client's shapes by its own handler.
  const from = definition.revision === NEWEST ? NEWEST : revision;
  if (!list || !Array.isArray(items)) return stringify(convert(definition.name, result, from, revision));
  // An empty list goes through translation in place of the items, since the member may be renamed.
  const placeholder: never[] = [];
  const page = convert(definition.name, set(result, list.member, placeholder), from, revision);
  const member = Object.keys(page).find((key) => page[key] === placeholder);
  const rest = stringify(omit(page, member));
  return `{"${member}":${encodeItems(list, items, revision)}${rest === "{}" ? "" : ","}${rest.slice(1)}`;
}

/** What the client may know of a failure. Anything else goes to `onError`. */
export function toClientError(error: unknown, call: Call, run?: Run): ProtocolError {
  // Even looking at what was thrown may throw.
  try {
    if (error instanceof ToolError) return internalError(error.message);
    const expected = run?.aborted && isObject(error) && error.name === "AbortError";
    if (expected) return internalError(`The call was aborted: ${run.signal.reason.message}`);
    if (!(error instanceof ProtocolError) || !Number.isInteger(error.code)) throw error;
    stringify(error);
    return error;
  } catch (fault) {
    return internalError(describeException(fault, call, run));
  }
}

/** Reports an exception, and gives the text that the client may have of it. */
export function describeException(error: unknown, { core, method }: Call, run: Run | undefined): string {
  core.report(error, run?.context);
  try {
    const text = run && core.options.errorText?.(error, run.context);
    if (typeof text === "string") return text;
  } catch (fault) {
    core.report(fault, run?.context);
  }
  return `Internal error: the server failed to handle ${method}`;
}
