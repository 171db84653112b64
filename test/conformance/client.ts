/** The client that the official conformance runner drives. It passes the server's URL as the last argument. */
import { ContentBlock } from "mcpwright";
import { type Client, connect } from "mcpwright/client";
import { authFor } from "./client-auth.js";

const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? "";
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");

/** Most scenarios only watch a client use what their server offers. */
async function useEverything(client: Client) {
  const { tools, resources, prompts } = client.capabilities;
  const listed = await client.listTools();
  for (const { name, inputSchema } of tools ? listed : []) {
    const sample = (key: string) => (/number|integer/.test(inputSchema.properties?.[key]?.type) ? 2 : "text");
    await client.callTool(name, Object.fromEntries((inputSchema.required ?? []).map((key) => [key, sample(key)])));
  }
  if (resources) for await (const { uri } of client.resources()) await client.readResource(uri);
  if (prompts) for await (const { name } of client.prompts()) await client.getPrompt(name);
}

const SCENARIOS: Record<string, (client: Client) => Promise<unknown>> = {
  initialize: (client) => client.listTools(),
  "json-schema-ref-no-deref": (client) => client.listTools(),
  async "http-custom-headers"(client) {
    for (const call of context.toolCalls) await client.callTool(call.name, call.arguments);
  },
  async "json-schema-2020-12-preservation"(client) {
    const tool = (await client.listTools()).find(({ name }) => name === "json_schema_2020_12_tool");
    await client.callTool("json_schema_echo", { schema: tool?.inputSchema });
  },
  async "sep-2322-client-request-state"(client) {
    await Promise.all((await client.listTools()).map(({ name }) => client.callTool(name)));
  },
};

const client = await connect(process.argv.at(-1) as string, {
  info: { name: "mcpwright-conformance", version: "1.0.0" },
  auth: scenario.startsWith("auth/") ? authFor(scenario, context) : undefined,
  onElicit: () => ({ action: "accept", content: {} }),
  onSample: () => ({ role: "assistant", model: "none", content: ContentBlock.text("Hello") }),
  roots: [{ uri: "file:///work" }],
});
try {
  await (SCENARIOS[scenario] ?? useEverything)(client);
} finally {
  await client.close();
}
