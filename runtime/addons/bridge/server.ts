import type { Channel } from "../../connect.js";
import type { Implementation, JSONObject } from "../../index.js";
import { methodNotFound, type Receiver, Server, type ServerOptions, TASKS_EXTENSION } from "../../server/index.js";
import { nextTurn } from "../../util/async.js";
import { quote } from "../../util/text.js";
import { catalogsOf } from "./catalogs.js";
import type { Fleet } from "./fleet.js";
import { relay } from "./relay.js";
import type { Upstream, UpstreamStatus } from "./upstream.js";

function instructionsOf({ directory, upstreams }: Fleet): string | undefined {
  if (!directory.hasPrefixes) return directory.only?.description?.instructions;
  const parts = upstreams.flatMap(({ prefix, description }) =>
    description?.instructions ? `## The server whose names start with ${prefix}__\n\n${description.instructions}` : [],
  );
  return parts.join("\n\n") || undefined;
}

/** A server that has a fleet of upstreams behind it, and ends them when it closes. */
export class BridgeServer extends Server {
  readonly #fleet: Fleet;
  #inProcess = 0;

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
      throw methodNotFound(ctx.method);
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

  status(): Record<string, UpstreamStatus> {
    return Object.fromEntries(this.#fleet.upstreams.map(({ name, status }) => [name, status]));
  }

  /** Makes the bridge a client's transport. When the last such client closes, the children that it used end. */
  override open(client: Receiver): Channel {
    const channel = super.open(client);
    this.#inProcess++;
    const close = async () => {
      await channel.close();
      // Its calls and subscriptions have been aborted, but have yet to let go of their connections.
      await nextTurn();
      if (--this.#inProcess === 0) await Promise.all(this.#fleet.upstreams.map((upstream) => upstream.rest()));
    };
    return { send: channel.send, close };
  }

  override async close(options?: { graceMs?: number }): Promise<void> {
    await super.close(options);
    await this.#fleet.close();
  }
}
