/** What a server offered, from the output of `inspect --json` or an answer to `tools/list`. */
import { isObject, type Json } from "../../runtime/util/json.js";
import { clip } from "../../runtime/util/text.js";

/** A member is undefined if the document says nothing of it. */
export interface Snapshot {
  /** Whether each revision that was tried was accepted. */
  revisions: Map<string, boolean> | undefined;
  /** The revision in which the server said the rest. */
  revision: string | undefined;
  instructions: string | undefined;
  capabilities: Json | undefined;
  tools: unknown[];
  prompts: unknown[] | undefined;
  resources: unknown[] | undefined;
  resourceTemplates: unknown[] | undefined;
}

export const objectsIn = (list: unknown): Json[] => (Array.isArray(list) ? list.filter(isObject) : []);

const LIST_METHODS = {
  tools: "tools/list",
  prompts: "prompts/list",
  resources: "resources/list",
  resourceTemplates: "resources/templates/list",
};

export type ListName = keyof typeof LIST_METHODS;

/** Whether a finding at this path of a list's answer can cost the list. One about another member of the result cannot. */
export const mayLoseList = (path: string, member: string): boolean =>
  !path.startsWith("/result/") || path === `/result/${member}`;

/** `inspect` gives an empty list for one that it could not get, and that must not pass for a server that has nothing. */
function gapIn(snapshot: Json, needed: ListName[]): string | undefined {
  if (snapshot.nextCursor) return "it has a nextCursor, so it is only one page of the list";
  if (!Array.isArray(snapshot.revisions)) return undefined;
  const used = objectsIn(snapshot.revisions).find(({ accepted }) => accepted);
  if (!used) return "the server accepted no revision";
  for (const member of needed) {
    const method = LIST_METHODS[member];
    // `inspect` also tries the lists that a server does not declare, and those may fail.
    const isDeclared = Object(snapshot.capabilities)[method.replace(/\/.*/, "")];
    if (!isDeclared || objectsIn(snapshot[member]).length > 0) continue;
    const failure = objectsIn(used.findings).find(
      (each) => each.method === method && mayLoseList(`${each.path}`, member),
    );
    if (!failure) continue;
    const cause = clip(`${failure.path} ${failure.message}`.trim(), 200);
    return `the server's answer to ${method} is missing from it (${cause})`;
  }
  return undefined;
}

const listIn = (list: unknown) => (Array.isArray(list) ? list : undefined);

/** Throws if the document is neither, or lacks a page or a list that is `needed`. */
export function snapshotOf(document: unknown, needed = Object.keys(LIST_METHODS) as ListName[]): Snapshot {
  const snapshot = isObject(document) ? (document.result ?? document) : undefined;
  if (!isObject(snapshot) || !Array.isArray(snapshot.tools)) {
    throw new Error('it has no "tools" array, as the output of mcpwright inspect --json and a tools/list result have');
  }
  const gap = gapIn(snapshot, needed);
  if (gap) throw new Error(gap);
  const reports = objectsIn(snapshot.revisions).map((each) => [String(each.revision), Boolean(each.accepted)] as const);
  const isInspection = reports.length > 0;
  return {
    revisions: isInspection ? new Map(reports) : undefined,
    revision: reports.find(([, accepted]) => accepted)?.[0],
    instructions: typeof snapshot.instructions === "string" ? snapshot.instructions : isInspection ? "" : undefined,
    capabilities: isObject(snapshot.capabilities) ? snapshot.capabilities : undefined,
    tools: snapshot.tools,
    prompts: listIn(snapshot.prompts),
    resources: listIn(snapshot.resources),
    resourceTemplates: listIn(snapshot.resourceTemplates),
  };
}
