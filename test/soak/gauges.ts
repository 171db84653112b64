/** Measures the process that imports it, and lets its clock jump, so that time limits are met at their defaults. */
import { setImmediate as nextTurn } from "node:timers/promises";

const LONG_MS = 1000;
const real = { setTimeout, setInterval, clearTimeout, date: Date.now, uptime: performance.now.bind(performance) };
/** The long timeouts that have yet to fire, and all intervals. One that is never cleared shows a leak of any size. */
const timers = new Map();
let skipped = 0;
let stopped;

function clear(timer) {
  timers.delete(timer);
  real.clearTimeout(timer);
}

Date.now = () => (stopped?.date ?? real.date()) + skipped;
performance.now = () => (stopped?.uptime ?? real.uptime()) + skipped;
Object.assign(globalThis, {
  clearTimeout: clear,
  clearInterval: clear,
  setTimeout(run, ms, ...args) {
    if (!(ms >= LONG_MS)) return real.setTimeout(run, ms, ...args);
    const fire = () => {
      clear(timer);
      run(...args);
    };
    const timer = real.setTimeout(fire, stopped ? 2 ** 31 - 1 : ms);
    timers.set(timer, { due: Date.now() + ms, fire });
    return timer;
  },
  setInterval(...args) {
    const timer = real.setInterval(...args);
    timers.set(timer, {});
    return timer;
  },
});

/** Until the returned function is called, only `skip` moves the clock and fires new long timeouts. */
export function stopClock() {
  stopped = { date: real.date(), uptime: Math.ceil(real.uptime()) };
  return () => {
    stopped = undefined;
  };
}

/** Moves the clock on, and fires the timeouts that fall due. */
export function skip(ms) {
  skipped += ms;
  for (const { due, fire } of timers.values()) if (due <= Date.now()) fire();
}

export const held = ({ heap, external }) => heap + external;

export const cpuMs = ({ user, system } = process.cpuUsage()) => (user + system) / 1000;

/** The milliseconds since 1970, alike in all processes and threads. */
export const realTime = () => performance.timeOrigin + real.uptime();

/** When this process stood still to be measured, as `[from, to]`. */
export const pauses = [];

/** The most CPU time that this process has spent without serving its timers. Unlike latency, other work does not add to it. */
export const turns = { longestMs: 0, from: cpuMs() };

function endTurn() {
  const now = cpuMs();
  turns.longestMs = Math.max(turns.longestMs, now - turns.from);
  turns.from = now;
}

export function watchTurns() {
  turns.from = cpuMs();
  real.setInterval(endTurn, 10).unref();
}

export function collect() {
  const [from, cpuFrom] = [realTime(), cpuMs()];
  gc();
  pauses.push([from, realTime()]);
  turns.from += cpuMs() - cpuFrom;
}

export async function measure() {
  // Buffers are given back only after the collection that finds them dead.
  for (let round = 0; round < 2; round++) {
    await nextTurn();
    collect();
  }
  return figures();
}

/** Without a collection first, they include garbage. */
export function figures() {
  const { heapUsed, external } = process.memoryUsage();
  return { heap: heapUsed, external, timers: timers.size, cpuMs: cpuMs() };
}
