import type * as mcp from "../../generated/newest/types.js";
import type { Task } from "../../generated/newest-tasks/types.js";
import type { Era, Revision } from "../protocol/versions.js";
import type { Json } from "../util/json.js";
import { type Connection, isStartedTask } from "./connection.js";
import type { Connector } from "./connector.js";
import { listen } from "./listen.js";
import { allItems, eachItem } from "./pages.js";
import { Pipeline } from "./pipeline.js";
import { withResends } from "./resend.js";
import { followTask } from "./tasks.js";
import type {
  ArgumentsOf,
  CallOptions,
  ConnectionState,
  InputAndOptions,
  ListenEvent,
  ListenFilter,
  Method,
  ParamsOf,
  PromptsOf,
  ResultOf,
  ServerApi,
  Subscription,
  ToolResult,
  ToolsOf,
} from "./types.js";

/** A task as `startTool` gives it. It is plain JSON: save it, and pass it to `waitForTask` from any process. */
export type TaskHandle = Task & { tool: string };

type TaskRef = string | { taskId: string; tool?: string };

const idOf = (task: TaskRef) => (typeof task === "string" ? task : task.taskId);

/** A connection to one server. Results come in the newest shapes, whatever the server speaks. */
export class Client<S extends ServerApi = ServerApi> {
  readonly #connector: Connector;
  readonly #pipeline: Pipeline;

  /** Use `connect`. */
  constructor(connector: Connector) {
    this.#connector = connector;
    this.#pipeline = new Pipeline(connector);
  }

  /** For what each era does in its own way, outside the cache and the middleware. */
  #onConnection<T>(options: CallOptions, use: (connection: Connection) => Promise<T>): Promise<T> {
    return withResends(this.#connector, { options }, use);
  }

  /** Whether the client has a connection. `onStateChange` hears of each change. */
  get state(): ConnectionState {
    return this.#connector.status;
  }
  /** The process id of a server that runs as a child, while it is connected. */
  get pid(): number | undefined {
    return this.#connector.status === "connected" ? this.#connector.connection.rpc.channel.child?.pid : undefined;
  }
  /** The revision that was negotiated. */
  get revision(): Revision {
    return this.#connector.connection.server.revision;
  }
  /** For the `era` option of a later `connect`. */
  get era(): Era {
    return this.#connector.connection.era;
  }
  /** What the server says of itself. Unverified. */
  get serverInfo(): mcp.Implementation | undefined {
    return this.#connector.connection.server.info;
  }
  /** What the server declares. */
  get capabilities(): mcp.ServerCapabilities {
    return this.#connector.connection.server.capabilities;
  }
  /** The server's text for the model, if it has one. */
  get instructions(): string | undefined {
    return this.#connector.connection.server.instructions;
  }

