/** Where tools, prompts and resources come from. The registry behind `server.tool` is the first provider. */
import type { ToolExecution } from "../../generated/legacy/types.js";
import type * as mcp from "../../generated/newest/types.js";
import type { List } from "../protocol/names.js";
import type { MaybePromise } from "../util/async.js";
import type { Json } from "../util/json.js";
import type { CacheHint, Caller, Context, Draft } from "./types.js";

/** Supplies entries in wire shapes. Scopes, header bindings, paging and tasks apply to those of all providers alike. */
export interface Provider {
  /** True for one that takes any name or URI. It is asked after those that are added later. */
  fallback?: boolean;
  /** Found by name. */
  tools?: Catalog<ListedTool, ToolEntry>;
  /** Found by name. */
  prompts?: Catalog<mcp.Prompt, PromptEntry>;
  /** Found by any URI that can be read, listed or not. */
  resources?: Catalog<mcp.Resource, ResourceEntry>;
  /** Found by the template's text, for completion. */
  resourceTemplates?: Catalog<mcp.ResourceTemplate, Entry>;
  /**
   * Told when a client starts to follow a list or a resource. `changed` tells that client alone of a change. The
   * function that it returns is called at the end.
   */
  watch?(subject: { list: List } | { uri: string }, caller: Caller, changed: () => void): (() => void) | undefined;
}

/** A provider's entries of one kind. */
export interface Catalog<Item, Found> {
  /** What this caller sees: all of it, which the server then pages, or the page that starts at `cursor`. */
  list(caller: Caller, page: PageWanted): MaybePromise<readonly Item[] | Page<Item>>;
  /** The entry that a request names, or `undefined` if this caller has none by that name. */
  find(key: string, caller: Caller): MaybePromise<Found | undefined>;
}

/** The page that a client asks for. */
export interface PageWanted {
  /** The `nextCursor` of the page before, if there was one. */
  cursor: string | undefined;
  /** The most items that the page should have. */
  size: number;
}

/** One page of a list that its provider pages. It is private unless it has a `cacheScope`, which as `undefined` leaves that to the `cache` option. */
export interface Page<Item> extends CacheHint {
  /** The items, in wire shapes. */
  items: readonly Item[];
  /** Comes back as the `cursor` of the next page. The client can alter it. */
  nextCursor?: string | undefined;
}

/** `execution` says whether the tool runs as a task. Only clients whose revision has that member get it. */
export type ListedTool = mcp.Tool & { execution?: ToolExecution };

type Answer<Result> = Draft<Result> | mcp.InputRequiredResult | Json;

/** What a provider finds for a request. */
export interface Entry {
  /** A network caller's token must have all of these. */
  readonly scopes?: readonly string[] | undefined;
  /** Suggests values for an argument or a variable. */
  complete?(
    params: Omit<mcp.CompleteRequestParams, "_meta">,
    ctx: Context,
  ): MaybePromise<mcp.CompleteResult["completion"]>;
}

/** A tool that a provider has found. */
export interface ToolEntry extends Entry {
  /** The tool as it is listed. */
  readonly definition: ListedTool;
  /**
   * Runs within the request, before any task is made. Gives the arguments for `invoke`, or a result to end with.
   * It runs `again` within a task after `invoke` has returned an `InputRequiredResult`.
   */
  prepare?(args: Json, ctx: Context, run: { again: boolean }): MaybePromise<{ args: Json } | { result: object }>;
  /** Calls the tool. Nothing but `prepare` has checked the arguments. */
  invoke(args: Json, ctx: Context): MaybePromise<Answer<mcp.CallToolResult>>;
}

/** A prompt that a provider has found. */
export interface PromptEntry extends Entry {
  /** Gets the prompt. */
  invoke(args: Record<string, string>, ctx: Context): MaybePromise<Answer<mcp.GetPromptResult>>;
}

/** A resource that a provider has found. */
export interface ResourceEntry extends Entry {
  /** The resource exists, but not for this caller, who hears nothing of it and gets no other in its place. */
  readonly hidden?: boolean;
  /** Reads the resource. `null` means that there is none. */
  invoke(uri: string, ctx: Context): MaybePromise<Answer<mcp.ReadResourceResult> | null>;
}
