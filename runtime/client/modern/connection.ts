/** The stateless era: each request carries the client's metadata, and notifications come on listen streams. */

import { anyResult, inputRequired, modernRequests } from "../../../generated/descriptors/client.js";
import type { SentRequest } from "../../../generated/descriptors/types.js";
import type { ClientCapabilities, Implementation } from "../../../generated/newest/types.js";
import { CreateTaskResult, DetailedTask } from "../../../generated/newest-tasks/definitions.js";
import type { Task } from "../../../generated/newest-tasks/types.js";
import { NEWEST, type Revision } from "../../../generated/revisions.js";
import { ConnectionError, ErrorCode, hasCode, invalidParams, ProtocolError } from "../../protocol/errors.js";
import { metaOf, type Notification } from "../../protocol/jsonrpc.js";
import { mirrorHeaders } from "../../protocol/mirrored-headers.js";
import { Meta, TASKS_EXTENSION } from "../../protocol/names.js";
import { plainTask } from "../../protocol/tasks.js";
import { convert } from "../../translate/convert.js";
import { parse } from "../../translate/lenient.js";
import { abortable } from "../../util/async.js";
import { isObject, type Json, merge, set } from "../../util/json.js";
import { answerAll } from "../answers.js";
import { answersQuestions } from "../attribution.js";
import type { Call, FollowedTask, Stream } from "../connection.js";
import {
  Connection,
  isNotification,
  NO_TIMEOUT,
  pollDelay,
  throwAsOutage,
  toChange,
  wantsProgress,
} from "../connection.js";
import { invalidAnswer, TaskCancelledError, TimeoutError } from "../errors.js";
import { metaJson } from "../request-text.js";
import type { Rpc, StartedRequest } from "../rpc.js";
import type { ClientState } from "../state.js";
import { descriptorOf } from "../translator.js";
import type { CallOptions, ListenEvent, ListenFilter } from "../types.js";

export class ModernConnection extends Connection {
  readonly era = "modern";
  readonly mirrorsHeaders = this.rpc.channel.perRequest === true;
  readonly needsToolList = this.mirrorsHeaders;
  readonly cachesResults = true;
  private readonly capabilities: ClientCapabilities;
  /** What every request says of the client. */
  private readonly meta: Json;
  private readonly metaJson: string;

  constructor(rpc: Rpc, state: ClientState, revision: Revision) {
    super(rpc, state, { revision, capabilities: {} }, revision);
    const { info, capabilities, options } = state.settings;
    const extensions = { ...(options.tasks !== false && { [TASKS_EXTENSION]: {} }), ...capabilities.extensions };
    this.capabilities = Object.keys(extensions).length > 0 ? { ...capabilities, extensions } : capabilities;
    this.meta = {
      [Meta.protocolVersion]: revision,
      [Meta.clientCapabilities]: this.capabilities,
      [Meta.clientInfo]: info,
    };
    this.metaJson = this.writeMeta(this.meta, false);
  }

  /** Learns what the server says of itself. Gives its revisions, unless the answer is not a modern one. */
  async discover(): Promise<string[] | undefined> {
    const request = modernRequests["server/discover"];
    const raw = await this.send(request, {}, {});
    if (!isObject(raw) || !Array.isArray(raw.supportedVersions)) return undefined;
    const result = this.translator.readResult(request, raw);
    this.server.info = result._meta?.[Meta.serverInfo] ?? (raw.serverInfo as Implementation | undefined);
    this.server.capabilities = result.capabilities;
    this.server.instructions = result.instructions;
    return result.supportedVersions;
  }

  protected start(
    request: SentRequest<unknown, unknown>,
    given: Json,
    { options, tools }: Call,
    onNotification?: (message: Notification) => void,
  ): StartedRequest {
    const { method } = request;
    const { revision } = this.server;
    const full = this.metaFor(given, options);
    if (request.request) {
      const message = { jsonrpc: "2.0", id: 0, method, params: { ...given, _meta: full } };
      parse(request.request, message, (fault) => invalidParams(`Invalid ${method} request: ${fault}`));
    }
    const params = this.translator.writeParams(request, given);
    const progress = wantsProgress(request, options);
    const meta = full === this.meta ? this.metaJson : this.writeMeta(full, progress);
    const headers = this.mirrorsHeaders ? mirrorHeaders(request, given, tools?.headerBindings(given.name)) : undefined;
    return this.rpc.start(method, params, options, { revision, headers, onNotification, meta, progress });
  }

  /** Gives `this.meta` itself if the call adds nothing. */
  private metaFor(params: Json, options: CallOptions): Json {
    const own = metaOf(params);
    let meta = own ? merge(own, this.meta) : this.meta;
    const capabilities =
      options.onBehalfOf?.clientCapabilities ??
      (answersQuestions(options) && this.settings.capabilitiesWith(options, this.capabilities));
    if (capabilities) meta = set(meta, Meta.clientCapabilities, capabilities);
    const logLevel = this.lowestLevel(options);
    return logLevel ? set(meta, Meta.logLevel, logLevel) : meta;
  }

  private writeMeta(meta: Json, progress: boolean): string {
    return metaJson(convert("RequestMetaObject", meta, NEWEST, this.server.revision), progress);
  }

  async request(method: string, params: Json, call: Call): Promise<Json> {
    if (call.options.onLog) await abortable(this.attribution.begin(), call.options.signal);
    const request = descriptorOf(modernRequests, method);
    const { id, result } = this.start(request, params, call);
    call.requestId = id;
    call.giveUp = undefined;
    const raw = await result;
    const resultType = isObject(raw) && raw.resultType;
    if (resultType === "task" && method === "tools/call") {
      return { resultType, task: plainTask(this.translator.read(CreateTaskResult, raw, invalidAnswer(method, raw))) };
    }
    if (resultType === "input_required" && (request.mayAsk || request.result === anyResult)) {
      call.giveUp = () => this.cancelled(id);
      return this.translator.read(inputRequired, raw, invalidAnswer(method, raw));
    }
    return this.translator.readResult(request, raw);
  }

