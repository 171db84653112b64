/** What a server that comes from another library needs: built definitions, sessions, locals and dynamic lists. */
import { once } from "node:events";
import { createServer } from "node:http";
import express from "express";
import { Prompt, PromptArgument, Resource, ResourceTemplate, Tool } from "mcpwright";
import { connect, streamableHttp } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { createNodeHandler, serveHttp } from "mcpwright/node";
import { memoryStore, Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { z as z3 } from "zod-3";
import { textOf } from "../support/messages.js";
import { as, headersOf, MODERN, modern, namedUsers, notification, toolCall } from "../support/raw-http.js";
import { closing, ERAS, everywhere, NETWORK_PEERS, onBothAdapters } from "../support/raw-peer.js";
import { TRANSPORTS } from "../support/transports.js";
import { rejection, until } from "../support/wait.js";

const LEGACY = "2025-11-25";
const serverWith = (options = {}) => closing(new Server({ name: "moved", version: "1" }, options));

for (const revision of ERAS) {
  const clientOf = (server, options = {}) => connect(server, { versions: [revision], ...options });

  test(`built definitions are listed as built, and their arguments are checked (${revision})`, async () => {
    const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
    const tool = Tool.new("double", schema).withTitle("Double").withOutputSchema(schema);
    const prompt = Prompt.new("greet").withArguments([PromptArgument.new("who").withRequired(true)]);
    const [resource, template] = [Resource.new("note://a", "a"), ResourceTemplate.new("note://b/{id}", "b")];
    const server = serverWith()
      .tool(tool, ({ n }) => ({ n: n * 2 }))
      .prompt(prompt, ({ who }) => `Hello, ${who}`)
      .prompt("again", { ...prompt, name: "again" }, () => "")
      .resource(resource, () => "A")
      .resource(template, ({ id }) => `B ${id}`);
    const client = await clientOf(server);
    assert.equal(await client.listTools(), [tool]);
    assert.equal(await client.listPrompts(), [prompt, { ...prompt, name: "again" }]);
    assert.equal([await client.listResources(), await client.listResourceTemplates()], [[resource], [template]]);
    assert.equal((await client.callTool("double", { n: 2 })).structuredContent, { n: 4 });
    assert.ok((await client.callTool("double", {})).isError);
    assert.is((await client.getPrompt("greet", { who: "Ada" })).messages[0].content.text, "Hello, Ada");
    assert.match((await rejection(client.getPrompt("greet"))).message, "who");
    assert.is((await client.readResource("note://b/7")).contents[0].text, "B 7");
  });

  test(`an exception in a tool is a masked result, unless errorText gives a text (${revision})`, async () => {
    const errors = [];
    const fail = () => Promise.reject(new Error("No such file"));
    const failing = (options) =>
      serverWith({ onError: (error) => errors.push(error.message), ...options })
        .tool("t", {}, fail)
        .prompt("p", {}, fail);
    const masked = await (await clientOf(failing({}))).callTool("t");
    assert.equal([masked.isError, textOf(masked)], [true, "Internal error: the server failed to handle tools/call"]);
    const client = await clientOf(failing({ errorText: (error) => error.message }));
    const shown = await client.callTool("t");
    assert.equal([shown.isError, textOf(shown)], [true, "No such file"]);
    assert.is((await rejection(client.getPrompt("p"))).message, "No such file");
    assert.equal(errors, Array(3).fill("No such file"));
  });

  test(`an entry that is replaced keeps its place (${revision})`, async () => {
    const server = serverWith()
      .tool("a", {}, () => "old")
      .tool("b", {}, () => "");
    assert.throws(() => server.tool("a", {}, () => ""), /replace: true/);
    const client = await clientOf(server.tool("a", { replace: true, title: "New" }, () => "new"));
    assert.equal(
      (await client.listTools()).map(({ name, title }) => `${name} ${title}`),
      ["a New", "b undefined"],
    );
    assert.is(textOf(await client.callTool("a")), "new");
  });

  test(`a template lists its resources in pages, as far as the caller may see them (${revision})`, async () => {
    const ids = Array.from({ length: 25 }, (_, index) => `${index}`);
    const server = serverWith({ limits: { pageSize: 4 }, cache: { cacheScope: "public" } })
      .resource("row://all", { name: "all" }, () => "")
      .resource(
        "row://{id}",
        {
          name: "row",
          mimeType: "text/plain",
          list: async () => ids.map((id) => ({ uri: `row://${id}` })),
          visible: async (_, { id }) => id !== "3",
        },
        ({ id }) => id,
      );
    const client = await clientOf(server);
    const [first, ...rows] = await client.listResources();
    assert.is(first.uri, "row://all");
    assert.equal(
      rows,
      ids.filter((id) => id !== "3").map((id) => ({ name: "row", mimeType: "text/plain", uri: `row://${id}` })),
    );
    assert.is((await client.request("resources/list")).cacheScope, "private");
    assert.match((await rejection(client.readResource("row://3"))).message, "not found");
    assert.is((await client.listResourceTemplates()).length, 1);
  });

  test(`a provider's entries get paging, scopes, tasks and watchers as registered ones do (${revision})`, async () => {
    const watched = [];
    const definitionOf = (name) => ({ name, inputSchema: { type: "object" }, execution: { taskSupport: "optional" } });
    const server = serverWith({ limits: { pageSize: 2 }, offers: ["tasks"] })
      .tool("own", {}, () => "")
      .provide({
        tools: {
          list: async ({ auth }) => ["a", "b", auth.principal].map(definitionOf),
          find: async (name) => ({
            definition: definitionOf(name),
            scopes: name === "b" ? ["admin"] : [],
            invoke: (args) => ({ content: [{ type: "text", text: `${name} ${args.n}` }] }),
          }),
        },
        resources: { list: () => [], find: () => ({ invoke: (uri) => ({ contents: [{ uri, text: "" }] }) }) },
        watch: ({ uri }) => (uri && watched.push(uri) ? () => watched.push("stopped") : undefined),
      });
    const client = await clientOf((await serveHttp(server, { auth: namedUsers })).url, { headers: as("ann") });
    assert.equal(
      (await client.listTools()).map(({ name }) => name),
      ["own", "a", "b", "ann"],
    );
    const { task } = await client.startTool("a", { n: 1 });
    assert.is(textOf(await client.waitForTask(task)), "a 1");
    assert.match((await rejection(client.callTool("b"))).message, /403|admin/);
    const subscription = await client.listen({ resourceSubscriptions: ["db://1"] }, () => {});
    await until(() => watched.length === 1);
    await subscription.close();
    await until(() => watched.length === 2);
    assert.equal(watched, ["db://1", "stopped"]);
    await client.close();
  });

  test(`a listed URI is the same resource when it is percent-encoded (${revision})`, async () => {
    const server = serverWith().resource("note://my café", { name: "café" }, () => "open");
    const client = await clientOf(server);
    const uri = "note://my%20caf%c3%a9";
    assert.equal((await client.readResource(uri)).contents, [{ uri, text: "open" }]);
    const heard = [];
    await client.listen({ resourceSubscriptions: [uri] }, ({ params }) => heard.push(params.uri));
    server.notify.resourceUpdated("note://my café");
    assert.is(await until(() => heard[0]), uri);
    await client.close();
  });
}

test("a key that is not ours throws, and names ours", () => {
  const server = serverWith();
  const handler = () => "";
  const schema = z.object({});
  assert.throws(
    () => server.prompt("p", { argsSchema: schema }, handler),
    /Prompt "p": write `args`, not `argsSchema`/,
  );
  assert.throws(() => server.tool("t", { inputSchema: schema }, handler), /Tool "t": write `input`, not `inputSchema`/);
  assert.throws(() => server.tool("t", { descripton: "" }, handler), /unknown key "descripton".* description, /);
  assert.throws(() => server.resource("a://b", { name: "b", mime: "" }, handler), /Resource "a:..b".* mimeType, /);
  assert.throws(() => server.tool("t", {}), /Tool "t": pass the name, a config and a handler/);
  assert.throws(() => server.resource("a://b", handler), /Resource "a:..b": pass the name, a config and a handler/);
  assert.throws(() => serverWith({ capabilities: {} }), /write `offers`, not `capabilities`/);
});

test("a tool and a prompt need no config", async () => {
  const client = await connect(
    serverWith()
      .tool("t", (_, { method }) => method)
      .prompt("p", () => "Hello"),
  );
  assert.is(textOf(await client.callTool("t")), "tools/call");
  assert.is((await client.getPrompt("p")).messages[0].content.text, "Hello");
  await client.close();
});

test("a shape is listed as its library's object is, and an output loses the members that it does not name", async () => {
  for (const library of [z, z3]) {
    const shape = { n: library.number() };
    const handler = () => ({ content: [], structuredContent: { n: 1, other: 2 } });
    const server = serverWith()
      .tool("shape", { input: shape, output: shape }, handler)
      .tool("object", { input: library.object(shape), output: library.object(shape) }, handler);
    const client = await connect(server);
    const [ofShape, ofObject] = await client.listTools();
    assert.equal(ofShape, { ...ofObject, name: "shape" });
    assert.equal((await client.callTool("shape", { n: 1 })).structuredContent, { n: 1 });
    await client.close();
  }
});

everywhere("half an emoji goes out as U+FFFD, and text that only looks like one stays", async (open) => {
  const peer = await open(serverWith().tool("cut", {}, () => `${"😀😀".slice(0, 3)} \\ud83d`));
  assert.is(await peer.say("cut"), "😀\ufffd \\ud83d");
});

for (const transport of ["in process", "Streamable HTTP", "WebSocket"]) {
  for (const revision of ERAS) {
    test(`ctx.session lasts from onSession to the client's end, if there is one (${transport}, ${revision})`, async () => {
      const [started, seen] = [[], []];
      const server = serverWith({ onSession: ({ session }) => started.push(session) });
      server.tool("who", {}, (_, { session }) => `${seen.push(session)}`);
      const open = async () => connect(await TRANSPORTS[transport](server), { versions: [revision] });
      const [one, other] = [await open(), await open()];
      for (const client of [one, one, other]) await client.callTool("who");
      await one.close();
      if (transport === "Streamable HTTP" && revision === MODERN) {
        assert.equal([started, seen], [[], [undefined, undefined, undefined]]);
      } else {
        assert.ok(seen[0] === seen[1] && seen[0].id !== seen[2].id);
        assert.ok(started.length === 2 && started[0] === seen[0] && started[1] === seen[2]);
        await until(() => seen[0].signal.aborted);
        assert.not(seen[2].signal.aborted);
      }
      await other.close();
    });
  }

  test(`a session's roots are asked for once, and again when they change (${transport})`, async () => {
    const heard = [];
    const note = async (ctx) => heard.push((await ctx.roots())[0].uri);
    const server = serverWith({ onSession: note, onRootsChanged: note });
    server.tool("where", {}, async (_, ctx) => (await ctx.roots())[0].uri);
    let asked = 0;
    const roots = () => [{ uri: `file:///${++asked}` }];
    const client = await connect(await TRANSPORTS[transport](server), { versions: [LEGACY], roots });
    await until(() => heard.length === 1);
    assert.is(textOf(await client.callTool("where")), "file:///1");
    await client.rootsChanged();
    await until(() => heard.length === 2);
    assert.equal([heard, textOf(await client.callTool("where"))], [["file:///1", "file:///2"], "file:///2"]);
    await client.close();
  });
}

onBothAdapters("instances share a session's start, the change of its roots, and its expiry", async (open) => {
  const [store, started, sessions] = [memoryStore(), [], []];
  const instance = () =>
    serverWith({ store, limits: { sessionIdleMs: 1500 }, onSession: (ctx) => started.push(ctx.session.id) }).tool(
      "where",
      {},
      async (_, ctx) => sessions.push(ctx.session) && (await ctx.roots())[0].uri,
    );
  const [one, two] = [await open(instance()), await open(instance())];
  const headers = await one.session(LEGACY, { roots: { listChanged: true } });
  const where = async (uri?) => {
    const stream = await two.start(toolCall(1, "where"), headers);
    const { id } = uri ? await until(() => stream.messages[0]) : {};
    if (uri) await one.post({ jsonrpc: "2.0", id, result: { roots: [{ uri }] } }, headers);
    return textOf((await stream.done).messages.at(-1).result);
  };
  assert.equal([await where("file:///a"), await where()], ["file:///a", "file:///a"]);
  await one.post(notification("notifications/roots/list_changed"), headers);
  assert.is(await where("file:///b"), "file:///b");
  assert.equal(started, [sessions[0].id]);
  await until(() => sessions[0].signal.aborted);
});

onBothAdapters("ctx.session.id may be logged, since it does not open the session", async (open) => {
  const site = await open(serverWith().tool("id", (_, { session }) => session.id));
  const headers = await site.session(LEGACY);
  const id = textOf((await site.post(toolCall(1, "id"), headers)).messages[0].result);
  assert.is((await site.post(toolCall(2, "id"), { ...headers, "mcp-session-id": id })).status, 404);
});

const greeter = () =>
  serverWith().tool("who", { visible: ({ locals }) => locals.user !== undefined }, (_, { locals }) => `${locals.user}`);

for (const revision of ERAS) {
  test(`a framework's user reaches authenticate, visible and the handler (${revision})`, async () => {
    const authenticate = ({ locals }) => ({ principal: locals.user, scopes: [] });
    const handler = createNodeHandler(greeter(), { locals: ({ user }) => ({ user }), auth: { authenticate } });
    const app = express().use((request, _, next) => next(void Object.assign(request, { user: "ann" })), handler);
    const listener = createServer(app).listen(0, "127.0.0.1");
    await once(listener, "listening");
    const client = await connect(streamableHttp(`http://127.0.0.1:${listener.address().port}`), {
      versions: [revision],
    });
    assert.is(textOf(await client.callTool("who")), "ann");
    await client.close();
    listener.close().closeAllConnections();
  });

  for (const [transport, reach] of Object.entries(NETWORK_PEERS)) {
    test(`locals may wait (${transport}, ${revision})`, async () => {
      const peer = await (await reach(greeter(), { locals: async () => ({ user: "bob" }) })).speak(revision);
      assert.is(await peer.say("who"), "bob");
    });
  }
}

test("a fetch handler's locals get the host's own arguments", async () => {
  const handler = createFetchHandler(greeter(), { locals: (_, env) => ({ user: env.USER }) });
  const message = modern(toolCall(1, "who"));
  const init = { method: "POST", headers: headersOf(message), body: JSON.stringify(message) };
  const response = await handler(new Request("http://localhost/mcp", init), { USER: "cy" });
  assert.is(textOf((await response.json()).result), "cy");
});

onBothAdapters("an HTTP+SSE client that sends a version header gets its stream", async (open) => {
  const stream = await (await open(serverWith())).listen({ "mcp-protocol-version": LEGACY });
  assert.is((await until(() => stream.events[0])).event, "endpoint");
});

test.run();
