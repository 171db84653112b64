/** The four lists that an upstream has. */
import type { CallOptions, Client } from "../../connect.js";
import type { Prompt, Resource, ResourceTemplate } from "../../index.js";
import type { CacheHint, ListedTool, Page } from "../../server/index.js";

export interface Listed {
  tools: ListedTool;
  prompts: Prompt;
  resources: Resource;
  templates: ResourceTemplate;
}

export type Kind = keyof Listed;

/** The capabilities that offer lists, and under whose names their changes are announced. */
export const OFFERS = ["tools", "prompts", "resources"] as const;
export type Offer = (typeof OFFERS)[number];

interface ListOf<Item> {
  offer: Offer;
  fetch(client: Client, options: CallOptions): Promise<Item[]>;
  keyOf(item: Item): string;
}

export const LISTS: { [K in Kind]: ListOf<Listed[K]> } = {
  tools: { offer: "tools", fetch: (client, options) => client.listTools(options), keyOf: ({ name }) => name },
  prompts: { offer: "prompts", fetch: (client, options) => client.listPrompts(options), keyOf: ({ name }) => name },
  resources: { offer: "resources", fetch: (client, options) => client.listResources(options), keyOf: ({ uri }) => uri },
  templates: {
    offer: "resources",
    fetch: (client, options) => client.listResourceTemplates(options),
    keyOf: ({ uriTemplate }) => uriTemplate,
  },
};

/** A list's items by their names or URIs. */
export type Index<K extends Kind> = Map<string, Listed[K]>;

export const indexOf = <K extends Kind>(kind: K, items: readonly Listed[K][]): Index<K> =>
  new Map(items.map((item) => [LISTS[kind].keyOf(item), item]));

/** One page of these items, with cache hints that hold for all the parts that they came in. */
export const joined = <Item>(items: Item[], parts: CacheHint[]): Page<Item> => ({
  items,
  ttlMs: parts.reduce((least, { ttlMs = 0 }) => Math.min(least, ttlMs), parts[0]?.ttlMs ?? 0),
  cacheScope: parts.length > 0 && parts.every(({ cacheScope }) => cacheScope === "public") ? "public" : "private",
});
