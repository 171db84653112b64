export type MaybePromise<T> = T | Promise<T>;

/** Not `instanceof Promise`: database libraries have promises of their own, and so has each realm. */
export const isThenable = <T>(value: MaybePromise<T>): value is Promise<T> =>
  typeof (value as Partial<Promise<T>> | undefined)?.then === "function";

export const noop = (): void => {};

/** Gives the promise, whose rejection then cannot end the process if nobody awaits it. */
export function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(noop);
  return promise;
}

/** Runs `last` inside middleware. The first layer is the outermost. */
export function through<Call, Result>(
  layers: readonly ((call: Call, next: () => Promise<Result>) => unknown)[],
  call: Call,
  last: () => unknown,
): Promise<Result> {
  const step = async (index: number): Promise<Result> => {
    const layer = layers[index];
    return (layer ? layer(call, () => step(index + 1)) : last()) as Result;
  };
  return step(0);
}

export type Timer = ReturnType<typeof setTimeout>;

/** `setTimeout` fires at once past 2^31 ms. This one waits as long as it can. */
export const after = (ms: number, run: () => void): Timer => setTimeout(run, Math.min(ms, 2 ** 31 - 1));

/** Keeps a timer from holding the process open, where the platform has that notion. */
export function background(timer: Timer): Timer {
  timer.unref?.();
  return timer;
}

export const sleepInBackground = (ms: number): Promise<void> => new Promise((done) => background(after(ms, done)));

/** Runs before any I/O. On Node, when called from a promise callback, it waits for all the others that are due. */
export const soon: (run: () => void) => void = globalThis.process?.nextTick ?? ((run) => Promise.resolve().then(run));

let turn: Promise<void> | undefined;

/** Resolves once the promise callbacks that are due have all run. Callers share a turn, and so their writes. */
export function nextTurn(): Promise<void> {
  if (!turn) {
    turn = new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(() => resolve()));
    // Not when the timer fires: on Workers it never does if its request ends, and later requests would wait for ever.
    soon(() => {
      turn = undefined;
    });
  }
  return turn;
}

// One real listener per signal: Node warns beyond ten, and takes linear time to add each.
const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

export function onAbort(signal: AbortSignal, listener: () => void): void {
  const listeners = abortListeners.get(signal) ?? new Set();
  if (!abortListeners.has(signal)) {
    abortListeners.set(signal, listeners);
    signal.addEventListener("abort", () => {
      for (const each of listeners) each();
    });
  }
  listeners.add(listener);
}

export function offAbort(signal: AbortSignal, listener: () => void): void {
  abortListeners.get(signal)?.delete(listener);
}

type Signals = (AbortSignal | undefined)[];

/** Settles as `promise` does, unless one of the signals is aborted first. */
export function abortable<T>(promise: Promise<T>, ...signals: Signals): Promise<T> {
  const given = signals.filter((signal) => signal !== undefined);
  if (given.length === 0) return promise;
  return new Promise((resolve, reject) => {
    const release = () => {
      for (const signal of given) offAbort(signal, abort);
    };
    const abort = () => {
      release();
      reject(given.find((signal) => signal.aborted)?.reason);
    };
    for (const signal of given) onAbort(signal, abort);
    if (given.some((signal) => signal.aborted)) abort();
    promise.then(resolve, reject).then(release);
  });
}

/** The promise's value, or `undefined` if it takes longer than `ms`. */
export function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = after(ms, () => resolve(undefined));
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export async function sleep(ms: number, ...signals: Signals): Promise<void> {
  let timer: Timer | undefined;
  const elapsed = new Promise<void>((resolve) => {
    timer = after(ms, resolve);
  });
  await abortable(elapsed, ...signals).finally(() => clearTimeout(timer));
}

/** How long to wait before attempt number `failures + 1`: from 0.1 s to 10 s, with jitter. */
export const backoff = (failures: number): number => Math.min(10_000, 100 * 2 ** failures) * (0.5 + Math.random() / 2);
