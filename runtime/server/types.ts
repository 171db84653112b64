/** What applications see of a request, and what they pass to a server. */
import type { modernRequests } from "../../generated/descriptors/server.js";
import type { ServedRequest } from "../../generated/descriptors/types.js";
import type * as mcp from "../../generated/newest/types.js";
import type { InferOutput, UserSchema } from "../json-schema/index.js";
import type { AuthInfo, Locals } from "../protocol/auth.js";
import type { RequestId } from "../protocol/jsonrpc.js";
import type { ProtocolSupport, Revision } from "../protocol/versions.js";
import type { Store } from "../store/store.js";
import type { MaybePromise } from "../util/async.js";
import type { Json } from "../util/json.js";
import type { Limits } from "./limits.js";
import type { ClientSession } from "./live-session.js";

/** Who is calling. */
export interface Caller {
  /** The revision that the client speaks. Handlers see the newest shapes whatever it is. */
  readonly revision: Revision;
  /** What the client can be asked for. */
  readonly clientCapabilities: mcp.ClientCapabilities;
  /** What the client says of itself. Unverified. */
  readonly clientInfo: mcp.Implementation | undefined;
  /** The verified caller, on an endpoint that has the `auth` option. */
  readonly auth: AuthInfo | undefined;
  /** A header of the HTTP request or the WebSocket upgrade. */
  readonly header: (name: string) => string | undefined;
  /** A legacy session, or a stdio or WebSocket connection. A modern HTTP request has none: its client may be anyone. */
  readonly session: ClientSession | undefined;
  /** What the endpoint's `locals` option gave for this request. Middleware may add to it. */
  readonly locals: Locals;
}

/** What the user did with a question. */
export type Elicited<T> = { action: "accept"; content: T } | { action: "decline" | "cancel"; content?: undefined };

export interface Elicit {
  /** Shows a form, and gives its content once that has passed the schema. */
  <const S extends UserSchema>(key: string, form: { message: string; schema: S }): Promise<Elicited<InferOutput<S>>>;
  /** Asks the user to open a page. "accept" means only that they agreed to. */
  (key: string, page: { message: string; url: string }): Promise<Elicited<undefined>>;
  /** Passes on a form in wire shapes, and gives the answer without checking it against the form. */
  (key: string, form: mcp.ElicitRequestFormParams): Promise<mcp.ElicitResult>;
}

/** The call that a handler or middleware is serving. It may be destructured, spread and logged. */
export interface Context extends Caller {
  /** The JSON-RPC id of the request that started the call. */
  readonly id: RequestId;
  /** Such as "tools/call". */
  readonly method: string;
  /** The request's params. Middleware may replace them before it calls `next`. */
  params: Json;
  /** Aborted when the call is cancelled, waits too long for an answer, or meets shutdown. */
  readonly signal: AbortSignal;
  /** Reports progress, if the client asked for it and the number has risen. */
  readonly progress: (progress: number, total?: number, message?: string) => void;
  /** Sends a log message, if the client wants that level. */
  readonly log: (level: mcp.LoggingLevel, data: unknown, logger?: string) => void;

  /** Asks the user, and waits for the answer. `key` names the question on the wire. */
  readonly elicit: Elicit;
  /** Asks the client's model, and waits for the answer. */
  readonly sample: (key: string, params: mcp.CreateMessageRequestParams) => Promise<mcp.CreateMessageResult>;
  /** The folders that the client lets the server work in. Those of a session are remembered until they change. */
  readonly roots: (key?: string) => Promise<mcp.Root[]>;
  /** Runs `work` once for the call, even under `asks: "replay"`, and gives its value or its error each time. */
  readonly once: <T>(key: string, work: () => MaybePromise<T>) => Promise<T>;
  /** The answers to the `InputRequiredResult` that the previous run returned. */
  readonly inputResponses: mcp.InputResponses | undefined;
  /** The `requestState` that the previous run returned. It travels sealed. */
  readonly requestState: string | undefined;

  /** The client's settings for an extension, or `undefined` if it has not declared it. */
  readonly extension: (id: string) => mcp.JSONObject | undefined;
  /** Frees the HTTP connection of a client that can poll for the rest. Does nothing for others. */
  readonly disconnect: () => void;
}

/** What a session's hooks get. */
export interface SessionContext extends Caller, Pick<Context, "signal" | "log" | "roots" | "elicit" | "sample"> {
  /** The session that the hook runs for. */
  readonly session: ClientSession;
  /** Runs `work` as a further hook, at any time while the session lasts. This context ends when its own hook returns. */
  readonly later: (work: (ctx: SessionContext) => unknown) => void;
}

/** Wraps a whole call, with its asks and its work as a task. `next` gives the final result. */
export type Middleware = (call: Context, next: () => Promise<Json>) => MaybePromise<object>;

