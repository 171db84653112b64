import { checkCacheableResult, checkImplementation } from "../../generated/newest/checks.js";
import type { Implementation, JSONObject, ServerCapabilities } from "../../generated/newest/types.js";
import { NEWEST } from "../../generated/revisions.js";
import { invalidParams } from "../protocol/errors.js";
import { withDefaults } from "../protocol/limits.js";
import { ProtocolSupport } from "../protocol/versions.js";
import { Budget } from "../store/budget.js";
import { EventBus } from "../store/event-bus.js";
import { Lease } from "../store/lease.js";
import { SharedState } from "../store/shared-state.js";
import { describe, type OnMended, parse } from "../translate/lenient.js";
import { noop } from "../util/async.js";
import { ChurnSet, Tally } from "../util/churn.js";
import { isObject } from "../util/json.js";
import { subjectOf } from "./errors.js";
import { checkKeys } from "./features/config.js";
import type { Drainable } from "./host.js";
import { DEFAULT_LIMITS, type Limits } from "./limits.js";
import { Pacer } from "./pacer.js";
import type { Provider } from "./provider.js";
import type { Context, Middleware, ServerOptions } from "./types.js";

const OPTIONS: Record<keyof ServerOptions, true> = {
  versions: true,
  instructions: true,
  offers: true,
  store: true,
  secret: true,
  asks: true,
  cache: true,
  limits: true,
  decodeArguments: true,
  exactIntegers: true,
  errorText: true,
  onSession: true,
  onRootsChanged: true,
  onError: true,
};

/** A bad hint would otherwise fail every list and read. */
function checkCache(cache: ServerOptions["cache"] = {}): void {
  for (const { ttlMs = 0, cacheScope = "private" } of [cache, ...Object.values(cache)].filter(isObject)) {
    const issue = checkCacheableResult({ resultType: "complete", ttlMs, cacheScope });
    if (issue) throw new TypeError(`Invalid cache option: ${describe(issue)}`);
  }
}

/** A server's settings and services, as the rest of the runtime sees them. */
export class Core {
  readonly info: Implementation;
  readonly versions: ProtocolSupport;
  readonly limits: Limits;
  readonly budget: Budget;
  readonly pacer = new Pacer();
  readonly state: SharedState;
  readonly bus: EventBus;
  readonly lease: Lease;

  readonly providers: Provider[] = [];
  readonly middleware: Middleware[] = [];
  /** A capability stays once it is offered: clients that saw it keep asking. */
  readonly offers: Set<string>;
  readonly extensions: Record<string, JSONObject> = {};

  /** How many cancelled calls are still running, by whose slots they keep. */
  readonly cancelledRuns = new Tally();

  /** What shutdown waits for: first the runs that have outlived their request, and then the transports. */
  readonly detachedRuns = new ChurnSet<Drainable>();
  readonly transports = new Set<Drainable>();
  serving = false;
  closing = false;

  constructor(
    info: Implementation,
    readonly options: ServerOptions,
  ) {
    const definition = { name: "Implementation", revision: NEWEST, check: checkImplementation } as const;
    this.info = parse<Implementation>(definition, info, (fault) => new TypeError(`Invalid server info: ${fault}`));
    checkKeys("Server options", options, Object.keys(OPTIONS));
    this.versions = ProtocolSupport.of(options.versions ?? ProtocolSupport.all());
    this.limits = withDefaults(DEFAULT_LIMITS, options.limits);
    checkCache(options.cache);
    this.offers = new Set(options.offers);
    this.budget = new Budget(this.limits.memoryBytes);
    this.state = new SharedState(options.store, info.name, this.budget, (error) => this.report(error));
    this.lease = new Lease(this.state, this.limits.instanceTimeoutMs);
    this.bus = new EventBus(this.state, (error) => this.report(error));
  }

  capabilities(): ServerCapabilities {
    const { offers, extensions } = this;
    // Each era declares tasks in its own way.
    const plain = [...offers].filter((name) => name !== "tasks").map((name) => [name, {}]);
    return {
      ...Object.fromEntries(plain),
      ...(offers.has("tools") && { tools: { listChanged: true } }),
      ...(offers.has("prompts") && { prompts: { listChanged: true } }),
      ...(offers.has("resources") && { resources: { listChanged: true, subscribe: true } }),
      logging: {},
      ...(Object.keys(extensions).length > 0 && { extensions: { ...extensions } }),
    };
  }

  /** Any client can cause these with every request, so they do not go to stderr. */
  readonly onMended: OnMended = (flaw, onlyNulls) => {
    if (!onlyNulls && this.options.onError) this.report(invalidParams(`Mended a client's message: ${flaw}`));
  };

  /** Runs users' code whose failure, thrown or rejected, has nobody to go to but `onError`. */
  guard<T>(run: () => T): T | undefined {
    try {
      const given = run();
      if (given instanceof Promise) given.catch((error) => this.report(error));
      return given;
    } catch (error) {
      this.report(error);
      return undefined;
    }
  }

  report(error: unknown, ctx?: Context): void {
    const log = (cause: unknown) =>
      console.error("%s", ctx ? `mcpwright: ${subjectOf(ctx)} failed:` : "mcpwright:", cause);
    const { onError = log } = this.options;
    // A faulty onError must not cost the client its answer, nor end the process.
    (async () => onError(error, ctx))().catch(log).catch(noop);
  }
}
