import type { InputRequests, InputRequiredResult } from "../../../generated/newest/types.js";
import { CreateTaskResult } from "../../../generated/newest-tasks/definitions.js";
import type { Task } from "../../../generated/newest-tasks/types.js";
import { NEWEST } from "../../../generated/revisions.js";
import { ErrorCode, internalError, invalidParams, type ProtocolError, shuttingDown } from "../../protocol/errors.js";
import { metaOf } from "../../protocol/jsonrpc.js";
import { convert } from "../../translate/convert.js";
import type { MaybePromise } from "../../util/async.js";
import { type Json, merge, set } from "../../util/json.js";
import { Call, type Outcome, type Recipient, type Report } from "../call.js";
import type { Drainable } from "../host.js";
import { fingerprintOf } from "../input/history.js";
import { sentParams } from "../params.js";
import { encodeFor, isInputRequired, toClientError } from "../results.js";
import type { Carrier, Run } from "../run.js";
import { type Snapshot, sealState, type Ticket } from "./request-state.js";
import type { Round, Rounds } from "./rounds.js";
import type { Sealer } from "./sealer.js";

/** What the modern calls of one server share. */
export interface ModernServices {
  readonly asks: "wait" | "replay";
  /** The `_meta` of every result. */
  readonly signature: Json;
  readonly sealer: Sealer;
  /** Resolves once a retry can reach this instance's rounds from any other. */
  rounds(): Promise<Rounds>;
}

/** Legacy codes, as this era spells them. */
function inModernCodes(error: ProtocolError): ProtocolError {
  if (error.code === ErrorCode.ResourceNotFound) return invalidParams(error.message, error.data);
  return error.code === ErrorCode.UrlElicitationRequired ? internalError(error.message) : error;
}

/** Carries a run from one request to the next: a round of questions ends a request, and its retry takes over. */
export class ModernCarrier implements Carrier {
  readonly returnsQuestions = true;
  /** The first request, and later the round that the latest retry has joined. */
  private recipient: Recipient;
  private round: Round | undefined;
  private detached: Drainable | undefined;

  constructor(
    private readonly services: ModernServices,
    private readonly call: Call,
  ) {
    this.recipient = call;
  }

  report(report: Report): void {
    this.recipient.report(report);
  }

  ask(inputRequests: InputRequests, run: Run): Promise<Json> {
    const asking: InputRequiredResult = { resultType: "input_required", inputRequests };
    return this.services.asks === "wait" ? this.wait(asking, run) : this.replay(asking, run);
  }

  /** Answers with state that names a round, and waits there for the retry. */
  private async wait(asking: InputRequiredResult, run: Run): Promise<Json> {
    const { core } = this.call;
    let id: number;
    let json: string;
    let rounds: Rounds;
    try {
      rounds = await this.services.rounds();
      id = rounds.nextId();
      json = await this.encodeSealed(asking, { owner: core.lease.instance, round: id, scopes: run.scopes }, run);
      if (core.closing && !this.detached) throw shuttingDown();
    } catch (error) {
      throw run.stop(toClientError(error, this.call, run));
    }
    if (!run.wanted || run.carrier !== this) return {};
    const asked = this.recipient;
    // Until the retry comes, a client gives the call up by cancelling its latest request.
    const latest = this.round?.retry instanceof Call ? this.round.retry : this.call;
    this.round = rounds.start(id, run);
    this.recipient = this.round;
    this.outliveRequest(run);
    asked.end({ json });
    latest.onCancel = run.abort.bind(run);
    latest.conversation.waiting.add(latest);
    const answers = await this.round.answers;
    latest.conversation.waiting.delete(latest);
    return answers;
  }

  private outliveRequest(run: Run): void {
    this.detached ??= {
      async drain(graceMs) {
        await run.unwound(graceMs);
        run.stop(shuttingDown());
      },
    };
    this.call.core.detachedRuns.add(this.detached);
  }

  /** Abandons the run, and answers with state from which the retry starts a new one. */
  private async replay(asking: InputRequiredResult, run: Run): Promise<Json> {
    run.abandon();
    // Nothing is sure to run after the response, so `finally` blocks run before it.
    await run.unwound(this.call.core.limits.graceMs);
    try {
      const asked: Snapshot["asked"] = [];
      for (const [key, request] of Object.entries(asking.inputRequests ?? {})) {
        asked.push([key, await fingerprintOf(request)]);
      }
      const { requestState: state, inputResponses: responses } = run.context;
      this.end({
        json: await this.encodeSealed(asking, merge(await run.history.save(), { asked, state, responses }), run),
      });
    } catch (error) {
      this.fail(toClientError(error, this.call, run));
    }
    return {};
  }

  withdraw(): void {
    this.round?.stopWaiting();
  }

  complete(result: Json, run: Run): MaybePromise<void> {
    return isInputRequired(result) ? this.returnQuestions(result, run) : this.end({ json: this.encode(result, run) });
  }

  /** Answers with the handler's own `InputRequiredResult`, and state from which the retry starts a new run. */
  private async returnQuestions(result: InputRequiredResult, run: Run): Promise<void> {
    run.startRound(result.inputRequests);
    const snapshot = merge(await run.history.save(), { state: result.requestState });
    this.end({ json: await this.encodeSealed(result, snapshot, run) });
  }

  fail(error: ProtocolError): void {
    this.end({ error: inModernCodes(error) });
  }

  handOver(task: Task): void {
    // With `content`, the handle is also a valid tool result to the core schema.
    const handle = { resultType: "task", ...task, content: [], _meta: this.services.signature };
    this.end({ json: JSON.stringify(convert(CreateTaskResult.name, handle, NEWEST, this.call.peer.revision)) });
  }

  private end(outcome: Outcome): void {
    if (this.detached) this.call.core.detachedRuns.delete(this.detached);
    this.recipient.end(outcome);
  }

  private encode(result: Json, run: Run): string {
    const { signature } = this.services;
    return encodeFor(run, set(result, "_meta", result._meta ? merge(signature, metaOf(result) ?? {}) : signature));
  }

  private async encodeSealed(result: InputRequiredResult, contents: Ticket | Snapshot, run: Run): Promise<string> {
    const requestState = await sealState(
      this.services.sealer,
      contents,
      this.call,
      sentParams(this.call, run.descriptor),
    );
    return this.encode(merge(result, { requestState }), run);
  }
}