  override isExpired(error: unknown): boolean {
    return super.isExpired(error) || hasCode(error, ErrorCode.UnsupportedVersion);
  }

  isToolListOutdated(error: unknown): boolean {
    return this.mirrorsHeaders && hasCode(error, ErrorCode.HeaderMismatch);
  }

  async subscribe(filter: ListenFilter, deliver: (event: ListenEvent) => void, options: CallOptions): Promise<Stream> {
    const { taskIds, ...changes } = filter;
    const notifications = this.server.capabilities.extensions?.[TASKS_EXTENSION] ? filter : changes;
    const controller = new AbortController();
    const acknowledged = new Promise<ListenFilter>((resolve, reject) => {
      const call = { options: { ...NO_TIMEOUT, signal: controller.signal } };
      const onNotification = (message: Notification) => {
        if (isNotification(message, "notifications/subscriptions/acknowledged")) resolve(message.params.notifications);
        if (message.method === "notifications/cancelled") controller.abort();
        const event = toChange(message) ?? this.toTaskEvent(message);
        if (event) deliver(event);
      };
      const { result } = this.start(modernRequests["subscriptions/listen"], { notifications }, call, onNotification);
      const unacknowledged = () => reject(new ConnectionError("The subscription ended before it began"));
      result.then(unacknowledged, reject).then(() => controller.abort());
    });
    const timeoutMs = options.timeoutMs ?? this.settings.timeoutMs;
    try {
      const granted = await abortable(this.rpc.waitAtMost(timeoutMs, acknowledged), options.signal);
      if (!granted) throw new TimeoutError(`subscriptions/listen was not acknowledged in ${timeoutMs} ms (timeoutMs)`);
      return { granted, ended: controller.signal, close: async () => controller.abort() };
    } catch (error) {
      controller.abort();
      throw error;
    }
  }

  private toTaskEvent({ method, params }: Notification): ListenEvent | undefined {
    if (method !== "notifications/tasks") return undefined;
    return { method, params: plainTask(this.translator.read(DetailedTask, params, invalidAnswer(method, params))) };
  }

  ping(options: CallOptions): Promise<unknown> {
    return this.request("server/discover", {}, { options });
  }

  // Each request says the level, and roots are asked for when they are needed.
  async logLevelChanged(): Promise<void> {}
  async rootsChanged(): Promise<void> {}

  private async detailedTask(taskId: string, options: CallOptions) {
    const raw = await this.send(modernRequests["tasks/get"], { taskId }, options);
    return this.translator.read(DetailedTask, raw, invalidAnswer("tasks/get", raw));
  }

  async getTask(taskId: string, options: CallOptions): Promise<Task> {
    return plainTask(await this.detailedTask(taskId, options));
  }

  async listTasks(): Promise<Task[]> {
    throw new ProtocolError(ErrorCode.MethodNotFound, `${this.server.revision} cannot list tasks: keep their ids`);
  }

  async cancelTask(taskId: string, options: CallOptions): Promise<void> {
    await this.send(modernRequests["tasks/cancel"], { taskId }, options);
  }

  async advanceTask(followed: FollowedTask): Promise<Json | number> {
    const { taskId, answers } = followed;
    const { signal, timeoutMs, onStatus } = followed.options;
    const task = await this.detailedTask(taskId, { signal, timeoutMs }).catch(throwAsOutage);
    this.settings.tell(onStatus, plainTask(task));
    // The result has been converted with its task.
    if (task.status === "completed")
      return this.translator.readResult(modernRequests["tools/call"], task.result, NEWEST);
    if (task.status === "failed") throw ProtocolError.from(task.error);
    if (task.status === "cancelled") throw new TaskCancelledError(taskId);
    const shown = task.status === "input_required" ? Object.entries(task.inputRequests) : [];
    // A task may go on showing a question for a while after its answer was acknowledged.
    const requests = shown.filter(([key]) => !answers.has(key) || answers.get(key));
    if (requests.length === 0) return pollDelay(task);
    // Keys repeat between polls, and the person is asked once even if the update has to be sent again.
    const fresh = requests.filter(([key]) => !answers.has(key));
    const given = await answerAll(this.settings, Object.fromEntries(fresh), followed.options, this.state.signal).catch(
      (error) => {
        followed.handlerFailed = true;
        throw error;
      },
    );
    for (const [key, response] of Object.entries(given)) answers.set(key, response);
    const inputResponses = Object.fromEntries(requests.map(([key]) => [key, answers.get(key)]));
    await this.send(modernRequests["tasks/update"], { taskId, inputResponses }, { signal, timeoutMs }).catch(
      throwAsOutage,
    );
    for (const [key] of requests) answers.set(key, undefined);
    return 0;
  }

  override cancelled(requestId: number): void {
    // Over HTTP the broken connection says it.
    if (!this.rpc.channel.perRequest) super.cancelled(requestId);
  }

  protected handleNotification(message: Notification): boolean {
    const change = toChange(message);
    if (change) this.state.changed(change);
    const isCancellation = message.method === "notifications/cancelled";
    const id = isCancellation ? message.params?.requestId : metaOf(message.params)?.[Meta.subscriptionId];
    const subscription = this.rpc.pending.get(id)?.onNotification;
    subscription?.(message);
    return Boolean(change || subscription || isCancellation);
  }
}
