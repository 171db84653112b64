/** What a legacy client can still say while an endpoint waits for its running calls. */
import { once } from "node:events";
import { createServer } from "node:http";
import { connect, httpSse, streamableHttp } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { createNodeHandler, serveHttp } from "mcpwright/node";
import { memoryStore, Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { rejection, until } from "../../support/wait.js";

const cleanUps = [];
test.after.each(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

const HOSTS = {
  fetch(server, transport) {
    const handler = createFetchHandler(server);
    return [handler, transport("http://localhost/mcp", { fetch: (url, init) => handler(new Request(url, init)) })];
  },
  async "node:http"(server, transport) {
    const handler = createNodeHandler(server);
    const listener = createServer(handler).listen(0, "127.0.0.1");
    await once(listener, "listening");
    cleanUps.push(() => listener.close().closeAllConnections());
    return [handler, transport(`http://127.0.0.1:${listener.address().port}/mcp`)];
  },
  async serveHttp(server, transport) {
    const serving = await serveHttp(server);
    return [serving, transport(serving.url)];
  },
};

for (const [hostName, host] of Object.entries(HOSTS)) {
  for (const [name, transport] of Object.entries({ "Streamable HTTP": streamableHttp, "HTTP+SSE": httpSse })) {
    /** Starts a call, and then the shutdown once the call's ask is open. */
    async function closingDuringAsk(options = {}) {
      const run = {};
      const server = new Server({ name: "s", version: "1" }, { limits: { graceMs: 5000 } });
      server.tool("ask", {}, async (_, ctx) => {
        run.signal = ctx.signal;
        return (await ctx.elicit("ok", { message: "Sure?", schema: z.object({}) })).action;
      });
      const [handler, target] = await host(server, transport);
      const onElicit = () => new Promise((answer) => Object.assign(run, { answer }));
      const client = await connect(target, { versions: ["2025-11-25"], onElicit, onError() {} });
      cleanUps.push(() => client.close());
      const calling = client.callTool("ask", {}, options);
      await until(() => run.answer);
      return { ...run, client, calling, closed: handler.close() };
    }

    test(`${hostName}, ${name}: an answer gets through during shutdown, and a new request does not`, async () => {
      const { client, calling, answer, closed } = await closingDuringAsk();
      assert.match((await rejection(client.ping())).message, "The server is shutting down");
      answer({ action: "decline" });
      assert.is((await calling).content[0].text, "decline");
      await closed;
    });

    test(`${hostName}, ${name}: a cancellation gets through during shutdown`, async () => {
      const controller = new AbortController();
      const { calling, signal, closed } = await closingDuringAsk({ signal: controller.signal });
      controller.abort();
      await Promise.all([rejection(calling), closed]);
      assert.is(signal.reason.message, "The client cancelled");
    });
  }
}

test("serveHttp stops listening at once if another instance can serve its clients", async () => {
  for (const [options, serveOptions] of [[{ store: memoryStore() }], [{}, { sessions: false }]]) {
    const { httpServer, close } = await serveHttp(new Server({ name: "s", version: "1" }, options), serveOptions);
    const closed = close();
    assert.not(httpServer.listening);
    await closed;
  }
});

test("serveHttp delivers a last result that is too large for the socket's buffers", async () => {
  const text = "x".repeat(12_000_000);
  const server = new Server({ name: "s", version: "1" }).tool("last", () => {
    server.close();
    return text;
  });
  const client = await connect((await serveHttp(server)).url);
  cleanUps.push(() => client.close());
  assert.is((await client.callTool("last")).content[0].text.length, text.length);
});

test("the health endpoint gives 503 while running calls finish", async () => {
  const held = [];
  const server = new Server({ name: "slow", version: "1" }).tool("wait", () => new Promise((end) => held.push(end)));
  const { url, close } = await serveHttp(server, { health: () => ({}) });
  const client = await connect(url, { onError() {} });
  cleanUps.push(() => client.close());
  const status = async () => (await fetch(new URL("/health", url))).status;
  const calling = client.callTool("wait");
  const end = await until(() => held[0]);
  assert.is(await status(), 200);
  const closing = close();
  const meanwhile = await status();
  end("done");
  await Promise.all([calling, closing]);
  assert.is(meanwhile, 503);
});

test.run();
