/** Finds the generated checks and method tables by name. */
import type { Check } from "../../generated/check-support.js";
import { VALIDATORS } from "../../generated/validators.js";
import { didYouMean } from "./hints.js";

export interface MethodEntry {
  kind: "request" | "notification";
  from: "client" | "server" | "both";
  embedded: boolean;
  message: string;
  result: string | undefined;
  interim: readonly string[];
}

interface Generated {
  base: string | undefined;
  checks: Record<string, Check>;
  methods: Record<string, MethodEntry>;
  errors: Record<string, string>;
  resultTypes: Record<string, string>;
}

/** One revision or extension. Its tables are maps, because their keys come from peers and may be `__proto__`. */
export class Catalog {
  readonly base: string | undefined;
  readonly checks: Map<string, Check>;
  readonly methods: Map<unknown, MethodEntry>;
  readonly errors: Map<unknown, string>;
  readonly resultTypes: Map<unknown, string>;

  constructor(
    readonly name: string,
    { base, checks, methods, errors, resultTypes }: Generated,
  ) {
    this.base = base;
    const byType = Object.entries(checks).map(([key, check]) => [key.slice("check".length), check]);
    // As keys of an object the names are interned, so a caller's literal is found without comparing characters.
    // For a small message, that comparison costs about as much as the check.
    this.checks = new Map(Object.entries(Object.fromEntries(byType)));
    this.methods = new Map(Object.entries(methods));
    this.errors = new Map(Object.entries(errors).map(([code, definition]) => [Number(code), definition]));
    this.resultTypes = new Map(Object.entries(resultTypes));
  }

  check(type: string): Check {
    const check = this.checks.get(type) ?? (this.base && catalogOf(this.base).checks.get(type));
    if (check) return check;
    const others = namesOf((catalog) => catalog.checks.has(type));
    const advice = others ? ` It is defined in ${others}.` : didYouMean(String(type), this.checks.keys());
    throw new RangeError(`${this.name} has no type "${String(type)}".${advice}`);
  }
}

export const CATALOGS: readonly Catalog[] = Object.entries<Generated>(VALIDATORS).map(
  ([name, generated]) => new Catalog(name, generated),
);

const BY_NAME = new Map(CATALOGS.map((catalog) => [catalog.name, catalog]));

/** Lists, for a message, the revisions and extensions that pass `test`. */
export const namesOf = (test: (catalog: Catalog) => boolean): string =>
  CATALOGS.filter(test)
    .map(({ name }) => name)
    .join(", ");

export function catalogOf(name: string): Catalog {
  const catalog = BY_NAME.get(name);
  if (!catalog) throw new RangeError(`Unknown revision "${String(name)}". Known: ${namesOf(() => true)}`);
  return catalog;
}
