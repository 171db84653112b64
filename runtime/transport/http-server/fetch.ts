import { hostOf } from "../../server/host.js";
import type { Server } from "../../server/index.js";
import type { Claim } from "../../store/budget.js";
import { after, type MaybePromise, noop, type Timer } from "../../util/async.js";
import { gather } from "../../util/bytes.js";
import { onWorkers } from "../../util/workers.js";
import { forWire } from "../text.js";
import { Endpoint } from "./endpoint.js";
import { FetchBody, PIECE_BYTES } from "./fetch-body.js";
import { sourceOf } from "./fetch-source.js";
import type { Body, BodySink, HttpOptions as EndpointOptions, Headers, HttpExchange, Reading } from "./types.js";

/** `locals` gets the request and the rest of the handler's arguments. */
export type HttpOptions<Rest extends unknown[] = unknown[]> = EndpointOptions<[request: Request, ...rest: Rest]>;

async function readBody(limit: number, request: Request, declared: number, reading: Reading): Promise<Body> {
  const chunks: Uint8Array[] = [];
  let dropped = false;
  const reader = request.body?.getReader();
  reading.drop = () => {
    dropped = true;
    chunks.length = 0;
    reader?.releaseLock();
  };
  for (let length = 0; reader; ) {
    await reading.reach(Math.max(length, declared || 0));
    const { done, value } = dropped ? {} : await reader.read();
    if (dropped || (value && length + value.length > limit)) return undefined;
    if (done || !value) break;
    length += value.length;
    gather(chunks, value);
  }
  return chunks;
}

/** A body of up to this size is read at once. */
const SMALL_BODY = 16_384;

class FetchExchange implements HttpExchange {
  // A fetch handler is not told where it listens.
  readonly loopback = false;
  readonly source: string;
  readonly method: string;
  readonly url: string;
  readonly origin: string | undefined;
  private closed = noop;
  private sending: FetchBody | undefined;
  private watching: Timer | undefined;

  constructor(
    private readonly request: Request,
    private readonly hostArguments: unknown[],
    private readonly resolve: (response: Response) => void,
  ) {
    const { url } = request;
    this.method = request.method;
    this.url = url.slice(url.indexOf("/", url.indexOf(":") + 3));
    this.origin = this.header("origin");
    this.source = sourceOf(request, hostArguments[0]);
  }

  /** `waitUntil` would keep a Worker for 30 s only, and the next poll may reach another. A Durable Object stays. */
  get transient(): boolean {
    const isDurableState = (given: unknown) => typeof Object(given).blockConcurrencyWhile === "function";
    return onWorkers() && !this.hostArguments.some(isDurableState);
  }

  header(name: string): string | undefined {
    return this.request.headers.get(name) ?? (name === "host" ? new URL(this.request.url).host : undefined);
  }

  body(limit: number, reading: Reading): MaybePromise<Body> {
    const { request } = this;
    if (request.bodyUsed) throw new TypeError("The request's body has been read already. Pass the handler a clone.");
    const declared = Number(this.header("content-length"));
    if (declared > limit) return undefined;
    const isSmall = declared > 0 && declared <= SMALL_BODY && !this.header("content-encoding");
    if (!isSmall) return readBody(limit, request, declared, reading);
    // Some hosts make the body's stream, at great cost, only when it is asked for.
    return request.arrayBuffer();
  }

  respond(status: number, headers: Headers, body?: string): void {
    clearTimeout(this.watching);
    if (!body || body.length <= PIECE_BYTES) {
      this.resolve(new Response(body && forWire(body), { status, headers }));
      return;
    }
    this.sending = new FetchBody(noop);
    const length = this.sending.end(forWire(body));
    this.resolve(new Response(this.sending.stream, { status, headers: { ...headers, "content-length": `${length}` } }));
  }

  stream(headers: Headers): BodySink {
    this.sending = new FetchBody(() => this.closed());
    // Some hosts send the headers only with the first bytes.
    this.sending.write([":\n\n"]);
    this.resolve(new Response(this.sending.stream, { headers }));
    return this.sending;
  }

  countUnsent(claim: Claim): void {
    this.sending?.countUnsent(claim);
  }

  onClose(listener: () => void): void {
    const closed = () => {
      // 499 is what proxies log when the client has gone. Nobody reads it, but the host waits for a response.
      this.respond(499, {});
      listener();
    };
    this.closed = closed;
    // The signal, too, may be made on demand, and most calls are over before it could matter.
    this.watching = after(1, () => {
      const { signal } = this.request;
      if (signal.aborted) this.closed();
      else signal.addEventListener("abort", this.closed);
    });
  }
}

/** What `createFetchHandler` gives. */
export interface FetchHandler<Rest extends unknown[] = unknown[]> {
  /** Takes whatever the host passes after the request, such as `env` and `ctx` on Workers. */
  (request: Request, ...hostArguments: Rest | [...Rest, ...unknown[]]): Promise<Response>;
  /** Refuses new requests, ends streams, and waits for running calls within the grace period. */
  close(): Promise<void>;
}

/** An MCP endpoint as a function from `Request` to `Response`, for Hono, Bun, Deno and Workers. */
export function createFetchHandler<Rest extends unknown[] = unknown[]>(
  server: Server,
  options: HttpOptions<Rest> = {},
): FetchHandler<Rest> {
  const host = hostOf(server);
  const endpoint = new Endpoint(host, options);
  const handler = (request: Request, ...hostArguments: unknown[]) =>
    new Promise<Response>((resolve) =>
      endpoint.handle(new FetchExchange(request, hostArguments, resolve), [request, ...hostArguments]),
    );
  return Object.assign(handler, { close: () => endpoint.drain(host.limits.graceMs) });
}
