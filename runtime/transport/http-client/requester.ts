import { httpClient, withCookies } from "#network";
import { TooLargeError } from "../../client/errors.js";
import type { ClientAuth } from "../../protocol/auth.js";
import type { ClientReceiver } from "../../protocol/channel.js";
import {
  ConnectionError,
  ErrorCode,
  HttpError,
  ProtocolError,
  SessionEndedError,
  UnreachableError,
} from "../../protocol/errors.js";
import { errorOf } from "../../protocol/jsonrpc.js";
import { tooLarge } from "../../protocol/limits.js";
import { noop, within } from "../../util/async.js";
import { concat, decode, gather } from "../../util/bytes.js";
import { isObject, type Json } from "../../util/json.js";
import { messageOf, printable, quote } from "../../util/text.js";
import { type Events, eventReader } from "./event-reader.js";
import { Canceller, type HttpClient, type HttpResponse, isLoopback, shown } from "./network.js";
import { fetchClient } from "./web.js";

/** The options of the HTTP and WebSocket transports. */
export interface HttpClientOptions {
  /** Sent with every request. */
  headers?: Record<string, string>;
  /** A bearer token, a function that gives the current one, or a provider from `mcpwright/auth`. */
  auth?: string | (() => string | Promise<string>) | ClientAuth;
  /** Replaces the built-in HTTP client. */
  fetch?: typeof fetch;
}

const MOST_REDIRECTS = 5;
const MOST_CHALLENGES = 6;
const ERROR_BYTES = 1024 * 1024;

const refusals = new WeakMap<object, Json>();

/** The JSON-RPC body, as it was sent, of the HTTP error response that lies behind an error. */
export const refusalIn = (error: unknown): Json | undefined =>
  error instanceof Error ? (refusals.get(error) ?? refusalIn(error.cause)) : undefined;

