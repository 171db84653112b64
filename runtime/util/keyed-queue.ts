/** Runs the jobs of one key in turn, and those of different keys side by side. */
export class KeyedQueue {
  /** The last job of each key that has any left. */
  readonly latest = new Map<unknown, Promise<unknown>>();

  run<T>(key: unknown, job: () => Promise<T>): Promise<T> {
    const running: Promise<T> = (this.latest.get(key)?.then(job, job) ?? job()).finally(() => {
      if (this.latest.get(key) === running) this.latest.delete(key);
    });
    this.latest.set(key, running);
    return running;
  }
}
