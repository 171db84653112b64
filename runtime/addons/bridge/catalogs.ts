/** The upstreams' tools, prompts and resources as a provider's catalogs. */
import { ErrorCode, ProtocolError } from "../../connect.js";
import type { CompleteResult } from "../../index.js";
import {
  type Caller,
  type Context,
  type Entry,
  type ListedTool,
  type Provider,
  TASKS_EXTENSION,
  type ToolEntry,
} from "../../server/index.js";
import { abortable, handled, isThenable, type MaybePromise, noop } from "../../util/async.js";
import { type Json, merge, omit } from "../../util/json.js";
import { isModern } from "./callers.js";
import type { Directory, Place } from "./directory.js";
import { type OnTask, relay } from "./relay.js";
import type { Upstream } from "./upstream.js";
import type { Watchers } from "./watchers.js";

const OPTIONAL = { execution: { taskSupport: "optional" } } as const;

/** Only a server's answer says whether a call is a task, and it may ask before that. So the call is made first, and the bridge follows suit. */
function askingFirst(
  definition: ListedTool,
  call: (args: Json, ctx: Context, onTask: OnTask) => Promise<Json>,
): ToolEntry {
  let running: Promise<Json>;
  let becameTask = noop;
  return {
    definition,
    prepare: (args, ctx) =>
      new Promise((resolve, reject) => {
        const onTask = () => {
          resolve({ args });
          const became = new Promise<void>((done) => {
            becameTask = done;
          });
          return handled(abortable(became, ctx.signal));
        };
        running = call(args, ctx, onTask);
        running.then((result) => resolve({ result }), reject);
      }),
    invoke() {
      becameTask();
      return running;
    },
  };
}

export function catalogsOf(directory: Directory, watchers: Watchers): Provider {
  async function forward(upstream: Upstream, ctx: Context, params: Json, onTask?: OnTask): Promise<Json> {
    // The call may cause an update that the caller has just subscribed to.
    const subscribing = watchers.subscribing(ctx);
    if (subscribing) await subscribing;
    const result = await relay(upstream, ctx, params, onTask);
    return directory.hasPrefixes ? directory.outerResult(upstream, result, ctx) : result;
  }

  const completing =
    ([upstream, inner]: Place, key: "name" | "uri"): Entry["complete"] =>
    async (params, ctx) => {
      const sent = merge(omit(params, "_meta"), { ref: { ...params.ref, [key]: inner } });
      return ((await relay(upstream, ctx, sent)) as CompleteResult).completion;
    };

  /** Arguments, and names that are not listed, are the upstream's to judge. Behind a filter, it might take another spelling for a hidden tool. */
  function toolEntry([upstream, inner]: Place, listed: ListedTool | undefined, caller: Caller): ToolEntry | undefined {
    if (upstream.isFiltered && !(listed && upstream.shows(listed.name))) return undefined;
    const tool = listed ?? { name: inner, inputSchema: { type: "object" } };
    const invoke = (args: Json, ctx: Context, onTask?: OnTask) =>
      forward(upstream, ctx, { name: tool.name, arguments: args }, onTask);
    const { era, capabilities } = upstream.description ?? {};
    const mayBeTask = era === "modern" ? !!capabilities?.extensions?.[TASKS_EXTENSION] : !!tool.execution;
    // The bridge follows a task for a caller who cannot, so no tool requires one here.
    const definition = mayBeTask ? merge(tool, OPTIONAL) : tool;
    const takesTask = mayBeTask && isModern(caller) && caller.clientCapabilities.extensions?.[TASKS_EXTENSION];
    return takesTask ? askingFirst(definition, invoke) : { definition, invoke };
  }

  async function read(uri: string, ctx: Context): Promise<Json | null> {
    const place = await directory.placeOfUri(uri, ctx);
    if (!place) return null;
    const [upstream, inner] = place;
    const result = await relay(upstream, ctx, { uri: inner }).catch((error) => {
      // The modern era spells "not found" as invalid params, with the URI.
      const isMissing =
        upstream.description?.era === "modern" && error.code === ErrorCode.InvalidParams && error.data?.uri;
      throw isMissing ? new ProtocolError(ErrorCode.ResourceNotFound, error.message, error.data) : error;
    });
    return directory.outerResult(upstream, result, ctx, [uri, inner]);
  }

  return {
    fallback: true,
    tools: {
      list: (caller) => directory.list("tools", caller),
      find(name, caller) {
        const place = directory.placeOfName(name) ?? directory.placeForView(name, caller);
        if (!place?.[0].offers("tools")) return undefined;
        const found: MaybePromise<ListedTool | undefined> = directory.find("tools", name, place, caller);
        return isThenable(found)
          ? found.then((tool) => toolEntry(place, tool, caller))
          : toolEntry(place, found, caller);
      },
    },
    prompts: {
      list: (caller) => directory.list("prompts", caller),
      async find(name, caller) {
        const place = directory.placeOfName(name);
        if (!place?.[0].offers("prompts")) return undefined;
        const [upstream] = place;
        const inner = (await directory.find("prompts", name, place, caller))?.name ?? place[1];
        return {
          invoke: (args, ctx) => forward(upstream, ctx, { name: inner, arguments: args }),
          complete: completing([upstream, inner], "name"),
        };
      },
    },
    resources: { list: (caller) => directory.list("resources", caller), find: () => ({ invoke: read }) },
    resourceTemplates: {
      list: (caller) => directory.list("templates", caller),
      async find(template, caller) {
        const place = await directory.placeOfUri(template, caller);
        return place && { complete: completing(place, "uri") };
      },
    },
    watch: (subject, caller, changed) => watchers.add(subject, caller, changed),
  };
}
