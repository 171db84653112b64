import type { Handler } from "../call.js";
import type { Core } from "../core.js";
import { complete } from "./completion.js";
import { getPrompt } from "./prompts.js";
import { readResource } from "./resources.js";

/** Handlers by method, each with the capability that a server must offer to have it. */
export type Routes = Record<string, [handler: Handler, capability?: string]>;

/** The methods that are the same in both eras. */
export const SHARED: Routes = {
  "tools/list": [(call) => call.core.tools.page(call), "tools"],
  "prompts/list": [(call) => call.core.prompts.page(call), "prompts"],
  "prompts/get": [getPrompt, "prompts"],
  "resources/list": [(call) => call.core.resources.page(call), "resources"],
  "resources/templates/list": [(call) => call.core.templates.page(call), "resources"],
  "resources/read": [readResource, "resources"],
  "completion/complete": [complete, "completions"],
};

export function route(routes: Routes, core: Core, method: string): Handler | undefined {
  if (!Object.hasOwn(routes, method)) return core.methods.get(method);
  const [handler, capability] = routes[method] as Routes[string];
  return !capability || core.offers.has(capability) ? handler : undefined;
}
