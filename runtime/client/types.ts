import type { modernRequests } from "../../generated/descriptors/client.js";
import type * as mcp from "../../generated/newest/types.js";
import type { Task } from "../../generated/newest-tasks/types.js";
import type { Revision } from "../protocol/versions.js";
import type { MaybePromise } from "../util/async.js";
import type { Json } from "../util/json.js";

/** A request as client middleware sees it. `params` may be replaced before `next` is called. */
export interface ClientCall {
  /** Such as "tools/call". */
  readonly method: string;
  /** The revision that the server speaks. */
  readonly revision: Revision;
  /** The request's params, in the newest shapes. */
  params: Json;
  /** The request's JSON-RPC id, once `next` has settled. A result from the cache has none. */
  readonly id?: number | undefined;
}

/** Wraps a request. `next` gives the result, from the server or the cache. */
export type ClientMiddleware = (call: ClientCall, next: () => Promise<Json>) => Promise<Json>;

/** How far a call has come. */
export type Progress = Pick<mcp.ProgressNotificationParams, "progress" | "total" | "message">;

/** "lost" lasts until the next call, or a subscription, reconnects. "closed" is final. */
export type ConnectionState = "connected" | "lost" | "reconnecting" | "closed";

/** What `onStateChange` gets. */
export interface StateChange {
  /** The new value of `client.state`. */
  state: ConnectionState;
  /** Why the connection was lost, or could not be restored. */
  error?: unknown;
}

/** `signal` is aborted when the answer is no longer wanted. */
type Answerer<Params, Result> = (params: Params, ask: { signal: AbortSignal }) => MaybePromise<Result>;

/** What a client or a single call does with a server's questions and logs. A call's own take the place of the client's. */
export interface Handlers {
  /** Answers forms, and requests to open a URL. */
  onElicit?: Answerer<mcp.ElicitRequestParams, mcp.ElicitResult> | undefined;
  /** Answers requests for a model's message. */
  onSample?: Answerer<mcp.CreateMessageRequestParams, mcp.CreateMessageResult> | undefined;
  /** The folders that servers may work in. If the answer of a client's function changes, call `rootsChanged`. */
  roots?: readonly mcp.Root[] | (() => MaybePromise<readonly mcp.Root[]>) | undefined;
  /** Gets log messages from `logLevel` up. */
  onLog?: ((message: mcp.LoggingMessageNotificationParams) => void) | undefined;
}

/** What every call takes. */
export interface CallOptions extends Handlers {
  /** Cancels the call. */
  signal?: AbortSignal | undefined;
  /** How long the call may go without an answer or progress. By default, the client's. */
  timeoutMs?: number | undefined;
  /** How long the call may take in all. By default, the client's. */
  totalTimeoutMs?: number | undefined;
  /** A 2026-07-28 task has no progress. `onStatus` works in both eras. */
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Hears of each change of the task, if the call runs as one. */
  onStatus?: ((task: Task) => void) | undefined;
  /** While this call runs, `onLog` also gets messages from this level up. */
  logLevel?: mcp.LoggingLevel | undefined;
  /** False asks the server even if a fresh result is cached. */
  cache?: boolean;
  /** Added to the request's `_meta`. */
  meta?: Json | undefined;
  /** For a list: gets each page as the server gave it, with its cache hints. */
  onPage?: ((page: mcp.CacheableResult) => void) | undefined;
  /** Told when a legacy server asks a question on this call's own HTTP stream, and so says whose the question is. */
  onOwnQuestion?: (() => void) | undefined;
  /**
   * The caller for whom the call is passed on. A modern server is told that caller's capabilities in place of the
   * client's, and if caller and server are both legacy, errors keep their legacy codes. The cache is not used.
   */
  onBehalfOf?: { readonly revision: Revision; readonly clientCapabilities: mcp.ClientCapabilities } | undefined;
}

/** The lists, resources and tasks to hear of. */
export type ListenFilter = mcp.SubscriptionFilter & { taskIds?: string[] };

/** `gap` says that notifications may have been missed, so that anything may have changed. */
export type ListenEvent =
  | { method: `notifications/${"tools" | "prompts" | "resources"}/list_changed`; params?: undefined }
  | { method: "notifications/resources/updated"; params: { uri: string } }
  | { method: "notifications/tasks"; params: Task }
  | { method: "gap"; params?: undefined };

/** What `listen` gives. */
export interface Subscription {
  /** The part of the filter that the server agreed to. */
  readonly granted: ListenFilter;
  /** Stops listening. */
  close(): Promise<void>;
}

type Requests = typeof modernRequests;

/** The methods of the newest revision. Those of tasks differ by era, and have functions of their own. */
export type Method = Exclude<keyof Requests, `tasks/${string}`>;

/** The client adds the protocol's own part of `_meta`. */
export type ParamsOf<M extends Method> = Omit<NonNullable<Requests[M]["~params"]>, "_meta"> & { _meta?: Json };

export type ResultOf<M extends Method> = NonNullable<Requests[M]["result"]["~type"]>;

/** A server's tools and prompts by name, as `mcpwright types` writes them. */
interface ListedApi {
  /** Each tool's arguments and structured result. */
  tools: Record<string, { input: unknown; output: unknown }>;
  /** Each prompt's arguments. If this is left out, any prompt may be asked for. */
  prompts?: Record<string, { input: unknown }>;
}

/** What can type a client: `typeof server`, or the `Api` that `mcpwright types` writes. */
export type ServerApi = { readonly "~tools": unknown } | ListedApi;

/** The tools of an API. If it names none in particular, any name and any arguments. */
export type ToolsOf<S> = ServerApi extends S
  ? AnyTools
  : S extends { "~tools": infer Tools }
    ? unknown extends Tools
      ? AnyTools
      : Tools
    : Part<S, "tools">;
type AnyTools = Record<string, { input: object; output: unknown }>;

/** The same for prompts, which `typeof server` does not list. */
export type PromptsOf<S> = ServerApi extends S
  ? AnyPrompts
  : S extends { prompts: infer Prompts }
    ? Prompts
    : AnyPrompts;
type AnyPrompts = Record<string, { input: Record<string, string> }>;

/**
 * The brackets stop this from distributing. Otherwise the compiler reads each call's arguments against the union of
 * all tools' inputs before it knows the name, and 500 calls among 500 tools take several times as long to check.
 */
type Part<Whole, Key extends string> = [Whole] extends [Record<Key, infer Value>] ? Value : never;

/** A call's last arguments. The input may be left out if none of its members is required. */
export type InputAndOptions<Input> =
  Record<never, never> extends Input ? [input?: Input, options?: CallOptions] : [input: Input, options?: CallOptions];

export type ArgumentsOf<Entry> = InputAndOptions<Part<Entry, "input">>;

export type ToolResult<Tool> = Omit<mcp.CallToolResult, "structuredContent"> & {
  /** Absent when `isError` is true. */
  structuredContent?: Part<Tool, "output">;
};
