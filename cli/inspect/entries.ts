/** The faults of the entries of a list. Each entry is judged alone, so that none hides another. */
import { FACTS, type Revision } from "../../generated/revisions.js";
import { headerBindings } from "../../runtime/protocol/mirrored-headers.js";
import { UriTemplate } from "../../runtime/server/features/uri-template.js";
import { isObject, type Json } from "../../runtime/util/json.js";
import { messageOf } from "../../runtime/util/text.js";
import { type Issue, type TypeName, validate } from "../../runtime/validate/index.js";
import type { List } from "./lists.js";
import { schemaFaults } from "./schema-faults.js";
import type { Finding } from "./types.js";

const MOST_PER_ENTRY = 100;

/** The name or URI that identifies an entry. */
export function keyOf({ key }: List, entry: unknown): string | undefined {
  const value = isObject(entry) && entry[key];
  return typeof value === "string" ? value : undefined;
}

/** The error of a check that throws. */
function* thrownBy(path: string, check: () => unknown): Generator<Issue> {
  try {
    check();
  } catch (error) {
    yield { path, message: messageOf(error) };
  }
}

/** The rules of each list that only the specification's prose has. */
const RULES: Record<string, (key: string, entry: Json, revision: Revision) => Iterable<Issue>> = {
  *tools(name, tool, revision) {
    if (!/^[\w.-]{1,128}$/.test(name))
      yield { path: "/name", message: "must be 1 to 128 of A-Z, a-z, 0-9, _, - and ." };
    yield* schemaFaults("/inputSchema", tool.inputSchema, revision);
    yield* schemaFaults("/outputSchema", tool.outputSchema, revision);
    if (FACTS[revision].era === "modern") yield* thrownBy("/inputSchema", () => headerBindings(tool.inputSchema));
  },
  *prompts(name, prompt) {
    if (name.trim() === "") yield { path: "/name", message: "must not be empty" };
    const names = new Set();
    for (const [at, argument] of Array.isArray(prompt.arguments) ? prompt.arguments.entries() : []) {
      if (names.has(argument?.name)) yield { path: `/arguments/${at}/name`, message: "is that of an earlier argument" };
      names.add(argument?.name);
    }
  },
  *resources(uri) {
    if (!/^[a-z][a-z\d+.-]*:/i.test(uri)) yield { path: "/uri", message: "must be a URI with a scheme" };
  },
  resourceTemplates: (template) => thrownBy("/uriTemplate", () => new UriTemplate(template)),
};

/** The first issue at each place in an entry. */
function issuesOf(list: List, entry: unknown, revision: Revision): Issue[] {
  const checked = validate(revision, list.item.name as TypeName<Revision>, entry, { all: true });
  const issues = new Map(checked.ok ? [] : checked.issues.map((issue) => [issue.path, issue]));
  const key = keyOf(list, entry);
  const rules = key !== undefined && isObject(entry) && RULES[list.member]?.(key, entry, revision);
  for (const issue of rules || []) {
    if (issues.size >= MOST_PER_ENTRY) break;
    if (!issues.has(issue.path)) issues.set(issue.path, issue);
  }
  return [...issues.values()];
}

export function* entryFindings(list: List, entries: unknown[], revision: Revision): Generator<Finding> {
  const seen = new Set<string>();
  for (const [at, entry] of entries.entries()) {
    const key = keyOf(list, entry);
    const issues = issuesOf(list, entry, revision);
    if (key !== undefined && seen.has(key)) issues.unshift({ path: "", message: "is listed more than once" });
    if (key !== undefined) seen.add(key);
    for (const issue of issues) yield { ...issue, entry: key ?? `#${at + 1}`, method: list.method, revision };
  }
}
