import {
  createServer,
  type Server as HttpServer,
  IncomingMessage,
  type RequestListener,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import type { HttpAnswer } from "../../protocol/auth.js";
import { overLimit } from "../../protocol/limits.js";
import { hostOf } from "../../server/host.js";
import type { Server } from "../../server/index.js";
import { within } from "../../util/async.js";
import { MiB } from "../../util/bytes.js";
import { WebSockets } from "../websocket/server.js";
import { Endpoint } from "./endpoint.js";
import { NodeArrival, NodeExchange, refuseOnSocket } from "./node-exchange.js";
import { JSON_TYPE, OriginCheck, refusal } from "./origin-check.js";
import type { HttpOptions as EndpointOptions } from "./types.js";

/** `locals` gets the request, the response, and whatever the handler got after the body. An upgrade has only a request. */
export type HttpOptions = EndpointOptions<[request: IncomingMessage, response?: ServerResponse, ...rest: unknown[]]>;

/** What `createNodeHandler` gives. */
export interface NodeHandler {
  /** The third argument is the body, if a framework has parsed it, or Express's `next`. */
  (request: IncomingMessage, response: ServerResponse, bodyOrNext?: unknown, ...forLocals: unknown[]): void;
  /** For the HTTP server's `upgrade` event: serves WebSocket. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Refuses new requests, ends streams, and waits for running calls within the grace period. */
  close(graceMs?: number): Promise<void>;
}

/** An MCP endpoint for node:http, Express and Fastify. */
export function createNodeHandler(server: Server, options: HttpOptions = {}): NodeHandler {
  const mcp = hostOf(server);
  const endpoint = new Endpoint(mcp, options);
  const webSockets = new WebSockets(endpoint);

  function handler(request: IncomingMessage, response: ServerResponse, bodyOrNext?: unknown, ...rest: unknown[]): void {
    const next = typeof bodyOrNext === "function" ? bodyOrNext : undefined;
    const exchange = new NodeExchange(request, response, next ? undefined : bodyOrNext);
    if (next && !endpoint.serves(exchange.url)) next();
    else endpoint.handle(exchange, [request, response, ...rest]);
  }

  return Object.assign(handler, {
    upgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => void webSockets.upgrade(request, socket, head),
    async close(graceMs = mcp.limits.graceMs) {
      await Promise.all([endpoint.drain(graceMs), webSockets.drain(graceMs)]);
    },
  });
}

/** The options of `serveHttp`. */
export interface ServeOptions extends HttpOptions {
  /** A free one by default. */
  port?: number;
  /** 127.0.0.1 by default. */
  host?: string;
  /** False turns WebSocket off. */
  webSocket?: boolean;
  /** Gives the JSON for `GET /health`, which needs no token. Without it there is no such path. */
  health?: () => object;
}

/** What `serveHttp` gives. */
export interface Serving {
  /** Where clients on this machine reach the endpoint. */
  url: string;
  /** The listener. */
  httpServer: HttpServer;
  /** Shuts this listener down gracefully. The MCP server and its other transports go on. */
  close(): Promise<void>;
}

/**
 * With an `upgrade` listener Node takes every offer to upgrade, and Java's client offers h2c with each request.
 * Node 20 has no `shouldUpgradeCallback`, but goes by this property.
 */
class WebSocketOrPlain extends IncomingMessage {
  declare offered: boolean;
  get upgrade(): boolean {
    return this.offered && this.headers.upgrade?.toLowerCase() === "websocket";
  }
  set upgrade(offered: boolean) {
    this.offered = offered;
  }
}

/** Answers as Node does, but says why headers are too large, which it shows only by a bare 431. */
function refuseMalformed({ code }: NodeJS.ErrnoException, socket: Duplex, nameLength: number): void {
  const { _httpMessage: response } = socket as { _httpMessage?: ServerResponse };
  const problem = overLimit("The headers are too large, perhaps for a long name or URI", "nameLength", nameLength);
  if (!socket.writable || response?.headersSent) socket.destroy();
  else if (code === "HPE_HEADER_OVERFLOW") refuseOnSocket(socket, refusal(431, problem));
  else refuseOnSocket(socket, { status: code === "ERR_HTTP_REQUEST_TIMEOUT" ? 408 : 400, headers: {} });
}

function withHealth(
  handler: NodeHandler,
  health: () => object,
  options: HttpOptions,
  isClosing: () => boolean,
): RequestListener {
  const originCheck = new OriginCheck(options);
  const report = (): HttpAnswer => {
    if (isClosing()) return refusal(503, "The server is shutting down");
    try {
      return { status: 200, headers: { "content-type": JSON_TYPE }, body: JSON.stringify(health()) };
    } catch {
      return refusal(503, "The health check has failed");
    }
  };
  return (request, response) => {
    if (request.url !== "/health" || request.method === "POST") return handler(request, response);
    const { status, headers, body } = originCheck.refuse(new NodeArrival(request)) ?? report();
    response.writeHead(status, headers).end(body);
  };
}

/** Node takes a connection for idle once its response has ended, sent or not, and `close` would cut that short. */
function spareUnsentResponses(httpServer: HttpServer): void {
  const sockets = new Set<Duplex>();
  httpServer.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  const closeIdle = httpServer.closeIdleConnections.bind(httpServer);
  httpServer.closeIdleConnections = () => {
    if (![...sockets].some((socket) => socket.writableLength > 0)) closeIdle();
  };
}

/** Listens for Streamable HTTP, HTTP+SSE and WebSocket on one path, `/mcp` by default. */
export async function serveHttp(server: Server, options: ServeOptions = {}): Promise<Serving> {
  const mcp = hostOf(server);
  const { port = 0, host = "127.0.0.1", path = "/mcp", webSocket = true, health } = options;
  const handler = createNodeHandler(server, { ...options, path });
  const { nameLength } = mcp.limits;
  let drained: Promise<void> | undefined;
  // Mcp-Name repeats a name or URI, at up to four bytes for each character once it is encoded.
  const maxHeaderSize = 16_384 + 4 * Math.min(nameLength, MiB);
  // Longer than the 60 s for which load balancers keep an idle connection, or they would send into a closed one.
  const httpServer = createServer(
    { keepAliveTimeout: 65_000, maxHeaderSize, IncomingMessage: WebSocketOrPlain },
    health ? withHealth(handler, health, options, () => drained !== undefined) : handler,
  );
  spareUnsentResponses(httpServer);
  httpServer.on("clientError", (error, socket) => refuseMalformed(error, socket, nameLength));
  if (webSocket) httpServer.on("upgrade", handler.upgrade);
  await new Promise<void>((resolve, reject) => httpServer.once("error", reject).listen(port, host, resolve));
  httpServer.on("error", (error) => mcp.report(error));

  async function shutDown(graceMs: number): Promise<void> {
    const draining = handler.close(graceMs);
    // A refused connection sends a load balancer to the next instance, but only this one can take an answer or a
    // cancellation for a session in its own memory.
    if (mcp.state.alone && options.sessions !== false) await draining;
    const closed = new Promise((resolve) => httpServer.close(resolve));
    await draining;
    // Responses that are still being written get a moment. Each connection is closed as it falls idle.
    const sweeper = setInterval(() => httpServer.closeIdleConnections(), 5);
    await within(Math.min(graceMs, 1000) + 50, closed);
    clearInterval(sweeper);
    httpServer.closeAllConnections();
    detach();
  }
  const drain = (graceMs: number) => {
    drained ??= shutDown(graceMs);
    return drained;
  };
  const detach = mcp.attach({ drain });

  const { address, port: bound } = httpServer.address() as AddressInfo;
  const name = address === "0.0.0.0" || address === "::" ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return { url: `http://${name}:${bound}${path}`, httpServer, close: () => drain(mcp.limits.graceMs) };
}
