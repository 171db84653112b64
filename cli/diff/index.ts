/** `mcpwright/diff`: what changes between two servers, or between two revisions. */
import { compare, type Diff } from "../../generated/diff/compare.js";
import { HISTORY } from "../../generated/diff/history.js";
import type { Revision } from "../../generated/revisions.js";
import { messageOf } from "../../runtime/util/text.js";
import { type Snapshot, snapshotOf } from "../snapshot/index.js";
import type { ServerDiff } from "./change.js";
import { compareSnapshots, type ServerDiffOptions } from "./servers.js";

export { type Change, type Diff, formatDiff } from "../../generated/diff/compare.js";
export type { ServerChange, ServerDiff } from "./change.js";
export { formatServerDiff } from "./format.js";
export type { ServerDiffOptions } from "./servers.js";

/** Compares any two revisions, in either direction. Throws a RangeError for an unknown one. */
export const diff = (from: Revision, to: Revision): Diff => compare(HISTORY, from, to);

function read(side: string, document: unknown): Snapshot {
  try {
    return snapshotOf(document);
  } catch (cause) {
    throw new TypeError(`Cannot read the ${side} snapshot: ${messageOf(cause)}.`, { cause });
  }
}

/**
 * Finds what the new server changes for users of the old one. Each is the result of `inspect`, a `tools/list` result,
 * or the response that holds one. Throws a TypeError for anything else, and for one that lacks a list or a page.
 */
export const diffServers = (oldServer: unknown, newServer: unknown, options: ServerDiffOptions = {}): ServerDiff =>
  compareSnapshots(read("old", oldServer), read("new", newServer), options);
