import { fromServer } from "../../generated/2025-11-25/inbound.js";
import { methods } from "../../generated/2025-11-25/methods.js";
import type { InputRequest, InputResponse } from "../../generated/2026-07-28/types.js";
import type { Check } from "../../generated/check-support.js";
import { abortable, noop } from "../protocol/async.js";
import { internalError, invalidParams, methodNotFound, ProtocolError } from "../protocol/errors.js";
import { encodeError, encodeResult, type Json, type Request, stringify } from "../protocol/jsonrpc.js";
import { overLimit } from "../protocol/limits.js";
import { accept } from "../protocol/tolerance.js";
import { convert } from "../protocol/translation/index.js";
import { CURRENT, LAST_LEGACY, type Revision } from "../protocol/versions.js";
import { answer } from "./answers.js";
import { InvalidResponseError } from "./errors.js";
import type { Rpc } from "./rpc.js";
import type { Settings } from "./settings.js";

const ASKS: readonly string[] = ["elicitation/create", "sampling/createMessage", "roots/list"];

/** A legacy request for input, as the current revision writes it. */
export function toInputRequest(request: Request): InputRequest {
  const { method } = request as unknown as InputRequest;
  const type = methods[method].message;
  const refuse = (fault: string) => invalidParams(`Invalid ${method} request: ${fault}`);
  return convert(
    type,
    accept(request, fromServer[method] as Check, type, LAST_LEGACY, refuse),
    LAST_LEGACY,
    CURRENT,
  ) as InputRequest;
}

/** A call whose caller answers by hand. To the caller, the server's requests look like modern rounds. */
class ByHand {
  readonly state = crypto.randomUUID();
  private readonly asks = new Map<string, { request: InputRequest; resolve(response: InputResponse): void }>();
  private wake = noop;

  constructor(private readonly outcome: Promise<Json>) {}

  ask(key: string, request: InputRequest, signal: AbortSignal): Promise<InputResponse> {
    const answered = new Promise<InputResponse>((resolve) => this.asks.set(key, { request, resolve }));
    // Requests that the server sent together make one round.
    setTimeout(() => this.wake(), 5);
    return abortable(answered, signal).finally(() => this.asks.delete(key));
  }

  async next(responses: Record<string, InputResponse> = {}): Promise<Json> {
    for (const [key, response] of Object.entries(responses)) {
      this.asks.get(key)?.resolve(response);
      this.asks.delete(key);
    }
    while (this.asks.size === 0) {
      const asked = new Promise<undefined>((resolve) => {
        this.wake = () => resolve(undefined);
      });
      const result = await Promise.race([this.outcome, asked]);
      if (result) return result;
    }
    const inputRequests = Object.fromEntries(Array.from(this.asks, ([key, { request }]) => [key, request]));
    return { resultType: "input_required", inputRequests, requestState: this.state };
  }
}

/** Answers the requests of a legacy server. */
export class ServerRequests {
  private readonly running = new Map<unknown, AbortController>();
  private readonly byHand = new Map<unknown, ByHand>();
  private asked = 0;

  constructor(
    private readonly rpc: Rpc,
    private readonly settings: Settings,
    private readonly server: { revision: Revision },
  ) {
    rpc.ended.then(() => {
      for (const controller of this.running.values()) controller.abort(rpc.reason);
    });
  }

  /** Runs a call by hand, or goes on with the one that `requestState` names. */
  step({ requestState, inputResponses }: Json, start: () => Promise<Json>): Promise<Json> {
    if (requestState !== undefined) {
      const call = this.byHand.get(requestState);
      if (!call) throw new InvalidResponseError("The call that this requestState belongs to has ended");
      return call.next(inputResponses as Record<string, InputResponse>);
    }
    const outcome = start();
    const call = new ByHand(outcome);
    this.byHand.set(call.state, call);
    outcome.catch(noop).then(() => this.byHand.delete(call.state));
    return call.next();
  }

  private async result(request: Request, signal: AbortSignal): Promise<unknown> {
    const { inFlight } = this.settings.limits;
    if (this.running.size > inFlight)
      throw internalError(overLimit("Too many requests are under way", "inFlight", inFlight));
    if (request.method === "ping") return {};
    if (!ASKS.includes(request.method)) throw methodNotFound(request.method);
    const asked = toInputRequest(request);
    // The wire does not say which call a request belongs to, and the answer gets to the right place regardless.
    const [manual] = this.byHand.values();
    const answering = manual ? manual.ask(`${++this.asked}`, asked, signal) : answer(this.settings, asked, signal);
    const response = await this.rpc.hold(abortable(answering, signal));
    return convert(methods[asked.method].result, response, CURRENT, this.server.revision);
  }

  async serve(request: Request): Promise<void> {
    const { id } = request;
    const controller = new AbortController();
    let text: string;
    this.running.set(id, controller);
    try {
      text = encodeResult(id, stringify(await this.result(request, controller.signal)));
    } catch (error) {
      if (controller.signal.aborted) return;
      if (!(error instanceof ProtocolError)) this.settings.report(error);
      text = encodeError(id, error instanceof ProtocolError ? error : internalError("The client failed to answer"));
    } finally {
      this.running.delete(id);
    }
    await this.rpc.post(text, this.server).catch((error) => this.rpc.reason || this.settings.report(error));
  }

  cancel(id: unknown): void {
    this.running.get(id)?.abort(new DOMException("The server withdrew its request", "AbortError"));
  }
}
