import { modernRequests } from "../../generated/descriptors/client.js";
import type { ListDescriptor } from "../../generated/descriptors/types.js";

/** One of the lists that a server may have. Its `member` names it in an offer too. */
export interface List extends ListDescriptor {
  method: string;
  capability: string;
}

export const LISTS: List[] = Object.values(modernRequests).flatMap(({ method, capability, list }) =>
  list && capability ? [{ method, capability, ...list }] : [],
);

export const listOf = (method: unknown): List | undefined => LISTS.find((list) => list.method === method);
