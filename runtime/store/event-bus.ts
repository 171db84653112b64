import { after, background, noop, type Timer } from "../util/async.js";
import { MiB } from "../util/bytes.js";
import { ChurnMap, ChurnSet } from "../util/churn.js";
import { shortId } from "../util/id.js";
import type { SharedState } from "./shared-state.js";

const CHANNEL = "hub";
const KEEP = { ms: 5 * 60_000, length: MiB };

export interface BusEvent {
  topic: string;
  /** The place of a change in the history. */
  id?: string;
  data?: unknown;
  /** Stands in for events that may have been missed. */
  gap?: true;
}

type Listener = (event: BusEvent) => void;

/** Carries events by topic to listeners on this instance at once, and through the store to the other instances. */
export class EventBus {
  private readonly listeners = new ChurnMap<string, ChurnSet<Listener>>();
  private subscription: Promise<() => void> | undefined;
  private origin: string | undefined;
  private changes = 0;
  private gapNotice: Timer | undefined;
  private closed = false;
  /** True once events from other instances arrive. */
  connected: boolean;

  constructor(
    private readonly state: SharedState,
    private readonly report: (error: unknown) => void,
  ) {
    this.connected = state.alone;
  }

  // Made on first use: Workers forbid random numbers while a module loads.
  private get from(): string {
    this.origin ??= shortId();
    return this.origin;
  }

  async connect(): Promise<void> {
    if (this.connected) return;
    this.subscription ??= this.state.subscribe<BusEvent & { from: string }>(CHANNEL, {
      message: (event) => event.from === this.from || (event.gap ? this.gap() : this.deliver(event)),
      gap: () => this.gap(),
    });
    try {
      await this.subscription;
      this.connected = true;
    } catch (error) {
      this.subscription = undefined;
      throw error;
    }
  }

  /** Listens until the returned function is called. */
  on(topic: string, listener: Listener): () => void {
    const listeners = this.listeners.get(topic) ?? new ChurnSet();
    this.listeners.set(topic, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(topic);
    };
  }

  /** Tells the listeners on this instance only. */
  deliver(event: BusEvent): void {
    for (const listener of this.listeners.get(event.topic) ?? []) {
      try {
        listener(event);
      } catch (error) {
        this.report(error);
      }
    }
  }

  private gap(): void {
    for (const topic of this.listeners.keys()) this.deliver({ topic, gap: true });
  }

  /** Rejects if the other instances could not be told. */
  async signal(topic: string, data?: unknown): Promise<void> {
    this.deliver({ topic, data });
    if (!this.state.alone) await this.publish({ topic, data });
  }

  /** Announces a change, and keeps it a while for clients that resume a stream. */
  change(topic: string): void {
    const event = { topic, id: `${this.from}.${++this.changes}` };
    this.deliver(event);
    this.publish(event, KEEP).catch(noop);
  }

  private publish(event: BusEvent, keep?: typeof KEEP): Promise<void> {
    return this.state.publish(CHANNEL, { from: this.from, ...event }, keep).catch((error) => {
      if (this.closed) throw error;
      // The other instances may never have lost the store, and then only this one knows that they missed something.
      this.gapNotice ??= background(
        after(1000, () => {
          this.gapNotice = undefined;
          this.publish({ topic: "", gap: true }, KEEP).catch(noop);
        }),
      );
      throw error;
    });
  }

  /** The changes after the one with this id, or `undefined` if the history does not have them all. */
  async since(id: string): Promise<BusEvent[] | undefined> {
    const history = await this.state.history<BusEvent>(CHANNEL);
    const index = history.findLastIndex((event) => event.id === id);
    const missed = history.slice(index + 1);
    return index < 0 || missed.some((event) => event.gap) ? undefined : missed;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.gapNotice);
    const unsubscribe = await this.subscription?.catch(noop);
    unsubscribe?.();
  }
}
