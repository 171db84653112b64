import { inputRequired } from "../../generated/descriptors/server.js";
import type { ServedRequest } from "../../generated/descriptors/types.js";
import type * as mcp from "../../generated/newest/types.js";
import type { Task } from "../../generated/newest-tasks/types.js";
import { ErrorCode, internalError, ProtocolError } from "../protocol/errors.js";
import { capabilityName, missingCapabilities } from "../protocol/input.js";
import { overLimit } from "../protocol/limits.js";
import { parse } from "../translate/lenient.js";
import { handled, type MaybePromise, nextTurn, sleepInBackground, within } from "../util/async.js";
import type { Json } from "../util/json.js";
import { weighValue } from "../util/weight.js";
import type { Call, Report } from "./call.js";
import { CallContext, type Handover } from "./context.js";
import { History, type SavedHistory } from "./input/history.js";
import { Questions } from "./input/questions.js";
import { sentParams } from "./params.js";
import type { Context } from "./types.js";

/** How a run reaches its client: within a legacy request, from one modern request to its retry, or as a task. */
export interface Carrier {
  /** True if an `InputRequiredResult` can be the outcome. Otherwise the server gathers the answers itself. */
  readonly returnsQuestions?: boolean;
  report(report: Report): void;
  /** Puts one round of questions, and gives the answers by key. */
  ask(requests: mcp.InputRequests, run: Run): Promise<Json>;
  /** Takes a checked result in the newest shapes. Throws if it cannot be sent. */
  complete(result: Json, run: Run): MaybePromise<void>;
  fail(error: ProtocolError, run: Run): void;
  /** Answers the request with a task's handle. The run goes on with another carrier. */
  handOver?(task: Task): void;
  /** The run has been aborted, or has ended, with questions still open. */
  withdraw?(reason: string): void;
}

/** What a stateless retry brings of the runs before it. */
export interface Earlier extends Handover {
  history?: SavedHistory;
}

/** After this many asks of a run that is over, each further one fails slowly: a loop may be catching the errors. */
const QUICK_REFUSALS = 1000;
/** How long shutdown waits for the `finally` blocks of a run whose ask it has rejected. */
const UNWIND_MS = 1000;

/** Why a run is abandoned. It is made once, since its stack trace would cost a tenth of each round. */
let replayed: Error | undefined;

const callEnded = () => new DOMException("The call has ended", "AbortError");

/** One run of middleware and handler, from a request to its final result. It may outlive the request. */
export class Run {
  context: Context;
  /** The scopes that the entry needs, which a retry must have too. */
  scopes: readonly string[] | undefined;
  /** True once an ask has been rejected because the run is aborted. */
  private interrupted = false;
  /** True if another run is going to take this one's place. */
  private abandoned = false;
  /** True once the outcome is decided. What the handler gives later is dropped. */
  private decided = false;
  private abortedWith: Error | undefined;
  private controller: AbortController | undefined;
  private past: History | undefined;
  private questions: Questions | undefined;
  private refusals = 0;
  private returned = false;
  private whenReturned: Promise<void> | undefined;
  private onReturn: (() => void) | undefined;

