import type { MaybePromise } from "../util/async.js";
import type { RequestId } from "./jsonrpc.js";
import type { Revision } from "./versions.js";

/** The sending half of a connection. */
export interface Channel {
  /** Sends one JSON-RPC message. A rejection fails the request that it carried. */
  send(text: string, about: Outgoing): MaybePromise<void>;
  /** Ends the connection. */
  close(): MaybePromise<void>;
  /** Present where the server is a child process. */
  readonly child?: ChildServer;
  /** True where each request is an exchange of its own, with headers, that can be broken off. */
  readonly perRequest?: boolean;
  /** Starts receiving what a legacy server sends outside any request. Resolves to whether it offers that. */
  listen?(revision: Revision): Promise<boolean>;
  /**
   * Stands for the credential that the next request would carry, so that caches can keep users apart.
   * `undefined` if that cannot be known.
   */
  credential?(): Promise<string | undefined>;
}

/** What a client can learn of a server that it has started. */
export interface ChildServer {
  /** Its process id. */
  readonly pid: number | undefined;
  /** Its error output. */
  readonly stderr: {
    /** Holds back complaints about the probe until `release`. Resolves when the output names the probe. */
    watchProbe(): Promise<void>;
    /** Shows what was held back, with or without the complaint. */
    release(hideComplaint: boolean): void;
  };
}

/** The receiving half of a connection. */
export interface Receiver {
  /** Takes the text of one message. `relatedTo` is the id of the request it belongs to, if the transport can tell. */
  message(text: string, relatedTo?: RequestId): void;
  /** Says that the connection has ended, and why if it failed. */
  close(reason?: Error): void;
}

/** What a client's transport can tell it. Most need only `message` and `close`. */
export interface ClientReceiver extends Receiver {
  /** Refuse longer messages. */
  readonly messageBytes: number;
  /** Aborted if the client gives up while `open` is under way. */
  readonly signal: AbortSignal;
  /** Reports a problem that the connection survives. With an id, it fails that request. */
  report(problem: Error, id?: RequestId): void;
  /** Notifications may have been lost. */
  gap(): void;
  /** The session is gone. Requests under way may still finish. */
  expired(): void;
  /** Stops the clock of every timeout until a person has acted. */
  hold<T>(waiting: Promise<T>): Promise<T>;
}

/** How a client reaches a server. `open` is called again to reconnect. */
export interface Transport {
  /** Opens a connection, and passes what arrives on it to `receiver`. */
  open(receiver: ClientReceiver): MaybePromise<Channel>;
  /** Tried when the server's address refuses this transport's handshake. */
  readonly fallback?: Transport;
}

/** What a `perRequest` channel needs to know of a message. */
export interface Outgoing {
  /** Absent during the legacy handshake. */
  readonly revision: Revision | undefined;
  /** The headers that mirror parts of the message. */
  readonly headers?: Record<string, string> | undefined;
  /** Only requests have one. */
  readonly id?: RequestId;
  /** Only requests have this: false until the request is answered or given up. */
  readonly settled?: boolean;
  /** Set by the channel. Called when the request is settled or the message is given up, with whether it was answered. */
  onSettled?: ((answered: boolean) => void) | undefined;
}
