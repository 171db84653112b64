import { Server } from "mcpwright/server";
import { application, INFO } from "./app.js";

export function build(config, options) {
  const { tools, question, resources, templates, prompts } = application(config);
  const server = new Server(INFO, options);
  for (const { name, kind, description, input, output, run } of tools) {
    const special = {
      ask: async (args, ctx) => ((await ctx.elicit("confirm", question)).content.ok ? run(args) : "declined"),
      notify(args) {
        server.notify.toolsChanged();
        return run(args);
      },
    };
    server.tool(
      name,
      { description, input, output, task: kind === "task" ? "required" : undefined },
      special[kind] ?? run,
    );
  }
  for (const { name, uri, read, list } of [...resources, ...templates]) server.resource(uri, { name, list }, read);
  for (const { name, args, get } of prompts) server.prompt(name, { args }, get);
  return server;
}

/**
 * `config.serverOptions` are for `new Server`. For what JSON cannot carry, such as a store or `auth`, `config.options`
 * names a module whose `options(config)` gives `{ server, http }`.
 */
export default async function (config) {
  const options = config.options ? await (await import(config.options)).options(config) : {};
  const server = build(config, { ...config.serverOptions, ...options.server });
  if (config.transport === "stdio") return (await import("mcpwright/stdio")).serveStdio(server);
  if (config.transport !== "fetch") return (await import("mcpwright/node")).serveHttp(server, options.http);
  const { listenFetch } = await import("./host.js");
  return listenFetch((await import("mcpwright/http")).createFetchHandler(server, options.http));
}
