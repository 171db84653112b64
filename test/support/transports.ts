import { fileURLToPath } from "node:url";
import { httpSse, streamableHttp, type Transport, webSocket } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { serveHttp } from "mcpwright/node";
import { stdio } from "mcpwright/stdio";

/** A transport that runs a TypeScript file of the tests, given relative to `base`, as the server. */
export const child = (file: string, base: string, options = {}) =>
  stdio({ command: process.execPath, args: ["--import", "tsx", fileURLToPath(new URL(file, base))], ...options });

/** Ways to reach a server in this process. `server.close()` ends each. */
export const TRANSPORTS: Record<string, (server) => Promise<Transport>> = {
  "in process": async (server) => server,
  "Streamable HTTP": async (server) => streamableHttp((await serveHttp(server)).url),
  "Streamable HTTP, always SSE": async (server) => streamableHttp((await serveHttp(server, { alwaysSse: true })).url),
  fetch: async (server) => {
    const handler = createFetchHandler(server);
    return streamableHttp("http://localhost/mcp", { fetch: (url, init) => handler(new Request(url, init)) });
  },
  "HTTP+SSE": async (server) => httpSse((await serveHttp(server)).url),
  WebSocket: async (server) => webSocket((await serveHttp(server)).url.replace("http", "ws")),
};

/** The transport, and every message that crosses it as `{ from, message }`. */
export function tap(transport: Transport) {
  const traffic = [];
  const tapped: Transport = {
    async open(receiver) {
      const deliver = receiver.message.bind(receiver);
      receiver.message = (text) => {
        traffic.push({ from: "server", message: JSON.parse(text) });
        deliver(text);
      };
      const channel = await transport.open(receiver);
      const send = channel.send.bind(channel);
      channel.send = (text, about) => {
        traffic.push({ from: "client", message: JSON.parse(text) });
        return send(text, about);
      };
      return channel;
    },
  };
  return { transport: tapped, traffic };
}
