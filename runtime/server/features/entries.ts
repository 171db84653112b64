/** Finds the entry that a request names, among all providers, and sees that the caller may use it. */
import { invalidParams, ScopeError } from "../../protocol/errors.js";
import type { Request } from "../../protocol/jsonrpc.js";
import { isThenable, type MaybePromise } from "../../util/async.js";
import { quote } from "../../util/text.js";
import type { Core } from "../core.js";
import type { Exchange } from "../host.js";
import type { Catalog, Entry, Provider } from "../provider.js";
import type { Run } from "../run.js";
import type { Caller } from "../types.js";

/** Picks one of a provider's catalogs. */
export type Kind<Item, Found> = (provider: Provider) => Catalog<Item, Found> | undefined;

export const toolsOf = ({ tools }: Provider) => tools;
export const promptsOf = ({ prompts }: Provider) => prompts;
export const resourcesOf = ({ resources }: Provider) => resources;
export const templatesOf = ({ resourceTemplates }: Provider) => resourceTemplates;

/** The first provider that has the entry gives it. */
export function findEntry<Found>(
  core: Core,
  kind: Kind<unknown, Found>,
  key: string,
  caller: Caller,
  at = 0,
): MaybePromise<Found | undefined> {
  const provider = core.providers[at];
  if (!provider) return undefined;
  const orNext = (entry: Found | undefined) => entry || findEntry(core, kind, key, caller, at + 1);
  const found = kind(provider)?.find(key, caller);
  return isThenable(found) ? found.then(orNext) : orNext(found);
}

/** The tool, prompt or resource that a request is for, before its params have been checked. */
export async function entryFor(core: Core, { method, params }: Request, caller: Caller): Promise<Entry | undefined> {
  const { name, uri } = params ?? {};
  if (method === "tools/call" && typeof name === "string") return findEntry(core, toolsOf, name, caller);
  if (method === "prompts/get" && typeof name === "string") return findEntry(core, promptsOf, name, caller);
  return method === "resources/read" && typeof uri === "string" ? findEntry(core, resourcesOf, uri, caller) : undefined;
}

export const hasScopes = ({ scopes }: Entry, { auth, local }: Exchange): boolean =>
  !scopes || local || scopes.every((scope) => auth?.scopes.includes(scope));

export const scopeError = (entry: Entry, exchange: Exchange): ScopeError | undefined =>
  hasScopes(entry, exchange) ? undefined : new ScopeError(entry.scopes ?? []);

/** Gives the entry, unless the caller lacks its scopes. */
export function authorize<Found extends Entry>(entry: Found, run: Run): Found {
  const { exchange } = run.call;
  const refusal = scopeError(entry, exchange);
  if (refusal) throw refusal;
  run.scopes = entry.scopes;
  exchange.authorized?.();
  return entry;
}

export function unknown(what: string, key: string): never {
  throw invalidParams(`Unknown ${what} ${quote(key)}`);
}
