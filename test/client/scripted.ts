/** Raw servers that do what a script says, right or wrong, and the clients that talk to them. */
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect } from "mcpwright/client";
import { stdio } from "mcpwright/stdio";
import { listen, temporaryFolder } from "../support/system.js";

const cleanups = [];

/** Runs after the test, last first. Each file has `test.after.each(cleanUp)`. */
export const later = (cleanup) => void cleanups.push(cleanup);

export async function cleanUp() {
  while (cleanups.length > 0) await cleanups.pop()();
}

/** A client that is closed after the test. `problems` has the messages that it reported. */
export async function open(target, options = {}) {
  const problems = [];
  const client = await connect(target, { onError: (error) => problems.push(error.message), ...options });
  later(() => client.close());
  return Object.assign(client, { problems });
}

/** The options for each of the client's two ways to speak HTTP. */
export const HTTP_PATHS = Object.entries({ "node:http": {}, fetch: { fetch } });

export { textOf } from "../support/messages.js";
export const said = (text) => ({ result: { content: [{ type: "text", text }] } });
export const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
export const refusal = (code, message = "No", data = undefined) => ({ error: { code, message, data } });

// A script maps a method to its answer, `{ result }` or `{ error }`, or to a function that gives one or nothing.
const COMMON = { "tools/list": { result: { tools: [tool("work")] } }, "tools/call": said("done") };
const capabilities = { tools: { listChanged: true }, resources: { subscribe: true } };
export const LEGACY = {
  ...COMMON,
  initialize: { result: { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "old", version: "1" } } },
  "resources/subscribe": { result: {} },
};
export const MODERN = { ...COMMON, "server/discover": { result: { supportedVersions: ["2026-07-28"], capabilities } } };

async function play(script, message, peer) {
  const unknown = message.method && "id" in message ? { error: { code: -32601, message: "Unknown" } } : undefined;
  const line = script[message.method ?? "response"] ?? unknown;
  const answer = typeof line === "function" ? await line(message, peer) : line;
  return answer && { jsonrpc: "2.0", id: message.id, ...answer };
}

/**
 * A child process. Its script's functions travel as source, so they can use only their arguments and globals.
 * `script.start` runs before any input is read. `peer.first` is false after a restart.
 */
export function scriptedChild(script, options = {}) {
  const folder = temporaryFolder();
  const log = join(folder, "log");
  writeFileSync(log, "");
  const source = (value) => (typeof value === "function" ? `${value}` : JSON.stringify(value));
  const program = `
    const __name = (named) => named;
    const script = { ${Object.entries(script).map(([key, value]) => `"${key}": ${source(value)}`)} };
    const note = (entry) => fs.appendFileSync(${source(log)}, JSON.stringify({ pid: process.pid, ...entry }) + "\\n");
    const peer = { send: (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message })), note };
    const earlier = fs.readFileSync(${source(log)}, "utf8").split("\\n").slice(0, -1).map((line) => JSON.parse(line).pid);
    peer.first = earlier.length === 0;
    note({ beside: earlier.find((pid) => { try { return process.kill(pid, 0); } catch {} }) });
    Promise.resolve(script.start?.(peer)).then(() => readline.createInterface(process.stdin).on("line", async (line) => {
      note({ message: JSON.parse(line) });
      const answer = await (${play})(script, JSON.parse(line), peer);
      if (answer) peer.send(answer);
    }));`;
  const entries = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const pids = () => [...new Set(entries().map(({ pid }) => pid))];
  const messages = (pid = undefined) =>
    entries().flatMap((entry) => (entry.message && (!pid || entry.pid === pid) ? [entry.message] : []));
  return Object.assign(stdio({ command: process.execPath, args: ["-e", program], stderr: "ignore", ...options }), {
    pids,
    messages,
    /** The processes that were still running when a later one started. */
    overlaps: () => entries().flatMap(({ beside }) => beside ?? []),
    /** The methods that each process got. */
    methods: () => pids().map((pid) => messages(pid).map(({ method }) => method)),
  });
}

/** A process that has ended but was not reaped, as happens to orphans in a container, does not count. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Listens on loopback until the test ends, and gives the origin. */
export async function listening(server) {
  const port = await listen(server);
  later(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${port}`;
}

/** An HTTP server. `GET` and `DELETE` are lines of the script too, and a function may write the response itself. */
export async function scriptedHttp(script) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, headers, url } = request;
    const message = method === "POST" ? JSON.parse(await text(request)) : { method };
    seen.push({ ...message, headers, url, response });
    const peer = {
      headers,
      response,
      /** Writes to an event stream, which the first use opens. */
      stream(text = "") {
        if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
        response.write(text);
        return response;
      },
      send: (sent, id = "") =>
        peer.stream(`${id && `id: ${id}\n`}data: ${JSON.stringify({ jsonrpc: "2.0", ...sent })}\n\n`),
      status: (status, body = "", more = {}) => void response.writeHead(status, more).end(body),
    };
    const answer = await play(script, message, peer);
    if (answer && response.headersSent) peer.send(answer).end();
    else if (answer) peer.status(response.statusCode, JSON.stringify(answer), { "content-type": "application/json" });
    else if (!script[message.method]) peer.status(method === "POST" ? 202 : 405);
  });
  const url = `${await listening(server)}/mcp`;
  return {
    url,
    seen,
    methods: () => seen.map(({ method }) => method),
    got: (name) => seen.filter(({ method }) => method === name),
  };
}

/** An `initialize` line that issues the sessions "s1", "s2" and so on. */
export function sessions() {
  let count = 0;
  return (_, { response }) => {
    response.setHeader("mcp-session-id", `s${++count}`);
    return LEGACY.initialize;
  };
}
