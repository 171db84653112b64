import { modernRequests } from "../../generated/descriptors/client.js";
import type { CacheableResult, InputRequiredResult, Tool } from "../../generated/newest/types.js";
import { ErrorCode, hasCode } from "../protocol/errors.js";
import { metaOf } from "../protocol/jsonrpc.js";
import { overLimit } from "../protocol/limits.js";
import { sleep, through } from "../util/async.js";
import { type Json, merge, set } from "../util/json.js";
import { answerAll } from "./answers.js";
import { isCacheable } from "./cache.js";
import { type Call, type Connection, isStartedTask } from "./connection.js";
import type { Connector } from "./connector.js";
import { InvalidResponseError } from "./errors.js";
import { type Page, pages } from "./pages.js";
import { withResends } from "./resend.js";
import { followTask } from "./tasks.js";
import { ToolCatalog } from "./tool-catalog.js";
import type { CallOptions, ClientCall, Method } from "./types.js";

const isInputRequired = (result: Json): result is InputRequiredResult => result.resultType === "input_required";

/** Takes calls from their params to their results, in both eras. */
export class Pipeline {
  readonly tools: ToolCatalog;

  constructor(private readonly connector: Connector) {
    this.tools = new ToolCatalog(connector, (options) => this.list<Tool>("tools/list", options));
  }

  /** A call's whole life. `stopAt` hands a request for input, or a task, to the caller instead of seeing it through. */
  call<Result>(method: string, params: Json, options: CallOptions, stopAt?: "input" | "task"): Promise<Result>;
  async call(method: string, given: Json, options: CallOptions, stopAt?: "input" | "task"): Promise<Json> {
    const { connector, tools } = this;
    const params = options.meta ? set(given, "_meta", merge(metaOf(given) ?? {}, options.meta)) : given;
    const isTool = method === "tools/call";
    const call: Call = { options, stepped: stopAt === "input", tools: isTool ? tools : undefined };
    if (isTool && connector.connection.needsToolList && tools.stale) await tools.refresh(options);

    let result = await this.request(method, params, call);
    for (let round = 1; isInputRequired(result); round++) {
      if (call.stepped) return result;
      result = await this.retry(method, params, call, result, round);
    }
    if (!isTool) return result;

    if (isStartedTask(result)) {
      if (stopAt === "task") return result;
      result = await followTask(connector, result.task.taskId, options, result);
    }
    const checking = tools.checkOutput(String(params.name), result, options);
    if (checking) await checking;
    return result;
  }

  /** One round of a call: through the middleware, to the cache or the server. */
  private request(method: string, params: Json, call: Call): Promise<Json> {
    const attempt = (connection: Connection) => this.runMiddleware(connection, method, params, call);
    return withResends(this.connector, call, attempt, { method, params });
  }

  /** The cache comes after the middleware, which may change the params or the result for each user. */
  private getOrSend(connection: Connection, method: string, params: Json, call: Call): Promise<Json> {
    const mayCache = connection.cachesResults && !call.options.onBehalfOf && isCacheable(method, params);
    if (!mayCache) return connection.request(method, params, call);
    const send = () => connection.request(method, params, call);
    return this.connector.state.cache.getOrSend(method, params, call.options, connection.rpc.channel, send);
  }

  private runMiddleware(connection: Connection, method: string, params: Json, call: Call): Promise<Json> {
    const { middleware } = this.connector.state.settings.options;
    if (!middleware) return this.getOrSend(connection, method, params, call);
    const seen: ClientCall & { id?: number | undefined } = { method, params, revision: connection.server.revision };
    return through(middleware, seen, () => {
      call.requestId = undefined;
      return this.getOrSend(connection, method, seen.params, call).finally(() => {
        seen.id = call.requestId;
      });
    });
  }

  /** Answers a round of input, and sends the request again. If it does not get that far, the server is told. */
  private async retry(method: string, params: Json, call: Call, asking: InputRequiredResult, round: number) {
    const { onClose } = this.connector;
    const giveUp = async () => {
      call.giveUp?.();
      call.giveUp = undefined;
    };
    onClose.add(giveUp);
    try {
      const inputResponses = await this.answerRound(asking, round, call.options);
      return await this.request(method, { ...params, inputResponses, requestState: asking.requestState }, call);
    } catch (error) {
      giveUp();
      throw error;
    } finally {
      onClose.delete(giveUp);
    }
  }

  private async answerRound(result: InputRequiredResult, round: number, options: CallOptions) {
    const { settings, signal: closed } = this.connector.state;
    const { inputRounds } = settings.limits;
    if (round > inputRounds) {
      throw new InvalidResponseError(
        overLimit("The server asked for input too often", "inputRounds", inputRounds),
        result,
      );
    }
    const { inputRequests } = result;
    // A round without a question means "not yet". With these pauses, 100 of them last about 48 s.
    if (round > 1 && Object.keys(inputRequests ?? {}).length === 0)
      await sleep(Math.min(50 * round, 500), options.signal, closed);
    return inputRequests && answerAll(settings, inputRequests, options, closed);
  }

  /** The pages of a list. A server that does not offer the list has nothing in it. */
  list<Item>(method: Method, options: CallOptions): AsyncGenerator<Page<Item>> {
    const { connector } = this;
    const request = modernRequests[method];
    const tell = (page: CacheableResult) => {
      connector.state.settings.tell(options.onPage, page);
      return page;
    };
    return pages(request, connector.state.settings.limits, (params, fresh) =>
      this.call<CacheableResult>(method, params, fresh ? { ...options, cache: false } : options).then(tell, (error) => {
        const capabilities: Json = connector.connection.server.capabilities;
        // Many servers with resources have no templates, and no method for them.
        const optional = !capabilities[request.capability ?? ""] || method === "resources/templates/list";
        if (optional && hasCode(error, ErrorCode.MethodNotFound)) return {};
        throw error;
      }),
    );
  }
}
