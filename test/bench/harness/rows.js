/**
 * The kinds of row that a workload file exports. A row is
 *   { name, contenders: { [name]: (scope) => subject }, target?, unit?, rounds?, fixture?, skip? }
 * and a subject is { sample(limit), warm?(limit), profile?(limit) }. `scope.defer` takes what must be stopped after
 * the row, and `scope.shared` is what the row's `fixture(scope)` returned.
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
  const { batch = 1, inFlight = 1, small = inFlight >= 16, bytes, resourceBytes, everyMs } = config;
  const { large = (bytes ?? resourceBytes) > 100_000 } = config;
  // Large messages bring on a full collection every twenty or so, and each window should have its share of those.
  // A paced load needs the time to repeat.
  const stretch = large || everyMs ? 4 : 1;
  return {
    // The JIT goes by calls, not by time: a slow peer that had only as long as the others would look twice as slow.
    // Large operations spend their time in loops, which warm up early.
    warm: (limit) => window({ ...limit, atLeast: small ? limit.count / 2 : 0 }),
    async sample(limit) {
      const { cpuUs, rss, wallMs, latencies } = await window({ ms: limit.ms * stretch, everyMs });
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

/** A server under load. `load(open, config, scope)` returns the operation to repeat; `open()` gives a raw session. */
export const serverSubject = (name, given, load) => async (scope) => {
  const config = { program: serverProgram(name), inFlight: 32, ...scope.shared, ...given };
  const measured = start(config, scope);
  const { url } = await measured.ready;
  const open = (options) => openSession({ ...config, url, child: measured.child, defer: scope.defer, ...options });
  const op = await measured.guard(load(open, { ...config, url }, scope));
  return subject(
    measured,
    async (limit) => {
      await measured.ask("begin");
      return { ...(await measured.guard(drive(op, config.inFlight, limit))), ...(await measured.ask("end")) };
    },
    config,
  );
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
