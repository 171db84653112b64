/** Each row by itself, and a mix of them, against a server with a heap of 512 MiB and default limits. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { pick } from "../support/values.js";
import { caller, GONE, tally } from "./callers.js";
import { atEnd, held, MiB, mib, note, programs, scale, scenario, startServer, times } from "./harness.js";
import { ROWS, SHRINK } from "./rows.js";

const BUDGET = (256 * MiB) / SHRINK;
/** How often each of the bystander's three clients calls. */
const INTERVAL_MS = 50;
const LIMITS = scale(undefined, { memoryBytes: BUDGET, sessions: 10_000 / SHRINK, tasks: 10_000 / SHRINK });

/** A slow call also stands for those that its client would have started meanwhile. Otherwise a stall would count once. */
function p99Of(latencies) {
  const all = latencies.flatMap((ms) =>
    Array.from({ length: Math.ceil(ms / INTERVAL_MS) }, (_, n) => ms - n * INTERVAL_MS),
  );
  return all.sort((a, b) => a - b)[Math.floor(all.length * 0.99)];
}

/** Runs the work while the bystander calls, and judges the server's memory and what the bystander got. */
async function underWatch(work) {
  const server = await startServer({ limits: LIMITS });
  const bystander = new Worker(programs.bystander, {
    workerData: { url: server.url, authUrl: server.authUrl, intervalMs: INTERVAL_MS },
    execArgv: [],
  });
  atEnd(() => bystander.terminate());
  // Every kind of call has been made by then, so the baseline has their code.
  await once(bystander, "message");
  const baseline = held(await server.measure());
  await server.control.request("soak/watch-memory", { above: baseline + 1.25 * BUDGET });
  await work(server);
  const { peak } = await server.measure();
  bystander.postMessage("stop");
  const [{ spans, failures }] = await once(bystander, "message");
  // A server that nobody measures has none of the collections that measuring forces.
  const { pauses, longestTurnMs } = await server.control.request("soak/pauses");
  const latencies = spans.map(([start, end]) =>
    pauses.reduce((ms, [from, to]) => ms - Math.max(0, Math.min(end, to) - Math.max(start, from)), end - start),
  );
  const p99 = p99Of(latencies);
  const most = held(peak) - baseline;
  note(
    `most measured ${mib(most)}, counted as ${mib(peak.claimed)}; ${latencies.length} bystander calls, p99 ${p99?.toFixed(0)} ms; longest turn ${longestTurnMs.toFixed(0)} ms of CPU`,
  );
  assert.deepEqual(tally(failures), {}, "The bystander was refused");
  assert.ok(most <= 1.25 * BUDGET, `The server held ${mib(most)}`);
  // A busy machine would fail this by chance.
  assert.ok(p99 < scale(1000, Infinity), `The bystander's p99 was ${p99} ms`);
}

let gates = 0;

/** Runs a row with callers and a gate of its own, and gives how often it met each outcome. */
async function runRow(server, { run }, transport, { user, timed } = {}) {
  const gate = `gate${++gates}`;
  const peers = [];
  const cpuMs = async () => (await server.control.request("soak/cpu")).cpuMs;
  const load = {
    server,
    transport,
    gate,
    measure: server.measure,
    waiting: async () => (await server.control.request("soak/gate", { gate })).waiting,
    openGate: () => server.control.request("soak/gate", { gate, open: true }),
    async open(options = {}) {
      peers.push(await caller(server, transport, { user, ...options }));
      return peers.at(-1);
    },
    async withinCpu(ms, work) {
      const start = await cpuMs();
      const given = await work();
      const spent = (await cpuMs()) - start;
      assert.ok(!timed || spent < ms, `It took ${spent} ms of CPU`);
      return given;
    },
  };
  try {
    return tally(await run(load));
  } finally {
    for (const peer of peers) peer.hangUp();
    await load.openGate();
  }
}

for (const row of ROWS) {
  for (const transport of scale(row.ways, row.ways.slice(-1))) {
    scenario(`Load: ${row.name} (${transport})`, () =>
      underWatch(async (server) => {
        const counts = await runRow(server, row, transport, { timed: true });
        note(JSON.stringify(counts));
        assert.deepEqual(Object.keys(counts).sort(), row.gives.toSorted());
      }),
    );
  }
}

const mix = (random) =>
  underWatch(async (server) => {
    const turns = ROWS.map((row, index) => ({
      row,
      transport: pick(row.ways, random),
      user: pick([undefined, `user${index}`], random),
      place: random(),
    })).sort((a, b) => a.place - b.place);
    await times(turns.length, 8, async (index) => {
      const { row, transport, user } = turns[index];
      const counts = await runRow(server, row, transport, { user });
      note(`${row.name} (${transport}, ${user ?? "anonymous"}): ${JSON.stringify(counts)}`);
      // The host of a fetch handler may close the socket on a body that was refused.
      const allowed = [...row.gives, "ok", "memoryBytes", transport === "fetch" && GONE.error.message];
      for (const outcome of Object.keys(counts)) assert.ok(allowed.includes(outcome), outcome);
    });
  });

scenario("Load: a seeded mix of the rows, from many callers at once", mix);

scenario("Load: listing 300,000 resources costs at most twice as much for each as 30,000", async () => {
  async function cpuMsOf(resources) {
    const { control } = await startServer({ resources });
    const start = await control.request("soak/measure");
    assert.ok((await control.listResources()).length > resources);
    return (await control.request("soak/cpu")).cpuMs - start.cpuMs;
  }
  const [few, many] = [await cpuMsOf(30_000 / SHRINK), await cpuMsOf(300_000 / SHRINK)];
  note(`${few.toFixed(0)} and ${many.toFixed(0)} ms of the server's CPU`);
  assert.ok(many < 20 * few);
});
