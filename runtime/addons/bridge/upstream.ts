import { type Client, type ConnectOptions, ErrorCode, ProtocolError } from "../../connect.js";
import type { Implementation, ServerCapabilities } from "../../index.js";
import type { Caller, ClientSession, SessionContext } from "../../server/index.js";
import { noop, offAbort, onAbort, within } from "../../util/async.js";
import { KeyedQueue } from "../../util/keyed-queue.js";
import { quote } from "../../util/text.js";
import { FOR_ANYONE, forSession, isModern } from "./callers.js";
import type { BridgeEntry } from "./config.js";
import { Link, type LinkOwner } from "./link.js";
import { WAIT_MS } from "./link-lists.js";
import type { Index, Kind, Offer } from "./lists.js";
import { prefixOf } from "./names.js";
import type { Source } from "./source.js";

/** What an upstream needs of its bridge. */
export interface Surroundings {
  readonly shared: boolean;
  readonly idleMs: number;
  readonly maxConnections: number;
  log(line: string): void;
  /** Runs work for a session, outside its requests. */
  later(session: ClientSession, work: (ctx: SessionContext) => unknown): void;
  described(upstream: Upstream): void;
  readonly watchers: {
    /** A list has changed for the callers that `concerns` picks. */
    changed(list: Offer, concerns: (caller: Caller) => boolean): void;
    /** Whether anyone follows a list. */
    readonly hasListeners: boolean;
  };
}

/** How an upstream is doing. It is "degraded" while some of its connections work and some do not. */
export interface UpstreamStatus {
  /** "starting" lasts until the first attempt to connect has ended. */
  state: "starting" | "up" | "degraded" | "down";
  /** The revision that the bridge speaks with it. */
  revision: string | undefined;
  /** How many connections or child processes the bridge has to it. */
  connections: number;
}

interface Description {
  era: Client["era"];
  revision: string;
  info: Implementation | undefined;
  capabilities: ServerCapabilities;
  instructions: string | undefined;
}

/** The key of the connection that callers share. */
const ANYONE = Symbol("anyone");

const CLIENT: ConnectOptions = {
  info: { name: "mcpwright-bridge", version: "0" },
  verbatim: true,
  // The server's own limits bound the calls.
  limits: { inFlight: 100_000 },
};

/** One server behind the bridge, and the connections that its callers have to it. */
export class Upstream implements LinkOwner {
  readonly prefix: string;
  readonly idleMs: number;
  /** What it said of itself when it was last reached. */
  description: Description | undefined;
  filter: Pick<BridgeEntry, "includeTools" | "excludeTools"> = {};
  /** Resolves when the first attempt to connect has ended, either way. */
  readonly tried: Promise<unknown>;
  /** The same, but for one of several, which may hold up the start and then the first lists. */
  readonly triedInTime: Promise<unknown>;
  /** By their keys. A retired link is its own key here, so that it counts but no caller gets it. */
  private readonly links = new Map<unknown, Link>();
  private readonly closing = new KeyedQueue();
  /** Whether the connection that ended last was failing. That is the latest news while there is none. */
  private endedDown = false;
  private closed = false;

  constructor(
    readonly name: string,
    readonly source: Source,
    private readonly around: Surroundings,
  ) {
    this.prefix = prefixOf(name);
    this.idleMs = around.idleMs;
    this.tried = this.sharedLink().starting.then(noop, noop);
    this.triedInTime = within(2 * WAIT_MS, this.tried);
  }

  get isFiltered(): boolean {
    return !!(this.filter.includeTools || this.filter.excludeTools?.length);
  }

  shows(tool: string): boolean {
    const { includeTools, excludeTools } = this.filter;
    return (!includeTools || includeTools.includes(tool)) && !excludeTools?.includes(tool);
  }

  /** One that has never been reached may offer anything. */
  offers(offer: Offer): boolean {
    return !this.description || !!this.description.capabilities[offer];
  }

  get status(): UpstreamStatus {
    const { size } = this.links;
    const failing = [...this.links.values()].filter(({ isDown }) => isDown).length;
    const working = this.description ? "up" : "starting";
    const isDown = size === 0 ? this.endedDown : failing === size;
    const state = isDown ? "down" : failing > 0 ? "degraded" : working;
    return { state, revision: this.description?.revision, connections: size };
  }

  /** A modern server keeps nothing for a connection, and one that has never been reached is tried once for all. */
  private get isShared(): boolean {
    return this.around.shared || this.description?.era !== "legacy";
  }

  private keyOf({ session, auth }: Caller): unknown {
    return this.isShared ? ANYONE : (session ?? auth?.principal ?? ANYONE);
  }

  isForStrangers(link: Link): boolean {
    return link.key === ANYONE && !this.isShared;
  }

