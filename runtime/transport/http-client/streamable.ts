import { FACTS } from "../../../generated/revisions.js";
import { isTransient, TooLargeError } from "../../client/errors.js";
import type { Channel, ClientReceiver, Outgoing } from "../../protocol/channel.js";
import { ConnectionError, HttpError } from "../../protocol/errors.js";
import type { Revision } from "../../protocol/versions.js";
import { abortable, after, background, backoff, noop, sleep, within } from "../../util/async.js";
import { messageOf } from "../../util/text.js";
import { Canceller, type HttpResponse } from "./network.js";
import { mediaType, type Requester, SSE_TYPE } from "./requester.js";

const RESUME_ATTEMPTS = 4;

/** Where a reader is in one logical stream, which may span several connections. */
interface StreamPosition {
  /** The request whose stream it is. */
  readonly requestId?: Outgoing["id"];
  lastId?: string;
  retryMs?: number;
}

const isLegacy = (revision: Revision | undefined) => !revision || FACTS[revision].era === "legacy";

/** Trying again would bring the same refusal. */
const isPermanent = (error: unknown) => !isTransient(error) || error instanceof TooLargeError;

/** Streamable HTTP in both eras. */
export class StreamableChannel implements Channel {
  readonly perRequest = true;
  readonly credential: () => Promise<string | undefined>;
  private sessionId: string | undefined;
  private revision: Revision | undefined;
  /** Set once the GET stream has been asked for, and aborted when there will be none any more. */
  private listening: AbortSignal | undefined;

  constructor(
    private readonly http: Requester,
    private readonly receiver: ClientReceiver,
  ) {
    this.credential = http.credential;
  }

  private headers(revision: Revision | undefined, headers: Record<string, string>): Record<string, string> {
    if (revision) headers["mcp-protocol-version"] = revision;
    if (revision && this.sessionId && isLegacy(revision)) {
      headers["mcp-session-id"] = this.sessionId;
      this.revision = revision;
    }
    return headers;
  }

  private read(response: HttpResponse, position: StreamPosition): Promise<void> {
    return this.http.events(response, {
      requestId: position.requestId,
      event: (_name, _data, id) => {
        if (id !== undefined) position.lastId = id;
      },
      retry(ms) {
        position.retryMs = ms;
      },
    });
  }

