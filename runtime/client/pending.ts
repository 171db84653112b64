import { after, type Timer } from "../protocol/async.js";
import type { Outgoing } from "../protocol/channel.js";
import type { Revision } from "../protocol/versions.js";
import { TimeoutError } from "./errors.js";
import type { Settings } from "./settings.js";
import type { CallOptions } from "./types.js";

/** A request that waits for its response, and the clock that limits the wait. */
export class Pending implements Outgoing {
  settled = false;
  sent = false;
  onSettled: ((answered: boolean) => void) | undefined;
  resolve!: (result: unknown) => void;
  reject!: (error: unknown) => void;
  onAbort: (() => void) | undefined;
  private readonly quietMs: number;
  private readonly totalMs: number;
  private heardAt = 0;
  private startedAt = 0;
  private pausedAt = 0;
  private pauses = 0;
  private timer: Timer | undefined;

  constructor(
    readonly id: number,
    readonly method: string,
    readonly revision: Revision | undefined,
    readonly headers: Record<string, string> | undefined,
    readonly options: CallOptions,
    defaults: Settings,
    private readonly giveUp: (pending: Pending, error: Error) => void,
  ) {
    this.quietMs = options.timeoutMs ?? defaults.timeoutMs;
    this.totalMs = options.totalTimeoutMs ?? defaults.options.totalTimeoutMs ?? Math.max(600_000, this.quietMs);
  }

  start(): void {
    this.startedAt = this.heardAt = performance.now();
    this.timer = after(Math.min(this.quietMs, this.totalMs), () => this.look());
  }

  progressed(): void {
    this.heardAt = this.pauses > 0 ? this.pausedAt : performance.now();
  }

  pause(): void {
    if (this.pauses++ === 0) this.pausedAt = performance.now();
  }

  resume(): void {
    if (--this.pauses > 0 || this.settled) return;
    this.heardAt = performance.now();
    this.startedAt += this.heardAt - this.pausedAt;
    this.look();
  }

  private look(): void {
    this.stop();
    if (this.pauses > 0) return;
    const now = performance.now();
    const [quiet, total] = [this.heardAt + this.quietMs - now, this.startedAt + this.totalMs - now];
    if (quiet > 0 && total > 0) {
      this.timer = after(Math.ceil(Math.min(quiet, total)), () => this.look());
      return;
    }
    const limit =
      total < quiet ? `${this.totalMs} ms in all (totalTimeoutMs)` : `${this.quietMs} ms without progress (timeoutMs)`;
    this.giveUp(this, new TimeoutError(`${this.method} timed out after ${limit}`));
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
