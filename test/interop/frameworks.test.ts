import { once } from "node:events";
import { createServer, connect as http2Client } from "node:http2";
import { text } from "node:stream/consumers";
import { serve } from "@hono/node-server";
import express from "express";
import Fastify from "fastify";
import { Hono } from "hono";
import { connect, httpSse } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { createNodeHandler } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../support/demo-server.js";
import { headersOf, initialize, modern, notification, overSocket, rpc, site } from "../support/raw-http.js";
import { ERAS } from "../support/raw-peer.js";
import { rejection, until } from "../support/wait.js";

const PATH = "/api/mcp";
const inExpress = (mount) => (server) => mount(express(), server).listen(0, "127.0.0.1");

/** Each gives a node:http server that is about to listen. */
const FRAMEWORKS = {
  Express: inExpress((app, server) => app.all(PATH, createNodeHandler(server))),
  "Express behind express.json()": inExpress((app, server) =>
    app.use(express.json()).use(PATH, createNodeHandler(server)),
  ),
  "Express behind express.raw()": inExpress((app, server) =>
    app.use(express.raw({ type: "*/*" })).use(createNodeHandler(server, { path: PATH })),
  ),
  async Fastify(server) {
    const handler = createNodeHandler(server);
    const app = Fastify().all(PATH, (request, reply) => handler(request.raw, reply.hijack().raw, request.body));
    await app.listen({ host: "127.0.0.1", port: 0 });
    return app.server;
  },
  Hono(server) {
    const handler = createFetchHandler(server, { allowedHosts: [] });
    const app = new Hono().all(PATH, (context) => handler(context.req.raw));
    return serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  },
};

async function mounted(mount, body) {
  const server = demoServer();
  const listener = await mount(server);
  if (!listener.listening) await once(listener, "listening");
  try {
    await body(`http://127.0.0.1:${listener.address().port}${PATH}`);
  } finally {
    await server.close({ graceMs: 0 });
    listener.close().closeAllConnections();
  }
}

async function exercise(target, revision) {
  const onElicit = () => ({ action: "accept", content: { ok: true } });
  const client = await connect(target, { versions: [revision], onElicit });
  const say = async (name, args?) => (await client.callTool(name, args)).content[0].text;
  try {
    assert.is(await say("route", { region: "Zürich" }), "Zürich");
    assert.is(await say("deploy", { env: "prod" }), "plan 1 of 1: accept true");
    const events = [];
    await client.listen({ resourceSubscriptions: ["note://7"] }, (event) => events.push(event));
    await say("touch", { uri: "note://7" });
    await until(() => events.length);
    const controller = new AbortController();
    await rejection(client.callTool("wait", {}, { signal: controller.signal, onProgress: () => controller.abort() }));
    await until(async () => (await say("cancelled")) === "1");
  } finally {
    await client.close();
  }
}

for (const [name, mount] of Object.entries(FRAMEWORKS)) {
  for (const revision of ERAS) {
    test(`calls, asks, streams and cancellation work in ${name}, ${revision}`, () =>
      mounted(mount, (url) => exercise(url, revision)));
  }
  test(`HTTP+SSE works in ${name}`, () => mounted(mount, (url) => exercise(httpSse(url), "2025-06-18")));

  test(`foreign hosts and plain text are refused in ${name}, and other paths are left to it`, () =>
    mounted(mount, async (url) => {
      const list = modern(rpc(1, "tools/list"));
      const { post } = site(overSocket(url));
      assert.is((await post(list, { host: "other.example" })).status, 403);
      assert.is((await post(list, { "content-type": "text/plain" })).status, 415);
      const elsewhere = await post(list, {}, "2");
      assert.is(elsewhere.status, 404);
      assert.not.match(elsewhere.text, "jsonrpc");
    }));
}

test("streams flow behind middleware whose res.write returns nothing", () => {
  const logging = (_, response, next) => {
    const write = response.write.bind(response);
    response.write = (...args) => void write(...args);
    next();
  };
  const mount = inExpress((app, server) => app.use(logging).all(PATH, createNodeHandler(server)));
  return mounted(mount, (url) => exercise(httpSse(url), "2025-06-18"));
});

test("node:http2 serves lists, streams and answers without a body", async () => {
  const server = demoServer();
  const listener = createServer(createNodeHandler(server) as never).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const faults = [];
  listener.on("stream", (stream) => stream.on("error", (error) => faults.push(error.code)));
  const client = http2Client(`http://127.0.0.1:${listener.address().port}`);
  const send = async (method, headers, message?) => {
    const stream = client.request({ ":method": method, ...headersOf(message), ...headers }, { endStream: false });
    const [head] = await once(stream.end(JSON.stringify(message)), "response");
    return { head, body: await text(stream) };
  };
  try {
    const session = { "mcp-session-id": (await send("POST", {}, initialize("2025-11-25"))).head["mcp-session-id"] };
    assert.is((await send("POST", session, notification("notifications/initialized"))).head[":status"], 202);
    const { result } = JSON.parse((await send("POST", session, rpc(1, "tools/list"))).body);
    assert.ok(result.tools.some(({ name }) => name === "route"));
    for (const { uri } of JSON.parse((await send("POST", session, rpc(3, "resources/list"))).body).result.resources) {
      server.removeResource(uri);
    }
    assert.equal(JSON.parse((await send("POST", session, rpc(4, "resources/list"))).body).result, { resources: [] });
    const streamed = await send("POST", { ...session, accept: "text/event-stream" }, rpc(2, "tools/list"));
    assert.match(streamed.body, JSON.stringify(result));
    for (const method of ["OPTIONS", "DELETE"]) assert.is((await send(method, session)).head[":status"], 204);
    assert.equal(faults, []);
  } finally {
    client.destroy();
    await server.close({ graceMs: 0 });
    listener.close();
  }
});

test("a body that Fastify's inject has read, and that is too large, is refused", async () => {
  const handler = createNodeHandler(demoServer({ limits: { messageBytes: 1000 } }));
  const app = Fastify().all(PATH, (request, reply) => handler(request.raw, reply.hijack().raw, request.body));
  const payload = rpc(1, "ping", { padding: "x".repeat(2000) });
  assert.is((await app.inject({ method: "POST", url: PATH, payload })).statusCode, 413);
});

test.run();
