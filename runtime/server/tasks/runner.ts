import type { InputRequests, InputResponses } from "../../../generated/2026-07-28/types.js";
import {
  after,
  background,
  chain,
  type MaybePromise,
  nextTurn,
  noop,
  type Timer,
  unawaited,
  within,
} from "../../protocol/async.js";
import type { Json } from "../../protocol/jsonrpc.js";
import { overLimit } from "../../protocol/limits.js";
import { isFinal } from "../../protocol/tasks.js";
import { Call, type Exchange } from "../call.js";
import type { Drainable } from "../core.js";
import { shuttingDown, UnavailableError } from "../errors.js";
import { runTool, type ToolEntry, withArguments } from "../features/tools.js";
import { newId } from "../id.js";
import { attempt, type Carried, isInputRequired, Round } from "../input/round.js";
import { untilComplete } from "../input/rounds.js";
import { disclose, settle } from "../results.js";
import { insist, type State } from "../state/state.js";
import {
  changeTask,
  deliveredKey,
  ending,
  failure,
  indexKey,
  memberOf,
  type TaskRecord,
  taskKey,
  tellSession,
  toHandle,
} from "./record.js";

const STATUS_INTERVAL_MS = 200;

type Work = (task: TaskCall) => MaybePromise<Json>;

/** A tool at work as a task, detached from the request that started it. */
class TaskCall extends Call implements Drainable {
  private readonly detach: () => void;
  private readonly finished: Promise<void>;
  private onAnswered: ((answers: InputResponses) => void) | undefined;
  private status: string | undefined;
  private nextLook: Timer | undefined;
  private outOfTime = false;

  constructor(
    origin: Call,
    text: string,
    private readonly record: TaskRecord,
    run: Work,
    private readonly related: Json | undefined,
  ) {
    const { core, auth, exchange: first } = origin;
    const exchange: Exchange = {
      auth,
      local: first.local,
      perRequest: false,
      streams: false,
      header: (name) => first.header(name),
      send: (notification) => tellSession(core, record, notification),
      end: noop,
    };
    super(origin.connection, origin.peer, exchange, JSON.parse(text), text, origin.route);
    Object.assign(this.locals, origin.locals);
    this.detach = core.attach(this, core.tasks);
    this.finished = this.work(run);
  }

  override notify(method: Parameters<Call["notify"]>[0], params: object): void {
    if (this.related) super.notify(method, { ...params, _meta: this.related });
  }

  /** Modern tasks have no progress notifications, so the latest message becomes the task's `statusMessage`. */
  protected override reportProgress(progress: number, total: number | undefined, message: string | undefined): void {
    super.reportProgress(progress, total, message);
    const idle = this.status === undefined;
    this.status = String(message ?? (total === undefined ? progress : `${progress}/${total}`));
    const write = () => {
      const statusMessage = this.status;
      this.status = undefined;
      if (!this.ended) unawaited(changeTask(this.core, this.record.id, () => ({ statusMessage })));
    };
    if (idle) background(after(STATUS_INTERVAL_MS, write));
  }

  /** Writes a change, however long the store is away: the work is done, and nobody else has its outcome. */
  private write(change: (record: TaskRecord) => Partial<TaskRecord> | undefined): Promise<void> {
    const { id, createdAt, ttlMs } = this.record;
    return insist(
      () => changeTask(this.core, id, change),
      () => !this.outOfTime && Date.now() < createdAt + ttlMs,
    );
  }

  /** A key may not recur in a task's life, so one that might is numbered by its round. */
  async gather(requests: InputRequests, round: number): Promise<InputResponses> {
    const outer = (key: string) => (round === 1 ? key : `${key}#${round}`);
    const keys = Object.keys(requests);
    if (keys.length === 0) return {};
    const open = Object.fromEntries(keys.map((key) => [outer(key), requests[key]])) as InputRequests;
    const asking = { status: "input_required", requests: JSON.parse(JSON.stringify(open)), answers: {} } as const;
    // A write that seemed to fail may have got through, and have been answered since.
    const [first] = Object.keys(open) as [string];
    await this.write(({ answers = {} }) => (Object.hasOwn(answers, first) ? undefined : asking));
    const answered = new Promise<InputResponses>((resolve) => {
      this.onAnswered = resolve;
    });
    this.look();
    const answers = await this.unlessAborted(answered);
    this.onAnswered = undefined;
    return Object.fromEntries(keys.map((key) => [key, answers[outer(key)]])) as InputResponses;
  }

  /** Sees whether anyone has cancelled the task or answered it. */
  private look(): void {
    const { onAnswered } = this;
    Promise.resolve(this.core.state.get<TaskRecord>(taskKey(this.record.id))).then(
      (record) => {
        if (!record || isFinal(record.status)) this.abort(record ? "The task was cancelled" : "The task has expired");
        else if (record.status === "working" && record.answers) onAnswered?.(record.answers);
        this.lookLater();
      },
      () => this.lookLater(1000),
    );
  }

  /** The instance that changes the task may die before it can say so. */
  private lookLater(ms = this.core.limits.instanceTimeoutMs): void {
    clearTimeout(this.nextLook);
    if (!this.ended) this.nextLook = background(after(ms, () => this.look()));
  }

