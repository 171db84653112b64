/** What a server offered, from the output of `inspect --json` or an answer to `tools/list`. */
import { isObject, type Json } from "../../runtime/util/json.js";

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

/** `inspect` gives an empty list for one that it could not get, and that must not pass for a server without tools. */
function gapIn(snapshot: Json): string | undefined {
  if (snapshot.nextCursor) return "it has a nextCursor, so it is only one page of the list";
  if (!Array.isArray(snapshot.revisions)) return undefined;
  const used = objectsIn(snapshot.revisions).find(({ accepted }) => accepted);
  if (!used) return "the server accepted no revision";
  const failed = objectsIn(used.findings).find(({ method }) => {
    const list = /^(tools|prompts)\/list$/.exec(String(method))?.[1];
    return list && objectsIn(snapshot[list]).length === 0;
  });
  return failed && `the server's answer to ${failed.method} is missing from it`;
}

const listIn = (list: unknown) => (Array.isArray(list) ? list : undefined);

/** Throws if the document is neither, or lacks a list or a page. */
export function snapshotOf(document: unknown): Snapshot {
  const snapshot = isObject(document) ? (document.result ?? document) : undefined;
  if (!isObject(snapshot) || !Array.isArray(snapshot.tools)) {
    throw new Error('it has no "tools" array, as the output of mcpwright inspect --json and a tools/list result have');
  }
  const gap = gapIn(snapshot);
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
