/**
 * Schema libraries report every fault, so a million bad items cost gigabytes, and Standard Schema has no way to ask
 * for fewer. While a large value is checked, a few methods of the schema's nodes are therefore wrapped, to skip the
 * rest of a list that has failed already. The library still decides, in one pass, so no verdict changes.
 *
 * A list that waits for its items starts them all at once, at up to a kilobyte a step, good or bad. That has a bound.
 */
import { noop } from "../../util/async.js";

export const MAX_WAITING_STEPS = 200_000;

/** Where a library's own context for one check holds the meter. Other checks of the same schema have none. */
export const METER = Symbol();

export interface Metered {
  [METER]?: Meter | undefined;
}

/** Counts the steps of one large check, from when a list first waits for its items. */
export class Meter {
  /** That of the check which is being started, and so has yet to put it in its context. */
  static starting: Meter | undefined;
  /** The steps of all checks that are under way. They share the bound, as they do the heap. */
  private static total = 0;
  waiting = false;
  /** Why the check may not go on. */
  stopped: "too large" | "crowded" | "ended" | undefined;
  private steps = 0;

  /** Counts a node, and the `parts` that it is about to start. Tells whether the check may go on. */
  step(parts = 0): boolean {
    const more = this.waiting ? 1 + parts : 0;
    if (this.steps + more > MAX_WAITING_STEPS) this.stopped ??= "too large";
    if (Meter.total + more > MAX_WAITING_STEPS) this.stopped ??= "crowded";
    if (this.stopped) return false;
    this.steps += more;
    Meter.total += more;
    return true;
  }

  end(): void {
    this.stopped = "ended";
    Meter.total -= this.steps;
  }

  start<T>(check: () => T): T {
    const outer = Meter.starting;
    Meter.starting = this;
    try {
      return check();
    } finally {
      Meter.starting = outer;
    }
  }
}

export const sizeOf = (list: unknown): number =>
  Array.isArray(list) ? list.length : typeof list === "object" && list ? Object.keys(list).length : 0;

/** Runs a check so that it stops early. */
export type FailFast = <T>(check: () => T) => T;

/** The owners whose method is replaced, and for how many checks. Schemas may share nodes. */
const replaced = new WeakMap<object, { original: unknown; checks: number }>();

export const isWrapped = (owner: object): boolean => replaced.has(owner);

/** Replaces a method of each owner, and gives the function that puts them back. */
export function wrapAll<Name extends string, Owner extends Record<Name, unknown>>(
  owners: Owner[],
  name: Name,
  wrap: (owner: Owner) => Owner[Name],
): () => void {
  const uses = owners.map((owner) => {
    const use = replaced.get(owner) ?? { original: owner[name], checks: 0 };
    if (use.checks++ === 0) Reflect.set(owner, name, wrap(owner));
    replaced.set(owner, use);
    return { owner, use };
  });
  return () => {
    for (const { owner, use } of uses) {
      if (--use.checks === 0 && replaced.delete(owner)) Reflect.set(owner, name, use.original);
    }
  };
}

/** Replaces a method of each owner until `check` has its verdict. */
export function wrapping<Name extends string, Owner extends Record<Name, unknown>>(
  owners: Owner[],
  name: Name,
  wrap: (owner: Owner) => Owner[Name],
): FailFast {
  return (check) => {
    const unwrap = wrapAll(owners, name, wrap);
    let verdict: ReturnType<typeof check> | undefined;
    try {
      verdict = check();
      return verdict;
    } finally {
      // When one part of a check rejects, nothing tells when the others end. So the wrappers then stay.
      if (verdict instanceof Promise) verdict.then(unwrap, noop);
      else unwrap();
    }
  };
}

/** Every node that `root` leads to. A set visits what is added while it is read. */
export function nodesUnder<Node>(root: Node, childrenOf: (node: Node) => Node[]): Node[] {
  const nodes = new Set([root]);
  for (const node of nodes) {
    // A lazy schema may build new nodes for ever.
    if (nodes.size < 100_000) for (const child of childrenOf(node)) nodes.add(child);
  }
  return [...nodes];
}
