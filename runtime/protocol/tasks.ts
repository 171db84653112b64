/** A task is the same in both designs, but for the names of its durations. */
import type { Task as LegacyTask } from "../../generated/2025-11-25/types.js";
import type { Task } from "../../generated/ext-tasks/types.js";

export const isFinal = (status: Task["status"]): boolean => status !== "working" && status !== "input_required";

function common({ taskId, status, statusMessage, createdAt, lastUpdatedAt }: Task | LegacyTask) {
  return { taskId, status, createdAt, lastUpdatedAt, ...(statusMessage !== undefined && { statusMessage }) };
}

export const toLegacyTask = (task: Task): LegacyTask => ({
  ...common(task),
  ttl: task.ttlMs,
  pollInterval: task.pollIntervalMs,
});

/** The members that every task has, from a task of either design. */
export function plainTask(task: Task | LegacyTask): Task {
  const [ttlMs, pollIntervalMs] = "ttl" in task ? [task.ttl, task.pollInterval] : [task.ttlMs, task.pollIntervalMs];
  return { ...common(task), ttlMs, ...(pollIntervalMs !== undefined && { pollIntervalMs }) };
}
