import { background, noop, sleep, type Timer } from "../util/async.js";
import { newId } from "../util/id.js";
import type { SharedState } from "./shared-state.js";

/** Shows other instances that this one lives, for as long as it has work that they may be asked about. */
export class Lease {
  private name: string | undefined;
  private holders = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly state: SharedState,
    private readonly timeoutMs: number,
  ) {}

  get instance(): string {
    this.name ??= newId();
    return this.name;
  }

  /** Holds the lease until the returned function is called. Store operations issued after this one find it there. */
  hold(): () => void {
    if (this.state.alone) return noop;
    const renew = () => this.state.set(`instance:${this.instance}`, true, this.timeoutMs / 2).catch(noop);
    const beat = () => {
      if (this.holders > 0) return renew();
      clearInterval(this.timer);
      this.timer = undefined;
    };
    this.holders++;
    if (!this.timer) {
      renew();
      this.timer = background(setInterval(beat, Math.min(this.timeoutMs / 10, 60_000)));
    }
    return () => this.holders--;
  }

  async isGone(instance: string): Promise<boolean> {
    const absent = async () => instance !== this.name && !(await this.state.get(`instance:${instance}`));
    if (!(await absent())) return false;
    // After an outage of the store every lease has lapsed, and that instance may reconnect later than we did.
    await sleep(this.timeoutMs * 0.4);
    return absent();
  }

  /** Calls `gone` within the timeout if that instance dies, unless the returned function is called first. */
  watch(instance: string, gone: () => void): () => void {
    let watching = true;
    const stop = () => {
      watching = false;
      clearInterval(timer);
    };
    const check = async () => {
      if (!(await this.isGone(instance)) || !watching) return;
      stop();
      gone();
    };
    const timer = setInterval(() => check().catch(noop), Math.min(this.timeoutMs / 20, 60_000));
    return stop;
  }
}
