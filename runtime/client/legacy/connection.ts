/** The handshake era: the session holds the client's metadata, and the server sends requests of its own. */
import { legacyRequests } from "../../../generated/descriptors/client.js";
import type { SentRequest } from "../../../generated/descriptors/types.js";
import { Task as LegacyTask } from "../../../generated/legacy/definitions.js";
import type { LoggingLevel } from "../../../generated/newest/types.js";
import type { Task } from "../../../generated/newest-tasks/types.js";
import { FACTS, NEWEST_LEGACY } from "../../../generated/revisions.js";
import { ErrorCode, hasCode, invalidParams, ProtocolError } from "../../protocol/errors.js";
import type { Notification, RequestId } from "../../protocol/jsonrpc.js";
import { Meta, reaches } from "../../protocol/names.js";
import { isFinal, plainTask } from "../../protocol/tasks.js";
import { parse } from "../../translate/lenient.js";
import { abortable, noop, sleep } from "../../util/async.js";
import { isObject, type Json, set } from "../../util/json.js";
import { answersQuestions, hasHandlers } from "../attribution.js";
import type { Call, FollowedTask, ServerDescription, Stream } from "../connection.js";
import { Connection, NO_TIMEOUT, pollDelay, throwAsOutage, toChange, wantsProgress } from "../connection.js";
import { invalidAnswer, TaskCancelledError, TimeoutError } from "../errors.js";
import { allItems, pages } from "../pages.js";
import type { Rpc, StartedRequest } from "../rpc.js";
import type { ClientState } from "../state.js";
import { descriptorOf, withoutMeta } from "../translator.js";
import type { CallOptions, ListenEvent, ListenFilter } from "../types.js";
import { ServerRequests } from "./server-requests.js";
import { Subscriptions } from "./subscriptions.js";
import { toVisitRound, withoutVisitRound } from "./url-visits.js";

/** A server that is busy, or answers no pings, holds up a call for this long. */
const PING_WAIT_MS = 1000;

/** Python's SDK leaves out all that is null, even the `ttl` of a task that is kept for ever. */
const withTtl = (task: unknown) => (isObject(task) ? set(task, "ttl", task.ttl ?? null) : task);

const readTask = (method: string, raw: unknown): Task =>
  plainTask(parse(LegacyTask, withTtl(raw), invalidAnswer(method, raw)));

export class LegacyConnection extends Connection {
  readonly era = "legacy";
  /** Only the tool list says which tools run as tasks. */
  readonly needsToolList: boolean;
  readonly mirrorsHeaders = false;
  readonly cachesResults = false;
  /** The `execution` of each tool that can run as a task. */
  private readonly taskTools = new Map<unknown, unknown>();
  private readonly serverRequests = new ServerRequests(this.rpc, this.settings, this.server.revision, this.attribution);
  private subscriptions!: Subscriptions;
  private sessionLevel: LoggingLevel | undefined;

  constructor(
    rpc: Rpc,
    state: ClientState,
    server: ServerDescription,
    private readonly hasTasks: boolean,
  ) {
    super(rpc, state, server, NEWEST_LEGACY);
    this.needsToolList = hasTasks && state.settings.options.tasks !== false;
    rpc.serve = this.serverRequests.serve;
  }

  async openSession(): Promise<void> {
    const { rpc, server, settings } = this;
    await rpc.notify("notifications/initialized", undefined, server.revision).catch((error) => {
      if (!(error instanceof TimeoutError)) throw error;
    });
    // Python's SDK 1.x says `subscribe: false` even where it works, so a client that passes requests on lets it judge.
    const maySubscribe = !!(server.capabilities.resources?.subscribe || settings.options.verbatim);
    this.subscriptions = new Subscriptions(this, rpc.channel.listen?.(server.revision), this.hasTasks, maySubscribe);
    await this.logLevelChanged({}).catch(settings.report);
  }

  protected start(
    request: SentRequest<unknown, unknown>,
    given: Json,
    { options }: Call,
    asTask = false,
  ): StartedRequest {
    const written = this.translator.writeParams(request, given);
    const params = asTask ? { ...written, task: {} } : written;
    const progress = wantsProgress(request, options);
    return this.rpc.start(request.method, params, options, { revision: this.server.revision, progress });
  }

