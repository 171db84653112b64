/**
 * The kinds of row that a workload file exports. A row is
 *   { name, contenders: { [name]: (scope) => subject }, target?, unit?, rounds?, fixture?, skip? }
 * and a subject is { sample(limit), warm?(limit), profile?(limit) }. `scope.defer` takes what must be stopped after
 * the row, and `scope.shared` is what the row's `fixture(scope)` returned: it joins `config`. `skip` is a reason.
 * `target` is any of `{ peer, floor, growth, under }`, of which one must hold. Its `memory`, the most of the best peer's
 * peak RSS, must hold as well. `config.headers` go with HTTP requests.
 */
import { openSession } from "../load/session.js";
import { drive } from "./drive.js";
import { launch, serverProgram } from "./process.js";

export const ERAS = ["modern", "legacy"];

const sessionful = ["stdio", "http", "fetch"];
const everything = { modern: [...sessionful, "ws"], legacy: [...sessionful, "ws", "sse"] };
const SERVERS = {
  mcpwright: everything,
  floor: everything,
  sdk2: { modern: sessionful, legacy: sessionful },
  sdk1: { legacy: [...sessionful, "sse"] },
  tmcp: { modern: sessionful, legacy: sessionful },
  "mcp-lite": { legacy: ["http", "fetch"] },
};

export const serversFor = ({ era, transport }) =>
  Object.keys(SERVERS).filter((name) => SERVERS[name][era]?.includes(transport));

export const byName = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));

export function start(config, scope) {
  const measured = launch({ ...scope.shared, ...config });
  scope.defer(measured.stop);
  return measured;
}

/** `batch` is the number of operations in one call, for those too short to time singly. */
function subject(measured, window, config = {}) {
  const { batch = 1, inFlight = 1, small = inFlight >= 16, bytes, resourceBytes } = config;
  const { large = (bytes ?? resourceBytes) > 100_000 } = config;
  // Large messages bring on a full collection every twenty or so, and each window should have its share of those.
  const stretch = large ? 4 : 1;
  return {
    // The JIT goes by calls, not by time: a slow peer that had only as long as the others would look twice as slow.
    // Large operations spend their time in loops, which warm up early.
    warm: (limit) => window({ ...limit, atLeast: small ? limit.count / 2 : 0 }),
    async sample(limit) {
      const { cpuUs, rss, wallMs, latencies } = await window({ ms: limit.ms * stretch });
      const count = latencies.length * batch;
      return { value: cpuUs / count, rate: (1000 * count) / wallMs, rss, latencies: batch > 1 ? [] : latencies };
    },
    async profile(limit) {
      await measured.ask("startProfile");
      await window(limit);
      return measured.ask("stopProfile");
    },
  };
}

/**
 * A server under load. `load(open, config, scope)` returns the operation to repeat, and `open()` gives a raw session.
 * With `config.instances` there are several processes, whose times are added; `open({ instance })` chooses one.
 */
export const serverSubject = (name, given, load) => async (scope) => {
  const config = { program: serverProgram(name), inFlight: 32, ...scope.shared, ...given };
  const servers = Array.from({ length: config.instances ?? 1 }, () => start(config, scope));
  const urls = await Promise.all(servers.map(async ({ ready }) => (await ready).url));
  const guard = (promise) => Promise.race(servers.map((server) => server.guard(promise)));
  const askAll = (command) => Promise.all(servers.map((server) => server.ask(command)));
  const open = ({ instance = 0, ...options } = {}) =>
    openSession({ ...config, url: urls[instance], child: servers[instance].child, defer: scope.defer, ...options });
  const op = await guard(load(open, { ...config, url: urls[0] }, scope));

  async function window(limit) {
    await askAll("begin");
    const driven = await guard(drive(op, config.inFlight, limit));
    const used = await askAll("end");
    const total = (key) => used.reduce((sum, each) => sum + each[key], 0);
    return { ...driven, cpuUs: total("cpuUs"), rss: total("rss") };
  }
  return subject(servers[0], window, config);
};

/** Every server that has the era and transport of `config`, or those named in `servers`. */
export const serverRow = ({ config, load, servers = serversFor(config), ...row }) => ({
  ...row,
  contenders: byName(servers, (name) => serverSubject(name, config, load)),
});

/** An operation that runs inside the measured process, which finds it again in the workload file `file`. */
export const localSubject = (file, row, op, config) => async (scope) => {
  const program = new URL("local.js", import.meta.url).href;
  const measured = start({ program, file, row, op, inFlight: 1, ...config }, scope);
  await measured.ready;
  return subject(measured, (limit) => measured.ask("drive", limit), config);
};

/** Each of `ops` is `async (config) => operation`, and imports what it measures. */
export const localRow = (file, { config, ...row }) => ({
  ...row,
  contenders: byName(Object.keys(row.ops), (op) => localSubject(file, row.name, op, config)),
});

/** How the cost grows from a tenth of `size` to `size`, beside the floor's. `at(name, size)` gives a contender. */
export const scalingRow = (name, size, at) => ({
  name: `scaling: ${name}`,
  contenders: {
    mcpwright: at("mcpwright", size),
    tenth: at("mcpwright", size / 10),
    floor: at("floor", size),
    "floor-tenth": at("floor", size / 10),
  },
  target: { growth: 1.25 },
});
