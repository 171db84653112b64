import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLIENT_INFO, REVISION } from "../load/envelope.js";

const TRANSPORTS = {
  stdio: ({ command }) => new StdioClientTransport(command),
  http: ({ url }) => new StreamableHTTPClientTransport(new URL(url)),
  async "in process"(config) {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
    serveStdio(await (await import("../servers/sdk2.js")).factory(config), { transport: far });
    return near;
  },
};

export default async function (config) {
  const mode = config.era === "modern" ? { pin: REVISION.modern } : "legacy";
  const client = new Client(CLIENT_INFO, { versionNegotiation: { mode } });
  await client.connect(await TRANSPORTS[config.transport](config));
  return (params) => client.callTool(params);
}
