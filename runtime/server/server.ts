import type { Implementation, JSONValue, Prompt, Resource, ResourceTemplate } from "../../generated/newest/types.js";
import type { InferInput, InferOutput, UserSchema } from "../json-schema/index.js";
import type { Channel, Receiver, Transport } from "../protocol/channel.js";
import { ConnectionError } from "../protocol/errors.js";
import { checkExtensionId, LISTS, type List } from "../protocol/names.js";
import type { MaybePromise } from "../util/async.js";
import { quote } from "../util/text.js";
import { type Eras, readMessage, ServedConnection } from "./connection.js";
import { callerOf } from "./context.js";
import { Core } from "./core.js";
import { DuplexConnection } from "./duplex.js";
import { readEntry } from "./features/config.js";
import { type MethodConfig, methodRoute } from "./features/custom.js";
import { entryFor, scopeError } from "./features/entries.js";
import { type PromptConfig, type PromptHandler, promptEntry } from "./features/prompt-entry.js";
import { Registry } from "./features/registry.js";
import { type ResourceConfig, type ResourceHandler, resourceEntry } from "./features/resource-entry.js";
import { type ToolConfig, type ToolHandler, toolEntry } from "./features/tool-entry.js";
import { type AcceptOptions, type Drainable, type DuplexChannel, HOST, type Host, hostOf } from "./host.js";
import { legacyEra } from "./legacy/index.js";
import { ModernEra } from "./modern/index.js";
import type { ListedTool, Provider } from "./provider.js";
import type { Route } from "./routes.js";
import { followSession, resourceTopic } from "./subscription.js";
import type {
  Arguments,
  Completer,
  Context,
  Draft,
  Extension,
  Middleware,
  ParamsOf,
  Requests,
  ResultOf,
  ServerOptions,
} from "./types.js";

type Schema = UserSchema | undefined;

/** A value as it arrives, with each `Date` as a string. Plain JSON is left alone, since its type may be recursive. */
type Received<T> = T extends JSONValue | null
  ? T
  : T extends Date
    ? string
    : T extends object
      ? { [Key in keyof T]: Received<T[Key]> }
      : T;

/** A tool as a typed client sees it. */
type Signature<I, O> = {
  input: I extends UserSchema ? InferInput<I> : Record<string, unknown>;
  output: O extends UserSchema ? Received<InferOutput<O>> : unknown;
};

/** What a definition in wire shapes may have beside its members. */
type Extras = Pick<ToolConfig<undefined, undefined>, "visible" | "scopes" | "replace">;

/** What a method's handler gets and gives: by its descriptor if a revision defines it, and else by its own schema. */
type MethodHandler<Name, P> = Name extends keyof Requests
  ? (params: Omit<ParamsOf<Requests[Name]>, "_meta">, ctx: Context) => MaybePromise<Draft<ResultOf<Requests[Name]>>>
  : (params: Arguments<P>, ctx: Context) => MaybePromise<object>;

function createHost(core: Core, eras: Eras): Host {
  const { limits, budget, versions, state, bus, lease, transports } = core;
  return {
    limits,
    budget,
    versions,
    state,
    bus,
    lease,
    read: (text, exchange) => readMessage(core, text, exchange),
    connect: (sessions) => new ServedConnection(core, eras, sessions),
    accept: (channel, options) => new DuplexConnection(core, eras, channel, options),
    follow: (session, exchange, send) => followSession(core, session, exchange, send),
    async checkScopes(request, peer, exchange) {
      const entry = await entryFor(core, request, callerOf(peer, exchange));
      return entry && scopeError(entry, exchange);
    },
    attach(transport) {
      core.serving = true;
      transports.add(transport);
      return () => transports.delete(transport);
    },
    report: (error) => core.report(error),
  };
}

/** One set of handlers for every revision and transport. Build it once, and share it between all requests. */
export class Server<Tools = unknown> implements Transport {
  /** Only a type: it tells `connect<typeof server>` about the tools. */
  declare readonly "~tools": Tools;
  readonly #core: Core;
  readonly #registry = new Registry();
  readonly #methods = new Map<string, Route>();
  readonly #eras: Eras;
  readonly #changed = new Set<List>();