const NO_SESSION = [
  /(no valid|no active|no such|invalid|unknown|expired|missing|no transport found)[\w -]{0,20}session/i,
  /session[\w '"-]{0,60}(not.found|not.valid|not.exist|invalid|unknown|expired)/i,
  /server not initialized/i,
];

/** The codes with which servers' transports refuse a request, before any handler has seen it. */
const TRANSPORT_CODES: number[] = [-32000, -32001, ErrorCode.InvalidRequest];

/** Whether a 400 says that the MCP session is unknown. A handler's error may speak of a session of its own. */
function saysNoSession(error: Error): boolean {
  const fromHandler =
    error instanceof ProtocolError && refusalIn(error)?.id != null && !TRANSPORT_CODES.includes(error.code);
  return !fromHandler && NO_SESSION.some((wording) => wording.test(error.message));
}

export const SSE_TYPE = "text/event-stream";

export const mediaType = (response: HttpResponse): string =>
  response.header("content-type")?.split(";", 1)[0]?.trim().toLowerCase() ?? "";

function toAuth(auth: HttpClientOptions["auth"]): ClientAuth | undefined {
  if (auth === undefined || typeof auth === "object") return auth;
  return {
    async headers() {
      const token = (typeof auth === "string" ? auth : await auth()).trim();
      // Checked here, because `fetch` would quote a bad header value in its error.
      if (!/^[!-~]+$/.test(token))
        throw new TypeError("The bearer token is empty, or has a space or a control character");
      return { authorization: `Bearer ${token}` };
    },
  };
}

/** HTTP requests to one server, with its headers, credentials and redirects. */
export class Requester {
  private readonly headers: Record<string, string>;
  private readonly auth: ClientAuth | undefined;
  private readonly cancellers = new Set<Canceller>();
  private readonly closing = new AbortController();
  readonly signal = this.closing.signal;
  private client: HttpClient | undefined;

  constructor(
    readonly url: URL,
    private readonly options: HttpClientOptions,
    private readonly receiver: ClientReceiver,
  ) {
    if (url.username || url.password) throw new TypeError("Pass credentials as `auth` or `headers`, not in the URL");
    if (options.auth && url.protocol !== "https:" && !isLoopback(url)) {
      throw new TypeError(`A token may not travel unencrypted to ${url.host}: use https or wss`);
    }
    this.headers = Object.fromEntries(
      Object.entries(options.headers ?? {}).map(([name, v]) => [name.toLowerCase(), v]),
    );
    for (const [name, value] of Object.entries(this.headers)) {
      // `fetch` would quote the value, which may be a secret.
      if (typeof value !== "string" || /[^\t -~\x80-\xff]/.test(value)) {
        throw new TypeError(`The header ${quote(name)} must be a string without control characters`);
      }
    }
    this.auth = toAuth(options.auth);
    receiver.signal.addEventListener("abort", () => this.close());
  }

  /** Proofs of possession differ per request, so the `Authorization` header alone says who is calling. */
  readonly credential = async (): Promise<string | undefined> => {
    // The program's own `fetch` may add any identity.
    if (this.options.fetch) return undefined;
    return (await this.auth?.headers({ server: this.url, url: this.url, method: "POST" }))?.authorization ?? "";
  };

  /** Makes an attempt with credentials, and again for as long as the provider can answer a refusal. */
  async authorized<T extends object>(
    url: URL,
    method: string,
    attempt: (headers: Record<string, string>) => Promise<T | HttpResponse>,
  ): Promise<T | HttpResponse> {
    const { auth, options, signal } = this;
    if (!auth) return attempt(this.headers);
    const target = { server: this.url, url, method, fetch: options.fetch };
    for (let tries = 0; ; tries++) {
      const sent = await auth.headers(target);
      const response = await attempt({ ...this.headers, ...sent });
      if (!("status" in response) || (response.status !== 401 && response.status !== 403)) return response;
      // Nobody should be asked to sign in just to end a session.
      if (!auth.challenged || tries === MOST_CHALLENGES || method === "DELETE") return response;
      const { status, header } = response as HttpResponse & { status: 401 | 403 };
      const refusal = await this.failure(response, url);
      const challenge = { ...target, status, header, sent, attempt: tries, signal };
      if (!(await this.receiver.hold(auth.challenged(challenge)))) throw refusal;
    }
  }

  /** Sends a request and has `use` read the response. `canceller`, and closing, break both off. */
  async exchange<T>(
    request: { method: string; url?: URL; headers: Record<string, string>; body?: string },
    use: (response: HttpResponse) => Promise<T>,
    canceller = new Canceller(),
  ): Promise<T> {
    const { method, headers, body } = request;
    let url = request.url ?? this.url;
    this.client ??= withCookies(this.options.fetch ? fetchClient(this.options.fetch) : await httpClient(this.url));
    const { client } = this;
    const attempt = (own: Record<string, string>) => {
      if (canceller.cancelled || this.signal.aborted) throw new ConnectionError("The request was broken off");
      return client.send({ url, method, headers: Object.assign({}, own, headers), body }, canceller).catch(this.lost);
    };
    this.cancellers.add(canceller);
    try {
      for (let redirects = 0; ; redirects++) {
        const response = await this.authorized(url, method, attempt);
        const location = response.status >= 301 && response.status <= 308 && response.header("location");
        if (!location) return await use(response);
        this.discard(response);
        const next = new URL(location, url);
        const keepsBody = method === "GET" || response.status >= 307;
        if (next.origin !== url.origin || !keepsBody || redirects === MOST_REDIRECTS) {
          throw new HttpError(
            shown(url),
            response.status,
            `a redirect to ${shown(next)} is not followed. Connect to it, if you trust it`,
          );
        }
        url = next;
      }
    } finally {
      this.cancellers.delete(canceller);
      canceller.onCancel(undefined);
    }
  }

  readonly lost = (error: unknown): never => {
    if (error instanceof ConnectionError) throw error;
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const reason = messageOf(cause) || (cause as { code?: string }).code;
    throw new UnreachableError(`The connection to ${shown(this.url)} failed: ${reason}`, { cause: error });
  };

  discard(response: HttpResponse): void {
    this.text(response, ERROR_BYTES).catch(noop);
  }

  /** Waits briefly for the end of a body that means nothing. One that does not end would hold its socket for ever. */
  async skip(response: HttpResponse, canceller: Canceller): Promise<void> {
    if ((await within(1000, this.text(response, ERROR_BYTES).catch(String))) === undefined) canceller.cancel();
  }

  async text(response: HttpResponse, limit = this.receiver.messageBytes): Promise<string> {
    const chunks: Uint8Array[] = [];
    let length = 0;
    await response
      .read((chunk) => {
        length += chunk.length;
        if (length > limit) throw new TooLargeError(tooLarge(limit));
        gather(chunks, chunk);
      })
      .catch(this.lost);
    return decode(concat(chunks));
  }

  /** Reads an event stream, and gives its messages to the receiver. */
  async events(response: HttpResponse, events: Events): Promise<void> {
    const reader = eventReader(this.receiver, events);
    await response.read(reader.write).catch((error) => {
      if (!(error instanceof ConnectionError || this.signal.aborted)) reader.end();
      this.lost(error);
    });
    reader.end();
  }

  async failure(response: HttpResponse, url = this.url): Promise<Error> {
    return this.errorFrom(response, await this.text(response, ERROR_BYTES).catch(() => ""), url);
  }

  /** Takes a POST's error response. Within a session, 404 says that the session has ended, and so may 400. */
  async refused(response: HttpResponse, expire: (() => void) | undefined, url = this.url): Promise<never> {
    const cause = await this.failure(response, url);
    const { status } = response;
    if (!expire || !(status === 404 || (status === 400 && saysNoSession(cause)))) throw cause;
    expire();
    throw Object.assign(new SessionEndedError(shown(url), status, "the session has ended"), { cause });
  }

  /** The JSON-RPC error in a response that is no answer, with the `HttpError` as its cause, or else that alone. */
  errorFrom(response: HttpResponse, text: string, url = this.url): Error {
    let body: unknown;
    try {
      body = JSON.parse(text);
    } catch {}
    const message = isObject(body) && isObject(body.error) && "code" in body.error ? body : undefined;
    const said = /html/.test(mediaType(response)) ? "an HTML page" : (message && errorOf(message)?.message) || text;
    const cause = new HttpError(shown(url), response.status, printable(said.trim().slice(0, 300)));
    if (response.status >= 400 && isObject(body) && "jsonrpc" in body) refusals.set(cause, body);
    const aboutCaller = response.status === 401 || response.status === 403 || response.status === 429;
    return (message && !aboutCaller && errorOf(message, { cause })) || cause;
  }

  close(): void {
    this.closing.abort(new ConnectionError("The connection was closed"));
    for (const canceller of this.cancellers) canceller.cancel();
    this.client?.close();
  }
}
