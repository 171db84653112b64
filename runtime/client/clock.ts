import { after, type Timer } from "../util/async.js";

interface Timed {
  /** When its time is up, by `performance.now()`. */
  readonly dueAt: number;
  timeOut(): void;
}

/** One timer for many requests, set for the first that is due. A timer for each adds a tenth or more to a stdio call. */
export class Clock {
  private timer: Timer | undefined;
  private dueAt = 0;
  private count = 0;

  /** `requests` gives those that have been added and not removed. */
  constructor(private readonly requests: () => Timed[]) {}

  add(request: Timed): void {
    this.count++;
    this.checkBy(request.dueAt);
  }

  remove(): void {
    if (--this.count === 0) this.stop();
  }

  /** Even a wait without limit sets the timer, which holds the process open. */
  checkBy(dueAt: number): void {
    if (this.timer !== undefined && this.dueAt <= dueAt) return;
    this.stop();
    this.dueAt = dueAt;
    this.timer = after(Math.max(1, Math.ceil(dueAt - performance.now())), this.check);
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private readonly check = (): void => {
    this.stop();
    const now = performance.now();
    for (const request of this.requests()) if (request.dueAt <= now) request.timeOut();
    for (const request of this.requests()) this.checkBy(request.dueAt);
  };
}
