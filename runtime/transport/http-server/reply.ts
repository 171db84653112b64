import type { AuthInfo, HttpAnswer, Locals } from "../../protocol/auth.js";
import { ErrorCode, internalError, type ProtocolError, ScopeError, UnavailableError } from "../../protocol/errors.js";
import type { Incoming } from "../../protocol/incoming.js";
import { encodeError, type RequestId } from "../../protocol/jsonrpc.js";
import { type Connection, type Exchange, type Host, type LiveSession, ownerOf } from "../../server/host.js";
import { after, background, soon, type Timer } from "../../util/async.js";
import type { ChurnSet } from "../../util/churn.js";
import { Outbox } from "../outbox.js";
import { forWire } from "../text.js";
import { JSON_TYPE } from "./origin-check.js";
import type { BodySink, Headers, HttpExchange, HttpOptions } from "./types.js";

const SSE_TYPE = "text/event-stream";
/** What the specification has clients send. */
const ACCEPT_BOTH = `${JSON_TYPE}, ${SSE_TYPE}`;
/** How long a client should wait before it resumes a stream. */
const RETRY_MS = 500;
/** Shorter than for a pipe: a stream can be opened again, and cannot hold back what feeds it. */
const PATIENCE_MS = 1000;

/** What the replies of one endpoint share. */
export interface Site {
  readonly host: Host;
  readonly options: HttpOptions<unknown[]>;
  readonly heartbeatMs: number;
  /** The replies that outlast the turn in which their request was read. */
  readonly open: ChurnSet<Reply>;
  readonly closing: boolean;
}

/** Makes a stream resumable. */
export interface EventLog {
  /** Whether the client's revision lets a stream start with an empty event, and be closed before its end. */
  readonly primes: boolean;
  /** True once the client has an id to resume from. */
  readonly started: boolean;
  /** The stream has ended before its response, which must now be kept until the client comes back for it. */
  detach(): void;
  /** Keeps an event, and gives its id. */
  record(text: string, last?: boolean): string;
}

function statusOf(error: ProtocolError, modern: boolean, refused: boolean): number {
  if (error instanceof ScopeError) return 403;
  if (error instanceof UnavailableError) return 503;
  if (refused) return 400;
  if (!modern) return 200;
  if (error.code === ErrorCode.MethodNotFound) return 404;
  return error.code <= ErrorCode.HeaderMismatch && error.code >= ErrorCode.UnsupportedVersion ? 400 : 200;
}

/** The response to one HTTP request: JSON, unless something has to be sent before the answer. */
export class Reply implements Exchange {
  readonly local = false;
  readonly perRequest = true;
  readonly source: string;
  auth: AuthInfo | undefined;
  live: LiveSession | undefined;
  modern = false;
  /** True while a header is still to be set, so that nothing can be sent ahead of the response. */
  awaitsHeader = false;
  events: EventLog | undefined;
  /** Runs with each heartbeat until the reply is done, even if its client has gone. */
  onBeat: (() => void) | undefined;
  /** Runs once, when the HTTP response is over for any reason. */
  onGone: (() => void) | undefined;
  /** Ends the work behind this reply at shutdown. */
  drain: ((graceMs: number) => Promise<void> | void) | undefined;
  gone = false;
  private done = false;
  private named: string | undefined;
  private accept: string | undefined;
  private sink: BodySink | undefined;
  private stream: Outbox | undefined;
  private heartbeat: Timer | undefined;
  private expiry: Timer | undefined;

  constructor(
    private readonly site: Site,
    readonly http: HttpExchange,
    readonly headers: Headers,
  ) {
    this.source = http.source;
  }

  get locals(): Locals | undefined {
    return this.http.locals;
  }

  get transient(): boolean | undefined {
    return this.http.transient;
  }

  header(name: string): string | undefined {
    return this.http.header(name);
  }

  /** The `MCP-Protocol-Version` header. */
  get version(): string | undefined {
    this.named ??= this.header("mcp-protocol-version");
    return this.named;
  }

  accepts(type: typeof JSON_TYPE | typeof SSE_TYPE, byWildcard = true): boolean {
    this.accept ??= this.header("accept") || "*/*";
    if (this.accept === ACCEPT_BOTH) return true;
    const accept = this.accept.toLowerCase();
    if (accept.includes(type)) return true;
    return byWildcard && (accept.includes("*/*") || accept.includes(type === SSE_TYPE ? "text/*" : "application/*"));
  }

  get streams(): boolean {
    return this.gone ? this.events?.started === true : !this.awaitsHeader && this.accepts(SSE_TYPE);
  }

  answer({ status, headers, body }: HttpAnswer): void {
    if (!this.gone && !this.stream) this.http.respond(status, { ...this.headers, ...headers }, body);
    this.finish();
  }

  fail(status: number, error: ProtocolError, id?: RequestId): void {
    this.answer({ status, headers: { "content-type": JSON_TYPE }, body: encodeError(id, error) });
  }

