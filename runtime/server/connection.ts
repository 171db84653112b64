import { FACTS } from "../../generated/revisions.js";
import { isModern } from "../protocol/eras.js";
import { internalError, invalidRequest, ProtocolError, shuttingDown, UnavailableError } from "../protocol/errors.js";
import { type Incoming, type Message, readIncoming } from "../protocol/incoming.js";
import { encodeError, type Notification, type Request, type RequestId } from "../protocol/jsonrpc.js";
import { PendingRequests } from "../protocol/pending-requests.js";
import { nextTurn, within } from "../util/async.js";
import { ChurnSet } from "../util/churn.js";
import { stringify, weighIntegers } from "../util/exact-integers.js";
import { outline } from "../util/weight.js";
import { Admission, continuesWork } from "./admission.js";
import { collectResponses } from "./batch.js";
import { Call, type Conversation } from "./call.js";
import type { Core } from "./core.js";
import { type Connection, type Exchange, ownerOf, type SessionKeeper } from "./host.js";
import { checkNames } from "./names.js";
import { type ServedEra, serve } from "./pipeline.js";
import { SessionHooks } from "./session-hooks.js";

export interface Eras {
  legacy: ServedEra;
  modern: ServedEra;
}

/** What a call holds beside its message: its run and context, and over HTTP a request, a response and a socket. */
const callBytes = ({ perRequest }: Exchange) => (perRequest ? 8192 : 3072);

export function readMessage({ limits, budget, options }: Core, text: string, exchange?: Exchange): Incoming {
  const refuseWeight = (bytes: number) =>
    !exchange || budget.fitsRequest(ownerOf(exchange), bytes, true) ? undefined : budget.refusal("this message");
  return readIncoming(text, limits, refuseWeight, options.exactIntegers);
}

/** One client's conversation: it passes each message to its place, and sees that each request is answered once. */
export class ServedConnection implements Connection, Conversation {
  closing = false;
  /** Called when the last unanswered request has ended. */
  private onIdle: (() => void) | undefined;
  /** The requests that are unanswered. */
  private readonly calls = new ChurnSet<Call>();
  private readonly admission: Admission;
  private readonly hooks: SessionHooks;
  private asked: Conversation["questions"] | undefined;
  private awaitingRetry: ChurnSet<Call> | undefined;

  constructor(
    private readonly core: Core,
    private readonly eras: Eras,
    readonly sessions: SessionKeeper | undefined,
  ) {
    this.admission = new Admission(core);
    this.hooks = new SessionHooks(core, this);
  }

  get busy(): boolean {
    return this.calls.size > 0;
  }

  get questions(): Conversation["questions"] {
    this.asked ??= new PendingRequests();
    return this.asked;
  }

  get waiting(): ChurnSet<Call> {
    this.awaitingRetry ??= new ChurnSet();
    return this.awaitingRetry;
  }

  receive(incoming: Incoming, text: string, exchange?: Exchange): void {
    this.core.guard(() => this.dispatch(incoming, text, exchange));
  }

  private dispatch(incoming: Incoming, text: string, exchange: Exchange | undefined): void {
    if (incoming.kind === "response") this.asked?.answer(incoming.message);
    if (incoming.kind === "notification") this.hear(incoming.message, exchange);
    if (incoming.kind === "invalid") this.asked?.fail(incoming.answers, incoming.error);
    if (!exchange) return;
    if (incoming.kind === "request") {
      const { message, weight = this.weighBatched(message, text) } = incoming;
      this.request(message, text, weight, exchange);
    } else if (incoming.kind === "batch") this.batch(incoming.messages, exchange);
    else if (incoming.kind === "invalid") this.refuse(incoming.id, incoming.error, exchange);
    else exchange.end();
  }

  private refuse(id: RequestId | undefined, error: ProtocolError, exchange: Exchange): void {
    // Refusals are so quick that a flood of them would be read for long, while others wait.
    if (error instanceof UnavailableError) exchange.pause?.(nextTurn());
    const revision = this.sessions?.session?.revision;
    const unknownId = revision && !FACTS[revision].errorIdOptional ? null : undefined;
    exchange.end(encodeError(id ?? unknownId, error), error, true);
  }

