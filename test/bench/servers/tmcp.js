import { ZodJsonSchemaAdapter } from "@tmcp/adapter-zod";
import { McpServer } from "tmcp";
import { application, contents, INFO, messages, plainHandler, text } from "./app.js";

export default async function (config) {
  const { tools, question, resources, templates, prompts } = application(config);
  const capabilities = { tools: { listChanged: true }, resources: {}, prompts: {} };
  const server = new McpServer(INFO, { adapter: new ZodJsonSchemaAdapter(), capabilities });
  for (const tool of tools) {
    const { name, kind, description, input: schema, output: outputSchema, run } = tool;
    const special = {
      async ask(args) {
        const { content } = await server.elicitation(question.message, question.schema, { key: "confirm" });
        return text(content.ok ? run(args) : "declined");
      },
      notify(args) {
        server.changed("tools");
        return text(run(args));
      },
    };
    server.tool(
      { name, description, schema, outputSchema, replayable: kind === "ask" },
      special[kind] ?? plainHandler(tool),
    );
  }
  for (const { name, uri, read } of resources) server.resource({ name, uri }, () => contents(uri, read()));
  for (const { name, uri, read, list } of templates)
    server.template({ name, uri, list }, (at, values) => contents(at, read(values)));
  for (const { name, args, get } of prompts) server.prompt({ name, schema: args }, (values) => messages(get(values)));

  if (config.transport === "stdio") return new (await import("@tmcp/transport-stdio")).StdioTransport(server).listen();
  const transport = new (await import("@tmcp/transport-http")).HttpTransport(server, { path: "/mcp" });
  return (await import("./host.js")).listenFetch((request) => transport.respond(request));
}
