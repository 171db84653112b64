/** The least that answers the load: parse, check the arguments, run the handler, stringify, write. */
import { z } from "zod";
import { frameWriter, lineWriter, readLines } from "../load/lines.js";
import { application, contents, INFO, messages, plainHandler, text } from "./app.js";

const EVENTS = { "content-type": "text/event-stream" };
const JSON_BODY = { "content-type": "application/json" };
const event = (json) => `data: ${json}\n\n`;

/** Gives `handle(message, send)`. `subscribers` holds the open streams with their `params`. */
export function build(config, subscribers) {
  const app = application(config);
  const modern = config.era === "modern";
  const byKey = (list, key) => new Map(list.map((entry) => [entry[key], entry]));
  const tools = byKey(
    app.tools.map((tool) => ({ ...tool, handler: plainHandler(tool) })),
    "name",
  );
  const [resources, prompts] = [byKey(app.resources, "uri"), byKey(app.prompts, "name")];
  const templates = byKey(app.templates, "name");
  const list = app.tools.map(({ name, description, input }) => ({
    name,
    description,
    inputSchema: z.toJSONSchema(input),
  }));
  const elicit = app.question && {
    method: "elicitation/create",
    params: { message: app.question.message, requestedSchema: z.toJSONSchema(app.question.schema) },
  };
  const cacheable = (result) => (modern ? Object.assign(result, { ttlMs: 0, cacheScope: "private" }) : result);
  const [questions, tasks] = [new Map(), new Map()];
  let lastId = 0;

  const kinds = {
    structured(tool, args) {
      const result = tool.handler(args);
      tool.output.parse(result.structuredContent);
      return result;
    },
    ask(tool, args, { inputResponses }, send) {
      const finish = ({ content }) => (app.question.schema.parse(content).ok ? tool.handler(args) : text("declined"));
      if (inputResponses) return finish(inputResponses.confirm);
      if (modern) return { resultType: "input_required", inputRequests: { confirm: elicit } };
      send(JSON.stringify({ jsonrpc: "2.0", id: ++lastId, ...elicit }));
      return new Promise((resolve) => questions.set(lastId, resolve)).then(finish);
    },
    task(tool, args) {
      const now = new Date().toISOString();
      const task = { taskId: crypto.randomUUID(), status: "working", createdAt: now, lastUpdatedAt: now };
      tasks.set(task.taskId, { ...task, status: "completed", result: tool.handler(args) });
      return modern ? { resultType: "task", ...task } : { task };
    },
    notify(tool, args) {
      for (const { response, params } of subscribers) {
        response.write(event(JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed", params })));
      }
      return tool.handler(args);
    },
  };

  const capabilities = { tools: {} };
  const methods = {
    initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo: INFO }),
    "server/discover": () => cacheable({ supportedVersions: ["2026-07-28"], capabilities }),
    "tools/list": () => cacheable({ tools: list }),
    "tools/call"(params, send) {
      const tool = tools.get(params.name);
      const args = tool.input.parse(params.arguments);
      return kinds[tool.kind] ? kinds[tool.kind](tool, args, params, send) : tool.handler(args);
    },
    "resources/list": () => cacheable({ resources: app.templates[0].list() }),
    "resources/read"({ uri }) {
      if (resources.has(uri)) return cacheable(contents(uri, resources.get(uri).read()));
      const [, name, id] = /^notes:\/\/(\w+)\/([^/]+)$/.exec(uri);
      return cacheable(contents(uri, templates.get(name).read({ id: decodeURIComponent(id) })));
    },
    "prompts/get"(params) {
      const { args, get } = prompts.get(params.name);
      return messages(get(args.parse(params.arguments)));
    },
    "tasks/get": ({ taskId }) => tasks.get(taskId),
    "tasks/result": ({ taskId }) => tasks.get(taskId).result,
  };

  function respond(id, result, send) {
    if (modern) result.resultType ??= "complete";
    send(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }

  return ({ id, method, params, result }, send) => {
    if (id === undefined) return;
    if (!method) {
      questions.get(id)(result);
      return questions.delete(id);
    }
    const answer = methods[method](params, send);
    if (answer instanceof Promise) answer.then((value) => respond(id, value, send));
    else respond(id, answer, send);
  };
}

export default async function (config) {
  const subscribers = [];
  const handle = build(config, subscribers);
  if (config.transport === "stdio") {
    const send = lineWriter(process.stdout);
    return readLines(process.stdin, (line) => handle(JSON.parse(line), send));
  }

  const { listenFetchJson, listenJson } = await import("./host.js");
  if (config.transport === "fetch") {
    return listenFetchJson((_, message) => {
      if (message.id === undefined) return new Response(null, { status: 202 });
      return new Promise((resolve) => handle(message, (json) => resolve(new Response(json, { headers: JSON_BODY }))));
    });
  }

  function subscribe(response, id) {
    const params = id === undefined ? undefined : { _meta: { "io.modelcontextprotocol/subscriptionId": id } };
    const acknowledged = { jsonrpc: "2.0", method: "notifications/subscriptions/acknowledged", params };
    const endpoint = config.transport === "sse" ? "event: endpoint\ndata: /mcp\n\n" : ":\n\n";
    response.writeHead(200, EVENTS).write(params ? event(JSON.stringify(acknowledged)) : endpoint);
    subscribers.push({ response, params });
  }

  const serving = await listenJson((_, response, message) => {
    if (!message || message.method === "subscriptions/listen") return subscribe(response, message?.id);
    if (config.transport !== "sse" && message.id !== undefined) {
      return handle(message, (json) =>
        response.writeHead(200, { ...JSON_BODY, "content-length": Buffer.byteLength(json) }).end(json),
      );
    }
    response.writeHead(202, { "content-length": 0 }).end();
    handle(message, (json) => subscribers[0].response.write(event(json)));
  });
  if (config.transport === "ws") {
    const { WebSocketServer } = await import("ws");
    new WebSocketServer({ server: serving.httpServer }).on("connection", (webSocket, { socket }) => {
      const send = frameWriter(webSocket, socket);
      webSocket.on("message", (data) => handle(JSON.parse(data), send));
    });
  }
  return serving;
}
