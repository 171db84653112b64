import { type Client, type ConnectOptions, type ListenEvent, ProtocolError } from "../../connect.js";
import type { CacheableResult } from "../../index.js";
import type { Caller, Page } from "../../server/index.js";
import { abortable, after, background, backoff, handled, noop, sleep, type Timer } from "../../util/async.js";
import { type Index, indexOf, joined, type Kind, LISTS, type Listed, type Offer } from "./lists.js";
import { Turns } from "./turns.js";

/** What a link needs of its upstream. */
export interface LinkOwner {
  readonly idleMs: number;
  connect(options: ConnectOptions): Promise<Client>;
  up(link: Link, client: Client, isBack: boolean): void;
  down(link: Link, error: unknown): void;
  changed(link: Link, list: Offer): void;
  /** Whether the link is to stay although nobody uses it. */
  keeps(link: Link): boolean;
  ended(link: Link, closing: Promise<unknown>): void;
}

const ALL_LISTS = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };

/** One connection to an upstream. It restores itself with back-off, and ends when it has been idle. */
export class Link {
  /** Absent until the first connection. It then reconnects by itself. */
  client: Client | undefined;
  /** Why the upstream is not reached now. */
  error: unknown;
  /** The latest attempt at a first connection. */
  starting: Promise<Client>;
  readonly turns = new Turns();
  /** What the upstream last listed, unless it has changed since. */
  readonly known: { [K in Kind]?: Index<K> } = {};
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private changes = 0;
  private users = 0;
  private usedAt = performance.now();
  private idleTimer: Timer | undefined;
  private readonly followed = new Map<
    string,
    { listeners: Set<() => void>; stop: AbortController; began: Promise<unknown> }
  >();

  /** `isSessions` is true if all its calls are those of one legacy session. */
  constructor(
    private readonly owner: LinkOwner,
    readonly key: unknown,
    readonly isSessions: boolean,
    private readonly options: ConnectOptions,
  ) {
    this.starting = this.start();
    this.starting.then(
      (client) => owner.up(this, client, false),
      (error) => this.fail(error),
    );
    this.endIfIdle();
  }

  private async start(): Promise<Client> {
    const client = await this.owner.connect({
      ...this.options,
      signal: this.signal,
      onStateChange: ({ state, error }) => state === "lost" && this.fail(error),
    });
    const { tools, prompts, resources } = client.capabilities;
    if (tools?.listChanged || prompts?.listChanged || resources?.listChanged) {
      await client.listen(ALL_LISTS, this.hear, { signal: this.signal, timeoutMs: 5000 }).catch(noop);
    }
    if (this.signal.aborted) await client.close();
    this.signal.throwIfAborted();
    this.client = client;
    return client;
  }

  private readonly hear = ({ method }: Pick<ListenEvent, "method">): void => {
    for (const [kind, { offer }] of Object.entries(LISTS)) {
      if (method !== "gap" && method !== `notifications/${offer}/list_changed`) continue;
      this.changes++;
      delete this.known[kind as Kind];
      if (kind === offer) this.owner.changed(this, offer);
    }
  };

  /** Takes note that the upstream is not reached, and tries until it is. */
  async fail(error: unknown): Promise<void> {
    if (this.error || this.signal.aborted) return;
    this.error = error;
    this.owner.down(this, error);
    for (let failures = 0; !this.signal.aborted; failures++) {
      try {
        await sleep(backoff(failures), this.signal);
        if (!this.client) this.starting = this.start();
        const client = await this.starting;
        // Any answer shows that it is there.
        await client.ping().catch((cause) => cause instanceof ProtocolError || Promise.reject(cause));
        this.error = undefined;
        this.owner.up(this, client, true);
        return this.hear({ method: "gap" });
      } catch (cause) {
        this.error = cause;
      }
    }
  }

  /** Keeps the link from being idle until `release`. */
  hold(): void {
    this.users++;
  }

  release(): void {
    this.users--;
    this.usedAt = performance.now();
  }

  get isInUse(): boolean {
    return this.users > 0;
  }

  private endIfIdle(): void {
    const { idleMs } = this.owner;
    const left = this.isInUse ? idleMs : this.usedAt + idleMs - performance.now();
    if (left <= 0 && !this.owner.keeps(this)) this.close();
    else this.idleTimer = background(after(left > 0 ? left : idleMs, () => this.endIfIdle()));
  }

  /** A whole list, with the weakest cache hints of its pages. */
  async list<K extends Kind>(kind: K, caller: Caller): Promise<Page<Listed[K]>> {
    const hints: CacheableResult[] = [];
    const { changes } = this;
    this.hold();
    try {
      const client = await this.starting;
      const items = await LISTS[kind].fetch(client, { onBehalfOf: caller, onPage: (page) => hints.push(page) });
      if (changes === this.changes) Object.assign(this.known, { [kind]: indexOf(kind, items) });
      return joined(items, hints);
    } finally {
      this.release();
    }
  }

  /** Calls `changed` for each update of a resource until `until` is aborted. Resolves once the upstream has agreed. */
  follow(uri: string, changed: () => void, until: AbortSignal): Promise<unknown> {
    const { listeners, stop, began } = this.followed.get(uri) ?? this.subscribe(uri);
    listeners.add(changed);
    this.hold();
    abortable(
      began.then(() => new Promise(noop)),
      until,
    ).catch(() => {
      this.release();
      if (!listeners.delete(changed) || listeners.size > 0) return;
      this.followed.delete(uri);
      stop.abort();
    });
    return began;
  }

  private subscribe(uri: string) {
    const [listeners, stop] = [new Set<() => void>(), new AbortController()];
    const tell = () => {
      for (const listener of listeners) listener();
    };
    const listen = (client: Client) => client.listen({ resourceSubscriptions: [uri] }, tell, { signal: stop.signal });
    const subscription = { listeners, stop, began: handled(this.starting.then(listen)) };
    this.followed.set(uri, subscription);
    return subscription;
  }

  close(): void {
    if (this.signal.aborted) return;
    this.ending.abort(new Error("The connection was ended"));
    clearTimeout(this.idleTimer);
    this.owner.ended(
      this,
      this.starting.then((client) => client.close(), noop),
    );
  }
}