/** Who may use an entry. */
export interface Access<Variables = Record<never, never>> {
  /** Anything but true hides the entry from this caller. A template gets a URI's variables, and none for its own listing. */
  visible?: (caller: Caller, variables: Partial<Variables>) => MaybePromise<boolean>;
  /** A network caller's token must have all of these. */
  scopes?: readonly string[];
}

/** What every tool, prompt and resource takes. */
export interface EntryConfig<Variables = Record<never, never>> extends Access<Variables> {
  /** A name for people to read. */
  title?: string;
  /** What it is for. The model chooses by this text. */
  description?: string;
  /** Images for a host to show beside it. */
  icons?: mcp.Icon[];
  /** Data of your own, or of an extension, that is listed with it. */
  _meta?: mcp.MetaObject;
  /** Takes the place of an entry with the same name or URI, if there is one. Without it, that is an error. */
  replace?: boolean;
}

/** Suggests values for a prompt's argument or a template's variable. `chosen` holds the others so far. */
export type Completer = (
  value: string,
  chosen: Record<string, string>,
  ctx: Context,
) => MaybePromise<readonly string[]>;

/** How long, and for whom, a modern client may keep a result. */
export type CacheHint = Partial<Pick<mcp.CacheableResult, "ttlMs" | "cacheScope">>;

/** What a handler gets for a schema: its checked output, or any object if there is no schema. */
export type Arguments<S> = S extends UserSchema ? InferOutput<S> : Record<string, unknown>;

/** A result as a handler writes it: the members that have defaults may be left out. */
export type Draft<T> = Omit<T, "resultType" | keyof CacheHint> & Partial<T>;

/** What `server.extension` takes. */
export interface Extension {
  /** Such as "com.example/search". */
  id: string;
  /** What the server declares for it under `capabilities.extensions`. */
  settings?: mcp.JSONObject;
  /** Served only to clients that declare the extension. */
  methods?: Record<string, (params: Json, ctx: Context) => MaybePromise<object>>;
}

/** The protocol's requests to a server, by method. */
export type Requests = typeof modernRequests;

export type ParamsOf<Descriptor> = Descriptor extends ServedRequest<infer Params, unknown> ? Params : never;
export type ResultOf<Descriptor> = Descriptor extends ServedRequest<unknown, infer Result> ? Result : never;

type CacheableMethod = {
  [Method in keyof Requests]: ResultOf<Requests[Method]> extends { ttlMs: number } ? Method : never;
}[keyof Requests];

/** The options of `new Server`. */
export interface ServerOptions {
  /** The revisions to speak, most preferred first. */
  versions?: ProtocolSupport | readonly Revision[];
  /** Tells the client's model how to use the server. */
  instructions?: string;
  /** Capabilities to declare before anything is registered for them. */
  offers?: readonly ("tools" | "prompts" | "resources" | "completions" | "tasks")[];
  /** Holds the state that instances share. Memory by default. */
  store?: Store;
  /** Seals `requestState`. Of several, the first seals and all open. Without one, a key is kept in the store. */
  secret?: string | readonly string[];
  /**
   * How a call to a modern client goes on after an ask. With "wait" it waits in this process. With "replay" it is
   * abandoned, and runs again from the top with the answers so far, for hosts where nothing outlives a request.
   * "replay" is the default only on Workers, and with a `secret` but no `store`.
   */
  asks?: "wait" | "replay";
  /** How long modern clients may keep results: for all cacheable methods, and for single ones. */
  cache?: CacheHint & { [Method in CacheableMethod]?: CacheHint };
  /**
   * Arguments of a tool or prompt that fail their schema are tried once more, with what models commonly get wrong put
   * right: `null` for an absent one, `"250"` for a number, JSON text for an array. `false` turns that off.
   */
  decodeArguments?: boolean;
  /** Integers beyond 2^53 keep all their digits when the object or array that they came in is sent on. */
  exactIntegers?: boolean;
  /** Changes single limits. */
  limits?: Partial<Limits>;
  /**
   * The text that the client and its model get for an exception. Return nothing to keep it masked, as all are by default.
   * @example errorText: (error) => (error instanceof Error ? error.message : undefined)
   */
  errorText?: (error: unknown, ctx: Context) => string | undefined;
  /** Runs once for each `ctx.session`, as it starts. It can ask a legacy client for its roots. Requests do not wait for it. */
  onSession?: (ctx: SessionContext) => unknown;
  /** Runs when a legacy client says that its roots have changed. `ctx.roots()` gives the new ones. */
  onRootsChanged?: (ctx: SessionContext) => unknown;
  /** Gets every error that is hidden from clients. By default they go to stderr. */
  onError?: (error: unknown, ctx?: Context) => void;
}
