import { unwatchFile, watchFile } from "node:fs";
import type { ClientAuth, ConnectOptions } from "../../connect.js";
import type { ClientSession, SessionContext } from "../../server/index.js";
import { noop } from "../../util/async.js";
import { equal, type Json, omit } from "../../util/json.js";
import { messageOf, printable, quote } from "../../util/text.js";
import { readServers } from "./config.js";
import { Directory } from "./directory.js";
import { OFFERS } from "./lists.js";
import { prefixOf } from "./names.js";
import { isTransport, Source, type Target } from "./source.js";
import { type Surroundings, Upstream } from "./upstream.js";
import { Watchers } from "./watchers.js";

/** How a bridge keeps its connections. */
export interface FleetOptions {
  /** Gives all callers one connection to each upstream, and with it all that the upstream remembers. */
  shared?: boolean;
  /** A connection that has been unused for this long ends, and starts again on demand. 10 minutes by default. */
  idleMs?: number;
  /** The most connections or child processes for one upstream. Past it, a new caller is refused. 100 by default. */
  maxConnections?: number;
  /** Signs in to the upstreams that have a `url`. A caller's own token is never passed on. */
  upstreamAuth?: ClientAuth | undefined;
  /** The revisions to speak with upstreams, most preferred first. All by default. */
  upstreamVersions?: ConnectOptions["versions"];
  /** Gets one line for each event, and each line of a child's stderr. By default they go to stderr. */
  log?: (line: string) => void;
}

const withoutFilter = (target: Target) => ["includeTools", "excludeTools"].reduce(omit, target as Json);

/** The upstreams that a config names, kept in step with it. */
export class Fleet implements Surroundings {
  readonly shared: boolean;
  readonly idleMs: number;
  readonly maxConnections: number;
  readonly directory = new Directory();
  readonly watchers = new Watchers(this.directory);
  readonly sessions = new WeakMap<ClientSession, SessionContext>();
  onDescribed: (upstream: Upstream) => void = noop;
  private reloading = Promise.resolve();
  private stopWatching = noop;

  constructor(private readonly options: FleetOptions) {
    const { shared = false, idleMs = 600_000, maxConnections = 100 } = options;
    for (const [name, value] of Object.entries({ idleMs, maxConnections })) {
      if (!(value > 0)) throw new RangeError(`${name} must be a number above 0, or Infinity`);
    }
    [this.shared, this.idleMs, this.maxConnections] = [shared, idleMs, maxConnections];
  }

  get upstreams(): Upstream[] {
    return [...this.directory.upstreams.values()];
  }

  log(text: string): void {
    const { log = (line: string) => console.error("mcpwright: %s", line) } = this.options;
    (async () => log(printable(text).replaceAll("\n", "\\n")))().catch(noop);
  }

  later(session: ClientSession, work: (ctx: SessionContext) => unknown): void {
    this.sessions.get(session)?.later(work);
  }

  described(upstream: Upstream): void {
    this.onDescribed(upstream);
    this.changedForAll();
  }

  private changedForAll(): void {
    for (const offer of OFFERS) this.watchers.changed(offer, () => true);
  }

  private start(name: string, target: Target): Upstream {
    const { upstreamAuth: auth, upstreamVersions: versions } = this.options;
    const source = new Source(target, { auth, versions }, (line) => this.log(`${name} | ${line}`));
    return new Upstream(name, source, this);
  }

  /** Starts, stops and replaces upstreams to match a config. One whose entry is the same, but for its filter, goes on. */
  async apply(servers: Map<string, Target>): Promise<void> {
    const wanted = new Map<string, [name: string, target: Target]>();
    for (const [name, target] of servers) {
      if (!isTransport(target) && target.disabled) continue;
      const [twin] = wanted.get(prefixOf(name)) ?? [];
      if (twin !== undefined)
        throw new TypeError(`The servers ${quote(twin)} and ${quote(name)} get the same prefix. Rename one`);
      wanted.set(prefixOf(name), [name, target]);
    }
    const { directory } = this;
    const stale = this.upstreams.filter((upstream) => {
      const [name, target = {}] = wanted.get(upstream.prefix) ?? [];
      return name !== upstream.name || !equal(withoutFilter(target), withoutFilter(upstream.source.target));
    });
    for (const { prefix } of stale) directory.upstreams.delete(prefix);
    // An old child may hold a lock or a port that the new one needs.
    await Promise.all(stale.map((upstream) => upstream.close()));
    // Disabled entries count, so that switching one off renames nothing.
    directory.hasPrefixes ||= servers.size > 1;
    directory.upstreams = new Map(
      Array.from(wanted, ([prefix, [name, target]]) => {
        const upstream = directory.upstreams.get(prefix) ?? this.start(name, target);
        upstream.filter = isTransport(target) ? {} : target;
        return [prefix, upstream];
      }),
    );
    this.changedForAll();
  }

  /** Applies a file, and then each edit of it. Polling also sees a file that an editor or a volume mount has replaced. */
  follow(path: string): Promise<void> {
    let applied: unknown;
    const reload = async () => {
      const servers = await readServers(path);
      if (equal([...servers], applied)) return;
      await this.apply(servers);
      if (applied) this.log(`${path}: the edit is applied`);
      applied = [...servers];
    };
    const onEdit = () => {
      const refuse = (error: unknown) => this.log(`The edit is not applied. ${messageOf(error)}`);
      this.reloading = this.reloading.then(reload).catch(refuse);
    };
    watchFile(path, { interval: 300, persistent: false }, onEdit);
    this.stopWatching = () => unwatchFile(path, onEdit);
    const first = reload();
    this.reloading = first.catch(noop);
    return first;
  }

  async close(): Promise<void> {
    this.stopWatching();
    await this.reloading;
    await Promise.all(this.upstreams.map((upstream) => upstream.close()));
  }
}
