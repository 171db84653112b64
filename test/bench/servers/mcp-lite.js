import { McpServer, StreamableHttpTransport } from "mcp-lite";
import { z } from "zod";
import { application, contents, INFO, messages, plainHandler } from "./app.js";
import { listenFetch } from "./host.js";

/** Without sessions, which is its default and its fastest. */
export default function (config) {
  const { tools, resources, templates, prompts } = application(config);
  const server = new McpServer({ ...INFO, schemaAdapter: (schema) => z.toJSONSchema(schema) });
  for (const tool of tools) {
    const { name, description, input: inputSchema, output: outputSchema } = tool;
    server.tool(name, { description, inputSchema, outputSchema, handler: plainHandler(tool) });
  }
  for (const { name, uri, read } of [...resources, ...templates]) {
    server.resource(uri, { name }, ({ href }, variables) => contents(href, read(variables)));
  }
  for (const { name, args, get } of prompts)
    server.prompt(name, { arguments: args, handler: (values) => messages(get(values)) });
  const handler = new StreamableHttpTransport().bind(server);
  return listenFetch((request) => handler(request));
}
