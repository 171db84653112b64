import type { ServedRequest } from "../../generated/descriptors/types.js";
import { FACTS, NEWEST, NEWEST_MODERN, OLDEST_MODERN } from "../../generated/revisions.js";
import { invalidParams } from "../protocol/errors.js";
import type { Request } from "../protocol/jsonrpc.js";
import { convert } from "../translate/convert.js";
import { parse } from "../translate/lenient.js";
import { noop } from "../util/async.js";
import { parseOwn } from "../util/exact-integers.js";
import { isObject, type Json } from "../util/json.js";
import type { Call } from "./call.js";

/** A request's params, checked and in the newest shapes. */
export function parseParams(
  call: Call,
  descriptor: ServedRequest,
  { id, method, params }: Request = call.request,
): Json {
  const isEmpty = params == null || (Array.isArray(params) && params.length === 0);
  if (!isEmpty && !isObject(params)) throw invalidParams("params must be an object");
  const { request: definition, revisions } = descriptor;
  const { revision } = call.peer;
  const refuse = (fault: string) => invalidParams(`Invalid ${method} request: ${fault}`);
  const request = { jsonrpc: "2.0", id, method, params: isEmpty ? {} : params };
  // The same flaws are mended again when the request is read a second time.
  const onMended = params === call.request.params ? call.core.onMended : noop;
  if (FACTS[revision].era === "modern") {
    return parse(definition, convert(definition.name, request, revision, NEWEST), refuse, onMended).params ?? {};
  }
  // A legacy request is a request of the first modern revision, but for the `_meta` that a session makes needless.
  const checked = parse(definition, request, refuse, onMended);
  const isStillModern = revisions.includes(OLDEST_MODERN) && revisions.includes(NEWEST_MODERN);
  return (isStillModern ? convert(definition.name, checked, OLDEST_MODERN, NEWEST) : checked).params ?? {};
}

/** The params as the client sent them, whatever middleware and handlers have done to theirs. */
export const sentParams = (call: Call, descriptor: ServedRequest): Json =>
  parseParams(call, descriptor, parseOwn(call.text));
