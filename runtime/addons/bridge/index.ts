/** `mcpwright/bridge`: a server whose tools, prompts and resources are those of other servers. */
import type { Channel, Transport } from "../../connect.js";
import type { Implementation, JSONObject } from "../../index.js";
import { ErrorCode, ProtocolError, type Receiver, Server, type ServerOptions } from "../../server/index.js";
import { within } from "../../util/async.js";
import { isObject } from "../../util/json.js";
import { quote } from "../../util/text.js";
import { TASKS_EXTENSION } from "./callers.js";
import { catalogsOf } from "./catalogs.js";
import { type BridgeEntry, serversOf } from "./config.js";
import { Fleet, type FleetOptions } from "./fleet.js";
import { WAIT_MS } from "./link-lists.js";
import { relay } from "./relay.js";
import { isTransport, type Target } from "./source.js";
import type { Upstream, UpstreamStatus } from "./upstream.js";

export type { BridgeEntry, UpstreamStatus };

/** The servers behind a bridge, as hosts' config files have them. In place of an entry, a transport or a `Server` will do. */
export type BridgeConfig = { mcpServers: Record<string, Target> } | { servers: Record<string, Target> };

/** The options of `bridge`: those of a server, and how it keeps its connections. */
export interface BridgeOptions extends Omit<ServerOptions, "asks" | "exactIntegers" | "offers">, FleetOptions {
  /** The name and version that clients see. By default, those of a single upstream. */
  info?: Implementation;
}

function instructionsOf({ directory, upstreams }: Fleet): string | undefined {
  if (!directory.hasPrefixes) return directory.only?.description?.instructions;
  const parts = upstreams.flatMap(({ prefix, description }) =>
    description?.instructions ? `## The server whose names start with ${prefix}__\n\n${description.instructions}` : [],
  );
  return parts.join("\n\n") || undefined;
}

/** What `bridge` gives. */
export class Bridge extends Server {
  readonly #fleet: Fleet;
  #inProcess = 0;

  /** Use `bridge`. */
  constructor(fleet: Fleet, info: Implementation, options: ServerOptions) {
    super(info, {
      ...options,
      offers: ["completions", "tasks"],
      // A legacy upstream waits for its answers, so its call cannot start again.
      asks: "wait",
      exactIntegers: true,
      get instructions() {
        return options.instructions ?? instructionsOf(fleet);
      },
      onSession(ctx) {
        fleet.sessions.set(ctx.session, ctx);
        return options.onSession?.(ctx);
      },
      onRootsChanged(ctx) {
        for (const upstream of fleet.upstreams) upstream.rootsChanged(ctx.session);
        return options.onRootsChanged?.(ctx);
      },
    });
    this.#fleet = fleet;
    this.provide(catalogsOf(fleet.directory, fleet.watchers));
    // With several upstreams, nothing says whose a custom method is.
    this.method("*", {}, (params, ctx) => {
      const { only } = fleet.directory;
      if (only) return relay(only, ctx, params);
      throw new ProtocolError(ErrorCode.MethodNotFound, `Method not found: ${quote(ctx.method)}`);
    });
    fleet.onDescribed = ({ description }: Upstream) => {
      const extensions = Object.entries(description?.capabilities.extensions ?? {});
      for (const [id, settings] of extensions) if (id !== TASKS_EXTENSION) this.#declare(id, settings);
    };
    fleet.upstreams.forEach(fleet.onDescribed);
  }

  #declare(id: string, settings: JSONObject): void {
    try {
      this.extension({ id, settings });
    } catch {
      this.#fleet.log(`An upstream declares the extension ${quote(id)}, which is no identifier, and is left out`);
    }
  }

  /** How each upstream is doing, by its name in the config. It holds no secret. */
  status(): Record<string, UpstreamStatus> {
    return Object.fromEntries(this.#fleet.upstreams.map(({ name, status }) => [name, status]));
  }

  /** Makes the bridge a client's transport. When the last such client closes, the children that it used end. */
  override open(client: Receiver): Channel {
    const channel = super.open(client);
    this.#inProcess++;
    const close = async () => {
      await channel.close();
      if (--this.#inProcess === 0) await Promise.all(this.#fleet.upstreams.map((upstream) => upstream.rest()));
    };
    return { send: channel.send, close };
  }

  /** Closes as any server does, and then ends every connection and child. */
  override async close(options?: { graceMs?: number }): Promise<void> {
    await super.close(options);
    await this.#fleet.close();
  }
}

/** The entries of a config in code. Those that are no transports are checked. */
function targetsOf(config: BridgeConfig): Map<string, Target> {
  const lists = Object.entries(config ?? {}).filter(
    ([member, list]) => /^(mcpS|s)ervers$/.test(member) && isObject(list),
  );
  const transports = lists.flatMap(([, list]) => Object.entries(list).filter(([, target]) => isTransport(target)));
  const standIns = (list: object) =>
    Object.fromEntries(
      Object.entries(list).map(([name, each]) => [name, isTransport(each) ? { disabled: true } : each]),
    );
  const entries = serversOf({
    ...config,
    ...Object.fromEntries(lists.map(([member, list]) => [member, standIns(list)])),
  });
  return new Map<string, Target>([...entries, ...(transports as [string, Transport][])]);
}

/**
 * Serves other servers as one, to clients of every revision. `config` is the path of a config file, whose edits then
 * apply as they are made, or the same as an object.
 * @example await serveHttp(await bridge({ mcpServers: { notes: { command: "python", args: ["notes.py"] } } }))
 */
export async function bridge(config: string | BridgeConfig, options: BridgeOptions = {}): Promise<Bridge> {
  const { shared, idleMs, maxConnections, upstreamAuth, upstreamVersions, log, info, ...serverOptions } = options;
  const fleet = new Fleet({ shared, idleMs, maxConnections, upstreamAuth, upstreamVersions, log });
  try {
    await (typeof config === "string" ? fleet.follow(config) : fleet.apply(targetsOf(config)));
    const { only } = fleet.directory;
    await (only?.tried ?? within(WAIT_MS, Promise.all(fleet.upstreams.map(({ tried }) => tried))));
    return new Bridge(
      fleet,
      info ?? only?.description?.info ?? { name: "mcpwright-bridge", version: "1" },
      serverOptions,
    );
  } catch (error) {
    await fleet.close();
    throw error;
  }
}