  /** All tools, from every page. */
  listTools(options: CallOptions = {}): Promise<mcp.Tool[]> {
    return allItems(this.#pipeline.tools.pages(options));
  }
  /** All prompts, from every page. */
  listPrompts(options: CallOptions = {}): Promise<mcp.Prompt[]> {
    return allItems(this.#pipeline.list("prompts/list", options));
  }
  /** All resources, from every page. */
  listResources(options: CallOptions = {}): Promise<mcp.Resource[]> {
    return allItems(this.#pipeline.list("resources/list", options));
  }
  /** All resource templates, from every page. */
  listResourceTemplates(options: CallOptions = {}): Promise<mcp.ResourceTemplate[]> {
    return allItems(this.#pipeline.list("resources/templates/list", options));
  }

  /** The same lists as iterators, which fetch each page when it is reached. */
  tools(options: CallOptions = {}): AsyncIterable<mcp.Tool> {
    return eachItem(this.#pipeline.tools.pages(options));
  }
  /** Each prompt, fetching pages as they are needed. */
  prompts(options: CallOptions = {}): AsyncIterable<mcp.Prompt> {
    return eachItem(this.#pipeline.list("prompts/list", options));
  }
  /** Each resource, fetching pages as they are needed. */
  resources(options: CallOptions = {}): AsyncIterable<mcp.Resource> {
    return eachItem(this.#pipeline.list("resources/list", options));
  }
  /** Each resource template, fetching pages as they are needed. */
  resourceTemplates(options: CallOptions = {}): AsyncIterable<mcp.ResourceTemplate> {
    return eachItem(this.#pipeline.list("resources/templates/list", options));
  }

  /** The final result: requests for input are answered, and a task is followed to its end. */
  callTool<Name extends keyof ToolsOf<S> & string>(
    name: Name,
    ...rest: ArgumentsOf<ToolsOf<S>[Name]>
  ): Promise<ToolResult<ToolsOf<S>[Name]>>;
  callTool(name: string, args?: unknown, options: CallOptions = {}): Promise<unknown> {
    return this.#pipeline.call("tools/call", { name, arguments: args ?? {} }, options);
  }

  /** Reads a resource. Rejects with a `ProtocolError` if there is none. */
  readResource(uri: string, options?: CallOptions): Promise<mcp.ReadResourceResult> {
    return this.request("resources/read", { uri }, options);
  }

  /** Gets a prompt's messages for these arguments. */
  getPrompt<Name extends keyof PromptsOf<S> & string>(
    name: Name,
    ...rest: ArgumentsOf<PromptsOf<S>[Name]>
  ): Promise<mcp.GetPromptResult>;
  getPrompt(name: string, args: unknown = {}, options: CallOptions = {}): Promise<unknown> {
    return this.#pipeline.call("prompts/get", { name, arguments: args }, options);
  }

  /** Asks for values for a prompt's argument or a template's variable. */
  complete(params: Omit<mcp.CompleteRequestParams, "_meta">, options?: CallOptions): Promise<mcp.CompleteResult> {
    return this.request("completion/complete", params, options);
  }

  /** Any request, taken to its final result. A method of the protocol is typed and checked, and any other is custom. */
  request<M extends Method>(method: M, ...rest: InputAndOptions<ParamsOf<M>>): Promise<ResultOf<M>>;
  /** A custom request, whose params and result the protocol does not define. */
  request<Result = mcp.Result, M extends string = string>(
    method: M extends Method ? never : M,
    params?: object,
    options?: CallOptions,
  ): Promise<Result>;
  request(method: string, params: object = {}, options: CallOptions = {}): Promise<unknown> {
    return this.#pipeline.call(method, { ...params }, options);
  }

  /** One round, for callers who answer by hand: send the same params again, with `inputResponses` and `requestState`. */
  step<M extends Method>(
    method: M,
    params: ParamsOf<M>,
    options: CallOptions = {},
  ): Promise<ResultOf<M> | mcp.InputRequiredResult> {
    return this.#pipeline.call(method, params, options, "input");
  }

  /** Like `callTool`, but gives the handle if the server runs the call as a task. */
  startTool<Name extends keyof ToolsOf<S> & string>(
    name: Name,
    ...rest: ArgumentsOf<ToolsOf<S>[Name]>
  ): Promise<{ task: TaskHandle; result?: undefined } | { task?: undefined; result: ToolResult<ToolsOf<S>[Name]> }>;
  async startTool(tool: string, args?: unknown, options: CallOptions = {}): Promise<unknown> {
    const params = { name: tool, arguments: args ?? {} };
    const result = await this.#pipeline.call<Json>("tools/call", params, options, "task");
    return isStartedTask(result) ? { task: { ...result.task, tool } } : { result };
  }

  /** Follows a task to its result. Aborting stops the wait and leaves the task running. */
  async waitForTask(task: TaskRef, options: CallOptions = {}): Promise<mcp.CallToolResult> {
    const result = await followTask(this.#connector, idOf(task), options);
    const tool = typeof task === "string" ? undefined : task.tool;
    if (tool !== undefined) await this.#pipeline.tools.checkOutput(tool, result, options);
    return result as mcp.CallToolResult;
  }

  /** The state of a task now. */
  getTask(task: TaskRef, options: CallOptions = {}): Promise<Task> {
    return this.#onConnection(options, (connection) => connection.getTask(idOf(task), options));
  }

  /** Does nothing to a task that has ended. */
  cancelTask(task: TaskRef, options: CallOptions = {}): Promise<void> {
    return this.#onConnection(options, (connection) => connection.cancelTask(idOf(task), options));
  }

  /** Only 2025-11-25 has this. */
  listTasks(options: CallOptions = {}): Promise<Task[]> {
    return this.#onConnection(options, (connection) => connection.listTasks(options));
  }

  /** Resolves once the server has agreed. The subscription is made again whenever it is lost, until it is closed. */
  listen(
    filter: ListenFilter,
    handler: (event: ListenEvent) => void,
    options: CallOptions = {},
  ): Promise<Subscription> {
    return listen(this.#connector, filter, handler, options);
  }

  /** Resolves once the server has answered. */
  async ping(options: CallOptions = {}): Promise<void> {
    await this.#onConnection(options, (connection) => connection.ping(options));
  }

  /** Sets the lowest level that `onLog` gets. */
  setLogLevel(level: mcp.LoggingLevel, options: CallOptions = {}): Promise<void> {
    this.#connector.state.settings.logLevel = level;
    return this.#onConnection(options, (connection) => connection.logLevelChanged(options));
  }

  /** Tells the server that the `roots` function would now give something else. */
  rootsChanged(): Promise<void> {
    return this.#onConnection({}, (connection) => connection.rootsChanged());
  }

  /** Fails all calls that are under way, and ends the session or the child process. Closing twice is fine. */
  close(): Promise<void> {
    return this.#connector.close();
  }
}
