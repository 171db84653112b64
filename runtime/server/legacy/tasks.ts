/** The core tasks of 2025-11-25. */
import type { legacyRequests } from "../../../generated/descriptors/server.js";
import { NEWEST } from "../../../generated/revisions.js";
import {
  ErrorCode,
  internalError,
  invalidParams,
  invalidRequest,
  methodNotFound,
  ProtocolError,
} from "../../protocol/errors.js";
import { capabilityName, missingCapabilities } from "../../protocol/input.js";
import { metaOf } from "../../protocol/jsonrpc.js";
import { Meta } from "../../protocol/names.js";
import { isFinal } from "../../protocol/tasks.js";
import { hasMethod } from "../../protocol/versions.js";
import { convert } from "../../translate/convert.js";
import { abortable, noop } from "../../util/async.js";
import { isObject, type Json, merge } from "../../util/json.js";
import { quote } from "../../util/text.js";
import type { Call } from "../call.js";
import type { TaskRule } from "../features/call-tool.js";
import { fromCursor, toCursor } from "../features/lists.js";
import { errorResult } from "../results.js";
import type { Handlers } from "../routes.js";
import type { Run } from "../run.js";
import type { TaskOptions } from "../tasks/create.js";
import {
  answerTask,
  changeTask,
  ending,
  failure,
  findTask,
  followTask,
  indexKey,
  legacyView,
  markDelivered,
  requireTask,
  type TaskRecord,
} from "../tasks/record.js";
import { askClient, withdrawQuestions } from "./ask.js";

const hasTasks = ({ core, peer, exchange }: Call) =>
  core.offers.has("tasks") && !exchange.transient && hasMethod(peer.revision, "client", "tasks/get");

/** Anonymous callers are told apart by their session, so without one they have no list. */
const canList = ({ exchange, conversation }: Call) => exchange.auth !== undefined || !conversation.sessions?.forgetful;

const related = (taskId: string): Json => ({ [Meta.relatedTask]: { taskId } });

export const taskCapability = (call: Call): Json | undefined =>
  hasTasks(call)
    ? { tasks: { ...(canList(call) && { list: {} }), cancel: {}, requests: { tools: { call: {} } } } }
    : undefined;

/** The task that the request asks for, if it does. */
export function requestedTask({ call }: Run): TaskOptions | undefined {
  // The newest shapes have no `task`, so it is read from the request as it came.
  const task = call.request.params?.task;
  if (!isObject(task) || call.method !== "tools/call" || !hasTasks(call)) return undefined;
  return { ttlMs: Number(task.ttl), session: call.conversation.sessions?.session?.id, related };
}

export const taskRule: TaskRule = ({ name, execution }, run) => {
  const task = requestedTask(run);
  const { taskSupport = "forbidden" } = execution ?? {};
  if (taskSupport !== (task ? "forbidden" : "required")) return task;
  const way = hasTasks(run.call) ? ": send params.task" : `, and ${run.call.peer.revision} has no tasks`;
  const rule = task ? "cannot run as a task" : `runs only as a task${way}`;
  throw new ProtocolError(ErrorCode.MethodNotFound, `The tool ${quote(name)} ${rule}`);
};

async function list({ cursor }: { cursor?: string }, { call }: Run): Promise<Json> {
  if (!canList(call)) throw methodNotFound(call.method);
  const { core, exchange, conversation } = call;
  const start = Number(fromCursor(call.method, cursor) ?? 0);
  const own = (await core.state.members(indexKey(exchange.auth?.principal)))
    .map((member) => member.split(" "))
    .map(([id = "", createdAt, session]) => ({ id, createdAt: Number(createdAt), session }))
    .filter((task) => task.createdAt >= start && (exchange.auth || task.session === conversation.sessions?.session?.id))
    .sort((a, b) => a.createdAt - b.createdAt);
  // The cursor is a time, so tasks of one millisecond stay on one page.
  const next = own.find((task, index) => index >= core.limits.pageSize && task.createdAt !== own[index - 1]?.createdAt);
  const records = await Promise.all(own.slice(0, next && own.indexOf(next)).map(({ id }) => findTask(call, id)));
  return {
    tasks: records.flatMap((record) => (record ? legacyView(record) : [])),
    nextCursor: next && toCursor(call.method, `${next.createdAt}`),
  };
}

async function cancel({ taskId }: { taskId: string }, { call }: Run): Promise<Json> {
  await requireTask(call, taskId);
  let cancelled = false;
  const record = await changeTask(call.core, taskId, () => {
    cancelled = true;
    return ending("cancelled");
  });
  if (!cancelled || record?.status !== "cancelled")
    throw invalidParams(`The task has already ended as ${record?.status ?? "expired"}`);
  return legacyView(record);
}

/** Resolves once the task has ended, expired or needs input. */
function notWorking({ call, signal }: Run, id: string): Promise<void> {
  let stop = noop;
  const reached = new Promise<void>((resolve, reject) => {
    const enough = (record: TaskRecord | undefined) => {
      if (record?.status !== "working") resolve();
      return record?.status !== "working";
    };
    stop = followTask(call, id, enough, reject);
  });
  return abortable(reached, signal).finally(stop);
}

/** Puts the task's requests to the client. If the task ends meanwhile, they are withdrawn. */
async function relay(run: Run, { id, requests = {} }: TaskRecord): Promise<void> {
  const { call } = run;
  // This may not be the client that started the task.
  const missing = Object.values(requests)
    .map((request) => missingCapabilities(request, call.peer.capabilities))
    .find(Boolean);
  if (missing) throw invalidRequest(`The task waits for ${capabilityName(missing)}, which this client does not offer`);
  let overtaken = false;
  const stop = followTask(call, id, (record) => {
    overtaken = !Object.keys(requests).some((key) => Object.hasOwn(record?.requests ?? {}, key));
    if (overtaken) withdrawQuestions(call.conversation, "The task no longer waits for this", call);
    return overtaken;
  });
  const answers = await askClient(call, requests, related(id))
    .catch(async (error) => {
      // If only this request has gone, the client can come back with another.
      if (run.aborted || !call.exchange.streams || !(error instanceof ProtocolError)) throw error;
      if (!overtaken) await changeTask(call.core, id, () => failure(error.toJSON()));
    })
    .finally(stop);
  if (answers) await answerTask(call.core, id, answers);
}

/** The task's outcome, once it has one. */
async function result({ taskId }: { taskId: string }, run: Run): Promise<Json> {
  const { call } = run;
  let record = await requireTask(call, taskId);
  while (!isFinal(record.status)) {
    await call.core.bus.connect();
    await (record.status === "working" ? notWorking(run, taskId) : relay(run, record));
    record = await requireTask(call, taskId);
  }
  markDelivered(call.core, record);
  const { error } = record;
  const outcome = error?.code === ErrorCode.MissingClientCapability ? errorResult(error.message) : record.result;
  if (!outcome) throw error ? ProtocolError.from(error) : internalError("The task was cancelled");
  const converted = convert("CallToolResult", outcome, NEWEST, call.peer.revision);
  return merge(converted, { _meta: merge(metaOf(converted) ?? {}, related(taskId)) });
}

export const TASK_HANDLERS: Handlers<typeof legacyRequests> = {
  "tasks/get": async ({ taskId }, { call }) => legacyView(await requireTask(call, taskId)),
  "tasks/result": result,
  "tasks/cancel": cancel,
  "tasks/list": list,
};
