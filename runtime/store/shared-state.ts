import { internalError, ProtocolError, UnavailableError } from "../protocol/errors.js";
import { backoff, isThenable, type MaybePromise, sleep, sleepInBackground } from "../util/async.js";
import type { Budget, Claim } from "./budget.js";
import { ACCOUNTING, type Accounting, memoryStore } from "./memory.js";
import type { Store, Subscriber } from "./store.js";

/** Every record and published message is `{ v, data }`, so that later releases can tell what they read. */
const VERSION = 1;

const TAKEN_BATCH = 256;

const wrap = (data: unknown) => ({ v: VERSION, data });

function unwrap<T>(record: unknown): T | undefined {
  if (record === undefined) return undefined;
  const { v, data } = record as { v: unknown; data: T };
  if (v !== VERSION) throw new Error(`The store holds a record of format ${v}, and this release reads ${VERSION}`);
  return data;
}

const lifetime = (ms: number) => Math.ceil(Math.min(ms, Number.MAX_SAFE_INTEGER / 1000));

/** Repeats a write that no request waits for, until the store takes it or it is no longer `wanted`. Never rejects. */
export async function retryWrite(write: () => unknown, wanted: () => boolean): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      await write();
      return;
    } catch {
      if (!wanted()) return;
      await sleepInBackground(Math.min(500, backoff(failures)));
    }
  }
}

/** A write of up to this length is hardly larger than the failure that would replace it. */
const SMALL_WRITE = 1000;
/** How often a store that takes small writes must refuse a large one, before that counts as not fitting. */
const REFUSALS = 3;

/**
 * `retryWrite` for a value that may be too large, and then gives its length. Stores refuse in many ways, and Redis may
 * just hang up. So what tells that from an outage is that the store takes `emptyWrite` in between.
 */
export async function writeIfFits(
  value: unknown,
  write: () => unknown,
  emptyWrite: () => unknown,
  wanted: () => boolean,
): Promise<number | undefined> {
  for (let refusals = 1; ; refusals++) {
    try {
      await write();
      return undefined;
    } catch {
      const { length } = JSON.stringify(value);
      if (length <= SMALL_WRITE) return retryWrite(write, wanted).then(() => undefined);
      if (refusals === REFUSALS) return length;
      await retryWrite(emptyWrite, wanted);
      if (!wanted()) return undefined;
    }
  }
}

export const doesNotFit = (subject: string, length: number): ProtocolError =>
  internalError(
    `${subject} does not fit in the server's store, which is out of memory or takes no value of ${length} characters`,
  );

/** How long shutdown waits for a store that is slow. */
const SETTLE_MS = 2000;

/** One server's view of a store: its own keys, tagged records, and failures that are fit to show a client. */
export class SharedState {
  /** True if the store is this instance's own, so that there is nobody else to hear, to tell or to keep apart from. */
  readonly alone: boolean;
  private readonly store: Store;
  private readonly prefix: string;
  private readonly accounting: Accounting | undefined;
  private reportedAt = 0;
  private underWay = 0;
  private readonly oldest = new Map<string, string[]>();

  constructor(
    shared: Store | undefined,
    serverName: string,
    private readonly budget: Budget,
    private readonly report: (error: unknown) => void,
  ) {
    this.alone = !shared;
    this.store = shared ?? memoryStore();
    this.accounting = Object(this.store)[ACCOUNTING];
    this.accounting?.useBudget(budget);
    this.prefix = shared ? `${encodeURIComponent(serverName)}:` : "";
  }

  private readonly fail = (cause: unknown): never => {
    // The refusal of an update's own `change`.
    if (cause instanceof ProtocolError) throw cause;
    // An outage fails many requests for one reason.
    if (Date.now() - this.reportedAt >= 1000) {
      this.reportedAt = Date.now();
      this.report(cause);
    }
    throw new UnavailableError("The server's shared store is unavailable. Try again shortly.");
  };

