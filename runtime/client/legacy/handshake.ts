import { legacyRequests } from "../../../generated/descriptors/client.js";
import type { InitializeResult } from "../../../generated/legacy/types.js";
import type { ServerCapabilities } from "../../../generated/newest/types.js";
import { NEWEST, NEWEST_LEGACY, type Revision } from "../../../generated/revisions.js";
import { TASKS_EXTENSION } from "../../protocol/names.js";
import { hasMethod } from "../../protocol/versions.js";
import { convert } from "../../translate/convert.js";
import { parse } from "../../translate/lenient.js";
import type { Json } from "../../util/json.js";
import { invalidAnswer, reportMended, supportedBy, VersionError } from "../errors.js";
import type { Rpc } from "../rpc.js";
import type { Settings } from "../settings.js";
import type { ClientState } from "../state.js";
import { LegacyConnection } from "./connection.js";
import { ServerRequests } from "./server-requests.js";

/** The first half of the handshake. It commits to nothing, so a modern answer to the probe can still win. */
export async function initialize(
  rpc: Rpc,
  settings: Settings,
  _meta?: Json,
  retryWith?: Revision,
): Promise<InitializeResult> {
  const { versions, capabilities, info } = settings;
  const revision = retryWith ?? versions.inEra("legacy")[0] ?? NEWEST_LEGACY;
  // The server may ping before the handshake is over.
  rpc.serve = new ServerRequests(rpc, settings, revision).serve;
  const declared = convert("ClientCapabilities", capabilities, NEWEST, revision);
  const params = {
    protocolVersion: revision,
    // A server may keep roots whose changes are announced, and those of a single call must not serve the next.
    capabilities: settings.options.roots ? { ...declared, roots: { listChanged: true } } : declared,
    clientInfo: convert("Implementation", info, NEWEST, revision),
    _meta,
  };
  try {
    const raw = await rpc.start("initialize", params, {}, { revision: undefined }).result;
    return parse(
      legacyRequests.initialize.result,
      raw,
      invalidAnswer("initialize", raw),
      reportMended("answer to initialize", raw, settings.report),
    );
  } catch (error) {
    // Some servers refuse a revision that they do not know, instead of answering with their own.
    const common = versions.inEra("legacy").find((each) => supportedBy(error)?.includes(each));
    if (!common || retryWith) throw error;
    // It may also be the modern revision in `_meta` that was refused.
    return initialize(rpc, settings, undefined, common);
  }
}

/** The second half: takes the server's answer, and opens the session. */
export async function finishHandshake(
  rpc: Rpc,
  state: ClientState,
  result: InitializeResult,
): Promise<LegacyConnection> {
  const { versions } = state.settings;
  const revision = versions.inEra("legacy").find((each) => each === result.protocolVersion);
  if (!revision) throw new VersionError(versions.revisions, [result.protocolVersion]);
  const hasTasks = hasMethod(revision, "client", "tasks/get") && !!result.capabilities.tasks?.requests?.tools?.call;
  const offered = convert("ServerCapabilities", result.capabilities, NEWEST_LEGACY, NEWEST) as ServerCapabilities;
  const capabilities = hasTasks
    ? { ...offered, extensions: { ...offered.extensions, [TASKS_EXTENSION]: {} } }
    : offered;
  const info = convert("Implementation", result.serverInfo, NEWEST_LEGACY, NEWEST);
  const server = { revision, info, capabilities, instructions: result.instructions };
  const connection = new LegacyConnection(rpc, state, server, hasTasks);
  await connection.openSession();
  return connection;
}
