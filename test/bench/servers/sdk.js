/** What the two official SDKs do alike. */
import { contents, messages, plainHandler, text } from "./app.js";

/** `special` has the handlers, by kind of tool, that differ between the SDKs. */
export function register(server, app, ResourceTemplate, special) {
  for (const tool of app.tools) {
    const { name, kind, description, input: inputSchema, output: outputSchema, run } = tool;
    const handler = special[kind] ? (args, ctx) => special[kind](() => text(run(args)), ctx) : plainHandler(tool);
    server.registerTool(name, { description, inputSchema, outputSchema }, handler);
  }
  for (const { name, uri, read } of app.resources) server.registerResource(name, uri, {}, () => contents(uri, read()));
  for (const { name, uri, read, list } of app.templates) {
    const template = new ResourceTemplate(uri, { list: list && (() => ({ resources: list() })) });
    server.registerResource(name, template, {}, ({ href }, variables) => contents(href, read(variables)));
  }
  for (const { name, args, get } of app.prompts) {
    server.registerPrompt(name, { argsSchema: special.promptSchema(args) }, (values) => messages(get(values)));
  }
  return server;
}

/** Legacy HTTP at its fastest: a server and transport kept for each session, a parsed body, and JSON responses. */
export async function serveSessions({ transport }, create, NodeTransport, WebTransport) {
  const { listenFetchJson, listenJson } = await import("./host.js");
  const sessions = new Map();
  async function open(Transport) {
    const opened = new Transport({
      enableJsonResponse: true,
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, opened),
    });
    await create().connect(opened);
    return opened;
  }
  if (transport === "fetch") {
    return listenFetchJson(async (request, parsedBody) => {
      const session = sessions.get(request.headers.get("mcp-session-id")) ?? (await open(WebTransport));
      return session.handleRequest(request, { parsedBody });
    });
  }
  return listenJson(async (request, response, body) => {
    const session = sessions.get(request.headers["mcp-session-id"]) ?? (await open(NodeTransport));
    session.handleRequest(request, response, body);
  });
}
