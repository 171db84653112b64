import {
  ConnectionError,
  ErrorCode,
  type HttpError,
  hasCode,
  ProtocolError,
  UnreachableError,
} from "../protocol/errors.js";
import type { Revision } from "../protocol/versions.js";
import { httpErrorOf, InvalidResponseError, supportedBy, TimeoutError, VersionError } from "./errors.js";
import { ModernWire } from "./modern.js";
import type { Rpc } from "./rpc.js";
import type { Host } from "./wire.js";

/** The server may be a legacy one. */
export interface NotModern {
  cause?: unknown;
}

/** These come from a gateway, or concern the caller, and say nothing of the server's era. */
const isInconclusive = ({ status }: HttpError) =>
  status >= 500 || [401, 403, 407, 408, 429].includes(status) || (status >= 300 && status < 400);

/** Asks `server/discover`, once more if the server names another modern revision. Throws if going on is useless. */
export async function probe(rpc: Rpc, host: Host, retryWith?: Revision): Promise<ModernWire | NotModern> {
  const { versions } = host.settings;
  const revision = retryWith ?? (versions.inEra("modern")[0] as Revision);
  let supported: string[] | undefined;
  try {
    const found = await ModernWire.discover(rpc, host, revision);
    if (!found) return {};
    if (found.supported.includes(revision)) return found.wire;
    supported = found.supported;
  } catch (cause) {
    const http = httpErrorOf(cause);
    if (http && isInconclusive(http)) throw http;
    // Anything else was thrown by the caller's own code, such as a sign-in that failed.
    const fromServer =
      cause instanceof ProtocolError ||
      cause instanceof ConnectionError ||
      cause instanceof InvalidResponseError ||
      cause instanceof TimeoutError;
    if (!fromServer) throw cause;
    // A request that failed on the network has shown nothing. In a browser, though, so fails a header that CORS forbids.
    if (cause instanceof UnreachableError) throw cause;
    supported = hasCode(cause, ErrorCode.UnsupportedVersion) ? supportedBy(cause) : undefined;
    if (!supported) return { cause };
  }
  const common = versions.inEra("modern").find((each) => supported.includes(each));
  if (common && !retryWith) return probe(rpc, host, common);
  if (versions.inEra("legacy").some((each) => supported.includes(each))) return {};
  throw new VersionError(versions.revisions, supported);
}
