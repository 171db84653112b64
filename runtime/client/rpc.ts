import type { Channel, ClientReceiver, Outgoing, Transport } from "../protocol/channel.js";
import { ConnectionError, ErrorCode } from "../protocol/errors.js";
import { type Message, readIncoming } from "../protocol/incoming.js";
import type { Notification, Request, RequestId, Response } from "../protocol/jsonrpc.js";
import { encodeNotification, errorOf, idOf } from "../protocol/jsonrpc.js";
import { PendingRequests } from "../protocol/pending-requests.js";
import type { Revision } from "../protocol/versions.js";
import { abortable, noop, within } from "../util/async.js";
import { isObject, type Json } from "../util/json.js";
import { quote } from "../util/text.js";
import { Clock } from "./clock.js";
import { ExpiredError, InvalidResponseError, TimeoutError } from "./errors.js";
import { type Envelope, OutgoingRequest } from "./outgoing-request.js";
import { requestText } from "./request-text.js";
import type { Settings } from "./settings.js";
import type { CallOptions } from "./types.js";

/** What an `Rpc` tells the connection that is built on it. */
export interface RpcListener {
  notification(message: Notification, relatedTo?: RequestId): void;
  /** The client no longer wants the answer to a request that it has sent. */
  cancelled(requestId: number): void;
  /** Notifications may have been lost. */
  gap?(): void;
}

export interface StartedRequest {
  id: number;
  result: Promise<unknown>;
}

const mayBeMessage = (incoming: Message) => incoming.kind !== "invalid" || isObject(incoming.value);

/** JSON-RPC over one open channel: it pairs responses with requests, and fails them all when the channel ends. */
export class Rpc implements ClientReceiver {
  readonly messageBytes: number;
  readonly pending = new PendingRequests<OutgoingRequest>((request, answered) => this.settled(request, answered));
  private readonly clock = new Clock(() => this.pending.values());
  channel!: Channel;
  listener: RpcListener | undefined;
  /** Answers the server's requests. A modern server sends none. */
  serve: ((request: Request, relatedTo?: RequestId) => void) | undefined;
  private readonly ending = new AbortController();
  /** Aborted, with the cause, when the channel can take no more requests. */
  readonly ended = this.ending.signal;
  private readonly opening = new AbortController();
  readonly signal = this.opening.signal;
  private opened: Promise<Channel> | undefined;
  private closed: Promise<void> | undefined;
  /** How many waits for a person are under way, and how many have ended. */
  private holds = 0;
  private released = 0;
  /** The requests beyond `limits.inFlight`, with their text. */
  private readonly queued = new Map<OutgoingRequest, string>();

  constructor(
    private readonly settings: Settings,
    private readonly newId: () => number,
    private readonly onClosed: () => void,
  ) {
    this.messageBytes = settings.limits.messageBytes;
  }

  async open(transport: Transport): Promise<void> {
    const { timeoutMs } = this.settings;
    this.opened = (async () => transport.open(this))();
    const channel = await this.waitAtMost(timeoutMs, abortable(this.opened, this.signal));
    if (!channel) throw new TimeoutError(`The connection did not open in ${timeoutMs} ms (timeoutMs)`);
    this.channel = channel;
  }

