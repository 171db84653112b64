/** All that a transport sees of a server. `createHost` in server.ts makes it. */
import type * as mcp from "../../generated/newest/types.js";
import type { AuthInfo, Locals } from "../protocol/auth.js";
import type { Receiver } from "../protocol/channel.js";
import type { ProtocolError, ScopeError } from "../protocol/errors.js";
import type { Ids, Incoming } from "../protocol/incoming.js";
import type { Request, RequestId } from "../protocol/jsonrpc.js";
import type { ProtocolSupport, Revision } from "../protocol/versions.js";
import type { Budget } from "../store/budget.js";
import type { BusEvent, EventBus } from "../store/event-bus.js";
import type { Lease } from "../store/lease.js";
import type { SharedState } from "../store/shared-state.js";
import type { MaybePromise } from "../util/async.js";
import type { Limits } from "./limits.js";
import { LiveSession } from "./live-session.js";

export { LiveSession };

export interface Host {
  readonly limits: Limits;
  readonly versions: ProtocolSupport;
  readonly budget: Budget;
  /** What instances share: records, events, and proof of life. */
  readonly state: SharedState;
  readonly bus: EventBus;
  readonly lease: Lease;

  /** Parses a message, unless it is over a limit or its sender has no room for it. */
  read(text: string, exchange?: Exchange): Incoming;
  /** Serves messages that each come with an exchange. Without `sessions`, only modern ones. */
  connect(sessions?: SessionKeeper): Connection;
  /** Serves one client, of either era, over a two-way channel. */
  accept(channel: DuplexChannel, options: AcceptOptions): DuplexPeer;
  /** Sends a legacy session's notifications, from `start` until `close`. */
  follow(session: Session, exchange: Exchange, send: (text: string, eventId?: string) => void): SessionFeed;
  /** The refusal that a request is going to get for lack of scopes, if any. */
  checkScopes(request: Request, peer: Peer, exchange: Exchange): Promise<ScopeError | undefined>;
  /** Has shutdown wait for a transport, until the returned function is called. */
  attach(transport: Drainable): () => void;
  report(error: unknown): void;
}

/** Something that shutdown must wait for. */
export interface Drainable {
  drain(graceMs: number): Promise<void>;
}

/** One client's requests. Each is answered exactly once. */
export interface Connection extends Drainable {
  /** Whether any request is unanswered. */
  readonly busy: boolean;
  /** `text` is the message as it came. Without an exchange, it must be one that gets no response. */
  receive(incoming: Incoming, text: string, exchange?: Exchange): void;
  /** Stops all work. With an error, each request is answered with it; without, nobody is left to answer. */
  close(error?: ProtocolError): void;
}

/** Where a message came from, and where what it causes goes. */
export interface Exchange {
  readonly auth: AuthInfo | undefined;
  /** Names the client's connection, by which anonymous callers are told apart. */
  readonly source: string;
  /** Absent for a modern HTTP request, and without sessions. */
  readonly live: LiveSession | undefined;
  /** What the `locals` option has made of the host's arguments. */
  readonly locals: Locals | undefined;
  /** True on stdio and in process, where the operating system has decided who may call. */
  readonly local: boolean;
  /** True where each request has an exchange, and headers, of its own. */
  readonly perRequest: boolean;
  /** Whether `send` reaches the client. */
  readonly streams: boolean;
  /** True where the host stops a request's work once it is answered, so that nothing can run as a task. */
  readonly transient?: boolean | undefined;
  header(name: string): string | undefined;
  /** Sends a message ahead of the response. `relatedTo` is the id of the request that it belongs to. */
  send(text: string, relatedTo?: RequestId): void;
  /** Called once per message: with the response, if one is due. `refused` means that no handler was reached. */
  end(text?: string, error?: ProtocolError, refused?: boolean): void;
  /** A promise while the client is behind with reading. It resolves when the client has caught up or gone. */
  backlog?(): Promise<void> | undefined;
  /** Reads no more of the client's messages until the promise has resolved. */
  pause?(until: Promise<void> | undefined): void;
  /** The request has passed the checks that may need an HTTP status. */
  authorized?(): void;
  disconnect?(): void;
}

