/** A client that writes the bytes that a test gives it, over any transport. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { fileURLToPath } from "node:url";
import { serveHttp } from "mcpwright/node";
import { serveStdio } from "mcpwright/stdio";
import { test } from "uvu";
import { WebSocket } from "ws";
import { ADAPTERS, initialize, MODERN, modern, notification, rpc } from "./raw-http.js";
import { until } from "./wait.js";

const closers = [];
test.after.each(() => Promise.all(closers.splice(0).map((close) => close())));

/** Has the server closed when the test is over. */
export function closing(server) {
  closers.push(() => server.close({ graceMs: 0 }));
  return server;
}

class RawPeer {
  /** What has arrived and has not been taken. */
  inbox = [];
  revision;
  capabilities = {};
  closed = false;
  #ids = 1000;
  #wire = "";

  /** `write` sends one message's bytes. Over HTTP, messages arrive in `responses`. */
  constructor(
    public write,
    public responses?,
  ) {}

  poll() {
    for (const response of this.responses ?? []) this.inbox.push(...response.messages.splice(0));
    return this;
  }

  /** All that has arrived, as it was written. */
  get text() {
    return this.responses?.map(({ text }) => text).join("") ?? this.#wire;
  }

  receive(text) {
    this.#wire += text;
    this.inbox.push(JSON.parse(text));
  }

  /** The message as this peer's revision needs it. */
  dress(message) {
    return this.revision === MODERN && message.method && message.id !== undefined
      ? modern(message, this.capabilities)
      : message;
  }

  send(message) {
    return this.write(JSON.stringify(this.dress(message)));
  }

  take(matches = (_) => true) {
    return until(() => {
      const index = this.poll().inbox.findIndex(matches);
      return index >= 0 && this.inbox.splice(index, 1)[0];
    });
  }

  response(id) {
    return this.take((message) => message.id === id && !message.method);
  }

  hear(method) {
    return this.take((message) => message.method === method);
  }

  request(method, params?) {
    const id = this.#ids++;
    this.send(rpc(id, method, params));
    return this.response(id);
  }

  call(name, args?, more?) {
    return this.request("tools/call", { name, arguments: args, ...more });
  }

  /** The text that a tool answers. */
  async say(name, args?, more?) {
    const response = await this.call(name, args, more);
    return response.result?.content[0].text ?? response;
  }

  async speak(revision, capabilities = {}) {
    if (revision !== MODERN) {
      this.send(initialize(revision, capabilities));
      await this.response("init");
      await this.send(notification("notifications/initialized"));
    }
    return Object.assign(this, { revision, capabilities });
  }
}

export function overLines(input, output) {
  const peer = new RawPeer((data) => input.write(Buffer.concat([Buffer.from(data), Buffer.from("\n")])));
  createInterface(output)
    .on("line", (line) => peer.receive(line))
    .on("close", () => Object.assign(peer, { closed: true }));
  return Object.assign(peer, { input, output });
}

/** Runs a TypeScript file of the tests, given relative to `base`, as a stdio server. */
export function rawChild(file, base, ...args) {
  const child = spawn(process.execPath, ["--import", "tsx", fileURLToPath(new URL(file, base)), ...args]);
  const peer = Object.assign(overLines(child.stdin, child.stdout), { child, stderr: "", exit: once(child, "exit") });
  child.stdin.on("error", () => {});
  child.stderr.on("data", (chunk) => Object.assign(peer, { stderr: peer.stderr + chunk }));
  closers.push(() => child.kill());
  return peer;
}

/** A peer that collects the messages of many HTTP responses. */
const overResponses = (post, responses = []) =>
  new RawPeer((data) => post(data).then((response) => responses.push(response)), responses);

/** A peer of Streamable HTTP at a `site`. */
export function overStreamable({ start, listen }, headers = {}) {
  let session = {};
  const peer = overResponses(async (data) => {
    if (peer.revision === MODERN) session = { "mcp-protocol-version": MODERN };
    const response = await start(data, { ...headers, ...session });
    const id = response.headers["mcp-session-id"];
    if (id) session = { "mcp-session-id": id };
    if (data.includes("notifications/initialized") && session["mcp-session-id"]) {
      peer.responses.push(await listen({ ...headers, ...session }));
    }
    return response;
  });
  return peer;
}

export async function overSse({ start, listen }, headers = {}) {
  const stream = await listen(headers);
  const { data: query } = await until(() => stream.events[0]);
  return overResponses((data) => start(data, headers, query), [stream]);
}

export async function overWebSocket(url, headers = {}) {
  const socket = new WebSocket(url, "mcp", { headers });
  const peer = new RawPeer((data) => socket.send(data));
  socket.on("message", (data) => peer.receive(`${data}`)).on("close", () => Object.assign(peer, { closed: true }));
  await once(socket, "open");
  return Object.assign(peer, { socket });
}

const served = (adapter, over) => async (server, options?, headers?) =>
  over(await adapter(closing(server), options), headers);

/** Each takes a server, the options of its endpoint, and headers to send. */
export const NETWORK_PEERS = {
  "Streamable HTTP": served(ADAPTERS["node:http"], overStreamable),
  fetch: served(ADAPTERS.fetch, overStreamable),
  "HTTP+SSE": served(ADAPTERS["node:http"], overSse),
  WebSocket: served(serveHttp, ({ url }, headers) => overWebSocket(url, headers)),
};

export const PEERS = {
  async stdio(server) {
    const [input, output] = [new PassThrough(), new PassThrough()];
    serveStdio(closing(server), { input, output });
    return overLines(input, output);
  },
  ...NETWORK_PEERS,
};

export const ERAS = ["2025-11-25", MODERN];

/** One test for each transport and era. `open(server, capabilities)` gives a peer that has shaken hands. */
export function everywhere(name, body, { peers = PEERS, revisions = ERAS } = {}) {
  for (const [transport, reach] of Object.entries(peers)) {
    for (const revision of revisions) {
      const open = async (server, capabilities?) => (await reach(server)).speak(revision, capabilities);
      test(`${name} (${transport}, ${revision})`, () => body(open, { transport, revision }));
    }
  }
}

/** One test for each HTTP adapter. `open(server, options)` gives its site. */
export function onBothAdapters(name, body) {
  for (const [adapter, reach] of Object.entries(ADAPTERS)) {
    test(`${name} (${adapter})`, () => body((server, options?) => reach(closing(server), options), adapter));
  }
}