  private add(key: unknown, isSessions: boolean, options: ConnectOptions): Link {
    const { maxConnections } = this.around;
    if (this.closed) throw this.failure("has been removed");
    if (this.links.size >= maxConnections)
      throw this.failure(`has its most connections (maxConnections is ${maxConnections})`);
    const link = new Link(this, key, isSessions, options);
    this.links.set(key, link);
    return link;
  }

  private sharedLink(): Link {
    return this.links.get(ANYONE) ?? this.add(ANYONE, false, FOR_ANYONE);
  }

  /** Runs work on the caller's connection. Which that is depends on the upstream's era, so it must have been reached. */
  withLink<T>(caller: Caller, work: (link: Link) => Promise<T>): Promise<T> {
    const run = () => work(this.linkFor(caller));
    return this.description
      ? run()
      : this.sharedLink()
          .use(async () => {})
          .then(run);
  }

  /** The caller's connection, which is started if there is none. */
  private linkFor(caller: Caller): Link {
    const key = this.keyOf(caller);
    const known = this.links.get(key);
    if (known) return known;
    const { session } = caller;
    if (!session || key !== session) return this.add(key, false, FOR_ANYONE);
    session.signal.throwIfAborted();
    const link = this.add(
      key,
      !isModern(caller),
      forSession(caller, (work) => this.around.later(session, work)),
    );
    const end = () => link.close();
    onAbort(session.signal, end);
    onAbort(link.signal, () => offAbort(session.signal, end));
    return link;
  }

  /** What the caller's connection last listed. */
  known<K extends Kind>(kind: K, caller: Caller): Index<K> | undefined {
    return this.links.get(this.keyOf(caller))?.lists.known[kind];
  }

  /** Someone has begun to follow a list. Changes come only over a connection, and one of the caller's own is started on demand. */
  followed(): void {
    if (this.isShared && !this.closed) this.sharedLink();
  }

  rootsChanged(session: ClientSession): void {
    this.links.get(session)?.client?.rootsChanged().catch(noop);
  }

  masked(error: unknown): ProtocolError {
    return this.failure(`failed: ${this.source.describe(error)}`);
  }

  private failure(what: string): ProtocolError {
    return new ProtocolError(ErrorCode.InternalError, `The upstream ${quote(this.name)} ${what}`);
  }

  readonly report = (error: unknown): void => this.around.log(`${this.name}: ${this.source.describe(error)}`);

  async connect(options: ConnectOptions): Promise<Client> {
    // The child that was started to learn its era, or one that was retired, may hold a lock or a port.
    await this.closing.latest.get(ANYONE);
    const { info = CLIENT.info } = options;
    return this.source.connect({ ...CLIENT, ...options, info, era: this.description?.era, onError: this.report });
  }

  up(link: Link, { era, revision, serverInfo: info, capabilities, instructions, pid }: Client, how: string): void {
    const isFirst = !this.description;
    if (link.key === ANYONE) this.description = { era, revision, info, capabilities, instructions };
    this.around.log(`${this.name}: ${how} (${revision}${pid ? `, pid ${pid}` : ""})`);
    if (!isFirst) return;
    if (!this.isShared) link.close();
    this.around.described(this);
  }

  down(error: unknown): void {
    this.around.log(`${this.name}: is down, and will be tried again: ${this.source.describe(error)}`);
  }

  changed(link: Link, list: Offer): void {
    this.around.watchers.changed(list, (caller) => this.keyOf(caller) === link.key);
  }

  /** Whether the shared connection brings changes that someone follows. */
  private get isHeard(): boolean {
    return this.isShared && this.around.watchers.hasListeners;
  }

  keeps(link: Link): boolean {
    return !this.description || (link.key === ANYONE && (link.isDown || this.isHeard));
  }

  retired(link: Link): void {
    this.links.delete(link.key);
    this.links.set(link, link);
  }

  ended(link: Link, closing: Promise<unknown>): void {
    const { key } = link;
    this.links.delete(link.retired.aborted ? link : key);
    this.endedDown = link.isDown;
    if (link.client) this.around.log(`${this.name}: disconnected`);
    this.closing.run(key, () => closing);
  }

  /** Ends the shared connection unless it is in use, and waits for all that are ending. It starts again on demand. */
  async rest(): Promise<void> {
    const link = this.links.get(ANYONE);
    if (!link?.isInUse && !this.isHeard) link?.close();
    await Promise.all(this.closing.latest.values());
  }

  /** Resolves when its children have ended. */
  async close(): Promise<void> {
    this.closed = true;
    for (const link of this.links.values()) link.close();
    await Promise.all(this.closing.latest.values());
  }
}
