/**
 * Writes a request from its params and a `_meta` that is JSON already. Most of a small modern request is a `_meta` that
 * is the same each time, and writing that only once takes a quarter off the client's work for a call.
 */

import { metaOf, wellFormed } from "../protocol/jsonrpc.js";
import { stringify } from "../util/exact-integers.js";
import { type Json, set } from "../util/json.js";

/** What goes in a request's `_meta`. */
export interface RequestMeta {
  /** From `metaJson`. It stands for the `_meta` of the params. */
  meta?: string | undefined;
  /** Adds a progress token, which is the request's id. */
  progress?: boolean;
}

/** The client's progress token takes the place of a caller's. */
export const metaJson = (meta: Json, progress: boolean): string =>
  wellFormed(stringify(progress ? set(meta, "progressToken", undefined) : meta));

const withMember = (object: string, member: string): string =>
  object === "{}" ? `{${member}}` : `${object.slice(0, -1)},${member}}`;

export function requestText(id: number, method: string, params: Json, { meta, progress = false }: RequestMeta): string {
  const own = metaOf(params);
  const given = meta ?? (own && metaJson(own, progress));
  const fullMeta = progress ? withMember(given ?? "{}", `"progressToken":${id}`) : given;
  const rest = wellFormed(stringify(set(params, "_meta", undefined)));
  const all = fullMeta ? withMember(rest, `"_meta":${fullMeta}`) : rest;
  return `{"jsonrpc":"2.0","id":${id},"method":${stringify(method)},"params":${all}}`;
}