  private call<T>(operation: () => MaybePromise<T>): Promise<T> {
    try {
      const given = operation();
      const outcome = Promise.resolve(given);
      if (!isThenable(given)) return outcome;
      this.underWay++;
      outcome.then(this.ended, this.ended);
      return outcome.catch(this.fail);
    } catch (error) {
      return Promise.reject(error).catch(this.fail);
    }
  }

  private readonly ended = () => this.underWay--;

  /** Waits for the operations that are under way, and those that they lead to, so that the store can then be closed. */
  async settled(): Promise<void> {
    const deadline = Date.now() + SETTLE_MS;
    do await sleep(1);
    while (this.underWay > 0 && Date.now() < deadline);
  }

  get<T>(key: string): Promise<T | undefined> {
    return this.call(() => this.store.get(this.prefix + key)).then(unwrap<T>);
  }

  /** If the store is in this process, the record counts against the share of `owner`. */
  set(key: string, value: unknown, ttlMs: number, owner?: unknown): Promise<void> {
    const setting = this.call(() => this.store.set(this.prefix + key, wrap(value), lifetime(ttlMs)));
    if (owner !== undefined) this.claimOf(key)?.passTo(owner);
    return setting;
  }

  /** Whether the owner may have the store keep this much more. Only a store in this process is counted. */
  hasRoom(owner: unknown, bytes: number): boolean {
    return !this.accounting || this.budget.fits(owner, bytes);
  }

  /** A record's part of the budget, if the store is in this process. */
  claimOf(key: string): Claim | undefined {
    return this.accounting?.claimOf(this.prefix + key);
  }

  update<T>(key: string, change: (value: T) => T | undefined, ttlMs?: number): Promise<T | undefined> {
    const changeRecord = (record: unknown) => {
      const changed = change(unwrap(record) as T);
      return changed && wrap(changed);
    };
    return this.call(() => this.store.update(this.prefix + key, changeRecord, ttlMs && lifetime(ttlMs))).then(
      unwrap<T>,
    );
  }

  delete(key: string): Promise<void> {
    return this.call(() => this.store.delete(this.prefix + key));
  }

  add(key: string, member: string, ttlMs: number): Promise<number> {
    return this.call(() => this.store.add(this.prefix + key, member, lifetime(ttlMs)));
  }

  remove(key: string, member: string): Promise<boolean> {
    return this.call(() => this.store.remove(this.prefix + key, member));
  }

  /** Removes one of the set's oldest members. They are read in batches, so that callers do not race for the same one. */
  async take(key: string, batch = TAKEN_BATCH): Promise<string | undefined> {
    for (;;) {
      const oldest = this.oldest.get(key);
      const member = oldest?.pop();
      if (oldest?.length === 0) this.oldest.delete(key);
      if (member === undefined) {
        const members = await this.members(key, batch);
        if (members.length === 0) return undefined;
        if (!this.oldest.has(key)) this.oldest.set(key, members.toReversed());
      } else if (await this.remove(key, member)) {
        return member;
      }
    }
  }

  members(key: string, limit?: number): Promise<string[]> {
    return this.call(() => this.store.members(this.prefix + key, limit));
  }

  publish(channel: string, message: unknown, keep?: { ms: number; length: number }): Promise<void> {
    return this.call(() => this.store.publish(this.prefix + channel, JSON.stringify(wrap(message)), keep));
  }

  async history<T>(channel: string): Promise<T[]> {
    const messages = await this.call(() => this.store.history(this.prefix + channel));
    return messages.map((text) => unwrap(JSON.parse(text)) as T);
  }

  subscribe<T>(channel: string, subscriber: Subscriber<T>): Promise<() => void> {
    const message = (text: string) => {
      try {
        subscriber.message(unwrap(JSON.parse(text)) as T);
      } catch (error) {
        this.report(error);
      }
    };
    return this.call(() => this.store.subscribe(this.prefix + channel, { message, gap: () => subscriber.gap() }));
  }
}
