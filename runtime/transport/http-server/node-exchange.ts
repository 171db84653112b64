import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { AddressInfo, Server as Listener, Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { HttpAnswer, Locals } from "../../protocol/auth.js";
import { invalidRequest } from "../../protocol/errors.js";
import { newSource } from "../../server/host.js";
import type { Claim } from "../../store/budget.js";
import { type MaybePromise, nextTurn, offAbort, onAbort } from "../../util/async.js";
import { gather } from "../../util/bytes.js";
import { pauser } from "../outbox.js";
import { forWire } from "../text.js";
import {
  type Arrival,
  type Body,
  type BodySink,
  type Headers,
  type HttpExchange,
  type Reading,
  UNREAD_MS,
} from "./types.js";

const loopbackListeners = new WeakMap<Listener, boolean>();

const sources = new WeakMap<object, string>();

const closeSignals = new WeakMap<Socket, AbortSignal>();

function closeSignal(socket: Socket): AbortSignal {
  if (!closeSignals.has(socket)) {
    const closing = new AbortController();
    closeSignals.set(socket, closing.signal);
    socket.on("close", () => closing.abort());
  }
  return closeSignals.get(socket) as AbortSignal;
}

/** Answers where Node has made no response object, and closes the connection. */
export function refuseOnSocket(socket: Duplex, { status, headers, body = "" }: HttpAnswer): void {
  const all = { ...headers, connection: "close", "content-length": Buffer.byteLength(body) };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${`${value}`.replace(/[\r\n]/g, " ")}\r\n`);
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${body}`, () => socket.destroy());
}

export class NodeArrival implements Arrival {
  readonly method: string;
  readonly url: string;
  readonly origin: string | undefined;
  locals: Locals | undefined;

  constructor(protected readonly request: IncomingMessage) {
    this.method = request.method ?? "";
    // Express cuts the mount point off `url`.
    this.url = (request as { originalUrl?: string }).originalUrl ?? request.url ?? "/";
    this.origin = request.headers.origin;
  }

  header(name: string): string | undefined {
    const { headers } = this.request;
    const value = headers[name] ?? (name === "host" ? headers[":authority"] : undefined);
    return typeof value === "string" ? value : undefined;
  }

  get loopback(): boolean {
    const listener = (this.request.socket as { server?: Listener }).server;
    if (!listener) return false;
    let known = loopbackListeners.get(listener);
    if (known === undefined) {
      known = /^(::ffff:)?127\.|^::1$/.test((listener.address() as AddressInfo | null)?.address ?? "::1");
      loopbackListeners.set(listener, known);
    }
    return known;
  }
}

/** A body that a framework has read, as it came. */
function restore(body: unknown, limit: number): Body {
  if (body === undefined)
    throw new TypeError("The request's body has been read already. Pass it as the third argument.");
  try {
    const raw = typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
    return Buffer.byteLength(raw) > limit ? undefined : typeof raw === "string" ? raw : [raw];
  } catch {
    throw invalidRequest("The message is nested too deeply");
  }
}

export class NodeExchange extends NodeArrival implements HttpExchange, BodySink {
  private started = false;

  constructor(
    request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly parsed: unknown,
  ) {
    super(request);
  }

  body(limit: number, reading: Reading): MaybePromise<Body> {
    const { request } = this;
    if (this.parsed !== undefined || request.readableEnded) {
      return restore(this.parsed ?? (request as { body?: unknown }).body, limit);
    }
    return new Promise((resolve, reject) => {
      if (request.destroyed) return reject();
      const declared = Number(request.headers["content-length"]);
      if (declared > limit) return resolve(undefined);
      let chunks: Uint8Array[] = [];
      let length = 0;
      const pause = pauser(request);
      const read = (chunk: Buffer) => {
        length += chunk.length;
        gather(chunks, chunk);
        if (length > limit) drop();
        else pause(reading.reach(length));
      };
      // The rest is read and dropped, so that the client gets to see the refusal.
      const drop = () => {
        request.off("data", read).resume();
        chunks = [];
        resolve(undefined);
      };
      reading.drop = drop;
      request.on("data", read);
      if (declared > 0) pause(reading.reach(declared));
      request.on("end", () => resolve(chunks)).on("error", reject);
    });
  }

  countUnsent(claim: Claim): void {
    const { writableLength } = this.response;
    if (writableLength === 0) return;
    claim.add(writableLength);
    this.onClose(() => claim.release());
  }

  get source(): string {
    // Each stream of node:http2 has a stand-in for the socket, and they share a session.
    const { socket, stream } = this.request as IncomingMessage & { stream?: { session?: object } };
    const connection = stream?.session ?? socket;
    const known = sources.get(connection);
    if (known !== undefined) return known;
    const source = newSource();
    sources.set(connection, source);
    return source;
  }

  respond(status: number, headers: Headers, json = ""): void {
    const body = forWire(json);
    if (status !== 204) headers["content-length"] = `${Buffer.byteLength(body)}`;
    const { request, response } = this;
    response.writeHead(status, headers);
    // `end(body)` would follow the body with an empty piece, and the socket takes two at a higher cost than one.
    response.cork();
    if (body) response.write(body);
    response.uncork();
    // Ending may close the connection, and a client that is still sending would then get a reset, not the refusal.
    const sending = (status === 413 || status === 503) && !request.complete && !request.readableEnded;
    if (sending) request.on("end", () => response.end()).resume();
    else this.end("");
  }

  stream(headers: Headers): BodySink {
    this.response.writeHead(200, headers);
    // Most streams have something to say in this turn, and then the headers go in the same packet.
    setImmediate(() => this.started || this.response.flushHeaders());
    return this;
  }

  write(texts: string[], done: () => void): void {
    const { response } = this;
    this.started = true;
    // The next write waits for the end of the turn. Each POST of HTTP+SSE is served in a tick of its own, and so their
    // answers share a write, which makes a call cost a quarter less.
    // Middleware that wraps `write` may not pass on what it returns.
    if (response.write(texts.join("")) ?? !response.writableNeedDrain) nextTurn().then(done);
    else response.once("drain", done);
  }

  end(text: string): void {
    const { response } = this;
    this.started = true;
    // node:http2 garbles what it has queued if an empty write comes last, and fails one that follows status 204.
    if (text) response.end(text);
    else response.end();
    if (response.writableLength > 0) response.setTimeout(UNREAD_MS);
  }

  abort(): void {
    this.response.destroy();
  }

  onClose(listener: () => void): void {
    const { request, response } = this;
    // Not at once: a handler that reports progress as it starts is not yet known to its connection.
    if (response.destroyed || request.socket.destroyed) queueMicrotask(listener);
    response.on("close", listener);
    if (response.socket || request.socket.destroyed) return;
    // A pipelined response that still waits for its turn is not told when the connection closes.
    const closed = closeSignal(request.socket);
    onAbort(closed, listener);
    response.on("close", () => offAbort(closed, listener));
  }
}
