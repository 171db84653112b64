import type { Outgoing } from "../protocol/channel.js";
import type { Notification } from "../protocol/jsonrpc.js";
import { offAbort, onAbort } from "../util/async.js";
import type { Clock } from "./clock.js";
import { TimeoutError } from "./errors.js";
import type { RequestMeta } from "./request-text.js";
import type { Settings } from "./settings.js";
import type { CallOptions } from "./types.js";

/** What a connection says of a request, beside its method and params. */
export interface Envelope extends Pick<Outgoing, "revision" | "headers">, RequestMeta {
  /** Takes the notifications of the subscription that this request opens. */
  onNotification?: (message: Notification) => void;
}

/** A request that waits for its response. It calls `giveUp` when it times out, or its signal is aborted. */
export class OutgoingRequest implements Outgoing {
  readonly revision: Outgoing["revision"];
  readonly headers: Outgoing["headers"];
  readonly onNotification: Envelope["onNotification"];
  settled = false;
  onSettled: Outgoing["onSettled"];
  private readonly quietMs: number;
  private readonly totalMs: number;
  private readonly abort: (() => void) | undefined;
  private startedAt = performance.now();
  private heardAt = this.startedAt;
  private pausedAt = 0;
  private pauses = 0;

  constructor(
    readonly id: number,
    readonly method: string,
    envelope: Envelope,
    readonly options: CallOptions,
    defaults: Settings,
    private readonly clock: Clock,
    private readonly giveUp: (request: OutgoingRequest, error: unknown) => void,
  ) {
    this.revision = envelope.revision;
    this.headers = envelope.headers;
    this.onNotification = envelope.onNotification;
    this.quietMs = options.timeoutMs ?? defaults.timeoutMs;
    this.totalMs = options.totalTimeoutMs ?? defaults.options.totalTimeoutMs ?? Math.max(600_000, this.quietMs);
    clock.add(this);
    const { signal } = options;
    if (!signal) return;
    const abort = () => giveUp(this, signal.reason);
    this.abort = abort;
    onAbort(signal, abort);
  }

  get dueAt(): number {
    if (this.pauses > 0) return Number.POSITIVE_INFINITY;
    return Math.min(this.heardAt + this.quietMs, this.startedAt + this.totalMs);
  }

  timeOut(): void {
    if (this.settled) return;
    const limit =
      this.dueAt < this.heardAt + this.quietMs
        ? `${this.totalMs} ms in all (totalTimeoutMs)`
        : `${this.quietMs} ms without progress (timeoutMs)`;
    this.giveUp(this, new TimeoutError(`${this.method} timed out after ${limit}`));
  }

  progressed(): void {
    this.heardAt = performance.now();
  }

  pause(): void {
    if (this.pauses++ === 0) this.pausedAt = performance.now();
  }

  resume(): void {
    if (--this.pauses > 0 || this.settled) return;
    this.heardAt = performance.now();
    this.startedAt += this.heardAt - this.pausedAt;
    this.clock.checkBy(this.dueAt);
  }

  settle(answered: boolean): void {
    this.settled = true;
    this.clock.remove();
    if (this.options.signal && this.abort) offAbort(this.options.signal, this.abort);
    this.onSettled?.(answered);
  }
}