  /** Passes the request's message to a connection, which answers through this reply. */
  serve(connection: Connection, incoming: Incoming, text: string): void {
    // Before the handler runs, since that may start the shutdown.
    this.drain = connection.drain.bind(connection);
    this.linger();
    connection.receive(incoming, text, this);
  }

  private linger(): void {
    if (this.done || this.site.open.has(this)) return;
    this.site.open.add(this);
    // Most asynchronous handlers are done within this turn, and need neither a timer nor a listener.
    soon(() => this.watch());
  }

  private watch(): void {
    if (this.done || this.heartbeat) return;
    this.heartbeat = background(setInterval(() => this.beat(), this.site.heartbeatMs));
    this.http.onClose(() => this.leave());
  }

  private beat(): void {
    this.onBeat?.();
    // A proxy gives up on a slow call that sends nothing, so that becomes a stream too.
    if (this.streams && this.accepts(SSE_TYPE, false)) this.openStream();
    if (this.stream?.idle) this.stream.push(":\n\n");
  }

  openStream(): void {
    if (this.stream || this.gone) return;
    const headers = { "content-type": SSE_TYPE, "cache-control": "no-cache, no-transform", "x-accel-buffering": "no" };
    const { limits, budget } = this.site.host;
    this.sink = this.http.stream({ ...this.headers, ...headers });
    this.stream = new Outbox(this.sink, {
      queuedBytes: limits.queuedBytes,
      patienceMs: PATIENCE_MS,
      claim: budget.claim(ownerOf(this)),
      onStall: () => this.leave(),
    });
    if (this.events?.primes) this.stream.push(`id: ${this.events.record("")}\nretry: ${RETRY_MS}\ndata: \n\n`);
    const expiresAt = this.auth?.expiresAt;
    if (expiresAt !== undefined) this.expiry = background(after(expiresAt - Date.now(), () => this.hangUp()));
    this.linger();
    this.watch();
  }

  /** `data` has no line breaks: it is JSON, or our own. */
  event(data: string, id?: string, name = "message"): void {
    this.openStream();
    this.stream?.push(forWire(`event: ${name}\n${id ? `id: ${id}\n` : ""}data: ${data}\n\n`));
  }

  backlog(): Promise<void> | undefined {
    return this.stream?.backlog();
  }

  authorized(): void {
    if (!this.modern && this.site.options.alwaysSse && this.streams) this.openStream();
  }

  send(text: string): void {
    if (this.done || !this.streams) return;
    this.openStream();
    this.event(text, this.events?.record(text));
  }

  disconnect(): void {
    if (!this.events?.primes || this.done || !this.streams) return;
    this.openStream();
    this.hangUp();
  }

  end(text?: string, error?: ProtocolError, refused = false): void {
    try {
      this.respond(text, error, refused);
    } catch (fault) {
      this.site.host.report(fault);
      this.fail(500, internalError("Internal error"));
    }
  }

  private respond(text: string | undefined, error: ProtocolError | undefined, refused: boolean): void {
    const status = error ? statusOf(error, this.modern, refused) : 200;
    if (text !== undefined && status === 200) {
      if (this.accepts(JSON_TYPE)) this.authorized();
      else this.openStream();
    }
    if (this.stream) {
      const data = text ?? "";
      const id = this.events?.record(data, true);
      if (data) this.event(data, id);
    } else if (!this.gone) {
      const challenge = error instanceof ScopeError && this.site.options.auth?.challenge?.(error.scopes);
      // A copy, so that a challenge which is no valid header does not also fail the response that reports it.
      const headers = challenge ? { ...this.headers, "www-authenticate": challenge } : this.headers;
      if (text !== undefined) headers["content-type"] = JSON_TYPE;
      this.http.respond(text === undefined ? 202 : status, headers, text);
    }
    this.finish();
  }

  /** For a stream that has no work behind it: resolves when it is over. */
  whenGone(): Promise<void> {
    this.drain ??= () => this.finish();
    return new Promise((resolve) => {
      this.onGone = resolve;
      if (this.gone) resolve();
    });
  }

  /** Nothing more will be sent. */
  finish(): void {
    this.done = true;
    clearInterval(this.heartbeat);
    this.site.open.delete(this);
    this.hangUp();
  }

  /** Ends the HTTP response. Whether the work goes on is for `onGone` to say. */
  private hangUp(): void {
    if (this.gone) return;
    this.sink?.end(this.stream?.stop().join("") ?? "");
    this.http.countUnsent(this.site.host.budget.claim(ownerOf(this)));
    this.leave();
  }

  private leave(): void {
    if (this.gone) return;
    this.gone = true;
    clearTimeout(this.expiry);
    this.stream?.stop();
    if (!this.done) this.events?.detach();
    if (!this.done || this.stream) this.onGone?.();
  }
}
