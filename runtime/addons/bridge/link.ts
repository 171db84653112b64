import { type Client, ConnectionError, type ConnectOptions, ProtocolError, TimeoutError } from "../../connect.js";
import { abortable, after, background, backoff, handled, noop, sleep, type Timer } from "../../util/async.js";
import { LinkLists, WAIT_MS } from "./link-lists.js";
import { OFFERS, type Offer } from "./lists.js";
import { Turns } from "./turns.js";

/** What a link needs of its upstream. */
export interface LinkOwner {
  readonly idleMs: number;
  connect(options: ConnectOptions): Promise<Client>;
  up(link: Link, client: Client, how: "connected" | "is back"): void;
  down(error: unknown): void;
  /** The error that a caller gets for a failure that is not the upstream's own answer. */
  masked(error: unknown): ProtocolError;
  changed(link: Link, list: Offer): void;
  /** Whether the link is to stay although nobody uses it. */
  keeps(link: Link): boolean;
  isForStrangers(link: Link): boolean;
  /** Later callers are to get another link. */
  retired(link: Link): void;
  ended(link: Link, closing: Promise<unknown>): void;
}

/** A subscription to one resource, for all who follow it. */
interface Followed {
  listeners: Set<() => void>;
  stop: AbortController;
  began: Promise<unknown>;
}

const ALL_LISTS = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };

/** One connection to an upstream. It restores itself with back-off, and ends when it has been idle. */
export class Link {
  /** Absent until the first connection. It then reconnects by itself. */
  client: Client | undefined;
  /** True from a failure until the upstream is reached again. */
  isDown = false;
  /** Whether a call was cancelled on it. Its handler may go on, and a server does not say when it has stopped. */
  hasCancelled = false;
  /** The method of the call that has taken it over. */
  takenBy: string | undefined;
  /** The latest attempt at a first connection. */
  starting: Promise<Client>;
  readonly turns = new Turns();
  readonly lists = new LinkLists(
    (work) => this.use(work),
    (offer) => this.owner.changed(this, offer),
  );
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly retiring = new AbortController();
  /** Aborted when it takes no more calls. */
  readonly retired = this.retiring.signal;
  private users = 0;
  private usedAt = performance.now();
  private idleTimer: Timer | undefined;
  private readonly followed = new Map<string, Followed>();

  /** `isSessions` is true if all its calls are those of one legacy session. */
  constructor(
    private readonly owner: LinkOwner,
    readonly key: unknown,
    readonly isSessions: boolean,
    private readonly options: ConnectOptions,
  ) {
    this.starting = this.start();
    this.starting.catch((error) => this.restore(error));
    this.endIfIdle();
  }

  private async start(): Promise<Client> {
    const { signal } = this;
    const client = await this.owner.connect({
      ...this.options,
      signal,
      onStateChange: ({ state, error }) => state === "lost" && this.restore(error),
    });
    if (OFFERS.some((offer) => client.capabilities[offer]?.listChanged)) {
      await client.listen(ALL_LISTS, ({ method }) => this.hear(method), { signal, timeoutMs: WAIT_MS }).catch(noop);
    }
    this.client = client;
    if (!signal.aborted) this.owner.up(this, client, "connected");
    return client;
  }

  private hear(method: string): void {
    for (const offer of OFFERS) {
      if (method === "gap" || method === `notifications/${offer}/list_changed`) this.lists.changed(offer);
    }
  }

  /** Reports that the upstream is not reached, and tries until it is. */
  private async restore(error: unknown): Promise<void> {
    if (this.isDown || this.signal.aborted) return;
    this.isDown = true;
    this.owner.down(error);
    for (let failures = 0; !this.signal.aborted; failures++) {
      try {
        await sleep(backoff(failures), this.signal);
        const { client } = this;
        if (!client) this.starting = this.start();
        // Any answer to a ping shows that it is there.
        await (client?.ping().catch((cause) => cause instanceof ProtocolError || Promise.reject(cause)) ??
          this.starting);
        this.isDown = false;
        if (client) this.owner.up(this, client, "is back");
        return this.hear("gap");
      } catch {}
    }
  }

  /** Runs work on the connection, which is not idle meanwhile. The upstream's own errors stay as they are. */
  async use<T>(work: (client: Client) => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.users++;
    try {
      return await work(this.client ?? (await abortable(this.starting, signal)));
    } catch (error) {
      if (error instanceof ProtocolError || signal?.aborted) throw error;
      if (error instanceof ConnectionError || error instanceof TimeoutError) this.restore(error);
      throw this.owner.masked(this.signal.reason ?? error);
    } finally {
      this.users--;
      this.usedAt = performance.now();
      if (this.users === 0 && this.retired.aborted) this.close();
    }
  }

  /** Leaves it to the work that is running, and ends it after that. Those who wait for their turn go to the next link. */
  retire(): void {
    if (this.retired.aborted || this.signal.aborted) return;
    this.retiring.abort();
    this.owner.retired(this);
    this.turns.admitAll();
    this.hear("gap");
  }

  /** Retires it for one call that is running, and resolves when all other work, such as a slow list, has left. */
  async takeOver(method: string): Promise<void> {
    this.takenBy = method;
    this.retire();
    while (this.users > 1) await sleep(5, this.signal);
  }

  /** Whether callers share it only because nothing tells them apart. */
  get isForStrangers(): boolean {
    return this.owner.isForStrangers(this);
  }

  get isInUse(): boolean {
    return this.users > 0 || this.followed.size > 0;
  }

  private endIfIdle(): void {
    const { idleMs } = this.owner;
    const left = this.isInUse ? idleMs : this.usedAt + idleMs - performance.now();
    if (left <= 0 && !this.owner.keeps(this)) this.close();
    else this.idleTimer = background(after(left > 0 ? left : idleMs, () => this.endIfIdle()));
  }

  /** Calls `changed` for each update of a resource until `until` is aborted. Resolves once the upstream has agreed. */
  follow(uri: string, changed: () => void, until: AbortSignal): Promise<unknown> {
    const { listeners, stop, began } = this.followed.get(uri) ?? this.subscribe(uri);
    listeners.add(changed);
    const lasting = began.then(() => new Promise(noop));
    abortable(lasting, until, this.signal).catch(() => {
      if (!listeners.delete(changed) || listeners.size > 0) return;
      this.followed.delete(uri);
      stop.abort();
    });
    return began;
  }

  private subscribe(uri: string): Followed {
    const [listeners, stop] = [new Set<() => void>(), new AbortController()];
    const tell = () => {
      for (const listener of listeners) listener();
    };
    const listen = (client: Client) => client.listen({ resourceSubscriptions: [uri] }, tell, { signal: stop.signal });
    const followed = { listeners, stop, began: handled(this.use(listen)) };
    this.followed.set(uri, followed);
    return followed;
  }

  close(): void {
    if (this.signal.aborted) return;
    this.ending.abort(new Error("The bridge ended the connection, as it does when its entry or session ends"));
    clearTimeout(this.idleTimer);
    const closing = this.starting.then((client) => client.close()).catch(noop);
    this.owner.ended(this, closing);
  }
}