  request(method: string, given: Json, call: Call): Promise<Json> {
    const params = withoutVisitRound(given);
    call.handlerFailed = false;
    if (!call.stepped) return this.sendRound(method, params, call, call.options);
    const begin = (signal: AbortSignal) => this.sendRound(method, params, call, { ...call.options, signal });
    return this.serverRequests.step(params, begin, call.options.signal);
  }

  private async sendRound(method: string, params: Json, call: Call, options: CallOptions): Promise<Json> {
    const logLevel = this.settings.logLevelOf(options);
    if (logLevel && !reaches(logLevel, this.sessionLevel)) await this.logLevelChanged(options);
    if (call.stepped || answersQuestions(options)) await this.takeEarlierQuestions(options);
    if (call.stepped || hasHandlers(options)) await abortable(this.attribution.begin(), options.signal);
    const request = descriptorOf(legacyRequests, method);
    const asTask = method === "tools/call" && !call.stepped && this.taskTools.has(params.name);
    const started = this.start(request, params, { options }, asTask);
    call.requestId = started.id;
    const { handlerErrors } = this.serverRequests;
    let raw: unknown;
    try {
      raw = await started.result;
    } catch (error) {
      handlerErrors.throwCause(started.id, error, call);
      if (options.onBehalfOf && FACTS[options.onBehalfOf.revision].era === "legacy") throw error;
      if (hasCode(error, ErrorCode.ResourceNotFound) && method === "resources/read")
        throw invalidParams(error.message, error.data);
      const round = (call.stepped || options.onElicit || this.settings.options.onElicit) && toVisitRound(error);
      if (round) return round;
      throw error;
    }
    handlerErrors.throwCause(started.id, raw, call);
    if (asTask && isObject(raw) && raw.task) {
      return { resultType: "task", task: readTask(method, raw.task), progressToken: started.id };
    }
    return method === "tools/list" && this.needsToolList ? this.readTools(request, raw) : this.readResult(request, raw);
  }

  /**
   * A question that the server has sent already is not for the call that is about to go out. On one ordered stream it
   * arrives before the answer to a ping, and so while that call is not open.
   */
  private async takeEarlierQuestions({ signal, timeoutMs = this.settings.timeoutMs }: CallOptions): Promise<void> {
    if (this.rpc.channel.perRequest) return;
    await this.ping({ signal, timeoutMs: Math.min(timeoutMs, PING_WAIT_MS) }).catch(noop);
  }

  private readResult(request: SentRequest<unknown, Json>, raw: unknown): Json {
    if (isObject(raw)) {
      raw.resultType ??= "complete";
      // Only an object is structured content here, so `null` stands for none.
      if (raw.structuredContent === null) delete raw.structuredContent;
    }
    return this.translator.readResult(request, raw);
  }

  /** Takes note of the tools that run as tasks, of which the newest shapes say nothing. */
  private readTools(request: SentRequest<unknown, Json>, page: unknown): Json {
    for (const tool of isObject(page) && Array.isArray(page.tools) ? page.tools : []) {
      if (["optional", "required"].includes(tool?.execution?.taskSupport))
        this.taskTools.set(tool.name, tool.execution);
      else this.taskTools.delete(tool?.name);
    }
    const result = this.readResult(request, page);
    const withExecution = (tool: Json) => set(tool, "execution", this.taskTools.get(tool.name));
    return this.settings.options.verbatim ? set(result, "tools", (result.tools as Json[]).map(withExecution)) : result;
  }

  /** 2025-11-25: the code for a tool that was, or was not, called as a task against its rule. */
  isToolListOutdated(error: unknown): boolean {
    return this.needsToolList && hasCode(error, ErrorCode.MethodNotFound) && /\btask/i.test(error.message);
  }

  subscribe(filter: ListenFilter, deliver: (event: ListenEvent) => void, options: CallOptions): Promise<Stream> {
    return this.subscriptions.add(filter, deliver, options);
  }

  ping(options: CallOptions): Promise<unknown> {
    return this.send(legacyRequests.ping, {}, options);
  }

  /** The session's level stays as low as a call has taken it. What nobody wants any more is dropped on arrival. */
  async logLevelChanged(options: CallOptions): Promise<void> {
    const level = this.lowestLevel(options);
    if (!level || !this.server.capabilities.logging) return;
    await this.send(
      legacyRequests["logging/setLevel"],
      { level },
      { signal: options.signal, timeoutMs: options.timeoutMs },
    );
    this.sessionLevel = level;
  }

