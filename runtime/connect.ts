/** `mcpwright/client`: the client core, joined to the transports that a URL can name. */
import { Client } from "./client/client.js";
import { Connector } from "./client/connector.js";
import { type ClientOptions, Settings } from "./client/settings.js";
import { ClientState } from "./client/state.js";
import type { ServerApi } from "./client/types.js";
import type { Transport } from "./protocol/channel.js";
import { type HttpClientOptions, transportFor } from "./transport/http-client/index.js";
import { isEntry, type ServerEntry, transportForEntry } from "./transport/server-entry.js";

export type { Task } from "../generated/newest-tasks/types.js";
export type { TaskHandle } from "./client/client.js";
export { InvalidResponseError, TaskCancelledError, TimeoutError, VersionError } from "./client/errors.js";
export type { ClientLimits } from "./client/settings.js";
export type {
  CallOptions,
  ClientCall,
  ClientMiddleware,
  ConnectionState,
  ListenEvent,
  ListenFilter,
  Progress,
  ServerApi,
  StateChange,
  Subscription,
} from "./client/types.js";
export type { AuthChallenge, AuthTarget, ClientAuth } from "./protocol/auth.js";
export type { Channel, ClientReceiver, Outgoing, Transport } from "./protocol/channel.js";
export { ConnectionError, ErrorCode, HttpError, ProtocolError } from "./protocol/errors.js";
export { type Era, ProtocolSupport, type Revision } from "./protocol/versions.js";
export { httpSse, streamableHttp, webSocket } from "./transport/http-client/index.js";
export type { Client, HttpClientOptions, ServerEntry };

/** `headers`, `auth` and `fetch` apply when the target is a URL. */
export interface ConnectOptions extends ClientOptions, HttpClientOptions {}

/**
 * Connects to a URL, an entry of an `mcpServers` config, a transport such as `stdio(...)`, or a `Server` in this
 * process, in whichever revision it speaks. `connect<typeof server>` types the tools, and `connect<Api>` the tools and
 * prompts of any server, with the `Api` that `mcpwright types` writes.
 */
export async function connect<S extends ServerApi = ServerApi>(
  target: string | URL | Transport | ServerEntry,
  options: ConnectOptions = {},
): Promise<Client<S>> {
  const transport = isEntry(target) ? await transportForEntry(target, options) : transportFor(target, options);
  const declared = typeof options.auth === "object" && options.auth?.extensions;
  const settings = new Settings(
    declared ? { ...options, extensions: { ...declared, ...options.extensions } } : options,
  );
  const connector = new Connector(transport, new ClientState(settings));
  await connector.open();
  return new Client(connector);
}
