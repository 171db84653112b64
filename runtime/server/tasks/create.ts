/** Puts a new task in the store, within the limit on tasks. */

import { shuttingDown, UnavailableError } from "../../protocol/errors.js";
import { overLimit } from "../../protocol/limits.js";
import type { SharedState } from "../../store/shared-state.js";
import { newId } from "../../util/id.js";
import type { Json } from "../../util/json.js";
import type { Run } from "../run.js";
import { deliveredKey, indexKey, memberOf, type TaskRecord, taskKey, unfetchedKey } from "./record.js";

export interface TaskOptions {
  ttlMs?: number | undefined;
  /** For a legacy task: its session, and the `_meta` that marks a message as the task's. */
  session?: string | undefined;
  related?: (taskId: string) => Json;
}

/** About what a new task takes in a store. */
const TASK_BYTES = 2048;

/** Tells whether the task was still counted. */
async function forget(state: SharedState, principal: string | undefined, member: string): Promise<boolean> {
  await state.delete(taskKey(member.slice(0, member.indexOf(" "))));
  return state.remove(indexKey(principal), member);
}

/** Makes room by forgetting the task whose outcome was fetched the longest ago. */
async function reclaim(state: SharedState, principal: string | undefined): Promise<boolean> {
  for (;;) {
    const member = await state.take(deliveredKey(principal));
    if (member === undefined) return false;
    if (await forget(state, principal, member)) return true;
  }
}

export async function createRecord(run: Run, options: TaskOptions): Promise<TaskRecord> {
  const { core, exchange } = run.call;
  const { bus, state, limits } = core;
  await bus.connect();
  if (!state.hasRoom(run.call.owner, TASK_BYTES)) throw core.budget.refusal("another task");
  const now = Date.now();
  const wantedMs = options.ttlMs && options.ttlMs > 0 ? options.ttlMs : limits.taskTtlMs;
  const record: TaskRecord = {
    id: newId(),
    principal: exchange.auth?.principal,
    session: options.session,
    connection: exchange.auth?.principal === undefined ? exchange.source : undefined,
    owner: core.lease.instance,
    createdAt: now,
    updatedAt: now,
    ttlMs: Math.ceil(Math.min(wantedMs, limits.taskTtlMs, 2 ** 42)),
    status: "working",
  };
  const { id, principal, connection, ttlMs } = record;
  const [count, unfetched = 0] = await Promise.all([
    state.add(indexKey(principal), memberOf(record), ttlMs),
    connection ? state.add(unfetchedKey(connection), id, ttlMs) : undefined,
  ]);
  // Anonymous callers share one limit, so a connection that has few may go a quarter past it: one cannot shut out all.
  const hasFew = connection !== undefined && unfetched <= limits.tasks / 100 && count <= 1.25 * limits.tasks;
  const hasRoom = count <= limits.tasks || (unfetched <= limits.tasks && (await reclaim(state, principal))) || hasFew;
  if (hasRoom) await state.set(taskKey(id), record, ttlMs, run.call.owner);
  // By now it may be that nobody would get the handle, or that shutdown would not wait for the task.
  if (hasRoom && !run.aborted && !core.closing) return record;
  await Promise.all([
    forget(state, principal, memberOf(record)),
    connection && state.remove(unfetchedKey(connection), id),
  ]);
  run.signal.throwIfAborted();
  const full = "Too many tasks are running or have results that nobody has fetched";
  throw hasRoom ? shuttingDown() : new UnavailableError(overLimit(full, "tasks", limits.tasks));
}
