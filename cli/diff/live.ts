/** Takes the new side of a comparison from a running server. */
import type { Transport } from "../../runtime/protocol/channel.js";
import type { Revision } from "../../runtime/protocol/versions.js";
import { messageOf } from "../../runtime/util/text.js";
import { type InspectOptions, inspect } from "../inspect/index.js";
import { type Snapshot, snapshotOf } from "../snapshot/index.js";

/** If the server still speaks the revision of the old snapshot, its lists are read in that one, as its users get them. */
export async function liveSnapshot(transport: Transport, options: InspectOptions, old: Snapshot): Promise<Snapshot> {
  async function take(versions: InspectOptions["versions"]): Promise<Snapshot> {
    const inspection = await inspect(transport, { ...options, versions });
    try {
      return snapshotOf(inspection);
    } catch (cause) {
      throw new Error(`Cannot take a snapshot: ${messageOf(cause)}. mcpwright inspect shows why.`, { cause });
    }
  }

  const newest = await take(options.versions);
  if (!old.revision || old.revision === newest.revision || !newest.revisions?.get(old.revision)) return newest;
  return { ...(await take([old.revision as Revision])), revisions: newest.revisions };
}
