import { legacyAsks, legacyRequests, modernAsks } from "../../../generated/descriptors/client.js";
import type { InputRequest } from "../../../generated/newest/types.js";
import { NEWEST, NEWEST_LEGACY, type Revision } from "../../../generated/revisions.js";
import { ConnectionError, internalError, invalidParams, methodNotFound, ProtocolError } from "../../protocol/errors.js";
import { encodeError, encodeResult, metaOf, type Request, type RequestId } from "../../protocol/jsonrpc.js";
import { overLimit } from "../../protocol/limits.js";
import { Meta } from "../../protocol/names.js";
import { convert } from "../../translate/convert.js";
import { parse } from "../../translate/lenient.js";
import { abortable, backoff, noop, onAbort, sleep } from "../../util/async.js";
import { stringify } from "../../util/exact-integers.js";
import type { Json } from "../../util/json.js";
import { weighText, weighValue } from "../../util/weight.js";
import { answer } from "../answers.js";
import { type Attribution, shared } from "../attribution.js";
import { InvalidResponseError, isTransient } from "../errors.js";
import type { Rpc } from "../rpc.js";
import type { Settings } from "../settings.js";
import { descriptorOf } from "../translator.js";
import type { CallOptions } from "../types.js";
import { HandlerErrors } from "./handler-errors.js";
import { SteppedCall } from "./stepped-call.js";

/** So many answers are on their way at once, since over HTTP each takes a socket. */
const DELIVERIES = 32;
/** What a request holds beside its message, and what an answer holds beside its text. */
const RUNNING_BYTES = 4096;
const ANSWER_BYTES = 128;

/** The option that answers each request. */
const HANDLERS: Record<string, "onElicit" | "onSample" | "roots"> = {
  "elicitation/create": "onElicit",
  "sampling/createMessage": "onSample",
  "roots/list": "roots",
};

type AskMethod = keyof typeof legacyAsks & keyof typeof modernAsks;

const isAsk = (method: string): method is AskMethod => method in legacyAsks && method in modernAsks;

const mayAsk = (method: string) => method === "tasks/result" || descriptorOf(legacyRequests, method).mayAsk;

/** A legacy request for input, checked and in the newest shapes. */
export function readAsk(method: AskMethod, message: object): InputRequest {
  const { request } = legacyAsks[method];
  const checked = parse<object>(request, message, (fault) => invalidParams(`Invalid ${method} request: ${fault}`));
  return convert(request.name, checked, NEWEST_LEGACY, NEWEST) as InputRequest;
}

/** Answers the requests of a legacy server. */
export class ServerRequests {
  readonly handlerErrors: HandlerErrors;
  private readonly running = new Map<unknown, AbortController>();
  private readonly steppedCalls = new Map<unknown, SteppedCall>();
  /** The answers that wait for a delivery, the oldest first. */
  private readonly answers = new Set<{ text: string }>();
  private deliveries = 0;
  private runningBytes = 0;
  private answerBytes = 0;

  constructor(
    private readonly rpc: Rpc,
    private readonly settings: Settings,
    private readonly revision: Revision,
    /** Absent during the handshake, when there are no calls. */
    private readonly attribution?: Attribution,
  ) {
    this.handlerErrors = new HandlerErrors(settings);
    onAbort(rpc.ended, () => {
      for (const controller of this.running.values()) controller.abort(rpc.ended.reason);
    });
  }

  /** Begins a stepped call, or goes on with the one that `requestState` names. */
  step({ requestState, inputResponses }: Json, begin: (signal: AbortSignal) => Promise<Json>, signal?: AbortSignal) {
    signal?.throwIfAborted();
    if (requestState !== undefined) {
      const call = this.steppedCalls.get(requestState);
      if (!call) throw new InvalidResponseError("The call that this requestState belongs to has ended");
      return call.next(inputResponses ?? {}, signal);
    }
    const call = new SteppedCall(begin);
    this.steppedCalls.set(call.state, call);
    call.outcome.catch(noop).then(() => this.steppedCalls.delete(call.state));
    return call.next({}, signal);
  }

