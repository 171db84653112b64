import type { InputRequests } from "../../../generated/newest/types.js";
import { internalError, type ProtocolError, shuttingDown } from "../../protocol/errors.js";
import { isFinal } from "../../protocol/tasks.js";
import { doesNotFit, retryWrite, writeIfFits } from "../../store/shared-state.js";
import { after, background, nextTurn, noop, type Timer, within } from "../../util/async.js";
import { asJson, type Json } from "../../util/json.js";
import { weighValue } from "../../util/weight.js";
import type { Report } from "../call.js";
import type { Core } from "../core.js";
import type { Drainable } from "../host.js";
import type { Carrier, Run } from "../run.js";
import { createRecord, type TaskOptions } from "./create.js";
import { changeTask, ending, failure, type TaskRecord, taskKey, tellSession, toTask } from "./record.js";

const STATUS_INTERVAL_MS = 200;

/** Carries a run as a task: its questions and its outcome go into the task's record, where any instance finds them. */
export class TaskCarrier implements Carrier, Drainable {
  private readonly core: Core;
  /** No earlier than the stored record expires, or the expiry would be stored as the task's failure. */
  private readonly expiresAt: number;
  private readonly releaseLease: () => void;
  private readonly stopListening: () => void;
  private ended = false;
  private stored = noop;
  private readonly whenStored = new Promise<void>((resolve) => {
    this.stored = resolve;
  });
  private rounds = 0;
  private onAnswered: ((answers: Json) => void) | undefined;
  private status: string | undefined;
  private nextLook: Timer | undefined;
  private outOfTime = false;

  constructor(
    private readonly run: Run,
    private readonly record: TaskRecord,
    private readonly related: Json | undefined,
  ) {
    this.core = run.call.core;
    this.expiresAt = Date.now() + record.ttlMs;
    this.releaseLease = this.core.lease.hold();
    this.stopListening = this.core.bus.on(taskKey(record.id), () => this.look());
    this.core.detachedRuns.add(this);
    this.lookLater();
  }

  /** Modern tasks have no notifications, so the latest progress also becomes the task's `statusMessage`. */
  report(report: Report): void {
    const notification = this.related && this.run.call.encodeReport(report, this.related);
    if (notification) tellSession(this.core, this.record, notification);
    if ("level" in report) return;
    const { progress, total, message } = report;
    const idle = this.status === undefined;
    this.status = message ?? (total === undefined ? `${progress}` : `${progress}/${total}`);
    const write = () => {
      const statusMessage = this.status;
      this.status = undefined;
      if (!this.ended) changeTask(this.core, this.record.id, () => ({ statusMessage })).catch(noop);
    };
    if (idle) background(after(STATUS_INTERVAL_MS, write));
  }

  async ask(requests: InputRequests): Promise<Json> {
    // A key may not recur in a task's life, so one that might is numbered by its round.
    const round = ++this.rounds;
    const outer = (key: string) => (round === 1 ? key : `${key}#${round}`);
    const keys = Object.keys(requests);
    if (keys.length === 0) return {};
    const open = asJson(Object.fromEntries(Object.entries(requests).map(([key, request]) => [outer(key), request])));
    // A write that seemed to fail may have got through, and have been answered since.
    const isAnswered = (answers: Json = {}) => keys.some((key) => Object.hasOwn(answers, outer(key)));
    const asking = { status: "input_required", requests: open, answers: {} } as const;
    const unfit = await this.writeIfFits("request for input", asking, ({ answers }) => !isAnswered(answers));
    if (unfit) throw this.run.stop(unfit);
    const answers = await new Promise<Json>((resolve) => {
      this.onAnswered = resolve;
      if (this.ended) resolve({});
      else this.look();
    });
    this.onAnswered = undefined;
    return Object.fromEntries(keys.map((key) => [key, answers[outer(key)]]));
  }

  complete(result: Json): void {
    const { state, budget, pacer } = this.core;
    const copy = asJson(result);
    const bytes = weighValue(copy);
    pacer.count(bytes);
    if (state.hasRoom(this.run.call.owner, bytes)) this.end(ending("completed", copy));
    else this.fail(budget.refusal("the result of this task"));
  }

  fail(error: ProtocolError): void {
    this.end(failure(error.toJSON()));
  }

  private async end(outcome: Partial<TaskRecord>): Promise<void> {
    this.ended = true;
    this.stopListening();
    clearTimeout(this.nextLook);
    this.onAnswered?.({});
    const unfit = await this.writeIfFits("result", outcome);
    if (unfit) {
      const write = () => changeTask(this.core, this.record.id, () => failure(unfit.toJSON()));
      await retryWrite(write, () => this.hasTime());
    }
    this.releaseLease();
    this.core.detachedRuns.delete(this);
    this.stored();
  }

  /** Writes a change, however long the store is away, or gives the error that it is too large. */
  private async writeIfFits(
    subject: string,
    change: Partial<TaskRecord>,
    isDue = (_: TaskRecord) => true,
  ): Promise<ProtocolError | undefined> {
    const { core, record } = this;
    const tooLong = await writeIfFits(
      change,
      () => changeTask(core, record.id, (current) => (isDue(current) ? change : undefined)),
      () => changeTask(core, record.id, () => ({})),
      () => this.hasTime(),
    );
    return tooLong === undefined ? undefined : doesNotFit(`The task's ${subject}`, tooLong);
  }

  private hasTime(): boolean {
    return !this.outOfTime && Date.now() < this.expiresAt;
  }

  /** Sees whether anyone has cancelled the task or answered it. */
  private async look(): Promise<void> {
    const { onAnswered } = this;
    try {
      const record = Date.now() < this.expiresAt && (await this.core.state.get<TaskRecord>(taskKey(this.record.id)));
      if (this.ended) return;
      if (!record) this.run.stop(internalError("The task has expired"));
      else if (isFinal(record.status)) this.run.stop(internalError("The task was cancelled"));
      else if (record.status === "working" && record.answers) onAnswered?.(record.answers);
      this.lookLater();
    } catch {
      this.lookLater(1000);
    }
  }

  /** The instance that changes the task may die before it can say so. */
  private lookLater(ms = this.core.limits.instanceTimeoutMs): void {
    clearTimeout(this.nextLook);
    if (this.ended) return;
    this.nextLook = background(after(Math.min(ms, this.expiresAt - Date.now() + 1), () => this.look()));
  }

  async drain(graceMs: number): Promise<void> {
    const { bus, state, limits } = this.core;
    let stop = noop;
    const delivered = new Promise<void>((resolve) => {
      stop = bus.on(`delivered:${this.record.id}`, () => resolve());
    });
    // Without a shared store, the outcome is lost unless the client fetches it from this instance.
    await within(graceMs, state.alone ? this.whenStored.then(() => delivered) : this.whenStored);
    stop();
    this.outOfTime = true;
    if (!this.ended) this.run.stop(shuttingDown());
    // The timers of `retryWrite` do not hold the process open, and this one does.
    await within(limits.instanceTimeoutMs, this.whenStored);
  }
}

/** Answers the request with the handle of a new task, which carries the run from then on. */
export async function becomeTask(run: Run, options: TaskOptions): Promise<void> {
  const record = await createRecord(run, options);
  const request = run.carrier;
  run.carrier = new TaskCarrier(run, record, options.related?.(record.id));
  run.call.onCancel = undefined;
  request.handOver?.(toTask(record));
  // The handle goes out before the work starts.
  await nextTurn();
  if (run.aborted) throw run.signal.reason;
}
