import type { Client } from "../../connect.js";
import type { CacheableResult } from "../../index.js";
import type { Caller, Page } from "../../server/index.js";
import { noop, within } from "../../util/async.js";
import { type Index, indexOf, joined, type Kind, LISTS, type Listed, type Offer } from "./lists.js";

/** How long one of several upstreams can hold up the start, or a list. */
export const WAIT_MS = 5000;

/** The lists of one connection. A caller who lists always asks the upstream, and names are looked up in the last answer. */
export class LinkLists {
  /** What the upstream last listed, unless it has changed since. */
  readonly known: { [K in Kind]?: Index<K> } = {};
  private changes = 0;
  private readonly refreshing = new Map<Kind, Promise<Page<unknown>>>();
  private readonly overdue = new Set<Kind>();

  constructor(
    private readonly use: <T>(work: (client: Client) => Promise<T>) => Promise<T>,
    private readonly announce: (offer: Offer) => void,
  ) {}

  changed(offer: Offer): void {
    this.changes++;
    for (const kind of offer === "resources" ? ([offer, "templates"] as const) : [offer]) {
      delete this.known[kind];
      this.refreshing.delete(kind);
    }
    this.announce(offer);
  }

  /** A whole list, from all its pages. */
  async fetch<K extends Kind>(kind: K, caller: Caller): Promise<Page<Listed[K]>> {
    const hints: CacheableResult[] = [];
    const { changes } = this;
    const options = { onBehalfOf: caller, onPage: (page: CacheableResult) => hints.push(page) };
    const items = await this.use((client) => LISTS[kind].fetch(client, options));
    if (changes === this.changes) Object.assign(this.known, { [kind]: indexOf(kind, items) });
    return joined(items, hints);
  }

  /** The same for looking something up, where calls that come together share one request. */
  refresh<K extends Kind>(kind: K, caller: Caller): Promise<Page<Listed[K]>> {
    const fetching = this.refreshing.get(kind) ?? this.fetch(kind, caller);
    const done = () => this.refreshing.get(kind) === fetching && this.refreshing.delete(kind);
    this.refreshing.set(kind, fetching);
    fetching.then(done, done);
    return fetching as Promise<Page<Listed[K]>>;
  }

  /** What `fetch` gives if that comes in time, and else the last list. If there was none, the late one is announced. */
  async inTime<K extends Kind>(kind: K, fetch: () => Promise<Page<Listed[K]>>): Promise<Page<Listed[K]>> {
    const fetching = this.overdue.has(kind) ? undefined : fetch();
    const page = fetching && (await within(WAIT_MS, fetching));
    if (page) return page;
    const last: Index<K> | undefined = this.known[kind];
    if (fetching) this.overdue.add(kind);
    fetching?.finally(() => this.overdue.delete(kind)).then(() => last || this.announce(LISTS[kind].offer), noop);
    return joined([...(last?.values() ?? [])], []);
  }
}
