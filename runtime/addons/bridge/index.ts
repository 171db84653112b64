/** `mcpwright/bridge`: a server whose tools, prompts and resources are those of other servers. */
import type { Transport } from "../../connect.js";
import type { Implementation } from "../../index.js";
import type { Server, ServerOptions } from "../../server/index.js";
import { within } from "../../util/async.js";
import { isObject } from "../../util/json.js";
import { type BridgeEntry, serversOf } from "./config.js";
import { Fleet, type FleetOptions } from "./fleet.js";
import { WAIT_MS } from "./link-lists.js";
import { BridgeServer } from "./server.js";
import { isTransport, type Target } from "./source.js";
import type { UpstreamStatus } from "./upstream.js";

export type { BridgeEntry, UpstreamStatus };

/** The servers behind a bridge, as hosts' config files have them. In place of an entry, a transport or a `Server` will do. */
export type BridgeConfig = { mcpServers: Record<string, Target> } | { servers: Record<string, Target> };

/** The options of `bridge`: those of a server, and how it keeps its connections. */
export interface BridgeOptions extends Omit<ServerOptions, "asks" | "exactIntegers" | "offers">, FleetOptions {
  /** The name and version that clients see. By default, those of a single upstream. */
  info?: Implementation;
}

/** What `bridge` gives. Closing it also ends every connection and child. */
export interface Bridge extends Server {
  /** How each upstream is doing, by its name in the config. It holds no secret. */
  status(): Record<string, UpstreamStatus>;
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
    const own = { name: "mcpwright-bridge", version: "1" };
    return new BridgeServer(fleet, info ?? only?.description?.info ?? own, serverOptions);
  } catch (error) {
    await fleet.close();
    throw error;
  }
}