  /** Tells every client that listens, on every instance. Registering and removing do so by themselves. */
  readonly notify = {
    /** Says that a resource has new contents. */
    resourceUpdated: (uri: string): void => this.#core.bus.change(resourceTopic(uri)),
    /** Says that the list of tools is different. */
    toolsChanged: (): void => this.#core.bus.change("tools"),
    /** Says that the list of prompts is different. */
    promptsChanged: (): void => this.#core.bus.change("prompts"),
    /** Says that the list of resources or of templates is different. */
    resourcesChanged: (): void => this.#core.bus.change("resources"),
  };

  /** `info` is the name and version that clients see. */
  constructor(info: Implementation, options: ServerOptions = {}) {
    this.#core = new Core(info, options);
    this.#core.providers.push(this.#registry);
    this.#eras = { legacy: legacyEra(this.#core, this.#methods), modern: new ModernEra(this.#core, this.#methods) };
    Object.defineProperty(this, HOST, { value: createHost(this.#core, this.#eras) });
  }

  /** Changes made together give one notification. */
  #listChanged(list: List, changed = true): boolean {
    const core = this.#core;
    if (changed) core.offers.add(list);
    // Until a transport is attached, registering changes nothing that anyone has seen.
    if (changed && core.serving && !this.#changed.has(list)) {
      this.#changed.add(list);
      queueMicrotask(() => this.#changed.delete(list) && core.bus.change(list));
    }
    return changed;
  }

  /** Adds middleware around every request. The first added is the outermost. */
  use(middleware: Middleware): this {
    this.#core.middleware.push(middleware);
    return this;
  }

  /**
   * Registers a tool. `input` checks and types its arguments, and `output` its value.
   * @example server.tool("add", { input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => `${a + b}`)
   */
  tool<Name extends string, const I extends Schema = undefined, const O extends Schema = undefined>(
    name: Name,
    config: ToolConfig<I, O>,
    handler: ToolHandler<NoInfer<I>, NoInfer<O>>,
  ): Server<Tools & Record<Name, Signature<I, O>>>;
  /** Registers a tool that has no description and no schemas. */
  tool<Name extends string>(
    name: Name,
    handler: ToolHandler<undefined, undefined>,
  ): Server<Tools & Record<Name, Signature<undefined, undefined>>>;
  /** Registers a tool from its definition, such as `Tool.new(...)` gives. With an `outputSchema`, return the value. */
  tool(
    definition: ListedTool & Extras,
    handler: (
      args: Record<string, unknown>,
      ctx: Context,
    ) => ReturnType<ToolHandler<undefined, undefined>> | MaybePromise<object>,
  ): this;
  tool(...given: unknown[]): unknown {
    const [name, config, handler] = readEntry("tool", given);
    const { task, replace }: ToolConfig<Schema, Schema> = config;
    this.#registry.tools.add(name, toolEntry(name, config, handler, this.#core.options), replace);
    if (task) this.#core.offers.add("tasks");
    this.#listChanged("tools");
    return this;
  }

  /**
   * Registers one resource, or all that match an RFC 6570 template, whose variables the handler gets.
   * @example server.resource("note://{title}", { name: "note" }, ({ title }) => notes.get(title) ?? null)
   */
  resource<Uri extends string>(uri: Uri, config: ResourceConfig<Uri>, handler: ResourceHandler<Uri>): this;
  /** Registers a resource or a template from its definition, such as `Resource.new(...)` gives. */
  resource(
    definition: (Resource | ResourceTemplate) & Omit<ResourceConfig<string>, keyof Resource>,
    handler: ResourceHandler<string>,
  ): this;
  resource(...given: unknown[]): this {
    const [uri, config, handler] = readEntry("resource", given);
    const { complete, replace }: ResourceConfig<string> = config;
    const entry = resourceEntry(uri, config, handler);
    if ("template" in entry) this.#registry.templates.add(uri, entry, replace);
    else this.#registry.exact.add(uri, entry, replace);
    if (complete) this.#core.offers.add("completions");
    this.#listChanged("resources");
    return this;
  }

  /**
   * Registers a prompt. `args` checks and types its arguments.
   * @example server.prompt("review", { args: z.object({ code: z.string() }) }, ({ code }) => `Review this: ${code}`)
   */
  prompt<const A extends Schema = undefined>(
    name: string,
    config: PromptConfig<A>,
    handler: PromptHandler<NoInfer<A>>,
  ): this;
  /** Registers a prompt that has no description and no arguments. */
  prompt(name: string, handler: PromptHandler<undefined>): this;
  /** Registers a prompt from its definition, such as `Prompt.new(...)` gives. Its required arguments are checked. */
  prompt(
    definition: Prompt & Extras & { complete?: Record<string, Completer> },
    handler: (args: Record<string, string | undefined>, ctx: Context) => ReturnType<PromptHandler<undefined>>,
  ): this;
  prompt(...given: unknown[]): this {
    const [name, config, handler] = readEntry("prompt", given);
    const { complete, replace }: PromptConfig<Schema> = config;
    this.#registry.prompts.add(name, promptEntry(name, config, handler, this.#core.options), replace);
    if (complete) this.#core.offers.add("completions");
    this.#listChanged("prompts");
    return this;
  }

  /**
   * Adds a source of tools, prompts or resources that are looked up for each request, as in a database. Registered
   * entries come first, and then providers in order. Tell clients of its changes with `server.notify`.
   */
  provide(provider: Provider): this {
    this.#core.providers.push(provider);
    this.#core.providers.sort((a, b) => Number(!!a.fallback) - Number(!!b.fallback));
    for (const list of LISTS) if (provider[list]) this.#listChanged(list);
    if (provider.resourceTemplates) this.#listChanged("resources");
    return this;
  }

  /**
   * Serves a method of your own, or one that a newer revision has added, which its descriptor types and checks. The name
   * "*" serves every method that has no other handler and is in no revision.
   */
  method<Name extends string, const P extends Schema = undefined>(
    name: Name,
    config: MethodConfig<P>,
    handler: MethodHandler<Name, P>,
  ): this {
    const [, ...checked] = readEntry("method", [name, config, handler]);
    const { legacy, modern } = this.#eras;
    if (legacy.routes.has(name) || modern.routes.has(name)) {
      throw new Error(`${quote(name)} is a method of the protocol. Change it with middleware.`);
    }
    if (this.#methods.has(name)) throw new Error(`The method ${quote(name)} is already registered`);
    const route = methodRoute(name, ...checked);
    this.#methods.set(name, route);
    if (route.descriptor.capability) this.#core.offers.add(route.descriptor.capability);
    return this;
  }

  /** Declares an extension, with its methods. */
  extension({ id, settings = {}, methods = {} }: Extension): this {
    checkExtensionId(id);
    this.#core.extensions[id] = settings;
    for (const [name, handler] of Object.entries(methods)) this.method(name, { extension: id }, handler);
    return this;
  }

  /** Removes a tool, and tells whether there was one. Calls that are under way finish. */
  removeTool(name: string): boolean {
    return this.#listChanged("tools", this.#registry.tools.remove(name));
  }

  /** Removes a prompt, and tells whether there was one. */
  removePrompt(name: string): boolean {
    return this.#listChanged("prompts", this.#registry.prompts.remove(name));
  }

  /** Removes a resource or a template, and tells whether there was one. */
  removeResource(uri: string): boolean {
    return this.#listChanged("resources", this.#registry.exact.remove(uri) || this.#registry.templates.remove(uri));
  }

  /** Serves one client over a transport of your own. Pass what arrives to the returned receiver. */
  accept(channel: DuplexChannel, options: AcceptOptions = {}): Receiver {
    return hostOf(this).accept(channel, options);
  }

  /** Makes the server a client's transport, in process. Messages cross as text, as on a wire. */
  open(client: Receiver): Channel {
    if (this.#core.closing) throw new ConnectionError("The server has shut down");
    const later = (deliver: () => void) => void Promise.resolve().then(deliver);
    const server = this.accept(
      {
        send: (text) => later(() => client.message(text)),
        sendRelated: (text, id) => later(() => client.message(text, id)),
        close: () => later(() => client.close()),
      },
      { local: true },
    );
    return { send: (text) => later(() => server.message(text)), close: () => later(() => server.close()) };
  }

  /** Refuses new requests, lets running calls and tasks finish within the grace period, and closes every transport. */
  async close({ graceMs = this.#core.limits.graceMs } = {}): Promise<void> {
    const core = this.#core;
    core.closing = true;
    const deadline = Date.now() + graceMs;
    // Tasks and waiting runs first, since their clients need the transports. At last, the runs that are unwinding.
    for (const all of [core.detachedRuns, core.transports, core.detachedRuns]) {
      const drain = (each: Drainable) => each.drain(Math.max(0, deadline - Date.now()));
      if (all.size > 0) await Promise.all([...all].map(drain));
    }
    await core.bus.close();
    if (!core.state.alone) await core.state.settled();
  }
}