  async rootsChanged(): Promise<void> {
    if (!this.settings.capabilities.roots) return;
    await this.rpc.notify("notifications/roots/list_changed", undefined, this.server.revision);
  }

  async getTask(taskId: string, options: CallOptions): Promise<Task> {
    return readTask("tasks/get", await this.send(legacyRequests["tasks/get"], { taskId }, options));
  }

  async listTasks(options: CallOptions): Promise<Task[]> {
    const request = legacyRequests["tasks/list"];
    const fetchPage = async (params: Json) => {
      const page = await this.send(request, params, options);
      if (isObject(page) && Array.isArray(page.tasks)) page.tasks = page.tasks.map(withTtl);
      return this.translator.readResult(request, page);
    };
    return (await allItems(pages<Task>(request, this.settings.limits, fetchPage))).map(plainTask);
  }

  async cancelTask(taskId: string, options: CallOptions): Promise<void> {
    await this.send(legacyRequests["tasks/cancel"], { taskId }, options).catch(async (error) => {
      // Cancelling a task that has ended is an error only in this era.
      if (!hasCode(error, ErrorCode.InvalidParams) || !isFinal((await this.getTask(taskId, options)).status))
        throw error;
    });
  }

  /** `tasks/result` waits for the task's end, so this takes one step. */
  async advanceTask(task: FollowedTask): Promise<Json> {
    const { taskId } = task;
    const { signal, timeoutMs, onStatus, onElicit, onSample, roots, onLog, logLevel } = task.options;
    const fetchResult = async () => {
      if (hasHandlers(task.options)) await abortable(this.attribution.begin(), signal);
      const options = { ...NO_TIMEOUT, signal, onElicit, onSample, roots, onLog, logLevel };
      const started = this.start(legacyRequests["tasks/result"], { taskId }, { options });
      const throwCause = (outcome: unknown) => this.serverRequests.handlerErrors.throwCause(started.id, outcome, task);
      await started.result.then(throwCause, throwCause);
      return started.result;
    };
    const fetchStatus = async (until = signal) => {
      const status = await this.getTask(taskId, { signal: until, timeoutMs });
      this.settings.tell(onStatus, status);
      return status;
    };
    // Status notifications are optional, and may go only to the session that started the task.
    const polling = new AbortController();
    const poll = async () => {
      for (;;) await sleep(await fetchStatus(polling.signal).then(pollDelay, () => 1000), polling.signal);
    };
    const fetching = fetchResult().finally(() => polling.abort());
    if (onStatus) poll().catch(noop);
    const raw = await fetching.catch(async (error) => {
      if (task.handlerFailed || !(error instanceof ProtocolError)) throw error;
      // Only the status tells the task's own error from one of this request.
      const { status } = await fetchStatus().catch((cause) =>
        throwAsOutage(hasCode(cause, ErrorCode.InvalidParams) ? error : cause),
      );
      if (status === "cancelled") throw new TaskCancelledError(taskId);
      return isFinal(status) ? fetchResult() : throwAsOutage(error);
    });
    // The last notification may come after the result, or not at all.
    if (onStatus) await fetchStatus().catch(noop);
    return withoutMeta(this.readResult(legacyRequests["tools/call"], raw), Meta.relatedTask);
  }

  gap(): void {
    this.announce({ method: "gap" });
  }

  private announce(event: ListenEvent): void {
    this.state.changed(event);
    this.subscriptions?.deliver(event);
  }

  override notification(raw: Notification, relatedTo?: RequestId): void {
    // 2025-11-25 allows a cancellation without an id, which the newest shapes cannot hold.
    if (raw.method === "notifications/cancelled") this.serverRequests.cancel(raw.params?.requestId);
    else super.notification(raw, relatedTo);
  }

  protected handleNotification(message: Notification): boolean {
    const { method, params } = message;
    const change = toChange(message);
    if (change) {
      this.announce(change);
    } else if (method === "notifications/tasks/status") {
      const task = readTask(method, params);
      this.settings.tell(this.state.followedTasks.get(task.taskId)?.onStatus, task);
      this.announce({ method: "notifications/tasks", params: task });
    } else {
      return false;
    }
    return true;
  }
}