  /** A request goes to a call's steps or own handler only if it cannot be another call's. Otherwise it is the client's. */
  private async ask(asked: InputRequest, calls: CallOptions[], signal: AbortSignal): Promise<unknown> {
    const name = HANDLERS[asked.method];
    const stepped = new Map<unknown, SteppedCall>(
      Array.from(this.steppedCalls.values(), (call) => [call.signal, call]),
    );
    const takers = calls.map((call) => stepped.get(call.signal) ?? (name && call[name]));
    const taker = shared(takers);
    if (taker instanceof SteppedCall) return taker.ask(asked, signal);
    if (name && !taker && takers.some(Boolean) && !this.settings.options[name]) {
      throw new Error(
        `The server does not say which of ${calls.length} open calls its ${asked.method} request is for. ` +
          `Make such calls one at a time or on separate clients, or give the client \`${name}\`.`,
      );
    }
    return answer(this.settings, asked, (taker && calls[0]) ?? {}, signal);
  }

  private async result(request: Request, relatedTo: RequestId | undefined, signal: AbortSignal): Promise<unknown> {
    const { inFlight, memoryBytes } = this.settings.limits;
    if (this.running.size > inFlight)
      throw internalError(overLimit("Too many requests are under way", "inFlight", inFlight));
    if (request.method === "ping") return {};
    if (this.runningBytes > memoryBytes)
      throw internalError(overLimit("There is no room for this request", "memoryBytes", memoryBytes));
    if (!isAsk(request.method)) throw methodNotFound(request.method);
    const asked = readAsk(request.method, request);
    // Servers often ask for roots outside any call, so an open call is no sign that they are for it.
    const isClients = asked.method === "roots/list" && relatedTo === undefined && this.settings.options.roots;
    const candidates = isClients ? undefined : this.attribution?.candidates(request.params, relatedTo, mayAsk);
    if (relatedTo !== undefined) this.settings.tell(candidates?.[0]?.onOwnQuestion, undefined);
    const answering = this.ask(asked, candidates ?? [], signal);
    const ofTask = metaOf(request.params)?.[Meta.relatedTask];
    const calls = this.rpc.pending
      .values()
      .filter(({ method }) => (ofTask ? method === "tasks/result" : descriptorOf(legacyRequests, method).mayAsk));
    try {
      const response = await this.rpc.hold(abortable(answering, signal));
      return convert(legacyAsks[request.method].result.name, response, NEWEST, this.revision);
    } catch (error) {
      throw signal.aborted ? error : this.handlerErrors.add(error, asked.method, calls);
    }
  }

  readonly serve = async (request: Request, relatedTo?: RequestId): Promise<void> => {
    const { id } = request;
    const controller = new AbortController();
    const weight = RUNNING_BYTES + weighValue(request);
    let text: string;
    this.runningBytes += weight;
    this.running.set(id, controller);
    try {
      text = encodeResult(id, stringify(await this.result(request, relatedTo, controller.signal)));
    } catch (error) {
      if (controller.signal.aborted) return;
      if (!(error instanceof ProtocolError)) this.settings.report(error);
      text = encodeError(id, error instanceof ProtocolError ? error : internalError("The client failed to answer"));
    } finally {
      this.running.delete(id);
      this.runningBytes -= weight;
    }
    this.enqueue(text);
  };

  private enqueue(text: string): void {
    const { memoryBytes } = this.settings.limits;
    if (this.answerBytes > memoryBytes) {
      const problem = overLimit("The server sends requests and does not take the answers", "memoryBytes", memoryBytes);
      this.rpc.close(new ConnectionError(problem));
      return;
    }
    this.answerBytes += ANSWER_BYTES + weighText(text);
    this.answers.add({ text });
    if (this.deliveries < DELIVERIES) this.deliverAll();
  }

  private async deliverAll(): Promise<void> {
    this.deliveries++;
    for (const next of this.answers) {
      this.answers.delete(next);
      await this.deliver(next.text).catch((error) => this.rpc.ended.aborted || this.settings.report(error));
      this.answerBytes -= ANSWER_BYTES + weighText(next.text);
    }
    this.deliveries--;
  }

  /** The server's call waits for this answer, and getting it twice does no harm. */
  private async deliver(text: string, failures = 0): Promise<void> {
    await this.rpc.post(text, this.revision).catch(async (error) => {
      if (failures === 3 || !isTransient(error)) throw error;
      await sleep(backoff(failures), this.rpc.ended);
      await this.deliver(text, failures + 1);
    });
  }

  cancel(id: unknown): void {
    this.running.get(id)?.abort(new DOMException("The server withdrew its request", "AbortError"));
  }
}