  async send(body: string, about: Outgoing): Promise<void> {
    const { http } = this;
    const { revision } = about;
    const accept = `application/json, ${SSE_TYPE}`;
    const headers = this.headers(revision, { "content-type": "application/json", accept, ...about.headers });
    const position: StreamPosition = { requestId: about.id };
    const canceller = new Canceller();
    let streaming = false;
    let deferred = false;
    const stopReading = (answered: boolean) => {
      if (!answered) canceller.cancel();
      // A stream should end with its response. One that does not is dropped, though the connection goes with it.
      else if (streaming) background(after(1000, () => canceller.cancel()));
    };
    about.onSettled = stopReading;

    const use = async (response: HttpResponse) => {
      if (response.status >= 300) return http.refused(response, headers["mcp-session-id"] ? this.expire : undefined);
      if (!revision) this.sessionId = response.header("mcp-session-id");
      if (about.settled === undefined) return http.skip(response, canceller);
      deferred = response.status === 202 && this.listening !== undefined;
      streaming = mediaType(response) === SSE_TYPE;
      if (streaming) return this.read(response, position);
      const text = await http.text(response);
      if (deferred && !text.includes('"jsonrpc"')) return;
      if (/^\s*[{[]/.test(text)) this.receiver.message(text);
      if (!about.settled) throw http.errorFrom(response, text);
    };
    const broken = await http.exchange({ method: "POST", headers, body }, use, canceller).catch((error) => {
      if (!streaming || error instanceof TooLargeError) throw error;
      return error;
    });
    if (about.settled !== false) return;
    await (deferred && !position.lastId ? this.awaitOnStream(about) : this.resume(about, position, canceller, broken));
  }

  /** Some legacy servers take a request with 202, and answer it on the GET stream. */
  private awaitOnStream(about: Outgoing): Promise<unknown> {
    const settled = new Promise((resolve) => {
      about.onSettled = resolve;
    });
    return abortable(settled, this.listening);
  }

  /** The stream ended without the response. The request may have run, so only the stream is asked for again. */
  private async resume(
    about: Outgoing,
    position: StreamPosition,
    canceller: Canceller,
    broken: unknown,
  ): Promise<void> {
    let cause = broken;
    for (let failures = 0, quiet = 0; position.lastId && isLegacy(about.revision) && failures < RESUME_ATTEMPTS; ) {
      const { lastId, retryMs = 0 } = position;
      await sleep(
        failures + quiet > 0 ? Math.max(retryMs, backoff(Math.min(failures + quiet, 3))) : retryMs,
        this.http.signal,
      );
      if (about.settled) return;
      try {
        await this.get(about.revision, position, noop, canceller);
        quiet = position.lastId === lastId ? quiet + 1 : 0;
      } catch (error) {
        cause = error;
        if (isPermanent(error)) break;
        failures = position.lastId === lastId ? failures + 1 : 0;
      }
      if (about.settled) return;
    }
    const detail = cause ? `: ${messageOf(cause)}` : "";
    throw new ConnectionError(`The stream ended before the response, and the request may have run${detail}`, { cause });
  }

  private get(
    revision: Revision | undefined,
    position: StreamPosition,
    opened: () => void,
    canceller?: Canceller,
  ): Promise<void> {
    const headers = this.headers(revision, {
      accept: SSE_TYPE,
      ...(position.lastId && { "last-event-id": position.lastId }),
    });
    const use = async (response: HttpResponse) => {
      if (response.status !== 200 || mediaType(response) !== SSE_TYPE) {
        const error = await this.http.failure(response);
        throw error instanceof HttpError ? error : error.cause;
      }
      opened();
      await this.read(response, position);
    };
    return this.http.exchange({ method: "GET", headers }, use, canceller);
  }

  listen(revision: Revision): Promise<boolean> {
    const ending = new AbortController();
    this.listening = ending.signal;
    return new Promise((resolve) =>
      this.keepStreamOpen(revision, resolve)
        .catch(noop)
        .finally(() => {
          resolve(false);
          ending.abort(
            new ConnectionError("The server took the request with HTTP 202, and has no stream to answer on"),
          );
        }),
    );
  }

  private async keepStreamOpen(revision: Revision, offered: (yes: true) => void): Promise<void> {
    const position: StreamPosition = {};
    let everOpened = false;
    for (let failures = 0; ; failures++) {
      const startedAt = Date.now();
      const opened = () => {
        // Without an event id the server cannot replay what was missed.
        if ((everOpened || failures > 0) && !position.lastId) this.receiver.gap();
        everOpened = true;
        offered(true);
      };
      try {
        await this.get(revision, position, opened);
      } catch (error) {
        if (this.http.signal.aborted) return;
        const status = error instanceof HttpError ? error.status : 0;
        // At first, 404 is a server that has no route for GET. 409 is one that has not noticed the old stream's end.
        if (isPermanent(error) && status !== 409 && !everOpened) return;
        if (status === 400 && position.lastId) position.lastId = undefined;
        else if (status === 404 || status === 400) return this.expire();
        else if (isPermanent(error)) this.receiver.report(error as Error);
        if (error instanceof TooLargeError) position.lastId = undefined;
      }
      if (Date.now() - startedAt > 1000) failures = 0;
      await sleep(
        failures > 0 ? Math.max(backoff(failures), position.retryMs ?? 0) : (position.retryMs ?? backoff(0)),
        this.http.signal,
      );
    }
  }

  private readonly expire = (): void => {
    this.revision = undefined;
    this.receiver.expired();
  };

  async close(): Promise<void> {
    const { http, revision } = this;
    if (revision) {
      const request = { method: "DELETE", headers: this.headers(revision, {}) };
      await within(
        2000,
        http.exchange(request, (response) => http.text(response)),
      ).catch(noop);
    }
    http.close();
  }
}
