/** What the upstreams offer a caller together, and which of them a name or a URI leads to. */
import { ErrorCode, ProtocolError } from "../../connect.js";
import type { Caller, Page } from "../../server/index.js";
import { isObject, type Json, set } from "../../util/json.js";
import { quote } from "../../util/text.js";
import type { Link } from "./link.js";
import { type Index, indexOf, joined, type Kind, LISTS, type Listed } from "./lists.js";
import { prefixed, splitName } from "./names.js";
import { namesResources, withUris } from "./rewrite.js";
import type { Upstream } from "./upstream.js";
import { qualified, splitUri, Uris } from "./uris.js";

/** An upstream, and its own name or URI for something. */
export type Place = readonly [upstream: Upstream, inner: string];

export class Directory {
  /** By prefix, in the order of the config. */
  upstreams = new Map<string, Upstream>();
  /** Whether names have prefixes. It stays on when servers are removed, so that the others keep their names. */
  hasPrefixes = false;

  /** The only upstream, if there are no prefixes. */
  get only(): Upstream | undefined {
    return this.hasPrefixes ? undefined : this.upstreams.values().next().value;
  }

  /** One of several upstreams that fails or is slow has an empty list for now, and is announced when it has one. */
  private async ask<K extends Kind>(upstream: Upstream, kind: K, caller: Caller, how: "fetch" | "refresh") {
    const fetch = ({ lists }: Link) => lists[how](kind, caller);
    if (!this.hasPrefixes) return upstream.withLink(caller, fetch);
    const nothing: Page<Listed[K]> = joined([], []);
    await upstream.triedInTime;
    if (!upstream.description) return nothing;
    try {
      return await upstream.withLink(caller, async (link) =>
        link.isDown ? nothing : link.lists.inTime(kind, () => fetch(link)),
      );
    } catch (error) {
      upstream.report(error);
      return nothing;
    }
  }

  private offering(kind: Kind): Upstream[] {
    return [...this.upstreams.values()].filter((upstream) => upstream.offers(LISTS[kind].offer));
  }

  /** An upstream's list as it was last seen, or else a new one. */
  private async index<K extends Kind>(upstream: Upstream, kind: K, caller: Caller, fresh: boolean): Promise<Index<K>> {
    const known = fresh ? undefined : upstream.known(kind, caller);
    return known ?? indexOf(kind, (await this.ask(upstream, kind, caller, "refresh")).items);
  }

  private async uris(caller: Caller, fresh = false): Promise<Uris> {
    const claimsOf = async (upstream: Upstream) => {
      const index = <K extends Kind>(kind: K) => this.index(upstream, kind, caller, fresh);
      const [resources, templates] = await Promise.all([index("resources"), index("templates")]);
      return { prefix: upstream.prefix, resources, templates };
    };
    return new Uris(await Promise.all(this.offering("resources").map(claimsOf)));
  }

  /** All upstreams' items, under the names and URIs that the caller uses. */
  async list<K extends Kind>(kind: K, caller: Caller): Promise<Page<Listed[K]>> {
    const upstreams = this.offering(kind);
    const pages = await Promise.all(upstreams.map((upstream) => this.ask(upstream, kind, caller, "fetch")));
    const lists = upstreams.map((upstream, index) => {
      const items = (pages[index]?.items ?? []) as readonly Json[];
      return kind === "tools" && upstream.isFiltered ? items.filter(({ name }) => upstream.shows(`${name}`)) : items;
    });
    if (!this.hasPrefixes) return joined(lists.flat() as Listed[K][], pages);
    const needsUris = LISTS[kind].offer === "resources" || lists.some((items) => items.some(namesResources));
    const uris = needsUris ? await this.uris(caller) : new Uris([]);
    const outer = (prefix: string, item: Json) => {
      if (kind === "resources") return set(item, "uri", uris.outer(prefix, `${item.uri}`));
      if (kind === "templates") return set(item, "uriTemplate", uris.outerTemplate(prefix, `${item.uriTemplate}`));
      const named = set(item, "name", prefixed(prefix, `${item.name}`));
      return needsUris ? withUris(named, (uri) => uris.outer(prefix, uri)) : named;
    };
    const items = upstreams.flatMap(({ prefix }, index) => (lists[index] ?? []).map((item) => outer(prefix, item)));
    return joined(items as Listed[K][], pages);
  }

  /** A result with the URIs that the caller uses. `read` is the URI that was asked for, and what the upstream got. */
  async outerResult({ prefix }: Upstream, result: Json, caller: Caller, read?: [outer: string, inner: string]) {
    if (!this.hasPrefixes || !namesResources(result)) return result;
    const uris = await this.uris(caller);
    return withUris(result, (uri) => (uri === read?.[1] ? read[0] : uris.outer(prefix, uri)));
  }

  /** Where a name leads by its prefix alone. The inner name is right unless it was shortened. */
  placeOfName(name: string): Place | undefined {
    const [prefix, inner] = this.hasPrefixes ? (splitName(name) ?? []) : [];
    const upstream = prefix === undefined ? this.only : this.upstreams.get(prefix);
    return upstream && [upstream, inner ?? name];
  }

  /** The listed tool or prompt that a name stands for. The upstream is asked only if the last list lacks it. */
  find<K extends "tools" | "prompts">(kind: K, name: string, [upstream, inner]: Place, caller: Caller) {
    const among = (index: Index<K> | undefined) => {
      if (!index || !this.hasPrefixes || index.has(inner)) return index?.get(inner);
      return [...index.values()].find((item) => prefixed(upstream.prefix, item.name) === name);
    };
    const afresh = async () => {
      const { items } = await upstream.withLink(caller, ({ lists }) => lists.refresh(kind, caller));
      return among(indexOf(kind, items));
    };
    // A server that cannot list may still run what it is asked for. Behind a filter, only a listed tool will do.
    const needsList = kind === "tools" && upstream.isFiltered;
    return among(upstream.known(kind, caller)) ?? (needsList ? afresh() : afresh().catch(() => undefined));
  }

  /** A view of MCP Apps calls its server's tools by their own names. That works if only one server with views has the name. */
  placeForView(name: string, caller: Caller): Place | undefined {
    const hasView = ({ _meta }: Listed["tools"]) => isObject(_meta?.ui) || !!_meta?.["ui/resourceUri"];
    const [upstream, other] = this.offering("tools").filter((each) => {
      const tools = each.known("tools", caller);
      return tools?.has(name) && [...tools.values()].some(hasView);
    });
    return upstream && !other ? [upstream, name] : undefined;
  }

  /** Where a URI or a template leads. Throws if it could be more than one upstream's. If nobody lists it, `mayRefresh` asks again. */
  async placeOfUri(uri: string, caller: Caller, mayRefresh = true): Promise<Place | undefined> {
    if (!this.hasPrefixes) return this.only && [this.only, uri];
    const [prefix = "", inner = uri] = splitUri(uri) ?? [];
    let owners = prefix ? [prefix] : (await this.uris(caller)).ownersOf(uri);
    if (owners.length === 0 && mayRefresh) owners = (await this.uris(caller, true)).ownersOf(uri);
    if (owners.length > 1) {
      const choices = owners.map((owner) => quote(qualified(owner, uri))).join(" or ");
      throw new ProtocolError(ErrorCode.InvalidParams, `Several servers may have ${quote(uri)}: ask for ${choices}`);
    }
    const upstream = this.upstreams.get(owners[0] ?? "");
    return upstream && [upstream, inner];
  }
}
