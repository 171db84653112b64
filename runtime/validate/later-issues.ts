/** Finds a value's issues after its first. Only `validate` imports this, so that nothing else loads the collectors. */
import type { Issue, Issues } from "../../generated/check-support.js";
import { COLLECTORS } from "../../generated/collectors.js";
import type { Catalog } from "./catalog.js";

export function laterIssues({ name, base = name, checks }: Catalog, type: string, value: unknown): Issue[] {
  const issues: Issues | undefined = COLLECTORS[checks.has(type) ? name : base]?.[`check${type}`]?.(value);
  return issues?.later ?? [];
}
