/** Tasks as the store keeps them. Any instance reads and changes them; one runs each. */

import type { CallToolResult, InputRequests } from "../../../generated/newest/types.js";
import type { Task } from "../../../generated/newest-tasks/types.js";
import { type ErrorBody, ErrorCode, invalidParams } from "../../protocol/errors.js";
import { encodeNotification } from "../../protocol/jsonrpc.js";
import { isFinal, toLegacyTask } from "../../protocol/tasks.js";
import { background, noop } from "../../util/async.js";
import { type Json, merge } from "../../util/json.js";
import { quote } from "../../util/text.js";
import type { Call } from "../call.js";
import type { Core } from "../core.js";
import { type SessionSignal, sessionTopic } from "../host.js";

export interface TaskRecord {
  readonly id: string;
  readonly principal?: string | undefined;
  /** The legacy session that started it, which hears of each change. */
  readonly session?: string | undefined;
  /** The connection by which an anonymous caller started it. */
  readonly connection?: string | undefined;
  /** The instance that runs it. */
  readonly owner: string;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly ttlMs: number;
  readonly status: Task["status"];
  readonly statusMessage?: string | undefined;
  /** The open requests of the current round, and the answers so far. */
  readonly requests?: InputRequests | undefined;
  readonly answers?: Json | undefined;
  readonly result?: Json | undefined;
  readonly error?: ErrorBody;
}

export const taskKey = (id: string): string => `task:${id}`;

/** The set of a principal's tasks. */
export const indexKey = (principal: string | undefined): string =>
  principal === undefined ? "tasks" : `tasks:${principal}`;

export const memberOf = ({ id, createdAt, session }: TaskRecord): string => [id, createdAt, session].join(" ");

/** The set of those whose outcome a client has fetched. They are the first to make room. */
export const deliveredKey = (principal: string | undefined): string => `delivered-${indexKey(principal)}`;

/** The set of an anonymous connection's tasks whose outcome has not been fetched. */
export const unfetchedKey = (connection: string): string => `unfetched-tasks:${connection}`;

export function markDelivered(core: Core, record: TaskRecord): void {
  const leftMs = record.createdAt + record.ttlMs - Date.now();
  if (leftMs > 0) core.state.add(deliveredKey(record.principal), memberOf(record), leftMs).catch(noop);
  if (record.connection) core.state.remove(unfetchedKey(record.connection), record.id).catch(noop);
  const key = taskKey(record.id);
  core.state.claimOf(key)?.spare(() => {
    const sets = [indexKey(record.principal), deliveredKey(record.principal)];
    Promise.all([core.state.delete(key), ...sets.map((set) => core.state.remove(set, memberOf(record)))]).catch(noop);
  });
  // Only shutdown waits for this.
  if (core.closing) core.bus.deliver({ topic: `delivered:${record.id}` });
}

export function toTask(record: TaskRecord): Task {
  const createdAt = new Date(record.createdAt).toISOString();
  return {
    taskId: record.id,
    status: record.status,
    statusMessage: record.statusMessage,
    createdAt,
    lastUpdatedAt: record.updatedAt === record.createdAt ? createdAt : new Date(record.updatedAt).toISOString(),
    ttlMs: record.ttlMs,
    // Short tasks end quickly, and long ones are not polled in vain.
    pollIntervalMs: Math.round(Math.min(2000, Math.max(20, (Date.now() - record.createdAt) / 4))),
  };
}

/** Changes a task that has not ended, and tells whoever follows it. Gives the task as it then stands. */
export async function changeTask(
  core: Core,
  id: string,
  change: (record: TaskRecord) => Partial<TaskRecord> | undefined,
): Promise<TaskRecord | undefined> {
  const key = taskKey(id);
  let changed: Partial<TaskRecord> | undefined;
  const record = await core.state.update<TaskRecord>(key, (current) => {
    changed = isFinal(current.status) ? undefined : change(current);
    return changed && { ...merge(current, changed), updatedAt: Date.now() };
  });
  if (!record || !changed) return record;
  core.bus.signal(key).catch(noop);
  if (changed.status && record.session) {
    tellSession(core, record, encodeNotification("notifications/tasks/status", legacyView(record)));
  }
  return record;
}

export function tellSession(core: Core, { session }: TaskRecord, tell: string): void {
  if (session) core.bus.signal(sessionTopic(session), { tell } satisfies SessionSignal).catch(noop);
}

/** In 2025-11-25 a tool's own error fails the task. */
export function legacyView(record: TaskRecord): Json {
  const { isError, content } = (record.result ?? {}) as Partial<CallToolResult>;
  if (!isError) return toLegacyTask(toTask(record));
  const statusMessage = content?.find((block) => block.type === "text")?.text.slice(0, 1000);
  return toLegacyTask({ ...toTask(record), status: "failed", statusMessage });
}

export const ending = (status: "cancelled" | "completed", result?: Json): Partial<TaskRecord> => ({
  status,
  result,
  statusMessage: undefined,
  requests: undefined,
  answers: undefined,
});

export const failure = (error: ErrorBody): Partial<TaskRecord> => ({
  ...ending("completed"),
  status: "failed",
  statusMessage: error.message,
  error,
});

/** The caller's task, if it exists. One whose instance has gone is failed here. */
export async function findTask({ core, exchange }: Call, id: string): Promise<TaskRecord | undefined> {
  const record = id.length <= 64 ? await core.state.get<TaskRecord>(taskKey(id)) : undefined;
  if (!record || record.principal !== exchange.auth?.principal) return undefined;
  if (isFinal(record.status) || !(await core.lease.isGone(record.owner))) return record;
  const stopped = { code: ErrorCode.InternalError, message: "The server instance that ran this task has stopped" };
  return changeTask(core, id, () => failure(stopped));
}

export async function requireTask(call: Call, id: string): Promise<TaskRecord> {
  const record = await findTask(call, id);
  if (!record) throw invalidParams(`Unknown task ${quote(id)}. It may have expired.`);
  return record;
}

/** Takes the answers to open requests. With the last one the task works again. */
export const answerTask = (core: Core, id: string, given: Json): Promise<unknown> =>
  changeTask(core, id, ({ requests = {}, answers }) => {
    const taken = Object.entries(given).filter(([key]) => Object.hasOwn(requests, key));
    const open = Object.entries(requests).filter(([key]) => !Object.hasOwn(given, key));
    if (taken.length === 0) return undefined;
    const progress = { requests: Object.fromEntries(open), answers: { ...answers, ...Object.fromEntries(taken) } };
    return open.length > 0 ? progress : { ...progress, status: "working" };
  });

/** Reads the task at each change, and now and then in case its instance has died, until `enough` says so. */
export function followTask(
  call: Call,
  id: string,
  enough: (record: TaskRecord | undefined) => boolean,
  failed: (error: unknown) => void = noop,
): () => void {
  const { bus, limits } = call.core;
  let following = true;
  let reading = Promise.resolve();
  let queued = false;
  const read = () => {
    if (queued) return;
    queued = true;
    reading = reading
      .then(async () => {
        queued = false;
        const record = following ? await findTask(call, id) : undefined;
        if (following && enough(record)) stop();
      })
      .catch(failed);
  };
  const off = bus.on(taskKey(id), read);
  const timer = background(setInterval(read, Math.min(limits.instanceTimeoutMs / 10, 60_000)));
  const stop = () => {
    following = false;
    off();
    clearInterval(timer);
  };
  read();
  return stop;
}
