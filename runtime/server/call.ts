import { notificationNames } from "../../generated/descriptors/server.js";
import type { LoggingLevel } from "../../generated/newest/types.js";
import { FACTS, NEWEST } from "../../generated/revisions.js";
import { internalError, type ProtocolError } from "../protocol/errors.js";
import {
  encodeError,
  encodeNotification,
  encodeResult,
  metaOf,
  type Request,
  type RequestId,
} from "../protocol/jsonrpc.js";
import { reaches } from "../protocol/names.js";
import type { PendingRequests } from "../protocol/pending-requests.js";
import type { Claim } from "../store/budget.js";
import { convert } from "../translate/convert.js";
import type { ChurnSet } from "../util/churn.js";
import { type Json, merge } from "../util/json.js";
import { weighText } from "../util/weight.js";
import type { Core } from "./core.js";
import { type Exchange, isSession, ownerOf, type Peer, type SessionKeeper } from "./host.js";

/** What a run says while it works. */
export type Report =
  | { progress: number; total?: number | undefined; message?: string | undefined }
  | { level: LoggingLevel; data: unknown; logger?: string | undefined };

/** How a request ends: with the JSON of a result in the client's revision, or with an error. */
export type Outcome = { json: string } | { error: ProtocolError };

/** Takes a run's reports and its outcome to a client. */
export interface Recipient {
  report(report: Report): void;
  end(outcome: Outcome): void;
}

/** What a call needs of the connection that it came by. */
export interface Conversation {
  readonly sessions: SessionKeeper | undefined;
  readonly closing: boolean;
  /** The requests that have been sent to a legacy client. */
  readonly questions: PendingRequests<{ id: string; call: Call }>;
  /** Calls that were answered `input_required`, and can be cancelled until their retry comes. */
  readonly waiting: ChurnSet<Call>;
  /** Starts the work in its turn. `bytes` is what the call holds: by default, that of one without a message. */
  enter(call: Call, work: () => void, bytes?: number): void;
  ended(call: Call): void;
}

/** One request of a client. It is answered at most once. */
export class Call implements Recipient {
  readonly id: RequestId;
  readonly method: string;
  started = false;
  ended = false;
  cancelled = false;
  /** True while a handler runs for this request. */
  serving = false;
  /** Runs when that handler has returned. */
  onServed: (() => void) | undefined;
  /** Whose share of the memory budget the call uses, and how much of it until its handler has returned. */
  readonly owner: unknown;
  readonly claim: Claim;
  /** Stops the work behind the request. */
  onCancel: ((reason: string) => void) | undefined;
  /** Set by a request that lasts until someone ends it, and called at shutdown. */
  wrapUp: (() => void) | undefined;
  /** Runs after the response has been sent, or when none will be. */
  onEnd: ((answered: boolean) => void) | undefined;
  private readonly progressToken: unknown;
  private progress = Number.NEGATIVE_INFINITY;

  /** `text` is the request as it came, which no handler can change. */
  constructor(
    readonly core: Core,
    readonly conversation: Conversation,
    readonly peer: Peer,
    readonly exchange: Exchange,
    readonly request: Request,
    readonly text: string,
  ) {
    this.id = request.id;
    this.method = request.method;
    this.owner = ownerOf(exchange);
    this.claim = core.budget.claim(this.owner);
    this.progressToken = metaOf(request.params)?.progressToken;
  }

  /** The notification for a report, in the client's revision, if the client wants it. */
  encodeReport(report: Report, _meta?: Json): string | undefined {
    if ("level" in report) {
      // A session's level can change while the call runs.
      const client = isSession(this.peer) ? this.conversation.sessions?.session : this.peer;
      if (!reaches(report.level, client?.logLevel)) return undefined;
      return this.encode("notifications/message", merge(report, { _meta }));
    }
    const { progressToken } = this;
    // No schema has checked the token of a custom method.
    if (typeof progressToken !== "string" && !Number.isInteger(progressToken)) return undefined;
    if (report.progress <= this.progress) return undefined;
    this.progress = report.progress;
    return this.encode("notifications/progress", { progressToken, ...report, _meta });
  }

  private encode(method: keyof typeof notificationNames, params: Json): string {
    const message = convert(notificationNames[method], { method, params }, NEWEST, this.peer.revision);
    return encodeNotification(method, message.params);
  }

  report(report: Report): void {
    const text = this.ended ? undefined : this.encodeReport(report);
    if (text === undefined) return;
    // A handler cannot be held back, so for a reader that is far behind, some of its progress and logs are left out.
    if (!this.exchange.backlog?.() || this.core.budget.fits(this.owner, weighText(text)))
      this.exchange.send(text, this.id);
  }

  /** Without an outcome, no response is sent. */
  end(outcome?: Outcome): void {
    if (this.ended) return;
    this.ended = true;
    try {
      this.respond(outcome);
      this.onEnd?.(outcome !== undefined);
    } catch (error) {
      this.core.report(error);
    }
    if (!this.serving) this.claim.release();
    this.conversation.ended(this);
  }

  private respond(outcome: Outcome | undefined): void {
    const { budget, pacer } = this.core;
    const text = outcome && "json" in outcome ? encodeResult(this.id, outcome.json) : undefined;
    if (text) pacer.count(text.length);
    if (!outcome || (text !== undefined && budget.fitsResult(this.owner, weighText(text)))) {
      this.exchange.end(text);
      return;
    }
    const error = "error" in outcome ? outcome.error : budget.refusal("the result of this call, which has run");
    // Not an UnavailableError, whose status 503 would invite sending the call again.
    this.exchange.end(encodeError(this.id, error), "error" in outcome ? error : internalError(error.message));
  }

  /** The handler has returned. */
  served(): void {
    this.serving = false;
    if (this.ended) this.claim.release();
    this.onServed?.();
  }

  /** Whether the params of a cancellation, which are in this request's revision, name it. */
  isCancelledBy(params: Json | undefined): boolean {
    const { revision } = this.peer;
    const isModern = FACTS[revision].era === "modern";
    return (
      (isModern ? convert("CancelledNotificationParams", params, revision, NEWEST) : params)?.requestId === this.id
    );
  }

  /** Stops the work, and answers with the error if there is one. */
  cancel(reason: string, error?: ProtocolError): void {
    this.cancelled = true;
    this.onCancel?.(reason);
    this.end(error && { error });
  }
}