  private async work(run: Work): Promise<void> {
    const { core, record } = this;
    const release = core.lease.hold();
    const stopListening = core.hub.on(taskKey(record.id), () => this.look());
    let expiry: Timer | undefined;
    let outcome: Partial<TaskRecord>;
    try {
      // The handle goes out first.
      await nextTurn();
      let result = run(this);
      if (result instanceof Promise) {
        const leftMs = record.createdAt + record.ttlMs - Date.now();
        expiry = background(after(leftMs, () => this.abort("The task has expired")));
        this.lookLater();
        result = await this.unlessAborted(result);
      }
      outcome = { result: JSON.parse(JSON.stringify(result)), ...ending("completed") };
    } catch (error) {
      outcome = failure((this.aborted && core.closing ? shuttingDown() : disclose(this, error)).toJSON());
    }
    this.ended = true;
    stopListening();
    clearTimeout(expiry);
    clearTimeout(this.nextLook);
    await this.write(() => outcome);
    release();
    this.detach();
  }

  async drain(graceMs: number): Promise<void> {
    const { hub, options } = this.core;
    let stop = noop;
    const delivered = new Promise<void>((resolve) => {
      stop = hub.on(`delivered:${this.record.id}`, () => resolve());
    });
    // Without a shared store, the outcome is lost unless the client fetches it from this instance.
    await within(graceMs, options.store ? this.finished : this.finished.then(() => delivered));
    stop();
    this.outOfTime = true;
    if (!this.ended) this.abort(shuttingDown().message);
    // The timers of `insist` do not hold the process open, and this one does.
    await within(this.core.limits.instanceTimeoutMs, this.finished);
  }
}

interface TaskOptions {
  ttlMs?: number | undefined;
  /** For a legacy task: its session, and the `_meta` that marks a message as the task's. */
  session?: string;
  related?: (taskId: string) => Json;
}

/** Makes room by forgetting the task whose outcome was fetched the longest ago. */
async function reclaim(state: State, principal: string | undefined): Promise<boolean> {
  for (;;) {
    const member = await state.take(deliveredKey(principal));
    if (member === undefined) return false;
    await state.delete(taskKey(member.slice(0, member.indexOf(" "))));
    if (await state.remove(indexKey(principal), member)) return true;
  }
}

async function createRecord(call: Call, options: TaskOptions): Promise<TaskRecord> {
  const { core, auth } = call;
  const { state, limits } = core;
  const now = Date.now();
  const wantedMs = options.ttlMs && options.ttlMs > 0 ? options.ttlMs : limits.taskTtlMs;
  const record: TaskRecord = {
    id: newId(),
    principal: auth?.principal,
    session: options.session,
    owner: core.lease.owner,
    createdAt: now,
    updatedAt: now,
    ttlMs: Math.ceil(Math.min(wantedMs, limits.taskTtlMs, 2 ** 42)),
    status: "working",
  };
  const [index, member] = [indexKey(record.principal), memberOf(record)];
  if (!core.hub.connected) await core.hub.connect();
  if ((await state.add(index, member, record.ttlMs)) > limits.tasks && !(await reclaim(state, record.principal))) {
    await state.remove(index, member);
    throw new UnavailableError(
      overLimit("Too many tasks are running or have results that nobody has fetched", "tasks", limits.tasks),
    );
  }
  await state.set(taskKey(record.id), record, record.ttlMs);
  if (!call.ended && !core.closing) return record;
  // Nobody would get the handle, or shutdown would not wait for the task.
  await Promise.all([state.delete(taskKey(record.id)), state.remove(index, member)]);
  call.signal.throwIfAborted();
  throw shuttingDown();
}

/** Has `run` work as a task, and gives the handle. `text` is the request that the task sees. */
export async function launch(call: Call, options: TaskOptions, run: Work, text = call.text) {
  const record = await createRecord(call, options);
  new TaskCall(call, text, record, run, options.related?.(record.id));
  return toHandle(record);
}

/** Checks the arguments and runs `beforeTask`, both within the request. */
const prepare = (tool: ToolEntry, call: Call, next: () => MaybePromise<Json>): MaybePromise<Json> =>
  withArguments(tool, call, (args) =>
    attempt(
      call,
      () => tool.beforeTask?.(args, call),
      (value) => (isInputRequired(value) ? value : next()),
    ),
  );

/** Runs a tool to its end. A client cannot get around what `beforeTask` checks by not asking for a task. */
export const runWithoutTask = (tool: ToolEntry, call: Call): MaybePromise<Json> =>
  tool.beforeTask ? prepare(tool, call, () => runTool(tool, call)) : runTool(tool, call);

/** Gives the handle of a new task, unless the arguments are bad or `beforeTask` needs input. */
export function startTask(tool: ToolEntry, call: Call, options: TaskOptions = {}): MaybePromise<Json> {
  // As middleware left them, and before any handler sees them.
  const { inputResponses, requestState, ...params } = call.params;
  const text = JSON.stringify({ id: call.id, method: call.method, params });
  const begin = (carried: Carried | undefined) => {
    const once = (task: Call) => settle(task, () => runTool(tool, task));
    const work: Work = (task) => {
      if (carried) task.round = new Round(task, { ...carried, rounds: 0 }, call.inputResponses);
      const gather = (requests: InputRequests, round: number) => task.gather(requests, round);
      return chain(once(task), (first) => (isInputRequired(first) ? untilComplete(task, first, once, gather) : first));
    };
    return launch(call, options, work, text);
  };
  return prepare(tool, call, () => chain(call.round?.carry(call.requestState), begin));
}
