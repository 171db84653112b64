/** Keeps several upstreams' resources apart. A URI stays as it is while it can be only one upstream's. */
import type { Index } from "./lists.js";

/** What an upstream lists. */
export interface Claims {
  readonly prefix: string;
  readonly resources: Index<"resources">;
  readonly templates: Index<"templates">;
}

/** The upstream's prefix, and then its own URI. Hosts know a view of MCP Apps by the scheme `ui`. */
const QUALIFIED = /^(?:bridge:\/\/([\w-]+)\/(?!ui:)|ui:\/\/([\w-]+)\/(?=ui:))(.*)$/s;

export const qualified = (prefix: string, uri: string): string =>
  `${uri.startsWith("ui:") ? "ui" : "bridge"}://${prefix}/${uri}`;

export function splitUri(uri: string): [prefix: string, rest: string] | undefined {
  const [, prefix, viewPrefix, rest] = QUALIFIED.exec(uri) ?? [];
  return rest === undefined ? undefined : [`${prefix ?? viewPrefix}`, rest];
}

/** What all of a template's URIs start with. */
const stemOf = (template: string) => template.replace(/\{.*/s, "");

function claims({ resources, templates }: Claims, uri: string): boolean {
  return resources.has(uri) || [...templates.keys()].some((template) => uri.startsWith(stemOf(template)));
}

/** The URIs of all upstreams that offer resources, as one caller sees them. */
export class Uris {
  constructor(private readonly all: readonly Claims[]) {}

  /** The prefixes of the upstreams that list this URI, or a template that it may fit. */
  ownersOf(uri: string): string[] {
    return this.all.filter((each) => this.all.length === 1 || claims(each, uri)).map(({ prefix }) => prefix);
  }

  /** The URI by which the caller reaches an upstream's resource. A link to the web that nobody lists is for the caller to fetch. */
  outer(prefix: string, uri: string): string {
    if (!this.all.some((each) => each.prefix === prefix)) return uri;
    const [owner, other] = this.ownersOf(uri);
    const isClear = owner ? owner === prefix && !other : /^https?:/i.test(uri);
    return isClear && !splitUri(uri) ? uri : qualified(prefix, uri);
  }

  outerTemplate(prefix: string, template: string): string {
    const stem = stemOf(template);
    const overlaps = (each: Claims) =>
      claims(each, stem) || [...each.resources.keys(), ...each.templates.keys()].some((uri) => uri.startsWith(stem));
    const isClear = !this.all.some((each) => each.prefix !== prefix && overlaps(each));
    return isClear && !splitUri(template) ? template : qualified(prefix, template);
  }
}
