import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { application, INFO, text } from "./app.js";
import { register, serveSessions } from "./sdk.js";

async function taskOptions() {
  const { InMemoryTaskStore } = await import("@modelcontextprotocol/sdk/experimental/tasks");
  return { taskStore: new InMemoryTaskStore(), capabilities: { tasks: { requests: { tools: { call: {} } } } } };
}

function registerTask(server, { name, description, input, run }) {
  server.experimental.tasks.registerToolTask(
    name,
    { description, inputSchema: input, execution: { taskSupport: "required" } },
    {
      async createTask(args, { taskStore, taskRequestedTtl }) {
        const task = await taskStore.createTask({ ttl: taskRequestedTtl });
        taskStore.storeTaskResult(task.taskId, "completed", text(run(args)));
        return { task };
      },
      getTask: (_, { taskStore, taskId }) => taskStore.getTask(taskId),
      getTaskResult: (_, { taskStore, taskId }) => taskStore.getTaskResult(taskId),
    },
  );
}

export async function factory(config) {
  const app = application(config);
  const task = config.handler === "task" && app.tools.pop();
  const options = task ? await taskOptions() : {};
  const question = app.question && {
    message: app.question.message,
    requestedSchema: z.toJSONSchema(app.question.schema),
  };
  const servers = [];
  return () => {
    const server = new McpServer(INFO, options);
    servers.push(server);
    if (task) registerTask(server, task);
    return register(server, app, ResourceTemplate, {
      promptSchema: (args) => args.shape,
      ask: async (run) => ((await server.server.elicitInput(question)).content.ok ? run() : text("declined")),
      notify(run) {
        for (const each of servers) each.sendToolListChanged();
        return run();
      },
    });
  };
}

export default async function (config) {
  const create = await factory(config);
  const load = (file) => import(`@modelcontextprotocol/sdk/server/${file}.js`);
  if (config.transport === "stdio") return create().connect(new (await load("stdio")).StdioServerTransport());
  if (config.transport === "sse") {
    const { SSEServerTransport } = await load("sse");
    let session;
    return (await import("./host.js")).listenJson((request, response, body) => {
      if (body) return session.handlePostMessage(request, response, body);
      session = new SSEServerTransport("/mcp", response);
      return create().connect(session);
    });
  }
  const { StreamableHTTPServerTransport } = await load("streamableHttp");
  const { WebStandardStreamableHTTPServerTransport } = await load("webStandardStreamableHttp");
  return serveSessions(config, create, StreamableHTTPServerTransport, WebStandardStreamableHTTPServerTransport);
}