  constructor(
    readonly call: Call,
    readonly descriptor: ServedRequest,
    params: Json,
    public carrier: Carrier,
    earlier: Earlier = {},
  ) {
    this.context = new CallContext(this, params, earlier);
    this.past = earlier.history && new History(earlier.history);
    call.onCancel = this.abort.bind(this);
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.abortedWith) this.controller.abort(this.abortedWith);
    return this.controller.signal;
  }

  get aborted(): boolean {
    return this.abortedWith !== undefined;
  }

  /** Whether anyone still waits for the run's outcome. */
  get wanted(): boolean {
    return !this.decided && !this.aborted;
  }

  get history(): History {
    this.past ??= new History();
    return this.past;
  }

  /** Whether the result may depend on someone's answers. */
  get personal(): boolean {
    return this.context.inputResponses !== undefined || (this.past?.rounds ?? 0) > 0;
  }

  report(report: Report): void {
    if (!this.decided) this.carrier.report(report);
  }

  /** Nobody may change `given` afterwards. */
  ask(key: string, given: mcp.InputRequest): Promise<unknown> {
    if (!this.wanted) return this.refuse();
    const refuse = (fault: string) => new TypeError(`${this.call.method} cannot ask for input: ${fault}`);
    if (!this.descriptor.mayAsk) throw refuse("only the handlers of tools, prompts and resources can");
    const checked = parse(inputRequired, { resultType: "input_required", inputRequests: { [key]: given } }, refuse);
    const request = checked.inputRequests?.[key] ?? given;
    this.requireCapability(request);
    this.questions ??= new Questions(this.history, (requests) => this.askRound(requests));
    return this.questions.ask(key, request);
  }

  once<T>(key: string, work: () => MaybePromise<T>): Promise<T> {
    const guarded = () => (this.abandoned ? this.refuse() : work());
    return handled(this.history.once(key, guarded, () => this.abandoned));
  }

  private async refuse(): Promise<never> {
    this.interrupted = this.aborted;
    if (++this.refusals > QUICK_REFUSALS) {
      this.finish();
      await sleepInBackground(1000);
    }
    await nextTurn();
    throw this.abortedWith ?? callEnded();
  }

  /** Code that has caught the rejection of an ask gives no result: nobody may send, commit or cache what came of that. */
  unlessInterrupted<T>(result: T): T {
    if (this.interrupted) throw this.abortedWith;
    return result;
  }

  private requireCapability(request: mcp.InputRequest): void {
    const { peer, conversation } = this.call;
    const requiredCapabilities = missingCapabilities(request, peer.capabilities);
    if (!requiredCapabilities) return;
    const cause = conversation.sessions?.forgetful
      ? "a server without sessions cannot use"
      : "the client does not offer";
    const message = `This call needs ${capabilityName(requiredCapabilities)}, which ${cause} under ${peer.revision}`;
    throw new ProtocolError(ErrorCode.MissingClientCapability, message, { requiredCapabilities });
  }

  /** Counts a round of questions, and throws unless the client can be asked them. */
  startRound(requests: mcp.InputRequests = {}): void {
    for (const request of Object.values(requests)) this.requireCapability(request);
    const { inputRounds } = this.call.core.limits;
    if (++this.history.rounds <= inputRounds) return;
    throw this.stop(internalError(overLimit("The call asked for input too often", "inputRounds", inputRounds)));
  }

  private async askRound(requests: mcp.InputRequests): Promise<Json> {
    this.startRound(requests);
    const answers = await this.carrier.ask(requests, this);
    if (!this.wanted) return answers;
    // The history keeps them for as long as the run lasts, and the handler may as well.
    const bytes = 2 * weighValue(answers);
    const { claim, core } = this.call;
    if (!core.budget.fitsRequest(claim.owner, bytes, true)) throw this.stop(core.budget.refusal("this answer"));
    claim.add(bytes);
    return answers;
  }

  /** Gives a function that frees the keys used since, so that a question which is repeated gets the answer that it had. */
  markKeys(): () => void {
    const uses = this.questions && new Map(this.questions.uses);
    return () => {
      if (this.questions && !this.questions.waiting) this.questions.uses = uses ?? new Map();
    };
  }

  /** Does with an `InputRequiredResult` what a modern client would: gathers the answers, for a run from the top. */
  async restart({ inputRequests = {}, requestState }: mcp.InputRequiredResult): Promise<void> {
    this.questions?.rejectAll(callEnded());
    this.questions = undefined;
    const inputResponses = (await this.askRound(inputRequests)) as mcp.InputResponses;
    if (this.abortedWith) throw this.abortedWith;
    this.context = new CallContext(this, sentParams(this.call, this.descriptor), { inputResponses, requestState });
  }

  /** Aborts the signal and rejects the open asks, so that the handler unwinds. */
  abort(reason: string): void {
    if (this.abortedWith) return;
    if (this.questions?.waiting) this.interrupt();
    this.abortWith(new DOMException(reason, "AbortError"));
  }

  private abortWith(error: Error): void {
    this.abortedWith ??= error;
    this.controller?.abort(error);
    this.closeQuestions(error);
  }

  /** Whether an error is just the run's own abort coming back, after its outcome was decided. */
  isEcho(error: unknown): boolean {
    return this.decided && this.aborted && error === this.abortedWith;
  }

  private interrupt(): void {
    this.interrupted = true;
    const { detachedRuns } = this.call.core;
    const unwinding = { drain: () => this.unwound(UNWIND_MS) };
    detachedRuns.add(unwinding);
    unwinding.drain().then(() => detachedRuns.delete(unwinding));
  }

  private closeQuestions(error: Error): void {
    this.questions?.rejectAll(error);
    this.carrier.withdraw?.(error.message);
  }

  /** Aborts the run in favour of a later one, and drops whatever it gives. The caller is to answer the client. */
  abandon(): void {
    this.abandoned = this.interrupted = this.decided = true;
    replayed ??= new DOMException("The handler runs again from the top once the client has answered", "AbortError");
    this.abortWith(replayed);
  }

  /** Aborts the run, and makes the error its outcome. */
  stop(error: ProtocolError): ProtocolError {
    this.abort(error.message);
    this.fail(error);
    return error;
  }

  /** Gives a promise if the result cannot be sent at once. Until it has been, the run can still fail. */
  complete(result: Json): MaybePromise<void> {
    if (this.decided) return;
    if (this.questions?.waiting) this.closeQuestions(callEnded());
    const decide = () => {
      this.decided = true;
    };
    const sending = this.carrier.complete(result, this);
    return sending ? sending.then(decide) : decide();
  }

  fail(error: ProtocolError): void {
    if (this.decided) return;
    this.decided = true;
    if (this.questions?.waiting) this.closeQuestions(callEnded());
    this.carrier.fail(error, this);
  }

  /** Middleware and handler have returned, or are no longer worth waiting for. */
  finish(): void {
    this.returned = true;
    this.onReturn?.();
  }

  /** Resolves once middleware and handler have returned, or after `ms`. */
  async unwound(ms: number): Promise<void> {
    if (this.returned) return;
    this.whenReturned ??= new Promise((resolve) => {
      this.onReturn = resolve;
    });
    await within(ms, this.whenReturned);
  }
}
