import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { WebSocketClientTransport } from "@modelcontextprotocol/sdk/client/websocket.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { CLIENT_INFO } from "../load/envelope.js";

const TRANSPORTS = {
  stdio: ({ command }) => new StdioClientTransport(command),
  http: ({ url }) => new StreamableHTTPClientTransport(new URL(url)),
  async ws({ url }) {
    // It takes the global class, which Node 20 lacks. With `ws` it has the same sockets as the others.
    globalThis.WebSocket = (await import("ws")).WebSocket;
    return new WebSocketClientTransport(new URL(url));
  },
  async "in process"(config) {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const create = await (await import("../servers/sdk1.js")).factory(config);
    await create().connect(far);
    return near;
  },
};

export default async function (config) {
  const client = new Client(CLIENT_INFO);
  await client.connect(await TRANSPORTS[config.transport](config));
  return (params) => client.callTool(params);
}
