import { newSource } from "../../server/host.js";
import { SESSION_HEADER } from "./stored-keeper.js";

/** What hosts pass after the request: @hono/node-server its bindings, Deno its info, and Bun its server. */
interface HostInfo {
  incoming?: { socket?: { remoteAddress?: string; remotePort?: number } };
  remoteAddr?: { hostname?: string; port?: number };
  requestIP?(request: Request): { address: string; port: number } | null;
}

/** With the port, since all callers behind a proxy have one address. A Unix socket has neither. */
const connectionAt = (address?: string, port?: number) => (port ? `connection-${address}-${port}` : undefined);

function connectionOf(request: Request, info: HostInfo) {
  const socket = info.incoming?.socket;
  if (socket) return connectionAt(socket.remoteAddress, socket.remotePort);
  if (typeof info.requestIP !== "function") return connectionAt(info.remoteAddr?.hostname, info.remoteAddr?.port);
  const peer = info.requestIP(request);
  return connectionAt(peer?.address, peer?.port);
}

/**
 * Tells anonymous callers apart: by connection if the host names it, and otherwise by legacy session. A session's id is
 * a secret, so nobody can use another's share, and a made-up one gives no more than sending none.
 */
export function sourceOf(request: Request, given: unknown): string {
  const connection = given ? connectionOf(request, given) : undefined;
  if (connection) return connection;
  const session = request.headers.get(SESSION_HEADER);
  return session && session.length <= 64 ? `session-${session}` : newSource();
}
