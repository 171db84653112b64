/** The process under test. It is steered over its own stdio, and so ends with the soak. */
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createAdaptorServer } from "@hono/node-server";
import { createFetchHandler } from "mcpwright/http";
import { serveHttp } from "mcpwright/node";
import { serveStdio } from "mcpwright/stdio";
import { namedUsers } from "../support/raw-http.js";
import { collect, cpuMs, figures, held, measure, pauses, skip, stopClock, turns, watchTurns } from "./gauges.js";
import { withLoadEntries } from "./load-subject.js";
import { subject } from "./subject.js";

const { prompts = 0, resources = 0, heartbeatMs, ...options } = JSON.parse(process.argv[2]);
const errors = [];
const server = withLoadEntries(subject(options, errors));
for (let index = 1; index < prompts; index++) server.prompt(`prompt${index}`, {}, () => "text");
for (let index = 0; index < resources; index++) server.resource(`row://${index}`, { name: "row" }, () => "text");

const { budget } = server[Symbol.for("mcpwright.host")];
let peak;

/** Adds what the budget has counted, and the highest figures so far. */
function record(measured) {
  const now = { ...measured, claimed: budget.used };
  if (!peak || held(now) > held(peak)) peak = now;
  return { ...now, peak };
}

/** Looks every 50 ms. Only when garbage and all come to more than `above` does it take a collection to know. */
async function watchMemory(above) {
  watchTurns();
  for (peak = undefined; ; await sleep(50, undefined, { ref: false })) {
    if (held(figures()) <= above) continue;
    const start = performance.now();
    // Buffers are given back by the second collection.
    collect();
    collect();
    record(figures());
    // These collections may take a fifth of the time at most.
    await sleep(4 * (performance.now() - start), undefined, { ref: false });
  }
}

async function portOf(listener) {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return listener.address().port;
}

const fetcher = createAdaptorServer({
  fetch: createFetchHandler(server),
  overrideGlobalObjects: false,
  serverOptions: { keepAliveTimeout: 65_000 },
});
const serving = await serveHttp(server, { heartbeatMs });
/** How many HTTP responses were closed before their end. */
let cut = 0;
for (const listener of [serving.httpServer, fetcher]) {
  listener.on("request", (_, response) => response.on("close", () => response.writableFinished || cut++));
}
const addresses = {
  url: serving.url,
  authUrl: (await serveHttp(server, { auth: namedUsers })).url,
  alwaysSseUrl: (await serveHttp(server, { alwaysSse: true })).url,
  fetchUrl: `http://127.0.0.1:${await portOf(fetcher)}/mcp`,
  // Tells what the budget has counted. A request over MCP would be part of that.
  claimsPort: await portOf(createServer((socket) => socket.end(`${budget.used}`))),
  // The stdio transport on sockets, for scenarios that need many connections or break them.
  linesPort: await portOf(
    createServer({ noDelay: true }, (socket) => serveStdio(server, { input: socket, output: socket })),
  ),
};

const command =
  (run) =>
  ({ ms, above }) => {
    run(ms ?? above);
    return {};
  };

server
  .method("soak/status", {}, () => ({ ...addresses, pid: process.pid, cpuMs: cpuMs(), errors: errors.splice(0) }))
  .method("soak/cut", {}, () => ({ cut }))
  .method("soak/cpu", {}, () => ({ cpuMs: cpuMs() }))
  .method("soak/measure", {}, () => measure().then(record))
  .method("soak/pauses", {}, () => ({ pauses, longestTurnMs: turns.longestMs }))
  .method("soak/watch-memory", {}, command(watchMemory))
  .method("soak/stop-clock", {}, command(stopClock))
  .method("soak/close-listener", {}, command(serving.close))
  .method("soak/skip", {}, command(skip));
serveStdio(server);
