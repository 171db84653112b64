import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo, Server as Listener } from "node:net";
import { invalidRequest } from "../../protocol/errors.js";
import type { Arrival, BodySink, Headers, HttpExchange } from "../http-server/types.js";
import { concat } from "../text.js";

/** A response that the socket could not take at once is dropped if the client reads none of it for this long. */
const UNREAD_MS = 60_000;

const loopbackListeners = new WeakMap<Listener, boolean>();

export class NodeArrival implements Arrival {
  readonly method: string;
  readonly url: string;

  constructor(protected readonly request: IncomingMessage) {
    this.method = request.method ?? "";
    // Express cuts the mount point off `url`.
    this.url = (request as { originalUrl?: string }).originalUrl ?? request.url ?? "/";
  }

  header(name: string): string | undefined {
    const { headers } = this.request;
    const value = headers[name] ?? (name === "host" ? headers[":authority"] : undefined);
    return typeof value === "string" ? value : undefined;
  }

  get loopback(): boolean {
    const listener = (this.request.socket as { server?: Listener }).server;
    if (!listener) return false;
    const bound = () => /^(::ffff:)?127\.|^::1$/.test((listener.address() as AddressInfo | null)?.address ?? "::1");
    if (!loopbackListeners.has(listener)) loopbackListeners.set(listener, bound());
    return loopbackListeners.get(listener) === true;
  }
}

/** A body that a framework has read, as it came. */
function restore(body: unknown, limit: number): Uint8Array | string | undefined {
  if (body === undefined)
    throw new TypeError("The request's body has been read already. Pass it as the third argument.");
  try {
    const raw = typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
    return Buffer.byteLength(raw) > limit ? undefined : raw;
  } catch {
    throw invalidRequest("The message is nested too deeply");
  }
}

export class NodeExchange extends NodeArrival implements HttpExchange {
  constructor(
    request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly parsed: unknown,
  ) {
    super(request);
  }

  body(limit: number): Promise<Uint8Array | string | undefined> {
    const { request } = this;
    return new Promise((resolve, reject) => {
      if (this.parsed !== undefined || request.readableEnded) {
        return resolve(restore(this.parsed ?? (request as { body?: unknown }).body, limit));
      }
      const cutShort = () => reject(invalidRequest("The request was cut short"));
      if (request.destroyed) return cutShort();
      if (Number(request.headers["content-length"]) > limit) return resolve(undefined);
      let chunks: Uint8Array[] = [];
      let length = 0;
      request.on("data", (chunk: Buffer) => {
        length += chunk.length;
        if (length <= limit) return chunks.push(chunk);
        // The rest is read and dropped, so that the client gets to see the refusal.
        chunks = [];
        return resolve(undefined);
      });
      request.on("end", () => resolve(concat(chunks.splice(0)))).on("error", cutShort);
    });
  }

  private finish(text: string | undefined): void {
    const { response } = this;
    response.end(text);
    if (response.writableLength > 0) response.setTimeout(UNREAD_MS);
  }

  respond(status: number, headers: Headers, body?: string): void {
    if (status !== 204) headers["content-length"] = `${body === undefined ? 0 : Buffer.byteLength(body)}`;
    this.response.writeHead(status, headers);
    this.finish(body);
  }

  stream(headers: Headers): BodySink {
    const { response } = this;
    response.writeHead(200, headers);
    let started = false;
    // Most streams have something to say in this turn, and then the headers go in the same packet.
    setImmediate(() => started || response.flushHeaders());
    return {
      write(texts, done) {
        started = true;
        response.write(texts.join(""), done);
      },
      end: (text) => {
        started = true;
        this.finish(text);
      },
      abort: () => response.destroy(),
    };
  }

  onClose(listener: () => void): void {
    if (this.response.destroyed) listener();
    else this.response.on("close", listener);
  }
}
