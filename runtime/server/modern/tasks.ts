/** The `io.modelcontextprotocol/tasks` extension. */
import { modernAsks, modernRequests } from "../../../generated/descriptors/server.js";
import type { ServerCapabilities } from "../../../generated/newest/types.js";
import { invalidParams } from "../../protocol/errors.js";
import { TASKS_EXTENSION } from "../../protocol/names.js";
import { isFinal } from "../../protocol/tasks.js";
import type { Json } from "../../util/json.js";
import type { Call } from "../call.js";
import type { Core } from "../core.js";
import type { TaskRule } from "../features/call-tool.js";
import { requireExtension } from "../features/custom.js";
import { parseAnswer } from "../input/asks.js";
import type { Handlers } from "../routes.js";
import type { Run } from "../run.js";
import { checkSubscriptions } from "../subscription.js";
import {
  answerTask,
  changeTask,
  ending,
  findTask,
  followTask,
  markDelivered,
  requireTask,
  type TaskRecord,
  toTask,
} from "../tasks/record.js";
import type { Requests } from "../types.js";

export const withTaskCapability = (core: Core, capabilities: ServerCapabilities): ServerCapabilities =>
  core.offers.has("tasks")
    ? { ...capabilities, extensions: { ...capabilities.extensions, [TASKS_EXTENSION]: {} } }
    : capabilities;

function detailed(record: TaskRecord): Json {
  const { status, requests, result, error } = record;
  return { inputRequests: status === "input_required" ? requests : undefined, result, error, ...toTask(record) };
}

export const taskRule: TaskRule = ({ execution }, { context }) => {
  const { taskSupport = "forbidden" } = execution ?? {};
  if (taskSupport === "required") requireExtension(context, TASKS_EXTENSION);
  return taskSupport !== "forbidden" && context.extension(TASKS_EXTENSION) ? {} : undefined;
};

function taskFor({ call, context }: Run, taskId: string): Promise<TaskRecord> {
  requireExtension(context, TASKS_EXTENSION);
  return requireTask(call, taskId);
}

const update = modernRequests["tasks/update"];

/** `tasks/update` without the check of its answers. Only those that the task waits for are read, each by its question. */
export const UPDATE_TASK: typeof update = {
  ...update,
  request: {
    ...update.request,
    check(request) {
      const issue = update.request.check(request);
      return issue?.path.startsWith("/params/inputResponses/") && typeof Object(request).params.taskId === "string"
        ? undefined
        : issue;
    },
  },
};

export const TASK_HANDLERS: Handlers<Requests> = {
  async "tasks/get"({ taskId }, run) {
    const record = await taskFor(run, taskId);
    if (isFinal(record.status)) markDelivered(run.call.core, record);
    return detailed(record);
  },

  async "tasks/cancel"({ taskId }, run) {
    await taskFor(run, taskId);
    await changeTask(run.call.core, taskId, () => ending("cancelled"));
    return {};
  },

  async "tasks/update"({ taskId, inputResponses }, run) {
    const { requests = {} } = await taskFor(run, taskId);
    const answers = Object.entries(requests)
      .filter(([key]) => Object.hasOwn(inputResponses, key))
      .map(([key, { method }]) => [key, parseAnswer<unknown>(key, modernAsks[method], inputResponses[key])]);
    await answerTask(run.call.core, taskId, Object.fromEntries(answers));
    return {};
  },
};

/** Those of the tasks in a listen filter that are the caller's. */
export async function grantTasks({ call, context }: Run, wanted: unknown): Promise<string[] | undefined> {
  if (wanted == null || !call.core.offers.has("tasks")) return undefined;
  requireExtension(context, TASKS_EXTENSION);
  if (!Array.isArray(wanted) || wanted.some((id) => typeof id !== "string")) {
    throw invalidParams("taskIds must be an array of strings");
  }
  checkSubscriptions(call.core, wanted);
  const records = await Promise.all([...new Set(wanted)].map((id) => findTask(call, id)));
  return records.flatMap((record) => record?.id ?? []);
}

/** Notifies of the task as it is, and of each change, until the returned function is called. */
export function pushTask(call: Call, id: string, notify: (method: string, params: Json) => void): () => void {
  let last: string | undefined;
  return followTask(call, id, (record) => {
    if (!record) return true;
    const state = JSON.stringify([record.status, record.statusMessage, Object.keys(record.requests ?? {})]);
    if (state !== last) notify("notifications/tasks", detailed(record));
    last = state;
    return isFinal(record.status);
  });
}