  /** Like `within`, but the time starts again if a person was waited for. */
  async waitAtMost<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
    const { released } = this;
    const outcome = await within(ms, promise);
    return outcome ?? (this.holds > 0 || this.released > released ? this.waitAtMost(ms, promise) : undefined);
  }

  /** Sends a request, or queues it. Throws at once if the call is aborted or the channel has ended. */
  start(method: string, params: Json, options: CallOptions, envelope: Envelope): StartedRequest {
    options.signal?.throwIfAborted();
    this.ended.throwIfAborted();
    const id = this.newId();
    const text = requestText(id, method, params, envelope);
    // On Workers a timer ends with the incoming request that set it, and only HTTP clients outlive those.
    const clock: Clock = this.channel.perRequest ? new Clock(() => (request.settled ? [] : [request])) : this.clock;
    const request = new OutgoingRequest(id, method, envelope, options, this.settings, clock, this.giveUp);
    const result = this.pending.wait(id, request);
    if (this.pending.size - this.queued.size > this.settings.limits.inFlight) this.queued.set(request, text);
    else this.transmit(request, text);
    return { id, result };
  }

  private transmit(request: OutgoingRequest, text: string): void {
    try {
      this.channel.send(text, request)?.catch((error) => this.pending.fail(request.id, error));
    } catch (error) {
      this.pending.fail(request.id, error);
    }
  }

  /** Sends a message that gets no response. It is broken off if the server has not taken it within `timeoutMs`. */
  async post(text: string, revision: Revision): Promise<void> {
    this.ended.throwIfAborted();
    const about: Outgoing = { revision };
    const sending = this.channel.send(text, about);
    const { timeoutMs } = this.settings;
    if (
      !sending ||
      (await this.waitAtMost(
        timeoutMs,
        sending.then(() => true),
      ))
    )
      return;
    about.onSettled?.(false);
    throw new TimeoutError(`The server did not take a message in ${timeoutMs} ms (timeoutMs)`);
  }

  notify(method: string, params: object | undefined, revision: Revision): Promise<void> {
    return this.post(encodeNotification(method, params), revision);
  }

  private settled(request: OutgoingRequest, answered: boolean): void {
    request.settle(answered);
    if (this.queued.size > 0 && !this.queued.delete(request)) queueMicrotask(() => this.sendQueued());
    // A connection whose session has expired stays open for the requests that it still has.
    if (this.ended.aborted && this.pending.size === 0) this.shutDown();
  }

  private sendQueued(): void {
    for (const [request, text] of this.queued) {
      if (this.pending.size - this.queued.size >= this.settings.limits.inFlight) return;
      this.queued.delete(request);
      this.transmit(request, text);
    }
  }

  private readonly giveUp = (request: OutgoingRequest, error: unknown): void => {
    // `initialize` must not be cancelled, and a probe may have gone to a server that expects `initialize` first.
    const opens = request.method === "initialize" || request.method === "server/discover";
    if (!opens && !this.queued.has(request)) this.listener?.cancelled(request.id);
    this.pending.fail(request.id, error);
  };

  message(text: string, relatedTo?: RequestId): void {
    const { limits, options } = this.settings;
    const incoming = readIncoming(text, limits, undefined, options.verbatim);
    if (incoming.kind === "invalid" && incoming.unread) {
      this.report(new InvalidResponseError(incoming.error.message), incoming.answers);
    } else if (incoming.kind !== "batch" && mayBeMessage(incoming)) {
      this.dispatch(incoming, text, relatedTo);
    } else if (incoming.kind === "batch" && incoming.messages.length > 0 && incoming.messages.every(mayBeMessage)) {
      for (const each of incoming.messages) this.dispatch(each, text, relatedTo);
    } else {
      this.report(new InvalidResponseError(`Skipped output that is no MCP message: ${quote(text)}`, text));
    }
  }

  private dispatch(incoming: Message, text: string, relatedTo: RequestId | undefined): void {
    if (incoming.kind === "response") this.takeResponse(incoming.message);
    else if (incoming.kind === "request") this.serve?.(incoming.message, relatedTo);
    else if (incoming.kind === "notification") this.listener?.notification(incoming.message, relatedTo);
    else {
      const { value, error } = incoming;
      // A log line in JSON may have an `id`, and is no response for that.
      const isResponse = isObject(value) && !("method" in value) && ("jsonrpc" in value || "result" in value);
      const problem = `Skipped output that is no MCP message (${error.message}): ${quote(text)}`;
      this.report(new InvalidResponseError(problem, text), isResponse ? idOf(value) : undefined);
    }
  }

  private takeResponse(response: Response): void {
    const { id } = response;
    // Some servers turn every id into a string.
    if (this.pending.answer(response, typeof id === "string" ? Number(id) : id)) return;
    const error = errorOf(response);
    if (!error || id != null || this.channel.perRequest) return;
    // An error without an id can be pinned only on a sole request. Some servers also send one for a notification.
    const [only] = this.pending.size === 1 ? this.pending.values() : [];
    const unread = error.code === ErrorCode.ParseError || error.code === ErrorCode.InvalidRequest;
    const meant = only?.method === "server/discover" || (unread && only?.method !== "subscriptions/listen");
    this.report(error, meant ? only?.id : undefined);
  }

  report(problem: Error, id?: RequestId): void {
    if (!this.pending.fail(id, problem)) this.settings.report(problem);
  }

  gap(): void {
    this.listener?.gap?.();
  }

  /** Pauses only the requests that are under way now: no later one can be what the person is asked about. */
  async hold<T>(waiting: Promise<T>): Promise<T> {
    const held = this.pending.values();
    this.holds++;
    for (const request of held) request.pause();
    try {
      return await waiting;
    } finally {
      this.holds--;
      this.released++;
      for (const request of held) request.resume();
    }
  }

  expired(): void {
    this.ending.abort(new ExpiredError("The session has ended"));
    if (this.pending.size === 0) this.shutDown();
  }

  close(reason: Error = new ConnectionError("The server closed the connection")): Promise<void> {
    this.ending.abort(reason);
    if (!this.channel) this.opening.abort(reason);
    for (const { id } of this.pending.values()) this.pending.fail(id, reason);
    return this.shutDown();
  }

  private shutDown(): Promise<void> {
    // A transport that ignores `signal` may still open, even long after.
    const closing = async () => (await this.opened?.catch(noop))?.close();
    this.closed ??= Promise.resolve()
      .then(() => (this.channel ? closing() : within(3000, closing())))
      .catch(this.settings.report)
      .then(this.onClosed);
    return this.closed;
  }
}
