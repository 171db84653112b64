/** HTTP requests exactly as a test writes them, to either adapter. */
import { request } from "node:http";
import { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { createFetchHandler } from "mcpwright/http";
import { serveHttp } from "mcpwright/node";

/** A response that fills in as it arrives. `messages` are those of its events, or its JSON body. */
function follow(status, headers, body, abort) {
  const response = { status, headers, text: "", events: [], messages: [], over: false, abort, body, done: undefined };
  const parser = createParser({
    onEvent(event) {
      response.events.push(event);
      if (event.data && event.event !== "endpoint") response.messages.push(JSON.parse(event.data));
    },
  });
  const streamed = headers["content-type"] === "text/event-stream";
  body.setEncoding("utf8").on("error", () => {});
  body.on("data", (chunk) => {
    response.text += chunk;
    if (streamed) parser.feed(chunk);
  });
  body.on(
    "end",
    () => headers["content-type"] === "application/json" && response.messages.push(JSON.parse(response.text)),
  );
  response.done = new Promise((resolve) => body.on("close", resolve)).then(() =>
    Object.assign(response, { over: true }),
  );
  return response;
}

/** Each way gives `open(method, headers, body, query)`, which resolves when the headers are in. */
export const overSocket =
  (url, agent = false) =>
  (method, headers, body, query = "") =>
    new Promise((resolve, reject) => {
      const sent = request(url + query, { method, headers, agent }, (body) =>
        resolve(follow(body.statusCode, body.headers, body, () => sent.destroy())),
      );
      sent.on("error", reject).end(body);
    });

export const overFetch =
  (handler) =>
  async (method, headers, body, query = "") => {
    const response = await handler(new Request(`http://localhost/mcp${query}`, { method, headers, body }));
    const stream = response.body ? Readable.fromWeb(response.body) : Readable.from([]);
    return follow(response.status, Object.fromEntries(response.headers), stream, () => stream.destroy());
  };

/** An endpoint as a test sees it. A header set to `undefined` is left out. */
export function site(send) {
  const open = (method, headers = {}, body?, query?) => send(method, JSON.parse(JSON.stringify(headers)), body, query);
  const start = (message, headers = {}, query?) => {
    const body = typeof message === "string" || Buffer.isBuffer(message) ? message : JSON.stringify(message);
    return open("POST", { ...headersOf(message), ...headers }, Buffer.from(body), query);
  };
  const post = async (message, headers?, query?) => (await start(message, headers, query)).done;
  return {
    open,
    start,
    post,
    listen: (headers) => open("GET", { accept: "text/event-stream", ...headers }),
    /** Shakes hands, and gives the headers of the new session. */
    async session(revision = "2025-11-25", capabilities = {}, headers = {}) {
      const id = (await post(initialize(revision, capabilities), headers)).headers["mcp-session-id"];
      const session = { ...headers, "mcp-session-id": id };
      await post(notification("notifications/initialized"), session);
      return session;
    },
  };
}

export const ADAPTERS = {
  "node:http": async (server, options?) => site(overSocket((await serveHttp(server, options)).url)),
  fetch: async (server, options?) => site(overFetch(createFetchHandler(server, options))),
};

export const MODERN = "2026-07-28";
const VERSION = "io.modelcontextprotocol/protocolVersion";

export const rpc = (id, method, params?) => ({ jsonrpc: "2.0", id, method, params });
export const notification = (method, params?) => rpc(undefined, method, params);
export const toolCall = (id, name, args?, more?) => rpc(id, "tools/call", { name, arguments: args, ...more });
export const initialize = (protocolVersion, capabilities = {}) =>
  rpc("init", "initialize", { protocolVersion, capabilities, clientInfo: { name: "raw", version: "1" } });

export function modern(message, capabilities = {}, revision = MODERN) {
  const envelope = { [VERSION]: revision, "io.modelcontextprotocol/clientCapabilities": capabilities };
  return { ...message, params: { ...message.params, _meta: { ...envelope, ...message.params?._meta } } };
}

/** The headers that a modern message needs. */
function mirrored(message) {
  try {
    const { method, params } = message.jsonrpc ? message : JSON.parse(`${message}`.trim());
    const name = params.name ?? params.uri ?? params.taskId;
    const version = params._meta[VERSION];
    return version && { "mcp-protocol-version": version, "mcp-method": method, "mcp-name": name };
  } catch {
    return {};
  }
}

export const headersOf = (message) => ({
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
  ...mirrored(message),
});

export const httpHead = (method, headers) =>
  `${method} /mcp HTTP/1.1\r\n${Object.entries({ host: "127.0.0.1", ...headers })
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}\r\n`))
    .join("")}\r\n`;

/** The bytes of a POST. */
export function httpPost(message, headers = {}) {
  const body = JSON.stringify(message);
  return httpHead("POST", { ...headersOf(message), "content-length": Buffer.byteLength(body), ...headers }) + body;
}

/** Takes the bearer token for the user's name, followed by any scopes. */
export const namedUsers = {
  authenticate(request) {
    const [, principal, ...scopes] = request.header("authorization")?.split(" ") ?? [];
    return principal ? { principal, scopes } : { status: 401, headers: { "www-authenticate": "Bearer" } };
  },
  challenge: (scopes) => `Bearer scope="${scopes.join(" ")}"`,
};

export const as = (user) => ({ authorization: `Bearer ${user}` });
