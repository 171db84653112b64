import type { Locals, RequestHead, ServerAuth } from "../../protocol/auth.js";
import type { Claim } from "../../store/budget.js";
import type { MaybePromise } from "../../util/async.js";
import type { Sink } from "../outbox.js";

/** `HostArguments` are what the host calls the handler with. */
export interface HttpOptions<HostArguments extends unknown[] = never[]> {
  /**
   * Gives what each call's `ctx.locals` starts with, from the host's own arguments: a framework's `request.user`, or a
   * Worker's `env`. It runs before `auth`, which sees the result as `request.locals`.
   */
  locals?(...hostArguments: HostArguments): MaybePromise<Locals | undefined>;
  /** Serves only this path. Without it, every request that reaches the handler. */
  path?: string;
  /** Web origins that may call, such as "https://app.example.com", or "*". Local pages may call a local server. */
  allowedOrigins?: readonly string[];
  /** Names that the `Host` header may have, or "*". A loopback listener takes only loopback names by default. */
  allowedHosts?: readonly string[];
  /** Checks who is calling, such as `resourceServer(...)` from "mcpwright/auth". */
  auth?: ServerAuth;
  /** False serves legacy clients without sessions: no notifications, logging or asking the client. */
  sessions?: boolean;
  /** Answers each legacy request with an event stream, so that every response can be replayed. */
  alwaysSse?: boolean;
  /** How often a quiet stream or WebSocket shows that it lives. 15 s by default. */
  heartbeatMs?: number;
}

/** A response that could not be sent at once may be dropped if the client reads none of it for this long. */
export const UNREAD_MS = 60_000;

export type Headers = Record<string, string>;

export interface Arrival extends RequestHead {
  locals?: Locals | undefined;
  readonly origin: string | undefined;
  /** Whether the listener is bound to a loopback address, if that is known. */
  readonly loopback: boolean;
}

export interface BodySink extends Sink {
  /** Ends the response with this text. */
  end(text: string): void;
}

/** Chunks, all the bytes, or the text that a framework has read already. `undefined` if it is too large. */
export type Body = Uint8Array[] | ArrayBuffer | string | undefined;

/** How the endpoint paces the reading of a body. */
export interface Reading {
  /** Call with the bytes that have come or are declared. If it gives a promise, read on only when that resolves. */
  reach(bytes: number): Promise<void> | undefined;
  /** Set by the adapter. Drops what has been read and what is still to come, and has `body` give `undefined`. */
  drop?: () => void;
}

/** One HTTP request and its response, as an adapter gives them. A `Reply` makes an `Exchange` of it for the server. */
export interface HttpExchange extends Arrival {
  /** Names the connection that the request came by, as far as the adapter can tell. */
  readonly source: string;
  /** True if the host stops the request's work once it is answered. */
  readonly transient?: boolean;
  /** Gives up on a body that has more bytes than `limit`, where it can. Rejects if the request is cut short. */
  body(limit: number, reading: Reading): MaybePromise<Body>;
  /** The body is JSON, still to be made fit for the wire. */
  respond(status: number, headers: Headers, body?: string): void;
  /** Sends status 200 and the headers at once. */
  stream(headers: Headers): BodySink;
  /** Once the response has ended: has the claim count what still waits for the client, for as long as it does. */
  countUnsent(claim: Claim): void;
  /** Calls the listener if the client goes, or has gone, before the response has ended. */
  onClose(listener: () => void): void;
}