/** A name, and not the socket or request itself, which a task or session would then keep in memory. No client sees it. */
export const newSource = (): string => `connection-${Math.random()}`;

/** Whose share of the memory budget is used: the principal's, or else the connection's. */
export const ownerOf = ({ auth, source }: Pick<Exchange, "auth" | "source">): string => auth?.principal ?? source;

export interface DuplexChannel extends Pick<Exchange, "backlog" | "pause"> {
  /** Sends one message. */
  send(text: string): void;
  /** Used in place of `send` for a call's question or log, by a channel that can tell the client which call it is. */
  sendRelated?(text: string, requestId: RequestId): void;
  /** Ends the connection. */
  close(): MaybePromise<void>;
}

export interface AcceptOptions {
  /** The verified caller. */
  auth?: AuthInfo | undefined;
  /** Skips the entries' `scopes`: for a peer that the operating system has let in, such as a parent process. */
  local?: boolean;
  /** Names the connection in the memory budget, if the transport counts bytes of its own there. */
  source?: string;
  /** What each call's `ctx.locals` starts with. */
  locals?: Locals | undefined;
  /** Gives a header by its lower-case name. */
  header?: (name: string) => string | undefined;
}

/** A client at the other end of a two-way channel. */
export interface DuplexPeer extends Receiver, Drainable {
  auth: AuthInfo | undefined;
  /** As `message`, for a text that `Host.read` has parsed. */
  receive(incoming: Incoming, text: string): void;
  /** Takes the place of a message that the transport could not read. */
  refuse(error: ProtocolError, ids: Ids): void;
  /** The client can send nothing more, but still reads. */
  inputEnded(): Promise<void>;
}

/** What is known of a client: from its session, or from one modern request. */
export interface Peer {
  readonly revision: Revision;
  readonly capabilities: mcp.ClientCapabilities;
  readonly info?: mcp.Implementation | undefined;
  readonly logLevel?: mcp.LoggingLevel | undefined;
  /** True if the client says when its roots change, so that they can be remembered. */
  readonly announcesRoots?: boolean | undefined;
}

export interface Session extends Peer {
  readonly id: string;
  readonly principal?: string | undefined;
  readonly subscriptions: readonly string[];
  /** True once `onSession` has run. */
  readonly started?: boolean;
}

export const isSession = (peer: Peer): peer is Session => "id" in peer;

/** What one instance tells the others about a session, under its `sessionTopic`. */
export interface SessionSignal {
  subscribe?: string;
  unsubscribe?: string;
  /** A notification for the client. */
  tell?: string;
  rootsChanged?: true;
  logLevel?: mcp.LoggingLevel;
}

export const sessionTopic = (id: string): string => `session:${id}`;

/** Where a connection's legacy session is kept: beside a two-way channel, or in the store. */
export interface SessionKeeper {
  readonly session: Session | undefined;
  /** True if nothing is remembered between requests. */
  readonly forgetful?: boolean;
  start(session: Omit<Session, "id">): MaybePromise<void>;
  /** Changes the session, and then passes the signal to the feed that follows it. */
  update(change: (session: Session) => Session, signal?: SessionSignal): MaybePromise<void>;
  initialized?(): void;
  /** A way to the client outside any request, if that is not the exchange of the message at hand. */
  sendAside?(): Aside;
}

export interface Aside {
  send(text: string): void;
  close(): void;
}

export interface SessionFeed {
  resource(uri: string): void;
  /** Sends what the client missed, and then what has happened since. `undefined`: anything may have changed. */
  start(missed: BusEvent[] | undefined): void;
  close(): void;
}

/** The key of a server's host. A registered symbol is the same in every copy of this package. */
export const HOST = Symbol.for("mcpwright.host");

export function hostOf(server: object): Host {
  const host: Host | undefined = Object(server)[HOST];
  if (!host) throw new TypeError('Expected a Server from "mcpwright/server"');
  return host;
}
