/** From a handler to the JSON of its result: middleware, defaults, the check, and translation. */
import { checkInputRequiredResult, checkResult } from "../../generated/2026-07-28/checks.js";
import { resultsFromServer } from "../../generated/2026-07-28/inbound.js";
import { chain, type MaybePromise, rescue, through } from "../protocol/async.js";
import { internalError, ProtocolError } from "../protocol/errors.js";
import { isObject, type Json } from "../protocol/jsonrpc.js";
import { canAsk, isCacheable, resultTypeOf } from "../protocol/methods.js";
import { isListMethod, LIST_METHODS } from "../protocol/names.js";
import { accept } from "../protocol/tolerance.js";
import { omit, set } from "../protocol/translation/copy.js";
import { convert } from "../protocol/translation/index.js";
import { CURRENT } from "../protocol/versions.js";
import type { Call, Handler } from "./call.js";
import { ToolError } from "./errors.js";
import { encodeItem } from "./features/registry.js";
import { errorResult } from "./features/tools.js";
import { attempt, isInputRequired } from "./input/round.js";
import { isTaskHandle } from "./tasks/record.js";

/** A copy of the result, with cache hints. */
function withHints({ core, method, round }: Call, result: Json): Json {
  // What depends on a person's answers is theirs, and of that moment.
  const personal = round?.responses || round?.carried.rounds;
  const all = core.options.cache;
  const own = all?.[method as "resources/read"];
  const hinted = omit(result);
  hinted.ttlMs = personal ? 0 : (result.ttlMs ?? own?.ttlMs ?? all?.ttlMs ?? 0);
  hinted.cacheScope = personal ? "private" : (result.cacheScope ?? own?.cacheScope ?? all?.cacheScope ?? "private");
  return hinted;
}

/** Fills in the defaults, and refuses anything that is not a result of the call's method. */
function complete(call: Call, value: unknown): Json {
  const { method } = call;
  const refuse = (fault: string) => new TypeError(`The result of ${method} is invalid: ${fault}`);
  if (!isObject(value)) throw refuse(`the handler returned ${value === undefined ? "nothing" : `a ${typeof value}`}`);
  const type = resultTypeOf(method);
  if (isInputRequired(value)) {
    if (!canAsk(method)) throw refuse("only tools, prompts and resources can ask for input");
    return accept(value, checkInputRequiredResult, "InputRequiredResult", CURRENT, refuse);
  }
  if (call.round?.waiting) throw refuse("only the handlers of tools, prompts and resources can ask for input");
  if (isTaskHandle(value)) return value;
  let result = value.resultType === undefined ? set(value, "resultType", "complete") : value;
  if (isCacheable(method)) result = withHints(call, result);
  const check = resultsFromServer[method] ?? checkResult;
  if (!isListMethod(method)) return accept(result, check, type, CURRENT, refuse);
  // The items are checked as they are encoded, and those that were registered only once.
  const { member } = LIST_METHODS[method];
  const items = result[member];
  const rest = accept(set(result, member, Array.isArray(items) ? [] : items), check, type, CURRENT, refuse);
  return set(rest, member, items);
}

/** Runs a handler to a checked result in the current shapes. */
export const settle = (call: Call, handler: Handler): MaybePromise<Json> =>
  rescue(
    () => chain(handler(call), (value) => complete(call, value)),
    (error) => {
      if (error instanceof ToolError && call.method === "tools/call") return errorResult(error.message);
      throw error;
    },
  );

/** The same, inside the server's middleware. */
export function produce(call: Call, handler: Handler): MaybePromise<Json> {
  const { middleware } = call.core;
  if (middleware.length === 0) return settle(call, handler);
  const run = () => through(middleware, call, () => handler(call));
  return settle(call, () => attempt(call, run, (result) => result as Json));
}

/** The JSON of a final result, in the caller's revision. `encode` may replace that of each list item. */
export function serialise({ method, revision }: Call, result: Json, encode = encodeItem): string {
  const type = resultTypeOf(method);
  if (!isListMethod(method)) return JSON.stringify(convert(type, result, CURRENT, revision));
  const { member } = LIST_METHODS[method];
  const others = JSON.stringify(convert(type, omit(result, member), CURRENT, revision));
  // Unlike `join`, adding copies nothing until the whole message is written.
  let list = "";
  for (const item of result[member] as object[]) list += (list && ",") + encode(method, item, revision);
  return `{"${member}":[${list}]${others === "{}" ? "}" : `,${others.slice(1)}`}`;
}

/** What the client may know of a failure. Anything else goes to `onError`. */
export function disclose(call: Call, error: unknown): ProtocolError {
  if (error instanceof ToolError) return internalError(error.message);
  try {
    if (!(error instanceof ProtocolError) || !Number.isInteger(error.code)) throw error;
    JSON.stringify(error);
    return error;
  } catch (fault) {
    if (!call.aborted || (fault as Error | undefined)?.name !== "AbortError") call.core.report(fault, call);
    return internalError(`Internal error: the server failed to handle ${call.method}`);
  }
}
