import { once } from "node:events";
import { createServer } from "node:http";

export async function listen(listener) {
  // Connections wait while other contenders have their turn.
  const httpServer = createServer({ keepAliveTimeout: 65_000 }, listener).listen(0, "127.0.0.1");
  await once(httpServer, "listening");
  return { url: `http://127.0.0.1:${httpServer.address().port}/mcp`, httpServer };
}

/** Serves a fetch handler through Hono's adapter, which builds a real Request or Response only when it must. */
export async function listenFetch(handler) {
  const { getRequestListener } = await import("@hono/node-server");
  return listen(getRequestListener(handler));
}

/** Calls back with the parsed body of a request or response, or with nothing if it is empty. */
export function readJson(incoming, then) {
  const chunks = [];
  incoming.on("data", (chunk) => chunks.push(chunk));
  incoming.on("end", () => then(chunks[0] && JSON.parse(chunks.length > 1 ? Buffer.concat(chunks) : chunks[0])));
}

/** Serves `handle(request, response, body)`. The SDKs are faster when they are given a parsed body. */
export const listenJson = (handle) =>
  listen((request, response) => readJson(request, (body) => handle(request, response, body)));

export const listenFetchJson = (handle) =>
  listenFetch(async (request) => handle(request, request.method === "POST" ? await request.json() : undefined));