  private hear({ method, params }: Notification, exchange: Exchange | undefined): void {
    const session = this.sessions?.session;
    if (method === "notifications/initialized") {
      this.sessions?.initialized?.();
      if (session && exchange) this.hooks.started(session, exchange);
    }
    if (method === "notifications/roots/list_changed" && session && exchange)
      this.hooks.rootsChanged(session, exchange);
    if (method !== "notifications/cancelled") return;
    const named = (calls: Iterable<Call>) => [...calls].filter((call) => call.isCancelledBy(params));
    const open = named(this.calls);
    for (const call of open.length > 0 ? open : named(this.waiting)) {
      if (call.method !== "initialize") call.cancel("The client cancelled");
    }
  }

  private request(request: Request, text: string, weight: number, exchange: Exchange): void {
    const { core, sessions } = this;
    const era = !sessions || isModern(request) ? this.eras.modern : this.eras.legacy;
    const bytes = weight + callBytes(exchange);
    let call: Call;
    try {
      const finishing = continuesWork(request);
      if (this.closing || (core.closing && !finishing)) throw shuttingDown();
      checkNames(request, text, core.limits);
      if (!core.budget.fitsRequest(ownerOf(exchange), bytes, finishing)) throw core.budget.refusal("this request");
      call = new Call(core, this, era.identify(request, exchange, sessions), exchange, request, text);
    } catch (error) {
      if (!(error instanceof ProtocolError)) core.report(error);
      this.refuse(request.id, error instanceof ProtocolError ? error : internalError("Internal error"), exchange);
      return;
    }
    // A modern client cannot be asked outside a request, and one that only probes may yet shake hands.
    if (era === this.eras.legacy && request.method !== "initialize" && sessions?.session) {
      this.hooks.started(call.peer, exchange);
    } else if (era === this.eras.modern && request.method !== "server/discover") {
      this.hooks.started({ revision: call.peer.revision, info: call.peer.info, capabilities: {} }, exchange);
    }
    this.enter(call, () => serve(era, call), bytes);
  }

  enter(call: Call, work: () => void, bytes = callBytes(call.exchange)): void {
    call.claim.add(bytes);
    this.calls.add(call);
    this.admission.enter(call, work);
  }

  ended(call: Call): void {
    this.admission.leave(call);
    if (this.calls.delete(call) && !this.busy) this.onIdle?.();
  }

  /** Serves the messages side by side, and sends their responses as one array. */
  private batch(messages: Message[], exchange: Exchange): void {
    const problem = this.batchProblem(messages.length);
    if (problem) {
      this.refuse(undefined, invalidRequest(problem), exchange);
      return;
    }
    const collector = collectResponses(exchange, messages.length, this.core.budget);
    for (const each of messages) {
      const message = each.kind === "request" ? each.message : undefined;
      if (message && (message.method === "initialize" || isModern(message))) {
        this.refuse(message.id, invalidRequest("This cannot be part of a batch"), collector);
      } else {
        this.receive(each, message ? stringify(message) : "", collector);
      }
    }
  }

  /** A request that comes alone is weighed as it is read. */
  private weighBatched(request: Request, text: string): number {
    return outline(text).weight + (this.core.options.exactIntegers ? weighIntegers(request) : 0);
  }

  private batchProblem(length: number): string | undefined {
    const revision = this.sessions?.session?.revision;
    if (!revision || !FACTS[revision].batches) {
      return `${revision ?? "This connection"} has no batches: send one message at a time`;
    }
    return length === 0 ? "A batch cannot be empty" : undefined;
  }

  close(error?: ProtocolError): void {
    this.closing = true;
    // Ending an HTTP stream closes its connection, while the run behind that response may go on.
    for (const call of this.calls) if (!call.ended) call.cancel(error?.message ?? "The client has gone", error);
  }

  /** Refuses new requests, ends subscriptions, and gives running calls some time. */
  async drain(graceMs: number): Promise<void> {
    this.closing = true;
    for (const call of this.calls) call.wrapUp?.();
    const { onIdle } = this;
    const idle = new Promise<void>((resolve) => {
      this.onIdle = () => resolve(onIdle?.());
    });
    if (this.busy) await within(graceMs, idle);
    this.close(shuttingDown());
  }
}
