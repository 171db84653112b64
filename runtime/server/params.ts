import type { Check } from "../../generated/check-support.js";
import { invalidParams } from "../protocol/errors.js";
import { isObject } from "../protocol/jsonrpc.js";
import { accept, type Shapes } from "../protocol/tolerance.js";
import type { Call } from "./call.js";

/** Checks a request by its method's definition. A custom method has no `check`, and needs only an object. */
export function checkParams(
  call: Call,
  check: Check | undefined,
  methods: Record<string, { message: string }>,
  shapes: Shapes,
): void {
  const { id, method, params } = call;
  if (!isObject(params)) throw invalidParams("params must be an object");
  const request = { jsonrpc: "2.0", id, method, params };
  if (!check?.(request)) return;
  const refuse = (fault: string) => invalidParams(`Invalid ${method} request: ${fault}`);
  call.params = accept(request, check, methods[method]?.message as string, shapes, refuse).params;
}
