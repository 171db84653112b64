import { abortable } from "../../util/async.js";

/** Lets calls onto a connection in the order of their coming: any number together, or one alone. */
export class Turns {
  private inside = 0;
  private isAlone = false;
  private readonly queue = new Set<{ alone: boolean; enter(): void }>();

  get hasQueue(): boolean {
    return this.queue.size > 0;
  }

  private tryToEnter(alone: boolean): boolean {
    if (this.inside > 0 && (alone || this.isAlone)) return false;
    this.inside++;
    this.isAlone = alone;
    return true;
  }

  private admitNext(): void {
    for (const next of this.queue) {
      if (!this.tryToEnter(next.alone)) return;
      this.queue.delete(next);
      next.enter();
    }
  }

  /** Gives a promise if the call has to wait. Unless that rejects, the call must `leave`. */
  enter(alone: boolean, signal: AbortSignal): Promise<void> | undefined {
    if (!this.hasQueue && this.tryToEnter(alone)) return undefined;
    const place = { alone, enter() {} };
    const entered = new Promise<void>((resolve) => {
      place.enter = resolve;
    });
    this.queue.add(place);
    return abortable(entered, signal).catch((error) => {
      if (this.queue.delete(place)) this.admitNext();
      else this.leave();
      throw error;
    });
  }

  /** Lets in all who wait, whoever is inside. */
  admitAll(): void {
    this.inside += this.queue.size;
    for (const next of this.queue) next.enter();
    this.queue.clear();
  }

  leave(): void {
    this.inside--;
    this.admitNext();
  }
}
