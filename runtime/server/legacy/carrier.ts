import type { InputRequests } from "../../../generated/newest/types.js";
import type { Task } from "../../../generated/newest-tasks/types.js";
import { NEWEST_LEGACY } from "../../../generated/revisions.js";
import { ErrorCode, internalError, type ProtocolError } from "../../protocol/errors.js";
import { toLegacyTask } from "../../protocol/tasks.js";
import type { MaybePromise } from "../../util/async.js";
import { asJson, type Json } from "../../util/json.js";
import type { Call, Report } from "../call.js";
import { encodeFor, errorResult, toClientError } from "../results.js";
import type { Carrier, Run } from "../run.js";
import { TaskCarrier } from "../tasks/carrier.js";
import { createRecord, type TaskOptions } from "../tasks/create.js";
import { toTask } from "../tasks/record.js";
import { askClient, WithdrawnError, withdrawQuestions } from "./ask.js";
import { requestedTask } from "./tasks.js";

/** Carries a run within its request, which stays open while the client is asked. */
export class LegacyCarrier implements Carrier {
  /** True once the run itself has no more use for its questions. */
  private withdrawing = false;

  constructor(private readonly call: Call) {}

  report(report: Report): void {
    this.call.report(report);
  }

  async ask(requests: InputRequests, run: Run): Promise<Json> {
    try {
      return await askClient(this.call, requests);
    } catch (error) {
      throw error instanceof WithdrawnError && !this.withdrawing ? run.stop(error) : error;
    }
  }

  withdraw(reason: string): void {
    this.withdrawing = true;
    withdrawQuestions(this.call.conversation, reason, this.call);
  }

  handOver(task: Task): void {
    this.call.end({ json: JSON.stringify({ task: toLegacyTask(task) }) });
  }

  complete(result: Json, run: Run): MaybePromise<void> {
    if (this.call.ended) return;
    const options = requestedTask(run);
    return options ? this.completeAsTask(result, run, options) : this.call.end({ json: encodeFor(run, result) });
  }

  /** 2025-11-25: a request with `params.task` must get a task, so an early result goes into one that is complete. */
  private async completeAsTask(result: Json, run: Run, options: TaskOptions): Promise<void> {
    const outcome = asJson(result);
    const record = await createRecord(run, options);
    this.handOver(toTask(record));
    new TaskCarrier(run, record, undefined).complete(outcome);
  }

  fail(error: ProtocolError, run: Run): void {
    const { call } = this;
    const lacksCapability = error.code === ErrorCode.MissingClientCapability;
    // This era has no error for a missing capability, so a tool tells the model.
    if (lacksCapability && call.method === "tools/call") {
      const tell = async () => this.complete(errorResult(error.message), run);
      tell().catch((fault) => call.end({ error: toClientError(fault, call) }));
      return;
    }
    const foreign =
      lacksCapability || (error.code === ErrorCode.UrlElicitationRequired && call.peer.revision !== NEWEST_LEGACY);
    call.end({ error: foreign ? internalError(error.message) : error });
  }
}
