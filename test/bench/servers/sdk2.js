import {
  acceptedContent,
  createMcpHandler,
  inputRequired,
  McpServer,
  ResourceTemplate,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { application, INFO, text } from "./app.js";
import { register, serveSessions } from "./sdk.js";

export async function factory(config, announce) {
  const app = application(config);
  const { message, schema } = app.question;
  const ext = config.handler === "task" && (await import("@modelcontextprotocol/server/ext/tasks"));
  const tasks = ext && new ext.TasksExtension(new ext.InMemoryTaskStore());
  const special = {
    promptSchema: (args) => args,
    ask(run, ctx) {
      const answer = acceptedContent(ctx.mcpReq.inputResponses, "confirm", schema);
      if (answer) return answer.ok ? run() : text("declined");
      return inputRequired({ inputRequests: { confirm: inputRequired.elicit({ message, requestedSchema: schema }) } });
    },
    async task(run, ctx) {
      const task = await tasks.create(ctx);
      tasks.store.handle(task.taskId).complete(run());
      return task;
    },
    notify(run) {
      announce();
      return run();
    },
  };
  return () => register(new McpServer(INFO, tasks ? { extensions: [tasks] } : {}), app, ResourceTemplate, special);
}

export default async function (config) {
  const { transport, era } = config;
  if (transport === "stdio")
    return (await import("@modelcontextprotocol/server/stdio")).serveStdio(await factory(config));

  if (era === "legacy") {
    const servers = [];
    const create = await factory(config, () => servers.map((server) => server.sendToolListChanged()));
    const { NodeStreamableHTTPServerTransport } = await import("@modelcontextprotocol/node");
    const kept = () => servers[servers.push(create()) - 1];
    return serveSessions(config, kept, NodeStreamableHTTPServerTransport, WebStandardStreamableHTTPServerTransport);
  }

  const handler = createMcpHandler(await factory(config, () => handler.notify.toolsChanged()), {
    maxSubscriptions: 10_000,
  });
  // On node:http too, since this costs less than `toNodeHandler`.
  return (await import("./host.js")).listenFetchJson((request, parsedBody) => handler.fetch(request, { parsedBody }));
}
